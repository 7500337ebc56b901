//! What a pod asks of its node, without all that tells one replica from another.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{items, text};
use crate::base::source::Span;
use crate::model::live::Selector;
use crate::yaml::{Node, Style, Text};

pub struct Shape {
    /// The part of the pod's spec that scheduling reads.
    pub spec: Node,
    pub scheduler: Option<Text>,
    pub gates: Vec<Text>,
    pub host_ports: Vec<u64>,
    pub constraints: Vec<Constraint>,
}

/// What a pod asks of the other pods around it.
pub struct Constraint {
    pub tie: Tie,
    pub topology_key: Text,
    pub selector: Selector,
    /// `None` stands for every namespace, and for a selector of them, which is not followed.
    pub namespaces: Option<Vec<Text>>,
    pub is_required: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    Spread { max_skew: i64, min_domains: usize },
    Near,
    Apart,
}

const SCHEDULING_FIELDS: [&str; 8] = [
    "nodeSelector",
    "affinity",
    "tolerations",
    "topologySpreadConstraints",
    "overhead",
    "resources",
    "schedulerName",
    "schedulingGates",
];

pub(super) fn demands(pod: &Json) -> Json {
    let pick = |from: &Json, keys: &[&str]| -> Json {
        keys.iter().filter_map(|&key| Some((key, from.get(key)?.clone()))).collect()
    };
    let mut spec = pick(&pod["spec"], &SCHEDULING_FIELDS);
    for list in ["containers", "initContainers"] {
        spec[list] = items(&pod["spec"][list]).map(|it| pick(it, &["resources", "ports", "restartPolicy"])).collect();
    }
    // A DaemonSet ties each pod to its node by name.
    if pod["metadata"]["ownerReferences"][0]["kind"] == "DaemonSet" {
        spec["affinity"] = Json::Null;
    }
    let keys = items(&spec["topologySpreadConstraints"]).flat_map(|spread| items(&spread["matchLabelKeys"]));
    let labels = pick(&pod["metadata"]["labels"], &keys.filter_map(Json::as_str).collect::<Vec<_>>());
    json!({"spec": spec, "namespace": pod["metadata"]["namespace"], "labels": labels})
}

impl Shape {
    pub(super) fn of(demands: &Json, span: Span) -> serde_json::Result<Self> {
        let (spec, namespace) = (&demands["spec"], text(&demands["namespace"]).unwrap_or_default());
        let mut constraints = Vec::new();
        let mut add = |tie, term: &Json, is_required| -> serde_json::Result<()> {
            let Some(selector) = term.get("labelSelector").filter(|selector| !selector.is_null()) else {
                return Ok(());
            };
            let same = items(&term["matchLabelKeys"])
                .filter_map(|key| Some((text(key)?, text(&demands["labels"][key.as_str()?])?)));
            let listed: Vec<_> = items(&term["namespaces"]).filter_map(text).collect();
            let namespaces = if listed.is_empty() { vec![namespace.clone()] } else { listed };
            constraints.push(Constraint {
                tie,
                topology_key: text(&term["topologyKey"]).unwrap_or_default(),
                selector: Selector::deserialize(selector)?.and(same),
                namespaces: term["namespaceSelector"].is_null().then_some(namespaces),
                is_required,
            });
            Ok(())
        };
        for spread in items(&spec["topologySpreadConstraints"]) {
            let min_domains = spread["minDomains"].as_u64().unwrap_or(1) as usize;
            let tie = Tie::Spread { max_skew: spread["maxSkew"].as_i64().unwrap_or(1), min_domains };
            add(tie, spread, spread["whenUnsatisfiable"] != "ScheduleAnyway")?;
        }
        for (tie, key) in [(Tie::Near, "podAffinity"), (Tie::Apart, "podAntiAffinity")] {
            for term in items(&spec["affinity"][key]["requiredDuringSchedulingIgnoredDuringExecution"]) {
                add(tie, term, true)?;
            }
            for preference in items(&spec["affinity"][key]["preferredDuringSchedulingIgnoredDuringExecution"]) {
                add(tie, &preference["podAffinityTerm"], false)?;
            }
        }
        let ports = items(&spec["containers"]).flat_map(|container| items(&container["ports"]));
        Ok(Self {
            spec: Node::from_json(spec, span, Style::Plain),
            scheduler: text(&spec["schedulerName"]).filter(|name| name != "default-scheduler"),
            gates: items(&spec["schedulingGates"]).filter_map(|gate| text(&gate["name"])).collect(),
            host_ports: ports.filter_map(|port| port["hostPort"].as_u64()).filter(|port| *port > 0).collect(),
            constraints,
        })
    }
}
