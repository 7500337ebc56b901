//! `yamlencode` and `jsonencode`, whose text still knows where each value was set.

use super::value::{Data, Rest, Value};
use crate::base::source::Span;
use crate::base::text;
use crate::load::eval::Traced;
use crate::yaml::UNKNOWN;

/// Past this column, Terraform breaks a quoted string at a space.
const YAML_WIDTH: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    Yaml,
}

pub fn yaml(value: &Value) -> Traced {
    let mut out = Traced::default();
    block(value, 0, &mut out);
    if !matches!(value.data(), Data::Text(_)) && value.items().is_none() && value.entries().is_none() {
        out.push_plain("...\n");
    }
    out
}

pub fn json(value: &Value) -> Traced {
    let mut out = Traced::default();
    flow(value, Format::Json, &mut out);
    out
}

impl Value {
    /// As `jsonencode` gives it.
    pub fn to_json_text(&self) -> Self {
        Self::traced(json(self), self.span)
    }
}

/// The keys of a map with their places and values. A key that may or may not be there is unknown.
fn entries_of(map: &Value) -> Vec<(Option<&str>, Span, Value)> {
    let Some(entries) = map.entries() else { return Vec::new() };
    let certain = entries.known.iter().filter(|(_, entry)| !entry.value.is_doubtful);
    let mut all: Vec<_> =
        certain.map(|(key, entry)| (Some(key.as_str()), entry.key_span, entry.value.clone())).collect();
    if entries.rest != Rest::Nothing || all.len() < entries.known.len() {
        all.push((None, map.span, Value::unknown_from("more", [map], map.span)));
    }
    all
}

fn is_block(value: &Value) -> bool {
    !value.is_doubtful && !value.is_unknown() && (value.members().next().is_some() || value.is_open())
}

/// The first line is already indented.
fn block(value: &Value, indent: usize, out: &mut Traced) {
    if let Some(lines) = value.as_traced().filter(|it| !value.is_doubtful && fits_literal_block(&it.text)) {
        return literal_block(lines, indent.max(2), out);
    }
    if !is_block(value) {
        flow(value, Format::Yaml, out);
        return out.push_plain("\n");
    }
    let margin = |position: usize| " ".repeat(if position == 0 { 0 } else { indent });
    for (position, item) in value.items().unwrap_or_default().iter().enumerate() {
        out.push_plain(&format!("{}- ", margin(position)));
        block(item, indent + 2, out);
    }
    for (position, (key, key_span, member)) in entries_of(value).into_iter().enumerate() {
        out.push_plain(&margin(position));
        write_key(key, key_span, Format::Yaml, out);
        // Terraform does not indent a list under its key.
        let inner = if member.items().is_some() { indent } else { indent + 2 };
        out.push_plain(&if is_block(&member) { format!(":\n{}", " ".repeat(inner)) } else { ": ".into() });
        block(&member, inner, out);
    }
}

fn fits_literal_block(text: &str) -> bool {
    let is_plain = |c: char| c == '\n' || !c.is_control();
    let is_trimmed = !text.starts_with([' ', '\n']) && !text.ends_with("\n\n") && !text.ends_with(' ');
    text.contains('\n') && is_trimmed && !text.contains(" \n") && text.chars().all(is_plain)
}

fn literal_block(lines: &Traced, indent: usize, out: &mut Traced) {
    let is_closed = lines.text.ends_with('\n');
    out.push_plain(if is_closed { "|\n" } else { "|-\n" });
    for (start, line) in text::lines(&lines.text) {
        out.push_plain(&" ".repeat(if line == "\n" { 0 } else { indent }));
        out.push_slice(lines, start..start + line.len());
    }
    out.push_plain(if is_closed { "" } else { "\n" });
}

fn write_key(key: Option<&str>, span: Span, format: Format, out: &mut Traced) {
    match key {
        Some(key) => out.push_value(&quote(key, format), span),
        None => out.push_unknown(&quote(UNKNOWN, format), span),
    }
}

fn flow(value: &Value, format: Format, out: &mut Traced) {
    match value.data() {
        _ if value.is_doubtful => flow(&value.stand_in(), format, out),
        Data::Null => out.push_value("null", value.span),
        Data::Tuple(items) | Data::List(items) | Data::Set(items) => {
            out.push_literal("[", value.span);
            for (position, item) in items.iter().enumerate() {
                out.push_plain(if position == 0 { "" } else { "," });
                flow(item, format, out);
            }
            out.push_plain("]");
        }
        Data::Object(_) | Data::Map(_) => {
            out.push_literal("{", value.span);
            // The entry that stands for the rest follows these.
            for (key, member) in
                value.entries().filter(|_| format == Format::Json).into_iter().flat_map(|it| &it.partly_known)
            {
                flow(key, format, out);
                out.push_plain(":");
                flow(member, format, out);
                out.push_plain(",");
            }
            for (position, (key, key_span, member)) in entries_of(value).into_iter().enumerate() {
                out.push_plain(if position == 0 { "" } else { "," });
                write_key(key, key_span, format, out);
                out.push_plain(":");
                flow(&member, format, out);
            }
            out.push_plain("}");
        }
        Data::Bool(_) | Data::Number(_) => out.append(&value.to_traced().unwrap_or_default()),
        Data::Text(_) | Data::Unknown(_) => {
            let quoted = quote(value.written(), format);
            let column = out.text.len() - out.text.rfind('\n').map_or(0, |at| at + 1);
            let is_folded = format == Format::Yaml && column + quoted.rfind(' ').unwrap_or(0) > YAML_WIDTH;
            out.push_value(&quoted, value.span);
            // The line breaks of a folded string are not imitated. They do not change what it reads as.
            if is_folded || !value.is_exact() {
                out.mark_partial();
            }
        }
    }
}

fn quote(text: &str, format: Format) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    match format {
        Format::Json => quoted.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"),
        Format::Yaml => quoted,
    }
}
