//! The functions that put text together or cut it up. They keep the way back to each part, and its placeholders.

use std::ops::Range;

use regex::Regex;

use crate::base::source::Span;
use crate::base::text::overlaps;
use crate::load::eval::Traced;
use crate::load::eval::hcl::value::{Data, Value};
use crate::load::eval::hcl::{Run, encode};
use crate::yaml::{Placeholders, placeholder};

/// A longer string is unknown.
const MAX_TEXT: usize = 16 << 20;

pub fn call(name: &str, arguments: &[Value], span: Span, run: &Run) -> Option<Value> {
    let traced = match (name, arguments) {
        ("yamlencode", [value]) if !value.is_unknown() => encode::yaml(value),
        ("jsonencode", [value]) if !value.is_unknown() => encode::json(value),
        ("jsondecode", [text]) if text.is_exact() && !is_json(text.written()) => return None,
        ("yamldecode" | "jsondecode" | "manifest_decode", [text]) => {
            let [only] = <[Value; 1]>::try_from(decode(text, run)?).ok()?;
            return Some(only);
        }
        ("manifest_decode_multi", [text]) => return Some(Value::tuple(decode(text, run)?, span)),
        ("split", [separator, text]) => return split(separator.as_str()?, text, span),
        ("formatlist", [pattern, values @ ..]) => return format_each(pattern, values, span),
        ("format", [pattern, values @ ..]) => format(pattern, values)?,
        ("indent", [spaces, text]) => {
            let (spaces, text) = (usize::try_from(spaces.to_int()?).ok()?, text.to_traced()?);
            (spaces.saturating_mul(text.text.lines().count()) <= MAX_TEXT).then(|| text.indented(spaces))?
        }
        ("join", [separator, lists @ ..]) => join(&separator.to_traced()?, lists)?,
        ("replace", [text, old, new]) => replace(&text.to_traced()?, &old.to_traced()?, &new.to_traced()?)?,
        (_, [text, rest @ ..]) if !text.is_unknown() => {
            let whole = text.to_traced()?;
            return Some(Value::traced(whole.slice(kept_part(name, &whole, rest)?), text.span));
        }
        _ => return None,
    };
    Some(Value::traced(traced, span))
}

