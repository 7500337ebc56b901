//! Whether a deployer that cannot be followed could have to do with nodes. Its source counts before its name.

use std::fmt;

use super::{Clue, names};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Relevance {
    Ours(Clue),
    Unknown,
    Unrelated,
}

/// What the paths that a deployer names lead to in this repo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceShows {
    /// Folders that hold no pool, and lead to no other deployer.
    OtherThings,
    /// They are elsewhere, missing or not known.
    Nothing,
    Pools,
}

/// `description` is the deployer's name and what it says of its source. A name can raise a doubt, and never settles one.
pub fn of(source: SourceShows, description: &str) -> Relevance {
    match (source, names::about_nodes(description)) {
        (SourceShows::Pools, _) => Relevance::Ours(Clue::Source),
        (SourceShows::OtherThings, _) => Relevance::Unrelated,
        (SourceShows::Nothing, Some(clue)) if !names::is_for_crds(description) => Relevance::Ours(clue),
        (SourceShows::Nothing, _) => Relevance::Unknown,
    }
}

impl fmt::Display for Relevance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ours(clue) => write!(f, "it may deploy pools, since {clue}"),
            Self::Unknown => f.write_str("nothing shows what it deploys"),
            Self::Unrelated => f.write_str("its source holds no pool"),
        }
    }
}
