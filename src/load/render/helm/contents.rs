//! What it takes every file of a chart to tell, those in its archives too.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::base::paths::file_name;
use crate::base::source::{self, MAX_FILE_BYTES};
use crate::host::{Host, PathKind, Walk};
use crate::load::guess::sniff;
use crate::load::render::digest;

/// Helm would load these too, and hand them to a template that asks. They hold no part of a chart, and may hold a token.
const NO_PARTS: [&str; 3] = [".git", ".terraform", "node_modules"];
const SCHEMA: &str = "values.schema.json";

#[derive(Debug, Default)]
pub struct Contents {
    /// In order.
    pub files: Vec<PathBuf>,
    pub hash: u64,
    pub uses_release: bool,
    pub uses_capabilities: bool,
    /// A template that could bear on a pool asks the cluster.
    pub uses_lookup: bool,
    /// In the folder, Helm would find more than `files`.
    pub has_foreign_files: bool,
    pub has_schema: bool,
    /// To check the values, Helm would fetch an address or read a file of the machine.
    pub has_foreign_schema: bool,
}

impl Contents {
    pub fn of(folder: &Path, host: &dyn Host) -> Self {
        let mut contents = Self::default();
        for entry in host.walk(folder, Walk { passes_over: &NO_PARTS, ..Walk::EVERYTHING }) {
            match entry {
                Ok(entry) if entry.kind == PathKind::File => contents.add(entry.path, folder, host),
                Ok(entry) => {
                    contents.has_foreign_files |= NO_PARTS.iter().any(|name| host.exists(&entry.path.join(name)));
                }
                Err(_) => contents.has_foreign_files = true,
            }
        }
        contents
    }

    fn add(&mut self, path: PathBuf, folder: &Path, host: &dyn Host) {
        let Ok(bytes) = host.bytes(&path) else {
            self.has_foreign_files = true;
            return;
        };
        let holds = |word: &str| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
        let is_packed = is_archive(&path);
        self.uses_release |= is_packed || holds("Release");
        self.uses_capabilities |= is_packed || holds("Capabilities");
        self.uses_lookup |= holds("lookup \"") && sniff::may_render_pool(&String::from_utf8_lossy(&bytes));
        self.has_schema |= path.ends_with(SCHEMA);
        self.has_foreign_schema |= path.ends_with(SCHEMA) && !is_self_contained(&bytes);
        if is_packed {
            // An archive within an archive is not opened, so it could hold any schema.
            let inner = unpack(&bytes, |path| path.ends_with(SCHEMA) || is_archive(path));
            self.has_foreign_schema |= !inner.iter().all(|schema| is_self_contained(schema));
        }
        self.hash = digest((self.hash, path.strip_prefix(folder).ok(), bytes));
        self.files.push(path);
    }
}

fn is_archive(path: &Path) -> bool {
    file_name(path).ends_with(".tgz")
}

/// The text of the templates in a packed chart. Helm says so itself if the archive is broken.
pub fn templates_in(archive: &Path, host: &dyn Host) -> String {
    let packed = host.bytes(archive).unwrap_or_default();
    source::decode(unpack(&packed, |path| path.iter().any(|part| part == "templates")).concat()).0
}

fn unpack(archive: &[u8], is_wanted: impl Fn(&Path) -> bool) -> Vec<Vec<u8>> {
    let mut files = Vec::new();
    let mut unpacked = tar::Archive::new(flate2::read::GzDecoder::new(archive).take(MAX_FILE_BYTES));
    for mut entry in unpacked.entries().into_iter().flatten().map_while(Result::ok) {
        if entry.path().is_ok_and(|path| is_wanted(&path)) {
            let mut bytes = Vec::new();
            let _ = entry.read_to_end(&mut bytes);
            files.push(bytes);
        }
    }
    files
}

/// Whether a JSON Schema refers to nothing but itself and the drafts that are built into Helm.
fn is_self_contained(schema: &[u8]) -> bool {
    serde_json::from_slice(schema).is_ok_and(|schema| refers_only_to_itself(&schema))
}

fn refers_only_to_itself(schema: &Json) -> bool {
    const DRAFTS: [&str; 6] = ["", "draft-04/", "draft-06/", "draft-07/", "draft/2019-09/", "draft/2020-12/"];
    let is_draft = |address: &str| {
        let path = address.trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('#');
        DRAFTS.iter().any(|draft| path == format!("json-schema.org/{draft}schema"))
    };
    match schema {
        Json::Array(items) => items.iter().all(refers_only_to_itself),
        Json::Object(map) => map.iter().all(|(key, value)| match (key.as_str(), value.as_str()) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => target.starts_with('#'),
            ("$schema", Some(address)) => is_draft(address),
            _ => refers_only_to_itself(value),
        }),
        _ => true,
    }
}
