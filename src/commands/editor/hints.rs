//! What `explain` knows of the pools and workloads in a file, beside the lines that decide it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use jiff::Timestamp;

use crate::base::secrets::Concealer;
use crate::base::source::Span;
use crate::base::text::{self, count};
use crate::commands::explain::{pools, workloads};
use crate::k8s::cron::Window;
use crate::k8s::object::Kind;
use crate::k8s::requirement::Requirement;
use crate::load::project::Project;
use crate::model::{Certainty, Cluster, Pool};
use crate::simulate::launch::Launch;
use crate::simulate::pack::Forecast;
use crate::simulate::workload::Scheduler;

const WINDOWS_SHOWN: usize = 3;

pub struct Hint {
    pub range: Range<usize>,
    /// A few words for the end of the line.
    pub brief: String,
    pub full: String,
}

/// What one cluster makes of a place.
struct Remark {
    span: Span,
    brief: String,
    full: String,
}

/// One hint for each place. Where the clusters that the file goes to differ, it names them.
pub fn hints(project: &Project, path: &Path, now: Timestamp) -> Vec<Hint> {
    let is_here = |span: Span| project.sources.file(span.file).path.as_deref() == Some(path);
    let mut places = BTreeMap::<(u32, u32), BTreeMap<(String, String), BTreeSet<&str>>>::new();
    for admitted in &project.scopes {
        let (scope, cluster) = (&admitted.scope, project.cluster(admitted));
        let mut remarks = Vec::new();
        for pool in &cluster.pools {
            remarks.extend(on_pool(&cluster, pool, &is_here));
            remarks.extend(on_budgets(pool, now));
        }
        if cluster.of_kind(Kind::Workload).any(|workload| is_here(workload.name_span())) {
            let is_whole = !scope.incomplete && scope.certainty != Certainty::Guessed;
            remarks.extend(on_workloads(&cluster, is_whole, &is_here));
        }
        for Remark { span, brief, full } in remarks.into_iter().filter(|remark| is_here(remark.span)) {
            places.entry((span.start, span.end)).or_default().entry((brief, full)).or_default().insert(&scope.name);
        }
    }

    let concealer = Concealer::of([&project.sources]);
    let mut hints = Vec::new();
    for ((start, end), answers) in places {
        let briefs: BTreeSet<_> = answers.keys().map(|(brief, _)| brief.as_str()).collect();
        let brief = if briefs.len() > 2 { "differs by cluster".into() } else { Vec::from_iter(briefs).join(", or ") };
        let paragraphs = answers.iter().map(|((_, full), scopes)| match answers.len() {
            1 => full.clone(),
            _ => format!("In {}:\n{full}", text::list(scopes, "and")),
        });
        let full = paragraphs.collect::<Vec<_>>().join("\n\n");
        hints.push(Hint {
            range: start as usize..end as usize,
            brief: concealer.text(&brief),
            full: concealer.text(&full),
        });
    }
    hints
}

fn on_pool(cluster: &Cluster, pool: &Pool, is_here: &dyn Fn(Span) -> bool) -> Vec<Remark> {
    let name = pool.object.name_span();
    let mut spans = pool.requirements.iter().map(|requirement| requirement.span).chain([name]);
    let Some(launch) = spans.any(is_here).then(|| Launch::of(cluster, pool)).flatten() else { return Vec::new() };
    let view = pools::view(cluster, pool);
    let is_exact = !pool.open && pool.requirements.iter().all(Requirement::is_known);
    let noun = if launch.is_newer_than_catalog() { "known type" } else { "type" };
    let types = |number| format!("{}{}", if is_exact { "" } else { "at most " }, count(number, noun));
    let total = types(view.instance_types.len());
    let notes = view.catalog.iter().map(|catalog| format!("By {catalog}.")).chain(view.caveats);
    let notes = notes.collect::<Vec<_>>().join(" ");

    let priced = |it: &pools::TypeView| match it.usd_per_hour {
        Some(price) => format!("{} at ${price:.4}/h", it.name),
        None => it.name.clone(),
    };
    let mut whole = Remark { span: name, brief: total.clone(), full: format!("The pool can launch {total}.") };
    if let Some(first) = view.cheapest.first().filter(|first| is_exact && first.usd_per_hour.is_some()) {
        whole.brief += &format!(", from {} on demand", priced(first));
        whole.full += &format!(" The cheapest on demand: {}.", text::list(view.cheapest.iter().map(priced), "and"));
    }
    whole.full += &format!("\n{notes}");

    let steps = launch.narrowing().into_iter().filter(|(requirement, _)| !requirement.is_label);
    let on_step = |(requirement, left): (&Requirement, _)| {
        let left = types(launch.catalog().count(&left));
        let (key, values) = (requirement.written_key.span, requirement.span);
        Remark {
            span: if key.file == values.file && key.start < values.start { key.to(values) } else { values },
            full: format!("Left after this requirement: {left}. In the end the pool can launch {total}.\n{notes}"),
            brief: format!("{left} left"),
        }
    };
    steps.map(on_step).chain([whole]).collect()
}

