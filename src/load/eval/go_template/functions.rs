//! The functions that ApplicationSets and helmfiles commonly call. One that would run or fetch something gives a placeholder.

use std::collections::BTreeMap;

use gtmpl_ng::{Func, FuncError, Value};
use regex::Regex;
use serde_json::Value as Json;

type Called = Result<Value, FuncError>;

pub const ALL: &[(&str, Func)] = &[
    ("default", |it| Ok(it.iter().rfind(|value| !is_empty(value)).or(it.first()).cloned().unwrap_or(Value::Nil))),
    ("coalesce", |it| Ok(it.iter().find(|value| !is_empty(value)).cloned().unwrap_or(Value::Nil))),
    ("empty", |it| Ok(is_empty(at(it, 0)).into())),
    ("required", |it| Ok(at(it, 1).clone())),
    ("ternary", |it| Ok(at(it, usize::from(is_empty(at(it, 2)))).clone())),
    ("toString", |it| Ok(text(it, 0).into())),
    ("int", |it| Ok(number(it, 0).into())),
    ("atoi", |it| Ok(number(it, 0).into())),
    ("quote", |it| Ok(Json::from(text(it, 0)).to_string().into())),
    ("squote", |it| Ok(format!("'{}'", text(it, 0)).into())),
    ("lower", |it| Ok(text(it, 0).to_lowercase().into())),
    ("upper", |it| Ok(text(it, 0).to_uppercase().into())),
    ("trim", |it| Ok(text(it, 0).trim().into())),
    ("trimAll", |it| Ok(text(it, 1).trim_matches(|c| text(it, 0).contains(c)).into())),
    ("trimPrefix", |it| Ok(text(it, 1).strip_prefix(&text(it, 0)).map_or(text(it, 1), str::to_owned).into())),
    ("trimSuffix", |it| Ok(text(it, 1).strip_suffix(&text(it, 0)).map_or(text(it, 1), str::to_owned).into())),
    ("trunc", |it| Ok(text(it, 1).chars().take(text(it, 0).parse().unwrap_or(usize::MAX)).collect::<String>().into())),
    ("replace", replace),
    ("contains", |it| Ok(text(it, 1).contains(&text(it, 0)).into())),
    ("hasPrefix", |it| Ok(text(it, 1).starts_with(&text(it, 0)).into())),
    ("hasSuffix", |it| Ok(text(it, 1).ends_with(&text(it, 0)).into())),
    ("indent", |it| Ok(indent(it).into())),
    ("nindent", |it| Ok(format!("\n{}", indent(it)).into())),
    ("base", |it| Ok(text(it, 0).rsplit('/').next().unwrap_or_default().into())),
    ("dir", |it| Ok(text(it, 0).rsplit_once('/').map_or(".", |(folder, _)| folder).into())),
    ("normalize", |it| Ok(super::normalize(&text(it, 0)).into())),
    ("toJson", |it| Ok(to_json(at(it, 0)).to_string().into())),
    ("toYaml", |it| Ok(serde_yaml::to_string(&to_json(at(it, 0))).unwrap_or_default().trim_end().into())),
    ("fromJson", parse),
    ("fromYaml", parse),
    ("list", |it| Ok(Value::Array(it.to_vec()))),
    ("dict", |it| Ok(Value::Map(it.chunks(2).map(|pair| (text(pair, 0), at(pair, 1).clone())).collect()))),
    ("first", |it| Ok(at(items(it, 0), 0).clone())),
    ("last", |it| Ok(items(it, 0).last().cloned().unwrap_or(Value::Nil))),
    ("has", |it| Ok(items(it, 1).contains(at(it, 0)).into())),
    ("join", |it| Ok(items(it, 1).iter().map(Value::to_string).collect::<Vec<_>>().join(&text(it, 0)).into())),
    ("splitList", |it| Ok(Value::Array(text(it, 1).split(&text(it, 0)).map(Value::from).collect()))),
    ("hasKey", |it| Ok(entry(at(it, 0), &text(it, 1)).is_some().into())),
    ("dig", dig),
    ("keys", |it| Ok(Value::Array(entries(at(it, 0)).into_keys().map(Value::from).collect()))),
    ("values", |it| Ok(Value::Array(entries(at(it, 0)).into_values().collect()))),
    ("pluck", |it| Ok(Value::Array(it.iter().skip(1).filter_map(|map| entry(map, &text(it, 0))).cloned().collect()))),
    ("pick", |it| Ok(with_keys(it, true))),
    ("omit", |it| Ok(with_keys(it, false))),
    ("merge", |it| Ok(it.iter().rev().fold(Value::Nil, merged))),
    ("mergeOverwrite", |it| Ok(it.iter().fold(Value::Nil, merged))),
    ("deepCopy", |it| Ok(at(it, 0).clone())),
    ("concat", |it| Ok(Value::Array((0..it.len()).flat_map(|index| items(it, index)).cloned().collect()))),
    ("append", |it| Ok(Value::Array(items(it, 0).iter().chain([at(it, 1)]).cloned().collect()))),
    ("compact", |it| Ok(Value::Array(items(it, 0).iter().filter(|item| !is_empty(item)).cloned().collect()))),
    ("rest", |it| Ok(Value::Array(items(it, 0).iter().skip(1).cloned().collect()))),
    ("split", split),
    ("cat", |it| Ok((0..it.len()).map(|index| text(it, index)).collect::<Vec<_>>().join(" ").into())),
    ("nospace", |it| Ok(text(it, 0).replace(char::is_whitespace, "").into())),
    ("substr", |it| {
        Ok(text(it, 2)
            .chars()
            .take(number(it, 1) as usize)
            .skip(number(it, 0).max(0) as usize)
            .collect::<String>()
            .into())
    }),
    ("regexMatch", |it| Ok(pattern(it)?.is_match(&text(it, 1)).into())),
    ("regexFind", |it| Ok(pattern(it)?.find(&text(it, 1)).map_or("", |found| found.as_str()).into())),
    ("regexReplaceAll", replace_pattern),
    ("add", |it| Ok((0..it.len()).fold(0_i64, |sum, index| sum.wrapping_add(number(it, index))).into())),
    ("sub", |it| Ok(number(it, 0).wrapping_sub(number(it, 1)).into())),
    ("mul", |it| Ok((0..it.len()).fold(1_i64, |product, index| product.wrapping_mul(number(it, index))).into())),
    ("kindIs", |it| Ok((text(it, 0) == kind_of(at(it, 1))).into())),
    ("fail", |it| Err(FuncError::Generic(text(it, 0)))),
    ("slugify", unknown),
    ("sha256sum", unknown),
    ("toPrettyJson", |it| Ok(format!("{:#}", to_json(at(it, 0))).into())),
    ("fromYamlArray", parse),
    ("get", get),
    ("getOrNil", get),
    ("env", |it| Ok(format!("${{{}}}", text(it, 0)).into())),
    ("requiredEnv", |it| Ok(format!("${{{}}}", text(it, 0)).into())),
    ("exec", unknown),
    ("envExec", unknown),
    ("readFile", unknown),
    ("fetchSecretValue", unknown),
    ("b64enc", unknown),
    ("b64dec", unknown),
];

