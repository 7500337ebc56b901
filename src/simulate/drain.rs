//! What keeps Karpenter from draining a node that it wants to replace.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::label_index::LabelIndex;
use crate::base::text;
use crate::k8s::cron::leave_no_gap;
use crate::k8s::object::ObjectId;
use crate::model::live::{LivePdb, LivePod};
use crate::model::workload::DO_NOT_DISRUPT;
use crate::model::{Budget, Claim, Cluster, Pdb, Pool, Reason, Workload};
use crate::yaml::Text;

const SEVERAL_BUDGETS: &str = "shares a pod with another PodDisruptionBudget, and the API server evicts no such pod";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Blocker {
    pub kind: Text,
    pub name: Text,
    pub namespace: Option<Text>,
    /// What follows its name in a sentence.
    pub reason: String,
    /// The nodes' `terminationGracePeriod`, after which their pods are deleted all the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forced_after: Option<Text>,
    /// It keeps pods from being evicted, which a grace period overrides. The others keep a drain from starting.
    #[serde(skip)]
    pub protects_pods: bool,
}

impl Blocker {
    fn new(id: &ObjectId, reason: String) -> Self {
        Self {
            kind: id.kind.clone(),
            name: id.name.clone(),
            namespace: id.namespace.clone(),
            reason,
            forced_after: None,
            protects_pods: true,
        }
    }

    fn of_nodes(kind: &str, name: &str, reason: String) -> Self {
        Self { kind: kind.into(), name: name.into(), namespace: None, reason, forced_after: None, protects_pods: false }
    }
}

/// The workloads whose pods cannot be moved, each with what holds it.
pub fn held_workloads<'a>(cluster: &Cluster<'a>) -> Vec<(Workload<'a>, Blocker)> {
    let workloads: Vec<_> = cluster.workloads().collect();
    let index = LabelIndex::new(workloads.clone());
    let mut held = Vec::new();
    let mut budgets_of: Vec<Vec<Pdb>> = vec![Vec::new(); workloads.len()];
    for pdb in cluster.pdbs() {
        let mut covered = index.select(pdb.object.id.namespace.as_deref(), pdb.selector());
        covered.retain(|&position| pdb.may_select(workloads[position]));
        let pods: Option<Vec<_>> = covered.iter().map(|&position| cluster.replicas(workloads[position])).collect();
        let reason = match pods {
            Some(pods) => {
                let (least, most) = pods.iter().fold((0u64, 0u64), |(least, most), replicas| {
                    (least.saturating_add(replicas.least), most.saturating_add(replicas.most))
                });
                no_eviction(pdb, least, most)
            }
            None => pdb.allows_no_eviction(None).then(|| format!("allows no eviction ({})", limit_of(pdb))),
        };
        for position in covered.into_iter().filter(|&position| workloads[position].is_evicted()) {
            budgets_of[position].push(pdb);
            held.extend(reason.clone().map(|reason| (workloads[position], Blocker::new(&pdb.object.id, reason))));
        }
    }
    for (&workload, budgets) in workloads.iter().zip(budgets_of) {
        if cluster.replicas(workload).is_some_and(|replicas| replicas.most == 0) {
            continue;
        }
        if workload.blocks_disruption() {
            let until = if workload.runs_forever() { "" } else { ", until they finish" };
            held.push((
                workload,
                Blocker::new(&workload.object.id, format!("has `{DO_NOT_DISRUPT}` on its pods{until}")),
            ));
        }
        if budgets.len() > 1 {
            held.extend(budgets.iter().map(|pdb| (workload, Blocker::new(&pdb.object.id, SEVERAL_BUDGETS.into()))));
        }
    }
    held
}

fn limit_of(pdb: Pdb) -> String {
    let limit = pdb.limit();
    format!("`{}: {}`", limit.field_name(), limit.value().map(|value| value.to_string()).unwrap_or_default())
}

fn no_eviction(pdb: Pdb, least: u64, most: u64) -> Option<String> {
    let blocks = |pods| pods > 0 && pdb.allowed_evictions(pods) == Some(0);
    let pods = |count: u64| text::count(count.try_into().unwrap_or(usize::MAX), "pod");
    if blocks(most) {
        return Some(format!("allows no eviction ({} of {})", limit_of(pdb), pods(most)));
    }
    blocks(least)
        .then(|| format!("allows no eviction at the autoscaler's minimum ({} of {})", limit_of(pdb), pods(least)))
}

