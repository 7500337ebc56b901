//! The cloud side of a cluster, as far as the repo defines it: the cluster itself, roles, subnets, groups and queues.
//!
//! Anything here may also be made outside the repo. So a question has an answer only where the repo shows the whole.

mod eksctl;
pub mod policy;
pub mod rights;
pub mod selection;
mod stack;

use std::sync::Arc;

pub use super::name::{Name, Tags};
use policy::Policy;
use rights::Rights;
pub use stack::*;

use crate::base::sole;
use crate::base::source::Span;
use crate::facts::provider::aws::iam;
use crate::k8s::provider::Provider;
use crate::model::ChartRelease;
use crate::model::addon::Install;
use crate::model::class::ec2::Ec2Class;
use crate::model::controller::{Controller, ServiceAccount};
use selection::Tagged;

#[derive(Clone, Debug, Default)]
pub struct Cloud {
    /// The stacks that certainly belong to the cluster.
    pub joined: Vec<Arc<Stack>>,
    /// The others that may. What they hold can only put a conclusion in doubt.
    pub bystanders: Vec<Arc<Stack>>,
    pub controller: ControllerPlace,
}

/// A repo often installs the controller apart from the pools, so that one cluster has two scopes.
#[derive(Clone, Debug, Default)]
pub enum ControllerPlace {
    /// In this scope, if anywhere.
    #[default]
    Here,
    /// Another scope of the same cluster installs it.
    Borrowed(Arc<ChartRelease>),
    /// It is here, and is checked with the classes of another scope.
    Lent,
    /// The repo has only its Terraform.
    Elsewhere,
}

pub static NO_CLOUD: Cloud = Cloud { joined: Vec::new(), bystanders: Vec::new(), controller: ControllerPlace::Here };

