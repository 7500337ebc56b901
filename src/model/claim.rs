//! A NodeClaim of a live cluster.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::yaml::Text;

/// Only what drift depends on is kept, since there can be thousands.
#[derive(Debug, Deserialize)]
#[serde(from = "ClaimJson")]
pub struct Claim {
    pub name: Text,
    labels: Vec<(Text, Text)>,
    pub image: Option<Text>,
    pub node: Option<Text>,
    /// Its `terminationGracePeriod`, which is fixed when the node is launched.
    pub grace_period: Option<Text>,
    pub is_protected: bool,
    pub is_terminating: bool,
}

#[derive(Deserialize)]
struct ClaimJson {
    metadata: ClaimMetadata,
    spec: Option<ClaimSpec>,
    status: Option<ClaimStatus>,
}

#[derive(Deserialize)]
struct ClaimSpec {
    #[serde(rename = "terminationGracePeriod")]
    grace_period: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimMetadata {
    name: Text,
    labels: BTreeMap<Text, Text>,
    annotations: BTreeMap<Text, Text>,
    deletion_timestamp: Option<Text>,
}

#[derive(Deserialize)]
struct ClaimStatus {
    #[serde(rename = "imageID")]
    image: Option<Text>,
    #[serde(rename = "nodeName")]
    node: Option<Text>,
}

impl From<ClaimJson> for Claim {
    fn from(ClaimJson { metadata, spec, status }: ClaimJson) -> Self {
        Self {
            name: metadata.name,
            labels: metadata.labels.into_iter().collect(),
            node: status.as_ref().and_then(|status| status.node.clone()),
            grace_period: spec.and_then(|spec| spec.grace_period),
            image: status.and_then(|status| status.image).filter(|image| !image.is_empty()),
            is_protected: metadata.annotations.get("karpenter.sh/do-not-disrupt").is_some_and(|value| value == "true"),
            is_terminating: metadata.deletion_timestamp.is_some(),
        }
    }
}

impl Claim {
    pub fn pool(&self) -> &str {
        self.label("karpenter.sh/nodepool").unwrap_or_default()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        let position = self.labels.binary_search_by(|(label, _)| label.as_str().cmp(key)).ok()?;
        Some(&self.labels[position].1)
    }
}
