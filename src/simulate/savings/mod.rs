//! Edits to a pool that lower the forecast of its cluster, tried one at a time.

mod edit;
mod ideas;

use std::collections::BTreeSet;

pub use edit::Edit;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::facts::provider;
use crate::k8s::object::Object;
use crate::model::{Cluster, Pool, Workload};
use crate::simulate::pack::{Figures, Forecast};
use crate::simulate::workload::Scheduler;

/// A smaller share of the cost is within what the order of pods changes.
const LEAST_SHARE: f64 = 0.01;
/// How many edits of one cluster get a forecast of all its pools.
const MOST_TRIED: usize = 12;

pub struct Saving<'a> {
    pub pool: &'a Object,
    /// The pool, or its class.
    pub edited: &'a Object,
    pub edit: Edit,
    /// An hour, of the pools whose forecast changes.
    pub usd_before: f64,
    /// `None` for spot without a price.
    pub usd_after: Option<f64>,
    pub risks: Vec<&'static str>,
}

/// What a forecast comes to, and what it buys.
#[derive(Clone)]
pub struct Bill {
    /// By the position of the pool.
    figures: Vec<Figures>,
    /// The workloads that no pool can host, by their position.
    homeless: Vec<usize>,
    /// Each with the position of the pool that buys it.
    architectures: BTreeSet<(usize, String)>,
    gpus: BTreeSet<(usize, String)>,
    /// The pools that buy a weak type.
    low_grade: BTreeSet<usize>,
}

impl Bill {
    /// `None` unless every pool has a forecast with a price.
    fn of(forecast: &Forecast) -> Option<Self> {
        let figures = forecast.pools.iter().map(|pool| pool.figures.filter(|figures| figures.usd_per_hour.is_some()));
        let homeless = forecast.placements.iter().enumerate().filter(|(_, placement)| placement.home.is_none());
        let (mut architectures, mut gpus, mut low_grade) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for (position, pool) in forecast.pools.iter().enumerate() {
            let Some(catalog) = provider::of(pool.pool.object.target.provider).catalog() else { continue };
            for instance in pool.nodes.iter().map(|node| node.instance) {
                architectures.extend(instance.architecture().map(|name| (position, name.to_owned())));
                gpus.extend(instance.gpu_name().map(|name| (position, name.to_owned())));
                low_grade.extend(provider::of(catalog.provider()).is_low_grade(instance.name()).then_some(position));
            }
        }
        let homeless = homeless.map(|(position, _)| position).collect();
        Some(Self { figures: figures.collect::<Option<_>>()?, homeless, architectures, gpus, low_grade })
    }

    pub fn of_cluster(cluster: &Cluster) -> Option<Self> {
        Self::of(&Forecast::of(&Scheduler::new(cluster)?))
    }

    fn sum(&self, of: fn(&Figures) -> u64) -> u64 {
        self.figures.iter().map(of).sum()
    }

    fn usd(&self) -> f64 {
        self.figures.iter().filter_map(|figures| figures.usd_per_hour).sum()
    }

    /// Whether every pod that had a node still gets one.
    pub fn serves_as_well(&self, before: &Self) -> bool {
        let pending = |bill: &Self| bill.sum(|figures| figures.pending_pods);
        pending(self) <= pending(before) && self.homeless.iter().all(|it| before.homeless.binary_search(it).is_ok())
    }

    fn is_below(&self, before: &Self) -> bool {
        self.serves_as_well(before) && self.usd() < before.usd() * (1.0 - LEAST_SHARE)
    }

    fn has_more_spot(&self, before: &Self) -> bool {
        let on_demand = |bill: &Self| bill.sum(|figures| figures.nodes - figures.spot_nodes);
        let spot = |bill: &Self| bill.sum(|figures| figures.spot_nodes);
        on_demand(self) < on_demand(before) && spot(self) > spot(before)
    }

    /// Spot costs less than its list price, though nothing here says by how much.
    fn saves_by_unpriced_spot(&self, before: &Self) -> bool {
        let is_bound = self.figures.iter().any(|figures| figures.is_upper_bound);
        is_bound
            && self.has_more_spot(before)
            && self.serves_as_well(before)
            && self.usd() <= before.usd() * (1.0 + LEAST_SHARE)
    }
}

/// The workloads on one pool, and their bill if that pool were alone.
struct Load {
    /// By the address of each object.
    workloads: FxHashSet<usize>,
    bill: Bill,
}

fn address(workload: Workload) -> usize {
    std::ptr::from_ref(workload.object).addr()
}

impl Load {
    fn has(&self, workload: Workload) -> bool {
        self.workloads.contains(&address(workload))
    }
}

