//! A plan in words, grouped for a reviewer. The terminal and the comment both show this.

use std::collections::{BTreeMap, BTreeSet};

use super::edits::{Edit, edits, of_surroundings, place};
use super::verdict::verdict;
use crate::base::text;
use crate::commands::diff::Plan;
use crate::commands::diff::change::Action;
use crate::commands::diff::upgrades::Step;
use crate::commands::diff::workloads::Landing;
use crate::commands::wording;
use crate::diagnostic::finding::Skip;
use crate::report::Report;
use crate::simulate::drift::fields::in_words;
use crate::simulate::pack::Figures;
use crate::yaml::Text;

pub(super) struct Outline<'p> {
    pub verdict: String,
    /// The counts of objects, unless there are none.
    pub tally: Option<String>,
    pub uncompared: Vec<String>,
    /// The steps of each upgrade, under its title.
    pub upgrades: Vec<(String, Vec<String>)>,
    pub blockers: Vec<String>,
    pub edits: Vec<Edit>,
    /// Those that lose their place come first.
    pub moves: Vec<String>,
    /// A table with its headings, unless it has no rows.
    pub forecast: Vec<Vec<String>>,
    pub skips: Vec<String>,
    /// One line for the skips that the change has nothing to do with.
    pub standing: Option<String>,
    /// What was skipped may hide changes, so it is news too.
    pub is_partial: bool,
    /// Every cluster that something changes in.
    pub clusters: BTreeSet<&'p str>,
}

impl<'p> Outline<'p> {
    pub fn new(plan: &'p Plan, report: &Report) -> Self {
        let of_changes = plan.changes.iter().map(|change| change.scope.as_str());
        let of_workloads = plan
            .moves
            .iter()
            .map(|entry| entry.scope.as_str())
            .chain(plan.capacity.iter().map(|entry| entry.scope.as_str()));
        let around = plan
            .surroundings
            .iter()
            .map(|it| it.scope.as_str())
            .chain(plan.upgrades.iter().map(|it| it.scope.as_str()));
        let clusters = of_changes.chain(of_workloads).chain(around).filter(|name| !name.is_empty()).collect();
        let (standing, skips): (Vec<_>, Vec<_>) =
            report.summed_up_skips().into_iter().partition(|skip| plan.standing.has(skip));
        let standing = standing.iter().filter(|skip| !skip.is_switched_off).count();
        let mut outline = Self {
            verdict: verdict(plan, report),
            tally: tally(plan),
            blockers: blockers(plan, &clusters),
            edits: all_edits(plan, &clusters),
            uncompared: uncompared(plan),
            upgrades: plan.with_switched_on().flat_map(|it| upgrades(it, &clusters)).collect(),
            moves: moves(plan, &clusters),
            forecast: forecast(plan, &clusters),
            skips: unlisted(&skips, plan),
            standing: (standing > 0).then(|| {
                format!(
                    "`lint` lists {} that cannot be read, which this change does not touch.",
                    text::count(standing, "part")
                )
            }),
            is_partial: plan.is_partial,
            clusters,
        };
        for text in outline.texts() {
            // The values of fields are concealed already, but a name can come from a Secret too.
            if plan.concealer.knows_secrets() {
                *text = plan.concealer.text(text);
            }
            if text.contains("${") {
                *text = in_words(text);
            }
        }
        outline
    }

    fn texts(&mut self) -> Vec<&mut String> {
        let mut texts = vec![&mut self.verdict];
        texts.extend(
            [&mut self.uncompared, &mut self.blockers, &mut self.moves, &mut self.skips]
                .into_iter()
                .chain(&mut self.forecast)
                .flatten(),
        );
        for Edit { title, effect, lines, details, .. } in &mut self.edits {
            texts.extend([title, effect]);
            texts.extend(lines.iter_mut().map(|(_, line)| line).chain(details.iter_mut().map(|(_, detail)| detail)));
        }
        texts
    }

