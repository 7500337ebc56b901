//! Pods and PodDisruptionBudgets of a live cluster. Only what a drain depends on is kept, since there can be very many.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value as Json;

use super::IntOrPercent;
use super::workload::DISRUPTED_TAINT;

use crate::k8s::selector::Test;
use crate::yaml::Text;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LiveMetadata {
    pub name: Text,
    pub namespace: Text,
    pub labels: BTreeMap<Text, Text>,
    annotations: Annotations,
    owner_references: Vec<Owner>,
    deletion_timestamp: Option<Text>,
    #[serde(deserialize_with = "time")]
    pub creation_timestamp: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations {
    #[serde(rename = "karpenter.sh/do-not-disrupt")]
    do_not_disrupt: Option<Text>,
}

impl LiveMetadata {
    pub fn is_deleting(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn is_protected(&self) -> bool {
        self.annotations.do_not_disrupt.as_deref() == Some("true")
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(Text::as_str)
    }
}

pub(super) fn time<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Option::<Text>::deserialize(deserializer)?.and_then(|text| text.parse().ok()))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner {
    kind: Text,
    name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LivePod {
    pub metadata: LiveMetadata,
    spec: PodSpec,
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    node_name: Text,
    tolerations: Vec<Toleration>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Toleration {
    key: Text,
    operator: Text,
    value: Text,
    effect: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatus {
    phase: Text,
    start_time: Text,
    #[serde(rename = "conditions", deserialize_with = "is_unready")]
    is_unready: bool,
}

fn is_unready<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    Ok(Conditions::deserialize(deserializer)?.failed("Ready").is_some())
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Condition {
    #[serde(rename = "type")]
    pub name: Text,
    pub status: Text,
    pub reason: Text,
    pub message: Text,
    #[serde(rename = "lastTransitionTime", deserialize_with = "time")]
    pub since: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
pub struct Conditions(Vec<Condition>);

impl Conditions {
    pub fn get(&self, name: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.name == name)
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|condition| condition.status == "True")
    }

    pub fn failed(&self, name: &str) -> Option<&Condition> {
        self.get(name).filter(|condition| condition.status == "False")
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LiveTaint {
    pub key: Text,
    value: Text,
    pub effect: Text,
}

impl LivePod {
    pub fn node(&self) -> &str {
        &self.spec.node_name
    }

    pub fn is_active(&self) -> bool {
        !self.metadata.is_deleting() && !self.has_finished()
    }

    pub fn is_unready(&self) -> bool {
        self.status.is_unready
    }

    /// Whether Karpenter looks for another node for it. A StatefulSet replaces a pod only once it is gone.
    pub fn is_rescheduled(&self) -> bool {
        let is_replaced_later = self.metadata.is_deleting() && self.is_owned_by("StatefulSet");
        (self.is_active() || is_replaced_later) && !self.is_owned_by("DaemonSet") && !self.is_owned_by("Node")
    }

    pub fn is_owned_by(&self, kind: &str) -> bool {
        self.metadata.owner_references.iter().any(|owner| owner.kind == kind)
    }

    pub fn has_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }

    pub fn tolerates(&self, taint: &LiveTaint) -> bool {
        self.spec.tolerations.iter().any(|toleration| {
            (toleration.key.is_empty() || toleration.key == taint.key)
                && (toleration.effect.is_empty() || toleration.effect == taint.effect)
                && (toleration.operator == "Exists" || toleration.value == taint.value)
        })
    }

    /// Whether a drain goes through the eviction API for it.
    pub fn is_evicted(&self) -> bool {
        let drain = LiveTaint { key: DISRUPTED_TAINT.into(), value: Text::default(), effect: "NoSchedule".into() };
        !self.tolerates(&drain) && !self.is_owned_by("Node")
    }

    /// The annotation is `true`, or a duration that counts from the pod's start.
    pub fn blocks_disruption(&self, now: Timestamp) -> bool {
        let Some(value) = &self.metadata.annotations.do_not_disrupt else { return false };
        let Ok(duration) = value.parse::<jiff::SignedDuration>() else { return value == "true" };
        self.status.start_time.parse::<Timestamp>().ok().is_none_or(|start| now.duration_since(start) < duration)
    }

    /// The kind and name of what a person would edit.
    pub fn workload(&self) -> (&str, &str) {
        let Some(owner) = self.metadata.owner_references.first() else { return ("Pod", &self.metadata.name) };
        let hash = self.metadata.labels.get("pod-template-hash");
        match hash.and_then(|hash| owner.name.strip_suffix(hash.as_str())?.strip_suffix('-')) {
            Some(deployment) if owner.kind == "ReplicaSet" => ("Deployment", deployment),
            _ => (&owner.kind, &owner.name),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LivePdb {
    pub metadata: LiveMetadata,
    spec: PdbSpec,
    status: PdbStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PdbSpec {
    selector: Option<Selector>,
    min_available: Json,
    max_unavailable: Json,
    unhealthy_pod_eviction_policy: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PdbStatus {
    observed_generation: Option<i64>,
    disruptions_allowed: i64,
}

/// A label selector, or a term of a node selector.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "WrittenSelector")]
pub struct Selector(Vec<(Text, Test)>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WrittenSelector {
    match_labels: BTreeMap<Text, String>,
    match_expressions: Vec<Expression>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Expression {
    key: Text,
    operator: Text,
    values: Vec<String>,
}

impl From<WrittenSelector> for Selector {
    fn from(written: WrittenSelector) -> Self {
        let by_label = written.match_labels.into_iter().map(|(key, value)| (key, Test::In(vec![value])));
        let test = |term: Expression| (term.key, Test::of(&term.operator, term.values).unwrap_or(Test::In(Vec::new())));
        Self(by_label.chain(written.match_expressions.into_iter().map(test)).collect())
    }
}

impl Selector {
    pub fn matches(&self, labels: &BTreeMap<Text, Text>) -> bool {
        self.0.iter().all(|(key, test)| test.holds(labels.get(key).map(Text::as_str)))
    }

    pub fn tests(&self) -> &[(Text, Test)] {
        &self.0
    }

    /// A label that everything it matches has, to look candidates up by.
    pub fn fixed_label(&self) -> Option<(&str, &str)> {
        self.0.iter().find_map(|(key, test)| match test {
            Test::In(values) if values.len() == 1 => Some((key.as_str(), values[0].as_str())),
            _ => None,
        })
    }

    /// It also asks for these labels.
    pub fn and(mut self, labels: impl IntoIterator<Item = (Text, Text)>) -> Self {
        self.0.extend(labels.into_iter().map(|(key, value)| (key, Test::In(vec![value.into()]))));
        self
    }
}

impl LivePdb {
    pub fn selector(&self) -> Option<&Selector> {
        self.spec.selector.as_ref()
    }

    /// For a pod of its own namespace.
    pub fn selects(&self, pod: &LivePod) -> bool {
        self.selector().is_some_and(|selector| selector.matches(&pod.metadata.labels))
    }

    pub fn lets_unready_pods_go(&self) -> bool {
        self.spec.unhealthy_pod_eviction_policy == "AlwaysAllow"
    }

    /// As Karpenter reads it, by its status alone.
    pub fn is_spent(&self) -> bool {
        self.status.disruptions_allowed == 0
    }

    /// By its status, or by its spec and the number of its pods until a controller has written one.
    pub fn allows_no_eviction(&self, pods: u64) -> bool {
        if self.status.observed_generation.is_some() {
            return self.is_spent();
        }
        let share = |value: &Json| match value {
            Json::String(percent) => percent.strip_suffix('%')?.parse().ok().map(IntOrPercent::Percent),
            number => number.as_u64().map(IntOrPercent::Int),
        };
        share(&self.spec.max_unavailable).is_some_and(|most| most.of(pods) == 0)
            || share(&self.spec.min_available).is_some_and(|least| least.of(pods) >= pods)
    }
}
