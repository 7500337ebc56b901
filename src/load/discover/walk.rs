//! Lists the files that could hold a manifest.

use std::path::{Path, PathBuf};

use super::gitignore::Ignores;
use crate::base::paths::file_name;
use crate::host::{Host, Outside, PathKind};
use crate::load::git::Repository;
use crate::load::guess::{CACHES, Form, KUSTOMIZATION_NAMES};
use crate::load::request::Request;

pub fn kustomization_in(folder: &Path, host: &dyn Host) -> Option<PathBuf> {
    KUSTOMIZATION_NAMES.into_iter().map(|name| folder.join(name)).find(|path| host.is_file(path))
}

/// By its first line.
fn is_shell_script(path: &Path, host: &dyn Host) -> bool {
    let start = String::from_utf8_lossy(&host.read(path, 80).unwrap_or_default()).into_owned();
    let interpreter = start.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    interpreter.split(['/', ' ']).any(|word| ["sh", "bash", "zsh", "dash", "ksh"].contains(&word))
}

pub struct Entry {
    pub path: PathBuf,
    pub form: Form,
    pub is_regular: bool,
}

#[derive(Default)]
pub struct Listing {
    pub entries: Vec<Entry>,
    /// What could not be listed, and why.
    pub failures: Vec<(PathBuf, String)>,
}

struct Walk<'a> {
    request: &'a Request,
    listing: Listing,
    /// Links to folders, which are walked after all else.
    links: Vec<(PathBuf, Ignores)>,
    /// The repositories in which an ignore file hid something.
    hiding: Vec<PathBuf>,
}

/// The files under `root`, in no order. With a `depth` of 1, only its own.
pub fn list(root: &Path, depth: Option<usize>, request: &Request) -> Listing {
    let mut walk = Walk { request, listing: Listing::default(), links: Vec::new(), hiding: Vec::new() };
    let host = &*request.host;
    walk.folder(root, depth, Ignores::above(root, host));

    // A folder is read once, under its own name if it has one here. That also ends every loop.
    let mut walked: Vec<PathBuf> = host.resolve(root).into_iter().collect();
    while depth.is_none() && !walk.links.is_empty() {
        let mut links = std::mem::take(&mut walk.links);
        links.sort_by(|a, b| a.0.cmp(&b.0));
        for (link, ignores) in links {
            let Ok(target) = host.resolve(&link) else { continue };
            if walked.iter().all(|known| !target.starts_with(known) && !known.starts_with(&target)) {
                walked.push(target);
                walk.folder(&link, None, ignores);
            }
        }
    }
    walk.add_tracked(root, depth);
    if depth.is_none() {
        walk.name_absent_submodules(root);
    }
    walk.listing
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, depth: Option<usize>, outer: Ignores) {
        let host = &*self.request.host;
        let entries = match host.list(folder) {
            Ok(entries) => entries,
            Err(error) => {
                self.listing.failures.push((folder.into(), format!("it cannot be read: {}", error.kind())));
                return;
            }
        };
        let ignores = outer.entering_listed(folder, &entries, host);
        for entry in entries {
            if entry.kind != PathKind::Folder {
                self.file_or_link(entry.path, entry.kind, &ignores);
            } else if self.takes(&entry.path, true, &ignores) && depth != Some(1) {
                self.folder(&entry.path, depth.map(|depth| depth - 1), ignores.clone());
            }
        }
    }

    fn file_or_link(&mut self, path: PathBuf, kind: PathKind, ignores: &Ignores) {
        if kind == PathKind::Link && self.request.host.is_outside(&path) {
            // Without an ending it may be a folder.
            let may_matter = path.extension().is_none() || Form::of(&path).is_some_and(|form| form != Form::Program);
            if may_matter && self.takes(&path, path.extension().is_none(), ignores) {
                self.listing.failures.push((path, format!("this link is not followed: {Outside}")));
            }
            return;
        }
        let kind = if kind == PathKind::Link { self.request.host.kind(&path) } else { Ok(kind) };
        if matches!(kind, Ok(PathKind::Folder)) {
            if self.takes(&path, true, ignores) {
                self.links.push((path, ignores.clone()));
            }
            return;
        }
        let is_script = || matches!(kind, Ok(PathKind::File)) && is_shell_script(&path, &*self.request.host);
        let Some(form) = (path.extension().is_none() && is_script()).then_some(Form::Shell).or(Form::of(&path)) else {
            return;
        };
        if !self.takes(&path, false, ignores) {
            return;
        }
        match kind {
            Ok(kind) => self.listing.entries.push(Entry { path, form, is_regular: kind == PathKind::File }),
            Err(_) if form == Form::Program => {}
            Err(_) => self.listing.failures.push((path, "it is a link to nothing".into())),
        }
    }

    fn takes(&mut self, path: &Path, is_folder: bool, ignores: &Ignores) -> bool {
        let why_not = if is_folder && CACHES.contains(&file_name(path)) {
            "it is a cache"
        } else if self.request.config.exclude.matches(path) {
            "the config excludes it"
        } else if self.request.untracked.contains(path) {
            "git does not track it"
        } else if self.request.copy_of.is_none() && ignores.hide(path, is_folder) {
            self.hiding.extend(self.request.host.repository_root(path).map(Path::to_owned));
            "git ignores it"
        } else {
            return true;
        };
        tracing::info!("left {path:?}: {why_not}");
        false
    }

    /// An ignore file has no say over what git tracks, which in the copy of a revision is everything.
    fn add_tracked(&mut self, root: &Path, depth: Option<usize>) {
        self.hiding.sort();
        self.hiding.dedup();
        for top in std::mem::take(&mut self.hiding) {
            for path in Repository::at(&top, &self.request.host).tracked_but_ignored().unwrap_or_default() {
                let Ok(inside) = path.strip_prefix(root) else { continue };
                let is_in_reach = depth.is_none_or(|depth| inside.iter().count() <= depth)
                    && !inside.iter().any(|part| CACHES.iter().any(|cache| part == *cache));
                if let Some(form) = Form::of(&path)
                    && is_in_reach
                    && self.request.host.is_file(&path)
                    && !self.request.config.exclude.matches(&path)
                {
                    self.listing.entries.push(Entry { path, form, is_regular: true });
                }
            }
        }
    }

    fn name_absent_submodules(&mut self, root: &Path) {
        for path in absent_submodules(root, &*self.request.host) {
            if path.starts_with(root) && !self.request.config.exclude.matches(&path) {
                let reason = "this submodule is not checked out, and may hold pools; run `git submodule update --init`";
                self.listing.failures.push((path, reason.into()));
            }
        }
    }
}

/// The empty folders that `.gitmodules` names, in the repository around a path.
fn absent_submodules(path: &Path, host: &dyn Host) -> Vec<PathBuf> {
    let top = host.repository_root(path).unwrap_or(path);
    let text = host.text(&top.join(".gitmodules")).unwrap_or_default();
    let paths = text.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "path");
    let folders = paths.map(|(_, name)| top.join(name.trim().trim_matches('"')));
    folders.filter(|folder| host.is_empty_dir(folder)).collect()
}
