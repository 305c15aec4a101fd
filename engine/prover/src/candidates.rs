//! Guesses at lemmas, from the model's text and from its samples.

use polytick_ir::{Kind, Leaves, Local, Num, Owner, Role, Term, TypeKind, Value};

use crate::binders::{Fresh, clauses, for_all, literal_values};
use crate::family::Family;
use crate::obligations::Examiner;
use crate::places::{is_scalar_place, root};
use crate::samples::Samples;

/// The most modes that a variable may have, and the most reals in a search for linear equations.
const MAX_MODES: i64 = 12;
const MAX_COLUMNS: usize = 24;

/// `position - speed * speed / (2 * acceleration)`, which stays as it is while that acceleration lasts.
struct Conserved {
    index: Option<Local>,
    position: Term,
    quantity: Term,
}

fn conserved(family: &Family, fresh: &Fresh) -> Vec<Conserved> {
    fn literals(term: Term) -> Vec<Num> {
        match term.kind() {
            Kind::Ite(_, a, b) => [literals(*a), literals(*b)].concat(),
            _ => term.as_number().filter(|value| !value.is_zero()).cloned().into_iter().collect(),
        }
    }
    let equations = family.passage.iter().flat_map(|passage| &passage.equations);
    let mut found = Vec::new();
    for &(index, position, speed) in equations.clone() {
        let at_index = |own: Option<Local>, term| {
            own.zip(index).map_or(term, |(own, index)| fresh.instantiate(term, own, index.into()))
        };
        let mut accelerations: Vec<_> = equations
            .clone()
            .filter(|(own, place, _)| at_index(*own, *place) == speed)
            .flat_map(|(.., rate)| literals(*rate))
            .collect();
        accelerations.sort();
        accelerations.dedup();
        found.extend(accelerations.into_iter().map(|a| Conserved {
            index,
            position,
            quantity: position - (speed * speed).scale(Num::ratio(1, 2) / a),
        }));
    }
    found
}

/// Clauses of a goal, made stronger by putting for a position where the mover would come to rest.
pub(crate) fn strengthenings(examiner: &Examiner, goal: Term, fresh: &Fresh) -> Vec<Term> {
    let family = examiner.family;
    let mut found = Vec::new();
    for Conserved { index, position, quantity } in conserved(family, fresh) {
        for clause in clauses(goal) {
            Term::walk([clause], Leaves::VAR, |place| {
                let replacement = match (index, place.kind()) {
                    (Some(index), Kind::Select(_, at))
                        if fresh.instantiate(position, index, *at) == place =>
                    {
                        fresh.instantiate(quantity, index, *at)
                    }
                    (None, _) if place == position => quantity,
                    _ => return,
                };
                let changed =
                    polytick_ir::Rewriter::new(Leaves::VAR, |term| (term == place).then_some(replacement))
                        .apply(clause);
                found.extend(examiner.implies(changed, clause).then_some(changed));
            });
        }
    }
    found
}

/// Comparisons in guards, as they stand some time after they were seen to hold: a position has since
/// moved by at most its top speed times a clock.
pub(crate) fn aged_guards(family: &Family, samples: &Samples) -> Vec<Term> {
    let equations = || family.passage.iter().flat_map(|passage| &passage.equations);
    let runs_when = |rate: Term| match rate.kind() {
        Kind::Ite(condition, a, b) if [*a, *b] == [1, 0].map(Term::int) => Some(*condition),
        _ => (rate == Term::int(1)).then(|| Term::bool(true)),
    };
    let mut found = Vec::new();
    for &(index, position, speed) in equations().filter(|(.., rate)| is_scalar_place(*rate)) {
        let Some((_, top)) = sampled_ranges(samples, index, Term::bool(true), &[speed]).remove(0) else {
            continue;
        };
        let clocks = equations().filter(|(own, ..)| *own == index);
        let clocks: Vec<_> =
            clocks.filter_map(|(_, clock, rate)| Some((*clock, runs_when(*rate)?))).collect();
        let transitions = family
            .system
            .components
            .iter()
            .filter(|component| component.member == index)
            .flat_map(|component| &component.transitions);
        for transition in transitions.filter(|transition| transition.parameters.is_empty()) {
            let guard = family.fixed(transition.guard.term);
            let on_index = Term::all(guard.conjuncts().filter(|part| !part.mentions(Leaves::VAR)));
            for seen in guard.conjuncts().filter(|part| part.contains(position)) {
                found.extend(clocks.iter().map(|(clock, runs)| {
                    let aged = seen.substitute(position, position - clock.scale(top.clone()));
                    for_all(index.into_iter(), (on_index & *runs).implies(aged))
                }));
            }
        }
    }
    found.into_iter().map(|guess| family.fixed(guess)).collect()
}

