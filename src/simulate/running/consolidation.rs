//! What consolidation does with each node, and every reason for which it stays.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::launches::{Offer, SPOT};
use super::placement::{NewNode, Placer, Trial};
use super::state::{Host, State};
use super::{Reason, Stays, age};
use crate::base::text;
use crate::facts::catalog::header;
use crate::model::budget::{self, Budget};
use crate::model::live::LivePdb;
use crate::model::running::{Part, RunningPod};

/// With fewer cheaper types, a spot node could be replaced again and again by the next one down.
const LEAST_SPOT_TYPES: usize = 15;
const MOST_NODES_AT_ONCE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Next {
    Delete,
    Replace,
    Stay,
    Unknown,
}

pub struct Outlook {
    /// Its position among the state's hosts.
    pub host: usize,
    pub next: Next,
    pub stays: Vec<Reason<Stays>>,
    /// Why it goes, or why that is not known.
    pub remark: Option<String>,
}

/// What would come of draining some nodes.
enum Outcome {
    Goes(Next, String),
    Stays(Reason<Stays>),
    Unknown(String),
}

/// One for each node that Karpenter manages and `is_wanted`.
pub fn outlooks(state: &State, is_wanted: impl Fn(&Host) -> bool + Sync) -> Vec<Outlook> {
    let mut judge = Judge::new(state);
    let managed =
        (0..state.hosts.len()).filter(|&host| state.hosts[host].node.is_some() && state.hosts[host].is_managed());
    let blocked: Vec<_> = managed.map(|host| (host, judge.blockers(&state.hosts[host]))).collect();
    let free = blocked.iter().filter(|(host, stays)| stays.is_empty() && !state.hosts[*host].is_deleting());
    let (empty, candidates): (Vec<_>, Vec<_>) =
        free.map(|(host, _)| *host).partition(|&host| judge.is_empty(&state.hosts[host]));
    judge.closed.extend(empty);
    let together = judge.together(candidates);
    let wanted = blocked.into_par_iter().filter(|(host, _)| is_wanted(&state.hosts[*host]));
    wanted.map(|(host, stays)| judge.outlook(host, stays, together.as_ref())).collect()
}

type Label<'a> = (&'a str, &'a str);

struct Judge<'t, 'a> {
    state: &'t State<'t, 'a>,
    placer: Placer<'t, 'a>,
    /// The empty nodes, which go before any pod moves to them.
    closed: FxHashSet<usize>,
    /// The PodDisruptionBudgets by their namespace and a label that they select, if they have one.
    budgets: FxHashMap<(&'a str, Option<Label<'a>>), Vec<&'a LivePdb>>,
    /// For each pool, its initialized nodes, and how many of them are not Ready or on their way out.
    sizes: Vec<(u64, u64)>,
}

impl<'t, 'a> Judge<'t, 'a> {
    fn new(state: &'t State<'t, 'a>) -> Self {
        let mut budgets = FxHashMap::<_, Vec<_>>::default();
        for budget in &state.running.budgets {
            let label = budget.selector().and_then(|selector| selector.fixed_label());
            budgets.entry((budget.metadata.namespace.as_str(), label)).or_default().push(budget);
        }
        let mut sizes = vec![(0, 0); state.scheduler.templates.len()];
        for host in state.hosts.iter().filter(|host| host.is_initialized()) {
            let Some((pool, node)) = host.pool.zip(host.node) else { continue };
            sizes[pool].0 += 1;
            sizes[pool].1 += u64::from(host.is_deleting() || !node.status.conditions.is_true("Ready"));
        }
        Self { state, placer: Placer::new(state), closed: FxHashSet::default(), budgets, sizes }
    }

