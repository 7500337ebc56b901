//! What a pod template asks of a node.

use super::requests::{self, Request};
use crate::base::source::{Span, Spanned};
use crate::facts::provider::eks_auto::COMPUTE_TYPE;
use crate::k8s::object::Object;
use crate::k8s::provider::{Provider, Release};
use crate::k8s::requirement::{Requirement, ValueSet};
use crate::k8s::resource::Resource;
use crate::model::workload::PodSpec;
use crate::model::{Taint, Workload};
use crate::simulate::launch::allowed_on;

pub const HOSTNAME: &str = "kubernetes.io/hostname";

const LATE_LABELS: [&str; 2] = ["karpenter.sh/registered", "karpenter.sh/initialized"];
/// From this release, Karpenter counts the DaemonSets that need a label which a node gets only once it runs.
pub const LATE_LABELS_SINCE: Release = Release::new(1, 14);

pub struct Pod<'a> {
    pub spec: PodSpec<'a>,
    /// The node selector together with each term of the required affinity. A node must fit one.
    pub(super) terms: Vec<Term<'a>>,
    /// The heaviest of its preferred terms, which Karpenter takes as required until it gives up on it.
    pub(super) preferred: Vec<Requirement<'a>>,
    pub requests: Vec<Request>,
    /// The keys over which it must spread, or by which it must be near or far from other pods.
    pub topology_keys: Vec<Spanned<&'a str>>,
    /// A server has stored it, so it has every toleration that it will get.
    pub is_admitted: bool,
}

pub(super) struct Term<'a> {
    pub requirements: Vec<Requirement<'a>>,
    /// For each key, the position of its first requirement, and what they allow together.
    needs: Vec<(usize, ValueSet<'a>)>,
}

impl<'a> Term<'a> {
    pub fn new(requirements: Vec<Requirement<'a>>) -> Self {
        let is_first = |(position, requirement): &(usize, &Requirement)| {
            requirements[..*position].iter().all(|earlier| earlier.key != requirement.key)
        };
        let firsts = requirements.iter().enumerate().filter(is_first);
        let needs = firsts
            .map(|(position, first)| (position, allowed_on(&requirements, first.key).read_by_karpenter()))
            .collect();
        Self { requirements, needs }
    }

    pub fn needs(&self) -> impl Iterator<Item = (&Requirement<'a>, &ValueSet<'a>)> {
        self.needs.iter().map(|(position, allowed)| (&self.requirements[*position], allowed))
    }
}

impl<'a> Pod<'a> {
    /// `None` for an object without a pod template, and for a pod that has its node already.
    pub(super) fn of(object: &'a Object, provider: Provider) -> Option<Self> {
        let spec = Workload::of(object)?.pod();
        let is_admitted = object.id.kind == "Pod" && object.root.at("metadata.uid").is_some();
        (spec.is_map() && !spec.node_name().is_set()).then(|| Self { is_admitted, ..Self::new(spec, provider) })
    }

    pub(super) fn new(spec: PodSpec<'a>, provider: Provider) -> Self {
        let (affinity, selector) = (spec.affinity(), || spec.node_selector().as_requirements(provider));
        let mut terms = Vec::new();
        for term in affinity.required_terms().iter() {
            terms.push(Term::new(selector().chain(term.expressions().read(provider)).collect()));
        }
        if terms.is_empty() {
            terms.push(Term::new(selector().collect()));
        }
        let spreads = spec.spreads().iter().filter(|spread| spread.is_binding()).map(|spread| spread.topology_key());
        let neighbours = affinity.pod_affinity().iter().chain(affinity.pod_anti_affinity().iter());
        let topology_keys = spreads.chain(neighbours.map(|term| term.topology_key())).filter_map(|key| key.get());
        let topology_keys = topology_keys.filter(|key| key.value != HOSTNAME).collect();
        let heaviest = affinity.preferences().iter().rev().max_by_key(|preference| preference.weight().value());
        let preferred =
            heaviest.into_iter().flat_map(|heaviest| heaviest.term().expressions().read(provider)).collect();
        Self { spec, terms, preferred, requests: requests::of(spec), topology_keys, is_admitted: false }
    }

    pub fn requirements(&self) -> impl Iterator<Item = &Requirement<'a>> {
        self.terms.iter().flat_map(|term| &term.requirements)
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    pub fn preference_count(&self) -> usize {
        self.spec.affinity().preferences().iter().len()
    }

    /// Whether some term of its selector and affinity lets it onto a node with this label.
    pub fn allows(&self, key: &str, value: &str) -> bool {
        self.terms.iter().any(|term| allowed_on(&term.requirements, key).contains(value))
    }

    /// Whether it runs only on the nodes of EKS Auto Mode.
    /// Whether a node that exists has the labels that it asks for.
    pub fn selects<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        let value = |asked: &Requirement| label(asked.written_key.value).or_else(|| label(asked.key));
        self.terms.iter().any(|term| term.needs().all(|(asked, allowed)| allowed.allows(value(asked))))
    }

    pub fn requires_auto_mode(&self) -> bool {
        self.terms.iter().all(|term| allowed_on(&term.requirements, COMPUTE_TYPE).members() == Some(&["auto"]))
    }

    /// Its demand for a label that a node gets only once it runs, if each of its terms makes one.
    pub fn late_label(&self) -> Option<&Requirement<'a>> {
        let is_late = |asked: &&Requirement| LATE_LABELS.contains(&asked.key) && !asked.allowed().allows_absent();
        let of_terms: Option<Vec<_>> = self.terms.iter().map(|term| term.requirements.iter().find(is_late)).collect();
        of_terms?.first().copied()
    }

    /// The key of the first field that steers the pod.
    pub fn steering(&self) -> Option<Span> {
        self.spec.node_selector().key_span().or(self.spec.affinity().key_span())
    }

    /// Whether no placeholder has a say in which nodes it fits.
    pub fn is_known(&self) -> bool {
        let spec = self.spec;
        !(spec.node_selector().holds_unknown() || spec.affinity().holds_unknown() || spec.tolerations().holds_unknown())
    }

    /// The key and the value of each toleration.
    pub(super) fn tolerated_keys(&self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> + use<'a> {
        self.spec.tolerations().iter().filter_map(|one| Some((one.key().value()?, one.value().value())))
    }

    /// What is unknown may tolerate anything.
    pub fn tolerates(&self, taint: Taint<'_>) -> bool {
        // Managed clusters add a toleration for a taint that is named after a device which the pod requests.
        let is_requested = |request: &Request| {
            matches!(request.resource, Resource::Extended(_)) && taint.key().is(request.resource.name())
        };
        let tolerations = self.spec.tolerations();
        tolerations.is_unknown()
            || tolerations.iter().any(|toleration| toleration.tolerates(taint))
            || !self.is_admitted
                && (taint.effect().is("NoSchedule") && self.requests.iter().any(is_requested)
                    || self.spec.runtime_class().is_set())
    }
}
