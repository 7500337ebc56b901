//! Which addresses stand for this repo, and where a path from a repo's root leads.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::paths::normalize;
use crate::base::source::Span;
use crate::k8s::object::Object;
use crate::load::discover::Files;
use crate::load::git::Repository;
use crate::yaml::{Node, placeholder};

#[derive(Default)]
pub struct Origin {
    /// The addresses that something shows to be this repo's.
    proven: BTreeSet<String>,
    remotes: Vec<String>,
}

impl Origin {
    /// `deployers` are the Flux and Argo CD objects as they stand in the files.
    pub fn of(deployers: &[Object], files: &Files) -> Self {
        let (mut paths, mut proven) = (BTreeMap::<String, BTreeSet<(&str, bool)>>::new(), BTreeSet::new());
        for object in deployers {
            if object.id.kind == "GitRepository" && object.id.name == "flux-system" {
                proven.extend(object.root.str_at("spec.url").map(|url| identity(url.value)));
            }
            for source in argo_sources(object) {
                let (Some(url), Some(path)) = (source.str_at("repoURL"), source.str_at("path")) else { continue };
                if is_root(path.value) {
                    continue;
                }
                let folder = locate(path.value, object.root.span, files);
                // An app of apps, whose own folder is here.
                if folder.as_ref().is_some_and(|folder| {
                    deployers.iter().filter_map(|it| files.path_of(it.root.span)).any(|file| file.starts_with(folder))
                }) {
                    proven.insert(identity(url.value));
                }
                paths.entry(identity(url.value)).or_default().insert((path.value, folder.is_some()));
            }
        }
        let remotes = if deployers.is_empty() { Vec::new() } else { remotes(files) };
        for (url, paths) in paths {
            let here = paths.iter().filter(|(_, exists)| *exists).count();
            if remotes.contains(&url) || here >= 2 && 2 * here > paths.len() {
                proven.insert(url);
            }
        }
        Self { proven, remotes }
    }

    pub fn is_surely_ours(&self, url: &str) -> bool {
        self.proven.contains(&identity(url)) || self.remotes.contains(&identity(url))
    }

    /// With nothing to go by, any address is taken for this repo's, and the paths decide.
    pub fn may_be_ours(&self, url: &str) -> bool {
        let name = |url: &str| url.rsplit('/').next().unwrap_or_default().to_owned();
        let is_fork = self.remotes.iter().any(|remote| name(remote) == name(&identity(url)));
        self.is_surely_ours(url)
            || placeholder::contains(url)
            || self.proven.is_empty() && (self.remotes.is_empty() || is_fork)
    }
}

fn remotes(files: &Files) -> Vec<String> {
    let start = files.request.copy_of.as_ref().or(files.roots.first()).unwrap_or(&files.request.cwd);
    let urls = Repository::around(start, &files.request.host).map(|repository| repository.remotes()).unwrap_or_default();
    // A clone of a folder says nothing of the repo's address.
    urls.iter().filter(|url| url.contains(':') && !url.starts_with("file:")).map(|url| identity(url)).collect()
}

/// `owner/name`, which is the same over HTTPS and SSH.
fn identity(url: &str) -> String {
    let url = url.trim_end_matches('/').trim_end_matches(".git").to_lowercase();
    let parts: Vec<_> = url.rsplit(['/', ':']).take(2).collect();
    parts.into_iter().rev().collect::<Vec<_>>().join("/")
}

/// The sources of an Application, or of an ApplicationSet's template.
pub fn argo_sources(object: &Object) -> &[Node] {
    let spec = object.root.at(if object.id.kind == "ApplicationSet" { "spec.template.spec" } else { "spec" });
    match spec.map_or(&[][..], |spec| spec.items_at("sources")) {
        [] => spec.and_then(|spec| spec.get("source")).map_or(&[], std::slice::from_ref),
        several => several,
    }
}

pub fn is_root(path: &str) -> bool {
    path.trim_matches(['.', '/']).is_empty()
}

/// The folder that a path is from: the root of the repo, or else the nearest folder above `user` that has it.
pub fn base_of<'a>(path: &str, user: Span, files: &'a Files) -> Option<&'a Path> {
    let file = files.path_of(user)?;
    let top = files.host().repository_root(file)
        .or_else(|| files.roots.iter().map(PathBuf::as_path).find(|root| file.starts_with(root)))?;
    let between = file.ancestors().skip(1).take_while(|base| base.starts_with(top));
    std::iter::once(top).chain(between).find(|base| inside(base, path).is_some_and(|path| files.host().exists(&path)))
}

/// A path from `base`, unless it climbs out of it.
pub fn inside(base: &Path, path: &str) -> Option<PathBuf> {
    Some(normalize(base, path.trim_start_matches('/'))).filter(|path| path.starts_with(base))
}

pub fn locate(path: &str, user: Span, files: &Files) -> Option<PathBuf> {
    inside(base_of(path, user, files)?, path)
}



/// A path with `*` in place of each placeholder.
pub fn as_pattern(path: &str) -> String {
    let (mut pattern, mut from) = (String::new(), 0);
    for found in placeholder::find(path) {
        pattern.extend([&path[from..found.range.start], "*"]);
        from = found.range.end;
    }
    (pattern + &path[from..]).replace("**", "*")
}
