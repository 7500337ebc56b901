//! Renders overlays, charts, Terraform and scripts into objects that point at their sources.

mod built;
pub mod helm;
pub mod kustomize;
mod nested;
mod origin;
pub mod shell;
pub mod terraform;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use built::Built;
use rustc_hash::FxHashSet;

use super::discover::Files;
use super::memo::Memo;
use crate::base::paths::normalize;
use crate::base::source::FileId;
use crate::load::guess::{names, sniff};
use crate::yaml::{self, Node, Placeholders};

/// The files of a run, with what has been worked out about them so far.
pub struct Repo<'a> {
    pub files: &'a Files<'a>,
    /// The words among which are the names of the ConfigMaps and Secrets that Flux takes values from.
    data_names: FxHashSet<&'a str>,
    kustomizations: Memo<PathBuf, Option<Arc<kustomize::Kustomization>>>,
    charts: Memo<PathBuf, Option<Arc<helm::Chart>>>,
    trees: Memo<FileId, Arc<Vec<Node>>>,
    /// The folders with a pool, a class or a group somewhere under them.
    pool_folders: OnceLock<FxHashSet<PathBuf>>,
}

impl<'a> Repo<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let texts =
            files.sources().iter().map(|(_, file)| file.text.as_str()).filter(|text| sniff::refers_to_data(text));
        Self {
            files,
            data_names: texts.flat_map(sniff::words).collect(),
            kustomizations: Memo::default(),
            charts: Memo::default(),
            trees: Memo::default(),
            pool_folders: OnceLock::new(),
        }
    }

    /// The charts that have been looked at so far, in no fixed order.
    pub fn charts_read(&self) -> impl Iterator<Item = Arc<helm::Chart>> {
        self.charts.values().into_iter().flatten()
    }

    /// The documents of a file that parse.
    pub fn trees(&self, id: FileId) -> Arc<Vec<Node>> {
        let parse = || yaml::parse(id, self.files.text(id), Placeholders::Unknown);
        self.trees.get_or_make(id, || Arc::new(parse().into_iter().filter_map(|document| document.root).collect()))
    }

    /// Whether the text of a deployer, which need not parse, names a folder with pools or is named for nodes.
    pub fn leads_to_pools(&self, text: &str, file: &Path) -> bool {
        if !sniff::may_deliver(text) {
            return false;
        }
        if sniff::names(text).any(|name| names::about_nodes(name).is_some()) {
            return true;
        }
        let written = sniff::values_of(text, "path").chain(sniff::values_of(text, "chart"));
        // The part before a placeholder is all that is known.
        let paths =
            written.filter_map(|path| path.split(['{', '$', '*']).next()).map(|path| path.trim_start_matches('/'));
        let mut paths = paths.filter(|path| !path.trim_matches(['.', '/']).is_empty());
        paths.any(|path| file.ancestors().skip(1).any(|base| self.has_pools_under(&normalize(base, path))))
    }

    pub fn has_pools_under(&self, folder: &Path) -> bool {
        let folders = self.pool_folders.get_or_init(|| {
            let files = self.files.sources().iter().filter(|(_, file)| sniff::defines_object(&file.text));
            let walked = files.filter_map(|(_, file)| file.path.as_deref()).filter(|path| self.files.is_listed(path));
            walked.flat_map(Path::ancestors).map(Path::to_owned).collect()
        });
        folders.contains(folder)
    }

    /// Whether the text of a ConfigMap or a Secret has a name that some deployer may refer to.
    pub fn is_wanted_data(&self, document: &str) -> bool {
        if document.contains("kind: Namespace") {
            return true;
        }
        if self.data_names.is_empty() {
            return false;
        }
        sniff::names(document).any(|name| {
            // Kustomize adds a hash to the names of those that it generates.
            let unhashed = name.rsplit_once('-').map_or(name, |(start, _)| start);
            self.data_names.contains(name) || self.data_names.contains(unhashed)
        })
    }
}

/// A document may be a secret as a whole. Each value that was read from it is one too.
fn mark_secrets_in(tree: &Node, repo: &Repo) {
    let secrets = &repo.files.sources().secrets;
    if secrets.is_empty() {
        return;
    }
    if let Some(text) = tree.scalar_text().filter(|_| tree.as_bool().is_none() && secrets.touches(tree.span)) {
        secrets.mark(tree.span, &text);
    }
    for child in tree.children() {
        mark_secrets_in(child, repo);
    }
}

/// Stands for all that a renderer is given. It is never stored.
fn digest(input: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    hasher.finish()
}
