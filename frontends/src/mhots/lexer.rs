//! Text to tokens.

use polytick_ir::{Remark, Span};
use unicode_ident::{is_xid_continue, is_xid_start};

use crate::diagnostics::Errors;
use crate::limits;

/// Each comes before those that it starts with.
const SYMBOLS: [&str; 33] = [
    "..=", "..", ":=", "==", "!=", "<=", ">=", "=>", "->", "&&", "||", "(", ")", "[", "]", "{", "}", ",",
    ";", ":", ".", "=", "<", ">", "+", "-", "*", "/", "%", "!", "|", "'", "&",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    Word,
    Number,
    Quoted,
    Symbol,
    /// Already reported.
    Invalid,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

/// The tokens of a file, the last of which is [`TokenKind::End`].
pub(super) fn tokenize<'a>(text: &'a str, file: u32, errors: &mut Errors) -> Vec<Token<'a>> {
    let span = |start: usize, end: usize| Span { file, start: start as u32, end: end as u32 };
    let (mut tokens, mut start, mut starts_line) = (Vec::new(), 0, true);
    while let Some(first) = text[start..].chars().next().filter(|_| !errors.is_full()) {
        let (length, scanned) = scan(first, &text[start..]);
        let (piece, span) = (&text[start..start + length], span(start, start + length));
        start += length;
        let kind = scanned.unwrap_or_else(|message| {
            errors.report(Remark::new(span, message));
            (!first.is_whitespace()).then_some(TokenKind::Invalid)
        });
        match kind {
            Some(kind) => {
                tokens.push(Token { kind, text: piece, span, starts_line: std::mem::take(&mut starts_line) });
            }
            None => starts_line |= piece.contains(['\n', '\r']),
        }
    }
    tokens.push(Token { kind: TokenKind::End, text: "", span: span(start, start), starts_line: true });
    tokens
}

/// The length of what `rest` starts with, and what it is; spaces and comments are no token.
fn scan(first: char, rest: &str) -> (usize, Result<Option<TokenKind>, String>) {
    let line_length = || run(rest, |c| !matches!(c, '\n' | '\r'));
    let (length, kind) = match first {
        _ if first.is_ascii_whitespace() => return (run(rest, |c| c.is_ascii_whitespace()), Ok(None)),
        '/' if rest.starts_with("//") => return (line_length(), Ok(None)),
        '/' if rest.starts_with("/*") => {
            return match rest[2..].find("*/") {
                Some(inside) => (inside + 4, Ok(None)),
                None => (rest.len(), Err("this comment is never closed with `*/`".into())),
            };
        }
        '"' => match rest[1..].find(['"', '\n', '\r']) {
            Some(inside) if rest[inside + 1..].starts_with('"') => (inside + 2, TokenKind::Quoted),
            _ => return (line_length(), Err("this quotation is never closed".into())),
        },
        '#' => return (line_length(), Err("unexpected `#`; a comment starts with `//`".into())),
        '\0' => return (rest.len(), Err("found a NUL byte; if the file is UTF-16, save it as UTF-8".into())),
        '0'..='9' => (number_length(rest), TokenKind::Number),
        _ if first == '_' || is_xid_start(first) => (run(rest, is_xid_continue), TokenKind::Word),
        _ => match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            Some(symbol) => (symbol.len(), TokenKind::Symbol),
            None => return (run(rest, |c| c == first), Err(unexpected(first))),
        },
    };
    if length > limits::TOKEN_BYTES {
        return (length, Err(format!("this is longer than the limit of {} bytes", limits::TOKEN_BYTES)));
    }
    (length, Ok(Some(kind)))
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// Letters are taken in, so that `2x` is one malformed number.
fn number_length(text: &str) -> usize {
    let mut length = run(text, is_xid_continue);
    loop {
        let joins = match text.as_bytes()[length..] {
            [b'.', b'0'..=b'9', ..] => true,
            [b'+' | b'-', b'0'..=b'9', ..] => text[..length].ends_with(['e', 'E']),
            _ => false,
        };
        if !joins {
            return length;
        }
        length += 1 + run(&text[length + 1..], is_xid_continue);
    }
}

/// Text pasted from a paper or a word processor brings characters that only look like ours.
fn unexpected(character: char) -> String {
    let code = format!("U+{:04X}", u32::from(character));
    let meant = match character {
        '‘' | '’' | '′' | '´' => "'",
        '“' | '”' | '„' => "\"",
        '−' | '–' | '—' | '‐' | '‑' => "-",
        '×' | '·' | '∗' => "*",
        '÷' => "/",
        '≤' => "<=",
        '≥' => ">=",
        '≠' => "!=",
        '∧' => "&&",
        '∨' => "||",
        '¬' => "!",
        '⇒' | '→' => "implies",
        '∀' => "forall",
        '∃' => "exists",
        '∈' => "in",
        '…' => "..",
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => {
            return format!("found an invisible character ({code}); delete it");
        }
        _ if character.is_whitespace() => {
            return format!("found a non-breaking or other special space ({code}); write a plain space");
        }
        _ => return format!("unexpected character `{}` ({code})", character.escape_debug()),
    };
    format!("unexpected character `{character}` ({code}); write `{meant}`")
}
