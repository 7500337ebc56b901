//! Karpenter's AWS provider.

mod columns;
mod controller;
pub mod iam;
pub mod images;
mod import;
pub mod modules;
pub mod names;
mod prices;
mod upgrades;
mod values;

use std::sync::LazyLock;

pub use columns::*;

use super::controller::ControllerFacts;
use super::import::{Imported, Listing};
use super::keys::{KnownKey, keys};
use super::verdict::{Unlisted, Verdict};
use super::{BOOLEANS, Named, ProviderFacts, TagLimits};
use crate::facts::catalog::{Catalog, Cloud, InstanceType};
use crate::k8s::names::domain;
use crate::k8s::provider::{Provider, Release, Releases};

const CATALOG_TEXT: &str = include_str!("../../../../catalogs/aws.tsv");

pub(super) static CLOUD: Cloud = Cloud {
    provider: Provider::Aws,
    family: FAMILY,
    generation: Some(GENERATION),
    cpu: Some(CPU),
    memory: Some(MEMORY),
    other_mebibytes: &[GPU_MEMORY],
    name_parts: &[FAMILY, CATEGORY, SIZE],
    least_memory: 0,
};

const KEYS: &[KnownKey] = keys! {
    "karpenter.k8s.aws" {
        "instance-category", "instance-family", "instance-generation", "instance-size", "instance-hypervisor",
        "instance-cpu", "instance-cpu-manufacturer" since(0, 36), "instance-cpu-sustained-clock-speed-mhz" since(1, 1),
        "instance-memory", "instance-local-nvme", "instance-network-bandwidth", "instance-ebs-bandwidth" since(0, 37),
        "instance-encryption-in-transit-supported", "instance-capability-flex" since(1, 7),
        "instance-tenancy" since(1, 9), "instance-pods" through(0, 32),
        "instance-gpu-name", "instance-gpu-manufacturer", "instance-gpu-count", "instance-gpu-memory",
        "instance-accelerator-name", "instance-accelerator-manufacturer", "instance-accelerator-count",
        "capacity-reservation-id" since(1, 3), "capacity-reservation-type" since(1, 6),
        "capacity-reservation-interruptible" since(1, 10),
        "placement-group-id" since(1, 11), "placement-group-partition" since(1, 11),
    }
    "topology.k8s.aws" { "zone-id" since(0, 37) }
};

/// The types that boot with a swap volume.
pub const TYPES_WITH_SWAP: [&str; 2] = ["c1.medium", "m1.small"];

/// Bare metal, and the types with a GPU or an accelerator.
pub fn is_exotic(instance: InstanceType) -> bool {
    let has = |header| instance.cell(header).text().is_some();
    instance.name().contains("metal") || has(GPU_COUNT) || has(ACCELERATOR_NAME)
}

pub fn catalog() -> &'static Catalog {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::built_in(CATALOG_TEXT, &CLOUD));
    &CATALOG
}

pub(super) struct Aws;

impl ProviderFacts for Aws {
    fn upgrade_steps(&self) -> &'static [super::upgrade::UpgradeStep] {
        upgrades::STEPS
    }

    fn schemas(&self) -> Option<&'static str> {
        Some(include_str!("../../../../schemas/aws.tsv"))
    }

    fn catalog_text(&self) -> Option<&'static str> {
        Some(CATALOG_TEXT)
    }

    fn import(&self, listings: &mut Vec<Listing>, region: Option<&str>) -> Imported {
        import::import(listings, region)
    }

    fn unhashed_fields(&self) -> Option<&'static [&'static str]> {
        // The AMI family is hashed once it is resolved, whether `amiFamily` or an alias gives it.
        Some(&[
            "amiFamily",
            "amiSelectorTerms",
            "subnetSelectorTerms",
            "securityGroupSelectorTerms",
            "capacityReservationSelectorTerms",
            "ipPrefixCount",
        ])
    }

    fn zonal_provisioners(&self) -> &'static [&'static str] {
        &["ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "kubernetes.io/aws-ebs"]
    }

    fn keys(&self) -> &'static [KnownKey] {
        KEYS
    }

    fn class_label(&self) -> Option<&'static str> {
        Some("karpenter.k8s.aws/ec2nodeclass")
    }

    fn catalog(&self) -> Option<&'static Catalog> {
        Some(catalog())
    }

    fn choices(&self, name: &str) -> Option<&'static [&'static str]> {
        Some(match name {
            "instance-tenancy" => &["default", "dedicated"],
            "instance-hypervisor" => &["nitro", "xen", ""],
            "instance-cpu-manufacturer" => &["intel", "amd", "aws"],
            "capacity-reservation-type" => &["default", "capacity-block"],
            "instance-encryption-in-transit-supported"
            | "instance-capability-flex"
            | "capacity-reservation-interruptible" => BOOLEANS,
            _ => return None,
        })
    }

    fn names(&self, name: &str) -> Option<Named> {
        match name {
            "instance-family" => Some(Named::Family),
            "instance-category" => Some(Named::Category),
            _ => None,
        }
    }

    fn is_low_grade(&self, name: &str) -> bool {
        let is_old =
            |family: names::AwsFamily| family.generation < 5 && matches!(family.category, "a" | "c" | "m" | "r");
        let family = name.split('.').next().and_then(names::AwsFamily::parse);
        family.is_some_and(|family| family.category == "t" || is_old(family))
    }

    fn region_of<'a>(&self, zone: &'a str) -> Option<&'a str> {
        values::region_of(zone)
    }

    fn judge_location(&self, key: &str, value: &str) -> Option<Verdict> {
        values::judge_location(key, value)
    }

    fn judge_name(&self, name: Unlisted) -> Verdict {
        values::judge_name(name)
    }

    fn passes_to_kubelet(&self, release: Release, key: &str) -> bool {
        const NODE_RESTRICTION: &str = "node-restriction.kubernetes.io";
        if release < Release::new(0, 32) {
            return !key.starts_with(NODE_RESTRICTION);
        }
        release < Release::new(1, 9)
            && !domain(key).ends_with(NODE_RESTRICTION)
            && !domain(key).ends_with("kops.k8s.io")
    }

    fn reserved_resources(&self) -> &'static [&'static str] {
        &[
            "vpc.amazonaws.com/pod-eni",
            "vpc.amazonaws.com/efa",
            "aws.amazon.com/neuron",
            "aws.amazon.com/neuroncore",
            "habana.ai/gaudi",
        ]
    }

    fn controller(&self) -> Option<&'static ControllerFacts> {
        Some(&controller::CONTROLLER)
    }

    fn tag_limits(&self) -> Option<TagLimits> {
        Some(TagLimits { cloud: "EC2", most: 50, added: 6, replaceable: &["Name"] })
    }
}
