//! Text that a template yields, with the way back to the template and to the values that filled it.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::base::source::{Sources, Span, SpanSet};
use crate::base::text;
use crate::yaml::{self, Document, Node, Placeholders, Text};

#[derive(Clone, Debug, Default)]
pub struct Traced {
    pub text: String,
    /// In order, and apart. Text between them, such as indentation, has no source.
    pieces: Vec<Piece>,
    /// Some placeholder in it stands for a value that is not known, and is not the text's own.
    is_partial: bool,
}

#[derive(Clone, Debug)]
struct Piece {
    range: Range<usize>,
    source: Span,
    /// It is a value that was filled in, and not the template's own text.
    is_value: bool,
}

impl Traced {
    pub fn push_plain(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn push(&mut self, text: &str, source: Span, is_value: bool) {
        let start = self.text.len();
        self.text.push_str(text);
        if !text.trim().is_empty() {
            self.pieces.push(Piece { range: start..self.text.len(), source, is_value });
        }
    }

    /// Text of one line that stands at `source`.
    pub fn push_literal(&mut self, text: &str, source: Span) {
        self.push(text, source, false);
    }

    pub fn push_value(&mut self, text: &str, source: Span) {
        self.push(text, source, true);
    }

    pub fn push_unknown(&mut self, placeholder: &str, source: Span) {
        self.push_literal(placeholder, source);
        self.mark_partial();
    }

    pub fn mark_partial(&mut self) {
        self.is_partial = true;
    }

    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Text that is written somewhere in `within`, with other indentation or quotes. `within` shrinks to what follows.
    pub fn push_written(&mut self, text: &str, within: &mut Span, sources: &Sources) {
        /// It bounds the search where escapes hide a line.
        const WINDOW: usize = 4_096;
        for line in text.split_inclusive('\n') {
            let (content, rest) = (line.trim(), sources.text(*within));
            let window = &rest[..rest.floor_char_boundary(content.len() + WINDOW)];
            let unescaped = content.split(['"', '\'', '\\', '$', '%']).next().unwrap_or_default();
            let found = [content, unescaped].into_iter().find_map(|part| Some((window.find(part)?, part.len())));
            let (skipped, length) = found.unwrap_or_default();
            let start = within.range().start + skipped;
            let (indentation, rest) = line.split_at(line.len() - line.trim_start().len());
            self.push_plain(indentation);
            self.push_literal(content, Span::new(within.file, start..start + length));
            self.push_plain(&rest[content.len()..]);
            *within = Span::new(within.file, start + length..within.range().end);
        }
    }

    /// Adds a part of another text.
    pub fn push_slice(&mut self, other: &Self, range: Range<usize>) {
        let start = self.text.len();
        self.text.push_str(&other.text[range.clone()]);
        let is_whole = range.len() == other.text.len();
        // A placeholder may have been cut in two.
        self.is_partial |= other.is_partial && (is_whole || other.text[range.clone()].contains(['{', '}']));
        for piece in other.pieces_in(range.clone()) {
            let kept = piece.range.start.max(range.start)..piece.range.end.min(range.end);
            let moved = kept.start - range.start + start..kept.end - range.start + start;
            self.pieces.push(Piece { range: moved, source: piece.source_of(kept), is_value: piece.is_value });
        }
    }

    pub fn append(&mut self, other: &Self) {
        self.push_slice(other, 0..other.text.len());
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut part = Self::default();
        part.push_slice(self, range);
        part
    }

    pub fn joined(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (position, part) in parts.into_iter().enumerate() {
            joined.push_plain(if position == 0 { "" } else { separator });
            joined.append(&part);
        }
        joined
    }

    pub fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.pieces.truncate(self.pieces.partition_point(|piece| piece.range.start < length));
        if let Some(last) = self.pieces.last_mut() {
            last.range.end = last.range.end.min(length);
        }
    }

    /// The place of the whole text: that of a value if it is mostly that value, and else `template`.
    pub fn place(&self, template: Span) -> Span {
        if self.text.contains('\n') {
            return template;
        }
        let is_value = |span: &Span| self.pieces.iter().any(|piece| piece.is_value && piece.source == *span);
        self.source_of(0..self.text.len()).filter(is_value).unwrap_or(template)
    }

    /// With spaces after each line break.
    pub fn indented(&self, spaces: usize) -> Self {
        let mut indented = Self::default();
        for (start, line) in text::lines(&self.text) {
            indented.push_slice(self, start..start + line.len());
            if line.ends_with('\n') {
                indented.push_plain(&" ".repeat(spaces));
            }
        }
        indented
    }

    fn pieces_in(&self, range: Range<usize>) -> &[Piece] {
        let first = self.pieces.partition_point(|piece| piece.range.end <= range.start);
        let end = self.pieces.partition_point(|piece| piece.range.start < range.end);
        &self.pieces[first..end.max(first)]
    }

