//! Tells why kustomize refuses an overlay: for a fault in the repo, or for a cause outside it.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::graph::Overlay;
use super::reference::{Reference, Referent, Use};
use super::{plugins, stage};
use crate::base::paths::{file_name, parent};
use crate::base::source::Span;
use crate::base::text;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Finding;
use crate::host::{Outside, RunError};
use crate::load::faults::render::RENDER_FAILURE;
use crate::load::faults::syntax::SYNTAX;
use crate::load::git::Repository;
use crate::load::guess::is_template;
use crate::load::render::Repo;
use crate::yaml::{self, Node, Placeholders, placeholder};

pub enum Cause {
    /// Nobody can build it as the repo stands.
    Fault(Box<Finding>),
    /// Reading one of its files has reported the fault.
    Reported,
    Outside(SkipKind, String),
    /// Kustomize is missing, or did not run to its end.
    NotRun(SkipKind, String),
}

impl Cause {
    fn fault(finding: Finding) -> Self {
        Self::Fault(Box::new(finding))
    }
}

/// A cause that can be seen without running kustomize, and for which it must not run.
pub fn before_run(overlay: &Overlay, repo: &Repo) -> Option<Cause> {
    let unrendered = |why: String| Some(Cause::Outside(SkipKind::Unrendered, why));
    let is_forbidden = |reference: &&Reference| match reference.referent {
        Referent::Remote => !repo.files.request.remote_bases,
        referent => referent == Referent::Outside,
    };
    let mut needed = overlay.references().filter(|reference| !stage::is_left_out(reference, repo));
    if let Some(reference) = needed.find(is_forbidden) {
        return unrendered(why_not_read(reference));
    }
    for part in &overlay.all {
        let Some(references) = plugins::references(part, repo) else {
            return unrendered(
                "its plugins take their settings from another overlay, and those could name any file".into(),
            );
        };
        if let Some(reference) = references.iter().find(is_forbidden) {
            return unrendered(why_not_read(reference));
        }
    }
    None
}

pub fn why_not_read(reference: &Reference) -> String {
    match reference.referent {
        Referent::Remote => format!("`{}` is remote, and is fetched only with `--remote-bases`", reference.written),
        _ => format!("`{}` is not read: {Outside}", reference.written),
    }
}

pub fn of(error: &RunError, overlay: &Overlay, repo: &Repo) -> Cause {
    let said = match error {
        RunError::Missing(_) => {
            return Cause::NotRun(SkipKind::Unrendered, "neither `kustomize` nor `kubectl` is on PATH".into());
        }
        RunError::TimedOut(..) => return Cause::NotRun(SkipKind::Limit, error.to_string()),
        RunError::Broke(..) => return Cause::NotRun(SkipKind::Unrendered, error.to_string()),
        RunError::Refused(_, said) => said.replace(&format!("{}/", repo.files.request.cwd.display()), ""),
    };
    let outside = || Cause::Outside(SkipKind::Unrendered, format!("kustomize says: {}", gist(&said)));
    if let Some(cause) = broken_file(overlay, repo) {
        return cause.unwrap_or_else(outside);
    }
    if let Some(cause) = overlay.references().find_map(|reference| missing(reference, repo)) {
        return cause;
    }
    let may_be_elsewhere = |reference: &Reference| {
        matches!(reference.referent, Referent::Remote | Referent::Outside) || reference.used_as == Use::Plugin
    };
    let is_incomplete = overlay.references().any(may_be_elsewhere)
        || overlay.all.iter().any(|part| part.root.has("helmCharts") || part.root.has("helmChartInflationGenerator"));
    // The kustomize inside kubectl may be older than the one that the repo is written for.
    let may_be_too_old =
        matches!(error, RunError::Refused(program, _) if program == "kubectl") && said.contains("unknown field");
    if is_incomplete || may_be_too_old || overlay.all.iter().any(|part| holds_template(&part.root)) {
        return outside();
    }
    let message = format!("kustomize refuses this overlay, so none of it is deployed: {}", gist(&said));
    let help = format!("run `kustomize build {}` to see it whole", repo.files.name(&overlay.top.folder));
    Cause::fault(RENDER_FAILURE.at(place_of(&said, overlay, repo), message).help(help))
}

