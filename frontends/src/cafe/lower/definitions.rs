//! Tells constructors from defined operators, and definitions from the lemmas among them.
//!
//! CafeOBJ reduces arguments first, so on ground terms an equation applies only if its left side is
//! made of constructors. Any other equation is a lemma, which may be false and is never used.

use ahash::{AHashMap, AHashSet};
use polytick_ir::Span;

use crate::cafe::roles::Roles;
use crate::cafe::spec::{Builtin, Equation, Expr, Module, OpId, SortId};

/// A constructor of lists, queues, sets or bags.
#[derive(Clone, Copy, Debug)]
pub(in crate::cafe) struct ListForm {
    pub(in crate::cafe) op: OpId,
    pub(in crate::cafe) element: SortId,
    pub(in crate::cafe) empty: Option<OpId>,
    pub(in crate::cafe) style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cafe) enum Style {
    /// An item and a list, with the item at this position.
    Cons(usize),
    /// Two lists; an item is a list of one.
    Joined { unordered: bool, idempotent: bool, empty_matches: bool },
}

impl ListForm {
    pub(super) fn is_unordered(&self) -> bool {
        matches!(self.style, Style::Joined { unordered: true, .. })
    }
}

pub(super) struct Definitions<'a> {
    module: &'a Module,
    /// Without proof scaffolding.
    pub(super) live: Vec<&'a Equation>,
    by_head: Vec<Vec<&'a Equation>>,
    constructors: Vec<bool>,
    /// The sorts whose values can only be told equal or not.
    opaque: AHashSet<SortId>,
    /// The constants of opaque sorts that reduction tells apart.
    distinct: AHashSet<OpId>,
    /// By their constructor and by their empty list.
    lists: AHashMap<OpId, ListForm>,
}

impl<'a> Definitions<'a> {
    /// `modules` has the place at which each module starts.
    pub(super) fn new(module: &'a Module, roles: &Roles, modules: &[Span]) -> Definitions<'a> {
        let is_live = |equation: &&Equation| !equation.inert && !roles.is_scaffolding(module, equation);
        let live: Vec<_> = module.equations.iter().filter(is_live).collect();
        let mut by_head = vec![Vec::new(); module.operators.len()];
        for equation in &live {
            equation.head().into_iter().for_each(|op| by_head[op.0 as usize].push(*equation));
        }
        let (constructors, opaque, distinct, lists) = Default::default();
        let mut found = Definitions { module, live, by_head, constructors, opaque, distinct, lists };
        found.find_constructors(roles, modules);
        found.find_opaque_sorts(roles);
        found.find_lists();
        let is_pattern = |term: &Expr| {
            term.head().is_none_or(|op| {
                found.is_constructor(op)
                    || found.is_free_constant(op)
                    || op == roles.init
                    || roles.transitions.contains(&op)
                    || matches!(module.operator(op).builtin, Some(Builtin::True | Builtin::False))
            })
        };
        let defining = |equations: &Vec<&'a Equation>| {
            equations
                .iter()
                .copied()
                .filter(|equation| equation.left.subterms().skip(1).all(is_pattern))
                .collect()
        };
        found.by_head = found.by_head.iter().map(defining).collect();
        found
    }

    pub(super) fn equations(&self, op: OpId) -> &[&'a Equation] {
        &self.by_head[op.0 as usize]
    }

    pub(super) fn is_constructor(&self, op: OpId) -> bool {
        self.constructors[op.0 as usize]
    }

    /// A constant such as `d1`, whose value the specification leaves open.
    pub(super) fn is_free_constant(&self, op: OpId) -> bool {
        self.module.operator(op).builtin.is_none()
            && self.module.arity(op) == 0
            && !self.is_constructor(op)
            && self.equations(op).is_empty()
    }

    pub(super) fn is_opaque(&self, sort: SortId) -> bool {
        self.opaque.contains(&sort)
    }

    /// Whether two constants of an opaque sort name different values.
    pub(super) fn differ(&self, one: OpId, other: OpId) -> bool {
        self.module.range(one) == self.module.range(other)
            && [one, other].iter().all(|op| self.distinct.contains(op))
    }

    pub(super) fn list(&self, op: OpId) -> Option<ListForm> {
        self.lists.get(&op).copied()
    }

    /// Whether the values of a sort are items of some list.
    pub(super) fn is_item(&self, sort: SortId) -> bool {
        self.lists.values().any(|form| self.module.within(sort, form.element))
    }

