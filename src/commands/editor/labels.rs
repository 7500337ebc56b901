//! The label keys and values to offer in a requirement or a node selector.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::offer::Offer;
use super::schemas::known_values;
use crate::base::text::count;
use crate::facts::provider::known_keys;
use crate::k8s::provider::{Provider, canonical_key};
use crate::load::project::Project;
use crate::model::{Cluster, Pool};
use crate::simulate::launch::Launch;
use crate::yaml::outline::Branch;

/// The object that the cursor is in, and the clusters that it goes to.
pub struct Place<'a> {
    clusters: Vec<Cluster<'a>>,
    path: &'a Path,
    name: Option<&'a str>,
    /// In a selector, any pool of the cluster may match. In a requirement, only the pool itself counts.
    is_selector: bool,
}

impl<'a> Place<'a> {
    pub fn of(at: Branch<'a>, path: &'a Path, project: Option<&'a Project>) -> Self {
        let clusters = project.into_iter().flat_map(|project| project.scopes.iter().map(|it| project.cluster(it)));
        Self {
            clusters: clusters.collect(),
            path,
            name: at.object().and_then(|object| object.child("metadata")?.scalar_at("name")),
            is_selector: !at.path_from(None).contains(&"requirements"),
        }
    }

    fn all_pools(&self) -> impl Iterator<Item = (&Cluster<'a>, &Pool<'a>)> {
        self.clusters.iter().flat_map(|cluster| cluster.pools.iter().map(move |pool| (cluster, pool)))
    }

    /// The pools whose nodes are meant. A patch is in another file than its pool, and only shares the name.
    fn pools(&self) -> Vec<(&Cluster<'a>, &Pool<'a>)> {
        let named = || self.all_pools().filter(|(_, pool)| self.is_selector || pool.object.name() == self.name);
        let is_here = |(cluster, pool): &(&Cluster, &Pool)| {
            cluster.sources.file(pool.object.root.span.file).path.as_deref() == Some(self.path)
        };
        let here: Vec<_> = named().filter(is_here).collect();
        if here.is_empty() || self.is_selector { named().collect() } else { here }
    }

    /// A workload in a repo without pools is none of our business.
    fn provider(&self) -> Option<Provider> {
        let pool = self.pools().into_iter().chain(self.all_pools()).next();
        pool.map(|(_, pool)| pool.object.target.provider).or((!self.is_selector).then_some(Provider::Aws))
    }
}

pub fn keys(place: &Place) -> Vec<Offer> {
    let Some(provider) = place.provider() else { return Vec::new() };
    let pools = place.pools();
    let known = known_keys(provider)
        .filter(|known| pools.iter().all(|(_, pool)| known.releases.contains(pool.object.target.release)));
    let declared = pools.iter().filter(|_| place.is_selector).flat_map(|(_, pool)| &pool.requirements);
    let keys: BTreeSet<_> = declared.map(|requirement| requirement.key).chain(known.map(|known| known.key)).collect();
    keys.into_iter().map(|key| Offer::value(key, None)).collect()
}

/// The values that the pools' nodes can have. Where no pool is known, all that the catalog has.
pub fn values(place: &Place, key: &str) -> Vec<Offer> {
    let Some(provider) = place.provider() else { return Vec::new() };
    let key = canonical_key(provider, key);
    // Each with how many types have it, where that is known.
    let mut values = BTreeMap::<&str, Option<usize>>::new();
    let mut is_narrowed = false;
    let pools = place.pools();
    for &(cluster, pool) in &pools {
        let Some(launch) = Launch::of(cluster, pool) else { continue };
        let (allowed, usable) = (launch.allowed(key), launch.usable());
        if let Some(column) = launch.provider_catalog.column(key) {
            let types = |value| launch.catalog().count(&column.with_any([value]).and(&usable));
            let left = column.values_among(&usable).filter(|value| allowed.contains(value));
            values.extend(left.map(|value| (value, (pools.len() == 1).then(|| types(value)))));
        } else {
            let on_key = pool.requirements.iter().filter(|requirement| requirement.key == key);
            let written = on_key.flat_map(|requirement| &requirement.values).map(|value| value.value);
            let known = launch.fixed(key).map_or_else(|| known_values(provider, key), |fixed| fixed.values.to_vec());
            values.extend(written.chain(known).filter(|value| allowed.contains(value)).map(|value| (value, None)));
        }
        is_narrowed = true;
    }
    if !is_narrowed {
        values.extend(known_values(provider, key).into_iter().map(|value| (value, None)));
    }
    let mut values = Vec::from_iter(values);
    values.sort_by_key(|(value, _)| value.parse::<i64>().ok());
    values.into_iter().map(|(value, types)| Offer::value(value, types.map(|types| count(types, "type")))).collect()
}
