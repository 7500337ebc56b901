//! The policies that the well-known modules give Karpenter's controller.

use super::declared::{Declared, name};
use crate::base::source::Span;
use crate::facts::provider::aws::iam::{CONTROLLER_NEEDS, EKS_CLUSTER_TAG};
use crate::facts::provider::aws::modules::{KnownModule, LATE_ACTIONS, ModuleVersion};
use crate::model::cloud::Name;
use crate::model::cloud::policy::{Policy, Statement};

const ON_OWN_RESOURCES: [&str; 2] = ["ec2:TerminateInstances", "ec2:DeleteLaunchTemplate"];

/// What a module's arguments decide of its policy.
pub struct ControllerPolicy {
    pub module: KnownModule,
    pub version: ModuleVersion,
    pub span: Span,
    pub node_roles: Vec<Name>,
    pub queue: Option<Name>,
    pub makes_profiles: bool,
    pub ownership: Ownership,
}

/// How the policy tells what is the controller's own.
pub enum Ownership {
    /// By a tag that the user must put in each class, with one of these values.
    ClassTag { key: Name, values: Vec<Name> },
    /// By the tag that every release sets for the cluster of this name.
    ClusterTag(Name),
    /// By that, and at a launch by the one that the releases from 1.0 set.
    ClusterTags(Name),
}

impl Ownership {
    pub fn by_class_tag(it: &Declared, key: &str, values: Vec<Name>) -> Self {
        Self::ClassTag {
            key: it.get(key).as_ref().map_or_else(|| Name::new("karpenter.sh/discovery", it.span), name),
            values,
        }
    }
}

impl ControllerPolicy {
    pub fn build(self) -> Policy {
        let span = self.span;
        let anything = || [Name::new("*", span)];
        let mut actions: Vec<_> = CONTROLLER_NEEDS.iter().flat_map(|need| need.actions).copied().collect();
        actions.retain(|action| self.has(action) && !ON_OWN_RESOURCES.contains(action));
        actions.sort_unstable();
        actions.dedup();
        let on_queue: Vec<_> = actions.extract_if(.., |action| action.starts_with("sqs:")).collect();
        let mut statements = vec![Statement::allowing(&["iam:PassRole"], self.node_roles, span)];
        statements.extend(self.queue.map(|queue| Statement::allowing(&on_queue, [queue], span)));
        let removal = Statement::allowing(&ON_OWN_RESOURCES, anything(), span);
        let mut launch = |action: &str| {
            actions.retain(|other| *other != action);
            Statement::allowing(&[action], anything(), span)
        };
        let of_cluster = |statement: Statement, cluster: &Name| {
            let key = format!("aws:ResourceTag/kubernetes.io/cluster/{}", cluster.text);
            statement.only_if("StringEquals", &key, vec![Name::new("owned", span)], span)
        };
        match self.ownership {
            Ownership::ClassTag { key, values } => {
                let key = format!("ec2:ResourceTag/{}", key.text);
                let both = [launch("ec2:RunInstances"), removal];
                statements.extend(both.map(|statement| statement.only_if("StringEquals", &key, values.clone(), span)));
            }
            Ownership::ClusterTag(cluster) => statements.push(of_cluster(removal, &cluster)),
            Ownership::ClusterTags(cluster) => {
                statements.push(of_cluster(removal, &cluster));
                let key = format!("aws:RequestTag/{EKS_CLUSTER_TAG}");
                statements.push(launch("ec2:CreateFleet").only_if("StringEquals", &key, vec![cluster], span));
            }
        }
        statements.push(Statement::allowing(&actions, anything(), span));
        Policy { span, statements, is_open: false }
    }

    fn has(&self, action: &str) -> bool {
        // The IAM module dropped its policy before any of these was needed.
        let is_late = |&(module, late, since): &(_, &str, _)| {
            late == action && (self.module == KnownModule::AccountRole || module == self.module && self.version < since)
        };
        !LATE_ACTIONS.iter().any(is_late) && (self.makes_profiles || !action.contains("InstanceProfile"))
    }
}
