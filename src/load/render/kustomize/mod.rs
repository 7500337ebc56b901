//! Builds overlays with the real kustomize, and points what they yield at its sources.

mod graph;
mod origin;
mod plugins;
mod reference;
mod refusal;
mod stage;

use std::path::{Path, PathBuf};

pub use graph::{Kustomization, Overlay};
use origin::Origins;
pub use reference::Use;
use reference::{Reference, Referent};
use refusal::Cause;
use rustc_hash::FxHashSet;

use super::{Built, Repo};
use crate::base::paths::normalize;
use crate::base::source::Span;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Findings, Skip};
use crate::host::{RunError, Scratch};
use crate::load::discover::Content;
use crate::load::guess::{names, sniff};
use crate::yaml::{Entry, Node, Value};

impl Overlay {
    /// Whether it holds a pool, a class or a group, or would if it were not broken.
    pub fn holds_provisioning(&self, repo: &Repo) -> bool {
        let would_provision = |missing: &Reference| {
            let is_ours = |path: PathBuf| match Self::at(&path, repo) {
                Some(overlay) => overlay.shows_provisioning(repo),
                None => repo.files.content_of(&path, Content::has_provisioning) == Some(true),
            };
            names::about_nodes(&missing.written).is_some() || missing.meant(repo.files.host()).is_some_and(is_ours)
        };
        // What is outside the repo could hold anything.
        let leaves_repo =
            |reference: &Reference| reference.used_as == Use::Resource && reference.referent == Referent::Outside;
        self.is_meant_for_pools
            || self.shows_provisioning(repo)
            || self.missing_parts().any(would_provision)
            || self.references().any(leaves_repo)
    }

    fn shows_provisioning(&self, repo: &Repo) -> bool {
        self.all.iter().any(|part| {
            let manifests = part.files_used_as(Use::Resource).chain(part.files_used_as(Use::Patch));
            let text = part.file.as_deref().and_then(|file| repo.files.text_that_matters(file)).unwrap_or_default();
            // One that does not parse names nothing, so its neighbours are taken for its resources.
            let beside = if part.problem.is_some() { repo.files.under(&part.folder) } else { Vec::new() };
            manifests
                .chain(beside.iter().map(PathBuf::as_path))
                .any(|path| repo.files.content_of(path, Content::has_provisioning) == Some(true))
                || sniff::is_defaults_map(text)
                || part.problem.is_some() && names_pools(text, &part.folder, repo)
                || beside
                    .iter()
                    .any(|path| repo.files.text_that_matters(path).is_some_and(|text| repo.leads_to_pools(text, path)))
        })
    }

    /// What it builds. If it cannot be built, the parts that it does not alter are read on their own.
    pub fn build(&self, repo: &Repo) -> Built {
        self.build_once(repo, &mut FxHashSet::default())
    }

    fn build_once(&self, repo: &Repo, seen: &mut FxHashSet<PathBuf>) -> Built {
        if !seen.insert(self.top.folder.clone()) {
            return Built::default();
        }
        let cause = match refusal::before_run(self, repo).map_or_else(|| Ok(stage::render(self, repo)), Err) {
            Ok(Ok(output)) => return self.read(&output, repo),
            Ok(Err(error)) => refusal::of(&error, self, repo),
            Err(cause) => cause,
        };
        let is_passed_on = !self.alters_ours(repo);
        let mut built = Built::default();
        built.content.incomplete = self.holds_provisioning(repo);
        let consequence =
            if is_passed_on { "is not built, and its parts are checked on their own" } else { "is not checked" };
        match cause {
            Cause::Fault(finding) if built.content.incomplete => built.content.findings.push(*finding),
            Cause::Fault(finding) => self.skip(SkipKind::Unrendered, finding.message, &mut built, repo),
            Cause::Reported => {}
            Cause::NotRun(kind, why) => {
                self.skip(kind, format!("this overlay {consequence}: {why}"), &mut built, repo);
                for skip in &mut built.content.findings.skips {
                    skip.is_blind = self.holds_provisioning(repo);
                }
            }
            Cause::Outside(kind, why) => {
                self.skip(kind, format!("this overlay {consequence}: {why}"), &mut built, repo)
            }
        }
        if is_passed_on {
            for path in self.top.files_used_as(Use::Resource) {
                built.append(Built::of_file(path, repo));
            }
            let children = self.top.children().filter_map(|child| Self::at(child, repo));
            for child in children.filter(|child| !child.top.is_component() && child.holds_provisioning(repo)) {
                built.append(child.build_once(repo, seen));
            }
        }
        built
    }

