//! An add-on in the scope, the same whether it is a release of its chart or a rendered workload.

use super::field::{Field, List, Place, Setting, Strings, View, views};
use super::metadata::config_map_data;
use super::release::ChartRelease;
use super::taint::Taint;
use super::workload::{Container, EnvVar, PodSpec, Workload};
use crate::base::source::{Span, Spanned};
use crate::facts::addon::{self, ADDONS, Addon, AddonFacts};
use crate::k8s::object::Object;
use crate::k8s::provider::Release;
use crate::yaml::{Text, placeholder};

#[derive(Clone, Copy, Debug)]
pub struct Install<'a> {
    pub facts: &'static AddonFacts,
    pub form: Form<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Form<'a> {
    Chart(&'a ChartRelease),
    /// The workload, and the container that has the add-on's image.
    Rendered(Workload<'a>, Container<'a>),
}

/// A setting of a program, as text.
pub type Given = Setting<Spanned<Text>>;

views! {
    /// The values of the add-ons' charts that rules ask about. Each chart has only a few of them.
    ChartValues {
        env: Place<'a> = "env",
        controller_env: Place<'a> = "controller.env",
        controller_env_from: Place<'a> = "controller.envFrom",
        controller_image_tag: Field<'a, &'a str> = "controller.image.tag",
        controller_image_digest: Place<'a> = "controller.image.digest",
        /// The values of a chart that wraps Karpenter's.
        wrapped_karpenter: Place<'a> = "karpenter",
        makes_service_account: Field<'a, bool> = "serviceAccount.create",
        service_account_name: Field<'a, &'a str> = "serviceAccount.name",
        service_account_annotations: Strings<'a> = "serviceAccount.annotations",
        full_name: Place<'a> = "fullnameOverride",
        short_name: Place<'a> = "nameOverride",
        vpc_id: Place<'a> = "vpcId",
        vpc_tags: Place<'a> = "vpcTags",
        tolerates_all_taints: Field<'a, bool> = "node.tolerateAllTaints",
        sets_node_taints: Field<'a, bool> = "operator.setNodeTaints",
        removes_node_taints: Field<'a, bool> = "operator.removeNodeTaints",
        not_ready_taint: Field<'a, &'a str> = "agentNotReadyTaintKey",
        has_eni: Field<'a, bool> = "eni.enabled",
        delegates_prefixes: Field<'a, bool> = "eni.awsEnablePrefixDelegation",
        untaints: Field<'a, bool> = "taint.enabled",
        pilot: ChartValues<'a> = "pilot",
        serves_windows: Place<'a> = "enableWindowsIpam",
        queue_url: Field<'a, &'a str> = "queueURL",
        drains_on_rebalance: Field<'a, bool> = "enableRebalanceDraining",
        has_device_plugin: Field<'a, bool> = "devicePlugin.enabled",
        replicas: Field<'a, i64> = "replicas",
        has_webhook: Field<'a, bool> = "webhook.enabled",
        webhook_namespace: Field<'a, &'a str> = "webhook.serviceNamespace",
    }

    /// The data of the VPC CNI's ConfigMap.
    CniConfig {
        serves_windows: Place<'a> = "enable-windows-ipam",
    }

    /// The data of Cilium's ConfigMap.
    CiliumConfig {
        not_ready_taint: Field<'a, &'a str> = "agent-not-ready-taint-key",
        sets_node_taints: Field<'a, &'a str> = "set-cilium-node-taints",
    }
}

impl<'a> CniConfig<'a> {
    pub const NAME: &'static str = "amazon-vpc-cni";

    pub fn of(config_map: &'a Object) -> Self {
        Self(*config_map_data(config_map))
    }
}

impl<'a> CiliumConfig<'a> {
    pub const NAME: &'static str = "cilium-config";

    pub fn of(config_map: &'a Object) -> Self {
        Self(*config_map_data(config_map))
    }
}

impl<'a> ChartValues<'a> {
    /// The value at a dotted path from a table of facts.
    pub fn at_path(self, path: &'a str) -> Place<'a> {
        self.path(path)
    }
}

/// An image's name without its tag and digest, and its tag.
fn split_image(image: &str) -> (&str, Option<&str>) {
    let image = image.split('@').next().unwrap_or(image);
    match image.rsplit_once(':') {
        Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
        _ => (image, None),
    }
}

pub(super) fn given(place: Place) -> Given {
    match place.written() {
        // A chart renders some of its values as templates, and the kubelet fills in `$(NAME)`.
        Some(text) if placeholder::contains(&text.value) || text.value.contains("$(") => Setting::Unknown,
        Some(text) => Setting::Set(text),
        None if place.is_unset() => Setting::Unset,
        None => Setting::Unknown,
    }
}

impl<'a> Install<'a> {
    pub(super) fn of_release(release: &'a ChartRelease) -> Option<Self> {
        let facts = addon::of_chart(&release.chart.value)?;
        Some(Self { facts, form: Form::Chart(release) })
    }

    pub(super) fn of_workload(workload: Workload<'a>) -> Option<Self> {
        workload.pod().containers().iter().find_map(|container| {
            let (name, _) = split_image(container.image().template()?.value);
            let facts = ADDONS.iter().find(|facts| facts.images.iter().any(|ending| name.ends_with(ending)))?;
            // A driver's controller has the image of its agent.
            let fits = facts.agent.is_none() || workload.is_daemon();
            fits.then_some(Self { facts, form: Form::Rendered(workload, container) })
        })
    }

    pub fn is(self, addon: Addon) -> bool {
        self.facts.addon == addon
    }

    /// Where a finding about it as a whole points.
    pub fn span(self) -> Span {
        match self.form {
            Form::Chart(release) => release.chart.span,
            Form::Rendered(workload, _) => workload.object.name_span(),
        }
    }

