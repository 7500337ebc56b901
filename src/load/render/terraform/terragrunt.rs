//! The root modules that Terragrunt applies.

use std::path::Path;

use rayon::iter::Either;
use rayon::prelude::*;

use super::resources::{MODULE_ELSEWHERE, takes_pools};
use super::{Applied, Call};
use crate::base::paths::parent;
use crate::diagnostic::SkipKind;
use crate::load::eval::hcl::terragrunt::{Config, FILE_NAME};
use crate::load::eval::hcl::{Modules, Run};
use crate::load::render::{Built, Repo};

/// The calls of the repo's own modules, and a skip for each module elsewhere that is given pools.
pub fn calls(modules: &Modules, repo: &Repo) -> (Vec<Call>, Vec<Applied>) {
    let paths: Vec<_> = repo.files.kept.keys().filter(|path| path.ends_with(FILE_NAME)).collect();
    paths.into_par_iter().filter_map(|path| call(path, modules, repo)).partition_map(|call| call)
}

fn call(path: &Path, modules: &Modules, repo: &Repo) -> Option<Either<Call, Applied>> {
    let (folder, variables) = (parent(path), Some(path.to_owned()));
    let run = Run::new(folder, modules, repo.files);
    let config = Config::read(path, &run)?;
    let reads = run.reads.take();
    if let Some(root) = config.module(folder) {
        return Some(Either::Left(Call { root, variables, inputs: Some(config.inputs), reads }));
    }
    let source = config.source?;
    let is_karpenters = reads.iter().any(|path| {
        let text = repo.files.text_that_matters(path).unwrap_or_default();
        text.contains("arpenter") || repo.files.name(path).contains("karpenter")
    });
    if !is_karpenters || !takes_pools(&config.inputs) {
        return None;
    }
    let mut unread = Built::default();
    unread.content.give_up(SkipKind::Unrendered.at(repo.files.sources(), source.span, MODULE_ELSEWHERE));
    let (releases, covered) = Default::default();
    Some(Either::Right(Applied {
        folder: folder.to_owned(),
        variables,
        manifests: vec![unread],
        releases,
        reads,
        covered,
    }))
}
