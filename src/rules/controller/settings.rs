//! Settings that the controller lacks, refuses, or passes over.

use regex::bytes::Regex;

use super::values::Unread;
use crate::base::source::{Span, Spanned};
use crate::base::{suggest, text};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::provider::controller::{self, Format, Variable};
use crate::k8s::duration::Duration;
use crate::k8s::provider::Releases;
use crate::model::Setting;
use crate::model::controller::{Controller, gate_entries, parse_bool};
use crate::rules::examples::{pool, release};
use crate::yaml::Text;

rules! {
    /// The controller lacks a setting without which it does not start, such as the cluster's name.
    ///
    /// It is reported only where nothing outside the repo adds values or variables. It is a warning unless the chart
    /// or image comes from the provider's own registry.  It is a note for a chart that nothing in the repo deploys.
    MISSING_SETTING = "controller/missing-setting", Error, Runtime, nature: UnsetValue,
    bad: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {interruptionQueue: demo}")),
    good: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo, interruptionQueue: demo}"));

    /// A setting of the controller has a value that it cannot use.
    ///
    /// It exits on a feature gate that is not a boolean, on a word outside a closed list, on an endpoint that is not
    /// a URL, and on a malformed id. It looks its queue up by name. A number or a duration that does not parse is
    /// replaced by its default in silence. That is a warning, and so is a gate that the release does not have.
    INVALID_SETTING = "controller/invalid-setting", Error, Runtime,
    bad: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo, vmMemoryOverheadPercent: 7.5}")),
    good: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo, vmMemoryOverheadPercent: 0.075}"));
}

pub(super) fn check(controller: Controller, unread: &[Unread]) -> Vec<Finding> {
    let mut findings: Vec<_> =
        controller.missing().into_iter().map(|variable| missing(controller, variable, unread)).collect();
    for &(releases, variable, words) in controller::CORE_CHOICES.iter().chain(controller.facts.choices) {
        if controller.is_in(releases)
            && let Setting::Set(given) = controller.setting(variable)
            && !words.contains(&given.value.as_str())
        {
            findings.push(exits(given.span, controller.name_of(variable), &given.value).offer(&given.value, words));
        }
    }
    findings.extend(controller.facts.formats.iter().filter_map(|format| malformed(controller, format)));
    findings.extend(controller.facts.exclusions.iter().filter_map(|exclusion| excluded(controller, *exclusion)));
    let checks: [(Variable, Check); 9] = [
        (controller::CLUSTER_NAME, cluster_name),
        (controller::AMI_REFRESH, refresh_interval),
        (controller::SUBNET_REFRESH, refresh_interval),
        (controller::INTERRUPTION_QUEUE, queue),
        (controller::CLUSTER_ENDPOINT, endpoint),
        (controller::VM_OVERHEAD, overhead),
        (controller::RESERVED_ENIS, interfaces),
        (controller::BATCH_IDLE, duration),
        (controller::BATCH_MAX, duration),
    ];
    for (variable, check) in checks {
        if controller.has(variable)
            && let Setting::Set(given) = controller.setting(variable)
        {
            findings.extend(check(controller.name_of(variable), given));
        }
    }
    findings.extend(gate_without_default(controller));
    if controller.may_be_in(Releases::since(0, 33)) {
        findings.extend(gates(controller));
    }
    findings
}

/// Judges a value, given the name that the user wrote it under.
type Check = fn(&str, Spanned<Text>) -> Option<Finding>;

fn missing(controller: Controller, variable: Variable, unread: &[Unread]) -> Finding {
    let name = controller.name_of(variable);
    let finding = match unread.iter().find(|key| key.was_meant_for(controller, variable)) {
        Some(key) => {
            let message = format!(
                "Karpenter does not start without `{name}`, and this release of its chart does not read `{}`",
                key.path
            );
            MISSING_SETTING.at(key.span, message).help(key.help(controller))
        }
        None => MISSING_SETTING
            .at(controller.install.span(), format!("Karpenter does not start, because nothing sets `{name}`"))
            .help(if name == variable.name {
                format!("give the controller the environment variable `{name}`")
            } else {
                format!("set `{name}` in the chart's values")
            }),
    };

    finding.severity(if controller.is_official() { Severity::Error } else { Severity::Warning })
}

fn exits(span: Span, name: &str, value: &str) -> Finding {
    INVALID_SETTING
        .at(span, format!("Karpenter exits as it starts, because `{name}` cannot be `{}`", text::excerpt(value)))
}

fn falls_back(span: Span, name: &str, wanted: &str) -> Finding {
    let message = format!("`{name}` is not {wanted}, so Karpenter silently uses its default instead");
    INVALID_SETTING.at(span, message).severity(Severity::Warning)
}

fn malformed(controller: Controller, format: &Format) -> Option<Finding> {
    let Setting::Set(given) = controller.setting(format.variable) else { return None };
    let pattern = Regex::new(&format!("(?i-u)^({})$", format.pattern)).ok()?;
    if !controller.is_in(format.releases) || pattern.is_match(given.value.as_bytes()) {
        return None;
    }
    Some(exits(given.span, controller.name_of(format.variable), &given.value).help(format!("write {}", format.wanted)))
}

fn excluded(controller: Controller, (variable, value, other): (Variable, &str, Variable)) -> Option<Finding> {
    let Setting::Set(given) = controller.setting(variable) else { return None };
    let is_filled = match controller.install.env(other.name) {
        Setting::Set(text) => !text.value.is_empty(),
        Setting::Unset => {
            controller.install.is_complete() && controller.install.declared().all(|name| name.value != other.name)
        }
        Setting::Unknown => false,
    };
    if given.value != value || !is_filled || matches!(controller.setting(other), Setting::Unknown) {
        return None;
    }
    let message = format!(
        "Karpenter exits as it starts, because with `{}={value}` it needs an empty `{}`",
        variable.name, other.name
    );
    Some(INVALID_SETTING.at(given.span, message).help(format!("set the variable `{}` to \"\"", other.name)))
}

