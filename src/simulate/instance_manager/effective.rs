//! The spec that the controller acts on: a group's own, with the ConfigMap's defaults applied at each boundary.

use super::conditional::{Conditional, Match};
use super::config::{Boundary, Config, Sharing};
use super::merge::{Winner, merge};
use super::sourced::{Content, Source, Sourced};
use crate::k8s::object::Object;
use crate::model::Group;
use crate::yaml::{Node, Value};

#[derive(Clone, Copy, Debug)]
pub enum Governance<'a> {
    Managed(&'a Config<'a>),
    /// Its namespace opts out.
    Excluded,
    /// The inputs hold no ConfigMap, though the cluster may.
    NoConfig,
    /// The ConfigMap is broken, templated or one of several, or a template decides whether the namespace opts out.
    InDoubt,
}

#[derive(Debug)]
pub struct Effective<'a> {
    pub object: &'a Object,
    pub governance: Governance<'a>,
    /// The conditionals that match the group or may, by position.
    matches: Vec<(usize, Match)>,
    /// The whole object, since a boundary can name `metadata` too.
    pub sourced: Sourced<'a>,
    /// The same without provenance.
    pub root: Node,
    /// A boundary that the controller fails to set, because its parent is not a map.
    pub blocked: Option<&'a Boundary>,
}

impl<'a> Effective<'a> {
    pub fn of(object: &'a Object, governance: Governance<'a>) -> Self {
        let mut sourced = Sourced::new(&object.root, Source::Group);
        let (mut matches, mut blocked) = (Vec::new(), None);
        if let Governance::Managed(config) = governance {
            matches = config.index.matches(&config.conditionals, object);
            for boundary in &config.boundaries {
                let value = decide(boundary, config, &matches, held(&sourced, boundary));
                if value.is_some_and(|value| !sourced.set(&boundary.path, value)) {
                    blocked = blocked.or(Some(boundary));
                }
            }
        }
        Self { object, governance, matches, root: sourced.to_node(), sourced, blocked }
    }

    pub fn config(&self) -> Option<&'a Config<'a>> {
        if let Governance::Managed(config) = self.governance { Some(config) } else { None }
    }

    /// The conditionals that match the group or may, in order, each with its position.
    pub fn matching(&self) -> impl Iterator<Item = (usize, &'a Conditional, Match)> {
        let config = self.config();
        self.matches.iter().filter_map(move |&(index, matched)| Some((index, &config?.conditionals[index], matched)))
    }

    /// Whether it is an Auto Scaling group that instance-manager runs itself, from `spec.eks`.
    pub fn is_self_managed(&self) -> bool {
        self.group().is_self_managed()
    }

    pub fn group(&self) -> Group<'_> {
        Group::of(&self.root)
    }

    /// What the group itself says at a boundary, as far as the controller sees it.
    pub fn own_value(&self, boundary: &Boundary) -> Option<&'a Node> {
        let node = self.object.root.at(&boundary.path)?;
        Some(node).filter(|node| !is_omitted(&boundary.path, &Sourced::new(node, Source::Group)))
    }
}

/// The value that a boundary leaves at its path, or `None` if it leaves the path alone.
fn decide<'a>(
    boundary: &'a Boundary,
    config: &'a Config,
    matches: &[(usize, Match)],
    of_group: Option<Sourced<'a>>,
) -> Option<Sourced<'a>> {
    let path = boundary.path.as_str();
    let global = config.default(path).map(|node| Sourced::new(node, Source::Defaults));
    let conditionals = matches.iter().filter_map(|&(index, matched)| {
        let (node, source) = (config.conditionals[index].value(path)?, Source::Conditional(index));
        match matched {
            Match::Yes => Some(Sourced::new(node, source)),
            Match::Maybe => Some(Sourced::made(Content::Unknown(""), source, node.span)),
            Match::No => None,
        }
    });
    let offers = global.into_iter().chain(conditionals);
    let later_wins = |earlier, later: Sourced<'a>| later.over(Some(earlier));
    if boundary.sharing == Sharing::Restricted {
        let cleared = || Sourced::made(Content::Null, Source::Boundary, boundary.span);
        return Some(offers.reduce(later_wins).unwrap_or_else(cleared).over(of_group));
    }
    let offers = offers.filter(|offer| !offer.is_null());
    let default = match boundary.sharing {
        Sharing::Replace => offers.reduce(later_wins),
        _ => offers.reduce(|earlier, later| merge(later, earlier, path, Winner::First)),
    }?;
    Some(match (of_group, boundary.sharing) {
        (None, _) => default,
        (Some(of_group), Sharing::Merge) => merge(default, of_group, path, Winner::First),
        (Some(of_group), Sharing::MergeOverride) => merge(default, of_group, path, Winner::Second),
        (Some(of_group), _) => of_group.over(Some(default)),
    })
}

/// The value at a boundary so far, as it looks after a trip through the controller's Go types.
fn held<'a>(root: &Sourced<'a>, boundary: &Boundary) -> Option<Sourced<'a>> {
    let path = boundary.path.as_str();
    let Some(value) = root.at(path) else {
        // A struct is never omitted, so a group always has a strategy, and `shared.replace` never fills it in.
        let shared_strategy = path == "spec.strategy" && boundary.sharing != Sharing::Restricted;
        return shared_strategy.then(|| Sourced::made(Content::Map(Vec::new()), Source::Boundary, boundary.span));
    };
    let mut value = Some(value).filter(|value| !is_omitted(path, value))?.clone();
    if let Content::Map(fields) = &mut value.content {
        fields.retain(|(key, field)| !is_omitted(&format!("{path}.{key}"), field));
    }
    Some(value)
}

/// Go drops a group's zero values, except in string maps and in fields that are pointers or always written.
fn is_omitted(path: &str, value: &Sourced) -> bool {
    const STRING_MAPS: [&str; 3] = ["labels", "nodeLabels", "annotations"];
    const KEEP_ZERO: [&str; 5] = ["spotPools", "baseCapacity", "spotRatio", "maxUnavailable", "maxRetries"];
    let mut steps = path.rsplit('.');
    let (key, parent) = (steps.next().unwrap_or_default(), steps.next().unwrap_or_default());
    let keeps_zero = KEEP_ZERO.contains(&key) || STRING_MAPS.contains(&parent) || parent == "eks-managed";
    match &value.content {
        Content::Null => true,
        _ if value.source != Source::Group || keeps_zero => false,
        Content::Scalar(node) => matches!(node.value, Value::Int(0)) || node.as_str() == Some(""),
        Content::List(items) => items.is_empty(),
        Content::Map(fields) => fields.is_empty() && STRING_MAPS.contains(&key),
        Content::Unknown(_) => false,
    }
}
