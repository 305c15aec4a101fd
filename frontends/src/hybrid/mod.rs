//! The formats of other tools for linear hybrid automata. They share a scanner, a parser of
//! conditions and a [`Network`] that becomes the system; each format adds its own declarations.

mod components;
mod expression;
mod hytech;
mod linear;
mod network;
mod overrides;
mod phaver;
mod questions;
mod regions;
mod scanner;
mod spaceex;
mod step;

use std::path::Path;
use std::sync::Arc;

use polytick_ir::script::Script;
use polytick_ir::{Checked, Claim, Property, Remark, Role, Span, Term};

use self::network::Network;
use self::scanner::{Dialect, Scanner};
use crate::diagnostics::fail;
use crate::{Diagnostics, Model, Outcome, Request, file};

pub(crate) use hytech::HYTECH;
pub(crate) use phaver::PHAVER;
pub(crate) use spaceex::SPACEEX;

/// A format, by its expressions and its reader.
pub(crate) struct Format {
    dialect: &'static Dialect,
    read: fn(&Path, &Request, &mut Network) -> Outcome<Analysis>,
}

/// What is asked of a network.
struct Analysis {
    initial: Term,
    forbidden: Vec<(Term, Span)>,
    script: Option<Script>,
    requested: Requested,
}

/// The conditions that come with a request.
struct Requested {
    invariants: Vec<(Term, Span)>,
    init: Option<Term>,
}

impl Format {
    pub(crate) fn load(&self, path: &Path, request: &Request) -> Result<Model, Diagnostics> {
        if request.lemmas.is_some() {
            return Err(Diagnostics::unplaced("`--lemmas` applies to .mhots models; use `--invariant` here"));
        }
        let mut network = Network::default();
        let model = network
            .read_overrides(request, self.dialect)
            .and_then(|()| (self.read)(path, request, &mut network))
            .and_then(|analysis| network.finish(analysis, path));
        model.map_err(|error| Diagnostics { sources: network.system.sources, errors: vec![error] })
    }
}

fn unplaced(message: String) -> Remark {
    Remark::new(Span::default(), message)
}

fn no_automaton<T>(path: &Path) -> Outcome<T> {
    fail(Span::default(), format!("`{}` declares no automaton", path.display()))
}

/// Properties named `stem`, `stem2` and so on, which claim that their conditions always hold.
fn always(stem: &str, conditions: impl IntoIterator<Item = (Term, Span)>) -> Vec<Property> {
    let property = |((condition, span), number): ((Term, Span), usize)| Property {
        name: if number == 1 { stem.into() } else { format!("{stem}{number}") },
        claim: Claim::Always { condition: condition.into(), premise: None },
        span,
    };
    conditions.into_iter().zip(1..).map(property).collect()
}

impl Network {
    /// Adds a text to the sources, and gives it with its span.
    fn register(&mut self, name: &str, text: &str) -> Outcome<(Arc<str>, Span)> {
        let whole = file::register(&mut self.system.sources, name, text).map_err(unplaced)?;
        Ok((self.system.sources.get(whole).map(|source| source.text.clone()).unwrap_or_default(), whole))
    }

    fn open(&mut self, path: &Path) -> Outcome<(Arc<str>, Span)> {
        self.register(&path.display().to_string(), &file::read(path).map_err(unplaced)?)
    }

    /// Reads all of the text of an option by a rule.
    fn read_option<T>(
        &mut self,
        option: &str,
        text: &str,
        dialect: &'static Dialect,
        rule: impl FnOnce(&mut Scanner, &mut Network) -> Outcome<T>,
    ) -> Outcome<T> {
        let (text, whole) = self.register(option, text)?;
        let mut scanner = Scanner::new(dialect, &text, whole);
        let value = rule(&mut scanner, self)?;
        scanner.expect_end()?;
        Ok(value)
    }

    /// Reads the conditions of a request by a format's rule for sets of states.
    fn read_requested(
        &mut self,
        request: &Request,
        dialect: &'static Dialect,
        mut rule: impl FnMut(&mut Scanner, &mut Network) -> Outcome<Term>,
    ) -> Outcome<Requested> {
        let mut read = |option: &str, text: &String| {
            self.read_option(option, text, dialect, |scanner, network| {
                Ok((rule(scanner, network)?, scanner.span_from(0)))
            })
        };
        let invariants =
            request.invariants.iter().map(|text| read("--invariant", text)).collect::<Outcome<_>>()?;
        let init = request.init.as_ref().map(|text| read("--init", text)).transpose()?;
        Ok(Requested { invariants, init: init.map(|(condition, _)| condition) })
    }

    fn finish(&mut self, analysis: Analysis, path: &Path) -> Outcome<Model> {
        let Analysis { initial, forbidden, mut script, requested } = analysis;
        script.iter_mut().for_each(|script| self.override_start(script, initial));
        self.start_in(initial, script.is_some())?;
        self.build_components();
        let mut system = std::mem::take(&mut self.system);
        system.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        system.properties = if requested.invariants.is_empty() {
            always("forbidden", forbidden.into_iter().map(|(bad, span)| (!bad, span)))
        } else {
            always("invariant", requested.invariants)
        };
        Ok(Model { init: requested.init.map(Checked::from), script, ..Model::of(system) })
    }

    /// Turns an initial condition into initial values, assumptions and a remainder. A script may
    /// look at any value of a parameter, so with one the condition binds only the initial states.
    fn start_in(&mut self, initial: Term, has_script: bool) -> Outcome<()> {
        let initial = if has_script {
            self.apply_overrides()?;
            self.without_overridden(initial)
        } else {
            self.fix_constants(initial)?
        };
        let system = &mut self.system;
        for machine in self.machines.iter().filter(|machine| machine.locations.len() == 1) {
            if let Some(id) = machine.variable().as_var() {
                system.variables[id.index()].initial = Some(Term::int(0).into());
            }
        }
        for part in initial.conjuncts() {
            let read = Term::variables([part]);
            let is_about_constants = read.iter().all(|id| system.variable(*id).role == Role::Constant);
            match overrides::fixing(part) {
                _ if is_about_constants && !has_script && !read.is_empty() => {
                    system.assumptions.push(part.into())
                }
                Some((id, value)) if !is_about_constants && system.variable(id).initial.is_none() => {
                    system.variables[id.index()].initial = Some(value.into());
                }
                _ => system.initial.push(part.into()),
            }
        }
        Ok(())
    }
}