fn bill_alone<'a>(cluster: &Cluster<'a>, pool: &'a Object, workloads: &FxHashSet<usize>) -> Option<Bill> {
    let cluster = cluster.with_only(pool);
    Bill::of(&Forecast::of_some(&Scheduler::new(&cluster)?, |workload| workloads.contains(&address(workload))))
}

/// The edits to the `wanted` pools that strand no pod and lower the cost.
pub fn find<'a>(cluster: &'a Cluster<'a>, wanted: impl Fn(&Object) -> bool) -> Vec<Saving<'a>> {
    let Some(scheduler) = Scheduler::new(cluster) else { return Vec::new() };
    let forecast = Forecast::of(&scheduler);
    let Some(before) = Bill::of(&forecast) else { return Vec::new() };
    let mut loads: Vec<_> = forecast.pools.iter().map(|packed| (packed.pool, FxHashSet::default())).collect();
    for placement in &forecast.placements {
        for &pool in &placement.packed_on {
            loads[pool].1.insert(address(placement.workload));
        }
    }
    loads.retain(|(pool, workloads)| !workloads.is_empty() && wanted(pool.object));

    let mut hopes: Vec<_> =
        loads.into_par_iter().flat_map_iter(|(pool, load)| promising(cluster, pool, load)).collect();
    hopes.sort_by(|(a, ..), (b, ..)| b.total_cmp(a));
    hopes.truncate(MOST_TRIED);
    hopes.into_par_iter().filter_map(|(_, pool, edit)| confirm(cluster, pool, edit, &before)).collect()
}

/// The object that an edit is to, and what it makes of it.
fn apply<'a>(edit: &Edit, cluster: &Cluster<'a>, pool: &Pool<'a>) -> Option<(&'a Object, Object)> {
    [pool.object, cluster.kubelet_holder(pool)].into_iter().find_map(|object| Some((object, edit.applied_to(object)?)))
}

/// The edits that help the pool alone, each with the dollars that it saves.
fn promising<'a>(
    cluster: &'a Cluster<'a>,
    pool: &'a Pool<'a>,
    workloads: FxHashSet<usize>,
) -> Vec<(f64, &'a Pool<'a>, Edit)> {
    let Some(bill) = bill_alone(cluster, pool.object, &workloads) else { return Vec::new() };
    let load = Load { workloads, bill };
    let gain = |edit: &Edit| {
        let (original, edited) = apply(edit, cluster, pool)?;
        let alone = cluster.with_only(pool.object).with_edit(original, &edited);
        let after = bill_alone(&alone, alone.pools.first()?.object, &load.workloads)?;
        let helps = after.is_below(&load.bill) || after.saves_by_unpriced_spot(&load.bill);
        helps.then(|| load.bill.usd() - after.usd())
    };
    ideas::of(cluster, pool, &load).into_iter().filter_map(|edit| Some((gain(&edit)?, pool, edit))).collect()
}

fn confirm<'a>(cluster: &Cluster<'a>, pool: &Pool<'a>, edit: Edit, before: &Bill) -> Option<Saving<'a>> {
    let (original, edited) = apply(&edit, cluster, pool)?;
    let after = Bill::of_cluster(&cluster.with_edit(original, &edited))?;
    let is_unpriced = after.saves_by_unpriced_spot(before);
    let is_cheaper = after.serves_as_well(before) && after.usd() < before.usd();
    if !is_cheaper && !is_unpriced {
        return None;
    }
    let changed = || before.figures.iter().zip(&after.figures).filter(|(before, after)| before != after);
    let sum = |prices: Vec<Option<f64>>| (prices.into_iter().flatten().sum::<f64>() * 1e6).round() / 1e6;
    let risks = [
        (
            !after.architectures.is_subset(&before.architectures),
            "each image on these nodes must be built for their architecture, such as arm64",
        ),
        (
            !after.gpus.is_subset(&before.gpus),
            "the pods get another model of GPU, which may be slower or have less memory",
        ),
        (after.has_more_spot(before), "the cloud can take a spot node back at short notice"),
        (!after.low_grade.is_subset(&before.low_grade), "some of these types run on CPU credits, or are old"),
        (
            after.sum(|it| it.nodes) * 2 <= before.sum(|it| it.nodes),
            "each node holds more pods, so losing one costs more",
        ),
        (matches!(edit, Edit::Unreserve { .. }), "the node's own services are left less memory"),
        (matches!(edit, Edit::Require { .. }), "a pod that needs several GPUs can no longer run here"),
    ];
    Some(Saving {
        pool: pool.object,
        edited: original,
        usd_before: sum(changed().map(|(before, _)| before.usd_per_hour).collect()),
        usd_after: (!is_unpriced).then(|| sum(changed().map(|(_, after)| after.usd_per_hour).collect())),
        risks: risks.into_iter().filter(|(applies, _)| *applies).map(|(_, risk)| risk).collect(),
        edit,
    })
}
