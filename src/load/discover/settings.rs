//! Fields of a pool or a class among the settings for something that is not in the repo, such as a registry's chart.
//!
//! Nothing shows what becomes of them. So only what has Karpenter's own name and shape is taken, and only its words
//! are checked: a chart may add fields, quotes and units, but it does not mend a word.

use super::nested::{completed, forget_placeholders, manifests_in, pool_settings_in};
use super::what_if::{Premise, WhatIf};
use crate::base::source::Span;
use crate::k8s::object::Object;
use crate::yaml::{Entry, Node, Value};

/// The whole manifests in a values file, or else its settings. A chart may add to them, but what they spell out stays.
pub fn among_values(values: &Node) -> Vec<WhatIf> {
    let mut manifests = Vec::new();
    manifests_in(values, &mut manifests);
    if manifests.is_empty() && pool_settings_in(values).is_some() {
        return what_ifs(values);
    }
    let objects = manifests.into_iter().filter_map(|manifest| {
        let mut tree = completed(manifest);
        forget_placeholders(&mut tree);
        Object::new(tree).ok()
    });
    objects.map(WhatIf::undeployed).collect()
}

/// Each pool and class that `settings` describe in part.
pub fn what_ifs(settings: &Node) -> Vec<WhatIf> {
    let (mut found, mut pending) = (Vec::new(), vec![settings]);
    while let Some(node) = pending.pop() {
        let taken = node.entries().filter_map(|entry| Some((entry, Field::named(&entry.key)?)));
        found.extend(taken.filter_map(|(entry, field)| field.what_if(entry)));
        pending.extend(node.children());
    }
    found
}

#[derive(Clone, Copy)]
enum Owner {
    Pool,
    Class,
}

struct Field {
    owner: Owner,
    /// The map that holds it.
    path: &'static str,
    /// The keys under it that hold words. With none, it is a word itself.
    words: &'static [&'static str],
}

impl Field {
    fn named(key: &str) -> Option<Self> {
        let (owner, path, words): (_, _, &[_]) = match key {
            "requirements" => (Owner::Pool, "spec.template.spec", &["key", "operator", "values"]),
            "startupTaints" => (Owner::Pool, "spec.template.spec", &["effect"]),
            "expireAfter" => (Owner::Pool, "spec.template.spec", &[]),
            "consolidationPolicy" | "consolidateAfter" => (Owner::Pool, "spec.disruption", &[]),
            "budgets" => (Owner::Pool, "spec.disruption", &["schedule", "duration", "reasons"]),
            "amiFamily" => (Owner::Class, "spec", &[]),
            "amiSelectorTerms" => (Owner::Class, "spec", &["alias"]),
            "blockDeviceMappings" => (Owner::Class, "spec", &["ebs", "volumeType"]),
            "metadataOptions" => (Owner::Class, "spec", &["httpEndpoint", "httpProtocolIPv6", "httpTokens"]),
            _ => return None,
        };
        Some(Self { owner, path, words })
    }

    fn what_if(&self, entry: &Entry) -> Option<WhatIf> {
        let mut value = entry.value.clone();
        forget_placeholders(&mut value);
        let mut within = Vec::new();
        if self.words.is_empty() != value.as_str().is_some() {
            return None;
        }
        self.keep_words(&mut value, &mut within);
        if within.is_empty() {
            return None;
        }
        let in_map = |entry: Entry| {
            let mut map = Node::empty_map(entry.key_span);
            map.insert(entry);
            map.allow_omissions();
            map
        };
        let innermost = in_map(Entry::new(entry.key.clone(), entry.key_span, value));
        let mut root =
            self.path.rsplit('.').fold(innermost, |inner, key| in_map(Entry::new(key, entry.key_span, inner)));
        let (api_version, kind) = match self.owner {
            Owner::Pool => ("karpenter.sh/v1", "NodePool"),
            Owner::Class => ("karpenter.k8s.aws/v1", "EC2NodeClass"),
        };
        for (key, text) in [("apiVersion", api_version), ("kind", kind)] {
            root.insert(Entry::new(key, entry.key_span, Node::text(text, entry.key_span)));
        }
        // One finding may be about a whole list of words.
        let lists = entry.value.items().iter().filter_map(|item| item.get("values")).filter(|list| list.is_list());
        within.extend(lists.map(|list| list.span));
        Some(WhatIf { object: Object::new(root).ok()?, within, premise: Premise::PassedOn })
    }

    /// Leaves all else unknown.
    fn keep_words(&self, node: &mut Node, kept: &mut Vec<Span>) {
        match &mut node.value {
            Value::Str(word) if !word.is_empty() && !is_of_older_api(word) => kept.push(node.span),
            Value::List(items) => items.iter_mut().for_each(|item| self.keep_words(item, kept)),
            Value::Map(entries) => {
                // Without its domain, the key is one that a chart completes.
                let is_short =
                    |entry: &Entry| entry.key == "key" && !entry.value.as_str().is_some_and(|key| key.contains('/'));
                let is_one_text = |entry: &Entry| entry.key == "values" && !entry.value.is_list();
                entries.retain(|entry| {
                    self.words.contains(&entry.key.as_str()) && !is_short(entry) && !is_one_text(entry)
                });
                entries.iter_mut().for_each(|entry| self.keep_words(&mut entry.value, kept));
                node.allow_omissions();
            }
            _ => node.forget(),
        }
    }
}

/// The chart may be for an API version that takes it.
fn is_of_older_api(word: &str) -> bool {
    ["WhenUnderutilized", "Ubuntu", "karpenter.sh/provisioner-name"].contains(&word)
}
