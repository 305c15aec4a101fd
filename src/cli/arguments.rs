//! The commands and their options. The doc comments are the help text.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand, ValueEnum};
use polytick::campaign::{AS_JOB, slurm};
use polytick::ir::Num;
use polytick::verify::{Budget, Checkpoint, Engine, Reduction, Settings, StepSize};

use super::console;
use super::report::ReportFile;

const EXIT_STATUS: &str = "Exit status: 1 if anything is violated; else 3 if anything is unknown, or bounded by \
    a scope that was not asked for; else 0. An error in the input or the call gives 2.";

const REACH_STATUS: &str = "Exit status: 1 if a fault is reachable; else 3 unless it has the whole set; else 0. \
    An error in the input or the call gives 2.";

const CAMPAIGN_STATUS: &str = "Exit status: with expectations, 1 if one is not met; without, 1 if anything is \
    violated. Else 2 if a job was refused, and 3 if one crashed, is missing or, without expectations, is undecided.";

/// A model checker for concurrent systems with discrete and continuous behaviour.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUS)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object in place of text
    #[arg(long, global = true, help_heading = "Limits and output")]
    pub json: bool,
    /// End with what is known after this long [default: no limit]
    #[arg(long, global = true, help_heading = "Limits and output", value_name = "SECONDS")]
    #[arg(value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    /// End with what is known at this size, such as 512MiB or 4G [default: most of what is free]
    #[arg(long, global = true, help_heading = "Limits and output", value_name = "SIZE", value_parser = bytes)]
    pub memory: Option<u64>,
    #[arg(long = AS_JOB, global = true, hide = true)]
    pub as_job: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Decide the properties of a model
    #[command(after_help = EXIT_STATUS)]
    Check(Check),
    /// Prove the properties by induction, finding the lemmas that they need
    #[command(after_help = EXIT_STATUS)]
    Prove(Prove),
    /// Compute the reachable set: its size, or its projection
    #[command(after_help = REACH_STATUS)]
    Reach(Reach),
    /// Follow one run: random, scripted, or stepped by hand
    Simulate(Simulate),
    /// Run stored traces again on the reference interpreter
    Replay(Replay),
    /// Write the model and its properties for another tool
    Export(Export),
    /// Run the jobs of a campaign file, or those that are still missing
    #[command(after_help = CAMPAIGN_STATUS)]
    Campaign(Campaign),
    #[command(name = slurm::TASK_COMMAND, hide = true)]
    CampaignTask { array: PathBuf, index: usize },
    /// List the changed verdicts and slow-downs between two campaigns
    #[command(after_help = "Exit status: 1 if a verdict has changed or a job is slower; else 0.")]
    Compare(Compare),
    /// Write the example models into a folder
    Examples {
        #[arg(default_value = "polytick-examples")]
        folder: PathBuf,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
}

/// The model, and what is changed about it or asked of it.
#[derive(Args)]
pub struct ModelOptions {
    /// The model: a .mhots, CafeOBJ .cafe, RSL .rsl, CSP-OZ-DC .cod, TChecker .tck, SpaceEx .xml, PHAVer .pha, HyTech .hy or Horn-clause .smt2 file
    pub model: PathBuf,
    /// The query of a SpaceEx or PHAVer model; its bad set is the property `forbidden`
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The labels of a TChecker model that must never hold at once, as the property `forbidden`
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub labels: Vec<String>,
    /// Only this property, which may be deadlock_free or timelock_free (repeatable)
    #[arg(long = "property", value_name = "NAME")]
    pub properties: Vec<String>,
    /// A candidate in place of the model's properties (repeatable)
    #[arg(long = "invariant", value_name = "EXPR", allow_hyphen_values = true)]
    pub invariants: Vec<String>,
    /// A formula of LTL in place of the model's properties (repeatable)
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    pub ltl: Vec<String>,
    /// A file of named candidates in place of the model's properties
    #[arg(long, value_name = "FILE")]
    pub lemmas: Option<PathBuf>,
    /// Start where this holds; what it does not mention keeps its initial value
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub init: Option<String>,
    /// Start from the last state of a stored trace
    #[arg(long, value_name = "TRACE.json", conflicts_with = "init")]
    pub from: Option<PathBuf>,
    /// Override a constant (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Treat a constant as arbitrary (repeatable)
    #[arg(long, value_name = "NAME")]
    pub any: Vec<String>,
    /// The number of processes of a CafeOBJ specification [default: any]
    #[arg(long, value_name = "N")]
    pub processes: Option<NonZeroUsize>,
}

impl ModelOptions {
    /// Whether anything is asked in place of the model's properties.
    pub fn has_candidates(&self) -> bool {
        !self.invariants.is_empty() || !self.ltl.is_empty() || self.lemmas.is_some()
    }
}

