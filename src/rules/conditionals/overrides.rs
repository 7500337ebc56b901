//! Values that are written, and always lose to another.

use std::ops::Range;

use super::boundaries::{Setting, settings};
use crate::base::source::Span;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::rules;
use crate::k8s::selector::Selector;
use crate::rules::group_examples::{conditional, group, image_config};
use crate::simulate::instance_manager::{Config, Effective, Sharing, Source};
use crate::yaml::Node;

rules! {
    /// A conditional's value never takes effect, because another wins for every group that it matches.
    ///
    /// Under `restricted` and `shared.replace` the last matching conditional wins, so the narrower one goes last.
    /// Under `shared.merge` and `shared.mergeOverride` a conditional cannot change a single value that the global
    /// defaults set.
    OVERRIDDEN = "conditionals/overridden", Warning, Runtime,
    bad: image_config!("conditionals": [
        conditional!("example.com/gpu, example.com/fips", "image: ami-0f195"), conditional!("example.com/gpu", "image: ami-0c0da")
    ]),
    good: image_config!("conditionals": [
        conditional!("example.com/gpu", "image: ami-0c0da"), conditional!("example.com/gpu, example.com/fips", "image: ami-0f195")
    ]);

    /// A group sets a field that the ConfigMap restricts, so its value is dropped.
    DISCARDED_VALUE = "conditionals/discarded-value", Warning, Runtime,
    bad: concat!(image_config!(), group!("", "instanceType: m6i.large", "image: ami-0c0da")),
    good: concat!(image_config!(), group!("", "instanceType: m6i.large"));
}

pub(super) fn check_group(group: &Effective, out: &mut Findings) {
    let Some(config) = group.config() else { return };
    let restricted = || config.boundaries.iter().filter(|boundary| boundary.sharing == Sharing::Restricted);
    for boundary in restricted() {
        let path = boundary.path.as_str();
        let (Some(written), Some(winner)) = (group.own_value(boundary), group.sourced.at(path)) else { continue };
        let outermost = restricted().filter(|other| other.covers(path)).min_by_key(|other| other.path.len());
        if outermost.is_none_or(|other| other.span != boundary.span) {
            continue;
        }
        let Some(entry) = group.object.root.entry_at(path) else { continue };
        let kept = winner.to_node();
        if written.same_value(&kept) || !kept.is_null() && written.is_unknown() {
            continue;
        }
        let outcome = if kept.is_null() {
            "and leaves the field unset".into()
        } else {
            format!("and uses the value from {}", winner.source)
        };
        let mut finding = DISCARDED_VALUE
            .at(
                entry.key_span,
                format!(
                    "the ConfigMap restricts `{path}`, so instance-manager drops this value of {} {outcome}",
                    group.object
                ),
            )
            .related(boundary.span, "restricted here")
            .help("remove it, or move the path to `shared.replace` to let groups choose");
        if winner.source != Source::Boundary {
            finding = finding.related(winner.span, "the value that is used");
        }
        out.add(group.object, finding.rests_on(Evidence::SameCluster));
    }
}

pub(super) fn check(config: &Config, out: &mut Findings) {
    if !config.is_usable() {
        return;
    }
    for (index, conditional) in config.conditionals.iter().enumerate() {
        for setting in settings(config, conditional.defaults.as_ref()) {
            let Some((winner, why, help)) = always_wins(config, index, &setting) else { continue };
            let message = format!("this value of `{}` never takes effect: {why}", setting.path);
            let finding = OVERRIDDEN.at(setting.key_span, message).related(conditional.span, "this conditional");
            out.add(config.object, finding.related(winner, "this wins").help(help));
        }
    }
}

/// What beats the setting for every group, why, and the way out.
fn always_wins(config: &Config, index: usize, setting: &Setting) -> Option<(Span, String, &'static str)> {
    let (sharing, path) = (setting.boundary?.sharing, setting.path.as_str());
    let (earlier, later) = (0..index, index + 1..config.conditionals.len());
    let differs =
        |other: &Node| !other.same_value(setting.value) && (sharing == Sharing::Restricted || !other.is_null());
    let covering = |others: Range<usize>| {
        let selector = config.conditionals[index].selector.as_ref();
        let cases = selector.filter(|selector| selector.contradicted_key().is_none())?.cases();
        let covers = |case: &Selector| {
            let positions = config.index.candidates_around(case).into_iter().filter(|other| others.contains(other));
            positions.map(|other| &config.conditionals[other]).find(|rival| {
                rival.value(path).is_some_and(differs) && rival.selector.as_ref().is_some_and(|wide| case.implies(wide))
            })
        };
        cases.iter().map(covers).collect::<Option<Vec<_>>>()?.first().map(|rival| rival.span)
    };
    let case_help = "move the narrower conditional after the wider one";
    match sharing {
        Sharing::Restricted | Sharing::Replace => Some((
            covering(later)?,
            "every group that this conditional matches also matches a later one, and the last one wins".into(),
            case_help,
        )),
        _ if setting.value.scalar_text().is_some() && setting.boundary?.path == path => {
            let winner = config
                .default(path)
                .filter(|global| differs(global))
                .map(|global| global.span)
                .or_else(|| covering(earlier))?;
            let why = format!(
                "under `{sharing}`, instance-manager keeps the first value of a field that is not a list or a map"
            );
            Some((winner, why, "list the path under `shared.replace` or `restricted`"))
        }
        _ => None,
    }
}
