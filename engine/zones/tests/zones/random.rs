//! Seeded random timed automata get the same answers from zones and from polyhedra.

use std::fmt::Write;

use fastrand::Rng;
use polytick_search::Crew;
use polytick_symbolic::{Answer, Job, Keep, Space, decide};
use polytick_testing::random_family;
use polytick_zones::{Network, Shortfall};

use crate::{search, search_in, system, unlimited};

struct Writer {
    rng: Rng,
    /// All constants but one are multiples of this, which decides the width of signatures.
    scale: u32,
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn time(&mut self) -> String {
        match self.rng.u32(..10) {
            0 => self.pick(&["n", "n + 1", "2 - n"]).into(),
            _ => (self.scale * self.rng.u32(..5)).to_string(),
        }
    }

    fn bound(&mut self, signs: &[&'static str]) -> String {
        format!(
            "{} {} {}",
            self.pick(&["x", "x", "y", "y", "z[0]", "z[1]", "z[n % 2]"]),
            self.pick(signs),
            self.time()
        )
    }

    fn comparison(&mut self) -> String {
        self.bound(&["<", "<=", "<=", "==", ">=", ">=", ">", ">", "!="])
    }

    fn network(&mut self) -> (String, Vec<String>) {
        let mut text =
            "system:s\nevent:a\nevent:b\nevent:c\nclock:1:x\nclock:1:y\nclock:2:z\nint:1:0:2:0:n\n"
                .to_owned();
        let (is_weak, mut invariants) = (self.rng.bool(), Vec::new());
        for process in ["P", "Q"] {
            writeln!(text, "process:{process}").unwrap();
            for at in 0..4 {
                let mut attributes = format!("labels:{process}{at}");
                attributes += if at == 0 {
                    ":initial:"
                } else {
                    self.pick(&["", "", "", "", "", ":initial:", ":urgent:", ":committed:"])
                };
                if at > 0 && self.rng.bool() {
                    attributes += &format!(":invariant:{}", self.bound(&["<", "<=", "<=", ">="]));
                }
                writeln!(text, "location:{process}:l{at}{{{attributes}}}").unwrap();
                invariants.push(format!(
                    "!({process}{at} && Q{} && n == {})",
                    self.rng.u32(..4),
                    self.rng.u32(..3)
                ));
                invariants.push(format!("!{process}{at}"));
            }
            for edge in 0..7 {
                let event = self.pick(&["a", "a", "b", "c"]);
                let guards = if is_weak && (process, event) == ("Q", "b") { 0 } else { self.rng.usize(..3) };
                let guard = Vec::from_iter((0..guards).map(|_| match self.rng.u32(..60) {
                    0 => "2 / (2 - n) > 0".into(),
                    1..10 => self.pick(&["n == 1", "n < 2", "(n - 2) / 2 == 0", "3 % (n + 1) == 0"]).into(),
                    _ => self.comparison(),
                }));
                let statements = Vec::from_iter((0..self.rng.usize(..3)).map(|_| match self.rng.u32(..50) {
                    0 => "n = n + 1",
                    1..15 => self.pick(&[
                        "n = (n + 1) % 3",
                        "n = 1",
                        "if n == 1 then x = 0 end",
                        "y = n",
                        "z[n / 2] = 1",
                    ]),
                    _ => self.pick(&["x = 0", "y = 0", "z[0] = 0", "z[1] = 0"]),
                }));
                let (guard, statements, target) =
                    (guard.join(" && "), statements.join("; "), self.rng.u32(..4));
                writeln!(
                    text,
                    "edge:{process}:l{}:l{target}:{event}{{provided:{guard}:do:{statements}}}",
                    edge % 4
                )
                .unwrap();
            }
        }
        if self.rng.bool() {
            invariants.push(format!(
                "!(P{} && {} && {})",
                self.rng.u32(..4),
                self.comparison(),
                self.comparison()
            ));
        }
        (text + if is_weak { "sync:P@b:Q@b?\n" } else { "sync:Q@b:P@b\n" }, invariants)
    }

    /// Processes that keep their locations in variables, with fractions for constants.
    fn family(&mut self) -> (String, Vec<String>) {
        let mut text = "model m\nvar n: int in 0..=2 = 0\nprocess P[i in 0..2] {\nvar at: int in 0..=3 = 0\nvar c: real = 0\nflow c' = 1\n".to_owned();
        for at in 1..3 {
            writeln!(
                text,
                "invariant at == {at} implies c {} ({}) / 2",
                self.pick(&["<", "<="]),
                self.time()
            )
            .unwrap();
        }
        for edge in 0..6 {
            let bound = format!("c {} ({}) / 3", self.pick(&["<", "<=", "==", ">=", ">"]), self.time());
            let also = self.pick(&["", "", "&& n == i", "|| n == 2", "|| P[1 - i].c > 2"]);
            let target = self.pick(&["0", "1", "2", "3", "(at + 1) % 4", "n"]);
            let updates =
                self.pick(&["", "; c := 0", "; c := 0; n := i", "; n := (n + 1) % 3", "; c := 1/2"]);
            writeln!(
                text,
                "transition t{edge} when at == {} && ({bound} {also}) {{ at := {target}{updates} }}",
                edge % 4
            )
            .unwrap();
        }
        let pairs = (0..8).map(|at| {
            format!("!(P[0].at == {} && P[1].at == {} && n == {})", at / 2, self.rng.u32(..4), at % 3)
        });
        (text + "}\n", pairs.collect())
    }
}

fn agree(seeds: u64, model: fn(&mut Writer) -> (String, Vec<String>)) {
    let (mut reached, mut never, mut faulty) = (0, 0, 0);
    for seed in 0..seeds {
        let scale = [1, 1, 1, 40, 9_000][seed as usize % 5];
        let (text, invariants) = model(&mut Writer { rng: Rng::with_seed(seed), scale });
        let system = system(&text, &invariants);
        let zones = match search(&system, 1 + seed as usize % 2) {
            Ok(zones) => zones,
            Err(why) => panic!("seed {seed}: {why:?}\n{text}"),
        };
        let has_fault = zones.traces.last().unwrap().is_some();
        assert_eq!(zones.shortfall, has_fault.then_some(Shortfall::Answered), "seed {seed}\n{text}");
        faulty += u64::from(has_fault);
        // Replay has confirmed a fault. Polyhedra take thousands of rounds to pass a large constant.
        if has_fault || scale > 1 {
            continue;
        }
        let space = Space::new(&system, &Keep::Needed(Vec::new()), &unlimited()).unwrap();
        let job = Job { crew: &Crew::new(1), insist_on_well_defined: true, certify: false };
        let answers = decide(&space, &job, &mut |_, _| {}).unwrap().answers;
        for (goal, (answer, trace)) in answers.iter().zip(&zones.traces).enumerate() {
            match (answer, trace) {
                (Answer::Reached(_), Some(_)) => reached += 1,
                (Answer::Never(_), None) => never += 1,
                _ => panic!("seed {seed}, {:?}: {answer:?} against {trace:?}\n{text}", invariants.get(goal)),
            }
        }
    }
    assert!(reached > seeds && never > seeds && faulty < seeds / 2, "{reached} {never} {faulty}");
}

#[test]
fn networks_of_automata() {
    agree(300, Writer::network);
}

#[test]
fn families_of_processes() {
    agree(200, Writer::family);
}

#[test]
fn symmetry_keeps_traces_and_warnings() {
    let (mut traces, mut fewer) = (0, 0);
    for seed in 0..400 {
        let text = random_family(seed, true);
        let system = system(&text, &[]);
        let Ok(network) = Network::of(&system, &unlimited()) else { continue };
        let plain = search_in(&network, 1);
        let sorted = search_in(&network.with_symmetry(&unlimited()), 2);
        assert_eq!(
            (plain.shortfall, &plain.warnings),
            (sorted.shortfall, &sorted.warnings),
            "seed {seed}\n{text}"
        );
        let found = |traces: &[Option<_>]| Vec::from_iter(traces.iter().map(Option::is_some));
        if plain.shortfall.is_none() {
            assert_eq!(found(&plain.traces), found(&sorted.traces), "seed {seed}\n{text}");
            fewer += usize::from(sorted.discrete_states < plain.discrete_states);
            traces +=
                usize::from(sorted.discrete_states < plain.discrete_states && sorted.traces[1].is_some());
        } else {
            assert_eq!(plain.shortfall, Some(Shortfall::Answered), "seed {seed}\n{text}");
        }
    }
    assert!(fewer >= 30 && traces >= 10, "{fewer} {traces}");
}
