//! What the readers of region scripts share.

use ahash::AHashSet;
use polytick_ir::script::{Command, Operation, Region, Script};
use polytick_ir::{Role, Span, Term, Type, VarId};

use super::expression::Logic;
use super::network::Network;
use super::scanner::Scanner;
use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// Connectives over plain conditions give one condition.
impl Logic for Region {
    fn predicate(term: Term, span: Span) -> Region {
        Operation::Predicate(term).at(span)
    }

    fn junction(is_and: bool, parts: Vec<Region>, span: Span) -> Region {
        let operation = match parts.iter().map(condition_of).collect() {
            Some(terms) => Operation::Predicate(Term::junction(is_and, terms, span)),
            None if is_and => Operation::And(parts),
            None => Operation::Or(parts),
        };
        operation.at(span)
    }

    fn negation(self, span: Span) -> Region {
        condition_of(&self)
            .map_or_else(|| Operation::Not(self.into()), |term| Operation::Predicate(!term))
            .at(span)
    }
}

/// The condition, if a region is a plain one.
pub(super) fn condition_of(region: &Region) -> Option<Term> {
    if let Operation::Predicate(term) = region.operation { Some(term) } else { None }
}

/// Fails if a script has grown too long with the statement that was just read.
pub(super) fn limit_statements(count: usize, scanner: &Scanner) -> Outcome<()> {
    if count > limits::STATEMENTS {
        let message = format!("the script is longer than the limit of {} statements", limits::STATEMENTS);
        return fail(scanner.span_from(scanner.position()), message);
    }
    Ok(())
}

impl Network {
    /// The real variables and symbolic parameters that pass a test.
    pub fn unknowns(&self, is_wanted: impl Fn(VarId, Role) -> bool) -> Vec<VarId> {
        let reals =
            self.system.declared().filter(|(_, real)| real.ty == Type::real() && real.initial.is_none());
        reals.filter(|(id, real)| is_wanted(*id, real.role)).map(|(id, _)| id).collect()
    }

    /// Lets `--set` and `--any` override the equations of an initial condition also where a script
    /// writes that condition, or a part of it.
    pub fn override_start(&self, script: &mut Script, initial: Term) {
        let parts: AHashSet<_> = initial.conjuncts().collect();
        for statement in &mut script.statements {
            let Command::Assign(_, region) = &mut statement.command else { continue };
            let defining = match &mut region.operation {
                Operation::Reach(_, start) => &mut start.operation,
                other => other,
            };
            if let Operation::Predicate(term) = defining
                && term.conjuncts().all(|part| parts.contains(&part))
            {
                *term = self.without_overridden(*term);
            }
        }
    }
}
