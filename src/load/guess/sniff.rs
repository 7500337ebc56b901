//! Tells what a text could hold without parsing it. Each test errs towards "it could".

use std::collections::BTreeSet;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::base::text::indent;
use crate::facts::addon::ADDONS;
use crate::k8s::object::{Kind, PROVISIONING_KINDS};

pub const CONTROLLER_IMAGE: &str = "karpenter/controller";

/// What is wanted beyond the provisioning kinds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted<'a> {
    pub extra_kinds: &'a [&'a str],
    /// Render also what holds only workloads that ask for no particular node.
    pub all_workloads: bool,
}

struct Needles(Vec<Finder<'static>>);

impl Needles {
    fn new(needles: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(needles.into_iter().map(|needle| Finder::new(needle.as_ref()).into_owned()).collect())
    }

    fn any_in(&self, text: &str) -> bool {
        self.0.iter().any(|finder| finder.find(text.as_bytes()).is_some())
    }
}

macro_rules! contains_any {
    ($text:expr, $($needle:literal),+) => {{
        static NEEDLES: LazyLock<Needles> = LazyLock::new(|| Needles::new([$($needle),+]));
        NEEDLES.any_in($text)
    }};
}

impl Wanted<'_> {
    /// Whether the text has anything to do with node provisioning. Parts of words also catch slips in them.
    pub fn is_mentioned_in(self, text: &str) -> bool {
        contains_any!(
            text,
            "arpenter",
            "odePool",
            "odeClass",
            "nstanceGroup",
            "instancemgr",
            "instance-manager",
            "eks.amazonaws.com/v"
        ) || may_hold_instance_types(text)
            || self.extra_kinds.iter().any(|kind| text.contains(kind))
    }

    /// Whether any rule or deployer could have a use for a manifest.
    pub fn matters(self, text: &str) -> bool {
        self.is_mentioned_in(text)
            || self.may_be_scheduled(text)
            || may_deliver(text)
            || may_support(text)
            || may_hold_data(text)
    }

    /// Whether the text could hold a workload, or a patch that steers one.
    pub fn may_be_scheduled(self, text: &str) -> bool {
        contains_any!(text, "containers") || may_steer(text)
    }
}

/// Whether a workload in the text could ask for particular nodes.
pub fn may_steer(text: &str) -> bool {
    contains_any!(text, "nodeSelector", "nodeAffinity", "topologyKey", "DaemonSet")
}

/// Whether a rule could have something to say of this workload without a PodDisruptionBudget.
/// A rule on another field of a workload needs a word here, or its bad example fails.
pub fn is_workload_of_note(text: &str) -> bool {
    let steers = may_steer(text) || contains_any!(text, "tolerations", "ffinity", "runtimeClassName");
    let resists_drain = || contains_any!(text, "arpenter", "do-not-", "autoscaler", "terminationGracePeriodSeconds");
    let needs_more = || contains_any!(text, "Claim", "vpc.amazonaws.com/", "/gpu", "neuron", "169.254.169.254");
    let is_add_on = || ADDONS.iter().flat_map(|facts| facts.images).any(|image| text.contains(image));
    steers || resists_drain() || needs_more() || is_add_on()
}

/// Whether the text could install an add-on that each node depends on.
pub fn runs_on_every_node(text: &str) -> bool {
    contains_any!(
        text,
        "DaemonSet",
        "cilium",
        "coredns",
        "istio",
        "vpc-cni",
        "device-plugin",
        "gpu-operator",
        "amd-gpu",
        "csi-driver",
        "load-balancer-controller"
    )
}

pub fn may_hold_instance_types(text: &str) -> bool {
    contains_any!(text, "fferings")
}

/// Whether the text could hold a Flux or Argo CD object, or a patch that gives one values.
pub fn may_deliver(text: &str) -> bool {
    contains_any!(text, "toolkit.fluxcd.io/", "argoproj.io/") || contains_any!(text, "substituteFrom", "valuesFrom")
}

/// Whether the text could hold an object that deploys another folder or chart of the repo.
pub fn may_deploy_more(text: &str) -> bool {
    contains_any!(text, "kustomize.toolkit.fluxcd.io/v")
        || contains_any!(text, "argoproj.io/v") && contains_any!(text, "Application")
        || contains_any!(text, "HelmRelease") && contains_any!(text, "GitRepository", "Bucket", "HelmChart")
}

