//! The nesting of keys and items, read from indentation and brackets alone, so that a half-written document has one too.

use std::ops::Range;

use crate::base::text;

/// The step of a path into a list's item.
pub const ITEM: &str = "[]";

pub struct Outline<'a> {
    text: &'a str,
    parts: Vec<Part>,
}

/// A document, a key with its value, or an item of a list.
struct Part {
    parent: Option<usize>,
    key: Option<Range<usize>>,
    /// The scalar that it holds, with any quotes.
    scalar: Option<Range<usize>>,
    extent: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Branch<'a> {
    outline: &'a Outline<'a>,
    index: usize,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut scanner = Scanner { text, parts: Vec::new(), blocks: Vec::new(), flows: Vec::new(), document: 0 };
        scanner.document = scanner.add(None, None, 0);
        for (start, line) in text::lines(text) {
            scanner.line(start, line.trim_end());
        }
        let mut parts = scanner.parts;
        for index in (0..parts.len()).rev() {
            if let Some(parent) = parts[index].parent {
                parts[parent].extent.end = parts[parent].extent.end.max(parts[index].extent.end);
            }
        }
        Self { text, parts }
    }

    /// The innermost part around an offset.
    pub fn at(&'a self, offset: usize) -> Option<Branch<'a>> {
        let index = self.parts.iter().rposition(|part| (part.extent.start..=part.extent.end).contains(&offset))?;
        Some(Branch { outline: self, index })
    }
}

impl<'a> Branch<'a> {
    fn part(self) -> &'a Part {
        &self.outline.parts[self.index]
    }

    pub fn extent(self) -> Range<usize> {
        self.part().extent.clone()
    }

    pub fn key_range(self) -> Option<Range<usize>> {
        self.part().key.clone()
    }

    pub fn scalar_range(self) -> Option<Range<usize>> {
        self.part().scalar.clone()
    }

    pub fn key(self) -> Option<&'a str> {
        self.key_range().map(|range| self.unquoted(range))
    }

    pub fn scalar(self) -> Option<&'a str> {
        self.scalar_range().map(|range| self.unquoted(range))
    }

    fn unquoted(self, range: Range<usize>) -> &'a str {
        self.outline.text[range].trim_matches(['"', '\''])
    }

    pub fn parent(self) -> Option<Self> {
        Some(Self { index: self.part().parent?, ..self })
    }

    /// Itself, then each part around it, up to the document.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |branch| branch.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let later = (self.index + 1..self.outline.parts.len()).map(move |index| Self { index, ..self });
        let within = later.take_while(move |branch| branch.part().extent.start <= self.part().extent.end);
        within.filter(move |branch| branch.part().parent == Some(self.index))
    }

    pub fn child(self, key: &str) -> Option<Self> {
        self.children().find(|child| child.key() == Some(key))
    }

    pub fn scalar_at(self, key: &str) -> Option<&'a str> {
        self.child(key)?.scalar()
    }

    /// The nearest map with an `apiVersion` and a `kind`, which may lie in a block scalar or in a list.
    pub fn object(self) -> Option<Self> {
        self.ancestors().find(|map| map.scalar_at("apiVersion").is_some() && map.scalar_at("kind").is_some())
    }

    /// The steps to it from `top`, or else from its document.
    pub fn path_from(self, top: Option<Self>) -> Vec<&'a str> {
        let is_below = |branch: &Self| branch.parent().is_some() && top.is_none_or(|top| top.index != branch.index);
        let mut path: Vec<_> = self.ancestors().take_while(is_below).map(|step| step.key().unwrap_or(ITEM)).collect();
        path.reverse();
        path
    }
}

struct Scanner<'a> {
    text: &'a str,
    parts: Vec<Part>,
    document: usize,
    /// The open keys and items, each with its column.
    blocks: Vec<(usize, usize)>,
    flows: Vec<Flow>,
}

/// An open bracket.
struct Flow {
    owner: usize,
    is_list: bool,
    /// The item or the key since the last comma.
    current: Option<usize>,
}

