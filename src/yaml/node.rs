//! The document tree, and the questions that rules ask of it.

use serde_json::Value as Json;

use crate::base::source::{Span, Spanned};

pub type Text = compact_str::CompactString;

/// Stands for an unknown value in text. It is a placeholder, so it is unknown again when that text is read.
pub const UNKNOWN: &str = "${unknown}";

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub span: Span,
    pub style: Style,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    /// Also a float with no fraction: kubectl sends `2.0` as `2`.
    Int(i64),
    Float(f64),
    Str(Text),
    List(Vec<Node>),
    Map(Vec<Entry>),
    /// A placeholder, or a value that has already been reported as rejected, with its text.
    /// As a list item it stands for any number of items.
    Unknown(Text),
}

/// How a value was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Quoted,
    /// A `|` or `>` scalar.
    Block,
    /// Not written at all: the API server's default. The span is that of the nearest written key.
    Defaulted,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Text,
    pub key_span: Span,
    /// False when a template decides the key or whether it is there. The value is then unknown too.
    pub certain: bool,
    pub value: Node,
}

impl Entry {
    pub fn new(key: impl Into<Text>, key_span: Span, value: Node) -> Self {
        Self { key: key.into(), key_span, certain: true, value }
    }
}

impl Node {
    pub fn new(value: Value, span: Span) -> Self {
        Self { value, span, style: Style::Plain }
    }

    pub fn empty_map(span: Span) -> Self {
        Self::new(Value::Map(Vec::new()), span)
    }

    /// A value of which nothing is known.
    pub fn unknown(span: Span) -> Self {
        Self::text(UNKNOWN, span)
    }

    /// A string, or an unknown value if it is one line with a placeholder in it.
    pub fn text(text: &str, span: Span) -> Self {
        let is_unknown = !text.contains('\n') && super::placeholder::contains(text);
        let value = if is_unknown { Value::Unknown(text.into()) } else { Value::Str(text.into()) };
        Self { value, span, style: Style::Quoted }
    }

