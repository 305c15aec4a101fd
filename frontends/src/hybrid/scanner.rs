//! Names, numbers and punctuation, read straight from the text as a parser asks for them.

use polytick_ir::{Num, Remark, Span};

use crate::diagnostics::fail;
use crate::{Outcome, limits};

/// How the expressions of one format are written.
pub(super) struct Dialect {
    /// What starts a comment that ends with its line.
    pub line_comments: &'static [&'static str],
    /// Whether `/* */` is a comment.
    pub block_comments: bool,
    /// What a name may hold besides letters, digits and `_`.
    pub name_marks: &'static [u8],
    /// Where `2x` is a product: the words that are no factor when they follow a number.
    pub juxtaposition: Option<&'static [&'static str]>,
    /// Whether `&` binds tighter than `|`, or both group to the left.
    pub and_binds_tighter: bool,
}

/// A name as it is written.
#[derive(Clone, Copy)]
pub(super) struct Name<'t> {
    pub text: &'t str,
    pub span: Span,
}

/// Says that a text goes on from an offset as its file does from another.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    pub text: usize,
    pub file: usize,
}

/// A position in a text, always at the start of a token.
#[derive(Clone)]
pub(super) struct Scanner<'t> {
    pub dialect: &'static Dialect,
    text: &'t str,
    origin: Span,
    anchors: &'t [Anchor],
    at: usize,
    token_end: usize,
    depth: usize,
}

impl<'t> Scanner<'t> {
    /// Scans a text that stands at `origin` as it is.
    pub fn new(dialect: &'static Dialect, text: &'t str, origin: Span) -> Self {
        Scanner::anchored(dialect, text, origin, &[])
    }

    /// Scans a text that was derived from `origin`, by decoding entities or expanding macros.
    pub fn anchored(dialect: &'static Dialect, text: &'t str, origin: Span, anchors: &'t [Anchor]) -> Self {
        let mut scanner = Scanner { dialect, text, origin, anchors, at: 0, token_end: 0, depth: 0 };
        scanner.advance(0);
        scanner
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Moves past a token of this length, and the blanks and comments after it.
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        self.token_end = self.at;
        while let Some(byte) = self.peek() {
            self.at += match byte {
                _ if byte.is_ascii_whitespace() => 1,
                b'/' | b'-' | b'#' => match self.comment_length() {
                    Some(length) => length,
                    None => return,
                },
                _ => return,
            };
        }
    }

    fn comment_length(&self) -> Option<usize> {
        let rest = self.rest();
        if self.dialect.line_comments.iter().any(|start| rest.starts_with(start)) {
            return Some(rest.find(['\n', '\r']).unwrap_or(rest.len()));
        }
        let inside = rest.strip_prefix("/*").filter(|_| self.dialect.block_comments)?;
        Some(inside.find("*/")? + "/**/".len())
    }

