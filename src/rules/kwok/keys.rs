//! Another provider's keys in a pool that runs on KWOK.

use super::example_with_type;
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::rules;
use crate::facts::provider::{is_well_known, known_keys};
use crate::k8s::provider::{Provider, Release, Target};
use crate::model::{Cluster, Pool};
use crate::simulate::launch::{CatalogSource, ProviderCatalog};

rules! {
    /// A pool on KWOK requires a cloud provider's key that no offering in the instance-types file carries.
    ///
    /// KWOK treats it as a custom label: it stamps a value on the nodes and filters no type, so the simulation
    /// launches what the real cluster would not. With no file among the inputs, this is a note.
    KEY_NOT_IN_FILE = "kwok/key-not-in-file", Warning, Runtime,
    bad: example_with_type!([r#"{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["1"]}"#]),
    good: example_with_type!([r#"{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["1"]}"#],
        r#"    {"key": "karpenter.k8s.aws/instance-cpu", "operator": "In", "values": ["2"]},"#);

    /// A pool relies on a key from the offerings of a KWOK file, and the pinned release is too old for that.
    ///
    /// KWOK makes those keys well known from Karpenter 1.4. Before, an offering that carries such a key is
    /// passed over by every pool and pod that does not name it too.
    OLD_RELEASE = "kwok/release-too-old", Warning, Runtime,
    bad: example_with_type!("--karpenter-version 1.3"; [r#"{key: example.com/rack, operator: In, values: [r1]}"#],
        r#"    {"key": "example.com/rack", "operator": "In", "values": ["r1"]},"#),
    good: example_with_type!("--karpenter-version 1.4"; [r#"{key: example.com/rack, operator: In, values: [r1]}"#],
        r#"    {"key": "example.com/rack", "operator": "In", "values": ["r1"]},"#);
}

const OFFERING_KEYS_SINCE: Release = Release::new(1, 4);

fn is_cloud_key(target: Target, key: &str) -> bool {
    !is_well_known(Target { provider: Provider::Kwok, ..target }, key)
        && !key.starts_with("karpenter.sh/")
        && Provider::BUNDLED.into_iter().flat_map(known_keys).any(|known| known.key == key)
}

pub(super) fn check(cluster: &Cluster, pool: &Pool, out: &mut Findings) {
    let target = pool.object.target;
    if target.provider != Provider::Kwok && cluster.supplied().kwok.is_empty() {
        return;
    }
    let Some(provider_catalog) = ProviderCatalog::of(cluster, target)
        .filter(|provider_catalog| provider_catalog.catalog.provider() == Provider::Kwok)
    else {
        return;
    };
    let mut from_offerings = pool
        .requirements
        .iter()
        .filter(|required| provider_catalog.header(required.key).is_some() && !is_well_known(target, required.key));
    if target.pinned
        && target.release < OFFERING_KEYS_SINCE
        && let Some(first) = from_offerings.next()
    {
        let message = format!(
            "KWOK {} does not know the label `{}`, so only pods that select on it can use an offering that has it",
            target.release, first.key
        );
        let finding = OLD_RELEASE
            .at(first.written_key.span, message)
            .help(format!("simulate with Karpenter {OFFERING_KEYS_SINCE} or later"));
        out.add(
            pool.object,
            finding.related_all(from_offerings.map(|other| other.written_key.span), "the same holds for this key"),
        );
    }

    let mut lacking: Vec<_> = (pool.requirements.iter())
        .filter(|required| {
            !required.is_label && provider_catalog.header(required.key).is_none() && is_cloud_key(target, required.key)
        })
        .filter(|required| !cluster.settings.known_labels.iter().any(|known| known == required.key))
        .collect();
    lacking.sort_by_key(|requirement| requirement.key);
    lacking.dedup_by_key(|requirement| requirement.key);
    if provider_catalog.origin == CatalogSource::Assumed {
        if let Some(first) = lacking.first() {
            let message = format!(
                "on KWOK, `{}` filters no instance type unless the offerings in an instance-types file have that label",
                first.key
            );
            let finding = KEY_NOT_IN_FILE.at(first.written_key.span, message).advice();
            out.add(
                pool.object,
                finding.help("give the file with `--instance-types`, or make one with `kubectl karp kwok`"),
            );
        }
        return;
    }
    for requirement in lacking {
        let message = format!(
            "no offering in the instance-types file has the label `{}`, so on KWOK this requirement filters no instance type",
            requirement.key
        );
        let finding = KEY_NOT_IN_FILE.at(requirement.written_key.span, message);
        out.add(pool.object, finding.help("add the key to every offering, or make the file with `kubectl karp kwok`"));
    }
}
