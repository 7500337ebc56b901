//! The changes as edits: each is told once, with the objects and the clusters that it reaches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::fields::{Line, lines_of};
use crate::base::text;
use crate::commands::diff::change::{Action, Change};
use crate::commands::diff::surroundings::{Subject, Surrounding};
use crate::commands::wording;
use crate::simulate::drift::Replaces;

pub(super) struct Edit {
    pub sign: char,
    /// `update NodePool/general in 12 clusters`.
    pub title: String,
    /// What happens to the nodes.
    pub effect: String,
    pub may_replace: bool,
    /// The object itself is unchanged: this follows from an edit to its class.
    pub is_indirect: bool,
    pub lines: Vec<Line>,
    /// What follows from it, each with its label.
    pub details: Vec<(Detail, String)>,
}

/// In the order in which they are told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Pool,
    Why,
    Nodes,
    PaceBefore,
    Pace,
    Types,
}

impl Detail {
    pub fn label(self) -> &'static str {
        match self {
            Self::Pool => "Pool",
            Self::Why => "Why",
            Self::Nodes => "Nodes",
            Self::PaceBefore | Self::Pace => "Pace",
            Self::Types => "Types",
        }
    }
}

/// The worst comes first.
pub(super) fn edits(changes: &[Change], all: &BTreeSet<&str>) -> Vec<Edit> {
    let mut by_object = BTreeMap::<_, Vec<&Change>>::new();
    for change in changes {
        let lines = lines_of(&change.fields);
        let is_indirect = change.action == Action::Update && lines.is_empty();
        let is_deleted = change.action == Action::Delete;
        let weight =
            Reverse((is_deleted && !change.node_pools.is_empty(), change.may_replace(), is_deleted, change.replaces));
        by_object
            .entry(((is_indirect, weight, &change.kind, change.action, lines), &change.key))
            .or_default()
            .push(change);
    }
    let mut by_edit = BTreeMap::<_, Vec<&Change>>::new();
    for ((edit, _), same) in by_object {
        by_edit.entry((edit, scopes(&same))).or_default().extend(same);
    }

    let mut edits = Vec::new();
    for (((is_indirect, _, kind, action, lines), clusters), same) in by_edit {
        let (sign, verb) = if is_indirect { ('~', "drift") } else { sign_and_verb(action) };
        let place = place(&clusters, all);
        let title = format!("{verb} {kind}/{}{place}", text::list(names(&same), "and"));
        let (effect, may_replace) = (effect(&same), same[0].may_replace());
        edits.push(Edit { sign, title, effect, may_replace, is_indirect, lines, details: details(&same, all) });
    }
    edits
}

/// One edit for each change to the surroundings, with the clusters that it reaches.
pub(super) fn of_surroundings(surroundings: &[Surrounding], all: &BTreeSet<&str>) -> Vec<Edit> {
    let mut reach = BTreeMap::<_, BTreeSet<&str>>::new();
    for Surrounding { scope, kind, name, action, fields, .. } in surroundings {
        // All the settings of what comes or goes are no news.
        let lines = if *action == Action::Update { lines_of(fields) } else { Vec::new() };
        reach.entry((kind, name, *action, lines)).or_default().insert(scope);
    }
    let edit = |((kind, name, action, lines), clusters): ((&Subject, _, _, _), _)| {
        let (sign, verb) = sign_and_verb(action);
        let effect = match (kind, action) {
            (Subject::Controller, Action::Delete) => "without a controller, no node is launched or removed",
            (Subject::Controller, Action::Create) => "it launches nodes for the cluster's pools",
            (Subject::Terraform, _) => "it is compared as written",
            _ => "the nodes depend on it",
        };
        Edit {
            sign,
            title: format!("{verb} {kind}/{name}{}", place(&clusters, all)),
            effect: effect.into(),
            may_replace: false,
            is_indirect: false,
            lines,
            details: Vec::new(),
        }
    };
    reach.into_iter().map(edit).collect()
}

fn sign_and_verb(action: Action) -> (char, &'static str) {
    match action {
        Action::Create => ('+', "create"),
        Action::Update => ('~', "update"),
        Action::Delete => ('-', "delete"),
    }
}

