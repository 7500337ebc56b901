//! Terraform's values, each with the place that set it. What only an apply can know is unknown.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::number::Number;
use crate::base::source::Span;
use crate::base::text::stable_hash;
use crate::load::eval::Traced;
use crate::yaml::{self, Text};

/// The expression is an error in Terraform, such as a missing attribute. `try` and `can` catch it.
#[derive(Debug)]
pub struct Failed;

pub type Evaluated = Result<Value, Failed>;

#[derive(Clone, Debug)]
pub struct Value {
    data: Data,
    pub span: Span,
    /// As a member of a collection: a condition that is not known decides whether it is there.
    pub is_doubtful: bool,
    summary: Summary,
}

#[derive(Clone, Debug)]
pub enum Data {
    Null,
    Bool(bool),
    Number(Arc<Number>),
    /// Parts of it may be placeholders for unknown values.
    Text(Arc<Traced>),
    Tuple(Arc<[Value]>),
    List(Arc<[Value]>),
    /// In Terraform's order, and without repeats.
    Set(Arc<[Value]>),
    Object(Arc<Entries>),
    Map(Arc<Entries>),
    Unknown(Arc<Unknown>),
}

#[derive(Clone, Debug, Default)]
pub struct Entries {
    pub known: BTreeMap<Text, Entry>,
    pub rest: Rest,
    /// Those of the rest whose key is known in part, such as an IAM condition on `"${issuer}:sub"`. Only JSON shows them.
    pub partly_known: Vec<(Value, Value)>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key_span: Span,
    pub value: Value,
}

/// What a map may hold beyond the entries that are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rest {
    #[default]
    Nothing,
    /// Keys that are taken to be in no other map of the repo, so they replace nothing in a merge.
    NewKeys,
    Anything,
}

#[derive(Debug)]
pub struct Unknown {
    /// A placeholder, so that it is unknown again when the text around it is read as YAML.
    pub placeholder: Text,
    /// The branches of the conditional that gave it.
    pub candidates: Vec<Value>,
    /// The entries of the map that it was picked from by an unknown key, such as the workspace.
    pub choices: Vec<Value>,
}

/// What would take a walk of the value to find out. Values share their parts, so a walk can be far longer than the code.
#[derive(Clone, Copy, Debug)]
struct Summary {
    size: usize,
    height: usize,
    is_exact: bool,
    digest: u64,
}

/// Starts the name of the placeholder for a member that may not be there.
pub const DOUBTFUL: &str = "maybe";

/// Text of this length counts as one value.
pub const BYTES_A_VALUE: usize = 64;

impl Summary {
    fn of_text(text: &str, is_exact: bool) -> Self {
        Self { size: 1 + text.len() / BYTES_A_VALUE, height: 0, is_exact, digest: stable_hash(text) }
    }

    fn with_child(self, child: Self) -> Self {
        Self {
            size: self.size.saturating_add(child.size),
            height: self.height.max(child.height + 1),
            is_exact: self.is_exact && child.is_exact,
            digest: (self.digest.rotate_left(23) ^ child.digest).wrapping_mul(0x100_0000_01b3),
        }
    }

    fn of(data: &Data) -> Self {
        let member = |value: &Value| Self { is_exact: value.is_exact() && !value.is_doubtful, ..value.summary };
        match data {
            Data::Null => Self::of_text("null", true),
            Data::Bool(truth) => Self::of_text(if *truth { "true" } else { "false" }, true),
            Data::Number(number) => Self { digest: FxBuildHasher.hash_one(number), ..Self::of_text("", true) },
            Data::Text(traced) => Self::of_text(&traced.text, !traced.is_partial()),
            Data::Unknown(unknown) => {
                let candidates = unknown.candidates.iter().map(member);
                candidates.fold(Self::of_text(&unknown.placeholder, false), Self::with_child)
            }
            Data::Tuple(items) | Data::List(items) | Data::Set(items) => {
                items.iter().map(member).fold(Self::of_text("[", true), Self::with_child)
            }
            Data::Object(entries) | Data::Map(entries) => {
                let parts = entries.known.iter().flat_map(|(key, it)| [Self::of_text(key, true), member(&it.value)]);
                let parts = parts.chain(entries.partly_known.iter().flat_map(|(key, it)| [member(key), member(it)]));
                parts.fold(Self::of_text("{", entries.rest == Rest::Nothing), Self::with_child)
            }
        }
    }
}