    pub fn object(self) -> Option<&'a Object> {
        if let Form::Rendered(workload, _) = self.form { Some(workload.object) } else { None }
    }

    pub fn is_rendered_as(self, workload: &Object) -> bool {
        self.object().is_some_and(|object| std::ptr::eq(object, workload))
    }

    /// Nothing is set in those of a rendered workload.
    pub fn values(self) -> ChartValues<'a> {
        if let Form::Chart(release) = self.form {
            ChartValues(Place::of(&release.values))
        } else {
            ChartValues::default()
        }
    }

    /// All that the repo sets: its chart's values, or its container's environment.
    pub fn settings(self) -> Place<'a> {
        if self.object().is_some() { self.environment() } else { *self.values() }
    }

    /// Where its chart or image comes from.
    pub fn address(self) -> Option<&'a str> {
        match self.form {
            Form::Chart(release) => release.repository.as_deref(),
            Form::Rendered(_, container) => Some(container.image().template()?.value),
        }
    }

    /// The version of its chart or image as written, which may be a range.
    pub fn version(self) -> Option<Spanned<&'a str>> {
        let (text, span) = match self.form {
            Form::Chart(release) => release.version.as_ref().map(|version| (version.value.as_str(), version.span))?,
            Form::Rendered(_, container) => {
                container.image().template().and_then(|image| Some((split_image(image.value).1?, image.span)))?
            }
        };
        Some(Spanned { value: text, span })
    }

    /// The minor release of its chart or image. `None` for a range that spans several.
    pub fn release(self) -> Option<Spanned<Release>> {
        let Spanned { value, span } = self.version()?;
        Some(Spanned { value: value.trim_start_matches(['~', '=']).parse().ok()?, span })
    }

    /// `None` where the repo does not say.
    pub fn namespace(self) -> Option<&'a str> {
        let written = match self.form {
            Form::Chart(release) => release.namespace.as_deref(),
            Form::Rendered(workload, _) => workload.object.id.namespace.as_deref(),
        };
        written.filter(|namespace| !namespace.is_empty() && !placeholder::contains(namespace))
    }

    /// Whether a setting that is missing here is missing for the add-on too.
    pub fn is_complete(self) -> bool {
        match self.form {
            Form::Chart(release) => release.has_all_values && self.values().controller_env_from().is_blank(),
            Form::Rendered(workload, container) => !workload.object.partial && container.env_from().is_blank(),
        }
    }

    /// What steers its pods. For a chart, only what the values set.
    pub fn pod(self) -> PodSpec<'a> {
        match (self.form, self.facts.agent.as_ref().and_then(|agent| agent.values_key)) {
            (Form::Rendered(workload, _), _) => workload.pod(),
            (Form::Chart(_), Some(key)) => self.values().path(key),
            (Form::Chart(_), None) => PodSpec::of(*self.values()),
        }
    }

    /// What is unknown may tolerate anything.
    pub fn tolerates(self, taint: Taint) -> bool {
        let listed = self.pod().tolerations();
        if listed.is_unknown() || listed.iter().any(|toleration| toleration.tolerates(taint)) {
            return true;
        }
        let (Form::Chart(release), Some(agent)) = (self.form, &self.facts.agent) else {
            return self.object().is_some_and(|object| object.partial);
        };
        if agent.has_tolerate_all {
            return !self.values().tolerates_all_taints().is(false) || taint.key().value() == agent.lifts;
        }
        let by_default = agent.tolerated.is_none_or(|listed| {
            let is_listed = |(key, effect): &(&str, Option<&str>)| {
                taint.key().is(key) && effect.is_none_or(|effect| taint.effect().is(effect))
            };
            listed.iter().any(is_listed)
        });
        listed.is_unset() && (by_default || !release.has_all_values)
    }

    /// Its environment, as a list of variables or as a map.
    fn environment(self) -> Place<'a> {
        match self.form {
            Form::Rendered(_, container) => *container.env(),
            Form::Chart(_) if self.is(Addon::Karpenter) => self.values().controller_env(),
            Form::Chart(_) if self.values().pilot().env().is_set() => self.values().pilot().env(),
            Form::Chart(_) => self.values().env(),
        }
    }

    /// The names in its list of variables, even of those without a value.
    pub fn declared(self) -> impl Iterator<Item = Spanned<&'a str>> {
        List::<EnvVar>::at(self.environment()).iter().filter_map(|variable| variable.name().get())
    }

    pub fn env(self, name: &str) -> Given {
        let holder = self.environment();
        if holder.is_map() {
            return given(holder.key(name));
        }
        let variables = List::<EnvVar>::at(holder);
        // Of two entries with one name, the last counts.
        match variables.iter().rfind(|variable| variable.name().is(name)) {
            Some(variable) if !variable.value_from().is_unset() => Setting::Unknown,
            Some(variable) => given(variable.value()),
            None if variables.is_open() || variables.iter().any(|variable| variable.name().is_unknown()) => {
                Setting::Unknown
            }
            None => Setting::Unset,
        }
    }

    /// Whether a variable is `true`. `None` where that is not known.
    pub fn switch(self, name: &str) -> Option<bool> {
        match self.env(name) {
            Setting::Set(text) => Some(text.value.eq_ignore_ascii_case("true")),
            Setting::Unset => self.is_complete().then_some(false),
            Setting::Unknown => None,
        }
    }

    /// Whether a rendered container may be given this flag.
    pub fn may_have_flag(self, flag: &str) -> bool {
        let Form::Rendered(_, container) = self.form else { return false };
        container.args().is_open() || container.args().values().any(|argument| argument.value.starts_with(flag))
    }
}
