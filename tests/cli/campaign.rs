//! `polytick campaign`.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use polytick::campaign::{Ending, Job, JobSettings, Program, Record, Runner, read_results};
use polytick::verify::Budget;

use crate::run::{Run, Scratch, finish, polytick, start};

const COUNTER: &str = "model counter
const N: int = 3
var n: int = 0
transition count when n < N { n := n + 1 }
lemma small: n < 4
";

struct Campaign {
    scratch: Scratch,
    call: String,
}

impl Campaign {
    fn of(plan: &str) -> Campaign {
        let scratch = Scratch::new();
        scratch.write("counter.mhots", COUNTER);
        let call = format!(
            "campaign {} --out {}",
            scratch.write("plan.toml", plan),
            scratch.path().join("out").display()
        );
        Campaign { scratch, call }
    }

    fn run(&self) -> Run {
        polytick(&self.call)
    }

    fn records(&self) -> Vec<Record> {
        read_results(&self.scratch.path().join("out")).unwrap()
    }

    /// Runs with another plan, and says how many results were kept.
    fn reused_by(&self, plan: &str) -> u64 {
        self.scratch.write("plan.toml", plan);
        polytick(&format!("{} --json", self.call)).json()["reused"].as_u64().unwrap()
    }

    #[track_caller]
    fn has_one_result_for_each_of(&self, jobs: usize) {
        let records = self.records();
        let ids: HashSet<_> = records.iter().map(|record| &record.job.id).collect();
        assert_eq!((records.len(), ids.len()), (jobs, jobs));
        assert!(records.iter().all(|record| record.ending == Ending::Finished), "{records:?}");
    }
}

fn sweep_to(size: usize) -> String {
    format!("[[job]]\nmodel = 'counter.mhots'\nengine = 'explicit'\nsweep = {{ N = '1..={size}' }}\n")
}

#[test]
fn the_example_meets_its_expectation() {
    let scratch = Scratch::new();
    polytick(&format!("campaign campaign.toml --out {}", scratch.path().display()))
        .exits(0)
        .prints("jobs: 12");
    let records = read_results(scratch.path()).unwrap();
    let verdict =
        |title: &str| &records.iter().find(|it| it.job.title() == title).unwrap().results[0].verdict;
    assert_eq!(verdict("platoon.mhots GAP=7 N=2"), "violated");
    assert!(
        records.iter().all(|it| it.cpu_seconds > 0.0 && it.peak_bytes > 1 << 20 && it.report["schema"] == 1)
    );
    assert!(roxmltree::Document::parse(&scratch.read("junit.xml")).is_ok());
    assert!(scratch.read("results.csv").contains("sweep.GAP") && scratch.read("report.html").contains("GAP"));
}

#[test]
fn a_dry_run_lists_globs_sweeps_and_repeats() {
    let campaign = Campaign::of(
        "\u{feff}step = 0.1\r\n[[job]]\r\nmodel = '*.mhots'\r\nrepeats = 2\r\nno_reduce = true\r\nset = { N = 1, K = 2 }\r\n\
         sweep = { N = [5, 6], threads = [1, 2] }\r\n[[job]]\r\ncommand = 'prove'\r\nmodel = 'other.mhots'\r\n",
    );
    campaign.scratch.write("other.mhots", COUNTER);
    let run = polytick(&format!("{} --dry-run", campaign.call)).exits(0).notes("jobs: 17, to run: 17");
    run.prints("check other.mhots --step=0.1 --no-reduce --set=K=2 --set=N=6 --threads=2")
        .prints("prove other.mhots --threads=1");
    assert!(!campaign.scratch.path().join("out").exists());
}

