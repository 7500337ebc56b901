//! What each workload asks for, and the pools that its labels and tolerations let it use.

use std::rc::Rc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::domains::{Domains, Masks};
use super::offers::{Amounts, PODS, SetId, TypeSets};
use super::wishes::{self, Rule, Wish};
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::model::{Place, Workload};
use crate::simulate::workload::{Pod, Scheduler};

/// One pool that a pod may use.
#[derive(Clone)]
pub(super) struct Candidate {
    pub pool: usize,
    /// `None` where the pool's types are not known.
    pub types: Option<SetId>,
    pub domains: Masks,
}

/// Shared by all the workloads that steer their pods in the same words.
#[derive(Clone)]
pub(super) struct Steering {
    /// In the order in which Karpenter tries the pools.
    pub candidates: Vec<Candidate>,
    /// The values that the pod requires, whatever it prefers.
    pub required: Masks,
    /// The values of the pools whose taints it tolerates.
    pub tolerated: Masks,
}

impl Steering {
    pub fn on(&self, pool: usize) -> Option<&Candidate> {
        let position = self.candidates.binary_search_by_key(&pool, |candidate| candidate.pool).ok()?;
        Some(&self.candidates[position])
    }
}

/// One way in which Karpenter tries a pod. It takes every preference for a requirement, and gives up one at a time.
pub(super) struct Attempt {
    pub steering: Rc<Steering>,
    /// How many of the pod's first wishes have been given up.
    pub given_up: usize,
}

pub(super) struct Demand<'a> {
    pub workload: Workload<'a>,
    pub replicas: u64,
    /// Of one pod.
    pub requests: Amounts,
    pub wishes: Vec<Wish<'a>>,
    /// The pools that any of its terms lets it use.
    pub anywhere: Rc<Steering>,
    pub attempts: Vec<Attempt>,
}

/// The steps by which one wording of selector, affinity and tolerations is relaxed.
struct Relaxation {
    anywhere: Rc<Steering>,
    /// For each required term, with the heaviest preference.
    by_term: Vec<Rc<Steering>>,
    /// For the last term, as each preference is given up.
    by_preference: Vec<Rc<Steering>>,
    /// Once `PreferNoSchedule` is tolerated, if that adds a pool.
    last_resort: Option<Rc<Steering>>,
}

impl Relaxation {
    fn attempts(&self, wishes: &[Wish]) -> Vec<Attempt> {
        let preferred = wishes.iter().take_while(|wish| !wish.is_required);
        let (all, of_affinity) =
            (preferred.clone().count(), preferred.filter(|wish| matches!(wish.rule, Rule::Near | Rule::Apart)).count());
        let attempt = |steering: &Rc<Steering>, given_up| Attempt { steering: steering.clone(), given_up };
        let mut attempts: Vec<_> = self.by_term.iter().map(|steering| attempt(steering, 0)).collect();
        let Some(last_term) = self.by_term.last() else { return attempts };
        attempts.extend((1..=of_affinity).map(|given_up| attempt(last_term, given_up)));
        attempts.extend(self.by_preference.iter().map(|steering| attempt(steering, of_affinity)));
        let plain = self.by_preference.last().unwrap_or(last_term);
        attempts.extend((of_affinity + 1..=all).map(|given_up| attempt(plain, given_up)));
        attempts.extend(self.last_resort.iter().map(|steering| attempt(steering, all)));
        attempts
    }
}

pub(super) struct Demands<'a> {
    pub all: Vec<Demand<'a>>,
    /// The basic resources, and the others that some pod requests.
    pub resources: Vec<Resource>,
    pub domains: Domains<'a>,
    pub sets: TypeSets,
}

impl<'a> Demands<'a> {
    pub fn new(scheduler: &Scheduler<'a>, wanted: impl Fn(Workload<'a>, &Pod<'a>) -> bool + Sync) -> Self {
        let with_pod = |workload: Workload<'a>| {
            let pod = scheduler.pod(workload.object).filter(|pod| wanted(workload, pod))?;
            let replicas = scheduler.cluster.replicas(workload).map_or(1, |replicas| replicas.least);
            Some(((workload, replicas, steering_words(&pod), wishes::of(pod.spec)), pod))
        };
        let workloads: Vec<_> = scheduler.cluster.workloads().filter(|workload| !workload.is_daemon()).collect();
        let (workloads, pods): (Vec<_>, Vec<_>) =
            workloads.into_par_iter().with_min_len(64).filter_map(with_pod).unzip();
        let mut resources = Resource::BASIC.to_vec();
        for request in pods.iter().flat_map(|pod| &pod.requests) {
            if !resources.contains(&request.resource) {
                resources.push(request.resource.clone());
            }
        }

