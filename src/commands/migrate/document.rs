//! The pools and classes in the files, each with the stretch of text that it is.

use std::ops::Range;

use crate::base::source::{FileId, Sources};
use crate::k8s::object::{Kind, Object};
use crate::yaml::{self, Placeholders};

pub(super) fn is_old(object: &Object) -> bool {
    matches!(
        (object.kind, object.id.version()),
        (Kind::Provisioner | Kind::AwsNodeTemplate, _) | (Kind::NodePool | Kind::Ec2NodeClass, "v1beta1")
    )
}

/// A pool or a class, of any version.
pub(super) struct Document {
    /// Positions among the files, and among that file's parts.
    pub file: usize,
    pub part: usize,
    /// From its first field to its end.
    pub range: Range<usize>,
    pub object: Object,
}

impl Document {
    pub fn is_old(&self) -> bool {
        is_old(&self.object)
    }

    /// For a pool, the name of its class as it is written.
    pub fn class_name(&self) -> Option<serde_json::Value> {
        let root = &self.object.root;
        Some(root.at("spec.providerRef.name").or(root.at("spec.template.spec.nodeClassRef.name"))?.to_json())
    }

    /// The pools and classes in a part's YAML, which is the text of `id`.
    pub fn all_in(sources: &Sources, id: FileId, file: usize, part: usize) -> Vec<Self> {
        let text = &sources.file(id).text;
        let mut documents = Vec::new();
        for document in
            yaml::parse(id, text, Placeholders::Unknown).into_iter().filter(|document| document.problems.is_empty())
        {
            let Some(object) = document.root.and_then(|root| Object::new(root).ok()) else { continue };
            let first = object.root.entries().map(|entry| entry.key_span.start).chain([object.root.span.start]).min();
            let range = first.unwrap_or_default() as usize..document.span.range().end;
            if object.kind.is_pool() || object.kind.is_class() {
                documents.push(Self { file, part, range, object });
            }
        }
        documents
    }
}
