//! The well-known Terraform modules for EKS: how to tell each, and what changed from one version to the next.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownModule {
    /// `terraform-aws-modules/eks/aws`.
    Eks,
    /// Its `modules/karpenter`.
    Karpenter,
    /// `terraform-aws-modules/vpc/aws`.
    Vpc,
    /// `aws-ia/eks-blueprints-addons/aws`.
    BlueprintsAddons,
    /// One of the modules of `terraform-aws-modules/iam/aws` that make a role for service accounts.
    AccountRole,
}

const IAM: (&str, &str) = ("terraform-aws-modules/iam/aws", "terraform-aws-modules/terraform-aws-iam");

/// Each module's address in the registry, its repository, and its folder in either.
const SOURCES: [(KnownModule, &str, &str, &str); 7] = [
    (KnownModule::AccountRole, IAM.0, IAM.1, "modules/iam-role-for-service-accounts-eks"),
    (KnownModule::AccountRole, IAM.0, IAM.1, "modules/iam-role-for-service-accounts"),
    (KnownModule::AccountRole, IAM.0, IAM.1, "modules/iam-assumable-role-with-oidc"),
    (KnownModule::Eks, "terraform-aws-modules/eks/aws", "terraform-aws-modules/terraform-aws-eks", ""),
    (
        KnownModule::Karpenter,
        "terraform-aws-modules/eks/aws",
        "terraform-aws-modules/terraform-aws-eks",
        "modules/karpenter",
    ),
    (KnownModule::Vpc, "terraform-aws-modules/vpc/aws", "terraform-aws-modules/terraform-aws-vpc", ""),
    (
        KnownModule::BlueprintsAddons,
        "aws-ia/eks-blueprints-addons/aws",
        "aws-ia/terraform-aws-eks-blueprints-addons",
        "",
    ),
];

impl KnownModule {
    /// By a `source` of any form.
    pub fn of(source: &str) -> Option<Self> {
        let address = source.split('?').next().unwrap_or(source);
        let is_it = |name: &str, folder: &str| {
            address
                .split_once(name)
                .is_some_and(|(_, rest)| rest.trim_start_matches(".git").trim_matches(['/', '.']) == folder)
        };
        SOURCES
            .iter()
            .find(|(_, registry, repository, folder)| is_it(registry, folder) || is_it(repository, folder))
            .map(|it| it.0)
    }
}

/// The newest version that a call can take, which is the one that `terraform init` picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModuleVersion(pub u16, pub u16, pub u16);

impl ModuleVersion {
    pub const NEWEST: Self = Self(u16::MAX, u16::MAX, u16::MAX);

    /// `None` where the constraint has no upper bound, or is not understood.
    pub fn allowed_by(constraint: &str) -> Option<Self> {
        let bound = |part: &str| {
            let digits = part.trim_start_matches(|c: char| !c.is_ascii_digit());
            let numbers: Vec<u16> = digits.trim().split('.').map(str::parse).collect::<Result<_, _>>().ok()?;
            let most = u16::MAX;
            match (part[..part.len() - digits.len()].trim_matches([' ', 'v']), &numbers[..]) {
                ("~>", &[major] | &[major, _]) => Some(Self(major, most, most)),
                ("~>", &[major, minor, _]) => Some(Self(major, minor, most)),
                ("" | "=" | "<=", &[major, minor]) => Some(Self(major, minor, 0)),
                ("" | "=" | "<=", &[major, minor, patch]) => Some(Self(major, minor, patch)),
                ("<", &[major] | &[major, 0] | &[major, 0, 0]) => Some(Self(major.checked_sub(1)?, most, most)),
                _ => None,
            }
        };
        constraint.split(',').filter_map(bound).min()
    }
}