/// The first file that does not parse. The inner `None` stands for a template, which is filled in before the build.
fn broken_file(overlay: &Overlay, repo: &Repo) -> Option<Option<Cause>> {
    let manifests = overlay.references().filter(|reference| matches!(reference.used_as, Use::Resource | Use::Patch));
    let manifests = manifests.filter(|reference| reference.referent == Referent::File).map(|reference| &reference.path);
    for path in overlay.all.iter().filter_map(|part| part.file.as_ref()).chain(manifests) {
        let Some(id) = repo.files.open(path) else { return Some(None) };
        let text = repo.files.text(id);
        if text.starts_with("version https://git-lfs") || text.starts_with("\0GITCRYPT") {
            return Some(None);
        }
        let first_problem = |placeholders| {
            let mut problems = yaml::parse(id, text, placeholders).into_iter().flat_map(|document| document.problems);
            problems.find(yaml::Problem::stops_tools)
        };
        if first_problem(Placeholders::Literal).is_none() && !text.contains("{{") {
            continue;
        }
        let Some(problem) = first_problem(Placeholders::Unknown) else {
            let is_template =
                yaml::parse(id, text, Placeholders::Literal).iter().any(|document| document.root.is_none());
            if is_template {
                return Some(None);
            }
            continue;
        };
        let is_syntax = matches!(problem.kind, yaml::ProblemKind::Syntax(_));
        let is_reported = repo.files.content_of(path, |content| !content.findings.findings.is_empty()) == Some(true);
        if is_reported && is_syntax {
            return Some(Some(Cause::Reported));
        }
        let finding = match is_syntax {
            true => SYNTAX.at(problem.span, format!("kustomize cannot read this file: {problem}")),
            false => RENDER_FAILURE.at(problem.span, format!("kustomize refuses this file: {problem}")),
        };
        return Some(Some(Cause::fault(finding.help(problem.help.unwrap_or("correct the YAML here")))));
    }
    None
}

fn missing(reference: &Reference, repo: &Repo) -> Option<Cause> {
    let (path, written) = (&reference.path, text::excerpt(&reference.written));
    let host = repo.files.host();
    let lacks_kustomization =
        reference.referent == Referent::Folder && crate::load::discover::kustomization_in(path, host).is_none();
    if reference.referent != Referent::Missing && !lacks_kustomization || reference.used_as == Use::Secret {
        return None;
    }
    let outside = |why: &str| Some(Cause::Outside(SkipKind::Unrendered, format!("`{written}` {why}")));
    if placeholder::contains(&reference.written) {
        return outside("has a placeholder");
    }
    let is_made_from = |other: &PathBuf| {
        is_template(other)
            && other.file_stem().is_some_and(|stem| Some(stem) == path.file_name() || Some(stem) == path.file_stem())
    };
    if host.children(parent(path)).iter().any(is_made_from) {
        return outside("is made from the template beside it");
    }
    let nearest = path.ancestors().find(|folder| host.is_dir(folder))?;
    if host.is_empty_dir(nearest) {
        return outside("is in an empty folder, as a submodule that is not checked out is");
    }
    if let Some(root) = repo.files.path_of(reference.span).and_then(|file| host.repository_root(file)) {
        let repository = Repository::at(root, &repo.files.request.host);
        if !path.starts_with(root) {
            return outside("is in another repo");
        }
        if repository.ignores(path) {
            return outside("is ignored by git, so something else must write it first");
        }
        if repository.left_out().is_ok_and(|files| files.iter().any(|file| file.starts_with(path))) {
            return outside("is not in this sparse checkout");
        }
    }
    let fault = if lacks_kustomization { "has no kustomization.yaml" } else { "does not exist" };
    let message = format!("kustomize refuses this overlay, so none of it is deployed: `{written}` {fault}");
    let meant = reference.meant(host);
    Some(Cause::fault(
        RENDER_FAILURE
            .at(reference.span, message)
            .help("correct the path, or remove it")
            .mention(meant.as_deref().map(file_name)),
    ))
}

