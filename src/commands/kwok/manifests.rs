//! The KWOKNodeClass, and the pools pointed at it.

use serde_json::{Value, json};

use super::Simulated;
use crate::edit::Block;
use crate::facts::catalog::{TypeSet, header};
use crate::facts::provider::is_well_known;
use crate::k8s::provider::{Provider, Target};
use crate::model::Pool;
use crate::simulate::launch::Launch;
use crate::yaml::Node;

const CLASS: &str = "default";

pub(super) fn node_class() -> String {
    format!("apiVersion: karpenter.kwok.sh/v1alpha1\nkind: KWOKNodeClass\nmetadata:\n  name: {CLASS}\n")
}

/// The class is replaced, so a placeholder in its name does no harm.
pub(super) fn holds_unknown(pool: &Pool) -> bool {
    let mut spec = pool.object.spec().cloned();
    let template = spec.as_mut().and_then(|spec| spec.get_mut("template")?.get_mut("spec"));
    template.and_then(|template| template.remove("nodeClassRef"));
    pool.object.name().is_none() || spec.is_none_or(|spec| spec.holds_unknown())
}

pub(super) fn operating_systems(launch: &Launch) -> &'static [&'static str] {
    let by_pool: &[_] = if launch.allowed(header::OS).contains("linux") { &["linux"] } else { &["windows"] };
    launch.fixed(header::OS).map_or(by_pool, |fixed| fixed.values)
}

pub(super) fn node_pools(
    pools: &[Simulated],
    offered: &TypeSet,
    departures: &mut Vec<String>,
) -> anyhow::Result<String> {
    let has_both_systems =
        pools.iter().any(|pool| operating_systems(&pool.launch) != operating_systems(&pools[0].launch));
    let mut documents = Vec::new();
    for pool in pools {
        let object = pool.launch.pool.object;
        let mut spec = object.spec().map(Node::to_written_json).unwrap_or_default();
        let template = spec.pointer_mut("/template/spec").and_then(Value::as_object_mut);
        let Some(template) = template else { anyhow::bail!("{object} has no spec.template.spec") };
        template.insert(
            "nodeClassRef".into(),
            json!({"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": CLASS}),
        );
        if let Some(requirements) = template.entry("requirements").or_insert(json!([])).as_array_mut() {
            for requirement in requirements.iter_mut().filter_map(Value::as_object_mut) {
                let key = requirement.get("key").and_then(Value::as_str).unwrap_or_default().to_owned();
                let is_counted = is_well_known(Target { provider: Provider::Kwok, ..object.target }, &key);
                if !is_counted && requirement.shift_remove("minValues").is_some() {
                    departures.push(format!("{object} loses its minValues on {key}, which KWOK cannot count"));
                }
            }
            requirements.extend(in_place_of_class(pool, offered));
            if has_both_systems && pool.launch.allowed(header::OS).members().is_none() {
                requirements
                    .push(json!({"key": header::OS, "operator": "In", "values": operating_systems(&pool.launch)}));
            }
        }
        let mut metadata = json!({"name": object.id.name});
        if let Some(labels) = object.root.at("metadata.labels").filter(|labels| !labels.holds_unknown()) {
            metadata["labels"] = labels.to_json();
        }
        let manifest = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": metadata, "spec": spec});
        documents.push(Block::from_json(&manifest).to_text());
    }
    Ok(documents.join("---\n"))
}

/// A KWOKNodeClass narrows nothing, so what the real class ruled out and another pool brings in is excluded here.
fn in_place_of_class(pool: &Simulated, offered: &TypeSet) -> Vec<Value> {
    let (launch, catalog) = (&pool.launch, pool.launch.catalog());
    let mut extra = offered.clone();
    let by_type = launch
        .pool
        .requirements
        .iter()
        .filter_map(|required| launch.provider_catalog.matching(required.key, &required.allowed()));
    for keeps in by_type {
        extra.keep(&keeps);
    }
    extra.remove(&pool.types);
    let mut added = Vec::new();
    if let Some(column) = catalog.column(header::ARCH)
        && let [only] = column.values_among(&pool.types).collect::<Vec<_>>()[..]
        && column.values_among(&extra).any(|architecture| architecture != only)
    {
        extra.keep(&column.with_any([only]));
        added.push(json!({"key": header::ARCH, "operator": "In", "values": [only]}));
    }
    if !extra.is_empty() {
        let names: Vec<_> = catalog.types(&extra).map(|instance| instance.name()).collect();
        added.push(json!({"key": header::NAME, "operator": "NotIn", "values": names}));
    }
    added
}
