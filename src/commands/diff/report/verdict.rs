//! The few sentences that a plan opens with, the worst news first.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::edits::place;
use crate::base::text::{self, count};
use crate::commands::diff::Plan;
use crate::commands::diff::change::{Action, Change};
use crate::commands::diff::surroundings::Subject;
use crate::commands::diff::workloads::Capacity;
use crate::commands::wording;
use crate::diagnostic::rule::{Nature, Severity, Stage};
use crate::k8s::object::Kind;
use crate::report::Report;
use crate::simulate::drift::Replaces;

pub(super) fn verdict(plan: &Plan, report: &Report) -> String {
    let unread = report.skips.iter().filter(|skip| !skip.is_placeholder() && !plan.standing.has(skip)).count();
    let is_same = !plan.differs() && plan.vanished.is_empty() && plan.moves.is_empty() && plan.capacity.is_empty();
    let is_same_around = plan.uncompared.is_empty() && plan.switched_on.is_none() && plan.mended.is_empty();
    if is_same && is_same_around && report.findings.is_empty() {
        return match report.skips.iter().all(|skip| plan.standing.has(skip)) && !plan.is_partial {
            true if plan.templates.is_empty() => format!("No changes against {}.", plan.against),
            true => format!(
                "No changes against {} with the repo's values. With others, the edit to {} may replace nodes.",
                plan.against,
                named(plan.templates.iter(), "template")
            ),
            false => format!("Not everything could be compared with {}; the rest is the same.", plan.against),
        };
    }
    let mut news = Vec::new();
    if report.summary.errors > 0 {
        let is_refused = report.findings.iter().any(|it| it.severity == Severity::Error && it.stage == Stage::Apply);
        let errors = count(report.summary.errors, "error");
        news.push(if is_refused {
            format!("It cannot be applied: it has {errors}.")
        } else {
            format!("It brings {errors}.")
        });
    }
    let idle: BTreeSet<_> =
        plan.changes.iter().filter(|change| change.launches_nothing()).map(|change| &change.name).collect();
    if !idle.is_empty() {
        news.push(format!("It leaves {} unable to launch a node.", named(idle.iter(), "pool")));
    }
    news.extend(vanished(plan));
    news.extend(lost_classes(plan));
    let lost: BTreeSet<_> = plan
        .moves
        .iter()
        .filter(|moved| moved.to.is_none())
        .map(|moved| (&moved.kind, &moved.namespace, &moved.name))
        .collect();
    if !lost.is_empty() {
        let workloads = named(lost.iter().map(|(_, _, name)| name), "workload");
        news.push(format!("It leaves {workloads} with no pool."));
    }
    let losses = report.findings.iter().filter(|finding| finding.rule.nature == Nature::Loss);
    let (objects, releases): (Vec<_>, Vec<_>) =
        losses.map(|finding| finding.object.as_ref()).partition(Option::is_some);
    let daemons: BTreeSet<_> =
        objects.into_iter().flatten().filter(|id| Kind::of(id.group(), &id.kind) == Kind::DaemonSet).collect();
    if !daemons.is_empty() {
        news.push(format!("It takes {} off every pool.", named(daemons.iter().map(|id| &id.name), "DaemonSet")));
    }
    if !releases.is_empty() {
        news.push(format!("It leaves {} of a chart with no pool.", count(releases.len(), "selector")));
    }
    let pending: u64 = plan
        .capacity
        .iter()
        .map(|capacity| capacity.after.pending_pods.saturating_sub(capacity.before.pending_pods))
        .sum();
    if pending > 0 {
        news.push(format!("It leaves {} Pending.", wording::count(pending, "more pod")));
    }
    news.extend(controllers(plan));
    news.extend(upgrades(plan));
    let is_only_off = is_same && plan.switched_on.is_some() && plan.uncompared.is_empty();
    if !is_only_off && (plan.vanished.is_empty() || plan.may_replace()) {
        news.push(nodes(plan));
    }
    if !plan.mended.is_empty() {
        let objects = named(plan.mended.iter(), "object");
        news.push(format!(
            "It mends {objects}, which the API server refused, so earlier edits may take effect with it."
        ));
    }
    if !plan.forgotten.is_empty() {
        news.push(format!("Terraform lets go of {} and destroys nothing.", text::list(&plan.forgotten, "and")));
    }
    let unfollowed: BTreeSet<_> = plan.uncompared.iter().map(|entry| &entry.file).collect();
    if !unfollowed.is_empty() {
        news.push(format!("The change to {} could not be followed.", named(unfollowed.iter(), "file")));
    }
    news.extend(blockers(plan));
    news.extend(around(plan));
    if plan.changes.iter().any(|change| !change.pace_before.is_empty()) {
        news.push("It changes how fast nodes are replaced.".into());
    }
    // Pods that run nowhere cost nothing, which is no saving.
    if lost.is_empty() && pending == 0 {
        news.extend(cost(plan));
    }
    if unread > 0 && plan.vanished.is_empty() && plan.uncompared.is_empty() {
        news.push(format!("{} could not be compared.", count(unread, "part")));
    }
    // It comes last, since all that follows it would be read as being about what is off.
    news.extend(plan.switched_on.as_deref().map(|on| once_on(on, is_only_off)));
    news.join(" ")
}

