//! Expands a campaign file into its jobs.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Command;
use indexmap::IndexMap;
use polytick_frontends::{Diagnostics, read_text};
use polytick_ir::{Remark, Sources};
use serde::{Deserialize, Serialize};
use toml::de::DeTable;

use crate::options::{Options, Value, fail, items, table, text, values};
use crate::supervision::digest;
use crate::sweep::{Expectations, Sweep};
use crate::{JobSettings, cannot};

pub(crate) const MOST_JOBS: usize = 1_000_000;
/// The keys of a job that are not options.
pub(crate) const KEYS: [&str; 8] = ["name", "command", "model", "sweep", "grow", "repeats", "expect", "at"];
const LIMITS: [&str; 2] = ["--timeout=", "--memory="];
const OUTPUTS: [&str; 4] = ["--report=", "--certificate=", "--proof-score=", "--checkpoint="];

/// The jobs of a campaign file.
pub struct Plan {
    /// The folder of the file, in which the jobs run.
    pub folder: PathBuf,
    /// In the order of the file.
    pub jobs: Vec<Job>,
}

/// One process to run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    /// What it is asked.
    pub settings: JobSettings,
    /// The `id` of the next smaller job of its sweep, which must end within its limits first.
    pub after: Option<String>,
}

/// The keys of a `[[job]]` and the file's defaults, each with its place.
type Keys<'a> = IndexMap<String, (std::ops::Range<usize>, &'a Value<'a>)>;

impl Plan {
    /// Reads a campaign file. Each job is tried against `program`, the definition of the command line.
    pub fn read(path: &Path, mut program: Command) -> Result<Plan, Diagnostics> {
        let unreadable = |why: String| Diagnostics::unplaced(cannot("read", path, why));
        let content = read_text(path).map_err(unreadable)?;
        let content = content.trim_start_matches('\u{feff}');
        let whole = std::path::absolute(path).map_err(|why| unreadable(why.to_string()))?;
        let folder = whole.parent().unwrap_or(&whole).to_owned();
        let mut sources = Sources::default();
        sources.add(path.display().to_string(), content);
        program.build();
        let mut reader = Reader {
            folder: &folder,
            program,
            jobs: Vec::new(),
            seen: HashMap::new(),
            outputs: HashSet::new(),
        };
        reader.file(content).map_err(|error| Diagnostics { sources, errors: vec![error] })?;
        Ok(Plan { jobs: reader.jobs, folder })
    }
}

struct Reader<'a> {
    folder: &'a Path,
    program: Command,
    jobs: Vec<Job>,
    /// How often each call has occurred.
    seen: HashMap<String, u32>,
    outputs: HashSet<String>,
}

