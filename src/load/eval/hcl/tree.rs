//! Between Terraform's values and the document tree.

use super::number::Number;
use super::value::{DOUBTFUL, Data, Entries, Rest, Value};
use crate::load::eval::{Traced, Traces};
use crate::yaml::{self, Entry, Node, Style};

impl Value {
    /// `traces` keeps the way back from each string of many lines.
    pub fn to_node(&self, traces: &Traces) -> Node {
        let unknown = |value: &Self| Node::text(value.stand_in().written(), value.span);
        let member = |value: &Self| if value.is_doubtful { unknown(value) } else { value.to_node(traces) };
        match self.data() {
            Data::Null => Node::new(yaml::Value::Null, self.span),
            Data::Bool(truth) => Node::new(yaml::Value::Bool(*truth), self.span),
            Data::Number(number) => match number.text().and_then(|text| text.parse().ok()) {
                Some(json) => Node::from_json(&json, self.span, Style::Plain),
                None => unknown(self),
            },
            Data::Text(traced) if traced.text.contains('\n') => traces.node(Traced::clone(traced), self.span),
            Data::Text(_) | Data::Unknown(_) => Node::text(self.written(), self.span),
            Data::Tuple(items) | Data::List(items) | Data::Set(items) => {
                Node::new(yaml::Value::List(items.iter().map(member).collect()), self.span)
            }
            Data::Object(entries) | Data::Map(entries) => {
                let known = entries.known.iter().map(|(key, entry)| Entry {
                    certain: !entry.value.is_doubtful,
                    ..Entry::new(key.clone(), entry.key_span, member(&entry.value))
                });
                let mut known: Vec<_> = known.collect();
                known.sort_by_key(|entry| entry.key_span.start);
                let mut map = Node::new(yaml::Value::Map(known), self.span);
                if entries.rest != Rest::Nothing {
                    map.allow_omissions();
                }
                map
            }
        }
    }

    pub fn from_node(node: &Node, traces: &Traces) -> Self {
        match &node.value {
            yaml::Value::Null => Self::null(node.span),
            yaml::Value::Bool(truth) => Self::boolean(*truth, node.span),
            yaml::Value::Int(_) | yaml::Value::Float(_) => match node.scalar_text().and_then(|it| Number::parse(&it)) {
                Some(number) => Self::number(number, node.span),
                None => Self::placeholder("", node.span),
            },
            yaml::Value::Str(_) => Self::traced(Traced::clone(&traces.of(node)), node.span),
            yaml::Value::Unknown(text) => Self::placeholder(text, node.span),
            yaml::Value::List(items) => {
                // Only a quoted placeholder is certainly one item.
                let may_be_many = |item: &Node| {
                    item.is_unknown()
                        && (item.style == Style::Plain || item.written().is_some_and(|it| it.contains(DOUBTFUL)))
                };
                Self::tuple(
                    items.iter().map(|item| Self::from_node(item, traces).doubted(may_be_many(item))),
                    node.span,
                )
            }
            yaml::Value::Map(_) => {
                let rest = if node.is_open() { Rest::Anything } else { Rest::Nothing };
                let mut entries = Entries { rest, ..Entries::default() };
                for entry in node.entries() {
                    entries.insert(&Self::string(&entry.key, entry.key_span), Self::from_node(&entry.value, traces));
                }
                entries.into_object(node.span)
            }
        }
    }
}
