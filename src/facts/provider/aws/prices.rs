//! The prices in `aws pricing get-products` and `aws ec2 describe-spot-price-history`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::names::aws_region_of;
use crate::facts::catalog::{Row, header};
use crate::facts::provider::import::{ImportError, Listing};

/// What marks the price of plain Linux on a shared host. A product that lacks an attribute passes.
const PLAIN: [(&str, &str); 5] = [
    ("operatingSystem", "Linux"),
    ("tenancy", "Shared"),
    ("preInstalledSw", "NA"),
    ("capacitystatus", "Used"),
    ("marketoption", "OnDemand"),
];

#[derive(Default)]
pub(super) struct Prices {
    on_demand: Vec<OnDemand>,
    spot: Vec<Spot>,
}

struct OnDemand {
    instance_type: String,
    region: String,
    usd: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Spot {
    availability_zone: String,
    instance_type: String,
    product_description: String,
    spot_price: String,
    #[serde(default)]
    timestamp: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct History {
    spot_price_history: Vec<Spot>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Products {
    /// Each is JSON in a string, unless a tool has unpacked it.
    price_list: Vec<Value>,
}

impl Prices {
    pub fn take(listings: &mut Vec<Listing>) -> Result<Self, ImportError> {
        let mut prices = Self::default();
        for history in Listing::take::<History>(listings, "/SpotPriceHistory")? {
            let of_linux = history.spot_price_history.into_iter();
            prices.spot.extend(of_linux.filter(|spot| spot.product_description.starts_with("Linux/UNIX")));
        }
        prices.spot.sort_by(|a, b| a.timestamp.cmp(&b.timestamp));
        for entry in Listing::take::<Products>(listings, "/PriceList")?.into_iter().flat_map(|all| all.price_list) {
            let unpacked = entry.as_str().and_then(|text| serde_json::from_str(text).ok());
            prices.on_demand.extend(OnDemand::of(&unpacked.unwrap_or(entry)));
        }
        Ok(prices)
    }

    pub fn is_empty(&self) -> bool {
        self.on_demand.is_empty() && self.spot.is_empty()
    }

    pub fn regions(&self) -> impl Iterator<Item = &str> {
        let of_spot = self.spot.iter().filter_map(|spot| aws_region_of(&spot.availability_zone));
        self.on_demand.iter().map(|price| price.region.as_str()).chain(of_spot)
    }

    /// With a list of the region's prices, a type that is not in it has none: another region's would make it look cheap.
    pub fn lay_over(&self, rows: &mut [Row], region: Option<&str>) {
        let here = self.on_demand.iter().filter(|price| Some(price.region.as_str()) == region);
        let on_demand: BTreeMap<_, _> = here.map(|price| (price.instance_type.as_str(), price.usd)).collect();
        // The latest price of each zone wins.
        let mut spot = BTreeMap::<_, BTreeMap<_, f64>>::new();
        for entry in self.spot.iter().filter(|spot| aws_region_of(&spot.availability_zone) == region) {
            let by_zone = spot.entry(entry.instance_type.as_str()).or_default();
            by_zone.extend(entry.spot_price.parse().ok().map(|usd| (&entry.availability_zone, usd)));
        }
        for row in rows {
            let name = row.get(header::NAME).unwrap_or_default().to_owned();
            if !on_demand.is_empty() {
                row.set_or_unknown(header::PRICE, on_demand.get(name.as_str()));
            }
            if let Some(by_zone) = spot.get(name.as_str()) {
                row.set_all(header::SPOT_PRICE, by_zone.iter().map(|(zone, usd)| format!("{zone}={usd}")));
            }
        }
    }
}

impl OnDemand {
    fn of(entry: &Value) -> Option<Self> {
        let attribute = |name: &str| entry["product"]["attributes"][name].as_str();
        if !PLAIN.iter().all(|(name, wanted)| attribute(name).is_none_or(|value| value == *wanted)) {
            return None;
        }
        let terms = entry["terms"]["OnDemand"].as_object()?.values();
        let dimensions = terms.filter_map(|term| term["priceDimensions"].as_object()).flat_map(|all| all.values());
        let mut prices = dimensions.filter_map(|dimension| dimension["pricePerUnit"]["USD"].as_str()?.parse().ok());
        let usd = prices.find(|usd: &f64| *usd > 0.0)?;
        Some(Self { instance_type: attribute("instanceType")?.into(), region: attribute("regionCode")?.into(), usd })
    }
}