fn unknown(_: &[Value]) -> Called {
    Ok(crate::yaml::UNKNOWN.into())
}

fn at(arguments: &[Value], index: usize) -> &Value {
    arguments.get(index).unwrap_or(&Value::Nil)
}

fn text(arguments: &[Value], index: usize) -> String {
    match at(arguments, index) {
        Value::Nil | Value::NoValue => String::new(),
        value => value.to_string(),
    }
}

fn items(arguments: &[Value], index: usize) -> &[Value] {
    if let Value::Array(items) = at(arguments, index) { items } else { &[] }
}

fn entry<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    if let Value::Map(entries) = value { entries.get(key) } else { None }
}

fn number(arguments: &[Value], index: usize) -> i64 {
    text(arguments, index).parse().unwrap_or(0)
}

fn entries(value: &Value) -> BTreeMap<String, Value> {
    if let Value::Map(entries) = value { entries.clone().into_iter().collect() } else { BTreeMap::new() }
}

/// The first argument with only the keys that follow it, or with all the others.
fn with_keys(arguments: &[Value], are_kept: bool) -> Value {
    let is_named = |key: &str| (1..arguments.len()).any(|index| text(arguments, index) == key);
    Value::Map(entries(at(arguments, 0)).into_iter().filter(|(key, _)| is_named(key) == are_kept).collect())
}

fn merged(base: Value, over: &Value) -> Value {
    let (Value::Map(mut base), Value::Map(changes)) = (base, over) else { return over.clone() };
    for (key, value) in changes {
        let earlier = base.remove(key).unwrap_or(Value::Nil);
        base.insert(key.clone(), merged(earlier, value));
    }
    Value::Map(base)
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "bool",
        Value::String(_) => "string",
        Value::Number(_) => "float64",
        Value::Array(_) => "slice",
        Value::Map(_) | Value::Object(_) => "map",
        Value::Nil | Value::NoValue | Value::Function(_) => "invalid",
    }
}

/// The parts are named `_0`, `_1` and so on.
fn split(arguments: &[Value]) -> Called {
    let (separator, text) = (text(arguments, 0), text(arguments, 1));
    Ok(Value::Map(text.split(&separator).enumerate().map(|(index, part)| (format!("_{index}"), part.into())).collect()))
}

