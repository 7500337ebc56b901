//! What kubectl and the API server do with an object: defaults, pruning and validation.
//!
//! Admission leaves the tree as the controller would see it, with each rejected value made unknown, so that one
//! fault is reported once.

mod api;
mod cel;
pub mod policy;
mod registry;
mod schema;
mod subject;

pub use api::missing_type::NOT_AN_OBJECT;
pub use api::near_miss::is_near_miss;
pub use registry::{Admitted, CheckedAgainst, Expectation, Registry};
pub use schema::{Validator, refused_changes};

use crate::diagnostic::rule::Rule;

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    api::FAMILY.iter().chain(schema::FAMILY).chain(policy::FAMILY).flat_map(|rules| rules.iter().copied())
}