/// Whether the text could name a ConfigMap or a Secret that Flux or a policy takes values from.
pub fn refers_to_data(text: &str) -> bool {
    contains_any!(text, "substituteFrom", "valuesFrom", "paramRef")
}

/// Whether the text could hold an object that a deployer or a policy looks up.
pub fn may_hold_data(text: &str) -> bool {
    contains_any!(text, "ConfigMap", "kind: Secret", "kind: Namespace", "\"Secret\"")
}

/// Whether the text could hold a kind that rules read beside the pools, such as a PodDisruptionBudget.
pub fn may_support(text: &str) -> bool {
    static NEEDLES: LazyLock<Needles> = LazyLock::new(|| {
        let marks = Kind::all().filter_map(|(group, name, kind)| match kind {
            // These have tests of their own, or a name that holds another one's.
            _ if kind.provisions_nodes() || kind.has_pods() => None,
            Kind::ConfigMap | Kind::Namespace | Kind::Crd => None,
            Kind::PersistentVolumeClaim | Kind::AdmissionPolicyBinding => None,
            Kind::EksctlCluster => Some(group),
            _ => Some(name),
        });
        Needles::new(marks.chain(["aws-auth", "amazon-vpc-cni", "cilium-config"]))
    });
    NEEDLES.any_in(text)
}

/// Whether the text could install Karpenter itself.
pub fn may_install_karpenter(text: &str) -> bool {
    contains_any!(text, "arpenter")
        && (contains_any!(text, "HelmRelease", "dependencies") || text.contains(CONTROLLER_IMAGE))
}

/// Whether a script installs Karpenter's own chart.
pub fn runs_helm_for_karpenter(text: &str) -> bool {
    contains_any!(text, "helm") && contains_any!(text, "karpenter/karpenter")
}

/// Whether a line of a script gives Helm values.
pub fn gives_helm_values(line: &str) -> bool {
    contains_any!(line, "--set", "--values")
}

/// Whether YAML or JSON holds Kubernetes objects, and not just data.
pub fn holds_objects(text: &str) -> bool {
    text.lines().any(|line| line.trim_start_matches([' ', '"']).starts_with("apiVersion"))
}

/// Whether data that is not an object could say what nodes are like, or what their controller may do.
pub fn may_describe_nodes(text: &str) -> bool {
    let is_dashboard = contains_any!(text, "\"panels\"", "\"widgets\"");
    !is_dashboard
        && contains_any!(text, "nstance", "ami", "AMI", "taint", "capacity", "onsolidat", "ec2:", "odePool", "odeClass")
}

/// Whether the text could define or generate an object that a Flux object takes values or a chart from.
pub fn may_define_flux_input(text: &str) -> bool {
    contains_any!(text, "data:", "Data:", "Generator", "OCIRepository", "HelmChart")
}

/// Whether a patch could be for a pool, a class, a group or instance-manager's ConfigMap.
pub fn names_provisioning_kind(text: &str) -> bool {
    contains_any!(text, "NodePool", "NodeClass", "Provisioner", "NodeTemplate", "InstanceGroup", "instance-manager")
}

/// The parts of a text that could each be the name of an object.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !".-".contains(c)).filter(|word| !word.is_empty())
}

/// Whether Terraform code could apply a manifest or a chart, or lead to code that does.
pub fn may_apply(text: &str) -> bool {
    contains_any!(
        text,
        "_manifest\"",
        "helm_release",
        "\"./",
        "\"../",
        "arpenter",
        "inputs",
        "include",
        "configuration_values"
    ) || defines_cloud(text)
}

/// Whether Terraform code could define a cluster, or a resource that its nodes or its controller depend on.
pub fn defines_cloud(text: &str) -> bool {
    defines_cluster(text) || contains_any!(text, "\"aws_eks_", "arpenter", "kubernetes.io/", "\"aws_ec2_tag\"")
}

pub fn defines_cluster(text: &str) -> bool {
    contains_any!(
        text,
        "resource \"aws_eks_cluster\"",
        "_kubernetes_cluster\"",
        "terraform-aws-modules/eks/",
        "terraform-aws-eks"
    )
}

/// Whether Terraform code could apply a manifest or a chart without calling a module of the repo.
pub fn applies_itself(text: &str) -> bool {
    defines_object(text) || contains_any!(text, "_manifest\"", "helm_release", "arpenter")
}

