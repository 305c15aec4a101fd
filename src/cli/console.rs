//! Standard output and standard error, which may be closed at any time.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use polytick::frontends::Diagnostics;

/// Writes results. A reader that has seen enough and closed the pipe is no error.
pub fn print(text: &str) -> Result<(), Diagnostics> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostics::unplaced(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, where a failure has nowhere to be reported.
pub fn prompt(text: impl Display) {
    io::stderr().write_all(text.to_string().as_bytes()).ok();
}

/// A line on standard error.
pub fn note(line: impl Display) {
    prompt(format_args!("{line}\n"));
}

/// A warning on standard error.
pub fn warn(warning: impl Display) {
    note(format_args!("warning: {warning}"));
}
