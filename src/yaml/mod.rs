//! YAML and JSON as kubectl reads them, into a tree that keeps every span.

pub mod branches;
mod budget;
mod builder;
mod dialect;
mod embedded;
mod json;
mod limits;
mod lookalike;
mod map;
mod mask;
mod node;
pub mod outline;
mod path;
pub mod placeholder;
mod problem;
mod review;
mod scalar;
mod split;
mod unknowns;

use std::ops::Range;

pub use embedded::Embedded;
pub use limits::{Limit, MAX_DEPTH};
pub use node::{Entry, Node, Style, Text, UNKNOWN, Value, steps};
pub use path::{FieldPath, Step};
pub use problem::{Lookalike, Problem, ProblemKind};
pub use scalar::needs_quotes;
pub use unknowns::{Variables, substitute};

use crate::base::source::{FileId, Span};
use budget::Budget;
use limits::MAX_TEMPLATE_LINES;
use mask::Mask;

/// One document: a tree, problems, or both (a duplicate key leaves a usable tree).
#[derive(Debug)]
pub struct Document {
    pub span: Span,
    /// `None` when the document is empty or does not parse.
    pub root: Option<Node>,
    pub problems: Vec<Problem>,
}

impl Document {
    pub fn map_spans(&mut self, map: &impl Fn(Span) -> Span) {
        self.span = map(self.span);
        if let Some(root) = &mut self.root {
            root.map_spans(map);
        }
        for problem in &mut self.problems {
            problem.map_spans(map);
        }
    }
}

/// Whether `${X}`, `{{ x }}` and their kin are unknown values or ordinary text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholders {
    Unknown,
    Literal,
}

/// Reads the documents of one file. They share its limits.
pub struct Reader<'a> {
    file: FileId,
    text: &'a str,
    placeholders: Placeholders,
    budget: Budget,
}

impl<'a> Reader<'a> {
    pub fn new(file: FileId, text: &'a str, placeholders: Placeholders) -> Self {
        Self { file, text, placeholders, budget: Budget::default() }
    }

    /// Where the documents within `range` are, found without parsing them.
    pub fn split(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let text = self.text.get(range.clone()).unwrap_or_default();
        let parts = json::split(text).unwrap_or_else(|| split::documents(text));
        parts.into_iter().map(|part| part.start + range.start..part.end + range.start).collect()
    }

    /// Parses one of the ranges that [`Self::split`] gave, as part of a file that kubectl is to read.
    pub fn document(&mut self, range: Range<usize>) -> Document {
        let mut document = self.parse(range.clone());
        if let Some(problem) = split::misplaced(self.file, self.text, range) {
            document.problems.retain(|other| !matches!(other.kind, ProblemKind::Syntax(_) | ProblemKind::Ignored));
            document.problems.push(problem);
        }
        document
    }

    fn parse(&mut self, range: Range<usize>) -> Document {
        let text = self.text.get(range.clone()).unwrap_or_default();
        let mask = match self.placeholders {
            Placeholders::Unknown => Mask::of(text),
            Placeholders::Literal => Mask::default(),
        };
        let whole = self.parse_masked(range.clone(), &mask);
        // Branches that are never there together need not be YAML together. The rest can still be read.
        let is_unrendered = whole.problems.iter().any(|problem| matches!(problem.kind, ProblemKind::Unrendered));
        if !is_unrendered || mask.branches.is_empty() {
            return whole;
        }
        let rest = self.parse_masked(range, &mask.without_branches());
        if rest.problems.is_empty() { rest } else { whole }
    }

    fn parse_masked(&mut self, range: Range<usize>, mask: &Mask) -> Document {
        let text = self.text.get(range.clone()).unwrap_or_default();
        let (mut root, mut problems) = match json::parse(self.file, text, &mut self.budget) {
            Some(parsed) => parsed,
            None if mask.insertions.len() > MAX_TEMPLATE_LINES => {
                (None, vec![Limit::TemplateLines.at(Span::new(self.file, mask.lines[0].clone()))])
            }
            None => builder::build(self.file, &mask.apply(text), &mut self.budget),
        };
        if let Some(root) = &mut root {
            unknowns::mark(root, mask, text);
            problems.extend(lookalike::find(root, text));
        }
        if let Some(garbled) = problems.pop_if(|problem| problem.garbles()) {
            (root, problems) = (None, vec![garbled]);
        }
        problems.retain_mut(|problem| problem.review(mask, text));

        let shift = |span: Span| {
            let clamp = |offset: u32| range.start + text.floor_char_boundary(offset as usize);
            Span::new(span.file, clamp(span.start)..clamp(span.end))
        };
        let mut document =
            Document { span: Span::new(self.file, 0..text.len()), root: root.filter(|root| !root.is_null()), problems };
        document.map_spans(&shift);
        document
    }
}

/// Every document of `text` that holds something.
pub fn parse(file: FileId, text: &str, placeholders: Placeholders) -> Vec<Document> {
    let mut reader = Reader::new(file, text, placeholders);
    let documents = reader.split(0..text.len()).into_iter().filter(|range| !split::holds_nothing(&text[range.clone()]));
    let documents = documents.map(|range| reader.parse(range));
    documents.filter(|document| document.root.is_some() || !document.problems.is_empty()).collect()
}

/// The first tree of `text`, for tests.
#[cfg(test)]
pub(crate) fn tree(text: &str) -> Node {
    let file = crate::base::source::Sources::default().add("test.yaml", None, String::new());
    let document = parse(file, text, Placeholders::Unknown).remove(0);
    document.root.unwrap_or_else(|| panic!("{:?}", document.problems))
}

#[cfg(test)]
mod tests;
