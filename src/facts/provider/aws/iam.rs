//! What the controller and the nodes need of IAM, and what AWS's managed policies give.

use Occasion::*;
use Subject::*;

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
    /// The same, but it is taken to be off where the controller's settings are not in the repo.
    ReachesIam,
    /// `settings.clusterEndpoint` is not set.
    FindsEndpoint,
    /// Such a node is told the range of the cluster's Services.
    BootsAl2023,
    SelectsReservations,
    UsesPlacementGroups,
    LaunchesSpot,
    ShiftsZones,
}

/// What an action is taken on. IAM asks about each resource of a call apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The action has no resources, so only `*` allows it.
    Account,
    /// It differs by release, or is not worked out.
    Any,
    /// A type of EC2's resources that the call makes, with the tags of a launch.
    New(&'static str),
    /// One that an earlier launch made and tagged.
    Own(&'static str),
    /// One that others make, such as a subnet.
    Shared(&'static str),
    /// An instance that is given its node's name once that has joined.
    JoinedInstance,
    NewProfile,
    OwnProfile,
    /// A profile that may not exist yet, and then has neither a path nor tags.
    AnyProfile,
    Queue,
    Cluster,
    /// The public parameters that name a family's images.
    Images,
}

#[derive(Clone, Copy)]
pub struct Need {
    pub actions: &'static [&'static str],
    pub subjects: &'static [Subject],
    pub releases: Releases,
    pub occasion: Occasion,
    /// What goes wrong without them.
    pub harm: &'static str,
}

const fn need(actions: &'static [&'static str], subjects: &'static [Subject], harm: &'static str) -> Need {
    Need { actions, subjects, releases: Releases::ALL, occasion: Occasion::Always, harm }
}

impl Need {
    const fn when(self, occasion: Occasion) -> Self {
        Self { occasion, ..self }
    }

    const fn since(self, major: u16, minor: u16) -> Self {
        Self { releases: Releases::since(major, minor), ..self }
    }

    const fn until(self, major: u16, minor: u16) -> Self {
        Self {
            releases: Releases::between((self.releases.first.major, self.releases.first.minor), (major, minor)),
            ..self
        }
    }
}

const NO_LAUNCH: &str = "no node launches";
const NO_PROFILE: &str = "no class with a `role` becomes ready";
const STALE_PROFILES: &str = "it logs an error every few minutes, and unused instance profiles pile up";

/// From the provider's reference policy, its upgrade guide and its controllers. The gravest come first.
pub const CONTROLLER_NEEDS: &[Need] = &[
    need(&["eks:DescribeCluster"], &[Cluster], "it does not start").when(FindsEndpoint),
    need(&["arc-zonal-shift:GetManagedResource"], &[Any], "it does not start").when(ShiftsZones).since(1, 12),
    need(&["ec2:CreateFleet"], &[New("fleet")], NO_LAUNCH),
    need(&["ec2:CreateLaunchTemplate"], &[New("launch-template")], NO_LAUNCH),
    need(
        &["ec2:RunInstances"],
        &[
            New("instance"),
            New("volume"),
            Shared("network-interface"),
            Own("launch-template"),
            Shared("image"),
            Shared("subnet"),
            Shared("security-group"),
        ],
        NO_LAUNCH,
    ),
    need(&["ec2:CreateTags"], &[New("instance"), New("volume"), New("fleet"), New("launch-template")], NO_LAUNCH),
    need(&["ec2:CreateTags"], &[New("network-interface")], NO_LAUNCH).since(0, 32),
    need(
        &[
            "ec2:DescribeImages",
            "ec2:DescribeInstances",
            "ec2:DescribeInstanceTypes",
            "ec2:DescribeInstanceTypeOfferings",
            "ec2:DescribeLaunchTemplates",
            "ec2:DescribeSecurityGroups",
            "ec2:DescribeSubnets",
        ],
        &[Account],
        NO_LAUNCH,
    ),
    need(&["iam:CreateInstanceProfile", "iam:TagInstanceProfile"], &[NewProfile], NO_PROFILE)
        .when(MakesProfiles)
        .since(0, 32),
    need(&["iam:GetInstanceProfile"], &[AnyProfile], NO_PROFILE).when(MakesProfiles).since(0, 32),
    need(&["iam:AddRoleToInstanceProfile"], &[OwnProfile], NO_PROFILE).when(MakesProfiles).since(0, 32),
    need(&["ssm:GetParameter"], &[Images], "it finds no image").when(ResolvesImages),
    need(&["eks:DescribeCluster"], &[Cluster], "a class of AL2023 never becomes ready").when(BootsAl2023),
    need(&["ec2:RunInstances", "ec2:CreateTags"], &[New("spot-instances-request")], "no spot node launches")
        .when(LaunchesSpot)
        .since(0, 33),
    need(&["ec2:TerminateInstances"], &[Own("instance")], "no node is ever removed"),
    need(&["ec2:DeleteLaunchTemplate"], &[Own("launch-template")], "its launch templates pile up"),
    need(&["sqs:GetQueueUrl", "sqs:ReceiveMessage", "sqs:DeleteMessage"], &[Queue], "it handles no interruption")
        .when(ReadsQueue),
    need(&["ec2:DescribeCapacityReservations"], &[Account], "it finds no reservation")
        .when(SelectsReservations)
        .since(1, 3),
    need(&["ec2:DescribePlacementGroups"], &[Account], "it finds no placement group")
        .when(UsesPlacementGroups)
        .since(1, 11),
    need(&["ec2:RunInstances"], &[Shared("placement-group")], "no node launches in a placement group")
        .when(UsesPlacementGroups)
        .since(1, 11),
    need(&["ec2:DescribeSpotPriceHistory"], &[Account], "it knows no spot prices"),
    need(
        &["iam:RemoveRoleFromInstanceProfile", "iam:DeleteInstanceProfile"],
        &[OwnProfile],
        "a class with a `role` cannot be deleted",
    )
    .when(MakesProfiles)
    .since(0, 32),
    need(&["iam:ListInstanceProfiles"], &[Any], "unused instance profiles pile up, and a class cannot be deleted")
        .when(MakesProfiles)
        .since(1, 7),
    need(&["iam:ListInstanceProfiles"], &[Any], STALE_PROFILES).since(1, 7).until(1, 8),
    need(&["iam:ListInstanceProfiles"], &[Any], STALE_PROFILES).when(ReachesIam).since(1, 9),
    need(&["ec2:CreateTags"], &[JoinedInstance], "it logs an error for each node, and no instance gets its name")
        .since(0, 32),
    need(&["ec2:DescribeInstanceStatus"], &[Account], "it misses instances that fail their status checks").since(1, 12),
    need(&["pricing:GetProducts"], &[Account], "it goes by the prices that it was built with").when(ReadsPrices),
];

