//! Karpenter's own controller: its release, its settings and its feature gates.

use super::addon::{Form, Given, Install, given};
use super::field::{Place, Setting};
use super::name::Name;
use crate::base::source::{Span, Spanned};
use crate::facts::addon::Addon;
use crate::facts::provider;
use crate::facts::provider::controller::{self, ControllerFacts, Variable};
use crate::k8s::provider::{Provider, Release, Releases};
use crate::yaml::Text;

/// The providers' guess at the share of memory that the hypervisor and the kernel keep.
pub const DEFAULT_VM_OVERHEAD: f64 = 0.075;

#[derive(Clone, Copy)]
pub struct Controller<'a> {
    pub install: Install<'a>,
    pub provider: Provider,
    pub facts: &'static ControllerFacts,
    /// `None` where a placeholder or a range hides it.
    pub release: Option<Spanned<Release>>,
}

/// Whether a feature gate is on, and the place that says so, unless it is the default.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    pub is_on: bool,
    pub span: Option<Span>,
}

/// The service account that a release of the chart makes.
pub struct ServiceAccount {
    pub namespace: String,
    pub name: String,
    /// The ARN that it is annotated with.
    pub role: Option<Name>,
}

/// What Go's `strconv.ParseBool` takes.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// The names and values in `FEATURE_GATES`.
pub fn gate_entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let entries = text.split(',').filter(|entry| !entry.is_empty());
    entries.map(|entry| entry.split_once('=').unwrap_or((entry, ""))).map(|(name, value)| (name.trim(), value.trim()))
}

impl<'a> Controller<'a> {
    /// `None` for a chart or image of that name that is not a bundled provider's.
    pub(super) fn of(install: Install<'a>, is_in_use: impl Fn(Provider) -> bool) -> Option<Self> {
        if !install.is(Addon::Karpenter) || !install.values().wrapped_karpenter().is_unset() {
            return None;
        }
        let mut candidates = Provider::BUNDLED
            .into_iter()
            .filter_map(|candidate| Some((candidate, provider::of(candidate).controller()?)));
        let by_address = candidates.clone().find(|(_, facts)| is_from(install, facts));
        let (provider, facts) = by_address.or_else(|| candidates.find(|(candidate, _)| is_in_use(*candidate)))?;
        let release = install.release();
        release.is_none_or(|release| release.value >= facts.releases.first).then_some(Self {
            install,
            provider,
            facts,
            release,
        })
    }

    /// Whether it comes from the provider's own registry, and so is surely not a fork.
    pub fn is_official(self) -> bool {
        is_from(self.install, self.facts)
    }

    /// Whether its release is certainly one of these.
    pub fn is_in(self, releases: Releases) -> bool {
        self.release.map_or(releases == Releases::ALL, |release| releases.contains(release.value))
    }

    pub fn may_be_in(self, releases: Releases) -> bool {
        self.release.is_none_or(|release| releases.contains(release.value))
    }

    /// Whether its chart may read a key of `settings`, given by a path that starts there.
    fn reads(self, path: &str) -> bool {
        let Some(rest) = path.strip_prefix("settings.") else { return true };
        let key = rest.split('.').next().unwrap_or(rest);
        controller::reads(self.facts.settings_keys, key).is_some_and(|releases| self.may_be_in(releases))
    }

    /// Whether its release may have this setting. The chart has a value for each from the same release.
    pub fn has(self, variable: Variable) -> bool {
        [variable.value, variable.old_value].into_iter().flatten().any(|path| self.reads(path))
    }

    /// An empty value is unset: the chart leaves it out, and the controller takes its default.
    pub fn setting(self, variable: Variable) -> Given {
        let paths = [variable.value, variable.old_value].into_iter().flatten().filter(|path| self.reads(path));
        let by_values = paths.map(|path| given(self.install.values().at_path(path)));
        let is_given = |setting: &Given| {
            !matches!(setting, Setting::Unset) && !matches!(setting, Setting::Set(text) if text.value.is_empty())
        };
        let flag = format!("--{}", variable.name.to_lowercase().replace('_', "-"));
        // Up to 0.32 the controller read a ConfigMap.
        let is_set_elsewhere = self.install.may_have_flag(&flag)
            || self.install.object().is_some() && !self.may_be_in(Releases::since(0, 33));
        let fallback = if is_set_elsewhere { Setting::Unknown } else { Setting::Unset };
        [self.install.env(variable.name)].into_iter().chain(by_values).find(is_given).unwrap_or(fallback)
    }

