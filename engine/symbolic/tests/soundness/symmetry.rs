//! Sorted regions against plain ones.

use polytick_search::Crew;
use polytick_symbolic::{Job, Space, decide};
use polytick_testing::{random_family, system};

use crate::support::{NEEDED, SHORT, budget, is_reached, seeds, with_well_defined};

#[test]
fn symmetry_keeps_the_verdicts_of_families() {
    let (mut sorted_traces, mut sorted_proofs) = (0, 0);
    for seed in seeds(0..60) {
        let text = random_family(seed, true);
        let system = with_well_defined(system(&text));
        let job = Job { crew: &Crew::new(2), insist_on_well_defined: true, certify: false };
        let [plain, sorted] = [false, true].map(|sorts| {
            let space = Space::new(&system, &NEEDED, &budget(SHORT)).ok()?;
            decide(&if sorts { space.with_symmetry() } else { space }, &job, &mut |_, _| {}).ok()
        });
        let Some((plain, sorted)) = plain.zip(sorted) else { continue };
        for (plain, answer) in plain.answers.iter().zip(&sorted.answers) {
            if let Some((plain, is_reached)) = is_reached(plain).zip(is_reached(answer)) {
                assert_eq!(plain, is_reached, "seed {seed}:\n{text}");
                *if is_reached { &mut sorted_traces } else { &mut sorted_proofs } +=
                    usize::from(sorted.used_symmetry);
            }
        }
    }
    assert!(sorted_traces >= 5 && sorted_proofs >= 5, "{sorted_traces} traces, {sorted_proofs} proofs");
}

/// Enough clocks drift for hulls to bound time steps roughly.
#[test]
fn a_lock_of_many_drifting_clocks_is_safe_only_past_its_threshold() {
    for (wait, is_broken) in [("4", true), ("4.001", false)] {
        let system = system(&format!(
            "var owner: int in 0..=7 = 0
             process P[i in 1..=7] {{
               var at: int in 0..=3 = 0
               var c: real = 0
               flow c' in [1, 2]
               invariant at == 1 implies c <= 2
               transition ask when at == 0 && owner == 0 {{ at := 1; c := 0 }}
               transition write when at == 1 {{ at := 2; owner := i; c := 0 }}
               transition lose when at == 2 && c >= {wait} && owner != i {{ at := 0 }}
               transition win when at == 2 && c >= {wait} && owner == i {{ at := 3 }}
               transition free when at == 3 {{ at := 0; owner := 0 }}
             }}
             lemma alone: forall i in 1..=7, j in 1..=7: P[i].at == 3 && P[j].at == 3 implies i == j"
        ));
        let job = Job { crew: &Crew::new(2), insist_on_well_defined: true, certify: false };
        let space = Space::new(&system, &NEEDED, &budget(150 * SHORT)).expect("it is linear").with_symmetry();
        let decision = decide(&space, &job, &mut |_, _| {}).expect("it starts");
        assert!(decision.used_symmetry);
        assert_eq!(is_reached(&decision.answers[0]), Some(is_broken));
    }
}
