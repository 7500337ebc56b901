//! The values of a Go template, each with the place that set it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Syntax;
use crate::base::source::Span;
use crate::base::text::stable_hash;
use crate::load::eval::{Traced, Traces};
use crate::yaml::{self, Node, Text};

#[derive(Clone)]
pub struct Value {
    pub data: Data,
    pub span: Span,
}

#[derive(Clone)]
pub enum Data {
    /// Also what a missing key gives.
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Parts of it may be placeholders for unknown values.
    Text(Rc<Traced>),
    /// An unknown item may stand for any number of items.
    List(Rc<[Value]>),
    /// `set` and `merge` change a map for all who hold it.
    Map(Rc<RefCell<Map>>),
    /// With its placeholder.
    Unknown(Text),
}

#[derive(Clone, Default)]
pub struct Map {
    pub entries: BTreeMap<Text, Value>,
    /// It may have more keys.
    pub is_open: bool,
    /// It is a `map[string]string`, for which `index` gives a missing key as `""`.
    pub holds_strings: bool,
}

impl Value {
    pub fn string(text: &str, span: Span) -> Self {
        let mut traced = Traced::default();
        traced.push_value(text, span);
        Self::traced(traced, span)
    }

    pub fn traced(traced: Traced, span: Span) -> Self {
        Self { span: traced.place(span), data: Data::Text(Rc::new(traced)) }
    }

    pub fn list(items: impl IntoIterator<Item = Self>, span: Span) -> Self {
        Self { data: Data::List(items.into_iter().collect()), span }
    }

    pub fn map(map: Map, span: Span) -> Self {
        Self { data: Data::Map(Rc::new(RefCell::new(map))), span }
    }