/// The controller's actions that a module's policy lacks before a version. It has all others that any release takes.
pub const LATE_ACTIONS: [(KnownModule, &str, ModuleVersion); 10] = [
    (KnownModule::Karpenter, "iam:ListInstanceProfiles", ModuleVersion(21, 2, 0)),
    (KnownModule::Karpenter, "ec2:DescribeCapacityReservations", ModuleVersion(21, 3, 1)),
    (KnownModule::Karpenter, "ec2:DescribePlacementGroups", ModuleVersion(21, 18, 0)),
    (KnownModule::Karpenter, "ec2:DescribeInstanceStatus", ModuleVersion(21, 19, 0)),
    (KnownModule::BlueprintsAddons, "iam:ListInstanceProfiles", ModuleVersion(1, 23, 0)),
    (KnownModule::Karpenter, "arc-zonal-shift:GetManagedResource", ModuleVersion(21, 19, 0)),
    (KnownModule::BlueprintsAddons, "ec2:DescribeCapacityReservations", AFTER_KNOWN_BLUEPRINTS),
    (KnownModule::BlueprintsAddons, "ec2:DescribePlacementGroups", AFTER_KNOWN_BLUEPRINTS),
    (KnownModule::BlueprintsAddons, "ec2:DescribeInstanceStatus", AFTER_KNOWN_BLUEPRINTS),
    (KnownModule::BlueprintsAddons, "arc-zonal-shift:GetManagedResource", AFTER_KNOWN_BLUEPRINTS),
];

/// The first version of the add-ons module that these facts do not cover.
const AFTER_KNOWN_BLUEPRINTS: ModuleVersion = ModuleVersion(1, 24, 4);

/// The version of Karpenter's chart that the add-ons module installs unless it is told another, from its 1.16.4.
pub const BLUEPRINTS_CHART: (ModuleVersion, &str) = (ModuleVersion(1, 16, 4), "0.37.0");

/// The tiers of subnets that the VPC module makes. Each has the arguments `TIER_subnets` and `TIER_subnet_tags`.
pub const SUBNET_TIERS: [&str; 7] = ["public", "private", "intra", "database", "elasticache", "redshift", "outpost"];

/// Publishers' names for modules that make nothing which the nodes or the controller depend on, but for what their
/// arguments name.
const HARMLESS: [&str; 2] = ["terraform-aws-modules/", "cloudposse/label"];

/// The endings of the names of modules that are for something else in a cluster.
const OTHER_PURPOSES: [&str; 10] = [
    "-sa",
    "service-account",
    "rbac",
    "namespace",
    "cert-manager",
    "external-dns",
    "external-secrets",
    "load-balancer-controller",
    "csi-driver",
    "metrics-server",
];

fn is_for_something_else(source: &str) -> bool {
    let address = source.split('?').next().unwrap_or(source).trim_end_matches('/');
    let name = address.trim_end_matches(".git").trim_end_matches("/aws");
    !name.contains("karpenter") && OTHER_PURPOSES.iter().any(|ending| name.ends_with(ending))
}

/// Whether a module that is not known could make roles, access entries or tags of its own accord.
pub fn may_make_anything(source: &str) -> bool {
    let makes_nodes = source.contains("node-group") || source.contains("fargate-profile");
    makes_nodes || !HARMLESS.iter().any(|publisher| source.contains(publisher)) && !is_for_something_else(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_known_by_any_form_of_its_source() {
        for (source, module) in [
            ("registry.terraform.io/terraform-aws-modules/eks/aws", Some(KnownModule::Eks)),
            ("tfr:///terraform-aws-modules/vpc/aws//.?version=5.1.0", Some(KnownModule::Vpc)),
            (
                "git::https://github.com/terraform-aws-modules/terraform-aws-eks.git//modules/karpenter?ref=v20.1.0",
                Some(KnownModule::Karpenter),
            ),
            ("terraform-aws-modules/eks/aws//modules/aws-auth", None),
        ] {
            assert_eq!(KnownModule::of(source), module);
        }
    }

    #[test]
    fn a_module_that_is_named_for_something_else_makes_nothing_for_nodes() {
        assert!(!may_make_anything("./shared/modules/kubernetes-admin-sa"));
        assert!(!may_make_anything("acme/eks-external-dns/aws"));
        assert!(may_make_anything("./shared/modules/karpenter-sa"));
        assert!(may_make_anything("git::https://example.com/cert-manager.git//eks?ref=v1"));
    }

    #[test]
    fn a_constraint_allows_up_to_its_lowest_upper_bound() {
        let most = u16::MAX;
        assert_eq!(ModuleVersion::allowed_by("~> 20.8"), Some(ModuleVersion(20, most, most)));
        assert_eq!(ModuleVersion::allowed_by(">= 19.0, < 21.0.0"), Some(ModuleVersion(20, most, most)));
        assert_eq!(ModuleVersion::allowed_by("v21.3.1"), Some(ModuleVersion(21, 3, 1)));
        assert_eq!(ModuleVersion::allowed_by(">= 20"), None);
    }
}
