//! The successors of a run of packed states: by machine code where it can, and exactly otherwise.

use polytick_ir::{Refusal, Remark, Span, Value};
use polytick_search::{Budget, Exhausted, Successors};

use crate::StepSize;
use crate::compile::{Machine, trouble};
use crate::exact::Outcome;
use crate::layout::Layout;
use crate::program::{Program, Purpose};
use crate::reduce::SortingSpace;

/// A number this long comes from repeated squaring, and the next step could take minutes.
const MAX_NUMBER_BITS: u64 = 1 << 20;

/// Why states could not be expanded.
#[derive(Clone, Debug)]
pub(crate) enum Obstacle {
    /// This successor does not fit the layout.
    TooWide(Vec<Value>),
    Unsupported(Remark),
    Exhausted(Exhausted),
}

impl From<Refusal> for Obstacle {
    fn from(refusal: Refusal) -> Obstacle {
        Obstacle::Unsupported(refusal.remark().clone())
    }
}

/// A program, and the form in which it currently runs.
pub(crate) struct Runner<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) layout: Layout,
    pub(crate) machine: Option<Machine>,
    pub(crate) budget: &'a Budget,
}

/// What else expanding a run of states showed. States are named by their position in the run.
#[derive(Default)]
pub(crate) struct Sightings {
    /// For each state, not zero if a transition is enabled.
    pub(crate) can_fire: Vec<u64>,
    /// For each state, not zero if a time step is possible.
    pub(crate) can_tick: Vec<u64>,
    /// Properties, each with a state that answers it.
    pub(crate) answers: Vec<(usize, usize)>,
    /// The states with a fault, if faults were asked for.
    pub(crate) faults: Vec<usize>,
    pub(crate) outgrows: bool,
}

/// One thread's scratch space, and what it has seen of the rules.
pub(crate) struct Stepper {
    pub(crate) sightings: Sightings,
    /// For each rule, whether its guard has held.
    pub(crate) has_held: Vec<bool>,
    masks: Vec<u64>,
    choices: Vec<u64>,
    held_now: Vec<(usize, u64)>,
    /// For each state, the first lead whose guard holds; empty if none does in any state.
    leads: Vec<Option<u32>>,
    sorting: SortingSpace,
}

/// What an expansion looks for besides successors.
#[derive(Clone, Copy)]
pub(crate) struct Interest<'a> {
    /// For each property; empty for none, and then for no vacuity either.
    pub(crate) goals: &'a [bool],
    pub(crate) faults: bool,
    /// Leaves out successors that do not fit the layout, as no stored state is among them.
    pub(crate) stored_only: bool,
}

impl Interest<'_> {
    pub(crate) const NONE: Interest<'static> = Interest { goals: &[], faults: false, stored_only: false };
    pub(crate) const RETRACING: Interest<'static> = Interest { stored_only: true, ..Interest::NONE };
}

impl Stepper {
    pub(crate) fn new(program: &Program) -> Stepper {
        let has_held = vec![false; program.rules.len()];
        Stepper {
            sightings: Sightings::default(),
            has_held,
            masks: Vec::new(),
            choices: Vec::new(),
            held_now: Vec::new(),
            leads: Vec::new(),
            sorting: SortingSpace::default(),
        }
    }

    /// Replaces the successors and the sightings by those of the states.
    pub(crate) fn step(
        &mut self,
        runner: &Runner,
        states: &[u64],
        interest: Interest,
        successors: &mut Successors,
    ) -> Result<(), Obstacle> {
        let count = states.len() / runner.layout.width;
        self.reset(count, successors);
        if let Some(machine) = &runner.machine {
            if self.run_compiled(runner, machine, states, interest, successors) {
                return Ok(());
            }
            self.reset(count, successors);
        }
        self.run_exactly(runner, states, interest, successors)
    }

