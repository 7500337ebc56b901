//! The `${NAME}` expressions of Flux's envsubst.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::source::Span;
use crate::yaml::Node;

/// How deep a default may hold another variable.
const MAX_DEPTH: usize = 10;
/// The longest expression, and the longest value that an operation is applied to.
const MAX_LENGTH: usize = 2_000;

pub struct Environment<'a> {
    pub values: &'a BTreeMap<String, Node>,
    /// A variable that is not among the values is not defined.
    pub is_whole: bool,
}

/// A string after substitution.
#[derive(Default)]
pub struct Filled {
    pub text: String,
    /// What each value became, since an operation can change it.
    pub insertions: Vec<(Span, String)>,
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
            Some(known) if body.starts_with('#') => operation.is_empty().then(|| known.len().to_string()),
            Some(known) if default.is_some() => Some(known.clone()),
            Some(known) => transform(known, operation),
            None => None,
        };
        let (Some(result), Some(value)) = (result, value) else {
            return leave((value.is_none() && self.is_whole).then_some(Fault::Undefined));
        };
        out.text.push_str(&result);
        out.insertions.push((value.span, result));
    }
}

pub fn name_in(body: &str) -> &str {
    let body = body.strip_prefix('#').unwrap_or(body);
    &body[..body.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(body.len())]
}

/// The length of the `${…}` that `text` starts with.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate().take(MAX_LENGTH) {
        depth += i32::from(byte == b'{' && text[..at].ends_with('$')) - i32::from(byte == b'}');
        if byte == b'}' && depth == 0 {
            return Some(at + 1);
        }
    }
    None
}

/// The shell's operations on a value, as far as Flux has them. `None` for an argument with a variable or a class.
fn transform(value: &str, operation: &str) -> Option<String> {
    const SIGNS: [&str; 13] = ["^^", ",,", "^", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/", ":"];
    if operation.is_empty() {
        return Some(value.into());
    }
    let (sign, argument) = SIGNS.iter().find_map(|sign| Some((*sign, operation.strip_prefix(sign)?)))?;
    if argument.contains(['[', '$', '\\'])
        || !value.is_ascii()
        || value.len() > MAX_LENGTH
        || argument.is_empty() != sign.starts_with(['^', ','])
    {
        return None;
    }
    let (first, rest) = value.split_at(value.len().min(1));
    let replacement = || argument.split_once('/').filter(|(old, new)| !old.is_empty() && !new.starts_with('/'));
    let matches = |part: &str| crate::base::text::matches_wildcards(argument, part);
    let mut cuts = 0..=value.len();
    Some(match sign {
        "^^" => value.to_uppercase(),
        ",," => value.to_lowercase(),
        "^" => first.to_uppercase() + rest,
        "," => first.to_lowercase() + rest,
        // Unlike a shell, Flux takes no empty part for a match.
        "#" => value[cuts.find(|&at| at > 0 && matches(&value[..at])).unwrap_or(0)..].into(),
        "##" => value[cuts.rfind(|&at| matches(&value[..at])).unwrap_or(0)..].into(),
        "%" => value[..cuts.rfind(|&at| at < value.len() && matches(&value[at..])).unwrap_or(value.len())].into(),
        "%%" => value[..cuts.find(|&at| matches(&value[at..])).unwrap_or(value.len())].into(),
        "/" => replacement().map(|(old, new)| value.replacen(old, new, 1))?,
        "//" => replacement().map(|(old, new)| value.replace(old, new))?,
        "/#" => replacement()
            .map(|(old, new)| value.strip_prefix(old).map_or(value.into(), |rest| format!("{new}{rest}")))?,
        "/%" => replacement()
            .map(|(old, new)| value.strip_suffix(old).map_or(value.into(), |rest| format!("{rest}{new}")))?,
        _ => match argument.split_once(':') {
            Some((start, length)) => value.chars().skip(start.parse().ok()?).take(length.parse().ok()?).collect(),
            None => value.chars().skip(argument.parse().ok()?).collect(),
        },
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
            ("${NONE} ${list[0]} ${A%%-*}", "${NONE} ${list[0]} Prod", 2),
        ] {
            let filled = variables.substitute(written);
            assert_eq!((filled.text.as_str(), filled.faults.len()), (expected, faults));
        }
    }
}