fn on_budgets(pool: &Pool, now: Timestamp) -> Vec<Remark> {
    let on_budget = |span, window: Window| {
        let mut next = window.openings(now).take(WINDOWS_SHOWN).map(|opening| in_words(&opening)).peekable();
        let first = next.peek()?.clone();
        let brief = format!("{}: {first}", if window.is_active(now) { "active now" } else { "next" });
        Some(Remark { span, brief, full: format!("The budget is active:\n{}", next.collect::<Vec<_>>().join("\n")) })
    };
    pool.budgets().iter().filter_map(|budget| on_budget(budget.schedule().span()?, budget.window()?)).collect()
}

fn in_words(Range { start, end }: &Range<Timestamp>) -> String {
    let day = |at: &Timestamp| at.strftime("%a %-d %b ").to_string();
    let last_day = if day(start) == day(end) { String::new() } else { day(end) };
    format!("{}{} to {last_day}{} UTC", day(start), start.strftime("%H:%M"), end.strftime("%H:%M"))
}

/// `is_whole` says that the cluster has no pools but these.
fn on_workloads(cluster: &Cluster, is_whole: bool, is_here: &dyn Fn(Span) -> bool) -> Vec<Remark> {
    let Some(scheduler) = Scheduler::new(cluster).filter(|_| !cluster.pools.is_empty()) else { return Vec::new() };
    let viewer = workloads::Viewer { scheduler: &scheduler, running: None, causes: Default::default(), is_brief: true };
    let mut remarks = Vec::new();
    for placement in &Forecast::of(&scheduler).placements {
        let object = placement.workload.object;
        let Some(view) = is_here(object.name_span()).then(|| viewer.view(placement)).flatten() else { continue };
        let is_proven = is_whole && !object.root.holds_unknown() && !cluster.pools.iter().any(|pool| pool.open);
        let verb = if is_proven { "lands on" } else { "may land on" };
        let brief = match view.node_pools.first() {
            Some(first) => format!("{verb} {first}"),
            None => "fits none of these pools".into(),
        };
        let mut lines = vec![format!("Where a new node is needed, it {brief}.")];
        lines.extend(view.cheapest.map(|cheapest| format!("The cheapest type that fits is {}.", cheapest.name)));
        if let [_, others @ ..] = &view.node_pools[..]
            && !others.is_empty()
        {
            lines.push(format!("It also fits {}.", text::list(others, "and")));
        }
        lines.extend(view.refused_by.iter().map(|refused| format!("{} {}.", refused.node_pool, refused.reason)));
        remarks.push(Remark { span: object.name_span(), brief, full: lines.join("\n") });
    }
    remarks
}

/// The name of each class that the reference at this place stands for, in any cluster.
pub fn definition(project: &Project, path: &Path, offset: usize) -> Vec<Span> {
    let mut found = Vec::new();
    for cluster in project.scopes.iter().map(|admitted| project.cluster(admitted)) {
        for pool in &cluster.pools {
            let Some(name) = pool.class_ref.as_ref().and_then(|class_ref| class_ref.written_name) else { continue };
            let is_here = project.sources.file(name.span.file).path.as_deref() == Some(path)
                && (name.span.start as usize..=name.span.end as usize).contains(&offset);
            let class = cluster.class_of(pool).map(|class| class.object.name_span());
            found.extend(class.filter(|class| is_here && !found.contains(class)));
        }
    }
    found
}
