//! `scopes`: the clusters that a repo deploys to, and what each is made of.

use serde::Serialize;

use crate::load::project::{AdmittedScope, Project};
use crate::load::{CloudSource, Request, ScopeSource};
use crate::model::Certainty;

#[derive(Serialize)]
pub struct Listing {
    pub version: u8,
    pub scopes: Vec<Listed>,
    /// That the inputs have faults, if they do.
    #[serde(skip)]
    pub warning: Option<String>,
}

#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    /// False where the layout only suggests that its sources go to one cluster.
    pub known: bool,
    /// What its objects are checked against.
    pub release: Option<String>,
    pub objects: usize,
    pub sources: Vec<ScopeSource>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guesses: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cloud: Vec<CloudSource>,
}

pub fn run(request: Request) -> anyhow::Result<Listing> {
    let project = Project::load(&Request { all_workloads: true, ..request })?;
    Ok(Listing { version: 1, scopes: project.scopes.iter().map(listed).collect(), warning: super::faults_in(&project) })
}

fn listed(admitted: &AdmittedScope) -> Listed {
    let scope = &admitted.scope;
    let releases: Vec<_> = admitted.releases.keys().map(|against| against.release.as_str()).collect();
    Listed {
        name: scope.name.clone(),
        known: scope.certainty == Certainty::Known,
        release: (!releases.is_empty()).then(|| releases.join(", ")),
        objects: scope.objects.iter().filter(|object| !object.context).count(),
        sources: scope.sources.clone(),
        guesses: scope.guesses.clone(),
        cloud: scope.cloud_sources.clone(),
    }
}
