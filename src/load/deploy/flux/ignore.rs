//! What Flux leaves out of a source: its own list, and the `.sourceignore` of each folder.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use rustc_hash::FxHashMap;

use crate::host::Host;
use crate::load::discover::rules_in;

/// Of what Flux leaves out by itself, the names that could be taken for manifests.
const ALWAYS: [&str; 12] = [
    ".github",
    ".circleci",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    ".goreleaser.yml",
    ".sops.yaml",
    ".flux.yaml",
];

pub struct SourceIgnores<'a> {
    root: &'a Path,
    host: &'a dyn Host,
    by_folder: FxHashMap<PathBuf, Option<Gitignore>>,
}

impl<'a> SourceIgnores<'a> {
    pub fn new(folder: &'a Path, host: &'a dyn Host) -> Self {
        Self { root: host.repository_root(folder).unwrap_or(folder), host, by_folder: FxHashMap::default() }
    }

    /// The nearest folder's file has the last word.
    pub fn hide(&mut self, file: &Path) -> bool {
        for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(self.root)) {
            let read = || rules_in(folder, ".sourceignore", self.host);
            let Some(rules) = self.by_folder.entry(folder.to_owned()).or_insert_with(read) else { continue };
            let verdict = rules.matched_path_or_any_parents(file, false);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        file.strip_prefix(self.root)
            .is_ok_and(|inside| inside.iter().any(|part| ALWAYS.iter().any(|name| part == *name)))
    }
}