impl Scanner<'_> {
    fn add(&mut self, parent: Option<usize>, key: Option<Range<usize>>, start: usize) -> usize {
        let extent = key.clone().unwrap_or(start..start);
        self.parts.push(Part { parent, key, scalar: None, extent });
        self.parts.len() - 1
    }

    fn set_scalar(&mut self, part: usize, scalar: Range<usize>) {
        self.parts[part].extent.end = scalar.end;
        self.parts[part].scalar = Some(scalar);
    }

    fn owner(&self) -> usize {
        self.blocks.last().map_or(self.document, |&(part, _)| part)
    }

    fn line(&mut self, start: usize, line: &str) {
        let (column, end) = (line.len() - line.trim_start().len(), start + line.len());
        let content = &line[column..];
        if line.starts_with("---") {
            self.document = self.add(None, None, end);
            self.blocks.clear();
            self.flows.clear();
            return;
        }
        if content.is_empty() || ["#", "{{", "%{"].iter().any(|mark| content.starts_with(mark)) {
            return;
        }
        // A bracket that was never closed ends with the key that opened it.
        let is_nested = self.blocks.last().is_none_or(|&(_, opened)| column > opened);
        if !self.flows.is_empty() && (is_nested || content.starts_with([']', '}'])) {
            return self.flow(start + column..end);
        }
        self.flows.clear();

        let is_item = |text: &str| text == "-" || text.starts_with("- ");
        while let Some(&(part, opened)) = self.blocks.last() {
            // A list may stand at its key's own indentation.
            if opened < column || opened == column && is_item(content) && self.parts[part].key.is_some() {
                break;
            }
            self.blocks.pop();
        }
        let mut at = start + column;
        while is_item(&self.text[at..end]) {
            let item = self.add(Some(self.owner()), None, at);
            self.blocks.push((item, at - start));
            at = self.after_spaces(at + 1..end);
        }
        let word = self.word(at..end, &[]);
        let is_key = self.text[word.end..end].starts_with(':') && !self.is_flow(at);
        let is_in_item = at > start + column;
        if is_key || !is_in_item && !self.is_flow(at) {
            // A word alone on its line is taken for a key that is being typed.
            let key = self.add(Some(self.owner()), Some(word.clone()), at);
            self.blocks.push((key, at - start));
            at = if is_key { self.after_spaces(word.end + 1..end) } else { end };
        }
        if self.is_flow(at) {
            self.flow(at..end);
        } else if at < end && !self.text[at..].starts_with('#') {
            self.set_scalar(self.owner(), self.word(at..end, &[]));
        }
    }

    fn is_flow(&self, at: usize) -> bool {
        self.text[at..].starts_with(['[', '{']) && !self.text[at..].starts_with("{{")
    }

    fn flow(&mut self, Range { start: mut at, end }: Range<usize>) {
        while let Some(next) = self.text[at..end].chars().next().filter(|&next| next != '#') {
            let mut after = at + next.len_utf8();
            match next {
                '[' | '{' => {
                    let owner = self.holder(at);
                    self.flows.push(Flow { owner, is_list: next == '[', current: None });
                }
                ']' | '}' => {
                    let Some(closed) = self.flows.pop() else { return };
                    self.parts[closed.owner].extent.end = after;
                }
                ',' => drop(self.flows.last_mut().and_then(|flow| flow.current.take())),
                ':' => {}
                _ => {
                    let word = self.word(at..end, &[',', ']', '}']);
                    after = after.max(word.end);
                    match self.flows.last() {
                        None => return,
                        Some(&Flow { owner, is_list: false, current: None }) => {
                            let key = self.add(Some(owner), Some(word), at);
                            self.set_current(key);
                        }
                        Some(_) => {
                            let holder = self.holder(at);
                            self.set_scalar(holder, word);
                        }
                    }
                }
            }
            at = self.after_spaces(after..end);
        }
    }

    /// The part whose value starts here. In a list that is a new item.
    fn holder(&mut self, at: usize) -> usize {
        match self.flows.last() {
            None => self.owner(),
            Some(&Flow { current: Some(current), .. }) => current,
            Some(&Flow { owner, .. }) => {
                let item = self.add(Some(owner), None, at);
                self.set_current(item);
                item
            }
        }
    }

    fn set_current(&mut self, part: usize) {
        if let Some(flow) = self.flows.last_mut() {
            flow.current = Some(part);
        }
    }

    fn after_spaces(&self, range: Range<usize>) -> usize {
        range.end - self.text[range].trim_start().len()
    }

    /// The key or scalar that the range starts with.
    fn word(&self, range: Range<usize>, stops: &[char]) -> Range<usize> {
        let rest = &self.text[range.clone()];
        let quote = rest.chars().next().filter(|first| matches!(first, '"' | '\''));
        let quoted = quote.and_then(|quote| Some(rest[1..].find(quote)? + 2));
        let ends_word = |&(at, c): &(usize, char)| {
            let after = &rest[at + c.len_utf8()..];
            stops.contains(&c)
                || c == ':' && (after.is_empty() || after.starts_with(' '))
                || c == ' ' && after.starts_with('#')
        };
        let plain = || rest.char_indices().find(ends_word).map_or(rest, |(at, _)| &rest[..at]).trim_end().len();
        range.start..range.start + quoted.unwrap_or_else(plain)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn finds_the_path_in_documents_that_do_not_parse() {
        for (text, path) in [
            ("a:\n  b: HERE\n", "a.b"),
            ("a:\n  b: 1\n  HERE\nc: 2", "a.HERE"),
            ("a:\n- b: 1\n  c: [x, HERE\nd: 1", "a.[].c.[]"),
            ("a: [x\nb:\n  - {c: 1, d: ['HERE']}", "b.[].d.[]"),
            ("a: {b: 1, HERE}", "a.HERE"),
            ("a:\n  - - HERE # note", "a.[].[]"),
            ("a: 1\n---\n{{- if .x }}\nb:\n  c: [\n    1,\n    HERE\n  ]", "b.c.[]"),
            ("{\n  \"a\": [\n    {\"b\":\"HERE\"}", "a.[].b"),
            ("patch: |\r\n  spec:\r\n    é: HERE\r\n", "patch.spec.é"),
        ] {
            let outline = Outline::of(text);
            assert_eq!(outline.at(text.find("HERE").unwrap()).unwrap().path_from(None).join("."), path, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2_000))]
        #[test]
        fn any_text_has_an_outline(text in "([-a é:#'\"\\[\\]{},\n\r\t]|: |- |\u{a0}){0,40}") {
            let outline = Outline::of(&text);
            for branch in (0..=text.len()).filter_map(|offset| outline.at(offset)) {
                prop_assert!(text.get(branch.extent()).is_some());
                let _ = (branch.path_from(branch.object()), branch.scalar());
            }
        }
    }
}
