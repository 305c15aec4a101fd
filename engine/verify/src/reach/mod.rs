//! The reachable set of a system: its size, and its projection onto some variables.

mod enumerated;
pub(crate) mod picture;
mod symbolic;
pub(crate) mod synthesis;
mod zones;

use std::time::{Duration, Instant};

use polytick_ir::script::Script;
use polytick_ir::{Claim, Property, Remark, Role, Span, Syntax, System};
use polytick_symbolic::Failure;

pub(crate) use self::symbolic::lines;
pub(crate) use self::symbolic::{may_fault, size_of};
use crate::allowance::Allowance;
use crate::{Engine, Report, Settings, Transcript, script};

const ALLOWANCE: Allowance = Allowance { usual: Duration::from_secs(60), share: 1.0 };

/// What is asked of [`reach`], besides the settings.
#[derive(Clone, Debug, Default)]
pub struct Query<'a> {
    /// The variables to project the set onto, by name. A name may stand for all parts of a variable.
    pub onto: Vec<String>,
    /// The model's script, which is run first.
    pub script: Option<&'a Script>,
    /// How conditions are written.
    pub syntax: Syntax,
}

/// What [`reach`] found.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The size of the set; and `well_defined`, if that is violated or unknown.
    pub report: Report,
    /// The engine that searched.
    pub engine: &'static str,
    /// The limits of the search, such as `step` and `before`, by name.
    pub scope: Vec<(String, String)>,
    /// Why this is not the whole set within the limits that were asked for, and how far it got.
    pub incomplete: Option<Remark>,
    /// The convex conditions whose union is the projection, if one was asked for and the set is whole.
    pub projection: Option<Vec<String>>,
    /// In a model with symbolic parameters, for each property by name: exactly the values for which it
    /// has a trace, as a condition; or why that is not known.
    pub parameters: Vec<(String, Result<String, Remark>)>,
    /// What the script printed.
    pub transcript: Option<Transcript>,
}

impl Reach {
    /// 1 if a fault is reachable; else 3 if anything that was asked for is missing; else 0.
    pub fn exit_status(&self) -> u8 {
        let is_open = self.incomplete.is_some()
            || self.parameters.iter().any(|(_, values)| values.is_err())
            || self.transcript.as_ref().is_some_and(|transcript| transcript.stopped.is_some());
        match self.report.exit_status() {
            0 if is_open => 3,
            status => status,
        }
    }
}

/// Computes the reachable set, by regions where the model allows. Without a time-out, each search
/// ends after a minute at most. An error is one in the model, the query or the settings.
pub fn reach(system: &System, query: &Query, settings: &Settings) -> Result<Reach, Remark> {
    let started = Instant::now();
    crate::validate(system, settings)?;
    let mut asked = crate::selected_of_states(system, &settings.properties)?;
    if !matches!(settings.engine, Engine::Auto | Engine::Explicit | Engine::Regions) {
        return Err(Remark::new(
            Span::default(),
            "only the explicit engine and regions compute reachable sets",
        ));
    }
    let is_enumerated = is_enumerated(settings);
    if is_enumerated && !query.onto.is_empty() {
        let message = "a projection needs regions, which take no step, no time bound and no other engine";
        return Err(Remark::new(Span::default(), message));
    }
    let well_defined =
        asked.extract_if(.., |property| matches!(property.claim, Claim::WellDefined)).collect();
    let plain = System { properties: well_defined, ..system.clone() };
    asked.retain(|property: &Property| property.condition().is_some() && !is_enumerated);

    let (mut transcript, mut found) = (None, None);
    if let Some(script) = query.script {
        let reuse = |whole: script::Whole| {
            (!is_enumerated).then(|| symbolic::describe(&plain, whole.space, &whole.reached, query, settings))
        };
        let (printed, reused) = script::run(system, script, query.syntax, settings, reuse)?;
        (transcript, found) = (Some(printed), reused.flatten().transpose()?);
        // The script says what is wanted of the parameters.
        asked.clear();
    }
    let parameters = synthesis::each(&System { properties: asked, ..system.clone() }, query.syntax, settings);
    let mut found = match found {
        Some(found) => found,
        None if is_enumerated => enumerated::search(&plain, settings)?,
        None => by_regions_if_possible(&plain, query, settings)?,
    };
    found.report.stats.seconds = started.elapsed().as_secs_f64();
    Ok(Reach { parameters, transcript, ..found })
}

fn is_enumerated(settings: &Settings) -> bool {
    settings.engine == Engine::Explicit || settings.step.is_some() || settings.before.is_some()
}

fn by_regions_if_possible(system: &System, query: &Query, settings: &Settings) -> Result<Reach, Remark> {
    if query.onto.is_empty()
        && let Some(found) = zones::search(system, settings)
    {
        return Ok(found);
    }
    let may_enumerate = settings.engine == Engine::Auto && query.onto.is_empty();
    match symbolic::search(system, query, settings, may_enumerate) {
        Ok(Some(found)) => Ok(found),
        Ok(None) => enumerated::search(system, settings),
        Err(Failure::Invalid(remark)) => Err(remark),
        Err(Failure::Unsupported(why)) if may_enumerate => {
            let mut found = enumerated::search(system, settings)?;
            found.report.warnings.extend(found.incomplete.is_some().then_some(why));
            Ok(found)
        }
        Err(failure) => Ok(symbolic::nothing(failure, settings)),
    }
}

/// The names of the constants that have no value.
fn parameter_names(system: &System) -> Vec<String> {
    let open = system
        .variables
        .iter()
        .filter(|variable| variable.role == Role::Constant && variable.initial.is_none());
    open.map(|variable| variable.full_name()).collect()
}