fn pattern(arguments: &[Value]) -> Result<Regex, FuncError> {
    Regex::new(&text(arguments, 0)).map_err(|error| FuncError::Generic(error.to_string()))
}

fn replace_pattern(arguments: &[Value]) -> Called {
    let (text, new) = (text(arguments, 1), text(arguments, 2));
    // Each place may match, and each group that the new text names may be the whole match.
    if (text.len() + 1).saturating_mul(new.len()) > super::MAX_BYTES {
        return Err(FuncError::Generic("`regexReplaceAll` could write past the limit".into()));
    }
    Ok(pattern(arguments)?.replace_all(&text, new).as_ref().into())
}

fn is_empty(value: &Value) -> bool {
    match to_json(value) {
        Json::Null | Json::Bool(false) => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(entries) => entries.is_empty(),
        other => other.as_f64() == Some(0.0),
    }
}

fn replace(arguments: &[Value]) -> Called {
    let (old, new, text) = (text(arguments, 0), text(arguments, 1), text(arguments, 2));
    if text.matches(&old).count().saturating_mul(new.len()) > super::MAX_BYTES {
        return Err(FuncError::Generic("`replace` would write past the limit".into()));
    }
    Ok(text.replace(&old, &new).into())
}

fn indent(arguments: &[Value]) -> String {
    let margin = " ".repeat(text(arguments, 0).parse().unwrap_or(0).min(100));
    format!("{margin}{}", text(arguments, 1).replace('\n', &format!("\n{margin}")))
}

fn parse(arguments: &[Value]) -> Called {
    serde_yaml::from_str(&text(arguments, 0))
        .map(|json| to_go(&json))
        .map_err(|error| FuncError::Generic(error.to_string()))
}

/// `dig "a" "b" default map`.
fn dig(arguments: &[Value]) -> Called {
    let [keys @ .., default, map] = arguments else { return Err(FuncError::AtLeastXArgs("dig".into(), 3)) };
    Ok(keys.iter().try_fold(map, |value, key| entry(value, &key.to_string())).unwrap_or(default).clone())
}

/// Sprig's is `get map "key"`, and helmfile's `get "a.b" default map`.
fn get(arguments: &[Value]) -> Called {
    let found = match arguments {
        [map @ Value::Map(_), key] => Some(entry(map, &key.to_string()).cloned().unwrap_or("".into())),
        [path, default @ .., map] => path.to_string().split('.').try_fold(map, entry).or(default.first()).cloned(),
        _ => None,
    };
    Ok(found.unwrap_or(Value::Nil))
}

pub fn to_go(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(truth) => (*truth).into(),
        Json::Number(number) => number.as_i64().map_or(number.as_f64().unwrap_or_default().into(), Value::from),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::Array(items.iter().map(to_go).collect()),
        Json::Object(entries) => Value::Map(entries.iter().map(|(key, value)| (key.clone(), to_go(value))).collect()),
    }
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Number(number) => number.as_i64().map_or(number.as_f64().into(), Json::from),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) | Value::Object(entries) => {
            let sorted: BTreeMap<_, _> = entries.iter().collect();
            sorted.into_iter().map(|(key, value)| (key.as_str(), to_json(value))).collect()
        }
        Value::Nil | Value::NoValue | Value::Function(_) => Json::Null,
    }
}

#[cfg(test)]
mod tests {
    use gtmpl_ng::{Context, Template};

    use super::*;

    #[test]
    fn functions_give_what_sprig_gives() {
        let parameters =
            serde_json::json!({"name": "prod-eu-1", "a": {"x": 1, "m": {"y": 2}}, "b": {"x": 5, "m": {"z": 3}}});
        for (action, expected) in [
            ("(split \"-\" .name)._1", "eu"),
            ("regexReplaceAll \"^(.*?)-.*\" .name \"${1}\"", "prod"),
            ("substr 5 -1 .name", "eu-1"),
            ("merge .a .b | toJson", r#"{"m":{"y":2,"z":3},"x":1}"#),
            ("omit (mergeOverwrite .a .b) \"m\" | toJson", r#"{"x":5}"#),
            ("pluck \"x\" .a .b | join \",\"", "1,5"),
            ("mul (add .a.x 2) 100", "300"),
            ("dig \"m\" \"no\" \"none\" .a | quote", "\"none\""),
        ] {
            let mut template = Template::default();
            template.add_funcs(ALL);
            template.parse(format!("{{{{ {action} }}}}")).unwrap();
            assert_eq!(template.render(&Context::from(to_go(&parameters))).unwrap(), expected, "{action}");
        }
    }
}
