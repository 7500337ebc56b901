//! What packing needs of the scheduler: the nodes that a pod's labels leave it, and the room on each type.

use super::pod::Term;
use super::{NodeClaimTemplate, Pod, Scheduler};
use crate::base::source::Spanned;
use crate::facts::catalog::{InstanceType, TypeSet};
use crate::k8s::object::Kind;
use crate::k8s::quantity::Quantity;
use crate::k8s::requirement::ValueSet;
use crate::k8s::resource::Resource;

/// What is left of a pool for a pod, before its requests are looked at.
pub struct Choice<'p, 'a> {
    /// `None` where no catalog tells.
    pub types: Option<TypeSet>,
    term: &'p Term<'a>,
}

impl Choice<'_, '_> {
    /// Whether the pod accepts a node with this label.
    pub fn accepts(&self, key: &str, value: &str) -> bool {
        self.term.needs().all(|(asked, allowed)| asked.key != key || allowed.contains(value))
    }
}

impl<'a> NodeClaimTemplate<'a> {
    /// What the pool allows for each key that it defines.
    pub fn allowed_labels(&self) -> impl Iterator<Item = (&'a str, &ValueSet<'a>)> {
        self.labels.iter().map(|label| (label.key, &label.allowed))
    }

    /// Whether the pod takes its nodes only as a last resort, for a taint with `PreferNoSchedule`.
    pub fn is_avoided_by(&self, pod: &Pod<'a>) -> bool {
        self.pool.taints().iter().any(|taint| taint.effect().is("PreferNoSchedule") && !pod.tolerates(taint))
    }

    pub fn is_tolerated_by(&self, pod: &Pod<'a>) -> bool {
        self.pool.taints().iter().all(|taint| pod.tolerates(taint))
    }

    /// Whether it launches spot nodes when it names no capacity type. A Provisioner is given `on-demand`.
    pub fn defaults_to_spot(&self) -> bool {
        self.pool.object.kind == Kind::NodePool
    }

    /// By the first of the pod's terms that the pool meets, as Karpenter tries them in order.
    pub fn choice<'p>(&'p self, pod: &'p Pod<'a>) -> Option<Choice<'p, 'a>> {
        let choice = pod.terms.iter().find_map(|term| Some(Choice { types: self.select(pod, term).ok()?, term }))?;
        let has_domains =
            pod.topology_keys.iter().all(|key| self.label(key.value).is_some() || self.implies(key.value));
        (has_domains && !self.launches_nothing()).then_some(choice)
    }
}

impl<'a> Scheduler<'a> {
    /// What the DaemonSets leave of a resource on one of the pool's types. `None` where that is not known.
    pub fn free(
        &self,
        template: &NodeClaimTemplate<'a>,
        instance: InstanceType,
        resource: &Resource,
    ) -> Option<Quantity> {
        let room = template.room(self, template.launch()?);
        let free = room.free(instance, resource)?;
        if *resource != Resource::Pods {
            return Some(free);
        }
        let daemons = room.occupants.daemons.iter().filter(|(_, types)| types.contains(instance)).count();
        Some(free - Quantity::units(daemons as i64))
    }

    /// The pod with only one of its required terms, and with the heaviest preference that has not been given up.
    pub fn relaxed(&self, pod: &Pod<'a>, term: usize, given_up: usize) -> Pod<'a> {
        let provider = self.targets.first().map(|target| target.provider).unwrap_or_default();
        let mut preferences: Vec<_> = pod.spec.affinity().preferences().iter().collect();
        preferences.sort_by_key(|preference| std::cmp::Reverse(preference.weight().value()));
        let preferred = preferences.get(given_up).into_iter().flat_map(|it| it.term().expressions().read(provider));
        let requirements = pod.terms[term].requirements.iter().cloned().chain(preferred).collect();
        Pod { terms: vec![Term::new(requirements)], ..Pod::new(pod.spec, provider) }
    }

    /// Whether a DaemonSet takes one of the pod's host ports on each of the pool's nodes.
    pub fn has_port_taken(&self, template: &NodeClaimTemplate<'a>, pod: &Pod<'a>) -> bool {
        pod.spec.host_ports().any(|port| {
            let mut takers = self.daemons.iter().filter(|daemon| daemon.spec.host_ports().any(|taken| taken == port));
            takers.any(|daemon| template.is_selected_by(daemon))
        })
    }

    /// A key of the team's own that the pod must spread over, and that pools have without naming a value for it.
    pub fn key_without_values(&self, pod: &Pod<'a>) -> Option<Spanned<&'a str>> {
        pod.topology_keys.iter().copied().find(|key| {
            let may_name_one = |template: &NodeClaimTemplate| {
                template.implies(key.value)
                    || template.pool.requirements.iter().any(|it| it.key == key.value && !it.is_known())
            };
            self.labels.get(key.value).is_some_and(|values| values.is_empty())
                && !self.templates.iter().any(may_name_one)
        })
    }
}
