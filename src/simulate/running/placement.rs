//! Karpenter's scheduling of some pods in a running cluster: on a node that exists, on one that is planned, or on a new one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::launches::Offer;
use super::state::State;
use super::topology::{Counts, Group, Topology};
use crate::facts::catalog::header;
use crate::k8s::provider::canonical_key;
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::model::live::Selector;
use crate::model::running::{Amounts, RunningPod, Tie};
use crate::simulate::workload::HOSTNAME;
use crate::yaml::Text;

const REMEMBERED_HOSTS: usize = 32;

/// What all the trials in one cluster share.
pub(super) struct Placer<'t, 'a> {
    pub state: &'t State<'t, 'a>,
    topology: Topology<'t, 'a>,
    /// The initialized hosts that have room for one more pod of any size, with their free millicores.
    open_hosts: Vec<(usize, i64)>,
    /// For each shape, the first few of them that it selects and has room on, by their rank among them.
    roomy: Vec<OnceLock<Vec<usize>>>,
    /// For each shape and pool, what it can launch for one such pod.
    offers: Vec<Mutex<FxHashMap<usize, Vec<Offer<'a>>>>>,
    domains: FxHashMap<(usize, &'a str), BTreeSet<&'a str>>,
}

impl<'t, 'a> Placer<'t, 'a> {
    pub fn new(state: &'t State<'t, 'a>) -> Self {
        let is_open = |(_, host): &(usize, &super::Host)| {
            host.is_initialized() && !host.is_deleting() && host.requested.get("pods") < host.allocatable.get("pods")
        };
        let free = |host: &super::Host| (host.allocatable.get("cpu") - host.requested.get("cpu")).as_millis();
        let constraints = state.running.shapes.iter().flat_map(|shape| &shape.constraints);
        let keys: BTreeSet<_> = constraints.map(|it| it.topology_key.as_str()).chain([header::ZONE]).collect();
        let pools = 0..state.scheduler.templates.len();
        Self {
            state,
            topology: Topology::new(state),
            open_hosts: state.hosts.iter().enumerate().filter(is_open).map(|(at, host)| (at, free(host))).collect(),
            roomy: state.demands.iter().map(|_| OnceLock::new()).collect(),
            offers: state.demands.iter().map(|_| Mutex::default()).collect(),
            domains: pools
                .flat_map(|pool| keys.iter().map(move |&key| ((pool, key), state.domains(pool, key))))
                .collect(),
        }
    }

    /// The hosts that the pod selects and has room on. Most pods take one of the first, so only those are remembered.
    fn roomy<'p>(&'p self, pod: &'a RunningPod) -> impl Iterator<Item = usize> + use<'p, 't, 'a> {
        let demand = &self.state.demands[pod.shape];
        let cpu = demand.requests.get("cpu").as_millis();
        let suits = move |&rank: &usize| {
            let (position, free) = self.open_hosts[rank];
            let host = &self.state.hosts[position];
            let mut taints = host.node.iter().flat_map(|node| &node.spec.taints);
            free >= cpu
                && demand.pod.selects(|key| host.metadata.label(key))
                && host.allocatable.holds(&host.requested, &demand.requests)
                && taints.all(|taint| taint.effect == "PreferNoSchedule" || pod.live.tolerates(taint))
        };
        let all = self.open_hosts.len();
        let first = self.roomy[pod.shape].get_or_init(|| (0..all).filter(suits).take(REMEMBERED_HOSTS).collect());
        let rest = first.get(REMEMBERED_HOSTS - 1).map_or(all, |last| last + 1)..all;
        first.iter().copied().chain(rest.filter(suits)).map(|rank| self.open_hosts[rank].0)
    }

    fn offers(&self, pool: usize, shape: usize) -> Vec<Offer<'a>> {
        let mut known = self.offers[shape].lock().unwrap_or_else(PoisonError::into_inner);
        let fitting = || {
            let (mut offers, requests) =
                (self.state.offers(pool, shape), by_resource(&self.state.demands[shape].requests));
            offers.retain(|&offer| self.state.has_room(pool, offer, &requests));
            offers
        };
        known.entry(pool).or_insert_with(fitting).clone()
    }
}

