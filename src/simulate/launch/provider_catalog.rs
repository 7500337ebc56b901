//! A catalog as one provider labels it.

use crate::facts::catalog::{Catalog, Column, TypeSet, header};
use crate::facts::provider::{self, is_well_known};
use crate::k8s::provider::{Provider, Target};
use crate::k8s::requirement::ValueSet;
use crate::model::Cluster;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CatalogSource {
    BuiltIn,
    Supplied,
    /// KWOK's generic types, which a file outside the repo may replace. Nothing is proven by them.
    Assumed,
}

#[derive(Clone, Copy, Debug)]
pub struct ProviderCatalog<'a> {
    pub catalog: &'a Catalog,
    pub target: Target,
    pub origin: CatalogSource,
}

impl<'a> ProviderCatalog<'a> {
    /// `None` when there is no catalog for the provider, or the supplied one is broken.
    pub fn of(cluster: &'a Cluster<'_>, target: Target) -> Option<Self> {
        let supplied = cluster.supplied();
        let with = |catalog, origin| Some(Self { catalog, target, origin });
        let is_kwok = |target: Target| target.provider == Provider::Kwok;
        // A file that was asked for by name and that no KWOK pool uses must be meant for the other pools.
        let is_asked_for = || {
            cluster.settings.instance_types.is_some()
                && supplied.imported.is_none()
                && !cluster.pools.iter().any(|pool| is_kwok(pool.object.target))
        };
        if !supplied.kwok.is_empty() && (is_kwok(target) || is_asked_for()) {
            return with(supplied.simulated()?, CatalogSource::Supplied);
        }
        let built_in = provider::of(target.provider).catalog()?;
        let origin = if is_kwok(target) { CatalogSource::Assumed } else { CatalogSource::BuiltIn };
        match &supplied.imported {
            Some(Ok(imported)) if imported.provider() == built_in.provider() => with(imported, CatalogSource::Supplied),
            Some(Err(_)) => None,
            _ => with(built_in, origin),
        }
    }

    /// The header of the column that a label key selects on. A custom label has none.
    pub fn header(&self, key: &str) -> Option<&'a str> {
        if self.catalog.provider() == Provider::Kwok {
            return self.catalog.header(key).filter(|header| header::is_label(header));
        }
        if !is_well_known(self.target, key) {
            return None;
        }
        provider::of(self.target.provider).header(self.catalog, key)
    }

    pub fn column(&self, key: &str) -> Option<&'a Column> {
        self.catalog.column(self.header(key)?)
    }

    /// The types whose label fits, or `None` when the key tells no type from another.
    pub fn matching(&self, key: &str, allowed: &ValueSet<'_>) -> Option<TypeSet> {
        // Every node has these, whether or not the catalog knows their values.
        if matches!(key, header::ZONE | header::REGION | header::CAPACITY_TYPE) && allowed.is_empty() {
            return Some(self.catalog.none());
        }
        let header = self.header(key)?;
        let column = self.catalog.column(header)?;
        // A catalog may not know each type's memory, but no type has this little.
        let cloud = self.catalog.cloud();
        if cloud.memory == Some(header) && highest(allowed).is_some_and(|most| most < cloud.least_memory) {
            return Some(self.catalog.none());
        }
        let mut types = match allowed.members() {
            Some(members) => column.with_any(members.iter().copied()),
            None => column.with_value(|value| allowed.contains(value)),
        };
        if allowed.allows_absent() {
            types.add(column.absent());
        }
        Some(types)
    }

    /// Where the facts come from, to follow "in" or "by".
    pub fn describe(&self) -> String {
        match (self.origin, self.catalog.region(), self.catalog.date()) {
            (CatalogSource::Assumed, ..) => "KWOK's built-in types".to_owned(),
            (_, _, None) => "the instance-types file".to_owned(),
            (_, Some(region), Some(date)) => format!("the {region} catalog of {date}"),
            (_, None, Some(date)) => format!("the catalog of {date}"),
        }
    }
}

fn highest(allowed: &ValueSet<'_>) -> Option<i64> {
    match allowed.members() {
        Some(members) => members.iter().filter_map(|member| member.parse().ok()).max(),
        None => allowed.bounds().map(|(_, high)| high),
    }
}
