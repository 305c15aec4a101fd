//! The equations of a module by their operator, and the order in which arguments are reduced.

use ahash::AHashMap;
use polytick_ir::Span;

use super::{Id, Mode, Store};
use crate::cafe::spec::{Builtin, OpId};

pub struct Rule {
    pub left: Id,
    pub right: Id,
    pub condition: Option<Id>,
    pub span: Span,
}

/// What is known of one operator.
#[derive(Default)]
pub struct Definition {
    /// In the order in which they are tried.
    pub rules: Vec<Rule>,
    /// The arguments that wait until no rule applies.
    pub lazy: Vec<usize>,
}

pub fn definitions(store: &mut Store, mode: Mode) -> AHashMap<OpId, Definition> {
    let mut definitions = AHashMap::<_, Definition>::new();
    let mut equations = store.module.equations.clone();
    equations.sort_by_key(|equation| std::cmp::Reverse(equation.layer));
    for equation in equations.iter().filter(|equation| !equation.inert) {
        let rule = Rule {
            left: store.import(&equation.left),
            right: store.import(&equation.right),
            condition: equation.condition.as_ref().map(|condition| store.import(condition)),
            span: equation.span,
        };
        if mode == Mode::Proofs && decides_by_extended_sum(store, &rule) {
            continue;
        }
        if let Some(operator) = store.operator(rule.left) {
            definitions.entry(operator).or_default().rules.push(rule);
        }
    }
    for (operator, definition) in &mut definitions {
        definition.lazy = lazy_arguments(store, *operator, &definition.rules);
    }
    for (operator, id) in store.module.operators.iter().zip((0..).map(OpId)) {
        match operator.builtin {
            Some(Builtin::If) => definitions.entry(id).or_default().lazy = vec![1, 2],
            Some(Builtin::AndAlso | Builtin::OrElse) => definitions.entry(id).or_default().lazy = vec![1],
            _ => {}
        }
    }
    definitions
}

/// Whether the rule gives a truth value to a pattern with `_+_` or `_*_` on a supersort of numbers.
/// CafeOBJ matches those without `assoc` and `comm`, so a passage cannot count on the rule.
fn decides_by_extended_sum(store: &Store, rule: &Rule) -> bool {
    let is_extended = |part: Id| {
        matches!(store.builtin(part), Some(Builtin::Add | Builtin::Multiply))
            && store.module.sort(store[part].sort).builtin.is_none()
    };
    Store::as_truth(rule.right).is_some() && store.subterms([rule.left]).into_iter().any(is_extended)
}

/// The arguments that no left side looks into.
fn lazy_arguments(store: &Store, id: OpId, rules: &[Rule]) -> Vec<usize> {
    let operator = store.module.operator(id);
    if operator.builtin.is_some() || operator.assoc || operator.comm || operator.identity.is_some() {
        return Vec::new();
    }
    let takes_anything = |rule: &Rule, at: usize| {
        let patterns = &store[rule.left].arguments;
        let variable = patterns[at];
        store.is_variable(variable)
            && operator.ranks.iter().all(|rank| store.module.within(rank.arguments[at], store[variable].sort))
            && patterns.iter().filter(|pattern| store.contains(**pattern, variable)).count() == 1
    };
    let positions = 0..store[rules[0].left].arguments.len();
    positions.filter(|at| rules.iter().all(|rule| takes_anything(rule, *at))).collect()
}
