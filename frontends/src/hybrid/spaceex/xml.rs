//! XML as text and elements, with spans that point into the file.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use polytick_ir::{Remark, Span};
use roxmltree::{Document, Node};

use super::DIALECT;
use crate::diagnostics::fail;
use crate::hybrid::network::unknown;
use crate::hybrid::scanner::{Anchor, Name, Scanner};
use crate::{Outcome, limits};

/// The text of a file, in the encoding that it declares.
pub(super) fn decode(bytes: &[u8]) -> Result<String, String> {
    let first_tag = String::from_utf8_lossy(bytes.split(|byte| *byte == b'>').next().unwrap_or_default());
    let declared = first_tag.strip_prefix("<?xml").and_then(|tag| tag.split_once("encoding"));
    let label = declared.and_then(|(_, value)| value.split(['"', '\'']).nth(1));
    let encoding = label.map_or(Ok(UTF_8), |label| {
        Encoding::for_label(label.as_bytes())
            .ok_or_else(|| format!("it declares the unknown encoding `{label}`"))
    })?;
    match encoding.decode(bytes) {
        (_, used, true) => {
            Err(format!("it is not valid {}; declare the encoding that it is saved in", used.name()))
        }
        (text, ..) => Ok(text.into_owned()),
    }
}

pub(super) fn parse(text: &str, whole: Span) -> Outcome<Document<'_>> {
    let at = |offset: usize| Span { start: offset as u32, end: offset as u32, ..whole };
    if let Some(offset) = too_deep(text) {
        return fail(
            at(offset),
            format!("elements are nested deeper than the limit of {}", limits::XML_NESTING),
        );
    }
    Document::parse(text).map_err(|error| {
        let line = text.split_inclusive('\n').take(error.pos().row as usize - 1).map(str::len).sum();
        Remark::new(at(line), format!("this is not well-formed XML: {error}"))
    })
}

/// Where the nesting passes its limit. The XML library recurses, so this must be known before.
fn too_deep(text: &str) -> Option<usize> {
    let (mut rest, mut depth) = (text, 0_usize);
    while depth <= limits::XML_NESTING {
        rest = rest.split_once('<')?.1;
        let passages = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((inside, end)) =
            passages.iter().find_map(|(start, end)| Some((rest.strip_prefix(start)?, end)))
        {
            rest = inside.split_once(end)?.1;
        } else if rest.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else {
            let mut end = rest.find(['>', '"', '\''])?;
            while !rest[end..].starts_with('>') {
                rest = rest[end + 1..].split_once(&rest[end..=end])?.1;
                end = rest.find(['>', '"', '\''])?;
            }
            depth += usize::from(!rest[..end].ends_with('/'));
        }
    }
    Some(text.len() - rest.len())
}

#[derive(Clone, Copy)]
pub(super) struct Element<'d> {
    node: Node<'d, 'd>,
    file: u32,
}

/// The text in an element, without entities and comments.
pub(super) struct Content {
    pub text: String,
    pub span: Span,
    anchors: Vec<Anchor>,
}

impl Content {
    pub fn scanner(&self) -> Scanner<'_> {
        Scanner::anchored(&DIALECT, &self.text, self.span, &self.anchors)
    }

    pub fn as_name(&self) -> Name<'_> {
        Name { text: self.text.trim(), span: self.span }
    }
}

impl<'d> Element<'d> {
    pub fn root(document: &'d Document<'d>, whole: Span) -> Self {
        Element { node: document.root_element(), file: whole.file }
    }

    fn span_of(self, range: Range<usize>) -> Span {
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn span(self) -> Span {
        self.span_of(self.node.range())
    }

    pub fn tag(self) -> Name<'d> {
        Name { text: self.node.tag_name().name(), span: self.span() }
    }

    /// Fails if there are other attributes or other children than these, or a `note`.
    pub fn admit(self, attributes: &[&str], children: &[&str]) -> Outcome<()> {
        let mut own = self.node.attributes().filter(|found| found.namespace().is_none());
        if let Some(stranger) = own.find(|found| !attributes.contains(&found.name())) {
            let name = Name { text: stranger.name(), span: self.span_of(stranger.range()) };
            return unknown("attribute", name, attributes);
        }
        let mut tags = self.elements().map(Element::tag);
        tags.find(|tag| tag.text != "note" && !children.contains(&tag.text))
            .map_or(Ok(()), |stranger| unknown("element", stranger, children))
    }

    fn elements(self) -> impl Iterator<Item = Element<'d>> {
        self.node.children().filter(Node::is_element).map(move |node| Element { node, ..self })
    }

    pub fn children(self, tag: &'static str) -> impl Iterator<Item = Element<'d>> {
        self.elements().filter(move |child| child.tag().text == tag)
    }

    pub fn optional(self, attribute: &str) -> Option<Name<'d>> {
        let found = self.node.attribute_node(attribute)?;
        Some(Name { text: found.value(), span: self.span_of(found.range()) })
    }

    pub fn required(self, attribute: &str) -> Outcome<Name<'d>> {
        let missing = || fail(self.span(), format!("this `{}` has no `{attribute}`", self.tag().text));
        self.optional(attribute).map_or_else(missing, Ok)
    }

    /// The value of an attribute that takes one of a few, of which the first is the default.
    pub fn choice(self, attribute: &str, values: &[&'static str]) -> Outcome<&'static str> {
        let Some(given) = self.optional(attribute) else { return Ok(values[0]) };
        let refused = || fail(given.span, format!("`{attribute}` must be `{}`", values.join("` or `")));
        values.iter().find(|value| **value == given.text).map_or_else(refused, |value| Ok(*value))
    }

    /// The content of the only child with this tag, unless there is none or it is blank.
    pub fn content_of(self, tag: &'static str) -> Outcome<Option<Content>> {
        let mut found = self.children(tag);
        let Some(child) = found.next() else { return Ok(None) };
        if let Some(second) = found.next() {
            return fail(second.span(), format!("a `{}` has at most one `{tag}`", self.tag().text));
        }
        child.admit(&[], &[])?;
        Ok(Some(child.content()).filter(|content| !content.as_name().text.is_empty()))
    }

    pub fn content(self) -> Content {
        let source = self.node.document().input_text();
        let mut content = Content { text: String::new(), span: self.span(), anchors: Vec::new() };
        for piece in self.node.children().filter(Node::is_text) {
            let text = piece.text().unwrap_or_default();
            let mut file = piece.range().start;
            content.anchors.push(Anchor { text: content.text.len(), file });
            for (offset, character) in text.char_indices() {
                let written = match source.as_bytes().get(file..).unwrap_or_default() {
                    entity @ [b'&', ..] => {
                        entity.iter().take(12).position(|byte| *byte == b';').unwrap_or(0) + 1
                    }
                    [b'\r', b'\n', ..] => 2,
                    _ => character.len_utf8(),
                };
                file += written;
                if written != character.len_utf8() {
                    content
                        .anchors
                        .push(Anchor { text: content.text.len() + offset + character.len_utf8(), file });
                }
            }
            content.text.push_str(text);
        }
        content
    }
}