/// What in a pool itself stops drift. The nodes were launched from `old`, and the budgets are those of `new`.
/// With `now`, a window that is closed at that time counts too.
pub fn of_pool(old: &Pool, new: &Pool, now: Option<Timestamp>) -> Vec<Blocker> {
    let is_closed = |budget: &Budget| {
        budget.applies_to(Reason::Drifted) == Some(true)
            && budget.nodes().value().is_some_and(|nodes| nodes.number() == 0)
    };
    let closed: Vec<_> = new.budgets().iter().filter(is_closed).collect();
    let windows: Vec<_> = closed.iter().filter_map(|budget| budget.window()).collect();
    let mut reasons = Vec::new();
    if closed.iter().any(|budget| budget.schedule().is_unset()) {
        reasons.push("has a budget of 0 for drift".to_owned());
    } else if !windows.is_empty() && leave_no_gap(&Vec::from_iter(&windows)) {
        reasons.push("has a budget of 0 for drift at every hour".to_owned());
    } else if now.is_some_and(|now| windows.iter().any(|window| window.is_active(now))) {
        reasons.push("has a budget of 0 for drift until its current window ends".to_owned());
    }
    if old.annotations().get(DO_NOT_DISRUPT).is("true") {
        reasons.push(format!("gave its nodes `{DO_NOT_DISRUPT}`"));
    }
    reasons.into_iter().map(|reason| Blocker::of_nodes(&new.object.id.kind, &new.object.id.name, reason)).collect()
}

/// For a NodeClaim that has the annotation itself, which no grace period overrides.
pub fn of_claim(claim: &Claim) -> Blocker {
    Blocker::of_nodes("NodeClaim", &claim.name, format!("has `{DO_NOT_DISRUPT}`"))
}

/// Judges a cluster's pods as they are listed, so that none has to be kept.
pub struct LiveDrain<'c> {
    /// The nodes that are to go, by name.
    claims: FxHashMap<&'c str, &'c Claim>,
    budgets: FxHashMap<Text, Vec<Covering<'c>>>,
    found: BTreeSet<(&'c str, Blocker)>,
    now: Timestamp,
}

struct Covering<'c> {
    pdb: LivePdb,
    pods: u64,
    /// The nodes that are to go and hold one of its pods, by name.
    claims: FxHashMap<&'c str, &'c Claim>,
}

impl<'c> LiveDrain<'c> {
    pub fn new(claims: impl Iterator<Item = &'c Claim>, pdbs: Vec<LivePdb>, now: Timestamp) -> Self {
        let mut budgets = FxHashMap::<_, Vec<_>>::default();
        for pdb in pdbs {
            budgets.entry(pdb.metadata.namespace.clone()).or_default().push(Covering {
                pdb,
                pods: 0,
                claims: FxHashMap::default(),
            });
        }
        let claims = claims.filter_map(|claim| Some((claim.node.as_deref()?, claim))).collect();
        Self { claims, budgets, found: BTreeSet::new(), now }
    }

    pub fn see(&mut self, pod: &LivePod) {
        if !pod.is_active() {
            return;
        }
        let budgets = self.budgets.get_mut(&pod.metadata.namespace).into_iter().flatten();
        let mut covering: Vec<_> = budgets.filter(|covering| covering.pdb.selects(pod)).collect();
        for budget in &mut covering {
            budget.pods += 1;
        }
        let Some(&claim) = self.claims.get(pod.node()) else { return };
        if pod.blocks_disruption(self.now) {
            let (kind, name) = pod.workload();
            let reason = format!("has `{DO_NOT_DISRUPT}`{}", if kind == "Pod" { "" } else { " on its pods" });
            self.found.insert(held(claim, kind, name, &pod.metadata.namespace, reason));
        } else if pod.is_evicted() {
            let is_shared = covering.len() > 1;
            for Covering { pdb, claims, .. } in covering {
                if is_shared {
                    self.found.insert(held_by_budget(claim, pdb, SEVERAL_BUDGETS));
                } else if !(pdb.lets_unready_pods_go() && pod.is_unready()) {
                    claims.insert(&claim.name, claim);
                }
            }
        }
    }

    /// Each blocker, with the name of a pool whose nodes it holds.
    pub fn blockers(mut self) -> BTreeSet<(&'c str, Blocker)> {
        for Covering { pdb, pods, claims } in self.budgets.values().flatten() {
            if pdb.allows_no_eviction(*pods) {
                self.found.extend(claims.values().map(|claim| held_by_budget(claim, pdb, "allows no eviction now")));
            }
        }
        self.found
    }
}

fn held_by_budget<'c>(claim: &'c Claim, pdb: &LivePdb, reason: &str) -> (&'c str, Blocker) {
    held(claim, "PodDisruptionBudget", &pdb.metadata.name, &pdb.metadata.namespace, reason.into())
}

fn held<'c>(claim: &'c Claim, kind: &str, name: &str, namespace: &str, reason: String) -> (&'c str, Blocker) {
    let (namespace, forced_after) = (Some(namespace.into()), claim.grace_period.clone());
    (
        claim.pool(),
        Blocker { kind: kind.into(), name: name.into(), namespace, reason, forced_after, protects_pods: true },
    )
}
