//! A chart in the repo: its description, its files and its subcharts.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::contents::{Contents, templates_in};
use crate::base::paths::{file_name, normalize};
use crate::base::source::FileId;
use crate::load::render::Repo;
use crate::yaml::Node;

#[derive(Debug)]
pub struct Chart {
    pub folder: PathBuf,
    /// `Chart.yaml`.
    pub description: Node,
    pub dependencies: Vec<Dependency>,
    /// Its templates and values that matter, and the files that its templates read.
    pub parts: Vec<FileId>,
    contents: OnceLock<Contents>,
}

#[derive(Debug)]
pub struct Dependency {
    pub name: String,
    /// The key of its values, and its folder in what Helm prints.
    pub alias: String,
    /// Its item in the description. A chart that merely lies in `charts/` has none.
    pub declared: Option<Node>,
    pub found: Found,
}

#[derive(Debug)]
pub enum Found {
    /// In `charts/`.
    Vendored(PathBuf),
    /// In `charts/`, as an archive, with the text of its templates.
    Packed(String),
    /// Elsewhere in the repo, from where `helm dependency build` would copy it.
    Local(PathBuf),
    Remote,
}

impl Chart {
    pub fn at(folder: &Path, repo: &Repo) -> Option<Arc<Self>> {
        repo.charts.get_or_make(folder.to_owned(), || Self::read(folder, repo).map(Arc::new))
    }

    fn read(folder: &Path, repo: &Repo) -> Option<Self> {
        let id = repo.files.open(&folder.join("Chart.yaml"))?;
        let description = first_tree(id, repo);
        // Charts of `apiVersion: v1` list them apart.
        let older = repo.files.open(&folder.join("requirements.yaml")).map(|id| first_tree(id, repo));
        let declared =
            [Some(&description), older.as_ref()].into_iter().flatten().flat_map(|root| root.items_at("dependencies"));
        let dependencies = dependencies(folder, declared, repo);
        Some(Self {
            folder: folder.to_owned(),
            parts: parts(folder, repo),
            description,
            dependencies,
            contents: OnceLock::new(),
        })
    }

    pub fn is_library(&self) -> bool {
        self.description.str_at("type").is_some_and(|kind| kind.value == "library")
    }

    /// This chart and all below it that are folders.
    pub fn with_subcharts(self: &Arc<Self>, repo: &Repo) -> Vec<Arc<Self>> {
        let (mut all, mut seen) = (vec![self.clone()], FxHashSet::from_iter([self.folder.clone()]));
        let mut next = 0;
        while let Some(chart) = all.get(next).cloned() {
            let below = chart.dependencies.iter().filter_map(|dependency| dependency.chart(repo));
            all.extend(below.filter(|chart| seen.insert(chart.folder.clone())));
            next += 1;
        }
        all
    }

    pub fn depends_on(self: &Arc<Self>, other: &Self, repo: &Repo) -> bool {
        self.with_subcharts(repo).iter().any(|chart| chart.folder == other.folder)
    }

    /// Whether any of its parts, or of its subcharts', passes `test`.
    pub fn uses(self: &Arc<Self>, repo: &Repo, test: &dyn Fn(&str) -> bool) -> bool {
        let is_packed_in = |dependency: &Dependency| matches!(&dependency.found, Found::Packed(text) if test(text));
        self.with_subcharts(repo).iter().any(|chart| {
            chart.parts.iter().any(|&id| test(repo.files.text(id))) || chart.dependencies.iter().any(is_packed_in)
        })
    }

    /// Every file under `templates/`, with its text, of this chart and of its subcharts.
    pub fn templates<'a>(self: &Arc<Self>, repo: &Repo<'a>) -> Vec<(PathBuf, &'a str)> {
        let mut templates = Vec::new();
        for chart in self.with_subcharts(repo) {
            let folder = chart.folder.join("templates");
            for path in chart.contents(repo).files.iter().filter(|path| path.starts_with(&folder)) {
                templates.extend(repo.files.open(path).map(|id| (path.clone(), repo.files.text(id))));
            }
        }
        templates
    }

    pub fn contents(&self, repo: &Repo) -> &Contents {
        self.contents.get_or_init(|| Contents::of(&self.folder, repo.files.host()))
    }
}

