//! The names of a catalog's columns: a label's key, `+` and a resource's name, or `:` and another fact.

pub const NAME: &str = "node.kubernetes.io/instance-type";
pub const ARCH: &str = "kubernetes.io/arch";
pub const OS: &str = "kubernetes.io/os";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";

/// US dollars an hour: on demand, or for KWOK the offering's own.
pub const PRICE: &str = ":price";
/// US dollars an hour as spot: one number, or `ZONE=PRICE` for each zone.
pub const SPOT_PRICE: &str = ":spot-price";
/// Absent, [`RETIRED`] or [`UNSUPPORTED`].
pub const STATUS: &str = ":status";
/// The cloud has withdrawn the type from most accounts.
pub const RETIRED: &str = "retired";
/// The provider never launches the type.
pub const UNSUPPORTED: &str = "unsupported";

/// Network interfaces on the default card.
pub const INTERFACES: &str = ":interfaces";
/// IPv4 addresses on each interface.
pub const ADDRESSES: &str = ":addresses";

pub fn resource(name: &str) -> String {
    format!("+{name}")
}

pub fn is_label(header: &str) -> bool {
    !header.starts_with(['+', ':'])
}
