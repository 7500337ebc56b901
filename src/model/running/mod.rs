//! A running cluster: its nodes, NodeClaims, pods and volumes, from the API server or from a dump alike.

mod shape;
mod workloads;

use std::collections::BTreeMap;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::Value as Json;
pub use shape::{Constraint, Shape, Tie};

use super::controller::{gate_entries, parse_bool};
use super::live::{Conditions, LiveMetadata, LivePdb, LivePod, LiveTaint, Selector, time};
use crate::base::source::Span;
use crate::k8s::quantity::Quantity;
use crate::yaml::Text;

pub const POOL_LABEL: &str = "karpenter.sh/nodepool";

/// The kinds that tell the state of a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Nodes,
    NodeClaims,
    Pods,
    Budgets,
    VolumeClaims,
    Volumes,
    StorageClasses,
    Deployments,
    Events,
}

impl Part {
    /// Each with its kind, and its path unless that depends on the release.
    pub const ALL: [(Self, &str, Option<&str>); 9] = [
        (Self::Nodes, "Node", Some("/api/v1/nodes")),
        (Self::NodeClaims, "NodeClaim", None),
        (Self::Pods, "Pod", Some("/api/v1/pods")),
        (Self::Budgets, "PodDisruptionBudget", Some("/apis/policy/v1/poddisruptionbudgets")),
        (Self::VolumeClaims, "PersistentVolumeClaim", Some("/api/v1/persistentvolumeclaims")),
        (Self::Volumes, "PersistentVolume", Some("/api/v1/persistentvolumes")),
        (Self::StorageClasses, "StorageClass", Some("/apis/storage.k8s.io/v1/storageclasses")),
        (Self::Deployments, "Deployment", Some("/apis/apps/v1/deployments")),
        (Self::Events, "Event", Some("/api/v1/events")),
    ];
}

#[derive(Default)]
pub struct Running {
    pub nodes: Vec<Machine>,
    pub claims: Vec<Machine>,
    pub pods: Vec<RunningPod>,
    /// What pods ask of a node. The replicas of a workload share one.
    pub shapes: Vec<Shape>,
    shape_positions: FxHashMap<String, usize>,
    pub budgets: Vec<LivePdb>,
    pub volume_claims: FxHashMap<(Text, Text), VolumeClaim>,
    /// The nodes that each PersistentVolume can be attached to, as alternatives. With none, any node will do.
    pub volumes: FxHashMap<Text, Vec<Selector>>,
    pub storage_classes: FxHashMap<Text, StorageClass>,
    /// The NodeClaims that were given up for want of capacity.
    pub shortages: Vec<Shortage>,
    /// The status of each pool and class, by its kind and name.
    pub statuses: FxHashMap<(Text, Text), Status>,
    pub consolidates_spot: bool,
    /// What the cluster would not tell.
    pub unread: FxHashSet<Part>,
}

