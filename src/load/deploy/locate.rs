//! Where the paths that deployers name lead in this repo.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::base::paths::normalize;
use crate::base::source::Span;
use crate::k8s::object::Object;
use crate::load::discover::Files;
use crate::load::git::Repository;
use crate::load::guess::{RepoUrls, Sighting};
use crate::yaml::{Node, placeholder};

/// `deployers` are the Flux and Argo CD objects as they stand in the files.
pub fn repo_urls(deployers: &[Object], files: &Files) -> RepoUrls {
    if deployers.is_empty() {
        return RepoUrls::default();
    }
    let deployer_files = deployers.iter().filter_map(|deployer| files.path_of(deployer.root.span));
    let folders_with_deployers: FxHashSet<_> = deployer_files.flat_map(Path::ancestors).collect();
    let mut sightings = Vec::new();
    for object in deployers {
        if object.id.kind == "GitRepository" && object.id.name == "flux-system" {
            sightings.extend(object.root.str_at("spec.url").map(|url| (url.value, Sighting::Bootstrap)));
        }
        for source in argo_sources(object) {
            let (Some(url), Some(path)) = (source.str_at("repoURL"), source.str_at("path")) else { continue };
            if is_root(path.value) {
                continue;
            }
            let folder = locate(path.value, object.root.span, files);
            if folder.as_deref().is_some_and(|folder| folders_with_deployers.contains(folder)) {
                sightings.push((url.value, Sighting::Bootstrap));
            }
            sightings.push((url.value, Sighting::Path { path: path.value, is_here: folder.is_some() }));
        }
    }
    let start = files.request.copy_of.as_ref().or(files.roots.first()).unwrap_or(&files.request.cwd);
    let repository = Repository::around(start, &files.request.host);
    RepoUrls::new(&repository.map(|repository| repository.remotes()).unwrap_or_default(), sightings)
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
    let top = files
        .host()
        .repository_root(file)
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
