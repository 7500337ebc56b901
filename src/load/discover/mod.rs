//! Finds the files that could hold one of our objects, and sorts their documents.

mod content;
mod deferred;
mod files;
mod gitignore;
mod nested;
mod plan;
pub mod settings;
mod walk;
mod what_if;
pub mod written;

pub use content::{Content, Sorter};
pub use deferred::{Deferred, parse_workload};
pub use files::{File, Files};
pub use gitignore::rules_in;
pub use nested::{completed, forget_placeholders, manifests_in, pool_settings_in};
pub use plan::{Plan, context_of};
pub use walk::{kustomization_in, list as list_files};
pub use what_if::{Premise, WhatIf};
