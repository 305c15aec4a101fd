//! The rules of transitions and of rendezvous.

use polytick_ir::{
    Checked, Component, GRID, Leaves, Local, Remark, Rendezvous, Rewriter, Span, Term, Transition, Type,
    TypeKind,
};

use crate::Result;
use crate::choice::Unknown;
use crate::model::{afterwards, refusal, within};
use crate::observers::Write;
use crate::rule::{Rule, StateTest};
use crate::writer::{BEFORE, Writer};

/// What the transitions of one step ask and do, each clause under the condition that its own is taken.
#[derive(Default)]
struct Step {
    span: Span,
    unknowns: Vec<Unknown>,
    /// Which transitions can be tried at all: by location, member and arguments.
    possible: Vec<Term>,
    guards: Vec<Checked>,
    /// Each open place, with when it is open.
    chosen: Vec<(Term, Term)>,
    writes_defined: Vec<Term>,
    writes: Vec<Write>,
    moves: Vec<Write>,
    relations: Vec<Checked>,
}

impl Step {
    fn vary(&mut self, parameter: Local) {
        self.unknowns.push((parameter, Remark::new(self.span, "a parameter of this step")));
    }
}

/// A transition with terms for its member and its parameters.
struct Move<'a> {
    component: &'a Component,
    transition: &'a Transition,
    values: Vec<(Local, Term)>,
}

impl Move<'_> {
    fn location(&self, writer: &Writer) -> Option<(Term, [Term; 2])> {
        let variable = writer.model.system.term(self.component.automaton.as_ref()?.variable);
        Some((variable, <[_; 2]>::from(self.transition.edge?).map(|at| Term::int(at.into()))))
    }

    fn at_source(&self, writer: &Writer) -> Term {
        self.location(writer).map_or(Term::bool(true), |(variable, [source, _])| variable.equals(source))
    }
}