#[test]
fn mistakes_are_refused_with_their_line() {
    for (line, cause) in [
        ("stepp = 1", "did you mean `step`"),
        ("step = -1", "above zero"),
        ("engine = 'fast'", "invalid value 'fast'"),
        ("expect = { small = 'proven' }", "did you mean `proved`"),
        ("grow = 'N'", "unknown swept name `N`"),
        ("sweep = { N = [] }", "no value"),
        ("sweep = { N = '0..9000000000' }", "at most"),
        ("repeats = 0", "above zero"),
        ("command = 'reach'", "`check` or `prove`"),
        ("step = ", "quoted"),
    ] {
        Campaign::of(&format!("[[job]]\nmodel = 'counter.mhots'\n{line}\n"))
            .run()
            .exits(2)
            .notes(cause)
            .notes("plan.toml:3");
    }
    Campaign::of("[[job]]\nmodel = '*.cafe'").run().exits(2).notes("no file matches");
    Campaign::of("tiemout = 1\n[[job]]\nmodel = 'counter.mhots'")
        .run()
        .exits(2)
        .notes("did you mean `timeout`");
    Campaign::of(&(sweep_to(2) + "certificate = 'c'")).run().exits(2).notes("{job}");
    Campaign::of(&(sweep_to(2) + "at = [{ N = 3, expect = {} }]")).run().exits(2).notes("no value `3`");
}

#[test]
fn the_exit_status_follows_the_expectations() {
    let plan = sweep_to(5) + "expect = { small = 'proved' }\n";
    let campaign = Campaign::of(&plan);
    campaign.run().exits(1).prints("N=4: small should be proved, and is violated");
    assert_eq!(campaign.reused_by(&(plan + "at = [{ N = [4, 5], expect = { small = 'violated' } }]")), 5);
    campaign.run().exits(0);
    Campaign::of(&sweep_to(3)).run().exits(0);
    Campaign::of(&sweep_to(4)).run().exits(1);
    Campaign::of(&(sweep_to(1) + "set = { M = 1 }")).run().exits(2).prints("refused");
}

#[test]
fn only_what_changed_is_run_again() {
    let plan = |more: &str| sweep_to(3) + "[[job]]\nmodel = 'outer.mhots'\n" + more;
    let campaign = Campaign::of(&plan(""));
    campaign
        .scratch
        .write("outer.mhots", "model outer\nimport \"part.mhots\"\nvar b: bool = true\nlemma on: b || K > 0");
    campaign.scratch.write("part.mhots", "const K: int = 1");
    campaign.run().exits(0);
    assert_eq!(campaign.reused_by(&plan("timeout = 99")), 4);
    assert_eq!(campaign.reused_by(&plan("no-reduce = true")), 3);
    assert_eq!(campaign.reused_by(&plan("")), 4, "a result that was moved aside comes back");
    campaign.scratch.write("part.mhots", "const K: int = 2");
    assert_eq!(campaign.reused_by(&plan("")), 3);
    let results = campaign.scratch.read("out/results.jsonl");
    campaign.scratch.write("out/results.jsonl", results.replacen("\"build\":\"", "\"build\":\"other", 1));
    assert_eq!(campaign.reused_by(&plan("")), 3);
    campaign.has_one_result_for_each_of(4);
}

#[test]
fn a_sweep_stops_growing_and_a_higher_limit_reruns_the_undecided() {
    let plan = |seconds: f64| {
        format!(
            "timeout = {seconds}\n[[job]]\nmodel = 'wide.mhots'\nengine = 'explicit'\nno-reduce = true\ngrow = 'N'\n\
             sweep = {{ N = [1, 1000000, 2000000, 3000000] }}"
        )
    };
    let campaign = Campaign::of(&plan(2.0));
    let second = "var m: int = 0\ntransition other when m < N { m := m + 1 }\nlemma small: n + m >= 0";
    campaign.scratch.write("wide.mhots", COUNTER.replace("lemma small: n < 4", second));
    campaign.run().exits(3);
    let endings: Vec<_> = campaign.records().iter().map(|record| record.ending).collect();
    assert_eq!(endings, [Ending::Finished, Ending::Timeout, Ending::Skipped, Ending::Skipped]);
    assert_eq!(campaign.reused_by(&plan(1.0)), 2);
    assert_eq!(campaign.reused_by(&plan(2.1)), 1);
    assert_eq!(campaign.records().len(), 4);
}

