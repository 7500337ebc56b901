//! One pool, as the scheduler tries a pod on it: labels, taints, topology, then room.

use std::sync::OnceLock;

use super::ignored::Ignored;
use super::pod::{HOSTNAME, Term};
use super::room::{Effort, Occupants, Room};
use super::{POOL_KEYS, Pod, Refusal, Scheduler};
use crate::base::source::Span;
use crate::facts::catalog::{InstanceType, TypeSet};
use crate::facts::provider::{self, is_well_known};
use crate::k8s::object::Kind;
use crate::k8s::provider::{Provider, Release};
use crate::k8s::quantity::Quantity;
use crate::k8s::requirement::{Operator, Requirement, ValueSet};
use crate::k8s::resource::Resource;
use crate::model::{Cluster, Pool, Taint};
use crate::simulate::launch::{CatalogSource, Launch};

/// The labels that only the nodes of a node group have.
const NODE_GROUP_KEYS: [&str; 3] =
    ["eks.amazonaws.com/nodegroup", "eks.amazonaws.com/capacityType", "alpha.eksctl.io/nodegroup-name"];

const DAEMONS_BY_TYPE_SINCE: Release = Release::new(1, 14);

pub struct NodeClaimTemplate<'a> {
    cluster: &'a Cluster<'a>,
    pub pool: &'a Pool<'a>,
    pub(super) labels: Vec<Label<'a>>,
    pub(super) taints: Vec<Taint<'a>>,
    launch: OnceLock<Option<Launch<'a>>>,
    occupants: OnceLock<Occupants>,
}

/// What the pool allows for one key, its own name and its class's among them.
pub(super) struct Label<'a> {
    pub key: &'a str,
    pub allowed: ValueSet<'a>,
    span: Span,
}

