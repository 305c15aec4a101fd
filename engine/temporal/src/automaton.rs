//! Generalised Büchi automata with their marks on the edges.

use std::fmt::Write;

use polytick_ir::Term;

/// Starts in state 0, reads one letter with each edge, and accepts a run that puts off no promise for ever.
#[derive(Clone, Debug)]
pub struct Automaton {
    /// The edges that leave each state. Some word is accepted from every state but perhaps the first.
    pub states: Vec<Vec<Edge>>,
    /// How many promises there are.
    pub promises: usize,
    /// The state that accepts whatever follows, so that the word which leads there is a bad prefix.
    pub sink: Option<usize>,
    /// The number of each state's strongly connected component, if a run that stays in that component
    /// can be accepted. The sink has none.
    pub accepting_component: Vec<Option<usize>>,
}

/// A step of an [`Automaton`]. All its lists are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    /// The state that it leads to.
    pub to: usize,
    /// The promises that it puts off. It keeps all others.
    pub postpones: Vec<usize>,
    /// The atoms that it reads, each with the truth that it needs.
    pub guard: Vec<(usize, bool)>,
}

impl Edge {
    /// Whether it can read a letter.
    pub fn admits(&self, truth_of: impl Fn(usize) -> bool) -> bool {
        self.guard.iter().all(|(atom, truth)| truth_of(*atom) == *truth)
    }

    /// Its guard, given a term for each atom.
    pub fn condition(&self, atoms: &[Term]) -> Term {
        Term::all(self.guard.iter().map(|(atom, truth)| if *truth { atoms[*atom] } else { !atoms[*atom] }))
    }
}

impl Automaton {
    /// Whether every accepted word has a prefix that leads to the sink, so that no cycle need be sought.
    pub fn needs_only_prefixes(&self) -> bool {
        self.accepting_component.iter().all(Option::is_none)
    }

    /// The automaton in the Hanoi Omega-Automata format.
    pub fn to_hoa(&self, atoms: &[String]) -> String {
        let names: String = atoms.iter().map(|name| format!(" {name:?}")).collect();
        let accepts: String = (0..self.promises).map(|promise| format!("&Inf({promise})")).collect();
        let (states, atoms, promises) = (self.states.len(), atoms.len(), self.promises);
        let mut text = format!(
            "HOA: v1\nStates: {states}\nStart: 0\nAP: {atoms}{names}\nAcceptance: {promises} t{accepts}\n--BODY--\n"
        );
        for (state, edges) in self.states.iter().enumerate() {
            writeln!(text, "State: {state}").expect("a string takes any text");
            for Edge { to, postpones, guard } in edges {
                let literals =
                    guard.iter().map(|(atom, truth)| format!("&{}{atom}", if *truth { "" } else { "!" }));
                let kept = (0..promises)
                    .filter(|promise| !postpones.contains(promise))
                    .map(|kept| format!(" {kept}"));
                writeln!(text, "[t{}] {to} {{{} }}", String::from_iter(literals), String::from_iter(kept))
                    .expect("a string takes any text");
            }
        }
        text + "--END--\n"
    }
}

/// The number of each node's strongly connected component. No edge leads to a higher number.
pub fn components(successors: &[Vec<usize>]) -> Vec<usize> {
    const UNSEEN: usize = usize::MAX;
    let (mut component, mut order) = (vec![UNSEEN; successors.len()], vec![UNSEEN; successors.len()]);
    // Gabow's algorithm: `open` holds the nodes with no component yet, and `roots` where each may start.
    let (mut open, mut roots, mut count) = (Vec::new(), Vec::new(), 0);
    for start in 0..successors.len() {
        let mut path = Vec::from_iter((order[start] == UNSEEN).then_some((start, 0)));
        while let Some((node, position)) = path.pop() {
            if position == 0 {
                order[node] = open.len();
                roots.push(open.len());
                open.push(node);
            }
            if let Some(&next) = successors[node].get(position) {
                path.push((node, position + 1));
                if order[next] == UNSEEN {
                    path.push((next, 0));
                } else if component[next] == UNSEEN {
                    while roots.pop_if(|root| *root > order[next]).is_some() {}
                }
            } else if roots.pop_if(|root| *root == order[node]).is_some() {
                open.drain(order[node]..).for_each(|member| component[member] = count);
                count += 1;
            }
        }
    }
    component
}