impl Reader<'_> {
    fn file(&mut self, content: &str) -> Result<(), Remark> {
        let file = DeTable::parse(content).or_else(|why| fail(why.span().unwrap_or(0..0), why.message()))?;
        let Some(entries) = file.get_ref().get("job") else { return fail(0..0, "the file has no `[[job]]`") };
        let mut unused = keys(file.get_ref());
        unused.shift_remove("job");
        let defaults = unused.clone();
        for entry in items(entries) {
            let own = keys(table(entry)?);
            let command = own.get("command").or(defaults.get("command"));
            let name = command.map_or(Ok("check".into()), |(_, value)| text(value))?;
            let known = self.program.find_subcommand(&name).filter(|_| ["check", "prove"].contains(&&*name));
            let Some(definition) = known.cloned() else {
                return fail(command.map_or(0..0, |it| it.1.span()), "`command` is `check` or `prove`");
            };
            // A default is for the jobs whose command has it.
            let mut all = defaults.clone();
            all.retain(|key, _| KEYS.contains(&key.as_str()) || Options(&definition).has(key));
            unused.retain(|key, _| !all.contains_key(key));
            all.extend(own);
            self.entry(entry, &all, definition)?;
        }
        let Some((key, (place, _))) = unused.first() else { return Ok(()) };
        let check = Options(self.program.find_subcommand("check").unwrap_or(&self.program));
        fail(place.clone(), check.argument(key, "true").err().unwrap_or(format!("no job takes `{key}`")))
    }

    fn entry(&mut self, entry: &Value, keys: &Keys, mut definition: Command) -> Result<(), Remark> {
        let get = |key: &str| keys.get(key).map(|(_, value)| *value);
        let Some(models) = get("model") else { return fail(entry.span(), "a job needs a `model`") };
        let models = self.models(models)?;
        let sweep = get("sweep").map(Sweep::read).transpose()?.unwrap_or_default();
        let expectations = Expectations::read(get("expect"), get("at"), &sweep)?;
        let grown = get("grow").map(|name| sweep.axis(&text(name)?, name.span())).transpose()?;
        let repeats = get("repeats").map_or(Ok(1), |value| {
            let count = text(value)?.parse().ok().filter(|count| *count > 0);
            count.map_or_else(|| fail(value.span(), "`repeats` is a whole number above zero"), Ok)
        })?;
        if sweep.size().saturating_mul(repeats).saturating_mul(models.len()) > MOST_JOBS - self.jobs.len() {
            return fail(entry.span(), format!("a campaign has at most {MOST_JOBS} jobs"));
        }
        let name = get("name").map(text).transpose()?;
        for model in models {
            let first = self.jobs.len();
            for number in 0..sweep.size() {
                let point = sweep.point(number);
                let arguments = arguments(keys, &point, &Options(&definition))?;
                let asked = JobSettings {
                    name: name.clone().unwrap_or_else(|| model.clone()),
                    command: definition.get_name().into(),
                    model: model.clone(),
                    expect: expectations.at(&point),
                    sweep: point,
                    ..JobSettings::default()
                };
                let asked = with_arguments(asked, arguments, &mut definition)?;
                let smaller = grown.and_then(|axis| sweep.before(number, axis));
                let after = smaller.map(|smaller| self.jobs[first + smaller * repeats].settings.id.clone());
                for repeat in 0..repeats as u32 {
                    let settings = self.identified(JobSettings { repeat, ..asked.clone() });
                    let settings = settings.or_else(|why| fail(entry.span(), why))?;
                    self.jobs.push(Job { settings, after: after.clone() });
                }
            }
        }
        Ok(())
    }

    /// The files that the patterns match, relative to the campaign file.
    fn models(&self, patterns: &Value) -> Result<Vec<String>, Remark> {
        let mut models = indexmap::IndexSet::new();
        for pattern in items(patterns) {
            let written = text(pattern)?;
            if self.folder.join(&written).exists() {
                models.insert(written);
                continue;
            }
            let rooted = Path::new(&glob::Pattern::escape(&self.folder.to_string_lossy())).join(&written);
            let paths = glob::glob(&rooted.to_string_lossy()).or_else(|why| fail(pattern.span(), why.msg))?;
            let mut paths: Vec<_> =
                paths.collect::<Result<_, _>>().or_else(|why| fail(pattern.span(), why.to_string()))?;
            paths.retain(|path| !path.is_dir());
            if paths.is_empty() {
                return fail(pattern.span(), format!("no file matches `{written}`"));
            }
            let relative = paths.iter().map(|path| path.strip_prefix(self.folder).unwrap_or(path));
            models.extend(relative.map(|path| path.to_string_lossy().into_owned()));
        }
        if models.is_empty() {
            fail(patterns.span(), "a job needs a `model`")
        } else {
            Ok(Vec::from_iter(models))
        }
    }

    /// Gives the job its `id`, and puts that into the names of the files that it writes.
    fn identified(&mut self, mut job: JobSettings) -> Result<JobSettings, String> {
        let mut sorted = job.arguments.clone();
        // The order of two options means nothing, but that of one option's values does.
        sorted.sort_by_key(|argument| argument.split('=').next().map(str::to_owned));
        let call = [job.command.as_str(), &job.model, &sorted.join("\0")].join("\0");
        let occurrence = self.seen.entry(call.clone()).and_modify(|count| *count += 1).or_default();
        job.id = digest(format!("{call}\0{occurrence}").as_bytes())[..16].into();
        for output in job.arguments.iter_mut().filter(|it| OUTPUTS.iter().any(|start| it.starts_with(start)))
        {
            *output = output.replace("{job}", &job.id);
            if !self.outputs.insert(output.clone()) {
                return Err(format!("two jobs would write to `{output}`; put `{{job}}` into the name"));
            }
        }
        Ok(job)
    }
}

