//! Disruption budgets. They only ever restrict: of the active ones, the smallest counts.

use crate::base::source::Span;
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::k8s::cron::{Problem, Window, leave_no_gap};
use crate::k8s::duration::Duration;
use crate::model::{Budget, IntOrPercent, Pool, Reason};

macro_rules! budgets {
    ($($budget:literal),+) => {
        concat!("# NodePool spec\ndisruption:\n  consolidateAfter: 1m\n  budgets:\n", $("    - ", $budget, "\n"),+)
    };
}

rules! {
    /// A budget's schedule is not a cron expression that Karpenter reads.
    ///
    /// The CRD only counts its fields. Karpenter then allows no disruption of the pool at all. Sunday is 0, ranges
    /// do not wrap around, and times are UTC.
    INVALID_SCHEDULE = "nodepool/invalid-schedule", Error, Runtime,
    bad: budgets!("{nodes: \"0\", schedule: 0 0 * * sat-sun, duration: 24h}"),
    good: budgets!("{nodes: \"0\", schedule: 0 0 * * sat, duration: 48h}");

    /// Windows that allow no disruption leave no gap, so nodes are never consolidated or replaced on drift.
    ///
    /// To turn disruption off on purpose, write one budget of `nodes: "0"` without a schedule.
    ALWAYS_BLOCKED = "nodepool/always-blocked", Warning, Runtime,
    bad: budgets!("{nodes: \"0\", schedule: 0 9 * * *, duration: 8h}", "{nodes: \"0\", schedule: 0 17 * * *, duration: 16h}"),
    good: budgets!("{nodes: \"0\", schedule: 0 9 * * *, duration: 8h}");

    /// A budget does not do what it appears to.
    ///
    /// Its date does not exist, which makes it always active; its duration is zero or its `reasons` empty; or it
    /// opens a window that a stricter, permanent budget keeps shut.
    INEFFECTIVE_BUDGET = "nodepool/ineffective-budget", Warning, Runtime,
    bad: budgets!("{nodes: \"0\"}", "{nodes: \"5\", schedule: 0 2 * * *, duration: 2h}"),
    good: budgets!("{nodes: \"5\"}", "{nodes: \"0\", schedule: 0 4 * * *, duration: 22h}");

    /// Every budget for a reason has a schedule, so outside those windows any number of nodes can be disrupted at once.
    ///
    /// Writing `budgets` replaces the default of 10%. Budgets that all have a schedule and all allow some nodes read like
    /// a maintenance window, and are a warning. Any other gap is a note.
    UNLIMITED_DISRUPTION = "nodepool/unlimited-disruption", Warning, Runtime,
    bad: budgets!("{nodes: 10%, schedule: 0 8 * * mon-fri, duration: 8h}"),
    good: budgets!("{nodes: 10%}", "{nodes: \"0\", schedule: 0 16 * * *, duration: 16h}");
}

/// A budget that is wholly known, and has no fault of its own.
struct Known<'a> {
    budget: Budget<'a>,
    /// Its schedule, or else its `nodes`.
    span: Span,
    nodes_span: Span,
    nodes: IntOrPercent,
    window: Option<Window>,
}

impl<'a> Known<'a> {
    fn of(budget: Budget<'a>) -> Option<Self> {
        let (nodes, window) = (budget.nodes().get()?, budget.window());
        if budget.holds_unknown() || window.is_none() && !budget.schedule().is_unset() {
            return None;
        }
        let span = budget.schedule().span().unwrap_or(nodes.span);
        Some(Self { budget, span, nodes_span: nodes.span, nodes: nodes.value, window })
    }

    fn applies_to(&self, reason: Reason) -> bool {
        self.budget.applies_to(reason) == Some(true)
    }
}

pub(super) fn check(pool: &Pool) -> Vec<Finding> {
    let (mut findings, mut budgets) = (Vec::new(), Vec::new());
    for budget in pool.budgets().iter() {
        match own_fault(pool, budget) {
            Some(finding) => findings.push(finding),
            None => budgets.extend(Known::of(budget)),
        }
    }
    if budgets.iter().all(|budget| budget.window.is_none()) {
        return findings;
    }
    findings.extend(always_blocked(pool, &budgets));
    findings.extend(budgets.iter().filter_map(|budget| overruled(budget, &budgets)));
    if budgets.len() == pool.budgets().iter().len() {
        findings.extend(unlimited(pool, &budgets));
    }
    findings
}

