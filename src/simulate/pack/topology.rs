//! Spreads, affinity, anti-affinity and host ports: which pods are counted together, and how many each node or zone has.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::demand::{Attempt, Demand};
use super::domains::{Domains, Mask, Masks, members};
use super::wishes::{Rule, Wish};
use crate::simulate::label_index::LabelIndex;
use crate::simulate::workload::HOSTNAME;

/// Each bit stands for a group that keeps many workloads off a node. Their pods need not look at each such node.
pub(super) type Barriers = u8;

/// So many workloads must keep away from a group for it to get a bit of [`Barriers`].
const MANY: usize = 16;

/// The pods that one selector picks, counted over one key.
struct Group {
    /// A position in [`Domains`]. `None` counts by node.
    key: Option<usize>,
    /// Anti-affinity takes a pod to be in every zone that its planned node may get.
    counts_all_open: bool,
    barrier: Barriers,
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
    rule: Rule,
    /// Its position among the pod's wishes. One that is required comes after all that may be given up.
    position: usize,
    counts_itself: bool,
}

impl Constraint {
    fn keeping_off(group: usize) -> Self {
        Self { group, rule: Rule::Apart, position: usize::MAX, counts_itself: false }
    }
}

#[derive(Clone, Default)]
struct Member {
    constraints: Vec<Constraint>,
    counted_in: Vec<usize>,
}

/// A pod on a planned node whose value for the group's key was still open.
struct Provisional {
    group: usize,
    node: usize,
    counted: Mask,
}

pub(super) struct Topology {
    groups: Vec<Group>,
    /// By the position of the workload.
    members: Vec<Member>,
    /// The values that any pool offers. A spread counts them all, even those of a pool that the pod cannot use.
    universe: Masks,
    provisional: Vec<Provisional>,
}

impl Topology {
    pub fn new(demands: &[Demand], domains: &Domains, universe: Masks) -> Self {
        let members = vec![Member::default(); demands.len()];
        let mut topology = Self { groups: Vec::new(), members, universe, provisional: Vec::new() };
        topology.add_wishes(demands, domains);
        topology.add_host_ports(demands);
        topology.choose_barriers();
        topology
    }

    fn add_wishes(&mut self, demands: &[Demand], domains: &Domains) {
        let index = LabelIndex::new(demands.iter().map(|demand| demand.workload).collect());
        let (mut known, mut inverses) = (FxHashMap::default(), FxHashMap::default());
        for (workload, demand) in demands.iter().enumerate() {
            for (position, wish) in demand.wishes.iter().enumerate() {
                let key = match domains.position(wish.key) {
                    None if wish.key != HOSTNAME => continue,
                    key => key,
                };
                let (namespaces, is_apart) = (namespaces(demand, wish), wish.rule == Rule::Apart);
                let selector = wish.selector.node().map(|node| node.to_json().to_string());
                let (group, picked) = known.entry((namespaces.clone(), key, selector, is_apart)).or_insert_with(|| {
                    let mut picked: Vec<_> =
                        namespaces.iter().flat_map(|namespace| index.select(*namespace, wish.selector)).collect();
                    picked.sort_unstable();
                    picked.dedup();
                    (self.add_group(key, is_apart, &picked), picked)
                });
                // The pods that it wants to be near are not in the inputs, so nothing is known of where they are.
                if wish.rule == Rule::Near && picked.is_empty() {
                    continue;
                }
                let counts_itself = picked.binary_search(&workload).is_ok();
                self.members[workload].constraints.push(Constraint {
                    group: *group,
                    rule: wish.rule,
                    position,
                    counts_itself,
                });

                // Required anti-affinity also keeps the pods that it names away from the pod that has it.
                if is_apart && wish.is_required && *picked != [workload] {
                    let inverse = *inverses.entry(*group).or_insert_with(|| {
                        let inverse = self.add_group(key, true, &[]);
                        for &other in picked.iter() {
                            self.members[other].constraints.push(Constraint::keeping_off(inverse));
                        }
                        inverse
                    });
                    self.members[workload].counted_in.push(inverse);
                }
            }
        }
    }

    fn add_host_ports(&mut self, demands: &[Demand]) {
        let mut by_port = FxHashMap::default();
        for (workload, demand) in demands.iter().enumerate() {
            for port in demand.workload.pod().host_ports() {
                let group = *by_port.entry(port).or_insert_with(|| self.add_group(None, true, &[]));
                self.members[workload].counted_in.push(group);
                self.members[workload].constraints.push(Constraint::keeping_off(group));
            }
        }
    }

    fn choose_barriers(&mut self) {
        let mut kept_off = vec![0; self.groups.len()];
        for constraint in self.members.iter().flat_map(|member| &member.constraints) {
            kept_off[constraint.group] += usize::from(constraint.rule == Rule::Apart);
        }
        let is_barrier = |&group: &usize| kept_off[group] >= MANY && self.groups[group].key.is_none();
        let mut barriers: Vec<_> = (0..self.groups.len()).filter(is_barrier).collect();
        barriers.sort_by_key(|&group| Reverse(kept_off[group]));
        for (bit, group) in (0..Barriers::BITS).zip(barriers) {
            self.groups[group].barrier = 1 << bit;
        }
    }

