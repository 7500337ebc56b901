//! The labels of a node that are still open when it is launched, such as its zone. Each set of values is a bit mask.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::facts::catalog::header::{CAPACITY_TYPE, ZONE};
use crate::simulate::workload::{NodeClaimTemplate, Pod, Scheduler};

/// What a region is taken to have where the manifests name fewer.
const UNNAMED_ZONES: [&str; 3] = ["zone-1", "zone-2", "zone-3"];

/// For each key of [`Domains`], the values that remain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Masks(pub SmallVec<[u64; 4]>);

impl Masks {
    pub fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(ours, theirs)| ours & theirs).collect())
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(ours, theirs)| ours & theirs != 0)
    }
}

/// The positions of the bits that are set.
pub(super) fn members(mask: u64) -> impl Iterator<Item = usize> {
    (0..(u64::BITS - mask.leading_zeros()) as usize).filter(move |bit| mask >> bit & 1 == 1)
}

/// The keys for which some pool allows several values, each with its first 64 values.
pub(super) struct Domains<'a>(Vec<(&'a str, Vec<&'a str>)>);

impl<'a> Domains<'a> {
    pub fn new(scheduler: &Scheduler<'a>, pods: &[Pod<'a>]) -> Self {
        let mut values = FxHashMap::from_iter([(ZONE, Vec::new()), (CAPACITY_TYPE, vec!["on-demand", "spot"])]);
        for template in &scheduler.templates {
            for (key, allowed) in template.allowed_labels() {
                let listed = allowed.members().unwrap_or_default();
                let is_of_type =
                    || template.launch().is_some_and(|launch| launch.provider_catalog.header(key).is_some());
                if key == ZONE || key == CAPACITY_TYPE || listed.len() > 1 && !is_of_type() {
                    values.entry(key).or_default().extend(listed);
                }
            }
        }
        for asked in pods.iter().flat_map(Pod::requirements) {
            if let Some(known) = values.get_mut(asked.key) {
                known.extend(asked.values.iter().map(|value| value.value));
            }
        }
        let mut keys: Vec<_> = values.into_iter().collect();
        keys.sort();
        for (key, values) in &mut keys {
            values.sort_unstable();
            values.dedup();
            values.truncate(u64::BITS as usize);
            if *key == ZONE {
                values.extend(UNNAMED_ZONES.iter().skip(values.len()));
            }
        }
        Self(keys)
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|(label, _)| *label == key)
    }

    pub fn filled(&self, mask: u64) -> Masks {
        Masks(self.0.iter().map(|_| mask).collect())
    }

    /// The values that both the pool and the pod accept. A key for which that is none of these is left open.
    pub fn shared(&self, template: &NodeClaimTemplate<'a>, accepts: impl Fn(&str, &str) -> bool) -> Masks {
        let of_key = |(key, values): &(&str, Vec<&str>)| {
            let allowed = template.allowed_labels().find(|(label, _)| label == key).map(|(_, allowed)| allowed);
            let mut mask = 0;
            for (bit, value) in values.iter().enumerate() {
                if allowed.is_none_or(|allowed| allowed.contains(value)) && accepts(key, value) {
                    mask |= 1 << bit;
                }
            }
            if mask == 0 { u64::MAX } else { mask }
        };
        Masks(self.0.iter().map(of_key).collect())
    }
}
