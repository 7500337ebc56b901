//! Turns AWS pools into a KWOK simulation in which each keeps exactly its instance types.

mod manifests;
mod offerings;
mod output;

use std::collections::BTreeMap;

pub use output::run;

use crate::base::secrets::Concealer;
use crate::base::source::Sources;
use crate::base::text;
use crate::facts::catalog::{TypeSet, header};
use crate::k8s::object::Kind;
use crate::k8s::provider::Provider;
use crate::model::Cluster;
use crate::simulate::launch::Launch;
use crate::yaml::Node;

pub const INSTANCE_TYPES: &str = "instance-types.json";

pub struct Simulation {
    /// Each file's name and text.
    pub files: [(&'static str, String); 3],
    pub pools: usize,
    pub types: usize,
    /// Where the simulation departs from the real cluster.
    pub departures: Vec<String>,
}

/// A pool, with the types that it has on AWS.
struct Simulated<'a> {
    launch: Launch<'a>,
    types: TypeSet,
}

fn simulate(cluster: &Cluster) -> anyhow::Result<Simulation> {
    let (mut pools, mut departures) = (Vec::new(), Vec::new());
    let mut names = BTreeMap::new();
    let concealer = Concealer::of([cluster.sources]);
    for pool in cluster.pools.iter().filter(|pool| !pool.object.context) {
        let object = pool.object;
        let is_current = object.kind == Kind::NodePool && object.id.version() == "v1";
        let launch = if is_current { Launch::of(cluster, pool) } else { None };
        let Some(launch) = launch.filter(|launch| launch.catalog().provider() == Provider::Aws) else {
            departures.push(format!("{object} is left out: only karpenter.sh/v1 pools for AWS are simulated"));
            continue;
        };
        if holds_secret(&object.root, cluster.sources, &concealer) {
            departures.push(format!("{object} is left out: it has a value from a Secret, which is never written"));
            continue;
        }
        let file = &cluster.sources.file(object.root.span.file).name;
        if let Some(other) = names.insert(&object.id.name, file) {
            anyhow::bail!("{object} is defined in both {other} and {file}; give the manifests of one cluster");
        }
        if manifests::holds_unknown(pool) {
            anyhow::bail!("{file}: {object} has placeholders or faults; give their values, or see `kubectl karp lint`");
        }
        let types = launch.usable();
        departures
            .extend(types.is_empty().then(|| format!("{object} can launch nothing, on AWS as in the simulation")));
        departures.extend(
            launch.is_newer_than_catalog().then(|| format!("{object} lacks the types that are newer than the catalog")),
        );
        if launch.allowed(header::CAPACITY_TYPE).members().is_some_and(|listed| listed.contains(&"reserved")) {
            departures.push(format!("{object} gets no reserved capacity, which KWOK cannot track"));
        }
        pools.push(Simulated { launch, types });
    }
    let Some(first) = pools.first() else {
        let causes: String = departures.iter().map(|cause| format!("\n  {}", concealer.text(cause))).collect();
        anyhow::bail!("the inputs hold no karpenter.sh/v1 NodePool for AWS that can be simulated{causes}");
    };
    let catalog = first.launch.catalog();
    let mut types = catalog.none();
    for pool in &pools {
        types.add(&pool.types);
    }

    let offers = offerings::Offers::new(&pools);
    if !offers.invented.is_empty() {
        let keys = text::list(&offers.invented, "and");
        departures.push(format!("every type is offered with each value that the pools name for {keys}"));
    }
    departures.extend(offers.resized());
    let instance_types = offers.write(&types);
    let node_pools = manifests::node_pools(&pools, &types, &mut departures)?;
    Ok(Simulation {
        files: [
            (INSTANCE_TYPES, instance_types),
            ("kwoknodeclass.yaml", manifests::node_class()),
            ("nodepools.yaml", node_pools),
        ],
        pools: pools.len(),
        types: catalog.count(&types),
        departures: departures.iter().map(|departure| concealer.text(departure)).collect(),
    })
}

fn holds_secret(node: &Node, sources: &Sources, concealer: &Concealer) -> bool {
    let is_secret = |span, text: &str| sources.secrets.touches(span) || concealer.text(text) != text;
    node.scalar_text().is_some_and(|text| is_secret(node.span, &text))
        || node.entries().any(|entry| is_secret(entry.key_span, &entry.key))
        || node.children().any(|child| holds_secret(child, sources, concealer))
}
