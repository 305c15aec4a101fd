//! The shapes that the values of a sort can have.

use ahash::{AHashMap, AHashSet};

use crate::cafe::rewrite::{Id, Rewriter, Store};
use crate::cafe::spec::{Builtin, OpId, Rank, SortId};

#[derive(Clone, Debug)]
pub enum Shape {
    /// Any value of a subsort that has no shapes itself.
    Any(SortId),
    /// A constructor on values of these sorts.
    Built(OpId, Vec<SortId>),
}

/// The sorts of `mod!` modules whose constructors are evident.
#[derive(Default)]
pub struct Constructors {
    shapes: AHashMap<SortId, Vec<Shape>>,
    operators: AHashSet<OpId>,
    /// Those that no attribute or equation identifies with another.
    free: AHashSet<OpId>,
}

/// Where operators occur in the equations.
struct Uses {
    anywhere: AHashSet<OpId>,
    in_patterns: AHashSet<OpId>,
}

impl Constructors {
    pub fn new(rewriter: &mut Rewriter, state: SortId) -> Constructors {
        let uses = Uses::new(rewriter);
        let module = rewriter.store.module.clone();
        let sorts = || (0..module.sorts.len() as u32).map(SortId);
        let mut ranks: Vec<(OpId, &Rank)> = Vec::new();
        for (operator, id) in
            module.operators.iter().zip((0..).map(OpId)).filter(|(op, _)| op.builtin.is_none())
        {
            let is_data = |rank: &&Rank| rank.result != state && !rank.arguments.contains(&state);
            ranks.extend(operator.ranks.iter().filter(is_data).map(|rank| (id, rank)));
        }
        let mut built = AHashMap::new();
        for sort in sorts().filter(|sort| module.sort(*sort).tight && module.sort(*sort).builtin.is_none()) {
            let mut own = ranks.clone();
            own.retain(|(_, rank)| module.within(rank.result, sort));
            if own.iter().any(|(_, rank)| rank.constructor) {
                own.retain(|(_, rank)| rank.constructor);
            } else {
                own = unmarked(rewriter, &uses, own);
            }
            if !own.is_empty() {
                built.insert(sort, own);
            }
        }
        let mut constructors = Constructors::default();
        for sort in built.keys() {
            // Constructors may be marked for a sort and not for a subsort of it.
            let is_own = |(id, rank): &(OpId, &Rank)| {
                let mut lower = built.iter().filter(|(lower, _)| module.within(**lower, *sort));
                lower.any(|(_, own)| own.iter().any(|other| other.0 == *id && std::ptr::eq(other.1, *rank)))
            };
            let own: Vec<_> = ranks.iter().copied().filter(is_own).collect();
            let mut opaque: Vec<_> =
                sorts().filter(|lower| module.within(*lower, *sort) && !built.contains_key(lower)).collect();
            let all = opaque.clone();
            opaque.retain(|lower| all.iter().all(|upper| upper == lower || !module.within(*lower, *upper)));
            let mut shapes: Vec<_> = opaque.iter().map(|lower| Shape::Any(*lower)).collect();
            for (id, rank) in
                own.iter().filter(|(_, rank)| opaque.iter().all(|any| !module.within(rank.result, *any)))
            {
                let operator = module.operator(*id);
                let mut arguments = rank.arguments.clone();
                // A list of single elements is taken apart from the left.
                let only_joins = own.iter().all(|(other, rank)| {
                    other == id
                        || module.within(rank.result, opaque.first().copied().unwrap_or(state))
                        || rewriter.store.identity(*id).and_then(|nil| rewriter.store.operator(nil))
                            == Some(*other)
                });
                if let (true, [element]) = (operator.assoc && only_joins, &opaque[..]) {
                    arguments[0] = *element;
                }
                shapes.push(Shape::Built(*id, arguments));
                constructors.operators.insert(*id);
                // An operator without the mark may be a parameter that equals some other value.
                let is_certain = rank.constructor || own.iter().all(|(_, it)| it.arguments.is_empty());
                if is_certain
                    && rewriter.definition(*id).is_none()
                    && operator.identity.is_none()
                    && !operator.idempotent
                {
                    constructors.free.insert(*id);
                }
            }
            shapes.sort_by_key(|shape| match shape {
                Shape::Any(_) => 1,
                Shape::Built(_, arguments) => arguments.len(),
            });
            constructors.shapes.insert(*sort, shapes);
        }
        constructors
    }

