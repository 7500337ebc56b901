//! Karpenter's Azure provider, which AKS also runs as node auto-provisioning.

mod columns;
mod controller;
mod import;
mod names;
mod values;

use std::sync::LazyLock;

pub use columns::*;

use super::controller::ControllerFacts;
use super::import::{Imported, Listing};
use super::keys::{KnownKey, keys};
use super::verdict::{Unlisted, Verdict};
use super::{BOOLEANS, Named, ProviderFacts, TagLimits};
use crate::facts::catalog::{Catalog, Cloud, header};
use crate::k8s::provider::{Provider, Release, Releases};

const CATALOG_TEXT: &str = include_str!("../../../../catalogs/azure.tsv");

pub(super) static CLOUD: Cloud = Cloud {
    provider: Provider::Azure,
    family: SERIES,
    generation: Some(VERSION),
    cpu: Some(CPU),
    memory: Some(MEMORY),
    other_mebibytes: &[],
    name_parts: &[FAMILY, SERIES],
    least_memory: LEAST_MEMORY,
};

const KEYS: &[KnownKey] = keys! {
    "karpenter.azure.com" {
        "sku-name", "sku-family", "sku-series" since(1, 6), "sku-version", "sku-cpu", "sku-memory",
        "sku-networking-accelerated", "sku-storage-premium-capable", "sku-storage-ephemeralos-maxsize",
        "sku-storage-ultra-ssd" since(1, 14), "sku-gpu-name", "sku-gpu-manufacturer", "sku-gpu-count",
        "placement-scope" since(1, 12),
    }
    "kubernetes.azure.com" {
        "cluster", "mode" since(1, 6), "sku-cpu" since(1, 6), "sku-memory" since(1, 6), "os-sku" since(1, 7),
        "scalesetpriority" since(1, 7), "fips_enabled" since(1, 8), "priority" since(1, 11),
    }
};

pub fn catalog() -> &'static Catalog {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::built_in(CATALOG_TEXT, &CLOUD));
    &CATALOG
}

/// Whether a size has a GPU for which the provider has no Azure Linux image.
pub fn needs_ubuntu(size: &str) -> bool {
    const GPUS: [&str; 5] = ["_A10_", "_RTXPRO6000", "_GB200_", "_GB300_", "_MI300X_"];
    size.starts_with("Standard_NV") || GPUS.iter().any(|gpu| size.contains(gpu))
}

pub(super) struct Azure;

impl ProviderFacts for Azure {
    fn schemas(&self) -> Option<&'static str> {
        Some(include_str!("../../../../schemas/azure.tsv"))
    }

    fn catalog_text(&self) -> Option<&'static str> {
        Some(CATALOG_TEXT)
    }

    fn import(&self, listings: &mut Vec<Listing>, region: Option<&str>) -> Imported {
        import::import(listings, region)
    }

    fn unhashed_fields(&self) -> Option<&'static [&'static str]> {
        Some(&["tags"])
    }

    fn zonal_provisioners(&self) -> &'static [&'static str] {
        &["disk.csi.azure.com", "kubernetes.io/azure-disk"]
    }

    fn addresses(&self) -> &'static [&'static str] {
        &["aks/karpenter", "provider-azure"]
    }

    fn keys(&self) -> &'static [KnownKey] {
        KEYS
    }

    fn class_label(&self) -> Option<&'static str> {
        Some("karpenter.azure.com/aksnodeclass")
    }

    fn built_in_classes(&self) -> &'static [&'static str] {
        &["default", "system-surge"]
    }

    fn catalog(&self) -> Option<&'static Catalog> {
        Some(catalog())
    }

    fn header<'a>(&self, catalog: &'a Catalog, key: &str) -> Option<&'a str> {
        match key {
            "kubernetes.azure.com/sku-cpu" => Some(CPU),
            "kubernetes.azure.com/sku-memory" => Some(MEMORY),
            "karpenter.azure.com/sku-name" => Some(header::NAME),
            _ => catalog.header(key),
        }
    }

    fn choices(&self, name: &str) -> Option<&'static [&'static str]> {
        Some(match name {
            "capacity-type" => &["on-demand", "spot"],
            "placement-scope" => &["zonal", "regional"],
            "mode" => &["system", "user"],
            "priority" | "scalesetpriority" => &["regular", "spot"],
            "sku-gpu-manufacturer" => &["nvidia", "amd"],
            "sku-networking-accelerated" | "sku-storage-premium-capable" | "sku-storage-ultra-ssd" => BOOLEANS,
            _ => return None,
        })
    }

    fn names(&self, name: &str) -> Option<Named> {
        match name {
            "sku-name" => Some(Named::Type),
            "sku-series" => Some(Named::Family),
            "sku-family" => Some(Named::Category),
            _ => None,
        }
    }

    fn is_low_grade(&self, name: &str) -> bool {
        name.starts_with("Standard_B") || name.starts_with("Standard_A")
    }

    fn region_of<'a>(&self, zone: &'a str) -> Option<&'a str> {
        let (region, number) = zone.split_once('-')?;
        number.parse::<u8>().is_ok().then_some(region)
    }

    fn judge_location(&self, key: &str, value: &str) -> Option<Verdict> {
        // "0" is the zone of a VM that is placed anywhere in its region.
        let is_malformed = key == header::ZONE && self.region_of(value).is_none() && !matches!(value, "0" | "");
        is_malformed.then(|| Verdict::advise("a zone is a region and a number, such as `eastus-1`"))
    }

    fn judge_name(&self, name: Unlisted) -> Verdict {
        values::judge_name(name)
    }

    fn passes_to_kubelet(&self, release: Release, _key: &str) -> bool {
        release < Release::new(1, 6)
    }

    fn controller(&self) -> Option<&'static ControllerFacts> {
        Some(&controller::CONTROLLER)
    }

    fn tag_limits(&self) -> Option<TagLimits> {
        Some(TagLimits { cloud: "Azure", most: 50, added: 3, replaceable: &[] })
    }
}
