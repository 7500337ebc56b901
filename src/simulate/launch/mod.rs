//! What a pool can launch: its requirements and its node class, applied to a catalog as the scheduler applies them.

mod conflict;
mod min_values;
mod overlay;
mod prices;
mod provider;
mod provider_catalog;
pub mod values;

use std::fmt;

pub use conflict::{minimal_conflict, ways_out};
pub use min_values::Shortfall;
pub use overlay::Overlay;
pub use prices::{Price, Prices};
use provider::Constraints;
pub use provider::Sizing;
pub use provider_catalog::{CatalogSource, ProviderCatalog};

use crate::base::source::Span;
use crate::facts::catalog::{Catalog, InstanceType, TypeSet, header};
use crate::facts::provider::aws;
use crate::k8s::provider::Provider;
use crate::k8s::quantity::Quantity;
use crate::k8s::requirement::{Requirement, ValueSet};
pub use crate::k8s::resource::Resource;
use crate::model::{Cluster, Pool};

/// A label that is the same whatever the instance type.
#[derive(Clone, Debug)]
pub struct FixedLabel {
    pub key: &'static str,
    /// Empty where nodes do not have the label.
    pub values: &'static [&'static str],
    pub reason: &'static str,
    /// The field of the class that decides it.
    pub span: Option<Span>,
}

impl FixedLabel {
    pub fn fits(&self, allowed: &ValueSet<'_>) -> bool {
        if self.values.is_empty() {
            allowed.allows_absent()
        } else {
            self.values.iter().any(|value| allowed.contains(value))
        }
    }
}

#[derive(Clone, Debug)]
pub struct Restriction {
    pub reason: &'static str,
    /// The field of the class that causes it.
    pub span: Option<Span>,
    /// False where something outside the manifests can lift it.
    pub proven: bool,
}

/// One step of the funnel.
#[derive(Debug)]
pub struct Filter<'a> {
    pub cause: Cause<'a>,
    pub keeps: TypeSet,
}

#[derive(Debug)]
pub enum Cause<'a> {
    Requirement(&'a Requirement<'a>),
    /// The node class or the provider.
    Restriction(Restriction),
}

impl<'a> Filter<'a> {
    pub fn requirement(&self) -> Option<&'a Requirement<'a>> {
        match self.cause {
            Cause::Requirement(requirement) => Some(requirement),
            Cause::Restriction(_) => None,
        }
    }

    pub fn span(&self) -> Option<Span> {
        match &self.cause {
            Cause::Requirement(requirement) => Some(requirement.span),
            Cause::Restriction(restriction) => restriction.span,
        }
    }
}

impl fmt::Display for Filter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Requirement(requirement) => requirement.fmt(f),
            Cause::Restriction(restriction) => f.write_str(restriction.reason),
        }
    }
}

/// What is unknown filters nothing, so `types` holds too much rather than too little.
#[derive(Debug)]
pub struct Launch<'a> {
    pub pool: &'a Pool<'a>,
    pub provider_catalog: ProviderCatalog<'a>,
    /// The labels that the node class or the provider decides, whatever the type.
    pub fixed: Vec<FixedLabel>,
    /// The pool's requirements in their order, then the restrictions.
    pub filters: Vec<Filter<'a>>,
    /// What passes every filter.
    pub types: TypeSet,
    /// What the requirements allow and the class has no image for. That shows only after `minValues` is counted.
    without_image: TypeSet,
    pub sizing: Sizing,
    /// Whether the controller launches nothing, rather than less variety, where `minValues` is not met.
    pub enforces_min_values: bool,
}

impl<'a> Launch<'a> {
    /// `None` when there is no catalog for the pool's provider.
    pub fn of(cluster: &'a Cluster<'a>, pool: &'a Pool<'a>) -> Option<Self> {
        let provider_catalog = ProviderCatalog::of(cluster, pool.object.target)?;
        let Constraints { fixed, filters: restrictions, without_image, sizing, .. } =
            Constraints::of(cluster, pool, provider_catalog);
        let mut launch = Self {
            pool,
            provider_catalog,
            fixed,
            filters: Vec::new(),
            types: provider_catalog.catalog.all(),
            sizing,
            without_image,
            enforces_min_values: cluster.tuning().enforces_min_values,
        };
        for (position, requirement) in pool.requirements.iter().enumerate() {
            let is_shared = pool.requirements.iter().filter(|other| other.key == requirement.key).count() > 1;
            let may_be_absent = is_shared && launch.allowed(requirement.key).allows_absent();
            let allowed = if may_be_absent { requirement.allowed().or_absent() } else { requirement.allowed() };
            if let Some(keeps) = launch.matching(requirement.key, &allowed) {
                launch.filters.push(Filter { cause: Cause::Requirement(requirement), keeps });
            }
            // A type in two zones can meet each of two requirements on the zone, and not both.
            if pool.requirements[..position].iter().any(|earlier| earlier.key == requirement.key)
                && let Some(together) = launch.matching(requirement.key, &launch.allowed(requirement.key))
            {
                launch.types.keep(&together);
            }
        }
        for filter in &launch.filters {
            launch.without_image.keep(&filter.keeps);
        }
        launch.filters.extend(restrictions);
        for filter in &launch.filters {
            launch.types.keep(&filter.keeps);
        }
        Some(launch)
    }

