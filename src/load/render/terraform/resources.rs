//! What the resources of a module, and of the modules that it calls, apply to a cluster.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::survey::Survey;
use super::trials::{self, Outcome, Subject, Trial};
use super::{cloud, eks_addons, release};
use crate::base::source::Span;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::k8s::object::Object;
use crate::load::discover::{WhatIf, settings};
use crate::load::eval::Traces;
use crate::load::eval::hcl::module::Block;
use crate::load::eval::hcl::{Branch, Context, Value};
use crate::load::guess::{names, sniff};
use crate::load::render::helm::{ChartSource, Release, RemoteRelease};
use crate::load::render::{Built, Repo, nested};
use crate::yaml::{self, Document, Node, Placeholders};

pub const MODULE_ELSEWHERE: &str =
    "this module is not in the repo, so the pools that it makes are not checked; pipe them to `lint -`";

const UNDERSTOOD: [&str; 4] = ["kubectl_manifest", "k8s_manifest", "kubernetes_manifest", "helm_release"];

#[derive(Default)]
pub struct Resources {
    /// For each block that has an instance.
    live: Vec<(Span, Yield)>,
    /// For each block that has none, or is in a module that has none: what it would apply once it is switched on.
    dormant: Vec<(Span, Yield)>,
    /// The blocks that are accounted for, whether or not they have an instance.
    pub covered: Vec<Span>,
    /// The objects as they would be with a branch taken that is not, or is not known to be.
    untaken: Vec<Trial>,
    taken: Vec<Branch>,
    /// How many of the modules around the current block have no instance.
    modules_off: usize,
    /// It only gathers what one block applies with a branch taken.
    is_trial: bool,
}

/// What a block applies.
#[derive(Default)]
pub struct Yield {
    pub manifests: Vec<Built>,
    /// Releases of the repo's own charts, each with its resource's address.
    pub releases: Vec<(String, Release)>,
}

impl Resources {
    pub fn add_module(&mut self, top: &Context, survey: &Survey, repo: &Repo) {
        let (module, run) = (top.module(), top.run);
        for path in module.files.iter().filter_map(|id| run.sources().file(*id).path.clone()) {
            run.note_read(path);
        }
        let mut with_pools = Vec::new();
        for block in module.blocks("resource").chain(module.blocks("module")) {
            let (live, dormant) = (self.live.len(), self.dormant.len());
            let instances = self.add_any(block, top, survey, repo);
            if self.is_trial || repo.files.request.all_workloads {
                continue;
            }
            let yields = || self.live[live..].iter().chain(&self.dormant[dormant..]).map(|(_, applied)| applied);
            let outcomes: Vec<_> = yields().flat_map(|applied| applied.outcomes(repo)).collect();
            // A condition may leave a manifest blank.
            let is_blank = yields().all(|applied| applied.manifests.is_empty() && applied.releases.is_empty());
            if !outcomes.is_empty() || yields().any(Yield::has_pools) || is_blank && takes_manifest(block) {
                with_pools.extend(instances.first().map(|first| Subject::new(block, first, &outcomes)));
            }
        }
        // Only now has the module met all its conditions.
        if self.modules_off == 0 && !with_pools.is_empty() {
            self.taken.extend(top.branches().into_iter().filter(|(_, is_taken)| *is_taken).map(|(branch, _)| branch));
        }
        self.untaken.extend(trials::run(with_pools, |block, trial| {
            let mut resources = Self { is_trial: true, ..Self::default() };
            resources.add_any(block, trial, survey, repo);
            resources.live.iter().chain(&resources.dormant).flat_map(|(_, applied)| applied.outcomes(repo)).collect()
        }));
    }

