//! A forecast of the nodes that a cluster's workloads need, and of what they cost.

mod demand;
mod domains;
mod offers;
mod packer;
mod shelves;
mod topology;
mod wishes;

use std::rc::Rc;

use demand::{Demands, Steering};
use domains::MAX_VALUES;
pub use offers::Purchase;
use packer::{Outcome, Packer};
use serde::Serialize;
use topology::Topology;

use crate::facts::addon::{self, Addon};
use crate::k8s::resource::Resource;
use crate::model::{Cluster, Pool, Workload};
use crate::simulate::workload::{Pod, Scheduler};

/// The most pods and static nodes in one cluster that are packed. Kubernetes itself supports 150,000 pods.
const MAX_PODS: u64 = 300_000;

pub const HOURS_A_MONTH: f64 = 730.0;

/// What the figures rest on, for whoever reads them.
pub const ASSUMPTIONS: &str = "the catalog's prices, which are list prices for spot too unless imported; \
    the workloads in the inputs alone, \
    with replicas as written or an autoscaler's minimum; a month of 730 hours";

#[derive(Default)]
pub struct Forecast<'a> {
    /// In the order of the scheduler's templates. Positions of pools refer to this.
    pub pools: Vec<PoolForecast<'a>>,
    pub placements: Vec<Placement<'a>>,
    /// Why no pool has figures, if the cluster is past a limit.
    pub past_limit: Option<String>,
}

/// How much of a cluster's load a forecast has seen.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub scope: String,
    pub workloads: usize,
    /// Karpenter's own are not counted.
    pub charts_not_rendered: usize,
}

impl Coverage {
    pub fn of(cluster: &Cluster, scope: &str) -> Self {
        let unrendered = cluster.releases.iter().filter(|release| !release.is_rendered);
        let addons = unrendered.map(|release| addon::of_chart(&release.chart.value).map(|facts| facts.addon));
        Self {
            scope: scope.to_owned(),
            workloads: cluster.workloads().filter(|workload| !workload.is_daemon()).count(),
            charts_not_rendered: addons
                .filter(|it| !matches!(it, Some(Addon::Karpenter | Addon::KarpenterCrds)))
                .count(),
        }
    }
}

pub struct PoolForecast<'a> {
    pub pool: &'a Pool<'a>,
    /// `None` where the pool's types or their sizes are not known.
    pub figures: Option<Figures>,
    pub nodes: Vec<Purchase<'a>>,
    /// The key of `limits` that leaves pods pending.
    pub exhausted: Option<&'a str>,
    /// How many pods that is.
    pub held_by_limits: u64,
    /// The workloads that those pods belong to.
    pub waiting: Vec<Workload<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub nodes: u64,
    pub spot_nodes: u64,
    /// `None` where the price of one of the nodes is not known.
    pub usd_per_hour: Option<f64>,
    /// Pods that try the pool and get no node anywhere, for its limits or for their neighbours.
    pub pending_pods: u64,
    /// A spot node is counted at its list price.
    #[serde(skip)]
    pub is_upper_bound: bool,
}

impl Figures {
    pub const EMPTY: Self =
        Self { nodes: 0, spot_nodes: 0, usd_per_hour: Some(0.0), pending_pods: 0, is_upper_bound: false };

    fn add(&mut self, node: Option<Purchase>) {
        let price = node.map(|node| node.price).unwrap_or_default();
        self.nodes += 1;
        self.spot_nodes += u64::from(node.is_some_and(|node| node.is_spot));
        // Rounding keeps the sum the same in any order.
        self.usd_per_hour = self.usd_per_hour.zip(price.usd).map(|(sum, usd)| ((sum + usd) * 1e6).round() / 1e6);
        self.is_upper_bound |= price.is_upper_bound;
    }

    pub fn usd_per_month(&self) -> Option<f64> {
        self.usd_per_hour.map(|price| price * HOURS_A_MONTH)
    }
}

/// The pool that one pod alone would get a node from, and that node.
#[derive(Clone, Copy)]
pub struct Home<'a> {
    pub pool: usize,
    pub purchase: Option<Purchase<'a>>,
}

pub struct Placement<'a> {
    pub workload: Workload<'a>,
    pub home: Option<Home<'a>>,
    /// The pools that its pods were packed on.
    pub packed_on: Vec<usize>,
    steering: Rc<Steering>,
}

impl Placement<'_> {
    /// The pools whose labels and taints let its pods in, whether or not they have room.
    pub fn candidates(&self) -> impl ExactSizeIterator<Item = usize> {
        self.steering.candidates.iter().map(|candidate| candidate.pool)
    }

    pub fn pools(&self) -> impl Iterator<Item = usize> {
        self.home.map(|home| home.pool).into_iter().chain(self.packed_on.iter().copied())
    }
}

