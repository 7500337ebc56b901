//! Joins each scope to the root modules that define the cloud side of its cluster.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::group::Group;
use super::pin::Pins;
use super::{RepoWide, Scope, Setting};
use crate::base::paths::{parent, shared_depth};
use crate::base::sole;
use crate::facts::addon::{self, Addon};
use crate::k8s::object::Kind;
use crate::k8s::provider::Provider;
use crate::load::discover::Files;
use crate::load::guess::{Form, names};
use crate::load::render::Repo;
use crate::load::render::terraform::cloud::{self, Defined};
use crate::model::cloud::{ControllerPlace, Stack};
use crate::model::{Certainty, ChartRelease, Class, Cluster};

struct Root {
    folder: std::path::PathBuf,
    variables: Option<std::path::PathBuf>,
    certain: Arc<Stack>,
    doubtful: Arc<Stack>,
}

pub fn join(scopes: &mut Vec<Scope>, files: &Files) {
    let is_wanted = |scope: &Scope| has_nodes(scope) || controller_release(scope).is_some();
    let has_terraform = files.kept.values().any(|file| file.form == Form::Terraform);
    let is_alone = scopes.is_empty() && has_only_terraform_for_karpenter(files);
    let is_needed = is_alone || has_terraform && scopes.iter().any(is_wanted);
    let defined = if is_needed { cloud::define_all(&Repo::new(files)) } else { Vec::new() };
    let root = |Defined { root, variables, certain, doubtful, .. }| Root {
        folder: root,
        variables,
        certain: Arc::new(certain),
        doubtful: Arc::new(doubtful),
    };
    let roots: Vec<_> = defined.into_iter().map(root).collect();
    let scripts = (!roots.is_empty()).then(|| Arc::new(cloud::commands::of_scripts(files)));
    let is_only = scopes.iter().filter(|scope| has_nodes(scope)).count() == 1;
    if is_alone {
        scopes.extend(roots.iter().filter_map(|root| scope_of(root, files)));
    }
    scopes.par_iter_mut().filter(|scope| is_alone || is_wanted(scope)).for_each(|scope| {
        join_one(scope, &roots, is_only, files);
        scope.cloud.bystanders.extend(scripts.clone());
    });
    lend_controllers(scopes);
}

/// Only a run over all of the inputs shows that they have no pool, class or release.
fn has_only_terraform_for_karpenter(files: &Files) -> bool {
    let request = files.request;
    let mut terraform = files.kept.iter().filter(|(_, file)| file.form == Form::Terraform);
    request.change.is_none()
        && request.scopes.is_empty()
        && terraform.any(|(path, _)| files.id_of(path).is_some_and(|id| names::is_for_karpenter(files.text(id))))
}

/// A scope with no objects, for a root that makes the role of a controller which another repo installs.
fn scope_of(root: &Root, files: &Files) -> Option<Scope> {
    let stack = &root.certain;
    if !stack.has_controller_role() || files.layout().as_example(&root.folder).is_some() {
        return None;
    }
    let group = Group::of(stack.origin.clone(), &root.folder, Vec::new(), Certainty::Known);
    let repo_wide = RepoWide::of(&[], Pins::of(files, &[]), Vec::new(), false, files);
    let setting = Setting { files, has_live_pools: false, is_whole: true, guessed_names: Default::default() };
    let mut scope = super::finish(group, &repo_wide, &setting);
    scope.modules.insert(root.variables.as_ref().unwrap_or(&root.folder).clone());
    scope.cloud.controller = ControllerPlace::Elsewhere;
    Some(scope)
}

fn has_nodes(scope: &Scope) -> bool {
    scope.objects.iter().any(|object| object.kind.is_pool() || object.kind.is_class())
}

fn controller_release(scope: &Scope) -> Option<&ChartRelease> {
    let is_controller = |chart: &str| addon::of_chart(chart).is_some_and(|facts| facts.addon == Addon::Karpenter);
    sole(scope.releases.iter().filter(|release| is_controller(&release.chart.value)))
}

