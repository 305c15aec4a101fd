//! The comparison as a Markdown table, which is printed a line at a time.

use crate::{Measurement, PeerRun};

/// The numbers of threads that polytick is timed on.
pub const THREADS: [usize; 2] = [1, 2];

/// The columns before the ratios.
const MEASURES: usize = 8;

/// For each ratio: its decimals, its unit, and whether more is better.
const RATIOS: [(usize, &str, bool); 5] =
    [(2, "x", true), (2, "x", true), (2, "x", true), (3, "", false), (2, "x", true)];

/// Both tools on one case.
pub struct Row {
    /// The name of the case.
    pub case: &'static str,
    /// The peer's best run.
    pub peer: PeerRun,
    /// polytick's best run for each of [`THREADS`].
    pub polytick: [Measurement; 2],
    /// Its best run on two threads with all reductions, if the case turns some off.
    pub reduced: Option<Measurement>,
}

impl Row {
    fn polytick_bytes(&self) -> u64 {
        self.polytick[0].bytes.max(self.polytick[1].bytes)
    }

    /// The speed-ups over the peer, that of the second thread, the share of the peer's memory, and perhaps the
    /// speed-up with all reductions.
    fn ratios(&self) -> Vec<f64> {
        let (peer, [one, two]) = (&self.peer.measurement, &self.polytick);
        let mut ratios = vec![
            peer.time.div_duration_f64(one.time),
            peer.time.div_duration_f64(two.time),
            one.time.div_duration_f64(two.time),
            self.polytick_bytes() as f64 / peer.bytes as f64,
        ];
        ratios.extend(self.reduced.as_ref().map(|reduced| peer.time.div_duration_f64(reduced.time)));
        ratios
    }

    /// Its line of the table.
    pub fn line(&self) -> String {
        let runs = [&self.peer.measurement, &self.polytick[0], &self.polytick[1]];
        let times = runs.map(|run| format!("{:.3} s", run.time.as_secs_f64())).join(" | ");
        let sizes = [self.peer.measurement.bytes, self.polytick_bytes()];
        let sizes = sizes.map(|bytes| format!("{:.1} MB", bytes as f64 / 1e6)).join(" | ");
        let (case, PeerRun { answer, options, .. }) = (self.case, &self.peer);
        let ratios = cells(self.ratios().len(), |column| ratio(column, self.ratios()[column]));
        format!("| {case} | {answer} | {options} | {times} | {sizes} | {ratios} |\n")
    }
}

/// The lines before the rows.
pub fn header(peer: &str, has_reduced: bool) -> String {
    let reduced = if has_reduced { " Speed-up with reductions, 2 threads |" } else { "" };
    format!(
        "| Case | Answer | {peer} options | {peer} | 1 thread | 2 threads | {peer} memory | polytick memory \
         | Speed-up, 1 thread | Speed-up, 2 threads | 2 threads over 1 | Memory ratio |{reduced}\n|---|---|---|{}\n",
        "---:|".repeat(9 + usize::from(has_reduced))
    )
}

/// The lines after the rows: the geometric mean of each ratio, and the case in which it is worst.
pub fn summary(rows: &[Row]) -> String {
    let mean = |column: usize| {
        let logarithms = rows.iter().map(|row| row.ratios()[column].ln());
        ratio(column, (logarithms.sum::<f64>() / rows.len() as f64).exp())
    };
    let worst = |column: usize| {
        let merit = |row: &Row| row.ratios()[column] * if RATIOS[column].2 { 1.0 } else { -1.0 };
        let row = rows.iter().min_by(|a, b| merit(a).total_cmp(&merit(b)));
        row.map_or(String::new(), |row| format!("{} ({})", ratio(column, row.ratios()[column]), row.case))
    };
    let count = rows.first().map_or(0, |row| row.ratios().len());
    let blank = " |".repeat(MEASURES - 1);
    format!(
        "| Geometric mean |{blank} {} |\n| Worst |{blank} {} |\n",
        cells(count, mean),
        cells(count, worst)
    )
}

fn ratio(column: usize, value: f64) -> String {
    let (decimals, unit, _) = RATIOS[column];
    format!("{value:.decimals$}{unit}")
}

fn cells(count: usize, cell: impl Fn(usize) -> String) -> String {
    (0..count).map(cell).collect::<Vec<_>>().join(" | ")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Answer;

    #[test]
    fn ratios_have_their_geometric_means_and_their_worst_cases() {
        let run = |seconds, bytes| Measurement {
            time: Duration::from_secs(seconds),
            bytes,
            status: Some(0),
            output: String::new(),
        };
        let row = |case, seconds, bytes| Row {
            case,
            peer: PeerRun {
                measurement: run(seconds, bytes),
                options: "DFS".into(),
                answer: Answer::States(5),
            },
            polytick: [run(2, 1_000_000), run(1, 2_000_000)],
            reduced: None,
        };
        let rows = [row("a", 4, 16_000_000), row("b", 16, 4_000_000)];
        let table = header("SPIN", false) + &rows[0].line() + &rows[1].line() + &summary(&rows);
        assert!(table.contains("| 4.00x | 8.00x | 2.00x | 0.250 |\n| Worst"), "{table}");
        assert!(table.ends_with("| 2.00x (a) | 4.00x (a) | 2.00x (a) | 0.500 (b) |\n"), "{table}");
        assert!(table.lines().all(|line| line.matches('|').count() == 13), "{table}");
    }
}
