//! The steps of each release, from the provider's upgrade guide.

use crate::facts::provider::upgrade::Concerns::{
    All, BetaObjects, BottlerocketWith, ClassesWith, NoClassWith, PoolsRequiring,
};
use crate::facts::provider::upgrade::UpgradeStep as Step;

const RESERVATIONS: &str = "capacityReservationSelectorTerms";

pub(super) const STEPS: &[Step] = &[
    Step::new(
        1,
        0,
        All,
        "Stop at 1.0 on the way: only its webhooks convert the stored `v1beta1` objects. Drift can no longer be turned off.",
    ),
    Step::new(
        1,
        1,
        BetaObjects,
        "`v1beta1` is no longer served. Run `kubectl karp migrate`, and apply the result on 1.0 first.",
    ),
    Step::new(
        1,
        1,
        BottlerocketWith("instanceStorePolicy"),
        "`instanceStorePolicy` now takes effect on Bottlerocket, and a node older than 1.22.0 does not join with it.",
    ),
    Step::new(
        1,
        1,
        PoolsRequiring("karpenter.k8s.aws/instance-accelerator-name"),
        "`inferentia` no longer names every Neuron chip: the others are `inferentia2` and `trainium`.",
    ),
    Step::new(
        1,
        6,
        NoClassWith(RESERVATIONS),
        "Open capacity reservations are no longer used, and are still billed. If you have any, select them in `capacityReservationSelectorTerms`.",
    ),
    Step::new(1, 7, All, "The controller needs `iam:ListInstanceProfiles`, to manage instance profiles.")
        .needing("iam:ListInstanceProfiles"),
    Step::new(
        1,
        10,
        ClassesWith(RESERVATIONS),
        "If a reservation is interruptible, send its interruption warnings to the queue with a further EventBridge rule.",
    ),
    Step::new(
        1,
        11,
        ClassesWith("placementGroupSelector"),
        "The controller needs `ec2:DescribePlacementGroups`, and the right to launch into the group.",
    )
    .needing("ec2:DescribePlacementGroups"),
    Step::new(1, 12, All, "The controller needs `ec2:DescribeInstanceStatus`, to find unhealthy instances.")
        .needing("ec2:DescribeInstanceStatus"),
    // The guide says that every node drifts. The source also raises the hash's version, which should spare them.
    Step {
        may_drift: true,
        ..Step::new(
            1,
            12,
            All,
            "The cluster's certificate joins the hash of each class, so every node may be replaced. Set the pools' budgets first.",
        )
    },
];
