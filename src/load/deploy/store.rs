//! What deployers look up in their cluster: ConfigMaps, Secrets and Flux's sources.

use rustc_hash::FxHashMap;

use super::deployment::Destination;
use crate::base::paths::shared_depth;
use crate::base::source::Role;
use crate::base::text::decode_base64;
use crate::k8s::object::Object;
use crate::load::render::Repo;
use crate::yaml::{Entry, Node, Text};

#[derive(Default)]
pub struct Store(FxHashMap<(Destination, Text, Text), Vec<Object>>);

impl Store {
    pub fn add(&mut self, cluster: &Destination, object: Object) {
        self.0.entry((cluster.clone(), object.id.kind.clone(), object.id.name.clone())).or_default().push(object);
    }

    /// The object that `user` means by `{kind, name, namespace}`. Of several, the one that lies nearest to it.
    pub fn find(&self, cluster: &Destination, reference: &Node, user: &Object, repo: &Repo) -> Option<&Object> {
        let text = |key| reference.get(key).and_then(Node::written).map(Text::from);
        let namespace = text("namespace").or(user.id.namespace.clone());
        let named = self.0.get(&(cluster.clone(), text("kind")?, text("name")?))?;
        let path = |object: &Object| repo.files.path_of(object.root.span);
        let nearness = |object: &&Object| path(object).zip(path(user)).map(|(a, b)| shared_depth(a, b));
        let fits =
            |object: &&Object| namespace.is_none() || object.id.namespace.is_none() || object.id.namespace == namespace;
        named.iter().filter(fits).max_by_key(nearness)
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
                sources.mark_secret(value.span, &text);
            }
            sources.give_role(value.span.file, Role::Values);
            all.push(entry);
        }
    }
    all
}
