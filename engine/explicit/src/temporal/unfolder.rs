//! One thread's edges of the product: by machine code where it can, and exactly otherwise.

use polytick_ir::Num;
use polytick_search::{Fan, Links, Marks, Unfolder};

use super::product::Product;
use crate::StepSize;
use crate::compile::{Machine, trouble};
use crate::exact::Outcome;
use crate::program::Purpose;
use crate::stepper::{Obstacle, Runner, bits, pack};

/// What one thread has seen, and its scratch space.
#[derive(Default)]
pub(super) struct Scout {
    /// For each rule, whether its guard has held.
    pub(super) has_held: Vec<bool>,
    /// The [`trouble`] so far.
    pub(super) troubles: u64,
    pub(super) saw_deadlock: bool,
    /// Whether the automaton had to leave its first state, so that some states of the model may be missed.
    pub(super) was_diverted: bool,
    /// For each rule, whether its marks depend on the state.
    varies: Vec<bool>,
    /// For each state of the automaton, the labels of its edges with each rule, once they are needed.
    labels: Vec<Vec<Option<u32>>>,
    masks: Vec<u64>,
    letters: Vec<u64>,
    /// For each state, not zero if a letter may change in a time step.
    crosses: Vec<u64>,
    successors: Vec<u64>,
    /// The rule of each successor, and the successor of the same state that was found before it.
    steps: Vec<(usize, Option<u32>)>,
    last_steps: Vec<Option<u32>>,
    readings: Vec<(usize, usize)>,
}

impl Scout {
    pub(super) fn new(product: &Product) -> Scout {
        let rules = product.program.rules.len();
        Scout {
            has_held: vec![false; rules],
            varies: (0..rules).map(|rule| product.fixed_marks(rule).is_none()).collect(),
            labels: vec![Vec::new(); product.automaton.states.len()],
            ..Scout::default()
        }
    }
}

pub(super) struct Worker<'a> {
    pub(super) product: &'a Product<'a>,
    pub(super) runner: &'a Runner<'a>,
    pub(super) scout: &'a mut Scout,
}

/// The node whose edges are being listed.
struct Source<'a> {
    position: u32,
    words: &'a [u64],
    /// That of the automaton.
    state: usize,
}

impl Unfolder for Worker<'_> {
    type Pause = Obstacle;

    fn unfold(&mut self, states: &[u64], fan: &mut Fan) -> Result<(), Obstacle> {
        let (product, Runner { layout, machine, program, .. }) = (self.product, self.runner);
        let is_compiled = machine.as_ref().is_some_and(|machine| self.run_compiled(machine, states));
        let (letters, letter_words) =
            (std::mem::take(&mut self.scout.letters), product.watched.bits.len().div_ceil(64));
        let field = layout.fields[layout.fields.len() - 1];
        for (position, words) in states.chunks_exact(layout.width).enumerate() {
            let source = Source { position: position as u32, words, state: field.read(words) as usize };
            let exact_letter;
            let letter = if is_compiled {
                &letters[position * letter_words..][..letter_words]
            } else {
                exact_letter = product.watched.letter(&layout.decode(words))?;
                exact_letter.words()
            };
            fan.marks.extend(product.marks_at(letter));
            let readings = &mut self.scout.readings;
            readings.clear();
            readings
                .extend(product.reading(source.state, letter).map(|(position, edge)| (position, edge.to)));
            self.scout.was_diverted |= source.state == 0 && readings.iter().all(|(_, to)| *to != 0);
            if readings.is_empty() {
                continue;
            }
            if readings.iter().any(|(_, to)| Some(*to) == product.automaton.sink) {
                fan.ends.push(source.position);
            }
            let can_step = match is_compiled {
                true => self.link_compiled(&source, letter, fan)?,
                false => self.link_exactly(&source, letter, |_| true, fan)?,
            };
            if !can_step && !program.instance.timed {
                self.scout.saw_deadlock = true;
                for &(edge, to) in &self.scout.readings {
                    let marks = product
                        .with_promises(&Marks::default(), &product.automaton.states[source.state][edge]);
                    let label = product.may_loop(source.state, to).then(|| product.label(marks));
                    link(self.runner, &mut fan.now, &source, words, to, label);
                }
            }
        }
        self.scout.letters = letters;
        Ok(())
    }
}

#[inline]
fn link(
    runner: &Runner,
    links: &mut Links,
    source: &Source,
    target: &[u64],
    state: usize,
    label: Option<u32>,
) {
    let (field, start) = (&runner.layout.fields[runner.layout.fields.len() - 1], links.targets.len());
    links.targets.extend(target.iter().copied());
    links.targets[start + field.word] ^= ((source.state ^ state) as u64) << field.shift;
    links.sources.push((source.position, label));
}

