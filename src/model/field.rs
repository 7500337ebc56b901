//! What every view is made of: a place in an object's tree, read as one type.
//!
//! A field is set, unset or unknown. It is unknown under a placeholder, and where the API server refuses its value,
//! which admission has reported already. A rule concludes nothing from an unknown field.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::base::source::{Span, Spanned};
use crate::k8s::cron::{CronError, Schedule};
use crate::k8s::duration::{Duration, DurationError};
use crate::k8s::quantity::Quantity;
use crate::yaml::{Entry, Node, Style, Text, Value, steps};

/// Where a field is or would be, whatever its type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place<'a> {
    name: &'a str,
    node: Option<&'a Node>,
    /// Only where the key is certainly there.
    key_span: Option<Span>,
}

/// A type that reads a place.
pub trait View<'a> {
    fn at(place: Place<'a>) -> Self;
}

impl<'a> View<'a> for Place<'a> {
    fn at(place: Place<'a>) -> Self {
        place
    }
}

impl<'a> Place<'a> {
    /// A whole document, or an item of a list.
    pub fn of(node: &'a Node) -> Self {
        Self { name: "", node: Some(node), key_span: None }
    }

    fn of_entry(entry: &'a Entry) -> Self {
        Self { name: &entry.key, node: Some(&entry.value), key_span: Some(entry.key_span) }
    }

    /// The field under one key, which may contain dots.
    pub(super) fn key<V: View<'a>>(self, key: &str) -> V {
        let Some(node) = self.node else { return V::at(Self::default()) };
        V::at(match node.entry(key) {
            Some(entry) => Self::of_entry(entry),
            None => Self { name: "", node: node.get(key), key_span: None },
        })
    }

    /// The field at a dotted path.
    pub(super) fn path<V: View<'a>>(self, path: &'a str) -> V {
        let place = steps(path).fold(self, Self::key);
        V::at(Self { name: path, ..place })
    }

    /// What the field is called in its parent view, for messages.
    pub fn field_name(self) -> &'a str {
        self.name
    }

    /// The tree, for showing or comparing the value as a whole.
    pub fn node(self) -> Option<&'a Node> {
        self.node.filter(|node| !node.is_null())
    }

    /// The span of the value.
    pub fn span(self) -> Option<Span> {
        self.node.map(|node| node.span)
    }

    /// The span of the key, if that is certainly there.
    pub fn key_span(self) -> Option<Span> {
        self.key_span
    }

    /// The first key of a map, or else the value. A finding about a list item points here.
    pub fn start(self) -> Option<Span> {
        let node = self.node?;
        Some(node.entries().next().map_or(node.span, |entry| entry.key_span))
    }

    /// Whether it certainly has a value, though that may be unknown. Under a template neither this nor
    /// [`Self::is_unset`] holds.
    pub fn is_set(self) -> bool {
        self.node().is_some_and(|node| self.key_span.is_some() || !node.is_unknown())
    }

    pub fn is_unset(self) -> bool {
        self.node().is_none()
    }

    pub fn is_unknown(self) -> bool {
        self.node.is_some_and(Node::is_unknown)
    }

    /// Whether it is unknown because the API server refuses it, which has a finding of its own.
    pub fn is_refused(self) -> bool {
        let is_placeholder = self.template().is_some_and(|text| crate::yaml::placeholder::contains(text.value));
        self.is_set() && self.is_unknown() && !is_placeholder
    }

    /// Whether it is unknown, or a list or map to which a template may add.
    pub fn is_open(self) -> bool {
        self.node.is_some_and(Node::is_open)
    }

    pub fn holds_unknown(self) -> bool {
        self.node.is_some_and(Node::holds_unknown)
    }

    /// Whether it is a map whose keys can be read.
    pub fn is_map(self) -> bool {
        self.node.is_some_and(Node::is_map)
    }

    /// Whether the API server filled it in.
    pub fn is_defaulted(self) -> bool {
        self.node.is_some_and(|node| node.style == Style::Defaulted)
    }

    /// Whether it is written as `""`, `[]` or `{}`.
    pub fn is_empty(self) -> bool {
        self.node.is_some_and(|node| match &node.value {
            Value::Str(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
            _ => false,
        })
    }

    /// Whether it is unset, `""` or `[]`, all of which leave a Go field empty.
    pub fn is_blank(self) -> bool {
        self.is_unset() || self.is_empty() && !self.is_map()
    }

    /// A known string, number or boolean as the user wrote it.
    pub fn written(self) -> Option<Spanned<Text>> {
        let node = self.node?;
        Some(Spanned { value: node.scalar_text()?, span: node.span })
    }

    /// A string with its placeholders left in, of which the rest can still be read.
    pub fn template(self) -> Option<Spanned<&'a str>> {
        let node = self.node?;
        let (Value::Str(text) | Value::Unknown(text)) = &node.value else { return None };
        Some(Spanned { value: text, span: node.span })
    }

    /// The fields of a map that are certainly there.
    pub fn fields(self) -> impl Iterator<Item = Place<'a>> {
        self.node.into_iter().flat_map(Node::entries).map(Self::of_entry)
    }
}