impl<'a> NodeClaimTemplate<'a> {
    pub(super) fn new(cluster: &'a Cluster<'a>, pool: &'a Pool<'a>) -> Self {
        let one = |value: Option<&'a str>| {
            ValueSet::new(if value.is_some() { Operator::In } else { Operator::Exists }, value)
        };
        let name_key = POOL_KEYS[usize::from(pool.object.kind == Kind::Provisioner)];
        let mut labels = vec![Label { key: name_key, allowed: one(pool.object.name()), span: pool.object.name_span() }];
        for requirement in &pool.requirements {
            match labels.iter_mut().find(|label| label.key == requirement.key) {
                Some(label) => label.allowed = label.allowed.intersect(&requirement.allowed()),
                None => {
                    labels.push(Label { key: requirement.key, allowed: requirement.allowed(), span: requirement.span })
                }
            }
        }
        for label in &mut labels {
            label.allowed = label.allowed.clone().read_by_karpenter();
        }
        if let Some((key, reference)) = provider::of(pool.object.target.provider).class_label().zip(pool.class_ref) {
            labels.push(Label { key, allowed: one(reference.name.map(|name| name.value)), span: reference.span });
        }
        let taints = pool.taints().iter().filter(|taint| taint.is_binding());
        let (launch, occupants) = Default::default();
        Self { cluster, pool, labels, taints: taints.collect(), launch, occupants }
    }

    /// `None` where the types cannot be relied on. A pool that launches nothing is reported as that, and only once.
    pub fn launch(&self) -> Option<&Launch<'a>> {
        self.known_launch().filter(|launch| !is_idle(launch))
    }

    pub fn launches_nothing(&self) -> bool {
        self.known_launch().is_some_and(is_idle)
    }

    fn known_launch(&self) -> Option<&Launch<'a>> {
        let is_known = |launch: &Launch| {
            launch.provider_catalog.origin != CatalogSource::Assumed && !launch.is_newer_than_catalog()
        };
        self.launch.get_or_init(|| Launch::of(self.cluster, self.pool).filter(is_known)).as_ref()
    }

    /// Whether each of its types is known to have some of a resource.
    pub fn always_has(&self, resource: &Resource) -> bool {
        let has_it =
            |instance: InstanceType| instance.resource(resource.header()).is_some_and(|count| count > Quantity::ZERO);
        self.launch().is_some_and(|launch| launch.catalog().rows(&launch.types).all(has_it))
    }

    /// What its nodes can have for a label.
    pub fn allowed(&self, key: &str) -> ValueSet<'a> {
        self.label(key).map_or_else(ValueSet::anything, |label| label.allowed.clone())
    }

    /// Whether the pod's selector fits the pool's nodes, whatever their taints.
    pub fn has_labels_for(&self, pod: &Pod<'a>) -> bool {
        pod.terms.iter().any(|term| matches!(self.select(pod, term), Ok(_) | Err(Refusal::Taint(_))))
    }

    /// A part of the pod's selector that the pool's nodes never fit. An agent may add a custom label to a running
    /// node, so the lack of one does not count.
    pub fn never_fits(&self, pod: &Pod<'a>) -> Option<Span> {
        let misfit = |term| match self.select(pod, term).err()? {
            Refusal::OtherPool(asked) | Refusal::Excluded(asked, _) | Refusal::NoType(asked, _) => Some(asked.span),
            Refusal::Undefined(asked) if NODE_GROUP_KEYS.contains(&asked.key) => Some(asked.span),
            _ => None,
        };
        let misfits: Vec<_> = pod.terms.iter().map(misfit).collect::<Option<_>>()?;
        misfits.first().copied()
    }

    pub(super) fn label(&self, key: &str) -> Option<&Label<'a>> {
        self.labels.iter().find(|label| label.key == key)
    }

    /// Whether the pool's nodes may have a label that the pool does not list.
    pub fn implies(&self, key: &str) -> bool {
        let target = self.pool.object.target;
        self.pool.open
            || key.contains('/') && !POOL_KEYS.contains(&key) && {
                matches!(key, HOSTNAME | "karpenter.sh/registered" | "karpenter.sh/initialized")
                    || is_well_known(target, key)
                    || target.provider == Provider::Kwok && self.cluster.supplied().knows_key(key)
                    || (target.ahead || matches!(target.provider, Provider::Other | Provider::Kwok))
                        && key.contains("karpenter")
            }
    }

    pub(super) fn admit<'p>(&'p self, scheduler: &Scheduler<'a>, pod: &'p Pod<'a>) -> Result<(), Refusal<'p>> {
        if let Some(ignored) = Ignored::of(pod, self.pool.object.target) {
            return Err(Refusal::Ignored(ignored));
        }
        let mut furthest: Option<Refusal> = None;
        for (position, term) in pod.terms.iter().enumerate() {
            if position + 1 < pod.terms.len() && !self.suits_preferences(pod, term) {
                continue;
            }
            match self.admit_term(scheduler, pod, term) {
                Ok(()) => return Ok(()),
                Err(refusal) if furthest.as_ref().is_none_or(|best| refusal.progress() > best.progress()) => {
                    furthest = Some(refusal)
                }
                Err(_) => {}
            }
        }
        furthest.map_or(Ok(()), Err)
    }

    /// Karpenter gives up a pod's earlier terms before it gives up any preference, so only the last gets past these.
    fn suits_preferences(&self, pod: &Pod<'a>, term: &Term<'a>) -> bool {
        if self.is_avoided_by(pod) {
            return false;
        }
        pod.preferred.is_empty()
            || self.select(pod, &Term::new([&term.requirements[..], &pod.preferred].concat())).is_ok()
    }

    fn admit_term<'p>(
        &'p self,
        scheduler: &Scheduler<'a>,
        pod: &'p Pod<'a>,
        term: &'p Term<'a>,
    ) -> Result<(), Refusal<'p>> {
        let types = self.select(pod, term)?;
        if let Some(key) =
            pod.topology_keys.iter().find(|key| self.label(key.value).is_none() && !self.implies(key.value))
        {
            return Err(Refusal::NoDomain(*key));
        }
        if let Some(key) = scheduler.key_without_values(pod) {
            return Err(Refusal::NoDomain(key));
        }
        let Some((launch, types)) = self.launch().zip(types) else { return Ok(()) };
        let effort = if launch.has_min_values() { Effort::AllTypes } else { Effort::AnyType };
        let types = self.room(scheduler, launch).fit(pod, types, effort)?;
        launch.shortfalls(&types).next().map_or(Ok(()), |shortfall| Err(Refusal::MinValues(shortfall)))
    }

    /// Whether the pod's selector and tolerations fit the pool's nodes, as a DaemonSet's must.
    pub fn is_selected_by(&self, pod: &Pod<'a>) -> bool {
        pod.terms.iter().any(|term| self.select(pod, term).is_ok())
    }

    pub(super) fn room<'r>(&'r self, scheduler: &'r Scheduler<'a>, launch: &'r Launch<'a>) -> Room<'r, 'a> {
        Room { launch, scheduler, occupants: self.occupants.get_or_init(|| self.find_occupants(scheduler, launch)) }
    }

    /// The types that the term's labels leave, if the pod gets past the pool's labels and taints.
    pub(super) fn select<'p>(&'p self, pod: &'p Pod<'a>, term: &'p Term<'a>) -> Result<Option<TypeSet>, Refusal<'p>> {
        self.compare_labels(term)?;
        let mut types = None;
        if let Some(launch) = self.launch() {
            let left = types.insert(launch.types.clone());
            for (asked, allowed) in term.needs().filter(|(asked, _)| asked.key.contains('/')) {
                let Some(fitting) = launch.matching(asked.key, allowed) else { continue };
                left.keep(&fitting);
                if left.is_empty() {
                    return if asks_for_newer(launch, term) {
                        self.tolerated(pod).map(|()| None)
                    } else {
                        Err(no_type(launch, asked, &fitting))
                    };
                }
            }
        }
        self.tolerated(pod).map(|()| types)
    }

    /// What the pool itself says of the keys in a term, whatever its types have.
    fn compare_labels<'p>(&'p self, term: &'p Term<'a>) -> Result<(), Refusal<'p>> {
        for (asked, allowed) in term.needs() {
            let is_name = POOL_KEYS.contains(&asked.key);
            match self.label(asked.key) {
                Some(label) if label.allowed.meets(allowed) => {}
                Some(_) if is_name => return Err(Refusal::OtherPool(asked)),
                Some(label) => return Err(Refusal::Excluded(asked, label.span)),
                None if allowed.allows_absent() || self.implies(asked.key) => {}
                None => return Err(Refusal::Undefined(asked)),
            }
        }
        Ok(())
    }

    /// The types on which Karpenter keeps room for a DaemonSet. Older releases decide that for the pool as a whole.
    fn types_with(&self, daemon: &Pod<'a>, launch: &Launch<'a>) -> TypeSet {
        let (target, mut types) = (self.pool.object.target, launch.catalog().none());
        if target.provider == Provider::Aws && target.release < DAEMONS_BY_TYPE_SINCE {
            let is_compatible = daemon.terms.iter().any(|term| self.compare_labels(term).is_ok());
            let is_counted = is_compatible && self.tolerated(daemon).is_ok() && daemon.late_label().is_none();
            return if is_counted { launch.types.clone() } else { types };
        }
        for selected in daemon.terms.iter().filter_map(|term| self.select(daemon, term).ok()?) {
            types.add(&selected);
        }
        types
    }

    fn tolerated(&self, pod: &Pod<'a>) -> Result<(), Refusal<'a>> {
        self.taints.iter().find(|taint| !pod.tolerates(**taint)).map_or(Ok(()), |taint| Err(Refusal::Taint(*taint)))
    }

    fn find_occupants(&self, scheduler: &Scheduler<'a>, launch: &Launch<'a>) -> Occupants {
        let requirements = launch.filters.iter().filter(|filter| filter.requirement().is_some());
        let narrowest = requirements.min_by_key(|filter| launch.catalog().count(&filter.keeps));
        let mut occupants = Occupants { narrowest: narrowest.and_then(|filter| filter.span()), ..Occupants::default() };
        for (position, daemon) in scheduler.daemons.iter().enumerate() {
            let types = self.types_with(daemon, launch);
            occupants.daemons.extend((!types.is_empty()).then_some((position, types)));
        }
        let overlays = scheduler
            .overlays
            .iter()
            .enumerate()
            .filter(|(_, overlay)| overlay.reaches(self.pool, Some(launch.provider_catalog)));
        occupants
            .overlays
            .extend(overlays.map(|(position, overlay)| (position, overlay.types(launch.provider_catalog))));
        occupants
    }
}

fn is_idle(launch: &Launch) -> bool {
    launch.types.is_empty() || launch.shortfalls(&launch.types).next().is_some()
}

fn asks_for_newer(launch: &Launch, term: &Term) -> bool {
    term.requirements
        .iter()
        .any(|requirement| crate::simulate::launch::values::is_newer_than_catalog(launch.provider_catalog, requirement))
}

fn no_type<'p>(launch: &Launch, asked: &'p Requirement<'p>, fitting: &TypeSet) -> Refusal<'p> {
    let culprit = launch.filters.iter().find(|filter| !fitting.is_empty() && !filter.keeps.overlaps(fitting));
    Refusal::NoType(asked, launch.fixed(asked.key).and_then(|fixed| fixed.span).or_else(|| culprit?.span()))
}