/// How time is sampled.
#[derive(Args)]
pub struct Sampling {
    /// Sample time in steps of Q, or with `max` up to the next change of a condition
    #[arg(long, value_name = "Q|max", value_parser = step_size, allow_negative_numbers = true)]
    pub step: Option<StepSize>,
    /// Only the states earlier than T; the step defaults to 1
    #[arg(long, value_name = "T", value_parser = positive, allow_negative_numbers = true)]
    pub before: Option<Num>,
}

/// How states are searched.
#[derive(Args)]
pub struct Search {
    #[command(flatten)]
    sampling: Sampling,
    /// Which engine searches; --step and --before select the explicit one
    #[arg(long, value_enum, default_value_t = EngineName::Auto)]
    engine: EngineName,
    /// Use no reductions, so that the count of states is exact
    #[arg(long)]
    no_reduce: bool,
    /// Do without these reductions, such as symmetry,partial-order
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = Reduction::NAMED.map(|(_, name)| name))]
    without: Vec<String>,
    /// Enumerate states, save the search in this file, and go on from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The least time between two checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds, requires = "checkpoint")]
    checkpoint_every: Duration,
    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Search {
    pub fn settings(self, properties: Vec<String>, hunt: Option<u64>, budget: &Budget) -> Settings {
        let checkpoint = |path| Checkpoint::new(path, self.checkpoint_every, |line| console::note(line));
        Settings {
            properties,
            engine: match self.engine {
                EngineName::Auto if self.checkpoint.is_some() || hunt.is_some() => Engine::Explicit,
                engine => engine.into(),
            },
            checkpoint: self.checkpoint.map(checkpoint).map(Arc::new),
            hunt,
            step: self.sampling.step,
            before: self.sampling.before,
            reduce: !self.no_reduce,
            reductions: Reduction::NAMED
                .iter()
                .filter(|(_, name)| self.without.iter().all(|it| it != name))
                .map(|(it, _)| *it)
                .collect(),
            ..on_threads(self.threads, budget)
        }
    }
}

/// The default settings, within these limits.
pub fn on_threads(threads: Option<NonZeroUsize>, budget: &Budget) -> Settings {
    let usual = Settings::within(budget.clone());
    Settings { threads: threads.unwrap_or(usual.threads), ..usual }
}

/// What confirms a proof.
#[derive(Args)]
pub struct Confirmation {
    /// Write each proof into this folder, as SMT-LIB for another solver to check
    #[arg(long, value_name = "DIR")]
    pub certificate: Option<PathBuf>,
    /// Have this SMT solver confirm the obligations, in place of the embedded one
    #[arg(long, value_name = "NAME", value_parser = ["z3", "cvc5"])]
    pub solver: Option<String>,
}

#[derive(Args)]
pub struct Prove {
    #[command(flatten)]
    pub model: ModelOptions,
    /// Add no lemmas: ask whether the stated ones are inductive as written
    #[arg(long)]
    pub no_infer: bool,
    /// Take this lemma on trust; verdicts that need it say so (repeatable)
    #[arg(long, value_name = "NAME")]
    pub assume: Vec<String>,
    /// Write the proofs of a .cafe model as passages for CafeOBJ to reduce
    #[arg(long, value_name = "FILE.cafe")]
    pub proof_score: Option<PathBuf>,
    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub confirmation: Confirmation,
    #[command(flatten)]
    pub report: ReportFile,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub model: ModelOptions,
    /// The format to write
    #[arg(long, value_enum, value_name = "FORMAT")]
    pub to: Format,
    #[command(flatten)]
    pub sampling: Sampling,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// Linear Horn clauses, in the SMT-LIB of CHC-COMP
    Chc,
    /// Modules and searches for Real-Time Maude
    Rtmaude,
    /// The same for plain Maude, with time steps of one length
    Maude,
    /// The automata, and the modes of processes, for Graphviz
    Dot,
}

#[derive(Args)]
pub struct Campaign {
    /// The campaign file
    #[arg(value_name = "FILE.toml")]
    pub file: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    pub out: Option<PathBuf>,
    /// List the jobs, and run none
    #[arg(long)]
    pub dry_run: bool,
    /// The most threads that all jobs use together [default: all cores]
    #[arg(long, value_name = "N", conflicts_with = "slurm")]
    pub threads: Option<NonZeroUsize>,
    /// Submit the jobs to Slurm, and wait for them
    #[arg(long)]
    pub slurm: bool,
    /// Pass an option to sbatch, as in --sbatch=--partition=long (repeatable)
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    pub sbatch: Vec<String>,
}

