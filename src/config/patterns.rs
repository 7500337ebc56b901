//! Path patterns, written as in `.gitignore`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::host::SharedHost;

#[derive(Clone, Debug, Default)]
pub struct Patterns {
    matcher: Option<Arc<Gitignore>>,
    anchors: Vec<Anchor>,
    /// Tells folders from files.
    host: SharedHost,
}

/// The part of a pattern that is plain text, by which it can be looked up.
#[derive(Clone, Debug)]
pub enum Anchor {
    Path(PathBuf),
    /// A file or a folder of this name, at any depth.
    Name(String),
}

impl Anchor {
    fn of(pattern: &str, folder: &Path) -> Self {
        let is_plain = |step: &&str| !step.contains(['*', '?', '[', '{', '\\', '!', ' ']);
        let pattern = pattern.trim_end_matches('/');
        if pattern.contains('/') {
            let steps = pattern.split('/').filter(|step| !step.is_empty()).take_while(is_plain);
            return Self::Path(steps.fold(folder.to_owned(), |path, step| path.join(step)));
        }
        // A pattern without a slash before its end matches at any depth.
        if is_plain(&pattern) { Self::Name(pattern.into()) } else { Self::Path(folder.into()) }
    }
}

impl Patterns {
    pub fn new<'a>(
        host: &SharedHost,
        folder: &Path,
        patterns: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, ignore::Error> {
        let (mut builder, mut anchors) = (GitignoreBuilder::new(folder), Vec::new());
        for pattern in patterns {
            let anchored = if [".", "./"].contains(&pattern) {
                "/**"
            } else {
                pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern)
            };
            builder.add_line(None, anchored)?;
            anchors.push(Anchor::of(anchored, folder));
        }
        Ok(Self {
            matcher: Some(Arc::new(builder.build()?)).filter(|matcher| !matcher.is_empty()),
            anchors,
            host: host.clone(),
        })
    }

    /// All that is matched lies at or under one of these.
    pub fn anchors(&self) -> &[Anchor] {
        &self.anchors
    }

    pub fn is_empty(&self) -> bool {
        self.matcher.is_none()
    }

    /// Whether an absolute path, or a folder above it, is matched.
    pub fn matches(&self, path: &Path) -> bool {
        let Some(matcher) = self.matcher.as_ref().filter(|matcher| path.starts_with(matcher.path())) else {
            return false;
        };
        // `dir/**` stands for the folder too, which is what an overlay or a chart is named by.
        let is_folder = path.extension().is_none() && self.host.is_dir(path);
        matcher.matched_path_or_any_parents(path, is_folder).is_ignore()
            || is_folder && matcher.matched(path.join("\0"), false).is_ignore()
    }
}
