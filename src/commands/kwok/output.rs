//! Writes the simulation of one cluster's pools to a folder.

use std::path::Path;

use super::{Simulation, simulate};
use crate::base::text;
use crate::host::write;
use crate::k8s::provider::Provider;
use crate::load::Request;
use crate::load::project::Project;
use crate::model::Pool;

/// Gives what was written, and a warning if the inputs have faults.
pub fn run(request: &Request, folder: &Path) -> anyhow::Result<(Simulation, Option<String>)> {
    let project = Project::load(request)?;
    let clusters = project.scopes.iter().map(|admitted| (&admitted.scope.name, project.cluster(admitted)));
    let is_real = |pool: &Pool| !pool.object.context && pool.object.target.provider != Provider::Kwok;
    let clusters: Vec<_> = clusters.filter(|(_, cluster)| cluster.pools.iter().any(is_real)).collect();
    let simulation = match &clusters[..] {
        [(_, cluster)] => simulate(cluster)?,
        [] => anyhow::bail!("the inputs hold no NodePool for AWS, so there is nothing to simulate"),
        several => {
            let names = text::code_list(several.iter().map(|(name, _)| name), "and");
            anyhow::bail!("the inputs hold the pools of several clusters ({names}); choose one with `--scope`")
        }
    };

    let real_pools = clusters
        .iter()
        .flat_map(|(_, cluster)| cluster.objects)
        .filter(|object| object.target.provider != Provider::Kwok && object.kind.provisions_nodes());
    let mut inputs: Vec<_> =
        real_pools.filter_map(|object| project.sources.file(object.root.span.file).path.as_ref()).collect();
    inputs.dedup();
    for path in simulation.files.iter().filter_map(|(name, _)| request.host.resolve(&folder.join(name)).ok()) {
        let is_input = inputs.iter().any(|input| request.host.resolve(input).is_ok_and(|input| input == path));
        anyhow::ensure!(!is_input, "{} is one of the inputs; choose another folder for --out", path.display());
    }
    write::create_folder(folder)?;
    for (name, text) in &simulation.files {
        write::output(&folder.join(name), text)?;
    }

    Ok((simulation, crate::commands::faults_in(&project)))
}