#[derive(Args)]
pub struct Compare {
    /// The folder of the earlier campaign
    pub old: PathBuf,
    /// The folder of the later one
    pub new: PathBuf,
    /// A job is slower or faster if its time changes by this factor
    #[arg(long, value_name = "X", default_value_t = 1.25, value_parser = factor)]
    pub factor: f64,
    /// And by at least this long
    #[arg(long, value_name = "SECONDS", default_value = "0.05", value_parser = seconds)]
    pub noise: Duration,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub search: Search,
    /// Find up to N traces for each property
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN)]
    pub solutions: NonZeroUsize,
    /// The most steps that --engine bmc unrolls [default: no limit]
    #[arg(long, value_name = "K")]
    pub depth: Option<u64>,
    /// Look for violations by randomised searches in fixed memory; proves nothing
    #[arg(long, conflicts_with_all = ["checkpoint", "solutions", "certificate"])]
    pub hunt: bool,
    /// Decides the random choices of --hunt
    #[arg(long, value_name = "N", default_value_t = 0, requires = "hunt")]
    pub seed: u64,
    #[command(flatten)]
    pub confirmation: Confirmation,
    #[command(flatten)]
    pub report: ReportFile,
}

#[derive(Args)]
pub struct Reach {
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub search: Search,
    /// Print the set's projection onto these variables, such as x,y
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    pub onto: Vec<String>,
    #[command(flatten)]
    pub report: ReportFile,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum EngineName {
    /// Those that suit the model; ends on its own
    Auto,
    /// Enumeration of untimed or time-sampled states
    Explicit,
    /// Polyhedral regions, in dense time
    Regions,
    /// IC3, k-induction and unrolling, on the embedded solver
    Cegar,
    /// Unrolling, up to --depth steps
    Bmc,
}

impl From<EngineName> for Engine {
    fn from(name: EngineName) -> Engine {
        match name {
            EngineName::Auto => Engine::Auto,
            EngineName::Explicit => Engine::Explicit,
            EngineName::Regions => Engine::Regions,
            EngineName::Cegar => Engine::Cegar,
            EngineName::Bmc => Engine::Bmc,
        }
    }
}

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub sampling: Sampling,
    /// Take these steps first, such as 'enter(0); tick(4); press(0, brake)'
    #[arg(long, value_name = "STEPS")]
    pub script: Option<String>,
    /// Then take this many random steps [default: 100; 10000 with --before; 0 with --script or --interactive]
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    /// Then take steps by hand
    #[arg(long)]
    pub interactive: bool,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Also write the run as CSV
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    #[command(flatten)]
    pub report: ReportFile,
}

impl Simulate {
    /// Whether any option is given that only a run can follow.
    pub fn asks_for_a_run(&self) -> bool {
        let Simulate { model, sampling, script, steps, interactive, seed, csv, report } = self;
        let ModelOptions { properties, invariants, ltl, set, any, init, from, lemmas, processes, .. } = model;
        let changes_model = properties.len() + invariants.len() + ltl.len() + set.len() + any.len() > 0;
        let names_file = [csv, &report.path, from, lemmas].iter().any(|file| file.is_some());
        let samples = sampling.step.is_some() || sampling.before.is_some();
        let takes_steps = script.is_some() || steps.is_some() || *interactive || *seed != 0;
        changes_model || init.is_some() || processes.is_some() || names_file || samples || takes_steps
    }
}

#[derive(Args)]
pub struct Replay {
    #[command(flatten)]
    pub model: ModelOptions,
    /// The output of `check --json` or `simulate --json`, one result of it, or one trace
    #[arg(value_name = "TRACE.json")]
    pub trace: PathBuf,
    #[command(flatten)]
    pub report: ReportFile,
}

fn positive(text: &str) -> Result<Num, String> {
    let number = text.parse::<Num>().map_err(|error| error.to_string())?;
    if number.is_positive() { Ok(number) } else { Err("it must be above zero".into()) }
}

fn factor(text: &str) -> Result<f64, String> {
    Some(positive(text)?.to_f64()).filter(|factor| *factor > 1.0).ok_or_else(|| "it must be above 1".into())
}

fn step_size(text: &str) -> Result<StepSize, String> {
    if text == "max" { Ok(StepSize::Max) } else { positive(text).map(StepSize::Fixed) }
}

fn seconds(text: &str) -> Result<Duration, String> {
    Ok(Duration::try_from_secs_f64(positive(text)?.to_f64()).unwrap_or(Duration::MAX))
}

fn bytes(text: &str) -> Result<u64, String> {
    let size = text.parse::<ByteSize>().ok().map(|size| size.as_u64()).filter(|bytes| *bytes > 0);
    size.ok_or_else(|| "expected a size such as 512MiB or 4G".into())
}

fn name(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        Err("expected the name of a variable".into())
    } else {
        Ok(text.trim().into())
    }
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as N=3")?;
    Ok((name.trim().into(), value.trim().into()))
}