impl Worker<'_> {
    /// Finds the letters and the steps of the states, and says whether the machine code could.
    fn run_compiled(&mut self, machine: &Machine, states: &[u64]) -> bool {
        let Scout { has_held, masks, letters, crosses, successors, steps, last_steps, .. } = self.scout;
        let (count, letter_words) =
            (states.len() / self.runner.layout.width, self.product.watched.bits.len().div_ceil(64));
        for (words, length) in
            [(&mut *masks, count), (letters, count * letter_words), (crosses, count), (successors, 0)]
        {
            words.clear();
            words.resize(length, 0);
        }
        steps.clear();
        last_steps.clear();
        last_steps.resize(count, None);
        let (mut troubles, mut held) = (0, Vec::new());
        for (position, group) in machine.groups.iter().enumerate() {
            let (start, first) = (group.rules.start, &self.runner.program.rules[group.rules.start]);
            let is_needless = matches!(first.purpose, Purpose::Movement) && has_held[start];
            for way in 0..if is_needless { 0 } else { first.ways() } {
                let choices = Vec::from_iter(first.choose(way).map(|pick| pick as u64));
                troubles |= machine.run(position, states, &choices, successors, masks);
                held.push((start, masks.iter().fold(0, |all, mask| all | mask)));
                for (state, &mask) in masks.iter().enumerate() {
                    match first.purpose {
                        Purpose::Goal(bit) => letters[state * letter_words + bit / 64] = mask,
                        Purpose::Crossing => crosses[state] |= mask,
                        Purpose::Fire { .. } | Purpose::Tick { .. } => bits(mask).for_each(|bit| {
                            steps.push((start + bit, last_steps[state].replace(steps.len() as u32)));
                        }),
                        Purpose::Movement | Purpose::Premise(_) | Purpose::Lead(_) => {}
                    }
                }
            }
        }
        if troubles & trouble::OVERFLOW != 0 {
            return false;
        }
        held.into_iter().for_each(|(start, mask)| bits(mask).for_each(|bit| has_held[start + bit] = true));
        self.scout.troubles |= troubles;
        true
    }

    /// Adds the edges of a node from what the machine code found, and says whether the model has a step.
    #[inline]
    fn link_compiled(&mut self, source: &Source, letter: &[u64], fan: &mut Fan) -> Result<bool, Obstacle> {
        let (product, Runner { program, layout, .. }) = (self.product, self.runner);
        let Scout { varies, labels, crosses, successors, steps, last_steps, readings, .. } = self.scout;
        let (edges, labels) = (&product.automaton.states[source.state], &mut labels[source.state]);
        let (mut next, mut hard_rules) = (last_steps[source.position as usize], Vec::new());
        let can_step = next.is_some();
        while let Some(step) = next {
            let rule;
            (rule, next) = steps[step as usize];
            let delay = match (&program.rules[rule].purpose, &program.step) {
                (Purpose::Tick { .. }, StepSize::Fixed(delay)) => Some(delay),
                _ => None,
            };
            if varies[rule] || (delay.is_some() && crosses[source.position as usize] != 0) {
                hard_rules.push(rule);
                continue;
            }
            let links = links_after(fan, delay);
            for &(edge, to) in readings.iter() {
                let label = product.may_loop(source.state, to).then(|| {
                    labels.resize(edges.len() * varies.len(), None);
                    *labels[edge * varies.len() + rule].get_or_insert_with(|| {
                        product.label(
                            product
                                .with_promises(&product.fixed_marks(rule).unwrap_or_default(), &edges[edge]),
                        )
                    })
                });
                link(
                    self.runner,
                    links,
                    source,
                    &successors[step as usize * layout.width..][..layout.width],
                    to,
                    label,
                );
            }
        }
        if !hard_rules.is_empty() {
            self.link_exactly(source, letter, |rule| hard_rules.contains(&rule), fan)?;
        }
        Ok(can_step)
    }

    /// Likewise on exact numbers, for the wanted rules.
    fn link_exactly(
        &mut self,
        source: &Source,
        letter: &[u64],
        wanted: impl Fn(usize) -> bool,
        fan: &mut Fan,
    ) -> Result<bool, Obstacle> {
        let (product, Runner { program, layout, budget, .. }) = (self.product, self.runner);
        let keep_going = || budget.check().map_err(Obstacle::Exhausted);
        keep_going()?;
        let (mut own_letter, mut can_step) = (Marks::default(), false);
        own_letter.add(letter);
        let wanted = |rule: usize| wanted(rule) && !matches!(program.rules[rule].purpose, Purpose::Crossing);
        program.apply(&layout.decode(source.words), wanted, keep_going, |mut step| {
            match &mut step.outcome {
                Outcome::Fault => self.scout.troubles |= trouble::FAULT,
                Outcome::Outgrows => self.scout.troubles |= trouble::OUTGROWS,
                Outcome::Holds(next) => {
                    self.scout.has_held[step.rule] = true;
                    if program.rules[step.rule].has_successor() {
                        let mut target = Vec::new();
                        pack(layout, std::mem::take(next), &mut target)?;
                        can_step = true;
                        let ways = product.follow(source.state, &own_letter, &mut step)?;
                        self.scout.was_diverted |= source.state == 0 && ways.iter().all(|(to, _)| *to != 0);
                        for (to, marks) in ways {
                            let label = product.may_loop(source.state, to).then(|| product.label(marks));
                            link(
                                self.runner,
                                links_after(fan, step.delay.as_ref()),
                                source,
                                &target,
                                to,
                                label,
                            );
                        }
                    }
                }
            }
            Ok::<_, Obstacle>(())
        })?;
        Ok(can_step)
    }
}

#[inline]
fn links_after<'f>(fan: &'f mut Fan, delay: Option<&Num>) -> &'f mut Links {
    match delay {
        Some(delay) => fan.after(delay),
        None => &mut fan.now,
    }
}
