//! What deployers look up in their cluster: ConfigMaps, Secrets and Flux's sources.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::deployment::Destination;
use crate::base::paths::shared_depth;
use crate::base::text::decode_base64;
use crate::k8s::object::Object;
use crate::load::render::Repo;
use crate::yaml::{Entry, Node, Text};

/// Objects by their kind and name.
#[derive(Default)]
struct Index(FxHashMap<(Text, Text), Vec<Object>>);

impl Index {
    fn add(&mut self, object: Object) {
        self.0.entry((object.id.kind.clone(), object.id.name.clone())).or_default().push(object);
    }
}

#[derive(Default)]
pub struct Store {
    /// What deployments put into each cluster.
    deployed: FxHashMap<Destination, Index>,
    /// What lies in a folder beside deployers that are applied by hand.
    nearby: FxHashMap<PathBuf, Index>,
    folder_of: FxHashMap<Destination, PathBuf>,
}

impl Store {
    pub fn add(&mut self, cluster: &Destination, object: Object, repo: &Repo) {
        self.deployed.entry(whole_cluster(cluster, repo)).or_default().add(object);
    }

    /// Takes the objects of a folder to be in the cluster. `read` is called once for each folder.
    pub fn add_nearby(&mut self, cluster: &Destination, folder: &Path, read: impl FnOnce() -> Vec<Object>) {
        self.folder_of.insert(cluster.clone(), folder.to_owned());
        if self.nearby.contains_key(folder) {
            return;
        }
        let index = self.nearby.entry(folder.to_owned()).or_default();
        for object in read() {
            index.add(object);
        }
    }

    /// The object that `user` means by `{kind, name, namespace}`. Of several, the one that lies nearest to it.
    pub fn find(&self, cluster: &Destination, reference: &Node, user: &Object, repo: &Repo) -> Option<&Object> {
        let text = |key| reference.get(key).and_then(Node::written).map(Text::from);
        let namespace = text("namespace").or(user.id.namespace.clone());
        let key = (text("kind")?, text("name")?);
        let indexes = [
            self.folder_of.get(cluster).and_then(|folder| self.nearby.get(folder)),
            self.deployed.get(&whole_cluster(cluster, repo)),
        ];
        let named = indexes.into_iter().flatten().filter_map(|index| index.0.get(&key)).flatten();
        let path = |object: &Object| repo.files.path_of(object.root.span);
        let nearness = |object: &&Object| path(object).zip(path(user)).map(|(a, b)| shared_depth(a, b));
        let fits =
            |object: &&Object| namespace.is_none() || object.id.namespace.is_none() || object.id.namespace == namespace;
        named.filter(fits).max_by_key(nearness)
    }
}

/// Deployers anywhere in one cluster's folder are applied to that cluster, so each sees what the others deploy.
pub fn whole_cluster(home: &Destination, repo: &Repo) -> Destination {
    match home {
        Destination::Local(path) => Destination::Local(repo.files.layout().cluster_folder(path).unwrap_or(path).into()),
        other => other.clone(),
    }
}

/// The keys and values of a ConfigMap or a Secret. What is encrypted is unknown, and the rest of a Secret is marked.
pub fn entries_of(object: &Object, repo: &Repo) -> Vec<Entry> {
    let (sources, is_secret) = (repo.files.sources(), object.id.kind == "Secret");
    let mut all = Vec::new();
    for key in ["data", "stringData"] {
        for mut entry in object.root.get(key).into_iter().flat_map(Node::entries).cloned() {
            let value = &mut entry.value;
            if is_secret && key == "data" && !value.is_unknown() {
                match value.as_str().and_then(|text| decode_base64(&text.replace('\n', ""))) {
                    Some(bytes) => *value = Node::text(&String::from_utf8_lossy(&bytes), value.span),
                    None => value.forget(),
                }
            }
            if is_secret && let Some(text) = value.scalar_text() {
                sources.secrets.mark(value.span, &text);
            }
            all.push(entry);
        }
    }
    all
}
