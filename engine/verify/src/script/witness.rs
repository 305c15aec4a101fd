//! Runs into sets that are known to be reached.

use std::collections::HashMap;

use polytick_ir::{Leaves, Remark, Rewriter, Role, Span, System, Term, Trace};
use polytick_search::{Budget, Crew};
use polytick_symbolic::{Failure, Space};

use crate::probe::run_into;

/// Its conditions are over the instance of the script's space.
pub(super) struct Witnesses<'a> {
    pub(super) system: &'a System,
    space: &'a Space<'a>,
    pub(super) crew: &'a Crew,
    pub(super) budget: &'a Budget,
    /// By target, since a script often prints the counterexample to its own property.
    known: HashMap<Term, Trace>,
}

impl<'a> Witnesses<'a> {
    pub(super) fn new(system: &'a System, space: &'a Space<'a>, crew: &'a Crew, budget: &'a Budget) -> Self {
        Witnesses { system, space, crew, budget, known: HashMap::new() }
    }

    /// A run of the system that ends in the target.
    pub(super) fn reaching(&mut self, target: Term) -> Result<Trace, Failure> {
        if let Some(known) = self.known.get(&target) {
            return Ok(known.clone());
        }
        let trace = self.search(self.system.clone(), target)?;
        self.known.insert(target, trace.clone());
        Ok(trace)
    }

    /// A run from anywhere in one set into another.
    pub(super) fn between(&self, start: Term, target: Term) -> Result<Trace, Failure> {
        let mut system = System { initial: vec![self.over_system(start)?.into()], ..self.system.clone() };
        system.variables.iter_mut().filter(|v| v.role != Role::Constant).for_each(|v| v.initial = None);
        self.search(system, target)
    }

    fn search(&self, system: System, target: Term) -> Result<Trace, Failure> {
        run_into(system, self.over_system(target)?, self.crew, self.budget)
    }

    fn over_system(&self, condition: Term) -> Result<Term, Failure> {
        let whole = |id| {
            let place = self.space.instance().variable(id).place.as_ref()?;
            Some(self.system.term(place.variable)).filter(|variable| variable.ty().is_scalar())
        };
        if Term::variables([condition]).into_iter().any(|id| whole(id).is_none()) {
            let why = Remark::new(Span::default(), "a trace needs regions over plain variables");
            return Err(Failure::Unsupported(why));
        }
        Ok(Rewriter::new(Leaves::VAR, |term| whole(term.as_var()?)).apply(condition))
    }
}
