//! The one cause for which each pod without a node waits.

use jiff::SignedDuration;
use rustc_hash::{FxHashMap, FxHashSet};

use super::placement::{Obstacle, Placer, Trial};
use super::state::{Host, State};
use super::{Reason, Waits, age};
use crate::base::text;
use crate::model::running::{Part, RunningPod};

/// Karpenter gives a node 15 minutes to register. Most take under three.
const TIME_TO_JOIN: SignedDuration = SignedDuration::from_mins(10);
/// How long an offering that was sold out is left alone, and so how long its event still tells something.
const SHORTAGE_LASTS: SignedDuration = SignedDuration::from_mins(3);

type Cause = Reason<Waits>;

/// By the pod's namespace and name.
pub fn causes<'a>(state: &State<'_, 'a>) -> FxHashMap<(&'a str, &'a str), Cause> {
    let (placer, closed) = (Placer::new(state), FxHashSet::default());
    let is_starting =
        |(_, host): &(usize, &Host)| host.claim.is_some() && !host.is_initialized() && !host.is_deleting();
    let starting = state.hosts.iter().enumerate().filter(is_starting).map(|(position, _)| position).collect();
    let mut judge = Judge { state, trial: Trial::new(&placer, &[], &closed), starting };
    let waiting = state.running.pods.iter().filter(|pod| pod.live.node().is_empty() && pod.live.is_rescheduled());
    let name = |pod: &'a RunningPod| (pod.live.metadata.namespace.as_str(), pod.live.metadata.name.as_str());
    waiting.map(|pod| (name(pod), judge.cause(pod))).collect()
}

struct Judge<'p, 't, 'a> {
    state: &'t State<'t, 'a>,
    trial: Trial<'p, 't, 'a>,
    /// The hosts that are on their way.
    starting: Vec<usize>,
}

fn unread(kind: &str) -> Cause {
    Reason::new(Waits::Unknown, format!("its cause cannot be told without the right to list {kind} objects"))
}

fn at_pod(cause: Cause, pod: &RunningPod) -> Cause {
    cause.at("Pod", &pod.live.metadata.namespace, &pod.live.metadata.name)
}

impl<'a> Judge<'_, '_, 'a> {
    fn cause(&mut self, pod: &'a RunningPod) -> Cause {
        let state = self.state;
        if let Some(cause) = self.of_pod_itself(pod).or_else(|| self.of_volume_claims(pod)) {
            return cause;
        }
        if let Some(host) = self.trial.place_on_running_node(pod) {
            let name = &state.hosts[host].metadata.name;
            let message =
                format!("the node {name} has room for it, so kube-scheduler should bind it; see the pod's events");
            return Reason::new(Waits::Unknown, message).at("Node", "", name);
        }
        if let Some(cause) = self.of_pools(pod) {
            return cause;
        }
        if let Some(kind) = state.running.first_unread(&[Part::NodeClaims, Part::Nodes]) {
            return unread(kind);
        }
        let suits = |&host: &usize| {
            let host = &state.hosts[host];
            host.pool.is_some_and(|pool| state.pools_for(pod).contains(&pool))
                && (!is_launched(host) || state.demands[pod.shape].pod.selects(|key| host.metadata.label(key)))
        };
        let suitable: Vec<_> = self.starting.iter().copied().filter(suits).collect();
        if let Some(host) = self.trial.place_on(pod, suitable.into_iter()) {
            return self.of_starting(&state.hosts[host]);
        }
        match self.trial.pool_for(pod) {
            Ok(pool) => self.of_missing_launch(pool),
            Err(obstacle) => self.of_obstacle(pod, obstacle),
        }
    }

    fn of_pod_itself(&self, pod: &RunningPod) -> Option<Cause> {
        let shape = &self.state.running.shapes[pod.shape];
        if !shape.gates.is_empty() {
            let gates = text::code_list(&shape.gates, "and");
            return Some(at_pod(
                Reason::new(Waits::Gated, format!("nothing schedules it until its gate {gates} is lifted")),
                pod,
            ));
        }
        let message = format!("it waits for the scheduler `{}`, which may not be running", shape.scheduler.as_ref()?);
        Some(at_pod(Reason::new(Waits::Unknown, message), pod))
    }

