//! EKS Auto Mode, which runs a closed-source Karpenter on the AWS provider's instance types.

pub mod schema;

use compact_str::format_compact;

use super::aws::{self, Aws};
use super::keys::{KnownKey, keys};
use super::verdict::Verdict;
use super::{ProviderFacts, TagLimits};
use crate::facts::catalog::Catalog;
use crate::k8s::provider::Releases;

/// Fargate and hybrid nodes have this label too.
pub const COMPUTE_TYPE: &str = "eks.amazonaws.com/compute-type";
/// The pools that it makes by itself, which no manifest shows.
pub const BUILT_IN_POOLS: [&str; 2] = ["general-purpose", "system"];

/// The keys of its user guide, and the AWS provider's that it mirrors.
const KEYS: &[KnownKey] = keys! {
    "eks.amazonaws.com" {
        "compute-type", "instance-category", "instance-family", "instance-generation", "instance-size",
        "instance-hypervisor", "instance-cpu", "instance-cpu-manufacturer", "instance-cpu-sustained-clock-speed-mhz",
        "instance-memory", "instance-local-nvme", "instance-network-bandwidth", "instance-ebs-bandwidth",
        "instance-encryption-in-transit-supported", "instance-capability-flex",
        "instance-gpu-name", "instance-gpu-manufacturer", "instance-gpu-count", "instance-gpu-memory",
        "instance-accelerator-name", "instance-accelerator-manufacturer", "instance-accelerator-count",
        "capacity-reservation-id", "capacity-reservation-type", "placement-group-id", "placement-group-partition",
    }
    "topology.k8s.aws" { "zone-id" }
};

pub(super) struct EksAuto;

impl ProviderFacts for EksAuto {
    fn keys(&self) -> &'static [KnownKey] {
        KEYS
    }

    fn class_label(&self) -> Option<&'static str> {
        Some("eks.amazonaws.com/nodeclass")
    }

    fn built_in_classes(&self) -> &'static [&'static str] {
        &["default"]
    }

    fn catalog(&self) -> Option<&'static Catalog> {
        Aws.catalog()
    }

    fn header<'a>(&self, catalog: &'a Catalog, key: &str) -> Option<&'a str> {
        match key.strip_prefix("eks.amazonaws.com/") {
            Some(name) => catalog.header(&format_compact!("{}{name}", aws::DOMAIN)),
            None => catalog.header(key),
        }
    }

    fn choices(&self, name: &str) -> Option<&'static [&'static str]> {
        if name == "compute-type" { Some(&["auto"]) } else { Aws.choices(name) }
    }

    fn region_of<'a>(&self, zone: &'a str) -> Option<&'a str> {
        Aws.region_of(zone)
    }

    fn judge_location(&self, key: &str, value: &str) -> Option<Verdict> {
        Aws.judge_location(key, value)
    }

    fn tag_limits(&self) -> Option<TagLimits> {
        Aws.tag_limits()
    }
}