    fn pods(&self, host: &Host) -> impl Iterator<Item = &'a RunningPod> {
        host.pods.iter().map(|&pod| &self.state.running.pods[pod])
    }

    fn is_empty(&self, host: &Host) -> bool {
        !self.pods(host).any(|pod| pod.live.is_rescheduled())
    }

    fn outlook(
        &self,
        position: usize,
        mut stays: Vec<Reason<Stays>>,
        together: Option<&(Vec<usize>, Next, String)>,
    ) -> Outlook {
        let (state, host) = (self.state, &self.state.hosts[position]);
        let said = |next, remark: String| Outlook { host: position, next, stays: Vec::new(), remark: Some(remark) };
        let has_volumes = self.pods(host).any(|pod| !pod.volume_claims.is_empty());
        let needed = [Part::Pods, Part::NodeClaims, Part::Budgets, Part::VolumeClaims, Part::Volumes];
        let unread = state.running.first_unread(&needed[..if has_volumes { 5 } else { 3 }]);
        if host.is_deleting() {
            return said(Next::Delete, "it is being deleted".into());
        }
        let outcome = match (unread, together) {
            (Some(kind), _) => {
                Outcome::Unknown(format!("that cannot be told without the right to list {kind} objects"))
            }
            _ if host.pool.is_none() || host.claim.is_none() => {
                Outcome::Unknown("its pool or its NodeClaim is gone".into())
            }
            (_, Some((hosts, next, remark))) if hosts.contains(&position) => Outcome::Goes(*next, remark.clone()),
            _ if self.is_empty(host) => Outcome::Goes(Next::Delete, "it has no pod but those of DaemonSets".into()),
            // Karpenter does not ask where the pods of such a node would go.
            _ if stays.iter().any(|reason| matches!(reason.kind, Stays::Policy | Stays::NotInitialized)) => {
                return Outlook { host: position, next: Next::Stay, stays, remark: None };
            }
            _ => self.drain(&[position]),
        };
        // Without the pods, a node only looks empty, and so the reasons that rest on that are not known either.
        if unread.is_some() {
            stays.retain(|reason| matches!(reason.kind, Stays::DoNotDisrupt | Stays::NotInitialized | Stays::Policy));
        }
        match outcome {
            Outcome::Stays(reason) => stays.push(reason),
            Outcome::Goes(next, remark) if stays.is_empty() => return said(next, remark),
            Outcome::Unknown(remark) if stays.is_empty() => return said(Next::Unknown, remark),
            _ => {}
        }
        Outlook { host: position, next: Next::Stay, stays, remark: None }
    }

    /// All that keeps a node from being a candidate.
    fn blockers(&self, host: &Host) -> Vec<Reason<Stays>> {
        let name = host.node.map_or("", |node| node.metadata.name.as_str());
        let mut stays = Vec::new();
        if host.metadata.is_protected() {
            let message = "it has the annotation `karpenter.sh/do-not-disrupt`; remove that to free it";
            stays.push(Reason::new(Stays::DoNotDisrupt, message).at("Node", "", name));
        }
        for pod in self.pods(host).filter(|pod| pod.live.is_active()) {
            let metadata = &pod.live.metadata;
            if pod.live.blocks_disruption(self.state.now) {
                let message = format!(
                    "the pod {}/{} has `karpenter.sh/do-not-disrupt`; it is free once that pod ends",
                    metadata.namespace, metadata.name
                );
                stays.push(Reason::new(Stays::DoNotDisrupt, message).at("Pod", &metadata.namespace, &metadata.name));
            } else if pod.live.is_evicted() {
                stays.extend(
                    self.held_by_budget(pod).filter(|reason| stays.iter().all(|other| other.object != reason.object)),
                );
            }
        }
        if !host.is_initialized() {
            let why = host
                .claim
                .and_then(|claim| claim.status.conditions.get("Initialized"))
                .map(|it| text::excerpt(&it.message));
            let why = why.filter(|why| !why.is_empty()).map(|why| format!(": {why}")).unwrap_or_default();
            stays.push(
                Reason::new(Stays::NotInitialized, format!("it has not finished starting{why}")).at("Node", "", name),
            );
        }
        if let Some(pool) = host.pool {
            let at_pool = |(kind, message): (Stays, String)| {
                Reason::new(kind, message).at("NodePool", "", &self.state.pool(pool).object.id.name)
            };
            stays.extend(self.held_by_pool(host, pool).into_iter().map(at_pool));
        }
        stays.sort_by_key(|reason| reason.kind);
        stays
    }

    fn held_by_budget(&self, pod: &'a RunningPod) -> Option<Reason<Stays>> {
        let metadata = &pod.live.metadata;
        let labels = metadata.labels.iter().map(|(key, value)| Some((key.as_str(), value.as_str()))).chain([None]);
        let near = labels.filter_map(|label| self.budgets.get(&(metadata.namespace.as_str(), label))).flatten();
        let selecting: Vec<_> = near.filter(|budget| budget.selects(&pod.live)).collect();
        let of_pod = format!("the pod {}/{}", metadata.namespace, metadata.name);
        let message = match selecting[..] {
            [] => return None,
            [only] if !only.is_spent() || only.lets_unready_pods_go() && pod.live.is_unready() => {
                return None;
            }
            [only] => format!(
                "the PodDisruptionBudget {} allows no eviction of {of_pod}; add a replica, or loosen it",
                only.metadata.name
            ),
            _ => {
                let names = text::list(selecting.iter().map(|budget| &budget.metadata.name), "and");
                format!("the PodDisruptionBudgets {names} all select {of_pod}, which then cannot be evicted; keep one")
            }
        };
        Some(Reason::new(Stays::Pdb, message).at(
            "PodDisruptionBudget",
            &metadata.namespace,
            &selecting[0].metadata.name,
        ))
    }

    fn held_by_pool(&self, host: &Host, position: usize) -> Vec<(Stays, String)> {
        let (pool, is_empty) = (self.state.pool(position), self.is_empty(host));
        let (name, delay) = (&pool.object.id.name, pool.consolidate_after());
        let mut stays = Vec::new();
        if !pool.replicas().is_unset() {
            stays.push((Stays::Policy, format!("the pool {name} is static, and keeps its `replicas`")));
        } else if delay.written().is_some_and(|written| written.value == "Never") {
            stays.push((Stays::Policy, format!("the pool {name} has `consolidateAfter: Never`")));
        } else if !is_empty && pool.consolidation_policy().is("WhenEmpty") {
            stays.push((Stays::Policy, format!("the pool {name} consolidates only empty nodes")));
        }
        let started = || host.claim?.status.conditions.get("Initialized").filter(|_| host.is_initialized())?.since;
        let quiet = host.claim.and_then(|claim| claim.status.last_pod_event_time).or_else(started);
        let delay = delay.duration().and_then(|delay| delay.value.to_string().parse::<jiff::SignedDuration>().ok());
        if let Some((quiet, delay)) = quiet.map(|since| self.state.now.duration_since(since)).zip(delay)
            && quiet < delay
            && !delay.is_zero()
        {
            stays.push((
                Stays::TooRecent,
                format!("its pods changed {} ago, and `consolidateAfter` waits {}", age(quiet), age(delay)),
            ));
        }
        let reason = if is_empty { budget::Reason::Empty } else { budget::Reason::Underutilized };
        if host.is_initialized() && self.allowance(position, reason) == 0 {
            let busy = match self.sizes[position].1 {
                0 => String::new(),
                busy => format!(", with {} not Ready or on the way out", text::count(busy as usize, "node")),
            };
            stays.push((Stays::Budget, format!("the budgets of the pool {name} allow no disruption now{busy}")));
        }
        stays
    }

    /// How many more of a pool's nodes may go now.
    fn allowance(&self, position: usize, reason: budget::Reason) -> u64 {
        let (pool, (nodes, busy)) = (self.state.pool(position), self.sizes[position]);
        let allows = |budget: Budget| match (budget.schedule().is_unset(), budget.window()) {
            (false, Some(window)) if !window.is_active(self.state.now) => u64::MAX,
            // Karpenter allows nothing under a budget that it cannot read.
            (false, None) => 0,
            _ => budget.nodes().value().map_or(0, |share| share.of(nodes)),
        };
        let budgets = pool.budgets().iter().filter(|budget| budget.applies_to(reason) != Some(false));
        let by_default = if pool.budgets().is_unset() { Budget::DEFAULT_NODES.of(nodes) } else { u64::MAX };
        budgets.map(allows).min().unwrap_or(by_default).saturating_sub(busy)
    }

    /// The most nodes that can go at once, of those with the fewest pods that the budgets allow.
    fn together(&self, mut candidates: Vec<usize>) -> Option<(Vec<usize>, Next, String)> {
        candidates
            .sort_by_key(|&host| self.pods(&self.state.hosts[host]).filter(|pod| pod.live.is_rescheduled()).count());
        let mut left: Vec<_> =
            (0..self.sizes.len()).map(|pool| self.allowance(pool, budget::Reason::Underutilized)).collect();
        candidates.retain(|&host| {
            let Some(left) = self.state.hosts[host].pool.map(|pool| &mut left[pool]).filter(|left| **left > 0) else {
                return false;
            };
            *left -= 1;
            true
        });
        let (mut least, mut most, mut best) = (2, candidates.len().min(MOST_NODES_AT_ONCE), None);
        while least <= most {
            let count = (least + most) / 2;
            if let Outcome::Goes(next, remark) = self.drain(&candidates[..count]) {
                best = Some((
                    candidates[..count].to_vec(),
                    next,
                    format!("with {}, {remark}", text::count(count - 1, "other node")),
                ));
                least = count + 1;
            } else {
                most = count - 1;
            }
        }
        best
    }

    fn drain(&self, hosts: &[usize]) -> Outcome {
        let state = self.state;
        let moving =
            hosts.iter().flat_map(|&host| self.pods(&state.hosts[host])).filter(|pod| pod.live.is_rescheduled());
        let mut pods: Vec<_> = moving.collect();
        pods.sort_by_cached_key(|pod| {
            Reverse(["cpu", "memory"].map(|name| state.demands[pod.shape].requests.get(name)))
        });
        let mut trial = Trial::new(&self.placer, hosts, &self.closed);
        for pod in pods {
            let is_placed = trial.place(pod).is_ok();
            if !is_placed && state.pools_for(pod).iter().any(|&pool| state.launch(pool).is_none()) {
                return Outcome::Unknown(
                    "its pods' instance types are not known; give them with `--instance-types`".into(),
                );
            }
            if !is_placed || trial.new_nodes.len() > 1 {
                let (namespace, name) = (&pod.live.metadata.namespace, &pod.live.metadata.name);
                let outcome =
                    if is_placed { "would need a second new node" } else { "fits neither another node nor a new one" };
                let reason = Reason::new(Stays::NowhereToGo, format!("the pod {namespace}/{name} {outcome}"));
                return Outcome::Stays(reason.at("Pod", namespace, name));
            }
        }
        let is_weighed = |&host: &usize| {
            state.hosts[host].pool.is_some_and(|pool| state.pool(pool).consolidation_policy().is("Balanced"))
        };
        match trial
            .new_nodes
            .first()
            .map_or(Outcome::Goes(Next::Delete, "its pods fit the other nodes".into()), |node| {
                self.replace(hosts, node)
            }) {
            Outcome::Goes(_, remark) if hosts.iter().any(is_weighed) => {
                Outcome::Unknown(format!("{remark}, but the policy `Balanced` weighs that against the disruption"))
            }
            outcome => outcome,
        }
    }

    fn replace(&self, hosts: &[usize], node: &NewNode) -> Outcome {
        let state = self.state;
        let hosts: Vec<_> = hosts.iter().map(|&host| &state.hosts[host]).collect();
        let at_pool = |kind, message: String| {
            Outcome::Stays(Reason::new(kind, message).at("NodePool", "", &state.pool(node.pool).object.id.name))
        };
        let is_spot = |offer: &&Offer| offer.capacity_type == SPOT;
        let is_spot_to_spot = hosts.iter().all(|host| host.metadata.label(header::CAPACITY_TYPE) == Some(SPOT))
            && node.offers.iter().any(|offer| is_spot(&offer));
        if is_spot_to_spot && state.running.unread.contains(&Part::Deployments) {
            return Outcome::Unknown("the controller's feature gates cannot be read".into());
        }
        if is_spot_to_spot && !state.running.consolidates_spot {
            return at_pool(
                Stays::SpotToSpot,
                "a spot node is replaced by another only with the feature gate `SpotToSpotConsolidation`".into(),
            );
        }
        let Some(mut price) = hosts.iter().map(|host| state.price_of(host)).sum::<Option<f64>>() else {
            return Outcome::Unknown("its pods need a new node, and its own price is not in the catalog".into());
        };
        // Several nodes are not replaced by one of their own type. One of them would then simply stay.
        for host in hosts.iter().filter(|_| hosts.len() > 1) {
            if node.offers.iter().any(|offer| host.metadata.label(header::NAME) == Some(offer.instance.name())) {
                price = price.min(state.price_of(host).unwrap_or(price));
            }
        }
        // A type is judged by the capacity type that it would be launched as, and spot comes first.
        let has_spot: FxHashSet<_> = node.offers.iter().filter(is_spot).map(|offer| offer.instance.name()).collect();
        let counted = |offer: &&Offer| is_spot(offer) || !is_spot_to_spot && !has_spot.contains(offer.instance.name());

        let cheaper: Vec<_> =
            node.offers.iter().filter(counted).filter(|offer| offer.at_most().is_some_and(|it| it < price)).collect();
        let names: BTreeSet<_> = cheaper.iter().map(|offer| offer.instance.name()).collect();
        let Some(cheapest) =
            cheaper.iter().min_by(|a, b| a.at_most().unwrap_or(price).total_cmp(&b.at_most().unwrap_or(price)))
        else {
            if node.offers.iter().filter(is_spot).any(|offer| offer.price().is_none()) {
                return Outcome::Unknown("a spot node may be cheaper, and the catalog has no spot prices".into());
            }
            return at_pool(
                Stays::NoCheaperType,
                "no cheaper type that the pools allow holds the pods that fit no other node".into(),
            );
        };
        if is_spot_to_spot && hosts.len() == 1 && names.len() < LEAST_SPOT_TYPES {
            let types = text::count(names.len(), "cheaper type");
            return at_pool(
                Stays::SpotToSpot,
                format!("the pool allows {types}, and spot needs {LEAST_SPOT_TYPES}; allow more types"),
            );
        }
        Outcome::Goes(Next::Replace, format!("its pods fit a cheaper node, such as {}", cheapest.instance.name()))
    }
}
