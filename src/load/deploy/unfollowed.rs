//! Deployers whose source cannot be followed. Each is a skip, is counted in one, or is shown to be unrelated.

use std::path::{Path, PathBuf};

use super::locate::{as_pattern, is_root};
use crate::base::paths::{file_name, parent};
use crate::base::source::Span;
use crate::base::{suggest, text};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::host::fixed_part;
use crate::load::guess::relevance::SourceShows;
use crate::load::guess::sniff;
use crate::load::render::Repo;
use crate::load::render::kustomize::Overlay;

/// What a path from `base` leads to. It may hold wildcards and placeholders.
pub fn source_shows(base: &Path, path: &str, repo: &Repo) -> SourceShows {
    let pattern = as_pattern(path);
    if is_root(fixed_part(&pattern)) {
        return SourceShows::Nothing;
    }
    let shows = |found: PathBuf| {
        let folder = if repo.files.host().is_dir(&found) { &found } else { parent(&found) };
        let may_lead_on = |path: &PathBuf| repo.files.text_that_matters(path).is_some_and(sniff::may_deploy_more);
        if holds_pools(folder, repo) {
            return SourceShows::Pools;
        }
        if repo.files.under(folder).iter().any(may_lead_on) { SourceShows::Nothing } else { SourceShows::OtherThings }
    };
    repo.files.host().glob(base, &pattern).into_iter().map(shows).max().unwrap_or(SourceShows::Nothing)
}

fn holds_pools(folder: &Path, repo: &Repo) -> bool {
    repo.has_pools_under(folder) || Overlay::at(folder, repo).is_some_and(|overlay| overlay.holds_provisioning(repo))
}

/// The folder with pools that a missing path is a slip away from, in any one of its parts.
pub fn folder_meant(base: &Path, path: &str, repo: &Repo) -> Option<PathBuf> {
    let host = repo.files.host();
    let mut folder = base.to_owned();
    for part in path.split('/').filter(|part| !is_root(part)) {
        let beside = if host.exists(&folder.join(part)) { Vec::new() } else { host.children(&folder) };
        folder.push(suggest::nearest(part, beside.iter().map(|path| file_name(path))).unwrap_or(part));
    }
    (host.is_dir(&folder) && holds_pools(&folder, repo)).then_some(folder)
}

/// The one line for the deployers that nothing decides.
pub fn counted(mut deployers: Vec<Span>, repo: &Repo) -> Option<Skip> {
    let sources = repo.files.sources();
    let name_of = |span: &Span| &sources.file(span.file).name;
    deployers.sort_by_key(|span| (name_of(span), span.start));
    deployers.dedup();
    let others = match deployers.len().checked_sub(1)? {
        0 => "this deployer is".to_owned(),
        count => format!("this and {} are", text::count(count, "other deployer")),
    };
    let reason = format!("{others} not followed, so any pools deployed that way are not checked; `--verbose` says why");
    let concerns = deployers.iter().map(name_of).cloned().collect();
    Some(Skip { concerns, ..SkipKind::Unsupported.at(sources, *deployers.first()?, reason) })
}