fn once_on(on: &Plan, is_all: bool) -> String {
    let start = if is_all { "It changes only" } else { "It also changes" };
    let mut news = [controllers(on), upgrades(on), vec![nodes(on)], Vec::from_iter(around(on))].concat().join(" ");
    news.replace_range(..1, "i");
    format!("{start} what the repo leaves switched off. Where that is on, {news}")
}

fn controllers(plan: &Plan) -> Vec<String> {
    let sentence = |(action, verb)| {
        let whole = plan.surroundings.iter().filter(|it| it.kind == Subject::Controller && it.action == action);
        let scopes: BTreeSet<_> = whole.map(|it| it.scope.as_str()).collect();
        (!scopes.is_empty()).then(|| format!("It {verb} a release of Karpenter{}.", place(&scopes, &scopes)))
    };
    [(Action::Delete, "removes"), (Action::Create, "adds")].into_iter().filter_map(sentence).collect()
}

fn around(plan: &Plan) -> Option<String> {
    let edits = plan.surroundings.iter().filter(|it| it.kind != Subject::Controller || it.action == Action::Update);
    let (blocks, others): (Vec<_>, Vec<_>) = edits.partition(|it| it.kind == Subject::Terraform);
    let mut names = Vec::from_iter(BTreeSet::from_iter(others.iter().map(|it| format!("{}/{}", it.kind, it.name))));
    let blocks: BTreeSet<_> = blocks.iter().map(|block| &block.name).collect();
    names.extend((!blocks.is_empty()).then(|| named(blocks.iter(), "Terraform block")));
    (!names.is_empty()).then(|| format!("It changes {}, which the nodes depend on.", text::list(names, "and")))
}

/// One by its name, and several by their number.
fn named(mut names: impl ExactSizeIterator<Item = impl Display>, noun: &str) -> String {
    match (names.len(), names.next()) {
        (1, Some(name)) => format!("the {noun} {name}"),
        (number, _) => count(number, noun),
    }
}

/// ` in prod`, or nothing where the clusters have no names.
fn within<'c>(changes: impl IntoIterator<Item = &'c Change>) -> String {
    let scopes = changes.into_iter().map(|change| change.scope.as_str());
    let clusters: BTreeSet<_> = scopes.filter(|name| !name.is_empty()).collect();
    if clusters.is_empty() { String::new() } else { format!(" in {}", wording::clusters(&clusters, &clusters)) }
}

/// The pools and the instance groups among some changes, if there are any.
fn owners_of_nodes(changes: &[&Change]) -> Option<String> {
    let keys = |is_wanted: fn(Kind) -> bool| -> BTreeSet<_> {
        changes.iter().filter(|change| is_wanted(change.role)).map(|change| &change.key).collect()
    };
    let mut kinds = Vec::new();
    for (noun, keys) in [("pool", keys(Kind::is_pool)), ("instance group", keys(|kind| kind == Kind::InstanceGroup))] {
        if !keys.is_empty() {
            kinds.push(named(keys.iter().map(|(_, _, name)| name), noun));
        }
    }
    (!kinds.is_empty()).then(|| text::list(kinds, "and"))
}

fn upgrades(plan: &Plan) -> Vec<String> {
    let mut versions = BTreeMap::<_, (BTreeSet<_>, BTreeSet<_>)>::new();
    for upgrade in &plan.upgrades {
        let (from, to) = versions.entry(upgrade.component).or_default();
        from.insert(&upgrade.from);
        to.insert(&upgrade.to);
    }
    let sentence = |(component, (from, to))| {
        format!("It takes {component} from {} to {}.", text::list(from, "and"), text::list(to, "and"))
    };
    versions.into_iter().map(sentence).collect()
}

fn vanished(plan: &Plan) -> Option<String> {
    if plan.vanished.is_empty() {
        return None;
    }
    let what = match owners_of_nodes(&Vec::from_iter(&plan.vanished)) {
        Some(owners) => format!("the nodes of {owners}"),
        None => count(plan.vanished.len(), "object"),
    };
    let place = within(&plan.vanished);
    Some(format!("It may delete {what}{place}: the manifests are gone, or in a part that could not be read."))
}

