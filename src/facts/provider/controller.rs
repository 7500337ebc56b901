//! What a provider's controller is configured with, and which values its Helm chart reads, by release.

use crate::k8s::provider::{Release, Releases};

/// Keys, separated by spaces, with the releases that read them.
pub type Keys = &'static [(Releases, &'static str)];

pub struct ControllerFacts {
    /// The releases that these facts were taken from.
    pub releases: Releases,
    /// What the address of its official chart and image contains.
    pub registries: &'static [&'static str],
    pub chart: Option<ChartFacts>,
    /// The keys that the chart reads at the top of its values, under `controller`, and under `settings`.
    pub top_keys: Keys,
    pub controller_keys: Keys,
    pub settings_keys: Keys,
    pub gates: &'static [GateFacts],
    /// The controller exits unless these are set.
    pub required: &'static [(Releases, Variable)],
    /// The controller exits unless these have one of their values.
    pub choices: &'static [(Releases, Variable, &'static [&'static str])],
    /// The controller exits unless these have the right form.
    pub formats: &'static [Format],
    /// With this value of the first variable, the controller exits unless the second is set to be empty.
    pub exclusions: &'static [(Variable, &'static str, Variable)],
    /// Versions that the provider advises against: each, what is wrong with it, and the next one.
    pub withdrawn: &'static [(&'static str, &'static str, &'static str)],
    /// From this release the chart has the controller resolve names through the cluster's DNS.
    pub cluster_dns_since: Release,
    /// Each Kubernetes version, and the first release that supports it.
    pub kubernetes: &'static [(Release, Release)],
}

pub struct Format {
    pub releases: Releases,
    pub variable: Variable,
    /// A regular expression for the whole value, in any letter case.
    pub pattern: &'static str,
    /// The same in words.
    pub wanted: &'static str,
}

/// Where and how the official chart is published. It pins the controller's image by digest.
pub struct ChartFacts {
    pub registry: &'static str,
    /// The releases whose tag there starts with `v`.
    pub prefixed: Releases,
    /// A repository that it has left, and the last version there.
    pub abandoned: (&'static str, &'static str),
    /// A version of the chart that renders a feature gate blank unless it is given, and that gate's key.
    pub gate_without_default: Option<(&'static str, &'static str)>,
}

pub fn reads(keys: Keys, key: &str) -> Option<Releases> {
    keys.iter().find(|(_, names)| names.split(' ').any(|name| name == key)).map(|(releases, _)| *releases)
}

pub fn names(keys: Keys) -> impl Iterator<Item = &'static str> {
    keys.iter().flat_map(|(_, names)| names.split(' '))
}

/// An environment variable of the controller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: &'static str,
    /// The chart's value that sets it.
    pub value: Option<&'static str>,
    /// Where charts up to 0.32 had that value.
    pub old_value: Option<&'static str>,
}

impl Variable {
    pub const fn bare(name: &'static str) -> Self {
        Self { name, value: None, old_value: None }
    }

    const fn new(name: &'static str, value: &'static str) -> Self {
        Self { name, value: Some(value), old_value: None }
    }

    const fn once(self, old_value: &'static str) -> Self {
        Self { old_value: Some(old_value), ..self }
    }
}

pub const CLUSTER_NAME: Variable =
    Variable::new("CLUSTER_NAME", "settings.clusterName").once("settings.aws.clusterName");
pub const CLUSTER_ENDPOINT: Variable =
    Variable::new("CLUSTER_ENDPOINT", "settings.clusterEndpoint").once("settings.aws.clusterEndpoint");
pub const INTERRUPTION_QUEUE: Variable =
    Variable::new("INTERRUPTION_QUEUE", "settings.interruptionQueue").once("settings.aws.interruptionQueueName");
pub const VM_OVERHEAD: Variable = Variable::new("VM_MEMORY_OVERHEAD_PERCENT", "settings.vmMemoryOverheadPercent")
    .once("settings.aws.vmMemoryOverheadPercent");
pub const RESERVED_ENIS: Variable =
    Variable::new("RESERVED_ENIS", "settings.reservedENIs").once("settings.aws.reservedENIs");
pub const ISOLATED_VPC: Variable =
    Variable::new("ISOLATED_VPC", "settings.isolatedVPC").once("settings.aws.isolatedVPC");
