//! The `define(name, text)` of m4, through which HyTech's input is passed.

use ahash::AHashMap;
use polytick_ir::{Span, descend};

use super::DIALECT;
use crate::diagnostics::fail;
use crate::hybrid::scanner::{Anchor, Scanner};
use crate::{Outcome, limits};

/// A text with its macros expanded. What a macro gives points at its use.
#[derive(Default)]
pub(super) struct Expansion {
    pub text: String,
    pub anchors: Vec<Anchor>,
}

#[derive(Default)]
struct Expander<'t> {
    definitions: AHashMap<&'t str, &'t str>,
    expansion: Expansion,
    /// The bytes of macro texts read so far, which bounds the work also where they give nothing.
    spent: usize,
}

pub(super) fn expand(text: &str, whole: Span) -> Outcome<Expansion> {
    let mut expander = Expander::default();
    let scanner = &mut Scanner::new(&DIALECT, text, whole);
    let mut copied = 0;
    while scanner.peek().is_some() {
        let start = scanner.position();
        let token = scanner.any_token();
        let is_definition = token == "define" && scanner.peek() == Some(b'(');
        if !(is_definition || expander.definitions.contains_key(token)) {
            continue;
        }
        expander.expansion.text.push_str(&text[copied..start]);
        expander.anchor(start);
        if is_definition {
            expander.define(scanner)?;
        } else {
            expander.substitute(token, scanner.span_from(start), 0)?;
        }
        copied = scanner.span_from(start).end as usize;
        expander.anchor(copied);
    }
    expander.expansion.text.push_str(&text[copied..]);
    Ok(expander.expansion)
}

/// A text without the quotes of m4 around it.
fn unquoted(text: &str) -> &str {
    text.strip_prefix('`').and_then(|inside| inside.strip_suffix('\'')).unwrap_or(text)
}

impl<'t> Expander<'t> {
    fn anchor(&mut self, file: usize) {
        self.expansion.anchors.push(Anchor { text: self.expansion.text.len(), file });
    }

    fn define(&mut self, scanner: &mut Scanner<'t>) -> Outcome<()> {
        scanner.expect("(")?;
        let is_quoted = scanner.eat("`");
        let name = scanner.name("the name of the macro")?;
        if is_quoted {
            scanner.expect("'")?;
        }
        scanner.expect(",")?;
        let (start, mut depth) = (scanner.position(), 0);
        while depth > 0 || scanner.peek() != Some(b')') {
            match scanner.any_token() {
                "" => return fail(name.span, "this `define` is never closed"),
                "$" => return fail(name.span, "macros with arguments are not supported"),
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
        }
        self.definitions.insert(name.text, unquoted(scanner.text_from(start)));
        scanner.expect(")")
    }

    /// Appends the text of a macro, with the macros in it expanded.
    fn substitute(&mut self, name: &str, mention: Span, depth: usize) -> Outcome<()> {
        let body = self.definitions[name];
        self.spent += body.len() + 1;
        if depth > limits::NESTING {
            return fail(
                mention,
                format!("macros expand inside one another past the limit of {}", limits::NESTING),
            );
        }
        if self.spent > limits::FILE_BYTES {
            return fail(
                mention,
                format!("macros expand past the limit of {} MiB", limits::FILE_BYTES >> 20),
            );
        }
        let (scanner, mut copied) = (&mut Scanner::new(&DIALECT, body, mention), 0);
        while scanner.peek().is_some() {
            let start = scanner.position();
            let token = scanner.any_token();
            if self.definitions.contains_key(token) {
                self.expansion.text.push_str(&body[copied..start]);
                descend(|| self.substitute(token, mention, depth + 1))?;
                copied = start + token.len();
            }
        }
        self.expansion.text.push_str(&body[copied..]);
        Ok(())
    }
}
