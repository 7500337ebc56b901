//! `schema`: getting schemas in and out.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::Value as Json;

use super::editor;
use crate::base::source::Sources;
use crate::facts::bundle::Publisher;
use crate::facts::schema::{Table, export, import, read_crds};
use crate::host::{Host, write};
use crate::k8s::provider::{Provider, Release};

/// Writes the JSON Schemas for an editor, and returns their paths.
pub fn export(folder: &Path, provider: Provider, release: Option<Release>) -> anyhow::Result<Vec<PathBuf>> {
    write::create_folder(folder)?;
    let mut paths = Vec::new();
    for (name, schema) in editor::schemas(provider, release) {
        let path = folder.join(name);
        write::output(&path, format!("{schema:#}\n"))?;
        paths.push(path);
    }
    Ok(paths)
}

/// A release's CRDs as the bundled facts give them, without CEL.
pub fn crds(publisher: Publisher, release: Release) -> anyhow::Result<Vec<Json>> {
    let table = publisher.table();
    ensure!(table.releases.contains(&release), "{publisher} {release} is not bundled; see `kubectl karp schema list`");
    let mut served: Vec<_> = table.sections.iter().filter(|section| section.is_served_in(release)).collect();
    served.sort_by_key(|section| section.kind);
    Ok(served.chunk_by(|a, b| a.kind == b.kind).filter_map(|versions| export::crd(versions, release)).collect())
}

pub struct Added {
    /// Each CEL rule that is new or changed, in words.
    pub changes: Vec<String>,
    /// How many of them have no check yet.
    pub unreviewed: usize,
}

/// Adds a release's CRDs to the table in a file.
pub fn add_release(host: &dyn Host, table: &Path, release: Release, crds: &Path) -> anyhow::Result<Added> {
    let old = host.text(table).with_context(|| format!("cannot read {}", table.display()))?;
    let import = import::add_release(&Table::parse(&old), release, &read_crds(crds, host, &Sources::default())?)?;
    write::output(table, &import.text)?;
    Ok(Added { changes: import.changes, unreviewed: import.unreviewed })
}