    /// The variables without which it does not start, and that are certainly not set.
    pub fn missing(self) -> Vec<Variable> {
        let required =
            self.facts.required.iter().filter(|(releases, _)| self.install.is_complete() && self.is_in(*releases));
        required
            .map(|(_, variable)| *variable)
            .filter(|variable| matches!(self.setting(*variable), Setting::Unset))
            .collect()
    }

    /// How the user sets a variable in this form, for messages.
    pub fn name_of(self, variable: Variable) -> &'static str {
        let path = [variable.value, variable.old_value].into_iter().flatten().find(|path| self.reads(path));
        match (self.install.form, path) {
            (Form::Chart(_), Some(path)) if matches!(self.install.env(variable.name), Setting::Unset) => path,
            _ => variable.name,
        }
    }

    /// The chart's `settings.featureGates`.
    pub fn gate_values(self) -> Place<'a> {
        self.install.values().at_path("settings.featureGates")
    }

    pub fn gate_value(self, key: &'a str) -> Place<'a> {
        self.gate_values().key(key)
    }

    /// `None` where that is not known, or the release has no such gate.
    pub fn gate(self, name: &str) -> Option<Gate> {
        let facts = self.facts.gates.iter().find(|gate| gate.name == name && self.may_be_in(gate.releases))?;
        let written = match self.setting(controller::FEATURE_GATES) {
            Setting::Unknown => return None,
            Setting::Set(all) => {
                let entry = gate_entries(&all.value).filter(|(gate, _)| *gate == name).last();
                entry.map_or(Setting::Unset, |(_, value)| Setting::Set(Spanned { value: value.into(), span: all.span }))
            }
            Setting::Unset => given(self.gate_values().key(&facts.key())),
        };
        match written {
            Setting::Set(text) => Some(Gate { is_on: parse_bool(&text.value)?, span: Some(text.span) }),
            Setting::Unset if self.install.is_complete() => {
                let release = self.release?.value;
                Some(Gate { is_on: facts.on_by_default.is_some_and(|releases| releases.contains(release)), span: None })
            }
            _ => None,
        }
    }

    pub fn annotated_role(self) -> Option<Name> {
        self.install.values().service_account_annotations().get("eks.amazonaws.com/role-arn").template().map(Name::from)
    }

    /// `None` unless all of it is known, and the controller has no other way to its credentials.
    pub fn service_account(self) -> Option<ServiceAccount> {
        let (Form::Chart(release), values) = (self.install.form, self.install.values()) else { return None };
        let has_keys =
            ["AWS_ACCESS_KEY_ID", "AWS_ROLE_ARN"].iter().any(|name| !matches!(self.install.env(name), Setting::Unset));
        let is_plain =
            values.makes_service_account().setting().or(true)? && !values.service_account_annotations().is_open();
        if !self.install.is_complete() || has_keys || !is_plain {
            return None;
        }
        let name = match values.service_account_name().setting().or("")? {
            "" if !values.full_name().is_unset() || !values.short_name().is_unset() => return None,
            "" if release.name.contains("karpenter") => release.name.clone(),
            "" => format!("{}-karpenter", release.name),
            given => given.to_owned(),
        };
        let is_known = !crate::yaml::placeholder::contains(&name);
        is_known.then_some(ServiceAccount {
            namespace: self.install.namespace()?.into(),
            name,
            role: self.annotated_role(),
        })
    }

    /// Whether it resolves names through the cluster's DNS, and not through its node's.
    pub fn uses_cluster_dns(self) -> bool {
        let pod = self.install.pod();
        let is_default_known = self.install.object().is_some()
            || self.install.is_complete()
                && self.release.is_some_and(|release| release.value >= self.facts.cluster_dns_since);
        match pod.dns_policy().setting().or_else(|| is_default_known.then_some("ClusterFirst")) {
            Some("ClusterFirst") => pod.host_network().setting().or(false) == Some(false),
            policy => policy == Some("ClusterFirstWithHostNet"),
        }
    }
}