fn by_resource(amounts: &Amounts) -> Vec<(Resource, Quantity)> {
    amounts.0.iter().map(|(name, amount)| (Resource::named(name), *amount)).collect()
}

/// A node that the trial would launch.
#[derive(Clone)]
pub(super) struct NewNode<'a> {
    pub pool: usize,
    pub offers: Vec<Offer<'a>>,
    requests: Amounts,
    shapes: Vec<usize>,
    /// The topology labels that its pods have settled.
    labels: BTreeMap<&'a str, Text>,
}

/// Why no new node takes a pod, from the least to the most that was met.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Obstacle<'a> {
    NoPool,
    Volume,
    Topology(&'a str),
    /// A pool, with the resource and the amount of its limit.
    Limit(usize, &'a str, Quantity),
}

#[derive(Clone, Copy)]
enum Spot {
    Host(usize),
    New(usize),
}

/// One attempt, which changes nothing.
pub(super) struct Trial<'p, 't, 'a> {
    placer: &'p Placer<'t, 'a>,
    /// The hosts whose pods are taken off, and those that go anyway.
    drained: &'p [usize],
    closed: &'p FxHashSet<usize>,
    added: FxHashMap<usize, (Amounts, Vec<usize>)>,
    placed: Vec<(&'a RunningPod, Spot)>,
    /// For each group that has been asked about, what the trial adds to its counts, and how many of `placed` that covers.
    shifts: FxHashMap<Group, (Counts, usize)>,
    pub new_nodes: Vec<NewNode<'a>>,
}

/// What one pod's constraints leave it of each topology key.
struct Allowed<'a> {
    key: &'a str,
    group: Group,
    /// The count of a domain must lie in this range.
    counts: std::ops::RangeInclusive<i64>,
}

impl<'p, 't, 'a> Trial<'p, 't, 'a> {
    pub fn new(placer: &'p Placer<'t, 'a>, drained: &'p [usize], closed: &'p FxHashSet<usize>) -> Self {
        let (added, shifts) = (FxHashMap::default(), FxHashMap::default());
        Self { placer, drained, closed, added, placed: Vec::new(), shifts, new_nodes: Vec::new() }
    }

