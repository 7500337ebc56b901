//! What instance-manager makes of its ConfigMap and the InstanceGroups, for lint, explain and diff alike.

pub mod annotations;
pub mod architecture;
mod conditional;
mod config;
mod effective;
mod index;
mod merge;
mod sourced;

pub use conditional::{Conditional, Match};
pub use config::{Boundary, Config, Fault, FaultKind, Sharing};
pub use effective::{Effective, Governance};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
pub use sourced::{Content, Source, Sourced};

use crate::base::sole;
use crate::k8s::object::{Kind, Object};
use crate::model::Cluster;
pub use crate::model::group::{CONFIG_NAME, CONFIGURATION, IMAGE, Section};
use crate::yaml::Node;

/// The controller of one cluster.
pub struct Manager<'a> {
    pub configs: Vec<Config<'a>>,
    groups: Vec<&'a Object>,
    /// The value of the opt-out annotation, by namespace.
    opt_outs: FxHashMap<&'a str, &'a Node>,
}

impl<'a> Manager<'a> {
    pub fn of(cluster: &Cluster<'a>) -> Self {
        let is_config =
            |map: &&Object| map.name().map_or_else(|| Config::has_boundaries(map), |name| name == CONFIG_NAME);
        let opt_out =
            |namespace: &'a Object| Some((namespace.name()?, annotations::get(namespace, annotations::EXCLUDED)?));
        Self {
            configs: cluster
                .of_kind(Kind::ConfigMap)
                .filter(is_config)
                .map(|map| Config::read(map, cluster.sources))
                .collect(),
            groups: cluster.of_kind(Kind::InstanceGroup).collect(),
            opt_outs: cluster.of_kind(Kind::Namespace).filter_map(opt_out).collect(),
        }
    }

    /// The ConfigMap that the controller reads: the only one, or the only one in its default namespace.
    pub fn config(&self) -> Option<&Config<'a>> {
        if let [only] = &self.configs[..] {
            return Some(only);
        }
        let at_home = self.configs.iter().filter(|config| config.object.id.namespace.as_deref() == Some(CONFIG_NAME));
        sole(at_home)
    }

    /// Every InstanceGroup, as the controller sees it once the defaults are in.
    pub fn effective_groups(&self) -> Vec<Effective<'_>> {
        self.groups.par_iter().with_min_len(16).map(|group| Effective::of(group, self.governance(group))).collect()
    }

    fn governance(&self, group: &Object) -> Governance<'_> {
        let opt_out = group.id.namespace.as_deref().and_then(|namespace| self.opt_outs.get(namespace));
        match (opt_out, self.config()) {
            (Some(value), _) if value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("true")) => {
                Governance::Excluded
            }
            _ if self.configs.is_empty() => Governance::NoConfig,
            (Some(value), _) if value.is_unknown() => Governance::InDoubt,
            (_, Some(config)) if config.is_usable() => Governance::Managed(config),
            _ => Governance::InDoubt,
        }
    }
}