    /// The value under `key`. Where a template could supply it, the result is an unknown node.
    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.value {
            Value::Map(entries) => {
                let written = entries.iter().find(|entry| entry.key == key);
                written.or_else(|| entries.iter().find(|entry| !entry.certain)).map(|entry| &entry.value)
            }
            Value::Unknown(_) => Some(self),
            _ => None,
        }
    }

    /// [`Self::get`] along a dotted path such as `spec.template.spec`.
    pub fn at(&self, path: &str) -> Option<&Node> {
        steps(path).try_fold(self, Node::get)
    }

    /// The entry that is certainly there under `key`. Its value may be unknown.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().find(|entry| entry.key == key)
    }

    /// [`Self::entry`] along a dotted path.
    pub fn entry_at(&self, path: &str) -> Option<&Entry> {
        match path.rsplit_once('.') {
            Some((parent, key)) => self.at(parent)?.entry(key),
            None => self.entry(path),
        }
    }

    /// Whether the dotted path is certainly set.
    pub fn has(&self, path: &str) -> bool {
        self.entry_at(path).is_some_and(|entry| !entry.value.is_null())
    }

    /// Whether the dotted path is certainly not set. Under a template neither this nor `has` holds.
    pub fn lacks(&self, path: &str) -> bool {
        self.at(path).is_none_or(Node::is_null)
    }

    /// The known string at a dotted path.
    pub fn str_at(&self, path: &str) -> Option<Spanned<&str>> {
        self.at(path)?.spanned_str()
    }

    /// The known integer at a dotted path.
    pub fn int_at(&self, path: &str) -> Option<Spanned<i64>> {
        let node = self.at(path)?;
        Some(Spanned { value: node.as_int()?, span: node.span })
    }

    /// The items of the list at a dotted path.
    pub fn items_at(&self, path: &str) -> &[Node] {
        self.at(path).map_or(&[], Node::items)
    }

    /// The entries of a map that are certainly there.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.all_entries().iter().filter(|entry| entry.certain)
    }

    pub fn all_entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// The values of a map or the items of a list.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.all_entries().iter().map(|entry| &entry.value).chain(self.items())
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        let (entries, items): (&mut [Entry], &mut [Node]) = match &mut self.value {
            Value::Map(entries) => (entries, &mut []),
            Value::List(items) => (&mut [], items),
            _ => (&mut [], &mut []),
        };
        entries.iter_mut().map(|entry| &mut entry.value).chain(items)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let Value::Map(entries) = &mut self.value else { return None };
        entries.iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.value)
    }

    pub fn remove(&mut self, key: &str) -> Option<Entry> {
        let Value::Map(entries) = &mut self.value else { return None };
        let index = entries.iter().position(|entry| entry.key == key)?;
        Some(entries.remove(index))
    }

    /// Puts an entry into a map, in place of any with its key. Anything else becomes a map first.
    pub fn insert(&mut self, entry: Entry) {
        let Value::Map(entries) = &mut self.value else {
            self.value = Value::Map(vec![entry]);
            return;
        };
        match entries.iter_mut().find(|existing| existing.key == entry.key) {
            Some(existing) => *existing = entry,
            None => entries.push(entry),
        }
    }

    /// A string with any placeholders in it, as it is written.
    pub fn written(&self) -> Option<&str> {
        if let Value::Str(text) | Value::Unknown(text) = &self.value { Some(text) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = &self.value { Some(text) } else { None }
    }

    pub fn spanned_str(&self) -> Option<Spanned<&str>> {
        Some(Spanned { value: self.as_str()?, span: self.span })
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(number) = self.value { Some(number) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(truth) = self.value { Some(truth) } else { None }
    }

    /// A known string, number or boolean as text, as an int-or-string field is read.
    pub fn scalar_text(&self) -> Option<Text> {
        match &self.value {
            Value::Str(text) => Some(text.clone()),
            Value::Int(number) => Some(compact_str::format_compact!("{number}")),
            Value::Float(number) => Some(compact_str::format_compact!("{number}")),
            Value::Bool(truth) => Some(compact_str::format_compact!("{truth}")),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.value, Value::Unknown(_))
    }

    /// Whether this is unknown, or a collection that may hold more than it shows.
    pub fn is_open(&self) -> bool {
        self.is_unknown()
            || self.all_entries().iter().any(|entry| !entry.certain)
            || self.items().iter().any(Node::is_unknown)
    }

    /// Whether anything at any depth is unknown.
    pub fn holds_unknown(&self) -> bool {
        self.is_unknown() || self.children().any(Node::holds_unknown)
    }

    /// Makes the value unknown, so that nothing more is concluded from it.
    pub fn forget(&mut self) {
        if !self.is_unknown() {
            self.value = Value::Unknown(self.scalar_text().unwrap_or_default());
        }
    }

    /// Marks a map as one to which something else may add entries.
    pub fn allow_omissions(&mut self) {
        if let Value::Map(entries) = &mut self.value {
            let value = Node::new(Value::Unknown(Text::default()), self.span);
            entries.push(Entry { key: Text::default(), key_span: self.span, certain: false, value });
        }
    }

    /// "a string", "a list" and so on, for messages.
    pub fn type_name(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Int(_) | Value::Float(_) => "a number",
            Value::Str(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
            Value::Unknown(_) => "an unknown value",
        }
    }

    /// Equality of values, whatever their spans, styles and key order. Unknowns compare by their text.
    pub fn same_value(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a == b,
            (Value::Str(a), Value::Str(b)) | (Value::Unknown(a), Value::Unknown(b)) => a == b,
            (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.same_value(b)),
            (Value::Map(a), Value::Map(b)) => {
                let [a, b] = [a, b].map(|entries| {
                    let mut sorted: Vec<&Entry> = entries.iter().collect();
                    sorted.sort_by(|a, b| a.key.cmp(&b.key));
                    sorted
                });
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.key == b.key && a.value.same_value(&b.value))
            }
            _ => false,
        }
    }

    pub fn map_spans(&mut self, map: &impl Fn(Span) -> Span) {
        self.span = map(self.span);
        if let Value::Map(entries) = &mut self.value {
            for entry in entries.iter_mut() {
                entry.key_span = map(entry.key_span);
            }
        }
        for child in self.children_mut() {
            child.map_spans(map);
        }
    }

    /// The value as JSON. An unknown value becomes its text.
    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Bool(truth) => (*truth).into(),
            Value::Int(number) => (*number).into(),
            Value::Float(number) => (*number).into(),
            Value::Str(text) | Value::Unknown(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(entries) => entries.iter().map(|entry| (entry.key.as_str(), entry.value.to_json())).collect(),
        }
    }

    /// [`Self::to_json`] without the defaults that the server would add again.
    pub fn to_written_json(&self) -> Json {
        match &self.value {
            Value::Map(entries) => {
                let written = entries.iter().filter(|entry| entry.value.style != Style::Defaulted);
                written.map(|entry| (entry.key.as_str(), entry.value.to_written_json())).collect()
            }
            Value::List(items) => items.iter().map(Node::to_written_json).collect(),
            _ => self.to_json(),
        }
    }

    /// A tree in which every value has the one span and style.
    pub fn from_json(json: &Json, span: Span, style: Style) -> Self {
        let child = |json| Self::from_json(json, span, style);
        let value = match json {
            Json::Null => Value::Null,
            Json::Bool(truth) => Value::Bool(*truth),
            Json::Number(number) => match number.as_i64() {
                Some(integer) => Value::Int(integer),
                None => float(number.as_f64().unwrap_or_default()),
            },
            Json::String(text) => Value::Str(text.into()),
            Json::Array(items) => Value::List(items.iter().map(child).collect()),
            Json::Object(map) => {
                Value::Map(map.iter().map(|(key, value)| Entry::new(key, span, child(value))).collect())
            }
        };
        Self { value, span, style }
    }
}

pub(super) fn float(number: f64) -> Value {
    let whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
    if whole { Value::Int(number as i64) } else { Value::Float(number) }
}

/// The keys of a dotted path. They are so short that `split('.')` spends more on starting a search than on searching.
pub fn steps(path: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(path);
    std::iter::from_fn(move || {
        let path = rest?;
        let end = path.bytes().position(|byte| byte == b'.').unwrap_or(path.len());
        rest = path.get(end + 1..);
        Some(&path[..end])
    })
}