impl Writer<'_> {
    pub(crate) fn discrete_rules(&mut self, invariant: &StateTest) -> Result<Vec<Rule>> {
        let mut rules = Vec::new();
        for component in &self.model.system.components {
            for transition in component.transitions.iter().filter(|transition| transition.label.is_none()) {
                let mut step = Step { span: transition.span, ..Step::default() };
                let mut values = Vec::new();
                self.open(&mut step, component.member.as_slice(), &mut values, Term::bool(true));
                self.open(&mut step, &transition.parameters, &mut values, Term::bool(true));
                let one = Move { component, transition, values };
                step.possible.push(one.at_source(self));
                self.take(&mut step, &one, Term::bool(true));
                let name = format!("{} {}", component.name, transition.name);
                rules.push(self.step_rule(&name, step, invariant)?);
            }
        }
        for rendezvous in &self.model.system.rendezvous {
            let step = self.joint_step(rendezvous)?;
            rules.push(self.step_rule(&rendezvous.name, step, invariant)?);
        }
        Ok(rules)
    }

    /// Makes unknowns of these locals. Where they are not needed, a range must not be empty.
    fn open(&self, step: &mut Step, locals: &[Local], values: &mut Vec<(Local, Term)>, needed: Term) {
        for local in locals {
            let mut renamed = self.model.rename(*local, values);
            if matches!(renamed.ty.kind(), TypeKind::Number { .. }) {
                renamed.ty = renamed.ty.map_terms(&mut |bound| Term::ite(needed, bound, Term::int(0)));
            }
            step.vary(renamed);
            values.push((*local, renamed.into()));
        }
    }

    fn take(&self, step: &mut Step, one: &Move, taken: Term) {
        let own = |term| self.model.substitute(term, &one.values);
        let if_taken = |term| Term::all(own(term).conjuncts().map(|part| taken.implies(part)));
        let transition = one.transition;
        step.guards.push(transition.guard.map(if_taken));
        step.relations.push(transition.relation.map(if_taken));
        for place in &transition.chosen {
            step.writes_defined.push(if_taken(place.defined()));
            step.chosen.push((own(place.term), taken));
        }
        for update in &transition.updates {
            step.writes_defined.push(if_taken(update.place.defined() & update.value.defined()));
            let (place, value) = (own(update.place.term), own(update.value.term));
            step.writes.push(Write { when: taken & own(update.when), place, value });
        }
        let arrival = one.location(self).filter(|(_, [source, target])| source != target);
        step.moves.extend(arrival.map(|(place, [_, value])| Write { when: taken, place, value }));
    }

    /// Each process in a rendezvous picks one of its transitions by number; a weak one may pick none.
    fn joint_step(&mut self, rendezvous: &Rendezvous) -> Result<Step> {
        let (mut step, mut binders, mut anyone) =
            (Step { span: rendezvous.span, ..Step::default() }, Vec::new(), Vec::new());
        self.open(&mut step, &rendezvous.binders, &mut binders, Term::bool(true));
        for participant in &rendezvous.participants {
            let component = &self.model.system.components[participant.component];
            let members = match (component.member, participant.member) {
                (None, _) => vec![None],
                (Some(index), Some(member)) => vec![Some((index, self.model.substitute(member, &binders)))],
                (Some(index), None) => match self.model.domain(index.ty) {
                    Some(all) => all.into_iter().map(|member| Some((index, member))).collect(),
                    None => return refusal(rendezvous.span, "a family has too many members"),
                },
            };
            let fits = |t: &&Transition| {
                t.label == Some(participant.label) && t.parameters.len() >= participant.arguments.len()
            };
            let transitions: Vec<_> = component.transitions.iter().filter(fits).collect();
            let ways = transitions.len() as i64 + i64::from(participant.weak);
            for member in members {
                let mut pick = Term::int(0);
                if ways != 1 {
                    let local = self.model.fresh(Type::range(Term::int(0), Term::int(ways - 1)));
                    step.vary(local);
                    pick = local.into();
                }
                let stays_out = Term::bool(participant.weak) & pick.equals(Term::int(ways - 1));
                anyone.push(!stays_out);
                for (transition, number) in transitions.iter().zip(0..) {
                    let taken = pick.equals(Term::int(number));
                    let arguments = participant.arguments.iter().map(|a| self.model.substitute(*a, &binders));
                    let given = transition.parameters.iter().copied().zip(arguments);
                    let mut one =
                        Move { component, transition, values: member.into_iter().chain(given).collect() };
                    let in_range = one.values.iter().map(|(local, value)| {
                        within(local.ty.map_terms(&mut |b| self.model.substitute(b, &one.values)), *value)
                    });
                    let possible = Term::all(in_range) & one.at_source(self);
                    step.possible.push(taken.implies(possible));
                    self.open(
                        &mut step,
                        &transition.parameters[participant.arguments.len()..],
                        &mut one.values,
                        taken,
                    );
                    self.take(&mut step, &one, taken);
                    let refuses = Checked { term: !transition.guard.term, ..transition.guard.clone() };
                    let own = |term| (stays_out & possible).implies(self.model.substitute(term, &one.values));
                    step.guards.push(refuses.map(own));
                }
            }
        }
        step.possible.push(Term::any(anyone));
        Ok(step)
    }

    fn step_rule(&mut self, name: &str, mut step: Step, invariant: &StateTest) -> Result<Rule> {
        let mut rule = self.rule(name, step.span);
        step.possible.extend(self.model.has_dwelt);
        let possible = Term::all(step.possible);
        let [guard_defined, guard] = conjunction(&step.guards);
        let [relation_defined, relation] = conjunction(&step.relations);
        let (settled, possible): (Vec<_>, Vec<_>) =
            possible.conjuncts().partition(|c| !c.mentions(Leaves::LOCAL));
        let possible = Term::all(possible);
        self.require(&mut rule, "from", Term::all(settled))?;
        self.choose(&mut rule, step.unknowns, possible & guard, GRID)?;
        self.require(&mut rule, "parts", possible)?;
        self.check(&mut rule, "guard-defined", guard_defined)?;
        self.require(&mut rule, "", guard)?;
        self.check(&mut rule, "defined", Term::all(step.writes_defined))?;

        let chosen = self.chosen(&mut rule, &step.chosen, &step.writes, relation)?;
        step.moves.extend(self.model.has_dwelt.map(|flag| Write::always(flag, Term::bool(false))));
        let state = self.updated(BEFORE.into(), &chosen)?;
        rule.arrive(&self.updated(state, &[&step.writes[..], &step.moves].concat())?);
        self.check(&mut rule, "consistent", consistent(&step.writes) & relation_defined)?;
        self.require(&mut rule, "relation", relation)?;
        self.check(&mut rule, "in-range", Term::all(step.writes.iter().map(in_range)))?;
        rule.test(invariant);
        Ok(rule)
    }

    /// Picks the values of the open places.
    fn chosen(
        &mut self,
        rule: &mut Rule,
        open: &[(Term, Term)],
        writes: &[Write],
        relation: Term,
    ) -> Result<Vec<Write>> {
        let (mut chosen, mut unknowns) = (Vec::<Write>::new(), Vec::new());
        for &(place, when) in open {
            if let Some(same) = chosen.iter_mut().find(|write| write.place == place) {
                same.when = same.when | when;
                continue;
            }
            let variable = self.model.system.variable(place.root().expect("a place is in a variable"));
            let value = self.arbitrary(place.ty(), &format!("`{}`", variable.full_name()), &mut unknowns)?;
            chosen.push(Write { when, place, value });
        }
        let is_final = |open: &&Write| {
            writes.iter().all(|write| write.place.root() != open.place.root() || excludes(write, open))
        };
        let value_of = |term| chosen.iter().filter(is_final).find(|w| afterwards(w.place) == term);
        let relation =
            Rewriter::new(Leaves::NEXT, |term| value_of(term).map(|write| write.value)).apply(relation);
        let constraint = Term::all(relation.conjuncts().filter(|part| !part.mentions(Leaves::NEXT)));
        self.choose(rule, unknowns, constraint, GRID)?;
        Ok(chosen)
    }
}

/// That all these conditions are defined, and that they hold.
pub(crate) fn conjunction(clauses: &[Checked]) -> [Term; 2] {
    [Term::all(clauses.iter().map(Checked::defined)), Term::all(clauses.iter().map(|clause| clause.term))]
}

fn excludes(a: &Write, b: &Write) -> bool {
    (a.when & b.when).is_false()
}

/// That no write is undone by another.
fn consistent(writes: &[Write]) -> Term {
    let may_clash = |(at, write): &(usize, &Write)| {
        let mut others = writes.iter().enumerate().filter(|(other, _)| other != at);
        others.any(|(_, other)| other.place.root() == write.place.root() && !excludes(write, other))
    };
    let kept = |(_, write): (_, &Write)| write.when.implies(afterwards(write.place).equals(write.value));
    Term::all(writes.iter().enumerate().filter(may_clash).map(kept))
}

pub(crate) fn in_range(write: &Write) -> Term {
    let ty = write.place.ty();
    let value = if ty.is_scalar() { write.value } else { afterwards(write.place) };
    write.when.implies(ty.contains(value))
}
