//! What the user says of a cluster and of the rules, by flag or in `.karp.yaml`.

mod file;
mod keys;
mod patterns;
mod settings;

use std::path::PathBuf;

pub use file::{FILE_NAME, find, load};
pub use keys::json_schema;
pub use patterns::{Anchor, Patterns};
pub use settings::Settings;

use crate::diagnostic::rule::Severity;

/// Rule ids or categories, each with its severity. `None` turns it off.
pub type Levels = Vec<(String, Option<Severity>)>;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The folder of the file, which its paths are relative to. `None` when there is no file.
    pub folder: Option<PathBuf>,
    pub settings: Settings,
    pub exclude: Patterns,
    pub scopes: Vec<DeclaredScope>,
    pub charts: Vec<DeclaredChart>,
    /// In order: a later one wins. The first, from `rules`, is for every path.
    pub overrides: Vec<Override>,
    pub baseline: Option<PathBuf>,
    pub fail_on_skip: bool,
}

#[derive(Clone, Debug)]
pub struct DeclaredScope {
    pub name: String,
    /// Empty when the entry only adds to a scope that is found under the same name.
    pub paths: Patterns,
    pub settings: Settings,
    /// The kubeconfig context of its cluster.
    pub context: Option<String>,
    /// Levels for its findings, whichever file they point at.
    pub rules: Levels,
}

#[derive(Clone, Debug)]
pub struct DeclaredChart {
    pub path: PathBuf,
    pub values: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Override {
    pub paths: Option<Patterns>,
    pub rules: Levels,
}

impl Config {
    pub fn all_settings(&self) -> impl Iterator<Item = &Settings> {
        std::iter::once(&self.settings).chain(self.scopes.iter().map(|scope| &scope.settings))
    }
}
