//! The folders that a run may look into. A repo can name any path of the machine, and a plan would then show the file.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::interrupt;

#[derive(Debug, thiserror::Error)]
#[error("it is outside the repo, and was not named on the command line")]
pub struct Outside;

#[derive(Debug)]
pub struct Boundary {
    /// Without links.
    roots: Vec<PathBuf>,
    /// Where each folder that has been met really is. With it, a file takes one look at the disk and not one a level.
    real_folders: RwLock<FxHashMap<PathBuf, Arc<Path>>>,
}

impl Boundary {
    pub fn new(roots: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut roots: Vec<_> = roots.into_iter().map(|root| root.canonicalize().unwrap_or(root)).collect();
        // The hook names every changed file of one repo.
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        Self { roots, real_folders: RwLock::default() }
    }

    /// The path need not exist.
    pub fn check(&self, path: &Path) -> io::Result<()> {
        let real = self.real_path(&std::path::absolute(path)?);
        let inside = self.roots.iter().find_map(|root| real.strip_prefix(root).ok());
        let is_allowed = match inside {
            Some(inside) => !is_gits_own(inside),
            None => interrupt::folders().iter().any(|scratch| real.starts_with(scratch)),
        };
        if is_allowed { Ok(()) } else { Err(io::Error::other(Outside)) }
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !path.is_symlink() => self.real_folder(folder).join(name),
            _ => path.canonicalize().unwrap_or_else(|_| self.end_of_dangling_link(path)),
        }
    }

    /// A link to nothing must not tell whether a file exists outside.
    fn end_of_dangling_link(&self, path: &Path) -> PathBuf {
        match (path.parent(), path.read_link()) {
            (Some(folder), Ok(target)) => crate::base::paths::normalize(&self.real_folder(folder), target),
            _ => crate::base::paths::normalize(Path::new(""), path),
        }
    }

    fn real_folder(&self, folder: &Path) -> Arc<Path> {
        if let Some(real) = self.real_folders.read().unwrap_or_else(PoisonError::into_inner).get(folder) {
            return real.clone();
        }
        let real = Arc::from(self.real_path(folder));
        self.real_folders.write().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned(), Arc::clone(&real));
        real
    }
}

/// What is in `.git` is no part of the repo, and a CI checkout keeps its token there.
fn is_gits_own(path: &Path) -> bool {
    let mut parts = path.components().skip_while(|part| *part != Component::Normal(".git".as_ref())).skip(1);
    parts.next().is_some() && !path.ends_with(".git/info/exclude")
}