impl Cloud {
    /// One kind of resource, of the stacks that are joined.
    pub fn certain<'a, T: 'a>(&'a self, kind: fn(&Stack) -> &Vec<T>) -> impl Iterator<Item = &'a T> + Clone {
        self.joined.iter().flat_map(move |stack| kind(stack))
    }

    /// One kind of resource, of every stack that may belong to the cluster.
    pub fn possible<'a, T: 'a>(&'a self, kind: fn(&Stack) -> &Vec<T>) -> impl Iterator<Item = &'a T> + Clone {
        self.stacks().flat_map(move |stack| kind(stack))
    }

    fn stacks(&self) -> impl Iterator<Item = &Arc<Stack>> + Clone {
        self.joined.iter().chain(&self.bystanders)
    }

    pub fn cluster(&self) -> Option<&ManagedCluster> {
        sole(self.certain(|stack| &stack.clusters))
    }

    /// The cluster, if nothing that is not modelled could make more for it.
    pub fn whole_cluster(&self) -> Option<&ManagedCluster> {
        self.cluster().filter(|_| !self.is_open())
    }

    pub fn is_open(&self) -> bool {
        self.any(|stack| stack.is_open)
    }

    /// Whether a flag is set for any stack that may belong to the cluster.
    pub fn any(&self, flag: fn(&Stack) -> bool) -> bool {
        self.stacks().any(|stack| flag(stack))
    }

    pub fn borrowed_controller(&self) -> Option<Controller<'_>> {
        let ControllerPlace::Borrowed(release) = &self.controller else { return None };
        Controller::of(Install::of_release(release)?, |provider| provider == Provider::Aws)
    }

    /// Whether the `aws-auth` ConfigMap may list this role.
    pub fn may_map(&self, role: &str) -> bool {
        self.any(|stack| stack.may_map_roles)
            || self.possible(|stack| &stack.mapped_roles).any(|arn| self.may_mean(arn, role))
    }

    /// Whether something that is not modelled is given this text.
    pub fn mentions(&self, text: &str) -> bool {
        self.possible(|stack| &stack.mentions).any(|given| given.contains(text))
    }

    /// The same, for the whole of one of its strings.
    pub fn is_given(&self, text: &str) -> bool {
        self.possible(|stack| &stack.mentions).any(|given| given == text)
    }

    /// The role that a name or an ARN certainly means.
    pub fn role(&self, reference: &Name) -> Option<&Role> {
        let name = reference.last_part();
        sole(self.certain(|stack| &stack.roles).filter(|role| role.name.text == name.text))
    }

    /// The same, or else the only one of the roles that `fit` whose name, known in part, may be the one written out.
    fn role_like(&self, reference: &Name, fit: impl Fn(&Role) -> bool) -> Option<&Role> {
        self.role(reference).or_else(|| {
            let name = reference.last_part();
            let text = name.known()?;
            let alike = self.possible(|stack| &stack.roles).filter(|role| role.name.may_be(text) && fit(role));
            self.role(&sole(alike).filter(|role| role.name.has_known_part())?.name)
        })
    }

    /// Whether a name or an ARN may mean this role. One that certainly means another does not.
    pub fn may_mean(&self, reference: &Name, role: &str) -> bool {
        let name = reference.last_part();
        let is_another =
            || self.role(reference).is_some() && self.certain(|stack| &stack.roles).any(|it| it.name.text == role);
        name.text == role || name.may_be(role) && !is_another()
    }

    /// What the role may do. One of its policies is unread if it may get more from elsewhere, or has none in the repo.
    pub fn rights_of(&self, role: &Role) -> Rights {
        let mut policies = Vec::new();
        for grant in self.possible(|stack| &stack.grants).filter(|grant| self.may_mean(&grant.role, &role.name.text)) {
            let mut policy = self.granted(grant);
            // What may be another role's denies nothing for certain.
            policy.statements.retain(|statement| !statement.denies || grant.role.last_part().text == role.name.text);
            policies.push(policy);
        }
        let is_own = |grant: &&Grant| grant.role.last_part().text == role.name.text;
        let has_some = self.certain(|stack| &stack.grants).any(|grant| is_own(&grant));
        if !has_some || self.any(|stack| stack.is_partial) || self.mentions(&role.name.text) {
            policies.push(Policy::unread(role.span));
        }
        let boundary = self.certain(|stack| &stack.boundaries).find(is_own).map(|grant| self.granted(grant));
        Rights { policies, boundary }
    }

    fn granted(&self, grant: &Grant) -> Policy {
        let arn = match &grant.policy {
            Granted::Inline(policy) => return policy.clone(),
            Granted::Attached(arn) => arn,
        };
        let name = arn.last_part();
        if arn.text.contains(":aws:policy/")
            && let Some(actions) = iam::managed_policy(&name.text)
        {
            return Policy::allowing(actions, Name::new("*", arn.span), arn.span);
        }
        let made = sole(self.certain(|stack| &stack.policies).filter(|(other, _)| other.last_part().text == name.text));
        made.map_or_else(|| Policy::unread(arn.span), |(_, policy)| policy.clone())
    }

    /// The role that a class gives its nodes, directly or by its profile.
    pub fn role_of_nodes(&self, spec: Ec2Class) -> Option<&Role> {
        if let Some(role) = spec.role().template() {
            return self.role_like(&role.into(), |role| !role.trust.is_open && role.may_serve_nodes());
        }
        let written = spec.instance_profile().template()?;
        self.role(
            &sole(self.certain(|stack| &stack.profiles).filter(|profile| profile.name.text == written.value))?.role,
        )
    }

    pub fn pod_identity_of(&self, account: &ServiceAccount) -> Option<&PodIdentity> {
        let is_its =
            |it: &&PodIdentity| it.namespace.text == account.namespace && it.service_account.text == account.name;
        sole(self.certain(|stack| &stack.pod_identities).filter(is_its))
    }

    /// The role that the controller runs with. Where its service account does not tell, the one that is made for it.
    pub fn controller_role(&self, controller: Option<Controller>) -> Option<&Role> {
        let identity = controller.and_then(Controller::service_account).and_then(|it| self.pod_identity_of(&it));
        let annotated = controller.and_then(Controller::annotated_role);
        let Some(given) = identity.map(|it| &it.role).or(annotated.as_ref()) else { return self.role_for_controller() };
        let name = given.last_part();
        if name.has_known_part() && !name.is_stand_in() {
            return self.annotated_role(given);
        }
        self.role(given).or_else(|| self.role_for_controller())
    }

    /// The role that the ARN on the controller's service account means.
    pub fn annotated_role(&self, arn: &Name) -> Option<&Role> {
        self.role_like(arn, |role| self.stacks().any(|stack| stack.is_for_controller(role)))
    }

    pub fn role_for_controller(&self) -> Option<&Role> {
        sole(self.joined.iter().flat_map(|stack| stack.roles.iter().filter(|role| stack.is_for_controller(role))))
    }

    /// Whether a subnet is routed to an internet gateway.
    pub fn is_public(&self, subnet: &Subnet) -> bool {
        let is_public = |table: &Name| self.certain(|stack| &stack.public_tables).any(|it| it.text == table.text);
        matches!(subnet.route, Route::Gateway)
            || self.certain(|stack| &stack.table_uses).any(|it| subnet.is_at(&it.subnet) && is_public(&it.table))
    }

    /// Where the repo makes the cluster's subnets, if it does.
    pub fn network(&self) -> Option<Span> {
        self.cluster().filter(|cluster| !cluster.has_outside_subnets)?;
        self.certain(|stack| &stack.subnet_ids).last().map(|id| id.span)
    }
}
