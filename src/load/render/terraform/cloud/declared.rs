//! One instance of a resource or of a module from elsewhere, whose arguments are worked out as they are asked for.

use crate::base::source::Span;
use crate::load::eval::Traced;
use crate::load::eval::hcl::module::Block;
use crate::load::eval::hcl::{Context, Entries, Rest, Value};
use crate::model::cloud::policy::Policy;
use crate::model::cloud::{Name, Tags};
use crate::yaml::Placeholders;

#[derive(Clone, Copy)]
enum Arguments<'a> {
    Block(&'a Block, &'a Context<'a>),
    /// Terragrunt's inputs, or a map among another's arguments.
    Object(&'a Value),
}

pub struct Declared<'a> {
    arguments: Arguments<'a>,
    pub address: String,
    pub span: Span,
}

impl<'a> Declared<'a> {
    pub fn of_block(block: &'a Block, context: &'a Context<'a>) -> Self {
        Self { arguments: Arguments::Block(block, context), address: context.address(block), span: block.name_span }
    }

    pub fn of_object(object: &'a Value, address: &str, span: Span) -> Self {
        Self { arguments: Arguments::Object(object), address: address.into(), span }
    }

    /// An argument that is set, or the list of the nested blocks of that kind.
    pub fn get(&self, name: &str) -> Option<Value> {
        match self.arguments {
            Arguments::Block(block, context) => context.argument(block, name).or_else(|| {
                let nested = context.nested_blocks(block, name);
                Some(Value::list(nested.clone(), nested.first()?.span))
            }),
            Arguments::Object(object) => field(object, name),
        }
    }

    /// The first that is set, of an argument's names in several versions.
    pub fn first(&self, names: &[&str]) -> Option<Value> {
        names.iter().find_map(|name| self.get(name))
    }

    /// The code that a value came from.
    pub fn source_at(&self, span: Span) -> Option<&str> {
        if let Arguments::Block(_, context) = self.arguments { Some(context.run.sources().text(span)) } else { None }
    }

    pub fn all(&self) -> Value {
        match self.arguments {
            Arguments::Block(block, context) => context.arguments(block),
            Arguments::Object(object) => object.clone(),
        }
    }

    pub fn name(&self, argument: &str) -> Option<Name> {
        self.get(argument).as_ref().map(name)
    }

    pub fn name_or(&self, argument: &str, default: &str) -> Name {
        self.name(argument).unwrap_or_else(|| Name::new(default, self.span))
    }

    /// `None` where it is not known.
    pub fn flag(&self, argument: &str, default: bool) -> Option<bool> {
        self.get(argument).map_or(Some(default), |given| given.to_bool())
    }

    pub fn tags(&self, argument: &str) -> Tags {
        self.get(argument).as_ref().map(tags).unwrap_or_default()
    }

    /// The members of a list or a map. One unknown value stands for those that are not known.
    pub fn members(&self, argument: &str) -> Vec<Value> {
        self.get(argument).as_ref().map(members).unwrap_or_default()
    }

    /// What stands for an attribute that only an apply gives. A reference to that attribute comes to the same.
    pub fn generated(&self, attribute: &str) -> Name {
        name(&Value::unknown(&format!("{}.{attribute}", self.address), self.span))
    }

    /// A name that AWS completes where `uses_prefix` is set.
    pub fn prefixed(&self, start: Name, uses_prefix: Option<bool>, attribute: &str) -> Name {
        let ending = self.generated(attribute).text;
        match uses_prefix {
            Some(false) => start,
            Some(true) => Name::new(&format!("{}-{ending}", start.text), start.span),
            None => Name::new(&format!("{}{ending}", start.text), start.span),
        }
    }
}

/// An attribute of an object that is set, or may be.
pub fn field(object: &Value, key: &str) -> Option<Value> {
    let is_blank_default = object.entries().is_some_and(|it| it.rest == Rest::NewKeys && !it.known.contains_key(key));
    object
        .index(&Value::string(key, object.span), object.span)
        .ok()
        .filter(|value| !value.is_null() && !is_blank_default)
}

pub fn members(collection: &Value) -> Vec<Value> {
    collection.turns().unwrap_or_default().into_iter().map(|turn| turn.value.doubted(turn.is_doubtful)).collect()
}

pub fn name(value: &Value) -> Name {
    let text = value.to_traced().map(|traced| traced.text);
    Name::new(&text.unwrap_or_else(|| Value::unknown_from("name", [value], value.span).written().into()), value.span)
}

/// The string that a name is.
pub fn value(name: &Name) -> Value {
    let mut traced = Traced::default();
    traced.push_value(&name.text, name.span);
    if name.known().is_none() {
        traced.mark_partial();
    }
    Value::traced(traced, name.span)
}

