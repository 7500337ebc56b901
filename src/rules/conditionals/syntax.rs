//! What keeps instance-manager from reading its ConfigMap, or a part of it.

use crate::base::{suggest, text};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, rules};
use crate::k8s::object::Kind;
use crate::model::{Cluster, config_map_data};
use crate::rules::group_examples::{conditional, config_map, image_config, setting};
use crate::simulate::instance_manager::{CONFIG_NAME, Config, Fault, FaultKind, Manager, Section};
use crate::yaml::{Problem, ProblemKind};

rules! {
    /// A key of the instance-manager ConfigMap does not hold the YAML that the controller expects.
    ///
    /// The API server sees only a string. The controller fails on every InstanceGroup until it is corrected.
    SYNTAX = "conditionals/syntax", Error, Runtime,
    bad: config_map!("boundaries": ["restricted: spec.eks.configuration.image"]),
    good: image_config!();

    /// An `annotationSelector` is not a Kubernetes label selector.
    ///
    /// The controller parses every selector for every group, so one that is wrong fails them all.
    INVALID_SELECTOR = "conditionals/invalid-selector", Error, Runtime,
    bad: image_config!("conditionals": [conditional!("'instancemgr.keikoproj.io/arch: arm64'", "image: ami-0a4a64")]),
    good: image_config!("conditionals": [conditional!("instancemgr.keikoproj.io/arch = arm64", "image: ami-0a4a64")]);

    /// instance-manager silently ignores a key, a document or a whole ConfigMap.
    ///
    /// A misspelt `annotationSelector` is the worst case: the conditional then matches every group. A ConfigMap
    /// is read only under the exact name `instance-manager`, so a generated name suffix hides it.
    IGNORED_KEY = "conditionals/ignored-key", Warning, Runtime,
    bad: image_config!("conditionals": ["- selector: example.com/gpu", concat!("  defaults: ", setting!("image: ami-0c0da"))]),
    good: image_config!("conditionals": [conditional!("example.com/gpu", "image: ami-0c0da")]);
}

pub(super) fn check_names(cluster: &Cluster, manager: &Manager, out: &mut Findings) {
    if !manager.configs.is_empty() {
        return;
    }
    for object in cluster.of_kind(Kind::ConfigMap).filter(|object| Config::has_boundaries(object)) {
        let Some(name) = object.name() else { continue };
        if name.contains(CONFIG_NAME) || suggest::nearest(name, [CONFIG_NAME]).is_some() {
            let message =
                format!("instance-manager reads only the ConfigMap named `{CONFIG_NAME}`, so {object} does nothing");
            let help = "rename it; if kustomize generates it, set `disableNameSuffixHash: true`";
            out.add(object, IGNORED_KEY.at(object.name_span(), message).help(help));
        }
    }
}

pub(super) fn check(cluster: &Cluster, config: &Config, out: &mut Findings) {
    let keys = Section::ALL.map(Section::key);
    for (written, _) in config_map_data(config.object).iter().filter(|(written, _)| !keys.contains(&written.value)) {
        let stem = written.value.trim_end_matches(".yaml").trim_end_matches(".yml");
        let meant = keys.into_iter().find(|key| *key == stem).or_else(|| suggest::nearest(stem, keys));
        if let Some(meant) = meant {
            let message = format!(
                "instance-manager does not read the key `{}` of its ConfigMap, so it has no effect",
                written.value
            );
            out.add(config.object, IGNORED_KEY.at(written.span, message).suggest(Some(meant)));
        }
    }
    for fault in &config.faults {
        if matches!(&fault.kind, FaultKind::Yaml(problem) if matches!(problem.kind, ProblemKind::Unrendered)) {
            let reason = format!("`{}` is a template that is not YAML until it is rendered", fault.section.key());
            out.skip(SkipKind::Unrendered.at(cluster.sources, fault.span, reason));
        } else if let FaultKind::Yaml(Problem { kind: ProblemKind::Past(limit), .. }) = &fault.kind {
            out.skip(
                SkipKind::Limit
                    .at(cluster.sources, fault.span, format!("`{}` is not checked: {limit}", fault.section.key()))
                    .blind_if(true),
            );
        } else {
            out.add(config.object, describe(fault));
        }
    }
}

fn describe(fault: &Fault) -> Finding {
    let (section, span) = (fault.section.key(), fault.span);
    let outcome = match fault.section {
        Section::RequiredConditionals => "so `lint` cannot enforce it",
        _ => "so instance-manager fails on every InstanceGroup",
    };
    match &fault.kind {
        FaultKind::Yaml(problem @ Problem { kind: ProblemKind::Lookalike { .. }, .. }) => {
            crate::load::faults::lookalike::report(problem).stage(crate::diagnostic::rule::Stage::Runtime)
        }
        FaultKind::Yaml(problem) if fault.is_fatal() => SYNTAX
            .at(span, format!("`{section}` is not YAML, {outcome}: {problem}"))
            .help(problem.help.unwrap_or("correct the YAML inside the string")),
        FaultKind::Yaml(problem) => {
            let finding = IGNORED_KEY.at(span, format!("a part of `{section}` is ignored: {problem}"));
            match problem.kind {
                ProblemKind::DuplicateKey { first, .. } => {
                    finding.related(first, "this one is dropped").help("keep one")
                }
                _ => finding.help("move it into the first document"),
            }
        }
        FaultKind::WrongType { name, wanted, found } => {
            let name = if name.contains(' ') { format!("{name} of `{section}`") } else { format!("`{name}`") };
            SYNTAX.at(span, format!("{name} is {found}, {outcome}")).help(format!("write {wanted}"))
        }
        FaultKind::Selector(error) => INVALID_SELECTOR
            .at(span, format!("this selector does not parse, {outcome}: {error}"))
            .help("write terms such as `key = value`, `key in (a, b)` or `!key`, with commas between them"),
        FaultKind::UnknownKey { key, known } => unknown_key(fault, key, known),
    }
}

fn unknown_key(fault: &Fault, key: &str, known: &[&'static str]) -> Finding {
    let lower = key.to_lowercase();
    let is_selector = known.contains(&"annotationSelector")
        && ["selector", "annotation", "match"].iter().any(|part| lower.contains(part));
    let meant = if is_selector { Some("annotationSelector") } else { suggest::nearest(key, known.iter().copied()) };
    let outcome =
        if meant == Some("annotationSelector") { ", and an entry without a selector matches every group" } else { "" };
    let finding =
        IGNORED_KEY.at(fault.span, format!("instance-manager ignores `{key}` in `{}`{outcome}", fault.section.key()));
    match (meant, key) {
        (Some(_), _) => finding.suggest(meant),
        (None, "spec" | "metadata") => finding.help("indent it under `defaults`"),
        (None, "replace" | "merge" | "mergeOverride") => finding.help("indent it under `shared`"),
        (None, _) => {
            // Users label their entries with keys such as `name`, which does no harm.
            let severity = if fault.section == Section::Boundaries { Severity::Warning } else { Severity::Note };
            finding.severity(severity).help(format!("the keys here are {}", text::code_list(known, "and")))
        }
    }
}
