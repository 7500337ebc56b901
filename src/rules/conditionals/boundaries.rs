//! The paths in `boundaries`, and which defaults they let through.

use crate::base::source::Span;
use crate::base::suggest;
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::bundle;
use crate::facts::schema::Field;
use crate::rules::group_examples::{config_map, setting};
use crate::simulate::instance_manager::{Boundary, CONFIGURATION, Config, Effective, Sharing};
use crate::yaml::Node;

rules! {
    /// A boundary names a path that an InstanceGroup does not have, so it neither restricts nor fills in anything.
    ///
    /// A path is field names joined by dots, in their exact letter case. It cannot reach into a list.
    UNKNOWN_BOUNDARY = "conditionals/unknown-boundary", Warning, Runtime, nature: Causes(MissingField),
    bad: config_map!("boundaries": ["restricted: [spec.eks.configuration.keypairName]"]),
    good: config_map!("boundaries": ["restricted: [spec.eks.configuration.keyPairName]"]);

    /// `boundaries` lists a path twice, or below a restricted path, so one of the two entries is overruled.
    ///
    /// The controller applies `replace`, `merge` and `mergeOverride` in that order, and `restricted` last.
    BOUNDARY_CONFLICT = "conditionals/boundary-conflict", Warning, Runtime,
    bad: config_map!(
        "boundaries": ["restricted: [spec.eks.configuration.image]", "shared: {replace: [spec.eks.configuration.image]}"],
        "defaults": [setting!("image: latest")]
    ),
    good: config_map!("boundaries": ["shared: {replace: [spec.eks.configuration.image]}"], "defaults": [setting!("image: latest")]);
}

/// One field that a set of defaults gives a value.
pub(super) struct Setting<'a> {
    pub path: String,
    pub key_span: Span,
    pub value: &'a Node,
    pub boundary: Option<&'a Boundary>,
}

/// The maps that only group other fields.
const SECTIONS: [&str; 7] = [
    "metadata",
    "spec",
    "spec.eks",
    CONFIGURATION,
    "spec.eks-managed",
    "spec.eks-managed.configuration",
    "spec.eks-fargate",
];

pub(super) fn settings<'a>(config: &'a Config, defaults: Option<&'a Node>) -> Vec<Setting<'a>> {
    fn gather<'a>(config: &'a Config, node: &'a Node, prefix: &str, found: &mut Vec<Setting<'a>>) {
        for entry in
            node.entries().filter(|entry| !prefix.is_empty() || !matches!(entry.key.as_str(), "apiVersion" | "kind"))
        {
            let path = format!("{prefix}{}", entry.key);
            let (below, boundary) = (format!("{path}."), config.boundary_over(&path));
            let has_boundaries_below = || config.boundaries.iter().any(|boundary| boundary.path.starts_with(&below));
            if SECTIONS.contains(&path.as_str()) || boundary.is_none() && has_boundaries_below() {
                gather(config, &entry.value, &below, found);
            } else {
                found.push(Setting { path, key_span: entry.key_span, value: &entry.value, boundary });
            }
        }
    }
    let mut found = Vec::new();
    if let Some(defaults) = defaults {
        gather(config, defaults, "", &mut found);
    }
    found
}

pub(super) fn exists(path: &str) -> bool {
    path.split('.').next() == Some("metadata") || bundle::instance_group().at(path).is_some()
}

/// The path that one which does not exist was meant to be: a slip in one name, or a field at another depth.
pub(super) fn meant_path(path: &str) -> Option<String> {
    let mut field: &Field = bundle::instance_group();
    let corrected = path.split('.').map(|step| {
        let name = if field.child(step).is_some() { step } else { suggest::nearest(step, field.property_names())? };
        field = field.child(name)?;
        Some(name)
    });
    let name = path.rsplit('.').next()?;
    let elsewhere = || {
        [CONFIGURATION, "spec.eks", "spec"].iter().map(|parent| format!("{parent}.{name}")).find(|path| exists(path))
    };
    corrected.collect::<Option<Vec<_>>>().map(|steps| steps.join(".")).or_else(elsewhere)
}

pub(super) fn check(config: &Config, groups: &[Effective], out: &mut Findings) {
    for (index, boundary) in config.boundaries.iter().enumerate() {
        let path = boundary.path.as_str();
        let is_blocked = |group: &Effective| group.blocked.is_some_and(|blocked| blocked.span == boundary.span);
        let overrules = |later: &&Boundary| {
            later.sharing != boundary.sharing
                && (later.path == path || later.sharing == Sharing::Restricted && later.covers(path))
        };
        let finding = if groups.iter().any(is_blocked) {
            let message = format!(
                "instance-manager cannot set `{path}` and fails on every group in which the field above it is not a map"
            );
            UNKNOWN_BOUNDARY
                .at(boundary.span, message)
                .severity(Severity::Error)
                .help("list only the parent, or only a field below it")
        } else if !exists(path) {
            UNKNOWN_BOUNDARY
                .at(boundary.span, format!("an InstanceGroup has no `{path}`, so this boundary does nothing"))
                .help("name a field, starting from `spec`; a boundary can name a whole list, but not its items")
                .suggest(meant_path(path).as_deref())
        } else if let Some(later) = config.boundaries[index..].iter().find(overrules) {
            let outcome = if later.sharing == Sharing::Restricted {
                "so groups cannot set it"
            } else {
                "so instance-manager applies its defaults twice"
            };
            BOUNDARY_CONFLICT
                .at(
                    boundary.span,
                    format!(
                        "`boundaries` lists `{path}` under `{}` and also under `{}`, {outcome}",
                        boundary.sharing, later.sharing
                    ),
                )
                .related(later.span, "this one is applied last")
                .help("list the path under only one of them")
        } else {
            continue;
        };
        out.add(config.object, finding);
    }
}