/// From here on the controller makes its instance profiles under `/karpenter/REGION/CLUSTER/CLASS/`.
pub const PROFILES_HAVE_PATHS: Releases = Releases::since(1, 7);

/// The tags whose value is the cluster's name, each with the releases that put it on what they make.
pub const CLUSTER_NAME_TAGS: [(&str, Releases); 2] =
    [(EKS_CLUSTER_TAG, Releases::since(1, 0)), ("karpenter.sh/managed-by", Releases::through(0, 37))];

pub const EKS_CLUSTER_TAG: &str = "eks:eks-cluster-name";

/// A managed policy that a node's role needs, with an action that tells it apart and what goes wrong without it.
pub type NodeNeed = (&'static str, &'static str, &'static str);

pub const NODE_NEEDS: [NodeNeed; 2] = [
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

/// Needed where the VPC CNI has no role of its own. The action stands for that of either IP family.
pub const CNI_NEED: NodeNeed = (
    "AmazonEKS_CNI_Policy",
    "ec2:Assign*Addresses",
    "the CNI gets no addresses for pods, and its nodes never become ready",
);

/// Of the actions that rules ask about, those that a managed policy allows. `None` for a policy that is not known.
pub fn managed_policy(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "AdministratorAccess" => &["*"],
        "AmazonEC2FullAccess" => &["ec2:*"],
        "AmazonSQSFullAccess" => &["sqs:*"],
        "IAMFullAccess" => &["iam:*"],
        "AmazonEKSWorkerNodePolicy" => &["eks:DescribeCluster", "ec2:Describe*"],
        "AmazonEKS_CNI_Policy" => &["ec2:Describe*", "ec2:CreateTags", "ec2:AssignPrivateIpAddresses"],
        "AmazonEBSCSIDriverPolicy" => &["ec2:Describe*", "ec2:CreateTags"],
        "AmazonEC2ReadOnlyAccess" => &["ec2:Describe*"],
        "AmazonSSMManagedInstanceCore" | "CloudWatchAgentServerPolicy" | "AmazonSSMReadOnlyAccess" => {
            &["ssm:GetParameter"]
        }
        "AmazonEKSWorkerNodeMinimalPolicy" | "AmazonS3ReadOnlyAccess" | "AmazonS3FullAccess" => &[],
        _ if name.starts_with("AmazonEC2ContainerRegistry") => &["ecr:BatchGetImage"],
        _ => return None,
    })
}
