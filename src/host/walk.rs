//! Finding files under a folder: all of them, or those that match a pattern.

use std::path::{Path, PathBuf};

use super::{Host, PathKind};
use crate::base::paths::normalize;

#[derive(Clone, Copy, Debug)]
pub struct Walk<'a> {
    /// 1 stops at the folder's own entries.
    pub depth: usize,
    pub follows_links: bool,
    /// Names that are neither listed nor entered.
    pub passes_over: &'a [&'a str],
}

impl Walk<'_> {
    pub const EVERYTHING: Self = Self { depth: usize::MAX, follows_links: true, passes_over: &[] };
}

impl dyn Host + '_ {
    /// The file itself, or the YAML and JSON files under a folder, in order.
    pub fn manifests_at(&self, path: &Path) -> std::io::Result<Vec<PathBuf>> {
        let mut manifests = Vec::new();
        for entry in self.walk(path, Walk::EVERYTHING) {
            let entry = entry?;
            let ending = entry.path.extension().unwrap_or_default().to_ascii_lowercase();
            let is_manifest = entry.path == path || ending == "yaml" || ending == "yml" || ending == "json";
            if is_manifest && entry.kind != PathKind::Folder {
                manifests.push(entry.path);
            }
        }
        Ok(manifests)
    }

    /// The files and folders that match a pattern from `base`, in order. `*` stops at a slash, and `**` does not.
    pub fn glob(&self, base: &Path, pattern: &str) -> Vec<PathBuf> {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        let start = fixed_part(pattern);
        let root = normalize(base, start);
        let rest = pattern[start.len()..].trim_start_matches('/');
        if rest.is_empty() {
            return Vec::from_iter(self.exists(&root).then_some(root));
        }
        let Ok(glob) = globset::GlobBuilder::new(rest).literal_separator(true).build() else { return Vec::new() };
        let matcher = glob.compile_matcher();
        let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
        let entries = self.walk(&root, Walk { depth, follows_links: false, passes_over: &[".git"] });
        let is_match = |path: &PathBuf| *path != root && path.strip_prefix(&root).is_ok_and(|it| matcher.is_match(it));
        entries.into_iter().flatten().map(|entry| entry.path).filter(is_match).collect()
    }
}

/// The part of a pattern before its first folder with a wildcard or a placeholder.
pub fn fixed_part(pattern: &str) -> &str {
    match pattern.find(['*', '?', '[', '{', '$']) {
        Some(at) => &pattern[..pattern[..at].rfind('/').unwrap_or(0)],
        None => pattern,
    }
}
