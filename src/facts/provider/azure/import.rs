//! `az vm list-skus`, labelled as the provider labels it. What a listing leaves out comes from the size's name.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::columns as azure;
use super::names::AzureSize;
use crate::facts::catalog::{Cell, Row, header};
use crate::facts::provider::import::{Imported, Listing, Types, one_region};

/// Sizes that the provider skips by name and that its other conditions would let through.
const RESTRICTED: [&str; 2] = ["Standard_E64i_v3", "Standard_E64is_v3"];
/// The zone of a VM that is placed anywhere in its region.
const REGIONAL_ZONE: &str = "0";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sku {
    name: String,
    resource_type: String,
    locations: Option<Vec<String>>,
    location_info: Option<Vec<Value>>,
    capabilities: Option<Vec<Capability>>,
    restrictions: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Capability {
    name: String,
    value: String,
}

pub(super) fn import(listings: &mut Vec<Listing>, region: Option<&str>) -> Imported {
    let skus: Vec<Sku> = Listing::take::<Vec<Sku>>(listings, "/0/resourceType")?.into_iter().flatten().collect();
    if skus.is_empty() {
        return Ok(None);
    }
    let region = one_region(region, skus.iter().flat_map(Sku::regions))?;
    Ok(Some(Types { cloud: &super::CLOUD, rows: rows(skus, region.as_deref()), region }))
}

fn rows(skus: Vec<Sku>, region: Option<&str>) -> Vec<Row> {
    let in_region =
        |sku: &&Sku| region.is_none_or(|region| sku.regions().any(|listed| listed.eq_ignore_ascii_case(region)));
    let sizes = skus.iter().filter(|sku| sku.resource_type == "virtualMachines").filter(in_region);
    let sizes: BTreeMap<_, _> = sizes.map(|sku| (sku.name.as_str(), sku)).collect();
    sizes.values().filter(|sku| !sku.is_barred()).filter_map(|sku| sku.row(region)).collect()
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl Sku {
    pub fn regions(&self) -> impl Iterator<Item = &str> {
        self.locations.iter().flatten().map(String::as_str)
    }

    fn capability(&self, name: &str) -> Option<&str> {
        self.capabilities.iter().flatten().find(|found| found.name == name).map(|found| found.value.as_str())
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.capability(name)?.parse().ok()
    }

    fn flag(&self, name: &str) -> Option<bool> {
        self.capability(name).map(|value| value.eq_ignore_ascii_case("true"))
    }

    /// The subscription may not use the size anywhere in the region.
    fn is_barred(&self) -> bool {
        self.restrictions.iter().flatten().any(|restriction| restriction["type"] == "Location")
    }

    fn zones(&self, region: &str) -> Vec<String> {
        let barred =
            || self.restrictions.iter().flatten().flat_map(|barred| strings(&barred["restrictionInfo"]["zones"]));
        let offered = self.location_info.iter().flatten().flat_map(|location| strings(&location["zones"]));
        let open = offered.filter(|zone| barred().all(|barred| barred != *zone));
        let mut zones: Vec<_> = open.map(|zone| format!("{region}-{zone}")).chain([REGIONAL_ZONE.to_owned()]).collect();
        zones.sort();
        zones
    }

    fn row(&self, region: Option<&str>) -> Option<Row> {
        let size = AzureSize::parse(&self.name)?;
        let vcpus = self.number("vCPUs").map(|vcpus| vcpus as u32).or(size.vcpus());
        let memory = self.number("MemoryGB").or(size.gibibytes()).map(|gibibytes| (gibibytes * 1024.0) as i64);
        let stated = self.capability("CpuArchitectureType").map(|name| if name == "Arm64" { "arm64" } else { "amd64" });

        let mut row = Row::default();
        row.set(header::NAME, &self.name);
        row.set(azure::FAMILY, size.family());
        row.set(azure::SERIES, size.series());
        row.set(azure::VERSION, size.version());
        row.set_or_unknown(azure::CPU, vcpus);
        row.set_or_unknown(azure::MEMORY, memory);
        row.set_or_unknown(header::ARCH, stated.or(size.architecture()));
        row.set_or_unknown(azure::PREMIUM, self.flag("PremiumIO").or(size.has_premium_storage().then_some(true)));
        row.set_or_unknown(azure::ACCELERATED, self.flag("AcceleratedNetworkingEnabled"));
        if let Some(region) = region {
            row.set(header::REGION, region);
            row.set_all(header::ZONE, self.zones(region));
        }
        if let Some(spot) = self.flag("LowPriorityCapable") {
            row.set_all(header::CAPACITY_TYPE, std::iter::once("on-demand").chain(spot.then_some("spot")));
        }
        self.gpu(&size, &mut row);
        let built_in = super::catalog().get(&self.name);
        row.set_cell(header::PRICE, built_in.map_or(Cell::Unknown, |known| known.cell(header::PRICE)));

        let too_small = vcpus.is_some_and(|vcpus| vcpus < 2) || memory.is_some_and(|mib| mib < azure::LEAST_MEMORY);
        let skipped = too_small || size.constrained || size.is_confidential() || RESTRICTED.contains(&&*self.name);
        row.set_or_absent(header::STATUS, skipped.then_some(header::UNSUPPORTED));
        Some(row)
    }

    fn gpu(&self, size: &AzureSize<'_>, row: &mut Row) {
        // The provider has its own list of who makes each size's GPU, which the built-in catalog carries.
        let listed =
            super::catalog().get(&self.name).map_or(Cell::Unknown, |known| known.cell(azure::GPU_MANUFACTURER));
        let maker = if size.has_gpu() { listed } else { Cell::Absent };
        let count = if size.has_gpu() { self.number("GPUs") } else { Some(0.0) };
        row.set_cell(azure::GPU_MANUFACTURER, maker);
        row.set_or_unknown(azure::GPU_COUNT, count);
        let unnamed = if size.has_gpu() { Cell::Unknown } else { Cell::Absent };
        row.set_cell(azure::GPU_NAME, size.accelerator.map_or(unnamed, Cell::Known));
        for (name, resource) in [("nvidia", "+nvidia.com/gpu"), ("amd", "+amd.com/gpu")] {
            match maker {
                Cell::Known(maker) if maker == name => row.set_or_unknown(resource, count),
                Cell::Unknown => row.set_cell(resource, Cell::Unknown),
                Cell::Known(_) | Cell::Absent => row.set_cell(resource, Cell::Absent),
            }
        }
    }
}