/// Simple facts: what ends every time step, signs and ranges, what is constant in a mode, and linear equations.
pub(crate) fn simple(family: &Family, samples: &Samples, fresh: &Fresh) -> Vec<Term> {
    let system = family.system;
    let mut found = clauses(family.in_force(|dynamics| dynamics.tick_to.clone()).term);
    let members =
        system.components.iter().filter_map(|component| Some((Some(&component.name), component.member?)));
    for (owner, index) in members.map(|(name, member)| (name, Some(member))).chain([(None, None)]) {
        let own = system.declared().filter(|(_, variable)| variable.role != Role::Constant).filter_map(
            |(id, variable)| match (&variable.owner, index) {
                (Some(Owner::Family(name)), Some(index)) if Some(name) == owner => {
                    Some(system.term(id).select(index.into()))
                }
                (Some(Owner::Family(_)), _) | (_, Some(_)) => None,
                _ => Some(system.term(id)),
            },
        );
        let is_mode = |place: &Term| matches!(place.ty().kind(), TypeKind::Enum { .. } | TypeKind::Bool);
        let (modes, mut numbers): (Vec<_>, Vec<_>) =
            own.filter(|place| is_scalar_place(*place)).partition(is_mode);
        let quantities: Vec<_> = conserved(family, fresh)
            .into_iter()
            .filter(|c| numbers.contains(&c.position))
            .map(|c| c.quantity)
            .collect();
        numbers.extend(quantities);
        let in_mode = modes.iter().flat_map(|mode| {
            literal_values(mode.ty(), MAX_MODES)
                .unwrap_or_default()
                .into_iter()
                .map(|value| mode.equals(value))
        });
        for premise in [Term::bool(true)].into_iter().chain(in_mode) {
            let facts = numbers
                .iter()
                .zip(sampled_ranges(samples, index, premise, &numbers))
                .filter_map(|(number, range)| Some(bounds(family, premise, *number, range?)))
                .flatten();
            found.extend(facts.map(|fact| family.fixed(for_all(index.into_iter(), premise.implies(fact)))));
        }
    }
    found.extend(equations(family, samples));
    found
}

/// The least and the greatest value of each number, in the samples in which the premise holds.
fn sampled_ranges(
    samples: &Samples,
    index: Option<Local>,
    premise: Term,
    numbers: &[Term],
) -> Vec<Option<(Num, Num)>> {
    let mut ranges: Vec<Option<(Num, Num)>> = vec![None; numbers.len()];
    samples.for_each_row(0, index.as_slice(), &mut |row| {
        if row.holds(premise) == Ok(true) {
            for (range, value) in ranges
                .iter_mut()
                .zip(numbers)
                .filter_map(|(range, number)| Some((range, row.number(*number).ok()?)))
            {
                *range = Some(range.take().map_or((value.clone(), value.clone()), |(low, high)| {
                    (low.min(value.clone()), high.max(value))
                }));
            }
        }
    });
    ranges
}

/// That a number is constant; or, in all modes together, its sign, and its range if it only jumps.
fn bounds(family: &Family, premise: Term, number: Term, (low, high): (Num, Num)) -> Vec<Term> {
    if low == high {
        return vec![number.equals(low.into())];
    }
    if !premise.is_true() || !is_scalar_place(number) || number.ty().bounds().0.is_some() {
        return Vec::new();
    }
    let flows = family.passage.iter().any(|passage| passage.step.change.apply(number) != number);
    let sign = (!low.is_negative()).then(|| number.ge(Term::int(0)));
    let range = (!flows).then(|| [number.ge(low.into()), number.le(high.into())]);
    sign.into_iter().chain(range.into_iter().flatten()).collect()
}

/// The linear equations that all samples satisfy, among the reals that every size has.
fn equations(family: &Family, samples: &Samples) -> Vec<Term> {
    let system = family.system;
    let places = system.declared().filter(|(_, variable)| variable.role != Role::Constant).flat_map(
        |(id, variable)| match variable.ty.kind() {
            TypeKind::Array { index, .. } => literal_values(family.fixed_type(*index), MAX_COLUMNS as i64)
                .unwrap_or_default()
                .into_iter()
                .map(|at| system.term(id).select(at))
                .collect(),
            _ => vec![system.term(id)],
        },
    );
    let is_unbounded = |place: &Term| {
        place.ty().is_numeric() && place.ty().bounds().1.is_none() && root(*place).as_var().is_some()
    };
    let columns: Vec<_> = places.filter(is_unbounded).take(MAX_COLUMNS).chain([Term::int(1)]).collect();
    // Gaussian elimination on the forms that have been zero in every sample so far.
    let mut forms = columns;
    samples.for_each_row(0, &[], &mut |row| {
        let values: Vec<_> = forms
            .iter()
            .map(|form| {
                row.value(*form).ok().as_ref().and_then(Value::as_number).cloned().unwrap_or_default()
            })
            .collect();
        if let Some(pivot) = values.iter().rposition(|value| !value.is_zero()) {
            let others = (0..forms.len()).filter(|at| *at != pivot);
            forms = others.map(|at| forms[at] - forms[pivot].scale(&values[at] / &values[pivot])).collect();
        }
    });
    forms.into_iter().map(|form| form.equals(Term::int(0))).collect()
}