fn cluster_name(name: &str, given: Spanned<Text>) -> Option<Finding> {
    let (_, cluster) = given.value.strip_prefix("arn:")?.rsplit_once('/')?;
    let message =
        format!("`{name}` takes the cluster's name and this is an ARN, so Karpenter does not find the cluster");
    Some(INVALID_SETTING.at(given.span, message).help(format!("write `{}`", text::excerpt(cluster))))
}

fn refresh_interval(name: &str, given: Spanned<Text>) -> Option<Finding> {
    let Ok(interval) = Duration::parse(&given.value) else { return duration(name, given) };
    (interval < Duration::from_seconds(60)).then(|| exits(given.span, name, &given.value).help("use at least `1m`"))
}

fn queue(name: &str, given: Spanned<Text>) -> Option<Finding> {
    let (_, last) = given.value.rsplit_once([':', '/'])?;
    let message =
        format!("`{name}` takes the queue's name, so Karpenter finds no queue and drains no interrupted node");
    Some(INVALID_SETTING.at(given.span, message).help(format!("write `{}`", text::excerpt(last))))
}

fn endpoint(name: &str, given: Spanned<Text>) -> Option<Finding> {
    // A word without a dot is likely a token for a script to replace.
    let lacks_scheme = !given.value.contains("://") && given.value.contains('.');
    lacks_scheme.then(|| exits(given.span, name, &given.value).help("start it with `https://`"))
}

fn overhead(name: &str, given: Spanned<Text>) -> Option<Finding> {
    let finding = match given.value.parse::<f64>() {
        Err(_) => falls_back(given.span, name, "a number"),
        Ok(share) if share < 0.0 => exits(given.span, name, &given.value),
        Ok(share) if share >= 1.0 => {
            let message = format!(
                "`{name}` is a share of the memory, so {share} leaves none on any instance type and no node launches"
            );
            INVALID_SETTING.at(given.span, message)
        }
        Ok(_) => return None,
    };
    Some(finding.help("write 7.5% as `0.075`"))
}

fn interfaces(name: &str, given: Spanned<Text>) -> Option<Finding> {
    let finding = match given.value.parse::<i64>() {
        Err(_) => falls_back(given.span, name, "a whole number"),
        Ok(..0) => exits(given.span, name, &given.value),
        Ok(_) => return None,
    };
    Some(finding.help("write how many network interfaces carry no pod, such as `1`"))
}

fn duration(name: &str, given: Spanned<Text>) -> Option<Finding> {
    Duration::parse(&given.value)
        .is_err()
        .then(|| falls_back(given.span, name, "a duration").help("give it a unit, as in `10s`"))
}

fn gate_without_default(controller: Controller) -> Option<Finding> {
    let (broken, gate) = controller.facts.chart.as_ref()?.gate_without_default?;
    let version = controller.install.version().filter(|version| version.value == broken)?;
    let is_replaced = !matches!(controller.install.env(controller::FEATURE_GATES.name), Setting::Unset);
    if controller.install.object().is_some() || is_replaced || !controller.gate_value(gate).is_unset() {
        return None;
    }
    let message = format!("Karpenter exits as it starts, because chart {broken} has no default for the gate `{gate}`");
    let finding = INVALID_SETTING.at(version.span, message);
    let is_proven = controller.install.is_complete() && controller.is_official();
    let help = format!("take the next patch release, or set `settings.featureGates.{gate}` to `false`");
    Some(finding.help(help).severity(if is_proven { Severity::Error } else { Severity::Warning }))
}

fn gates(controller: Controller) -> Vec<Finding> {
    let not_boolean = |span, gate: &str| {
        let message =
            format!("Karpenter exits as it starts, because the feature gate `{gate}` is neither true nor false");
        INVALID_SETTING.at(span, message).help("set it to `true` or `false`, or remove it")
    };
    let current = || controller.facts.gates.iter().filter(|gate| controller.may_be_in(gate.releases));
    if let Some(text) = controller.gate_values().written() {
        let message = "Helm cannot render Karpenter's chart, because `settings.featureGates` is not a map";
        return vec![INVALID_SETTING.at(text.span, message).help("write it like `{spotToSpotConsolidation: true}`")];
    }
    let mut findings = Vec::new();
    let Setting::Set(all) = controller.setting(controller::FEATURE_GATES) else {
        for value in
            controller.gate_values().fields().filter(|value| current().any(|gate| gate.key() == value.field_name()))
        {
            // A null takes the chart's default away, and the gate is then rendered without a value.
            if value.is_unset() || value.written().is_some_and(|text| parse_bool(&text.value).is_none()) {
                findings.extend(value.key_span().map(|span| not_boolean(span, value.field_name())));
            }
        }
        return findings;
    };
    for (name, value) in gate_entries(&all.value) {
        let Some(is_on) = parse_bool(value) else { return vec![not_boolean(all.span, &text::excerpt(name))] };
        let meant = suggest::nearest(name, current().map(|gate| gate.name));
        let asks_for_a_change = is_on != (name == "Drift");
        if current().all(|gate| gate.name != name)
            && asks_for_a_change
            && (meant.is_some() || controller.is_in(controller.facts.releases))
        {
            let message = format!(
                "this release of Karpenter has no feature gate `{}`, so setting it changes nothing",
                text::excerpt(name)
            );
            findings.push(
                INVALID_SETTING.at(all.span, message).severity(Severity::Warning).help("remove it").mention(meant),
            );
        }
    }
    findings
}
