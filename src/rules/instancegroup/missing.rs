//! The fields that instance-manager requires and its CRD does not, because the ConfigMap may supply them.

use crate::base::{suggest, text};
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::rules::group_examples::{group, image_config};
use crate::simulate::instance_manager::{Config, Effective, Governance, IMAGE, Match, Source};
use crate::yaml::Node;

rules! {
    /// A field that instance-manager requires is set neither by the group nor by the defaults.
    ///
    /// The group is admitted and never gets an Auto Scaling group. Without the `instance-manager` ConfigMap among
    /// the inputs this is a note, since the cluster's may supply the field.
    MISSING_FIELD = "instancegroup/missing-field", Error, Runtime, nature: Suffers(MissingField),
    bad: concat!(image_config!(), group!("")),
    good: concat!(image_config!(), group!("", "instanceType: m6i.large"));
}

pub(super) fn check(group: &Effective) -> Vec<Finding> {
    let paths = group.group().missing_fields();
    let object = group.object;
    let at = |path: &str, message: String| {
        let mut parents = path.rmatch_indices('.').filter_map(|(end, _)| object.root.entry_at(&path[..end]));
        let span =
            object.root.entry_at(path).or_else(|| parents.next()).map_or(object.name_span(), |entry| entry.key_span);
        MISSING_FIELD.at(span, message)
    };
    let lacks = |path: &str| at(path, format!("{object} has no `{path}`, so instance-manager refuses it"));
    match (group.governance, paths.first()) {
        (Governance::InDoubt, _) | (_, None) => Vec::new(),
        (Governance::NoConfig, Some(first)) => {
            let names = text::code_list(paths.iter().filter_map(|path| path.rsplit('.').next()), "and");
            let message = format!(
                "{object} relies on the instance-manager ConfigMap for {names}, and the ConfigMap is not among the inputs"
            );
            vec![at(first, message).severity(Severity::Note).help("lint the ConfigMap together with the groups")]
        }
        (Governance::Excluded, _) => {
            let help = "set it on the group: its namespace is excluded from the ConfigMap's defaults";
            paths
                .iter()
                .map(|path| {
                    lacks(path).related(object.name_span(), "the group").help(help).rests_on(Evidence::SameCluster)
                })
                .collect()
        }
        (Governance::Managed(config), _) => {
            // A conditional that blanks the image has a finding of its own.
            let blanked = |path: &str| {
                path == IMAGE
                    && group.sourced.at(path).is_some_and(|image| matches!(image.source, Source::Conditional(_)))
            };
            paths
                .iter()
                .filter(|path| !blanked(path))
                .map(|path| trace(lacks(path), group, config, path).rests_on(Evidence::SameCluster))
                .collect()
        }
    }
}

/// Shows why the ConfigMap did not supply the field.
fn trace(finding: Finding, group: &Effective, config: &Config, path: &str) -> Finding {
    let matching = group.matching().filter(|(.., matched)| *matched == Match::Yes);
    let offers: Vec<_> =
        config.defaults.iter().chain(matching.filter_map(|(_, entry, _)| entry.defaults.as_ref())).collect();
    let (parent, field) = path.rsplit_once('.').unwrap_or_default();
    let mut siblings = offers.iter().filter_map(|offer| offer.at(parent)).flat_map(Node::entries);
    let mut finding = finding.related(group.object.name_span(), "the group");
    if let Some(slip) = siblings.find(|entry| suggest::nearest(&entry.key, [field]).is_some()) {
        finding = finding.related(slip.key_span, "this looks like a misspelling of it");
    }
    if let Some(slip) = config.boundaries.iter().find(|boundary| suggest::within(&boundary.path, [path], 2).is_some()) {
        finding = finding.related(slip.span, "this looks like a misspelling of its path");
    }
    match (config.boundary_over(path), offers.iter().rev().find_map(|offer| offer.entry_at(path))) {
        (None, Some(default)) => finding
            .related(default.key_span, "this default is ignored, because no boundary lists its path")
            .help(format!("add `{path}` to `boundaries`")),
        (None, None) => finding.help("set it on the group, or give it a default and a boundary in the ConfigMap"),
        (Some(_), Some(default)) => {
            finding.related(default.key_span, "the default is blank").help("give the default a value")
        }
        (Some(boundary), None) => finding
            .related(
                boundary.span,
                format!("the path is under `{}`, and no default applies to this group", boundary.sharing),
            )
            .help("give it a global default, or a conditional that matches the group"),
    }
}