impl<'a> Forecast<'a> {
    pub fn of(scheduler: &Scheduler<'a>) -> Self {
        Self::of_some(scheduler, |_| true)
    }

    pub fn of_some(scheduler: &Scheduler<'a>, wanted: impl Fn(Workload<'a>) -> bool + Sync) -> Self {
        Self::pack(scheduler, Demands::new(scheduler, |workload, _| wanted(workload)))
    }

    /// The forecast for some of the workloads, unless they ask for so little that no limit is in sight.
    pub fn near_limits(scheduler: &Scheduler<'a>, wanted: impl Fn(&Pod<'a>) -> bool + Sync) -> Option<Self> {
        /// How many times its pods' requests a pool's nodes may come to.
        const SLACK: f64 = 4.0;
        if scheduler.templates.iter().all(|template| template.pool.limits().is_unset()) {
            return None;
        }
        let demands = Demands::new(scheduler, |_, pod| wanted(pod));
        let mut totals = vec![vec![0.0; demands.resources.len()]; scheduler.templates.len()];
        for demand in &demands.all {
            for candidate in &demand.anywhere.candidates {
                for (total, request) in totals[candidate.pool].iter_mut().zip(&demand.requests) {
                    *total += *request as f64 * demand.replicas as f64;
                }
            }
        }
        let is_near = scheduler.templates.iter().zip(&totals).any(|(template, totals)| {
            template.pool.limits().iter().any(|(key, limit)| {
                // At worst each pod takes a node.
                let resource = if key.value == "nodes" { Resource::Pods } else { Resource::named(key.value) };
                let position = demands.resources.iter().position(|listed| *listed == resource);
                position
                    .zip(limit.value())
                    .is_some_and(|(position, limit)| totals[position] * SLACK > limit.as_millis() as f64)
            })
        });
        is_near.then(|| Self::pack(scheduler, demands))
    }

    fn pack(scheduler: &Scheduler<'a>, demands: Demands<'a>) -> Self {
        let Demands { all, resources, domains, sets } = demands;
        let static_nodes =
            |pool: &Pool| pool.replicas().value().and_then(|count| u64::try_from(count).ok()).unwrap_or(0);
        let counts = all.iter().map(|demand| demand.replicas).chain(scheduler.cluster.pools.iter().map(static_nodes));
        let past_limit = if counts.fold(0, u64::saturating_add) > MAX_PODS {
            Some(format!("the workloads have more than the limit of {MAX_PODS} pods"))
        } else {
            domains
                .is_past_limit
                .then(|| format!("pods spread over more than the limit of {MAX_VALUES} values of a label"))
        };
        let is_past_limit = past_limit.is_some();

        let mut packer = Packer::new(scheduler, &resources, sets);
        let mut outcomes = vec![Outcome::default(); all.len()];
        if !is_past_limit {
            let mut universe = domains.filled(0);
            for (position, template) in scheduler.templates.iter().enumerate() {
                if static_nodes(template.pool) > 0 {
                    packer.add_static_nodes(position, static_nodes(template.pool), &domains.of_pools[position]);
                }
                if !template.launches_nothing() {
                    universe.add_listed(&domains.of_pools[position]);
                }
            }
            outcomes = packer.pack(&all, &mut Topology::new(&all, &domains, universe));
        }

        let mut pools = Vec::new();
        for (template, state) in scheduler.templates.iter().zip(&packer.pools) {
            let is_known =
                !is_past_limit && !state.is_unknown && (template.launch().is_some() || template.launches_nothing());
            let exhausted = state.exhausted.map(|position| state.limited[position]);
            pools.push(PoolForecast {
                pool: template.pool,
                figures: is_known.then_some(Figures::EMPTY),
                exhausted,
                nodes: Vec::new(),
                held_by_limits: 0,
                waiting: Vec::new(),
            });
        }
        for node in &packer.nodes {
            pools[node.pool].nodes.extend(node.purchase);
            if let Some(figures) = &mut pools[node.pool].figures {
                figures.add(node.purchase);
            }
        }
        let mut placements = Vec::new();
        for (demand, outcome) in all.iter().zip(outcomes) {
            let home = packer.home(demand);
            if let Some(pool) = outcome.held_by.or(home.map(|home| home.pool)).filter(|_| outcome.pending > 0)
                && let PoolForecast { figures: Some(figures), held_by_limits, waiting, .. } = &mut pools[pool]
            {
                figures.pending_pods += outcome.pending;
                if outcome.held_by.is_some() {
                    *held_by_limits += outcome.pending;
                    waiting.push(demand.workload);
                }
            }
            let (workload, steering) = (demand.workload, demand.anywhere.clone());
            placements.push(Placement { workload, home, packed_on: outcome.pools.into_iter().collect(), steering });
        }
        Self { pools, placements, past_limit: past_limit.map(|cause| format!("there is no forecast, since {cause}")) }
    }
}
