//! The instance-types file: each type once, with an offering for each zone and capacity type.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Simulated;
use crate::facts::catalog::header;
use crate::facts::catalog::{Cell, InstanceType, TypeSet};
use crate::facts::provider::aws;
use crate::facts::provider::aws::names::aws_region_of;
use crate::facts::provider::is_well_known;
use crate::k8s::provider::{Provider, Target};
use crate::k8s::quantity::Quantity;
use crate::simulate::launch::Resource;

/// Karpenter's scheduler tracks a reserved offering by a label that KWOK does not define, so none is written.
const CAPACITY_TYPES: [&str; 2] = ["on-demand", "spot"];
const DEFAULT_REGION: &str = "us-east-1";
/// The catalog has no spot prices. This is the discount of KWOK's own types.
const SPOT_SHARE: f64 = 0.7;

pub(super) struct Offers<'s, 'a> {
    pools: &'s [Simulated<'a>],
    zones: BTreeSet<String>,
    /// Each label's key, and the column that holds it.
    labels: Vec<(String, &'a str)>,
    /// The ID of each zone, if a pool asks for one.
    zone_ids: BTreeMap<String, String>,
    /// Each combination of values for the well-known keys that depend on the account, such as the tenancy.
    /// KWOK labels a node only from a requirement with one value, and a node without the label is drifted.
    variants: Vec<Vec<Value>>,
    /// The keys whose values are made up.
    pub invented: BTreeSet<&'a str>,
}

fn requirement(key: &str, operator: &str, values: &[&str]) -> Value {
    if values.is_empty() {
        json!({"key": key, "operator": operator})
    } else {
        json!({"key": key, "operator": operator, "values": values})
    }
}

/// An exclusion of a value that nobody uses is the one requirement that meets every other.
fn anything(key: &str) -> Value {
    requirement(key, "NotIn", &["unsimulated"])
}

