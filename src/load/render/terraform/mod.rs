//! Evaluates Terraform and OpenTofu root modules, as far as that needs no provider and no state.

pub mod cloud;
mod data_sources;
mod eks_addons;
pub mod heredocs;
mod release;
mod resources;
mod survey;
mod terragrunt;
mod trials;
mod variables;

use std::path::PathBuf;

use rayon::prelude::*;
use resources::{Resources, Yield};
use rustc_hash::FxHashSet;
use survey::Survey;

use super::helm::Release;
use super::{Built, Repo};
use crate::base::source::{FileId, Span};
use crate::diagnostic::SkipKind;
use crate::load::discover::{pool_settings_in, settings};
use crate::load::eval::hcl::module::{Block, Unparsed};
use crate::load::eval::hcl::{Context, MAX_DEPTH, MAX_INSTANCES, MAX_VALUES, Modules, Run, Value};
use crate::load::guess::{Form, sniff};
use crate::yaml::Node;

/// What a root module applies with one set of variables.
#[derive(Default)]
pub struct Applied {
    pub folder: PathBuf,
    /// The `.tfvars` file that has to be named for it, or the `terragrunt.hcl` that applies it.
    pub variables: Option<PathBuf>,
    /// One for each instance of a resource.
    pub manifests: Vec<Built>,
    /// Releases of the repo's own charts, each with its resource's address.
    pub releases: Vec<(String, Release)>,
    pub reads: Vec<PathBuf>,
    /// The blocks and files that need no other reading.
    pub covered: Vec<Span>,
}

/// One way in which a root module is applied.
struct Call {
    root: PathBuf,
    /// As in [`Applied`].
    variables: Option<PathBuf>,
    /// The `.tfvars` files that it is given, of which a later one wins.
    variable_files: Vec<PathBuf>,
    /// What Terragrunt gives it, and the files that decide that.
    inputs: Option<Value>,
    reads: Vec<PathBuf>,
}

/// Every root module that could apply something of ours.
pub fn apply_all(repo: &Repo) -> Vec<Applied> {
    let survey = Survey::of(repo, sniff::applies_itself);
    let modules = Modules::default();
    let (calls, mut all) = calls(&survey, &modules, repo);

    let evaluated: Vec<_> = calls.into_par_iter().map(|call| evaluate(call, &modules, &survey, repo)).collect();
    let live: FxHashSet<_> = evaluated.iter().flat_map(|(_, resources)| resources.live_parts()).collect();
    for (mut applied, resources) in evaluated {
        let Yield { manifests, releases } = resources.into_yield(&live, repo);
        applied.manifests.extend(manifests);
        applied.releases = releases;
        all.push(applied);
    }
    leave_unfollowed_files(&mut all, repo);
    all
}

/// The ways in which the relevant root modules are applied, and what is known of Terragrunt's modules from elsewhere.
fn calls(survey: &Survey, modules: &Modules, repo: &Repo) -> (Vec<Call>, Vec<Applied>) {
    let (mut calls, elsewhere) = terragrunt::calls(modules, repo);
    let called: FxHashSet<_> = calls.iter().map(|call| call.root.clone()).collect();
    calls.retain(|call| survey.is_relevant(&call.root));
    let by_hand: Vec<_> = survey.roots().filter(|root| !called.contains(*root) && survey.is_relevant(root)).collect();
    calls.extend(variables::calls(&by_hand, modules, repo));
    (calls, elsewhere)
}

/// An attribute that a provider, or a module from elsewhere, works out.
fn external(block: &Block, name: &str, context: &Context) -> Option<Value> {
    data_sources::attribute(block, name, context).or_else(|| cloud::attribute(block, name, context))
}

