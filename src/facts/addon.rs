//! The add-ons that bear on a pool's nodes, and how to recognise each by its chart or its image.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addon {
    Karpenter,
    KarpenterCrds,
    ClusterAutoscaler,
    TerminationHandler,
    CoreDns,
    LoadBalancerController,
    VpcCni,
    Cilium,
    Istiod,
    IstioCni,
    EbsDriver,
    EfsDriver,
    FsxDriver,
    S3Driver,
    NvidiaPlugin,
    GpuOperator,
    AmdPlugin,
    NeuronPlugin,
    EfaPlugin,
}

#[derive(Debug)]
pub struct AddonFacts {
    pub addon: Addon,
    /// For messages.
    pub name: &'static str,
    /// The names of its charts, and of its EKS add-on, whose configuration has the same keys.
    pub charts: &'static [&'static str],
    /// How the names of its images end.
    pub images: &'static [&'static str],
    /// Set for what runs on every node, as a DaemonSet.
    pub agent: Option<Agent>,
}

#[derive(Debug)]
pub struct Agent {
    pub duty: Duty,
    /// The key under which its chart keeps the DaemonSet's `tolerations` and `nodeSelector`, if not at the top.
    pub values_key: Option<&'static str>,
    /// What its chart tolerates unless it is told otherwise. `None` is every taint.
    pub tolerated: Option<&'static [Tolerated]>,
    /// Its chart tolerates every taint until `node.tolerateAllTaints` is turned off, and its own taint even then.
    pub has_tolerate_all: bool,
    /// The startup taint that stays until it runs.
    pub lifts: Option<&'static str>,
}

/// A taint's key, and its effect unless any will do.
pub type Tolerated = (&'static str, Option<&'static str>);

const CRITICAL: Tolerated = ("CriticalAddonsOnly", None);

const fn no_schedule(key: &'static str) -> Tolerated {
    (key, Some("NoSchedule"))
}

/// What a node lacks without the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    Network,
    Device(&'static str),
    /// The volumes of this provisioner.
    Volumes(&'static str),
    /// Only the pods that use it miss it.
    Optional,
}

pub const CILIUM_TAINT: &str = "node.cilium.io/agent-not-ready";
pub const EBS_TAINT: &str = "ebs.csi.aws.com/agent-not-ready";
pub const ISTIO_TAINT: &str = "cni.istio.io/not-ready";

const fn service(
    addon: Addon,
    name: &'static str,
    charts: &'static [&'static str],
    images: &'static [&'static str],
) -> AddonFacts {
    AddonFacts { addon, name, charts, images, agent: None }
}

const EVERYWHERE: Agent =
    Agent { duty: Duty::Optional, values_key: None, tolerated: None, has_tolerate_all: false, lifts: None };

const fn volume_driver(provisioner: &'static str, lifts: &'static str, has_tolerate_all: bool) -> Option<Agent> {
    Some(Agent {
        duty: Duty::Volumes(provisioner),
        values_key: Some("node"),
        tolerated: None,
        has_tolerate_all,
        lifts: Some(lifts),
    })
}

pub fn of_chart(name: &str) -> Option<&'static AddonFacts> {
    ADDONS.iter().find(|facts| facts.charts.contains(&name))
}

/// The startup taints that some add-on lifts.
pub fn startup_taints() -> impl Iterator<Item = &'static str> + Clone {
    ADDONS.iter().filter_map(|facts| facts.agent.as_ref()?.lifts)
}

