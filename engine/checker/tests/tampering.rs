//! Proofs written by hand are confirmed, and rejected once they are tampered with.

use polytick_checker::{Combination, Equation, Step, Summand, Theory, boxed, check, meaning};
use polytick_ir::{Num, Term, Type, VarId};

fn int(value: i64) -> Term {
    Term::int(value)
}

fn variables<const N: usize>(ty: Type) -> [Term; N] {
    std::array::from_fn(|id| Term::var(VarId(id as u32), ty))
}

fn verdict(hypotheses: &[Term], proof: &[Step]) -> Option<Theory> {
    check(hypotheses, proof, &|| true).ok().map(|confirmed| confirmed.theory)
}

fn summand(weight: i64, premises: &[usize], times: Option<Term>) -> Summand {
    Summand { weight: Num::int(weight), premises: premises.into(), times }
}

fn lemma(premises: &[Term], equations: &[Equation], summands: &[Summand]) -> Option<Theory> {
    let combination =
        Combination { premises: premises.into(), equations: equations.into(), summands: summands.into() };
    verdict(premises, &[Step::Arithmetic(combination)])
}

#[test]
fn every_step_and_used_hypothesis_is_needed() {
    let [p, q, r] = variables(Type::bool());
    let hypotheses = [p | q, r, p | !q, !p | q, !p | !q];
    let mut proof: Vec<_> = [0, 2, 3, 4].map(|at| Step::Define(hypotheses[at])).into();
    proof.push(Step::Follows(vec![p]));
    let confirmed = check(&hypotheses, &proof, &|| true).unwrap();
    assert_eq!((&confirmed.used[..], confirmed.theory), (&[0, 2, 3, 4][..], Theory::Propositional));
    for at in 0..proof.len() {
        assert_eq!(verdict(&hypotheses, &[&proof[..at], &proof[at + 1..]].concat()), None);
    }
    for at in confirmed.used {
        assert_eq!(verdict(&[&hypotheses[..at], &hypotheses[at + 1..]].concat(), &proof), None);
    }
    assert_eq!(verdict(&[p], &[Step::Follows(vec![!p])]), None);
    assert_eq!(verdict(&[p], &[Step::Follows(Vec::new())]), None);
    assert_eq!(verdict(&[p], &[Step::Define(p)]), None);
}

#[test]
fn linear_sums_must_cancel_with_positive_weights() {
    let [x, y] = variables(Type::real());
    let sum = |k, l| [summand(k, &[0], None), summand(l, &[1], None)];
    assert_eq!(lemma(&[x.lt(y), y.lt(x)], &[], &sum(1, 1)), Some(Theory::Linear));
    assert_eq!(lemma(&[x.lt(y), y.lt(x)], &[], &sum(1, 2)), None);
    assert_eq!(lemma(&[x.le(y), y.le(x)], &[], &sum(1, 1)), None);
    assert_eq!(lemma(&[x.lt(y), x.le(y)], &[], &sum(1, -1)), None);
    assert_eq!(lemma(&[x.lt(y), x.le(y)], &[], &sum(0, 0)), None);
    assert_eq!(lemma(&[x.lt(y)], &[], &sum(1, 1)), None);
    assert_eq!(lemma(&[x.lt(y), !y.equals(x)], &[], &sum(1, 1)), None);
    assert_eq!(lemma(&[], &[], &[summand(-1, &[], None)]), None);
}

#[test]
fn only_integers_are_rounded() {
    for (ty, is_empty) in [(Type::int(), true), (Type::real(), false)] {
        let [x] = variables(ty);
        assert_eq!(verdict(&[x.gt(int(0)), x.lt(int(1))], &[]).is_some(), is_empty);
    }
}

#[test]
fn products_and_squares_keep_their_signs() {
    let ([x, y], zero) = (variables(Type::real()), int(0));
    let product = [summand(1, &[0, 1], None), summand(1, &[2], None)];
    assert_eq!(lemma(&[x.gt(zero), y.gt(zero), (x * y).le(zero)], &[], &product), Some(Theory::Polynomial));
    assert_eq!(lemma(&[x.gt(zero), y.ge(zero), (x * y).le(zero)], &[], &product), None);
    let square = [summand(1, &[], Some(x)), summand(1, &[0], None)];
    assert_eq!(lemma(&[(x * x).lt(zero)], &[], &square), Some(Theory::Polynomial));
    assert_eq!(lemma(&[(x * x).le(zero)], &[], &square), None);
    assert_eq!(lemma(&[x.lt(zero)], &[], &square), None);
}

#[test]
fn an_equation_needs_both_halves() {
    let [x, y] = variables(Type::real());
    let equation = |premises, solved_for| [Equation { premises, solved_for }];
    let (tight, loose) =
        ([x.le(y), y.le(x), (x * x).lt(x * y)], [x.le(y), y.le(x + int(1)), (x * x).lt(x * y)]);
    let (alone, multiple) = ([summand(1, &[2], None)], [summand(1, &[2], None), summand(-1, &[0], Some(x))]);
    assert_eq!(lemma(&tight, &equation([0, 1], Some(x)), &alone), Some(Theory::Polynomial));
    assert_eq!(lemma(&tight, &equation([0, 1], None), &multiple), Some(Theory::Polynomial));
    assert_eq!(lemma(&tight, &[], &multiple), None);
    assert_eq!(lemma(&tight, &equation([0, 0], Some(x)), &alone), None);
    assert_eq!(lemma(&loose, &equation([0, 1], Some(x)), &alone), None);
}

#[test]
fn axioms_apply_only_to_their_own_forms() {
    let ([i, j], [f, g]) = (variables(Type::int()), variables(Type::array(Type::int(), Type::bool())));
    let refutes = |a: Term, b: Term| {
        let proof = [Step::Congruence(a, b), Step::Define(i.equals(j).implies(a.equals(b)))];
        verdict(&[i.equals(j), !a.equals(b)], &proof).is_some()
    };
    assert!(refutes(f.select(i), f.select(j)));
    assert!(!refutes(f.select(i), g.select(j)));
    assert!(!refutes(f.select(i), f.select(j + int(1))));
    let choice = boxed(Term::ite(f.select(i), i, j));
    assert!(verdict(&[!meaning(choice).unwrap()], &[Step::Meaning(choice)]).is_some());
    assert_eq!(verdict(&[i.le(j)], &[Step::Meaning(i)]), None);
    assert_eq!(verdict(&[i.le(j)], &[Step::Cases(i.le(j), i)]), None);
}