impl Value {
    pub fn new(data: Data, span: Span) -> Self {
        Self { summary: Summary::of(&data), data, span, is_doubtful: false }
    }

    pub fn null(span: Span) -> Self {
        Self::new(Data::Null, span)
    }

    pub fn boolean(truth: bool, span: Span) -> Self {
        Self::new(Data::Bool(truth), span)
    }

    pub fn number(number: impl Into<Number>, span: Span) -> Self {
        Self::new(Data::Number(Arc::new(number.into())), span)
    }

    pub fn string(text: &str, span: Span) -> Self {
        let mut traced = Traced::default();
        traced.push_value(text, span);
        Self::new(Data::Text(Arc::new(traced)), span)
    }

    /// Text that was put together at `template`.
    pub fn traced(traced: Traced, template: Span) -> Self {
        let span = traced.place(template);
        Self::new(Data::Text(Arc::new(traced)), span)
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>, span: Span) -> Self {
        Self::new(Data::Tuple(items.into_iter().collect()), span)
    }

    pub fn list(items: impl IntoIterator<Item = Self>, span: Span) -> Self {
        Self::new(Data::List(items.into_iter().collect()), span)
    }

    /// An item that is not known in full could equal another, and could sort anywhere.
    pub fn set(items: impl IntoIterator<Item = Self>, span: Span) -> Self {
        let mut items: Vec<_> = items.into_iter().collect();
        items.sort_by_cached_key(|item| (item.as_number_literal().cloned(), item.sort_key(), item.is_doubtful));
        items.dedup_by(|later, earlier| later.is_same(earlier));
        if items.len() > 1 && !items.iter().all(Self::is_exact) {
            items.insert(0, Self::any_items(span));
        }
        Self::new(Data::Set(items.into()), span)
    }

    pub fn object<K: Into<Text>>(entries: impl IntoIterator<Item = (K, Self)>, span: Span) -> Self {
        let known = entries.into_iter().map(|(key, value)| (key.into(), Entry { key_span: value.span, value }));
        Entries { known: known.collect(), ..Entries::default() }.into_object(span)
    }