/// A value that one YAML scalar holds.
pub trait Scalar<'a>: Sized {
    fn read(node: &'a Node) -> Option<Self>;
}

#[derive(Debug)]
pub struct Field<'a, T>(Place<'a>, PhantomData<T>);

#[derive(Debug)]
pub struct List<'a, V>(Place<'a>, PhantomData<V>);

/// A map whose keys the user chooses.
#[derive(Debug)]
pub struct Map<'a, V>(Place<'a>, PhantomData<V>);

macro_rules! typed_place {
    ($($name:ident),+) => {$(
        impl<T> Clone for $name<'_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<'_, T> {}

        impl<'a, T> View<'a> for $name<'a, T> {
            fn at(place: Place<'a>) -> Self {
                Self(place, PhantomData)
            }
        }

        impl<'a, T> Deref for $name<'a, T> {
            type Target = Place<'a>;

            fn deref(&self) -> &Place<'a> {
                &self.0
            }
        }
    )+};
}
typed_place!(Field, List, Map);

/// A field without its place, for what is compared or cached by value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Setting<T> {
    #[default]
    Unset,
    Set(T),
    /// A placeholder, or a value that does not parse.
    Unknown,
}

impl<T> Setting<T> {
    /// The value in effect. `None` where that is not known.
    pub fn or_else(self, default: impl FnOnce() -> Option<T>) -> Option<T> {
        match self {
            Self::Unset => default(),
            Self::Set(value) => Some(value),
            Self::Unknown => None,
        }
    }

    pub fn or(self, default: T) -> Option<T> {
        self.or_else(|| Some(default))
    }
}

impl<'a, T: Scalar<'a>> Field<'a, T> {
    pub fn unset() -> Self {
        Self::at(Place::default())
    }

    /// The value, if it is set, known and valid.
    pub fn get(self) -> Option<Spanned<T>> {
        let node = self.0.node?;
        Some(Spanned { value: T::read(node)?, span: node.span })
    }

    pub fn value(self) -> Option<T> {
        T::read(self.0.node?)
    }

    pub fn setting(self) -> Setting<T> {
        if self.is_unset() {
            return Setting::Unset;
        }
        self.value().map_or(Setting::Unknown, Setting::Set)
    }

    /// The span of the value, if it is known to be `wanted`.
    pub fn span_if(self, wanted: T) -> Option<Span>
    where
        T: PartialEq,
    {
        self.get().filter(|written| written.value == wanted).map(|written| written.span)
    }

    pub fn is(self, wanted: T) -> bool
    where
        T: PartialEq,
    {
        self.span_if(wanted).is_some()
    }
}

impl<'a, V: View<'a>> List<'a, V> {
    /// An unknown item stands for any number of items.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = V> + ExactSizeIterator + Clone {
        let name = self.0.name;
        let items = self.0.node.map_or(&[][..], Node::items);
        items.iter().map(move |item| V::at(Place { name, ..Place::of(item) }))
    }
}