        let topology_keys = workloads.iter().flat_map(|(.., wishes)| wishes).map(|wish| wish.key).collect();
        let domains = Domains::new(scheduler, &pods, &topology_keys);
        let mut demands = Self { all: Vec::new(), resources, domains, sets: TypeSets::default() };
        let mut known = FxHashMap::default();
        for ((workload, replicas, words, wishes), pod) in workloads.into_iter().zip(&pods) {
            let relaxation = known.entry(words).or_insert_with(|| demands.relaxation(scheduler, pod));
            let requested = |resource: &Resource| {
                let request = pod.requests.iter().find(|request| request.resource == *resource);
                request.map_or(0, |request| request.amount.as_millis())
            };
            let mut requests: Amounts = demands.resources.iter().map(requested).collect();
            requests[PODS] = Quantity::units(1).as_millis();
            let (anywhere, attempts) = (relaxation.anywhere.clone(), relaxation.attempts(&wishes));
            demands.all.push(Demand { workload, replicas, requests, wishes, anywhere, attempts });
        }
        demands
    }

    fn relaxation(&mut self, scheduler: &Scheduler<'a>, pod: &Pod<'a>) -> Relaxation {
        let anywhere = Rc::new(self.steering(scheduler, pod, pod));
        let (terms, preferences) = (pod.term_count(), pod.preference_count());
        let mut steer = |term, given_up| {
            if (terms, preferences) == (1, 0) {
                return anywhere.clone();
            }
            let required = scheduler.relaxed(pod, term, preferences);
            Rc::new(self.steering(scheduler, &scheduler.relaxed(pod, term, given_up), &required))
        };
        let by_term: Vec<_> = (0..terms).map(|term| steer(term, 0)).collect();
        let by_preference: Vec<_> = (1..=preferences).map(|given_up| steer(terms - 1, given_up)).collect();

        let is_avoided = |candidate: &Candidate| scheduler.templates[candidate.pool].is_avoided_by(pod);
        let has_avoided = |steering: &&Rc<Steering>| steering.candidates.iter().any(is_avoided);
        let choosy = |steering: &Rc<Steering>| {
            let mut steering = steering.clone();
            if has_avoided(&&steering) {
                Rc::make_mut(&mut steering).candidates.retain(|candidate| !is_avoided(candidate));
            }
            steering
        };
        Relaxation {
            last_resort: by_preference.last().or(by_term.last()).filter(has_avoided).cloned(),
            by_term: by_term.iter().map(choosy).collect(),
            by_preference: by_preference.iter().map(choosy).collect(),
            anywhere,
        }
    }

    /// `required` is the same pod without its preference.
    fn steering(&mut self, scheduler: &Scheduler<'a>, pod: &Pod<'a>, required: &Pod<'a>) -> Steering {
        let (required, accepted) = (self.domains.accepted_by(required), self.domains.accepted_by(pod));
        let mut steering = Steering { candidates: Vec::new(), required, tolerated: self.domains.filled(0) };
        if scheduler.key_without_values(pod).is_some() {
            return steering;
        }
        let honors_taints = pod.spec.spreads().iter().any(|spread| spread.node_taints_policy().is("Honor"));
        for (pool, template) in scheduler.templates.iter().enumerate() {
            if honors_taints && template.is_tolerated_by(pod) && !template.launches_nothing() {
                steering.tolerated.add_listed(&self.domains.of_pools[pool]);
            }
            let Some(choice) = template.choice(pod).filter(|_| !scheduler.has_port_taken(template, pod)) else {
                continue;
            };
            let (types, domains) =
                (choice.types.map(|types| self.sets.id(types)), self.domains.left_of(pool, &accepted));
            steering.candidates.push(Candidate { pool, types, domains });
        }
        steering
    }
}

/// Everything in a pod that has a say in which pools it may use.
fn steering_words(pod: &Pod) -> String {
    let (spec, affinity) = (pod.spec, pod.spec.affinity());
    let places: [Place; 5] = [
        *spec.node_selector(),
        *affinity.required_terms(),
        *affinity.preferences(),
        *spec.tolerations(),
        spec.runtime_class(),
    ];
    let written = places.map(|place| place.node().map(|node| node.to_json().to_string()).unwrap_or_default());
    let resources: Vec<_> = pod.requests.iter().map(|request| request.resource.name()).collect();
    let keys: Vec<_> = pod.topology_keys.iter().map(|key| key.value).collect();
    let policies: Vec<_> = spec.spreads().iter().filter_map(|spread| spread.node_taints_policy().value()).collect();
    let ports: Vec<_> = spec.host_ports().collect();
    format!("{written:?} {resources:?} {keys:?} {policies:?} {ports:?}")
}