    /// The place to edit for a range of the text: the value if it is mostly one, and else the template.
    pub fn source_of(&self, range: Range<usize>) -> Option<Span> {
        let pieces = self.pieces_in(range.clone());
        let Some(first) = pieces.first() else {
            let before = self.pieces[..self.pieces.partition_point(|piece| piece.range.start < range.start)].last();
            return before.or(self.pieces.first()).map(|piece| piece.source_of(piece.range.end..piece.range.end));
        };
        let written = self.text.get(range.clone())?.trim_matches(['"', '\'']);
        let is_most = |piece: &&Piece| piece.is_value && 2 * piece.range.len() >= written.len();
        if written.contains('\n') && first.is_value {
            return Some(first.source);
        }
        if let Some(value) = pieces.iter().find(is_most) {
            return Some(value.source);
        }
        let mut literals = pieces.iter().filter(|piece| !piece.is_value).map(|piece| piece.source_of(range.clone()));
        let Some(start) = literals.next() else { return Some(first.source) };
        let end = literals.rfind(|end| end.file == start.file && end.start >= start.start);
        Some(end.map_or(start, |end| start.to(end)))
    }

    /// Its documents, with spans in the sources. `fallback` is for what has none.
    pub fn documents(&self, fallback: Span, placeholders: Placeholders) -> Vec<Document> {
        let mut documents = yaml::parse(fallback.file, &self.text, placeholders);
        let origin = |span: Span| self.source_of(span.range()).unwrap_or(fallback);
        for document in &mut documents {
            document.map_spans(&origin);
        }
        documents
    }
}

impl Piece {
    fn source_of(&self, range: Range<usize>) -> Span {
        if self.is_value {
            return self.source;
        }
        let source = self.source.range();
        let place = |offset: usize| (source.start + offset.saturating_sub(self.range.start)).min(source.end);
        let end = if range.end >= self.range.end { source.end } else { place(range.end) };
        Span::new(self.source.file, place(range.start)..end)
    }
}

/// A node has one span. These keep the whole trace of the strings that one evaluation has put together.
pub struct Traces<'a> {
    pub sources: &'a Sources,
    strings: RefCell<FxHashMap<(Span, Text), Rc<Traced>>>,
    /// Where the secrets are that this evaluation has met. What other threads meet has no say in it.
    secrets: RefCell<SpanSet>,
}

impl<'a> Traces<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, strings: RefCell::default(), secrets: RefCell::default() }
    }

    /// The text as a string node. `template` is where it was put together.
    pub fn node(&self, traced: Traced, template: Span) -> Node {
        let node = Node::text(&traced.text, traced.place(template));
        self.strings.borrow_mut().insert((node.span, traced.text.as_str().into()), Rc::new(traced));
        node
    }

    /// The text of a scalar, traced.
    pub fn of(&self, node: &Node) -> Rc<Traced> {
        let text = node.written().map(Text::from).or_else(|| node.scalar_text()).unwrap_or_default();
        if let Some(known) = self.strings.borrow().get(&(node.span, text.clone())) {
            return known.clone();
        }
        let mut traced = Traced::default();
        if text.contains('\n') {
            traced.push_written(&text, &mut { node.span }, self.sources);
        } else {
            traced.push_value(&text, node.span);
        }
        traced.is_partial = node.is_unknown();
        Rc::new(traced)
    }

    /// The documents in a string.
    pub fn documents(&self, node: &Node, placeholders: Placeholders) -> Vec<Document> {
        self.of(node).documents(node.span, placeholders)
    }

    pub fn knows_secrets(&self) -> bool {
        !self.secrets.borrow().is_empty()
    }

    /// Keeps a text out of all output, and whatever is later made of its parts.
    pub fn mark_secret(&self, traced: &Traced, place: Span) {
        let mut secrets = self.secrets.borrow_mut();
        secrets.insert(place);
        secrets.extend(traced.pieces.iter().map(|piece| piece.source));
        drop(secrets);
        self.mark_parts_of_secrets(traced);
        self.sources.secrets.mark(place, if traced.is_partial { "" } else { &traced.text });
    }

    pub fn holds_secret(&self, traced: &Traced) -> bool {
        traced.pieces.iter().any(|piece| self.secrets.borrow().touches(piece.source))
    }

    /// A secret may have been cut or quoted on its way into the text.
    pub fn mark_parts_of_secrets(&self, traced: &Traced) {
        for piece in traced.pieces.iter().filter(|piece| self.secrets.borrow().touches(piece.source)) {
            let text = traced.text[piece.range.clone()].trim_matches('"');
            let is_placeholder = traced.is_partial && text.starts_with("${") && text.ends_with('}');
            if !is_placeholder && text.contains(char::is_alphanumeric) {
                self.sources.secrets.mark(piece.source, text);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scalar_points_at_its_value_and_its_key_at_the_template() {
        let sources = Sources::default();
        let template =
            sources.whole(sources.add("template", None, "  ami: al2023@X\n  role: long-role-name-X\n".into()));
        let value = sources.whole(sources.add("value", None, "v20260101".into()));
        let (mut traced, mut within) = (Traced::default(), template);
        for literal in ["ami: al2023@", "\nrole: long-role-name-"] {
            traced.push_written(literal, &mut within, &sources);
            traced.push_value("v20260101", value);
        }
        let root = traced.documents(template, Placeholders::Literal).remove(0).root.unwrap();
        assert_eq!(root.get("ami").unwrap().span, value);
        assert_eq!(sources.text(root.entry("role").unwrap().key_span), "role");
        assert_eq!(sources.text(root.get("role").unwrap().span), "long-role-name-");
    }
}
