//! The line that shows how far a long search has got.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use polytick::verify::Budget;

/// Quicker answers show no progress.
const DELAY: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(250);

/// Runs `work`, and shows the progress of the budget meanwhile if standard error is a terminal.
/// Whatever `work` prints goes through [`ProgressBar::suspend`].
pub fn show_during<T>(budget: &Budget, work: impl FnOnce(&ProgressBar) -> T) -> T {
    let line = ProgressBar::hidden();
    if !io::stderr().is_terminal() {
        return work(&line);
    }
    let result = thread::scope(|scope| {
        let (_while_working, done) = mpsc::channel();
        let line = &line;
        scope.spawn(move || refresh_until(&done, line, budget));
        work(line)
    });
    line.finish_and_clear();
    result
}

fn refresh_until(done: &mpsc::Receiver<()>, line: &ProgressBar, budget: &Budget) {
    let started = Instant::now();
    let goes_on_after = |pause| done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout);
    if !goes_on_after(DELAY) {
        return;
    }
    line.set_style(ProgressStyle::with_template("{wide_msg}").expect("the template is well formed"));
    line.set_draw_target(ProgressDrawTarget::stderr());
    let (mut search_started, mut last_count) = (started, 0);
    loop {
        let progress = budget.progress();
        // The count falls when an engine starts another search.
        if progress.states < std::mem::replace(&mut last_count, progress.states) {
            search_started = Instant::now() - REFRESH;
        }
        let rate = progress.states as f64 / search_started.elapsed().as_secs_f64();
        line.set_message(format!(
            "{} s  {} states  {} states/s  {}  {}",
            started.elapsed().as_secs(),
            HumanCount(progress.states),
            HumanCount(rate as u64),
            progress.depth,
            HumanBytes(progress.memory),
        ));
        if !goes_on_after(REFRESH) {
            return;
        }
    }
}
