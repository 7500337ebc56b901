//! Values that the release's chart does not read. Helm accepts any key silently.

use crate::base::source::Span;
use crate::base::{suggest, text};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::provider::controller::{self, Keys, MOVED_VALUES, Variable};
use crate::k8s::provider::Releases;
use crate::model::Place;
use crate::model::addon::Form;
use crate::model::controller::Controller;
use crate::rules::examples::{pool, release};
use crate::yaml::{Entry, Node};

rules! {
    /// Karpenter's chart does not read a value in this release, so it has no effect.
    ///
    /// The key is misspelt, misplaced, renamed, removed, or newer than the chart. Charts from 0.33 do not read
    /// `settings.aws`, and 1.0 removed the drift gate. It is a note where nothing is lost: the right key is set too, or
    /// the value asks for what happens anyway. A chart that depends on Karpenter's passes on only what is under its name.
    UNREAD_VALUE = "controller/unread-value", Warning, Runtime,
    bad: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo, interruptionQueueName: demo}")),
    good: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo, interruptionQueue: demo}"));
}

pub(super) struct Unread<'a> {
    pub path: String,
    pub span: Span,
    value: Place<'a>,
    /// The releases that do read it.
    read_by: Option<Releases>,
    /// The value that does its job.
    pub meant: Option<String>,
}

pub(super) fn unread<'a>(controller: Controller<'a>) -> Vec<Unread<'a>> {
    let (values, facts) = (controller.install.values(), controller.facts);
    let mut unread = Vec::new();
    let mut visit = |prefix: &str, map: Place<'a>, keys: &[(String, Releases)]| {
        for value in map.fields().filter(|value| !value.is_unset() && !value.is_empty()) {
            let (key, path) = (value.field_name(), format!("{prefix}{}", value.field_name()));
            let read_by = keys.iter().find(|(known, _)| known == key).map(|(_, releases)| *releases);
            let (Some(span), false) =
                (value.key_span(), read_by.is_some_and(|releases| controller.may_be_in(releases)))
            else {
                continue;
            };
            let current = keys.iter().filter(|(_, releases)| controller.may_be_in(*releases));
            let misspelt =
                suggest::within(key, current.map(|(known, _)| known.as_str()), 2).map(|near| format!("{prefix}{near}"));
            unread.push(Unread { meant: successor(controller, &path).or(misspelt), path, span, value, read_by });
        }
    };
    let listed = |keys: Keys| {
        Vec::from_iter(controller::names(keys).filter_map(|key| Some((key.to_owned(), controller::reads(keys, key)?))))
    };
    visit("", *values, &listed(facts.top_keys));
    visit("controller.", values.at_path("controller"), &listed(facts.controller_keys));
    visit("settings.", values.at_path("settings"), &listed(facts.settings_keys));
    visit(
        "settings.featureGates.",
        controller.gate_values(),
        &Vec::from_iter(facts.gates.iter().map(|gate| (gate.key(), gate.releases))),
    );
    if let Form::Chart(release) = controller.install.form {
        unread.retain(|key| key.meant.is_some() || !release.read_by_parent.contains(&key.span));
    }
    // The top level often holds a team's own keys and anchors, and a newer chart has keys that are not known here.
    let is_known_release = controller.is_in(facts.releases);
    unread.retain(|key| key.meant.is_some() || key.read_by.is_some() || is_known_release && key.path.contains('.'));
    unread
}

/// Where the release's chart reads what this path was meant to set.
fn successor(controller: Controller, path: &str) -> Option<String> {
    let is_setting = |key| {
        controller::reads(controller.facts.settings_keys, key).is_some_and(|releases| controller.may_be_in(releases))
    };
    if let Some((_, successor)) = MOVED_VALUES.iter().find(|(old, _)| *old == path) {
        return successor.strip_prefix("settings.").is_none_or(is_setting).then(|| (*successor).to_owned());
    }
    let key = path.rsplit('.').next()?;
    if controller.facts.gates.iter().any(|gate| gate.key() == key && controller.may_be_in(gate.releases)) {
        return Some(format!("settings.featureGates.{key}"));
    }
    if is_setting(key) {
        return Some(format!("settings.{key}"));
    }
    let is_at_top =
        controller::reads(controller.facts.top_keys, key).is_some_and(|releases| controller.may_be_in(releases));
    is_at_top.then(|| key.to_owned())
}

pub(super) fn check(controller: Controller, unread: &[Unread]) -> Vec<Finding> {
    let missing = controller.missing();
    let is_reported = |key: &Unread| missing.iter().any(|variable| key.was_meant_for(controller, *variable));
    let reports = unread.iter().filter(|key| !is_reported(key)).map(|key| report(controller, key));
    reports.chain(beside_the_dependency(controller)).collect()
}

