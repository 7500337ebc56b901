//! Rules, and the findings and skips that they report.

mod evidence;
pub mod finding;
pub mod rule;
mod skip;

pub use evidence::{Dependence, Evidence, Occurrence};
pub use skip::SkipKind;
