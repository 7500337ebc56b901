//! What the controllers do with admitted objects.

pub mod drain;
pub mod drift;
pub mod instance_manager;
pub mod label_index;
pub mod launch;
pub mod pack;
pub mod running;
pub mod savings;
pub mod workload;
