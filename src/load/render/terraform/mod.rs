//! Evaluates Terraform and OpenTofu root modules, as far as that needs no provider and no state.

mod eks_addons;
pub mod heredocs;
mod resources;
mod terragrunt;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::load::eval::hcl::module::{self, Unparsed, files_in, is_code};
use crate::load::eval::hcl::{Caller, Instance, MAX_INSTANCES, MAX_VALUES, Modules, Run};
use rayon::prelude::*;
use resources::{Relevance, Resources};

use super::helm::Release;
use super::{Built, Repo};
use crate::base::paths::{file_name, normalize, parent};
use crate::base::source::Span;
use crate::diagnostic::SkipKind;
use crate::load::guess::{Form, sniff};
use crate::yaml::{Entry, Node};

/// What a root module applies with one set of variables.
pub struct Applied {
    pub folder: PathBuf,
    /// The `.tfvars` file that has to be named for it, or the `terragrunt.hcl` that applies it.
    pub variables: Option<PathBuf>,
    /// One for each instance of a resource.
    pub manifests: Vec<Built>,
    pub releases: Vec<(String, Release)>,
    pub reads: Vec<PathBuf>,
    /// The blocks and files that need no other reading.
    pub covered: Vec<Span>,
}

/// Every root module that could apply something of ours.
pub fn apply_all(repo: &Repo) -> Vec<Applied> {
    let survey = Survey::of(repo);
    let modules = Modules::default();
    let is_relevant = |folder: &Path| survey.is_relevant(folder, repo);
    let (called, mut all) = terragrunt::calls(&modules, repo);
    let by_hand = survey.roots().filter(|root| called.iter().all(|call| call.root != *root) && is_relevant(root));
    let mut calls: Vec<_> = by_hand.flat_map(|root| Call::of_root(root, repo)).collect();
    calls.extend(called.into_iter().filter(|call| is_relevant(&call.root)));
    all.par_extend(calls.into_par_iter().map(|call| apply(call, &modules, &is_relevant, repo)));
    all
}

/// One way in which a root module is applied.
struct Call {
    root: PathBuf,
    /// As in [`Applied`].
    variables: Option<PathBuf>,
    /// What Terragrunt gives it, and the files that decide that.
    inputs: Option<Node>,
    reads: Vec<PathBuf>,
}

/// The modules of the repo and their calls, found without parsing any.
struct Survey(BTreeMap<PathBuf, BTreeSet<PathBuf>>);

impl Survey {
    fn of(repo: &Repo) -> Self {
        let mut calls = BTreeMap::<PathBuf, BTreeSet<PathBuf>>::new();
        for (path, file) in
            repo.files.kept.iter().filter(|(path, file)| file.form == Form::Terraform && is_code(file_name(path)))
        {
            calls.entry(parent(path).to_owned()).or_default().extend(calls_in(repo.files.text(file.id), parent(path)));
        }
        Self(calls)
    }

    fn roots(&self) -> impl Iterator<Item = &Path> {
        let called: BTreeSet<_> = self.0.values().flatten().collect();
        self.0.keys().filter(move |folder| !called.contains(folder)).map(PathBuf::as_path)
    }

    /// Whether the module, or one that it calls, applies a manifest or a chart.
    fn is_relevant(&self, folder: &Path, repo: &Repo) -> bool {
        let (mut pending, mut seen) = (vec![folder.to_owned()], BTreeSet::new());
        while let Some(folder) = pending.pop() {
            for text in files_in(&folder, is_code).iter().filter_map(|path| repo.files.text_that_matters(path)) {
                if sniff::defines_object(text)
                    || ["_manifest\"", "helm_release", "arpenter"].iter().any(|word| text.contains(word))
                {
                    return true;
                }
                pending.extend(calls_in(text, &folder).filter(|called| seen.insert(called.clone())));
            }
        }
        false
    }
}

fn calls_in<'a>(text: &'a str, folder: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    let assignments = text
        .lines()
        .filter(|line| !line.trim_start().starts_with(['#', '/']))
        .filter_map(|line| line.split_once("source"));
    let paths = assignments
        .filter_map(|(_, rest)| rest.trim_start().strip_prefix('=')?.trim_start().strip_prefix('"')?.split('"').next());
    paths
        .filter(|path| path.starts_with('.'))
        .map(|path| normalize(folder, path.replace("//", "/")))
        .filter(move |called| called != folder)
}

