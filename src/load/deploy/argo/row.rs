//! One set of parameters, of which an ApplicationSet makes one Application.

use std::path::PathBuf;

use crate::base::source::Span;
use crate::load::render::helm::merge;
use crate::yaml::{Entry, Node, Value};

#[derive(Clone)]
pub struct Row {
    /// An open map where more parameters come from outside the repo.
    pub parameters: Node,
    pub reads: Vec<PathBuf>,
    /// The files of its cluster Secrets.
    pub consults: Vec<PathBuf>,
    /// The generator that gives those, and why it is not followed.
    pub unknown: Option<(Span, &'static str)>,
}

impl Row {
    pub fn new(parameters: Node) -> Self {
        Self { parameters, reads: Vec::new(), consults: Vec::new(), unknown: None }
    }

    /// One that stands for all that a generator gives.
    pub fn unknown(span: Span, why: &'static str) -> Self {
        let mut parameters = Node::empty_map(span);
        parameters.allow_omissions();
        Self { unknown: Some((span, why)), ..Self::new(parameters) }
    }

    /// With the other's parameters laid over its own.
    pub fn under(&self, other: &Self) -> Self {
        let mut row = self.clone();
        merge(&mut row.parameters, &other.parameters);
        row.reads.extend_from_slice(&other.reads);
        row.consults.extend_from_slice(&other.consults);
        row.unknown = row.unknown.or(other.unknown);
        row
    }
}

pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>, span: Span) -> Node {
    Node::new(Value::Map(entries.into_iter().map(|(key, value)| Entry::new(key, span, value)).collect()), span)
}