/// What the functions that only shorten a string leave of it.
fn kept_part(name: &str, whole: &Traced, arguments: &[Value]) -> Option<Range<usize>> {
    let text = whole.text.as_str();
    let between = |start_trimmed: &str, end_trimmed: &str| {
        let start = text.len() - start_trimmed.len();
        start..end_trimmed.len().max(start)
    };
    let last_slash = text.trim_end_matches('/').rfind('/');
    let has_known_name = !whole.is_partial() || !placeholder::contains(&text[last_slash.unwrap_or(0)..]);
    let is_clean_path = !text.ends_with(['/', '.']) && !text.contains("//") && !text.contains("./");
    Some(match (name, arguments) {
        ("trimspace", []) => between(text.trim_start(), text.trim_end()),
        ("chomp", []) => between(text, text.trim_end_matches(['\r', '\n'])),
        ("basename", []) if has_known_name && !text.trim_matches('/').is_empty() => {
            last_slash.map_or(0, |at| at + 1)..text.trim_end_matches('/').len()
        }
        ("dirname", []) if has_known_name && is_clean_path => 0..last_slash?.max(1),
        _ if whole.is_partial() => return None,
        ("trimprefix", [prefix]) => between(text.strip_prefix(&*prefix.to_text()?).unwrap_or(text), text),
        ("trimsuffix", [suffix]) => between(text, text.strip_suffix(&*suffix.to_text()?).unwrap_or(text)),
        ("trim", [characters]) => {
            let characters: Vec<_> = characters.to_text()?.chars().collect();
            between(text.trim_start_matches(&characters[..]), text.trim_end_matches(&characters[..]))
        }
        ("substr", [offset, length]) if text.is_ascii() => {
            let (offset, size) = (offset.to_int()?, i64::try_from(text.len()).ok()?);
            let start =
                if offset < 0 { offset.checked_add(size).filter(|start| *start >= 0)? } else { offset.min(size) };
            let end = match length.to_int()? {
                0 if offset < 0 => return None,
                ..0 => size,
                length => start.saturating_add(length).min(size),
            };
            usize::try_from(start).ok()?..usize::try_from(end).ok()?
        }
        _ => return None,
    })
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// `None` if a document does not parse.
fn decode(text: &Value, run: &Run) -> Option<Vec<Value>> {
    let traced = text.as_traced()?;
    let parse = |placeholders| {
        let roots = traced.documents(text.span, placeholders).into_iter().map(|document| document.root);
        roots.map(|root| Some(Value::from_node(&root?, &run.traces))).collect::<Option<Vec<_>>>()
    };
    text.is_exact().then(|| parse(Placeholders::Literal)).flatten().or_else(|| parse(Placeholders::Unknown))
}

/// An unknown part may hold the separator too, unless that is one between lines or documents.
fn split(separator: &str, text: &Value, span: Span) -> Option<Value> {
    let whole = text.to_traced().filter(|_| !separator.is_empty() && !text.is_unknown())?;
    let divides_lines = separator.contains('\n') || separator.contains("---");
    let (mut parts, mut start) = (Vec::new(), 0);
    for part in whole.text.split(separator) {
        let value = Value::traced(whole.slice(start..start + part.len()), text.span);
        let may_be_many = !value.is_exact() && !divides_lines;
        parts.push(if may_be_many { Value::unknown_from("parts", [&value], span).doubted(true) } else { value });
        start += part.len() + separator.len();
    }
    Some(Value::list(parts, span))
}

fn join(separator: &Traced, lists: &[Value]) -> Option<Traced> {
    if lists.iter().any(|list| list.items().is_none() || list.is_open()) {
        return None;
    }
    let mut joined = Traced::default();
    for (position, item) in lists.iter().flat_map(Value::members).enumerate() {
        if position > 0 {
            joined.push_plain(&separator.text);
        }
        joined.append(&item.to_traced()?);
        if joined.text.len() > MAX_TEXT || separator.is_partial() {
            return None;
        }
    }
    Some(joined)
}

/// A pattern between slashes is a regular expression, whose groups the new text may name as `$1`.
fn replace(text: &Traced, old: &Traced, new: &Traced) -> Option<Traced> {
    let (is_old_known, old) = (!old.is_partial(), old.text.as_str());
    let pattern = old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
    let regex = Regex::new(&pattern.map_or_else(|| regex::escape(old), str::to_owned)).ok()?;
    let unknowns: Vec<_> = placeholder::find(&text.text).filter(|_| text.is_partial()).map(|it| it.range).collect();
    let (mut replaced, mut from) = (Traced::default(), 0);
    for found in regex.captures_iter(&text.text) {
        let whole = found.get(0)?.range();
        // A placeholder's own letters are not the value's.
        let is_inside = |at: usize| at > 0 && overlaps(&unknowns, at - 1..at) && overlaps(&unknowns, at..at + 1);
        let is_of_unknown = overlaps(&unknowns, whole.clone()) && is_old_known;
        if is_of_unknown && (is_inside(whole.start) || is_inside(whole.end)) {
            continue;
        }
        replaced.push_slice(text, from..whole.start);
        from = whole.end;
        if pattern.is_none() {
            replaced.append(new);
        } else {
            let mut expanded = String::new();
            found.expand(&new.text, &mut expanded);
            let content = expanded.trim_start_matches([' ', '\n', '-']);
            replaced.push_plain(&expanded[..expanded.len() - content.len()]);
            replaced.push_value(content, text.source_of(whole.end.saturating_sub(2)..whole.end)?);
        }
        if replaced.text.len() > MAX_TEXT || pattern.is_some() && (new.is_partial() || is_of_unknown) {
            return None;
        }
    }
    replaced.push_slice(text, from..text.text.len());
    // An unknown pattern could match anywhere.
    (is_old_known || from > 0).then_some(replaced)
}

/// The verbs `%s`, `%d`, `%v`, `%t` and `%q`, with a width.
fn format(pattern: &Value, values: &[Value]) -> Option<Traced> {
    let (mut rest, mut values) = (pattern.as_str()?, values.iter());
    let mut filled = Traced::default();
    while let Some((before, after)) = rest.split_once('%') {
        filled.push_literal(before, pattern.span);
        let (width, after) = after.split_at(after.find(|c: char| !c.is_ascii_digit())?);
        let verb = after.chars().next()?;
        rest = &after[verb.len_utf8()..];
        if verb == '%' {
            filled.push_literal("%", pattern.span);
            continue;
        }
        let written = format_value(verb, values.next()?)?;
        if !width.is_empty() {
            let is_measurable = !written.is_partial() && written.text.is_ascii() && !written.text.starts_with('-');
            let missing =
                usize::from(width.parse::<u8>().ok().filter(|_| is_measurable)?).saturating_sub(written.text.len());
            filled.push_plain(&if width.starts_with('0') { "0" } else { " " }.repeat(missing));
        }
        filled.append(&written);
    }
    filled.push_literal(rest, pattern.span);
    values.next().is_none().then_some(filled)
}

fn format_value(verb: char, value: &Value) -> Option<Traced> {
    match (verb, value.data()) {
        ('s', _) | ('v', Data::Text(_) | Data::Bool(_)) | ('v' | 'd' | 't', Data::Unknown(_)) => value.to_traced(),
        ('d', _) => Value::number(value.to_int()?, value.span).to_traced(),
        // A larger number, or a fraction, may be written with an exponent.
        ('v', Data::Number(_)) if value.to_int()?.unsigned_abs() < 1_000_000 => value.to_traced(),
        ('t', _) => Value::boolean(value.to_bool()?, value.span).to_traced(),
        ('q', _) => Some(encode::json(&Value::traced(value.to_traced()?, value.span))),
        _ => None,
    }
}

fn format_each(pattern: &Value, values: &[Value], span: Span) -> Option<Value> {
    if values.iter().any(Value::is_open) {
        return None;
    }
    let length = values.iter().filter_map(Value::items).map(<[Value]>::len).max().unwrap_or(1);
    let mut size = 0;
    let one = |position: usize| {
        let at = |value: &Value| value.items().map_or(Some(value), |items| items.get(position)).cloned();
        let filled = format(pattern, &values.iter().map(at).collect::<Option<Vec<_>>>()?)?;
        size += filled.text.len();
        (size <= MAX_TEXT).then(|| Value::traced(filled, span))
    };
    Some(Value::list((0..length).map(one).collect::<Option<Vec<_>>>()?, span))
}