impl<'s, 'a> Offers<'s, 'a> {
    pub fn new(pools: &'s [Simulated<'a>]) -> Self {
        let mut labels = BTreeSet::new();
        let mut invented = BTreeSet::new();
        for launch in pools.iter().map(|pool| &pool.launch) {
            let target = launch.provider_catalog.target;
            for header in launch.catalog().label_keys() {
                let name = header.strip_prefix(aws::DOMAIN);
                labels.extend(
                    name.zip(target.provider.domain()).map(|(name, domain)| (format!("{domain}/{name}"), header)),
                );
            }
            let on_kwok = Target { provider: Provider::Kwok, ..target };
            let keys = launch.pool.requirements.iter().map(|requirement| requirement.key);
            let of_cloud = keys.filter(|key| is_well_known(target, key) && !is_well_known(on_kwok, key));
            invented
                .extend(of_cloud.filter(|key| *key == aws::ZONE_ID || launch.provider_catalog.header(key).is_none()));
        }
        let mut zones = zones(pools);
        let zone_ids = if invented.contains(aws::ZONE_ID) { zone_ids(pools, &mut zones) } else { BTreeMap::new() };
        let mut variants = vec![Vec::new()];
        for key in invented.iter().filter(|key| **key != aws::ZONE_ID) {
            let with = |value: Option<&str>, variant: &Vec<Value>| {
                let label =
                    value.map_or_else(|| requirement(key, "DoesNotExist", &[]), |it| requirement(key, "In", &[it]));
                [variant.clone(), vec![label]].concat()
            };
            let values = values_of(key, pools);
            variants = variants.iter().flat_map(|variant| values.iter().map(|value| with(*value, variant))).collect();
        }
        Self { pools, zones, labels: labels.into_iter().collect(), zone_ids, variants, invented }
    }

    /// The pools that would have another size for a type than the first pool that launches it.
    pub fn resized(&self) -> impl Iterator<Item = String> {
        self.pools.iter().enumerate().filter_map(|(position, pool)| {
            let (first, resource) = pool.launch.catalog().types(&pool.types).find_map(|instance| {
                let first = &self.pools[..position].iter().find(|other| other.types.contains(instance))?.launch;
                let differs = |resource: &Resource| {
                    first.sizing.capacity(instance, resource) != pool.launch.sizing.capacity(instance, resource)
                };
                Some((first, Resource::BASIC.into_iter().find(differs)?))
            })?;
            Some(format!(
                "{} gets the capacity for `{}` that {} has on the types that they share, whatever its own class sets, \
                 such as `maxPods` or a volume's size",
                pool.launch.pool.object,
                resource.name(),
                first.pool.object
            ))
        })
    }

    /// One type a line, which keeps a large file small and its changes readable.
    pub fn write(&self, types: &TypeSet) -> String {
        let instances = self.pools.first().into_iter().flat_map(|first| first.launch.catalog().types(types));
        let lines: Vec<_> =
            instances.filter_map(|instance| self.instance_type(instance)).map(|line| line.to_string()).collect();
        format!("[\n{}\n]\n", lines.join(",\n"))
    }

    fn instance_type(&self, instance: InstanceType) -> Option<Value> {
        let users = || self.pools.iter().filter(|pool| pool.types.contains(instance)).map(|pool| &pool.launch);
        // KWOK has one size for a type, whichever class launches it.
        let launch = users().next()?;
        let resources = Resource::BASIC
            .into_iter()
            .chain(launch.catalog().resources().map(Resource::named))
            .filter_map(|resource| {
                let default = (resource == Resource::Storage).then_some(Quantity::gibibytes(20));
                let amount = launch
                    .sizing
                    .capacity(instance, &resource)
                    .or(default)
                    .filter(|amount| *amount > Quantity::ZERO)?;
                Some((resource.name().to_owned(), Value::from(amount.to_string())))
            });
        let systems: BTreeSet<_> = users().flat_map(super::manifests::operating_systems).collect();
        Some(json!({
            "name": instance.name(),
            "architecture": instance.architecture(),
            "operatingSystems": systems,
            "resources": resources.collect::<serde_json::Map<_, _>>(),
            "offerings": self.offerings(instance),
        }))
    }

    fn offerings(&self, instance: InstanceType) -> Vec<Value> {
        let labels = self.labels.iter().map(|(key, header)| match instance.cell(header) {
            Cell::Known(value) => requirement(key, "In", &[value]),
            Cell::Absent => requirement(key, "DoesNotExist", &[]),
            Cell::Unknown => anything(key),
        });
        let labels: Vec<_> = labels.collect();
        let is_sold = |header, value: &str| {
            instance.cell(header) == Cell::Unknown || instance.cell(header).values().any(|listed| listed == value)
        };
        let estimate =
            || 0.04 * instance.vcpus().unwrap_or(1) as f64 + 0.005 * instance.memory_mib().unwrap_or(0) as f64 / 1024.0;
        let on_demand = instance.price().unwrap_or_else(estimate);
        let mut offerings = Vec::new();
        for zone in self.zones.iter().filter(|zone| is_sold(header::ZONE, zone)) {
            for &capacity_type in
                CAPACITY_TYPES.iter().filter(|capacity_type| is_sold(header::CAPACITY_TYPE, capacity_type))
            {
                let share = if capacity_type == "spot" { SPOT_SHARE } else { 1.0 };
                let mut requirements = vec![
                    requirement(header::CAPACITY_TYPE, "In", &[capacity_type]),
                    requirement(header::ZONE, "In", &[zone]),
                ];
                requirements.extend(Provider::Aws.zone_alias().map(|key| requirement(key, "In", &[zone])));
                requirements.extend(self.zone_ids.get(zone).map(|id| requirement(aws::ZONE_ID, "In", &[id])));
                requirements.extend(aws_region_of(zone).map(|region| requirement(header::REGION, "In", &[region])));
                requirements.extend(labels.iter().cloned());
                let price = (on_demand * share * 1e6).round() / 1e6;
                for variant in &self.variants {
                    let requirements = [&requirements[..], variant].concat();
                    offerings.push(json!({"Price": price, "Available": true, "Requirements": requirements}));
                }
            }
        }
        offerings
    }
}

