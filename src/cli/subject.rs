//! The model that a command works on, with the options and the recorded inputs applied.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use polytick::frontends::cafe::{Ots, Witness};
use polytick::frontends::{self, Diagnostics, PROCESSES, Request};
use polytick::ir::script::Script;
use polytick::ir::{Num, Remark, Syntax, System, Trace};
use polytick::record::{Constant, Fields, Inputs, Notation, Recording, Snapshot};
use polytick::verify;

use super::arguments::ModelOptions;
use super::console;

pub struct Subject {
    pub path: PathBuf,
    /// With the start that was asked for.
    pub system: System,
    /// With the model's own start, if that is another.
    declared: Option<System>,
    pub script: Option<Script>,
    pub ots: Option<Arc<Ots>>,
    /// Those of the front end.
    pub warnings: Vec<Remark>,
    /// What a replay needs in order to arrive at the same system.
    pub inputs: Inputs,
    /// The part of every verdict's scope that is the same for all engines.
    scope: Fields,
}

impl Subject {
    pub fn load(options: &ModelOptions) -> Result<Subject, Diagnostics> {
        Subject::load_for(options, &options.properties, Inputs::default())
    }

    /// Loads the model for these properties. The options override what was `recorded` with a trace.
    pub fn load_for(
        options: &ModelOptions,
        properties: &[String],
        recorded: Inputs,
    ) -> Result<Subject, Diagnostics> {
        let inputs = inputs(options, recorded)?;
        let beside_model = |file: &Option<PathBuf>| Some(folder_of(&options.model)?.join(file.as_ref()?));
        let request = Request {
            set: inputs.set.clone().into_iter().collect(),
            any: inputs.any.clone(),
            properties: properties.to_vec(),
            invariants: inputs.invariants.clone(),
            ltl: inputs.ltl.clone(),
            lemmas: options.lemmas.clone().or_else(|| beside_model(&inputs.lemmas)),
            init: inputs.init.clone(),
            config: options.config.clone().or_else(|| beside_model(&inputs.config)),
            labels: inputs.labels.clone(),
        };
        let model = frontends::load(&options.model, &request)?;
        let scope = scope(&model.system, &inputs);
        let mut subject = Subject {
            path: options.model.clone(),
            declared: (model.init.is_some() || inputs.from.is_some()).then(|| model.system.clone()),
            system: model.system,
            script: model.script,
            ots: model.ots,
            warnings: model.warnings,
            inputs,
            scope,
        };
        subject.warnings.iter().for_each(|warning| console::warn(subject.describe(warning)));
        if let Some(init) = &model.init {
            subject.system = verify::start_where(&subject.system, init).map_err(|why| subject.error(why))?;
        }
        if let Some(Snapshot { time, state }) = &subject.inputs.from {
            let time = time.parse::<Num>().map_err(|why| format!("`time`: {why}"));
            let start = time.and_then(|time| subject.notation().read_state(time, state)).map_err(|why| {
                Diagnostics::unplaced(format!("the state to start from does not fit the model: {why}"))
            })?;
            subject.system = verify::start_from(&subject.system, &start);
        }
        Ok(subject)
    }

    pub fn notation(&self) -> Notation<'_> {
        Notation::restarted(self.declared.as_ref().unwrap_or(&self.system), &self.system)
    }

    /// A run of a CafeOBJ specification from its own initial state, as a term.
    pub fn witness(&self, trace: &Trace, property: Option<&str>) -> Option<Witness> {
        self.ots.as_ref().filter(|_| self.declared.is_none())?.witness(&self.system, trace, property)
    }

    /// How the model's language writes conditions.
    pub fn syntax(&self) -> Syntax {
        match self.path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("hy") => Syntax::HyTech,
            Some("pha") => Syntax::Phaver,
            Some("xml") => Syntax::SpaceEx,
            _ => Syntax::Mhots,
        }
    }

    /// An error about the model, to be shown with its source line.
    pub fn error(&self, remark: Remark) -> Diagnostics {
        Diagnostics { sources: self.system.sources.clone(), errors: vec![remark] }
    }

    /// A remark about the model on one line.
    pub fn describe(&self, remark: &Remark) -> String {
        self.system.sources.describe(remark.span, &remark.message)
    }

    /// All that a verdict is limited to: the engine's bounds first.
    pub fn scope_within(&self, bounds: &[(String, String)]) -> Fields {
        let mut scope: Fields = bounds.iter().cloned().collect();
        for (name, value) in &self.scope {
            scope.entry(name.clone()).or_insert_with(|| value.clone());
        }
        scope
    }
}

