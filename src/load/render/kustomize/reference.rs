//! The files, folders and addresses that a kustomization names.

use std::path::{Path, PathBuf};

use crate::base::paths::{file_name, normalize, parent};
use crate::base::source::Span;
use crate::base::suggest;
use crate::host::{Host, PathKind};
use crate::load::guess::KUSTOMIZATION_NAMES;
use crate::yaml::{Node, Value};

/// A path or an address in a kustomization.
#[derive(Clone, Debug)]
pub struct Reference {
    pub written: String,
    pub span: Span,
    pub path: PathBuf,
    pub used_as: Use,
    pub referent: Referent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Resource,
    Component,
    Patch,
    /// A file that a ConfigMap is generated from.
    Data,
    Secret,
    /// Settings of a transformer, a generator or the like, which may name more files.
    Plugin,
}

impl Use {
    /// It may be written as `key=path`.
    pub fn may_have_key(self) -> bool {
        matches!(self, Self::Data | Self::Secret)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    File,
    Folder,
    Remote,
    /// On this machine, and not in the repo.
    Outside,
    Missing,
}

/// Where a kustomization names files: the list, the way into each of its items, and what the file is for.
const PLACES: [(&str, &str, Use); 20] = [
    ("resources", "", Use::Resource),
    ("bases", "", Use::Resource),
    ("components", "", Use::Component),
    ("patches", "", Use::Patch),
    ("patches", "path", Use::Patch),
    ("patchesStrategicMerge", "", Use::Patch),
    ("patchesJson6902", "path", Use::Patch),
    ("replacements", "path", Use::Patch),
    ("configMapGenerator", "files", Use::Data),
    ("configMapGenerator", "envs", Use::Data),
    ("configMapGenerator", "env", Use::Data),
    ("secretGenerator", "files", Use::Secret),
    ("secretGenerator", "envs", Use::Secret),
    ("secretGenerator", "env", Use::Secret),
    ("transformers", "", Use::Plugin),
    ("generators", "", Use::Plugin),
    ("validators", "", Use::Plugin),
    ("crds", "", Use::Patch),
    ("configurations", "", Use::Patch),
    ("openapi", "path", Use::Patch),
];

/// Calls `visit` with each value that names a file, a folder or an address.
pub fn visit_references(root: &mut Node, mut visit: impl FnMut(&mut Node, Use)) {
    for (list, key, used_as) in PLACES {
        for item in values_under(root, list) {
            let named = if key.is_empty() { vec![item] } else { values_under(item, key) };
            for node in named {
                // A patch or a plugin's settings may stand inline.
                let may_be_inline = key.is_empty() && matches!(used_as, Use::Patch | Use::Plugin);
                if node.written().is_some_and(|text| !may_be_inline || !is_document(text)) {
                    visit(node, used_as);
                }
            }
        }
    }
}

/// The value of a key, or its items. Kustomize takes a key in any letter case.
pub fn values_under<'a>(map: &'a mut Node, key: &str) -> Vec<&'a mut Node> {
    let Value::Map(entries) = &mut map.value else { return Vec::new() };
    let values = entries.iter_mut().filter(|entry| is_key(&entry.key, key)).map(|entry| &mut entry.value);
    values.flat_map(|value| if value.is_list() { value.children_mut().collect() } else { vec![value] }).collect()
}

/// As Go's JSON reader compares them, for which `ſ` is an `s`.
pub fn is_key(written: &str, key: &str) -> bool {
    written.eq_ignore_ascii_case(key)
        || !written.is_ascii() && written.to_lowercase().to_uppercase() == key.to_uppercase()
}

pub fn is_document(text: &str) -> bool {
    let has_structure = text.contains('\n') || text.contains(": ") || text.trim_start().starts_with(['{', '[']);
    has_structure && !is_address(text)
}

/// Kustomize asks the network for these before it looks for a file of that name.
fn is_address(text: &str) -> bool {
    let (first_part, _) = text.split_once('/').unwrap_or((text, ""));
    text[first_part.len()..].starts_with("//") && first_part.ends_with(':') && !first_part.contains(char::is_whitespace)
        || first_part.eq_ignore_ascii_case("github.com")
}

impl Reference {
    /// The file or folder beside it whose name is a slip away.
    pub fn meant(&self, host: &dyn Host) -> Option<PathBuf> {
        let folder = parent(&self.path);
        let beside = host.children(folder);
        Some(folder.join(suggest::nearest(file_name(&self.path), beside.iter().map(|path| file_name(path)))?))
    }

    pub fn new(node: &Node, used_as: Use, folder: &Path, host: &dyn Host) -> Self {
        let written = node.written().unwrap_or_default();
        let name = if used_as.may_have_key() { written.rsplit('=').next().unwrap_or(written) } else { written };
        let path = normalize(folder, name);
        let leads_out = |name: &&str| host.is_outside(&path.join(name));
        let referent = match host.kind(&path) {
            _ if is_address(name) => Referent::Remote,
            _ if host.is_outside(&path) => Referent::Outside,
            Ok(PathKind::Folder) if KUSTOMIZATION_NAMES.iter().any(leads_out) => Referent::Outside,
            Ok(PathKind::Folder) => Referent::Folder,
            Ok(_) => Referent::File,
            Err(_) if name.contains([':', '@', '?']) || name.contains(".git") => Referent::Remote,
            Err(_) => Referent::Missing,
        };
        Self { written: written.into(), span: node.span, path, used_as, referent }
    }
}
