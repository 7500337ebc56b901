//! Terraform's types: a variable's declared one, and the one that a collection or a conditional gives its values.

use std::collections::BTreeMap;
use std::mem::discriminant;

use hcl_edit::expr::{Expression, ObjectKey};

use super::Context;
use super::value::{Data, Entries, Entry, Rest, Value};
use crate::base::source::Span;
use crate::yaml::Text;

#[derive(Clone, Debug)]
pub enum Type {
    Any,
    /// That of an unknown value. It may be a string, which would make a number or a boolean beside it one.
    Unknown,
    Bool,
    Number,
    Text,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<Text, Field>),
}

#[derive(Clone, Debug)]
pub struct Field {
    wanted: Type,
    /// What `optional` gives in place of a null.
    default: Option<Value>,
}

impl Type {
    pub fn declared(expression: &Expression, context: &Context) -> Self {
        let call = expression.as_func_call().and_then(|call| Some((call.name.name.as_str(), call.args.get(0)?)));
        let inner = |inner| Box::new(Self::declared(inner, context));
        match (expression.as_variable().map(|name| name.as_str()).or(expression.as_str()), call) {
            (Some("string"), _) => Self::Text,
            (Some("number"), _) => Self::Number,
            (Some("bool"), _) => Self::Bool,
            (Some("list"), _) => Self::List(Box::new(Self::Any)),
            (Some("map"), _) => Self::Map(Box::new(Self::Any)),
            (_, Some(("optional", wanted))) => Self::declared(wanted, context),
            (_, Some(("list", item))) => Self::List(inner(item)),
            (_, Some(("set", item))) => Self::Set(inner(item)),
            (_, Some(("map", item))) => Self::Map(inner(item)),
            (_, Some(("tuple", Expression::Array(items)))) => Self::Tuple(items.iter().map(|it| *inner(it)).collect()),
            (_, Some(("object", Expression::Object(fields)))) => {
                Self::Object(fields.iter().map(|(key, field)| Field::declared(key, field.expr(), context)).collect())
            }
            _ => Self::Any,
        }
    }

    pub fn of(value: &Value) -> Self {
        let unseen = value.entries().filter(|entries| entries.rest == Rest::Anything).map(|_| Self::Unknown);
        let member = || Box::new(Self::common(value.members().map(Self::of).chain(unseen.clone()).collect()));
        match value.data() {
            Data::Null => Self::Any,
            Data::Unknown(_) => Self::Unknown,
            Data::Bool(_) => Self::Bool,
            Data::Number(_) => Self::Number,
            Data::Text(_) => Self::Text,
            Data::List(_) => Self::List(member()),
            Data::Set(_) => Self::Set(member()),
            Data::Map(_) => Self::Map(member()),
            Data::Tuple(_) if value.is_open() => Self::List(member()),
            Data::Object(_) if value.is_open() => Self::Map(member()),
            Data::Tuple(items) => Self::Tuple(items.iter().map(Self::of).collect()),
            Data::Object(entries) => {
                let field = |entry: &Entry| Field { wanted: Self::of(&entry.value), default: None };
                Self::Object(entries.known.iter().map(|(key, entry)| (key.clone(), field(entry))).collect())
            }
        }
    }

    /// The type that all of these convert to. Where there is none, Terraform fails, and this gives `Any`.
    pub fn common(mut types: Vec<Self>) -> Self {
        let has_unknown = types.iter().any(|it| matches!(it, Self::Unknown));
        types.retain(|it| !matches!(it, Self::Any | Self::Unknown));
        if has_unknown && types.iter().all(|it| matches!(it, Self::Bool | Self::Number)) {
            return Self::Unknown;
        }
        let Some(first) = types.first() else { return Self::Any };
        let all = |is: fn(&Self) -> bool| types.iter().all(is);
        let any = |is: fn(&Self) -> bool| types.iter().any(is);
        let common = |members: Vec<&Self>| {
            Self::common(members.into_iter().cloned().chain(has_unknown.then_some(Self::Unknown)).collect())
        };
        let common_member = || Box::new(common(types.iter().flat_map(Self::members).collect()));
        let members: Vec<Vec<&Self>> = types.iter().map(Self::members).collect();
        let common_at = |position: usize| common(members.iter().map(|it| it[position]).collect());
        match first {
            Self::Bool | Self::Number | Self::Text if any(|it| matches!(it, Self::Text)) => Self::Text,
            Self::Number if all(|it| matches!(it, Self::Number)) => Self::Number,
            Self::Bool if all(|it| matches!(it, Self::Bool)) => Self::Bool,
            Self::Tuple(items)
                if types.iter().all(|it| matches!(it, Self::Tuple(other) if other.len() == items.len())) =>
            {
                Self::Tuple((0..items.len()).map(common_at).collect())
            }
            Self::Object(fields)
                if types.iter().all(|it| matches!(it, Self::Object(other) if other.keys().eq(fields.keys()))) =>
            {
                let field = |position| Field { wanted: common_at(position), default: None };
                Self::Object(fields.keys().cloned().zip((0..fields.len()).map(field)).collect())
            }
            _ if all(|it| matches!(it, Self::Object(_) | Self::Map(_))) => Self::Map(common_member()),
            _ if all(|it| matches!(it, Self::Tuple(_) | Self::Set(_))) && any(|it| matches!(it, Self::Set(_))) => {
                Self::Set(common_member())
            }
            _ if all(|it| matches!(it, Self::Tuple(_) | Self::List(_) | Self::Set(_))) => Self::List(common_member()),
            _ => Self::Any,
        }
    }

