//! One row of a catalog, with its facts typed.

use std::str::FromStr;

use super::{Catalog, Cell, Row, header};
use crate::k8s::provider::Provider;
use crate::k8s::quantity::Quantity;

#[derive(Clone, Copy)]
pub struct InstanceType<'a> {
    catalog: &'a Catalog,
    row: usize,
}

/// What bounds the number of pods under the VPC CNI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Network {
    /// Interfaces on the default network card.
    pub interfaces: i64,
    /// IPv4 addresses on each interface.
    pub addresses: i64,
}

impl Network {
    /// Each interface keeps one address for itself, and two pods use the host's network.
    pub fn max_pods(self) -> i64 {
        if self.interfaces <= 0 { 0 } else { self.interfaces * (self.addresses - 1) + 2 }
    }
}

impl<'a> InstanceType<'a> {
    pub(super) fn new(catalog: &'a Catalog, row: usize) -> Self {
        Self { catalog, row }
    }

    pub fn row(self) -> usize {
        self.row
    }

    pub fn name(self) -> &'a str {
        self.catalog.table.cell(self.row, 0).text().unwrap_or_default()
    }

    /// A column that the catalog lacks is unknown.
    pub fn cell(self, header: &str) -> Cell<'a> {
        self.catalog.positions.get(header).map_or(Cell::Unknown, |&column| self.catalog.table.cell(self.row, column))
    }

    fn parsed<T: FromStr>(self, header: &str) -> Option<T> {
        self.cell(header).text()?.parse().ok()
    }

    /// Reading 32 bits keeps the arithmetic on an edited catalog from overflowing.
    pub fn number(self, header: &str) -> Option<i64> {
        self.parsed::<i32>(header).map(i64::from)
    }

    /// `amd64` or `arm64`.
    pub fn architecture(self) -> Option<&'a str> {
        self.cell(header::ARCH).text()
    }

    pub fn family(self) -> Option<&'a str> {
        self.cell(self.catalog.cloud.family).text()
    }

    pub fn gpu_name(self) -> Option<&'a str> {
        self.cell(self.catalog.headers().find(|header| header.ends_with("-gpu-name"))?).text()
    }

    pub fn vcpus(self) -> Option<i64> {
        match self.catalog.cloud.cpu {
            Some(label) => self.number(label),
            None => self.parsed("+cpu").map(Quantity::as_units),
        }
    }

    /// As the cloud advertises it, before any overhead.
    pub fn memory_mib(self) -> Option<i64> {
        match self.catalog.cloud.memory {
            Some(label) => self.number(label),
            None => self.parsed("+memory").map(|bytes: Quantity| bytes.as_units() >> 20),
        }
    }

    pub fn network(self) -> Option<Network> {
        Some(Network { interfaces: self.number(header::INTERFACES)?, addresses: self.number(header::ADDRESSES)? })
    }

    /// The amount in a `+resource` column: zero where the type has none, `None` where the catalog cannot tell.
    pub fn resource(self, header: &str) -> Option<Quantity> {
        match self.cell(header) {
            Cell::Known(amount) => amount.parse().ok(),
            Cell::Unknown if self.catalog.has_column(header) => None,
            Cell::Unknown | Cell::Absent => Some(Quantity::ZERO),
        }
    }

    /// US dollars an hour.
    pub fn price(self) -> Option<f64> {
        self.parsed(header::PRICE).filter(|price: &f64| price.is_finite())
    }

    /// US dollars an hour as spot, averaged over those of its zones that count.
    pub fn spot_price_in(self, counts: impl Fn(&str) -> bool) -> Option<f64> {
        // A row of KWOK's is one offering.
        if self.catalog.provider() == Provider::Kwok && self.cell(header::SPOT_PRICE).text().is_none() {
            return self.price();
        }
        let listed = self.cell(header::SPOT_PRICE).values().filter_map(|entry| match entry.split_once('=') {
            Some((zone, price)) => counts(zone).then_some(price),
            None => Some(entry),
        });
        let prices: Vec<f64> =
            listed.filter_map(|price| price.parse().ok().filter(|it: &f64| it.is_finite())).collect();
        (!prices.is_empty()).then(|| (prices.iter().sum::<f64>() / prices.len() as f64 * 1e9).round() / 1e9)
    }

    pub fn may_be_sold_as(self, capacity_type: &str) -> bool {
        let cell = self.cell(header::CAPACITY_TYPE);
        cell == Cell::Unknown || cell.values().any(|listed| listed == capacity_type)
    }

    /// A copy, for a catalog that is being written.
    pub fn to_row(self) -> Row {
        let mut row = Row::default();
        for header in self.catalog.headers() {
            row.set_cell(header, self.cell(header));
        }
        row
    }

    pub fn is_retired(self) -> bool {
        self.cell(header::STATUS) == Cell::Known(header::RETIRED)
    }
}
