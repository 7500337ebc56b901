//! A PodDisruptionBudget: which pods it covers, and how many of them may be evicted at once.

use super::budget::IntOrPercent;
use super::field::{Field, Place, View};
use super::label_selector::LabelSelector;
use super::replicas::Replicas;
use super::workload::Workload;
use crate::k8s::object::Object;

#[derive(Clone, Copy, Debug)]
pub struct Pdb<'a> {
    pub object: &'a Object,
}

impl<'a> Pdb<'a> {
    fn spec<V: View<'a>>(self, key: &'a str) -> V {
        Place::of(&self.object.root).path::<Place>("spec").path(key)
    }

    pub fn selector(self) -> LabelSelector<'a> {
        self.spec("selector")
    }

    pub fn min_available(self) -> Field<'a, IntOrPercent> {
        self.spec("minAvailable")
    }

    pub fn max_unavailable(self) -> Field<'a, IntOrPercent> {
        self.spec("maxUnavailable")
    }

    /// The one of the two that it sets.
    pub fn limit(self) -> Field<'a, IntOrPercent> {
        if self.max_unavailable().is_unset() { self.min_available() } else { self.max_unavailable() }
    }

    /// Whether it certainly covers the workload's pods.
    pub fn selects(self, workload: Workload<'_>) -> bool {
        self.object.id.namespace == workload.object.id.namespace
            && self.may_select(workload)
            && self.selector().matches(workload.pod_metadata().labels()) == Some(true)
    }

    /// A manifest without a namespace may be applied to any.
    pub fn may_select(self, workload: Workload<'_>) -> bool {
        let namespaces = self.object.id.namespace.as_ref().zip(workload.object.id.namespace.as_ref());
        // Under policy/v1beta1 an empty selector matches nothing.
        let is_inert = self.object.id.version() == "v1beta1" && self.selector().is_empty();
        namespaces.is_none_or(|(of_budget, theirs)| of_budget == theirs)
            && !is_inert
            && self.selector().matches(workload.pod_metadata().labels()) != Some(false)
    }

    /// How many of `pods` healthy pods may be evicted at once. `None` where a placeholder decides.
    pub fn allowed_evictions(self, pods: u64) -> Option<u64> {
        if self.max_unavailable().is_unset() {
            let least = self.min_available().setting().or(IntOrPercent::Int(0))?;
            return Some(pods.saturating_sub(least.of(pods)));
        }
        Some(self.max_unavailable().value()?.of(pods).min(pods))
    }

    /// Whether Kubernetes must know how many pods there should be, which a DaemonSet cannot tell it.
    pub fn needs_scale(self) -> bool {
        self.limit()
            .value()
            .is_some_and(|limit| self.max_unavailable().is_set() || !matches!(limit, IntOrPercent::Int(_)))
    }

    /// Whether it allows no eviction however far the pods scale. `replicas` is `None` where their number is unknown.
    pub fn allows_no_eviction(self, replicas: Option<Replicas>) -> bool {
        const ANY_NUMBER: u64 = 1 << 32;
        match replicas {
            Some(replicas) => replicas.most > 0 && self.allowed_evictions(replicas.most) == Some(0),
            None => self.allowed_evictions(ANY_NUMBER) == Some(0),
        }
    }
}