    fn members(&self) -> Vec<&Self> {
        match self {
            Self::List(member) | Self::Set(member) | Self::Map(member) => vec![member],
            Self::Tuple(items) => items.iter().collect(),
            Self::Object(fields) => fields.values().map(|field| &field.wanted).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether the members of a collection have one kind, as Terraform wants of a list, a set or a map.
    pub fn is_uniform(collection: &Value) -> bool {
        let mut kinds =
            collection.members().filter(|it| !it.is_null() && !it.is_unknown()).map(|it| discriminant(it.data()));
        kinds.next().is_none_or(|first| kinds.all(|kind| kind == first))
    }

    pub fn has_defaults(&self) -> bool {
        matches!(self, Self::Object(fields) if fields.values().any(|field| field.default.is_some()))
            || self.members().into_iter().any(Self::has_defaults)
    }

    /// A value of which only the defaults are known. A collection has one member.
    pub fn defaults_alone(&self, span: Span) -> Value {
        match self {
            Self::Object(fields) if self.has_defaults() => {
                Value::object(fields.iter().map(|(name, field)| (name.clone(), field.default_alone(span))), span)
            }
            Self::List(member) | Self::Set(member) if self.has_defaults() => {
                Value::list([member.defaults_alone(span)], span)
            }
            Self::Map(member) if self.has_defaults() => Value::object([("any", member.defaults_alone(span))], span),
            _ => Value::unknown("given", span),
        }
    }

    fn holds_any(&self) -> bool {
        matches!(self, Self::Any) || self.members().into_iter().any(Self::holds_any)
    }

    /// Terraform refuses a value of another shape itself, so nothing is known of it. A scalar that does not parse stays.
    pub fn convert(&self, value: &Value) -> Value {
        let is_misfit = match self {
            Self::List(_) | Self::Set(_) | Self::Tuple(_) => value.entries().is_some(),
            Self::Map(_) | Self::Object(_) => value.items().is_some(),
            _ => false,
        };
        if is_misfit {
            return Value::unknown_from("mistyped", [value], value.span);
        }
        self.try_convert(value).map_or_else(|| value.clone(), |converted| converted.doubted(value.is_doubtful))
    }

    fn try_convert(&self, value: &Value) -> Option<Value> {
        let span = value.span;
        Some(match (self, value.data()) {
            (Self::Unknown, Data::Bool(_) | Data::Number(_)) => {
                Value::either(value, value.clone(), Self::Text.convert(value), span)
            }
            (Self::Text, Data::Bool(_) | Data::Number(_)) => Value::traced(value.to_traced()?, span),
            (Self::Number | Self::Bool, Data::Text(_)) if !value.is_exact() => {
                Value::placeholder(value.written(), span)
            }
            (Self::Number, Data::Text(_)) => Value::number(value.to_number()?, span),
            (Self::Bool, Data::Text(_)) => Value::boolean(value.to_bool()?, span),
            (Self::List(member), _) => Value::list(member.convert_members(value).items()?.iter().cloned(), span),
            (Self::Set(member), _) => Value::set(member.convert_members(value).items()?.iter().cloned(), span),
            (Self::Map(member), _) => member.convert_members(value).entries()?.clone().into_map(span),
            (Self::Tuple(types), _) if value.items()?.len() == types.len() => {
                Value::tuple(types.iter().zip(value.members()).map(|(wanted, item)| wanted.convert(item)), span)
            }
            (Self::Object(fields), _) => convert_object(value, value.entries()?, fields),
            _ => return None,
        })
    }

    /// The members of a collection all have one type, also where `any` leaves it open.
    fn convert_members(&self, collection: &Value) -> Value {
        let converted = collection.map_members(|member| self.convert(member));
        if !self.holds_any() {
            return converted;
        }
        let common = Self::common(converted.members().map(Self::of).collect());
        converted.map_members(|member| common.convert(member))
    }
}

impl Field {
    fn default_alone(&self, span: Span) -> Value {
        match self.default.as_ref().filter(|default| !default.is_blank()) {
            Some(default) => self.wanted.convert(default),
            None => self.wanted.defaults_alone(span),
        }
    }

    fn declared(key: &ObjectKey, wanted: &Expression, context: &Context) -> (Text, Self) {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(name) => name.as_str().unwrap_or_default(),
        };
        let default = wanted.as_func_call().and_then(|optional| optional.args.get(1)).map(|it| context.value(it));
        (name.into(), Self { wanted: Type::declared(wanted, context), default })
    }
}

/// Attributes that the type does not name are dropped.
fn convert_object(object: &Value, given: &Entries, fields: &BTreeMap<Text, Field>) -> Value {
    let mut converted = Entries::default();
    for (name, field) in fields {
        let entry = given.known.get(name);
        let value = match entry.map(|entry| &entry.value) {
            Some(value) if value.is_doubtful => Value::unknown_from(name, [value], value.span),
            Some(value) if !value.is_null() => value.clone(),
            None if given.rest != Rest::Nothing => Value::unknown_from(name, [object], object.span),
            _ => field.default.clone().unwrap_or_else(|| Value::null(object.span)),
        };
        let key_span = entry.map_or(object.span, |entry| entry.key_span);
        converted.known.insert(name.clone(), Entry { key_span, value: field.wanted.convert(&value) });
    }
    converted.into_object(object.span)
}
