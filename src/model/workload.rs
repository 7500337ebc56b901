//! Anything that makes pods, and the pods that it makes.

use super::field::{Field, List, Map, Place, Strings, View, views};
use super::label_selector::LabelSelector;
use super::metadata::Metadata;
use super::requirements::Requirements;
use super::storage::ClaimSpec;
use super::taint::Toleration;
use crate::base::source::Spanned;
use crate::k8s::object::{Kind, Object};
use crate::k8s::quantity::Quantity;

pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
/// What Karpenter taints a node with before it drains it.
pub const DISRUPTED_TAINT: &str = "karpenter.sh/disrupted";

#[derive(Clone, Copy, Debug)]
pub struct Workload<'a> {
    pub object: &'a Object,
}

impl<'a> Workload<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        object.kind.has_pods().then_some(Self { object })
    }

    fn root(self) -> Place<'a> {
        Place::of(&self.object.root)
    }

    /// What holds the pods' `metadata` and `spec`.
    fn template(self) -> Place<'a> {
        match self.object.id.kind.as_str() {
            "Pod" => self.root(),
            "CronJob" => self.root().path("spec.jobTemplate.spec.template"),
            _ => self.root().path("spec.template"),
        }
    }

    pub fn pod(self) -> PodSpec<'a> {
        self.template().path("spec")
    }

    pub fn pod_metadata(self) -> Metadata<'a> {
        self.template().path("metadata")
    }

    /// The metadata above the pod template, which pods do not inherit.
    pub fn outer_metadata(self) -> Vec<Metadata<'a>> {
        match self.object.id.kind.as_str() {
            "Pod" => Vec::new(),
            "CronJob" => vec![Metadata::of(self.object), self.root().path("spec.jobTemplate.metadata")],
            _ => vec![Metadata::of(self.object)],
        }
    }

    /// How many pods it runs at once, as written. Unset means one. [`super::Cluster::replicas`] heeds autoscalers too.
    pub fn replicas(self) -> Field<'a, i64> {
        match self.object.id.kind.as_str() {
            "Job" => self.root().path("spec.parallelism"),
            "CronJob" => self.root().path("spec.jobTemplate.spec.parallelism"),
            _ => self.root().path("spec.replicas"),
        }
    }

    /// How long a Job may run.
    pub fn deadline_seconds(self) -> Field<'a, i64> {
        match self.object.id.kind.as_str() {
            "CronJob" => self.root().path("spec.jobTemplate.spec.activeDeadlineSeconds"),
            _ => self.root().path("spec.activeDeadlineSeconds"),
        }
    }

    /// Whether its pods run until something stops them, unlike a Job's.
    pub fn runs_forever(self) -> bool {
        match self.object.id.kind.as_str() {
            "Job" | "CronJob" => false,
            "Pod" => self.pod().restart_policy().setting().or("Always") == Some("Always"),
            _ => true,
        }
    }

    pub fn is_daemon(self) -> bool {
        self.object.kind == Kind::DaemonSet
    }

    pub fn do_not_disrupt(self) -> Field<'a, &'a str> {
        self.pod_metadata().annotations().get(DO_NOT_DISRUPT)
    }

    /// Whether its pods keep Karpenter from disrupting their node for as long as they run.
    pub fn blocks_disruption(self) -> bool {
        self.do_not_disrupt().is("true")
    }

    /// Karpenter does not evict a pod that tolerates the taint of a node being drained, so no budget counts for it.
    pub fn is_evicted(self) -> bool {
        !self.pod().tolerations().iter().any(|toleration| {
            let is_for_all = toleration.key().is_blank() && toleration.operator().is("Exists");
            (is_for_all || toleration.key().is(DISRUPTED_TAINT))
                && (toleration.effect().is_blank() || toleration.effect().is("NoSchedule"))
        })
    }

    /// The claims that a StatefulSet makes for each pod.
    pub fn claim_templates(self) -> impl Iterator<Item = ClaimSpec<'a>> {
        let templates: List<Place> = self.root().path("spec.volumeClaimTemplates");
        templates.iter().map(|template| template.path("spec"))
    }
}

