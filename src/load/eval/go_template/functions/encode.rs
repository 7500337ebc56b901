//! To and from JSON and YAML. The text still knows where each value was set.

use super::Caller;
use crate::base::source::Span;
use crate::load::eval::Traced;
use crate::load::eval::go_template::Syntax;
use crate::load::eval::go_template::value::{Data, Value};
use crate::yaml::{self, Placeholders, UNKNOWN};

pub fn call(name: &str, arguments: &[Value], span: Span, caller: &dyn Caller) -> Option<Value> {
    let [value] = arguments else { return None };
    let mut out = Traced::default();
    match name {
        "toJson" | "toRawJson" => json(value, name == "toJson", &mut out),
        "toYaml" => {
            block(value, 0, &mut out);
            // helmfile's keeps the last line break, and Argo CD's does not.
            if caller.syntax() != Syntax::Helmfile {
                out.truncate(out.text.len() - 1);
            }
        }
        "fromJson" | "fromYaml" | "fromYamlArray" => return decode(name, value, caller),
        _ => return None,
    }
    Some(Value::traced(out, span))
}

fn decode(name: &str, text: &Value, caller: &dyn Caller) -> Option<Value> {
    let traced = text.as_traced().filter(|_| !text.is_unknown())?;
    let placeholders = if traced.is_partial() { Placeholders::Unknown } else { Placeholders::Literal };
    let root = traced.documents(text.span, placeholders).into_iter().next()?.root?;
    let fits = match name {
        "fromJson" => root.is_map() && serde_json::from_str::<serde::de::IgnoredAny>(&traced.text).is_ok(),
        "fromYaml" => root.is_map(),
        _ => root.is_list(),
    };
    let syntax = if name == "fromJson" { Syntax::Go } else { caller.syntax() };
    fits.then(|| Value::from_node(&root, syntax, caller.traces()))
}

fn quote(text: &str, escapes_html: bool) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    if escapes_html { quoted.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026") } else { quoted }
}

/// The entries of a map, with an unknown one for those that an open map may have.
fn entries_of(value: &Value) -> Vec<(String, Value)> {
    let Some(map) = value.as_map().map(std::cell::RefCell::borrow) else { return Vec::new() };
    let known = map.entries.iter().map(|(key, value)| (key.to_string(), value.clone()));
    known.chain(map.is_open.then(|| (UNKNOWN.into(), Value::unknown("more", value.span)))).collect()
}

fn json(value: &Value, escapes_html: bool, out: &mut Traced) {
    match &value.data {
        Data::Nil => out.push_value("null", value.span),
        Data::Float(fraction) => out.push_value(&fraction.to_string(), value.span),
        Data::Bool(_) | Data::Int(_) => out.append(&value.printed()),
        Data::Text(_) | Data::Unknown(_) => {
            out.push_value(&quote(&value.printed().text, escapes_html), value.span);
            if !value.is_exact() {
                out.mark_partial();
            }
        }
        Data::List(items) => {
            out.push_literal("[", value.span);
            for (position, item) in items.iter().enumerate() {
                out.push_plain(if position == 0 { "" } else { "," });
                json(item, escapes_html, out);
            }
            out.push_plain("]");
        }
        Data::Map(_) => {
            out.push_literal("{", value.span);
            for (position, (key, member)) in entries_of(value).iter().enumerate() {
                out.push_plain(if position == 0 { "" } else { "," });
                out.push_value(&quote(key, escapes_html), member.span);
                out.push_plain(":");
                json(member, escapes_html, out);
            }
            out.push_plain("}");
        }
    }
}

/// Whether YAML reads the text as that same string without quotes.
fn is_plain(text: &str) -> bool {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || " _./@=+-".contains(c);
    let starts_well = text.starts_with(|c: char| c.is_ascii_alphanumeric() || "/_".contains(c));
    let may_be_date = text.get(4..5) == Some("-") && text.starts_with(|c: char| c.is_ascii_digit());
    starts_well && text.chars().all(is_safe) && !text.ends_with(' ') && !may_be_date && !yaml::needs_quotes(text)
}

/// The first line is already indented.
fn block(value: &Value, indent: usize, out: &mut Traced) {
    let is_block =
        |value: &Value| !entries_of(value).is_empty() || value.items().is_some_and(|items| !items.is_empty());
    if !is_block(value) {
        match value.as_str() {
            Some(text) if is_plain(text) => out.append(&value.printed()),
            _ => json(value, false, out),
        }
        return out.push_plain("\n");
    }
    let margin = |position: usize| " ".repeat(if position == 0 { 0 } else { indent });
    for (position, item) in value.items().unwrap_or_default().iter().enumerate() {
        out.push_plain(&format!("{}- ", margin(position)));
        block(item, indent + 2, out);
    }
    for (position, (key, member)) in entries_of(value).iter().enumerate() {
        out.push_plain(&margin(position));
        out.push_value(&if is_plain(key) { key.clone() } else { quote(key, false) }, member.span);
        let inner = if member.items().is_some() { indent } else { indent + 2 };
        out.push_plain(&if is_block(member) { format!(":\n{}", " ".repeat(inner)) } else { ": ".into() });
        block(member, inner, out);
    }
}