    /// Karpenter takes a preference for a requirement, and drops it only if the pod then fits nowhere.
    pub fn place(&mut self, pod: &'a RunningPod) -> Result<(), Obstacle<'a>> {
        let constraints = &self.placer.state.running.shapes[pod.shape].constraints;
        if constraints.iter().any(|constraint| !constraint.is_required) && self.place_with(pod, true).is_ok() {
            return Ok(());
        }
        self.place_with(pod, false)
    }

    fn place_with(&mut self, pod: &'a RunningPod, heeds_preferences: bool) -> Result<(), Obstacle<'a>> {
        let allowed = self.allowed(pod, heeds_preferences);
        if self.onto_hosts(pod, &allowed, self.placer.roomy(pod)).is_some() {
            return Ok(());
        }
        self.onto_new_node(pod, &allowed)
    }

    /// The first of `hosts` that takes the pod, by its requirements alone.
    pub fn place_on(&mut self, pod: &'a RunningPod, hosts: impl Iterator<Item = usize>) -> Option<usize> {
        let allowed = self.allowed(pod, false);
        self.onto_hosts(pod, &allowed, hosts)
    }

    pub fn place_on_running_node(&mut self, pod: &'a RunningPod) -> Option<usize> {
        self.place_on(pod, self.placer.roomy(pod))
    }

    /// The pool that would launch a node for the pod alone. Nothing is placed.
    pub fn pool_for(&mut self, pod: &'a RunningPod) -> Result<usize, Obstacle<'a>> {
        let allowed = self.allowed(pod, false);
        self.new_node_for(pod, &allowed).map(|node| node.pool)
    }

    fn domain_at(&self, spot: Spot, key: &str) -> Option<Text> {
        match spot {
            Spot::Host(host) => self.placer.topology.domain_of(host, key).map(Text::from),
            Spot::New(node) if key == HOSTNAME => Some(format!("new node {node}").into()),
            Spot::New(node) => self.new_nodes.get(node)?.labels.get(key).cloned(),
        }
    }

    /// Brings a group's shift up to date with the pods that were taken off and placed.
    fn catch_up(&mut self, group: Group) {
        let (topology, state) = (&self.placer.topology, self.placer.state);
        let key = topology.key_of(group);
        let (mut shift, seen) = self.shifts.remove(&group).unwrap_or_else(|| {
            let mut shift = Counts::default();
            for &host in self.drained {
                let pods = state.hosts[host].pods.iter().map(|&pod| &state.running.pods[pod]);
                let leaving = pods.filter(|pod| pod.live.is_active() && topology.is_in(pod, group)).count() as i64;
                if let Some(domain) = topology.domain_of(host, key) {
                    *shift.entry(domain.into()).or_default() -= leaving;
                }
            }
            (shift, 0)
        });
        let members = self.placed[seen..].iter().filter(|(pod, _)| topology.is_in(pod, group));
        for domain in members.filter_map(|(_, spot)| self.domain_at(*spot, key)) {
            *shift.entry(domain).or_default() += 1;
        }
        self.shifts.insert(group, (shift, self.placed.len()));
    }

    fn count(&self, group: Group, domain: &str) -> i64 {
        let of = |counts: &Counts| counts.get(domain).copied().unwrap_or(0);
        of(self.placer.topology.counts(group)) + of(&self.shifts[&group].0)
    }

    fn allowed(&mut self, pod: &'a RunningPod, heeds_preferences: bool) -> Vec<Allowed<'a>> {
        let (topology, state) = (&self.placer.topology, self.placer.state);
        let mut allowed = Vec::new();
        for (number, constraint) in state.running.shapes[pod.shape].constraints.iter().enumerate() {
            if !constraint.is_required && !heeds_preferences {
                continue;
            }
            let (group, key) = (Group::Selected((pod.shape, number)), constraint.topology_key.as_str());
            self.catch_up(group);
            let itself = i64::from(topology.is_in(pod, group));
            let counts = match constraint.tie {
                Tie::Apart => 0..=0,
                Tie::Near => {
                    let all: i64 = topology.counts(group).values().chain(self.shifts[&group].0.values()).sum();
                    // The first of a group that selects itself may go anywhere.
                    i64::from(all > 0 || itself == 0)..=i64::MAX
                }
                Tie::Spread { max_skew, min_domains } => {
                    0..=self.least_count(pod, group, min_domains) + max_skew - itself
                }
            };
            allowed.push(Allowed { key, group, counts });
        }
        for group in topology.repelling(pod).into_iter().map(Group::Bearers) {
            self.catch_up(group);
            allowed.push(Allowed { key: topology.key_of(group), group, counts: 0..=0 });
        }
        allowed
    }

    /// The count of the emptiest domain that the pod could go to. A new node is always an empty one for its host name.
    fn least_count(&self, pod: &RunningPod, group: Group, min_domains: usize) -> i64 {
        let (state, key) = (self.placer.state, self.placer.topology.key_of(group));
        let of_pools = (0..state.scheduler.templates.len()).filter(|_| key != HOSTNAME);
        let in_use = self.placer.topology.counts(group).keys().map(Text::as_str).filter(|_| key != HOSTNAME);
        let mut domains: BTreeSet<_> =
            of_pools.flat_map(|pool| self.placer.domains[&(pool, key)].iter().copied()).chain(in_use).collect();
        domains.retain(|domain| state.demands[pod.shape].pod.allows(key, domain));
        let least = domains.iter().map(|domain| self.count(group, domain)).min();
        least.filter(|_| domains.len() >= min_domains).unwrap_or(0)
    }

    fn admits(&self, allowed: &Allowed, domain: Option<&str>) -> bool {
        match domain {
            Some(domain) => allowed.counts.contains(&self.count(allowed.group, domain)),
            // A node without the label is in no domain, which only an anti-affinity is content with.
            None => allowed.counts == (0..=0),
        }
    }

    fn onto_hosts(
        &mut self,
        pod: &'a RunningPod,
        allowed: &[Allowed],
        mut hosts: impl Iterator<Item = usize>,
    ) -> Option<usize> {
        let state = self.placer.state;
        let (demand, volumes) = (&state.demands[pod.shape], state.volume_terms(pod));
        let ports = &state.running.shapes[pod.shape].host_ports;
        let takes_it = |&position: &usize| {
            let (host, added) = (&state.hosts[position], self.added.get(&position));
            let has_room = demand.requests.0.iter().all(|(name, amount)| {
                let added = added.map_or(Quantity::ZERO, |(added, _)| added.get(name));
                host.requested.get(name) + added + *amount <= host.allocatable.get(name)
            });
            let present = host.pods.iter().map(|&other| state.running.pods[other].shape);
            let mut neighbours = present.chain(added.into_iter().flat_map(|(_, shapes)| shapes.iter().copied()));
            has_room
                && !self.drained.contains(&position)
                && !self.closed.contains(&position)
                && (ports.is_empty() || !neighbours.any(|other| shares_port(state, other, ports)))
                && volumes.iter().all(|terms| terms.iter().any(|term| term.matches(&host.metadata.labels)))
                && allowed.iter().all(|it| self.admits(it, self.placer.topology.domain_of(position, it.key)))
        };
        let position = hosts.find(takes_it)?;
        let (requests, shapes) = self.added.entry(position).or_default();
        requests.add(&demand.requests);
        shapes.push(pod.shape);
        self.placed.push((pod, Spot::Host(position)));
        Some(position)
    }

    fn onto_new_node(&mut self, pod: &'a RunningPod, allowed: &[Allowed<'a>]) -> Result<(), Obstacle<'a>> {
        let hosts_it = |node: &NewNode| self.placer.state.pools_for(pod).contains(&node.pool);
        let mut planned = self.new_nodes.iter().enumerate().filter(|(_, node)| hosts_it(node));
        let joined = planned.find_map(|(at, node)| Some((at, self.with_pod(node.clone(), at, pod, allowed).ok()?)));
        let position = match joined {
            Some((position, node)) => {
                self.new_nodes[position] = node;
                position
            }
            None => {
                let node = self.new_node_for(pod, allowed)?;
                self.new_nodes.push(node);
                self.new_nodes.len() - 1
            }
        };
        self.placed.push((pod, Spot::New(position)));
        Ok(())
    }

    fn new_node_for(&self, pod: &'a RunningPod, allowed: &[Allowed<'a>]) -> Result<NewNode<'a>, Obstacle<'a>> {
        let state = self.placer.state;
        let mut furthest = Obstacle::NoPool;
        for &pool in state.pools_for(pod) {
            if state.unready(pool).is_some() || !state.pool(pool).replicas().is_unset() {
                continue;
            }
            let offers = self.placer.offers(pool, pod.shape);
            let empty =
                NewNode { pool, offers, requests: Amounts::default(), shapes: Vec::new(), labels: BTreeMap::new() };
            match self.with_pod(empty, self.new_nodes.len(), pod, allowed).and_then(|node| self.within_limits(node)) {
                Ok(node) => return Ok(node),
                Err(obstacle) => furthest = furthest.max(obstacle),
            }
        }
        Err(furthest)
    }

    fn within_limits(&self, mut node: NewNode<'a>) -> Result<NewNode<'a>, Obstacle<'a>> {
        let state = self.placer.state;
        let mut used = state.usage[node.pool].clone();
        for host in self.drained.iter().map(|&host| &state.hosts[host]).filter(|host| host.pool == Some(node.pool)) {
            used.add(&Amounts(
                State::counted(host).0.into_iter().map(|(name, it)| (name, Quantity::ZERO - it)).collect(),
            ));
        }
        let mut passed = None;
        node.offers
            .retain(|&offer| state.passed_limit(node.pool, offer, &used).map(|limit| passed = Some(limit)).is_none());
        match passed.filter(|_| node.offers.is_empty()) {
            Some((resource, limit)) => Err(Obstacle::Limit(node.pool, resource, limit)),
            None => Ok(node),
        }
    }

    /// The planned node at `position` with one more pod.
    fn with_pod(
        &self,
        mut node: NewNode<'a>,
        position: usize,
        pod: &'a RunningPod,
        allowed: &[Allowed<'a>],
    ) -> Result<NewNode<'a>, Obstacle<'a>> {
        let state = self.placer.state;
        let demand = &state.demands[pod.shape];
        node.requests.add(&demand.requests);
        if !node.shapes.is_empty() {
            let ports = &state.running.shapes[pod.shape].host_ports;
            if node.shapes.iter().any(|&other| shares_port(state, other, ports)) {
                return Err(Obstacle::NoPool);
            }
            let identity = |offer: &Offer| (offer.instance.row(), offer.capacity_type);
            let suiting: FxHashSet<_> = self.placer.offers(node.pool, pod.shape).iter().map(identity).collect();
            let requests = by_resource(&node.requests);
            node.offers
                .retain(|offer| suiting.contains(&identity(offer)) && state.has_room(node.pool, *offer, &requests));
        }
        if node.offers.is_empty() || !node.labels.iter().all(|(key, value)| demand.pod.allows(key, value)) {
            return Err(Obstacle::NoPool);
        }
        node.shapes.push(pod.shape);
        let volumes = state.volume_terms(pod);
        let for_volumes = (!volumes.is_empty()).then_some(header::ZONE);
        for key in allowed.iter().map(|it| it.key).chain(for_volumes).collect::<BTreeSet<_>>() {
            let on_key = || allowed.iter().filter(|it| it.key == key);
            let fits = |domain: Option<&str>| on_key().all(|it| self.admits(it, domain));
            if key == HOSTNAME {
                fits(self.domain_at(Spot::New(position), key).as_deref())
                    .then_some(())
                    .ok_or(Obstacle::Topology(key))?;
                continue;
            }
            let settled = node.labels.get(key).cloned();
            let mut domains: Vec<_> = self.placer.domains[&(node.pool, key)].iter().copied().collect();
            if domains.is_empty() && (key == header::ZONE || fits(None)) {
                // Neither a catalog nor a node tells the zones, so nothing is ruled out by them.
                continue;
            }
            domains.retain(|&domain| {
                settled.as_ref().is_none_or(|settled| settled == domain)
                    && demand.pod.allows(key, domain)
                    && node.offers.iter().any(|offer| offer.may_have(key, domain))
            });
            if key == header::ZONE && !volumes.is_empty() {
                domains.retain(|zone| {
                    volumes.iter().all(|terms| terms.iter().any(|term| reaches(state, node.pool, term, zone)))
                });
                (!domains.is_empty()).then_some(()).ok_or(Obstacle::Volume)?;
            }
            let load = |domain: &&str| on_key().map(|it| self.count(it.group, domain)).sum::<i64>();
            let domain = domains
                .into_iter()
                .filter(|domain| fits(Some(domain)))
                .min_by_key(load)
                .ok_or(Obstacle::Topology(key))?;
            node.offers.retain(|offer| offer.may_have(key, domain));
            node.labels.insert(key, domain.into());
        }
        Ok(node)
    }
}

fn shares_port(state: &State, shape: usize, ports: &[u64]) -> bool {
    state.running.shapes[shape].host_ports.iter().any(|port| ports.contains(port))
}

/// Whether a new node in the zone meets a volume's term. No new node has the name that a local volume asks for.
fn reaches(state: &State, pool: usize, term: &Selector, zone: &str) -> bool {
    let provider = state.pool(pool).object.target.provider;
    term.tests().iter().all(|(key, test)| match canonical_key(provider, key) {
        key if key == header::ZONE || key.ends_with("/zone") => test.holds(Some(zone)),
        key => key != HOSTNAME,
    })
}
