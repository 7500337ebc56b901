//! Reads CustomResourceDefinitions into fields.

use std::path::Path;

use anyhow::Context;
use serde_json::Value as Json;

use super::{CelRule, Constraint, Facts, Field, FieldType, ListType};
use crate::base::source::{Sources, Span};
use crate::host::Host;
use crate::yaml::{self, Node, Placeholders, Text};

#[derive(Clone, Debug)]
pub struct Crd {
    pub group: Text,
    pub kind: Text,
    /// The versions that are served.
    pub versions: Vec<(Text, Field)>,
    /// Its `spec.versions`.
    pub span: Span,
}

#[derive(Debug, thiserror::Error)]
#[error("this CRD has no usable `{field}`")]
pub struct CrdError {
    pub span: Span,
    field: &'static str,
}

/// The OpenAPI keywords that limit a value.
const LIMITS: [&str; 19] = [
    "enum",
    "pattern",
    "format",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "uniqueItems",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
];

impl Crd {
    pub fn from_node(root: &Node) -> Result<Self, CrdError> {
        let missing = |node: &Node, field| CrdError { span: node.span, field };
        let text =
            |node: &Node, field| node.str_at(field).map(|text| Text::from(text.value)).ok_or(missing(node, field));
        let listed = root.at("spec.versions").filter(|list| list.is_list()).ok_or(missing(root, "spec.versions"))?;
        let mut versions = Vec::new();
        for version in
            listed.items().iter().filter(|version| version.get("served").and_then(Node::as_bool) != Some(false))
        {
            let schema = version.at("schema.openAPIV3Schema").filter(|schema| schema.is_map());
            let mut field = field(schema.ok_or(missing(version, "schema.openAPIV3Schema"))?);
            // The server fills and checks the first two itself, and ignores the status of a manifest.
            field.properties.retain(|(name, _)| !["apiVersion", "kind", "status"].contains(&name.as_str()));
            field.facts.required.retain(|name| !["apiVersion", "kind", "status"].contains(&name.as_str()));
            field.facts.namespaced = root.str_at("spec.scope").is_some_and(|scope| scope.value == "Namespaced");
            versions.push((text(version, "name")?, field));
        }
        Ok(Self { group: text(root, "spec.group")?, kind: text(root, "spec.names.kind")?, versions, span: listed.span })
    }
}

fn field(schema: &Node) -> Field {
    let flag = |name| schema.get(name).and_then(Node::as_bool) == Some(true);
    let names = |name| schema.items_at(name).iter().filter_map(Node::as_str).map(Text::from).collect();
    let int_or_string = flag("x-kubernetes-int-or-string");
    let is_limit = |name: &str| LIMITS.contains(&name) && !(int_or_string && name == "anyOf");
    let mut facts = Facts {
        kind: if int_or_string {
            Some(FieldType::IntOrString)
        } else {
            schema.get("type").and_then(|kind| serde_json::from_value(kind.to_json()).ok())
        },
        required: names("required"),
        default: schema.entry("default").map(|entry| entry.value.to_json()),
        nullable: flag("nullable"),
        open: flag("x-kubernetes-preserve-unknown-fields")
            || flag("additionalProperties")
            || flag("x-kubernetes-embedded-resource"),
        namespaced: false,
        list: match schema.get("x-kubernetes-list-type").and_then(Node::as_str) {
            Some("set") => Some(ListType::Set),
            Some("map") => Some(ListType::Map(names("x-kubernetes-list-map-keys"))),
            _ => None,
        },
        limits: schema
            .entries()
            .filter(|entry| is_limit(&entry.key))
            .map(|entry| (entry.key.to_string(), entry.value.to_json()))
            .collect(),
        checks: Vec::new(),
    };
    facts.limits.sort_keys();
    let mut cel = Vec::new();
    for source in schema.items_at("x-kubernetes-validations").iter().map(Node::to_json) {
        match Constraint::for_cel(source.get("rule").and_then(Json::as_str).unwrap_or_default()) {
            (_, Some(constraint)) => facts.checks.push(constraint),
            (fingerprint, None) => cel.push(CelRule { fingerprint, source }),
        }
    }
    let child = |name| schema.get(name).filter(|child| child.is_map()).map(|child| Box::new(field(child)));
    let properties = schema.get("properties").into_iter().flat_map(Node::entries);
    Field {
        facts,
        properties: properties.map(|entry| (entry.key.clone(), field(&entry.value))).collect(),
        items: child("items"),
        values: child("additionalProperties"),
        cel,
    }
}

/// The CRDs in a file, or in the YAML and JSON files under a folder. Finding none is an error.
pub fn read_crds(path: &Path, host: &dyn Host, sources: &Sources) -> anyhow::Result<Vec<Crd>> {
    let mut crds = Vec::new();
    for manifest in host.manifests_at(path).with_context(|| format!("cannot read CRDs from {}", path.display()))? {
        let name = manifest.display().to_string();
        let text = host.text(&manifest).with_context(|| format!("cannot read {name}"))?;
        if !text.contains("CustomResourceDefinition") {
            continue;
        }
        let file = sources.add(&name, Some(&manifest), text);
        let failure =
            |span, cause: &dyn std::fmt::Display| anyhow::anyhow!("{name}:{}: {cause}", sources.position(span).line);
        for document in yaml::parse(file, &sources.file(file).text, Placeholders::Literal) {
            let Some(root) = document.root else {
                return document.problems.first().map_or(Ok(crds), |problem| Err(failure(problem.span, problem)));
            };
            let is_crd =
                |node: &&Node| node.str_at("kind").is_some_and(|kind| kind.value == "CustomResourceDefinition");
            for node in std::iter::once(&root).chain(root.items_at("items")).filter(is_crd) {
                crds.push(Crd::from_node(node).map_err(|error| failure(error.span, &error))?);
            }
        }
    }
    anyhow::ensure!(!crds.is_empty(), "{} holds no CustomResourceDefinition", path.display());
    Ok(crds)
}
