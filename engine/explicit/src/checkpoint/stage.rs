//! Which search a checkpoint belongs to, and which of its passes.

use std::hash::{Hash, Hasher};
use std::io;

use polytick_ir::System;
use xxhash_rust::xxh3::Xxh3;

use super::stored_fields;
use crate::program::Program;
use crate::{Goal, Job};

/// The model and the options of a search.
#[derive(Clone)]
pub(crate) struct Identity {
    version: String,
    texts: u64,
    /// Each option that decides what is searched, with its value.
    options: Vec<(String, String)>,
}

/// What is settled when a pass starts.
pub(crate) struct Stage {
    pub(crate) identity: Identity,
    /// Whether time dominance is still allowed.
    pub(crate) may_dominate: bool,
    pub(crate) room: usize,
    /// What earlier passes found.
    pub(crate) goals: Vec<Goal>,
    /// The [`Program::digest`].
    pub(crate) program: u64,
}

stored_fields!(Identity: version, texts, options);
stored_fields!(Stage: identity, may_dominate, room, goals, program);

/// The same in every run.
pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Identity {
    pub(crate) fn of(system: &System, job: &Job) -> Identity {
        let list = |names: Vec<&str>| if names.is_empty() { "none".into() } else { names.join(", ") };
        let properties = system.properties.iter().enumerate();
        let open = properties.filter(|(at, _)| job.answered.get(*at) != Some(&true));
        let options = [
            ("properties", list(open.map(|(_, property)| property.name.as_str()).collect())),
            ("step", job.step.to_string()),
            ("time bound", job.before.as_ref().map_or("none".into(), ToString::to_string)),
            ("solutions", job.solutions.to_string()),
            ("reductions", list(job.reductions.names())),
            ("search for faults", if job.insist_on_well_defined { "whole" } else { "partial" }.into()),
        ];
        Identity {
            version: env!("CARGO_PKG_VERSION").into(),
            texts: digest(system.sources.iter().map(|source| &source.text).collect::<Vec<_>>()),
            options: options.into_iter().map(|(name, value)| (name.into(), value)).collect(),
        }
    }

    /// Whether this search may go on from a checkpoint of the other.
    pub(crate) fn admits(&self, saved: &Identity) -> io::Result<()> {
        let mut options = saved.options.iter().zip(&self.options);
        Err(io::Error::other(if saved.version != self.version {
            format!("polytick {} wrote it, and this is {}", saved.version, self.version)
        } else if saved.texts != self.texts {
            "it is of another model, or the model, a constant or a candidate has changed".into()
        } else if let Some(((name, then), (_, now))) = options.find(|(then, now)| then != now) {
            format!("it has other options ({name}: {then}; now {now})")
        } else {
            return Ok(());
        }))
    }
}

impl Program<'_> {
    /// Differs between programs whose states mean different things.
    pub(crate) fn digest(&self) -> u64 {
        let rules =
            self.rules.iter().map(|rule| (rule.guard, &rule.updates, rule.fault, rule.outgrows, rule.ways()));
        let rules: Vec<_> = rules.collect();
        digest((&self.variables, &self.initial, &self.system.start_time, rules, self.reductions.names()))
    }
}
