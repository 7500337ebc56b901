//! The cluster that an Application deploys to.

use crate::load::deploy::context::DeployerContext;
use crate::load::deploy::deployment::{Deployer, Deployment, Destination, Source, Tool};
use crate::load::deploy::registered::IN_CLUSTER;

pub fn deployment(source: Source, context: &DeployerContext) -> Deployment {
    Deployment::by(Deployer::of(context.object, Tool::Argo), source, destination(context))
}

pub fn destination(context: &DeployerContext) -> Destination {
    let text = |path| {
        context.object.root.str_at(path).map(|text| text.value.trim_end_matches('/')).filter(|text| !text.is_empty())
    };
    let (name, server) = (text("spec.destination.name"), text("spec.destination.server"));
    let registered = || context.clusters.iter().find(|cluster| Some(cluster.server.as_str()) == server)?.name();
    match (name.or_else(registered), server) {
        (Some(name), _) if name != IN_CLUSTER => Destination::Named(name.into()),
        (None, Some(server)) if !server.contains("kubernetes.default.svc") => Destination::Server(server.into()),
        _ => context.home.clone(),
    }
}
