//! From a formula to an automaton, whose states are sets of obligations.
//!
//! A set is expanded into its ways: what the letter must be, what is left for the next position, and
//! which `until`s are put off. A way that asks for more than another in all three is dropped.

use std::rc::Rc;

use ahash::AHashMap;
use indexmap::IndexSet;
use polytick_ir::{Formula, Ltl, Remark, descend};

use crate::normal::{FALSE, Node, Normal, TRUE};
use crate::reduce::{is_subset, reduced};
use crate::{Automaton, Edge, remark};

/// The most edges of an automaton before it is reduced, and the most ways of one state.
const MOST_EDGES: usize = 1_000_000;
const MOST_WAYS: usize = 20_000;
const FEW_RECURRING: usize = 3;

/// The automaton that accepts the words of a formula. Panics if the arena has a deadline before it.
pub fn translate(ltl: &Ltl, root: Formula, keep_going: &dyn Fn() -> bool) -> Result<Automaton, Remark> {
    let (normal, root) = Normal::of(ltl, root);
    let mut tableau = Tableau { normal: &normal, known: AHashMap::new(), keep_going };
    let mut sets = IndexSet::from([normal.flatten(true, vec![root])]);
    let (mut states, mut size) = (Vec::new(), 0);
    while let Some(set) = sets.get_index(states.len()).cloned() {
        let ways = tableau.of_all(&set)?;
        size += ways.len();
        if size > MOST_EDGES {
            return Err(too_large());
        }
        let edge = |way: Way| {
            let to = sets.insert_full(tableau.essential(way.next)).0;
            Edge { to, postpones: way.postpones, guard: way.guard }
        };
        states.push(ways.into_iter().map(edge).collect());
    }
    Ok(reduced(states, sets.get_index_of(&Vec::new())))
}

fn too_large() -> Remark {
    remark("the automaton of this formula is too large; check its conjuncts one by one")
}

#[derive(Clone, Default)]
struct Way {
    guard: Vec<(usize, bool)>,
    next: Vec<usize>,
    postpones: Vec<usize>,
}

impl Way {
    fn and(&self, other: &Way) -> Option<Way> {
        let guard = union(&self.guard, &other.guard);
        guard.windows(2).all(|pair| pair[0].0 != pair[1].0).then(|| Way {
            guard,
            next: union(&self.next, &other.next),
            postpones: union(&self.postpones, &other.postpones),
        })
    }

    fn asks_no_more_than(&self, other: &Way) -> bool {
        is_subset(&self.guard, &other.guard)
            && is_subset(&self.next, &other.next)
            && is_subset(&self.postpones, &other.postpones)
    }
}

fn union<T: Ord + Copy>(a: &[T], b: &[T]) -> Vec<T> {
    let mut all = [a, b].concat();
    all.sort();
    all.dedup();
    all
}

struct Tableau<'a> {
    normal: &'a Normal,
    known: AHashMap<usize, Rc<[Way]>>,
    keep_going: &'a dyn Fn() -> bool,
}

impl Tableau<'_> {
    fn of(&mut self, id: usize) -> Result<Rc<[Way]>, Remark> {
        if let Some(ways) = self.known.get(&id) {
            return Ok(ways.clone());
        }
        let ways: Rc<[Way]> = descend(|| self.expand(id))?.into();
        self.known.insert(id, ways.clone());
        Ok(ways)
    }

    fn expand(&mut self, id: usize) -> Result<Vec<Way>, Remark> {
        let normal = self.normal;
        // To wait where one could finish is never needed, which keeps the automaton deterministic.
        let waiting = |finish: usize, postpones: Vec<usize>| {
            let guard =
                if let Node::Literal(atom, truth) = normal[finish] { vec![(atom, !truth)] } else { vec![] };
            [Way { guard, next: vec![id], postpones }]
        };
        match &normal[id] {
            Node::Literal(atom, truth) => Ok(vec![Way { guard: vec![(*atom, *truth)], ..Way::default() }]),
            Node::And(parts) => self.of_all(parts),
            Node::Or(parts) => {
                let each = parts.iter().map(|part| self.of(*part)).collect::<Result<Vec<_>, _>>()?;
                self.least(each.iter().flat_map(|ways| ways.iter().cloned()))
            }
            Node::Next(a) => Ok(vec![Way { next: normal.flatten(true, vec![*a]), ..Way::default() }]),
            Node::Until(a, b) => {
                let (meanwhile, now) = (self.of(*a)?, self.of(*b)?);
                let later = self.product(&meanwhile, &waiting(*b, vec![id]))?;
                self.least(now.iter().cloned().chain(later))
            }
            Node::Release(a, b) => {
                let (released, meanwhile) =
                    (self.of(*a)?, if *a == FALSE { self.for_ever(*b)?.into() } else { self.of(*b)? });
                self.product(&meanwhile, &[&released[..], &waiting(*a, Vec::new())].concat())
            }
        }
    }

    /// The ways of what must always hold. Literals that must recur can take turns, so an edge need meet only
    /// one of them, which spares an edge for each set of them.
    fn for_ever(&mut self, id: usize) -> Result<Vec<Way>, Remark> {
        let awaited = |part: usize| match self.normal[part] {
            Node::Until(TRUE, b) if let Node::Literal(atom, truth) = self.normal[b] => {
                Some((part, (atom, truth)))
            }
            _ => None,
        };
        let mut parts = self.normal.flatten(true, vec![id]);
        let recurring: Vec<_> = parts.iter().copied().filter_map(awaited).collect();
        if recurring.len() > FEW_RECURRING {
            parts.retain(|part| awaited(*part).is_none());
            let meeting = |met: Option<&(usize, (usize, bool))>| Way {
                guard: met.map(|(_, literal)| *literal).into_iter().collect(),
                postpones: recurring
                    .iter()
                    .filter(|one| Some(*one) != met)
                    .map(|(promise, _)| *promise)
                    .collect(),
                next: Vec::new(),
            };
            let (turns, others) =
                (Vec::from_iter(recurring.iter().map(Some).chain([None]).map(meeting)), self.of_all(&parts)?);
            return self.product(&others, &turns);
        }
        self.of_all(&parts)
    }

    fn of_all(&mut self, set: &[usize]) -> Result<Vec<Way>, Remark> {
        set.iter().try_fold(vec![Way::default()], |ways, id| {
            let more = self.of(*id)?;
            self.product(&ways, &more)
        })
    }

    fn product(&self, a: &[Way], b: &[Way]) -> Result<Vec<Way>, Remark> {
        self.least(a.iter().flat_map(|a| b.iter().filter_map(|b| a.and(b))))
    }

    fn least(&self, ways: impl Iterator<Item = Way>) -> Result<Vec<Way>, Remark> {
        let mut kept: Vec<Way> = Vec::new();
        for way in ways {
            if kept.len() > MOST_WAYS {
                return Err(too_large());
            }
            if !(self.keep_going)() {
                return Err(remark("the budget ran out while the formula was translated"));
            }
            if !kept.iter().any(|other| other.asks_no_more_than(&way)) {
                kept.retain(|other| !way.asks_no_more_than(other));
                kept.push(way);
            }
        }
        Ok(kept)
    }

    /// Drops the obligations that a `release` among the others brings with it anyway.
    fn essential(&self, mut set: Vec<usize>) -> Vec<usize> {
        let kept_up = set
            .iter()
            .filter_map(|id| if let Node::Release(_, b) = self.normal[*id] { Some(b) } else { None });
        let implied = self.normal.flatten(true, kept_up.collect());
        set.retain(|id| implied.binary_search(id).is_err());
        set
    }
}
