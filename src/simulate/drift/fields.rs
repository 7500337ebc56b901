//! The fields in which two objects differ, leaving out what is only another way to write the same thing.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use serde_json::Value as Json;

use super::hash;
use crate::base::source::Span;
use crate::k8s::duration::Duration;
use crate::k8s::quantity::Quantity;
use crate::yaml::{FieldPath, Node, Step, Style, Value, placeholder};

/// The keys that tell which item of a list is the same item.
const IDENTITIES: [&str; 3] = ["key", "deviceName", "name"];
/// The lists whose order matters. Karpenter treats all of its own as sets.
const ORDERED: [&str; 3] = ["userData", "instanceTypes", "instanceTypesOverrides"];
/// Not `kubeReserved` and its kin: the class's hash takes them as text, so respelling one replaces nodes.
const QUANTITIES: [&str; 4] = ["limits", "capacity", "volumeSize", "ephemeralStorage"];
const DURATIONS: [&str; 5] =
    ["expireAfter", "consolidateAfter", "terminationGracePeriod", "duration", "evictionSoftGracePeriod"];

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldChange {
    #[serde(serialize_with = "as_text")]
    pub path: FieldPath,
    /// Null where the field is not set.
    pub from: Json,
    pub to: Json,
    /// The manifest dropped the field, and the server's default comes back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub to_default: bool,
    /// The `key` or name of the list item that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    /// A placeholder stands on one side, so the two may come to the same value.
    #[serde(skip)]
    pub is_in_doubt: bool,
    /// A part of it is not known, on a side that has it.
    #[serde(skip)]
    pub holds_unknown: bool,
}

fn as_text<S: serde::Serializer>(path: &FieldPath, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(path)
}

fn keys(path: &FieldPath) -> impl Iterator<Item = &str> {
    path.0.iter().filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
}

impl FieldChange {
    /// For a key at the top.
    pub fn of_key(key: &str, from: Json, to: Json) -> Self {
        let path = FieldPath(vec![Step::Key(key.into())]);
        Self { path, from, to, to_default: false, item: None, is_in_doubt: false, holds_unknown: false }
    }

    /// The keys along the path, without the list positions.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        keys(&self.path)
    }

    /// The key that follows a dotted path, if the field is under that path.
    pub fn key_under(&self, parent: &str) -> Option<&str> {
        let mut keys = self.keys();
        parent.split('.').all(|step| keys.next() == Some(step)).then(|| keys.next().unwrap_or_default())
    }
}

/// What a placeholder on the new side means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placeholder {
    /// Both sides are templates, and compare by their text.
    Text,
    /// The old side has it filled in, so the field cannot be compared.
    Filled,
}

pub struct Comparison {
    placeholder: Placeholder,
    pub changes: Vec<FieldChange>,
    pub uncompared: Vec<(FieldPath, Span)>,
}

/// Compares the labels, the annotations, and the `spec` or `data`.
pub fn compare(old: &Node, new: &Node, placeholder: Placeholder) -> Comparison {
    let mut comparison = Comparison { placeholder, changes: Vec::new(), uncompared: Vec::new() };
    for part in ["metadata.labels", "metadata.annotations", "spec", "data"] {
        let path = FieldPath(part.split('.').map(|key| Step::Key(key.into())).collect());
        let [old, new] = [old, new].map(|root| root.entry_at(part).map(|entry| &entry.value));
        comparison.node(&path, old, new, None);
    }
    // `taints: []` means the same as no taints, and Karpenter replaces every node for it.
    for field in hash::fields(old, new).into_iter().filter(|field| field.differs() == Some(true)) {
        if !comparison.changes.iter().any(|change| change.key_under(&field.path()).is_some()) {
            let path = FieldPath(field.path().split('.').map(|key| Step::Key(key.into())).collect());
            let [from, to] = field.sides.map(|side| side.map(Node::to_json).unwrap_or_default());
            comparison.changes.push(FieldChange {
                path,
                from,
                to,
                to_default: false,
                item: None,
                is_in_doubt: false,
                holds_unknown: false,
            });
        }
    }
    comparison
}

/// Compares two trees of any shape, such as a chart's values.
pub fn compare_trees(old: Option<&Node>, new: Option<&Node>) -> Vec<FieldChange> {
    let mut comparison = Comparison { placeholder: Placeholder::Text, changes: Vec::new(), uncompared: Vec::new() };
    comparison.node(&FieldPath::default(), old, new, None);
    comparison.changes
}

