//! The edits that a reviewer would try on a pool, and what each does to an object.

use std::fmt;

use serde_json::json;

use crate::base::source::Span;
use crate::base::text;
use crate::k8s::object::{Kind, Object};
use crate::k8s::requirement::Operator;
use crate::simulate::drift::Replaces;
use crate::yaml::{Node, Style, Value};

/// Each span is that of what is written today, so an edit fits every object that was made from that line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// More values for a requirement with `In`.
    Allow { key: String, list: Span, values: Vec<String> },
    /// Fewer values for one with `NotIn`.
    Readmit { key: String, list: Span, values: Vec<String> },
    /// Another number for one with `Gt` or `Lt`.
    MoveBound { key: String, list: Span, is_upper: bool, to: i64 },
    /// A further requirement, put before the one that starts at `first`.
    Require { key: String, first: Span, operator: Operator, values: Vec<String> },
    /// Drops the memory from a kubelet's `kubeReserved` or `systemReserved`.
    Unreserve { field: &'static str, amount: Span },
}

impl Edit {
    pub fn span(&self) -> Span {
        match *self {
            Self::Allow { list, .. } | Self::Readmit { list, .. } | Self::MoveBound { list, .. } => list,
            Self::Require { first, .. } => first,
            Self::Unreserve { amount, .. } => amount,
        }
    }

    /// The nodes that drift. A wider pool replaces none by itself: consolidation moves the pods over time.
    pub fn replaces(&self) -> Replaces {
        match self {
            Self::Allow { .. } | Self::Readmit { .. } | Self::MoveBound { .. } => Replaces::None,
            Self::Require { .. } => Replaces::Some,
            Self::Unreserve { .. } => Replaces::All,
        }
    }

    /// `None` if the object was not made from the edited line.
    pub fn applied_to(&self, object: &Object) -> Option<Object> {
        let is_there = |node: &Node| match self {
            Self::Allow { list, .. } | Self::Readmit { list, .. } | Self::MoveBound { list, .. } => {
                node.span == *list && node.is_list()
            }
            Self::Require { first, .. } => node.items().first().is_some_and(|item| item.span == *first),
            Self::Unreserve { amount, .. } => node.get("memory").is_some_and(|memory| memory.span == *amount),
        };
        if !holds(&object.root, &is_there) {
            return None;
        }
        let mut edited = object.clone();
        let (node, span) = (find(&mut edited.root, &is_there)?, self.span());
        match (self, &mut node.value) {
            (Self::Allow { values, .. }, Value::List(items)) => {
                items.extend(values.iter().map(|it| Node::text(it, span)))
            }
            (Self::Readmit { values, .. }, Value::List(items)) => {
                items.retain(|item| values.iter().all(|value| item.as_str() != Some(value)));
            }
            (Self::MoveBound { to, .. }, Value::List(items)) => *items = vec![Node::text(&to.to_string(), span)],
            (Self::Require { key, operator, values, .. }, Value::List(items)) => {
                let requirement = json!({"key": key, "operator": operator.to_string(), "values": values});
                items.insert(0, Node::from_json(&requirement, span, Style::Quoted));
            }
            _ => drop(node.remove("memory")),
        }
        Some(edited)
    }
}

/// A pool's list of requirements.
pub(super) fn requirements_of(pool: &Object) -> &[Node] {
    pool.root.items_at(if pool.kind == Kind::Provisioner {
        "spec.requirements"
    } else {
        "spec.template.spec.requirements"
    })
}

fn holds(node: &Node, is_it: &impl Fn(&Node) -> bool) -> bool {
    is_it(node) || node.children().any(|child| holds(child, is_it))
}

fn find<'n>(node: &'n mut Node, is_it: &impl Fn(&Node) -> bool) -> Option<&'n mut Node> {
    if is_it(node) { Some(node) } else { node.children_mut().find_map(|child| find(child, is_it)) }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Allow { key, values, .. } => write!(f, "allow {} for `{key}`", text::code_list(values, "and")),
            Self::Readmit { key, values, .. } => {
                write!(f, "stop excluding {} for `{key}`", text::code_list(values, "and"))
            }
            Self::MoveBound { key, is_upper: true, to, .. } => write!(f, "allow `{key}` below {to}"),
            Self::MoveBound { key, to, .. } => write!(f, "allow `{key}` above {to}"),
            Self::Require { key, operator, values, .. } => {
                write!(f, "require `{key} {operator} [{}]`", values.join(", "))
            }
            Self::Unreserve { field, .. } => write!(f, "leave `{field}.memory` to its default"),
        }
    }
}
