//! Copies of modules with sorts and operators replaced: parameters, their arguments, and renaming.

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Num, Span, descend, unknown_name};

use super::flatten::Flat;
use super::library::{Axiom, Library, OpRef, SortRef, Tree, Unit, UnitRef};
use super::prelude::TRIV;
use super::term::numeral;
use crate::Outcome;
use crate::cafe::spec::{Module, OpId, SortId};
use crate::diagnostics::{counted, fail};

/// The names that a view or a renaming replaces.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Mapping {
    pub(super) sorts: Vec<(String, String)>,
    pub(super) operators: Vec<(String, String)>,
}

/// How a module stands in for a theory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct View {
    pub(super) target: UnitRef,
    pub(super) mapping: Mapping,
}

#[derive(Default)]
struct Morphism {
    units: AHashMap<UnitRef, UnitRef>,
    sorts: AHashMap<SortRef, SortRef>,
    operators: AHashMap<OpRef, OpRef>,
    /// Constants that become numbers.
    numbers: AHashMap<OpRef, Num>,
    sort_names: AHashMap<SortRef, String>,
    op_names: AHashMap<OpRef, String>,
    /// Copied even if nothing in them changes.
    forced: AHashSet<UnitRef>,
}

impl Library {
    /// A copy of a theory, as the parameter `name`.
    pub(super) fn parameter(&mut self, name: &str, theory: UnitRef) -> UnitRef {
        let mut morphism = Morphism { forced: [theory, TRIV].into_iter().collect(), ..Morphism::default() };
        morphism.apply(self, theory);
        let mut whole = Unit { name: name.into(), parameter: true, ..Unit::default() };
        whole.principal = self.principal(theory).map(|sort| morphism.sort(sort));
        for unit in self.closure(&[theory]) {
            let Some(copy) = morphism.units.get(&unit) else {
                whole.imports.push(unit);
                continue;
            };
            let part = std::mem::take(&mut self.units[copy.0]);
            whole.sorts.extend(part.sorts);
            whole.subsorts.extend(part.subsorts);
            whole.operators.extend(part.operators);
            whole.axioms.extend(part.axioms);
        }
        whole.sorts.iter().for_each(|sort| self.sorts[sort.0].home = name.into());
        self.add_unit(whole)
    }

    /// A module with arguments in place of some of its parameters.
    pub(super) fn instance(
        &mut self,
        unit: UnitRef,
        arguments: &[(UnitRef, View)],
        span: Span,
    ) -> Outcome<UnitRef> {
        let source = Flat::signature(self, &[unit])?;
        let mut morphism = Morphism::default();
        for (parameter, view) in arguments {
            morphism.bind(self, *parameter, view, span)?;
        }
        // Further ranks of a parameter's operator follow it to its new name.
        for (old, new) in &morphism.operators {
            let family = source.op_ids.iter().filter(|(_, op)| **op == source.op_ids[old]);
            let name = &self.operators[new.0].name;
            if *name != self.operators[old.0].name {
                if source.module.operator(source.op_ids[old]).builtin.is_some() {
                    let old = &self.operators[old.0].name;
                    return fail(
                        span,
                        format!("mapping the built-in `{old}` to another operator is not supported"),
                    );
                }
                morphism.op_names.extend(family.map(|(rank, _)| (*rank, name.clone())));
            }
        }
        Ok(morphism.apply(self, unit))
    }

    /// A module with other names for some sorts and operators.
    pub(super) fn renamed(&mut self, unit: UnitRef, mapping: &Mapping, span: Span) -> Outcome<UnitRef> {
        let source = Flat::signature(self, &[unit])?;
        let mut morphism = Morphism::default();
        let built_in = |name| fail(span, format!("renaming the built-in `{name}` is not supported"));
        for (old, new) in &mapping.sorts {
            let sort = source.sort_origin(source.module.sort_named(old, span)?);
            if self.sorts[sort.0].builtin.is_some() {
                return built_in(old);
            }
            morphism.sort_names.insert(sort, new.clone());
        }
        for (old, new) in &mapping.operators {
            let named = source.op_ids.iter().filter(|(rank, _)| self.operators[rank.0].name == *old);
            let (own, built): (Vec<_>, Vec<_>) =
                named.partition(|(_, op)| source.module.operator(**op).builtin.is_none());
            if own.is_empty() {
                let known = source.module.operators.iter().map(|op| op.name.as_str());
                return if built.is_empty() {
                    fail(span, unknown_name("operator", old, known))
                } else {
                    built_in(old)
                };
            }
            for (&rank, _) in own {
                check_underscores(new, self.operators[rank.0].sorts.len() - 1, span)?;
                morphism.op_names.insert(rank, new.clone());
            }
        }
        Ok(morphism.apply(self, unit))
    }
}

