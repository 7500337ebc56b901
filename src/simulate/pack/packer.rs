//! Karpenter's provisioning loop, run on an empty cluster.
//!
//! Pods go in order of cpu, then memory, the largest first. Each joins the first node that some type can still hold it
//! on, or else starts one in the first pool that can. When a round ends, each planned node becomes its cheapest type,
//! and the pods that are left get another round.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::demand::{Attempt, Candidate, Demand};
use super::domains::Masks;
use super::offers::{Amounts, CPU, MEMORY, Offers, PODS, Purchase, SetId, TypeSets, fits};
use super::shelves::{Label, Rank, Search, Shelves};
use super::topology::{Barriers, Topology};
use crate::k8s::resource::Resource;
use crate::simulate::workload::Scheduler;

pub(super) struct Node<'a> {
    pub pool: usize,
    types: SetId,
    domains: Masks,
    barriers: Barriers,
    used: Amounts,
    /// The most of each resource that any of its types has left.
    headroom: Amounts,
    rank: Rank,
    /// `None` while it has no room for the pods that are being placed.
    shelf: Option<usize>,
    /// What it takes of the pool's limits. Until its type is chosen, Karpenter assumes the largest.
    charged: Amounts,
    /// `None` while it is only planned.
    pub purchase: Option<Purchase<'a>>,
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

pub(super) struct Packer<'s, 'a> {
    scheduler: &'s Scheduler<'a>,
    resources: &'s [Resource],
    sets: TypeSets,
    pub pools: Vec<PoolState<'a>>,
    pub nodes: Vec<Node<'a>>,
    /// How many of the nodes have launched.
    launched: usize,
    shelves: Shelves,
    /// The nodes without room for the cpu of the pods now being placed, by the cpu that they do have room for.
    parked: BinaryHeap<(i64, usize)>,
    least_memory: i64,
    pods_placed: i64,
}

/// The next pod of a workload.
struct Pod<'p> {
    workload: usize,
    requests: &'p [i64],
    attempt: &'p Attempt,
    /// The zones and the like that its neighbours leave it.
    open: Masks,
}

enum Destination {
    Node(usize),
    UnknownPool(usize),
}

impl<'s, 'a> Packer<'s, 'a> {
    pub fn new(scheduler: &'s Scheduler<'a>, resources: &'s [Resource], sets: TypeSets) -> Self {
        let pools = scheduler.templates.iter().map(|template| {
            let limits = template.pool.limits().iter();
            let (limited, remaining) =
                limits.filter_map(|(key, limit)| Some((key.value, limit.value()?.as_millis()))).unzip();
            PoolState { limited, remaining, is_static: template.pool.replicas().is_set(), ..PoolState::default() }
        });
        let (pools, (nodes, shelves, parked)) = (pools.collect(), Default::default());
        Self { scheduler, resources, sets, pools, nodes, launched: 0, shelves, parked, least_memory: 0, pods_placed: 0 }
    }

    fn offers(&mut self, pool: usize) -> (&mut Offers<'a>, &TypeSets) {
        let PoolState { offers, limited, .. } = &mut self.pools[pool];
        let build = || Offers::new(self.scheduler, &self.scheduler.templates[pool], self.resources, limited);
        (offers.get_or_insert_with(build), &self.sets)
    }

