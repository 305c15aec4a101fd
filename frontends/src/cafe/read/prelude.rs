//! The built-in modules, with the ranks and precedences that CafeOBJ 1.6 gives them.

use polytick_ir::{Num, Span};

use super::library::{BOOL, Library, OpDeclaration, SortDeclaration, SortRef, Tree, Unit, UnitRef};
use crate::cafe::notation::Grouping::{self, Left, Right};
use crate::cafe::spec::{Builtin, BuiltinSort};

/// CafeOBJ's other built-in modules.
pub(super) const UNSUPPORTED: [&str; 11] =
    ["FLOAT", "STRING", "QID", "CHARACTER", "CHAR", "ID", "RWL", "2TUPLE", "3TUPLE", "4TUPLE", "FOPL-CLAUSE"];

/// The modules of numbers, each of which imports the one before, with the sorts that they add. The
/// first of those is the principal one.
const NUMBERS: [(&str, &[(&str, BuiltinSort)]); 4] = [
    ("NZNAT", &[("NzNat", BuiltinSort::NzNat)]),
    ("NAT", &[("Nat", BuiltinSort::Nat), ("Zero", BuiltinSort::Zero)]),
    ("INT", &[("Int", BuiltinSort::Int), ("NzInt", BuiltinSort::NzInt)]),
    ("RAT", &[("Rat", BuiltinSort::Rat), ("NzRat", BuiltinSort::NzRat)]),
];

const SUBSORTS: [&str; 8] =
    ["NzNat Nat", "Zero Nat", "Nat Int", "NzNat NzInt", "NzInt Int", "Int Rat", "NzInt NzRat", "NzRat Rat"];

const LOGIC: &[&str] = &["Bool Bool Bool"];
const RING: &[&str] = &["NzNat NzNat NzNat", "Nat Nat Nat", "Int Int Int", "Rat Rat Rat"];
const ORDER: &[&str] = &["NzNat NzNat Bool", "Nat Nat Bool", "Int Int Bool", "Rat Rat Bool"];