/// The values that the pools name for a key, and one for each pool that none of those suits. `None` is no label.
fn values_of<'a>(key: &str, pools: &[Simulated<'a>]) -> BTreeSet<Option<&'a str>> {
    let mut values = BTreeSet::new();
    for launch in pools.iter().map(|pool| &pool.launch) {
        let (allowed, fixed) = (launch.allowed(key), launch.fixed(key));
        let usual = fixed.into_iter().flat_map(|fixed| fixed.values).map(|value| Some(*value));
        let stand_ins = [None, Some("simulated")].into_iter().filter(|_| fixed.is_none());
        match allowed.members().filter(|members| !members.is_empty()) {
            Some(members) => values.extend(members.iter().map(|member| Some(*member))),
            None => values.extend(usual.chain(stand_ins).find(|value| allowed.allows(*value))),
        }
    }
    values
}

/// Each account maps IDs to zones in its own way, so any pairing that suits the pools is a real one.
fn zone_ids(pools: &[Simulated], zones: &mut BTreeSet<String>) -> BTreeMap<String, String> {
    let mut ids = BTreeMap::<String, String>::new();
    let mut launches: Vec<_> = pools.iter().map(|pool| &pool.launch).collect();
    launches.sort_by_key(|launch| launch.allowed(header::ZONE).members().map_or(usize::MAX, <[_]>::len));
    let region = zones.first().and_then(|zone| aws_region_of(zone)).unwrap_or(DEFAULT_REGION).to_owned();
    for launch in launches {
        let in_zones = launch.allowed(header::ZONE);
        for id in launch.allowed(aws::ZONE_ID).members().unwrap_or_default() {
            let mut candidates = zones.iter().cloned().chain(('a'..='z').map(|letter| format!("{region}{letter}")));
            let free = candidates.find(|zone| in_zones.contains(zone) && !ids.contains_key(zone));
            if let Some(zone) = free.filter(|_| ids.values().all(|taken| taken != id)) {
                zones.insert(zone.clone());
                ids.insert(zone, (*id).to_owned());
            }
        }
    }
    for (number, zone) in zones.iter().enumerate() {
        ids.entry(zone.clone()).or_insert_with(|| format!("sim1-az{}", number + 1));
    }
    ids
}

/// The catalog's zones, else those that the pools name, and three for each pool that names none.
fn zones(pools: &[Simulated]) -> BTreeSet<String> {
    if let Some(column) = pools.first().and_then(|first| first.launch.catalog().column(header::ZONE)) {
        return column.values().map(str::to_owned).collect();
    }
    let named =
        |key| pools.iter().flat_map(move |pool| pool.launch.allowed(key).members().unwrap_or_default().to_vec());
    let mut zones: BTreeSet<_> = named(header::ZONE).map(str::to_owned).collect();
    for launch in pools.iter().map(|pool| &pool.launch) {
        let (in_zones, in_regions) = (launch.allowed(header::ZONE), launch.allowed(header::REGION));
        let suits = |zone: &String| in_zones.contains(zone) && in_regions.allows(aws_region_of(zone));
        if in_zones.members().is_none() || !zones.iter().any(suits) {
            let mentioned = launch
                .pool
                .requirements
                .iter()
                .filter(|required| required.key == header::ZONE)
                .flat_map(|required| &required.values);
            let of_zones = named(header::ZONE).chain(mentioned.map(|zone| zone.value)).filter_map(aws_region_of);
            let mut regions = named(header::REGION)
                .chain(of_zones)
                .chain(launch.catalog().region())
                .chain([DEFAULT_REGION, "us-west-2"]);
            let region = regions.find(|region| in_regions.contains(region)).unwrap_or(DEFAULT_REGION);
            zones.extend(('a'..='f').map(|letter| format!("{region}{letter}")).filter(suits).take(3));
        }
    }
    zones
}
