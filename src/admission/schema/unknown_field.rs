//! Says what a field that the schema lacks was meant to be.

use super::prune::Stray;
use crate::admission::api::moved::{self, MOVED_FIELD};
use crate::admission::subject::Subject;
use crate::base::secrets;
use crate::base::{suggest, text};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::schema::{Field, FieldType};
use crate::yaml::{Entry, Node, Step, Value};

rules! {
    /// A field is not in the schema.
    ///
    /// kubectl refuses the object, and tools that do not validate strictly drop the field without a word. The
    /// finding gives the nearest name, the right place, or the release that added or removed the field. It is a
    /// warning when the release is newer than the bundled ones, or is not pinned and an older one has the field.
    UNKNOWN_FIELD = "schema/unknown-field", Error, Apply, nature: UnknownField,
    bad: "
        # NodePool spec
        disruption: {consolidateAfter: 1m, consolidationPolcy: WhenEmpty}",
    good: "
        # NodePool spec
        disruption: {consolidateAfter: 1m, consolidationPolicy: WhenEmpty}";
}

/// Reports a stray, and leaves an unknown where it belongs so that its absence there is not reported too.
pub fn report(stray: Stray, root: &mut Node, schema: &Field, subject: &Subject) -> Finding {
    let Stray { parent, schema: siblings, entry } = stray;
    let key = entry.key.as_str();
    // A line of a script that has slipped out of its block is read as a key.
    if key.contains(' ') && secrets::is_suspect(key) {
        subject.sources.secrets.mark(entry.key_span, key);
    }
    let steps: Vec<&str> =
        parent.0.iter().map(|step| if let Step::Key(key) = step { key.as_str() } else { "[]" }).collect();
    let stored_path = steps.iter().copied().chain([key]).collect::<Vec<_>>().join(".");
    let place = if steps.is_empty() { "at the top level".into() } else { format!("in `{parent}`") };
    let mut finding = UNKNOWN_FIELD
        .at(entry.key_span, format!("{} is rejected: there is no field `{}` {place}", subject.name, text::excerpt(key)))
        .label("unknown field");
    finding.field = Some(parent.join(Step::Key(key.into())).to_string());

    if let Some(known) = moved::field(subject.kind, &stored_path) {
        if let Some(to) = known.to {
            reserve(root, to.split('.'), &entry);
        }
        let message = format!("{} is rejected: `{key}` {place} belongs to an older API version", subject.name);
        return Finding { rule: &MOVED_FIELD, message, ..finding }.label("no longer here").help(known.advice);
    }
    if let Some(finding) = by_release(&finding, &stored_path, subject) {
        return finding;
    }

    let same_letters = siblings.property_names().find(|name| squashed(name) == squashed(key));
    let Some(map) = parent.resolve_mut(root) else { return finding };
    if same_letters.is_none()
        && let Some(path) = right_place(schema, &steps, &entry)
    {
        if !path.contains(&"[]") {
            reserve(root, path.iter().copied(), &entry);
        }
        return finding.help(format!("move it to `{}`", path.join(".").replace(".[]", "[]")));
    }
    if let Some(name) = same_letters.or_else(|| nearest_sibling(key, siblings)) {
        let is_certain = same_letters.is_some() && map.entry(name).is_none();
        reserve(map, [name], &entry);
        finding = if is_certain { finding.fix(key, name) } else { finding }.suggest(Some(name));
        return if subject.ahead && !is_certain { finding.severity(Severity::Warning) } else { finding };
    }
    if subject.ahead {
        let message = format!("{} has a field `{key}` {place} that the newest bundled release lacks", subject.name);
        return Finding { message, ..finding }
            .severity(Severity::Warning)
            .help("if your release has it, pass its CRDs with `--crds`");
    }
    let help = match text::code_list(siblings.property_names(), "and") {
        _ if key.contains(['\u{a0}', '\u{202f}']) => {
            "the key holds a non-breaking space: retype it and its indentation".into()
        }
        _ if key.contains(':') => "put a space after the `:`".into(),
        names if names.is_empty() => "delete it".into(),
        names => format!("the fields here are {names}"),
    };
    if let Value::Map(entries) = &mut map.value {
        entries.push(Entry { certain: false, value: unknown(&entry), ..entry });
    }
    finding.help(help)
}

fn by_release(finding: &Finding, stored_path: &str, subject: &Subject) -> Option<Finding> {
    let history = subject.history?;
    let releases = history.publisher.table().having(&history.section, stored_path);
    let (first, last, finding) = (releases.first()?, releases.last()?, finding.clone());
    Some(if *first > history.release {
        finding.help(format!(
            "it was added in {} {first}, and this is checked against {}",
            history.publisher, history.release
        ))
    } else {
        let severity = if subject.pinned { Severity::Error } else { Severity::Warning };
        finding
            .severity(severity)
            .help(format!("it was removed after {} {last}; delete it, or pin the release", history.publisher))
    })
}

/// A name without its letter case and separators, so that `user_data` meets `userData`.
fn squashed(name: &str) -> String {
    name.chars().filter(|c| !"_-".contains(*c)).flat_map(char::to_lowercase).collect()
}

fn nearest_sibling<'a>(key: &str, siblings: &'a Field) -> Option<&'a str> {
    let extends = |name: &&str| key.len().min(name.len()) >= 5 && (name.starts_with(key) || key.starts_with(*name));
    suggest::nearest(key, siblings.property_names()).or_else(|| siblings.property_names().find(extends))
}

/// The closest path at which a field of this name and shape exists.
fn right_place<'a>(schema: &'a Field, from: &[&str], entry: &Entry) -> Option<Vec<&'a str>> {
    let mut best: Option<(usize, Vec<&str>)> = None;
    schema.walk(&mut Vec::new(), &mut |steps, field| {
        let Some((&name, parent)) = steps.split_last() else { return };
        let shared = parent.iter().zip(from).take_while(|(a, b)| a == b).count();
        let distance = parent.len() + from.len() - 2 * shared;
        let fits = entry.value.is_unknown()
            || entry.value.is_map() == (field.facts.kind == Some(FieldType::Object))
                && entry.value.is_list() == (field.facts.kind == Some(FieldType::Array));
        // A common name such as `key` in some other list is a coincidence, unless the slip is one of indentation.
        let is_plausible = !parent[shared..].contains(&"[]") || distance <= 2;
        if name == entry.key && fits && is_plausible && best.as_ref().is_none_or(|(nearest, _)| distance < *nearest) {
            best = Some((distance, steps.to_vec()));
        }
    });
    best.map(|(_, path)| path)
}

fn unknown(entry: &Entry) -> Node {
    Node::new(Value::Unknown(entry.value.scalar_text().unwrap_or_default()), entry.value.span)
}

/// Puts an unknown at the first step of `path` that is missing.
fn reserve<'a>(mut node: &mut Node, path: impl IntoIterator<Item = &'a str>, stray: &Entry) {
    for step in path {
        if node.is_null() {
            *node = unknown(stray);
        }
        let is_missing = node.entry(step).is_none();
        if let Value::Map(entries) = &mut node.value
            && is_missing
        {
            return entries.push(Entry::new(step, stray.key_span, unknown(stray)));
        }
        let Some(child) = node.get_mut(step) else { return };
        node = child;
    }
    if node.is_null() {
        *node = unknown(stray);
    }
}
