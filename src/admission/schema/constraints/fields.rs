//! Which fields may, must or must not stand together.

use super::Site;
use crate::base::text::code_list;
use crate::yaml::{Entry, Node, Text};

pub fn not_empty(site: &mut Site) {
    if site.node.as_str() == Some("") {
        site.reject(site.node.span, "this value is empty", "give it a value");
    } else if site.node.is_list() && site.node.items().is_empty() {
        site.reject(site.head, "this list is empty", "add a term");
    }
}

pub fn at_least_one_of(site: &mut Site, fields: &[Text]) {
    if fields.iter().all(|field| site.node.lacks(field)) {
        site.reject(site.head, format!("it needs {}", code_list(fields, "or")), "add one of these fields");
    }
}

pub fn at_most_one_of(site: &mut Site, fields: &[Text]) {
    let set: Vec<&Entry> = site.node.entries().filter(|entry| fields.contains(&entry.key)).collect();
    if let [first, second, ..] = set[..] {
        let why = format!("`{}` and `{}` cannot both be set", first.key, second.key);
        site.reject_pair(second.key_span, (first.key_span, "this is set too"), why, "keep one");
    }
}

pub fn needs(site: &mut Site, field: &str, other: &str) {
    let is_blank = site.node.get(other).is_none_or(|value| value.as_str() == Some(""));
    if is_blank && let Some(entry) = site.node.entry(field) {
        site.reject(
            entry.key_span,
            format!("`{field}` needs `{other}`"),
            format!("add `{other}`, or delete `{field}`"),
        );
    }
}

pub fn ordered(site: &mut Site, low: &str, high: &str, strict: bool) {
    let Some((lower, upper)) = site.node.int_at(low).zip(site.node.int_at(high)) else { return };
    if lower.value > upper.value || strict && lower.value == upper.value {
        let why = format!("`{low}` must be {} `{high}`", if strict { "below" } else { "at most" });
        site.reject_pair(lower.span, (upper.span, "the upper value"), why, format!("lower `{low}`, or raise `{high}`"));
    }
}

pub fn keys_also_in(site: &mut Site, field: &str, other: &str) {
    let counterpart = site.node.get(other);
    for entry in site.node.get(field).into_iter().flat_map(Node::entries) {
        if counterpart.and_then(|map| map.get(&entry.key)).is_none() {
            site.reject(
                entry.key_span,
                format!("`{}` is in `{field}` but not in `{other}`", entry.key),
                "list it in both",
            );
        }
    }
}

pub fn each_has_one_of(site: &mut Site, fields: &[Text]) {
    for term in site.node.items().iter().filter(|term| fields.iter().all(|field| term.lacks(field))) {
        site.reject(term.span, "this term selects nothing", format!("give it {}", code_list(fields, "or")));
    }
}

pub fn each_both_or_neither(site: &mut Site, [a, b]: &[Text; 2]) {
    for item in site.node.items() {
        for (set, unset) in [(a, b), (b, a)] {
            if item.lacks(unset)
                && let Some(entry) = item.entry(set)
            {
                site.reject(
                    entry.key_span,
                    format!("`{set}` needs `{unset}`"),
                    format!("add `{unset}`, or delete `{set}`"),
                );
            }
        }
    }
}

pub fn term_excludes(site: &mut Site, field: &str, others: &[Text], lenient: bool) {
    let terms = site.node.items();
    let clashes: Vec<(&Entry, &Entry)> = terms
        .iter()
        .filter_map(|term| term.entry(field).zip(term.entries().find(|entry| others.contains(&entry.key))))
        .collect();
    if lenient && terms.is_empty() {
        return site.reject(site.head, "this list is empty", "add a term, or delete the field");
    }
    if lenient && clashes.len() < terms.len() {
        return;
    }
    for (lone, other) in clashes {
        let why = format!("a term with `{field}` cannot also have `{}`", other.key);
        site.reject_pair(
            other.key_span,
            (lone.key_span, "this field must be alone in its term"),
            why,
            "keep one, or make two terms",
        );
    }
}
