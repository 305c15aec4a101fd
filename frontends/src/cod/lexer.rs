//! Text to tokens. A mathematical symbol becomes the word or sign that stands for it in ASCII.

use polytick_ir::Span;
use unicode_ident::{is_xid_continue, is_xid_start};

use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// Each comes before those that it starts with.
const SIGNS: &str = "<=> ||| || -> => <= >= /= .. [] ( ) [ ] { } , ; : . = < > + - * / ! ? '";
const SYMBOLS: &str = "¬ not ∧ and ∨ or ⇒ => ⇔ <=> ≠ /= ≤ <= ≥ >= → -> □ [] ◻ [] ⦀ ||| ∥ || ‖ || ⌈ [ ⌉ ] ℓ len \
    ⊟ no ↕ event ∫ dur ◇ eventually ◊ eventually ♢ eventually Δ changes ∆ changes ℤ Int ℕ Nat ℝ Real 𝔹 Bool \
    ′ ' ’ ' − - · * × * ∈ in ≙ = ⨾ ;";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    Word,
    Number,
    Sign,
    End,
}

#[derive(Clone)]
pub(super) struct Token {
    pub kind: TokenKind,
    pub text: String,
    pub span: Span,
    pub starts_line: bool,
}

/// The tokens of a text, the last of which is [`TokenKind::End`].
pub(super) fn tokenize(text: &str, file: u32) -> Outcome<Vec<Token>> {
    let symbols = Vec::from_iter(SYMBOLS.split_whitespace());
    let (mut tokens, mut start, mut starts_line) = (Vec::new(), 0, true);
    let span = |start: usize, length: usize| Span { file, start: start as u32, end: (start + length) as u32 };
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let run = |from: usize, belongs: fn(char) -> bool| {
            rest[from..].find(|c| !belongs(c)).map_or(rest.len(), |end| from + end)
        };
        if first.is_whitespace() || rest.starts_with("--") {
            starts_line |= matches!(first, '\n' | '\r');
            start += if first == '-' { run(0, |c| !matches!(c, '\n' | '\r')) } else { first.len_utf8() };
            continue;
        }
        // After a dot, as in `send.1.2`, digits are no decimal.
        let follows_dot = tokens.last().is_some_and(|last: &Token| last.text == ".");
        let (mut kind, length) = match first {
            '0'..='9' => match rest.as_bytes()[run(0, is_xid_continue)..] {
                [b'.', b'0'..=b'9', ..] if !follows_dot => {
                    (TokenKind::Number, run(run(0, is_xid_continue) + 1, is_xid_continue))
                }
                _ => (TokenKind::Number, run(0, is_xid_continue)),
            },
            _ if first == '_' || is_xid_start(first) => {
                (TokenKind::Word, run(0, |c| is_xid_continue(c) && c != '·'))
            }
            _ => (
                TokenKind::Sign,
                SIGNS.split(' ').find(|sign| rest.starts_with(sign)).map_or(first.len_utf8(), str::len),
            ),
        };
        let mut piece = &rest[..length];
        if let Some(pair) = symbols.chunks(2).find(|pair| !piece.is_ascii() && pair[0] == piece) {
            piece = pair[1];
            kind = if piece.starts_with(char::is_alphabetic) { TokenKind::Word } else { TokenKind::Sign };
        } else if first == '\0' {
            return fail(span(start, 1), "found a NUL byte; if the file is UTF-16, save it as UTF-8");
        } else if kind == TokenKind::Sign && !SIGNS.split(' ').any(|sign| sign == piece) {
            return fail(
                span(start, length),
                format!("unexpected character `{}` (U+{:04X})", first.escape_debug(), u32::from(first)),
            );
        } else if length > limits::TOKEN_BYTES {
            return fail(
                span(start, length),
                format!("this is longer than the limit of {} bytes", limits::TOKEN_BYTES),
            );
        }
        tokens.push(Token {
            kind,
            text: piece.into(),
            span: span(start, length),
            starts_line: std::mem::take(&mut starts_line),
        });
        start += length;
    }
    tokens.push(Token { kind: TokenKind::End, text: String::new(), span: span(start, 0), starts_line: true });
    Ok(tokens)
}