/// A scope with pools and no controller takes that of the one scope without pools that has the same cloud.
fn lend_controllers(scopes: &mut [Scope]) {
    let share_a_stack = |first: &Scope, second: &Scope| {
        first.cloud.joined.iter().any(|stack| second.cloud.joined.iter().any(|other| Arc::ptr_eq(stack, other)))
    };
    let mut loans = Vec::new();
    for (borrower, scope) in
        scopes.iter().enumerate().filter(|(_, it)| has_nodes(it) && controller_release(it).is_none())
    {
        let others = scopes.iter().enumerate().filter(|(_, other)| !has_nodes(other) && share_a_stack(scope, other));
        let lender = sole(others.filter_map(|(position, other)| Some((position, controller_release(other)?))));
        loans.extend(lender.map(|(lender, release)| (borrower, lender, Arc::new(release.clone()))));
    }
    for (borrower, lender, release) in loans {
        scopes[borrower].cloud.controller = ControllerPlace::Borrowed(release);
        scopes[lender].cloud.controller = ControllerPlace::Lent;
    }
}

/// `is_only` says that the repo has one scope with pools or classes.
fn join_one(scope: &mut Scope, roots: &[Root], is_only: bool, files: &Files) {
    let mut joined: Vec<(&Root, String)> = Vec::new();
    let why = match scope.cloud.controller {
        ControllerPlace::Elsewhere => "it makes a role for Karpenter's controller",
        _ => "it applies some of these objects",
    };
    joined.extend(roots.iter().filter(|root| root.applies_part_of(scope)).map(|root| (root, why.into())));
    let names = if roots.is_empty() { Vec::new() } else { cluster_names(scope, files) };
    // One module may be applied with the variables of several clusters.
    let makes = |root: &Root, name: &str| root.certain.clusters.iter().any(|it| it.name.known() == Some(name));
    if let Some((name, _)) = names.iter().find(|(name, _)| joined.iter().any(|(root, _)| makes(root, name))) {
        joined.retain(|(root, _)| root.certain.clusters.is_empty() || makes(root, name));
    }
    if joined.iter().all(|(root, _)| root.certain.clusters.is_empty()) {
        joined.extend(names.iter().find_map(|(name, why)| {
            Some((defining(name, scope, roots)?, format!("it makes the cluster `{name}`, which {why}")))
        }));
    }
    if joined.iter().all(|(root, _)| root.certain.clusters.is_empty()) && !scope.is_example {
        joined.extend(tied_otherwise(scope, &names, roots, is_only).map(|(root, why)| (root, why.to_owned())));
    }
    let made =
        sole(joined.iter().flat_map(|(root, _)| &root.certain.clusters)).and_then(|cluster| cluster.name.known());
    let name = made.or(names.first().filter(|_| !joined.is_empty()).map(|(name, _)| name.as_str()));
    for root in roots {
        if joined.iter().any(|(other, _)| {
            other.folder == root.folder
                && (root.variables.is_none() || !root.is_unit() || other.variables == root.variables)
        }) {
            continue;
        }
        let stack = &root.certain;
        let serves_only_it = !stack.serves.is_empty()
            && stack.serves.iter().all(|served| served.known().is_some() && served.known() == name);
        let is_for_another = |name: &str| {
            let mut clusters = stack.clusters.iter().map(|cluster| &cluster.name).chain(&stack.serves).peekable();
            clusters.peek().is_some() && clusters.all(|other| !other.may_be(name))
        };
        if stack.clusters.is_empty() && serves_only_it {
            joined.push((root, format!("its resources are for the cluster `{}`", name.unwrap_or_default())));
        } else if !joined.is_empty() && !name.is_some_and(is_for_another) {
            scope.cloud.bystanders.extend([root.certain.clone(), root.doubtful.clone()]);
        }
    }
    for (root, why) in joined {
        scope.cloud.joined.push(root.certain.clone());
        scope.cloud.bystanders.push(root.doubtful.clone());
        if root.certain.clusters.len() + root.certain.roles.len() + root.certain.subnets.len() > 0 {
            scope.cloud_sources.push(super::CloudSource { path: root.certain.origin.clone(), why });
        }
    }
    let config = sole(scope.objects.iter().filter(|object| object.kind == Kind::EksctlCluster));
    if let Some(config) = config.filter(|_| scope.cloud.cluster().is_none()) {
        let path = files.sources().file(config.root.span.file).name.clone();
        scope.cloud.joined.push(Arc::new(Stack::of_eksctl(config, path.clone())));
        scope.cloud_sources.push(super::CloudSource { path, why: "it lies with these objects".into() });
    }
}

