//! The initial state as an equation, or the initial states as rules.

use polytick_ir::{
    Checked, GRID, Interpreter, Kind, Leaves, NO_INITIAL_STATE, Refusal, Remark, Rewriter, Role, Span, Term,
};

use crate::Result;
use crate::choice::all_finite;
use crate::discrete::conjunction;
use crate::rule::{Rule, StateTest};
use crate::writer::Writer;

impl Writer<'_> {
    /// Defines `init`. There are no rules if it is the one initial state.
    pub(crate) fn initial_rules(&mut self, invariant: &StateTest) -> Result<Vec<Rule>> {
        let system = &self.model.system;
        let (mut starts, mut unknowns, mut defined) = (Vec::<Term>::new(), Vec::new(), Vec::new());
        let at_start = |term, starts: &[Term]| {
            let start = |leaf: Term| match leaf.kind() {
                Kind::Var(id, _) => starts.get(id.index()).copied(),
                Kind::Now => Some(system.start_time.clone().into()),
                _ => None,
            };
            Rewriter::new(Leaves::VAR.and(Leaves::NOW), start).apply(term)
        };
        for (id, variable) in system.declared() {
            self.enter("init", variable.span);
            let start = match &variable.initial {
                _ if variable.role == Role::Constant => system.term(id),
                Some(value) => {
                    let value = value.map(|term| at_start(term, &starts));
                    defined.push(value.defined() & variable.ty.contains(value.term));
                    value.term
                }
                None => {
                    let what = format!("`{}` at the start", variable.full_name());
                    self.arbitrary(variable.ty, &what, &mut unknowns)?
                }
            };
            starts.push(start);
        }
        let open = system.variables.iter().find(|variable| variable.initial.is_none());
        self.enter("init", open.map_or(Span::default(), |variable| variable.span));
        let mut soup = Vec::new();
        for (id, _) in system.declared().filter(|(_, variable)| variable.role != Role::Constant) {
            soup.push(self.soup(system.term(id), starts[id.index()])?);
        }
        let soup = if soup.is_empty() { "empty".into() } else { soup.join(" ") };
        if open.is_none() {
            Interpreter::new(system).initial(|_, _| None).map_err(|refusal| match refusal {
                Refusal::Disabled(_) => Remark::new(Span::default(), NO_INITIAL_STATE),
                other => other.remark().clone(),
            })?;
            self.definitions += "\n  op init : -> Observations .\n";
            self.equation("init", &soup);
            return Ok(Vec::new());
        }

        self.definitions += "\n  op init : -> System [ctor] .\n";
        let conditions: Vec<Checked> = system.assumptions.iter().chain(&system.initial).cloned().collect();
        let [conditions_defined, condition] = conjunction(&conditions).map(|term| at_start(term, &starts));
        let [_, invariants] = self.model.clauses(|dynamics| dynamics.invariants.clone());
        // Each case bounds the reals in its own way.
        let is_split = !all_finite(&unknowns) && conditions_defined.is_true() && !condition.is_false();
        let cases = if is_split { condition.disjuncts().collect() } else { vec![condition] };
        let mut rules = Vec::new();
        for case in cases {
            let mut rule = Rule::new("init".into(), "init");
            self.choose(&mut rule, unknowns.clone(), case & at_start(invariants, &starts), GRID)?;
            self.check(&mut rule, "defined", Term::all(defined.iter().copied()) & conditions_defined)?;
            self.require(&mut rule, "", case)?;
            rule.arrive(&soup);
            rule.test(invariant);
            rules.push(rule);
        }
        Ok(rules)
    }
}
