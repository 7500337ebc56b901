//! What a pool can launch: the funnel, and what comes out of it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::facts::catalog::{InstanceType, TypeSet, header};
use crate::k8s::provider::Provider;
use crate::k8s::quantity::Quantity;
use crate::k8s::requirement::Requirement;
use crate::model::{Cluster, Pool};
use crate::simulate::launch::{Launch, Prices, Resource};
use crate::simulate::pack::Figures;

const CHEAPEST: usize = 5;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolView {
    pub name: String,
    pub kind: String,
    /// `None` when there is no catalog for the provider.
    pub catalog: Option<String>,
    pub instance_types: Vec<String>,
    pub funnel: Vec<Step>,
    pub families: Vec<String>,
    pub vcpus: Option<Range<i64>>,
    #[serde(rename = "memoryMiB")]
    pub memory_mib: Option<Range<i64>>,
    pub pods: Option<Range<i64>>,
    pub usd_per_hour: Option<Range<f64>>,
    pub cheapest: Vec<TypeView>,
    /// What makes the list less than exact.
    pub caveats: Vec<String>,
    /// How many workloads try it first.
    pub workloads: usize,
    pub forecast: Option<Figures>,
}

#[derive(Serialize)]
pub struct Step {
    pub step: String,
    pub left: usize,
}

#[derive(Clone, Copy, Serialize)]
pub struct Range<T> {
    pub min: T,
    pub max: T,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TypeView {
    pub name: String,
    pub usd_per_hour: Option<f64>,
    #[serde(serialize_with = "exact")]
    pub allocatable: BTreeMap<Resource, Quantity>,
}

impl TypeView {
    pub fn new(launch: &Launch, instance: InstanceType, usd_per_hour: Option<f64>) -> Self {
        let resources = Resource::BASIC.into_iter().chain(launch.catalog().resources().map(Resource::named));
        let amounts =
            resources.filter_map(|resource| Some((launch.sizing.allocatable(instance, &resource)?, resource)));
        let allocatable =
            amounts.filter(|(amount, _)| *amount != Quantity::ZERO).map(|(amount, resource)| (resource, amount));
        Self { name: instance.name().to_owned(), usd_per_hour, allocatable: allocatable.collect() }
    }
}

fn exact<S: serde::Serializer>(amounts: &BTreeMap<Resource, Quantity>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(amounts.iter().map(|(resource, amount)| (resource.name(), amount.to_string())))
}

fn range<T: Copy + PartialOrd>(values: impl Iterator<Item = T>) -> Option<Range<T>> {
    values.map(|value| Range { min: value, max: value }).reduce(|all, one| Range {
        min: if one.min < all.min { one.min } else { all.min },
        max: if one.max > all.max { one.max } else { all.max },
    })
}

/// By price, or by size where there are no prices. Retired types come last.
fn cheapest(launch: &Launch, prices: &Prices, types: &TypeSet, most: usize) -> Vec<TypeView> {
    let mut instances: Vec<_> = launch.catalog().rows(types).collect();
    let price = |instance: &InstanceType| prices.listed(*instance).map_or(u64::MAX, |price| (price * 1e9) as u64);
    instances.sort_by_cached_key(|instance| (instance.is_retired(), price(instance), instance.vcpus()));
    let mut views: Vec<TypeView> = Vec::new();
    for instance in instances {
        if views.len() == most {
            break;
        } else if views.iter().all(|view| view.name != instance.name()) {
            views.push(TypeView::new(launch, instance, prices.listed(instance)));
        }
    }
    views
}

pub fn view(cluster: &Cluster, pool: &Pool) -> PoolView {
    let id = &pool.object.id;
    let named = PoolView { name: id.name.to_string(), kind: id.kind.to_string(), ..PoolView::default() };
    let Some(launch) = Launch::of(cluster, pool) else {
        let caveat = match cluster.instance_types {
            Some(_) => "The supplied catalog cannot be used for this pool; `kubectl karp lint` says why.",
            None => "There is no usable catalog for this pool; give one with --instance-types.",
        };
        return PoolView { caveats: vec![caveat.into()], ..named };
    };
    let (catalog, types) = (launch.catalog(), launch.usable());
    let prices = Prices::of(cluster, &launch);
    let instances = || catalog.rows(&types);
    let mut families: Vec<_> = instances().filter_map(InstanceType::family).collect();
    families.sort_unstable();
    families.dedup();
    PoolView {
        catalog: Some(launch.provider_catalog.describe()),
        instance_types: catalog.types(&types).map(|instance| instance.name().to_owned()).collect(),
        funnel: funnel(&launch, &types),
        families: families.into_iter().map(str::to_owned).collect(),
        vcpus: range(instances().filter_map(InstanceType::vcpus)),
        memory_mib: range(instances().filter_map(InstanceType::memory_mib)),
        pods: range(
            instances()
                .filter_map(|instance| launch.sizing.allocatable(instance, &Resource::Pods))
                .map(Quantity::as_units),
        ),
        usd_per_hour: range(instances().filter_map(|instance| prices.listed(instance))),
        cheapest: cheapest(&launch, &prices, &types, CHEAPEST),
        caveats: caveats(cluster, &launch, &types),
        ..named
    }
}

/// Every requirement has a step, even one that filters nothing. The class has one only where it narrows.
fn funnel(launch: &Launch, usable: &TypeSet) -> Vec<Step> {
    let catalog = launch.catalog();
    let mut left = catalog.all();
    let mut steps = vec![Step { step: launch.provider_catalog.describe(), left: catalog.count(&left) }];
    for (requirement, after) in launch.narrowing() {
        left = after;
        steps.push(Step { step: requirement.to_string(), left: catalog.count(&left) });
    }
    let restrictions = launch.filters.iter().filter(|filter| filter.requirement().is_none());
    let room = ("the kubelet's reservations must fit".to_owned(), usable);
    for (step, keeps) in restrictions.map(|filter| (filter.to_string(), &filter.keeps)).chain([room]) {
        let before = catalog.count(&left);
        left.keep(keeps);
        steps.extend(Some(Step { step, left: catalog.count(&left) }).filter(|step| step.left < before));
    }
    steps
}

fn caveats(cluster: &Cluster, launch: &Launch, types: &TypeSet) -> Vec<String> {
    let (pool, catalog) = (launch.pool, launch.catalog());
    let is_unsure = |requirement: &Requirement| {
        launch.provider_catalog.column(requirement.key).is_some_and(|column| column.unknown().overlaps(types))
    };
    let asks_for_zone = pool.requirements.iter().any(|requirement| requirement.key == header::ZONE);
    let retired = catalog.rows(types).filter(|instance| instance.is_retired()).count();
    let caveats = [
        (
            pool.open || !pool.requirements.iter().all(Requirement::is_known),
            "Placeholders and rejected values filter nothing here.",
        ),
        (launch.is_newer_than_catalog(), "The pool also asks for something newer than the catalog."),
        (
            pool.requirements.iter().any(is_unsure),
            "The catalog lacks a label that the pool requires; those types are kept.",
        ),
        (
            asks_for_zone && !catalog.has_column(header::ZONE),
            "The catalog has no zones; import one for your region to apply them.",
        ),
        (
            cluster.class_of(pool).is_none() && catalog.provider() != Provider::Kwok,
            "The node class is not in the inputs, so its defaults are assumed.",
        ),
        (retired > 0, "The list includes retired types, which most accounts can no longer launch."),
    ];
    caveats.into_iter().filter(|(applies, _)| *applies).map(|(_, caveat)| caveat.to_owned()).collect()
}
