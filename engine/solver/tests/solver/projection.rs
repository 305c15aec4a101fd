//! Projections, certificates and interpolants.

use polytick_ir::{Kind, Leaves, Num, Relation, Term};
use polytick_solver::{Answer, Solver, farkas, interpolant, project};

use crate::formulas::{Formulas, LINEAR, Logic};
use crate::{BUDGET, decide, integer, real};

fn subterms(terms: &[Term]) -> Vec<Term> {
    let mut all = Vec::new();
    Term::walk(terms.iter().copied(), Leaves::ANY, |part| all.push(part));
    all
}

#[test]
fn every_solution_of_a_projection_extends_to_the_formula() {
    let mut extended = 0;
    for (logic, seed) in
        LINEAR.into_iter().chain([Logic::Products]).flat_map(|logic| (0..150).map(move |seed| (logic, seed)))
    {
        let mut formulas = Formulas::new(logic, seed);
        let (formula, chosen) = (Term::all(formulas.several(2..8)), formulas.rng.u64(..));
        let eliminate = |leaf: Term| leaf.root().is_some_and(|id| chosen >> id.0 & 1 == 1);
        let mut whole = Solver::new(&BUDGET);
        whole.assert(formula);
        if whole.check(&[]) != Answer::Sat {
            continue;
        }
        let cube = project(&whole.model(), formula, &eliminate);
        assert!(whole.model().holds(Term::all(cube.clone())), "{logic:?} {seed}");
        assert!(!subterms(&cube).iter().any(|part| eliminate(*part) || matches!(part.kind(), Kind::Ite(..))));
        let parts = subterms(&[formula, Term::all(cube.clone())]);
        let is_kept = |part: &&Term| {
            part.root().is_some() && part.ty().is_scalar() && !subterms(&[**part]).into_iter().any(eliminate)
        };
        let mut projected = Solver::new(&BUDGET);
        projected.assert(Term::all(cube));
        for _ in 0..6 {
            if projected.check(&formulas.several(0..3)) == Answer::Sat {
                let model = projected.model();
                let value = |leaf: Term| {
                    if leaf.ty().is_bool() {
                        Term::bool(model.holds(leaf))
                    } else {
                        model.number(leaf).into()
                    }
                };
                let point: Vec<_> =
                    parts.iter().filter(is_kept).map(|leaf| leaf.equals(value(*leaf))).collect();
                assert_ne!(whole.check(&point), Answer::Unsat, "{logic:?} {seed}");
                extended += 1;
            }
        }
    }
    assert!(extended > 1000, "{extended}");
}

#[test]
fn a_projection_keeps_what_it_can() {
    let projection = |formula: Term, leaf: Term| {
        let mut solver = Solver::new(&BUDGET);
        assert_eq!(solver.check(&[formula]), Answer::Sat);
        Term::all(project(&solver.model(), formula, &|other| other == leaf))
    };
    let (one, three) = (Term::int(1), Term::int(3));
    for [x, y, z] in [[0, 1, 2].map(real), [0, 1, 2].map(integer)] {
        let room = if x.ty().is_integer() { (y + one).lt(z) } else { y.lt(z) };
        assert_eq!(projection(y.lt(x) & x.lt(z), x), room);
        assert_eq!(projection(x.equals(y + one) & !x.equals(three), x), !y.equals(Term::int(2)));
        assert_eq!(projection(y.le(x) & z.le(x), x), Term::bool(true));
    }
}

#[test]
fn interpolants_separate_and_certificates_sum_to_a_falsehood() {
    let (mut certificates, mut interpolants) = (0, 0);
    for (logic, seed) in
        [Logic::Reals, Logic::Integers].into_iter().flat_map(|logic| (0..300).map(move |seed| (logic, seed)))
    {
        let mut formulas = Formulas::new(logic, seed);
        let [a, b] = [(); 2].map(|()| [(); 4].map(|()| formulas.comparison(0)));
        let [first, last] = if logic == Logic::Reals { [0, 3].map(real) } else { [10, 13].map(integer) };
        let own = |leaf: Term, id| if leaf.ty().is_integer() { integer(id) } else { real(id) };
        let (a, b) = (
            a.map(|literal| literal.substitute(first, own(first, 40))),
            b.map(|literal| literal.substitute(last, own(last, 41))),
        );
        let both = [a, b].concat();
        if let Some(multipliers) = farkas(&both) {
            let (mut sum, mut is_strict) = (Term::int(0), false);
            for (literal, k) in both.iter().zip(multipliers).filter(|(_, k)| !k.is_zero()) {
                let (relation, polynomial) = match literal.kind() {
                    Kind::Compare(relation, polynomial) => (*relation, *polynomial),
                    _ => (Relation::AtMost, Term::int(literal.is_false().into())),
                };
                assert!(relation == Relation::Equal || k.is_positive());
                is_strict |= relation == Relation::Below;
                sum = sum + polynomial.scale(k);
            }
            assert!(sum.as_number().is_some_and(|sum| *sum > Num::ZERO || is_strict && sum.is_zero()));
            certificates += 1;
        }
        match interpolant(&a, &b, &polytick_search::Budget::default()) {
            Some(between) => {
                assert_eq!(decide(&[Term::all(a), !between]), Answer::Unsat);
                assert_eq!(decide(&[Term::all(b), between]), Answer::Unsat);
                let is_shared = |id| Term::variables(a).contains(id) && Term::variables(b).contains(id);
                assert!(Term::variables([between]).iter().all(is_shared));
                interpolants += 1;
            }
            None => assert!(logic == Logic::Integers || decide(&both) == Answer::Sat, "{seed}"),
        }
    }
    assert!(certificates > 50 && interpolants > certificates, "{certificates} {interpolants}");
}
