//! What the controller and the nodes need of IAM, and what AWS's managed policies give.

use crate::k8s::provider::Releases;

/// When the controller takes an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Always,
    /// A class has `role`, so the controller makes its instance profile.
    MakesProfiles,
    ReadsQueue,
    /// A class names its images by an alias or an SSM parameter.
    ResolvesImages,
    /// `settings.isolatedVPC` is off.
    ReadsPrices,
    /// `settings.clusterEndpoint` is not set.
    FindsEndpoint,
    /// Such a node is told the range of the cluster's Services.
    BootsAl2023,
    SelectsReservations,
    UsesPlacementGroups,
}

pub struct Need {
    pub actions: &'static [&'static str],
    pub releases: Releases,
    pub occasion: Occasion,
    /// What goes wrong without them.
    pub harm: &'static str,
}

const fn need(occasion: Occasion, releases: Releases, harm: &'static str, actions: &'static [&'static str]) -> Need {
    Need { actions, releases, occasion, harm }
}

/// From the provider's reference policy and its upgrade guide.
pub const CONTROLLER_NEEDS: [Need; 14] = [
    need(
        Occasion::Always,
        Releases::ALL,
        "no node launches",
        &[
            "ec2:CreateFleet",
            "ec2:RunInstances",
            "ec2:CreateLaunchTemplate",
            "ec2:CreateTags",
            "ec2:DescribeImages",
            "ec2:DescribeInstances",
            "ec2:DescribeInstanceTypes",
            "ec2:DescribeInstanceTypeOfferings",
            "ec2:DescribeLaunchTemplates",
            "ec2:DescribeSecurityGroups",
            "ec2:DescribeSubnets",
        ],
    ),
    need(
        Occasion::Always,
        Releases::ALL,
        "what it makes is never removed",
        &["ec2:TerminateInstances", "ec2:DeleteLaunchTemplate"],
    ),
    need(Occasion::Always, Releases::ALL, "it knows no spot prices", &["ec2:DescribeSpotPriceHistory"]),
    need(
        Occasion::MakesProfiles,
        Releases::since(0, 32),
        "no class with a `role` becomes ready",
        &[
            "iam:CreateInstanceProfile",
            "iam:GetInstanceProfile",
            "iam:TagInstanceProfile",
            "iam:AddRoleToInstanceProfile",
        ],
    ),
    need(
        Occasion::MakesProfiles,
        Releases::since(0, 32),
        "a class with a `role` cannot be deleted",
        &["iam:RemoveRoleFromInstanceProfile", "iam:DeleteInstanceProfile"],
    ),
    need(
        Occasion::MakesProfiles,
        Releases::since(1, 7),
        "unused instance profiles pile up, and a class cannot be deleted",
        &["iam:ListInstanceProfiles"],
    ),
    need(
        Occasion::ReadsQueue,
        Releases::ALL,
        "it handles no interruption",
        &["sqs:GetQueueUrl", "sqs:ReceiveMessage", "sqs:DeleteMessage"],
    ),
    need(Occasion::ResolvesImages, Releases::ALL, "it finds no image", &["ssm:GetParameter"]),
    need(
        Occasion::ReadsPrices,
        Releases::ALL,
        "it goes by the prices that it was built with",
        &["pricing:GetProducts"],
    ),
    need(Occasion::FindsEndpoint, Releases::ALL, "it does not start", &["eks:DescribeCluster"]),
    need(Occasion::BootsAl2023, Releases::ALL, "a class of AL2023 never becomes ready", &["eks:DescribeCluster"]),
    need(
        Occasion::SelectsReservations,
        Releases::since(1, 3),
        "it finds no reservation",
        &["ec2:DescribeCapacityReservations"],
    ),
    need(
        Occasion::UsesPlacementGroups,
        Releases::since(1, 11),
        "it finds no placement group",
        &["ec2:DescribePlacementGroups"],
    ),
    need(
        Occasion::ReadsQueue,
        Releases::since(1, 12),
        "it misses instances that fail their status checks",
        &["ec2:DescribeInstanceStatus"],
    ),
];

/// A managed policy that every node's role needs, with an action that tells it apart and what goes wrong without it.
pub const NODE_NEEDS: [(&str, &str, &str); 2] = [
    (
        "AmazonEKSWorkerNodePolicy",
        "eks:DescribeCluster",
        "its nodes may not describe the cluster or serve Pod Identity",
    ),
    (
        "AmazonEC2ContainerRegistryPullOnly",
        "ecr:BatchGetImage",
        "its nodes cannot pull the CNI's image, and never become ready",
    ),
];

/// Of the actions that rules ask about, those that a managed policy allows. `None` for a policy that is not known.
pub fn managed_policy(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "AdministratorAccess" => &["*"],
        "AmazonEC2FullAccess" => &["ec2:*"],
        "AmazonSQSFullAccess" => &["sqs:*"],
        "IAMFullAccess" => &["iam:*"],
        "AmazonEKSWorkerNodePolicy" => &["eks:DescribeCluster", "ec2:Describe*"],
        "AmazonEKS_CNI_Policy" | "AmazonEBSCSIDriverPolicy" => &["ec2:Describe*", "ec2:CreateTags"],
        "AmazonSSMManagedInstanceCore" | "CloudWatchAgentServerPolicy" | "AmazonSSMReadOnlyAccess" => {
            &["ssm:GetParameter"]
        }
        "AmazonEKSWorkerNodeMinimalPolicy" | "AmazonS3ReadOnlyAccess" | "AmazonS3FullAccess" => &[],
        _ if name.starts_with("AmazonEC2ContainerRegistry") => &["ecr:BatchGetImage"],
        _ => return None,
    })
}
