//! A NodeOverlay: the types whose price it changes, or to which it adds capacity.

use super::{Cause, Filter, ProviderCatalog, Resource, allowed_on};
use crate::facts::catalog::TypeSet;
use crate::facts::provider::is_well_known;
use crate::k8s::object::Object;
use crate::k8s::provider::{Provider, Target};
use crate::k8s::quantity::Quantity;
use crate::k8s::requirement::Requirement;
use crate::model::{Cluster, OverlaySpec, Pool, Requirements};

#[derive(Debug)]
pub struct Overlay<'a> {
    pub object: &'a Object,
    /// Its own, or where nothing tells its provider, that of the pools and overlays beside it.
    pub target: Target,
    pub requirements: Vec<Requirement<'a>>,
    /// Whether it is exactly known which types it selects.
    pub is_known: bool,
}

impl<'a> Overlay<'a> {
    pub fn all(cluster: &Cluster<'a>) -> Vec<Self> {
        let neighbours = cluster.pools.iter().map(|pool| pool.object).chain(cluster.overlays.iter().copied());
        let beside = neighbours.map(|object| object.target).find(|target| target.provider != Provider::Other);
        let read = |object: &'a Object| {
            let target =
                if object.target.provider == Provider::Other { beside.unwrap_or(object.target) } else { object.target };
            let list = Requirements::of(object);
            Self { object, target, requirements: list.read(target.provider).collect(), is_known: !list.holds_unknown() }
        };
        cluster.overlays.iter().copied().map(read).collect()
    }

    pub fn filters(&self, provider_catalog: ProviderCatalog<'_>) -> Vec<Filter<'_>> {
        let filters = self.requirements.iter().filter_map(|requirement| {
            let keeps = provider_catalog.matching(requirement.key, &requirement.allowed())?;
            Some(Filter { cause: Cause::Requirement(requirement), keeps })
        });
        filters.collect()
    }

    pub fn types(&self, provider_catalog: ProviderCatalog<'_>) -> TypeSet {
        self.filters(provider_catalog)
            .iter()
            .fold(provider_catalog.catalog.all(), |types, filter| types.and(&filter.keeps))
    }

    /// Whether the pool's name and template labels let the overlay apply. Its requirements play no part.
    pub fn reaches(&self, pool: &Pool<'_>, provider_catalog: Option<ProviderCatalog<'_>>) -> bool {
        self.requirements.iter().all(|requirement| {
            let (key, allowed) = (requirement.key, requirement.allowed());
            let mut labels = pool.requirements.iter().filter(|label| label.is_label && label.key == key).peekable();
            if key == "karpenter.sh/nodepool" {
                pool.object.name().is_none_or(|name| allowed.contains(name))
            } else if labels.peek().is_some() {
                allowed_on(labels, key).meets(&allowed)
            } else {
                let is_of_type = provider_catalog.is_none_or(|provider_catalog| provider_catalog.header(key).is_some())
                    || is_well_known(self.target, key);
                is_of_type || pool.open || allowed.allows_absent()
            }
        })
    }

    /// How much of a resource it gives a node: zero if none, `None` if a placeholder hides it.
    pub fn capacity(&self, resource: &Resource) -> Option<Quantity> {
        self.spec().capacity().get(resource.name()).setting().or(Quantity::ZERO)
    }

    pub fn spec(&self) -> OverlaySpec<'a> {
        OverlaySpec::of(self.object)
    }
}
