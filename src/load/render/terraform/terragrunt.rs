//! The root modules that Terragrunt applies.

use std::path::Path;

use rayon::iter::Either;
use rayon::prelude::*;

use super::resources::{MODULE_ELSEWHERE, takes_pools};
use super::{Applied, Call, variables};
use crate::base::paths::parent;
use crate::diagnostic::SkipKind;
use crate::load::eval::hcl::terragrunt::{Config, FILE_NAME};
use crate::load::eval::hcl::{Modules, Run};
use crate::load::guess::names;
use crate::load::render::{Repo, nested};

/// The calls of the repo's own modules, and what is known of each module elsewhere that is given pools.
pub fn calls(modules: &Modules, repo: &Repo) -> (Vec<Call>, Vec<Applied>) {
    let paths: Vec<_> = repo.files.kept.keys().filter(|path| path.ends_with(FILE_NAME)).collect();
    paths.into_par_iter().filter_map(|path| call(path, modules, repo)).partition_map(|call| call)
}

fn call(path: &Path, modules: &Modules, repo: &Repo) -> Option<Either<Call, Applied>> {
    let (folder, variables) = (parent(path), Some(path.to_owned()));
    let run = Run::new(folder, modules, |_, _, _| None, repo.files);
    let config = Config::read(path, &run)?;
    let reads = run.take_reads();
    if let Some(root) = config.module(&run) {
        let inputs = Some(config.variables_of(&run.module(&root)));
        let variable_files = [&root, folder].map(|folder| variables::automatic_in(folder, repo)).concat();
        return Some(Either::Left(Call { root, variables, variable_files, inputs, reads }));
    }
    let source = config.source?;
    let mut built = nested::build(&config.inputs.to_node(&run.traces), &run.traces, repo);
    if built.content.objects.is_empty() && !built.content.incomplete {
        let is_karpenters = reads.iter().any(|path| {
            let text = repo.files.text_that_matters(path).unwrap_or_default();
            names::is_for_karpenter(text) || names::is_for_karpenter(&repo.files.name(path))
        });
        if !is_karpenters || !takes_pools(&config.inputs) {
            return None;
        }
        built.content.give_up(SkipKind::Unrendered.at(repo.files.sources(), source.span, MODULE_ELSEWHERE));
    }
    Some(Either::Right(Applied {
        folder: folder.to_owned(),
        variables,
        manifests: vec![built],
        reads,
        ..Applied::default()
    }))
}
