//! Files as text.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use polytick_ir::{Sources, Span};

use crate::limits;

static OBSERVER: OnceLock<fn(&Path)> = OnceLock::new();

/// From now on, tells the observer of each file before it is read or looked for, whether or not it
/// exists. A process keeps its first observer.
pub fn observe_files(observer: fn(&Path)) {
    OBSERVER.get_or_init(|| observer);
}

/// Tells the observer that what is loaded depends on this file.
pub fn depend_on(path: &Path) {
    if let Some(observer) = OBSERVER.get() {
        observer(path);
    }
}

/// Whether a file that is optional, or has several possible names, is there.
pub(crate) fn exists(path: &Path) -> bool {
    depend_on(path);
    path.is_file()
}

/// The bytes of a file, or why they cannot be had.
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    depend_on(path);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| failure(path, &error.to_string()))?;
    check_size(bytes.len()).map_err(|cause| failure(path, &cause))?;
    Ok(bytes)
}

/// The text of a file, or why it cannot be had.
pub fn read(path: &Path) -> Result<String, String> {
    String::from_utf8(read_bytes(path)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        failure(
            path,
            &format!("line {line} is not UTF-8; if the file is UTF-16 or Latin-1, save it as UTF-8"),
        )
    })
}

/// The message for a file that cannot be read.
pub(crate) fn failure(path: &Path, cause: &str) -> String {
    format!("cannot read `{}`: {cause}", path.display())
}

/// Adds a text without its byte order mark, and gives the span of all of it.
pub(crate) fn register(sources: &mut Sources, name: &str, text: &str) -> Result<Span, String> {
    check_size(text.len()).map_err(|cause| format!("cannot read `{name}`: {cause}"))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    Ok(Span { file: sources.add(name, text), start: 0, end: text.len() as u32 })
}

fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > limits::FILE_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", limits::FILE_BYTES >> 20));
    }
    Ok(())
}
