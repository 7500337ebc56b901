//! Terraform's functions, as far as manifests are built with them. Any other gives an unknown value.

use hcl_edit::expr::FuncCall;
use regex::Regex;

use super::Context;
use super::value::{self, Evaluated, Failed, as_number, as_truth, boolean, list, string, unknown_from};
use super::{Run, file_text};
use super::{collections, data_sources, encode, template, terragrunt};
use crate::base::source::Span;
use crate::load::eval::Traced;
use crate::yaml::{Node, Placeholders, Value};

/// A longer string is unknown.
const MAX_TEXT: usize = 16 << 20;

pub fn call(call: &FuncCall, span: Span, context: &Context) -> Evaluated {
    let name = call.name.name.as_str();
    match name {
        "try" => return call.args.iter().find_map(|argument| context.evaluate(argument).ok()).ok_or(Failed),
        "can" => {
            return Ok(match context.evaluate(call.args.get(0).ok_or(Failed)?) {
                Ok(result) if result.is_unknown() => unknown_from(name, [&result], span),
                result => boolean(result.is_ok(), span),
            });
        }
        _ => {}
    }
    let mut arguments = call.args.iter().map(|argument| context.evaluate(argument)).collect::<Result<Vec<_>, _>>()?;
    if let Some(last) = arguments.pop_if(|last| call.args.expand_final() && last.is_list()) {
        arguments.extend_from_slice(last.items());
    }
    let run = context.instance.run;
    let result = on_files(name, &arguments, span, context)
        .or_else(|| on_traced_text(name, &arguments, span, run).map(Ok))
        .or_else(|| collections::call(name, &arguments, span))
        .or_else(|| terragrunt::call(name, &arguments, span, context))
        .or_else(|| on_scalars(name, &arguments, span).map(Ok));
    result.unwrap_or_else(|| Ok(unknown_from(name, &arguments, span)))
}

fn on_files(name: &str, arguments: &[Node], span: Span, context: &Context) -> Option<Evaluated> {
    let run = context.instance.run;
    let path = arguments.first()?.as_str()?;
    Some(match (name, arguments) {
        ("file", [path]) => file_text(run, path),
        ("fileexists", _) => Ok(boolean(run.open(path).is_some(), span)),
        ("fileset", [_, pattern]) => {
            let names = data_sources::glob(run, path, pattern.as_str()?).into_iter().map(|name| string(&name, span));
            Ok(value::set(names.collect(), span))
        }
        ("templatefile", [_, variables]) => {
            run.open(path).ok_or(Failed).and_then(|id| template::file(id, variables, context))
        }
        _ => return None,
    })
}

/// These keep the way back to each part of their text.
fn on_traced_text(name: &str, arguments: &[Node], span: Span, run: &Run) -> Option<Node> {
    let traces = &run.traces;
    let text_of = |node: &Node| (node.scalar_text().is_some() || node.written().is_some()).then(|| traces.of(node));
    let traced = match (name, arguments) {
        ("yamlencode", [value]) if !value.is_unknown() => encode::yaml(value),
        ("jsonencode", [value]) if !value.is_unknown() => encode::json(value),
        ("yamldecode" | "jsondecode" | "manifest_decode", [text]) => return decode(text, run)?.into_iter().next(),
        ("manifest_decode_multi", [text]) => return Some(list(decode(text, run)?, span)),
        ("indent", [spaces, text]) => text_of(text)?.indented((as_number(spaces)? as usize).min(1_000)),
        ("trimspace" | "chomp", [text]) => {
            let traced = text_of(text)?;
            let text = &traced.text;
            let kept = if name == "chomp" { text.trim_end_matches(['\r', '\n']) } else { text.trim_end() };
            let start = if name == "chomp" { 0 } else { kept.len() - kept.trim_start().len() };
            traced.slice(start..kept.len())
        }
        ("join", [separator, items]) if items.is_list() => {
            let mut joined = Traced::default();
            for (position, item) in items.items().iter().enumerate() {
                joined.push_plain(if position == 0 { "" } else { separator.as_str()? });
                joined.append(&*text_of(item)?);
                if joined.text.len() > MAX_TEXT {
                    return None;
                }
            }
            joined
        }
        ("split", [separator, text]) => {
            let (traced, separator) = (traces.of(text), separator.as_str().filter(|separator| !separator.is_empty())?);
            let mut start = 0;
            let parts = text.as_str()?.split(separator).map(|part| {
                let range = start..start + part.len();
                start = range.end + separator.len();
                traces.node(traced.slice(range), text.span)
            });
            return Some(list(parts, span));
        }
        ("replace", [text, old, new]) => replace(&*text_of(text)?, old.written()?, &*text_of(new)?)?,
        ("format", [pattern, values @ ..]) => {
            let (mut parts, mut filled) = (pattern.as_str()?.split('%'), Traced::default());
            filled.push_literal(parts.next()?, pattern.span);
            for (part, value) in parts.zip(values.iter().map(Some).chain(std::iter::repeat(None))) {
                filled.append(&*text_of(value?)?);
                filled.push_literal(part.strip_prefix(['s', 'd', 'v'])?, pattern.span);
            }
            filled
        }
        _ => return None,
    };
    Some(traces.node(traced, span))
}

