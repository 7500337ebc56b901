//! What the names of folders say about clusters.

use std::path::Path;

use super::deployment::Destination;
use crate::base::paths::{file_name, has_word, parent};
use crate::load::discover::Files;
use crate::load::request::Place;

/// Folders each of whose subfolders is for another cluster.
const CONTAINERS: &[&str] = &["clusters", "envs", "env", "environments", "overlays", "stages", "regions", "accounts"];
/// Folders whose contents are not meant to be applied all at once.
pub const ALTERNATIVES: &[&str] = &[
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
pub const ENVIRONMENTS: &[&str] = &[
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
    is_cluster(folder) || ALTERNATIVES.contains(&file_name(parent(folder))) && !has_word(file_name(folder), SHARED)
}

/// Whether the folder is named after a cluster.
pub fn is_cluster(folder: &Path) -> bool {
    let name = file_name(folder);
    (has_word(file_name(parent(folder)), CONTAINERS) || has_word(name, ENVIRONMENTS)) && !has_word(name, SHARED)
}

/// The outermost folder around a path, within what is read, that is named after a cluster.
pub fn cluster_folder<'a>(path: &'a Path, files: &Files) -> Option<&'a Path> {
    let root = files.roots.iter().find(|root| path.starts_with(root))?;
    let below = path.ancestors().take_while(|folder| folder != root);
    below.filter(|folder| is_cluster(folder) && (*folder != path || files.host().is_dir(path))).last()
}

/// Whether a folder on the way from the named paths is one of examples.
pub fn is_example(path: &Path, files: &Files) -> bool {
    let root = files.roots.iter().find(|root| path.starts_with(root));
    let below = root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(Path::new(""));
    below.iter().any(|part| ALTERNATIVES.iter().any(|word| part.eq_ignore_ascii_case(word)))
}

pub fn of(destination: Option<&Destination>, source: &Path, files: &Files) -> Place {
    let path = match destination {
        Some(Destination::Named(name) | Destination::Server(name)) => return Place::Cluster(name.clone()),
        Some(Destination::Local(path) | Destination::Module(path)) => path,
        None => source,
    };
    cluster_folder(path, files).map_or(Place::Shared, |folder| Place::Cluster(file_name(folder).into()))
}
