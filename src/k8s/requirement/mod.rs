//! Node selector requirements, and the one algebra that lint, explain, workloads and drift share.

mod value_set;

use std::fmt;

pub use value_set::ValueSet;

use crate::base::source::{Span, Spanned};
use crate::k8s::names;
use crate::k8s::provider::{Provider, canonical_key};
use crate::yaml::{Entry, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
    Gte,
    Lte,
}

impl Operator {
    pub const ALL: [Self; 8] =
        [Self::In, Self::NotIn, Self::Exists, Self::DoesNotExist, Self::Gt, Self::Lt, Self::Gte, Self::Lte];

    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|operator| operator.name() == text)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::In => "In",
            Self::NotIn => "NotIn",
            Self::Exists => "Exists",
            Self::DoesNotExist => "DoesNotExist",
            Self::Gt => "Gt",
            Self::Lt => "Lt",
            Self::Gte => "Gte",
            Self::Lte => "Lte",
        }
    }

    pub fn is_bound(self) -> bool {
        matches!(self, Self::Gt | Self::Lt | Self::Gte | Self::Lte)
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One requirement as written, or a label, which requires its one value.
#[derive(Clone, Debug)]
pub struct Requirement<'a> {
    /// The stable form of the key.
    pub key: &'a str,
    pub written_key: Spanned<&'a str>,
    /// `None` when it is unknown or not an operator.
    pub operator: Option<Operator>,
    /// `None` when it is unknown, and for a label.
    pub written_operator: Option<Spanned<&'a str>>,
    /// The values that are known.
    pub values: Vec<Spanned<&'a str>>,
    /// Whether there are, or may be, values that are not known.
    pub open: bool,
    pub min_values: Option<Spanned<i64>>,
    /// The list of values, or the operator when there is none.
    pub span: Span,
    pub is_label: bool,
}

impl<'a> Requirement<'a> {
    /// Reads `{key, operator, values, minValues}`. `None` when the key is not known.
    pub fn from_node(node: &'a Node, provider: Provider) -> Option<Self> {
        let written_key = node.str_at("key")?;
        let list = node.get("values").filter(|list| !list.is_null());
        let values: Vec<_> = list.map_or(&[][..], Node::items).iter().filter_map(Node::spanned_str).collect();
        Some(Self {
            key: canonical_key(provider, written_key.value),
            written_key,
            operator: node.str_at("operator").and_then(|operator| Operator::parse(operator.value)),
            written_operator: node.str_at("operator"),
            open: list.is_some_and(|list| !list.is_list() || list.items().len() != values.len()),
            values,
            min_values: node.int_at("minValues"),
            span: list.or_else(|| node.get("operator")).map_or(written_key.span, |node| node.span),
            is_label: false,
        })
    }

    /// Reads an entry of `labels` or `nodeSelector`.
    pub fn from_label(entry: &'a Entry, provider: Provider) -> Self {
        let value = entry.value.spanned_str();
        Self {
            key: canonical_key(provider, &entry.key),
            written_key: Spanned { value: &entry.key, span: entry.key_span },
            operator: Some(Operator::In),
            written_operator: None,
            values: value.into_iter().collect(),
            open: value.is_none(),
            min_values: None,
            span: entry.value.span,
            is_label: true,
        }
    }

    /// The values that it allows. Where part of it is unknown this allows too much, never too little.
    pub fn allowed(&self) -> ValueSet<'a> {
        match self.operator {
            Some(operator)
                if !self.open || matches!(operator, Operator::NotIn | Operator::Exists | Operator::DoesNotExist) =>
            {
                ValueSet::new(operator, self.values.iter().map(|value| value.value))
            }
            _ => ValueSet::anything(),
        }
    }

    /// Whether the way it is written is a fault already, so that nothing more should be concluded from it.
    pub fn is_malformed(&self) -> bool {
        self.values.iter().any(|value| names::label_value(value.value).is_err()) || self.missing_values().is_some()
    }

    /// What its operator needs and does not get, in words.
    pub fn missing_values(&self) -> Option<&'static str> {
        if self.open {
            return None;
        }
        match (self.operator?, &self.values[..]) {
            (Operator::In, []) => Some("at least one value"),
            (_, [only]) if only.value.parse::<i64>().is_ok_and(|bound| bound >= 0) => None,
            (operator, _) => operator.is_bound().then_some("exactly one whole number"),
        }
    }

    /// Whether [`Self::allowed`] is exact.
    pub fn is_known(&self) -> bool {
        self.operator.is_some() && !self.open
    }
}

/// `kubernetes.io/arch In [amd64, arm64]`, `instance-cpu Gt 4`.
impl fmt::Display for Requirement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unknown = self.open.then_some("…");
        let values = self.values.iter().map(|value| value.value).chain(unknown).collect::<Vec<_>>().join(", ");
        match self.operator {
            _ if self.is_label => write!(f, "{}: {values}", self.written_key.value),
            Some(operator @ (Operator::In | Operator::NotIn)) => {
                write!(f, "{} {operator} [{values}]", self.written_key.value)
            }
            Some(operator) if operator.is_bound() => write!(f, "{} {operator} {values}", self.written_key.value),
            Some(operator) => write!(f, "{} {operator}", self.written_key.value),
            None => write!(f, "{} …", self.written_key.value),
        }
    }
}
