//! Objects that are set aside, since most runs never look at them.

use std::sync::Arc;

use crate::base::source::{Sources, Span};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::k8s::object::Object;
use crate::load::guess::sniff;
use crate::yaml::{Document, Node, Placeholders, Problem, Reader};

#[derive(Clone, Debug)]
pub enum Deferred {
    /// A document whose text told its kind.
    Text(Span),
    /// One that had to be parsed for that, such as an item of a `List`.
    Tree(Arc<Node>),
}

impl Deferred {
    pub fn span(&self) -> Span {
        match self {
            Self::Text(span) => *span,
            Self::Tree(tree) => tree.span,
        }
    }

    pub fn tree(&self, sources: &Sources) -> Option<Node> {
        match self {
            Self::Text(span) => parse(sources, *span).root,
            Self::Tree(tree) => Some(Node::clone(tree)),
        }
    }

    /// Why it does not parse. Empty if it does.
    pub fn fatal_problems(&self, sources: &Sources) -> Vec<Problem> {
        let Self::Text(span) = self else { return Vec::new() };
        let document = parse(sources, *span);
        if document.root.is_some() { Vec::new() } else { document.problems }
    }

    pub fn object(&self, sources: &Sources) -> Option<Object> {
        Object::new(self.tree(sources)?).ok()
    }
}

fn parse(sources: &Sources, span: Span) -> Document {
    Reader::new(span.file, &sources.file(span.file).text, Placeholders::Unknown).document(span.range())
}

/// The workload at a span that was set aside, or why it cannot be read.
pub fn parse_workload(sources: &Sources, span: Span) -> Option<Result<Object, Skip>> {
    let parsed = parse(sources, span);
    if let Some(root) = parsed.root {
        return Object::new(root).ok().filter(|object| object.kind.has_pods()).map(Ok);
    }
    if !sniff::may_steer(sources.text(span)) {
        return None;
    }
    let problem = parsed.problems.first()?;
    Some(Err(SkipKind::Unreadable.at(sources, problem.span, format!("this workload is not checked: {problem}"))))
}