impl Root {
    fn is_unit(&self) -> bool {
        self.variables.as_deref().is_some_and(|path| path.extension().is_some_and(|ending| ending == "hcl"))
    }

    fn applies_part_of(&self, scope: &Scope) -> bool {
        scope.modules.contains(self.variables.as_ref().unwrap_or(&self.folder))
    }
}

/// What the scope's cluster is called, the surest name first, each with what says so.
fn cluster_names(scope: &Scope, files: &Files) -> Vec<(String, &'static str)> {
    let mut cluster = Cluster::new(files.sources(), &scope.settings, scope.certainty, None, &scope.objects);
    cluster.releases = &scope.releases;
    let declared = scope.declared.map(|_| (scope.name.clone(), "the config names"));
    // The controller's own setting is the cluster's name, so nothing else can be.
    if let Some(name) = cluster.name_in_controller() {
        return vec![(name, "the controller is set up for")];
    }
    let by_tag = cluster.name_in_discovery_tags().map(|name| (name, "the classes' discovery tag names"));
    let by_deployer = scope.is_cluster.then(|| (scope.name.clone(), "this scope is named for"));
    [declared, by_tag, by_deployer].into_iter().flatten().collect()
}

/// The root that makes the scope's cluster where no name says so, and what else ties the two.
fn tied_otherwise<'a>(
    scope: &Scope,
    names: &[(String, &str)],
    roots: &'a [Root],
    is_only: bool,
) -> Option<(&'a Root, &'static str)> {
    let classes = scope.objects.iter().filter(|object| object.kind.is_class());
    let specs: Vec<_> = classes.filter_map(|object| Class { object }.as_aws()).collect();
    let makers: Vec<_> =
        roots.iter().filter(|root| root.certain.clusters.len() + root.doubtful.clusters.len() > 0).collect();
    let makes_role = |root: &&&Root| {
        let is_made = |name: &str| root.certain.roles.iter().any(|role| role.name.known() == Some(name));
        specs.iter().filter_map(|spec| spec.role().value()).any(is_made)
    };
    // Clusters may share a role. With one cluster and one scope, a name that differs is more likely the fault.
    if let Some(root) =
        sole(makers.iter().filter(makes_role)).filter(|_| names.is_empty() || is_only && makers.len() == 1)
    {
        return Some((root, "it makes a cluster, and a role that the classes name"));
    }
    let root = sole(makers)?;
    let made = sole(&root.certain.clusters).filter(|made| made.provider == Provider::Aws)?;
    if made.name.has_known_part() && names.iter().any(|(name, _)| made.name.may_be(name)) {
        return Some((root, "it makes the repo's only cluster, whose name fits as far as it is known"));
    }
    let may_be_it = names.iter().all(|(name, _)| made.name.may_be(name));
    (is_only && may_be_it && root.certain.has_controller_role() && !specs.is_empty())
        .then_some((root, "it makes the repo's only cluster and a role for Karpenter, and these are its only classes"))
}

/// The root that makes a cluster of this name. Of several, the one that lies nearest to the scope.
fn defining<'a>(name: &str, scope: &Scope, roots: &'a [Root]) -> Option<&'a Root> {
    let makes_it =
        |root: &&Root| sole(&root.certain.clusters).is_some_and(|cluster| cluster.name.known() == Some(name));
    let nearness =
        |root: &Root| shared_depth(root.variables.as_deref().map_or::<&Path, _>(&root.folder, parent), &scope.folder);
    let nearest = roots.iter().filter(makes_it).map(nearness).max()?;
    sole(roots.iter().filter(makes_it).filter(|root| nearness(root) == nearest))
}
