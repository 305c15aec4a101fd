//! A pass into its checkpoint, and out of it.
//!
//! A pass is saved inside a level, before the answers of that level are collected. So what it does next is
//! the same whether or not it was stopped.

use std::io::{self, Read, Write};
use std::time::Instant;

use polytick_ir::{Remark, Span, Value};
use polytick_search::{Exhausted, Explorer};

use super::{Answer, Break, Pass, Schedule};
use crate::Ending;
use crate::checkpoint::{Stage, Stored, stored_fields};
use crate::worker::Notes;

/// The part of a pass in a checkpoint.
#[derive(Default)]
pub(crate) struct Saving {
    /// `None` if nothing is to be saved, or nothing more.
    pub(crate) stage: Option<Stage>,
    /// The rest of the file to go on from.
    pub(crate) saved: Option<Box<dyn Read>>,
    /// Why the last state of the pass is not in the file.
    pub(crate) failure: Option<Remark>,
}

stored_fields!(Answer: goal, level, values);
stored_fields!(Schedule: keep_history_until, traced_at, give_up_at);

fn flags(notes: &mut Notes) -> impl Iterator<Item = &mut bool> {
    let Notes { stepper, deadlock, timelock, outgrown, .. } = notes;
    let locks = [&mut deadlock.found, &mut deadlock.suspected, &mut timelock.found, &mut timelock.suspected];
    stepper.has_held.iter_mut().chain(locks).chain([outgrown])
}

impl Pass<'_, '_> {
    /// Saves the pass, which then goes on even if that fails.
    pub(super) fn save(&mut self, explorer: &Explorer) {
        let (Some(checkpoint), started) = (self.job.checkpoint, Instant::now()) else { return };
        if let Some(Err(why)) = self.write(explorer) {
            checkpoint.notify(&format!("warning: {why}"));
        }
        self.orders.pause_at = checkpoint.due(started.elapsed());
    }

    /// Saves the pass for the last time, since what follows depends on the budget having run out.
    pub(super) fn save_last(&mut self, explorer: &Explorer) {
        match (self.write(explorer), self.job.checkpoint) {
            (Some(Err(why)), _) => self.saving.failure = Some(Remark::new(Span::default(), why)),
            (Some(Ok(())), Some(checkpoint)) => checkpoint.notify(&format!(
                "saved {} states in `{}`; the same command goes on from there",
                explorer.states(),
                checkpoint.path().display()
            )),
            _ => {}
        }
        self.saving.stage = None;
    }

    fn write(&mut self, explorer: &Explorer) -> Option<Result<(), String>> {
        let (checkpoint, stage) = self.job.checkpoint.zip(self.saving.stage.as_ref())?;
        let mut seen: Vec<bool> = flags(&mut self.notes[0]).map(|flag| *flag).collect();
        for notes in &mut self.notes {
            seen.iter_mut().zip(flags(notes)).for_each(|(seen, flag)| *seen |= *flag);
        }
        let sighted = |goal: usize| self.notes.iter().flat_map(move |notes| &notes.answers[goal]).cloned();
        let sighted: Vec<Vec<_>> = (0..self.goals.len()).map(|goal| sighted(goal).collect()).collect();
        Some(checkpoint.write(|out: &mut dyn Write| {
            stage.put(out)?;
            self.goals.put(out)?;
            self.untraced.put(out)?;
            self.schedule.put(out)?;
            self.orders.open.put(out)?;
            ((self.orders.warm_up, self.orders.pause_if_outgrown), (seen, sighted)).put(out)?;
            self.runner.layout.save(out)?;
            explorer.save(out)
        }))
    }

    /// Goes on from the checkpoint, and says whether there is one.
    pub(super) fn resume(&mut self, explorer: &mut Explorer) -> Result<bool, Break> {
        let Some((checkpoint, mut input)) = self.job.checkpoint.zip(self.saving.saved.take()) else {
            return Ok(false);
        };
        if let Err(error) = self.read(explorer, &mut input) {
            // The file stays as it is, and nothing is known.
            (self.saving.stage, self.untraced) = (None, Vec::new());
            return Err(match error.downcast::<Exhausted>() {
                Ok(exhausted) => exhausted.into(),
                Err(why) => {
                    Break::End(Ending::Unsupported(Remark::new(Span::default(), checkpoint.refusal(why))))
                }
            });
        }
        let path = checkpoint.path().display();
        checkpoint.notify(&format!("going on from {} states in `{path}`", explorer.states()));
        self.compile();
        self.orders.pause_at = checkpoint.due(Default::default());
        Ok(true)
    }

    fn read(&mut self, explorer: &mut Explorer, input: &mut dyn Read) -> io::Result<()> {
        self.goals = Stored::get(input)?;
        for (position, goal) in self.goals.iter().enumerate() {
            if goal.traces.len() == self.job.solutions {
                (self.listener)(position, &goal.traces);
            }
        }
        (self.untraced, self.schedule) = (Stored::get(input)?, Stored::get(input)?);
        self.orders.open = Stored::get(input)?;
        (self.orders.warm_up, self.orders.pause_if_outgrown) = Stored::get(input)?;
        let (seen, sighted): (Vec<bool>, Vec<Vec<Vec<Value>>>) = Stored::get(input)?;
        flags(&mut self.notes[0]).zip(seen).for_each(|(flag, seen)| *flag = seen);
        self.notes[0].answers = sighted.into_iter().map(FromIterator::from_iter).collect();
        self.runner.layout = self.runner.layout.load(input)?;
        explorer.load(input)
    }
}
