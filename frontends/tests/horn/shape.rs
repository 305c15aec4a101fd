//! The system is as small as one written by hand.

use polytick_ir::Instance;

use crate::{SAMPLE, system};

#[test]
fn one_predicate_is_a_plain_transition_system() {
    let system = system(
        "(declare-fun P (Int Int Real) Bool)
         (assert (forall ((n Int) (top Int) (c Real)) (=> (and (= n 0) (> top 0)) (P n top 0.0))))
         (assert (forall ((n Int) (top Int) (c Real) (m Int) (s Int) (d Real) (t Real))
           (=> (and (P n top c) (= s (+ n 1)) (= m s) (< n top) (< c t d)) (P m top d))))
         (assert (forall ((n Int) (top Int) (c Real)) (=> (P n top c) (<= n top))))",
    );
    let name = |id| system.variable(id).name.clone();
    let show = |checked: &polytick_ir::Checked| checked.term.named(&name).to_string();
    let starts: Vec<_> =
        system.variables.iter().map(|variable| variable.initial.as_ref().map(show)).collect();
    assert_eq!(starts, [Some("0".into()), None, Some("0".into())]);
    assert_eq!(system.initial.iter().map(show).collect::<Vec<_>>(), ["1 <= top"]);
    assert_eq!(show(system.properties[0].condition().unwrap()), "n <= top");
    let [step] = &system.components[0].transitions[..] else { panic!("one transition") };
    let updates: Vec<_> =
        step.updates.iter().map(|update| [&update.place, &update.value].map(show)).collect();
    assert_eq!(updates, [["n", "n + 1"]]);
    assert_eq!(step.chosen.iter().map(show).collect::<Vec<_>>(), ["c"]);
    assert_eq!((step.parameters.len(), step.edge), (1, None));
}

#[test]
fn predicates_share_variables_by_sort() {
    let system = system(SAMPLE);
    let names: Vec<_> = system.variables.iter().map(|variable| &variable.name).collect();
    assert_eq!(names, ["n", "r", "b", "predicate", "input1"]);
}

#[test]
fn boolean_variables_do_not_multiply_the_edges() {
    let declared: String = (0..40).map(|i| format!("(b{i} Bool)")).collect();
    let sum: String = (0..40).map(|i| format!("(ite b{i} 1 0)")).collect();
    let system = system(&format!(
        "(declare-fun P (Int) Bool) (assert (P 0)) (assert (forall ((x Int) {declared}) (=> (P x) (P (+ x {sum})))))"
    ));
    assert_eq!(Instance::new(&system, 0, &|| true).unwrap().edges().count(), 1);
}
