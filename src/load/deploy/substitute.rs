//! Flux's `postBuild` substitution. It works on rendered text, so a value that loses its quotes can change its type.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::source::Span;
use crate::base::text::{self, excerpt};
use crate::diagnostic::finding::Finding;
use crate::k8s::object::Object;
use crate::load::faults::undefined_variable::UNDEFINED_VARIABLE;
use crate::load::render::{Built, Repo};
use crate::yaml::{self, Embedded, Node, Placeholders, Style, Value};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";
/// How deep a default may hold another variable.
const MAX_DEPTH: usize = 10;

#[derive(Clone, Debug)]
pub struct Variables {
    pub values: BTreeMap<String, Node>,
    /// Every ConfigMap and Secret that gives some was found, so one that is not here is not defined.
    pub is_whole: bool,
    /// `postBuild`.
    pub span: Span,
}

/// A string after substitution.
#[derive(Default)]
struct Filled {
    text: String,
    /// The longest value that went in.
    longest: Option<(usize, Span)>,
    /// Some variable in it stayed as it was.
    is_open: bool,
    /// Where Flux finds no value, or cannot read the expression.
    faults: Vec<(Range<usize>, Fault)>,
}

enum Fault {
    Undefined,
    Unreadable,
}

impl Variables {
    pub fn apply(&self, built: &mut Built, repo: &Repo) {
        // With no variable at all, Flux leaves the text alone.
        if self.values.is_empty() && self.is_whole {
            return;
        }
        let mut findings = Vec::new();
        for object in built.objects_mut() {
            let opt_out = |path| object.root.at(path)?.entry(OPT_OUT)?.value.as_str();
            if [opt_out("metadata.annotations"), opt_out("metadata.labels")].contains(&Some("disabled")) {
                take_literally(&mut object.root);
                continue;
            }
            let mut found = Vec::new();
            self.visit(&mut object.root, repo, &mut found);
            if let Ok(renamed) = Object::new(object.root.clone()) {
                object.id.name = renamed.id.name;
                // A deployer's own namespace, which an earlier step has set, stays.
                let is_open = object.id.namespace.as_deref().is_none_or(|namespace| namespace.contains('$'));
                if is_open && renamed.id.namespace.is_some() {
                    object.id.namespace = renamed.id.namespace;
                }
            }
            if object.kind.provisions_nodes() {
                findings
                    .extend(found.into_iter().map(|finding| Finding { object: Some(object.id.clone()), ..finding }));
            }
        }
        built.content.findings.findings.extend(findings);
    }

    fn visit(&self, node: &mut Node, repo: &Repo, found: &mut Vec<Finding>) {
        for child in node.children_mut() {
            self.visit(child, repo, found);
        }
        let Some(written) = node.written().filter(|written| written.contains('$')) else { return };
        let mut filled = Filled::default();
        self.fill(written, 0, 0, &mut filled);
        let given = || repo.files.request.config.all_settings().chain([&repo.files.request.flags]);
        let is_given =
            |expression: &str| given().any(|settings| settings.variables.contains_key(name_in(&expression[2..])));
        for (range, fault) in filled.faults.iter().filter(|(range, _)| !is_given(&written[range.clone()])) {
            let place = Embedded::new(node, repo.files.sources()).map_or(node.span, |text| text.span_of(range.clone()));
            found.push(self.report(fault, &written[range.clone()], place));
        }
        if filled.is_open || written.contains('\n') {
            node.value = Node::text(&filled.text, node.span).value;
            return;
        }
        let is_bare = serde_yaml::to_string(written).is_ok_and(|text| !text.starts_with(['"', '\'']));
        let span =
            filled.longest.filter(|(length, _)| 2 * length >= filled.text.len()).map_or(node.span, |(_, span)| span);
        repo.files.sources().note_use(span, node.span);
        *node = if is_bare { reread(&filled.text, span) } else { Node::text(&filled.text, span) };
    }

    fn report(&self, fault: &Fault, expression: &str, place: Span) -> Finding {
        let shown = excerpt(expression);
        let message = match fault {
            Fault::Undefined => format!(
                "Flux has no value for `{shown}`: it leaves a blank there, and from release 1.9 of its controller applies nothing"
            ),
            Fault::Unreadable => {
                format!("Flux takes `{shown}` for one of its variables, cannot read it, and applies nothing")
            }
        };
        let help = format!("define it under `postBuild`; if it is a script's own, write `${shown}`");
        let meant = crate::base::suggest::nearest(name_in(&expression[2..]), self.values.keys().map(String::as_str));
        UNDEFINED_VARIABLE
            .at(place, message)
            .help(help)
            .suggest(meant)
            .related(self.span, "Flux fills in every `${…}` because of this")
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

fn name_in(body: &str) -> &str {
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

/// What YAML makes of text that stands without quotes.
fn reread(text: &str, span: Span) -> Node {
    if text.trim().is_empty() {
        return Node::new(Value::Null, span);
    }
    let document = yaml::parse(span.file, &format!("value: {text}"), Placeholders::Unknown).pop();
    let value = document.and_then(|document| document.root?.remove("value")).map(|entry| entry.value);
    let mut node = value.unwrap_or(Node::new(Value::Unknown(text::excerpt(text).as_ref().into()), span));
    node.map_spans(&|_| span);
    node
}

/// Nothing will fill these in, so the API server gets them as they are written.
fn take_literally(node: &mut Node) {
    if let Value::Unknown(text) = &node.value
        && text.contains("${")
    {
        *node = Node { value: Value::Str(text.clone()), span: node.span, style: Style::Quoted };
    }
    for child in node.children_mut() {
        take_literally(child);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_as_flux_does() {
        let given = yaml::tree("A: Prod-1\nBLANK: ''");
        let values = given.entries().map(|entry| (entry.key.to_string(), entry.value.clone())).collect();
        let variables = Variables { values, is_whole: true, span: given.span };
        for (written, expected, faults) in [
            ("${A}/$A/$${A}/$$", "Prod-1/$A/${A}/$", 0),
            ("${BLANK:=x} ${NONE:-${A,,}} ${A:=x}", "x prod-1 Prod-1", 0),
            ("${A%-1} ${A/-/_} ${A:1:2} ${#A}", "Prod Prod_1 ro 6", 0),
            ("${NONE} ${list[0]} ${A%%-*}", "${NONE} ${list[0]} ${A%%-*}", 2),
        ] {
            let mut filled = Filled::default();
            variables.fill(written, 0, 0, &mut filled);
            assert_eq!((filled.text.as_str(), filled.faults.len()), (expected, faults));
        }
    }
}
