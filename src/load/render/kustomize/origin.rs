//! Finds the resources and patches that made each built object.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::graph::Kustomization;
use super::reference::Use;
use crate::base::paths::{file_name, normalize};
use crate::base::source::Span;
use crate::k8s::object::Object;
use crate::load::render::Repo;
use crate::load::render::origin::adopt;
use crate::yaml::{self, Embedded, Entry, Node, Value};

/// In the order in which kustomize applies them.
pub const PATCH_LISTS: [&str; 3] = ["patchesStrategicMerge", "patches", "patchesJson6902"];

/// A whole or partial object, and which objects it is for. A part that is `None` fits any.
struct Contribution {
    kind: Option<String>,
    name: Option<String>,
    tree: Node,
}

/// Each list has the last applied first.
#[derive(Default)]
pub struct Origins {
    patches: Vec<Contribution>,
    resources: Vec<Contribution>,
    resource_by_name: FxHashMap<(String, String), usize>,
}

impl Origins {
    pub fn of(parts: &[Arc<Kustomization>], repo: &Repo) -> Self {
        let mut origins = Self::default();
        for part in parts {
            for patch in PATCH_LISTS.into_iter().flat_map(|key| part.root.items_at(key)).rev() {
                for tree in trees_of(patch, &part.folder, repo).into_iter().rev() {
                    origins.add_patch(tree, patch.get("target"));
                }
            }
            for (list, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
                let generators = part.root.items_at(list).iter();
                origins.patches.extend(generators.map(|generator| generated(generator, kind, &part.folder, repo)));
            }
            for id in part.files_used_as(Use::Resource).filter_map(|path| repo.files.id_of(path)) {
                for tree in repo.trees(id).iter() {
                    let objects = if tree.has("items") { tree.items_at("items") } else { std::slice::from_ref(tree) };
                    for object in objects {
                        origins.add_resource(object.clone());
                    }
                }
            }
        }
        origins
    }

    pub fn add_resource(&mut self, tree: Node) {
        let (kind, name) = (text(&tree, "kind"), text(&tree, "metadata.name"));
        if let Some(key) = kind.clone().zip(name.clone()) {
            self.resource_by_name.insert(key, self.resources.len());
        }
        self.resources.push(Contribution { kind, name, tree });
    }

    fn add_patch(&mut self, tree: Node, target: Option<&Node>) {
        let (kind, name) = match target {
            // A target's name is a regular expression.
            Some(target) => {
                (text(target, "kind"), text(target, "name").filter(|name| !name.contains(['*', '|', '[', '+', '^'])))
            }
            None => (text(&tree, "kind"), text(&tree, "metadata.name")),
        };
        let trees =
            if tree.is_list() { tree.items().iter().rev().filter_map(operation_as_tree).collect() } else { vec![tree] };
        for mut tree in trees {
            // A patch only repeats these to say what it is for.
            if tree.remove("kind").is_some() {
                tree.remove("apiVersion");
                tree.get_mut("metadata").and_then(|metadata| metadata.remove("name"));
            }
            self.patches.push(Contribution { kind: kind.clone(), name: name.clone(), tree });
        }
    }

    pub fn attribute(&self, object: &mut Object, fallback: Span) {
        let (kind, name) = (object.id.kind.as_str(), object.id.name.as_str());
        let of_kind = |contribution: &&Contribution| contribution.kind.as_deref().is_none_or(|written| written == kind);
        // A prefix or a suffix may have been added to the name.
        let renamed = || {
            let rank = |resource: &&Contribution| {
                resource.name.as_deref().filter(|written| name.contains(written)).map(str::len)
            };
            self.resources.iter().filter(of_kind).max_by_key(rank)
        };
        let base = self
            .resource_by_name
            .get(&(kind.into(), name.into()))
            .map(|&index| &self.resources[index])
            .or_else(renamed);
        let is_named = |written: &str| {
            written == name || base.map_or(name.contains(written), |base| base.name.as_deref() == Some(written))
        };
        let patches = self.patches.iter().filter(of_kind).filter(|patch| patch.name.as_deref().is_none_or(is_named));
        let candidates: Vec<_> = patches.chain(base).map(|contribution| &contribution.tree).collect();
        adopt(&mut object.root, &candidates, fallback);
    }
}

/// The documents of a patch, whether it stands inline or in a file.
pub fn trees_of(patch: &Node, folder: &Path, repo: &Repo) -> Vec<Node> {
    let source = patch.get("path").or(patch.get("patch")).unwrap_or(patch);
    // Flux takes some patches as YAML, and not as text.
    let Some(written) = source.written() else { return vec![source.clone()] };
    if let Some(id) = repo.files.open(&normalize(folder, written)) {
        return repo.trees(id).to_vec();
    }
    let Some(inline) = Embedded::new(source, repo.files.sources()) else { return Vec::new() };
    inline.parse(0..inline.text.len()).into_iter().filter_map(|document| document.root).collect()
}

fn text(node: &Node, path: &str) -> Option<String> {
    node.at(path)?.written().map(str::to_owned)
}

/// A JSON patch's `add` or `replace` as the partial object that it writes.
fn operation_as_tree(operation: &Node) -> Option<Node> {
    let (path, value) = (operation.str_at("path")?, operation.get("value")?);
    let wrap = |inner: Node, step: &str| {
        let value = if step == "-" || step.parse::<usize>().is_ok() {
            Value::List(vec![inner])
        } else {
            Value::Map(vec![Entry::new(step.replace("~1", "/").replace("~0", "~"), path.span, inner)])
        };
        Node::new(value, path.span)
    };
    Some(path.value.trim_start_matches('/').rsplit('/').take(yaml::MAX_DEPTH).fold(value.clone(), wrap))
}

/// A generated ConfigMap or Secret. Each value is a whole file, a literal, or a line of a file of variables.
fn generated(generator: &Node, kind: &str, folder: &Path, repo: &Repo) -> Contribution {
    let files = repo.files;
    let mut data = Node::empty_map(generator.span);
    let mut add = |key: &str, key_span, text: &str, span| {
        data.insert(Entry::new(key, key_span, Node::new(Value::Str(text.into()), span)));
    };
    for listed in generator.items_at("files") {
        let written = listed.written().unwrap_or_default();
        let path = normalize(folder, written.rsplit('=').next().unwrap_or(written));
        if let Some(id) = files.open(&path) {
            let key = written.split_once('=').map_or(file_name(&path), |(key, _)| key);
            add(key, listed.span, files.text(id), files.sources().whole(id));
        }
    }
    for literal in generator.items_at("literals") {
        if let Some((key, text)) = literal.written().and_then(|written| written.split_once('=')) {
            add(key, literal.span, text, literal.span);
        }
    }
    let lists = generator.items_at("envs").iter().chain(generator.get("env")).filter_map(Node::written);
    for id in lists.filter_map(|name| files.open(&normalize(folder, name))) {
        for (at, line) in crate::base::text::lines(files.text(id)) {
            if let Some((key, text)) = line.trim_end().split_once('=') {
                let span = Span::new(id, at..at + line.trim_end().len());
                add(key, span, text, span);
            }
        }
    }
    let tree = Node::new(Value::Map(vec![Entry::new("data", generator.span, data)]), generator.span);
    Contribution { kind: Some(kind.into()), name: text(generator, "name"), tree }
}
