//! What a pool pays for a type: by capacity type and zone, and after the NodeOverlays that reach it.

use super::{Launch, Overlay, allowed_on};
use crate::facts::catalog::{InstanceType, TypeSet, header};
use crate::k8s::requirement::ValueSet;
use crate::model::Cluster;

#[derive(Clone, Copy, Debug, Default)]
pub struct Price {
    /// An hour. `None` where it is not known.
    pub usd: Option<f64>,
    /// It is the list price of a spot node.
    pub is_upper_bound: bool,
}

pub struct Prices<'a> {
    zones: ValueSet<'a>,
    /// The heaviest first. Only the first that fits an offering counts.
    overlays: Vec<(Overlay<'a>, TypeSet)>,
}

impl<'a> Prices<'a> {
    pub fn of(cluster: &Cluster<'a>, launch: &Launch<'a>) -> Self {
        let mut overlays = Overlay::all(cluster);
        overlays.retain(|overlay| {
            let sets_price = !overlay.spec().price().is_unset() || !overlay.spec().price_adjustment().is_unset();
            sets_price && cluster.tuning().heeds_overlays && overlay.reaches(launch.pool, Some(launch.provider_catalog))
        });
        overlays.sort_by_key(|it| std::cmp::Reverse((it.spec().weight().value().unwrap_or(0), &it.object.id.name)));
        let with_types = |overlay: Overlay<'a>| {
            let types = overlay.types(launch.provider_catalog);
            (overlay, types)
        };
        Self { zones: launch.allowed(header::ZONE), overlays: overlays.into_iter().map(with_types).collect() }
    }

    /// `None` if the type is not sold that way.
    pub fn on_demand(&self, instance: InstanceType) -> Option<Price> {
        self.offering(instance, "on-demand", Price { usd: instance.price(), is_upper_bound: false })
    }

    pub fn spot(&self, instance: InstanceType) -> Option<Price> {
        let known = instance.spot_price_in(|zone| self.zones.contains(zone));
        self.offering(instance, "spot", Price { usd: known.or(instance.price()), is_upper_bound: known.is_none() })
    }

    /// On demand, where it is sold that way.
    pub fn listed(&self, instance: InstanceType) -> Option<f64> {
        self.on_demand(instance).or_else(|| self.spot(instance))?.usd
    }

    fn offering(&self, instance: InstanceType, capacity_type: &str, listed: Price) -> Option<Price> {
        if !instance.may_be_sold_as(capacity_type) {
            return None;
        }
        let fits = |(overlay, types): &&(Overlay, TypeSet)| {
            let allowed = |key| allowed_on(&overlay.requirements, key);
            types.contains(instance)
                && allowed(header::CAPACITY_TYPE).contains(capacity_type)
                && allowed(header::ZONE).meets(&self.zones)
        };
        let Some((overlay, _)) = self.overlays.iter().find(fits) else { return Some(listed) };
        Some(adjusted(overlay, listed).filter(|_| overlay.is_known).unwrap_or_default())
    }
}

/// `None` where a placeholder or a fault hides the change.
fn adjusted(overlay: &Overlay, listed: Price) -> Option<Price> {
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    if let Some(price) = overlay.spec().price().written() {
        return Some(Price { usd: number(&price.value), is_upper_bound: false });
    }
    let (change, usd) = (overlay.spec().price_adjustment().written()?.value, listed.usd?);
    let usd = match change.strip_suffix('%') {
        Some(percent) => usd * (1.0 + number(percent)? / 100.0),
        None => usd + number(&change)?,
    };
    Some(Price { usd: Some((usd.max(0.0) * 1e9).round() / 1e9), ..listed })
}