    /// `name` is an address such as `aws_vpc.main.id`, or says in a word where the value comes from.
    pub fn unknown(name: &str, span: Span) -> Self {
        let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || "_.-".contains(*c)).take(200).collect();
        Self::placeholder(&format!("${{{name}}}"), span)
    }

    pub fn placeholder(text: &str, span: Span) -> Self {
        let placeholder = if text.is_empty() { yaml::UNKNOWN.into() } else { text.into() };
        Self::new(Data::Unknown(Arc::new(Unknown { placeholder, candidates: Vec::new(), choices: Vec::new() })), span)
    }

    /// An unknown result whose placeholder changes with its inputs, so that `diff` sees an edit to one of them.
    pub fn unknown_from<'a>(name: &str, inputs: impl IntoIterator<Item = &'a Self>, span: Span) -> Self {
        let summary =
            inputs.into_iter().map(|input| input.summary).fold(Summary::of_text("", false), Summary::with_child);
        Self::unknown(&format!("{name}-{:04x}", summary.digest >> 48), span)
    }

    /// One of several values. Its placeholder changes only with them, and spells them if they are a few plain words.
    fn one_of(choices: Vec<Self>, span: Span) -> Self {
        let is_word =
            |text: &Text| text.len() <= 40 && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let words: Option<Vec<_>> = choices.iter().map(|choice| choice.to_text().filter(is_word)).collect();
        let named = match words.filter(|words| words.len() <= 4) {
            Some(words) => Self::unknown(&format!("one_of.{}", words.join(".or.")), span),
            None => Self::unknown_from("element", &choices, span),
        };
        let placeholder = named.written().into();
        Self::new(Data::Unknown(Arc::new(Unknown { placeholder, candidates: Vec::new(), choices })), span)
    }

    /// One of two values.
    pub fn either(condition: &Self, first: Self, second: Self, span: Span) -> Self {
        let placeholder = Self::unknown_from("choice", [condition, &first, &second], span).written().into();
        Self::new(
            Data::Unknown(Arc::new(Unknown { placeholder, candidates: vec![first, second], choices: Vec::new() })),
            span,
        )
    }

    /// As an item, it stands for any number of items.
    pub fn any_items(span: Span) -> Self {
        Self::unknown("more", span).doubted(true)
    }

    /// What is written for a member that may not be there.
    pub fn stand_in(&self) -> Self {
        Self::unknown_from(DOUBTFUL, [self], self.span)
    }

    pub fn doubted(self, is_doubtful: bool) -> Self {
        Self { is_doubtful, ..self }
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    /// How many values it holds, counting long strings as several.
    pub fn size(&self) -> usize {
        self.summary.size
    }

    pub fn height(&self) -> usize {
        self.summary.height
    }

    /// Whether all of it is known.
    pub fn is_exact(&self) -> bool {
        self.summary.is_exact
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown(_))
    }

    /// Whether this is unknown, or a collection whose members are not settled.
    pub fn is_open(&self) -> bool {
        self.is_unknown()
            || !self.is_exact()
                && (self.entries().is_some_and(|entries| entries.rest != Rest::Nothing)
                    || self.members().any(|member| member.is_doubtful))
    }

    /// `null`, `""`, `[]` or `{}`.
    pub fn is_blank(&self) -> bool {
        let is_collection = self.items().is_some() || self.entries().is_some();
        self.is_null() || self.as_str() == Some("") || is_collection && self.members().next().is_none()
    }

    /// A string that is known in full.
    pub fn as_str(&self) -> Option<&str> {
        self.as_traced().filter(|traced| !traced.is_partial()).map(|traced| traced.text.as_str())
    }

    pub fn as_traced(&self) -> Option<&Traced> {
        if let Data::Text(traced) = &self.data { Some(traced) } else { None }
    }

    /// A string with its placeholders, or the placeholder of an unknown value. Anything else is empty.
    pub fn written(&self) -> &str {
        match &self.data {
            Data::Text(traced) => &traced.text,
            Data::Unknown(unknown) => &unknown.placeholder,
            _ => "",
        }
    }

    /// A known string, number or boolean, converted to a string.
    pub fn to_text(&self) -> Option<Text> {
        match &self.data {
            Data::Bool(truth) => Some(truth.to_string().into()),
            Data::Number(number) => number.text().map(Text::from),
            _ => self.as_str().map(Text::from),
        }
    }

    /// What the value writes in a template. `None` for a null and a collection.
    pub fn to_traced(&self) -> Option<Traced> {
        let mut traced = Traced::default();
        match (&self.data, self.to_text()) {
            (Data::Text(whole), _) => traced.append(whole),
            (_, Some(text)) => traced.push_value(&text, self.span),
            (Data::Unknown(unknown), _) => traced.push_unknown(&unknown.placeholder, self.span),
            (Data::Number(_), _) => return Self::unknown_from("number", [self], self.span).to_traced(),
            _ => return None,
        }
        Some(traced)
    }

    fn as_number_literal(&self) -> Option<&Number> {
        if let Data::Number(number) = &self.data { Some(number) } else { None }
    }

    pub fn to_number(&self) -> Option<Number> {
        self.as_number_literal().cloned().or_else(|| Number::parse(self.as_str()?))
    }

    pub fn to_int(&self) -> Option<i64> {
        self.to_number()?.as_int()
    }

    pub fn to_bool(&self) -> Option<bool> {
        match (&self.data, self.as_str()) {
            (Data::Bool(truth), _) => Some(*truth),
            (_, Some("true" | "1")) => Some(true),
            (_, Some("false" | "0")) => Some(false),
            _ => None,
        }
    }

    /// Of a tuple, a list or a set.
    pub fn items(&self) -> Option<&[Self]> {
        if let Data::Tuple(items) | Data::List(items) | Data::Set(items) = &self.data { Some(items) } else { None }
    }

    /// Of an object or a map.
    pub fn entries(&self) -> Option<&Entries> {
        if let Data::Object(entries) | Data::Map(entries) = &self.data { Some(entries) } else { None }
    }

    /// The items, or the values of the entries.
    pub fn members(&self) -> impl Iterator<Item = &Self> {
        let values = self.entries().into_iter().flat_map(|entries| entries.known.values()).map(|entry| &entry.value);
        self.items().unwrap_or_default().iter().chain(values)
    }

    /// The value of a key that is known to be there.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.known.get(key).map(|entry| &entry.value)
    }

    /// The same kind of collection, with each member changed.
    pub fn map_members(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        let mut change = |member: &Self| {
            let changed = change(member);
            let is_doubtful = changed.is_doubtful || member.is_doubtful;
            changed.doubted(is_doubtful)
        };
        let mut changed_entries = |entries: &Entries| {
            let mut entries = entries.clone();
            for entry in entries.known.values_mut() {
                entry.value = change(&entry.value);
            }
            entries.partly_known.clear();
            Arc::new(entries)
        };
        let data = match &self.data {
            Data::Object(entries) => Data::Object(changed_entries(entries)),
            Data::Map(entries) => Data::Map(changed_entries(entries)),
            Data::Tuple(items) => Data::Tuple(items.iter().map(change).collect()),
            Data::List(items) => Data::List(items.iter().map(change).collect()),
            Data::Set(items) => Data::Set(items.iter().map(change).collect()),
            _ => return self.clone(),
        };
        Self::new(data, self.span)
    }

    /// Each value that it may turn out to be: itself, or the branches of the conditionals that gave it.
    pub fn candidates(&self) -> Vec<&Self> {
        match &self.data {
            Data::Unknown(unknown) if !unknown.candidates.is_empty() => {
                unknown.candidates.iter().flat_map(Self::candidates).collect()
            }
            _ => vec![self],
        }
    }

    /// Terraform's `==`, in which a list equals no tuple. Unknowns compare by their placeholders.
    pub fn is_same(&self, other: &Self) -> bool {
        let is_same_kind = std::mem::discriminant(&self.data) == std::mem::discriminant(&other.data);
        is_same_kind
            && self.summary.digest == other.summary.digest
            && self.members().zip(other.members()).all(|(mine, theirs)| mine.is_same(theirs))
    }

    /// Sets are ordered by a spelling of each item, in which a string is quoted.
    fn sort_key(&self) -> String {
        if let Some(text) = self.to_text().or((!self.written().is_empty()).then(|| self.written().into())) {
            return text.into();
        }
        let quote = |member: &Self| if member.as_traced().is_some() { "\"" } else { "" };
        self.members().map(|member| format!("{0}{1}{0};", quote(member), member.sort_key())).collect()
    }

    /// `collection[key]`, and `collection.key`.
    pub fn index(&self, key: &Self, span: Span) -> Evaluated {
        let unknown = || Ok(Self::unknown_from("element", [self, key], span));
        let Some(name) = key.to_text() else {
            return match &self.data {
                _ if key.is_exact() => Err(Failed),
                Data::Object(entries) | Data::Map(entries) if self.is_exact() => {
                    Ok(Self::one_of(entries.known.values().map(|entry| entry.value.clone()).collect(), span))
                }
                _ => unknown(),
            };
        };
        match &self.data {
            Data::Unknown(whole) if !whole.choices.is_empty() => {
                Ok(Self::one_of(whole.choices.iter().filter_map(|choice| choice.index(key, span).ok()).collect(), span))
            }
            Data::Unknown(whole) => Ok(Self::unknown(&format!("{}.{name}", whole.placeholder), span)),
            Data::Tuple(items) | Data::List(items) => {
                let position = key.to_int().and_then(|position| usize::try_from(position).ok()).ok_or(Failed)?;
                if self.is_open() && items.iter().take(position + 1).any(|item| item.is_doubtful) {
                    return unknown();
                }
                items.get(position).cloned().ok_or(Failed)
            }
            Data::Object(entries) | Data::Map(entries) => match entries.known.get(&name) {
                Some(entry) if !entry.value.is_doubtful => Ok(entry.value.clone()),
                None if entries.rest == Rest::Nothing => Err(Failed),
                _ => unknown(),
            },
            _ => Err(Failed),
        }
    }

    /// What a loop goes through. One unknown turn stands for all that are not known.
    pub fn turns(&self) -> Result<Vec<Turn>, Failed> {
        let unknown_key = || Self::unknown_from("key", [self], self.span);
        let turn = |key: Self, value: &Self| Turn {
            key: key.doubted(false),
            value: value.clone().doubted(false),
            is_doubtful: value.is_doubtful,
        };
        let unknown_turn = || turn(unknown_key(), &Self::unknown_from("value", [self], self.span).doubted(true));
        match &self.data {
            Data::Unknown(_) => Ok(vec![unknown_turn()]),
            Data::Set(items) => Ok(items.iter().map(|item| turn(item.clone(), item)).collect()),
            Data::Tuple(items) | Data::List(items) => {
                let settled = items.iter().take_while(|item| !item.is_doubtful).count();
                let key = |position: usize, item: &Self| match position <= settled
                    && !(item.is_doubtful && item.is_unknown())
                {
                    true => Self::number(position, item.span),
                    false => Self::unknown_from("index", [item], item.span),
                };
                Ok(items.iter().enumerate().map(|(position, item)| turn(key(position, item), item)).collect())
            }
            Data::Object(entries) | Data::Map(entries) => {
                let known =
                    entries.known.iter().map(|(key, entry)| turn(Self::string(key, entry.key_span), &entry.value));
                Ok(known.chain((entries.rest != Rest::Nothing).then(unknown_turn)).collect())
            }
            _ => Err(Failed),
        }
    }
}

