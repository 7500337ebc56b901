//! What a run may read: the repos of the paths that the user named, and those paths.

use std::path::{Path, PathBuf};

use crate::base::paths::parent;
use crate::host::{Disk, SharedHost};

/// `inputs` are manifests, folders and the config, whose repos are read too. `files` are given for one use, as CRDs are.
/// All are absolute.
pub fn host_for(cwd: &Path, inputs: &[PathBuf], files: &[PathBuf]) -> SharedHost {
    let disk = SharedHost::default();
    let mut roots = [inputs, files].concat();
    // Without git, the working folder is taken for the repo's root, unless the user's own files are under it.
    let may_be_root = !holds_home(cwd);
    for input in inputs {
        let root = match disk.repository_root(input) {
            Some(root) => root,
            None if may_be_root && input.starts_with(cwd) => cwd,
            None if disk.is_dir(input) => input,
            None => super::guess::folders::chart_around(input, &*disk).unwrap_or(parent(input)),
        };
        roots.push(root.to_owned());
    }
    SharedHost::new(Disk::within(roots))
}

/// Whether it is the home folder, or one above it.
pub fn holds_home(folder: &Path) -> bool {
    std::env::home_dir().is_some_and(|home| home.starts_with(folder))
}