/// Fails unless a name has no underscore, or one for each argument.
pub(super) fn check_underscores(name: &str, arity: usize, span: Span) -> Outcome<()> {
    match name.matches('_').count() {
        _ if name == "_" => fail(span, "an operator needs more of a name than `_`"),
        holes if holes == 0 || holes == arity => Ok(()),
        holes => {
            let [holes, arity] =
                [(holes, "underscore"), (arity, "argument")].map(|(n, noun)| counted(n, noun));
            fail(span, format!("`{name}` has {holes}, but {arity}"))
        }
    }
}

/// The operator of a name whose arguments and result are of the kinds of `sorts`.
fn fitting(module: &Module, name: &str, sorts: &[SortId]) -> Option<OpId> {
    let (&result, arguments) = sorts.split_last()?;
    (0..module.operators.len() as u32).map(OpId).find(|&op| {
        module.operator(op).name == name
            && module.operator(op).notation.arity() == arguments.len()
            && (0..arguments.len()).all(|at| module.takes(op, &arguments[..at], arguments[at]))
            && module.connected(module.result(op, arguments).0, result)
    })
}

fn image<'a>(pairs: &'a [(String, String)], name: &str) -> Option<&'a str> {
    pairs.iter().find(|(old, _)| old == name).map(|(_, new)| new.as_str())
}

impl Morphism {
    /// What a view leaves out goes to its namesake, and the principal sort to the principal sort.
    fn bind(&mut self, library: &Library, parameter: UnitRef, view: &View, span: Span) -> Outcome<()> {
        let theory = &library.units[parameter.0];
        let target = Flat::signature(library, &[view.target])?;
        let sorts = theory.sorts.iter().map(|sort| library.sorts[sort.0].name.as_str());
        let operators = theory.operators.iter().map(|op| library.operators[op.0].name.as_str());
        let own: [Vec<_>; 2] = [sorts.collect(), operators.collect()];
        for (pairs, own, kind) in
            [(&view.mapping.sorts, &own[0], "sort"), (&view.mapping.operators, &own[1], "operator")]
        {
            if let Some((old, _)) = pairs.iter().find(|(old, _)| !own.contains(&old.as_str())) {
                let unknown = unknown_name(kind, old, own.iter().copied());
                return fail(span, format!("in the view for `{}`: {unknown}", theory.name));
            }
        }
        for (&sort, &name) in theory.sorts.iter().zip(&own[0]) {
            let given = image(&view.mapping.sorts, name);
            let by_default = given.is_none()
                && theory.principal == Some(sort)
                && target.module.sorts_named(name).is_empty();
            let new = match library.principal(view.target).filter(|_| by_default) {
                Some(principal) => principal,
                None if given.is_none() && target.module.sorts_named(name).is_empty() => {
                    let target = &target.module.name;
                    return fail(
                        span,
                        format!("which sort of `{target}` stands for `{name}`? Say so in a view"),
                    );
                }
                None => target.sort_origin(target.module.sort_named(given.unwrap_or(name), span)?),
            };
            self.sorts.insert(sort, new);
        }
        for import in library.closure(&theory.imports) {
            if !library.units[import.0]
                .sorts
                .iter()
                .all(|sort| target.sort_ids.contains_key(&self.sort(*sort)))
            {
                let (target, import) = (&target.module.name, &library.units[import.0].name);
                return fail(span, format!("`{target}` must import `{import}`, as `{}` does", theory.name));
            }
        }
        let module = &target.module;
        for (lower, upper) in &theory.subsorts {
            let [lower, upper] = [lower, upper].map(|&sort| target.sort_ids[&self.sort(sort)]);
            if !module.within(lower, upper) {
                let (lower, upper) = (&module.sort(lower).name, &module.sort(upper).name);
                return fail(
                    span,
                    format!("`{lower}` must be below `{upper}`, as `{}` requires", theory.name),
                );
            }
        }
        for (&op, &old) in theory.operators.iter().zip(&own[1]) {
            let (name, declared) =
                (image(&view.mapping.operators, old).unwrap_or(old), &library.operators[op.0]);
            let sorts: Vec<_> =
                declared.sorts.iter().map(|&sort| target.sort_ids[&self.sort(sort)]).collect();
            let is_its_sort = |sort| sorts.len() == 1 && module.connected(sort, sorts[0]);
            if let Some(found) =
                fitting(module, name, &sorts).filter(|&op| module.operator(op).assoc || !declared.assoc)
            {
                self.operators.insert(op, target.op_origin(found));
            } else if let Some(value) =
                numeral(name).filter(|value| module.number_sort(value).is_some_and(is_its_sort))
            {
                self.numbers.insert(op, value);
            } else {
                let (target, parameter) = (&module.name, &theory.name);
                return fail(
                    span,
                    format!("`{target}` has no operator `{name}` that fits `{old}` of `{parameter}`"),
                );
            }
        }
        self.units.insert(parameter, view.target);
        Ok(())
    }