fn holds_template(node: &Node) -> bool {
    node.as_str().is_some_and(|text| text.contains("{{")) || node.children().any(holds_template)
}

/// Kustomize wraps its error once for each folder on the way down. The last part says what is wrong.
fn gist(said: &str) -> String {
    static WRAPPER: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"^.*(?:accumulation of path|accumulating resources from|accumulating resources|accumulating components) ?(?:'[^']*')?: "?"#).ok()
    });
    let last = WRAPPER.as_ref().map_or(said.into(), |wrapper| wrapper.replace(said, ""));
    // What follows a brace is a dump of the object or the patch, which may hold a secret.
    let words = last.split(['{']).next().unwrap_or_default().trim_end_matches([' ', '"', ':']);
    words[..words.floor_char_boundary(300)].to_owned()
}

/// The line that kustomize's words point to, or else the top of the overlay.
fn place_of(said: &str, overlay: &Overlay, repo: &Repo) -> Span {
    fn key_named(node: &Node, said: &str) -> Option<Span> {
        let blamed = node.entries().find(|entry| said.contains(&format!("unknown field \"{}\"", entry.key)));
        blamed.map(|entry| entry.key_span).or_else(|| node.children().find_map(|child| key_named(child, said)))
    }
    let roots = || overlay.all.iter().map(|part| &part.root);
    let patches = || roots().flat_map(|root| super::origin::PATCH_LISTS.iter().flat_map(|list| root.items_at(list)));
    let in_patch = |patch: &Node| {
        let part = overlay.all.iter().find(|part| part.root.span.file == patch.span.file).unwrap_or(&overlay.top);
        let is_quoted =
            |text: &&Node| text.as_str().and_then(|text| text.lines().next()).is_some_and(|line| said.contains(line));
        let unparsable = patch.get("patch").filter(|text| said.contains("unable to parse") && is_quoted(text));
        let trees = super::origin::trees_of(patch, &part.folder, repo);
        unparsable.map(|text| text.span).or_else(|| trees.iter().find_map(|tree| culprit_in(tree, said)))
    };
    let named_last = || {
        let mentioned = overlay.references().filter(|reference| reference.referent != Referent::Remote);
        let at =
            |reference: &Reference| said.rfind(&format!("'{}'", reference.written)).or(said.rfind(&reference.written));
        mentioned.filter_map(|reference| Some((at(reference)?, reference.span))).max_by_key(|(at, _)| *at)
    };
    let first_key = overlay.top.root.entries().next().map_or(overlay.top.root.span, |entry| entry.key_span);
    roots()
        .find_map(|root| key_named(root, said))
        .or_else(|| patches().find_map(in_patch))
        .or_else(|| named_last().map(|(_, span)| span))
        .unwrap_or(first_key)
}

/// The operation whose path is blamed, or the name of a patch that fits no object.
fn culprit_in(patch: &Node, said: &str) -> Option<Span> {
    let mut paths = patch.items().iter().filter_map(|operation| operation.str_at("path"));
    let is_blamed = |path: &str| said.split([' ', '"', '\'']).any(|word| word.trim_end_matches(':') == path);
    if let Some(path) = paths.find(|path| is_blamed(path.value)) {
        return Some(path.span);
    }
    let (kind, name) = (patch.str_at("kind")?, patch.str_at("metadata.name")?);
    (said.contains("patch") && said.contains(kind.value) && said.contains(&format!("/{}.", name.value)))
        .then_some(name.span)
}