    fn reset(&mut self, count: usize, successors: &mut Successors) {
        successors.clear();
        let Sightings { can_fire, can_tick, answers, faults, outgrows } = &mut self.sightings;
        for flags in [can_fire, can_tick] {
            flags.clear();
            flags.resize(count, 0);
        }
        answers.clear();
        faults.clear();
        *outgrows = false;
        self.masks.resize(count, 0);
    }

    /// Whether the machine code could deal with all of the states.
    fn run_compiled(
        &mut self,
        Runner { program, layout, .. }: &Runner,
        machine: &Machine,
        states: &[u64],
        interest: Interest,
        successors: &mut Successors,
    ) -> bool {
        let mut troubles = 0;
        self.held_now.clear();
        self.leads.clear();
        for (position, group) in machine.groups.iter().enumerate() {
            if !group.rules.clone().any(|rule| is_wanted(program, rule, interest, &self.has_held)) {
                continue;
            }
            let first = &program.rules[group.rules.start];
            let (out, enabled) = match (&first.purpose, &program.step) {
                (Purpose::Tick { .. }, StepSize::Fixed(delay)) => {
                    (successors.after(delay), Some(&mut self.sightings.can_tick))
                }
                (Purpose::Fire { .. }, _) => (&mut successors.now, Some(&mut self.sightings.can_fire)),
                _ => (&mut successors.now, None),
            };
            let (mut held, mut enabled) = (0, enabled);
            for way in 0..first.ways() {
                self.choices.clear();
                self.choices.extend(first.choose(way).map(|pick| pick as u64));
                let start = out.len();
                troubles |= machine.run(position, states, &self.choices, out, &mut self.masks);
                if !self.leads.is_empty() && first.has_successor() {
                    let is_led = |lead: u32, bit| program.is_led_to(lead as usize, group.rules.start + bit);
                    keep_led(out, start, layout.width, &self.masks, &self.leads, is_led);
                }
                held |= self.masks.iter().fold(0, |all, mask| all | mask);
                if let Some(enabled) = &mut enabled {
                    enabled.iter_mut().zip(&self.masks).for_each(|(enabled, mask)| *enabled |= mask);
                }
            }
            if let Purpose::Lead(_) = first.purpose {
                self.leads.resize(if held == 0 { self.leads.len() } else { self.masks.len() }, None);
                for (lead, mask) in self.leads.iter_mut().zip(&self.masks) {
                    *lead = lead.or((*mask != 0).then(|| group.rules.start as u32 + mask.trailing_zeros()));
                }
                continue;
            }
            self.held_now.push((group.rules.start, held));
            for bit in bits(if first.has_successor() { 0 } else { held }) {
                if let Purpose::Goal(goal) = program.rules[group.rules.start + bit].purpose
                    && interest.goals[goal]
                {
                    let answering = self.masks.iter().enumerate().filter(|(_, mask)| *mask >> bit & 1 == 1);
                    self.sightings.answers.extend(answering.map(|(state, _)| (goal, state)));
                }
            }
        }
        if troubles & trouble::OVERFLOW != 0 || (interest.faults && troubles & trouble::FAULT != 0) {
            return false;
        }
        if let Some(sorting) = &program.sorting {
            let mut runs = successors.later.iter_mut().map(|(_, run)| run).chain([&mut successors.now]);
            if !runs.all(|run| sorting.sort_packed(layout, run, &mut self.sorting)) {
                return false;
            }
        }
        self.sightings.outgrows = troubles & trouble::OUTGROWS != 0;
        for &(first, held) in &self.held_now {
            bits(held).for_each(|bit| self.has_held[first + bit] = true);
        }
        true
    }