    /// The constructors of the values of a sort.
    pub(super) fn constructors_of(&self, sort: SortId) -> Vec<OpId> {
        let builds = |op: &OpId| {
            self.module.operator(*op).ranks.iter().any(|rank| self.module.within(rank.result, sort))
        };
        self.module.operator_ids().filter(|op| self.is_constructor(*op)).filter(builds).collect()
    }

    /// The operators that the equations of one call, directly or not.
    pub(super) fn called_by(&self, op: OpId) -> AHashSet<OpId> {
        let (mut found, mut open) = (AHashSet::new(), vec![op]);
        while let Some(caller) = open.pop() {
            let bodies = self.equations(caller).iter().flat_map(|equation| equation.body());
            let called = bodies.flat_map(Expr::subterms).filter_map(Expr::head);
            open.extend(called.filter(|op| self.module.operator(*op).builtin.is_none() && found.insert(*op)));
        }
        found
    }

    fn find_constructors(&mut self, roles: &Roles, modules: &[Span]) {
        let module = self.module;
        let home =
            |place: Span| modules.iter().filter(|start| start.file == place.file && **start <= place).max();
        let lefts = self.live.iter().flat_map(|equation| equation.left.subterms().skip(1));
        let identities = module.operators.iter().filter_map(|op| Some(&op.identity.as_ref()?.element));
        let matched: AHashSet<_> = lefts.chain(identities).filter_map(Expr::head).collect();
        let is_marked = |op: OpId| module.operator(op).ranks.iter().any(|rank| rank.constructor);
        let is_constructor = |op: OpId| {
            let (operator, sort) = (module.operator(op), module.sort(module.range(op)));
            let touches_state = module.arguments(op).iter().any(|sort| module.connected(*sort, roles.state));
            if operator.builtin.is_some()
                || sort.builtin.is_some()
                || touches_state
                || module.yields(op, roles.state)
            {
                return false;
            }
            let is_at_home = home(sort.span) == home(module.declaration(op));
            let is_undefined =
                self.equations(op).iter().all(|equation| operator.assoc && is_idempotence(equation));
            let has_marked = || {
                module.operator_ids().any(|other| is_marked(other) && module.range(other) == module.range(op))
            };
            // In a loose module, a constant beside nothing but constants is a label.
            let is_label = || {
                let builds =
                    |other: &OpId| module.range(*other) == module.range(op) && module.arity(*other) > 0;
                let is_built = |other: OpId| matched.contains(&other) && self.equations(other).is_empty();
                module.arity(op) == 0 && !module.operator_ids().filter(builds).any(is_built)
            };
            // `==` tells what it builds from all else, unless a step chooses any value of the sort.
            let is_spelled_out = || {
                let takes_own = |other: &OpId| {
                    module.arguments(*other).iter().any(|own| module.connected(*own, module.range(op)))
                };
                self.is_compared_by_spelling(module.range(op))
                    && ![op].iter().chain(&roles.transitions).chain(&roles.observers).any(takes_own)
            };
            let is_implicit =
                || is_at_home && !has_marked() && (sort.tight || is_label() || is_spelled_out());
            is_marked(op) || (is_undefined && (matched.contains(&op) || is_implicit()))
        };
        self.constructors = module.operator_ids().map(is_constructor).collect();
    }

    /// A sort with nothing but constants is opaque if these only name some of its values.
    fn find_opaque_sorts(&mut self, roles: &Roles) {
        let module = self.module;
        for sort in module.sort_ids() {
            let constants = self.constructors_of(sort);
            let has_subsorts = module.sorts.iter().any(|lower| lower.above.contains(&sort));
            if has_subsorts
                || module.sort(sort).builtin.is_some()
                || module.connected(sort, roles.state)
                || constants.iter().any(|op| module.arity(*op) > 0)
            {
                continue;
            }
            let takes = |op: &OpId| module.arguments(*op).contains(&sort);
            let is_chosen = roles.transitions.iter().chain(&roles.observers).any(takes);
            let is_held = |op: OpId| {
                module.arity(op) > 0 && (module.range(op) == sort || (self.is_constructor(op) && takes(&op)))
            };
            let is_explicit = |op: &OpId| {
                self.is_matched(*op) || module.operator(*op).ranks.iter().any(|rank| rank.constructor)
            };
            let may_have_others = || {
                !module.sort(sort).above.is_empty()
                    || module.operator_ids().any(|op| is_held(op) && self.equations(op).is_empty())
            };
            let is_opaque = match constants.len() {
                0 => true,
                1 => is_chosen || module.operator_ids().any(is_held),
                _ if module.sort(sort).tight => false,
                _ => {
                    is_chosen
                        || (constants.iter().filter(|op| is_explicit(op)).count() < 2 && may_have_others())
                }
            };
            if is_opaque {
                let is_compared = self.is_compared_by_spelling(sort);
                let is_distinct = |op: &OpId| match constants.contains(op) {
                    true => is_compared || is_explicit(op),
                    false => is_compared && self.is_free_constant(*op) && module.range(*op) == sort,
                };
                let distinct: Vec<_> = module.operator_ids().filter(is_distinct).collect();
                self.distinct.extend(distinct);
                self.opaque.insert(sort);
                constants.into_iter().for_each(|op| self.constructors[op.0 as usize] = false);
            }
        }
    }