    fn read(&self, output: &str, repo: &Repo) -> Built {
        let (_, mut built) =
            Built::of_output(format!("{} (built)", repo.files.name(&self.top.folder)), output.into(), repo);
        // What is wrong with the text was found in the files themselves.
        built.content.findings = Findings::default();
        let origins = Origins::of(&self.all, repo);
        for object in built.objects_mut() {
            origins.attribute(object, Span { end: self.top.root.span.start, ..self.top.root.span });
        }
        if let Some(left_out) = self
            .references()
            .find(|reference| reference.used_as == Use::Resource && stage::is_left_out(reference, repo))
        {
            built.content.incomplete |= self.holds_provisioning(repo);
            let reason = format!("this overlay is checked without a part: {}", refusal::why_not_read(left_out));
            self.skip(SkipKind::Unrendered, reason, &mut built, repo);
        }
        built
    }

    /// An overlay that has nothing to do with nodes is not worth a skip.
    fn skip(&self, kind: SkipKind, reason: String, built: &mut Built, repo: &Repo) {
        let wanted = repo.files.sorter.wanted;
        if !built.content.incomplete && !self.uses(repo, &|text| wanted.is_mentioned_in(text)) {
            tracing::info!("left {:?}: {reason:?}", repo.files.name(&self.top.folder));
            return;
        }
        let concerns = self.files().map(|path| repo.files.name(path)).collect();
        let file = &repo.files.sources().file(self.top.root.span.file).name;
        built.content.findings.skip(Skip { concerns, ..kind.file(file, reason) });
    }

    pub fn alters_ours(&self, repo: &Repo) -> bool {
        let names_kind = sniff::names_provisioning_kind;
        let alters = |part: &Kustomization| {
            let mut inline =
                origin::PATCH_LISTS.iter().chain(&["replacements", "vars"]).filter_map(|key| part.root.get(key));
            let mut in_files = part.files_used_as(Use::Patch).chain(part.files_used_as(Use::Plugin));
            inline.any(|node| names_kind(&node.to_json().to_string()))
                || in_files.any(|path| repo.files.text_that_matters(path).is_some_and(names_kind))
        };
        let mut components = self.top.references.iter().filter(|reference| reference.used_as == Use::Component);
        alters(&self.top)
            || components.any(|component| {
                Self::at(&component.path, repo)
                    .is_none_or(|it| it.all.iter().any(|part| alters(part)) || it.holds_provisioning(repo))
            })
    }
}

/// Lays a deployer's patches over rendered text, as Flux does after Helm. `before` holds that text's objects.
pub fn patch(rendered: &str, mut before: Built, additions: &Node, repo: &Repo) -> Result<Built, RunError> {
    let broke = |error: std::io::Error| RunError::Broke("kustomize".into(), error.to_string());
    let scratch = Scratch::new().map_err(broke)?;
    let mut root = additions.clone();
    let resources = Node::new(Value::List(vec![Node::text("rendered.yaml", root.span)]), root.span);
    root.insert(Entry::new("resources", root.span, resources));
    scratch.write("rendered.yaml", rendered).map_err(broke)?;
    scratch.write("kustomization.yaml", root.to_json().to_string()).map_err(broke)?;
    let output = stage::build(scratch.path(), false, repo.files.host())?;

    let mut origins = Origins::of(&[Kustomization::made_up(scratch.path(), additions.clone(), repo).into()], repo);
    for object in before.objects_mut() {
        origins.add_resource(object.root.clone());
    }
    let (_, mut after) = Built::of_output("a chart's output (patched)".into(), output, repo);
    for object in after.objects_mut() {
        origins.attribute(object, additions.span);
    }
    before.content.objects = after.content.objects;
    Ok(Built { content: before.content, ..after })
}

/// Whether a word of a kustomization that does not parse is the path of a file or a folder with pools.
fn names_pools(text: &str, folder: &Path, repo: &Repo) -> bool {
    let words = text.split(|c: char| c.is_whitespace() || "[],'\"".contains(c));
    words.filter(|word| word.contains(char::is_alphabetic)).any(|word| repo.has_pools_under(&normalize(folder, word)))
}
