//! Karpenter's provisioning loop, run on an empty cluster.
//!
//! Pods go in order of cpu, then memory, the largest first. Each joins the planned node with the fewest pods that
//! some type can still hold it on, or else starts one in the first pool that can. When a round ends, each node
//! becomes its cheapest type.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};
use std::ops::Bound::{Excluded, Unbounded};
use std::rc::Rc;

use super::demand::{Candidate, Demand, Steering};
use super::domains::Masks;
use super::offers::{Amounts, CPU, MEMORY, Offers, PODS, SetId, TypeSets, fits};
use super::topology::{Attempt, Topology};
use crate::k8s::resource::Resource;
use crate::simulate::workload::Scheduler;

pub(super) struct Node {
    pub pool: usize,
    types: SetId,
    domains: Masks,
    used: Amounts,
    /// The most of each resource that any of its types has left.
    headroom: Amounts,
    pods: u32,
    /// What it takes of the pool's limits. Until its type is chosen, Karpenter assumes the largest.
    charged: Amounts,
    pub price: Option<f64>,
}

#[derive(Default)]
pub(super) struct PoolState<'a> {
    offers: Option<Offers<'a>>,
    /// The keys of `limits`, and what is left of each.
    pub limited: Vec<&'a str>,
    remaining: Amounts,
    /// The position of the limit that last kept a node from being launched.
    pub exhausted: Option<usize>,
    is_static: bool,
    /// A pod went here, and the catalog cannot say how many nodes that takes.
    pub is_unknown: bool,
}

/// What became of a workload's pods.
#[derive(Clone, Default)]
pub(super) struct Outcome {
    pub pools: BTreeSet<usize>,
    pub pending: u64,
    /// The first pool that would have taken them but for its limits.
    pub held_by: Option<usize>,
}

/// A node's place in the order in which nodes are tried: its number of pods, then its position.
type Rank = (u32, usize);

/// How far one workload has got through the nodes. One that refused a pod for room refuses the next too.
#[derive(Default)]
struct Search {
    passed: Option<Rank>,
    /// Nodes that were passed and may yet take a pod, by their zones and the like, on which that depends.
    waiting: Vec<(Masks, VecDeque<usize>)>,
}

impl Search {
    fn wait(&mut self, domains: &Masks, node: usize) {
        match self.waiting.iter_mut().find(|(queued, _)| queued == domains) {
            Some((_, nodes)) => nodes.push_back(node),
            None => self.waiting.push((domains.clone(), VecDeque::from([node]))),
        }
    }
}

pub(super) struct Packer<'s, 'a> {
    scheduler: &'s Scheduler<'a>,
    resources: &'s [Resource],
    sets: TypeSets,
    pub pools: Vec<PoolState<'a>>,
    pub nodes: Vec<Node>,
    /// The nodes that have room for the cpu of the pods now being placed, and by their headroom those that do not.
    open: BTreeSet<Rank>,
    parked: BinaryHeap<(i64, usize)>,
    least_memory: i64,
}

impl<'s, 'a> Packer<'s, 'a> {
    pub fn new(scheduler: &'s Scheduler<'a>, resources: &'s [Resource], sets: TypeSets) -> Self {
        let pools = scheduler.templates.iter().map(|template| {
            let limits = template.pool.limits().iter();
            let (limited, remaining) =
                limits.filter_map(|(key, limit)| Some((key.value, limit.value()?.as_millis()))).unzip();
            PoolState { limited, remaining, is_static: template.pool.replicas().is_set(), ..PoolState::default() }
        });
        let (open, parked) = Default::default();
        Self { scheduler, resources, sets, pools: pools.collect(), nodes: Vec::new(), open, parked, least_memory: 0 }
    }

    fn offers(&mut self, pool: usize) -> (&mut Offers<'a>, &TypeSets) {
        let PoolState { offers, limited, .. } = &mut self.pools[pool];
        let build = || Offers::new(self.scheduler, &self.scheduler.templates[pool], self.resources, limited);
        (offers.get_or_insert_with(build), &self.sets)
    }

