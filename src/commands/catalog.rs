//! `catalog import`: a catalog from a cloud's own listings.

use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::base::source;
use crate::facts::provider::import::{self, Listing};
use crate::host::Host;

/// The catalog's text, dated today. `-` is standard input.
pub fn import(host: &dyn Host, files: &[PathBuf], region: Option<&str>) -> anyhow::Result<String> {
    let texts = files.iter().map(|path| read(host, path)).collect::<anyhow::Result<Vec<_>>>()?;
    let listings: Vec<_> = texts.iter().map(|(name, text)| Listing { name, text }).collect();
    Ok(import::import(&listings, &jiff::Timestamp::now().strftime("%F").to_string(), region)?)
}

/// A listing's name and text.
fn read(host: &dyn Host, path: &Path) -> anyhow::Result<(String, String)> {
    if path == Path::new("-") {
        let bytes = crate::host::read_stream(Path::new("-")).context("cannot read standard input")?;
        return Ok(("standard input".into(), source::decode(bytes).0));
    }
    let text = host.text(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok((path.display().to_string(), text))
}
