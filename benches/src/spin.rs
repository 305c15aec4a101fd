//! SPIN at its best: an optimised verifier for safety alone, with a hash table and a stack that fit,
//! searching depth first or breadth first, whichever is faster. Compiling it is not timed. Liveness needs
//! its nested depth-first search, with weak fairness.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::measure::prepare;
use crate::{Answer, Case, Measurement, Peer, PeerRun, root};

const COMPILER_OPTIONS: [&str; 4] = ["-w", "-O3", "-DNOREDUCE", "-DNOBOUNDCHECK"];
/// The name of a search order, the compiler's options for it, and the verifier's.
type Order = (&'static str, &'static [&'static str], &'static [&'static str]);
const ORDERS: [Order; 2] = [("DFS", &["-DSAFETY"], &[]), ("BFS", &["-DSAFETY", "-DBFS"], &[])];
const FAIR_CYCLES: Order = ("-a -f", &["-DNFAIR=3"], &["-a", "-f"]);
/// The depth limit starts at SPIN's default, and doubles until the search fits.
const FIRST_DEPTH: u64 = 10_000;

/// A model that is both `datasets/MODEL.mhots` and `benches/peers/MODEL.pml`, at one size.
struct Instance {
    name: &'static str,
    model: &'static str,
    processes: u32,
    before: Option<u32>,
    /// Sizes the hash table.
    states: u64,
}

/// The smaller instances of a model come first.
const INSTANCES: [Instance; 4] = [
    Instance {
        name: "platoon-2-before-20",
        model: "platoon",
        processes: 2,
        before: Some(20),
        states: 2_870_829,
    },
    Instance {
        name: "platoon-3-before-8",
        model: "platoon",
        processes: 3,
        before: Some(8),
        states: 4_444_740,
    },
    Instance { name: "filter-lock-5", model: "filter-lock", processes: 5, before: None, states: 10_428_127 },
    Instance {
        name: "platoon-2-before-50",
        model: "platoon",
        processes: 2,
        before: Some(50),
        states: 62_422_929,
    },
];

/// For the formula `served`. The states are those of SPIN's product.
const LIVENESS_INSTANCES: [Instance; 2] = [
    Instance {
        name: "filter-lock-4-served",
        model: "filter-lock",
        processes: 4,
        before: None,
        states: 263_585,
    },
    Instance {
        name: "filter-lock-5-served",
        model: "filter-lock",
        processes: 5,
        before: None,
        states: 20_148_840,
    },
];

/// SPIN, and the C compiler that it needs.
pub struct Spin {
    is_liveness: bool,
    spin: PathBuf,
    compiler: PathBuf,
    /// For each model that has been run, the orders that are still worth trying, the faster first.
    orders: HashMap<&'static str, Vec<Order>>,
}

impl Spin {
    /// Finds both on `PATH`.
    pub fn find() -> Result<Spin> {
        let find = |name| which::which(name).with_context(|| format!("`{name}` is not on PATH"));
        Ok(Spin { is_liveness: false, spin: find("spin")?, compiler: find("gcc")?, orders: HashMap::new() })
    }

    /// The same, to be asked for liveness under weak fairness.
    pub fn on_liveness(self) -> Spin {
        Spin { is_liveness: true, ..self }
    }

    fn instances(&self) -> &'static [Instance] {
        if self.is_liveness { &LIVENESS_INSTANCES } else { &INSTANCES }
    }

    fn generate(&self, instance: &Instance, folder: &Path) -> Result<()> {
        let mut spin = Command::new(&self.spin);
        spin.current_dir(folder).arg(format!("-DN={}", instance.processes));
        spin.args(instance.before.map(|before| format!("-DBOUND={before}")));
        spin.args(self.is_liveness.then_some("-DSERVED"));
        prepare(spin.arg("-a").arg(root().join(format!("benches/peers/{}.pml", instance.model)))).map(drop)
    }

    /// `None` if the search takes longer than `patience`.
    fn search(
        &self,
        instance: &Instance,
        folder: &Path,
        (order, flags, search): Order,
        patience: Duration,
    ) -> Result<Option<PeerRun>> {
        let mut compiler = Command::new(&self.compiler);
        prepare(
            compiler.current_dir(folder).args(COMPILER_OPTIONS).args(flags).args(["-o", "pan", "pan.c"]),
        )?;
        // Under fairness SPIN visits a state several times, and would resize a table that only fits the states.
        let (slots, mut depth) = match self.is_liveness {
            true => (4 * instance.states, instance.states / 4),
            false => (instance.states, FIRST_DEPTH),
        };
        let width = format!("-w{}", slots.next_power_of_two().ilog2());
        loop {
            // `-b` ends a search as soon as it meets the depth limit; `-n` leaves out the list of dead code.
            let limit = format!("-m{depth}");
            let mut pan = Command::new(folder.join("pan"));
            pan.current_dir(folder).args([&width, &limit, "-b", "-n"]).args(search);
            let Some(first) = Measurement::within(&mut pan, patience)? else { return Ok(None) };
            if first.output.contains("depth limit reached")
                || first.output.contains("max search depth too small")
            {
                depth *= 2;
                continue;
            }
            let measurement = first.best_with_repeats(&mut pan, 0)?;
            let states = stored_states(&measurement.output);
            let is_complete = measurement.output.contains("errors: 0") && states == Some(instance.states);
            ensure!(is_complete, "SPIN did not verify {} states:\n{}", instance.states, measurement.output);
            let options = format!("{order} {width} {limit}");
            let answer = if self.is_liveness { Answer::Proved } else { Answer::States(instance.states) };
            return Ok(Some(PeerRun { measurement, options, answer }));
        }
    }
}

impl Peer for Spin {
    fn name(&self) -> &'static str {
        "SPIN"
    }

    fn cases(&self) -> Vec<Case> {
        let case = |Instance { name, model, processes, before, .. }: &Instance| {
            let bound = before.map_or(String::new(), |before| format!("--step 1 --before {before}"));
            let question = match (self.is_liveness, *model) {
                (true, _) => "--property served",
                (false, "filter-lock") => "--property mutex --json",
                (false, _) => "--json",
            };
            let call = format!(
                "check datasets/{model}.mhots --set N={processes} --engine explicit --no-reduce {question} {bound}"
            );
            Case { name, arguments: call.split_whitespace().map(Into::into).collect() }
        };
        self.instances().iter().map(case).collect()
    }

    fn run(&mut self, position: usize) -> Result<PeerRun> {
        let (instance, folder) = (&self.instances()[position], tempfile::tempdir()?);
        self.generate(instance, folder.path())?;
        if self.is_liveness {
            return self
                .search(instance, folder.path(), FAIR_CYCLES, Duration::MAX)?
                .context("no search ended");
        }
        let mut orders = self.orders.remove(instance.model).unwrap_or(ORDERS.into());
        let mut best =
            self.search(instance, folder.path(), orders[0], Duration::MAX)?.context("no search ended")?;
        let first = best.measurement.time;
        // An order that takes over twice as long as the other is not tried on larger instances.
        if let Some(&order) = orders.get(1) {
            match self.search(instance, folder.path(), order, 2 * first)? {
                None => orders.truncate(1),
                Some(second) if second.measurement.time < first => {
                    orders.reverse();
                    orders.truncate(if first > 2 * second.measurement.time { 1 } else { 2 });
                    best = second;
                }
                Some(_) => {}
            }
        }
        self.orders.insert(instance.model, orders);
        Ok(best)
    }
}

fn stored_states(output: &str) -> Option<u64> {
    output.lines().find_map(|line| line.split_once("states, stored")?.0.trim().parse().ok())
}