/// A name with its meaning, precedence, grouping and ranks.
type Row = (&'static str, Builtin, u8, Option<Grouping>, &'static [&'static str]);

/// A rank belongs to the first module that has all its sorts.
const OPERATORS: [Row; 29] = [
    ("true", Builtin::True, 0, None, &["Bool"]),
    ("false", Builtin::False, 0, None, &["Bool"]),
    ("not_", Builtin::Not, 53, None, &["Bool Bool"]),
    ("_and_", Builtin::And, 55, Some(Right), LOGIC),
    ("_and-also_", Builtin::AndAlso, 55, Some(Right), LOGIC),
    ("_xor_", Builtin::Xor, 57, Some(Right), LOGIC),
    ("_or_", Builtin::Or, 59, Some(Right), LOGIC),
    ("_or-else_", Builtin::OrElse, 59, Some(Right), LOGIC),
    ("_implies_", Builtin::Implies, 61, Some(Right), LOGIC),
    ("_iff_", Builtin::Iff, 63, Some(Right), LOGIC),
    ("if_then_else_fi", Builtin::If, 0, None, &[""]),
    ("_=_", Builtin::Equal, 51, None, &[""]),
    ("_==_", Builtin::Identical, 51, None, &[""]),
    ("_=/=_", Builtin::Different, 51, None, &[""]),
    ("_+_", Builtin::Add, 33, Some(Right), RING),
    ("_*_", Builtin::Multiply, 31, Some(Right), RING),
    ("_-_", Builtin::Subtract, 33, Some(Right), &["Int Int Int", "Rat Rat Rat"]),
    ("-_", Builtin::Negate, 15, None, &["NzInt NzInt", "Int Int", "NzRat NzRat", "Rat Rat"]),
    ("_/_", Builtin::Divide, 31, Some(Left), &["NzRat NzRat NzRat", "Rat NzRat Rat"]),
    ("_quo_", Builtin::Quotient, 31, None, &["Nat NzNat Nat", "Int NzInt Int"]),
    ("_rem_", Builtin::Remainder, 31, Some(Left), &["Nat NzNat Nat", "Int NzInt Int", "Rat NzRat Rat"]),
    ("_divides_", Builtin::Divides, 51, None, &["NzNat Nat Bool", "NzInt Int Bool"]),
    ("sd", Builtin::Distance, 0, None, &["Nat Nat Nat"]),
    ("s_", Builtin::Successor, 15, None, &["NzNat NzNat", "Nat NzNat", "Int Int"]),
    ("p_", Builtin::Predecessor, 15, None, &["NzNat Nat"]),
    ("_<_", Builtin::Less, 51, None, ORDER),
    ("_<=_", Builtin::AtMost, 51, None, ORDER),
    ("_>_", Builtin::Greater, 51, None, ORDER),
    ("_>=_", Builtin::AtLeast, 51, None, ORDER),
];

/// The theory of one sort, `Elt`.
pub(super) const TRIV: UnitRef = UnitRef(1 + NUMBERS.len());

/// A library of the built-in modules alone.
pub(super) fn prelude() -> Library {
    let mut library = Library::default();
    let mut homes = Vec::new();
    for (name, sorts) in [("BOOL", &[("Bool", BuiltinSort::Bool)][..])].into_iter().chain(NUMBERS) {
        let imports = library.units.len().checked_sub(1).map(UnitRef).into_iter().collect();
        let sorts = sorts.iter().map(|&(sort, builtin)| {
            homes.push((sort, library.units.len()));
            let (name, home, builtin) = (sort.into(), name.into(), Some(builtin));
            library.add_sort(SortDeclaration { name, home, builtin, tight: true, ..Default::default() })
        });
        let sorts: Vec<_> = sorts.collect();
        let unit = Unit { name: name.into(), imports, principal: Some(sorts[0]), sorts, ..Unit::default() };
        let unit = library.add_unit(unit);
        library.named.insert(name.into(), unit);
    }
    let resolve = |names: &str| {
        let sorts = names.split_whitespace().filter_map(|name| homes.iter().position(|home| home.0 == name));
        let sorts: Vec<_> = sorts.map(SortRef).collect();
        (sorts.iter().map(|sort| homes[sort.0].1).max().unwrap_or(BOOL.0), sorts)
    };
    for (unit, sorts) in SUBSORTS.map(resolve) {
        library.units[unit].subsorts.push((sorts[0], sorts[1]));
    }
    for (name, builtin, precedence, grouping, ranks) in OPERATORS {
        use Builtin::{Add, And, Distance, Equal, Multiply, Or, Xor};
        for (unit, sorts) in ranks.iter().map(|rank| resolve(rank)) {
            let assoc = matches!(builtin, And | Or | Xor | Add | Multiply);
            let identity = match builtin {
                Add if library.units[unit].name != "NZNAT" => Some(Num::ZERO),
                Multiply => Some(Num::ONE),
                _ => None,
            };
            let operator = library.add_operator(OpDeclaration {
                name: name.into(),
                sorts,
                precedence: Some(precedence),
                grouping,
                assoc,
                comm: assoc || matches!(builtin, Equal | Distance),
                identity: identity.map(|value| (Tree::Number(value, Span::default()), false)),
                builtin: Some(builtin),
                ..OpDeclaration::default()
            });
            library.units[unit].operators.push(operator);
        }
    }
    let element = SortDeclaration { name: "Elt".into(), home: "TRIV".into(), ..Default::default() };
    let sorts = vec![library.add_sort(element)];
    library.add_unit(Unit { name: "TRIV".into(), sorts, ..Unit::default() });
    library.named.insert("TRIV".into(), TRIV);
    library.named.extend(["EQL", "TRUTH", "TRUTH-VALUE", "BASE-BOOL"].map(|name| (name.into(), BOOL)));
    library
}
