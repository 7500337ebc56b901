//! Whether a value of a well-known label can be right, allowing for the catalog's age.

use super::{CatalogSource, ProviderCatalog};
use crate::base::{suggest, text};
use crate::facts::catalog::{Catalog, header};
pub use crate::facts::provider::verdict::{Hint, Verdict};
use crate::facts::provider::verdict::{Unlisted, is_upcoming};
use crate::facts::provider::{self, aws, is_well_known};
use crate::k8s::names::short;
use crate::k8s::provider::{Provider, Target};
use crate::k8s::quantity::Quantity;
use crate::k8s::requirement::{Operator, Requirement};

/// What other tools call the same thing.
const SYNONYMS: [(&str, &str); 11] = [
    ("x86_64", "amd64"),
    ("x86-64", "amd64"),
    ("x86", "amd64"),
    ("x64", "amd64"),
    ("aarch64", "arm64"),
    ("arm", "arm64"),
    ("graviton", "arm64"),
    ("graviton", "aws"),
    ("amazon", "aws"),
    ("regular", "on-demand"),
    ("capacity-block", "reserved"),
];

pub fn judge(target: Target, types: Option<ProviderCatalog<'_>>, key: &str, value: &str) -> Verdict {
    let types = types.filter(|types| types.origin != CatalogSource::Assumed);
    let selected = types.and_then(|types| Some((types, types.header(key)?, types.column(key)?)));
    if selected.is_some_and(|(_, _, column)| column.has(value)) || selected.is_none() && !is_well_known(target, key) {
        return Verdict::Fine;
    }
    if let Some(choices) = choices(target.provider, key) {
        return judge_choice(target.provider, key, value, choices);
    }
    if let Some(verdict) = provider::of(target.provider).judge_location(key, value) {
        return verdict;
    }
    let Some((types, header, column)) = selected else { return Verdict::Fine };
    let is_simulated = types.catalog.provider() == Provider::Kwok;
    if is_simulated && !column.unknown().is_empty() {
        return Verdict::Fine;
    }
    // A simulation's file often copies AWS's types.
    let is_aws_name = header.starts_with(aws::DOMAIN) || header == header::NAME && value.contains('.');
    let built_in =
        if is_simulated { is_aws_name.then(aws::catalog) } else { provider::of(types.catalog.provider()).catalog() };
    match built_in.map_or(Verdict::Fine, |catalog| judge_by_built_in(catalog, header, value)) {
        Verdict::Fine if types.origin == CatalogSource::Supplied && column.unknown().is_empty() => Verdict::Elsewhere,
        Verdict::Newer | Verdict::Nonexistent(_) if is_simulated => Verdict::Elsewhere,
        verdict => verdict,
    }
}

/// The values of a label that has a closed list of them.
pub fn choices(provider: Provider, key: &str) -> Option<&'static [&'static str]> {
    provider::of(provider).choices(short(key)).or(match short(key) {
        "arch" => Some(&["amd64", "arm64"]),
        "os" => Some(&["linux", "windows"]),
        "capacity-type" => Some(&["on-demand", "spot", "reserved"]),
        _ => None,
    })
}

fn judge_choice(provider: Provider, key: &str, value: &str, choices: &[&str]) -> Verdict {
    if choices.contains(&value) {
        return Verdict::Fine;
    }
    let is_synonym = |(other, choice): &(&str, &str)| other.eq_ignore_ascii_case(value) && choices.contains(choice);
    let synonym = SYNONYMS.into_iter().find(is_synonym).map(|(_, choice)| choice);
    if let Some(meant) = synonym.or_else(|| suggest::nearest(value, choices.iter().copied())) {
        return Verdict::Wrong(Hint::value(Some(meant)));
    }
    let may_have_own_values = provider == Provider::Other || provider == Provider::Kwok && key != header::CAPACITY_TYPE;
    if may_have_own_values {
        return Verdict::Fine;
    }
    let choices = text::code_list(choices.iter().filter(|choice| !choice.is_empty()), "or");
    Verdict::Wrong(Some(Hint::Advice(format!("use {choices}"))))
}

/// Whether the requirement asks for something that the catalog may be too old to know.
pub fn is_newer_than_catalog(types: ProviderCatalog<'_>, requirement: &Requirement<'_>) -> bool {
    match requirement.operator {
        Some(Operator::In) => (requirement.values.iter())
            .any(|value| judge(types.target, Some(types), requirement.key, value.value) == Verdict::Newer),
        Some(Operator::Gt | Operator::Gte) => {
            let Some(generation) = types.catalog.cloud().generation else { return false };
            types.header(requirement.key) == Some(generation)
                && requirement
                    .allowed()
                    .bounds()
                    .is_some_and(|(lowest, _)| is_upcoming(types.catalog, generation, lowest))
        }
        _ => false,
    }
}

fn judge_by_built_in(catalog: &Catalog, header: &str, value: &str) -> Verdict {
    let Some(column) = catalog.column(header).filter(|column| !column.has(value)) else { return Verdict::Fine };
    if column.values().all(|known| known.parse::<i64>().is_ok()) {
        return judge_number(catalog, header, value);
    }
    if let Some(same) = suggest::within(value, column.values(), 0) {
        return Verdict::Wrong(Hint::value(Some(same)));
    }
    let mut siblings = [header::NAME].iter().chain(catalog.cloud().name_parts);
    if let Some(sibling) = siblings.find(|sibling| catalog.column(sibling).is_some_and(|column| column.has(value))) {
        let advice = format!("`{value}` is a value of {}; use that key for it", short(sibling));
        return Verdict::Wrong(Some(Hint::Advice(advice)));
    }
    provider::of(catalog.provider()).judge_name(Unlisted { catalog, header, value })
}