/// A pattern between slashes is a regular expression, whose groups the new text may name as `$1`.
fn replace(text: &Traced, old: &str, new: &Traced) -> Option<Traced> {
    let pattern = old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
    let regex = Regex::new(&pattern.map_or_else(|| regex::escape(old), str::to_owned)).ok()?;
    let (mut replaced, mut from) = (Traced::default(), 0);
    for found in regex.captures_iter(&text.text) {
        let whole = found.get(0)?.range();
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
        if replaced.text.len() > MAX_TEXT {
            return None;
        }
    }
    replaced.push_slice(text, from..text.text.len());
    Some(replaced)
}

/// `None` if a document does not parse.
fn decode(text: &Node, run: &Run) -> Option<Vec<Node>> {
    text.written()?;
    run.traces.documents(text, Placeholders::Unknown).into_iter().map(|document| document.root).collect()
}

fn on_scalars(name: &str, arguments: &[Node], span: Span) -> Option<Node> {
    let first = arguments.first()?;
    if ["sensitive", "nonsensitive", "abspath", "pathexpand"].contains(&name)
        || first.is_null() && name.starts_with("to")
    {
        return Some(first.clone());
    }
    let text = first.scalar_text()?;
    let second = arguments.get(1).and_then(Node::as_str);
    let numbers = || arguments.iter().map(as_number).collect::<Option<Vec<_>>>().map(Vec::into_iter);
    let changed = match name {
        "tostring" => text.as_str(),
        "lower" => &text.to_lowercase(),
        "upper" => &text.to_uppercase(),
        "basename" => text.rsplit('/').next()?,
        "dirname" => text.rsplit_once('/').map_or(".", |(folder, _)| folder),
        "trimprefix" => text.strip_prefix(second?).unwrap_or(&text),
        "trimsuffix" => text.strip_suffix(second?).unwrap_or(&text),
        "startswith" => return Some(boolean(text.starts_with(second?), span)),
        "endswith" => return Some(boolean(text.ends_with(second?), span)),
        "strcontains" => return Some(boolean(text.contains(second?), span)),
        "tobool" => return Some(Node::new(Value::Bool(as_truth(first)?), first.span)),
        "tonumber" => return Some(value::number(as_number(first)?, first.span)),
        "floor" => return Some(value::number(as_number(first)?.floor(), span)),
        "ceil" => return Some(value::number(as_number(first)?.ceil(), span)),
        "min" => return Some(value::number(numbers()?.reduce(f64::min)?, span)),
        "max" => return Some(value::number(numbers()?.reduce(f64::max)?, span)),
        _ => return None,
    };
    Some(string(changed, first.span))
}
