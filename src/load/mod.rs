//! From paths to the objects of each cluster: find the files, run each deployment, and group what they yield.

mod boundary;
mod declared;
mod deploy;
mod discover;
mod eval;
mod focus;
mod git;

pub mod faults;
mod guess;
mod memo;
pub mod project;
mod render;
mod request;
pub mod revision;
mod roles;
mod scope;

pub use boundary::holds_home;
pub use deploy::{Deployer, Reach, SourceKind};
pub use discover::{Premise, context_of, kustomization_in, list_files};
pub use eval::hcl::module::parse_hcl;
pub use focus::Focus;
pub use guess::{Form, folders, names, sniff, versions};
pub use request::{Change, Renderings, Request};
pub use roles::{Role, Roles};
pub use scope::{CloudSource, Rendering, Scope, ScopeSource};

use crate::base::source::Sources;
use crate::diagnostic::finding::Findings;
use crate::k8s::object::Object;
use crate::load::guess::sniff::Wanted;
use discover::{Files, Plan};

pub struct Input {
    pub scopes: Vec<Scope>,
    /// Syntax errors, and what could not be read or rendered.
    pub findings: Findings,
    pub files: usize,
    /// Set when more was read than was named.
    pub focus: Option<Focus>,
    /// The clusters that were rendered.
    pub reach: Reach,
    pub roles: Roles,
}

/// `extra_kinds` are those that supplied CRDs define, and `live` the objects that a cluster will add to each scope.
pub fn load(request: &Request, extra_kinds: &[&str], live: &[Object], sources: &Sources) -> anyhow::Result<Input> {
    let only_karpenter = request.config.all_settings().any(|settings| settings.karpenter_only);
    let wanted = Wanted { extra_kinds, all_workloads: request.all_workloads || only_karpenter };
    let plan = Plan::new(request)?;
    let files = Files::read(request, &plan, wanted, sources)?;
    let named = plan.as_change();
    let change = request.change.as_ref().or(named.as_ref());
    let deploy::Deployed { units, findings, reach, roles, guessed_names } = deploy::deploy(&files, change, live);

    let has_live_pools = live.iter().any(|object| object.kind.is_pool());
    let setting = scope::Setting { files: &files, has_live_pools, is_whole: reach.is_everything(), guessed_names };
    let mut scopes = scope::infer(units, &setting);
    let mut findings = findings.merge(files.findings.clone());
    scope::select(&mut scopes, &mut findings, &files)?;
    scope::cloud::join(&mut scopes, &files);
    let focus = Focus::narrow(&plan, &files, &mut scopes);
    for scope in &mut scopes {
        findings.skips.append(&mut scope.unread_workloads);
    }
    let count = match &request.change {
        Some(change) => change.paths.iter().filter(|path| files.id_of(path).is_some()).count(),
        None => files.count,
    };
    // Freeing a large repo's trees takes a while, and nothing waits for it.
    let kept = files.kept;
    rayon::spawn(move || drop(kept));
    Ok(Input { scopes, findings, files: count, focus, reach, roles })
}