    /// Returns the instances that it went through.
    fn add_any<'a>(&mut self, block: &Arc<Block>, top: &Context<'a>, survey: &Survey, repo: &Repo) -> Vec<Context<'a>> {
        match top.module().called_by(block, top.run.files).filter(|_| block.kind == "module") {
            Some(folder) if survey.is_relevant(&folder) => self.add_call(block, top, survey, repo),
            Some(_) => Vec::new(),
            None => self.add_block(block, top, repo),
        }
    }

    fn add_call<'a>(
        &mut self,
        block: &Arc<Block>,
        top: &Context<'a>,
        survey: &Survey,
        repo: &Repo,
    ) -> Vec<Context<'a>> {
        self.covered.push(block.span);
        let (instances, is_off) = self.instances_of(block, top);
        self.modules_off += usize::from(is_off);
        for instance in &instances {
            top.run.nested(|| instance.call(block).map(|called| self.add_module(&called, survey, repo)));
        }
        self.modules_off -= usize::from(is_off);
        instances
    }

    fn add_block<'a>(&mut self, block: &Block, top: &Context<'a>, repo: &Repo) -> Vec<Context<'a>> {
        let text = top.run.sources().text(block.span);
        let is_understood = UNDERSTOOD.contains(&resource_type(block));
        if !is_understood && !may_hold_pools(block, text) && !eks_addons::are_configured_in(text) {
            return Vec::new();
        }
        self.covered.extend(is_understood.then_some(block.span));
        let (instances, is_off) = self.instances_of(block, top);
        let mut applied = Yield::default();
        for context in &instances {
            applied.add_instance(block, context, repo);
        }
        let is_live = !is_off && self.modules_off == 0;
        if is_live { &mut self.live } else { &mut self.dormant }.push((block.span, applied));
        instances
    }

    /// Also tells whether the block is off, so that they are those that it would have once it is on.
    fn instances_of<'a>(&self, block: &Block, top: &Context<'a>) -> (Vec<Context<'a>>, bool) {
        let mut instances = top.instances(block);
        let is_off = instances.is_empty();
        if is_off {
            instances = top.instances_once_on(block);
        }
        if self.is_trial {
            instances.truncate(trials::MAX_INSTANCES);
        } else if is_off {
            tracing::info!("{:?} has no instance", top.address(block));
        }
        (instances, is_off)
    }

    /// The blocks that have an instance, and the bodies of the branches that are taken.
    pub fn live_parts(&self) -> impl Iterator<Item = Span> {
        self.live.iter().map(|(block, _)| *block).chain(self.taken.iter().map(|branch| branch.body))
    }

    /// Also through a chart of the repo.
    pub fn may_apply_pools(&self, repo: &Repo) -> bool {
        self.has_pools() || self.live.iter().chain(&self.dormant).any(|(_, it)| !it.outcomes(repo).is_empty())
    }

    pub fn has_pools(&self) -> bool {
        self.live.iter().chain(&self.dormant).any(|(_, applied)| applied.has_pools())
    }

    /// A block that is off wherever the repo applies it is checked as it would be once it is on. A plan says only that
    /// it is off, since nothing of it reaches the cluster.
    pub fn into_yield(self, live_anywhere: &FxHashSet<Span>, repo: &Repo) -> Yield {
        let mut all = Yield::default();
        let is_pools_chart = |(_, release): &(String, Release)| release.uses(repo, &sniff::defines_object);
        let has_live_pools = self.live.iter().any(|(_, it)| it.has_pools() || it.releases.iter().any(is_pools_chart));
        self.live.into_iter().for_each(|(_, applied)| all.append(applied));
        let mut off = Built::default();
        for (block, applied) in self.dormant.into_iter().filter(|(block, _)| !live_anywhere.contains(block)) {
            let holds_pools = applied.has_pools() || applied.releases.iter().any(is_pools_chart);
            let is_plan = repo.files.request.all_workloads;
            if !is_plan && !has_live_pools {
                all.append(applied);
            } else if !is_plan && applied.releases.is_empty() {
                off.content.what_ifs.extend(applied.into_pools().map(WhatIf::undeployed));
            } else if holds_pools {
                let reason =
                    "with the repo's variables its `count` or `for_each` is empty, so what it would apply is left out";
                let skip = SkipKind::Unrendered.at(repo.files.sources(), block, reason);
                off.content.findings.skip(Skip { is_switched_off: true, ..skip });
            }
        }
        let untaken = self.untaken.into_iter().filter(|trial| !live_anywhere.contains(&trial.branch.body));
        off.content.what_ifs.extend(trials::what_ifs(untaken, repo));
        all.manifests.push(off);
        all
    }
}

fn resource_type(block: &Block) -> &str {
    if block.kind == "resource" { block.label(0) } else { "" }
}

fn takes_manifest(block: &Block) -> bool {
    UNDERSTOOD.contains(&resource_type(block)) && resource_type(block) != "helm_release"
}

fn may_hold_pools(block: &Block, text: &str) -> bool {
    if block.kind == "module" { names::about_nodes(text).is_some() } else { sniff::defines_object(text) }
}

impl Yield {
    fn append(&mut self, other: Self) {
        self.manifests.extend(other.manifests);
        self.releases.extend(other.releases);
    }

    fn has_pools(&self) -> bool {
        self.manifests.iter().any(|built| built.content.has_provisioning() || built.content.incomplete)
    }

    fn outcomes(&self, repo: &Repo) -> Vec<Outcome> {
        let objects = self.manifests.iter().flat_map(|built| &built.content.objects);
        let pools = objects.filter(|object| object.kind.provisions_nodes()).cloned().map(Outcome::Object);
        let releases = self.releases.iter().filter(|(_, release)| release.uses(repo, &sniff::defines_object));
        pools.chain(releases.map(|(_, release)| Outcome::Release(Box::new(release.clone())))).collect()
    }

    fn into_pools(self) -> impl Iterator<Item = Object> {
        self.manifests
            .into_iter()
            .flat_map(|built| built.content.objects)
            .filter(|object| object.kind.provisions_nodes())
    }