fn lost_classes(plan: &Plan) -> Vec<String> {
    let mut news = Vec::new();
    let deleted = plan.changes.iter().filter(|change| change.action == Action::Delete);
    let classless: BTreeSet<_> = deleted.flat_map(|change| &change.node_pools).collect();
    if !classless.is_empty() {
        news.push(format!("It leaves {} without a node class.", named(classless.iter(), "pool")));
    }
    let astray: BTreeSet<_> =
        plan.changes.iter().filter(|change| change.names_unseen_class).map(|change| &change.name).collect();
    if !astray.is_empty() {
        news.push(format!("It points {} at a node class that was not found.", named(astray.iter(), "pool")));
    }
    news
}

fn blockers(plan: &Plan) -> Option<String> {
    let all = || plan.changes.iter().flat_map(|change| &change.blocked_by);
    let mut by_kind = BTreeMap::<_, BTreeSet<_>>::new();
    for blocker in all() {
        by_kind.entry(&blocker.kind).or_default().insert((&blocker.namespace, &blocker.name));
    }
    if by_kind.is_empty() {
        return plan.are_blockers_unknown.then(|| "What holds that back is unknown.".into());
    }
    let verb = if all().all(|blocker| blocker.forced_after.is_some()) { "delayed" } else { "held back" };
    let kinds = text::list(by_kind.iter().map(|(kind, names)| count(names.len(), kind)), "and");
    Some(format!("That is {verb} by {kinds}."))
}

fn nodes(plan: &Plan) -> String {
    let has_nodes = |change: &&Change| change.role.is_pool() || change.role == Kind::InstanceGroup;
    let owners: Vec<_> = plan.changes.iter().filter(has_nodes).filter(|change| change.may_replace()).collect();
    let (sure, unsure): (Vec<_>, Vec<_>) = owners.into_iter().partition(|change| change.replaces > Replaces::Unknown);
    match (of_owners(&sure), of_owners(&unsure)) {
        (Some(sure), Some(unsure)) => format!("It {sure}, and {unsure}."),
        (Some(only), None) | (None, Some(only)) => format!("It {only}."),
        (None, None) => without_owners(plan),
    }
}

fn without_owners(plan: &Plan) -> String {
    let classes = plan.changes.iter().filter(|change| change.role.is_class() && change.replaces > Replaces::Unknown);
    let classes: BTreeSet<_> = classes.filter(|class| class.may_replace()).map(|class| &class.name).collect();
    if !classes.is_empty() {
        format!("It replaces nodes of any pool that uses {}.", named(classes.iter(), "node class"))
    } else if plan.may_replace() || plan.is_partial || !plan.uncompared.is_empty() {
        "It may replace nodes.".into()
    } else if plan.has_unread_inputs {
        "What could be read replaces no node.".into()
    } else {
        "It replaces no node.".into()
    }
}

/// What happens to the nodes of these pools and groups, to follow "It".
fn of_owners(owners: &[&Change]) -> Option<String> {
    let whose = owners_of_nodes(owners)?;
    let deleted = owners.iter().filter(|change| change.action == Action::Delete).count();
    let is_sure = owners.iter().any(|change| change.replaces > Replaces::Unknown);
    let verb = match deleted {
        0 if is_sure => "replaces",
        0 => "may replace",
        _ if deleted == owners.len() && !is_sure => "may delete",
        _ if deleted == owners.len() => "deletes",
        _ if !is_sure => "may delete or replace",
        _ => "deletes or replaces",
    };
    let counted: usize = owners.iter().map(|change| change.node_claims.len()).sum();
    let nodes = match counted {
        0 => "nodes".to_owned(),
        _ if owners.iter().any(|change| change.node_claims.is_empty()) => {
            format!("at least {}", count(counted, "node"))
        }
        _ => count(counted, "node"),
    };
    Some(format!("{verb} {nodes} of {whose}{}", within(owners.iter().copied())))
}

fn cost(plan: &Plan) -> Option<String> {
    let mut unseen = plan.coverage.iter().filter(|coverage| coverage.charts_not_rendered > 0);
    let is_unseen = unseen.any(|coverage| plan.capacity.iter().any(|capacity| capacity.scope == coverage.scope));
    // Of a spot node without a price only the most is known, and so nothing of the difference to one on demand.
    let is_bounded = |capacity: &Capacity| {
        (capacity.before.is_upper_bound || capacity.after.is_upper_bound)
            && (capacity.before.spot_nodes == 0) != (capacity.after.spot_nodes == 0)
            && capacity.before.nodes.min(capacity.after.nodes) > 0
    };
    if is_unseen || plan.capacity.iter().any(is_bounded) {
        return None;
    }
    let differences =
        plan.capacity.iter().map(|capacity| Some(capacity.after.usd_per_month()? - capacity.before.usd_per_month()?));
    let more: f64 = differences.sum::<Option<f64>>().filter(|more| more.abs() >= 1.0)?;
    Some(format!(
        "The nodes cost about {} USD a month {}.",
        wording::dollars(Some(more)),
        if more > 0.0 { "more" } else { "less" }
    ))
}
