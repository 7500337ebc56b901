//! The AWS controller's settings, from the templates of each release's chart and from its compatibility matrix.

use crate::facts::provider::controller::{
    CLUSTER_NAME, COMMON_CONTROLLER_KEYS, COMMON_TOP_KEYS, ChartFacts, ControllerFacts, GateFacts,
};
use crate::k8s::provider::{Release, Releases};

const BETA: Releases = Releases::between((0, 32), (0, 37));

const fn supports(kubernetes: u16, major: u16, minor: u16) -> (Release, Release) {
    (Release::new(1, kubernetes), Release::new(major, minor))
}

pub(super) static CONTROLLER: ControllerFacts = ControllerFacts {
    releases: Releases::between((0, 27), (1, 14)),
    registries: &["public.ecr.aws/karpenter", "charts.karpenter.sh"],
    chart: Some(ChartFacts {
        gate_without_default: Some(("1.8.0", "staticCapacity")),
        registry: "public.ecr.aws/karpenter",
        prefixed: Releases::through(0, 34),
        abandoned: ("charts.karpenter.sh", "0.16.3"),
    }),
    top_keys: &[
        (Releases::ALL, COMMON_TOP_KEYS),
        (Releases::through(0, 27), "extraObjects"),
        (Releases::through(0, 32), "logEncoding"),
        (Releases::through(1, 0), "webhook"),
        (BETA, "logConfig"),
        (Releases::between((1, 0), (1, 0)), "postInstallHook"),
        (Releases::since(1, 0), "logErrorOutputPaths logOutputPaths"),
        (Releases::since(1, 1), "schedulerName service"),
        (Releases::since(1, 4), "initContainers"),
    ],
    controller_keys: &[
        (Releases::ALL, COMMON_CONTROLLER_KEYS),
        (Releases::ALL, "securityContext"),
        (Releases::through(0, 32), "errorOutputPaths logLevel outputPaths"),
        (Releases::since(1, 1), "containerName"),
    ],
    settings_keys: &[
        (Releases::ALL, "batchIdleDuration batchMaxDuration featureGates"),
        (Releases::through(0, 32), "aws"),
        (BETA, "assumeRoleARN assumeRoleDuration"),
        (
            Releases::since(0, 32),
            "clusterCABundle clusterEndpoint clusterName interruptionQueue isolatedVPC reservedENIs vmMemoryOverheadPercent",
        ),
        (Releases::since(1, 1), "eksControlPlane"),
        (Releases::since(1, 4), "preferencePolicy"),
        (Releases::since(1, 6), "disableDryRun minValuesPolicy"),
        (Releases::since(1, 8), "disableClusterStateObservability ignoreDRARequests"),
        (Releases::since(1, 12), "enableZonalShift"),
        (Releases::since(1, 13), "amiRefreshInterval subnetRefreshInterval"),
    ],
    gates: &[
        GateFacts::off("DriftEnabled", Releases::through(0, 32)),
        GateFacts { name: "Drift", releases: BETA, on_by_default: Some(Releases::since(0, 33)) },
        GateFacts::off("SpotToSpotConsolidation", Releases::since(0, 34)),
        GateFacts::off("NodeRepair", Releases::since(1, 1)),
        GateFacts {
            name: "ReservedCapacity",
            releases: Releases::since(1, 3),
            on_by_default: Some(Releases::since(1, 6)),
        },
        GateFacts::off("NodeOverlay", Releases::since(1, 7)),
        GateFacts::off("StaticCapacity", Releases::since(1, 8)),
        GateFacts::off("CapacityBuffer", Releases::since(1, 14)),
    ],
    required: &[(Releases::ALL, CLUSTER_NAME)],
    choices: &[],
    formats: &[],
    exclusions: &[],
    withdrawn: &[("1.8.4", "launches no node for some pods with topology spread constraints", "1.8.5")],
    cluster_dns_since: Release::new(0, 34),
    kubernetes: &[
        supports(26, 0, 28),
        supports(27, 0, 28),
        supports(28, 0, 31),
        supports(29, 0, 34),
        supports(30, 0, 37),
        supports(31, 1, 0),
        supports(32, 1, 2),
        supports(33, 1, 5),
        supports(34, 1, 6),
        supports(35, 1, 9),
        supports(36, 1, 13),
    ],
};
