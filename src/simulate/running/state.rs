//! The cluster as Karpenter's own state has it: each node with its NodeClaim, its pool and its pods.

use std::sync::OnceLock;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::k8s::quantity::Quantity;
use crate::model::live::{Condition, LiveMetadata, Selector};
use crate::model::running::{Amounts, Machine, POOL_LABEL, Running, RunningPod, Status};
use crate::model::workload::PodSpec;
use crate::model::{Cluster, Place, Pool};
use crate::simulate::launch::Prices;
use crate::simulate::workload::{Pod, Scheduler};

/// A node, or a NodeClaim that has none yet.
pub struct Host<'a> {
    pub node: Option<&'a Machine>,
    pub claim: Option<&'a Machine>,
    pub metadata: &'a LiveMetadata,
    /// The position of its pool among the scheduler's templates.
    pub pool: Option<usize>,
    pub pods: Vec<usize>,
    pub requested: Amounts,
    pub allocatable: Amounts,
}

impl Host<'_> {
    pub fn is_managed(&self) -> bool {
        self.claim.is_some() || self.metadata.label(POOL_LABEL).is_some()
    }

    pub fn is_deleting(&self) -> bool {
        self.node.into_iter().chain(self.claim).any(|machine| machine.metadata.is_deleting())
    }

    /// Karpenter waits for no node that it did not launch.
    pub fn is_initialized(&self) -> bool {
        !self.is_managed() || self.node.is_some() && self.metadata.label("karpenter.sh/initialized") == Some("true")
    }

    fn capacity(&self) -> Option<&Amounts> {
        Some(&self.node.or(self.claim)?.status.capacity)
    }
}

/// What one shape of pod asks for, as the scheduler reads it.
pub(super) struct Demand<'a> {
    pub pod: Pod<'a>,
    pub requests: Amounts,
    /// The templates that can host it, in the order in which Karpenter tries them.
    pools: OnceLock<Vec<usize>>,
}

pub struct State<'s, 'a> {
    pub running: &'a Running,
    pub cluster: &'a Cluster<'a>,
    pub scheduler: &'s Scheduler<'a>,
    pub now: Timestamp,
    pub hosts: Vec<Host<'a>>,
    /// For each template, the capacity of its nodes, with their number under `nodes`.
    pub usage: Vec<Amounts>,
    pub(super) prices: Vec<Option<Prices<'a>>>,
    pub(super) demands: Vec<Demand<'a>>,
    /// For each pod, the position of its host.
    pub(super) homes: Vec<Option<usize>>,
}

impl<'s, 'a> State<'s, 'a> {
    pub fn new(running: &'a Running, scheduler: &'s Scheduler<'a>, now: Timestamp) -> Self {
        let demand = |spec| {
            let mut pod = scheduler.pod_from(PodSpec::of(Place::of(spec)));
            pod.is_admitted = true;
            let mut requests = Amounts(pod.requests.iter().map(|it| (it.resource.name().into(), it.amount)).collect());
            requests.0.insert("pods".into(), Quantity::units(1));
            Demand { pod, requests, pools: OnceLock::new() }
        };
        let demands: Vec<_> = running.shapes.iter().map(|shape| demand(&shape.spec)).collect();
        let mut hosts = hosts(running, scheduler);
        let named = hosts.iter().enumerate().filter_map(|(position, host)| Some((&host.node?.metadata.name, position)));
        let positions: FxHashMap<&str, _> = named.map(|(name, position)| (name.as_str(), position)).collect();
        let homes: Vec<_> = running.pods.iter().map(|pod| positions.get(pod.live.node()).copied()).collect();
        for (position, (pod, home)) in running.pods.iter().zip(&homes).enumerate() {
            if let Some(host) = home.map(|home| &mut hosts[home]) {
                host.pods.push(position);
                host.requested.add(&demands[pod.shape].requests);
            }
        }
        let mut usage = vec![Amounts::default(); scheduler.templates.len()];
        for host in hosts.iter().filter(|host| !host.is_deleting()) {
            if let Some(pool) = host.pool {
                usage[pool].add(&Self::counted(host));
            }
        }
        let prices = scheduler.templates.iter().map(|it| Some(Prices::of(scheduler.cluster, it.launch()?))).collect();
        Self { running, prices, cluster: scheduler.cluster, scheduler, now, hosts, usage, demands, homes }
    }

    /// What a host counts for against its pool's limits.
    pub(super) fn counted(host: &Host) -> Amounts {
        let mut counted = host.capacity().cloned().unwrap_or_default();
        counted.0.insert("nodes".into(), Quantity::units(1));
        counted
    }

