//! The `${NAME}` expressions of Flux's envsubst.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::source::Span;
use crate::yaml::Node;

/// How deep a default may hold another variable.
const MAX_DEPTH: usize = 10;

pub struct Environment<'a> {
    pub values: &'a BTreeMap<String, Node>,
    /// A variable that is not among the values is not defined.
    pub is_whole: bool,
}

/// A string after substitution.
#[derive(Default)]
pub struct Filled {
    pub text: String,
    /// The longest value that went in.
    pub longest: Option<(usize, Span)>,
    /// Some variable in it stayed as it was.
    pub is_open: bool,
    /// Where Flux finds no value, or cannot read the expression.
    pub faults: Vec<(Range<usize>, Fault)>,
}

pub enum Fault {
    Undefined,
    Unreadable,
}

impl Environment<'_> {
    pub fn substitute(&self, text: &str) -> Filled {
        let mut filled = Filled::default();
        self.fill(text, 0, 0, &mut filled);
        filled
    }

    /// `offset` is where `text` starts in the whole string.
    fn fill(&self, text: &str, offset: usize, depth: usize, out: &mut Filled) {
        let mut at = 0;
        while let Some(skipped) = text[at..].find('$') {
            out.text.push_str(&text[at..at + skipped]);
            at += skipped;
            let rest = &text[at..];
            let length = if rest.starts_with("${") { closing_brace(rest) } else { None };
            match length {
                Some(length) => self.expand(&rest[..length], offset + at, depth, out),
                None => out.text.push('$'),
            }
            at += length.unwrap_or(if rest.starts_with("$$") { 2 } else { 1 });
        }
        out.text.push_str(&text[at..]);
    }

    /// `expression` is `${…}`.
    fn expand(&self, expression: &str, offset: usize, depth: usize, out: &mut Filled) {
        let body = &expression[2..expression.len() - 1];
        let name = name_in(body);
        let operation = &body[usize::from(body.starts_with('#')) + name.len()..];
        let default = [":=", ":-", ":?", ":+", "="].iter().find_map(|sign| operation.strip_prefix(sign));
        let value = self.values.get(name);
        let known = value.and_then(Node::scalar_text).map(|text| text.replace('\n', ""));
        let mut leave = |fault: Option<Fault>| {
            out.faults.extend(fault.map(|fault| (offset..offset + expression.len(), fault)));
            out.text.push_str(expression);
            out.is_open = true;
        };
        if name.is_empty() || !operation.is_empty() && !operation.starts_with([':', '=', ',', '^', '/', '#', '%']) {
            return leave(Some(Fault::Unreadable));
        }
        let is_blank = known.as_deref() == Some("") || value.is_none() && self.is_whole;
        if is_blank
            && depth < MAX_DEPTH
            && let Some(default) = default
        {
            return self.fill(default, offset + expression.len() - 1 - default.len(), depth + 1, out);
        }
        let result = match &known {
            Some(known) if body.starts_with('#') => Some(known.len().to_string()),
            Some(known) if default.is_some() => Some(known.clone()),
            Some(known) => transform(known, operation),
            None => None,
        };
        let (Some(result), Some(value)) = (result, value) else {
            return leave((value.is_none() && self.is_whole).then_some(Fault::Undefined));
        };
        if out.longest.is_none_or(|(length, _)| length <= result.len()) {
            out.longest = Some((result.len(), value.span));
        }
        out.text.push_str(&result);
    }
}

pub fn name_in(body: &str) -> &str {
    let body = body.strip_prefix('#').unwrap_or(body);
    &body[..body.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(body.len())]
}

/// The length of the `${…}` that `text` starts with.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate().take(2_000) {
        depth += i32::from(byte == b'{' && text[..at].ends_with('$')) - i32::from(byte == b'}');
        if byte == b'}' && depth == 0 {
            return Some(at + 1);
        }
    }
    None
}

/// The shell's operations on a value. `None` for a pattern with a wildcard or a variable.
fn transform(value: &str, operation: &str) -> Option<String> {
    if operation.contains(['*', '?', '[', '$', '\\']) {
        return None;
    }
    let (first, rest) = value.split_at(value.ceil_char_boundary(1));
    let argument = operation.trim_start_matches(['#', '%', '/', ':']);
    let (old, new) = argument.split_once('/').unwrap_or((argument, ""));
    Some(match &operation[..operation.len() - argument.len()] {
        _ if operation.is_empty() => value.into(),
        _ if operation == "^^" => value.to_uppercase(),
        _ if operation == ",," => value.to_lowercase(),
        _ if operation == "^" => first.to_uppercase() + rest,
        _ if operation == "," => first.to_lowercase() + rest,
        "#" | "##" => value.strip_prefix(argument).unwrap_or(value).into(),
        "%" | "%%" => value.strip_suffix(argument).unwrap_or(value).into(),
        "/" => value.replacen(old, new, 1),
        "//" if !old.is_empty() => value.replace(old, new),
        ":" => {
            let (start, length) = argument.split_once(':').unwrap_or((argument, "1000000"));
            value.chars().skip(start.parse().ok()?).take(length.parse().ok()?).collect()
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_as_flux_does() {
        let given = crate::yaml::tree("A: Prod-1\nBLANK: ''");
        let values = given.entries().map(|entry| (entry.key.to_string(), entry.value.clone())).collect();
        let variables = Environment { values: &values, is_whole: true };
        for (written, expected, faults) in [
            ("${A}/$A/$${A}/$$", "Prod-1/$A/${A}/$", 0),
            ("${BLANK:=x} ${NONE:-${A,,}} ${A:=x}", "x prod-1 Prod-1", 0),
            ("${A%-1} ${A/-/_} ${A:1:2} ${#A}", "Prod Prod_1 ro 6", 0),
            ("${NONE} ${list[0]} ${A%%-*}", "${NONE} ${list[0]} ${A%%-*}", 2),
        ] {
            let filled = variables.substitute(written);
            assert_eq!((filled.text.as_str(), filled.faults.len()), (expected, faults));
        }
    }
}