/// An object with these attributes, and others that only an apply gives.
pub fn object_in_part<const N: usize>(known: [(&str, Name); N], address: &str, span: Span) -> Value {
    let mut all = Entries::default();
    all.merge(&Value::unknown(address, span));
    all.merge(&Value::object(known.map(|(key, name)| (key, value(&name))), span));
    all.into_object(span)
}

pub fn tags(map: &Value) -> Tags {
    let known = map.entries().into_iter().flat_map(|entries| &entries.known);
    let certain = known.filter(|(_, entry)| !entry.value.is_doubtful && !entry.value.is_null());
    let has_new_keys =
        map.entries().is_some_and(|it| it.rest == Rest::NewKeys) && !map.members().any(|it| it.is_doubtful);
    Tags {
        entries: certain.map(|(key, entry)| (key.clone(), name(&entry.value))).collect(),
        is_open: map.is_open() && !has_new_keys,
        has_new_keys,
    }
}

/// The tags for one kind of resource. Where they are all left to a variable, that is where a selected tag would be.
pub fn tags_of_kind(map: &Value) -> Tags {
    let tags = tags(map);
    Tags { is_open: tags.is_open || tags.has_new_keys && tags.entries.is_empty(), ..tags }
}

pub fn iam_arn(kind: &str, path: Option<Name>, name: &Name) -> Name {
    let path = path.map_or("/".into(), |path| if path.text.ends_with('/') { path.text } else { path.text + "/" });
    Name::new(&format!("arn:${{partition}}:iam::${{account}}:{kind}{path}{}", name.text), name.span)
}

pub fn queue_arn(name: &Name) -> Name {
    Name::new(&format!("arn:${{partition}}:sqs:${{region}}:${{account}}:{}", name.text), name.span)
}

/// Reads the JSON of a policy.
pub fn policy(text: Option<Value>, span: Span) -> Policy {
    let read = |placeholders| {
        let text = text.as_ref()?;
        text.as_traced()?.documents(text.span, placeholders).pop()?.root
    };
    let Some(document) = read(Placeholders::Unknown) else { return Policy::unread(span) };
    let as_written = document.holds_unknown().then(|| read(Placeholders::Literal)).flatten();
    Policy::of(&document, as_written.as_ref().unwrap_or(&document), span)
}

/// The JSON of a policy from statements as `aws_iam_policy_document` and the modules take them.
pub fn policy_text(statements: &[Value], span: Span) -> Value {
    let statement = |given: &Value| {
        if given.is_open() {
            return given.clone().doubted(true);
        }
        let renamed = [
            ("Effect", "effect"),
            ("Action", "actions"),
            ("NotAction", "not_actions"),
            ("Resource", "resources"),
            ("NotResource", "not_resources"),
        ];
        let mut fields: Vec<_> =
            renamed.iter().filter_map(|(key, argument)| Some((*key, field(given, argument)?))).collect();
        let nested = |kind: &str| field(given, kind).as_ref().map(members).filter(|blocks| !blocks.is_empty());
        let identifiers =
            |blocks: Vec<Value>| Value::tuple(blocks.iter().filter_map(|it| field(it, "identifiers")), span);
        fields.extend(nested("principals").map(|blocks| ("Principal", identifiers(blocks))));
        fields.extend(nested("not_principals").map(|blocks| ("NotPrincipal", identifiers(blocks))));
        fields.extend(
            nested("condition").or(nested("conditions")).map(|blocks| ("Condition", conditions(&blocks, span))),
        );
        // One that may not be there may allow, and denies nothing for certain.
        let is_denial = field(given, "effect").is_some_and(|effect| effect.as_str() == Some("Deny"));
        Value::object(fields.into_iter().filter(|_| !(given.is_doubtful && is_denial)), given.span)
    };
    Value::object([("Statement", Value::tuple(statements.iter().map(statement), span))], span).to_json_text()
}

/// Each has a key of its own, since two may have one test.
fn conditions(blocks: &[Value], span: Span) -> Value {
    let text = |block: &Value, key| field(block, key).as_ref().map(name).map(|it| it.text).unwrap_or_default();
    let condition = |(position, block): (usize, &Value)| {
        let values = field(block, "values").unwrap_or_else(|| block.clone());
        let key = text(block, "variable");
        (
            format!("{}{}", text(block, "test").replace(['$', '{'], ""), " ".repeat(position)),
            Value::object([(key, values)], field(block, "variable").map_or(block.span, |it| it.span)),
        )
    };
    Value::object(blocks.iter().enumerate().map(condition), span)
}