    pub fn pool(&self, position: usize) -> &'a Pool<'a> {
        self.scheduler.templates[position].pool
    }

    pub(super) fn pools_for(&self, pod: &RunningPod) -> &[usize] {
        let demand = &self.demands[pod.shape];
        demand.pools.get_or_init(|| {
            let templates = self.scheduler.templates.iter().enumerate();
            let hosting =
                templates.filter(|(_, it)| self.scheduler.refusal(it, &demand.pod).is_none() && !it.launches_nothing());
            hosting.map(|(position, _)| position).collect()
        })
    }

    pub(super) fn status_of(&self, kind: &str, name: &str) -> Option<&'a Status> {
        self.running.statuses.get(&(kind.into(), name.into()))
    }

    pub fn is_ready(&self, position: usize) -> bool {
        let id = &self.pool(position).object.id;
        self.status_of(&id.kind, &id.name).is_some_and(|status| status.conditions.is_true("Ready"))
    }

    /// The kind and name of the pool or its class, if that says that it is not Ready, with its condition.
    pub fn unready(&self, position: usize) -> Option<(&'a str, &'a str, &'a Condition)> {
        let pool = self.pool(position);
        let class = self.cluster.class_of(pool).map(|class| &class.object.id);
        class.into_iter().chain([&pool.object.id]).find_map(|id| {
            let condition = self.status_of(&id.kind, &id.name)?.conditions.failed("Ready")?;
            Some((id.kind.as_str(), id.name.as_str(), condition))
        })
    }

    /// For each of a pod's volumes that is tied to some nodes, the alternatives.
    pub(super) fn volume_terms(&self, pod: &RunningPod) -> Vec<&'a [Selector]> {
        let terms = |name: &crate::yaml::Text| {
            let claim = self.running.volume_claims.get(&(pod.live.metadata.namespace.clone(), name.clone()))?;
            match &claim.volume {
                Some(volume) => self.running.volumes.get(volume),
                None => Some(&self.running.storage_classes.get(claim.class.as_ref()?)?.topologies),
            }
        };
        pod.volume_claims.iter().filter_map(terms).filter(|terms| !terms.is_empty()).map(Vec::as_slice).collect()
    }
}

fn hosts<'a>(running: &'a Running, scheduler: &Scheduler) -> Vec<Host<'a>> {
    let templates = scheduler.templates.iter().enumerate();
    let pools: FxHashMap<_, _> = templates.map(|(position, it)| (it.pool.object.id.name.as_str(), position)).collect();
    let mut claims = FxHashMap::default();
    for (position, claim) in running.claims.iter().enumerate() {
        let keys = [&claim.status.provider_id, &claim.status.node_name];
        claims.extend(keys.into_iter().filter(|key| !key.is_empty()).map(|key| (key, position)));
    }
    let host = |node: Option<&'a Machine>, claim: Option<&'a Machine>, metadata: &'a LiveMetadata| {
        // Until a node says what it has, it has at least what its NodeClaim was made for.
        let told = claim.into_iter().flat_map(|claim| [&claim.spec.resources.requests, &claim.status.allocatable]);
        let mut allocatable = node.map(|node| node.status.allocatable.clone()).unwrap_or_default();
        for (name, amount) in
            told.flat_map(|amounts| &amounts.0).filter(|_| metadata.label("karpenter.sh/initialized").is_none())
        {
            allocatable.0.insert(name.clone(), allocatable.get(name).max(*amount));
        }
        let pool = metadata.label(POOL_LABEL).and_then(|name| pools.get(name).copied());
        Host { node, claim, metadata, pool, pods: Vec::new(), requested: Amounts::default(), allocatable }
    };
    let mut has_node = vec![false; running.claims.len()];
    let mut hosts = Vec::new();
    for node in &running.nodes {
        let claim = claims.get(&node.spec.provider_id).or_else(|| claims.get(&node.metadata.name)).copied();
        if let Some(claim) = claim {
            has_node[claim] = true;
        }
        let claim = claim.map(|claim| &running.claims[claim]);
        // A node gets its NodeClaim's labels when it registers.
        let labelled = claim.filter(|_| node.metadata.label(POOL_LABEL).is_none()).unwrap_or(node);
        hosts.push(host(Some(node), claim, &labelled.metadata));
    }
    let waiting = running.claims.iter().zip(has_node).filter(|(_, has_node)| !has_node);
    hosts.extend(waiting.map(|(claim, _)| host(None, Some(claim), &claim.metadata)));
    hosts
}