fn own_fault(pool: &Pool, budget: Budget) -> Option<Finding> {
    if let Some(error) = budget.schedule().error() {
        let help = match &error.value.problem {
            Problem::TimeZone => "convert the times to UTC",
            Problem::Backwards(_) => "list the values instead, as in `sat,sun`",
            Problem::Value { max: 6, .. } => "Sunday is `0` or `sun`",
            _ => "write minute, hour, day of the month, month and day of the week",
        };
        let message = format!(
            "Karpenter cannot parse this `schedule`, so it never disrupts a node of {}: {}",
            pool.object, error.value
        );
        return Some(INVALID_SCHEDULE.at(error.span, message).help(help));
    }
    if let Some(schedule) = budget.schedule().get().filter(|schedule| schedule.value.never_fires()) {
        let message =
            "this `schedule` names a date that never comes, and Karpenter treats such a budget as always active";
        return Some(INEFFECTIVE_BUDGET.at(schedule.span, message).help("use a date that exists"));
    }
    if let Some(span) = budget.duration().span_if(Duration::ZERO) {
        let message = "`duration` is zero, so the budget is never active";
        return Some(INEFFECTIVE_BUDGET.at(span, message).help("say how long the window lasts, such as `8h`"));
    }
    if !budget.reasons().is_empty() {
        return None;
    }
    let message = "`reasons` is empty, so Karpenter applies this budget to no disruption at all";
    Some(INEFFECTIVE_BUDGET.at(budget.reasons().span()?, message).help("remove `reasons` to cover every reason"))
}

fn covering<'b, 'a>(budgets: &'b [Known<'a>], reason: Reason) -> impl Iterator<Item = &'b Known<'a>> + Clone {
    budgets.iter().filter(move |budget| budget.applies_to(reason))
}

fn have_no_gap<'b>(budgets: impl Iterator<Item = &'b Known<'b>>) -> bool {
    leave_no_gap(&budgets.filter_map(|budget| budget.window.as_ref()).collect::<Vec<_>>())
}

fn names(reasons: &[Reason]) -> String {
    text::list(reasons.iter().map(|reason| reason.name()), "or")
}

fn always_blocked(pool: &Pool, budgets: &[Known]) -> Option<Finding> {
    let closed = |reason| covering(budgets, reason).filter(|budget| budget.nodes.number() == 0);
    let by_accident =
        |reason: &Reason| closed(*reason).all(|budget| budget.window.is_some()) && have_no_gap(closed(*reason));
    let blocked: Vec<_> = Reason::ALL.into_iter().filter(by_accident).collect();
    let mut windows = closed(*blocked.first()?);
    let first = windows.next()?;
    let message = format!(
        "Karpenter never disrupts {} nodes of {}: at any time, one of its `nodes: \"0\"` budgets is active",
        names(&blocked),
        pool.object
    );
    let finding = ALWAYS_BLOCKED.at(first.span, message).related(first.nodes_span, "no node may be disrupted");
    let finding = finding.related_all(windows.map(|other| other.span), "this window covers other times");
    Some(finding.help("shorten a `duration`, which counts from each time that the schedule fires"))
}

/// A window that a stricter, permanent budget keeps shut for each of its reasons.
fn overruled(budget: &Known, budgets: &[Known]) -> Option<Finding> {
    budget.window.as_ref()?;
    let mut stricter = Vec::new();
    for reason in Reason::ALL.into_iter().filter(|reason| budget.applies_to(*reason)) {
        let permanent = covering(budgets, reason).filter(|other| other.window.is_none());
        let below = permanent.filter(|other| other.nodes.is_always_below(budget.nodes));
        stricter.push(below.min_by_key(|other| other.nodes.number())?);
    }
    let stricter = stricter.into_iter().max_by_key(|other| other.nodes.number())?;
    let message = format!(
        "this budget of `nodes: \"{}\"` never takes effect: Karpenter obeys the smallest active budget, and one of `nodes: \"{}\"` is always active",
        budget.nodes, stricter.nodes
    );
    let finding = INEFFECTIVE_BUDGET
        .at(budget.span, message)
        .related(stricter.nodes_span, "this one is always active")
        .help("give the stricter budget a schedule that covers the rest of the time");
    Some(if stricter.nodes.number() == 0 { finding } else { finding.advice() })
}

fn unlimited(pool: &Pool, budgets: &[Known]) -> Option<Finding> {
    let is_unlimited = |reason: &Reason| {
        covering(budgets, *reason).all(|budget| budget.window.is_some()) && !have_no_gap(covering(budgets, *reason))
    };
    let unlimited: Vec<_> = Reason::ALL.into_iter().filter(is_unlimited).collect();
    if unlimited.is_empty() {
        return None;
    }
    let first_scheduled = budgets.iter().find(|budget| budget.window.is_some())?;
    let message = format!(
        "outside the scheduled windows no budget is active, so Karpenter may disrupt every {} node of {} at once",
        names(&unlimited),
        pool.object
    );
    let help = "add a budget without a `schedule`; to allow no disruption outside a window, schedule `nodes: \"0\"` for those hours";
    let finding = UNLIMITED_DISRUPTION.at(first_scheduled.span, message).help(help);
    let reads_like_a_window = budgets.iter().all(|budget| budget.window.is_some() && budget.nodes.number() > 0);
    Some(if reads_like_a_window { finding } else { finding.advice() })
}
