//! A pool's instance types as numbers: what each has room for, counts against the limits, and costs.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::facts::catalog::{InstanceType, TypeSet};
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::simulate::launch::{Price, Prices};
use crate::simulate::workload::{NodeClaimTemplate, Scheduler};

/// Thousandths of each resource, in the order of some list of resources.
pub(super) type Amounts = SmallVec<[i64; 5]>;

/// Positions in [`Resource::BASIC`], with which the list of requested resources starts.
pub(super) const CPU: usize = 0;
pub(super) const MEMORY: usize = 1;
pub(super) const PODS: usize = 3;

pub(super) fn fits(needed: &[i64], room: &[i64]) -> bool {
    needed.iter().zip(room).all(|(needed, room)| needed <= room)
}

/// Each distinct set of types gets a number, since thousands of pods and nodes share a few.
#[derive(Default)]
pub(super) struct TypeSets {
    sets: Vec<TypeSet>,
    ids: FxHashMap<TypeSet, SetId>,
    intersections: FxHashMap<(SetId, SetId), SetId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SetId(usize);

impl TypeSets {
    pub fn id(&mut self, types: TypeSet) -> SetId {
        *self.ids.entry(types).or_insert_with_key(|types| {
            self.sets.push(types.clone());
            SetId(self.sets.len() - 1)
        })
    }

    pub fn get(&self, id: SetId) -> &TypeSet {
        &self.sets[id.0]
    }

    pub fn and(&mut self, a: SetId, b: SetId) -> SetId {
        if a == b {
            return a;
        }
        if let Some(&known) = self.intersections.get(&(a, b)) {
            return known;
        }
        let both = self.id(self.get(a).and(self.get(b)));
        self.intersections.insert((a, b), both);
        both
    }
}

pub(super) struct Offer<'a> {
    pub instance: InstanceType<'a>,
    /// `None` where the type is not sold that way.
    on_demand: Option<Price>,
    spot: Option<Price>,
    /// Of each requested resource, beside the DaemonSets.
    pub room: Amounts,
    /// Of each resource that the pool limits.
    pub capacity: Amounts,
}

impl Offer<'_> {
    /// Whether the catalog lacks its cpu or memory, so that a count of nodes would be a guess.
    pub fn is_vague(&self) -> bool {
        self.room[CPU] == i64::MAX || self.room[MEMORY] == i64::MAX
    }
}

/// What a node is launched as.
#[derive(Clone, Copy)]
pub struct Purchase<'a> {
    pub instance: InstanceType<'a>,
    pub is_spot: bool,
    pub price: Price,
}

/// The upper edge of a set of types, which decides whether any of them has room.
pub(super) struct Outline {
    /// The room of each type that no other outdoes in every resource.
    largest: Vec<Amounts>,
    pub most_room: Amounts,
    pub most_capacity: Amounts,
}

impl Outline {
    pub fn holds(&self, needed: &[i64]) -> bool {
        self.largest.iter().any(|room| fits(needed, room))
    }
}

pub(super) struct Offers<'a> {
    /// The cheapest on demand first, or the smallest where there are no prices.
    pub all: Vec<Offer<'a>>,
    /// Positions in that list, the cheapest as spot first.
    by_spot_price: Vec<usize>,
    outlines: FxHashMap<SetId, Rc<Outline>>,
}

/// The key of `limits` that counts nodes.
const NODES: &str = "nodes";