fn is_blank(node: &Node) -> bool {
    node.is_null()
        || node.is_list() && node.items().is_empty()
        || node.is_map() && node.all_entries().iter().all(|entry| entry.key.is_empty() || is_blank(&entry.value))
}

/// The same for all the ways to write one value.
fn canonical(path: &FieldPath, node: &Node) -> String {
    let is_under = |names: &[&str]| {
        keys(path).any(|key| names.contains(&key))
            && !keys(path).any(|key| matches!(key, "labels" | "annotations" | "tags"))
    };
    match &node.value {
        Value::Map(entries) => {
            let set = entries.iter().filter(|entry| !is_blank(&entry.value) && !entry.key.is_empty());
            let fields =
                set.map(|entry| (&entry.key, canonical(&path.join(Step::Key(entry.key.clone())), &entry.value)));
            let fields = fields.collect::<BTreeMap<_, _>>().into_iter().map(|(key, value)| format!("{key:?}:{value}"));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
        }
        Value::List(items) => {
            let mut items: Vec<_> = items.iter().map(|item| canonical(path, item)).collect();
            if !keys(path).last().is_some_and(|key| ORDERED.contains(&key)) {
                items.sort_unstable();
            }
            format!("[{}]", items.join(","))
        }
        _ => {
            let text = node.scalar_text().unwrap_or_default();
            if is_under(&QUANTITIES)
                && let Ok(amount) = text.parse::<Quantity>()
            {
                return amount.to_string();
            }
            if is_under(&DURATIONS)
                && let Ok(length) = Duration::parse(&text)
            {
                return length.to_string();
            }
            node.to_json().to_string()
        }
    }
}

/// In one order of keys, whichever tool rendered it, and without the marks that only this tool knows.
fn shown(node: &Node) -> Json {
    match &node.value {
        Value::Map(entries) => {
            let named = entries.iter().filter(|entry| !entry.key.is_empty());
            let sorted: BTreeMap<_, _> = named.map(|entry| (entry.key.as_str(), shown(&entry.value))).collect();
            sorted.into_iter().collect()
        }
        Value::List(items) => items.iter().map(shown).collect(),
        Value::Str(text) | Value::Unknown(text) if text.contains("${") => in_words(text).into(),
        _ => node.to_json(),
    }
}

/// A text for people, without the placeholders that stand for what a provider or a known module works out.
pub fn in_words(text: &str) -> String {
    static GENERATED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"\$\{[\w.-]+\.(?:node_role|controller_role|profile)\}|\$\{(?:partition|account|checkout)\}").ok()
    });
    let text = placeholder::in_words(text);
    GENERATED.as_ref().map(|pattern| pattern.replace_all(&text, "(unknown)").into_owned()).unwrap_or(text)
}

fn identity(item: &Node) -> Option<&str> {
    IDENTITIES.into_iter().find_map(|key| item.entry(key)?.value.as_str())
}

impl Comparison {
    fn node(&mut self, path: &FieldPath, old: Option<&Node>, new: Option<&Node>, item: Option<&str>) {
        let [old, new] = [old, new].map(|node| node.filter(|node| !is_blank(node)));
        let is_hidden = |node: &&Node| self.placeholder == Placeholder::Filled && node.is_open() && !node.is_map();
        if let Some(hidden) = new.filter(is_hidden) {
            return self.uncompared.push((path.clone(), hidden.span));
        }
        let are = |test: fn(&Node) -> bool| [old, new].into_iter().flatten().all(test);
        let is_item = matches!(path.0.last(), Some(Step::Index(_)));
        let is_ordered = keys(path).last().is_some_and(|key| ORDERED.contains(&key));
        if are(Node::is_map) && (old.is_some() && new.is_some() || !is_item) {
            self.map(path, old, new, item);
        } else if old.map(|old| canonical(path, old)) == new.map(|new| canonical(path, new)) {
            // The same, however it is written.
        } else if are(|list| list.is_list() && list.items().iter().all(Node::is_map)) && !is_ordered {
            self.list(
                path,
                old.map_or(&[], Node::items),
                new.map_or(&[], Node::items),
                new.is_some_and(|new| new.style == Style::Defaulted),
            );
        } else {
            let [from, to] = [old, new].map(|node| node.map(shown).unwrap_or_default());
            let is_in_doubt = old.zip(new).is_some_and(|(old, new)| old.holds_unknown() || new.holds_unknown());
            let to_default = new.is_some_and(|new| new.style == Style::Defaulted);
            self.changes.push(FieldChange {
                path: path.clone(),
                from,
                to,
                to_default,
                item: item.map(str::to_owned),
                is_in_doubt,
                holds_unknown: [old, new].into_iter().flatten().any(Node::holds_unknown),
            });
        }
    }

