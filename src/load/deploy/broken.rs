//! Deployers, and the ConfigMaps that they read, that do not parse. The pools behind them are then never deployed.

use std::path::Path;

use crate::base::source::Span;
use crate::diagnostic::finding::Findings;
use crate::load::discover::File;
use crate::load::faults::documents;
use crate::load::guess::sniff;
use crate::load::render::Repo;
use crate::load::{Role, Roles};

/// A broken one that has nothing to do with nodes is somebody else's to report.
pub fn report(path: &Path, file: &File, repo: &Repo, roles: &Roles, findings: &mut Findings) {
    let sources = repo.files.sources();
    if roles.has(file.id, Role::Template) {
        return;
    }
    for deployer in &file.content.deployers {
        if repo.leads_to_pools(sources.text(deployer.span()), path) {
            documents::report_all(sources, &deployer.fatal_problems(sources), None, findings);
        }
    }
    for data in file.content.data.iter().filter(|data| repo.is_wanted_data(sources.text(data.span()))) {
        let problems = data.fatal_problems(sources);
        if !problems.is_empty() && feeds_pools(data.span(), repo) {
            documents::report_all(sources, &problems, None, findings);
        }
    }
}

/// Whether a file that leads to pools takes values from an object of this name.
fn feeds_pools(data: Span, repo: &Repo) -> bool {
    let Some(name) = sniff::names(repo.files.sources().text(data)).next() else { return false };
    repo.files.kept.iter().any(|(path, file)| {
        let text = repo.files.text(file.id);
        sniff::refers_to_data(text) && sniff::names(text).any(|used| used == name) && repo.leads_to_pools(text, path)
    })
}
