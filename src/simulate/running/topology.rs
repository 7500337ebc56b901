//! Where the pods are that a pod's spread, affinity and anti-affinity count.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::state::State;
use crate::model::running::{Constraint, RunningPod, Tie};
use crate::simulate::workload::HOSTNAME;
use crate::yaml::Text;

/// How many pods are in each domain.
pub(super) type Counts = FxHashMap<Text, i64>;

/// A shape's position, and that of one of its constraints.
pub(super) type ConstraintId = (usize, usize);

/// The pods that a constraint counts, or those that have it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Group {
    Selected(ConstraintId),
    Bearers(ConstraintId),
}

pub(super) struct Topology<'t, 'a> {
    state: &'t State<'t, 'a>,
    by_label: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    by_shape: Vec<Vec<usize>>,
    /// The required anti-affinities of any pod, by a label that they select. Those without one are under `None`.
    repellents: FxHashMap<Option<(&'a str, &'a str)>, Vec<ConstraintId>>,
    counts: FxHashMap<Group, OnceLock<Counts>>,
}

impl<'t, 'a> Topology<'t, 'a> {
    pub fn new(state: &'t State<'t, 'a>) -> Self {
        let running = state.running;
        let (mut repellents, mut counts) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
        let mut by_label = FxHashMap::<_, Vec<usize>>::default();
        for (position, shape) in running.shapes.iter().enumerate() {
            for (number, constraint) in shape.constraints.iter().enumerate() {
                let (id, label) = ((position, number), constraint.selector.fixed_label());
                counts.extend([Group::Selected(id), Group::Bearers(id)].map(|group| (group, OnceLock::new())));
                by_label.extend(label.map(|label| (label, Vec::new())));
                if constraint.tie == Tie::Apart && constraint.is_required {
                    repellents.entry(label).or_default().push(id);
                }
            }
        }
        let mut by_shape = vec![Vec::new(); running.shapes.len()];
        for (position, pod) in running.pods.iter().enumerate() {
            by_shape[pod.shape].push(position);
            for (key, value) in &pod.live.metadata.labels {
                if let Some(pods) = by_label.get_mut(&(key.as_str(), value.as_str())) {
                    pods.push(position);
                }
            }
        }
        Self { state, by_label, by_shape, repellents, counts }
    }

    pub fn constraint(&self, (shape, number): ConstraintId) -> &'a Constraint {
        &self.state.running.shapes[shape].constraints[number]
    }

    pub fn key_of(&self, group: Group) -> &'a str {
        let (Group::Selected(id) | Group::Bearers(id)) = group;
        &self.constraint(id).topology_key
    }

    pub fn is_in(&self, pod: &RunningPod, group: Group) -> bool {
        match group {
            Group::Bearers((shape, _)) => pod.shape == shape,
            Group::Selected(id) => {
                let (constraint, metadata) = (self.constraint(id), &pod.live.metadata);
                constraint.namespaces.as_ref().is_none_or(|listed| listed.contains(&metadata.namespace))
                    && constraint.selector.matches(&metadata.labels)
            }
        }
    }

    /// The anti-affinities of other pods that keep this one away.
    pub fn repelling(&self, pod: &'a RunningPod) -> Vec<ConstraintId> {
        let labels = pod.live.metadata.labels.iter().map(|(key, value)| Some((key.as_str(), value.as_str())));
        let candidates = labels.chain([None]).filter_map(|label| self.repellents.get(&label)).flatten();
        candidates.copied().filter(|&id| self.is_in(pod, Group::Selected(id))).collect()
    }

    pub fn domain_of(&self, host: usize, key: &str) -> Option<&'a str> {
        let metadata = self.state.hosts[host].metadata;
        if key == HOSTNAME { Some(&metadata.name) } else { metadata.label(key) }
    }

    /// Where a group's pods run now.
    pub fn counts(&self, group: Group) -> &Counts {
        self.counts[&group].get_or_init(|| {
            let pods = &self.state.running.pods;
            let candidates = match group {
                Group::Bearers((shape, _)) => self.by_shape[shape].clone(),
                Group::Selected(id) => match self.constraint(id).selector.fixed_label() {
                    Some(label) => self.by_label[&label].clone(),
                    None => (0..pods.len()).collect(),
                },
            };
            let members =
                candidates.into_iter().filter(|&pod| pods[pod].live.is_active() && self.is_in(&pods[pod], group));
            let mut counts = Counts::default();
            for domain in members.filter_map(|pod| self.domain_of(self.state.homes[pod]?, self.key_of(group))) {
                *counts.entry(domain.into()).or_default() += 1;
            }
            counts
        })
    }
}