    fn of_volume_claims(&self, pod: &RunningPod) -> Option<Cause> {
        let (running, namespace) = (self.state.running, &pod.live.metadata.namespace);
        pod.volume_claims.iter().find_map(|name| {
            if let Some(kind) = running.first_unread(&[Part::VolumeClaims, Part::Volumes, Part::StorageClasses]) {
                return Some(unread(kind));
            }
            let fault = match running.volume_claims.get(&(namespace.clone(), name.clone())) {
                None => "does not exist".to_owned(),
                Some(claim) => match (&claim.volume, &claim.class) {
                    (Some(volume), _) if running.volumes.contains_key(volume) => return None,
                    (Some(volume), _) => format!("is bound to the volume {volume}, which does not exist"),
                    (None, None) => "is not bound, and has no storage class".to_owned(),
                    (None, Some(class)) => match running.storage_classes.get(class) {
                        Some(class) if class.waits_for_pod => return None,
                        Some(_) => format!("is not bound, and its class {class} binds before any pod is placed"),
                        None => format!("names the storage class {class}, which does not exist"),
                    },
                },
            };
            Some(Reason::new(Waits::Volume, format!("its claim {name} {fault}")).at(
                "PersistentVolumeClaim",
                namespace,
                name,
            ))
        })
    }

    /// That no pool suits the pod, or that none of those that do can launch.
    fn of_pools(&self, pod: &RunningPod) -> Option<Cause> {
        let (state, pools) = (self.state, self.state.pools_for(pod));
        let templates = &state.scheduler.templates;
        if pools.is_empty() {
            let refusals = templates
                .iter()
                .filter_map(|it| Some((it, state.scheduler.refusal(it, &state.demands[pod.shape].pod)?)));
            let Some((nearest, refusal)) = refusals.rev().max_by_key(|(_, refusal)| refusal.progress()) else {
                return Some(at_pod(Reason::new(Waits::NoPool, "no pool can launch any instance type"), pod));
            };
            let name = &nearest.pool.object.id.name;
            let message = format!("no pool can host it; the nearest, {name}, {refusal}");
            return Some(Reason::new(Waits::NoPool, message).at("NodePool", "", name));
        }
        let (kind, name, condition) =
            state.unready(pools[0]).filter(|_| pools.iter().all(|&pool| state.unready(pool).is_some()))?;
        let why = [&condition.message, &condition.reason].into_iter().find(|why| !why.is_empty());
        let why = why.map(|why| format!(": {}", text::excerpt(why))).unwrap_or_default();
        let message = format!("no pool that suits it can launch, because {kind} {name} is not Ready{why}");
        Some(Reason::new(Waits::PoolNotReady, message).at(kind, "", name))
    }

    fn of_starting(&self, host: &Host) -> Cause {
        let Some(claim) = host.claim else { return Reason::new(Waits::Launching, "a node is on its way") };
        let (name, conditions) = (&claim.metadata.name, &claim.status.conditions);
        let since = conditions.get("Launched").filter(|_| is_launched(host)).and_then(|launched| launched.since);
        let waited = since
            .or(claim.metadata.creation_timestamp)
            .map_or(SignedDuration::ZERO, |since| self.state.now.duration_since(since));
        let cause = if let Some(why) = launch_failure(host) {
            Reason::new(Waits::LaunchFailed, format!("its NodeClaim {name} cannot be launched: {why}"))
        } else if waited > TIME_TO_JOIN {
            let stage = match conditions.get("Initialized").filter(|_| conditions.is_true("Registered")) {
                Some(initialized) => {
                    format!("its node has not finished starting: {}", text::excerpt(&initialized.message))
                }
                None => "its node has not joined, which points to its role, its network or its userData".to_owned(),
            };
            Reason::new(Waits::NotJoined, format!("{name} was launched {} ago, and {stage}", age(waited)))
        } else if let Some(cause) = host.pool.and_then(|pool| self.of_unhealthy(pool)).filter(|_| host.node.is_none()) {
            return cause;
        } else {
            Reason::new(Waits::Launching, format!("the NodeClaim {name} has been on its way for {}", age(waited)))
        };
        cause.at("NodeClaim", "", name)
    }

