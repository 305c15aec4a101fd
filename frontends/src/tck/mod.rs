//! TChecker's networks of timed automata.

mod declarations;
mod execute;
mod lower;
mod program;
mod steps;

use polytick_ir::{Remark, Span, System};

use crate::{Diagnostics, Model, Outcome, Request, candidate_name, file};

/// Reads a network from its text. `name` is the path that messages show.
pub fn load_tck(name: &str, text: &str, request: &Request) -> Result<Model, Diagnostics> {
    request.refuse(&["--set", "--any", "--lemmas", "--init", "--config"], "a TChecker model")?;
    Model::read(name, |system| read(system, name, text, request))
}

fn read(system: &mut System, name: &str, text: &str, request: &Request) -> Outcome<()> {
    let mut register = |name: &str, text: &str| {
        let whole = file::register(&mut system.sources, name, text)
            .map_err(|why| Remark::new(Span::default(), why))?;
        Ok((system.sources.get(whole).map(|source| source.text.clone()).unwrap_or_default(), whole))
    };
    let (text, span) = register(name, text)?;
    let network = declarations::read(Text { text: &text, span })?;
    let mut candidates = Vec::new();
    for (position, candidate) in request.invariants.iter().enumerate() {
        let (text, span) = register("--invariant", candidate)?;
        candidates.push((candidate_name(position), program::condition(Text { text: &text, span })?));
    }
    lower::lower(&network, &request.labels, &candidates, system)
}

/// A piece of a source, with its place.
#[derive(Clone, Copy)]
struct Text<'a> {
    text: &'a str,
    span: Span,
}

impl<'a> Text<'a> {
    /// Takes this many bytes off the front.
    fn take(&mut self, length: usize) -> Text<'a> {
        let (text, rest) = self.text.split_at(length);
        let span = Span { end: self.span.start + length as u32, ..self.span };
        (self.text, self.span.start) = (rest, span.end);
        Text { text, span }
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> Text<'a> {
        self.take(self.text.find(|c| !belongs(c)).unwrap_or(self.text.len()))
    }

    /// Takes a sign off the front, if it is there.
    fn eat(&mut self, sign: &str) -> bool {
        let is_there = self.text.starts_with(sign);
        self.take(if is_there { sign.len() } else { 0 });
        is_there
    }

    fn trim(mut self) -> Text<'a> {
        self.take_while(char::is_whitespace);
        self.take(self.text.trim_end().len())
    }

    /// The error of finding this text in place of something else.
    fn expected(mut self, what: &str) -> Remark {
        let length = match self.text.chars().next() {
            None | Some('\n' | '\r') => return Remark::new(self.take(0).span, format!("expected {what}")),
            Some('\0') => {
                let message = "found a NUL byte; if the file is UTF-16, save it as UTF-8";
                return Remark::new(self.take(1).span, message);
            }
            Some(first) if is_in_name(first) => { self }.take_while(is_in_name).text.len(),
            Some(first) => first.len_utf8(),
        };
        let found = self.take(length);
        Remark::new(found.span, format!("expected {what}, found `{}`", found.text.escape_debug()))
    }

    /// Takes a name or a number off the front, which may be empty.
    fn word(&mut self) -> Outcome<Text<'a>> {
        let word = self.take_while(is_in_name);
        if word.text.len() > crate::limits::TOKEN_BYTES {
            let message = format!("this is longer than the limit of {} bytes", crate::limits::TOKEN_BYTES);
            return Err(Remark::new(word.span, message));
        }
        Ok(word)
    }
}

fn is_in_name(c: char) -> bool {
    unicode_ident::is_xid_continue(c) || matches!(c, '.' | '$')
}