/// ` in prod`, or nothing where a cluster has no name.
pub(super) fn place(clusters: &BTreeSet<&str>, all: &BTreeSet<&str>) -> String {
    if clusters.contains("") { String::new() } else { format!(" in {}", wording::clusters(clusters, all)) }
}

fn scopes<'c>(changes: &[&'c Change]) -> BTreeSet<&'c str> {
    changes.iter().map(|change| change.scope.as_str()).collect()
}

fn names(changes: &[&Change]) -> BTreeSet<String> {
    let name = |change: &&Change| match &change.namespace {
        Some(namespace) => format!("{} (namespace {namespace})", change.name),
        None => change.name.to_string(),
    };
    changes.iter().map(name).collect()
}

fn effect(same: &[&Change]) -> String {
    let verb = if same[0].action == Action::Delete { "deletes" } else { "replaces" };
    let pools: BTreeSet<_> = same.iter().flat_map(|change| &change.node_pools).collect();
    let whose = match (pools.len(), names(same).len()) {
        (0, 1) => "its nodes".to_owned(),
        (0, _) => "their nodes".to_owned(),
        _ => format!("the nodes of {}", text::list(&pools, "and")),
    };
    let nodes: Option<usize> = same.iter().map(|change| change.nodes).sum();
    let replaced: usize = same.iter().map(|change| change.node_claims.len()).sum();
    match (same[0].replaces, nodes) {
        (Replaces::None, _) if same[0].action == Action::Delete && !pools.is_empty() => {
            format!("leaves {} without a class", text::list(&pools, "and"))
        }
        (Replaces::None, _) => format!("{verb} no node"),
        (_, Some(0)) => "has no nodes to replace".to_owned(),
        (Replaces::Unknown, _) if same[0].action == Action::Delete => format!("may delete {whose}"),
        (Replaces::Unknown, _) => format!("may replace {whose} (unknown)"),
        (_, Some(all)) => format!("{verb} {replaced} of {}", text::count(all, "node")),
        (Replaces::All, None) => format!("{verb} all of {whose}"),
        (Replaces::Some, None) => format!("{verb} some of {whose}"),
    }
}

/// A detail that does not hold for all of the objects or clusters says for which it does.
fn details(same: &[&Change], all: &BTreeSet<&str>) -> Vec<(Detail, String)> {
    let mut holders = BTreeMap::<_, Vec<&Change>>::new();
    for change in same {
        for detail in details_of(change) {
            holders.entry(detail).or_default().push(change);
        }
    }
    let (objects, clusters) = (names(same).len(), scopes(same).len());
    let mut details = Vec::new();
    for ((label, mut detail), changes) in holders {
        if scopes(&changes).len() < clusters {
            detail = format!("in {}: {detail}", wording::clusters(&scopes(&changes), all));
        }
        if names(&changes).len() < objects {
            detail = format!("for {}: {detail}", text::list(names(&changes), "and"));
        }
        details.push((label, detail));
    }
    details
}

fn details_of(change: &Change) -> Vec<(Detail, String)> {
    let mut details: Vec<_> = change.reasons.iter().map(|reason| (Detail::Why, reason.clone())).collect();
    if !change.description.is_empty() {
        details.push((Detail::Pool, change.description.join("; ")));
    }
    if change.role.is_pool() && !change.node_claims.is_empty() {
        details.push((Detail::Nodes, text::list(&change.node_claims, "and")));
    }
    if !change.pace_before.is_empty() {
        details.push((Detail::PaceBefore, format!("before: {}", change.pace_before.join("; "))));
        details.push((Detail::Pace, format!("after: {}", change.pace.join("; "))));
    } else if !change.pace.is_empty() {
        details.push((Detail::Pace, change.pace.join("; ")));
    }
    if let Some(types) = &change.instance_types {
        let mut detail = format!("{} -> {}", types.before, types.after);
        for (verb, names) in [("gains", &types.added), ("loses", &types.removed)] {
            if !names.is_empty() {
                detail += &format!("; {verb} {}", text::list(names, "and"));
            }
        }
        details.push((Detail::Types, detail));
    }
    details
}
