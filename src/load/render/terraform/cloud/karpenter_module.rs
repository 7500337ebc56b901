//! What the EKS module's `karpenter` and the blueprints' add-ons make for Karpenter: two roles, a queue and their ties.

use super::controller_policy::{ControllerPolicy, Ownership};
use super::declared::{self, Declared, iam_arn, name, queue_arn};
use super::resources;
use crate::base::source::Span;
use crate::facts::provider::aws::modules::{KnownModule, ModuleVersion};
use crate::load::eval::hcl::Value;
use crate::model::cloud::policy::{Patterns, Policy, Statement};
use crate::model::cloud::*;

pub fn trusting(service: &str, span: Span) -> Policy {
    let actions = Patterns::of([Name::new("sts:*", span)]);
    let statement = Statement { actions, principals: vec![Name::new(service, span)], ..Statement::default() };
    Policy { span, statements: vec![statement], is_open: false }
}

/// Lets the service accounts with these subjects assume a role through a cluster's OIDC provider.
pub fn trusting_accounts(test: &str, subjects: Vec<Name>, span: Span) -> Statement {
    let principals = vec![Name::new("arn:*:oidc-provider/*", span)];
    let statement = Statement { principals, ..Statement::allowing(&["sts:AssumeRoleWithWebIdentity"], [], span) };
    statement.only_if(test, ":sub", subjects, span)
}

/// The subject of the service account that a module's argument names as `NAMESPACE:NAME`.
pub fn subject(account: &Value) -> Name {
    Name::new(&format!("system:serviceaccount:{}", name(account).text), account.span)
}

pub fn managed(role: &Name, policy: &str) -> Grant {
    Grant {
        role: role.clone(),
        policy: Granted::Attached(Name::new(&format!("arn:aws:iam::aws:policy/{policy}"), role.span)),
    }
}

/// One call of either module.
pub struct KarpenterModule<'a> {
    pub it: &'a Declared<'a>,
    pub module: KnownModule,
    pub version: ModuleVersion,
}

