//! The values in `defaults` and in each conditional, which no API server has seen.

use rustc_hash::{FxHashMap, FxHashSet};

use super::boundaries::{exists, meant_path, settings};
use super::required::{cite_groups, is_blank};
use crate::base::source::Span;
use crate::base::suggest;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::bundle;
use crate::facts::schema::{Field, FieldType};
use crate::rules::group_examples::{conditional, config_map, image_config, setting};
use crate::simulate::instance_manager::{Config, Effective, IMAGE, Section, Sharing, Source};
use crate::yaml::{Node, Value};

rules! {
    /// A default does not fit the InstanceGroup schema.
    ///
    /// A value of the wrong type fails every group that takes it. An unknown field is dropped, which is a warning.
    INVALID_DEFAULT = "conditionals/invalid-default", Error, Runtime, nature: Causes(MissingField),
    bad: config_map!("boundaries": ["restricted: [spec.eks.configuration.subnets]"], "defaults": [setting!("subnets: subnet-0a1")]),
    good: config_map!("boundaries": ["restricted: [spec.eks.configuration.subnets]"], "defaults": [setting!("subnets: [subnet-0a1]")]);

    /// A default or a conditional sets a path that no boundary lists, so it does nothing.
    ///
    /// It is an error when that leaves a group without a required field.
    UNBOUNDED_DEFAULT = "conditionals/unbounded-default", Warning, Runtime, nature: Causes(MissingField),
    bad: config_map!("defaults": [setting!("keyPairName: ops")]),
    good: config_map!("boundaries": ["shared: {replace: [spec.eks.configuration.keyPairName]}"], "defaults": [setting!("keyPairName: ops")]);

    /// A conditional has a blank image, as a template leaves it when its variable is unset.
    ///
    /// A blank value still wins over the global image, so the groups that it matches have none and are refused. It
    /// is a warning while no group in the inputs is hit.
    BLANK_IMAGE = "conditionals/blank-image", Warning, Runtime,
    bad: image_config!("conditionals": [conditional!("example.com/gpu", "image: ''")]),
    good: image_config!("conditionals": [conditional!("example.com/gpu", "image: ami-0c0da")]);
}

/// `blamed` holds the keys that a required conditional's finding already points at.
pub(super) fn check(config: &Config, groups: &[Effective], blamed: &FxHashSet<Span>, out: &mut Findings) {
    let mut findings = Vec::new();
    // A default behind a misspelt or misplaced boundary is not a second fault.
    let meant: Vec<_> = config
        .boundaries
        .iter()
        .filter(|boundary| !exists(&boundary.path))
        .filter_map(|boundary| meant_path(&boundary.path))
        .collect();
    let boundaries_are_whole = !config.open && !config.faults.iter().any(|fault| fault.section == Section::Boundaries);
    let conditionals =
        config.conditionals.iter().map(|conditional| (conditional.defaults.as_ref(), Some(conditional.span)));
    for (defaults, selector) in [(config.defaults.as_ref(), None)].into_iter().chain(conditionals) {
        for setting in settings(config, defaults).iter().filter(|setting| !blamed.contains(&setting.key_span)) {
            let path = &setting.path;
            if !exists(path) {
                findings.push(unknown_field(setting.key_span, path).mention(meant_path(path).as_deref()));
            } else if setting.boundary.is_some() {
                if let Some(field) = bundle::instance_group().at(path) {
                    check_value(setting.value, field, path, &mut findings);
                }
            } else if boundaries_are_whole && !meant.contains(path) {
                let finding = UNBOUNDED_DEFAULT.at(
                    setting.key_span,
                    format!("instance-manager never applies this value, because `boundaries` does not list `{path}`"),
                );
                let finding = finding.related_all(selector, "in this conditional");
                findings.push(finding.help(format!("add `{path}` to `boundaries`, under `restricted` or `shared`")));
            }
        }
    }
    let takers = takers_of_images(groups);
    let blank = (0..config.conditionals.len()).filter_map(|index| blank_image(config, index, &takers));
    findings.extend(blank.filter(|finding| !blamed.contains(&finding.span)));
    out.add_all(config.object, findings);
}

