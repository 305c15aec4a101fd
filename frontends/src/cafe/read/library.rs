//! The modules as they are declared. Sorts and operators have one identity across all of them.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use polytick_ir::{Num, Span, descend};

use crate::cafe::notation::Grouping;
use crate::cafe::spec::{Builtin, BuiltinSort};

/// The position of a declaration in [`Library::sorts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct SortRef(pub(super) usize);

/// The position of a declaration in [`Library::operators`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct OpRef(pub(super) usize);

/// The position of a module in [`Library::units`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct UnitRef(pub(super) usize);

#[derive(Clone, Debug, Default)]
pub(super) struct SortDeclaration {
    pub(super) name: String,
    pub(super) home: String,
    pub(super) hidden: bool,
    pub(super) tight: bool,
    pub(super) builtin: Option<BuiltinSort>,
    pub(super) span: Span,
}

#[derive(Clone, Debug, Default)]
pub(super) struct OpDeclaration {
    pub(super) name: String,
    /// The arguments and then the result; none for a built-in operator that takes any sort.
    pub(super) sorts: Vec<SortRef>,
    pub(super) precedence: Option<u8>,
    pub(super) grouping: Option<Grouping>,
    pub(super) assoc: bool,
    pub(super) comm: bool,
    pub(super) idempotent: bool,
    pub(super) constructor: bool,
    pub(super) behavioural: bool,
    /// With whether it takes part in matching.
    pub(super) identity: Option<(Tree, bool)>,
    pub(super) builtin: Option<Builtin>,
    pub(super) span: Span,
}

/// A term that means the same in every module that imports its own.
#[derive(Clone, Debug)]
pub(super) enum Tree {
    Variable(Arc<str>, SortRef, Span),
    Number(Num, Span),
    Apply(OpRef, Vec<Tree>, Span),
}

#[derive(Clone, Debug)]
pub(super) struct Axiom {
    pub(super) left: Tree,
    pub(super) right: Tree,
    pub(super) condition: Option<Tree>,
    pub(super) inert: bool,
    pub(super) behavioural: bool,
    pub(super) span: Span,
}

/// What one module declares itself.
#[derive(Clone, Debug, Default)]
pub(super) struct Unit {
    pub(super) name: String,
    pub(super) imports: Vec<UnitRef>,
    /// Whether it is a parameter, which an argument can replace.
    pub(super) parameter: bool,
    pub(super) principal: Option<SortRef>,
    pub(super) sorts: Vec<SortRef>,
    /// Each sort with one above it.
    pub(super) subsorts: Vec<(SortRef, SortRef)>,
    pub(super) operators: Vec<OpRef>,
    pub(super) variables: Vec<(Arc<str>, SortRef)>,
    pub(super) axioms: Vec<Axiom>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Library {
    pub(super) sorts: Vec<SortDeclaration>,
    pub(super) operators: Vec<OpDeclaration>,
    pub(super) units: Vec<Unit>,
    pub(super) named: AHashMap<String, UnitRef>,
}

/// The module that all others import.
pub(super) const BOOL: UnitRef = UnitRef(0);

impl Library {
    pub(super) fn add_unit(&mut self, unit: Unit) -> UnitRef {
        self.units.push(unit);
        UnitRef(self.units.len() - 1)
    }

    pub(super) fn add_sort(&mut self, sort: SortDeclaration) -> SortRef {
        self.sorts.push(sort);
        SortRef(self.sorts.len() - 1)
    }

    pub(super) fn add_operator(&mut self, operator: OpDeclaration) -> OpRef {
        self.operators.push(operator);
        OpRef(self.operators.len() - 1)
    }

    /// The modules with all that they import, each once and after its imports.
    pub(super) fn closure(&self, roots: &[UnitRef]) -> Vec<UnitRef> {
        let (mut seen, mut order) = (AHashSet::new(), Vec::new());
        for &root in [BOOL].iter().chain(roots) {
            self.visit(root, &mut seen, &mut order);
        }
        order
    }

    fn visit(&self, unit: UnitRef, seen: &mut AHashSet<UnitRef>, order: &mut Vec<UnitRef>) {
        if seen.insert(unit) {
            descend(|| self.units[unit.0].imports.iter().for_each(|&import| self.visit(import, seen, order)));
            order.push(unit);
        }
    }

    /// About how many steps it takes to flatten or copy a module, with or without its equations.
    pub(super) fn weight(&self, unit: UnitRef, equations: bool) -> usize {
        let units = self.closure(&[unit]).into_iter().map(|unit| &self.units[unit.0]);
        let weights = units.map(|unit| {
            let axioms = unit.axioms.iter().filter(|_| equations);
            let text: usize = axioms.map(|axiom| (axiom.span.end - axiom.span.start) as usize).sum();
            let declarations = unit.sorts.len() + unit.operators.len();
            8 * (1 + declarations)
                + unit.imports.len()
                + unit.variables.len()
                + unit.subsorts.len().pow(2)
                + text / 16
        });
        weights.sum()
    }

    /// The parameters of a module and of its imports that have no argument yet.
    pub(super) fn parameters(&self, unit: UnitRef) -> Vec<UnitRef> {
        self.closure(&[unit]).into_iter().filter(|unit| self.units[unit.0].parameter).collect()
    }

    /// The sort that a default view maps from or to: the one declared so, or else the only one. A
    /// module that only extends another has that of the other.
    pub(super) fn principal(&self, unit: UnitRef) -> Option<SortRef> {
        let unit = &self.units[unit.0];
        unit.principal.or_else(|| match (&unit.sorts[..], &unit.imports[..]) {
            (&[only], _) => Some(only),
            ([], &[base]) => descend(|| self.principal(base)),
            _ => None,
        })
    }
}