#[test]
fn every_job_has_one_result_after_kills() {
    let (campaign, mut random) = (Campaign::of(&sweep_to(150)), fastrand::Rng::with_seed(6));
    let results = campaign.scratch.path().join("out/results.jsonl");
    let lines = || fs::read(&results).unwrap_or_default().iter().filter(|byte| **byte == b'\n').count();
    for _ in 0..10 {
        let (target, mut child) = (lines() + random.usize(0..8), start(&campaign.call));
        while lines() < target && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_micros(random.u64(..20_000)));
        child.kill().unwrap();
        assert_ne!(finish(child).status, Some(2));
    }
    let cut = fs::read(&results).unwrap();
    fs::write(&results, &cut[..cut.len() - 9]).unwrap();
    let before = lines() as u64;
    assert_eq!(campaign.reused_by(&sweep_to(150)), before);
    campaign.has_one_result_for_each_of(150);
}

#[test]
fn a_full_disk_loses_nothing() {
    let campaign = Campaign::of(&sweep_to(30));
    let limited = format!("trap '' XFSZ; ulimit -f 16; exec \"$0\" {}", campaign.call);
    let output = Command::new("sh").args(["-c", &limited, env!("CARGO_BIN_EXE_polytick")]).output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("cannot write")
    );
    let kept = campaign.records().len();
    assert!(0 < kept && kept < 30);
    assert_eq!(campaign.reused_by(&sweep_to(30)), kept as u64);
    campaign.has_one_result_for_each_of(30);
}

#[test]
fn a_job_that_hangs_crashes_or_swells_costs_one_job() {
    let scratch = Scratch::new();
    let stand_in = "#!/bin/sh\nfor model; do :; done\ncase $model in\n  hangs) sleep 600 ;;\n  crashes) kill -SEGV $$ ;;\n  \
        swells) exec awk 'BEGIN { s = \"x\"; while (n++ < 28) s = s s; system(\"sleep 600\") }' ;;\n  \
        *) echo '{\"results\": []}' ;;\nesac\n";
    let path = scratch.path().join("program");
    // Written by another process, so that no thread of this one holds it open when it is run.
    scratch.write("source", stand_in);
    assert!(Command::new("cp").arg(scratch.path().join("source")).arg(&path).status().unwrap().success());
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    let jobs = ["hangs", "crashes", "swells", "works"].map(|model| {
        let timeout_seconds = Some(if model == "hangs" { 0.1 } else { 60.0 });
        let settings = JobSettings {
            model: model.into(),
            threads: 1,
            timeout_seconds,
            memory_bytes: Some(50 << 20),
            ..Default::default()
        };
        Job { settings, after: None }
    });
    let mut endings = HashMap::new();
    let runner =
        Runner { program: &Program::at(path), folder: scratch.path(), cores: 2, budget: &Budget::default() };
    let mut keep = |record: Record| {
        endings.insert(record.job.model, record.ending);
        Ok(())
    };
    runner.run(&Vec::from_iter(&jobs), &HashMap::new(), &mut keep).unwrap();
    let found = jobs.map(|job| endings[&job.settings.model]);
    assert_eq!(found, [Ending::Timeout, Ending::Crashed, Ending::Memory, Ending::Finished]);
}

#[test]
fn names_stay_text() {
    let campaign =
        Campaign::of("memory = '1GiB'\ntimeout = 100\n[[job]]\nname = '=1+1'\nmodel = '-*'\nthreads = 3");
    campaign.scratch.write("-<b>$(false)'&.mhots", COUNTER);
    campaign.run().exits(0);
    assert!(campaign.scratch.read("out/results.csv").contains(",'=1+1,"));
    assert!(!campaign.scratch.read("out/report.html").contains("-<b>"));
    let xml = campaign.scratch.read("out/junit.xml");
    let tree = roxmltree::Document::parse(&xml).unwrap();
    assert!(tree.descendants().any(|node| node.attribute("classname") == Some("=1+1 -<b>$(false)'&.mhots")));

    let call = campaign.call.split(" --out").next().unwrap();
    let run = polytick(&format!("{call} --dry-run --slurm --out \"/a'; $(b) %j\"")).exits(0);
    let run = run.prints("--cpus-per-task=3").prints("--mem=1140M").prints("--time=3");
    let words = shlex::split(run.stdout.lines().last().unwrap()).unwrap();
    assert_eq!(words[3], "/a'; $(b) %j/slurm/array-0.json");
}