    /// Copies each module in which something changes, and each that imports such a one.
    fn apply(&mut self, library: &mut Library, root: UnitRef) -> UnitRef {
        for id in library.closure(&[root]) {
            let unit = &library.units[id.0];
            let changes = self.forced.contains(&id)
                || unit.imports.iter().any(|import| self.units.contains_key(import))
                || unit.sorts.iter().any(|sort| self.sort_names.contains_key(sort))
                || unit.operators.iter().any(|op| self.op_names.contains_key(op));
            if changes && !self.units.contains_key(&id) {
                let copy = self.copy(unit.clone(), library);
                self.units.insert(id, library.add_unit(copy));
            }
        }
        self.units.get(&root).copied().unwrap_or(root)
    }

    fn copy(&mut self, mut unit: Unit, library: &mut Library) -> Unit {
        for import in &mut unit.imports {
            *import = self.units.get(import).copied().unwrap_or(*import);
        }
        for sort in &mut unit.sorts {
            let mut declared = library.sorts[sort.0].clone();
            declared.name = self.sort_names.remove(sort).unwrap_or(declared.name);
            *sort = *self.sorts.entry(*sort).or_insert(library.add_sort(declared));
        }
        for op in &mut unit.operators {
            let mut declared = library.operators[op.0].clone();
            declared.name = self.op_names.remove(op).unwrap_or(declared.name);
            declared.sorts.iter_mut().for_each(|sort| *sort = self.sort(*sort));
            *op = *self.operators.entry(*op).or_insert(library.add_operator(declared));
        }
        for op in &unit.operators {
            library.operators[op.0].identity.iter_mut().for_each(|(element, _)| self.rewrite(element));
        }
        let ends = unit.subsorts.iter_mut().flat_map(|(lower, upper)| [lower, upper]);
        let variables = unit.variables.iter_mut().map(|(_, sort)| sort);
        ends.chain(variables).chain(&mut unit.principal).for_each(|sort| *sort = self.sort(*sort));
        for Axiom { left, right, condition, .. } in &mut unit.axioms {
            [left, right].into_iter().chain(condition).for_each(|tree| self.rewrite(tree));
        }
        unit
    }

    fn sort(&self, sort: SortRef) -> SortRef {
        self.sorts.get(&sort).copied().unwrap_or(sort)
    }

    fn rewrite(&self, tree: &mut Tree) {
        match tree {
            Tree::Variable(_, sort, _) => *sort = self.sort(*sort),
            Tree::Number(..) => {}
            Tree::Apply(op, _, span) if self.numbers.contains_key(op) => {
                *tree = Tree::Number(self.numbers[op].clone(), *span)
            }
            Tree::Apply(op, arguments, _) => {
                *op = self.operators.get(op).copied().unwrap_or(*op);
                descend(|| arguments.iter_mut().for_each(|argument| self.rewrite(argument)));
            }
        }
    }
}