fn judge_number(catalog: &Catalog, header: &str, value: &str) -> Verdict {
    let Some(column) = catalog.column(header) else { return Verdict::Fine };
    let cloud = catalog.cloud();
    let (is_mebibytes, is_generation) = (cloud.counts_mebibytes(header), cloud.generation == Some(header));
    let in_mebibytes =
        |mebibytes: i64| Hint::Advice(format!("this label counts MiB, without a unit: write \"{mebibytes}\""));
    let closest = |number: i64| {
        column.values().min_by_key(|known| known.parse::<i64>().map_or(u64::MAX, |known| known.abs_diff(number)))
    };
    match value.parse::<i64>() {
        Ok(gibibytes @ 1..512) if is_mebibytes => {
            let meant = closest(gibibytes * 1024).and_then(|known| known.parse().ok());
            Verdict::Wrong(Some(in_mebibytes(meant.unwrap_or(gibibytes * 1024))))
        }
        Ok(number) if is_generation && is_upcoming(catalog, header, number) => Verdict::Newer,
        Ok(_) if !column.unknown().is_empty() && !is_generation && cloud.cpu != Some(header) => Verdict::Fine,
        Ok(number) => Verdict::Nonexistent(Hint::value(closest(number))),
        Err(_) => Verdict::Wrong(Some(match value.parse::<Quantity>() {
            Ok(bytes) if is_mebibytes => in_mebibytes(bytes.as_units() >> 20),
            _ => Hint::Advice("this label is a whole number, without a unit".to_owned()),
        })),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::provider::azure;
    use crate::k8s::provider::Release;

    fn verdict(provider: Provider, key: &str, value: &str) -> String {
        let target = Target { provider, release: Release::new(1, 14), ..Target::default() };
        let catalog = provider::of(provider).catalog().unwrap();
        match judge(target, Some(ProviderCatalog { catalog, target, origin: CatalogSource::BuiltIn }), key, value) {
            Verdict::Wrong(Some(Hint::Value(meant))) => format!("wrong {meant}"),
            Verdict::Wrong(_) => "wrong".to_owned(),
            Verdict::Nonexistent(_) => "nonexistent".to_owned(),
            other => format!("{other:?}").to_lowercase(),
        }
    }

    #[test]
    fn tells_new_names_from_wrong_ones() {
        for (key, value, expected) in [
            (header::NAME, "m5.xlarg", "wrong m5.xlarge"),
            (header::NAME, "m5-large", "wrong m5.large"),
            (header::NAME, "M5.large", "wrong m5.large"),
            (header::NAME, "m5", "wrong"),
            (header::NAME, "m5.2xl", "wrong m5.2xlarge"),
            (header::NAME, "m7i.metal", "nonexistent"),
            (aws::GPU_NAME, "a100-80gb", "wrong a100"),
            (header::NAME, "t3.16xlarge", "nonexistent"),
            (header::NAME, "r7id.large", "nonexistent"),
            (header::NAME, "m10a.large", "newer"),
            (header::NAME, "r9g.large", "newer"),
            (header::NAME, "t8i.small", "newer"),
            (header::NAME, "m8g.96xlarge", "newer"),
            (header::NAME, "trn2.3xlarge", "newer"),
            (aws::FAMILY, "p6e-gb200", "newer"),
            (aws::GENERATION, "10", "newer"),
            (aws::GPU_NAME, "gb200", "newer"),
            (aws::GPU_NAME, "a10", "wrong a10g"),
            (aws::ACCELERATOR_NAME, "trainium3", "newer"),
            (aws::MEMORY, "16", "wrong"),
            (aws::CPU, "3", "nonexistent"),
            (header::ARCH, "x86_64", "wrong amd64"),
            (header::CAPACITY_TYPE, "ON_DEMAND", "wrong on-demand"),
            (aws::FAMILY, "m8", "nonexistent"),
            (aws::FAMILY, "m8i-flx", "nonexistent"),
            (header::ZONE, "eu-wset-1a", "wrong eu-west-1a"),
            (header::ZONE, "us-east-1", "wrong"),
            (header::ZONE, "us-west-2-lax-1a", "fine"),
            ("example.com/team", "anything", "fine"),
        ] {
            assert_eq!(verdict(Provider::Aws, key, value), expected, "{key}: {value}");
        }
        for (key, value, expected) in [
            (header::NAME, "standard_d4s_v5", "wrong Standard_D4s_v5"),
            (header::NAME, "D4s_v5", "wrong Standard_D4s_v5"),
            (header::NAME, "Standard_D3s_v5", "nonexistent"),
            (header::NAME, "Standard_D4s_v8", "newer"),
            (azure::FAMILY, "d", "wrong D"),
            (azure::MEMORY, "16384", "fine"),
            (header::ZONE, "1", "wrong"),
            (header::CAPACITY_TYPE, "reserved", "wrong"),
        ] {
            assert_eq!(verdict(Provider::Azure, key, value), expected, "{key}: {value}");
        }
    }
}
