//! The automata against direct evaluation.

use fastrand::Rng;
use polytick_ir::{Formula, Ltl, Num, Term, Type, VarId};
use polytick_temporal::{Automaton, Position, Word, components, translate};

const ATOMS: usize = 3;

fn arena() -> (Ltl, [Formula; ATOMS]) {
    let mut ltl = Ltl::default();
    let atoms = [0, 1, 2].map(|id| ltl.atom(Term::var(VarId(id), Type::bool()).into()));
    (ltl, atoms)
}

fn formula(random: &mut Rng, ltl: &mut Ltl, atoms: &[Formula], depth: usize) -> Formula {
    if depth == 0 {
        return if random.u8(..20) == 0 { ltl.all([]) } else { atoms[random.usize(..ATOMS)] };
    }
    let shallower = random.usize(..depth);
    let mut both = [depth - 1, shallower].map(|depth| formula(random, ltl, atoms, depth));
    random.shuffle(&mut both);
    let [a, b] = both;
    match random.u8(..11) {
        0 | 1 => ltl.not(a),
        2 => ltl.all(both),
        3 => ltl.any(both),
        4 => ltl.next(a),
        5 => ltl.until(a, b),
        6 => ltl.release(a, b),
        7 => ltl.weak_until(a, b),
        8 => ltl.always(a),
        _ => ltl.eventually(a),
    }
}

/// Whether the product with a lasso has a reachable cycle that keeps every promise.
fn accepts(automaton: &Automaton, word: &Word) -> bool {
    let (length, size) = (word.positions.len(), word.positions.len() * automaton.states.len());
    let edges = |node: usize| {
        let after = if node % length + 1 < length { node % length + 1 } else { word.loop_start.unwrap() };
        let enabled = automaton.states[node / length]
            .iter()
            .filter(move |edge| edge.admits(|atom| word.positions[node % length].truths[atom]));
        enabled.map(move |edge| (edge.to * length + after, edge))
    };
    let component =
        components(&Vec::from_iter((0..size).map(|node| edges(node).map(|(to, _)| to).collect())));
    let mut reached = indexmap::IndexSet::from([0]);
    for position in 0.. {
        let Some(&node) = reached.get_index(position) else { break };
        reached.extend(edges(node).map(|(to, _)| to));
    }
    reached.iter().any(|&root| {
        let members = (0..size).filter(|node| component[*node] == component[root]);
        let inside: Vec<_> =
            members.flat_map(edges).filter(|(to, _)| component[*to] == component[root]).collect();
        let keeps = |promise| inside.iter().any(|(_, edge)| !edge.postpones.contains(&promise));
        let is_accepting = !inside.is_empty() && (0..automaton.promises).all(keeps);
        let state = root / length;
        assert!(
            !is_accepting || automaton.accepting_component[state].is_some() || automaton.sink == Some(state)
        );
        is_accepting
    })
}

#[test]
fn automata_accept_the_words_of_their_formulas() {
    let (mut random, mut accepted, mut prefixes) = (Rng::with_seed(7), 0, 0);
    for case in 0..3000 {
        let (mut ltl, atoms) = arena();
        let root = formula(&mut random, &mut ltl, &atoms, 1 + case % 6);
        // Some formulas assume that many things recur.
        let literals = atoms
            .into_iter()
            .flat_map(|atom| [atom, ltl.not(atom)])
            .filter(|_| case % 10 == 0)
            .collect::<Vec<_>>();
        let recurring: Vec<_> = literals
            .into_iter()
            .skip(case % 3)
            .map(|literal| {
                let once = ltl.eventually(literal);
                ltl.always(once)
            })
            .collect();
        let root = ltl.all(recurring.into_iter().chain([root]));
        let automaton = translate(&ltl, root, &|| true).unwrap();
        for _ in 0..8 {
            let length = random.usize(1..6);
            let letter =
                |_| Position { truths: (0..ATOMS).map(|_| random.bool()).collect(), ..Position::default() };
            let positions: Vec<_> = (0..length).map(letter).collect();
            let word = Word { positions, loop_start: Some(random.usize(..length)) };
            let is_accepted = accepts(&automaton, &word);
            assert_eq!(Some(is_accepted), word.satisfies(&ltl, root), "case {case}: {word:?}\n{automaton:?}");
            accepted += usize::from(is_accepted);

            let ends = word.positions.iter().fold(vec![0], |states, position| {
                let edges = states.iter().flat_map(|state| &automaton.states[*state]);
                edges.filter(|edge| edge.admits(|atom| position.truths[atom])).map(|edge| edge.to).collect()
            });
            if automaton.sink.is_some_and(|sink| ends.contains(&sink)) {
                assert_eq!(
                    Word { loop_start: None, ..word }.satisfies(&ltl, root),
                    Some(true),
                    "case {case}"
                );
                prefixes += 1;
            }
        }
    }
    assert!((6000..18000).contains(&accepted) && prefixes > 3000, "{accepted} {prefixes}");
}

#[test]
fn usual_formulas_have_their_least_automata() {
    let (mut ltl, [p, q, r]) = arena();
    let recurring = [p, q, r].map(|atom| {
        let once = ltl.eventually(atom);
        ltl.always(once)
    });
    let (not_p, answered) = (ltl.not(p), ltl.eventually(q));
    let response = ltl.any([not_p, answered]);
    let [response, safety] = [response, p].map(|each| {
        let always = ltl.always(each);
        ltl.not(always)
    });
    for (root, states, is_safety) in [(ltl.all(recurring), 1, false), (response, 2, false), (safety, 2, true)]
    {
        let automaton = translate(&ltl, root, &|| true).unwrap();
        assert_eq!((automaton.states.len(), automaton.needs_only_prefixes()), (states, is_safety));
    }
}

#[test]
fn a_deadline_is_judged_on_the_exact_bound() {
    // Every 5 time units `q` holds: at an instant, or just after one.
    let word = |at_instant: bool, loop_start| {
        let position = |from: i64, to: i64, q| Position {
            truths: vec![false, q, false],
            time: (Num::int(from), Num::int(to)),
        };
        let cycle = [
            position(0, 4, false),
            position(4, 4, at_instant),
            position(4, 5, !at_instant),
            position(5, 5, false),
        ];
        Word { positions: [&[position(0, 0, false)], &cycle[..]].concat(), loop_start }
    };
    let verdict = |word: Word, deadline: Num, always: bool| {
        let (mut ltl, [_, q, _]) = arena();
        let soon = ltl.within(deadline, q);
        let root = if always { ltl.always(soon) } else { soon };
        word.satisfies(&ltl, root)
    };
    assert_eq!(verdict(word(true, None), Num::int(4), false), Some(true));
    assert_eq!(verdict(word(false, None), Num::int(4), false), Some(false));
    assert_eq!(verdict(word(true, None), Num::int(4), true), None);
    assert_eq!(verdict(word(true, Some(1)), Num::int(5), true), Some(true));
    assert_eq!(verdict(word(true, Some(1)), Num::ratio(49, 10), true), Some(false));
    assert_eq!(verdict(word(false, Some(1)), Num::ratio(41, 10), true), Some(true));
}