    /// The clusters by name, where the rest of the plan only counts them.
    pub fn cluster_names(&self) -> Option<String> {
        (self.clusters.len() > 3).then(|| Vec::from_iter(self.clusters.iter().copied()).join(", "))
    }
}

fn all_edits(plan: &Plan, clusters: &BTreeSet<&str>) -> Vec<Edit> {
    let mut all = edits(&plan.changes, clusters);
    if let Some(on) = &plan.switched_on {
        let of_changes = on.changes.iter().map(|change| change.scope.as_str());
        let clusters = of_changes.chain(on.surroundings.iter().map(|it| it.scope.as_str())).collect();
        let once_on = |edit: Edit| Edit { effect: format!("where it is switched on, {}", edit.effect), ..edit };
        all.extend(all_edits(on, &clusters).into_iter().map(once_on));
    }
    all.extend(of_surroundings(&plan.surroundings, clusters));
    all
}

/// The skips that are not told as a change that was not followed, each once.
fn unlisted(skips: &[Skip], plan: &Plan) -> Vec<String> {
    let is_listed = |skip: &&Skip| plan.uncompared.iter().any(|it| it.file == skip.file && it.reason == skip.reason);
    let mut lines: Vec<_> =
        skips.iter().filter(|it| !is_listed(it)).map(|it| format!("{}: {}", it.file, it.reason)).collect();
    lines.dedup();
    lines
}

fn tally(plan: &Plan) -> Option<String> {
    let count = |action| {
        let changes = plan.changes.iter().filter(|change| change.action == action);
        let edited = changes.filter(|change| action != Action::Update || !change.fields.is_empty());
        edited.map(|change| &change.key).collect::<BTreeSet<_>>().len()
    };
    let [create, update, delete] = [Action::Create, Action::Update, Action::Delete].map(count);
    (create + update + delete > 0)
        .then(|| format!("Against {}: {create} to create, {update} to update, {delete} to delete.", plan.against))
}

/// ` in prod`, or nothing where the plan is about one cluster.
fn within(some: &BTreeSet<&str>, all: &BTreeSet<&str>) -> String {
    if all.len() <= 1 { String::new() } else { format!(" in {}", wording::clusters(some, all)) }
}

fn qualified(kind: &str, namespace: Option<&Text>, name: &str) -> String {
    namespace.map_or(format!("{kind} {name}"), |namespace| format!("{kind} {namespace}/{name}"))
}

fn uncompared(plan: &Plan) -> Vec<String> {
    let mut files_by_reason = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in &plan.uncompared {
        files_by_reason.entry(&entry.reason).or_default().insert(&entry.file);
    }
    let lines = files_by_reason.into_iter().map(|(reason, files)| format!("{}: {reason}", text::list(files, "and")));
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}

fn upgrades(plan: &Plan, all: &BTreeSet<&str>) -> Vec<(String, Vec<String>)> {
    let mut reach = BTreeMap::<_, BTreeSet<&str>>::new();
    for upgrade in &plan.upgrades {
        let line = |step: &Step| {
            let at = step.file.as_ref().zip(step.line).map(|(file, line)| format!(" ({file}:{line})"));
            format!("{}: {}{}", step.release, step.text, at.unwrap_or_default())
        };
        let steps: Vec<_> = upgrade.steps.iter().filter(|step| !step.is_finding).map(line).collect();
        reach.entry((upgrade.component, &upgrade.from, &upgrade.to, steps)).or_default().insert(&upgrade.scope);
    }
    let titled = |((component, from, to, steps), clusters)| {
        (format!("{component} {from} -> {to}{}", place(&clusters, all)), steps)
    };
    reach.into_iter().map(titled).collect()
}