/// One turn of a loop.
pub struct Turn {
    pub key: Value,
    pub value: Value,
    /// It may not take place.
    pub is_doubtful: bool,
}

impl Entries {
    /// A later entry replaces an earlier one. If it may not be there, the value may be either.
    pub fn insert(&mut self, key: &Value, value: Value) {
        let Some(name) = key.to_text() else {
            self.rest = self.rest.max(Rest::NewKeys);
            if key.as_traced().is_some() && !value.is_doubtful {
                self.partly_known.push((key.clone(), value));
            }
            return;
        };
        let value = match self.known.remove(&name) {
            Some(Entry { value: earlier, .. }) if value.is_doubtful => {
                let (span, is_doubtful) = (value.span, earlier.is_doubtful);
                Value::either(key, value.doubted(false), earlier.doubted(false), span).doubted(is_doubtful)
            }
            _ => value,
        };
        self.known.insert(name, Entry { key_span: key.span, value });
    }

    /// Lays a map, or an unknown value, over these entries.
    pub fn merge(&mut self, over: &Value) {
        let rest = if over.is_unknown() { Rest::Anything } else { over.entries().map_or(Rest::Nothing, |it| it.rest) };
        if rest == Rest::Anything {
            for Entry { value, .. } in self.known.values_mut() {
                let replaced = Value::either(over, value.clone().doubted(false), over.clone(), value.span);
                *value = replaced.doubted(value.is_doubtful);
            }
        }
        self.rest = self.rest.max(rest);
        for (key, entry) in over.entries().into_iter().flat_map(|entries| &entries.known) {
            self.insert(&Value::string(key, entry.key_span), entry.value.clone());
        }
    }

    pub fn into_object(self, span: Span) -> Value {
        Value::new(Data::Object(Arc::new(self)), span)
    }

    pub fn into_map(self, span: Span) -> Value {
        Value::new(Data::Map(Arc::new(self)), span)
    }
}
