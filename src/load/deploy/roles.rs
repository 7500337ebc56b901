//! What each deployment uses its files for.

use std::path::Path;

use super::deployment::{Deployment, Source, Tool};
use crate::load::guess::Form;
use crate::load::render::Repo;
use crate::load::render::kustomize::Use;
use crate::load::{Role, Roles};

pub fn of<'a>(deployments: impl Iterator<Item = &'a Deployment>, repo: &Repo) -> Roles {
    let mut roles = Roles::default();
    let mut give = |path: &Path, role| roles.0.extend(repo.files.id_of(path).map(|id| (id, role)));
    for deployment in deployments {
        for (path, role) in uses_of(deployment) {
            give(path, role);
        }
    }
    // Helm loads a chart's templates and defaults whichever release it renders.
    for chart in repo.charts_read() {
        let defaults = chart.folder.join("values.yaml");
        let parts = chart.parts.iter().filter_map(|&id| repo.files.sources().file(id).path.clone());
        for path in parts.chain(repo.files.under(&chart.folder.join("templates"))) {
            give(&path, if path == defaults { Role::Values } else { Role::Template });
        }
    }
    roles
}

fn uses_of(deployment: &Deployment) -> Vec<(&Path, Role)> {
    let mut uses = Vec::new();
    if let Source::Folder { manifests, .. } = &deployment.source {
        uses.extend(manifests.iter().map(|path| (path.as_path(), Role::Manifest)));
    }
    for part in deployment.overlays().iter().flat_map(|overlay| &overlay.all) {
        uses.extend(part.files_used_as(Use::Resource).map(|path| (path, Role::Manifest)));
        uses.extend(part.files_used_as(Use::Patch).map(|path| (path, Role::Patch)));
    }
    let values = deployment.values_files().iter().chain(&deployment.consults);
    uses.extend(values.map(|path| (path.as_path(), Role::Values)));

    let is_terraform = matches!(deployment.source, Source::Terraform(..))
        || deployment.deployer.as_ref().is_some_and(|deployer| deployer.tool == Tool::Terraform);
    for path in &deployment.also_reads {
        let is_template = is_terraform && Form::of(path) != Some(Form::Variables);
        uses.push((path, if is_template { Role::Template } else { Role::Values }));
    }
    uses
}
