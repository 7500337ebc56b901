//! The bit-set filter against a naive one.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::facts::catalog::Cell;
use crate::k8s::provider::{Provider, Release, Target};
use crate::k8s::requirement::Operator;

fn provider_catalog(provider: Provider) -> ProviderCatalog<'static> {
    let catalog = crate::facts::provider::of(provider).catalog().unwrap();
    ProviderCatalog {
        catalog,
        target: Target { provider, release: Release::new(1, 14), ..Target::default() },
        origin: CatalogSource::BuiltIn,
    }
}

/// A label selector's meaning for one type, with no index and no algebra.
fn holds(instance: InstanceType, (key, operator, values): &(&str, Operator, Vec<&str>)) -> bool {
    let label = match instance.cell(key) {
        Cell::Unknown => return true,
        known => known.text(),
    };
    let order = || Some(label?.parse::<i64>().ok()?.cmp(&values[0].parse().unwrap()));
    match operator {
        Operator::In => label.is_some_and(|label| values.contains(&label)),
        Operator::NotIn => label.is_none_or(|label| !values.contains(&label)),
        Operator::Exists => label.is_some(),
        Operator::DoesNotExist => label.is_none(),
        Operator::Gt => order().is_some_and(|order| order.is_gt()),
        Operator::Gte => order().is_some_and(|order| order.is_ge()),
        Operator::Lt => order().is_some_and(|order| order.is_lt()),
        Operator::Lte => order().is_some_and(|order| order.is_le()),
    }
}

proptest! {
    #![proptest_config(crate::seeded(400))]
    #[test]
    fn the_filter_equals_a_naive_one_and_conflicts_are_minimal(
        provider in select(&[Provider::Aws, Provider::Aws, Provider::Azure][..]),
        picks in prop::collection::vec((any::<Index>(), select(&Operator::ALL[..]), prop::collection::vec(any::<Index>(), 1..12)), 1..4),
    ) {
        let (provider_catalog, catalog) = (provider_catalog(provider), provider_catalog(provider).catalog);
        // Azure's memory is unknown, and has a floor of its own.
        let keys: Vec<_> = catalog.label_keys().filter(|key| *key != crate::facts::provider::azure::MEMORY).collect();
        let requirements: Vec<_> = picks.iter().map(|(key, operator, values)| {
            let key = *key.get(&keys);
            let known = catalog.column(key).unwrap().values().filter(|value| !operator.is_bound() || value.parse::<i64>().is_ok());
            let choices: Vec<_> = known.chain(["7"]).collect();
            let count = if operator.is_bound() { 1 } else { values.len() };
            (key, *operator, values.iter().take(count).map(|value| *value.get(&choices)).collect::<Vec<_>>())
        }).collect();
        let filters: Vec<_> = requirements.iter().map(|(key, operator, values)| Filter {
            cause: Cause::Restriction(Restriction { reason: "", span: None, proven: true }),
            keeps: provider_catalog.matching(key, &ValueSet::new(*operator, values.iter().copied())).unwrap(),
        }).collect();
        let left = |filters: &[&Filter]| filters.iter().fold(catalog.all(), |left, filter| left.and(&filter.keeps));
        let filters: Vec<_> = filters.iter().collect();

        let naive = catalog.filter(&catalog.all(), |instance| requirements.iter().all(|one| holds(instance, one)));
        prop_assert_eq!(&left(&filters), &naive, "{:?}", requirements);
        let conflict = minimal_conflict(provider_catalog, &filters);
        prop_assert_eq!(conflict.is_some(), naive.is_empty());
        if let Some(conflict) = conflict {
            prop_assert!(left(&conflict).is_empty());
            for spared in 0..conflict.len() {
                prop_assert!(!left(&[&conflict[..spared], &conflict[spared + 1..]].concat()).is_empty());
            }
        }
    }
}
