//! The clusters that are registered with Argo CD by a Secret in the repo.

use crate::base::text::decode_base64;
use crate::k8s::object::Object;
use crate::load::eval::go_template::normalize;
use crate::yaml::{Entry, Node};

/// The name and the server of the cluster that Argo CD runs in.
pub const IN_CLUSTER: &str = "in-cluster";
pub const IN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";

pub struct RegisteredCluster {
    pub secret: Object,
    /// What it gives to an ApplicationSet. Its credentials are never read.
    pub parameters: Node,
    /// Without a final slash.
    pub server: String,
}

impl RegisteredCluster {
    /// `None` for any other object, and for a template of such a Secret.
    pub fn of(secret: &Object) -> Option<Self> {
        let kind = secret.root.at("metadata.labels")?.get("argocd.argoproj.io/secret-type")?.as_str()?;
        if kind != "cluster" || secret.id.name.contains(['$', '{', '<']) {
            return None;
        }
        let span = secret.root.span;
        let mut parameters = Node::empty_map(span);
        for key in ["name", "server", "project"] {
            parameters.insert(Entry::new(key, span, value_of(secret, key).unwrap_or(Node::text("", span))));
        }
        if let Some(name) = parameters.str_at("name").map(|name| Node::text(&normalize(name.value), name.span)) {
            parameters.insert(Entry::new("nameNormalized", name.span, name));
        }
        let server = parameters.str_at("server").map_or("", |server| server.value).trim_end_matches('/').to_owned();
        Some(Self { secret: secret.clone(), parameters, server })
    }

    pub fn name(&self) -> Option<&str> {
        self.parameters.get("name")?.as_str().filter(|name| !name.is_empty())
    }
}

fn value_of(secret: &Object, key: &str) -> Option<Node> {
    if let Some(plain) = secret.root.get("stringData").and_then(|data| data.get(key)) {
        return Some(plain.clone());
    }
    let encoded = secret.root.get("data")?.get(key)?;
    let text = String::from_utf8(decode_base64(encoded.as_str()?)?).ok()?;
    Some(Node::text(&text, encoded.span))
}
