//! The functions on strings.

use base64::Engine;
use regex::Regex;

use super::fits;
use crate::base::source::Span;
use crate::base::text::{decode_base64, title_case};
use crate::load::eval::Traced;
use crate::load::eval::go_template::value::{Data, Map, Value};

pub fn call(name: &str, arguments: &[Value], span: Span) -> Option<Value> {
    if let Some(traced) = put_together(name, arguments, span) {
        return Some(Value::traced(traced, span));
    }
    cut_by_position(name, arguments).or_else(|| {
        let strings = arguments.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?;
        let subject = if name.starts_with("regex") { arguments.get(1) } else { arguments.last() };
        of_strings(name, &strings, subject?.span)
    })
}

/// These keep the way back to each part, and its placeholders.
fn put_together(name: &str, arguments: &[Value], span: Span) -> Option<Traced> {
    let present = |values: &[Value]| values.iter().filter(|it| !it.is_nil()).map(Value::printed).collect::<Vec<_>>();
    Some(match (name, arguments) {
        ("toString", [value]) => value.printed(),
        ("cat", _) => Traced::joined(present(arguments), " "),
        ("quote" | "squote", _) => {
            let quoted = present(arguments).into_iter().map(|text| quote(&text, name == "squote", span));
            Traced::joined(quoted.collect::<Option<Vec<_>>>()?, " ")
        }
        ("print", _) if arguments.iter().all(|it| matches!(it.data, Data::Text(_))) => {
            Traced::joined(present(arguments), "")
        }
        ("printf", [pattern, values @ ..]) => printf(pattern.as_str()?, values, span)?,
        ("join", [separator, items]) => {
            let (separator, items) = (separator.as_str()?, items.settled_items()?);
            fits(items.len(), separator.len()).then(|| Traced::joined(present(items), separator))?
        }
        ("indent" | "nindent", [width, text]) => {
            let (width, text) = (usize::try_from(width.as_int()?).ok()?, text.as_traced()?);
            let mut indented = Traced::default();
            indented.push_plain(if name == "nindent" { "\n" } else { "" });
            indented.push_plain(&fits(text.text.lines().count() + 1, width).then(|| " ".repeat(width))?);
            indented.append(&text.indented(width));
            indented
        }
        ("trim", [text]) => {
            let whole = text.as_traced()?;
            let end = whole.text.trim_end().len();
            whole.slice((whole.text.len() - whole.text.trim_start().len()).min(end)..end)
        }
        _ => return None,
    })
}

fn quote(text: &Traced, is_single: bool, span: Span) -> Option<Traced> {
    let mut quoted = Traced::default();
    let needs_escapes = text.text.contains(|c: char| c == '"' || c == '\\' || !(' '..='~').contains(&c));
    if is_single || !needs_escapes {
        let mark = if is_single { "'" } else { "\"" };
        quoted.push_plain(mark);
        quoted.append(text);
        quoted.push_plain(mark);
        return Some(quoted);
    }
    // Go and JSON spell these alike.
    let is_common = |c: char| "\n\t\r".contains(c) || c.is_ascii() && !c.is_ascii_control() || c.is_alphanumeric();
    let escaped = text.text.chars().all(is_common).then(|| serde_json::Value::from(text.text.as_str()).to_string())?;
    quoted.push_value(&escaped, text.place(span));
    if text.is_partial() {
        quoted.mark_partial();
    }
    Some(quoted)
}

/// The verbs `%s`, `%d`, `%v`, `%t` and `%q`, each with a value of its own kind.
fn printf(mut rest: &str, values: &[Value], span: Span) -> Option<Traced> {
    let (mut filled, mut values) = (Traced::default(), values.iter());
    while let Some((before, after)) = rest.split_once('%') {
        filled.push_literal(before, span);
        let verb;
        (verb, rest) = after.split_at_checked(1)?;
        if verb == "%" {
            filled.push_literal(verb, span);
            continue;
        }
        let value = values.next()?;
        filled.append(&match (verb, &value.data) {
            ("v", _) | ("s", Data::Text(_)) | ("d", Data::Int(_)) | ("t", Data::Bool(_)) => value.printed(),
            ("s" | "d" | "t", Data::Unknown(_)) => value.printed(),
            ("q", _) => quote(&value.as_traced()?, false, span)?,
            _ => return None,
        });
    }
    filled.push_literal(rest, span);
    values.next().is_none().then_some(filled)
}