impl<'a> Offers<'a> {
    /// `limited` are the keys of the pool's `limits`.
    pub fn new(
        scheduler: &Scheduler<'a>,
        template: &NodeClaimTemplate<'a>,
        requested: &[Resource],
        limited: &[&str],
    ) -> Self {
        let mut offers = Self { all: Vec::new(), by_spot_price: Vec::new(), outlines: FxHashMap::default() };
        let Some(launch) = template.launch() else { return offers };
        let limited: Vec<_> = limited.iter().map(|name| Resource::named(name)).collect();
        let prices = Prices::of(scheduler.cluster, launch);
        for instance in launch.catalog().rows(&launch.types) {
            let free = |resource| scheduler.free(template, instance, resource).map_or(i64::MAX, Quantity::as_millis);
            let capacity = |resource: &Resource| match resource.name() {
                NODES => Quantity::units(1).as_millis(),
                _ => launch.sizing.capacity(instance, resource).map_or(0, Quantity::as_millis),
            };
            offers.all.push(Offer {
                instance,
                on_demand: prices.on_demand(instance),
                spot: prices.spot(instance),
                room: requested.iter().map(free).collect(),
                capacity: limited.iter().map(capacity).collect(),
            });
        }
        let order = |offer: &Offer, price: Option<Price>| {
            let price = price.and_then(|price| price.usd).map_or(u64::MAX, |usd| (usd * 1e9) as u64);
            (offer.instance.is_retired(), launch.is_last_resort(offer.instance), price, offer.instance.vcpus())
        };
        offers.all.sort_by_cached_key(|offer| order(offer, offer.on_demand));
        offers.by_spot_price = (0..offers.all.len()).filter(|&position| offers.all[position].spot.is_some()).collect();
        offers.by_spot_price.sort_by_cached_key(|&position| order(&offers.all[position], offers.all[position].spot));
        offers
    }

    /// Those of the types that have room.
    pub fn holding<'o>(&'o self, types: &'o TypeSet, needed: &'o [i64]) -> impl Iterator<Item = &'o Offer<'a>> {
        self.all.iter().filter(|offer| types.contains(offer.instance) && fits(needed, &offer.room))
    }

    /// The cheapest type that has room. The provider takes spot wherever it may.
    pub fn buy(&self, types: &TypeSet, needed: &[i64], may_be_spot: bool) -> Option<(&Offer<'a>, Purchase<'a>)> {
        let as_spot = if may_be_spot { &self.by_spot_price[..] } else { &[] };
        let as_spot = as_spot.iter().map(|&position| (&self.all[position], true));
        let mut all = as_spot.chain(self.all.iter().map(|offer| (offer, false)));
        let (offer, is_spot) = all.find(|(offer, _)| types.contains(offer.instance) && fits(needed, &offer.room))?;
        let price = if is_spot { offer.spot } else { offer.on_demand };
        Some((offer, Purchase { instance: offer.instance, is_spot, price: price.unwrap_or_default() }))
    }

    /// Whether the types that have room still meet the pool's `minValues`.
    pub fn has_variety(&self, template: &NodeClaimTemplate, types: &TypeSet, needed: &[i64]) -> bool {
        let Some(launch) = template.launch().filter(|launch| launch.has_min_values()) else { return true };
        let mut left = types.clone();
        for offer in self.all.iter().filter(|offer| !fits(needed, &offer.room)) {
            left.remove_type(offer.instance);
        }
        launch.shortfalls(&left).next().is_none()
    }

    /// Of each limited resource, the most that any of the types that have room comes with.
    pub fn most_capacity(&self, types: &TypeSet, needed: &[i64]) -> Amounts {
        let mut most = Amounts::new();
        for offer in self.holding(types, needed) {
            raise(&mut most, &offer.capacity);
        }
        most
    }

    pub fn outline(&mut self, id: SetId, sets: &TypeSets) -> Rc<Outline> {
        let all = &self.all;
        self.outlines.entry(id).or_insert_with(|| Rc::new(outline_of(all, sets.get(id)))).clone()
    }
}

fn raise(most: &mut Amounts, amounts: &Amounts) {
    most.resize(amounts.len(), i64::MIN);
    for (most, amount) in most.iter_mut().zip(amounts) {
        *most = (*most).max(*amount);
    }
}

fn outline_of(all: &[Offer], types: &TypeSet) -> Outline {
    let mut outline = Outline { largest: Vec::new(), most_room: Amounts::new(), most_capacity: Amounts::new() };
    for offer in all.iter().rev().filter(|offer| types.contains(offer.instance)) {
        raise(&mut outline.most_room, &offer.room);
        raise(&mut outline.most_capacity, &offer.capacity);
        if !outline.holds(&offer.room) {
            outline.largest.retain(|room| !fits(room, &offer.room));
            outline.largest.push(offer.room.clone());
        }
    }
    outline
}
