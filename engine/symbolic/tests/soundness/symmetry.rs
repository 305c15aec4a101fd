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