fn evaluate(call: Call, modules: &Modules, survey: &Survey, repo: &Repo) -> (Applied, Resources) {
    let run = Run::new(&call.root, modules, external, repo.files);
    let (mut resources, mut unapplied) = (Resources::default(), Built::default());
    let mut broken = run.module(&call.root).broken.clone();
    if let Some(given) = variables::given(&call, &run, &mut broken, repo) {
        let top = Context::root(&run, &call.root, given);
        resources.add_module(&top, survey, repo);
        if !resources.may_apply_pools(repo) {
            unapplied = unapplied_settings(&top);
        }
    }
    // A broken file may hold a pool, or else the values of those that the others hold.
    // Jinja's templates of Terraform never parse, so those count only if they spell one out.
    let matters = |text: &str| match text.contains("{%") {
        true => sniff::defines_object(text),
        false => resources.has_pools() || repo.files.sorter.wanted.is_mentioned_in(text),
    };
    broken.retain(|unparsed| matters(repo.files.text(unparsed.span.file)));
    let manifests = vec![unread(&run, &broken), unapplied];
    let reads = [run.take_reads(), call.reads].concat();
    let covered = std::mem::take(&mut resources.covered);
    (
        Applied {
            folder: call.root.clone(),
            variables: call.variables,
            manifests,
            releases: Vec::new(),
            reads,
            covered,
        },
        resources,
    )
}

/// Settings for pools in a module that applies none. It hands them to something that is not followed.
fn unapplied_settings(top: &Context) -> Built {
    let (mut built, sources) = (Built::default(), top.run.sources());
    let texts = || top.module().files.iter().map(|id| sources.file(*id).text.as_str());
    // A whole object that nothing applies has a skip of its own.
    if !texts().any(|text| text.contains("requirements") && text.contains("karpenter."))
        || texts().any(sniff::defines_object)
    {
        return built;
    }
    let trees: Vec<_> = top.all_named().iter().map(|value| value.to_node(&top.run.traces)).collect();
    if let Some(span) =
        trees.iter().filter_map(pool_settings_in).min_by_key(|span| (&sources.file(span.file).name, span.start))
    {
        let reason = "these look like settings for a pool or a class, and no resource that is understood applies them; \
                      pipe the rendered objects to `lint -`";
        built.content.give_up(SkipKind::Unsupported.at(sources, span, reason));
        built.content.what_ifs.extend(trees.iter().flat_map(settings::what_ifs));
    }
    built
}

/// A manifest that was read, but of which nothing reached an object or a release, went through something that is not
/// followed. It does not count as read, so that it is checked as it stands.
fn leave_unfollowed_files(all: &mut [Applied], repo: &Repo) {
    fn gather(node: &Node, files: &mut FxHashSet<FileId>) {
        files.insert(node.span.file);
        files.extend(node.all_entries().iter().map(|entry| entry.key_span.file));
        node.children().for_each(|child| gather(child, files));
    }
    let mut followed = FxHashSet::default();
    for applied in all.iter() {
        for Built { content, deployers, .. } in &applied.manifests {
            let roots = content.objects.iter().chain(deployers).map(|object| &object.root);
            for tree in roots.chain(content.releases.iter().map(|release| &release.values)) {
                gather(tree, &mut followed);
            }
            followed.extend(content.findings.findings.iter().map(|finding| finding.span.file));
        }
        for (_, release) in &applied.releases {
            gather(&release.install.values.tree, &mut followed);
        }
    }
    let is_unfollowed = |path: &PathBuf| {
        let id = repo.files.id_of(path).filter(|id| !followed.contains(id));
        Form::of(path) == Some(Form::Manifest) && id.is_some_and(|id| sniff::defines_object(repo.files.text(id)))
    };
    for applied in all {
        applied.reads.retain(|path| !is_unfollowed(path));
    }
}

/// The skips for what the run could not get through.
fn unread(run: &Run, broken: &[Unparsed]) -> Built {
    let mut built = Built::default();
    for Unparsed { span, cause } in broken {
        let reason = format!("this file does not parse as HCL: {cause}");
        built.content.give_up(SkipKind::Unreadable.at(run.sources(), *span, reason));
    }
    if run.is_past_limit() {
        let reason = format!(
            "this module is not evaluated to its end: it is past the limit of {MAX_VALUES} values, of {MAX_INSTANCES} \
             instances of a block, or of {MAX_DEPTH} levels of nesting, as a module that calls itself is"
        );
        built.content.give_up(SkipKind::Limit.file(run.files.name(run.root), reason).blind_if(true));
    }
    built
}