fn beside_the_dependency(controller: Controller) -> Option<Finding> {
    let Form::Chart(release) = controller.install.form else { return None };
    let is_lost = |setting: &&Entry| {
        controller::reads(controller.facts.settings_keys, &setting.key).is_some()
            && !Place::of(&setting.value).is_blank()
            && release.values.get("settings").is_none_or(|given| given.get(&setting.key).is_none_or(Node::is_null))
    };
    let lost = release.values_beside.as_ref()?.get("settings")?.entries().find(is_lost)?;
    let message = format!(
        "Karpenter never gets `settings.{}`: its chart is a dependency here, and reads only the values under its own name",
        lost.key
    );
    let finding = UNREAD_VALUE.at(lost.key_span, message).related(release.chart.span, "the dependency");
    Some(finding.help("move `settings` under the dependency's name or alias, as in `karpenter.settings`"))
}

impl Unread<'_> {
    /// Each value that it holds, with where the chart reads that. `settings.aws` holds several.
    pub fn moves(&self, controller: Controller) -> Vec<(String, String)> {
        if self.path != "settings.aws" {
            return Vec::from_iter(self.meant.clone().map(|meant| (self.path.clone(), meant)));
        }
        let paths = self
            .value
            .fields()
            .filter(|value| !value.is_blank())
            .map(|value| format!("{}.{}", self.path, value.field_name()));
        paths.filter_map(|path| Some((path.clone(), successor(controller, &path)?))).collect()
    }

    pub fn was_meant_for(&self, controller: Controller, variable: Variable) -> bool {
        self.moves(controller).iter().any(|(_, new)| variable.value == Some(new.as_str()))
    }

    pub fn help(&self, controller: Controller) -> String {
        let moves = self.moves(controller);
        let release = controller.release.map(|release| release.value);
        match (&moves[..], self.read_by) {
            ([(old, new)], _) if *old == self.path => format!("write it as `{new}`"),
            ([_, ..], _) => {
                format!("move {}", text::list(moves.iter().map(|(old, new)| format!("`{old}` to `{new}`")), "and"))
            }
            (_, Some(releases)) if release.is_some_and(|installed| installed < releases.first) => {
                format!("upgrade the chart to {} or later, or remove it", releases.first)
            }
            _ if self.holds_objects() => "deploy them as manifests, or from a chart of your own".to_owned(),
            _ if self.is_drift_gate() => {
                "remove it; to keep drifted nodes, give each pool a budget with `nodes: \"0\"` and `reasons: [Drifted]`"
                    .to_owned()
            }
            (_, Some(releases)) => format!("remove it: the last chart that read it was {}", releases.last),
            (_, None) => "remove it, or check it against the chart's values.yaml".to_owned(),
        }
    }

    fn holds_objects(&self) -> bool {
        self.path == "extraObjects"
    }

    fn is_drift_gate(&self) -> bool {
        self.path.starts_with("settings.featureGates.drift")
    }

    fn is_harmless(&self, controller: Controller) -> bool {
        if self.holds_objects() {
            return false;
        }
        let moves = self.moves(controller);
        if self.path.ends_with("logLevel") && self.value.written().is_some_and(|level| level.value == "info") {
            return true;
        }
        if !moves.is_empty() {
            return moves.iter().all(|(_, new)| !controller.install.values().at_path(new).is_blank());
        }
        let switch = self.value.node().and_then(|node| node.as_bool());
        if self.is_drift_gate() {
            return switch == Some(true) && controller.is_in(Releases::since(0, 33));
        }
        // What is left of the webhook, of logging and of the node's role asks for nothing that is now missing.
        switch == Some(false)
            || !self.path.starts_with("settings.")
            || self.path == "settings.aws"
            || self.path.ends_with("InstanceProfile")
    }
}

fn report(controller: Controller, key: &Unread) -> Finding {
    let chart = controller
        .release
        .map_or("Karpenter's chart".to_owned(), |release| format!("Karpenter's chart {}", release.value));
    let is_harmless = key.is_harmless(controller);
    let loses = |path| key.moves(controller).iter().any(|(_, new)| new == path);
    let outcome = if is_harmless {
        "it has no effect"
    } else if key.is_drift_gate() && controller.is_in(Releases::since(1, 0)) {
        "Karpenter replaces drifted nodes anyway"
    } else if key.holds_objects() {
        "the objects in it never reach the cluster"
    } else if loses("settings.interruptionQueue") {
        "nodes that EC2 interrupts are not drained first"
    } else {
        "it has no effect"
    };
    let finding = UNREAD_VALUE.at(key.span, format!("{chart} does not read `{}`, so {outcome}", key.path));
    let finding = finding
        .related_all(controller.release.map(|release| release.span), "the chart's version")
        .help(key.help(controller));
    if is_harmless { finding.advice() } else { finding }
}