    /// What has been read since a position.
    pub fn text_from(&self, start: usize) -> &'t str {
        &self.text[start..self.token_end.max(start)]
    }

    /// The place of what has been read since a position.
    pub fn span_from(&self, start: usize) -> Span {
        self.span(start, self.token_end.max(start))
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span { file: self.origin.file, start: self.offset_in_file(start), end: self.offset_in_file(end) }
    }

    fn offset_in_file(&self, offset: usize) -> u32 {
        let later = self.anchors.partition_point(|anchor| anchor.text <= offset);
        let Some(anchor) = self.anchors[..later].last() else { return self.origin.start + offset as u32 };
        let limit = self.anchors.get(later).map_or(self.origin.end as usize, |next| next.file);
        (anchor.file + offset - anchor.text).min(limit) as u32
    }

    #[inline]
    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(symbol.as_bytes());
        if found {
            self.advance(symbol.len());
        }
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Outcome<()> {
        if self.eat(symbol) { Ok(()) } else { self.expected(&format!("`{symbol}`")) }
    }

    pub fn expect_end(&self) -> Outcome<()> {
        if self.peek().is_none() { Ok(()) } else { self.expected("an operator or the end") }
    }

    /// The letters, digits and marks that come next.
    pub fn word(&self) -> &'t str {
        let rest = self.rest();
        let belongs = |c: char| match u8::try_from(c) {
            Ok(byte) if byte.is_ascii() => {
                byte.is_ascii_alphanumeric() || byte == b'_' || self.dialect.name_marks.contains(&byte)
            }
            _ => unicode_ident::is_xid_continue(c),
        };
        &rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())]
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.rest().starts_with(word) && self.word().len() == word.len() && self.eat(word)
    }

    pub fn expect_word(&mut self, word: &str) -> Outcome<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    /// Reads a word; `what` says in a message what it should have named.
    pub fn name(&mut self, what: &str) -> Outcome<Name<'t>> {
        match self.word().len() {
            0 => self.expected(what),
            length => self.token(length),
        }
    }

    /// Reads one or more names with commas between them.
    pub fn names(&mut self, what: &str) -> Outcome<Vec<Name<'t>>> {
        let mut names = vec![self.name(what)?];
        while self.eat(",") {
            names.push(self.name(what)?);
        }
        Ok(names)
    }

    /// Reads `: names;`, where there may be no name.
    pub fn declared_names(&mut self) -> Outcome<Vec<Name<'t>>> {
        self.expect(":")?;
        let names = if self.peek() == Some(b';') { Vec::new() } else { self.names("a name")? };
        self.expect(";")?;
        Ok(names)
    }

    /// Reads a name, a quoted text or one character, so that `2eps` ends in a name. At the end it
    /// reads nothing.
    pub fn any_token(&mut self) -> &'t str {
        let start = self.at;
        match self.rest().chars().next() {
            Some('"') if self.quoted().is_ok() => {}
            Some(first) if first.is_ascii_digit() => self.advance(1),
            first => self.advance(self.word().len().max(first.map_or(0, char::len_utf8))),
        }
        self.text_from(start)
    }

    fn token(&mut self, length: usize) -> Outcome<Name<'t>> {
        let token = Name { text: &self.rest()[..length], span: self.span(self.at, self.at + length) };
        if length > limits::TOKEN_BYTES {
            return fail(
                token.span,
                format!("this is longer than the limit of {} bytes", limits::TOKEN_BYTES),
            );
        }
        self.advance(length);
        Ok(token)
    }

    /// Reads a decimal, exactly.
    pub fn number(&mut self) -> Outcome<Num> {
        let bytes = self.rest().as_bytes();
        let digits_from =
            |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let mut length = digits_from(0);
        if bytes.get(length) == Some(&b'.') {
            length = digits_from(length + 1);
        }
        if self.dialect.juxtaposition.is_none() {
            length = match bytes[length..] {
                [b'e' | b'E', b'0'..=b'9', ..] => digits_from(length + 1),
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_from(length + 2),
                _ => length,
            };
        }
        let token = self.token(length)?;
        token.text.parse::<Num>().map_err(|why| Remark::new(token.span, why.to_string()))
    }

    /// Reads a text in double quotes, which may span lines.
    pub fn quoted(&mut self) -> Outcome<Name<'t>> {
        let Some(inside) = self.rest().strip_prefix('"') else { return self.expected("a text in quotes") };
        let Some(length) = inside.find('"') else {
            return fail(self.span(self.at, self.at + 1), "this quote is never closed");
        };
        let span = self.span(self.at + 1, self.at + 1 + length);
        self.advance(length + 2);
        Ok(Name { text: &inside[..length], span })
    }

    /// Enters a bracket or a block.
    pub fn enter(&mut self) -> Outcome<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            let message = format!("this is nested deeper than the limit of {}", limits::NESTING);
            return fail(self.span(self.at, self.at), message);
        }
        Ok(())
    }

    pub fn leave(&mut self, levels: usize) {
        self.depth -= levels;
    }

    /// Fails because something else comes next.
    pub fn expected<T>(&self, what: &str) -> Outcome<T> {
        let (length, found) = match (self.word(), self.rest().chars().next()) {
            (_, None) => {
                return fail(self.span_from(self.token_end), format!("expected {what}, found the end"));
            }
            _ if self.rest().starts_with("/*") => (2, "a comment that is never closed".into()),
            ("", Some(mark)) if mark.is_ascii_graphic() => (1, format!("`{mark}`")),
            ("", Some(other)) => (other.len_utf8(), format!("the character U+{:04X}", u32::from(other))),
            (word, _) => (word.len(), format!("`{word}`")),
        };
        fail(self.span(self.at, self.at + length), format!("expected {what}, found {found}"))
    }
}
