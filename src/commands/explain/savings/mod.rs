//! `--savings`: the edits that lower a pool's cost, and that no rule, policy or other cluster speaks against.

mod patch;

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Selection;
use crate::admission::policy::{Policies, Request};
use crate::base::source::Sources;
use crate::base::text;
use crate::cluster::Snapshot;
use crate::commands::wording;
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::Severity;
use crate::k8s::object::{Kind, Object};
use crate::load::project::Project;
use crate::load::{self, Scope};
use crate::model::Cluster;
use crate::model::running::Part;
use crate::report::Terminal;
use crate::rules;
use crate::simulate::drift::Replaces;
use crate::simulate::pack::HOURS_A_MONTH;
use crate::simulate::savings::{self, Bill, Edit, Saving};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SavingView {
    scope: String,
    node_pool: String,
    edit: String,
    file: String,
    line: usize,
    usd_per_hour: Cost,
    replaces: Replaces,
    risk: Option<String>,
    patch: Option<String>,
}

#[derive(Serialize)]
struct Cost {
    before: f64,
    after: Option<f64>,
}

impl Cost {
    fn saved(&self) -> Option<f64> {
        Some(self.before - self.after?)
    }
}

/// One cluster, with the number of errors and warnings that each rule gives it today.
struct Judge<'a> {
    scope: &'a Scope,
    cluster: Cluster<'a>,
    faults: std::sync::OnceLock<FxHashMap<&'static str, usize>>,
}

/// The largest first.
pub fn find(project: &Project, selection: Option<&Selection>) -> Vec<SavingView> {
    let judges: Vec<_> = project
        .scopes
        .iter()
        .map(|it| Judge { scope: &it.scope, cluster: project.cluster(it), faults: Default::default() })
        .collect();
    let is_wanted = |pool: &Object| selection.map_or(!pool.context, |selection| selection.takes(pool));
    let found: Vec<_> = judges
        .par_iter()
        .enumerate()
        .flat_map_iter(|(position, judge)| {
            savings::find(&judge.cluster, is_wanted).into_iter().map(move |it| (position, it))
        })
        .collect();
    // Rules run in parallel themselves, which must not happen while one of their threads waits for these counts.
    for (position, _) in &found {
        judges[*position].faults();
    }
    let is_sound = |(position, saving): &(usize, Saving)| judges[*position].accepts(&saving.edit, saving.edited);
    let sound: Vec<_> = found.into_par_iter().filter(is_sound).collect();

    let mut approved = FxHashMap::<_, Vec<usize>>::default();
    for (position, saving) in &sound {
        approved.entry(&saving.edit).or_default().push(*position);
    }
    // A patch changes every cluster that is made from the line.
    let is_safe_everywhere = |edit, approving: &Vec<usize>| {
        judges.iter().enumerate().all(|(position, judge)| judge.can_take(edit, approving.contains(&position)))
    };
    let is_safe: FxHashMap<_, _> = approved.iter().map(|(edit, by)| (*edit, is_safe_everywhere(edit, by))).collect();
    let view = |(position, saving): &(usize, Saving)| {
        let (span, sources) = (saving.edit.span(), &project.sources);
        SavingView {
            scope: judges[*position].scope.name.clone(),
            node_pool: saving.pool.id.name.to_string(),
            edit: saving.edit.to_string(),
            file: sources.file(span.file).name.clone(),
            line: sources.position(span).line,
            usd_per_hour: Cost { before: saving.usd_before, after: saving.usd_after },
            replaces: saving.edit.replaces(),
            risk: (!saving.risks.is_empty()).then(|| saving.risks.join("; ")),
            patch: patch::of(&saving.edit, saving.edited, sources).filter(|_| is_safe[&saving.edit]),
        }
    };
    let mut views: Vec<_> = sound.iter().map(view).collect();
    let saved = |view: &SavingView| view.usd_per_hour.saved().unwrap_or(0.0);
    views.sort_by(|a, b| saved(b).total_cmp(&saved(a)));
    views
}

/// The savings of the repo's scope that has the cluster's pools, with the cluster's pods in place of the repo's.
/// `sources` are those that the snapshot was read into.
pub fn of_running(
    snapshot: &Snapshot,
    sources: Sources,
    repo: &load::Request,
    selection: Option<&Selection>,
) -> anyhow::Result<Vec<SavingView>> {
    ensure!(!repo.paths.is_empty(), "`--savings` edits a repo's pools, so name its folder beside the dump");
    ensure!(
        [Part::Pods, Part::Nodes].iter().all(|part| !snapshot.running.unread.contains(part)),
        "`--savings` needs the cluster's pods and nodes, and they could not be read"
    );
    let mut project = Project::load_with(repo, sources, &[])?;
    let is_running = |pool: &Object| {
        pool.kind.is_pool() && snapshot.objects.iter().any(|it| it.id.name == pool.id.name && it.kind == pool.kind)
    };
    let scopes = project.scopes.iter_mut().map(|admitted| &mut admitted.scope);
    let mut scopes: Vec<_> = scopes.filter(|scope| scope.objects.iter().any(is_running)).collect();
    let names = text::code_list(scopes.iter().map(|scope| &scope.name), "and");
    ensure!(scopes.len() < 2, "{names} have pools of the cluster's names; choose one with `--scope`");
    let scope = scopes.pop().context("the repo has none of the cluster's pools")?;

    scope.objects.retain(|object| !object.kind.has_pods() && object.kind != Kind::Autoscaler);
    scope.objects.extend(snapshot.objects.iter().filter(|object| object.kind == Kind::DaemonSet).cloned());
    scope.objects.extend(snapshot.running.workloads());
    let name = scope.name.clone();
    Ok(find(&project, selection).into_iter().filter(|saving| saving.scope == name).collect())
}

