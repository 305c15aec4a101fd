//! Errors, shown with the lines that they are about.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use polytick_ir::{Remark, Sources, Span};

use crate::{Outcome, limits};

/// The renderer trims a long line around what is underlined, so that must be short.
const UNDERLINED_BYTES: usize = 80;
const MESSAGE_BYTES: usize = 500;

/// Why an input was refused.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    /// The texts that the errors point into.
    pub sources: Sources,
    /// The errors, in source order.
    pub errors: Vec<Remark>,
}

impl Diagnostics {
    /// One error that has no place in a text.
    pub fn unplaced(message: impl Into<String>) -> Diagnostics {
        Diagnostics { sources: Sources::default(), errors: vec![Remark::new(Span::default(), message)] }
    }

    fn render(&self, error: &Remark) -> String {
        let kept = &error.message[..error.message.floor_char_boundary(MESSAGE_BYTES)];
        let title = format!("{kept}{}", if kept.len() < error.message.len() { "..." } else { "" });
        let snippet = self.sources.get(error.span).map(|source| {
            let text = &*source.text;
            let start = text.floor_char_boundary(error.span.start as usize);
            let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
            let line_end = text[start..].find(['\n', '\r']).map_or(text.len(), |at| start + at);
            let end = (error.span.end as usize).clamp(start, line_end.min(start + UNDERLINED_BYTES));
            let underlined = start - line_start..text.floor_char_boundary(end) - line_start;
            Snippet::source(&text[line_start..line_end])
                .path(&source.name)
                .line_start(text[..line_start].matches('\n').count() + 1)
                .annotation(AnnotationKind::Primary.span(underlined))
        });
        Renderer::plain().render(&[Level::ERROR.primary_title(title).elements(snippet)])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rendered: Vec<_> = self.errors.iter().map(|error| self.render(error)).collect();
        f.write_str(&rendered.join("\n\n"))?;
        if self.errors.len() == limits::ERRORS {
            write!(f, "\n\nstopped after {} errors", limits::ERRORS)?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostics {}

/// The distinct errors found so far, up to [`limits::ERRORS`].
#[derive(Default)]
pub(crate) struct Errors(Vec<Remark>);

impl Errors {
    pub(crate) fn report(&mut self, error: Remark) {
        if !self.is_full() && !self.0.contains(&error) {
            self.0.push(error);
        }
    }

    /// The value of a step that succeeded; the error of one that failed is reported.
    pub(crate) fn keep<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        outcome.map_err(|error| self.report(error)).ok()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.0.len() == limits::ERRORS
    }

    /// Fails if anything was reported.
    pub(crate) fn finish(mut self, sources: &Sources) -> Result<(), Diagnostics> {
        if self.0.is_empty() {
            return Ok(());
        }
        self.0.sort_by_key(|error| error.span);
        Err(Diagnostics { sources: sources.clone(), errors: self.0 })
    }
}

/// A step that fails with a message about a place.
pub(crate) fn fail<T>(span: Span, message: impl Into<String>) -> Outcome<T> {
    Err(Remark::new(span, message))
}

/// `1 item`, `2 items`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
