//! Patterns over the names of product locations, `a~b~c`, in which `$` stands for any text and `?`
//! for one character. The product is never listed: the condition is built machine by machine, for
//! each position in the pattern at which a machine's name can start.

use std::collections::BTreeMap;

use polytick_ir::{Term, nearest};

use crate::Outcome;
use crate::diagnostics::fail;
use crate::hybrid::network::Machine;
use crate::hybrid::scanner::Name;

/// The condition that the machines are in locations whose joint name matches the pattern.
pub(super) fn matching(name: Name, machines: &[&Machine]) -> Outcome<Term> {
    let mut pattern: Vec<char> = name.text.chars().collect();
    pattern.dedup_by(|a, b| (*a, *b) == ('$', '$'));
    // For each machine, the locations that lead from one position to another.
    let mut layers: Vec<BTreeMap<(usize, usize), Vec<usize>>> = Vec::new();
    let mut starts = vec![0];
    for (at, machine) in machines.iter().enumerate() {
        let separator = (at + 1 < machines.len()).then_some('~');
        let mut layer = BTreeMap::<_, Vec<_>>::new();
        for (location, text) in machine.location_names.names.iter().enumerate() {
            for &start in &starts {
                for end in positions_after(&pattern, start, text.chars().chain(separator)) {
                    layer.entry((start, end)).or_default().push(location);
                }
            }
        }
        starts = layer.keys().map(|(_, end)| *end).collect();
        starts.sort_unstable();
        starts.dedup();
        layers.push(layer);
    }
    let is_done = |at: usize| pattern[at..].iter().all(|mark| *mark == '$');
    let mut rest: Vec<Term> = (0..=pattern.len()).map(|at| Term::bool(is_done(at))).collect();
    for (machine, layer) in machines.iter().zip(layers).rev() {
        let mut ways = vec![Vec::new(); rest.len()];
        for ((start, end), locations) in layer.into_iter().filter(|((_, end), _)| !rest[*end].is_false()) {
            ways[start].push(machine.is_in(&locations) & rest[end]);
        }
        rest = ways.into_iter().map(Term::any).collect();
    }
    if rest[0].is_false() {
        return fail(name.span, format!("no location matches `{}`{}", name.text, hint(name.text, machines)));
    }
    Ok(rest[0])
}

/// The positions in the pattern that reading a text from one position can lead to.
fn positions_after(pattern: &[char], start: usize, text: impl Iterator<Item = char>) -> Vec<usize> {
    let (mut positions, mut next) = (vec![start], Vec::new());
    for character in text {
        for at in positions.drain(..) {
            let is_wild = pattern.get(at) == Some(&'$');
            let literal = at + usize::from(is_wild);
            next.extend(is_wild.then_some(at));
            next.extend(
                pattern.get(literal).filter(|mark| [character, '?'].contains(mark)).map(|_| literal + 1),
            );
        }
        next.sort_unstable();
        next.dedup();
        std::mem::swap(&mut positions, &mut next);
    }
    positions
}

fn hint(pattern: &str, machines: &[&Machine]) -> String {
    let known = || machines.iter().flat_map(|machine| &machine.location_names.names).map(String::as_str);
    let mut pieces = pattern.split(['$', '?', '~']);
    let near = match pieces.find(|piece| !known().any(|name| name.contains(piece))) {
        Some(stranger) => nearest(stranger, known()),
        None if machines.len() == 1 => nearest(pattern, known()),
        None => {
            let names: Vec<_> = machines.iter().map(|machine| machine.name.as_str()).collect();
            return format!("; a location names one of each automaton, in the order `{}`", names.join("~"));
        }
    };
    near.map_or_else(String::new, |near| format!("; did you mean `{near}`?"))
}
