//! The functions that make a new string, number or boolean from known ones.

use base64::Engine;
use regex::Regex;

use crate::base::source::Span;
use crate::base::text::decode_base64;
use crate::load::eval::hcl::number::Number;
use crate::load::eval::hcl::value::{Evaluated, Failed, Value};

pub fn call(name: &str, arguments: &[Value], span: Span) -> Option<Evaluated> {
    match (name, arguments) {
        ("tostring" | "tonumber" | "tobool", [value]) => convert(name, value),
        ("regex", [pattern, text]) => Some(matches(pattern, text, span)?.into_iter().next().ok_or(Failed)),
        ("regexall", [pattern, text]) => Some(Ok(Value::list(matches(pattern, text, span)?, span))),
        _ => of_numbers(name, arguments, span).or_else(|| of_text(name, arguments, span)).map(Ok),
    }
}

fn convert(name: &str, value: &Value) -> Option<Evaluated> {
    if value.is_null() || name == "tostring" && value.as_traced().is_some() {
        return Some(Ok(value.clone()));
    }
    let converted = match name {
        _ if !value.is_exact() => return None,
        "tostring" => value.to_traced().map(|text| Value::traced(text, value.span)),
        "tonumber" => value.to_number().map(|number| Value::number(number, value.span)),
        _ => value.to_bool().map(|truth| Value::boolean(truth, value.span)),
    };
    Some(converted.ok_or(Failed))
}

fn of_numbers(name: &str, arguments: &[Value], span: Span) -> Option<Value> {
    let numbers = |values: &[Value]| values.iter().map(Value::to_number).collect::<Option<Vec<_>>>();
    let result = match (name, arguments) {
        ("floor", [value]) => value.to_number()?.floor(),
        ("ceil", [value]) => value.to_number()?.negated().floor().negated(),
        ("abs", [value]) => value.to_number()?.max(value.to_number()?.negated()),
        ("min", _) => numbers(arguments)?.into_iter().min()?,
        ("max", _) => numbers(arguments)?.into_iter().max()?,
        ("sum", [list]) if list.is_exact() && !list.is_blank() => {
            numbers(list.items()?)?.iter().try_fold(Number::from(0_i64), |sum, number| sum.plus(number))?
        }
        _ => return None,
    };
    Some(Value::number(result, span))
}

fn of_text(name: &str, arguments: &[Value], span: Span) -> Option<Value> {
    let first = arguments.first()?;
    let (text, second) = (first.to_text()?, arguments.get(1).and_then(Value::to_text));
    let changed = match name {
        "lower" if text.is_ascii() => text.to_ascii_lowercase().into(),
        "upper" if text.is_ascii() => text.to_ascii_uppercase().into(),
        "title" if text.is_ascii() => crate::base::text::title_case(&text),
        "dirname" if !text.contains('/') => ".".into(),
        "base64encode" => base64::engine::general_purpose::STANDARD.encode(&text),
        "base64decode" => String::from_utf8(decode_base64(&text)?).ok()?,
        "startswith" => return Some(Value::boolean(text.starts_with(&*second?), span)),
        "endswith" => return Some(Value::boolean(text.ends_with(&*second?), span)),
        "strcontains" => return Some(Value::boolean(text.contains(&*second?), span)),
        _ => return None,
    };
    Some(Value::string(&changed, first.span))
}

/// Each match as a string, or as its groups where the pattern has some.
fn matches(pattern: &Value, text: &Value, span: Span) -> Option<Vec<Value>> {
    // Go's classes such as `\w` are ASCII, and Rust's are not.
    let (regex, subject) = (Regex::new(pattern.as_str()?).ok()?, text.to_text().filter(|it| it.is_ascii())?);
    let part =
        |found: Option<regex::Match>| found.map_or(Value::null(span), |it| Value::string(it.as_str(), text.span));
    let names: Vec<_> = regex.capture_names().flatten().collect();
    let all = regex.captures_iter(&subject).map(|groups| match groups.len() {
        1 => part(groups.get(0)),
        _ if names.is_empty() => Value::tuple(groups.iter().skip(1).map(part), span),
        _ => Value::object(names.iter().map(|name| (*name, part(groups.name(name)))), span),
    });
    Some(all.collect())
}