    fn map(&mut self, path: &FieldPath, old: Option<&Node>, new: Option<&Node>, item: Option<&str>) {
        let open = new.filter(|new| self.placeholder == Placeholder::Filled && new.is_open());
        self.uncompared.extend(open.map(|open| (path.clone(), open.span)));
        let mut pairs: BTreeMap<&str, [Option<&Node>; 2]> = BTreeMap::new();
        for (side, node) in [old, new].into_iter().enumerate() {
            let entries =
                node.map_or(&[][..], Node::all_entries).iter().filter(|entry| entry.certain || open.is_none());
            // A nameless entry only says that a template may add more.
            for entry in entries.filter(|entry| entry.certain || !entry.key.is_empty()) {
                pairs.entry(&entry.key).or_default()[side] = Some(&entry.value);
            }
        }
        let may_add = [old, new].map(|map| map.is_some_and(Node::is_open));
        for (key, [old, new]) in pairs.into_iter().filter(|(_, [_, new])| new.is_some() || open.is_none()) {
            // A map to which a template may add gets no defaults, and may have the key after all.
            let may_be_there = old.is_none() && may_add[0] || new.is_none() && may_add[1];
            if may_be_there && old.or(new).is_some_and(|only| only.style == Style::Defaulted) {
                continue;
            }
            let first = self.changes.len();
            self.node(&path.join(Step::Key(key.into())), old, new, item);
            for change in &mut self.changes[first..] {
                change.is_in_doubt |= may_be_there;
            }
        }
    }

    /// Equal items cancel out. Of the rest, those with one identity are one item that changed.
    fn list(&mut self, path: &FieldPath, old: &[Node], new: &[Node], is_default: bool) {
        let mut gone: Vec<_> =
            old.iter().enumerate().map(|(index, item)| (index, item, canonical(path, item))).collect();
        let mut come = Vec::new();
        for (index, item) in new.iter().enumerate() {
            let written = canonical(path, item);
            match gone.iter().position(|(.., other)| *other == written) {
                Some(position) => _ = gone.remove(position),
                None => come.push((index, item)),
            }
        }
        let is_templated = |item: &Node| self.placeholder == Placeholder::Filled && item.holds_unknown();
        let may_hide_any = come.iter().any(|(_, item)| is_templated(item) && identity(item).is_none());
        let (is_one_for_one, first) = (gone.len() == come.len(), self.changes.len());
        for (index, item) in come {
            let mut same = gone.iter().map(|(_, other, _)| identity(other) == identity(item));
            let position = same.position(|same| same && (identity(item).is_some() || is_one_for_one));
            let place = path.join(Step::Index(index));
            match position.map(|position| gone.remove(position).1) {
                None if may_hide_any && item.holds_unknown() => self.uncompared.push((place, item.span)),
                before => self.node(&place, before, Some(item), before.and(identity(item))),
            }
        }
        if may_hide_any {
            gone.clear();
        }
        for (index, item, _) in gone {
            self.node(&path.join(Step::Index(index)), Some(item), None, None);
        }
        for change in &mut self.changes[first..] {
            change.to_default |= is_default;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::tree;

    fn changes(old: &str, new: &str) -> Vec<String> {
        let [old, new] = [old, new].map(|spec| tree(&format!("spec: {spec}")));
        let found = compare(&old, &new, Placeholder::Filled).changes;
        found.iter().map(|change| format!("{} {} {}", change.path, change.from, change.to)).collect()
    }

    #[test]
    fn other_spellings_are_no_change() {
        let old =
            "{limits: {cpu: 1000}, expireAfter: 1h, taints: [], requirements: [{key: a, values: [p, q]}, {key: b}]}";
        let new = "{limits: {cpu: 1k}, expireAfter: 60m, requirements: [{key: b}, {key: a, values: [q, p]}]}";
        assert_eq!(changes(old, new), [""; 0]);
        assert_eq!(changes("{role: node, tags: {a: b}}", "\n  role: ${ROLE}\n  tags: {a: b}"), [""; 0]);
    }

    #[test]
    fn list_items_are_followed_by_their_key() {
        let found = changes("{taints: [{key: a, value: p}, {key: b}]}", "{taints: [{key: c}, {key: a, value: q}]}");
        assert_eq!(
            found,
            [
                r#"spec.taints[0] null {"key":"c"}"#,
                r#"spec.taints[1].value "p" "q""#,
                r#"spec.taints[1] {"key":"b"} null"#
            ]
        );
    }
}
