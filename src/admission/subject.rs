//! The object that is being admitted, as findings speak of it.

use crate::base::source::Sources;
use crate::facts::bundle::Publisher;
use crate::facts::schema::Section;
use crate::k8s::provider::{Provider, Release};

/// What the findings need to know of the object that is validated.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// `NodePool "gpu"`.
    pub name: &'a str,
    pub kind: &'a str,
    pub provider: Provider,
    pub sources: &'a Sources,
    pub history: Option<History>,
    pub pinned: bool,
    /// The release is newer than this schema.
    pub ahead: bool,
}

/// Where a bundled schema stands among its releases.
#[derive(Clone, Copy)]
pub struct History {
    pub publisher: Publisher,
    pub section: Section<'static>,
    pub release: Release,
}