impl KarpenterModule<'_> {
    fn is_blueprint(&self) -> bool {
        self.module == KnownModule::BlueprintsAddons
    }

    /// Before version 20, the arguments of the nodes' role had the names that the controller's now has.
    fn is_old(&self) -> bool {
        !self.is_blueprint() && self.version.0 < 20
    }

    /// Calls `read` with the arguments of the nodes' role, and the start of their names.
    fn of_nodes<T>(&self, read: impl FnOnce(&Declared, &str) -> T) -> T {
        if !self.is_blueprint() {
            return read(self.it, if self.is_old() { "" } else { "node_" });
        }
        let given = self.it.get("karpenter_node").unwrap_or_else(|| Value::object::<&str>([], self.it.span));
        read(&Declared::of_object(&given, &self.it.address, self.it.span), "")
    }

    fn default_name(&self) -> String {
        format!("{}arpenter-{}", if self.is_blueprint() { "k" } else { "K" }, self.it.name_or("cluster_name", "").text)
    }

    fn makes_node_role(&self) -> Option<bool> {
        self.of_nodes(|it, start| it.flag(&format!("create_{start}iam_role"), true))
    }

    /// `attribute` tells the ending that AWS gives the role's name from that of its profile.
    fn node_name(&self, attribute: &str) -> Name {
        self.of_nodes(|it, start| {
            let name = it.name_or(&format!("{start}iam_role_name"), &self.default_name());
            it.prefixed(name, it.flag(&format!("{start}iam_role_use_name_prefix"), true), attribute)
        })
    }

    fn node_role_arn(&self) -> Name {
        self.of_nodes(|it, start| match self.makes_node_role() {
            Some(true) => iam_arn("role", it.name(&format!("{start}iam_role_path")), &self.node_name("node_role")),
            Some(false) => it.name_or(&format!("{start}iam_role_arn"), "*"),
            None => it.generated("node_role"),
        })
    }

    fn controller_role(&self) -> Name {
        if self.is_blueprint() {
            return self.it.generated("controller_role");
        }
        let (start, default) = match self.is_old() {
            true => ("irsa", format!("KarpenterIRSA-{}", self.it.name_or("cluster_name", "").text)),
            false => ("iam_role", "KarpenterController".into()),
        };
        let uses_prefix = self.it.flag(&format!("{start}_use_name_prefix"), true);
        self.it.prefixed(self.it.name_or(&format!("{start}_name"), &default), uses_prefix, "controller_role")
    }

    pub fn controller_role_arn(&self) -> Name {
        iam_arn("role", None, &self.controller_role())
    }

    /// `None` where it is turned off.
    pub fn queue(&self) -> Option<Name> {
        let switch = if self.is_blueprint() { "karpenter_enable_spot_termination" } else { "enable_spot_termination" };
        let given = self.it.get("queue_name").or_else(|| declared::field(&self.it.get("karpenter_sqs")?, "queue_name"));
        let queue = given.as_ref().map_or_else(|| Name::new(&self.default_name(), self.it.span), name);
        (self.it.flag(switch, true) != Some(false)).then_some(queue)
    }

    pub fn output(&self, output: &str) -> Option<Value> {
        if self.is_blueprint() {
            let known =
                [("node_iam_role_name", self.node_role_arn().last_part()), ("node_iam_role_arn", self.node_role_arn())];
            return (output == "karpenter").then(|| declared::object_in_part(known, "karpenter", self.it.span));
        }
        let result = match output {
            "node_iam_role_name" | "role_name" if self.makes_node_role() == Some(true) => self.node_name("node_role"),
            "node_iam_role_arn" | "role_arn" => self.node_role_arn(),
            "instance_profile_name" | "instance_profile_id" => self.node_name("profile"),
            "iam_role_name" | "irsa_name" => self.controller_role(),
            "iam_role_arn" | "irsa_arn" => self.controller_role_arn(),
            "queue_name" => self.queue()?,
            "queue_arn" => queue_arn(&self.queue()?),
            "namespace" => self.it.name_or("namespace", "kube-system"),
            "service_account" => self.it.name_or("service_account", "karpenter"),
            _ => return None,
        };
        Some(declared::value(&result))
    }

    pub fn add(&self, stack: &mut Stack) {
        stack.serves.extend(self.it.name("cluster_name"));
        stack.queues.extend(self.queue());
        stack.routes_events |= self.queue().is_some();
        stack.queue_policies.extend(self.queue().map(|_| Policy::unread(self.it.span)));
        self.add_nodes(stack);
        let switch = if self.is_old() { "create_irsa" } else { "create_iam_role" };
        if self.is_blueprint() || self.it.flag(switch, true) != Some(false) {
            self.add_controller(stack);
        }
    }

    fn add_nodes(&self, stack: &mut Stack) {
        let (it, span, arn) = (self.it, self.it.span, self.node_role_arn());
        let role = arn.last_part();
        if self.makes_node_role() != Some(false) {
            stack.roles.push(Role { span, name: role.clone(), trust: trusting("ec2.amazonaws.com", span) });
            stack.grants.extend(
                ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"].map(|it| managed(&role, it)),
            );
            let added = self.of_nodes(|it, start| it.members(&format!("{start}iam_role_additional_policies")));
            stack
                .grants
                .extend(added.iter().map(|arn| Grant { role: role.clone(), policy: Granted::Attached(name(arn)) }));
        }
        let has_cni_policy = self.of_nodes(|it, start| it.flag(&format!("{start}iam_role_attach_cni_policy"), true));
        if self.makes_node_role() != Some(false) && has_cni_policy != Some(false) {
            stack.grants.push(managed(&role, "AmazonEKS_CNI_Policy"));
        }
        let makes_profile = if self.is_blueprint() { None } else { it.flag("create_instance_profile", self.is_old()) };
        if makes_profile != Some(false) {
            let name = if self.is_blueprint() { Name::new("*", span) } else { self.node_name("profile") };
            stack.profiles.push(Profile { name, role });
        }
        if !self.is_blueprint() && !self.is_old() && it.flag("create_access_entry", true) != Some(false) {
            stack.access_entries.push(AccessEntry {
                span,
                role: arn,
                kind: it.name_or("access_entry_type", "EC2_LINUX"),
            });
        }
    }

    fn add_controller(&self, stack: &mut Stack) {
        let (it, span, role) = (self.it, self.it.span, self.controller_role());
        stack.roles.push(Role { span, name: role.clone(), trust: self.controller_trust() });
        stack.controller_roles.push(role.clone());
        if !self.is_blueprint()
            && !self.is_old()
            && it.flag("create_pod_identity_association", self.version.0 > 20) != Some(false)
        {
            let (namespace, service_account) =
                (it.name_or("namespace", "kube-system"), it.name_or("service_account", "karpenter"));
            stack.pod_identities.push(PodIdentity { span, namespace, service_account, role: role.clone() });
        }
        let added = declared::policy_text(&it.members("iam_policy_statements"), span);
        let mut policies = vec![self.controller_policy(), declared::policy(Some(added), span)];
        let boundary =
            if self.is_old() { "irsa_permissions_boundary_arn" } else { "iam_role_permissions_boundary_arn" };
        stack.boundaries.extend(resources::boundary(it, boundary, &role));
        let settings = it.get("karpenter").filter(|_| self.is_blueprint());
        let adds_policies = |key: &&str| settings.as_ref().is_some_and(|it| declared::field(it, key).is_some());
        if ["role_policies", "policy_statements", "source_policy_documents", "override_policy_documents"]
            .iter()
            .any(adds_policies)
        {
            policies.push(Policy::unread(span));
        }
        let attached = ["iam_role_policies", "policies"].iter().flat_map(|argument| it.members(argument));
        let granted =
            policies.into_iter().map(Granted::Inline).chain(attached.map(|arn| Granted::Attached(name(&arn))));
        stack.grants.extend(granted.map(|policy| Grant { role: role.clone(), policy }));
    }

    fn controller_policy(&self) -> Policy {
        let (it, span) = (self.it, self.it.span);
        let cluster = it.name("cluster_name").unwrap_or_else(|| it.generated("cluster_name"));
        let ownership = if self.is_old() {
            let given: Vec<_> = it.members("irsa_tag_values").iter().map(name).collect();
            Ownership::by_class_tag(it, "irsa_tag_key", if given.is_empty() { vec![cluster] } else { given })
        } else if !self.is_blueprint() && it.flag("enable_v1_permissions", self.version.0 > 20) == Some(true) {
            Ownership::ClusterTags(cluster)
        } else {
            Ownership::ClusterTag(cluster)
        };
        let switch = if self.is_blueprint() {
            "karpenter_enable_instance_profile_creation"
        } else {
            "enable_karpenter_instance_profile_creation"
        };
        let policy = ControllerPolicy {
            module: self.module,
            version: self.version,
            span,
            node_roles: vec![Name { span, ..self.node_role_arn() }],
            queue: self.queue().as_ref().map(queue_arn),
            makes_profiles: it.flag(switch, !self.is_old()) != Some(false),
            ownership,
        };
        policy.build()
    }

    fn controller_trust(&self) -> Policy {
        let (it, span) = (self.it, self.it.span);
        let is_changed = it
            .first(&["iam_role_source_assume_policy_documents", "iam_role_override_assume_policy_documents"])
            .is_some();
        let mut trust = Policy { span, statements: Vec::new(), is_open: is_changed };
        if !self.is_blueprint() && !self.is_old() && it.flag("enable_pod_identity", true) != Some(false) {
            trust.statements.extend(trusting("pods.eks.amazonaws.com", span).statements);
        }
        if self.is_blueprint() || self.is_old() || it.flag("enable_irsa", false) != Some(false) {
            let default = Value::string(if self.is_blueprint() { "*" } else { "karpenter:karpenter" }, span);
            let accounts = it.get("irsa_namespace_service_accounts").as_ref().map_or(vec![default], declared::members);
            trust.statements.push(trusting_accounts("StringLike", accounts.iter().map(subject).collect(), span));
        }
        trust
    }
}