fn unknown_field(key: Span, path: &str) -> Finding {
    let finding =
        INVALID_DEFAULT.at(key, format!("an InstanceGroup has no `{path}`, so instance-manager drops this default"));
    finding.severity(Severity::Warning).help("remove it")
}

/// The controller converts the merged group to its Go types, which checks types and nothing else.
fn check_value(node: &Node, field: &Field, path: &str, findings: &mut Vec<Finding>) {
    let (fits, wanted) = match (field.facts.kind, &node.value) {
        (None, _) | (_, Value::Null | Value::Unknown(_)) => return,
        (Some(FieldType::Object), _) => (node.is_map(), "a map"),
        (Some(FieldType::Array), _) => (node.is_list(), "a list"),
        (Some(FieldType::String), value) => (matches!(value, Value::Str(_)), "a string, in quotes"),
        (Some(FieldType::Boolean), value) => (matches!(value, Value::Bool(_)), "true or false"),
        (Some(FieldType::Integer | FieldType::Number), value) => (matches!(value, Value::Int(_)), "a whole number"),
        (Some(FieldType::IntOrString), value) => {
            (matches!(value, Value::Int(_) | Value::Str(_)), "a whole number or a string")
        }
    };
    if !fits {
        let message = format!(
            "`{path}` is {}, so instance-manager fails on every group that takes this default",
            node.type_name()
        );
        let at = node.entries().next().map_or(node.span, |entry| entry.key_span);
        return findings.push(INVALID_DEFAULT.at(at, message).help(format!("write {wanted}")));
    }
    if let Some(items) = &field.items {
        for item in node.items() {
            check_value(item, items, &format!("{path}[]"), findings);
        }
    }
    if field.values.is_none() && field.properties.is_empty() {
        return;
    }
    for entry in node.entries() {
        let path = format!("{path}.{}", entry.key);
        match field.child(&entry.key) {
            Some(child) => check_value(&entry.value, child, &path, findings),
            None => findings.push(
                unknown_field(entry.key_span, &path).suggest(suggest::nearest(&entry.key, field.property_names())),
            ),
        }
    }
}

/// The groups that take each image, by its source and its place.
type Takers<'g, 'a> = FxHashMap<(Source, Span), Vec<&'g Effective<'a>>>;

fn takers_of_images<'g, 'a>(groups: &'g [Effective<'a>]) -> Takers<'g, 'a> {
    let mut takers = Takers::default();
    for group in groups.iter().filter(|group| group.is_self_managed()) {
        if let Some(image) = group.sourced.at(IMAGE) {
            takers.entry((image.source, image.span)).or_default().push(group);
        }
    }
    takers
}

fn blank_image(config: &Config, index: usize, takers: &Takers) -> Option<Finding> {
    let conditional = &config.conditionals[index];
    let image = conditional.defaults.as_ref()?.entry_at(IMAGE).filter(|image| is_blank(&image.value))?;
    let falls_back = image.value.is_null() && config.boundary_over(IMAGE)?.sharing != Sharing::Restricted;
    let groups = takers.get(&(Source::Conditional(index), image.value.span)).map_or(&[][..], Vec::as_slice);
    let outcome = if falls_back { "take the global image" } else { "have no image, and instance-manager refuses them" };
    let finding = BLANK_IMAGE
        .at(image.key_span, format!("the conditional's image is blank, so the groups that it matches {outcome}"))
        .related(conditional.span, "the conditional")
        .severity(if groups.is_empty() { Severity::Warning } else { Severity::Error })
        .help("set an image; if a template fills it in, give the template's variable a value");
    Some(cite_groups(finding, groups))
}
