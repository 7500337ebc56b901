//! Paths as identities, and as the user would type them.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// `path` from `base`, without `.` and `..`. Links are not resolved, so names stay as they were typed.
pub fn normalize(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut out = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(out.pop()),
            other => out.push(other),
        }
    }
    out
}

pub fn shared_depth(a: &Path, b: &Path) -> usize {
    a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
}

pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = shared_depth(from, to);
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(to.components().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path }
}

/// What follows `folder` in `path`. Both are normalized, so their text can be compared, which is quicker than their parts.
pub fn inside<'a>(folder: &Path, path: &'a Path) -> Option<&'a str> {
    let folder = folder.to_str()?.trim_end_matches(MAIN_SEPARATOR);
    path.to_str()?.strip_prefix(folder)?.strip_prefix(MAIN_SEPARATOR).filter(|rest| !rest.is_empty())
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether a text names the file, as an import or a call that reads it does.
pub fn is_named_in(path: &Path, text: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let name = file_name(path);
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name))
}
