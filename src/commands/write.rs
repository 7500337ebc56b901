//! Changes to the user's files, which lose nothing.

use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use anyhow::{Context, ensure};

use crate::base::{paths, source};

/// Replaces a file in one step, through any link to it, and keeps its owner and mode.
pub fn replace(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let Some(target) = path.canonicalize().ok().filter(|target| target.is_file()) else {
        return Ok(std::fs::write(path, bytes)?);
    };
    let metadata = target.metadata()?;
    let mut scratch = tempfile::NamedTempFile::new_in(paths::parent(&target))?;
    scratch.write_all(bytes)?;
    scratch.as_file().sync_all()?;
    // A new file would part from the old one's other names, and only root can give it away. The copy has shown that
    // there is room to write in place.
    if metadata.nlink() > 1 || fchown(scratch.as_file(), Some(metadata.uid()), Some(metadata.gid())).is_err() {
        drop(scratch);
        return Ok(std::fs::write(target, bytes)?);
    }
    scratch.as_file().set_permissions(metadata.permissions())?;
    scratch.persist(target)?;
    Ok(())
}

/// The bytes that turn a file's text from `before` into `after`, in the encoding that it has.
pub fn encode(path: &Path, before: &str, after: &str) -> anyhow::Result<Vec<u8>> {
    let (current, encoding) = source::decode(std::fs::read(path)?);
    ensure!(current == before, "it changed while it was being read");
    encoding.encode(after).context("it is neither UTF-8 nor UTF-16, so writing it would damage it")
}