impl<'a, T: Scalar<'a>> List<'a, Field<'a, T>> {
    /// The items that are known and valid.
    pub fn values(self) -> impl Iterator<Item = Spanned<T>> + Clone {
        self.iter().filter_map(Field::get)
    }
}

impl<'a, V: View<'a>> Map<'a, V> {
    pub fn get(self, key: &str) -> V {
        self.0.key(key)
    }

    /// The entries that are certainly there, each with its key.
    pub fn iter(self) -> impl Iterator<Item = (Spanned<&'a str>, V)> + Clone {
        let entries = self.0.node.map_or(&[][..], Node::all_entries).iter().filter(|entry| entry.certain);
        entries.map(|entry| (Spanned { value: &*entry.key, span: entry.key_span }, V::at(Place::of_entry(entry))))
    }
}

/// Labels, annotations and tags.
pub type Strings<'a> = Map<'a, Field<'a, &'a str>>;

impl<'a> Scalar<'a> for &'a str {
    fn read(node: &'a Node) -> Option<Self> {
        node.as_str()
    }
}

impl Scalar<'_> for i64 {
    fn read(node: &Node) -> Option<Self> {
        node.as_int()
    }
}

impl Scalar<'_> for bool {
    fn read(node: &Node) -> Option<Self> {
        node.as_bool()
    }
}

impl Scalar<'_> for Quantity {
    fn read(node: &Node) -> Option<Self> {
        node.scalar_text()?.parse().ok()
    }
}

impl Scalar<'_> for Duration {
    fn read(node: &Node) -> Option<Self> {
        Self::parse(node.as_str()?).ok()
    }
}

impl Scalar<'_> for Schedule {
    fn read(node: &Node) -> Option<Self> {
        Self::parse(node.as_str()?).ok()
    }
}

impl Field<'_, Duration> {
    pub fn error(self) -> Option<Spanned<DurationError>> {
        let text = self.node()?.spanned_str()?;
        Some(Spanned { value: Duration::parse(text.value).err()?, span: text.span })
    }
}

impl Field<'_, Schedule> {
    pub fn error(self) -> Option<Spanned<CronError>> {
        let text = self.node()?.spanned_str()?;
        Some(Spanned { value: Schedule::parse(text.value).err()?, span: text.span })
    }
}

/// Declares views: for each field its method, its type and its path.
macro_rules! views {
    ($($(#[$doc:meta])* $name:ident {
        $($(#[$field_doc:meta])* $field:ident: $type:ty = $path:expr,)+
    })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name<'a>($crate::model::field::Place<'a>);

        impl<'a> $crate::model::field::View<'a> for $name<'a> {
            fn at(place: $crate::model::field::Place<'a>) -> Self {
                Self(place)
            }
        }

        impl<'a> std::ops::Deref for $name<'a> {
            type Target = $crate::model::field::Place<'a>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl<'a> $name<'a> {
            $($(#[$field_doc])* pub fn $field(self) -> $type {
                self.0.path($path)
            })+
        }
    )+};
}
pub(super) use views;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_set_unset_or_unknown() {
        let tree = crate::yaml::tree("known: 2Gi\nempty:\nfilled: ${SIZE}\ninvalid: 2GB\n");
        let setting = |key| Place::of(&tree).key::<Field<Quantity>>(key).setting();
        assert_eq!(setting("known"), Setting::Set(Quantity::gibibytes(2)));
        assert_eq!([setting("empty"), setting("absent")], [Setting::Unset; 2]);
        assert_eq!([setting("filled"), setting("invalid")], [Setting::Unknown; 2]);
    }

    #[test]
    fn a_key_that_a_template_may_add_is_neither_set_nor_unset() {
        let tree = crate::yaml::tree("spec:\n  role: node\n  {{- toYaml .Values.more | nindent 2 }}\n");
        let tags: Place = Place::of(&tree).path("spec.tags");
        assert!(!tags.is_set() && !tags.is_unset() && tags.is_unknown());
    }
}