fn keys<'a>(table: &'a DeTable<'a>) -> Keys<'a> {
    table.iter().map(|(key, value)| (key.get_ref().replace('_', "-"), (key.span(), value))).collect()
}

/// The arguments at one point of a sweep, each with the place that asks for it.
type Arguments = Vec<(String, std::ops::Range<usize>)>;

fn arguments(keys: &Keys, point: &IndexMap<String, String>, options: &Options) -> Result<Arguments, Remark> {
    let constant = |name: &str| (!options.has(name)).then(|| name.trim_start_matches("set.").to_owned());
    let swept_constants: Vec<_> = point.keys().filter_map(|name| constant(name)).collect();
    let mut all = Vec::new();
    for (key, (place, value)) in keys {
        if KEYS.contains(&key.as_str()) || point.keys().any(|name| name.replace('_', "-") == *key) {
            continue;
        }
        for one in values(value)? {
            let name = one.split('=').next().unwrap_or_default().trim();
            if key != "set" || !swept_constants.iter().any(|swept| swept == name) {
                let argument = options.argument(key, &one).or_else(|why| fail(place.clone(), why))?;
                all.extend(argument.map(|argument| (argument, value.span())));
            }
        }
    }
    for (name, value) in point {
        let place = keys["sweep"].1.span();
        let argument = match constant(name) {
            Some(constant) => options.argument("set", &format!("{constant}={value}")),
            None => options.argument(name, value),
        };
        all.extend(argument.or_else(|why| fail(place.clone(), why))?.map(|argument| (argument, place)));
    }
    Ok(all)
}

/// Has the command line's own parser judge the arguments, and read the limits.
fn with_arguments(
    job: JobSettings,
    arguments: Arguments,
    definition: &mut Command,
) -> Result<JobSettings, Remark> {
    let mut parse = |count: usize| {
        let given = arguments[..count].iter().map(|(argument, _)| argument.as_str());
        definition.try_get_matches_from_mut(
            [job.command.as_str()].into_iter().chain(given).chain(["--", &job.model]),
        )
    };
    let matches = parse(arguments.len()).or_else(|why| {
        let culprit = (0..arguments.len()).find(|last| parse(last + 1).is_err());
        let message = why.to_string();
        let cause =
            message.lines().take_while(|line| !line.is_empty()).map(str::trim).collect::<Vec<_>>().join(" ");
        fail(culprit.map_or(0..0, |at| arguments[at].1.clone()), cause.trim_start_matches("error: "))
    })?;
    let threads = matches.get_one::<NonZeroUsize>("threads");
    let mut arguments: Vec<_> = arguments.into_iter().map(|(argument, _)| argument).collect();
    arguments.retain(|argument| !LIMITS.iter().any(|start| argument.starts_with(start)));
    arguments.extend(threads.is_none().then(|| "--threads=1".into()));
    Ok(JobSettings {
        arguments,
        threads: threads.map_or(1, |threads| threads.get()),
        timeout_seconds: matches.get_one::<Duration>("timeout").map(Duration::as_secs_f64),
        memory_bytes: matches.get_one::<u64>("memory").copied(),
        ..job
    })
}