    /// Whether `==` or `=/=` meets the values of a sort. Unlike `=`, these decide any two constants.
    fn is_compared_by_spelling(&self, sort: SortId) -> bool {
        self.live.iter().flat_map(|equation| equation.body()).flat_map(Expr::subterms).any(|term| {
            let builtin = term.head().and_then(|op| self.module.operator(op).builtin);
            matches!(builtin, Some(Builtin::Identical | Builtin::Different))
                && self.module.connected(term.operands()[0].sort(), sort)
        })
    }

    fn find_lists(&mut self) {
        let forms: Vec<_> = self
            .module
            .operator_ids()
            .filter(|op| self.is_constructor(*op))
            .filter_map(|op| self.list_form(op))
            .collect();
        for form in forms {
            self.lists.extend([form.op].into_iter().chain(form.empty).map(|op| (op, form)));
            // Other constants of the sort stand for some list, as those of a proof do.
            for op in self.constructors_of(self.module.range(form.op)) {
                let is_item = self.module.within(self.module.range(op), form.element);
                if self.module.arity(op) == 0 && Some(op) != form.empty && !is_item && !self.is_matched(op) {
                    self.constructors[op.0 as usize] = false;
                }
            }
        }
    }

    fn is_matched(&self, op: OpId) -> bool {
        self.live.iter().any(|equation| equation.left.subterms().any(|term| term.head() == Some(op)))
    }

    fn list_form(&self, op: OpId) -> Option<ListForm> {
        let (module, operator) = (self.module, self.module.operator(op));
        let &[first, second] = module.arguments(op) else { return None };
        let holds_lists = |sort: SortId| operator.ranks.iter().any(|rank| module.within(rank.result, sort));
        if !operator.assoc {
            self.equations(op).is_empty().then_some(())?;
            let (item, element, list) = match (holds_lists(first), holds_lists(second)) {
                (false, true) => (0, first, second),
                (true, false) => (1, second, first),
                _ => return None,
            };
            let constants = self.constructors_of(list).into_iter().filter(|op| module.arity(*op) == 0);
            let empty = Some(constants.rev().max_by_key(|op| self.is_matched(*op))?);
            return Some(ListForm { op, element, empty, style: Style::Cons(item) });
        }
        let empty = operator.identity.as_ref().and_then(|identity| identity.element.head());
        let is_item = |sort: &SortId| {
            module.within(*sort, first)
                && !holds_lists(*sort)
                && empty.is_none_or(|empty| !module.within(module.range(empty), *sort))
        };
        let items: Vec<_> = module.sort_ids().filter(is_item).collect();
        let element = *items.iter().find(|widest| items.iter().all(|sort| module.within(*sort, **widest)))?;
        let idempotent =
            operator.idempotent || self.equations(op).iter().any(|equation| is_idempotence(equation));
        let empty_matches = operator.identity.as_ref().is_some_and(|identity| identity.matches);
        let is_plain = self.equations(op).iter().all(|equation| is_idempotence(equation))
            && (operator.comm || !idempotent);
        let style = Style::Joined { unordered: operator.comm, idempotent, empty_matches };
        is_plain.then_some(ListForm { op, element, empty, style })
    }
}

/// `X X = X`, or `X X S = X S`.
fn is_idempotence(equation: &Equation) -> bool {
    let (left, right) = (&equation.left, &equation.right);
    equation.condition.is_none()
        && match left.operands() {
            [one, other] => one == other && one == right && one.is_variable(),
            [one, other, _] => {
                one == other && left.operands()[1..] == *right.operands() && right.head() == left.head()
            }
            _ => false,
        }
}
