//! The files that the settings of kustomize's built-in plugins name. It would fetch or read them wherever they are.

use std::path::Path;

use super::graph::{Kustomization, Overlay};
use super::reference::{Reference, Use, is_document, is_key, values_under};
use crate::load::render::Repo;
use crate::yaml::{self, Node, Placeholders};

const LISTS: [&str; 3] = ["transformers", "generators", "validators"];
const FILE_KEYS: [&str; 6] = ["path", "paths", "files", "envs", "env", "targetFilePath"];
/// In these, `path` leads to a field.
const FIELD_LISTS: [&str; 2] = ["fieldSpecs", "fields"];

/// `None` if an overlay makes the settings, so that only a build could tell.
pub fn references(part: &Kustomization, repo: &Repo) -> Option<Vec<Reference>> {
    let mut root = part.root.clone();
    let mut settings = Vec::new();
    for list in LISTS {
        for item in values_under(&mut root, list) {
            let written = item.written().unwrap_or_default();
            if is_document(written) {
                let documents = yaml::parse(item.span.file, written, Placeholders::Literal);
                for mut tree in documents.into_iter().filter_map(|document| document.root) {
                    tree.map_spans(&|_| item.span);
                    settings.push(tree);
                }
                continue;
            }
            for path in files_at(&Reference::new(item, Use::Plugin, &part.folder, repo.files.host()).path, repo)? {
                settings.extend(repo.files.open(&path).map(|id| repo.trees(id).to_vec()).unwrap_or_default());
            }
        }
    }
    let mut found = Vec::new();
    for tree in &settings {
        gather(tree, false, &mut |node| found.push(Reference::new(node, Use::Data, &part.folder, repo.files.host())));
    }
    Some(found)
}

/// The file itself, or the resources of a kustomization that does nothing to them.
fn files_at(path: &Path, repo: &Repo) -> Option<Vec<std::path::PathBuf>> {
    let Some(overlay) = Overlay::at(path, repo) else { return Some(vec![path.to_owned()]) };
    let mut keys = overlay.all.iter().flat_map(|part| part.root.entries());
    let only_lists = keys.all(|entry| ["apiVersion", "kind", "resources"].contains(&entry.key.as_str()));
    only_lists
        .then(|| overlay.all.iter().flat_map(|part| part.files_used_as(Use::Resource)).map(Path::to_owned).collect())
}

fn gather(node: &Node, names_file: bool, found: &mut impl FnMut(&Node)) {
    if names_file && node.written().is_some_and(|text| !is_document(text)) {
        found(node);
    }
    for entry in node.all_entries().iter().filter(|entry| !FIELD_LISTS.iter().any(|key| is_key(&entry.key, key))) {
        gather(&entry.value, FILE_KEYS.iter().any(|key| is_key(&entry.key, key)), found);
    }
    for item in node.items() {
        gather(item, names_file, found);
    }
}
