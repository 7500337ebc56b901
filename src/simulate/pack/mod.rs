//! A forecast of the nodes that a cluster's workloads need, and of what they cost.

mod demand;
mod domains;
mod offers;
mod packer;
mod topology;

use std::rc::Rc;

use demand::{Demands, Steering};
use packer::{Outcome, Packer};
use serde::Serialize;
use topology::Topology;

use crate::facts::catalog::InstanceType;
use crate::k8s::resource::Resource;
use crate::model::{Pool, Workload};
use crate::simulate::workload::{Pod, Scheduler};

/// The most pods and static nodes in one cluster that are packed. Kubernetes itself supports 150,000 pods.
pub const MAX_PODS: u64 = 300_000;

pub const HOURS_A_MONTH: f64 = 730.0;

/// What the figures rest on, for whoever reads them.
pub const ASSUMPTIONS: &str = "on-demand list prices, also for spot; the workloads in the inputs alone, \
    with replicas as written or an autoscaler's minimum; a month of 730 hours";

#[derive(Default)]
pub struct Forecast<'a> {
    /// In the order of the scheduler's templates. Positions of pools refer to this.
    pub pools: Vec<PoolForecast<'a>>,
    pub placements: Vec<Placement<'a>>,
    /// There are more pods than [`MAX_PODS`], so no pool has figures.
    pub is_past_limit: bool,
}

pub struct PoolForecast<'a> {
    pub pool: &'a Pool<'a>,
    /// `None` where the pool's types or their sizes are not known.
    pub figures: Option<Figures>,
    /// The key of `limits` that leaves pods pending.
    pub exhausted: Option<&'a str>,
    /// The workloads that those pods belong to.
    pub waiting: Vec<Workload<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub nodes: u64,
    /// `None` where the price of one of the nodes is not known.
    pub usd_per_hour: Option<f64>,
    /// Pods that the pool would take but for its limits, and that no other pool takes.
    pub pending_pods: u64,
}

impl Figures {
    pub const EMPTY: Self = Self { nodes: 0, usd_per_hour: Some(0.0), pending_pods: 0 };

    pub fn usd_per_month(&self) -> Option<f64> {
        self.usd_per_hour.map(|price| price * HOURS_A_MONTH)
    }
}

/// The first pool that can host a pod, and the cheapest of its types that holds one.
#[derive(Clone, Copy)]
pub struct Home<'a> {
    pub pool: usize,
    pub instance: Option<InstanceType<'a>>,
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
        Self::pack(scheduler, Demands::new(scheduler, |_| true))
    }

    /// The forecast for some of the workloads, unless they ask for so little that no limit is in sight.
    pub fn near_limits(scheduler: &Scheduler<'a>, wanted: impl Fn(&Pod<'a>) -> bool + Sync) -> Option<Self> {
        /// How many times its pods' requests a pool's nodes may come to.
        const SLACK: f64 = 4.0;
        if scheduler.templates.iter().all(|template| template.pool.limits().is_unset()) {
            return None;
        }
        let demands = Demands::new(scheduler, wanted);
        let mut totals = vec![vec![0.0; demands.resources.len()]; scheduler.templates.len()];
        for demand in &demands.all {
            for candidate in &demand.required.candidates {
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
        let is_past_limit = counts.fold(0, u64::saturating_add) > MAX_PODS;

        let mut packer = Packer::new(scheduler, &resources, sets);
        let mut outcomes = vec![Outcome::default(); all.len()];
        if !is_past_limit {
            for (position, template) in
                scheduler.templates.iter().enumerate().filter(|(_, template)| static_nodes(template.pool) > 0)
            {
                packer.add_static_nodes(position, static_nodes(template.pool), &domains.shared(template, |_, _| true));
            }
            let workloads: Vec<_> = all.iter().map(|demand| demand.workload).collect();
            outcomes = packer.pack(&all, &mut Topology::new(&workloads, &domains));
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
                waiting: Vec::new(),
            });
        }
        for node in &packer.nodes {
            if let Some(figures) = &mut pools[node.pool].figures {
                figures.nodes += 1;
                // Rounding keeps the sum the same in any order.
                figures.usd_per_hour =
                    figures.usd_per_hour.zip(node.price).map(|(sum, price)| ((sum + price) * 1e6).round() / 1e6);
            }
        }
        let mut placements = Vec::new();
        for (demand, outcome) in all.iter().zip(outcomes) {
            if outcome.pending > 0
                && let Some(PoolForecast { figures: Some(figures), waiting, .. }) =
                    outcome.held_by.map(|pool| &mut pools[pool])
            {
                figures.pending_pods += outcome.pending;
                waiting.push(demand.workload);
            }
            let (home, packed_on) = (packer.home(demand), outcome.pools.into_iter().collect());
            placements.push(Placement {
                workload: demand.workload,
                home,
                packed_on,
                steering: demand.required.clone(),
            });
        }
        Self { pools, placements, is_past_limit }
    }
}