/// A Node or a NodeClaim.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub metadata: LiveMetadata,
    pub spec: MachineSpec,
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MachineSpec {
    pub taints: Vec<LiveTaint>,
    #[serde(rename = "providerID")]
    pub provider_id: Text,
    pub resources: Planned,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Planned {
    pub requests: Amounts,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub conditions: Conditions,
    pub capacity: Amounts,
    pub allocatable: Amounts,
    /// For a pool, what its nodes add up to.
    pub resources: Amounts,
    pub node_name: Text,
    #[serde(rename = "providerID")]
    pub provider_id: Text,
    #[serde(deserialize_with = "time")]
    pub last_pod_event_time: Option<Timestamp>,
}

/// Quantities by the name of their resource.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "BTreeMap<Text, Json>")]
pub struct Amounts(pub BTreeMap<Text, Quantity>);

impl From<BTreeMap<Text, Json>> for Amounts {
    fn from(written: BTreeMap<Text, Json>) -> Self {
        let amount = |value: Json| value.as_str().map_or_else(|| value.to_string().parse(), str::parse).ok();
        Self(written.into_iter().filter_map(|(name, value)| Some((name, amount(value)?))).collect())
    }
}

impl Amounts {
    pub fn get(&self, resource: &str) -> Quantity {
        self.0.get(resource).copied().unwrap_or(Quantity::ZERO)
    }

    pub fn add(&mut self, other: &Self) {
        for (name, amount) in &other.0 {
            let sum = self.get(name) + *amount;
            self.0.insert(name.clone(), sum);
        }
    }

    /// Whether `more` fits into this beside `used`.
    pub fn holds(&self, used: &Self, more: &Self) -> bool {
        more.0.iter().all(|(name, amount)| used.get(name) + *amount <= self.get(name))
    }
}

pub struct RunningPod {
    pub live: LivePod,
    pub shape: usize,
    pub volume_claims: Vec<Text>,
}

pub struct VolumeClaim {
    pub volume: Option<Text>,
    pub class: Option<Text>,
}

pub struct StorageClass {
    pub waits_for_pod: bool,
    /// The zones that it may make a volume in. With none, any will do.
    pub topologies: Vec<Selector>,
}

pub struct Shortage {
    pub claim: Text,
    pub message: String,
    pub at: Option<Timestamp>,
}

fn text(json: &Json) -> Option<Text> {
    json.as_str().filter(|text| !text.is_empty()).map(Text::from)
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

impl Running {
    /// Takes in one object. `span` stands for the place of every value that is kept as a tree.
    pub fn add(&mut self, part: Part, json: &Json, span: Span) -> serde_json::Result<()> {
        let (name, spec) = (text(&json["metadata"]["name"]).unwrap_or_default(), &json["spec"]);
        match part {
            Part::Nodes => self.nodes.push(Machine::deserialize(json)?),
            Part::NodeClaims => self.claims.push(Machine::deserialize(json)?),
            Part::Pods => self.add_pod(json, span)?,
            Part::Budgets => self.budgets.push(LivePdb::deserialize(json)?),
            Part::VolumeClaims => {
                let claim = VolumeClaim { volume: text(&spec["volumeName"]), class: text(&spec["storageClassName"]) };
                self.volume_claims.insert((text(&json["metadata"]["namespace"]).unwrap_or_default(), name), claim);
            }
            Part::Volumes => {
                let terms = items(&spec["nodeAffinity"]["required"]["nodeSelectorTerms"]).map(Selector::deserialize);
                self.volumes.insert(name, terms.collect::<Result<_, _>>()?);
            }
            Part::StorageClasses => {
                let as_selector = |term: &Json| {
                    let listed = items(&term["matchLabelExpressions"]);
                    let terms = listed
                        .map(|it| serde_json::json!({"key": it["key"], "operator": "In", "values": it["values"]}));
                    Selector::deserialize(serde_json::json!({"matchExpressions": terms.collect::<Vec<_>>()}))
                };
                let topologies = items(&json["allowedTopologies"]).map(as_selector).collect::<Result<_, _>>()?;
                let waits_for_pod = json["volumeBindingMode"] == "WaitForFirstConsumer";
                self.storage_classes.insert(name, StorageClass { waits_for_pod, topologies });
            }
            Part::Deployments => {
                let variables = items(&spec["template"]["spec"]["containers"]).flat_map(|it| items(&it["env"]));
                let gates = variables.filter(|it| it["name"] == "FEATURE_GATES").filter_map(|it| it["value"].as_str());
                self.consolidates_spot |= gates
                    .flat_map(gate_entries)
                    .any(|(gate, value)| gate == "SpotToSpotConsolidation" && parse_bool(value) == Some(true));
            }
            Part::Events if json["reason"] == "InsufficientCapacityError" => self.shortages.push(Shortage {
                claim: text(&json["involvedObject"]["name"]).unwrap_or_default(),
                message: json["message"].as_str().unwrap_or_default().to_owned(),
                at: json["lastTimestamp"].as_str().and_then(|at| at.parse().ok()),
            }),
            Part::Events => {}
        }
        Ok(())
    }

    fn add_pod(&mut self, json: &Json, span: Span) -> serde_json::Result<()> {
        let live = LivePod::deserialize(json)?;
        if live.has_finished() {
            return Ok(());
        }
        let demands = shape::demands(json);
        let shape = match self.shape_positions.entry(demands.to_string()) {
            std::collections::hash_map::Entry::Occupied(known) => *known.get(),
            std::collections::hash_map::Entry::Vacant(new) => {
                self.shapes.push(Shape::of(&demands, span)?);
                *new.insert(self.shapes.len() - 1)
            }
        };
        let claim_of = |volume: &Json| match volume.get("ephemeral") {
            Some(_) => Some(format!("{}-{}", live.metadata.name, volume["name"].as_str()?).into()),
            None => text(&volume["persistentVolumeClaim"]["claimName"]),
        };
        let volume_claims = items(&json["spec"]["volumes"]).filter_map(claim_of).collect();
        self.pods.push(RunningPod { live, shape, volume_claims });
        Ok(())
    }

    /// Puts the objects in one order, whichever they came in.
    pub fn sort(&mut self) {
        self.shape_positions = FxHashMap::default();
        for machines in [&mut self.nodes, &mut self.claims] {
            machines.sort_by(|a, b| a.metadata.name.cmp(&b.metadata.name));
        }
        let key = |metadata: &LiveMetadata| (metadata.namespace.clone(), metadata.name.clone());
        self.pods.sort_by_cached_key(|pod| key(&pod.live.metadata));
        self.budgets.sort_by_cached_key(|budget| key(&budget.metadata));
    }

    /// The first of these parts that the cluster would not tell.
    pub fn first_unread(&self, parts: &[Part]) -> Option<&'static str> {
        let part = parts.iter().find(|part| self.unread.contains(part))?;
        Part::ALL.iter().find(|(listed, ..)| listed == part).map(|(_, kind, _)| *kind)
    }
}