    /// The first pool that can hold one pod, and its cheapest type that does, if its types are known.
    pub fn home(&mut self, demand: &Demand) -> Option<super::Home<'a>> {
        demand.required.candidates.iter().find_map(|&Candidate { pool, types, .. }| {
            let Some(types) = types else { return Some(super::Home { pool, instance: None }) };
            let (offers, sets) = self.offers(pool);
            Some(super::Home { pool, instance: Some(offers.cheapest(sets.get(types), &demand.requests)?.instance) })
        })
    }

    /// A static pool keeps its number of nodes, of its cheapest type, whatever the pods need.
    pub fn add_static_nodes(&mut self, pool: usize, count: u64, domains: &Masks) {
        let Some(launch) = self.scheduler.templates[pool].launch() else { return };
        let types = self.sets.id(launch.types.clone());
        for _ in 0..count {
            self.add_node(pool, types, domains.clone());
        }
    }

    pub fn pack(&mut self, demands: &[Demand], topology: &mut Topology) -> Vec<Outcome> {
        let mut outcomes: Vec<_> =
            demands.iter().map(|demand| Outcome { pending: demand.replicas, ..Outcome::default() }).collect();
        let mut queue: Vec<_> = (0..demands.len()).collect();
        queue.sort_by_key(|&position| {
            let Demand { requests, workload, .. } = &demands[position];
            (Reverse((requests[CPU], requests[MEMORY])), &workload.object.id)
        });
        self.least_memory = demands.iter().map(|demand| demand.requests[MEMORY]).min().unwrap_or(0);
        self.launch(0);
        loop {
            let launched = self.nodes.len();
            for &position in &queue {
                self.place_workload(position, &demands[position], topology, &mut outcomes[position]);
            }
            // Choosing the types gives back some of the limits, so the pods that those held get another round.
            self.launch(launched);
            queue.retain(|&position| outcomes[position].pending > 0 && outcomes[position].held_by.is_some());
            if queue.is_empty() || self.nodes.len() == launched {
                return outcomes;
            }
        }
    }

    /// Gives each node from `first` on its cheapest type.
    fn launch(&mut self, first: usize) {
        for position in first..self.nodes.len() {
            let node = &mut self.nodes[position];
            let PoolState { offers: Some(offers), remaining, is_unknown, .. } = &mut self.pools[node.pool] else {
                continue;
            };
            let Some(offer) = offers.cheapest(self.sets.get(node.types), &node.used) else { continue };
            for ((remaining, charged), capacity) in remaining.iter_mut().zip(&node.charged).zip(&offer.capacity) {
                *remaining = remaining.saturating_add(charged - capacity);
            }
            *is_unknown |= offers.is_vague;
            node.price = offer.price;
            node.headroom = offer.room.iter().zip(&node.used).map(|(room, used)| room - used).collect();
            node.types = self.sets.id(self.sets.get(node.types).only(offer.instance));
        }
        self.open.clear();
        self.parked = self.nodes.iter().enumerate().map(|(position, node)| (node.headroom[CPU], position)).collect();
    }

    fn place_workload(&mut self, workload: usize, demand: &Demand, topology: &mut Topology, outcome: &mut Outcome) {
        while let Some(&(headroom, node)) = self.parked.peek()
            && headroom >= demand.requests[CPU]
        {
            self.parked.pop();
            self.open.insert((self.nodes[node].pods, node));
        }
        // Karpenter takes a preference for a requirement, and drops it only when the pod then fits nowhere.
        let mut attempts: Vec<(Attempt, &Rc<Steering>, Search)> = Vec::new();
        if demand.preferred.is_some() || topology.has_preferences(workload) {
            let steering = demand.preferred.as_ref().unwrap_or(&demand.required);
            attempts.push((Attempt { workload, heeds_preferences: true }, steering, Search::default()));
        }
        attempts.push((Attempt { workload, heeds_preferences: false }, &demand.required, Search::default()));

        while outcome.pending > 0 {
            outcome.held_by = None;
            let placed = attempts.iter_mut().find_map(|(attempt, steering, search)| {
                let open = topology.open_domains(*attempt, &steering.reach);
                let pod = Pod { requests: &demand.requests, steering, open, attempt: *attempt };
                match self.find_node(&pod, topology, search) {
                    Some(node) => Some((Destination::Node(node), pod)),
                    None => Some((self.start_node(&pod, &mut outcome.held_by)?, pod)),
                }
            });
            match placed {
                None => return,
                Some((Destination::UnknownPool(pool), _)) => {
                    self.pools[pool].is_unknown = true;
                    outcome.pools.insert(pool);
                    outcome.pending = 0;
                }
                Some((Destination::Node(position), pod)) => {
                    let is_open = self.add_pod(position, &pod, topology);
                    let node = &self.nodes[position];
                    for (.., search) in &mut attempts {
                        if is_open && search.passed >= Some((node.pods, position)) {
                            search.wait(&node.domains, position);
                        }
                    }
                    outcome.pools.insert(node.pool);
                    outcome.pending -= 1;
                }
            }
        }
    }

    fn find_node(&mut self, pod: &Pod, topology: &Topology, search: &mut Search) -> Option<usize> {
        let Self { nodes, pools, sets, open, .. } = self;
        // The values that the node would have left, if it has room for the pod.
        let mut remaining_domains = |position: usize| {
            let node = &nodes[position];
            if !fits(pod.requests, &node.headroom) || !topology.allows_node(pod.attempt, position) {
                return None;
            }
            let candidate = pod.steering.on(node.pool).filter(|candidate| candidate.domains.meets(&node.domains))?;
            let types = sets.and(node.types, candidate.types?);
            let needed: Amounts =
                node.used.iter().zip(pod.requests).map(|(used, more)| used.saturating_add(*more)).collect();
            let has_room = pools[node.pool].offers.as_mut()?.outline(types, sets).holds(&needed);
            has_room.then(|| candidate.domains.and(&node.domains))
        };
        for (_, waiting) in search.waiting.iter_mut().filter(|(domains, _)| domains.meets(&pod.open)) {
            while let Some(position) = waiting.pop_front() {
                if remaining_domains(position).is_some_and(|domains| domains.meets(&pod.open)) {
                    return Some(position);
                }
            }
        }
        for &(pods, position) in open.range((search.passed.map_or(Unbounded, Excluded), Unbounded)) {
            search.passed = Some((pods, position));
            match remaining_domains(position) {
                Some(domains) if domains.meets(&pod.open) => return Some(position),
                Some(domains) => search.wait(&domains, position),
                None => {}
            }
        }
        None
    }

    fn start_node(&mut self, pod: &Pod, held_by: &mut Option<usize>) -> Option<Destination> {
        for &Candidate { pool, types, ref domains } in &pod.steering.candidates {
            if !domains.meets(&pod.open) {
                continue;
            }
            let Some(types) = types else { return Some(Destination::UnknownPool(pool)) };
            let (offers, sets) = self.offers(pool);
            if !offers.outline(types, sets).holds(pod.requests) {
                continue;
            }
            match self.within_limits(pool, types, pod.requests) {
                Some(types) => return Some(Destination::Node(self.add_node(pool, types, domains.clone()))),
                None => *held_by = held_by.or(Some(pool)),
            }
        }
        None
    }

    /// The types that the pool's limits still allow, if one of them holds the pod.
    fn within_limits(&mut self, pool: usize, types: SetId, requests: &[i64]) -> Option<SetId> {
        let PoolState { offers: Some(offers), remaining, exhausted, is_static: false, .. } = &mut self.pools[pool]
        else {
            return None;
        };
        if fits(&offers.outline(types, &self.sets).most_capacity, remaining) {
            return Some(types);
        }
        let mut allowed = self.sets.get(types).clone();
        for offer in offers.all.iter().filter(|offer| !fits(&offer.capacity, remaining)) {
            allowed.remove_type(offer.instance);
        }
        if offers.cheapest(&allowed, requests).is_some() {
            return Some(self.sets.id(allowed));
        }
        let smallest = offers.cheapest(self.sets.get(types), requests)?;
        *exhausted = smallest.capacity.iter().zip(remaining.iter()).position(|(needed, left)| needed > left);
        None
    }

    fn add_node(&mut self, pool: usize, types: SetId, domains: Masks) -> usize {
        let (offers, sets) = self.offers(pool);
        let outline = offers.outline(types, sets);
        for (remaining, most) in self.pools[pool].remaining.iter_mut().zip(&outline.most_capacity) {
            *remaining = remaining.saturating_sub(*most);
        }
        let (headroom, charged) = (outline.most_room.clone(), outline.most_capacity.clone());
        let used = self.resources.iter().map(|_| 0).collect();
        self.nodes.push(Node { pool, types, domains, used, headroom, pods: 0, charged, price: None });
        self.nodes.len() - 1
    }

    /// Whether the node stays open to pods of this size.
    fn add_pod(&mut self, position: usize, pod: &Pod, topology: &mut Topology) -> bool {
        let node = &mut self.nodes[position];
        let Some(candidate) = pod.steering.on(node.pool) else { return false };
        let (Some(types), Some(offers)) = (candidate.types, &mut self.pools[node.pool].offers) else { return false };
        self.open.remove(&(node.pods, position));
        node.pods += 1;
        node.types = self.sets.and(node.types, types);
        node.domains = node.domains.and(&candidate.domains).and(&pod.open);
        topology.record(pod.attempt, position, &mut node.domains);
        for (used, more) in node.used.iter_mut().zip(pod.requests) {
            *used = used.saturating_add(*more);
        }
        let outline = offers.outline(node.types, &self.sets);
        node.headroom = outline.most_room.iter().zip(&node.used).map(|(room, used)| room - used).collect();

        if node.headroom[PODS] < pod.requests[PODS] || node.headroom[MEMORY] < self.least_memory {
            return false;
        }
        if node.headroom[CPU] < pod.requests[CPU] {
            self.parked.push((node.headroom[CPU], position));
            return false;
        }
        self.open.insert((node.pods, position))
    }
}

/// The next pod of a workload.
struct Pod<'p> {
    requests: &'p [i64],
    steering: &'p Steering,
    /// The zones and the like that its spread leaves it.
    open: Masks,
    attempt: Attempt,
}

enum Destination {
    Node(usize),
    UnknownPool(usize),
}