pub const ZONAL_SHIFT: Variable = Variable::new("ENABLE_ZONAL_SHIFT", "settings.enableZonalShift");
pub const MIN_VALUES_POLICY: Variable = Variable::new("MIN_VALUES_POLICY", "settings.minValuesPolicy");
pub const PREFERENCE_POLICY: Variable = Variable::new("PREFERENCE_POLICY", "settings.preferencePolicy");
pub const IGNORE_DRA: Variable = Variable::new("IGNORE_DRA_REQUESTS", "settings.ignoreDRARequests");
pub const BATCH_IDLE: Variable = Variable::new("BATCH_IDLE_DURATION", "settings.batchIdleDuration");
pub const BATCH_MAX: Variable = Variable::new("BATCH_MAX_DURATION", "settings.batchMaxDuration");
pub const AMI_REFRESH: Variable = Variable::new("AMI_REFRESH_INTERVAL", "settings.amiRefreshInterval");
pub const SUBNET_REFRESH: Variable = Variable::new("SUBNET_REFRESH_INTERVAL", "settings.subnetRefreshInterval");
pub const LOG_LEVEL: Variable = Variable::new("LOG_LEVEL", "logLevel");
pub const FEATURE_GATES: Variable = Variable::bare("FEATURE_GATES");

/// The variables that change what the controller does, and that it starts without.
pub const OPTIONAL_VARIABLES: [Variable; 9] = [
    INTERRUPTION_QUEUE,
    VM_OVERHEAD,
    RESERVED_ENIS,
    ISOLATED_VPC,
    MIN_VALUES_POLICY,
    PREFERENCE_POLICY,
    BATCH_IDLE,
    BATCH_MAX,
    FEATURE_GATES,
];

/// The closed lists of core Karpenter.
pub const CORE_CHOICES: [(Releases, Variable, &[&str]); 3] = [
    (Releases::since(1, 0), LOG_LEVEL, &["debug", "info", "error"]),
    (Releases::since(1, 4), PREFERENCE_POLICY, &["Respect", "Ignore"]),
    (Releases::since(1, 6), MIN_VALUES_POLICY, &["Strict", "BestEffort"]),
];

pub struct GateFacts {
    /// As `FEATURE_GATES` spells it. The chart's key starts in lower case.
    pub name: &'static str,
    pub releases: Releases,
    pub on_by_default: Option<Releases>,
}

impl GateFacts {
    pub const fn off(name: &'static str, releases: Releases) -> Self {
        Self { name, releases, on_by_default: None }
    }

    pub fn key(&self) -> String {
        self.name[..1].to_lowercase() + &self.name[1..]
    }
}

/// Values that people write where no current chart reads them, and the value that does their job.
pub const MOVED_VALUES: &[(&str, &str)] = &[
    ("clusterName", "settings.clusterName"),
    ("clusterEndpoint", "settings.clusterEndpoint"),
    ("interruptionQueue", "settings.interruptionQueue"),
    ("featureGates", "settings.featureGates"),
    ("resources", "controller.resources"),
    ("env", "controller.env"),
    ("image", "controller.image"),
    ("replicaCount", "replicas"),
    ("controller.clusterName", "settings.clusterName"),
    ("settings.interruptionQueueName", "settings.interruptionQueue"),
    ("settings.aws.interruptionQueueName", "settings.interruptionQueue"),
];

/// The keys that every release of both charts reads.
pub(super) const COMMON_TOP_KEYS: &str = "additionalAnnotations additionalClusterRoleRules additionalLabels affinity controller dnsConfig \
    dnsPolicy extraVolumes fullnameOverride hostNetwork imagePullPolicy imagePullSecrets logLevel nameOverride \
    nodeSelector podAnnotations podDisruptionBudget podLabels podSecurityContext priorityClassName replicas \
    revisionHistoryLimit serviceAccount serviceMonitor settings strategy terminationGracePeriodSeconds tolerations \
    topologySpreadConstraints";
pub(super) const COMMON_CONTROLLER_KEYS: &str =
    "env envFrom extraVolumeMounts healthProbe image metrics resources sidecarContainer sidecarVolumeMounts";
