//! The offerings of one type: the labels that they need, and labels that contradict the type.

use rustc_hash::FxHashMap;

use super::file::DUPLICATE;
use super::{example, example_with_type};
use crate::base::source::Span;
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::catalog::header;
use crate::facts::provider::aws::names::{AwsFamily, is_aws_size};
use crate::facts::provider::kwok::{KwokType, OfferingLabel};
use crate::k8s::provider::Provider;
use crate::k8s::quantity::Quantity;
use crate::k8s::requirement::Operator;

rules! {
    /// An offering has no zone or no capacity type.
    ///
    /// KWOK takes a type's zones and capacity types from its offerings. Without them, a pool that requires
    /// either cannot launch the type, and nodes come up without the label.
    INCOMPLETE_OFFERING = "kwok/incomplete-offering", Warning, Runtime,
    bad: example!([], r#"[{"name": "m5.large", "architecture": "amd64", "operatingSystems": ["linux"],"#,
        r#"  "resources": {"cpu": "2", "memory": "8Gi"}, "offerings": [{"Price": 0.1, "Requirements": []}]}]"#),
    good: example_with_type!([]);

    /// An offering's label disagrees with its type's name, architecture or resources.
    ///
    /// Pools then select the type for something that it is not, and the simulation misleads.
    LABEL_MISMATCH = "kwok/label-mismatch", Warning, Runtime,
    bad: example_with_type!([], r#"    {"key": "karpenter.k8s.aws/instance-cpu", "operator": "In", "values": ["8"]},"#),
    good: example_with_type!([], r#"    {"key": "karpenter.k8s.aws/instance-cpu", "operator": "In", "values": ["2"]},"#);
}

/// A fault that all of a type's offerings share is reported once.
pub(super) fn check(instance: &KwokType) -> Vec<Finding> {
    let name = &instance.name.value;
    let mut findings = Vec::new();
    let incomplete = instance.offerings.iter().filter(|offering| !offering.open).find_map(|offering| {
        let lacks =
            |key: &&str| offering.label(key).is_none_or(|label| label.operator.is_some() && label.values.is_empty());
        let missing: Vec<_> = [header::ZONE, header::CAPACITY_TYPE].into_iter().filter(lacks).collect();
        (!missing.is_empty()).then_some((offering, missing))
    });
    if let Some((offering, missing)) = incomplete {
        let message = format!(
            "an offering of `{name}` has no {}, so a pool that requires a value for it cannot launch the type",
            text::code_list(missing, "and no")
        );
        let finding = INCOMPLETE_OFFERING.at(offering.span, message).related(instance.name.span, "in this type");
        findings.push(finding.help("give every offering an `In` requirement on the zone and one on the capacity type"));
    }

    let mut seen = FxHashMap::default();
    let repeated = instance.offerings.iter().filter(|offering| !offering.open && !offering.labels.is_empty()).find_map(
        |offering| {
            let mut labels: Vec<_> =
                offering.labels.iter().map(|label| (&label.key, &label.values, label.operator)).collect();
            labels.sort_by_key(|(key, ..)| *key);
            let is_known = labels.iter().all(|(.., operator)| operator.is_some());
            let first = seen.insert(labels, offering.span)?;
            is_known.then_some((first, offering.span))
        },
    );
    if let Some((first, second)) = repeated {
        let finding =
            DUPLICATE.at(second, format!("`{name}` has the same offering twice")).related(first, "first offered here");
        findings.push(finding.help("remove one, or give it another zone or capacity type"));
    }

    let mut reported: Vec<&str> = Vec::new();
    for label in instance.offerings.iter().flat_map(|offering| &offering.labels) {
        if !reported.contains(&label.key.as_str())
            && let Some((actual, span)) = disagreement(instance, label)
        {
            reported.push(&label.key);
            let message = format!(
                "an offering labels `{name}` with `{}: {}`, but the type has {actual}, so pools select it by the wrong value",
                label.key,
                label.values.join(", ")
            );
            findings.push(
                LABEL_MISMATCH.at(label.span, message).related(span, actual).help("make the label and the type agree"),
            );
        }
    }
    findings
}

/// What the type itself says, where the label says otherwise.
fn disagreement(instance: &KwokType, label: &OfferingLabel) -> Option<(String, Span)> {
    if label.operator != Some(Operator::In) {
        return None;
    }
    let (domain, key) = label.key.split_once('/')?;
    let is_of_cloud =
        Provider::BUNDLED.iter().any(|provider| *provider != Provider::Kwok && provider.domain() == Some(domain));
    let named = |what: &str, actual: &str, span| {
        (!label.values.iter().any(|value| value == actual)).then(|| (format!("{what} {actual}"), span))
    };
    let sized = |resource: &str, fits: fn(f64, Quantity) -> bool| {
        let actual = instance.resource(resource)?;
        let agrees = label.values.iter().any(|value| value.parse().is_ok_and(|number| fits(number, actual.value)));
        (!agrees).then(|| (format!("{resource} {}", actual.value), actual.span))
    };
    let name = &instance.name;
    let parts = name.value.split_once('.').filter(|(_, size)| is_aws_size(size));
    let family = || AwsFamily::parse(parts?.0);
    match (domain, key) {
        ("node.kubernetes.io", "instance-type") => named("the name", &name.value, name.span),
        ("kubernetes.io", "arch") => {
            instance.architecture.as_ref().and_then(|actual| named("architecture", &actual.value, actual.span))
        }
        _ if is_of_cloud => match key {
            "instance-family" => named("family", parts?.0, name.span),
            "instance-size" => named("size", parts?.1, name.span),
            "instance-category" => named("category", family()?.category, name.span),
            "instance-generation" => named("generation", &family()?.generation.to_string(), name.span),
            // A file may give what is allocatable, which is a little less than the label.
            "instance-cpu" | "sku-cpu" => {
                sized("cpu", |vcpus, actual| (vcpus * 0.9..=vcpus).contains(&actual.as_f64()))
            }
            "instance-memory" | "sku-memory" => sized("memory", |mib, actual| {
                (mib * 0.75 - 512.0..=mib * 1.02).contains(&(actual.as_f64() / 1_048_576.0))
            }),
            "instance-gpu-count" | "sku-gpu-count" => sized("nvidia.com/gpu", |count, actual| count == actual.as_f64()),
            _ => None,
        },
        _ => None,
    }
}
