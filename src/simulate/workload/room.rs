//! Whether a pod's requests fit a pool's types, beside the DaemonSets and with what overlays add.

use std::sync::RwLock;

use rustc_hash::FxHashMap;

use super::{Pod, Refusal, Request, Scheduler};
use crate::base::source::Span;
use crate::facts::catalog::{InstanceType, TypeSet};
use crate::k8s::quantity::Quantity;
use crate::simulate::launch::{Launch, Resource};

/// The DaemonSets and overlays of the cluster that apply here, by position, each with the types that it applies to.
#[derive(Default)]
pub(super) struct Occupants {
    pub daemons: Vec<(usize, TypeSet)>,
    pub overlays: Vec<(usize, TypeSet)>,
    /// The pool's requirement that leaves the fewest types.
    pub narrowest: Option<Span>,
    /// The most room for a resource on any of a set of types. Many pods that do not fit ask the same question.
    pub ceilings: RwLock<FxHashMap<TypeSet, FxHashMap<Resource, Option<Quantity>>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    AnyType,
    AllTypes,
}

pub(super) struct Room<'r, 'a> {
    pub launch: &'r Launch<'a>,
    pub scheduler: &'r Scheduler<'a>,
    pub occupants: &'r Occupants,
}

impl Room<'_, '_> {
    /// What is left of a resource for the pod. `None` where that is not known.
    pub fn free(&self, instance: InstanceType, resource: &Resource) -> Option<Quantity> {
        let mut free = self.launch.sizing.allocatable(instance, resource)?;
        if matches!(resource, Resource::Extended(_)) {
            for (position, _) in self.occupants.overlays.iter().filter(|(_, types)| types.contains(instance)) {
                free = free.max(self.scheduler.overlays[*position].capacity(resource)?);
            }
        }
        let daemons = self.occupants.daemons.iter().filter(|(_, types)| types.contains(instance));
        let requests = daemons.flat_map(|(position, _)| &self.scheduler.daemons[*position].requests);
        Some(free - requests.filter(|request| request.resource == *resource).map(|request| request.amount).sum())
    }

    fn known_ceiling(&self, resource: &Resource, types: &TypeSet) -> Option<Option<Quantity>> {
        self.occupants.ceilings.read().ok()?.get(types)?.get(resource).copied()
    }

    fn ceiling(&self, resource: &Resource, types: &TypeSet) -> Option<Quantity> {
        self.known_ceiling(resource, types).unwrap_or_else(|| {
            let mut amounts = self.launch.catalog().rows(types).map(|instance| self.free(instance, resource));
            let most = amounts.try_fold(Quantity::units(i64::MIN), |most, free| Some(most.max(free?)));
            if let Ok(mut ceilings) = self.occupants.ceilings.write() {
                ceilings.entry(types.clone()).or_default().insert(resource.clone(), most);
            }
            most
        })
    }

    pub fn fit<'p>(&self, pod: &'p Pod<'_>, types: TypeSet, effort: Effort) -> Result<TypeSet, Refusal<'p>> {
        let catalog = self.launch.catalog();
        let holds = |instance: InstanceType, request: &Request| {
            self.free(instance, &request.resource).is_none_or(|free| free >= request.amount)
        };
        let fits = |instance: InstanceType| pod.requests.iter().all(|request| holds(instance, request));
        // Most pods fit one of the first few types, and never need the ceilings.
        let is_untried =
            || pod.requests.first().is_none_or(|first| self.known_ceiling(&first.resource, &types).is_none());
        if effort == Effort::AnyType && is_untried() && catalog.rows(&types).take(8).any(fits) {
            return Ok(types);
        }
        let Some(first) = pod.requests.first() else {
            return Ok(catalog.filter(&types, |instance| self.launch.overdrawn(instance).is_none()));
        };
        let refuse = |request: &'p Request, most| {
            let uses_it = |(position, _): &(usize, TypeSet)| {
                self.scheduler.daemons[*position]
                    .requests
                    .iter()
                    .any(|of_daemon| of_daemon.resource == request.resource)
            };
            let (shares_with_daemons, span) = (self.occupants.daemons.iter().any(uses_it), self.occupants.narrowest);
            Err(Refusal::TooBig { request, most, shares_with_daemons, span })
        };
        for request in &pod.requests {
            if let Some(most) = self.ceiling(&request.resource, &types).filter(|most| *most < request.amount) {
                return refuse(request, Some(most));
            }
        }
        match effort {
            Effort::AnyType if catalog.rows(&types).any(fits) => Ok(types),
            Effort::AnyType => refuse(first, None),
            Effort::AllTypes => Some(catalog.filter(&types, fits))
                .filter(|left| !left.is_empty())
                .map_or_else(|| refuse(first, None), Ok),
        }
    }
}