/// Terraform reads these without being told to.
fn is_automatic(name: &str) -> bool {
    let name = name.trim_end_matches(".json");
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

impl Call {
    /// A root with `.tfvars` files that must be named is applied once with each.
    fn of_root(root: &Path, repo: &Repo) -> Vec<Self> {
        let is_roots_own = |path: &Path| {
            let mut between = path.ancestors().skip(1).take_while(|folder| *folder != root);
            between.all(|folder| files_in(folder, is_code).is_empty())
        };
        let is_variant = |path: &PathBuf| {
            let name = file_name(path);
            Form::of(path) == Some(Form::Variables)
                && !(parent(path) == root && is_automatic(name))
                && !name.contains("backend")
                && is_roots_own(path)
        };
        let call = |variables| Self { root: root.to_owned(), variables, inputs: None, reads: Vec::new() };
        let named: Vec<_> = repo.files.under(root).into_iter().filter(is_variant).map(Some).map(call).collect();
        if named.is_empty() { vec![call(None)] } else { named }
    }
}

fn apply(call: Call, modules: &Modules, is_relevant: Relevance, repo: &Repo) -> Applied {
    let root = &call.root;
    let evaluate = |doubts_switches| {
        let run = Run::new(root, modules, repo.files);
        let mut resources = Resources::new(repo);
        let mut broken = run.module(root).broken.clone();
        if let Some(given) = given_variables(&run, &call, &mut broken, repo) {
            resources.add_module(&Instance::new(&run, root, given, Caller::Outside { doubts_switches }), is_relevant);
        }
        // A broken file may hold a pool, or else the values of those that the others hold.
        let has_pools = resources.manifests.iter().any(|built| built.content.has_provisioning());
        broken.retain(|(span, _)| has_pools || repo.files.sorter.wanted.is_mentioned_in(repo.files.text(span.file)));
        resources.manifests.push(unread(&run, &broken));
        (resources, run.reads.take())
    };
    let (mut resources, mut reads) = evaluate(false);
    // A module whose pools are all off by default is checked as it would be once they are on.
    if !resources.unused.is_empty() && !applies_any(&resources) {
        (resources, reads) = evaluate(true);
    }
    let sources = repo.files.sources();
    let is_ours =
        |span: &&Span| sniff::defines_object(sources.text(**span)) || sources.text(**span).contains("arpenter");
    if !applies_any(&resources)
        && let Some(&span) = resources.unused.iter().find(is_ours)
    {
        let mut off = Built::default();
        let reason = "the repo's variables give this block no instance, so what it would apply is not checked";
        off.content.findings.skip(SkipKind::Unrendered.at(sources, span, reason));
        resources.manifests.push(off);
    }
    let Resources { manifests, releases, covered, .. } = resources;
    reads.extend(call.reads);
    Applied { folder: call.root, variables: call.variables, manifests, releases, reads, covered }
}

fn applies_any(resources: &Resources) -> bool {
    !resources.releases.is_empty() || resources.manifests.iter().any(|built| built.content.has_provisioning())
}

/// The variables that files give, as one map. `None` if the module has no file that parses.
fn given_variables(run: &Run, call: &Call, broken: &mut Vec<Unparsed>, repo: &Repo) -> Option<Node> {
    let (files, module) = (run.files, run.module(run.root));
    let mut given = Node::empty_map(files.sources().whole(module.files.first()?.0));
    let empty = Instance::new(run, run.root, given.clone(), Caller::Module);
    // Terragrunt passes its inputs in the environment, so any file wins over them.
    given = call.inputs.clone().unwrap_or(given);
    let named = call.variables.as_deref().filter(|path| Form::of(path) == Some(Form::Variables));
    let mut paths: Vec<_> = files
        .under(run.root)
        .into_iter()
        .filter(|path| parent(path) == run.root && is_automatic(file_name(path)))
        .collect();
    paths.sort_by_key(|path| !file_name(path).starts_with("terraform.tfvars"));
    for path in paths.iter().map(PathBuf::as_path).chain(named) {
        let Some(id) = run.open(&path.to_string_lossy()) else { continue };
        if file_name(path).ends_with(".json") {
            for entry in repo.trees(id).iter().flat_map(Node::entries) {
                given.insert(entry.clone());
            }
            continue;
        }
        let body = match module::parse(id, files) {
            Ok(body) => body,
            Err(unparsed) => {
                broken.push(unparsed);
                given.allow_omissions();
                continue;
            }
        };
        let context = empty.context(id);
        for attribute in body.attributes() {
            given.insert(Entry::new(
                attribute.key.as_str(),
                context.span(&attribute.key),
                context.value(&attribute.value),
            ));
        }
    }
    Some(given)
}

/// The skips for what the run could not get through.
fn unread(run: &Run, broken: &[Unparsed]) -> Built {
    let (files, mut built) = (run.files, Built::default());
    for (span, cause) in broken {
        built.content.give_up(SkipKind::Unreadable.at(
            files.sources(),
            *span,
            format!("this file does not parse as HCL: {cause}"),
        ));
    }
    if run.is_past_limit() {
        let reason = format!(
            "this module is not evaluated to its end: it is past the limit of {MAX_VALUES} values, of {MAX_INSTANCES} \
             instances of a block, or of 100 levels of nesting, as a module that calls itself is"
        );
        built.content.give_up(SkipKind::Limit.file(files.name(run.root), reason).blind_if(true));
    }
    built
}
