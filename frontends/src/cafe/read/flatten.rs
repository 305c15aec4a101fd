//! Declared modules put together into one [`Module`].

use ahash::{AHashMap, AHashSet};
use polytick_ir::descend;

use super::library::{Library, OpRef, SortRef, Tree, UnitRef};
use crate::cafe::notation::{Grouping, Notation};
use crate::cafe::spec::{
    Builtin, Equation, Expr, Form, Identity, Module, OpId, Operator, Rank, Sort, SortId,
};
use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// A flattened module, with where its sorts and operators come from.
#[derive(Clone, Debug, Default)]
pub(super) struct Flat {
    pub(super) module: Module,
    pub(super) sort_ids: AHashMap<SortRef, SortId>,
    pub(super) op_ids: AHashMap<OpRef, OpId>,
    sort_origins: Vec<SortRef>,
    /// The first declaration of each operator.
    op_origins: Vec<OpRef>,
    /// The name and the sorts of each declaration.
    pub(super) declared: AHashSet<(String, Vec<SortRef>)>,
    /// By name and the kinds of the arguments and the result.
    families: AHashMap<(String, Vec<SortId>), OpId>,
}

impl Flat {
    /// The sorts and operators of some modules and their imports.
    pub(super) fn signature(library: &Library, roots: &[UnitRef]) -> Outcome<Flat> {
        let units: Vec<_> = library.closure(roots).iter().map(|unit| &library.units[unit.0]).collect();
        let mut flat = Flat::default();
        let names: Vec<_> = roots.iter().map(|root| library.units[root.0].name.as_str()).collect();
        flat.module.name = names.join(" + ");
        units.iter().flat_map(|unit| &unit.sorts).try_for_each(|&sort| flat.add_sort(library, sort))?;
        for (lower, upper) in units.iter().flat_map(|unit| &unit.subsorts) {
            flat.add_subsort(flat.sort_ids[lower], flat.sort_ids[upper])?;
        }
        let operators = || units.iter().flat_map(|unit| &unit.operators);
        operators().for_each(|&operator| flat.add_operator(library, operator));
        operators().for_each(|&operator| flat.add_identity(library, operator));
        Ok(flat)
    }

    /// The same with all their equations and variables.
    pub(super) fn whole(library: &Library, roots: &[UnitRef]) -> Outcome<Module> {
        let mut flat = Flat::signature(library, roots)?;
        for (layer, unit) in library.closure(roots).into_iter().enumerate() {
            flat.add_variables(library, unit);
            for axiom in &library.units[unit.0].axioms {
                flat.module.equations.push(Equation {
                    left: flat.expr(&axiom.left),
                    right: flat.expr(&axiom.right),
                    condition: axiom.condition.as_ref().map(|condition| flat.expr(condition)),
                    inert: axiom.inert,
                    behavioural: axiom.behavioural,
                    layer,
                    span: axiom.span,
                });
            }
        }
        Ok(flat.module)
    }

    pub(super) fn add_variables(&mut self, library: &Library, unit: UnitRef) {
        let variables = library.units[unit.0].variables.iter();
        self.module.variables.extend(variables.map(|(name, sort)| (name.clone(), self.sort_ids[sort])));
    }

    pub(super) fn add_sort(&mut self, library: &Library, sort: SortRef) -> Outcome<()> {
        let declared = &library.sorts[sort.0];
        if self.module.sorts.len() == limits::SORTS {
            return fail(
                declared.span,
                format!("a module has more than the limit of {} sorts", limits::SORTS),
            );
        }
        let id = SortId(self.module.sorts.len() as u32);
        self.sort_ids.insert(sort, id);
        self.sort_origins.push(sort);
        self.module.sorts.push(Sort {
            name: declared.name.clone(),
            home: declared.home.clone(),
            hidden: declared.hidden,
            has_own_equality: false,
            tight: declared.tight,
            above: Vec::new(),
            kind: id,
            builtin: declared.builtin,
            span: declared.span,
        });
        Ok(())
    }

    /// The operators may then belong together differently, which takes a new signature.
    pub(super) fn add_subsort(&mut self, lower: SortId, upper: SortId) -> Outcome<()> {
        let module = &mut self.module;
        if module.within(lower, upper) {
            return Ok(());
        }
        let (low, high) = (module.sort(lower), module.sort(upper));
        if module.within(upper, lower) {
            let message = format!("the sorts `{}` and `{}` are each below the other", low.name, high.name);
            return fail(low.span.max(high.span), message);
        }
        let gained: Vec<_> = [upper].iter().chain(&high.above).copied().collect();
        let (kept, lost) = (low.kind.min(high.kind), low.kind.max(high.kind));
        for (at, sort) in module.sorts.iter_mut().enumerate() {
            if sort.kind == lost {
                sort.kind = kept;
            }
            if at == lower.0 as usize || sort.above.contains(&lower) {
                sort.above.extend(&gained);
                sort.above.sort();
                sort.above.dedup();
            }
        }
        Ok(())
    }

