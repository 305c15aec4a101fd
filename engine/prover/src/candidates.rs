//! Guesses at lemmas, from the model's text and from its samples.

use polytick_ir::{Kind, Leaves, Local, Num, Owner, Role, Term, Type, TypeKind, Value};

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
    fn branches(term: Term) -> Vec<Term> {
        match term.kind() {
            Kind::Ite(_, a, b) => [branches(*a), branches(*b)].concat(),
            _ => vec![term],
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
            .map(|(own, place, rate)| (at_index(*own, *place), *rate))
            .filter(|(place, _)| branches(speed).contains(place))
            .flat_map(|(speed, rate)| branches(rate).into_iter().map(move |a| (speed, a)))
            .filter_map(|(speed, a)| Some((speed, a.as_number().filter(|a| !a.is_zero())?.clone())))
            .collect();
        accelerations.sort_by_key(|(speed, a)| (speed.order(), a.clone()));
        accelerations.dedup();
        found.extend(accelerations.into_iter().map(|(speed, a)| Conserved {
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

/// Places that are guessed about together: those of one process, or those of none.
struct Group {
    index: Option<Local>,
    /// The process, where it is a value that the state can hold.
    process: Option<Term>,
    places: Vec<Term>,
}

fn groups(family: &Family, fresh: &Fresh) -> Vec<Group> {
    let system = family.system;
    let state = || system.declared().filter(|(_, variable)| variable.role != Role::Constant);
    let owned = |owner: Option<&String>| -> Vec<Term> {
        let family_of = |owner: &'_ Option<Owner>| {
            if let Some(Owner::Family(name)) = owner { Some(name.clone()) } else { None }
        };
        state()
            .filter(|(_, variable)| family_of(&variable.owner).as_ref() == owner)
            .map(|(id, _)| system.term(id))
            .collect()
    };
    let items = |arrays: &[Term], at: Term| arrays.iter().map(|array| array.select(at)).collect();
    let members = system.components.iter().filter_map(|component| {
        let places = items(&owned(Some(&component.name)), component.member?.into());
        Some(Group { index: component.member, process: None, places })
    });
    let (mut groups, shared): (Vec<_>, _) = (members.collect(), owned(None));
    let index_of = |array: &Term| match array.ty().kind() {
        TypeKind::Array { index, .. } if matches!(index.kind(), TypeKind::Opaque { .. }) => Some(*index),
        _ => None,
    };
    let mut sorts = Vec::new();
    for sort in shared.iter().filter_map(index_of) {
        if sorts.contains(&sort) {
            continue;
        }
        sorts.push(sort);
        let arrays: Vec<_> = shared.iter().copied().filter(|array| index_of(array) == Some(sort)).collect();
        let each = fresh.local(sort);
        groups.push(Group {
            index: Some(each),
            process: Some(each.into()),
            places: items(&arrays, each.into()),
        });
        for list in shared.iter().filter(|list| is_list_of(**list, sort)) {
            let position = fresh.local(list.positions());
            let member = list.select(position.into());
            groups.push(Group {
                index: Some(position),
                process: Some(member),
                places: items(&arrays, member),
            });
        }
    }
    groups.push(Group { index: None, process: None, places: shared });
    groups
}

fn is_list_of(list: Term, sort: Type) -> bool {
    matches!(list.ty().kind(), TypeKind::Seq { element, .. } if *element == sort)
}

/// That no member of a list is in a mode; or that a process in it heads a list, or is what a
/// variable holds.
fn whereabouts(family: &Family, mode: Term, process: Term) -> Vec<Term> {
    if !matches!(process.kind(), Kind::Local(_)) {
        return vec![!mode];
    }
    let system = family.system;
    let holds = |(id, _)| match system.term(id) {
        list if is_list_of(list, process.ty()) => {
            Some(list.length().gt(Term::int(0)) & list.select(Term::int(0)).equals(process))
        }
        scalar if scalar.ty() == process.ty() => Some(scalar.equals(process)),
        variant => {
            let mut forms = variant.ty().constructors().iter().zip(0..);
            let (_, tag) =
                forms.find(|(form, _)| matches!(form.fields[..], [(_, ty)] if ty == process.ty()))?;
            Some(variant.is(tag) & variant.field(tag, 0).equals(process))
        }
    };
    system.declared().filter_map(holds).map(|fact| mode.implies(fact)).collect()
}

/// Simple facts: what ends every time step, signs and ranges, what is constant in a mode, and linear equations.
pub(crate) fn simple(family: &Family, samples: &Samples, fresh: &Fresh) -> Vec<Term> {
    let mut found = clauses(family.in_force(|dynamics| dynamics.tick_to.clone()).term);
    for Group { index, process, places } in groups(family, fresh) {
        let is_mode = |place: &Term| matches!(place.ty().kind(), TypeKind::Enum { .. } | TypeKind::Bool);
        let (modes, mut numbers): (Vec<_>, Vec<_>) =
            places.into_iter().filter(|place| is_scalar_place(*place)).partition(is_mode);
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
            let of_process = process.filter(|_| !premise.is_true()).into_iter();
            let guesses = of_process.flat_map(|process| whereabouts(family, premise, process));
            found.extend(guesses.map(|guess| family.fixed(for_all(index.into_iter(), guess))));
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