    pub fn unknown(name: &str, span: Span) -> Self {
        let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || "_.-".contains(*c)).take(200).collect();
        Self { data: Data::Unknown(format!("${{unknown.{}}}", name.trim_start_matches("unknown.")).into()), span }
    }

    /// An unknown result whose placeholder changes with its inputs, so that `diff` sees an edit to one of them.
    pub fn unknown_from(name: &str, inputs: &[Self], span: Span) -> Self {
        let inputs: Vec<_> = inputs.iter().map(|input| input.printed().text).collect();
        Self::unknown(&format!("{name}-{:04x}", stable_hash(&inputs.join(" ")) >> 48), span)
    }

    pub fn from_node(node: &Node, syntax: Syntax, traces: &Traces) -> Self {
        let data = match &node.value {
            yaml::Value::Null => Data::Nil,
            yaml::Value::Bool(truth) => Data::Bool(*truth),
            // Argo CD reads its parameters as JSON, whose numbers are all floats.
            yaml::Value::Int(whole) if syntax != Syntax::Helmfile => Data::Float(*whole as f64),
            yaml::Value::Int(whole) => Data::Int(*whole),
            yaml::Value::Float(fraction) => Data::Float(*fraction),
            yaml::Value::Str(_) => Data::Text(traces.of(node)),
            yaml::Value::Unknown(text) => {
                Data::Unknown(if text.is_empty() { yaml::UNKNOWN.into() } else { text.clone() })
            }
            yaml::Value::List(items) => {
                Data::List(items.iter().map(|it| Self::from_node(it, syntax, traces)).collect())
            }
            yaml::Value::Map(_) => {
                let entries = node.entries().map(|it| (it.key.clone(), Self::from_node(&it.value, syntax, traces)));
                let map = Map { entries: entries.collect(), is_open: node.is_open(), holds_strings: false };
                return Self::map(map, node.span);
            }
        };
        Self { data, span: node.span }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown(_))
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.data, Data::Nil)
    }

    /// Whether all of it is known.
    pub fn is_exact(&self) -> bool {
        match &self.data {
            Data::Unknown(_) => false,
            Data::Text(traced) => !traced.is_partial(),
            Data::Map(map) if map.borrow().is_open => false,
            _ => self.members().iter().all(Self::is_exact),
        }
    }

    /// A string that is known in full.
    pub fn as_str(&self) -> Option<&str> {
        if let Data::Text(traced) = &self.data { (!traced.is_partial()).then_some(&traced.text) } else { None }
    }

    /// A string, or what may be one, with its placeholders.
    pub fn as_traced(&self) -> Option<Traced> {
        matches!(self.data, Data::Text(_) | Data::Unknown(_)).then(|| self.printed())
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Data::Int(whole) = self.data { Some(whole) } else { None }
    }

    pub fn as_map(&self) -> Option<&RefCell<Map>> {
        if let Data::Map(map) = &self.data { Some(map) } else { None }
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Data::List(items) = &self.data { Some(items) } else { None }
    }

    /// The items of a list whose length is known.
    pub fn settled_items(&self) -> Option<&[Self]> {
        self.items().filter(|items| !items.iter().any(Self::is_unknown))
    }

    pub fn members(&self) -> Vec<Self> {
        match &self.data {
            Data::List(items) => items.to_vec(),
            Data::Map(map) => map.borrow().entries.values().cloned().collect(),
            _ => Vec::new(),
        }
    }

    /// The value of a key. `None` if it is certainly missing, or this is no map.
    pub fn get(&self, key: &str) -> Option<Self> {
        match &self.data {
            Data::Unknown(name) => Some(Self::unknown(&format!("{name}.{key}"), self.span)),
            Data::Map(map) => {
                let map = map.borrow();
                map.entries.get(key).cloned().or_else(|| map.is_open.then(|| Self::unknown(key, self.span)))
            }
            _ => None,
        }
    }

    /// Whether `if` takes it. `None` where that is not known.
    pub fn truth(&self) -> Option<bool> {
        match &self.data {
            Data::Nil => Some(false),
            Data::Bool(truth) => Some(*truth),
            Data::Int(whole) => Some(*whole != 0),
            Data::Float(fraction) => Some(*fraction != 0.0),
            Data::Text(traced) if traced.is_partial() && traced.text.starts_with(['$', '{']) => None,
            Data::Text(traced) => Some(!traced.text.is_empty()),
            Data::List(items) if !items.is_empty() && items.iter().all(Self::is_unknown) => None,
            Data::List(items) => Some(!items.is_empty()),
            Data::Map(map) if map.borrow().is_open && map.borrow().entries.is_empty() => None,
            Data::Map(map) => Some(!map.borrow().entries.is_empty()),
            Data::Unknown(_) => None,
        }
    }

    /// Go's `reflect.DeepEqual`, of values that are known.
    pub fn is_same(&self, other: &Self) -> bool {
        let (mine, theirs) = (self.members(), other.members());
        std::mem::discriminant(&self.data) == std::mem::discriminant(&other.data)
            && self.printed().text == other.printed().text
            && mine.len() == theirs.len()
            && mine.iter().zip(&theirs).all(|(mine, theirs)| mine.is_same(theirs))
    }

    /// What `%v` writes.
    pub fn printed(&self) -> Traced {
        let mut out = Traced::default();
        match &self.data {
            Data::Nil => out.push_value("<nil>", self.span),
            Data::Bool(truth) => out.push_value(&truth.to_string(), self.span),
            Data::Int(whole) => out.push_value(&whole.to_string(), self.span),
            Data::Float(fraction) => out.push_value(&print_float(*fraction), self.span),
            Data::Text(traced) => out.append(traced),
            Data::Unknown(placeholder) => out.push_unknown(placeholder, self.span),
            Data::List(items) => {
                out.push_literal("[", self.span);
                out.append(&Traced::joined(items.iter().map(Self::printed), " "));
                out.push_plain("]");
            }
            Data::Map(map) => {
                let map = map.borrow();
                out.push_literal("map[", self.span);
                for (position, (key, value)) in map.entries.iter().enumerate() {
                    out.push_plain(&format!("{}{key}:", if position == 0 { "" } else { " " }));
                    out.append(&value.printed());
                }
                if map.is_open {
                    out.push_unknown(yaml::UNKNOWN, self.span);
                }
                out.push_plain("]");
            }
        }
        out
    }
}

/// A million is `1e+06`.
fn print_float(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}