fn blockers(plan: &Plan, all: &BTreeSet<&str>) -> Vec<String> {
    let mut reach = BTreeMap::<_, (BTreeSet<_>, BTreeSet<_>)>::new();
    for change in &plan.changes {
        for blocker in &change.blocked_by {
            let (pools, clusters) = reach.entry((blocker.forced_after.is_some(), blocker)).or_default();
            pools.insert(&change.name);
            clusters.insert(change.scope.as_str());
        }
    }
    let mut lines = Vec::new();
    for ((_, blocker), (pools, clusters)) in reach {
        let who = qualified(&blocker.kind, blocker.namespace.as_ref(), &blocker.name);
        let nodes = format!("nodes of {}{}", text::list(pools, "and"), within(&clusters, all));
        lines.push(match &blocker.forced_after {
            Some(period) => {
                format!("{who} {}. On {nodes}, `terminationGracePeriod` ends the wait after {period}.", blocker.reason)
            }
            None if blocker.protects_pods => {
                format!("{who} {}. It holds {nodes}, and no `terminationGracePeriod` ends the wait.", blocker.reason)
            }
            None => format!("{who} {}. It holds {nodes}.", blocker.reason),
        });
    }
    lines
}

fn moves(plan: &Plan, all: &BTreeSet<&str>) -> Vec<String> {
    let mut clusters_of = BTreeMap::<_, BTreeSet<_>>::new();
    // Another type in the same pool shows in the forecast.
    let pool = |landing: &Option<Landing>| landing.as_ref().map(|landing| landing.node_pool.clone());
    for moved in plan.moves.iter().filter(|moved| pool(&moved.from) != pool(&moved.to)) {
        let workload = (&moved.name, &moved.kind, &moved.namespace);
        clusters_of.entry(((&moved.to, &moved.from), workload)).or_default().insert(moved.scope.as_str());
    }
    let mut workloads_of = BTreeMap::<_, Vec<_>>::new();
    for ((way, (name, kind, namespace)), clusters) in clusters_of {
        workloads_of.entry((way, clusters)).or_default().push(qualified(kind, namespace.as_ref(), name));
    }
    let place = |place: &Option<Landing>| match place {
        Some(Landing { node_pool, instance_type: Some(instance) }) => format!("{node_pool} ({instance})"),
        Some(Landing { node_pool, .. }) => node_pool.to_string(),
        None => "no pool".to_owned(),
    };
    let mut lines = Vec::new();
    for (((to, from), clusters), workloads) in workloads_of {
        lines.push(format!(
            "{} -> {}{}: {}",
            place(from),
            place(to),
            within(&clusters, all),
            text::list(workloads, "and")
        ));
    }
    lines
}

fn forecast(plan: &Plan, all: &BTreeSet<&str>) -> Vec<Vec<String>> {
    let mut clusters_of = BTreeMap::<_, BTreeSet<_>>::new();
    for capacity in &plan.capacity {
        let cell = |show: fn(&Figures) -> String| match [show(&capacity.before), show(&capacity.after)] {
            [before, after] if before == after => before,
            [before, after] => format!("{before} -> {after}"),
        };
        let row = vec![
            capacity.node_pool.to_string(),
            cell(wording::nodes),
            cell(|figures| figures.usd_per_hour.map_or("?".into(), |price| format!("{price:.2}"))),
            cell(|figures| wording::dollars(figures.usd_per_month())),
            cell(|figures| figures.pending_pods.to_string()),
        ];
        let is_harmless = capacity.after.pending_pods <= capacity.before.pending_pods;
        clusters_of.entry((is_harmless, row)).or_default().insert(capacity.scope.as_str());
    }
    if clusters_of.is_empty() {
        return Vec::new();
    }
    let mut rows = vec![["Pool", "Nodes", "USD an hour", "USD a month", "Pending pods"].map(String::from).to_vec()];
    rows[0].extend((!all.is_empty()).then(|| if all.len() > 1 { "In each of" } else { "In" }.to_owned()));
    for ((_, mut row), clusters) in clusters_of {
        row.extend((!all.is_empty()).then(|| wording::clusters(&clusters, all)));
        rows.push(row);
    }
    rows
}
