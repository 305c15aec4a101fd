//! Source files and places in them, so that messages speak of the user's text.

use std::sync::Arc;

/// A stretch of bytes in one of a system's [`Sources`]. The default is no place at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The number that [`Sources::add`] gave the file.
    pub file: u32,
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// Whether another span lies within this one.
    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    /// From the start of this span to the end of a later one.
    pub fn to(self, later: Span) -> Span {
        Span { end: later.end, ..self }
    }
}

/// A file, or a piece of text from the command line.
#[derive(Clone, Debug)]
pub struct Source {
    /// The path, or the option that the text came with.
    pub name: String,
    /// The whole text.
    pub text: Arc<str>,
}

/// The texts that a system was read from.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    /// Adds a text, and gives its number, which is never 0.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<Arc<str>>) -> u32 {
        self.0.push(Source { name: name.into(), text: text.into() });
        self.0.len() as u32
    }

    /// The text that a span lies in.
    pub fn get(&self, span: Span) -> Option<&Source> {
        self.0.get((span.file as usize).checked_sub(1)?)
    }

    /// All the texts.
    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter()
    }

    /// `file:line:column` of the start of a span.
    pub fn locate(&self, span: Span) -> Option<String> {
        let source = self.get(span)?;
        let before = source.text.get(..span.start as usize)?;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Some(format!("{}:{}:{column}", source.name, before.matches('\n').count() + 1))
    }

    /// A message with its place in front, if it has one.
    pub fn describe(&self, span: Span, message: &str) -> String {
        self.locate(span).map_or_else(|| message.to_owned(), |place| format!("{place}: {message}"))
    }
}

/// A message about a place in a model.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{message}")]
pub struct Remark {
    /// What is wrong.
    pub message: String,
    /// Where.
    pub span: Span,
}

impl Remark {
    /// A message about a place.
    pub fn new(span: Span, message: impl Into<String>) -> Remark {
        Remark { message: message.into(), span }
    }
}

/// The known name that an unknown one most likely stands for.
pub fn nearest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let unknown = unknown.to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::osa_distance(&unknown, &name.to_lowercase()), name));
    scored
        .min()
        .filter(|(distance, _)| *distance <= unknown.chars().count().div_ceil(3))
        .map(|(_, name)| name)
}

/// "unknown `kind` `name`", with the nearest known name if there is one.
pub fn unknown_name<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(name, known) {
        Some(near) => format!("unknown {kind} `{name}`; did you mean `{near}`?"),
        None => format!("unknown {kind} `{name}`"),
    }
}
