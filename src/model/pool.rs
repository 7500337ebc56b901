//! A NodePool of any version, or a Provisioner.

use super::budget::Budget;
use super::field::{Field, List, Map, Place, Scalar, Strings, View, views};
use super::kubelet::Kubelet;
use super::requirements::Requirements;
use super::taint::Taint;
use crate::base::source::{Span, Spanned};
use crate::k8s::duration::{Duration, DurationError};
use crate::k8s::object::{Kind, Object};
use crate::k8s::quantity::Quantity;
use crate::k8s::requirement::Requirement;
use crate::yaml::Node;

#[derive(Debug)]
pub struct Pool<'a> {
    pub object: &'a Object,
    /// The requirements whose key is known, then the template's labels.
    pub requirements: Vec<Requirement<'a>>,
    /// Whether a template may add requirements or labels to these.
    pub open: bool,
    pub class_ref: Option<ClassRef<'a>>,
    /// Its place in [`super::Cluster::classes`].
    pub(super) class: Option<usize>,
}

/// `nodeClassRef` or `providerRef`. A part that is missing or unknown is `None`.
#[derive(Clone, Copy, Debug)]
pub struct ClassRef<'a> {
    pub span: Span,
    pub group: Option<Spanned<&'a str>>,
    pub kind: Option<Spanned<&'a str>>,
    pub name: Option<Spanned<&'a str>>,
    /// With any placeholders in it.
    pub written_name: Option<Spanned<&'a str>>,
}

impl<'a> ClassRef<'a> {
    /// The reference of a pool, a NodeClaim or a Machine.
    pub fn of(object: &'a Object) -> Option<Self> {
        let node = object.root.at(match object.kind {
            Kind::NodePool => "spec.template.spec.nodeClassRef",
            Kind::NodeClaim => "spec.nodeClassRef",
            Kind::Provisioner => "spec.providerRef",
            Kind::Machine => "spec.machineTemplateRef",
            _ => return None,
        })?;
        let group_of = |version: Spanned<&'a str>| Some(Spanned { value: version.value.split_once('/')?.0, ..version });
        let group = node.str_at("group").or_else(|| node.str_at("apiVersion").and_then(group_of));
        let written_name =
            node.entry("name").and_then(|it| Some(Spanned { value: it.value.written()?, span: it.value.span }));
        Some(Self { span: node.span, group, kind: node.str_at("kind"), name: node.str_at("name"), written_name })
    }
}

views! {
    /// What only a Provisioner has.
    Provisioner {
        consolidation: Field<'a, bool> = "consolidation.enabled",
        ttl_after_empty: Field<'a, i64> = "ttlSecondsAfterEmpty",
        ttl_until_expired: Field<'a, i64> = "ttlSecondsUntilExpired",
        provider_ref: Place<'a> = "providerRef",
        inline_provider: Place<'a> = "provider",
    }
}

impl<'a> Pool<'a> {
    pub(super) fn new(object: &'a Object) -> Self {
        let mut pool =
            Self { object, requirements: Vec::new(), open: false, class_ref: ClassRef::of(object), class: None };
        let (listed, labels) = (Requirements::of(object), pool.labels());
        let provider = object.target.provider;
        pool.requirements.extend(listed.read(provider));
        pool.open = pool.requirements.len() < listed.count() || listed.is_open() || labels.is_open();
        pool.requirements.extend(labels.as_requirements(provider));
        pool
    }

