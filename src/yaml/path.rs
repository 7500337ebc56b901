//! Paths into a tree, written as the API server writes them: `spec.taints[1].key`.

use std::fmt;

use super::{Node, Text, Value};
use crate::base::source::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Text),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(pub Vec<Step>);

impl FieldPath {
    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// The path of the key or value that has this span, or else of the deepest value around it.
    pub fn of(root: &Node, span: Span) -> Option<Self> {
        Self::with_value(root, span).map(|(path, _)| path)
    }

    /// [`Self::of`], and the value at that path.
    pub fn with_value(root: &Node, span: Span) -> Option<(Self, &Node)> {
        let mut steps = Vec::new();
        if let Some(value) = descend(root, span, &mut steps) {
            return Some((Self(steps), value));
        }
        let is_found = search(root, &|other| other == span, &mut steps) || search_around(root, span, &mut steps);
        let path = is_found.then_some(Self(steps))?;
        let value = path.resolve(root)?;
        Some((path, value))
    }

    pub fn resolve<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        self.0.iter().try_fold(root, |node, step| match step {
            Step::Key(key) => node.get(key),
            Step::Index(index) => node.items().get(*index),
        })
    }

    pub fn resolve_mut<'a>(&self, root: &'a mut Node) -> Option<&'a mut Node> {
        self.0.iter().try_fold(root, |node, step| match step {
            Step::Key(key) => node.get_mut(key),
            Step::Index(index) => match &mut node.value {
                Value::List(items) => items.get_mut(*index),
                _ => None,
            },
        })
    }
}

/// The quick way, which finds what is written in order. It leaves no steps when it fails.
fn descend<'n>(mut node: &'n Node, span: Span, steps: &mut Vec<Step>) -> Option<&'n Node> {
    // Defaults follow what is written, and have the span of a key above it.
    let precedes = |parent: &Node, at: Span| parent.span.contains(at) && at.start <= span.start;
    loop {
        let (entries, items) = (node.all_entries(), node.items());
        if let Some(index) = entries.partition_point(|entry| precedes(node, entry.key_span)).checked_sub(1) {
            steps.push(Step::Key(entries[index].key.clone()));
            node = &entries[index].value;
            if entries[index].key_span == span {
                return Some(node);
            }
        } else if let Some(index) = items.partition_point(|item| precedes(node, item.span)).checked_sub(1) {
            steps.push(Step::Index(index));
            node = &items[index];
        } else {
            steps.clear();
            return None;
        }
        if node.span == span {
            return Some(node);
        }
    }
}

/// Prefers the shallowest match on each branch, since defaults share the span of the key above them.
fn search(node: &Node, matches: &impl Fn(Span) -> bool, steps: &mut Vec<Step>) -> bool {
    for entry in node.all_entries() {
        steps.push(Step::Key(entry.key.clone()));
        if matches(entry.key_span) || matches(entry.value.span) || search(&entry.value, matches, steps) {
            return true;
        }
        steps.pop();
    }
    for (index, item) in node.items().iter().enumerate() {
        steps.push(Step::Index(index));
        if matches(item.span) || search(item, matches, steps) {
            return true;
        }
        steps.pop();
    }
    false
}

fn search_around(root: &Node, span: Span, steps: &mut Vec<Step>) -> bool {
    fn tightest(node: &Node, span: Span) -> Option<Span> {
        let inner = node.children().find_map(|child| tightest(child, span));
        inner.or(node.span.contains(span).then_some(node.span))
    }
    tightest(root, span).is_some_and(|around| search(root, &|other| other == around, steps))
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Key(key) if key.contains(['.', '/']) => write!(f, "[{key}]"),
            Step::Key(key) if position == 0 => write!(f, "{key}"),
            Step::Key(key) => write!(f, ".{key}"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}