    /// Empty if the sort cannot be split.
    pub fn shapes(&self, sort: SortId) -> &[Shape] {
        self.shapes.get(&sort).map_or(&[], Vec::as_slice)
    }

    pub fn is_recursive(&self, store: &Store, sort: SortId) -> bool {
        self.shapes(sort).iter().any(|shape| {
            matches!(shape, Shape::Built(_, parts) if parts.iter().any(|part| store.module.within(sort, *part)))
        })
    }

    pub fn builds(&self, store: &Store, term: Id) -> bool {
        store.operator(term).is_some_and(|operator| self.operators.contains(&operator))
    }

    pub fn freely_builds(&self, store: &Store, term: Id) -> bool {
        store.operator(term).is_some_and(|operator| self.free.contains(&operator))
    }

    /// Whether the atom equates values that are built in different ways.
    pub fn clash(&self, store: &Store, atom: Id) -> bool {
        let (Some(Builtin::Equal), &[a, b]) = (store.builtin(atom), &store[atom].arguments[..]) else {
            return false;
        };
        let is_apart = |built: Id, other: Id| {
            let Some(operator) = store.operator(built).filter(|operator| self.free.contains(operator)) else {
                return false;
            };
            let (module, other_sort) = (&store.module, store[other].sort);
            let overlaps = |rank: &Rank| module.within(rank.result, other_sort);
            match self.freely_builds(store, other) {
                true => store.operator(other) != Some(operator),
                false => !module.operator(operator).ranks.iter().any(overlaps),
            }
        };
        is_apart(a, b) || is_apart(b, a)
    }
}

impl Uses {
    fn new(rewriter: &mut Rewriter) -> Uses {
        let store = &mut rewriter.store;
        let (mut sides, mut patterns) = (Vec::new(), Vec::new());
        for equation in store.module.equations.clone() {
            let left = store.import(&equation.left);
            patterns.extend(store[left].arguments.iter());
            sides.push(left);
            sides.extend(equation.condition.iter().chain([&equation.right]).map(|side| store.import(side)));
        }
        let operators =
            |terms| store.subterms(terms).into_iter().filter_map(|part| store.operator(part)).collect();
        Uses { anywhere: operators(sides), in_patterns: operators(patterns) }
    }
}

/// The constructors where none is marked: every operator but those that equations define away.
fn unmarked<'a>(
    rewriter: &mut Rewriter,
    uses: &Uses,
    mut ranks: Vec<(OpId, &'a Rank)>,
) -> Vec<(OpId, &'a Rank)> {
    ranks.retain(|(id, _)| {
        rewriter.definition(*id).is_none()
            || uses.in_patterns.contains(id)
            || rewriter.store.module.operator(*id).assoc
    });
    if ranks.iter().any(|(_, rank)| !rank.arguments.is_empty()) {
        // A constant that no equation mentions is there for proofs to be written with.
        ranks.retain(|(id, rank)| !rank.arguments.is_empty() || uses.anywhere.contains(id));
        return ranks;
    }
    // Constants alone are an enumeration only if the equations tell them all apart.
    let constants: Vec<_> = ranks.iter().map(|(id, _)| rewriter.store.apply(*id, Vec::new())).collect();
    let are_apart = constants.iter().enumerate().all(|(at, a)| {
        constants[..at].iter().all(|b| {
            let equal = rewriter.store.build(Builtin::Equal, [*a, *b]);
            rewriter.reduce(equal) == Ok(Store::FALSE)
        })
    });
    if are_apart && constants.len() > 1 { ranks } else { Vec::new() }
}