    fn of_unhealthy(&self, pool: usize) -> Option<Cause> {
        let id = &self.state.pool(pool).object.id;
        self.state.status_of(&id.kind, &id.name)?.conditions.failed("NodeRegistrationHealthy")?;
        let message = format!(
            "the last nodes of the pool {} did not join, which points to their role, network or userData",
            id.name
        );
        Some(Reason::new(Waits::NotJoined, message).at(&id.kind, "", &id.name))
    }

    /// Why a pool that could launch a node for the pod has not.
    fn of_missing_launch(&self, pool: usize) -> Cause {
        let (state, name) = (self.state, &self.state.pool(pool).object.id.name);
        let mut stuck = self.starting.iter().map(|&host| &state.hosts[host]);
        if let Some((claim, why)) = stuck.find_map(|host| Some((&host.metadata.name, launch_failure(host)?))) {
            let message = format!("Karpenter starts no node while the NodeClaim {claim} cannot be launched: {why}");
            return Reason::new(Waits::LaunchFailed, message).at("NodeClaim", "", claim);
        }
        let shortage = state.running.shortages.iter().find(|shortage| {
            shortage.claim.rsplit_once('-').is_some_and(|(pool, _)| pool == name)
                && shortage.at.is_some_and(|at| state.now.duration_since(at) < SHORTAGE_LASTS)
        });
        if let Some(shortage) = shortage {
            let message = format!(
                "the cloud had no capacity for the pool {name}, by the event: {}",
                text::excerpt(&shortage.message)
            );
            return Reason::new(Waits::LaunchFailed, message).at("NodePool", "", name);
        }
        let message = format!(
            "the pool {name} can launch a node for it, and has not yet; if that lasts, see the controller's log"
        );
        self.of_unhealthy(pool).unwrap_or_else(|| Reason::new(Waits::Unknown, message).at("NodePool", "", name))
    }

    fn of_obstacle(&self, pod: &RunningPod, obstacle: Obstacle) -> Cause {
        let state = self.state;
        match obstacle {
            _ if state.pools_for(pod).iter().any(|&pool| state.launch(pool).is_none()) => Reason::new(
                Waits::Unknown,
                "its pools' instance types are not known; give them with `--instance-types`",
            ),
            Obstacle::Limit(pool, resource, limit) => {
                let (name, used) = (&state.pool(pool).object.id.name, state.usage[pool].get(resource));
                let message = format!(
                    "the pool {name} has {used} of its limit of {limit} {resource}, which leaves no room for a node that holds it"
                );
                Reason::new(Waits::Limit, message).at("NodePool", "", name)
            }
            Obstacle::Volume => {
                let claim = pod.volume_claims.first().map_or("", |claim| claim.as_str());
                let message =
                    format!("the volume of its claim {claim} is in a zone, or on a node, that its pools do not offer");
                Reason::new(Waits::Volume, message).at("PersistentVolumeClaim", &pod.live.metadata.namespace, claim)
            }
            Obstacle::Topology(key) => {
                let message = format!("no new node meets its spread or its affinity to other pods on `{key}`");
                at_pod(Reason::new(Waits::Topology, message), pod)
            }
            Obstacle::NoPool => {
                at_pod(Reason::new(Waits::NoPool, "no pool that suits it can launch a further node"), pod)
            }
        }
    }
}

fn is_launched(host: &Host) -> bool {
    host.claim.is_some_and(|claim| claim.status.conditions.is_true("Launched"))
}

/// What the cloud said. A NodeClaim that has not been tried yet waits for reconciliation.
fn launch_failure(host: &Host) -> Option<String> {
    let launched = host.claim?.status.conditions.get("Launched")?;
    let has_failed = launched.status != "True" && !["", "AwaitingReconciliation"].contains(&launched.reason.as_str());
    has_failed.then(|| {
        text::excerpt(if launched.message.is_empty() { &launched.reason } else { &launched.message }).into_owned()
    })
}