pub static ADDONS: &[AddonFacts] = &[
    service(Addon::Karpenter, "Karpenter", &["karpenter"], &["karpenter/controller"]),
    service(Addon::KarpenterCrds, "Karpenter's CRDs", &["karpenter-crd"], &[]),
    service(Addon::ClusterAutoscaler, "the cluster autoscaler", &["cluster-autoscaler"], &["/cluster-autoscaler"]),
    service(
        Addon::TerminationHandler,
        "the node termination handler",
        &["aws-node-termination-handler"],
        &["aws-node-termination-handler"],
    ),
    service(Addon::CoreDns, "CoreDNS", &["coredns"], &["/coredns"]),
    service(
        Addon::LoadBalancerController,
        "the AWS load balancer controller",
        &["aws-load-balancer-controller"],
        &["aws-load-balancer-controller"],
    ),
    service(Addon::Istiod, "istiod", &["istiod"], &["istio/pilot", "istio-release/pilot"]),
    // The operator makes its DaemonSets at run time, so only its chart tells what they tolerate.
    service(Addon::GpuOperator, "the NVIDIA GPU operator", &[], &["/gpu-operator"]),
    AddonFacts {
        agent: Some(Agent {
            duty: Duty::Device("nvidia.com/gpu"),
            values_key: Some("daemonsets"),
            tolerated: Some(&[no_schedule("nvidia.com/gpu")]),
            ..EVERYWHERE
        }),
        ..service(Addon::GpuOperator, "the NVIDIA GPU operator", &["gpu-operator"], &[])
    },
    AddonFacts {
        agent: Some(Agent { duty: Duty::Network, ..EVERYWHERE }),
        ..service(Addon::VpcCni, "the VPC CNI", &["aws-vpc-cni", "vpc-cni"], &["amazon-k8s-cni"])
    },
    AddonFacts {
        agent: Some(Agent { duty: Duty::Network, lifts: Some(CILIUM_TAINT), ..EVERYWHERE }),
        ..service(Addon::Cilium, "Cilium", &["cilium"], &["cilium/cilium"])
    },
    AddonFacts {
        agent: Some(Agent { lifts: Some(ISTIO_TAINT), ..EVERYWHERE }),
        ..service(
            Addon::IstioCni,
            "Istio's CNI agent",
            &["cni", "istio-cni"],
            &["istio/install-cni", "istio-release/install-cni"],
        )
    },
    AddonFacts {
        agent: volume_driver("ebs.csi.aws.com", EBS_TAINT, true),
        ..service(Addon::EbsDriver, "the EBS driver", &["aws-ebs-csi-driver"], &["aws-ebs-csi-driver"])
    },
    AddonFacts {
        agent: volume_driver("efs.csi.aws.com", "efs.csi.aws.com/agent-not-ready", false),
        ..service(Addon::EfsDriver, "the EFS driver", &["aws-efs-csi-driver"], &["aws-efs-csi-driver"])
    },
    AddonFacts {
        agent: volume_driver("fsx.csi.aws.com", "fsx.csi.aws.com/agent-not-ready", true),
        ..service(Addon::FsxDriver, "the FSx driver", &["aws-fsx-csi-driver"], &["aws-fsx-csi-driver"])
    },
    AddonFacts {
        agent: volume_driver("s3.csi.aws.com", "s3.csi.aws.com/agent-not-ready", true),
        ..service(
            Addon::S3Driver,
            "the S3 driver",
            &["aws-mountpoint-s3-csi-driver"],
            &["aws-mountpoint-s3-csi-driver"],
        )
    },
    AddonFacts {
        agent: Some(Agent { duty: Duty::Device("amd.com/gpu"), tolerated: Some(&[CRITICAL]), ..EVERYWHERE }),
        ..service(Addon::AmdPlugin, "the AMD device plugin", &["amd-gpu"], &["rocm/k8s-device-plugin"])
    },
    AddonFacts {
        agent: Some(Agent {
            duty: Duty::Device("nvidia.com/gpu"),
            tolerated: Some(&[CRITICAL, no_schedule("nvidia.com/gpu")]),
            ..EVERYWHERE
        }),
        ..service(
            Addon::NvidiaPlugin,
            "the NVIDIA device plugin",
            &["nvidia-device-plugin"],
            &["nvidia/k8s-device-plugin"],
        )
    },
    AddonFacts {
        agent: Some(Agent {
            duty: Duty::Device("aws.amazon.com/neuron"),
            values_key: Some("devicePlugin"),
            tolerated: Some(&[CRITICAL, no_schedule("aws.amazon.com/neuron")]),
            ..EVERYWHERE
        }),
        ..service(Addon::NeuronPlugin, "the Neuron device plugin", &["neuron-helm-chart"], &["neuron-device-plugin"])
    },
    AddonFacts {
        agent: Some(Agent { duty: Duty::Device("vpc.amazonaws.com/efa"), tolerated: Some(&[CRITICAL]), ..EVERYWHERE }),
        ..service(
            Addon::EfaPlugin,
            "the EFA device plugin",
            &["aws-efa-k8s-device-plugin"],
            &["aws-efa-k8s-device-plugin"],
        )
    },
];
