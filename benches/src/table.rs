//! The comparison as a Markdown table.

use crate::{Measurement, PeerRun};

/// The numbers of threads that polytick is timed on.
pub const THREADS: [usize; 2] = [1, 2];

/// Both tools on one case.
pub struct Row {
    /// The name of the case.
    pub case: &'static str,
    /// The peer's best run.
    pub peer: PeerRun,
    /// polytick's best run for each of [`THREADS`].
    pub polytick: [Measurement; 2],
}

impl Row {
    fn polytick_bytes(&self) -> u64 {
        self.polytick[0].bytes.max(self.polytick[1].bytes)
    }

    /// The speed-ups over the peer, that of the second thread, and the share of the peer's memory.
    fn ratios(&self) -> [f64; 4] {
        let (peer, [one, two]) = (&self.peer.measurement, &self.polytick);
        [
            peer.time.div_duration_f64(one.time),
            peer.time.div_duration_f64(two.time),
            one.time.div_duration_f64(two.time),
            self.polytick_bytes() as f64 / peer.bytes as f64,
        ]
    }
}

/// A line for each row, and one for the geometric means of the ratios.
pub fn markdown(peer: &str, rows: &[Row]) -> String {
    let mut table = format!(
        "| Case | States | {peer} options | {peer} | 1 thread | 2 threads | {peer} memory | polytick memory \
         | Speed-up, 1 thread | Speed-up, 2 threads | 2 threads over 1 | Memory ratio |\n|---|---:|---|{}\n",
        "---:|".repeat(9)
    );
    for row in rows {
        let states = row.peer.states.map_or(String::new(), |states| states.to_string());
        let runs = [&row.peer.measurement, &row.polytick[0], &row.polytick[1]];
        let times = runs.map(|run| format!("{:.3} s", run.time.as_secs_f64())).join(" | ");
        let sizes = [row.peer.measurement.bytes, row.polytick_bytes()];
        let sizes = sizes.map(|bytes| format!("{:.0} MB", bytes as f64 / 1e6)).join(" | ");
        let (case, options, ratios) = (row.case, &row.peer.options, ratio_cells(row.ratios()));
        table += &format!("| {case} | {states} | {options} | {times} | {sizes} | {ratios} |\n");
    }
    let mean = |column: usize| {
        (rows.iter().map(|row| row.ratios()[column].ln()).sum::<f64>() / rows.len() as f64).exp()
    };
    table + &format!("| Geometric mean |{} {} |\n", " |".repeat(7), ratio_cells(std::array::from_fn(mean)))
}

fn ratio_cells([one, two, scaling, memory]: [f64; 4]) -> String {
    format!("{one:.1}x | {two:.1}x | {scaling:.2}x | {memory:.3}")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn ratios_have_their_geometric_means() {
        let run = |seconds, bytes| Measurement {
            time: Duration::from_secs(seconds),
            bytes,
            succeeded: true,
            output: String::new(),
        };
        let row = |seconds| Row {
            case: "case",
            peer: PeerRun { measurement: run(seconds, 8_000_000), options: "DFS".into(), states: Some(5) },
            polytick: [run(2, 1_000_000), run(1, 2_000_000)],
        };
        let table = markdown("SPIN", &[row(4), row(16)]);
        assert!(table.ends_with("| 4.0x | 8.0x | 2.00x | 0.250 |\n"), "{table}");
        assert!(table.lines().all(|line| line.matches('|').count() == 13), "{table}");
    }
}