fn faults_by_rule(found: Findings) -> FxHashMap<&'static str, usize> {
    let mut counts = FxHashMap::default();
    for finding in found.findings.iter().filter(|finding| finding.severity > Severity::Note) {
        *counts.entry(finding.rule.id).or_default() += 1;
    }
    counts
}

impl Judge<'_> {
    fn faults(&self) -> &FxHashMap<&'static str, usize> {
        self.faults.get_or_init(|| faults_by_rule(rules::check(&self.cluster)))
    }

    /// Whether the edit adds no error or warning, of a rule or of an admission policy.
    fn accepts(&self, edit: &Edit, original: &Object) -> bool {
        let Some(edited) = edit.applied_to(original) else { return false };
        let breaches = |object| {
            let Scope { given_policies: given, objects, parameters, .. } = self.scope;
            Policies { given, objects, parameters }
                .check(&[Request::Create(object)], self.cluster.sources)
                .findings
                .len()
        };
        let after = || faults_by_rule(rules::check(&self.cluster.with_edit(original, &edited)));
        breaches(&edited) <= breaches(original)
            && after().iter().all(|(rule, count)| self.faults().get(rule) >= Some(count))
    }

    /// Whether a patch would do no harm here. With several objects from one line, it is not the edit that was forecast.
    fn can_take(&self, edit: &Edit, has_approved: bool) -> bool {
        let cluster = &self.cluster;
        let objects =
            cluster.pools.iter().map(|pool| pool.object).chain(cluster.classes.iter().map(|class| class.object));
        match &objects.filter_map(|object| Some((object, edit.applied_to(object)?))).collect::<Vec<_>>()[..] {
            [] => true,
            [_] if has_approved => true,
            [(original, edited)] => {
                let bills = Bill::of_cluster(cluster).zip(Bill::of_cluster(&cluster.with_edit(original, edited)));
                bills.is_some_and(|(before, after)| after.serves_as_well(&before)) && self.accepts(edit, original)
            }
            _ => false,
        }
    }
}

/// An edit that several clusters gain by is told once.
pub fn human(savings: &[SavingView], terminal: Terminal) -> String {
    if savings.is_empty() {
        return terminal.wrap("No edit to a pool was found that lowers the forecast.", 0, 0) + "\n";
    }
    let mut alike = BTreeMap::<_, (usize, Vec<&SavingView>)>::new();
    for (rank, saving) in savings.iter().enumerate() {
        let key = (&saving.file, saving.line, &saving.node_pool, &saving.edit);
        alike.entry(key).or_insert((rank, Vec::new())).1.push(saving);
    }
    let saved = |group: &[&SavingView]| group.iter().map(|it| it.usd_per_hour.saved()).sum::<Option<f64>>();
    let mut groups = Vec::from_iter(alike.into_values());
    groups.sort_by(|(rank, a), (other, b)| {
        saved(b).unwrap_or(0.0).total_cmp(&saved(a).unwrap_or(0.0)).then(rank.cmp(other))
    });

    let mut lines = vec![terminal.bold("Savings, each by itself").to_string()];
    for (_, group) in groups {
        let SavingView { node_pool, edit, file, line, replaces, risk, .. } = group[0];
        let amount = match saved(&group) {
            Some(usd) => format!("{} USD a month", wording::dollars(Some(usd * HOURS_A_MONTH))),
            None => "An unknown amount".to_owned(),
        };
        let clusters = if group.len() > 1 { format!(" in {} clusters", group.len()) } else { String::new() };
        lines.push(format!("  {}", terminal.wrap(&format!("{amount} on {node_pool}{clusters}: {edit}"), 2, 4)));
        let nodes = match replaces {
            Replaces::None => "no node drifts",
            Replaces::All => "every node is replaced",
            Replaces::Some | Replaces::Unknown => "some nodes are replaced",
        };
        let risk = risk.as_ref().map(|risk| format!("; {risk}")).unwrap_or_default();
        lines.push(format!("    {}", terminal.dim(terminal.wrap(&format!("{file}:{line}; {nodes}{risk}"), 4, 4))));
    }
    lines.push(terminal.wrap("`-o json` gives the patches, for `git apply`.", 0, 0));
    lines.join("\n") + "\n"
}
