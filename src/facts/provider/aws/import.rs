//! `aws ec2 describe-instance-types` and `describe-instance-type-offerings`, labelled as the provider labels them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use super::columns as aws;
use super::names::{AwsFamily, aws_region_of};
use super::prices::Prices;
use crate::facts::catalog::{Cell, InstanceType, Row, header};
use crate::facts::provider::import::{ImportError, Imported, Listing, Types, one_region};

pub(super) fn import(listings: &mut Vec<Listing>, region: Option<&str>) -> Imported {
    let count = listings.len();
    let (mut types, mut offerings) = (Vec::new(), Vec::new());
    for described in Listing::take::<Described>(listings, "/InstanceTypes")? {
        types.extend(described.instance_types);
    }
    for offered in Listing::take::<Offered>(listings, "/InstanceTypeOfferings")? {
        offerings.extend(offered.instance_type_offerings);
    }
    let prices = Prices::take(listings)?;
    if listings.len() == count {
        return Ok(None);
    }
    let region = one_region(region, offerings.iter().filter_map(Offering::region).chain(prices.regions()))?;
    let mut rows = if types.is_empty() && offerings.is_empty() && !prices.is_empty() {
        let built_in = super::catalog();
        built_in.rows(&built_in.all()).map(InstanceType::to_row).collect()
    } else {
        rows(types, &offerings, region.as_deref())
    };
    prices.lay_over(&mut rows, region.as_deref());
    if rows.is_empty() && !offerings.is_empty() {
        return Err(ImportError::Empty("; offerings need `describe-instance-types` beside them"));
    }
    Ok(Some(Types { cloud: &super::CLOUD, region, rows }))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Described {
    pub instance_types: Vec<Description>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Description {
    instance_type: String,
    #[serde(flatten)]
    details: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Offered {
    pub instance_type_offerings: Vec<Offering>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Offering {
    instance_type: String,
    location: String,
}

impl Offering {
    pub fn region(&self) -> Option<&str> {
        aws_region_of(&self.location)
    }

    /// The column that the location belongs in.
    fn header(&self) -> &'static str {
        match self.region() {
            Some(region) if region == self.location => header::REGION,
            Some(_) => header::ZONE,
            None => aws::ZONE_ID,
        }
    }
}

pub fn rows(types: Vec<Description>, offerings: &[Offering], region: Option<&str>) -> Vec<Row> {
    let mut locations: BTreeMap<&str, BTreeMap<&str, BTreeSet<&str>>> = BTreeMap::new();
    for offering in offerings.iter().filter(|offering| offering.region().is_none() || offering.region() == region) {
        let by_type = locations.entry(offering.header()).or_default();
        by_type.entry(&offering.instance_type).or_default().insert(&offering.location);
    }
    let types: BTreeMap<_, _> = types.iter().map(|described| (described.instance_type.as_str(), described)).collect();
    let mut rows = Vec::new();
    for (name, described) in types {
        let offered = locations.values().all(|by_type| by_type.contains_key(name));
        let (true, Some(mut row)) = (offered, described.row()) else { continue };
        for (header, by_type) in &locations {
            row.set_all(header, by_type.get(name).into_iter().flatten());
        }
        if let Some(region) = region {
            row.set(header::REGION, region);
        }
        rows.push(row);
    }
    rows
}

fn label(name: &str) -> String {
    format!("{}instance-{name}", aws::DOMAIN)
}

fn label_value(words: &Value) -> Option<String> {
    words.as_str().map(|words| words.to_lowercase().replace(' ', "-"))
}

/// Tools that rewrite JSON also spell 4 as `4.0` and `"4"`.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

fn whole(value: &Value) -> Option<i64> {
    number(value).filter(|number| number.fract() == 0.0).map(|number| number as i64)
}

fn count(device: &Value) -> Option<i64> {
    whole(&device["Count"])
}

impl Description {
    fn at(&self, pointer: &str) -> &Value {
        self.details.pointer(pointer).unwrap_or(&Value::Null)
    }

    fn list(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    /// `None` for a type that Karpenter does not ask EC2 for, such as a Mac.
    fn row(&self) -> Option<Row> {
        let architecture = self.list("/ProcessorInfo/SupportedArchitectures").iter().find_map(|name| {
            [("x86_64", "amd64"), ("arm64", "arm64")].into_iter().find(|(ec2, _)| name == ec2).map(|(_, go)| go)
        })?;
        let mut row = Row::default();
        row.set(header::ARCH, architecture);
        self.name_labels(&mut row)?;
        self.machine_labels(&mut row);
        self.device_labels(&mut row);
        self.network(&mut row);
        // The provider takes these from tables of its own, not from this call.
        let built_in = super::catalog().get(&self.instance_type);
        for header in [aws::NETWORK_BANDWIDTH, aws::POD_ENI, header::PRICE] {
            row.set_cell(header, built_in.map_or(Cell::Unknown, |known| known.cell(header)));
        }
        Some(row)
    }

    fn name_labels(&self, row: &mut Row) -> Option<()> {
        let (family, size) = self.instance_type.split_once('.')?;
        let parts = AwsFamily::parse(family);
        row.set(header::NAME, &self.instance_type);
        row.set(aws::FAMILY, family);
        row.set(aws::SIZE, size);
        row.set_or_absent(aws::CATEGORY, parts.map(|parts| parts.category));
        row.set_or_absent(aws::GENERATION, parts.map(|parts| parts.generation));
        row.set(&label("capability-flex"), family.contains("-flex"));
        Some(())
    }

    fn machine_labels(&self, row: &mut Row) {
        row.set_or_unknown(aws::CPU, whole(self.at("/VCpuInfo/DefaultVCpus")));
        row.set_or_unknown(aws::MEMORY, whole(self.at("/MemoryInfo/SizeInMiB")));
        row.set(aws::HYPERVISOR, self.at("/Hypervisor").as_str().unwrap_or_default());
        row.set_or_unknown(&label("cpu-manufacturer"), label_value(self.at("/ProcessorInfo/Manufacturer")));
        let gigahertz = number(self.at("/ProcessorInfo/SustainedClockSpeedInGhz")).unwrap_or_default();
        row.set(&label("cpu-sustained-clock-speed-mhz"), (gigahertz * 1000.0).round());
        let features = self.list("/ProcessorInfo/SupportedFeatures");
        row.set_or_absent(aws::NESTED_VIRTUALIZATION, features.contains(&"nested-virtualization".into()).then_some(1));

        let store = whole(self.at("/InstanceStorageInfo/TotalSizeInGB"));
        let is_nvme = self.at("/InstanceStorageInfo/NvmeSupport") != "unsupported";
        row.set_or_absent(aws::INSTANCE_STORE, store);
        row.set_or_absent(&label("local-nvme"), if is_nvme { store } else { None });
        let bandwidth = whole(self.at("/EbsInfo/EbsOptimizedInfo/MaximumBandwidthInMbps"));
        let always_optimised = self.at("/EbsInfo/EbsOptimizedSupport") == "default";
        row.set_or_absent(&label("ebs-bandwidth"), if always_optimised { bandwidth } else { None });

        if let classes @ [_, ..] = self.list("/SupportedUsageClasses") {
            // Any type can be reserved; whether one is depends on the node class.
            let bought =
                classes.iter().filter_map(Value::as_str).filter(|class| matches!(*class, "on-demand" | "spot"));
            row.set_all(header::CAPACITY_TYPE, bought.chain(["reserved"]));
        }
    }

    fn device_labels(&self, row: &mut Row) {
        let only = |pointer| if let [device] = self.list(pointer) { device } else { &Value::Null };
        let gpu = only("/GpuInfo/Gpus");
        row.set_or_absent(aws::GPU_NAME, label_value(&gpu["Name"]));
        row.set_or_absent(&label("gpu-manufacturer"), label_value(&gpu["Manufacturer"]));
        row.set_or_absent(aws::GPU_COUNT, count(gpu));
        row.set_or_absent(aws::GPU_MEMORY, whole(&gpu["MemoryInfo"]["SizeInMiB"]));
        for (maker, resource) in [("NVIDIA", "nvidia.com/gpu"), ("AMD", "amd.com/gpu"), ("Habana", "habana.ai/gaudi")] {
            let amount = count(gpu).filter(|count| *count > 0 && gpu["Manufacturer"] == maker);
            row.set_or_absent(&header::resource(resource), amount);
        }

        let neuron = only("/NeuronInfo/NeuronDevices");
        let accelerator = if neuron.is_null() { only("/InferenceAcceleratorInfo/Accelerators") } else { neuron };
        let maker = if neuron.is_null() { label_value(&accelerator["Manufacturer"]) } else { Some("aws".to_owned()) };
        row.set_or_absent(aws::ACCELERATOR_NAME, label_value(&accelerator["Name"]));
        row.set_or_absent(&label("accelerator-manufacturer"), maker);
        row.set_or_absent(&label("accelerator-count"), count(accelerator));
        let cores = count(neuron).zip(count(&neuron["CoreInfo"])).map(|(devices, each)| devices.saturating_mul(each));
        row.set_or_absent(&header::resource("aws.amazon.com/neuron"), count(neuron));
        row.set_or_absent(&header::resource("aws.amazon.com/neuroncore"), cores);
    }

    fn network(&self, row: &mut Row) {
        let network = self.at("/NetworkInfo");
        let card = whole(&network["DefaultNetworkCardIndex"]).unwrap_or_default() as usize;
        let interfaces = whole(&network["NetworkCards"][card]["MaximumNetworkInterfaces"]);
        row.set_or_unknown(header::INTERFACES, interfaces.or(whole(&network["MaximumNetworkInterfaces"])));
        row.set_or_unknown(header::ADDRESSES, whole(&network["Ipv4AddressesPerInterface"]));
        let cards = self.list("/NetworkInfo/NetworkCards").iter().map(|card| whole(&card["MaximumNetworkInterfaces"]));
        let cards: Option<Vec<_>> = cards.map(|interfaces| Some(interfaces?.to_string())).collect();
        if network["EnaSupport"] == "unsupported" {
            row.set_cell(aws::NETWORK_CARDS, Cell::Absent);
        } else {
            row.set_or_unknown(
                aws::NETWORK_CARDS,
                cards.filter(|cards| !cards.is_empty()).map(|cards| cards.join("/")),
            );
        }
        row.set_or_absent(aws::EFA, whole(&network["EfaInfo"]["MaximumEfaInterfaces"]));
        row.set(&label("encryption-in-transit-supported"), network["EncryptionInTransitSupported"] == true);
    }
}