impl Dependency {
    pub fn chart(&self, repo: &Repo) -> Option<Arc<Chart>> {
        let (Found::Vendored(folder) | Found::Local(folder)) = &self.found else { return None };
        Chart::at(folder, repo)
    }
}

fn first_tree(id: FileId, repo: &Repo) -> Node {
    repo.trees(id).first().cloned().unwrap_or(Node::empty_map(repo.files.sources().whole(id)))
}

fn parts(folder: &Path, repo: &Repo) -> Vec<FileId> {
    let files = repo.files;
    let (templates, subcharts) = (folder.join("templates"), folder.join("charts"));
    let (in_templates, others): (Vec<_>, Vec<_>) =
        files.under(folder).into_iter().partition(|path| path.starts_with(&templates));
    let that_matters = |path: &PathBuf| files.text_that_matters(path).and_then(|_| files.id_of(path));
    let mut parts: Vec<_> = in_templates.iter().filter_map(that_matters).collect();

    // A file elsewhere in the chart is a part if a template reads it, and otherwise a manifest like any other.
    let is_candidate = |path: &&PathBuf| {
        !path.starts_with(&subcharts)
            && files.content_of(path, |content| content.has_provisioning() || content.incomplete) == Some(true)
    };
    for path in others.iter().filter(is_candidate) {
        let inside = path.strip_prefix(folder).unwrap_or(path).iter().next().unwrap_or_default().to_string_lossy();
        let reads_it =
            |&id: &FileId| files.text(id).contains(".Files") && files.text(id).contains(&format!("\"{inside}"));
        let readers: Vec<_> = in_templates.iter().filter_map(|path| files.open(path)).filter(reads_it).collect();
        if !readers.is_empty() {
            parts.extend(readers.into_iter().chain(files.id_of(path)));
        }
    }
    parts.extend(files.open(&folder.join("values.yaml")));
    let mut seen = FxHashSet::default();
    parts.retain(|&id| seen.insert(id));
    parts
}

fn dependencies<'a>(folder: &Path, declared: impl Iterator<Item = &'a Node>, repo: &Repo) -> Vec<Dependency> {
    let host = repo.files.host();
    let vendored = host.children(&folder.join("charts"));
    let name_of = |path: &Path| match repo.files.open(&path.join("Chart.yaml")) {
        Some(id) => Some(first_tree(id, repo).str_at("name")?.value.to_owned()),
        None => archive_name(file_name(path)).map(str::to_owned),
    };
    let vendored: Vec<_> = vendored.into_iter().filter_map(|path| Some((name_of(&path)?, path))).collect();
    let found_at = |path: &PathBuf| {
        if host.is_dir(path) { Found::Vendored(path.clone()) } else { Found::Packed(templates_in(path, host)) }
    };

    let mut all = Vec::new();
    for item in declared {
        let Some(name) = item.str_at("name").map(|name| name.value) else { continue };
        let local = item.str_at("repository").and_then(|repository| repository.value.strip_prefix("file://"));
        let local = local.map(|path| normalize(folder, path)).filter(|path| host.is_file(&path.join("Chart.yaml")));
        let found = match vendored.iter().find(|(vendored_name, _)| vendored_name == name) {
            Some((_, path)) => found_at(path),
            None => local.map_or(Found::Remote, Found::Local),
        };
        let alias = item.str_at("alias").map_or(name, |alias| alias.value);
        all.push(Dependency { name: name.into(), alias: alias.into(), declared: Some(item.clone()), found });
    }
    for (name, path) in vendored {
        if all.iter().all(|dependency| dependency.name != name) {
            all.push(Dependency { alias: name.clone(), name, declared: None, found: found_at(&path) });
        }
    }
    all
}

/// `pools` for `pools-1.2.0-rc.1.tgz`.
pub fn archive_name(file: &str) -> Option<&str> {
    let stem = file.strip_suffix(".tgz")?;
    let is_version = |&at: &usize| semver::Version::parse(stem[at + 1..].trim_start_matches('v')).is_ok();
    Some(stem.match_indices('-').map(|(at, _)| at).find(is_version).map_or(stem, |at| &stem[..at]))
}
