//! What the cluster holds: objects, and the NodeClaims that stand for its nodes.

use std::collections::BTreeSet;

use crate::base::source::Sources;
use crate::k8s::object::Object;
use crate::yaml::{self, Placeholders};
use serde_json::Value as Json;

/// What the name of an object's pseudo-file starts with.
pub(super) const FILE_PREFIX: &str = "cluster:";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// The field managers that apply manifests.
const APPLIERS: [&str; 4] = ["kubectl", "kustomize-controller", "argocd", "Terraform"];
/// What those tools add to the metadata by themselves.
const TOOL_KEYS: [&str; 6] = [
    "kubectl.kubernetes.io/",
    "meta.helm.sh/",
    "argocd.argoproj.io/tracking-id",
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "toolkit.fluxcd.io/name",
];

pub struct Stored {
    /// Without its status.
    pub object: Object,
    pub status: Json,
    /// The labels and annotations that came from a manifest, each as `labels` or `annotations` and its key.
    pub applied: BTreeSet<(&'static str, String)>,
    /// A controller or the cloud made it, so no manifest is expected to.
    pub is_managed: bool,
}

impl Stored {
    /// Items of a list of built-in kinds do not say what they are, so the caller does.
    pub(super) fn new(mut json: Json, api_version: &str, kind: &str, sources: &Sources) -> Option<Self> {
        let applied = applied_keys(json.get("metadata")?);
        let is_managed = json["metadata"]["ownerReferences"][0].is_object()
            || json["metadata"]["labels"]["app.kubernetes.io/managed-by"] == "eks";
        let fields = json.as_object_mut()?;
        let status = fields.shift_remove("status").unwrap_or_default();
        fields.extend([("apiVersion".to_owned(), api_version.into()), ("kind".to_owned(), kind.into())]);
        let metadata = fields.get_mut("metadata")?.as_object_mut()?;
        metadata.retain(|key, _| ["name", "namespace", "labels", "annotations"].contains(&key.as_str()));
        metadata.get_mut("annotations").and_then(Json::as_object_mut).map(|all| all.shift_remove(LAST_APPLIED));
        let name = format!("{FILE_PREFIX}{kind}/{}", metadata.get("name")?.as_str()?);
        let file = sources.add(name, None, serde_json::to_string_pretty(&json).ok()?);
        let root = yaml::parse(file, &sources.file(file).text, Placeholders::Literal).pop()?.root?;
        Some(Self { object: Object::new(root).ok()?, status, applied, is_managed })
    }
}

fn applied_keys(metadata: &Json) -> BTreeSet<(&'static str, String)> {
    let last: Json = metadata["annotations"][LAST_APPLIED]
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default();
    let is_apply = |entry: &&Json| {
        let manager = entry["manager"].as_str().unwrap_or_default();
        // Helm 3 creates and patches, and its next upgrade removes what the chart has dropped.
        manager.contains("helm")
            || entry["operation"] == "Apply" && APPLIERS.iter().any(|tool| manager.starts_with(tool))
    };
    let mut keys = BTreeSet::new();
    for map in ["labels", "annotations"] {
        let entries = metadata["managedFields"].as_array().into_iter().flatten().filter(is_apply);
        let owned = entries.map(|entry| &entry["fieldsV1"]["f:metadata"][format!("f:{map}")]);
        let written = owned.chain([&last["metadata"][map]]).filter_map(Json::as_object).flat_map(|all| all.keys());
        let written = written.map(|key| key.strip_prefix("f:").unwrap_or(key));
        keys.extend(
            written
                .filter(|key| !TOOL_KEYS.iter().any(|tool_key| key.contains(tool_key)))
                .map(|key| (map, key.to_owned())),
        );
    }
    keys
}