    fn add_instance(&mut self, block: &Block, context: &Context, repo: &Repo) {
        match resource_type(block) {
            "kubectl_manifest" => self.add_manifest(block, "yaml_body", context, repo),
            "k8s_manifest" => self.add_manifest(block, "content", context, repo),
            "kubernetes_manifest" => self.add_manifest(block, "manifest", context, repo),
            "helm_release" => self.add_release(&release::arguments_of(block, context), block, context, repo),
            _ => {
                if let Some(arguments) = cloud::karpenter_release(block, context) {
                    self.add_release(&arguments, block, context, repo);
                }
                let text = context.run.sources().text(block.span);
                self.manifests.extend(eks_addons::are_configured_in(text).then(|| eks_addons::build(block, context)));
                self.manifests.extend(may_hold_pools(block, text).then(|| among_arguments(block, context, repo)));
            }
        }
    }

    /// Under a condition that is not known, each manifest that it may be is checked.
    fn add_manifest(&mut self, block: &Block, argument: &str, context: &Context, repo: &Repo) {
        let Some(given) = context.argument(block, argument) else { return };
        for manifest in given.candidates().into_iter().filter(|candidate| !candidate.is_blank() || candidate.is_open())
        {
            let built = match manifest.as_traced() {
                Some(text) => text.text.contains("kind").then(|| Built::of_traced(text, manifest.span, repo)),
                None => of_object(manifest, context, repo),
            };
            self.manifests.extend(built.or_else(|| unknown_manifest(block, repo)));
        }
    }

    fn add_release(&mut self, arguments: &Value, block: &Block, context: &Context, repo: &Repo) {
        match release::read(arguments, block, context, repo) {
            Some((ChartSource::Local(chart), install)) => {
                self.releases.push((format!("helm_release.{}", block.label(1)), Release::deployed(chart, install)));
            }
            Some((ChartSource::Remote(chart), install)) => {
                self.manifests.push(RemoteRelease { chart, install }.build(repo))
            }
            None => {}
        }
    }
}

/// `None` if not even its kind is known.
fn of_object(manifest: &Value, context: &Context, repo: &Repo) -> Option<Built> {
    if manifest.is_unknown() || manifest.get("kind").map_or(manifest.is_open(), |kind| !kind.is_exact()) {
        return None;
    }
    let mut tree = manifest.to_node(&context.run.traces);
    drop_nulls(&mut tree);
    if tree.str_at("apiVersion").is_some_and(|version| version.value.starts_with("argoproj.io/")) {
        open_helm_values(&mut tree, &context.run.traces);
    }
    let mut built = Built::of_tree(tree, repo);
    built.content.converted.extend(built.content.objects.iter().map(|object| object.root.span));
    Some(built)
}

/// Argo CD takes values as text or as a map. Only here is it known which line each part of the text comes from.
fn open_helm_values(node: &mut Node, traces: &Traces) {
    if let Some(values) =
        node.get_mut("helm").and_then(|helm| helm.get_mut("values")).filter(|it| it.as_str().is_some())
        && let [Document { root: Some(root), problems, .. }] = &traces.documents(values, Placeholders::Literal)[..]
        && root.is_map()
        && problems.is_empty()
    {
        *values = root.clone();
    }
    for child in node.children_mut() {
        open_helm_values(child, traces);
    }
}

/// Only an apply knows what it holds. That is worth saying if it may be one of ours.
fn unknown_manifest(block: &Block, repo: &Repo) -> Option<Built> {
    let sources = repo.files.sources();
    let text = sources.text(block.span);
    names::about_nodes(text).filter(|_| !names::is_for_crds(text))?;
    let reason = "only an apply can tell what this resource holds; pipe the manifest to `lint -`";
    let mut built = Built::default();
    built.content.give_up(SkipKind::Unrendered.at(sources, block.span, reason));
    Some(built)
}

/// A module from a registry, or a resource of some other type: whole manifests in its arguments are checked.
fn among_arguments(block: &Block, context: &Context, repo: &Repo) -> Built {
    let attributes = block.attributes.iter().map(|it| (it.name.as_str(), context.attribute(it)));
    let (arguments, traces) = (Value::object(attributes, block.span), &context.run.traces);
    let tree = arguments.to_node(traces);
    let mut built = nested::build(&tree, traces, repo);
    let is_unread = built.content.objects.is_empty() && !built.content.incomplete;
    if is_unread && takes_pools(&arguments) && names::is_for_karpenter(traces.sources.text(block.span)) {
        built.content.give_up(SkipKind::Unrendered.at(traces.sources, block.span, MODULE_ELSEWHERE));
        built.content.what_ifs = settings::what_ifs(&tree);
    }
    built
}

/// Whether a module's arguments seem to describe pools or classes.
pub fn takes_pools(arguments: &Value) -> bool {
    let mut entries = arguments.entries().into_iter().flat_map(|entries| &entries.known);
    entries.any(|(name, entry)| names::is_for_pools(name) && entry.value.members().any(|it| it.entries().is_some()))
}

/// The provider does not send an attribute that is null.
fn drop_nulls(node: &mut Node) {
    if let yaml::Value::Map(entries) = &mut node.value {
        entries.retain(|entry| !entry.value.is_null());
    }
    for child in node.children_mut() {
        drop_nulls(child);
    }
}
