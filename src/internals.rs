//! What the tests, the fuzz targets and the benchmarks need. None of it is a stable interface.

pub use crate::base::source;
pub use crate::check::all_rules;
pub use crate::commands::diff::RULES as DIFF_RULES;
pub use crate::commands::editor::Question;
pub use crate::commands::lint;
pub use crate::commands::migrate;
pub use crate::diagnostic::finding;
pub use crate::edit::{Edit, apply};
pub use crate::host::{Memory, SharedHost};
pub use crate::k8s::{cron, duration, quantity, selector};
pub use crate::load::project;
pub use crate::load::{Request, load};
pub use crate::model::userdata;

pub mod report {
    pub use crate::report::*;
}

pub mod yaml {
    pub use crate::yaml::*;
}