    pub fn catalog(&self) -> &'a Catalog {
        self.provider_catalog.catalog
    }

    /// What the pool's requirements and labels together allow for a key.
    pub fn allowed(&self, key: &str) -> ValueSet<'a> {
        allowed_on(&self.pool.requirements, key).read_by_karpenter()
    }

    pub fn fixed(&self, key: &str) -> Option<&FixedLabel> {
        self.fixed.iter().find(|fixed| fixed.key == key)
    }

    /// The catalog's types that have a fitting label under this pool's class. `None` when the key filters nothing.
    pub fn matching(&self, key: &str, allowed: &ValueSet<'_>) -> Option<TypeSet> {
        match self.fixed(key) {
            Some(fixed) if !fixed.fits(allowed) => Some(self.catalog().none()),
            _ if allowed.is_unsatisfiable() => Some(self.catalog().none()),
            _ if key == header::OS && self.catalog().provider() == Provider::Aws && !allowed.contains("linux") => {
                Some(self.catalog().column(header::ARCH)?.with_any(allowed.contains("windows").then_some("amd64")))
            }
            _ => self.provider_catalog.matching(key, allowed),
        }
    }

    /// The types that are left after each requirement in turn. A label is listed only where it filters.
    pub fn narrowing(&self) -> Vec<(&'a Requirement<'a>, TypeSet)> {
        let (mut left, mut steps) = (self.catalog().all(), Vec::new());
        for (position, requirement) in self.pool.requirements.iter().enumerate() {
            let allowed = allowed_on(&self.pool.requirements[..=position], requirement.key);
            match self.matching(requirement.key, &allowed) {
                Some(keeps) => left.keep(&keeps),
                None if requirement.is_label => continue,
                None => {}
            }
            steps.push((requirement, left.clone()));
        }
        steps
    }

    /// The resource of which the kubelet would hold back more than the machine has.
    pub fn overdrawn(&self, instance: InstanceType<'_>) -> Option<Resource> {
        let is_overdrawn =
            |resource: &Resource| self.sizing.allocatable(instance, resource).is_some_and(|left| left.is_negative());
        [Resource::Cpu, Resource::Memory, Resource::Storage].into_iter().find(is_overdrawn)
    }

    /// What the pool can launch: `types`, less those with no room for a pod, if the rest meet `minValues`.
    pub fn usable(&self) -> TypeSet {
        let has_room = |instance: InstanceType| {
            self.overdrawn(instance).is_none()
                && self.sizing.capacity(instance, &Resource::Pods) != Some(Quantity::ZERO)
        };
        let types = self.catalog().filter(&self.types, has_room);
        if self.shortfalls(&types).next().is_some() { self.catalog().none() } else { types }
    }

    /// Whether the provider launches the type only where no ordinary one will do. It keeps them all for `minValues`.
    pub fn is_last_resort(&self, instance: InstanceType<'_>) -> bool {
        self.catalog().provider() == Provider::Aws && !self.has_min_values() && aws::is_exotic(instance)
    }

    /// Whether the pool asks for something newer than the catalog, so that it may launch more than `types`.
    pub fn is_newer_than_catalog(&self) -> bool {
        self.pool
            .requirements
            .iter()
            .any(|requirement| values::is_newer_than_catalog(self.provider_catalog, requirement))
    }
}

/// What all the requirements on one key allow together.
pub fn allowed_on<'a, 'r>(requirements: impl IntoIterator<Item = &'r Requirement<'a>>, key: &str) -> ValueSet<'a>
where
    'a: 'r,
{
    let on_key = requirements.into_iter().filter(|requirement| requirement.key == key);
    on_key.map(Requirement::allowed).reduce(|all, next| all.intersect(&next)).unwrap_or_else(ValueSet::anything)
}

#[cfg(test)]
mod tests;