    pub(super) fn add_operator(&mut self, library: &Library, operator: OpRef) {
        let declared = &library.operators[operator.0];
        self.declared.insert((declared.name.clone(), declared.sorts.clone()));
        let module = &mut self.module;
        let mut arguments: Vec<_> = declared.sorts.iter().map(|sort| self.sort_ids[sort]).collect();
        let kinds: Vec<_> = arguments.iter().map(|&sort| module.sort(sort).kind).collect();
        let is_equality =
            matches!(kinds[..], [one, other, result] if one == other && result == module.truth());
        let generic = match declared.name.as_str() {
            "_=_" if is_equality => module.builtin(Builtin::Equal),
            "_==_" if is_equality => module.builtin(Builtin::Identical),
            "_=/=_" if is_equality => module.builtin(Builtin::Different),
            _ => None,
        };
        if let Some(op) = generic {
            module.sorts[arguments[0].0 as usize].has_own_equality |= declared.name == "_=_";
            self.op_ids.insert(operator, op);
            return;
        }
        let name = match declared.builtin {
            Some(Builtin::Is) => format!("_:is {}", module.sort(arguments[0]).name),
            _ => declared.name.clone(),
        };
        let result = arguments.pop();
        let grouping = declared.grouping.or(declared.assoc.then_some(Grouping::Right));
        let notation = || Notation::new(&name, arguments.len(), declared.precedence, grouping);
        let op = *self.families.entry((name.clone(), kinds)).or_insert_with(|| {
            self.op_origins.push(operator);
            module.add_operator(Operator {
                name: name.clone(),
                ranks: Vec::new(),
                assoc: false,
                comm: false,
                idempotent: false,
                identity: None,
                builtin: None,
                notation: notation(),
            })
        });
        self.op_ids.insert(operator, op);
        // CafeOBJ parses all ranks with the precedence of the lowest.
        let is_above =
            |rank: &Rank| rank.arguments != arguments && module.all_within(&arguments, &rank.arguments);
        let ranks = &module.operator(op).ranks;
        let lowest = (!ranks.is_empty() && ranks.iter().all(is_above)).then(notation);
        let family = &mut module.operators[op.0 as usize];
        if let Some(notation) = lowest {
            family.notation = notation;
        }
        family.assoc |= declared.assoc;
        family.comm |= declared.comm;
        family.idempotent |= declared.idempotent;
        family.builtin = family.builtin.or(declared.builtin);
        let Some(result) = result else { return };
        let (constructor, behavioural, span) = (declared.constructor, declared.behavioural, declared.span);
        match family.ranks.iter_mut().find(|rank| rank.arguments == arguments && rank.result == result) {
            Some(rank) => rank.constructor |= constructor,
            None => family.ranks.push(Rank { arguments, result, constructor, behavioural, span }),
        }
    }

    fn add_identity(&mut self, library: &Library, operator: OpRef) {
        if let Some((element, matches)) = &library.operators[operator.0].identity {
            let element = self.expr(element);
            let identity = &mut self.module.operators[self.op_ids[&operator].0 as usize].identity;
            identity.get_or_insert(Identity { element, matches: false }).matches |= matches;
        }
    }

    pub(super) fn sort_origin(&self, sort: SortId) -> SortRef {
        self.sort_origins[sort.0 as usize]
    }

    pub(super) fn op_origin(&self, op: OpId) -> OpRef {
        self.op_origins[op.0 as usize]
    }

    pub(super) fn tree(&self, term: &Expr) -> Tree {
        match term.form() {
            Form::Variable(name) => Tree::Variable(name.clone(), self.sort_origin(term.sort()), term.span()),
            Form::Number(value) => Tree::Number(value.clone(), term.span()),
            Form::Apply(op, arguments) => {
                let arguments = descend(|| arguments.iter().map(|argument| self.tree(argument)).collect());
                Tree::Apply(self.op_origin(*op), arguments, term.span())
            }
        }
    }

    fn expr(&self, tree: &Tree) -> Expr {
        match tree {
            Tree::Variable(name, sort, span) => {
                Expr::new(Form::Variable(name.clone()), self.sort_ids[sort], *span)
            }
            Tree::Number(value, span) => {
                Expr::new(Form::Number(value.clone()), self.module.number(value.clone()).sort(), *span)
            }
            Tree::Apply(op, arguments, span) => {
                let arguments = descend(|| arguments.iter().map(|argument| self.expr(argument)).collect());
                self.module.apply(self.op_ids[op], arguments, *span)
            }
        }
    }
}
