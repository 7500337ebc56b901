//! Facts about the shape of each kind, from the bundled files or from CRDs. `admission` applies them.

mod constraint;
mod crd;
mod description;
pub mod export;
mod field;
pub mod import;
mod table;

pub use constraint::Constraint;
pub use crd::{Crd, read_crds};
pub use description::{describe, description};
pub use field::{CelRule, Facts, Field, FieldType, ListType};
pub use table::{Section, Table};
