//! The nodes that a pool could launch now, and what they and the nodes that it has cost.

use std::collections::BTreeSet;

use super::state::{Host, State};
use crate::facts::catalog::{InstanceType, header};
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::model::running::Amounts;
use crate::simulate::launch::{CatalogSource, Launch, Price};

pub(super) const SPOT: &str = "spot";
const ON_DEMAND: &str = "on-demand";

/// One way to buy a type.
#[derive(Clone, Copy)]
pub(super) struct Offer<'a> {
    pub instance: InstanceType<'a>,
    pub capacity_type: &'static str,
    price: Price,
}

impl Offer<'_> {
    pub fn price(self) -> Option<f64> {
        self.price.usd.filter(|_| !self.price.is_upper_bound)
    }

    /// Spot never costs more than the list price.
    pub fn at_most(self) -> Option<f64> {
        self.price.usd
    }

    /// Whether it can have this label. A key that the catalog does not have is up to the pool.
    pub fn may_have(self, key: &str, value: &str) -> bool {
        if key == header::CAPACITY_TYPE && value != self.capacity_type {
            return false;
        }
        let mut listed = self.instance.cell(key).values().peekable();
        listed.peek().is_none() || listed.any(|listed| listed == value)
    }
}

impl<'s, 'a> State<'s, 'a> {
    /// `None` where no catalog tells the pool's types.
    pub(super) fn launch(&self, pool: usize) -> Option<&'s Launch<'a>> {
        self.scheduler.templates[pool]
            .launch()
            .filter(|launch| launch.provider_catalog.origin != CatalogSource::Assumed)
    }

    /// `None` if the type is not sold that way.
    fn offer(&self, pool: usize, instance: InstanceType<'a>, capacity_type: &'static str) -> Option<Offer<'a>> {
        let prices = self.prices[pool].as_ref()?;
        let price = if capacity_type == SPOT { prices.spot(instance) } else { prices.on_demand(instance) };
        Some(Offer { instance, capacity_type, price: price? })
    }

    /// What a pool can launch for a shape of pod, by its labels alone.
    pub(super) fn offers(&self, pool: usize, shape: usize) -> Vec<Offer<'a>> {
        let template = &self.scheduler.templates[pool];
        let Some((launch, choice)) = self.launch(pool).zip(template.choice(&self.demands[shape].pod)) else {
            return Vec::new();
        };
        let allowed = template.allowed(header::CAPACITY_TYPE);
        let is_open = |name: &&str| allowed.contains(name) && choice.accepts(header::CAPACITY_TYPE, name);
        let capacity_types: Vec<_> = [ON_DEMAND, SPOT].into_iter().filter(is_open).collect();
        let mut offers = Vec::new();
        for instance in choice.types.iter().flat_map(|types| launch.catalog().rows(types)) {
            offers.extend(capacity_types.iter().filter_map(|capacity_type| self.offer(pool, instance, capacity_type)));
        }
        offers
    }

    /// Whether a new node has room for these requests beside the DaemonSets.
    pub(super) fn has_room(&self, pool: usize, offer: Offer<'a>, requests: &[(Resource, Quantity)]) -> bool {
        let free = |resource| self.scheduler.free(&self.scheduler.templates[pool], offer.instance, resource);
        requests.iter().all(|(resource, amount)| free(resource).is_none_or(|free| *amount <= free))
    }

    /// The first limit that one more node of this type would pass, with its amount.
    pub(super) fn passed_limit(&self, pool: usize, offer: Offer, used: &Amounts) -> Option<(&'a str, Quantity)> {
        self.pool(pool).limits().iter().find_map(|(name, limit)| {
            let more = match name.value {
                "nodes" => Quantity::units(1),
                resource => self.launch(pool)?.sizing.capacity(offer.instance, &Resource::named(resource))?,
            };
            let limit = limit.value()?;
            (more > Quantity::ZERO && used.get(name.value) + more > limit).then_some((name.value, limit))
        })
    }

    /// The values that a pool's new nodes can have for a label.
    pub(super) fn domains(&self, pool: usize, key: &str) -> BTreeSet<&'a str> {
        let allowed = self.scheduler.templates[pool].allowed(key);
        if let Some(listed) = allowed.members() {
            return listed.iter().copied().collect();
        }
        let in_catalog = self.launch(pool).and_then(|launch| launch.catalog().column(key));
        let mut values: BTreeSet<_> = match in_catalog {
            Some(column) => column.values().collect(),
            None if key == header::CAPACITY_TYPE => [ON_DEMAND, SPOT].into(),
            None if key == header::ZONE => self.hosts.iter().filter_map(|host| host.metadata.label(key)).collect(),
            None => BTreeSet::new(),
        };
        values.retain(|value| allowed.contains(value));
        values
    }

    pub fn price_of(&self, host: &Host) -> Option<f64> {
        let label = |key| host.metadata.label(key);
        let catalog = self.launch(host.pool?)?.catalog();
        let named = catalog.column(header::NAME)?.with_any([label(header::NAME)?]);
        let capacity_type = [ON_DEMAND, SPOT].into_iter().find(|&name| label(header::CAPACITY_TYPE) == Some(name))?;
        let offers = catalog.rows(&named).filter_map(|instance| self.offer(host.pool?, instance, capacity_type));
        let is_its = |offer: &Offer| label(header::ZONE).is_none_or(|zone| offer.may_have(header::ZONE, zone));
        offers.filter(is_its).find_map(Offer::price)
    }
}