/// Whether a file that is no manifest could have had a say in what is deployed.
pub fn may_lead_on(path: &std::path::Path, text: &str) -> bool {
    match super::Form::of(path) {
        Some(super::Form::Terraform) => may_apply(text),
        Some(super::Form::Shell | super::Form::Program) => defines_object(text),
        _ => true,
    }
}

/// Whether a program seems to build a provisioning object, as text or through a library's types.
pub fn builds_object(text: &str) -> bool {
    let names_kind = contains_any!(text, "NodePool", "NodeClass", "Provisioner", "NodeTemplate", "InstanceGroup");
    let constructs = contains_any!(text, "NodePool{", "NodePool(", "NodeClass{", "NodeClass(", "nodeClassRef");
    // An API version in the path of a request only reads or deletes.
    let defines = || defines_object(&text.replace("/apis/karpenter", ""));
    names_kind && (defines() || constructs && contains_any!(text, "arpenter"))
}

/// Whether the text seems to define a provisioning object, and not just to mention one.
pub fn defines_object(text: &str) -> bool {
    static API_VERSIONS: LazyLock<Needles> = LazyLock::new(|| {
        // Auto Mode's group is also the domain of much else in EKS.
        let kinds = PROVISIONING_KINDS.iter().filter(|(.., kind)| *kind != Kind::AutoNodeClass);
        Needles::new(kinds.map(|(group, ..)| format!("{group}/v")).collect::<BTreeSet<_>>())
    });
    let sets_kind = |line: &str| {
        let value = line
            .trim_start_matches([' ', '-', '"'])
            .strip_prefix("kind")
            .map(|rest| rest.trim_matches([' ', '"', '\'', ':', '=', ',', '\r']));
        value.is_some_and(|kind| kind.ends_with("NodeClass") || kind == "NodePool" && text.contains("arpenter"))
    };
    API_VERSIONS.any_in(text)
        || is_defaults_map(text)
        || contains_any!(text, "NodeClass", "NodePool") && text.lines().any(sets_kind)
}

/// Whether the text could hold instance-manager's ConfigMap.
pub fn is_defaults_map(text: &str) -> bool {
    contains_any!(text, "instance-manager", "instancemgr")
        && contains_any!(text, "boundaries", "conditionals", "defaults")
}

/// The value of a key that is written at the document's own indentation.
pub fn top_level<'a>(document: &'a str, key: &str) -> Option<&'a str> {
    let mut lines =
        document.lines().filter(|line| line.trim_start().starts_with(|c: char| c.is_alphabetic())).peekable();
    let margin = indent(lines.peek()?);
    let mut at_margin = lines.filter(|line| indent(line) == margin);
    let value = at_margin.find_map(|line| line.get(margin..)?.strip_prefix(key)?.strip_prefix(':'))?;
    Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']))
}

/// The first word of each value of `key`, at any depth.
pub fn values_of<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let after_keys = text.match_indices(key).map(|(at, key)| &text[at + key.len()..]);
    let values = after_keys.filter_map(|rest| rest.trim_start_matches('"').strip_prefix(':'));
    let words = values.filter_map(|value| value.trim_start().split([' ', ',', '}', '\r', '\n']).next());
    words.map(|word| word.trim_matches(['"', '\'']))
}

pub fn names(text: &str) -> impl Iterator<Item = &str> {
    values_of(text, "name")
}

/// Whether a heredoc is a manifest, and not a script or a page that has one in it.
pub fn starts_as_manifest(text: &str) -> bool {
    let first =
        text.lines().map(str::trim_start).find(|line| line.starts_with(|c: char| c.is_alphabetic() || c == '`'));
    let is_top_key =
        |line: &str| ["apiVersion:", "kind:", "metadata:", "spec:"].iter().any(|key| line.starts_with(key));
    first.is_some_and(is_top_key) && top_level(text, "apiVersion").is_some()
}

/// Whether a chart's template could yield a pool or a class. One that spells out another kind cannot.
pub fn may_render_pool(template: &str) -> bool {
    let mut kinds = template.lines().filter_map(|line| line.strip_prefix("kind:")).peekable();
    defines_object(template) || kinds.peek().is_none() || kinds.any(|kind| kind.contains("{{"))
}
