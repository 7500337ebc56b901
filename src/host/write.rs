//! Changes to the user's files, which lose nothing.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use tempfile::{NamedTempFile, TempPath};

use crate::base::{paths, source};

/// A file's new bytes, for which there is shown to be room.
struct Staged<'a> {
    target: PathBuf,
    bytes: &'a [u8],
    /// `None` where the file must be written in place.
    copy: Option<TempPath>,
}

impl<'a> Staged<'a> {
    fn new(path: &Path, bytes: &'a [u8]) -> io::Result<Self> {
        let Some(target) = path.canonicalize().ok().filter(|target| target.is_file()) else {
            return Ok(Self { target: path.to_owned(), bytes, copy: None });
        };
        let metadata = target.metadata()?;
        let mut copy = NamedTempFile::new_in(paths::parent(&target))?;
        copy.write_all(bytes)?;
        copy.as_file().sync_all()?;
        // A new file would part from the old one's other names, and only root can give it away.
        if metadata.nlink() > 1 || fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid())).is_err() {
            return Ok(Self { target, bytes, copy: None });
        }
        copy.as_file().set_permissions(metadata.permissions())?;
        Ok(Self { target, bytes, copy: Some(copy.into_temp_path()) })
    }

    fn commit(self) -> io::Result<()> {
        match self.copy {
            Some(copy) => Ok(copy.persist(self.target)?),
            None => fs::write(self.target, self.bytes),
        }
    }
}

/// Makes or replaces a file in one step, through any link to it, and keeps its owner and mode.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Staged::new(path, bytes)?.commit()
}

/// A file's text as it was read, and what it becomes.
pub struct Rewrite<'a> {
    pub name: &'a str,
    pub path: &'a Path,
    pub before: &'a str,
    pub after: &'a str,
}

/// Rewrites every file, each in the encoding that it has, or none.
pub fn rewrite_all(rewrites: &[Rewrite]) -> anyhow::Result<()> {
    let blame = |rewrite: &Rewrite| format!("nothing is written, since {} cannot be", rewrite.name);
    let mut contents = Vec::new();
    for rewrite in rewrites {
        let new = encode(rewrite.path, rewrite.before, rewrite.after).with_context(|| blame(rewrite))?;
        contents.push((rewrite, fs::read(rewrite.path).with_context(|| blame(rewrite))?, new));
    }
    let stage = contents.iter().map(|(rewrite, _, new)| Staged::new(rewrite.path, new).with_context(|| blame(rewrite)));
    for (position, staged) in stage.collect::<anyhow::Result<Vec<_>>>()?.into_iter().enumerate() {
        let Err(error) = staged.commit() else { continue };
        let mut damaged = Vec::new();
        for (rewrite, old, _) in &contents[..=position] {
            if fs::read(rewrite.path).ok().as_ref() != Some(old) && replace(rewrite.path, old).is_err() {
                damaged.push(rewrite.name);
            }
        }
        let failed = contents[position].0;
        ensure!(damaged.is_empty(), "cannot write {}, nor put back {}: {error}", failed.name, damaged.join(", "));
        return Err(error).context(blame(failed));
    }
    Ok(())
}

/// [`replace`] for a path as the user typed it, which the error names.
pub fn output(path: &Path, bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
    replace(path, bytes.as_ref()).with_context(|| format!("cannot write {}", path.display()))
}

pub fn create_folder(folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// The bytes that turn a file's text from `before` into `after`, in the encoding that it has.
pub fn encode(path: &Path, before: &str, after: &str) -> anyhow::Result<Vec<u8>> {
    let (current, encoding) = source::decode(fs::read(path)?);
    ensure!(current == before, "it changed while it was being read");
    encoding.encode(after).context("it is neither UTF-8 nor UTF-16, so writing it would damage it")
}
