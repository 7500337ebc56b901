//! Object metadata, which the API server checks the same way for every kind.

use serde_json::json;

use crate::admission::subject::Subject;
use crate::base::source::Spanned;
use crate::base::text::excerpt;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::schema::{Facts, Field, FieldType};
use crate::k8s::names::{self, NameError};
use crate::yaml::Node;

rules! {
    /// An object's name, labels or annotations are not valid.
    ///
    /// A name is lower-case letters, digits, `-` and `.`. Label values are at most 63 letters, digits, `-`, `_` and `.`.
    INVALID_METADATA = "schema/invalid-metadata", Error, Apply,
    bad: "
        apiVersion: karpenter.kwok.sh/v1alpha1
        kind: KWOKNodeClass
        metadata: {name: my_class}",
    good: "
        apiVersion: karpenter.kwok.sh/v1alpha1
        kind: KWOKNodeClass
        metadata: {name: my-class}";
}

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// Gives a kind's schema the fields that every object has. A CRD's own limits on the name are kept.
pub fn complete(root: &mut Field) {
    let of = |kind| Field { facts: Facts { kind: Some(kind), ..Facts::default() }, ..Field::default() };
    let anything = Field { facts: Facts { open: true, nullable: true, ..Facts::default() }, ..Field::default() };
    let list_of = |item| Field { items: Some(Box::new(item)), ..of(FieldType::Array) };
    let with =
        |names: &[&str], field: &Field| names.iter().map(|&name| (name.into(), field.clone())).collect::<Vec<_>>();
    let string = of(FieldType::String);
    let strings = Field { values: Some(Box::new(string.clone())), ..of(FieldType::Object) };

    let mut owner = of(FieldType::Object);
    owner.facts.required = serde_json::from_value(json!(["apiVersion", "kind", "name", "uid"])).unwrap_or_default();
    owner.properties = [
        with(&["apiVersion", "kind", "name", "uid"], &string),
        with(&["controller", "blockOwnerDeletion"], &of(FieldType::Boolean)),
    ]
    .concat();

    let declared = root.property("metadata").map(|metadata| metadata.properties.clone()).unwrap_or_default();
    let mut metadata = of(FieldType::Object);
    metadata.properties = [
        with(&["name", "generateName", "namespace", "uid", "resourceVersion", "selfLink"], &string),
        with(&["labels", "annotations"], &strings),
        with(&["finalizers"], &list_of(string.clone())),
        with(&["ownerReferences"], &list_of(owner)),
        with(&["generation", "deletionGracePeriodSeconds"], &of(FieldType::Integer)),
        with(&["creationTimestamp", "deletionTimestamp", "managedFields"], &anything),
    ]
    .concat();
    for (name, field) in &mut metadata.properties {
        if let Some((_, declaration)) = declared.iter().find(|(other, _)| other == name) {
            *field = declaration.clone();
        }
    }
    root.properties.retain(|(name, _)| name != "metadata");
    root.properties.extend(
        [with(&["apiVersion", "kind"], &string), with(&["metadata"], &metadata), with(&["status"], &anything)].concat(),
    );
}

pub fn check(root: &Node, namespaced: bool, subject: &Subject, out: &mut Vec<Finding>) {
    let rejected = |span, why: String| INVALID_METADATA.at(span, format!("{} is rejected: {why}", subject.name));
    let head = |key| root.entry(key).map(|entry| entry.key_span);
    let name = root.str_at("metadata.name").filter(|name| !name.value.is_empty());
    if root.at("metadata.name").is_none_or(|name| name.as_str() == Some("")) && root.lacks("metadata.generateName") {
        let span = head("metadata").or(head("kind")).unwrap_or(root.span);
        out.push(rejected(span, "it has no name".into()).help("add `metadata.name`"));
    }
    let entries = |path| root.at(path).into_iter().flat_map(Node::entries);
    let size: usize =
        entries("metadata.annotations").map(|entry| entry.key.len() + entry.value.as_str().map_or(0, str::len)).sum();
    if size > MAX_ANNOTATION_BYTES
        && let Some(annotations) = root.entry_at("metadata.annotations")
    {
        out.push(rejected(annotations.key_span, "its annotations exceed 256 KiB".into()).help("shorten them"));
    }

    let mut judge = |text: Option<Spanned<&str>>, what: &str, syntax: fn(&str) -> Result<(), NameError>, help: &str| {
        if let Some((text, Err(error))) = text.map(|text| (text, syntax(text.value))) {
            out.push(
                rejected(text.span, format!("`{}` is not a valid {what}: {error}", excerpt(text.value))).help(help),
            );
        }
    };
    const KEY: &str = "use up to 63 letters, digits, `-`, `_` and `.`, after an optional `domain/`";
    judge(name, "name", names::dns_subdomain, "use up to 253 lower-case letters, digits, `-` and `.`");
    let namespace = root.str_at("metadata.namespace").filter(|namespace| namespaced && !namespace.value.is_empty());
    judge(namespace, "namespace", names::dns_label, "use up to 63 lower-case letters, digits and `-`");
    for entry in entries("metadata.labels") {
        judge(Some(Spanned { value: &entry.key, span: entry.key_span }), "label key", names::qualified_name, KEY);
        judge(
            entry.value.spanned_str(),
            "label value",
            names::label_value,
            "use up to 63 letters, digits, `-`, `_` and `.`",
        );
    }
    for entry in entries("metadata.annotations") {
        judge(
            Some(Spanned { value: &entry.key, span: entry.key_span }),
            "annotation key",
            |key| names::qualified_name(&key.to_lowercase()),
            KEY,
        );
    }
    for finalizer in root.items_at("metadata.finalizers") {
        judge(finalizer.spanned_str(), "finalizer", names::qualified_name, KEY);
    }
}
