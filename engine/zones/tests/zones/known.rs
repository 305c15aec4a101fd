//! Models whose answers are known.

use polytick_ir::Num;
use polytick_zones::Unfit;

use crate::{search, system};

const HEAD: &str =
    "system:s\nevent:a\nclock:1:x\nclock:1:y\nint:1:0:200:0:n\nprocess:P\nlocation:P:end{labels:done}\n";

fn ends_at(body: &str) -> Option<Num> {
    let found = search(&system(&format!("{HEAD}{body}"), &["!done".into()]), 1).unwrap();
    assert_eq!(found.shortfall, None);
    found.traces[0].as_ref().map(|trace| trace.last_state().time.clone())
}

#[test]
fn a_clock_that_drifts_far_from_another_keeps_what_matters() {
    for period in [3, 61, 63, 16_381, 16_383, 100_001] {
        let body = |last: &str| {
            format!(
                "location:P:l{{initial: : invariant:x<={period}}}\n\
                 edge:P:l:l:a{{provided:x=={period} && n<200 : do:x=0;n=n+1}}\nedge:P:l:end:a{{provided:{last}}}"
            )
        };
        assert_eq!(ends_at(&body("n==200 && y>1")), Some(Num::int(200 * period)));
        assert_eq!(ends_at(&body(&format!("n==1 && y<={period}"))), Some(Num::int(period)));
        assert_eq!(ends_at(&body(&format!("n>0 && y<{period}"))), None);
    }
}

#[test]
fn many_strict_delays_fit_into_one_unit() {
    let body = "location:P:l{initial:}\nedge:P:l:l:a{provided:x>0 && n<200 : do:x=0;n=n+1}\nedge:P:l:end:a{provided:n==200 && y<1}";
    assert_eq!(ends_at(body), Some(Num::ratio(200, 201)));
}

#[test]
fn what_limits_cannot_abstract_is_refused() {
    for attribute in ["provided:x-y<1", "do:x=y+1", "provided:x<1 && y<10000000000"] {
        let text = format!("{HEAD}location:P:l{{initial:}}\nedge:P:l:end:a{{{attribute}}}");
        assert!(matches!(search(&system(&text, &[]), 1), Err(Unfit(_))), "{attribute}");
    }
    for line in [
        "flow c' = 2",
        "flow c' in [1, 2]",
        "flow c' = 1\ninvariant c < 1 || c > 2",
        "flow c' = 1\nvar n: int = 0",
    ] {
        assert!(search(&system(&format!("model m\nvar c: real = 0\n{line}"), &[]), 1).is_err(), "{line}");
    }
}

#[test]
fn vacuity_is_reported() {
    let text = "model m\nvar c: real = 0\nvar on: bool = false\nflow c' = 1\ninvariant c <= 2\n\
        transition late when c > 2 { on := true }\ntransition again when c == 2 { c := 0 }\n\
        lemma idle: c > 2 implies on\nlemma busy: c > 1 implies !on";
    let warnings = search(&system(text, &[]), 1).unwrap().warnings;
    let messages = Vec::from_iter(warnings.iter().map(|warning| warning.message.as_str()));
    assert_eq!(messages, ["transition `late` never fires", "the premise of `idle` never holds"]);
}
