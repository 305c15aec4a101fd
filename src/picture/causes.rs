//! The parts of a state that give a condition its value there.

use std::collections::{BTreeSet, HashSet};

use polytick_ir::{Binder, Evaluator, Kind, Local, Place, State, Term, Value};

type Bindings = Vec<(Local, Value)>;

/// What the deciding parts of a condition read: of a false `forall`, only the instances that are false.
pub(super) fn causes(condition: Term, state: &State) -> BTreeSet<Place> {
    let mut places = BTreeSet::new();
    let mut open = vec![(condition, Bindings::new())];
    let mut seen = HashSet::new();
    while let Some((term, bindings)) = open.pop() {
        if !seen.insert((term, bindings.clone())) {
            continue;
        }
        let truth = |term: Term, bindings: &Bindings| {
            Evaluator::of(state).with(bindings.clone(), |at| at.holds(term)).ok()
        };
        let mut parts = Vec::new();
        Evaluator::of(state).with(bindings.clone(), |at| match (term.kind(), at.place(term)) {
            (_, Ok(place)) => {
                places.insert(place);
            }
            (Kind::Ite(test, then, otherwise), _) => {
                let taken = if at.holds(*test) == Ok(true) { then } else { otherwise };
                parts.extend([*test, *taken].map(|part| (part, bindings.clone())));
            }
            (Kind::Bind(_, local, body), _) if let Ok(domain) = at.domain(local.ty) => {
                let bound = |value| bindings.iter().cloned().chain([(*local, value)]).collect();
                parts.extend(domain.into_iter().map(|value| (*body, bound(value))));
            }
            (kind, _) => kind.for_each_child(&mut |part| parts.push((part, bindings.clone()))),
        });
        if let Kind::And(_) | Kind::Or(_) | Kind::Bind(Binder::Forall | Binder::Exists, ..) = term.kind() {
            let whole = truth(term, &bindings);
            parts.retain(|(part, bindings)| truth(*part, bindings).is_none_or(|part| Some(part) == whole));
        }
        open.append(&mut parts);
    }
    places
}