/// Sprig counts bytes.
fn cut_by_position(name: &str, arguments: &[Value]) -> Option<Value> {
    let (subject, numbers) = arguments.split_last()?;
    let (text, numbers) = (subject.as_str()?, numbers.iter().map(Value::as_int).collect::<Option<Vec<_>>>()?);
    let size = |number: i64| usize::try_from(number.unsigned_abs()).ok();
    let part = match (name, &numbers[..]) {
        ("repeat", &[count]) if count >= 0 && fits(size(count)?, text.len()) => &text.repeat(size(count)?),
        ("trunc", &[count]) if count < 0 => text.get(text.len().saturating_sub(size(count)?)..)?,
        ("trunc", &[count]) => text.get(..size(count)?.min(text.len()))?,
        ("substr", &[start, end]) if start < 0 && end >= 0 => text.get(..size(end)?)?,
        ("substr", &[start, end]) if start >= 0 && end < 0 => text.get(size(start)?..)?,
        ("substr", &[start, end]) if start >= 0 => text.get(size(start)?..size(end)?.min(text.len()))?,
        _ => return None,
    };
    Some(Value::string(part, subject.span))
}

fn of_strings(name: &str, strings: &[&str], span: Span) -> Option<Value> {
    let truth = |truth| Some(Value { data: Data::Bool(truth), span });
    let parts = |text: &str, separator: &str| {
        (!separator.is_empty()).then(|| text.split(separator).map(|part| Value::string(part, span)).collect::<Vec<_>>())
    };
    // Go's classes such as `\w` are ASCII, and Rust's are not.
    let regex = |pattern: &str, text: &str| Regex::new(pattern).ok().filter(|_| text.is_ascii());
    let text: String = match (name, strings) {
        ("lower", [text]) if text.is_ascii() => text.to_ascii_lowercase(),
        ("upper", [text]) if text.is_ascii() => text.to_ascii_uppercase(),
        ("title", [text]) if text.is_ascii() => title_case(text),
        ("nospace", [text]) if text.is_ascii() => text.replace(char::is_whitespace, ""),
        ("trimAll", [characters, text]) => text.trim_matches(|c| characters.contains(c)).into(),
        ("trimPrefix", [prefix, text]) => text.strip_prefix(prefix).unwrap_or(text).into(),
        ("trimSuffix", [suffix, text]) => text.strip_suffix(suffix).unwrap_or(text).into(),
        ("replace", [old, new, text]) if fits(text.matches(old).count(), new.len()) => text.replace(old, new),
        ("base", [path]) => path.trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty())?.into(),
        ("dir", [path]) if !path.contains("//") && !path.contains("./") => match path.rsplit_once('/') {
            Some((folder, _)) => if folder.is_empty() { "/" } else { folder }.into(),
            None => ".".into(),
        },
        ("ext", [path]) => {
            path.rfind(['.', '/']).map(|at| &path[at..]).filter(|it| it.starts_with('.')).unwrap_or("").into()
        }
        ("normalize", [text]) => normalize(text),
        ("b64enc", [text]) => base64::engine::general_purpose::STANDARD.encode(text),
        ("b64dec", [text]) => String::from_utf8(decode_base64(text)?).ok()?,
        ("regexFind", [pattern, text]) => regex(pattern, text)?.find(text).map_or("", |found| found.as_str()).into(),
        // Each place may match, and each group that the new text names may be the whole match.
        ("regexReplaceAll", [pattern, text, new]) if fits(text.len() + 1, new.len()) => {
            regex(pattern, text)?.replace_all(text, *new).into()
        }
        ("regexReplaceAllLiteral", [pattern, text, new]) if fits(text.len() + 1, new.len()) => {
            regex(pattern, text)?.replace_all(text, regex::NoExpand(new)).into()
        }
        ("regexMatch", [pattern, text]) => return truth(regex(pattern, text)?.is_match(text)),
        ("contains", [part, text]) => return truth(text.contains(part)),
        ("hasPrefix", [prefix, text]) => return truth(text.starts_with(prefix)),
        ("hasSuffix", [suffix, text]) => return truth(text.ends_with(suffix)),
        ("splitList", [separator, text]) => return Some(Value::list(parts(text, separator)?, span)),
        ("split", [separator, text]) => {
            let entries =
                parts(text, separator)?.into_iter().enumerate().map(|(at, part)| (format!("_{at}").into(), part));
            return Some(Value::map(Map { entries: entries.collect(), is_open: false, holds_strings: true }, span));
        }
        _ => return None,
    };
    Some(Value::string(&text, span))
}

/// A name as Argo CD makes it fit for an object.
pub fn normalize(name: &str) -> String {
    const LONGEST: usize = 253;
    let fit = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "-");
    fit[..fit.len().min(LONGEST)].trim_matches(['-', '.']).to_owned()
}
