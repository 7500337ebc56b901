//! The small languages that manifests are written through. Each goes from traced text to traced text, and knows
//! nothing of what the text is for.

mod draft;
pub mod envsubst;
pub mod go_template;
pub mod hcl;
mod reread;
pub mod shell;
mod traced;

pub use draft::has_unknown_part;
pub use reread::{reread, settle_key};
pub use traced::{Traced, Traces};