views! {
    PodSpec {
        node_name: Place<'a> = "nodeName",
        node_selector: Strings<'a> = "nodeSelector",
        affinity: Affinity<'a> = "affinity",
        tolerations: List<'a, Toleration<'a>> = "tolerations",
        spreads: List<'a, Spread<'a>> = "topologySpreadConstraints",
        containers: List<'a, Container<'a>> = "containers",
        init_containers: List<'a, Container<'a>> = "initContainers",
        resources: Resources<'a> = "resources",
        overhead: Map<'a, Field<'a, Quantity>> = "overhead",
        resource_claims: Place<'a> = "resourceClaims",
        runtime_class: Place<'a> = "runtimeClassName",
        restart_policy: Field<'a, &'a str> = "restartPolicy",
        grace_seconds: Field<'a, i64> = "terminationGracePeriodSeconds",
        host_network: Field<'a, bool> = "hostNetwork",
        dns_policy: Field<'a, &'a str> = "dnsPolicy",
        volumes: List<'a, PodVolume<'a>> = "volumes",
    }

    Affinity {
        required_terms: List<'a, NodeSelectorTerm<'a>> =
            "nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms",
        preferences: List<'a, Preference<'a>> = "nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution",
        pod_affinity: List<'a, PodAffinityTerm<'a>> = "podAffinity.requiredDuringSchedulingIgnoredDuringExecution",
        pod_anti_affinity: List<'a, PodAffinityTerm<'a>> =
            "podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution",
        preferred_affinity: List<'a, WeightedPodAffinityTerm<'a>> =
            "podAffinity.preferredDuringSchedulingIgnoredDuringExecution",
        preferred_anti_affinity: List<'a, WeightedPodAffinityTerm<'a>> =
            "podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution",
    }

    WeightedPodAffinityTerm {
        weight: Field<'a, i64> = "weight",
        term: PodAffinityTerm<'a> = "podAffinityTerm",
    }

    NodeSelectorTerm {
        expressions: Requirements<'a> = "matchExpressions",
        match_fields: Place<'a> = "matchFields",
    }

    Preference {
        weight: Field<'a, i64> = "weight",
        term: NodeSelectorTerm<'a> = "preference",
    }

    PodAffinityTerm {
        namespaces: List<'a, Field<'a, &'a str>> = "namespaces",
        namespace_selector: Place<'a> = "namespaceSelector",
        topology_key: Field<'a, &'a str> = "topologyKey",
        selector: LabelSelector<'a> = "labelSelector",
    }

    /// A topology spread constraint.
    Spread {
        topology_key: Field<'a, &'a str> = "topologyKey",
        when_unsatisfiable: Field<'a, &'a str> = "whenUnsatisfiable",
        max_skew: Field<'a, i64> = "maxSkew",
        min_domains: Field<'a, i64> = "minDomains",
        node_taints_policy: Field<'a, &'a str> = "nodeTaintsPolicy",
        selector: LabelSelector<'a> = "labelSelector",
    }

    Container {
        image: Field<'a, &'a str> = "image",
        command: List<'a, Field<'a, &'a str>> = "command",
        args: List<'a, Field<'a, &'a str>> = "args",
        env: List<'a, EnvVar<'a>> = "env",
        env_from: Place<'a> = "envFrom",
        ports: List<'a, ContainerPort<'a>> = "ports",
        resources: Resources<'a> = "resources",
        restart_policy: Field<'a, &'a str> = "restartPolicy",
    }

    ContainerPort {
        number: Field<'a, i64> = "containerPort",
        on_host: Field<'a, i64> = "hostPort",
        protocol: Field<'a, &'a str> = "protocol",
    }

    EnvVar {
        name: Field<'a, &'a str> = "name",
        value: Place<'a> = "value",
        value_from: Place<'a> = "valueFrom",
    }

    Resources {
        requests: Map<'a, Field<'a, Quantity>> = "requests",
        limits: Map<'a, Field<'a, Quantity>> = "limits",
    }

    PodVolume {
        claim_name: Field<'a, &'a str> = "persistentVolumeClaim.claimName",
        ephemeral_claim: ClaimSpec<'a> = "ephemeral.volumeClaimTemplate.spec",
    }
}

impl<'a> PodSpec<'a> {
    /// Reads any map that has a pod's scheduling fields, as a chart's values often do.
    pub fn of(place: Place<'a>) -> Self {
        Self::at(place)
    }

    /// The ports that it takes on its node, each with its protocol. On the host's network that is every port.
    pub fn host_ports(self) -> impl Iterator<Item = (i64, &'a str)> {
        let is_on_host = self.host_network().is(true);
        self.containers().iter().flat_map(|container| container.ports().iter()).filter_map(move |port| {
            let number = port.on_host().value().or(port.number().value().filter(|_| is_on_host));
            Some((number.filter(|number| *number > 0)?, port.protocol().value().unwrap_or("TCP")))
        })
    }
}

impl<'a> Container<'a> {
    /// The words of its command line and the values of its variables, with their placeholders left in.
    pub fn texts(self) -> impl Iterator<Item = Spanned<&'a str>> {
        let words = self.command().iter().chain(self.args().iter()).map(|word| *word);
        words.chain(self.env().iter().map(EnvVar::value)).filter_map(Place::template)
    }
}

impl Spread<'_> {
    /// Whether a pod stays Pending rather than break it.
    pub fn is_binding(self) -> bool {
        self.when_unsatisfiable().is("DoNotSchedule")
    }
}