fn is_from(install: Install, facts: &ControllerFacts) -> bool {
    install.address().is_some_and(|address| facts.registries.iter().any(|registry| address.contains(registry)))
}

/// The settings of the controller and the CNI that change what a pool launches.
#[derive(Clone, Debug)]
pub struct Tuning {
    pub vm_overhead: Setting<f64>,
    pub reserved_interfaces: Setting<i64>,
    pub enforces_min_values: bool,
    pub addressing: Addressing,
    /// False where `addressing` is only the default, since no CNI is in the scope.
    pub has_cni: bool,
    /// False where the gate of NodeOverlays is known to be off.
    pub heeds_overlays: bool,
}

/// Where the CNI takes the addresses of pods from. Each gives a node more of them than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Addressing {
    Interfaces,
    /// Only types on the Nitro system take prefixes.
    Prefixes,
    /// IPv6, an overlay, or what is not known.
    Unbounded,
}

impl Addressing {
    fn of(cni: &Install) -> Self {
        let may_be_on = |name| !matches!(cni.env(name), Setting::Unset) && cni.switch(name) != Some(false);
        match cni.facts.addon {
            Addon::Cilium if cni.values().has_eni().is(true) && cni.values().delegates_prefixes().is(true) => {
                Self::Prefixes
            }
            Addon::Cilium => Self::Unbounded,
            Addon::VpcCni if may_be_on("ENABLE_IPv6") => Self::Unbounded,
            Addon::VpcCni if may_be_on("ENABLE_PREFIX_DELEGATION") => Self::Prefixes,
            _ => Self::Interfaces,
        }
    }
}

impl Tuning {
    pub const DEFAULT: Self = Self {
        vm_overhead: Setting::Unset,
        reserved_interfaces: Setting::Unset,
        enforces_min_values: true,
        addressing: Addressing::Interfaces,
        has_cni: false,
        heeds_overlays: true,
    };

    pub(super) fn of(installs: &[Install], controllers: &[Controller]) -> Self {
        let setting = |variable| {
            let mut all = controllers.iter().map(|controller| match controller.setting(variable) {
                Setting::Set(text) => Setting::Set(text.value),
                Setting::Unset => Setting::Unset,
                Setting::Unknown => Setting::Unknown,
            });
            let first = all.next().unwrap_or_default();
            if all.all(|other| other == first) { first } else { Setting::Unknown }
        };
        Self {
            vm_overhead: number(setting(controller::VM_OVERHEAD), 0.0..1.0),
            reserved_interfaces: number(setting(controller::RESERVED_ENIS), 0..100),
            enforces_min_values: setting(controller::MIN_VALUES_POLICY)
                .or(Text::default())
                .is_some_and(|policy| policy != "BestEffort"),
            heeds_overlays: controllers.iter().all(|it| it.gate("NodeOverlay").is_none_or(|gate| gate.is_on)),
            addressing: installs.iter().map(Addressing::of).max().unwrap_or(Addressing::Interfaces),
            has_cni: installs.iter().any(|install| install.is(Addon::VpcCni) || install.is(Addon::Cilium)),
        }
    }
}

/// The controller takes its default for what does not parse. What is out of range is reported by itself.
fn number<T: std::str::FromStr + PartialOrd>(text: Setting<Text>, range: std::ops::Range<T>) -> Setting<T> {
    match text {
        Setting::Set(text) => match text.parse() {
            Ok(number) if range.contains(&number) => Setting::Set(number),
            Ok(_) => Setting::Unknown,
            Err(_) => Setting::Unset,
        },
        Setting::Unset => Setting::Unset,
        Setting::Unknown => Setting::Unknown,
    }
}