    /// The pool that one pod alone would get a node from, and that node, if the pool's types are known.
    pub fn home(&mut self, demand: &Demand) -> Option<super::Home<'a>> {
        let mut candidates = demand.attempts.iter().flat_map(|attempt| &attempt.steering.candidates);
        candidates.find_map(|&Candidate { pool, types, ref domains }| {
            let Some(types) = types else { return Some(super::Home { pool, purchase: None }) };
            let (offers, sets) = self.offers(pool);
            let (_, purchase) = offers.buy(sets.get(types), &demand.requests, domains.allows_spot())?;
            Some(super::Home { pool, purchase: Some(purchase) })
        })
    }

    /// A static pool keeps its number of nodes, of its cheapest type, whatever the pods need.
    pub fn add_static_nodes(&mut self, pool: usize, count: u64, domains: &Masks) {
        let Some(launch) = self.scheduler.templates[pool].launch() else { return };
        let types = self.sets.id(launch.types.clone());
        let nothing: Amounts = self.resources.iter().map(|_| 0).collect();
        for _ in 0..count {
            self.add_node(pool, types, domains.clone(), &nothing);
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
        self.launch(topology);
        loop {
            let placed = self.pods_placed;
            for &position in &queue {
                self.place_workload(position, &demands[position], topology, &mut outcomes[position]);
            }
            queue.retain(|&position| outcomes[position].pending > 0);
            // A pod that found no node is tried again for as long as others find one. Launching then settles the zones,
            // and gives back some of the limits.
            if self.pods_placed == placed || queue.is_empty() {
                if self.launched == self.nodes.len() {
                    return outcomes;
                }
                self.launch(topology);
            }
        }
    }

    /// Gives each planned node its cheapest type, and one zone.
    fn launch(&mut self, topology: &mut Topology) {
        for position in std::mem::replace(&mut self.launched, self.nodes.len())..self.nodes.len() {
            let was_open = self.unshelve(position);
            let node = &mut self.nodes[position];
            let PoolState { offers: Some(offers), remaining, is_unknown, .. } = &mut self.pools[node.pool] else {
                continue;
            };
            let Some((offer, purchase)) = offers.buy(self.sets.get(node.types), &node.used, node.domains.allows_spot())
            else {
                continue;
            };
            for ((remaining, charged), capacity) in remaining.iter_mut().zip(&node.charged).zip(&offer.capacity) {
                *remaining = remaining.saturating_add(charged - capacity);
            }
            *is_unknown |= offer.is_vague();
            node.headroom = offer.room.iter().zip(&node.used).map(|(room, used)| room.saturating_sub(*used)).collect();
            node.types = self.sets.id(self.sets.get(node.types).only(offer.instance));
            node.domains.settle(purchase.is_spot, position);
            node.rank = Rank { pods: 0, among_equals: 0, node: position };
            if was_open {
                self.parked.push((node.headroom[CPU], position));
            }
            node.purchase = Some(purchase);
        }
        topology.settle(|node| &self.nodes[node].domains);
    }

    /// Tells whether the node was on a shelf, or is new.
    fn unshelve(&mut self, position: usize) -> bool {
        let node = &mut self.nodes[position];
        let Some(shelf) = node.shelf.take() else { return node.used[PODS] == 0 };
        self.shelves.take(shelf, node.rank);
        true
    }

    fn shelve(&mut self, position: usize) -> usize {
        let node = &mut self.nodes[position];
        let label = Label { pool: node.pool, domains: node.domains.clone(), barriers: node.barriers };
        *node.shelf.insert(self.shelves.put(label, node.rank))
    }

    fn place_workload(&mut self, workload: usize, demand: &Demand, topology: &mut Topology, outcome: &mut Outcome) {
        while let Some(&(headroom, node)) = self.parked.peek()
            && headroom >= demand.requests[CPU]
        {
            self.parked.pop();
            self.shelve(node);
        }
        let mut searches: Vec<_> = demand.attempts.iter().map(|_| Search::default()).collect();
        while outcome.pending > 0 {
            outcome.held_by = None;
            let placed = demand.attempts.iter().zip(&mut searches).find_map(|(attempt, search)| {
                let open = topology.open_domains(workload, attempt);
                let pod = Pod { workload, requests: &demand.requests, attempt, open };
                let found = self.find_node(&pod, topology, search).map(Destination::Node);
                Some((found.or_else(|| self.start_node(&pod, topology, &mut outcome.held_by))?, pod))
            });
            match placed {
                None => return,
                Some((Destination::UnknownPool(pool), _)) => {
                    self.pools[pool].is_unknown = true;
                    outcome.pools.insert(pool);
                    outcome.pending = 0;
                }
                Some((Destination::Node(position), pod)) => {
                    if let Some(shelf) = self.add_pod(position, &pod, topology) {
                        for search in &mut searches {
                            search.note_arrival(shelf, self.nodes[position].rank);
                        }
                    }
                    outcome.pools.insert(self.nodes[position].pool);
                    outcome.pending -= 1;
                }
            }
        }
    }

    fn find_node(&mut self, pod: &Pod, topology: &Topology, search: &mut Search) -> Option<usize> {
        let Self { scheduler, nodes, pools, sets, shelves, .. } = self;
        let (steering, barriers) = (&pod.attempt.steering, topology.barriers(pod.workload, pod.attempt));
        let suits = |label: &Label| {
            let fits_both = |candidate: &Candidate| candidate.domains.and(&label.domains).meets(&pod.open);
            label.barriers & barriers == 0 && steering.on(label.pool).is_some_and(fits_both)
        };
        let accepts = |position: usize| {
            let node = &nodes[position];
            if !fits(pod.requests, &node.headroom) || !topology.allows_node(pod.workload, pod.attempt, position) {
                return false;
            }
            let allowed = steering.on(node.pool).and_then(|candidate| candidate.types);
            let Some((allowed, offers)) = allowed.zip(pools[node.pool].offers.as_mut()) else { return false };
            let types = sets.and(node.types, allowed);
            let needed: Amounts =
                node.used.iter().zip(pod.requests).map(|(used, more)| used.saturating_add(*more)).collect();
            let has_variety =
                |offers: &Offers| offers.has_variety(&scheduler.templates[node.pool], sets.get(types), &needed);
            offers.outline(types, sets).holds(&needed) && (node.purchase.is_some() || has_variety(offers))
        };
        shelves.first(search, suits, accepts)
    }

    fn start_node(&mut self, pod: &Pod, topology: &Topology, held_by: &mut Option<usize>) -> Option<Destination> {
        if !topology.allows_node(pod.workload, pod.attempt, self.nodes.len()) {
            return None;
        }
        for &Candidate { pool, types, ref domains } in &pod.attempt.steering.candidates {
            if !domains.meets(&pod.open) {
                continue;
            }
            let Some(types) = types else { return Some(Destination::UnknownPool(pool)) };
            let template = &self.scheduler.templates[pool];
            let (offers, sets) = self.offers(pool);
            if !offers.outline(types, sets).holds(pod.requests)
                || !offers.has_variety(template, sets.get(types), pod.requests)
            {
                continue;
            }
            match self.within_limits(pool, types, pod.requests) {
                Some(types) => {
                    return Some(Destination::Node(self.add_node(pool, types, domains.clone(), pod.requests)));
                }
                None => *held_by = held_by.or(Some(pool)),
            }
        }
        None
    }

    /// The types that the pool's limits still allow, if they can hold the pod.
    fn within_limits(&mut self, pool: usize, types: SetId, requests: &[i64]) -> Option<SetId> {
        let PoolState { offers: Some(offers), remaining, exhausted, is_static: false, .. } = &mut self.pools[pool]
        else {
            return None;
        };
        let largest = offers.outline(types, &self.sets);
        if fits(&largest.most_capacity, remaining) {
            return Some(types);
        }
        let mut allowed = self.sets.get(types).clone();
        for offer in offers.all.iter().filter(|offer| !fits(&offer.capacity, remaining)) {
            allowed.remove_type(offer.instance);
        }
        let template = &self.scheduler.templates[pool];
        if offers.holding(&allowed, requests).next().is_some() && offers.has_variety(template, &allowed, requests) {
            return Some(self.sets.id(allowed));
        }
        let mut beyond = offers.holding(self.sets.get(types), requests);
        *exhausted = beyond
            .find_map(|offer| offer.capacity.iter().zip(remaining.iter()).position(|(needed, left)| needed > left));
        None
    }

    fn add_node(&mut self, pool: usize, types: SetId, domains: Masks, first_pod: &[i64]) -> usize {
        let is_limited = !self.pools[pool].limited.is_empty();
        let (offers, sets) = self.offers(pool);
        let headroom = offers.outline(types, sets).most_room.clone();
        let charged = if is_limited { offers.most_capacity(sets.get(types), first_pod) } else { Amounts::new() };
        for (remaining, most) in self.pools[pool].remaining.iter_mut().zip(&charged) {
            *remaining = remaining.saturating_sub(*most);
        }
        let (used, node) = (self.resources.iter().map(|_| 0).collect(), self.nodes.len());
        let rank = Rank { pods: 0, among_equals: 0, node };
        self.nodes.push(Node {
            pool,
            types,
            domains,
            barriers: 0,
            used,
            headroom,
            rank,
            shelf: None,
            charged,
            purchase: None,
        });
        node
    }

    /// Gives the node's shelf, if it stays open to pods of this size.
    fn add_pod(&mut self, position: usize, pod: &Pod, topology: &mut Topology) -> Option<usize> {
        self.unshelve(position);
        self.pods_placed += 1;
        let node = &mut self.nodes[position];
        let candidate = pod.attempt.steering.on(node.pool)?;
        if node.purchase.is_none() {
            // A new node is added at the end of Karpenter's list.
            let among_equals = if node.rank.pods == 0 { self.pods_placed } else { -self.pods_placed };
            node.rank = Rank { pods: node.rank.pods + 1, among_equals, node: position };
        }
        node.types = self.sets.and(node.types, candidate.types?);
        node.domains = node.domains.and(&candidate.domains).and(&pod.open);
        node.barriers |= topology.record(pod.workload, pod.attempt, position, &mut node.domains);
        for (used, more) in node.used.iter_mut().zip(pod.requests) {
            *used = used.saturating_add(*more);
        }
        let outline = self.pools[node.pool].offers.as_mut()?.outline(node.types, &self.sets);
        node.headroom =
            outline.most_room.iter().zip(&node.used).map(|(room, used)| room.saturating_sub(*used)).collect();

        if node.headroom[PODS] < pod.requests[PODS] || node.headroom[MEMORY] < self.least_memory {
            return None;
        }
        if node.headroom[CPU] < pod.requests[CPU] {
            self.parked.push((node.headroom[CPU], position));
            return None;
        }
        Some(self.shelve(position))
    }
}
