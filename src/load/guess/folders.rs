//! What the names of folders say about clusters.

use std::path::{Path, PathBuf};

use super::{Clue, word_in};
use crate::base::paths::{file_name, parent};
use crate::host::Host;

/// Folders each of whose subfolders is for another cluster.
const CONTAINERS: &[&str] = &["clusters", "envs", "env", "environments", "overlays", "stages", "regions", "accounts"];
/// Folders whose contents are not meant to be applied all at once.
pub(super) const ALTERNATIVES: &[&str] = &[
    "examples",
    "example",
    "samples",
    "sample",
    "patterns",
    "blueprints",
    "demo",
    "testdata",
    "fixtures",
    "tests",
    "cases",
    "docs",
];
pub(super) const ENVIRONMENTS: &[&str] = &[
    "dev",
    "development",
    "staging",
    "stage",
    "stg",
    "prod",
    "production",
    "prd",
    "qa",
    "uat",
    "sandbox",
    "preprod",
    "nonprod",
];
const SHARED: &[&str] = &["base", "bases", "common", "shared", "global", "all"];

/// Whether what is in the folder goes to another cluster than what is beside it.
pub fn stands_apart(folder: &Path) -> bool {
    let is_one_of_the_examples = ALTERNATIVES.contains(&file_name(parent(folder))) && !is_shared(folder);
    as_cluster(folder).is_some() || is_one_of_the_examples
}

/// Why the folder seems to be named after a cluster, if it does.
pub fn as_cluster(folder: &Path) -> Option<Clue> {
    let by_parent = word_in(file_name(parent(folder)), CONTAINERS).map(Clue::Under);
    let clue = by_parent.or_else(|| word_in(file_name(folder), ENVIRONMENTS).map(Clue::Word))?;
    (!is_shared(folder)).then_some(clue)
}

fn is_shared(folder: &Path) -> bool {
    word_in(file_name(folder), SHARED).is_some()
}

/// The folders that were walked. Names above them say nothing.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub roots: &'a [PathBuf],
    pub host: &'a dyn Host,
}

impl Layout<'_> {
    /// The outermost folder around a path that is named after a cluster.
    pub fn cluster_folder(self, path: &Path) -> Option<&Path> {
        let root = self.roots.iter().find(|root| path.starts_with(root))?;
        let below = path.ancestors().take_while(|folder| folder != root);
        below.filter(|folder| as_cluster(folder).is_some() && (*folder != path || self.host.is_dir(path))).last()
    }

    /// Why the path seems to be among examples, if it does.
    pub fn as_example(self, path: &Path) -> Option<Clue> {
        let below = self.roots.iter().find_map(|root| path.strip_prefix(root).ok())?;
        let word = below.iter().find_map(|part| ALTERNATIVES.iter().find(|word| part.eq_ignore_ascii_case(word)))?;
        Some(Clue::Under(word))
    }
}

/// The chart that a path is a template, a values file or the description of.
pub fn chart_around<'a>(path: &'a Path, host: &dyn Host) -> Option<&'a Path> {
    let is_chart = |folder: &&Path| host.is_file(&folder.join("Chart.yaml"));
    let name = file_name(path);
    if (name.starts_with("values") || name == "Chart.yaml") && is_chart(&parent(path)) {
        return Some(parent(path));
    }
    path.ancestors().filter(|folder| folder.ends_with("templates")).map(parent).find(is_chart)
}
