//! A search as bytes, and back, on any number of threads.

use std::io::{self, Read, Write};

use super::{Explorer, Job, Runs, Table, Task};
use crate::archive::{
    read_each, read_number, read_word, read_words, write_each, write_number, write_word, write_words,
};
use crate::{Budget, History, Visited};

impl Explorer<'_> {
    /// Writes all that the search holds. It may be anywhere in a level.
    pub fn save(&self, out: &mut dyn Write) -> io::Result<()> {
        let counts =
            [self.width as u64, self.depth, self.states(), self.transitions(), self.passed_bound().into()];
        counts.into_iter().try_for_each(|count| write_word(out, count))?;
        write_number(out, &self.time)?;
        self.tables.iter().try_for_each(|table| table.save(out))?;
        write_each(out, &self.tasks, |out, task| {
            let job = match task.job {
                Job::Admit(table) => table as u64,
                Job::Expand(ahead) => 2 + u64::from(ahead),
            };
            write_word(out, job)?;
            write_words(out, &task.states)
        })?;
        write_each(out, self.lanes.iter().flat_map(|lane| &lane.next_level.0), |out, run| {
            write_words(out, run)
        })?;
        let later = self.lanes.iter().flat_map(|lane| &lane.later).chain(&self.later);
        write_each(out, later, |out, (time, runs)| {
            write_number(out, time)?;
            write_each(out, &runs.0, |out, run| write_words(out, run))
        })?;
        write_each(out, &self.history, |out, history| {
            write_words(out, &history.words)?;
            write_each(out, &history.levels, |out, first| write_word(out, *first as u64))?;
            write_each(out, &history.layers, |out, (time, first)| {
                write_number(out, time)?;
                write_word(out, *first as u64)
            })
        })
    }

    /// Makes a new search the one that [`Explorer::save`] wrote, whose plan it must have. The level is then
    /// still to be [finished](Explorer::finish_level).
    pub fn load(&mut self, input: &mut dyn Read) -> io::Result<()> {
        let (budget, lane) = (self.budget, &mut self.lanes[0]);
        (self.width, self.depth) = (read_word(input)? as usize, read_word(input)?);
        (lane.states, lane.transitions) = (read_word(input)?, read_word(input)?);
        lane.passed_bound = read_word(input)? != 0;
        self.time = read_number(input)?;
        self.tables = [Visited::load(input, budget)?, Visited::load(input, budget)?];
        self.tasks = read_each(input, |input| {
            let job = match read_word(input)? {
                0 => Job::Admit(Table::Current),
                1 => Job::Admit(Table::Upcoming),
                other => Job::Expand((other - 2) as u32),
            };
            Ok(Task { job, states: read_words(input, budget)? })
        })?;
        lane.next_level = read_runs(input, budget)?;
        self.later.clear();
        for (time, mut runs) in
            read_each(input, |input| Ok((read_number(input)?, read_runs(input, budget)?)))?
        {
            self.later.entry(time).or_default().0.append(&mut runs.0);
        }
        let history = |input: &mut dyn Read| {
            Ok(History {
                width: self.width,
                words: read_words(input, budget)?,
                levels: read_each(input, |input| Ok(read_word(input)? as usize))?,
                layers: read_each(input, |input| Ok((read_number(input)?, read_word(input)? as usize)))?,
            })
        };
        self.history = read_each(input, history)?.pop();
        Ok(())
    }
}

fn read_runs(input: &mut dyn Read, budget: &Budget) -> io::Result<Runs> {
    read_each(input, |input| read_words(input, budget)).map(Runs)
}
