//! Joins each scope to the root modules that define the cloud side of its cluster.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::Scope;
use crate::base::paths::{parent, shared_depth};
use crate::base::sole;
use crate::k8s::object::Kind;
use crate::load::discover::Files;
use crate::load::render::Repo;
use crate::load::render::terraform::cloud::{self, Defined};
use crate::model::Cluster;
use crate::model::cloud::Stack;

struct Root {
    folder: std::path::PathBuf,
    variables: Option<std::path::PathBuf>,
    certain: Arc<Stack>,
    doubtful: Arc<Stack>,
}

pub fn join(scopes: &mut [Scope], files: &Files) {
    let has_nodes = |scope: &Scope| scope.objects.iter().any(|object| object.kind.is_pool() || object.kind.is_class());
    let has_terraform = files.kept.values().any(|file| file.form == crate::load::guess::Form::Terraform);
    let defined =
        if has_terraform && scopes.iter().any(has_nodes) { cloud::define_all(&Repo::new(files)) } else { Vec::new() };
    let root = |Defined { root, variables, certain, doubtful }| Root {
        folder: root,
        variables,
        certain: Arc::new(certain),
        doubtful: Arc::new(doubtful),
    };
    let roots: Vec<_> = defined.into_iter().map(root).collect();
    scopes.par_iter_mut().filter(|scope| has_nodes(scope)).for_each(|scope| join_one(scope, &roots, files));
}

fn join_one(scope: &mut Scope, roots: &[Root], files: &Files) {
    let mut joined: Vec<(&Root, String)> = Vec::new();
    joined.extend(
        roots
            .iter()
            .filter(|root| root.applies_part_of(scope))
            .map(|root| (root, "it applies some of these objects".into())),
    );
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

/// The root that makes a cluster of this name. Of several, the one that lies nearest to the scope.
fn defining<'a>(name: &str, scope: &Scope, roots: &'a [Root]) -> Option<&'a Root> {
    let makes_it =
        |root: &&Root| sole(&root.certain.clusters).is_some_and(|cluster| cluster.name.known() == Some(name));
    let nearness =
        |root: &Root| shared_depth(root.variables.as_deref().map_or::<&Path, _>(&root.folder, parent), &scope.folder);
    let nearest = roots.iter().filter(makes_it).map(nearness).max()?;
    sole(roots.iter().filter(makes_it).filter(|root| nearness(root) == nearest))
}