    fn add_group(&mut self, key: Option<usize>, counts_all_open: bool, workloads: &[usize]) -> usize {
        for &workload in workloads {
            self.members[workload].counted_in.push(self.groups.len());
        }
        self.groups.push(Group { key, counts_all_open, barrier: 0, counts: FxHashMap::default() });
        self.groups.len() - 1
    }

    fn constraints(&self, workload: usize, attempt: &Attempt) -> impl Iterator<Item = (&Constraint, &Group)> {
        let (all, given_up) = (self.members[workload].constraints.iter(), attempt.given_up);
        all.filter(move |it| it.position >= given_up).map(|constraint| (constraint, &self.groups[constraint.group]))
    }

    /// Those that keep this workload off a node.
    pub fn barriers(&self, workload: usize, attempt: &Attempt) -> Barriers {
        let apart = self.constraints(workload, attempt).filter(|(constraint, _)| constraint.rule == Rule::Apart);
        apart.fold(0, |all, (_, group)| all | group.barrier)
    }

    /// `node` may be one that is not planned yet.
    pub fn allows_node(&self, workload: usize, attempt: &Attempt, node: usize) -> bool {
        self.constraints(workload, attempt).filter(|(_, group)| group.key.is_none()).all(|(constraint, group)| {
            match constraint.rule {
                Rule::Spread { max_skew, .. } => group.count(node) + u32::from(constraint.counts_itself) <= max_skew,
                Rule::Near => group.count(node) > 0 || constraint.counts_itself && group.counts.is_empty(),
                Rule::Apart => group.count(node) == 0,
            }
        })
    }

    /// The values that are open to the workload's next pod.
    pub fn open_domains(&self, workload: usize, attempt: &Attempt) -> Masks {
        let mut open = Masks(self.universe.0.iter().map(|_| Mask::MAX).collect());
        for (constraint, group) in self.constraints(workload, attempt) {
            let Some(key) = group.key else { continue };
            let honors_taints = matches!(constraint.rule, Rule::Spread { honors_taints: true, .. });
            let offered = if honors_taints { &attempt.steering.tolerated } else { &self.universe };
            let eligible = offered.0[key] & attempt.steering.required.0[key];
            let with_count = |is_fine: &dyn Fn(u32) -> bool| -> Mask {
                members(eligible).filter(|&domain| is_fine(group.count(domain))).map(|domain| 1 << domain).sum()
            };
            open.0[key] &= match constraint.rule {
                Rule::Spread { max_skew, min_domains, .. } => {
                    let lowest = members(eligible).map(|domain| group.count(domain)).min();
                    let lowest = lowest.filter(|_| eligible.count_ones() >= min_domains).unwrap_or(0);
                    with_count(&|count| count + u32::from(constraint.counts_itself) - lowest <= max_skew)
                }
                Rule::Near => match with_count(&|count| count > 0) {
                    0 if constraint.counts_itself => eligible,
                    occupied => occupied,
                },
                Rule::Apart => with_count(&|count| count == 0),
            };
        }
        open
    }

    /// Counts a pod on a node, and gives the barriers that it raises there. A spread, or the first of some pods that
    /// keep together, pins the node to the emptiest of the values that it has left.
    pub fn record(&mut self, workload: usize, attempt: &Attempt, node: usize, domains: &mut Masks) -> Barriers {
        for (constraint, group) in self.constraints(workload, attempt) {
            if let Some(key) = group.key
                && let Some(emptiest) = members(domains.0[key]).min_by_key(|&domain| group.count(domain))
                && (matches!(constraint.rule, Rule::Spread { .. })
                    || constraint.rule == Rule::Near && group.count(emptiest) == 0)
            {
                domains.0[key] = 1 << emptiest;
            }
        }
        let mut raised = 0;
        for &position in &self.members[workload].counted_in {
            let group = &mut self.groups[position];
            let Some(open) = group.key.map(|key| domains.0[key]) else {
                *group.counts.entry(node).or_default() += 1;
                raised |= group.barrier;
                continue;
            };
            let counted = if open.is_power_of_two() || group.counts_all_open { open } else { 0 };
            for domain in members(counted) {
                *group.counts.entry(domain).or_default() += 1;
            }
            if !open.is_power_of_two() {
                self.provisional.push(Provisional { group: position, node, counted });
            }
        }
        raised
    }

    /// Counts each pod where it really is, once the planned nodes have launched.
    pub fn settle<'n>(&mut self, domains_of: impl Fn(usize) -> &'n Masks) {
        for Provisional { group, node, counted } in self.provisional.drain(..) {
            let Group { key: Some(key), counts, .. } = &mut self.groups[group] else { continue };
            for domain in members(counted) {
                counts.entry(domain).and_modify(|count| *count -= 1);
            }
            *counts.entry(domains_of(node).0[*key].trailing_zeros() as usize).or_default() += 1;
        }
    }
}

/// Where the pods that a wish picks are looked for. `None` is anywhere.
fn namespaces<'a>(demand: &Demand<'a>, wish: &Wish<'a>) -> Vec<Option<&'a str>> {
    match wish.term {
        Some(term) if !term.namespace_selector().is_unset() => vec![None],
        Some(term) if !term.namespaces().is_blank() => {
            term.namespaces().values().map(|name| Some(name.value)).collect()
        }
        _ => vec![demand.workload.object.id.namespace.as_deref()],
    }
}
