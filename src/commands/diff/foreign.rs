//! The modules and charts from outside the repo that are named for Karpenter. They may make pools that no one here sees.

use std::collections::BTreeSet;
use std::path::Path;

use hcl_edit::structure::Block;
use serde_json::Value as Json;

use super::terraform_blocks::source_of;
use super::terraform_inputs::{self, address, arguments};
use crate::base::paths::parent;
use crate::facts::addon;
use crate::facts::provider::aws::modules::{self, KnownModule};
use crate::load::project::Project;
use crate::load::revision::BothSides;
use crate::load::{Form, names, parse_hcl, sniff};
use crate::model::ChartRelease;

/// The key under which a chart passes values on to Karpenter's own.
pub(super) const WRAPPED: &str = "karpenter";

/// Each file in which one changes or goes, with the reason. One that is new has no nodes yet.
pub(super) fn changes(sides: &BothSides) -> Vec<(String, String)> {
    let is_input = |path: &&Path| matches!(Form::of(path), Some(Form::Terraform | Form::Variables));
    let folders: BTreeSet<_> = sides.changed.iter().map(|path| path.as_path()).filter(is_input).map(parent).collect();
    folders.into_iter().flat_map(|folder| modules_in(folder, sides)).chain(charts(sides)).collect()
}

fn may_make_pools(block: &Block) -> bool {
    let source = source_of(block);
    let name = format!("{} {source}", address(block));
    // Terragrunt names its module in a `terraform` block.
    matches!(block.ident.as_str(), "module" | "terraform")
        && !source.is_empty()
        && !source.starts_with(['.', '$'])
        && KnownModule::of(source).is_none()
        && modules::may_make_anything(source)
        && names::is_for_karpenter(&name)
        && !names::is_for_access(source)
}

fn modules_in(folder: &Path, sides: &BothSides) -> Vec<(String, String)> {
    let mut paths = BTreeSet::from_iter(sides.request.host.children(folder));
    paths.extend(sides.changed.iter().filter(|path| parent(path) == folder).cloned());
    let code = paths.iter().filter(|path| Form::of(path) == Some(Form::Terraform) && !sides.is_moved(path));
    let files: Vec<_> = code.map(|path| (path, sides.texts(path))).collect();
    let calls = |side: usize| {
        let texts = files.iter().map(move |(path, texts)| (*path, &texts[side]));
        texts.filter(|(_, text)| names::is_for_karpenter(text)).flat_map(|(path, text)| {
            let blocks = parse_hcl(text).into_iter().flat_map(|body| body.into_blocks()).filter(may_make_pools);
            blocks.map(move |block| (path, address(&block), inputs_of(&block, text)))
        })
    };
    let before: Vec<_> = calls(0).collect();
    if before.is_empty() {
        return Vec::new();
    }
    let (after, changed) = (Vec::from_iter(calls(1)), terraform_inputs::changed_in(folder, sides));
    let mut found = Vec::new();
    for (path, address, inputs) in before {
        let module = if address == "terraform" { "its module".to_owned() } else { format!("`{address}`") };
        let unseen = "is not in the repo, and may make pools";
        let used = || {
            let is_setting = |reference: &&str| reference.starts_with("var.") || reference.starts_with("local.");
            terraform_inputs::references(&inputs).filter(is_setting).find_map(|reference| changed.used_by(reference))
        };
        found.extend(match after.iter().find(|(_, other, _)| *other == address) {
            None => Some((sides.name_of(path), format!("{module} goes; it {unseen}"))),
            Some((path, _, now)) if *now != inputs => {
                Some((sides.name_of(path), format!("{module} changes; it {unseen}")))
            }
            Some(_) => {
                used().map(|(name, path)| (sides.name_of(path), format!("{module} takes `{name}`; it {unseen}")))
            }
        });
    }
    found
}

/// The code of all that a call is given. For Terragrunt that is the whole file.
fn inputs_of(block: &Block, text: &str) -> String {
    match block.ident.as_str() {
        "terraform" => terraform_inputs::code_of(text).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "),
        _ => terraform_inputs::joined(&arguments(block, text)),
    }
}

/// The releases of charts that are not rendered, and that no add-on or manifest among their values accounts for.
fn releases(project: &Project) -> impl Iterator<Item = (&ChartRelease, Json)> {
    let all = project.scopes.iter().flat_map(|admitted| &admitted.scope.releases);
    let is_unknown = |release: &&ChartRelease| {
        let name = format!("{} {}", release.name, release.chart.value);
        let is_add_on = addon::of_chart(&release.chart.value).is_some() && !release.values.has(WRAPPED);
        !release.is_rendered && !is_add_on && names::about_nodes(&name).is_some() && !names::is_for_crds(&name)
    };
    all.filter(is_unknown).filter_map(|release| {
        let mut values = release.values.clone();
        values.remove(WRAPPED);
        let mut values = values.to_json();
        values.sort_all_objects();
        let has_manifests = sniff::defines_object(&format!("{values:#}").replace("\\n", "\n"));
        let version = release.version.as_ref().map(|version| &version.value);
        (!has_manifests).then(|| (release, serde_json::json!([release.name, release.chart.value, version, values])))
    })
}

fn charts(sides: &BothSides) -> Vec<(String, String)> {
    let (base, project) = (&sides.base.project, &sides.now.project);
    let (mut before, mut after) = (Vec::from_iter(releases(base)), Vec::from_iter(releases(project)));
    before.retain(|(_, inputs)| {
        let same = after.iter().position(|(_, other)| other == inputs);
        same.map(|position| after.remove(position)).is_none()
    });
    let change = |(was, _): (&ChartRelease, Json)| {
        let (verb, file) = match after.iter().find(|(now, _)| now.name == was.name) {
            Some((now, _)) => ("changes", project.sources.file(now.span.file)),
            None => ("goes", base.sources.file(was.span.file)),
        };
        let reason = format!(
            "the release \"{}\" {verb}; its chart `{}` is not in the repo, and may make pools; add `--remote-charts`",
            was.name, was.chart.value
        );
        (file.name.clone(), reason)
    };
    before.into_iter().map(change).collect()
}
