//! The groups of models whose symmetry is known.

use std::cmp::Ordering;

use polytick_ir::{Instance, Num};
use polytick_symmetry::{Permutation, Symmetry};
use polytick_testing::system;

fn symmetry_of(text: &str) -> (Instance, Symmetry) {
    let instance = Instance::new(&system(text), 4, &|| true).expect("the model has one size");
    let symmetry = Symmetry::find(&instance, &|| true);
    (instance, symmetry)
}

/// For each group, the first variable of each member, and then the identifiers.
fn groups(text: &str) -> Vec<String> {
    let (instance, symmetry) = symmetry_of(text);
    let shown = symmetry.groups.iter().map(|group| {
        let ids = group.members.iter().map(|member| &member.variables[0]).chain(&group.identifiers);
        ids.map(|id| instance.variable(*id).name.as_str()).collect::<Vec<_>>().join(" ")
    });
    shown.collect()
}

fn lock(guard: &str, lemma: &str) -> String {
    format!(
        "var owner: int in 0..=4 = 0
         process P[i in 1..=4] {{
           var busy: bool = false
           transition take when {guard} {{ owner := i; busy := true }}
           transition give when owner == i {{ owner := 0; busy := false }}
         }}
         lemma safe: {lemma}"
    )
}

const OWNED: &str = "forall i in 1..=4: P[i].busy implies owner == i";

#[test]
fn names_may_be_compared_and_index_arrays() {
    for guard in ["owner == 0", "owner < 1", "owner == 0 || !P[owner].busy"] {
        assert_eq!(groups(&lock(guard, OWNED)), ["P[1].busy P[2].busy P[3].busy P[4].busy owner"], "{guard}");
    }
}

#[test]
fn an_order_of_names_is_no_symmetry() {
    assert!(groups(&lock("owner < i", OWNED)).is_empty());
}

#[test]
fn a_property_or_a_guard_splits_a_group() {
    let pairs = ["P[1].busy P[2].busy owner", "P[3].busy P[4].busy owner"];
    assert_eq!(groups(&lock("owner == 0", "!(P[1].busy && P[2].busy)")), pairs);
    assert_eq!(groups(&lock("owner == 0 || owner == 2", OWNED)), ["P[1].busy P[3].busy P[4].busy owner"]);
}

#[test]
fn an_array_of_names_stays_in_place() {
    let text = "var victim: [int in 0..3; 3] = [0; 3]
        process P[i in 0..3] {
          var level: int in 0..3 = 0
          transition defer when level < 2 { victim[level + 1] := i; level := level + 1 }
          transition leave when victim[level] != i { level := 0 }
        }";
    assert_eq!(groups(text), ["P[0].level P[1].level P[2].level victim[0] victim[1] victim[2]"]);
}

#[test]
fn processes_that_are_written_out_are_twins() {
    let process = |(name, number)| {
        format!(
            "process {name} {{
               var busy: bool = false
               transition take when owner == 0 {{ owner := {number}; busy := true }}
               transition give when owner == {number} {{ owner := 0; busy := false }}
             }}\n"
        )
    };
    let text =
        format!("var owner: int in 0..=9 = 0\n{}", [("A", 7), ("B", 3), ("C", 5)].map(process).concat());
    assert_eq!(groups(&text), ["A.busy B.busy C.busy owner"]);
    let (instance, symmetry) = symmetry_of(&text);
    let twins: Vec<_> =
        instance.edges().map(|edge| symmetry.twin((edge.component, edge.transition))).collect();
    assert_ne!(twins[0], twins[1]);
    assert_eq!(twins, twins[..2].repeat(3));
}

#[test]
fn sorting_can_be_undone() {
    let (_, symmetry) = symmetry_of(&lock("owner == 0", OWNED));
    let sorter = symmetry.sorter(|id| Some(id.index()), Num::clone);
    let real = [2, 1, 1, 0, 0].map(Num::int);
    let (mut state, mut applied, mut back) = (real.clone(), Permutation::default(), symmetry.identity());
    assert!(sorter.sort(&mut state, &mut applied, |_, _| Ordering::Equal));
    assert_eq!(state, [4, 0, 0, 1, 1].map(Num::int));
    back.undo(&applied);
    sorter.apply(&back, &mut state);
    assert_eq!(state, real);
}

#[test]
fn a_shared_clock_goes_with_the_process_that_resets_it() {
    let text = "var x: real = 0
        var y: real = 0
        flow x' = 1
        flow y' = 1
        process A { transition reset when x >= 1 { x := 0 } }
        process B { transition reset when y >= 1 { y := 0 } }";
    assert_eq!(groups(text), ["x y"]);
}