    fn spec<V: View<'a>>(&self, path: &'a str) -> V {
        Place::of(&self.object.root).path::<Place>("spec").path(path)
    }

    fn by_kind<V: View<'a>>(&self, node_pool: &'a str, provisioner: &'a str) -> V {
        self.spec(if self.object.kind == Kind::Provisioner { provisioner } else { node_pool })
    }

    /// The part of the spec that nodes are made from. A Provisioner has none.
    pub fn template(&self) -> Place<'a> {
        self.spec("template")
    }

    pub fn labels(&self) -> Strings<'a> {
        self.by_kind("template.metadata.labels", "labels")
    }

    pub fn annotations(&self) -> Strings<'a> {
        self.by_kind("template.metadata.annotations", "annotations")
    }

    pub fn taints(&self) -> List<'a, Taint<'a>> {
        self.by_kind("template.spec.taints", "taints")
    }

    pub fn startup_taints(&self) -> List<'a, Taint<'a>> {
        self.by_kind("template.spec.startupTaints", "startupTaints")
    }

    pub fn startup_taint(&self, key: &str) -> Option<Taint<'a>> {
        self.startup_taints().iter().find(|taint| taint.key().is(key))
    }

    /// Whether `taints` or `startupTaints` has this key, or a placeholder leaves that open.
    pub fn may_declare_taint(&self, key: &str) -> bool {
        let declares = |list: List<Taint>| list.holds_unknown() || list.iter().any(|taint| taint.key().is(key));
        declares(self.taints()) || declares(self.startup_taints())
    }

    pub fn limits(&self) -> Map<'a, Field<'a, Quantity>> {
        self.by_kind("limits", "limits.resources")
    }

    pub fn node_limit(&self) -> Field<'a, Quantity> {
        self.limits().get("nodes")
    }

    pub fn weight(&self) -> Field<'a, i64> {
        self.spec("weight")
    }

    /// Only a static pool has it.
    pub fn replicas(&self) -> Field<'a, i64> {
        self.spec("replicas")
    }

    pub fn budgets(&self) -> List<'a, Budget<'a>> {
        self.spec("disruption.budgets")
    }

    pub fn consolidation_policy(&self) -> Field<'a, &'a str> {
        self.spec("disruption.consolidationPolicy")
    }

    pub fn consolidate_after(&self) -> Field<'a, NillableDuration> {
        self.by_kind("disruption.consolidateAfter", "ttlSecondsAfterEmpty")
    }

    pub fn expire_after(&self) -> Field<'a, NillableDuration> {
        let node_pool = if self.holds_kubelet() { "disruption.expireAfter" } else { "template.spec.expireAfter" };
        self.by_kind(node_pool, "ttlSecondsUntilExpired")
    }

    pub fn termination_grace_period(&self) -> Field<'a, Duration> {
        self.spec("template.spec.terminationGracePeriod")
    }

    /// Whether this API version keeps kubelet settings on the pool. From v1 they are on the class.
    pub fn holds_kubelet(&self) -> bool {
        self.object.id.version() != "v1"
    }

    pub fn kubelet(&self) -> Kubelet<'a> {
        if !self.holds_kubelet() {
            return Kubelet::default();
        }
        self.by_kind("template.spec.kubelet", "kubeletConfiguration")
    }

    pub fn as_provisioner(&self) -> Option<Provisioner<'a>> {
        (self.object.kind == Kind::Provisioner).then(|| Place::of(&self.object.root).path("spec"))
    }
}

/// A duration, or `Never`. A Provisioner gives it in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NillableDuration {
    Never,
    After(Duration),
}

impl Scalar<'_> for NillableDuration {
    fn read(node: &Node) -> Option<Self> {
        if let Some(seconds) = node.as_int() {
            let seconds = i32::try_from(seconds).ok().filter(|seconds| *seconds >= 0)?;
            return Some(Self::After(Duration::from_seconds(seconds)));
        }
        match node.as_str()? {
            "Never" => Some(Self::Never),
            text => Duration::parse(text).ok().map(Self::After),
        }
    }
}

impl Field<'_, NillableDuration> {
    /// The value, unless it is `Never`.
    pub fn duration(self) -> Option<Spanned<Duration>> {
        let Spanned { value: NillableDuration::After(value), span } = self.get()? else { return None };
        Some(Spanned { value, span })
    }

    pub fn error(self) -> Option<Spanned<DurationError>> {
        if self.value().is_some() {
            return None;
        }
        Field::<Duration>::at(*self).error()
    }
}
