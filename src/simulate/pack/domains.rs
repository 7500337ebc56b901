//! The labels of a node that are still open when it is planned, such as its zone. Each set of values is a bit mask.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use crate::facts::catalog::header::{CAPACITY_TYPE, ZONE};
use crate::simulate::workload::{NodeClaimTemplate, Pod, Scheduler};

pub(super) type Mask = u128;

/// The most values of one label that are told apart.
pub const MAX_VALUES: usize = Mask::BITS as usize - 1;
/// The node lacks the label, or has a value that is not listed.
const UNLISTED: Mask = 1 << MAX_VALUES;

/// What a region is taken to have where the manifests name fewer.
const UNNAMED_ZONES: [&str; 3] = ["zone-1", "zone-2", "zone-3"];

/// The capacity type is the first key, with these values.
const CAPACITY_TYPES: [&str; 2] = ["spot", "on-demand"];
const SPOT: Mask = 0b01;
const ON_DEMAND: Mask = 0b10;

/// For each key of [`Domains`], the values that remain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Masks(pub SmallVec<[Mask; 2]>);

impl Masks {
    pub fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(ours, theirs)| ours & theirs).collect())
    }

    /// Adds the other's values that have a name.
    pub fn add_listed(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            *ours |= theirs & !UNLISTED;
        }
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(ours, theirs)| ours & theirs != 0)
    }

    pub fn allows_spot(&self) -> bool {
        self.0[0] & SPOT != 0
    }

    /// Leaves one value of each key, as a launch does. The cloud chooses; here the nodes take turns.
    pub fn settle(&mut self, is_spot: bool, turn: usize) {
        for mask in &mut self.0[1..] {
            let chosen = members(*mask).nth(turn % mask.count_ones().max(1) as usize);
            *mask = chosen.map_or(UNLISTED, |bit| 1 << bit);
        }
        self.0[0] = if is_spot { SPOT } else { ON_DEMAND };
    }
}

/// The positions of the bits that are set.
pub(super) fn members(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// The keys for which some pool allows several values or over which some pod spreads, each with its values.
pub(super) struct Domains<'a> {
    keys: Vec<(&'a str, Vec<&'a str>)>,
    /// What each pool allows.
    pub of_pools: Vec<Masks>,
    /// Pods spread over a key that has more than [`MAX_VALUES`].
    pub is_past_limit: bool,
}

impl<'a> Domains<'a> {
    pub fn new(scheduler: &Scheduler<'a>, pods: &[Pod<'a>], topology_keys: &BTreeSet<&str>) -> Self {
        let mut values = BTreeMap::from([(ZONE, BTreeSet::new())]);
        let labels =
            || scheduler.templates.iter().flat_map(|pool| pool.allowed_labels().map(move |label| (pool, label)));
        for (template, (key, allowed)) in labels() {
            let count = allowed.members().unwrap_or_default().len();
            let is_of_type = || template.launch().is_some_and(|launch| launch.provider_catalog.header(key).is_some());
            if (count > 1 || count == 1 && topology_keys.contains(key)) && key != CAPACITY_TYPE && !is_of_type() {
                values.entry(key).or_default();
            }
        }
        for (_, (key, allowed)) in labels() {
            values.entry(key).and_modify(|known| known.extend(allowed.members().unwrap_or_default().iter().copied()));
        }
        let of_pools = scheduler.cluster.pools.iter().flat_map(|pool| &pool.requirements);
        for asked in of_pools.filter(|asked| asked.key == ZONE).chain(pods.iter().flat_map(Pod::requirements)) {
            values.entry(asked.key).and_modify(|known| known.extend(asked.values.iter().map(|value| value.value)));
        }

        let is_past_limit = values.iter().any(|(key, values)| values.len() > MAX_VALUES && topology_keys.contains(key));
        let mut keys = vec![(CAPACITY_TYPE, CAPACITY_TYPES.to_vec())];
        for (key, values) in values {
            let unnamed = if key == ZONE { &UNNAMED_ZONES[values.len().min(UNNAMED_ZONES.len())..] } else { &[] };
            keys.push((key, values.into_iter().chain(unnamed.iter().copied()).take(MAX_VALUES).collect()));
        }
        let mut domains = Self { keys, of_pools: Vec::new(), is_past_limit };
        domains.of_pools = scheduler.templates.iter().map(|template| domains.of_pool(template)).collect();
        domains
    }

    fn of_pool(&self, template: &NodeClaimTemplate<'a>) -> Masks {
        let of_key = |(key, values): &(&str, Vec<&str>)| {
            let mask = match template.allowed_labels().find(|(label, _)| label == key) {
                Some((_, allowed)) => mask_of(values, |value| allowed.contains(value)),
                None if *key == CAPACITY_TYPE && !template.defaults_to_spot() => ON_DEMAND,
                None => mask_of(values, |_| template.implies(key)),
            };
            if mask == 0 { UNLISTED } else { mask }
        };
        Masks(self.keys.iter().map(of_key).collect())
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.keys.iter().position(|(label, _)| *label == key)
    }

    pub fn filled(&self, mask: Mask) -> Masks {
        Masks(self.keys.iter().map(|_| mask).collect())
    }

    /// The values that a pod accepts.
    pub fn accepted_by(&self, pod: &Pod<'a>) -> Masks {
        Masks(self.keys.iter().map(|(key, values)| mask_of(values, |value| pod.allows(key, value))).collect())
    }

    /// What a pod that a pool lets in leaves of its values.
    pub fn left_of(&self, pool: usize, accepted: &Masks) -> Masks {
        let shared = self.of_pools[pool].and(accepted);
        Masks(shared.0.into_iter().map(|mask| if mask == 0 { UNLISTED } else { mask }).collect())
    }
}

fn mask_of(values: &[&str], is_in: impl Fn(&str) -> bool) -> Mask {
    values.iter().enumerate().filter(|(_, value)| is_in(value)).map(|(bit, _)| 1 << bit).sum()
}
