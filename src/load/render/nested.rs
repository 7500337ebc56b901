//! Whole manifests among the values of something that is not in the repo, such as a chart that applies them as they are.

use super::{Built, Repo};
use crate::diagnostic::SkipKind;
use crate::load::discover::{completed, manifests_in};
use crate::load::eval::Traces;
use crate::load::guess::sniff;
use crate::yaml::{Node, Placeholders};

pub fn build(values: &Node, traces: &Traces, repo: &Repo) -> Built {
    let (mut built, mut manifests) = (Built::default(), Vec::new());
    manifests_in(values, &mut manifests);
    for manifest in manifests {
        match manifest.written() {
            None => built.append(Built::of_tree(completed(manifest), repo)),
            Some(text) if is_manifest(text) => {
                built.append(Built::of_traced(&traces.of(manifest), manifest.span, repo))
            }
            Some(_) => built.append(within_text(manifest, traces, repo)),
        }
    }
    built
}

fn is_manifest(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', '-']));
    first.is_some_and(|line| line.trim_start_matches(['{', '"']).starts_with(['a', 'k', 'm']) && line.contains(':'))
        && sniff::top_level(&text.replace('"', ""), "apiVersion").is_some()
}

/// The text may be a values file of its own, or something that is not YAML at all, such as a command.
fn within_text(text: &Node, traces: &Traces, repo: &Repo) -> Built {
    let mut built = Built::default();
    let roots = traces.documents(text, Placeholders::Unknown).into_iter().filter_map(|document| document.root);
    for root in roots.filter(|root| root.is_map() || root.is_list()) {
        built.append(build(&root, traces, repo));
    }
    if built.content.objects.is_empty() && !built.content.incomplete {
        let reason = "a manifest inside this text is not checked; pipe the rendered objects to `lint -`";
        built.content.give_up(SkipKind::Unsupported.at(traces.sources, text.span, reason));
    }
    built
}
