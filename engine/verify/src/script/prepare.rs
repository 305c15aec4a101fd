//! The system that a script's regions are sets of states of.

use indexmap::IndexSet;
use polytick_ir::script::{Command, Operation, Region, Script, Statement, Test};
use polytick_ir::{Checked, Role, System, Term, Type, descend};
use polytick_symbolic::Space;

use crate::probe::query;

pub(super) struct Prepared {
    /// It has the runs of the original. Its properties are the original's, then the predicates.
    pub(super) system: System,
    predicates: IndexSet<Term>,
}

impl Prepared {
    pub(super) fn new(original: &System, script: &Script) -> Prepared {
        let mut prepared = Prepared { system: original.clone(), predicates: IndexSet::new() };
        prepared.block(&script.statements);
        let Prepared { system, predicates } = &mut prepared;
        // Instantiation turns properties into terms over its own variables.
        system.properties.extend(predicates.iter().map(|predicate| query(*predicate)));
        // A real with an initial value might be enumerated, and a region may leave any real free.
        for (id, variable) in
            original.declared().filter(|(_, v)| v.role != Role::Constant && v.ty == Type::real())
        {
            if let Some(value) = system.variables[id.index()].initial.take() {
                system.initial.push(Checked { term: Term::var(id, variable.ty).equals(value.term), ..value });
            }
        }
        prepared
    }

    /// A predicate of the script, over the instance of a space of this system.
    pub(super) fn predicate(&self, space: &Space, predicate: Term) -> Term {
        let properties = &space.instance().properties;
        let position = self.predicates.get_index_of(&predicate).expect("every predicate was collected");
        let property = &properties[properties.len() - self.predicates.len() + position];
        property.condition().expect("a predicate is a query").term
    }

    fn block(&mut self, statements: &[Statement]) {
        for statement in statements {
            descend(|| match &statement.command {
                Command::PrintText(_) => {}
                Command::Assign(_, region)
                | Command::Print { region, .. }
                | Command::PrintSize(region)
                | Command::PrintTrace { target: region, .. } => self.region(region),
                Command::If(test, then, otherwise) => {
                    self.test(test);
                    self.block(then);
                    self.block(otherwise);
                }
                Command::While(test, body) => {
                    self.test(test);
                    self.block(body);
                }
            });
        }
    }

    fn test(&mut self, test: &Test) {
        descend(|| match test {
            Test::Empty(region) => self.region(region),
            Test::Subset(inner, outer) => [inner, outer].into_iter().for_each(|region| self.region(region)),
            Test::Not(inner) => self.test(inner),
            Test::All(parts) | Test::Any(parts) => parts.iter().for_each(|part| self.test(part)),
        })
    }

    fn region(&mut self, region: &Region) {
        descend(|| match &region.operation {
            Operation::Predicate(predicate) => self.predicates.extend([*predicate]),
            Operation::Named(_) => {}
            Operation::And(parts) | Operation::Or(parts) => parts.iter().for_each(|part| self.region(part)),
            Operation::Diff(a, b) | Operation::WeakDiff(a, b) => {
                [a, b].into_iter().for_each(|part| self.region(part))
            }
            Operation::Not(inner)
            | Operation::Hull(inner)
            | Operation::Hide(_, inner)
            | Operation::ForgetLocations(inner)
            | Operation::Pre(inner)
            | Operation::Post(inner)
            | Operation::Reach(_, inner) => self.region(inner),
            Operation::Iterate { from, body, .. } => {
                self.region(from);
                self.block(body);
            }
        })
    }
}
