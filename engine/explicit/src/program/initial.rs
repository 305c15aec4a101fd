//! The initial states, by a search that prunes as soon as a condition fails.

use polytick_ir::{
    Check, Evaluator, GRID, InstanceError, Leaves, MAX_DOMAIN, NO_INITIAL_STATE, Num, Refusal, Remark,
    Rewriter, Span, Term, Value, take_tightest,
};

use super::Builder;

impl Builder<'_> {
    pub(super) fn initial_states(&mut self) -> Result<Vec<Vec<Value>>, InstanceError> {
        let instance = self.instance;
        let mut starts: Vec<Term> = Vec::new();
        for variable in &instance.variables {
            let start = variable.initial.map(|value| {
                Rewriter::new(Leaves::VAR, |t| t.as_var().map(|id| starts[id.index()])).apply(value)
            });
            starts.push(start.unwrap_or(variable.term));
        }
        let unknowns: Vec<_> =
            instance.variables.iter().filter(|v| v.initial.is_none()).map(|v| v.term).collect();
        let invariants = instance.clauses(|dynamics| dynamics.invariants.clone());
        let conditions = || [&instance.initial].into_iter().chain(&invariants);
        let checks: Vec<Check> = conditions().flat_map(|condition| condition.checks.clone()).collect();
        // A state in which a condition is ill defined is kept, so that its fault is reported.
        let holds = conditions().map(|condition| condition.defined().implies(condition.term));
        let constraint = Term::all(holds.chain(unknowns.iter().map(|unknown| unknown.within_type())));
        let constraint =
            Rewriter::new(Leaves::VAR, |t| t.as_var().map(|id| starts[id.index()])).apply(constraint);

        let too_many = || {
            InstanceError::unsupported(Span::default(), format!("there are over {MAX_DOMAIN} initial states"))
        };
        let mut states = Vec::new();
        let mut open = vec![(unknowns, constraint, vec![Value::Bool(false); starts.len()])];
        while let Some((mut unknowns, constraint, values)) = open.pop() {
            self.keep_going()?;
            if constraint.is_false() {
                continue;
            }
            let Some((unknown, bounds)) = take_tightest(&mut unknowns, constraint) else {
                let mut evaluator = Evaluator::new(&values, Num::ZERO);
                let mut state = starts
                    .iter()
                    .map(|start| evaluator.value(*start))
                    .collect::<Result<Vec<_>, _>>()
                    .map_err(input_error)?;
                Evaluator::new(&state, Num::ZERO).check(&checks).map_err(input_error)?;
                state.extend(self.has_dwelt.map(|_| Value::Bool(false)));
                states.push(state);
                continue;
            };
            let (sample, choice) = self.sample(unknown, &bounds, GRID);
            let count = choice.map_or(1, |choice| choice.count);
            if states.len().saturating_add(count) > MAX_DOMAIN {
                return Err(too_many());
            }
            for pick in (0..count).rev() {
                let binding = choice.map(|choice| (choice.local, Num::from(pick).into()));
                let value = Evaluator::new(&values, Num::ZERO)
                    .with(binding, |inner| inner.value(sample))
                    .map_err(input_error)?;
                let narrower = constraint.substitute(unknown, value.to_term(unknown.ty()));
                let mut values = values.clone();
                values[unknown.as_var().expect("the unknowns are variables").index()] = value;
                open.push((unknowns.clone(), narrower, values));
            }
        }
        match (states.is_empty(), self.on_grid) {
            (true, true) => {
                Err(InstanceError::unsupported(Span::default(), "sampling found no initial state"))
            }
            (true, false) => Err(InstanceError::Invalid(Remark::new(Span::default(), NO_INITIAL_STATE))),
            (false, _) => Ok(states),
        }
    }
}

fn input_error(refusal: Refusal) -> InstanceError {
    match refusal {
        Refusal::Unsupported(remark) => InstanceError::Unsupported(remark),
        Refusal::Fault(remark) | Refusal::Disabled(remark) => InstanceError::Invalid(remark),
    }
}
