//! Admission policies that hold for a scope without being among its manifests.

use std::path::Path;

use anyhow::{Context, bail, ensure};

use crate::base::paths::relative;
use crate::base::source::Sources;
use crate::k8s::object::{Kind, Object};
use crate::load::{Request, Scope};
use crate::yaml::{self, Placeholders};

/// The objects of a file or a folder that the config names under `policies`.
pub fn read(path: &Path, request: &Request, sources: &Sources) -> anyhow::Result<Vec<Object>> {
    let name_of = |path: &Path| relative(&request.cwd, path).display().to_string();
    let mut objects = Vec::new();
    let manifests = request.host.manifests_at(path);
    for manifest in manifests.with_context(|| format!("cannot read the policies in {}", name_of(path)))? {
        let name = name_of(&manifest);
        let file = match sources.iter().find(|(_, file)| file.path.as_ref() == Some(&manifest)) {
            Some((file, _)) => file,
            None => {
                let text = request.host.text(&manifest).with_context(|| format!("cannot read {name}"))?;
                sources.add(&name, Some(&manifest), text)
            }
        };
        for document in yaml::parse(file, &sources.file(file).text, Placeholders::Literal) {
            if let (None, Some(problem)) = (&document.root, document.problems.first()) {
                bail!("{name}:{}: {problem}", sources.position(problem.span).line);
            }
            objects.extend(document.root.and_then(|root| Object::new(root).ok()));
        }
    }
    let is_policy = |object: &Object| matches!(object.kind, Kind::AdmissionPolicy | Kind::AdmissionPolicyBinding);
    ensure!(objects.iter().any(is_policy), "{} holds no ValidatingAdmissionPolicy and no binding", name_of(path));
    Ok(objects)
}

/// The inputs' own version of an object wins, since it is about to replace the cluster's.
pub fn add_live(scope: &mut Scope, live: &[Object]) {
    for object in live {
        let is_same = |present: &Object| {
            (present.kind, &present.id.name, &present.id.namespace)
                == (object.kind, &object.id.name, &object.id.namespace)
        };
        if !scope.objects.iter().chain(&scope.parameters).chain(&scope.given_policies).any(is_same) {
            scope.given_policies.push(object.clone());
        }
    }
}
