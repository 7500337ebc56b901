//! Spread constraints and anti-affinity: which pods are counted together, and how many each node or zone has.

use rustc_hash::FxHashMap;

use super::domains::{Domains, Masks, members};
use crate::model::{LabelSelector, Workload};
use crate::simulate::label_index::LabelIndex;
use crate::simulate::workload::HOSTNAME;

/// The pods that one selector picks, counted over one key.
struct Group {
    /// A position in [`Domains`]. `None` counts by node.
    key: Option<usize>,
    counts: FxHashMap<usize, u32>,
}

impl Group {
    fn count(&self, domain: usize) -> u32 {
        self.counts.get(&domain).copied().unwrap_or(0)
    }
}

#[derive(Clone, Copy)]
struct Constraint {
    group: usize,
    /// How far the group's count where the pod goes may be above its lowest. `None` for anti-affinity.
    max_skew: Option<u32>,
    is_preference: bool,
}

#[derive(Clone, Default)]
struct Member {
    constraints: Vec<Constraint>,
    counted_in: Vec<usize>,
}

pub(super) struct Topology {
    groups: Vec<Group>,
    /// By the position of the workload.
    members: Vec<Member>,
}

/// One workload, with or without the constraints that it only prefers.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub workload: usize,
    pub heeds_preferences: bool,
}

impl Topology {
    pub fn new<'a>(workloads: &[Workload<'a>], domains: &Domains) -> Self {
        let index = LabelIndex::new(workloads.to_vec());
        let mut topology = Self { groups: Vec::new(), members: vec![Member::default(); workloads.len()] };
        let mut known = FxHashMap::default();
        let mut repellers = FxHashMap::default();
        for (position, workload) in workloads.iter().enumerate() {
            let namespace = workload.object.id.namespace.as_deref();
            for (key, selector, max_skew, is_preference) in written_constraints(*workload) {
                let key = match domains.position(key) {
                    None if key != HOSTNAME => continue,
                    position => position,
                };
                let identity = (namespace, key, selector.node().map(|node| node.to_json().to_string()));
                let (group, picked) = known.entry(identity).or_insert_with(|| {
                    let picked = index.select(namespace, selector);
                    (topology.add_group(key, &picked), picked)
                });
                topology.members[position].constraints.push(Constraint { group: *group, max_skew, is_preference });

                // Required anti-affinity also keeps the pods that it names away from the pod that has it.
                if max_skew.is_none() && !is_preference && *picked != [position] {
                    let inverse = *repellers.entry(*group).or_insert_with(|| {
                        let group = topology.add_group(key, &[]);
                        for &other in picked.iter() {
                            topology.members[other].constraints.push(Constraint { group, max_skew, is_preference });
                        }
                        group
                    });
                    topology.members[position].counted_in.push(inverse);
                }
            }
        }
        topology
    }

    fn add_group(&mut self, key: Option<usize>, workloads: &[usize]) -> usize {
        for &workload in workloads {
            self.members[workload].counted_in.push(self.groups.len());
        }
        self.groups.push(Group { key, counts: FxHashMap::default() });
        self.groups.len() - 1
    }

    pub fn has_preferences(&self, workload: usize) -> bool {
        self.members[workload].constraints.iter().any(|constraint| constraint.is_preference)
    }

    fn constraints(&self, attempt: Attempt) -> impl Iterator<Item = &Constraint> {
        let all = self.members[attempt.workload].constraints.iter();
        all.filter(move |constraint| attempt.heeds_preferences || !constraint.is_preference)
    }

    /// Whether one more pod can go where its group has `count`, when the emptiest place has `lowest`.
    fn allows(&self, attempt: Attempt, constraint: &Constraint, count: u32, lowest: u32) -> bool {
        let itself = u32::from(self.members[attempt.workload].counted_in.contains(&constraint.group));
        constraint.max_skew.map_or(count == 0, |skew| count + itself - lowest <= skew)
    }

    pub fn allows_node(&self, attempt: Attempt, node: usize) -> bool {
        self.constraints(attempt).all(|constraint| {
            let group = &self.groups[constraint.group];
            group.key.is_some() || self.allows(attempt, constraint, group.count(node), 0)
        })
    }

    /// Which of the values that the workload can reach are open to its next pod.
    pub fn open_domains(&self, attempt: Attempt, reach: &Masks) -> Masks {
        let mut open = reach.clone();
        for constraint in self.constraints(attempt) {
            let group = &self.groups[constraint.group];
            let Some(key) = group.key else { continue };
            let lowest = members(reach.0[key]).map(|domain| group.count(domain)).min().unwrap_or(0);
            for domain in members(reach.0[key]) {
                if !self.allows(attempt, constraint, group.count(domain), lowest) {
                    open.0[key] &= !(1 << domain);
                }
            }
        }
        open
    }

    /// Counts a pod on a node, which a constraint pins to the emptiest of the values that it has left.
    pub fn record(&mut self, attempt: Attempt, node: usize, domains: &mut Masks) {
        for constraint in self.constraints(attempt) {
            let group = &self.groups[constraint.group];
            if let Some(key) = group.key
                && let Some(emptiest) = members(domains.0[key]).min_by_key(|&domain| group.count(domain))
            {
                domains.0[key] = 1 << emptiest;
            }
        }
        for &group in &self.members[attempt.workload].counted_in {
            let group = &mut self.groups[group];
            let place = match group.key.map(|key| domains.0[key]) {
                None => node,
                Some(mask) if mask.is_power_of_two() => mask.trailing_zeros() as usize,
                Some(_) => continue,
            };
            *group.counts.entry(place).or_default() += 1;
        }
    }
}

/// Each as its topology key, its selector, its skew, and whether it is only preferred.
fn written_constraints(workload: Workload<'_>) -> Vec<(&str, LabelSelector<'_>, Option<u32>, bool)> {
    let (pod, mut all) = (workload.pod(), Vec::new());
    for spread in pod.spreads().iter() {
        let skew = spread.max_skew().value().and_then(|skew| u32::try_from(skew).ok()).unwrap_or(1).max(1);
        all.extend(spread.topology_key().value().map(|key| (key, spread.selector(), Some(skew), !spread.is_binding())));
    }
    let required = pod.affinity().pod_anti_affinity().iter().map(|term| (term, false));
    let preferred = pod.affinity().preferred_anti_affinity().iter().map(|weighted| (weighted.term(), true));
    for (term, is_preference) in required.chain(preferred) {
        all.extend(term.topology_key().value().map(|key| (key, term.selector(), None, is_preference)));
    }
    all
}
