//! Text to tokens. A Unicode symbol becomes the token of its ASCII spelling.

use polytick_ir::Span;
use unicode_ident::{is_xid_continue, is_xid_start};

use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// Each comes before those that it starts with.
const SYMBOLS: &str = "-~m-> -m-> -~-> -infset -inflist -set -list ~isin exists! ==> <<= >>= <-> [=] [>] \
    :- := :: == => -> +> >< <= >= << >> ~= /\\ \\/ !! ** |- {| |} {. .} <. .. \
    ( ) [ ] { } , ; : . = < > + - * / \\ ~ | ^ # _";

const UNICODE: &str = "=⇒ ==> ⟹ ==> ⇛ ==> ⇒ => →ₘ -m-> ⇸ -m-> -m→ -m-> →m→ -m-> ⥲ -~-> →̃ -~-> -~→ -~-> → -> ↦ +> ↔ <-> \
    × >< • :- ∙ :- · :- ≡ is ∀ all ∃! exists! ∃ exists ∧ /\\ ∨ \\/ ¬ ~ ∼ ~ ≠ ~= ≤ <= ≥ >= ∈ isin ∉ ~isin \
    ∪ union ∩ inter ⊂ << ⊆ <<= ⊃ >> ⊇ >>= † !! ↑ ** ∗ * − - ∖ \\ ⊢ |- ⌈⌉⌊⌋ [=] □ [=] ▯ [=] ⫿ [=] ∘ # ° # ⟨ <. 〈 <.";

const KEYWORDS: &str = "Bool Char Int Nat Real Text Unit abs all as axiom card case channel class dom else elsif \
    end exists extend false hd hide if in init_constraint inter is isin let local ltl_assertion object of post \
    pre rng scheme test_case then transition_rules transition_system true type union use value variable where with";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    Name,
    Number,
    /// A symbol or a keyword.
    Fixed,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
}

/// The tokens of a file, the last of which is [`TokenKind::End`].
pub(super) fn tokenize(text: &str, file: u32) -> Outcome<Vec<Token<'_>>> {
    let span = |start: usize, length: usize| Span { file, start: start as u32, end: (start + length) as u32 };
    let [symbols, unicode, keywords] =
        [SYMBOLS, UNICODE, KEYWORDS].map(|list| Vec::from_iter(list.split(' ')));
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let blank = match first {
            '-' if rest.starts_with("--") => run(rest, |c| !matches!(c, '\n' | '\r')),
            '/' if rest.starts_with("/*") => match comment_length(rest) {
                Some(length) => length,
                None => return fail(span(start, 2), "this comment is never closed with `*/`; comments nest"),
            },
            _ => run(rest, char::is_whitespace),
        };
        if blank > 0 {
            start += blank;
            continue;
        }
        let is_here = |symbol: &&&str| {
            let splits_word = |after: &str| symbol.ends_with(is_xid_start) && after.starts_with(is_in_name);
            rest.strip_prefix(**symbol).is_some_and(|after| !splits_word(after))
        };
        let (kind, length, spelling) = if let Some(pair) =
            unicode.chunks(2).find(|pair| rest.starts_with(pair[0]))
        {
            (TokenKind::Fixed, pair[0].len(), pair[1])
        } else if let Some(symbol) = symbols.iter().find(is_here) {
            (TokenKind::Fixed, symbol.len(), *symbol)
        } else if is_xid_start(first) || first == '`' {
            let word = &rest[..run(rest, is_in_name)];
            (if keywords.contains(&word) { TokenKind::Fixed } else { TokenKind::Name }, word.len(), word)
        } else if first.is_ascii_digit() {
            let digits = run(rest, |c| c.is_ascii_digit());
            if matches!(rest.as_bytes()[digits..], [b'.', b'0'..=b'9', ..]) {
                return fail(span(start, digits), "real numbers are not supported; scale them to integers");
            }
            (TokenKind::Number, digits, &rest[..digits])
        } else {
            return fail(span(start, first.len_utf8()), unexpected(first));
        };
        if length > limits::TOKEN_BYTES {
            let message = format!("this is longer than the limit of {} bytes", limits::TOKEN_BYTES);
            return fail(span(start, length), message);
        }
        tokens.push(Token { kind, text: spelling, span: span(start, length) });
        start += length;
    }
    tokens.push(Token { kind: TokenKind::End, text: "", span: span(start, 0) });
    Ok(tokens)
}

/// A name with its primes in ASCII.
pub(super) fn plain(name: &str) -> String {
    name.replace(['′', '’'], "'").replace('″', "''")
}

fn is_in_name(c: char) -> bool {
    (is_xid_continue(c) && c != '·') || matches!(c, '\'' | '′' | '’' | '″' | '`')
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

fn unexpected(character: char) -> String {
    match character {
        '\0' => "found a NUL byte; if the file is UTF-16, save it as UTF-8".into(),
        '"' | '\'' => "texts and characters are not supported; use a variant type".into(),
        _ => format!("unexpected character `{}` (U+{:04X})", character.escape_debug(), u32::from(character)),
    }
}
