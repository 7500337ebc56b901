//! A label selector in its structured form: `matchLabels` and `matchExpressions`.

use super::Test;
use crate::yaml::{Node, Text};

/// What is known of one label of an object.
pub enum Label {
    Absent,
    Is(Text),
    /// It is there, and a placeholder decides its value.
    Placeholder,
    /// It may be there or not.
    Unknown,
}

impl Label {
    /// The label `key` in a map of labels.
    pub fn among(labels: Option<&Node>, key: &str) -> Self {
        match labels {
            Some(labels) if labels.entry(key).is_none() && labels.is_open() => Self::Unknown,
            _ => Self::of(labels.and_then(|labels| labels.get(key))),
        }
    }

    pub fn of(value: Option<&Node>) -> Self {
        match value {
            Some(value) if value.is_unknown() => Self::Placeholder,
            _ => value.and_then(Node::scalar_text).map_or(Self::Absent, Self::Is),
        }
    }

    fn passes(self, test: &Test) -> Option<bool> {
        match (self, test) {
            (Self::Absent, _) => Some(test.holds(None)),
            (Self::Is(value), _) => Some(test.holds(Some(&value))),
            (Self::Placeholder, Test::Exists | Test::Absent) => Some(*test == Test::Exists),
            (Self::Placeholder | Self::Unknown, _) => None,
        }
    }
}

/// Whether `selector` picks an object with these labels. An empty one picks all. `None` where a placeholder decides.
pub fn selects(selector: &Node, label: impl Fn(&str) -> Label) -> Option<bool> {
    let texts = |values: &[Node]| values.iter().map(|value| Some(value.scalar_text()?.into())).collect::<Option<_>>();
    let by_label = selector.get("matchLabels").into_iter().flat_map(Node::entries);
    let by_label =
        by_label.map(|entry| label(&entry.key).passes(&Test::In(texts(std::slice::from_ref(&entry.value))?)));
    let by_expression = selector.items_at("matchExpressions").iter().map(|term| {
        let values = texts(term.items_at("values")).filter(|_| !term.holds_unknown())?;
        let test = Test::of(term.str_at("operator")?.value, values)?;
        label(term.str_at("key")?.value).passes(&test)
    });
    let mut is_certain = !selector.holds_unknown();
    for verdict in by_label.chain(by_expression) {
        if verdict == Some(false) {
            return verdict;
        }
        is_certain &= verdict.is_some();
    }
    is_certain.then_some(true)
}