    fn run_exactly(
        &mut self,
        runner: &Runner,
        states: &[u64],
        interest: Interest,
        successors: &mut Successors,
    ) -> Result<(), Obstacle> {
        let Runner { program, layout, budget, .. } = runner;
        let (sightings, mut held) = (&mut self.sightings, Vec::new());
        let keep_going = || budget.check().map_err(Obstacle::Exhausted);
        let pack = |mut next: Vec<Value>, words: &mut Vec<u64>| {
            if let Some(sorting) = &program.sorting {
                // Machine code packs a state before it is sorted, so the layout must hold both forms.
                if !interest.stored_only {
                    pack(layout, next.clone(), &mut Vec::new())?;
                }
                sorting.sort(&mut next);
            }
            pack(layout, next, words)
                .or_else(|obstacle| if interest.stored_only { Ok(()) } else { Err(obstacle) })
        };
        for (state, words) in states.chunks_exact(layout.width).enumerate() {
            keep_going()?;
            let wanted = |rule| is_wanted(program, rule, interest, &self.has_held);
            let mut lead = None;
            program.apply(&layout.decode(words), wanted, keep_going, |found| {
                held.extend(matches!(found.outcome, Outcome::Holds(_)).then_some(found.rule));
                match (found.outcome, &program.rules[found.rule].purpose, found.delay) {
                    (Outcome::Fault, ..) => sightings.faults.extend(interest.faults.then_some(state)),
                    (Outcome::Outgrows, ..) => sightings.outgrows = true,
                    (Outcome::Holds(next), Purpose::Fire { .. }, _) => {
                        sightings.can_fire[state] = 1;
                        if lead.is_none_or(|lead| program.is_led_to(lead, found.rule)) {
                            pack(next, &mut successors.now)?;
                        }
                    }
                    (_, Purpose::Lead(_), _) => lead = lead.or(Some(found.rule)),
                    (Outcome::Holds(next), Purpose::Tick { .. }, Some(delay)) => {
                        sightings.can_tick[state] = 1;
                        pack(next, successors.after(&delay))?;
                    }
                    (_, Purpose::Goal(goal), _) if interest.goals[*goal] => {
                        sightings.answers.push((*goal, state))
                    }
                    _ => {}
                }
                Ok::<_, Obstacle>(())
            })?;
            held.drain(..).for_each(|rule| self.has_held[rule] = true);
        }
        Ok(())
    }
}

/// Of the successors from `start` on, one for each bit of each mask, drops those that the state's lead excludes.
fn keep_led(
    successors: &mut Vec<u64>,
    start: usize,
    width: usize,
    masks: &[u64],
    leads: &[Option<u32>],
    is_led: impl Fn(u32, usize) -> bool,
) {
    let (mut read, mut kept) = (start, start);
    for (mask, lead) in masks.iter().zip(leads) {
        for bit in bits(*mask) {
            if lead.is_none_or(|lead| is_led(lead, bit)) {
                (0..width).for_each(|word| successors[kept + word] = successors[read + word]);
                kept += width;
            }
            read += width;
        }
    }
    successors.truncate(kept);
}

pub(crate) fn pack(layout: &Layout, state: Vec<Value>, words: &mut Vec<u64>) -> Result<(), Obstacle> {
    if state.iter().filter_map(Value::as_number).any(|number| number.bits() > MAX_NUMBER_BITS) {
        let message = format!("a number has grown past {MAX_NUMBER_BITS} bits");
        return Err(Obstacle::Unsupported(Remark::new(Span::default(), message)));
    }
    if layout.encode(&state, words) { Ok(()) } else { Err(Obstacle::TooWide(state)) }
}

fn is_wanted(program: &Program, rule: usize, interest: Interest, has_held: &[bool]) -> bool {
    match program.rules[rule].purpose {
        Purpose::Fire { .. } | Purpose::Tick { .. } | Purpose::Lead(_) => true,
        _ if interest.goals.is_empty() => false,
        Purpose::Goal(goal) => {
            interest.goals[goal] || (interest.faults && !program.rules[rule].fault.is_false())
        }
        Purpose::Premise(_) | Purpose::Movement => !has_held[rule],
        Purpose::Crossing => false,
    }
}

/// The positions of the bits that are set.
pub(crate) fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
