//! What is known without reading the repo: schemas, instance types and providers.

pub mod addon;
pub mod bundle;
pub mod catalog;
pub mod provider;
pub mod schema;
pub mod supplied;
