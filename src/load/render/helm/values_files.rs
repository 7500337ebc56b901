//! The files that someone may install a chart with, where no deployer in the repo says which.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Chart;
use crate::base::paths::parent;
use crate::base::source::Span;
use crate::load::guess::{Form, names, sniff};
use crate::load::render::Repo;
use crate::yaml::{Entry, Node};

impl Chart {
    /// The values files that lie with it, and are named as such.
    pub fn values_beside(&self, repo: &Repo) -> Vec<PathBuf> {
        let mut paths = repo.files.under(&self.folder);
        paths.retain(|path| names::is_values_of(path, &self.folder));
        paths
    }

    /// Other files whose keys its templates read: any in its folder, and those elsewhere that are named after it or
    /// hold settings for pools.
    pub fn values_guessed(self: &Arc<Self>, repo: &Repo) -> Vec<PathBuf> {
        if !self.uses(repo, &sniff::defines_object) {
            return Vec::new();
        }
        let files = repo.files;
        let chart_of = |path: &Path| path.ancestors().find(|folder| files.charts.contains(*folder)).map(Path::to_owned);
        let is_yaml = |path: &Path| Form::of(path) == Some(Form::Manifest) && names::is_yaml(path);
        let is_inside = |path: &PathBuf| {
            // `tests` is helm-unittest's, whose values are there to reach each line and are never installed.
            let is_part = ["templates", "crds", "tests", "Chart.yaml", "values.yaml"]
                .iter()
                .any(|it| path.starts_with(self.folder.join(it)));
            is_yaml(path)
                && !is_part
                && !names::is_values_of(path, &self.folder)
                && chart_of(path).as_ref() == Some(&self.folder)
        };
        let inside = files.under(&self.folder).into_iter().filter(is_inside);

        let has_settings = |path: &PathBuf| files.kept.get(path).is_some_and(|file| file.content.incomplete);
        let is_named =
            |path: &&PathBuf| is_yaml(path) && names::is_named_after(path, &self.folder) && chart_of(path).is_none();
        let named: Vec<_> = files.listed().iter().filter(is_named).collect();
        // A layer that only changes a limit shows no settings, but lies beside one that does.
        let folders: Vec<_> = named.iter().filter(|path| has_settings(path)).map(|path| parent(path)).collect();
        let elsewhere = named.iter().filter(|path| folders.contains(&parent(path))).map(|path| (*path).clone());
        inside.chain(elsewhere).filter(|path| self.reads_most_of(path, repo)).collect()
    }

    fn reads_most_of(self: &Arc<Self>, path: &Path, repo: &Repo) -> bool {
        let Some(id) = repo.files.open(path) else { return false };
        let trees = repo.trees(id);
        let [tree] = &trees[..] else { return false };
        let templates = self.templates(repo);
        let is_read = |entry: &&Entry| {
            let chain = format!(".Values.{}", entry.key);
            templates.iter().any(|(_, text)| text.contains(&chain))
                || self.dependencies.iter().any(|dependency| dependency.alias == entry.key)
        };
        !tree.has("kind") && 2 * tree.entries().filter(is_read).count() >= tree.entries().count().max(1)
    }
}

/// The maps of `values` to which another file adds keys, if the two may be laid over one another.
/// Files for two environments are not, and any other two may be.
pub fn maps_that_may_grow(values: &Node, file: &Path, others: &[PathBuf], repo: &Repo) -> Vec<Span> {
    let is_for_one_environment = |path: &Path| !names::environments_of(path).is_empty();
    let may_be_layered =
        |other: &&PathBuf| *other != file && !(is_for_one_environment(file) && is_for_one_environment(other));
    let mut spans = Vec::new();
    for id in others.iter().filter(may_be_layered).filter_map(|other| repo.files.open(other)) {
        for layer in repo.trees(id).iter() {
            gather_growing(values, layer, &mut spans);
        }
    }
    spans
}

fn gather_growing(values: &Node, layer: &Node, spans: &mut Vec<Span>) {
    for entry in layer.entries() {
        match values.entry(&entry.key) {
            Some(present) => gather_growing(&present.value, &entry.value, spans),
            None => spans.push(values.span),
        }
    }
}