/// Reads a file of traces, in UTF-8 or in the encoding that its byte order mark names.
pub fn read_recording(path: &Path) -> Result<Recording, Diagnostics> {
    frontends::depend_on(path);
    let bytes = fs::read(path).map_err(|error| error.to_string());
    bytes
        .and_then(|bytes| Recording::parse(&encoding_rs::UTF_8.decode(&bytes).0))
        .map_err(|why| Diagnostics::unplaced(format!("cannot read a trace from `{}`: {why}", path.display())))
}

fn inputs(options: &ModelOptions, mut inputs: Inputs) -> Result<Inputs, Diagnostics> {
    if let Some(path) = &options.from {
        let Recording { inputs: earlier, runs } = read_recording(path)?;
        if runs.len() > 1 {
            console::note(format!(
                "note: `{}` holds {} traces; starting from the first",
                path.display(),
                runs.len()
            ));
        }
        let last = runs.into_iter().next().and_then(|mut run| run.entries.pop());
        inputs.from = last.map(|last| Snapshot { time: last.time, state: last.state });
        inputs.init = None;
        // A state means something only under the constants that it was reached with.
        override_constants(&mut inputs, earlier.set.into_iter().collect(), earlier.any);
        inputs.config = earlier.config.or(inputs.config);
    }
    let processes = options.processes.map(|count| (PROCESSES.to_owned(), count.to_string()));
    override_constants(
        &mut inputs,
        options.set.iter().cloned().chain(processes).collect(),
        options.any.clone(),
    );
    if options.init.is_some() {
        (inputs.init, inputs.from) = (options.init.clone(), None);
    }
    let relative =
        |file: &PathBuf| pathdiff::diff_paths(file.canonicalize().ok()?, folder_of(&options.model)?);
    if let Some(config) = &options.config {
        inputs.config = relative(config);
    }
    if !options.labels.is_empty() {
        inputs.labels = options.labels.iter().map(|label| label.trim().to_owned()).collect();
    }
    if options.has_candidates() {
        inputs.ltl = options.ltl.clone();
        inputs.invariants = options.invariants.clone();
        inputs.lemmas = options.lemmas.as_ref().and_then(relative);
    }
    Ok(inputs)
}

fn override_constants(inputs: &mut Inputs, set: Vec<(String, String)>, any: Vec<String>) {
    inputs.set.retain(|name, _| !any.contains(name));
    inputs.any.retain(|name| !any.contains(name) && set.iter().all(|(given, _)| given != name));
    inputs.set.extend(set);
    inputs.any.extend(any);
}

/// `None` if there is no such model, which loading it reports.
fn folder_of(model: &Path) -> Option<PathBuf> {
    Some(model.canonicalize().ok()?.parent()?.to_owned())
}

fn scope(system: &System, inputs: &Inputs) -> Fields {
    let constants = Notation::new(system).constants().into_iter();
    let named = constants.filter(|c| c.sizes_model || c.value.is_none() || inputs.set.contains_key(&c.name));
    let constants = named.map(|Constant { name, value, .. }| {
        let pinned = || inputs.from.as_ref()?.state.get(&name).cloned();
        let value = value.or_else(pinned).unwrap_or_else(|| "any".into());
        (name, value)
    });
    let init = inputs.init.clone().map(|init| ("init".into(), init));
    let from =
        inputs.from.as_ref().map(|start| ("from".into(), format!("a stored state at time {}", start.time)));
    let mut scope: Fields = constants.chain(init).chain(from).collect();
    // RSL's constants are evaluated away, so the system does not have them.
    for (name, value) in &inputs.set {
        scope.entry(name.clone()).or_insert_with(|| value.clone());
    }
    scope
}
