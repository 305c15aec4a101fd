//! The obligations of a platoon that brakes, and false variants of them.

use polytick_ir::{Num, Term, Type, VarId};
use polytick_solver::{Answer, Theory, certify};

use crate::{BUDGET, decide, integer, real};

fn int(value: i64) -> Term {
    Term::int(value)
}

fn within(value: Term, low: Term, high: Term) -> Term {
    low.le(value) & value.le(high)
}

fn stop(x: Term, v: Term) -> Term {
    x + v * v / int(2)
}

#[derive(Clone, Copy, Debug)]
enum Style {
    /// Accelerations are choices on modes, and the next state is written out.
    Choices,
    /// The next state is in leaves of its own.
    Equations,
    /// Accelerations are bounded integers.
    Integers,
}

/// That a follower cannot stop behind its leader after a time step, though it could before.
fn step(style: Style, limit: Term, gap: Term, is_strict: bool) -> Vec<Term> {
    let [x, v, y, u, t] = [0, 1, 2, 3, 4].map(real);
    let mut hypotheses = vec![if is_strict { t.gt(int(0)) } else { t.ge(int(0)) }, stop(x, v).lt(y)];
    let [a, b] = [5, 6].map(|id| {
        if let Style::Integers = style {
            hypotheses.push(within(integer(id), int(-1), int(1)));
            return integer(id);
        }
        let mode =
            Term::var(VarId(id), Type::enumeration("mode", ["go", "hold", "brake"].map(String::from).into()));
        Term::ite(mode.equals(int(0)), int(1), Term::ite(mode.equals(int(1)), int(0), int(-1)))
    });
    let mut next = [v + a * t, u + b * t, x + v * t + a * t * t / int(2), y + u * t + b * t * t / int(2)];
    if let Style::Equations = style {
        for (id, value) in (7..).zip(&mut next) {
            hypotheses.push(real(id).equals(*value));
            *value = real(id);
        }
    }
    let [w, z, x, y] = next;
    hypotheses.extend([v, u, w, z].map(|speed| within(speed, int(0), limit)));
    hypotheses.push(a.equals(int(-1)) | (x + gap).lt(y) | a.equals(int(0)) & w.equals(int(0)));
    hypotheses.push(!stop(x, w).lt(y));
    hypotheses
}

#[test]
fn braking_keeps_the_distance_with_a_wide_enough_gap() {
    let ratio = |a, b| Term::from(Num::ratio(a, b));
    for style in [Style::Choices, Style::Equations, Style::Integers] {
        for is_strict in [false, true] {
            for (limit, gap) in
                [(int(4), int(8)), (ratio(7, 2), ratio(49, 8)), (real(20), stop(int(0), real(20)))]
            {
                let safe = step(style, limit, gap, is_strict);
                assert_eq!(decide(&safe), Answer::Unsat, "{style:?} {limit:?}");
                assert_eq!(certify(&safe, &BUDGET).unwrap().theory, Theory::Polynomial);
                for less in [int(1), ratio(1, 100)] {
                    assert_eq!(
                        decide(&step(style, limit, gap - less, is_strict)),
                        Answer::Sat,
                        "{style:?} {limit:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_safe_distance_covers_the_difference_in_speed() {
    let [x, v, y, u] = [0, 1, 2, 3].map(real);
    let choice = Term::ite(Term::var(VarId(5), Type::bool()), int(1), int(2));
    for k in [int(1), int(2), integer(4), choice] {
        let claim = |k| ((v - u) * (v - u)).lt(int(2) * k * (y - x));
        let given = stop(x, v).lt(y) & u.lt(v) & within(k, int(1), int(2));
        assert_eq!(decide(&[given, u.ge(int(0)), !claim(k)]), Answer::Unsat);
        assert_eq!(decide(&[given, !claim(k)]), Answer::Sat);
        assert_eq!(decide(&[given, u.ge(int(0)), !claim(k / int(3))]), Answer::Sat);
    }
    assert_eq!(decide(&[stop(x, v).lt(y), x.ge(y)]), Answer::Unsat);
    assert_eq!(decide(&[stop(x, v).lt(y), (x + int(1)).ge(y)]), Answer::Sat);
}

#[test]
fn squares_and_inverses() {
    let [x, y, z] = [0, 1, 2].map(real);
    for root in [x - y, x - int(3), x + y - int(1), x + y - z, int(2) * x - int(3) * y] {
        assert_eq!(decide(&[(root * root).lt(int(0))]), Answer::Unsat, "{root:?}");
    }
    assert_eq!(decide(&[(x * x + y * y + z * z).lt(x * y + y * z + z * x)]), Answer::Unsat);
    assert_eq!(decide(&[x.gt(int(0)), x.inverse().le(int(0))]), Answer::Unsat);
    assert_eq!(decide(&[(x * x.inverse()).equals(int(0))]), Answer::Sat);
    assert_eq!(decide(&[(x * y).equals(int(0)), (x * y * z).gt(int(0)), z.gt(int(0))]), Answer::Unsat);
    assert!(matches!(decide(&[(x * x).equals(int(2))]), Answer::Unknown(_)));
}
