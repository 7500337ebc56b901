//! The cloud side of a cluster, as far as the repo defines it: the cluster itself, roles, subnets, groups and queues.
//!
//! Anything here may also be made outside the repo. So a question has an answer only where the repo shows the whole.

mod eksctl;
pub mod policy;
pub mod selection;
mod stack;

use std::sync::Arc;

pub use super::name::{Name, Tags};
use policy::Policy;
pub use stack::*;

use crate::base::sole;
use crate::facts::provider::aws::iam;
use crate::model::class::ec2::Ec2Class;
use crate::model::controller::{Controller, ServiceAccount};
use selection::Tagged;

#[derive(Clone, Debug, Default)]
pub struct Cloud {
    /// The stacks that certainly belong to the cluster.
    pub joined: Vec<Arc<Stack>>,
    /// The others that may. What they hold can only put a conclusion in doubt.
    pub bystanders: Vec<Arc<Stack>>,
}

pub static NO_CLOUD: Cloud = Cloud { joined: Vec::new(), bystanders: Vec::new() };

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
        self.stacks().any(|stack| stack.is_open)
    }

    pub fn may_route_events(&self) -> bool {
        self.is_open() || self.stacks().any(|stack| stack.routes_events)
    }

    pub fn may_map_roles(&self) -> bool {
        self.stacks().any(|stack| stack.may_map_roles)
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

    /// Whether a name or an ARN may mean this role. One that certainly means another does not.
    pub fn may_mean(&self, reference: &Name, role: &str) -> bool {
        let name = reference.last_part();
        let is_another =
            || self.role(reference).is_some() && self.certain(|stack| &stack.roles).any(|it| it.name.text == role);
        name.text == role || name.may_be(role) && !is_another()
    }

    /// All that the role may do. `None` if it may get policies from what is not modelled, or has none in the repo.
    pub fn policies_of(&self, role: &Role) -> Option<Vec<Policy>> {
        let mut policies = Vec::new();
        for grant in self.possible(|stack| &stack.grants).filter(|grant| self.may_mean(&grant.role, &role.name.text)) {
            let mut policy = match &grant.policy {
                Granted::Inline(policy) => policy.clone(),
                Granted::Attached(arn) => self.attached(arn),
            };
            // What may be another role's denies nothing for certain.
            policy.statements.retain(|statement| !statement.denies || grant.role.last_part().text == role.name.text);
            policies.push(policy);
        }
        let is_own = |grant: &Grant| grant.role.last_part().text == role.name.text;
        let has_all =
            !self.is_open() && !self.mentions(&role.name.text) && self.certain(|stack| &stack.grants).any(is_own);
        has_all.then_some(policies)
    }

    fn attached(&self, arn: &Name) -> Policy {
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
            return self.role(&role.into());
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

    /// The role that the controller runs with. Where its service account does not tell, the one that a module makes for it.
    pub fn controller_role(&self, controller: Option<Controller>) -> Option<&Role> {
        let Some(account) = controller.and_then(Controller::service_account) else {
            let annotated = controller.and_then(Controller::annotated_role);
            return self.role(annotated.as_ref().or(sole(self.certain(|stack| &stack.controller_roles)))?);
        };
        self.role(self.pod_identity_of(&account).map(|identity| &identity.role).or(account.role.as_ref())?)
    }

    /// Whether the cluster's subnets are those that the repo makes.
    pub fn makes_network(&self) -> bool {
        let is_made = |id: &Name| self.certain(|stack| &stack.subnets).any(|subnet| subnet.is_at(id));
        self.cluster().is_some_and(|cluster| !cluster.subnet_ids.is_empty() && cluster.subnet_ids.iter().all(is_made))
    }
}
