//! Writes the simulation of one cluster's pools to a folder.

use std::path::Path;

use super::{Simulation, simulate};
use crate::base::text;
use crate::facts::provider::aws;
use crate::host::write;
use crate::k8s::object::Object;
use crate::k8s::provider::Provider;
use crate::load::Request;
use crate::load::project::Project;
use crate::model::Pool;

/// Gives what was written, and a warning if the inputs have faults.
pub fn run(request: &Request, folder: &Path) -> anyhow::Result<(Simulation, Option<String>)> {
    let mut project = Project::load(request)?;
    adopt_kwok_pools(&mut project);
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

/// Where all pools are on KWOK already, those of a cluster that uses AWS's keys are taken for AWS's.
fn adopt_kwok_pools(project: &mut Project) {
    let is_on_kwok = |object: &Object| object.target.provider == Provider::Kwok;
    let objects = project.scopes.iter().flat_map(|admitted| &admitted.scope.objects);
    if !objects.filter(|object| object.kind.is_pool() && !object.context).all(is_on_kwok) {
        return;
    }
    let requires = |pool: &Object, domain: &str| {
        let requirements = pool.root.items_at("spec.template.spec.requirements");
        requirements.iter().filter_map(|it| it.str_at("key")).any(|key| key.value.contains(domain))
    };
    for scope in project.scopes.iter_mut().map(|admitted| &mut admitted.scope) {
        if scope.objects.iter().any(|pool| requires(pool, aws::DOMAIN) || requires(pool, aws::ZONE_ID)) {
            // KWOK's own file is what is being written.
            scope.settings.instance_types = None;
            let pools =
                scope.objects.iter_mut().filter(|pool| pool.kind.is_pool() && !requires(pool, "karpenter.kwok.sh/"));
            pools.for_each(|pool| pool.target.provider = Provider::Aws);
        }
    }
}
