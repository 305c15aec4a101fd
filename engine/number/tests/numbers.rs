//! Exact numbers against `rug`, and roots against polynomials built from them.

use polytick_number::{Num, ParseNumError, Polynomial, Root};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rug::Rational;

fn word() -> impl Strategy<Value = i64> {
    prop_oneof![-9i64..9, any::<i64>(), Just(i64::MIN), Just(i64::MAX), Just(1 << 32)]
}

fn number() -> impl Strategy<Value = Num> {
    let denominator = prop_oneof![Just(1), word().prop_filter("not zero", |word| *word != 0)];
    (word(), denominator, prop_oneof![3 => Just(1), 1 => word()])
        .prop_map(|(top, bottom, factor)| (Rational::from((top, bottom)) * factor).into())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn arithmetic_agrees_with_rug(a in number(), b in number()) {
        let (x, y) = (a.to_rational(), b.to_rational());
        prop_assert_eq!(&a + &b, Num::from(x.clone() + &y));
        prop_assert_eq!(&a - &b, Num::from(x.clone() - &y));
        prop_assert_eq!(&a * &b, Num::from(x.clone() * &y));
        prop_assert_eq!(a.checked_div(&b), (y != 0).then(|| Num::from(x.clone() / &y)));
        prop_assert_eq!(a.cmp(&b), x.cmp(&y));
        prop_assert_eq!(a.floor(), Num::from(x.clone().floor()));
        prop_assert_eq!(a.ceil(), Num::from(x.ceil()));
        prop_assert_eq!(a.to_string().parse(), Ok(a));
    }

    #[test]
    fn the_simplest_fraction_is_between_and_simplest(a in -40i64..40, b in 1i64..20, width in 1i64..40) {
        let low = Num::ratio(a, b);
        let high = &low + Num::ratio(1, width);
        let found = Num::simplest_between(&low, &high);
        prop_assert!(low < found && found < high);
        for smaller in (1..found.denominator().to_i64().unwrap()).map(Num::int) {
            prop_assert!(((&low * &smaller).floor() + Num::ONE) / smaller >= high);
        }
    }

    #[test]
    fn roots_are_found_in_order(
        rational in prop::collection::vec((-6i64..6, 1i64..4), 0..4),
        squares in prop::collection::vec(prop::sample::select(vec![2i64, 3, 5, 8, -1]), 0..3),
    ) {
        let mut polynomial = Polynomial::from(Num::ratio(-3, 7));
        let mut expected = Vec::new();
        for (top, bottom) in rational {
            polynomial = &polynomial * &Polynomial::new(vec![Num::ratio(-top, bottom), Num::ONE]);
            expected.push((top as f64 / bottom as f64, Some(Num::ratio(top, bottom))));
        }
        for square in squares {
            polynomial = &polynomial * &Polynomial::new(vec![Num::int(-square), Num::ZERO, Num::ONE]);
            if square > 0 {
                expected.extend([((square as f64).sqrt(), None), (-(square as f64).sqrt(), None)]);
            }
        }
        expected.sort_by(|a, b| a.0.total_cmp(&b.0));
        expected.dedup();
        let roots = polynomial.roots();
        prop_assert_eq!(roots.len(), expected.len());
        for (i, (root, (_, exact))) in roots.iter().zip(&expected).enumerate() {
            prop_assert_eq!(root.rational(), exact.as_ref());
            prop_assert!(root.sign_of(&polynomial).is_eq());
            let after = root.rational_before(roots.get(i + 1));
            prop_assert!(expected[i].0 < after.to_f64());
            prop_assert_eq!(root.sign_after(&polynomial), polynomial.at(&after).sign());
            prop_assert!(root.compare(&Root::from(after)).is_lt());
            for (j, other) in roots.iter().enumerate() {
                prop_assert_eq!(root.compare(other), i.cmp(&j));
            }
        }
    }
}

#[test]
fn decimals_are_exact() {
    for (text, top, bottom) in
        [("0.1", 1, 10), ("-.5", -1, 2), ("1e-3", 1, 1000), ("2.5E2", 250, 1), ("1/-3", -1, 3)]
    {
        assert_eq!(text.parse(), Ok(Num::ratio(top, bottom)), "{text}");
    }
    for text in ["", ".", "1_0", "--1", "1e", "1/2/3", "0x10", "1,5"] {
        assert!(matches!(text.parse::<Num>(), Err(ParseNumError::Malformed(_))), "{text}");
    }
    assert!(matches!("1/0".parse::<Num>(), Err(ParseNumError::ZeroDenominator(_))));
    assert!(matches!("1e999999999".parse::<Num>(), Err(ParseNumError::Exponent(_))));
}
