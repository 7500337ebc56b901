//! The AWS provider's resources that nodes and the controller depend on.

use super::declared::{self, Declared, field, iam_arn, members, name, policy, queue_arn};
use crate::base::source::Spanned;
use crate::k8s::provider::Provider;
use crate::load::eval::hcl::Value;
use crate::load::guess::{cloud, names};
use crate::model::cloud::policy::Policy;
use crate::model::cloud::*;

/// What a provider's own block adds to each of its resources.
#[derive(Clone, Default)]
pub struct Defaults {
    pub region: Option<Name>,
    pub tags: Tags,
    /// It is told to leave some tags alone.
    pub ignores_tags: bool,
}

/// An attribute that the provider works out from the arguments.
pub fn attribute(kind: &str, attribute: &str, it: &Declared) -> Option<Value> {
    let arn = |kind| iam_arn(kind, it.name("path"), &name_of(it));
    let result = match (kind, attribute) {
        ("aws_iam_role" | "aws_iam_instance_profile" | "aws_eks_cluster", "name" | "id")
        | ("aws_sqs_queue", "name") => name_of(it),
        ("aws_iam_role", "arn") => arn("role"),
        ("aws_iam_policy", "arn" | "id") => arn("policy"),
        ("aws_iam_instance_profile", "arn") => arn("instance-profile"),
        ("aws_sqs_queue", "arn") => queue_arn(&name_of(it)),
        ("aws_kms_key", "key_id") => it.generated("id"),
        // The arguments show only a part of it.
        ("aws_eks_cluster", "vpc_config") => {
            return Some(Value::unknown(&format!("{}.vpc_config", it.address), it.span));
        }
        ("aws_iam_policy_document", "json" | "minified_json") => {
            let others = ["source_policy_documents", "override_policy_documents"].map(|argument| it.members(argument));
            let unread = others.iter().flatten().map(|other| Value::unknown_from("statements", [other], other.span));
            let statements: Vec<_> = it.members("statement").into_iter().chain(unread).collect();
            return Some(declared::policy_text(&statements, it.span));
        }
        _ => return None,
    };
    Some(declared::value(&result))
}

fn name_of(it: &Declared) -> Name {
    let completed = |start: Name| Name::new(&format!("{}{}", start.text, it.generated("name").text), start.span);
    it.name("name").unwrap_or_else(|| completed(it.name_or("name_prefix", "terraform-")))
}

/// Adds a resource of a type that is modelled.
pub fn add(kind: &str, it: &Declared, defaults: &Defaults, stack: &mut Stack) -> Option<()> {
    let span = it.span;
    if kind.starts_with("aws_eks_") {
        stack.serves.extend(it.name("cluster_name"));
    }
    match kind {
        "aws_eks_cluster" => add_cluster(it, defaults, stack),
        "aws_iam_role" => {
            let role = name_of(it);
            let attached = it.members("managed_policy_arns").into_iter().map(|arn| Granted::Attached(name(&arn)));
            let inline = it
                .members("inline_policy")
                .into_iter()
                .map(|it| Granted::Inline(policy(field(&it, "policy"), it.span)));
            stack.grants.extend(attached.chain(inline).map(|policy| Grant { role: role.clone(), policy }));
            stack.boundaries.extend(boundary(it, "permissions_boundary", &role));
            stack.roles.push(Role { span, name: role, trust: policy(it.get("assume_role_policy"), span) });
        }
        "aws_iam_policy" => stack.policies.push((name_of(it), policy(it.get("policy"), span))),
        "aws_iam_role_policy" => {
            stack
                .grants
                .push(Grant { role: it.name("role")?, policy: Granted::Inline(policy(it.get("policy"), span)) });
        }
        "aws_iam_role_policy_attachment"
        | "aws_iam_policy_attachment"
        | "aws_iam_role_policy_attachments_exclusive" => {
            let roles = it.members("roles").into_iter().chain(it.first(&["role", "role_name"]));
            let arns: Vec<_> = it.members("policy_arns").into_iter().chain(it.get("policy_arn")).collect();
            for role in roles {
                stack
                    .grants
                    .extend(arns.iter().map(|arn| Grant { role: name(&role), policy: Granted::Attached(name(arn)) }));
            }
        }
        "aws_iam_instance_profile" => stack.profiles.push(Profile { name: name_of(it), role: it.name_or("role", "*") }),
        "aws_eks_access_entry" => {
            stack.access_entries.push(AccessEntry {
                span,
                role: it.name("principal_arn")?,
                kind: it.name_or("type", "STANDARD"),
            });
        }
        "aws_eks_access_policy_association" => stack.authorized.push(it.name_or("principal_arn", "*")),
        "aws_eks_pod_identity_association" => stack.pod_identities.push(PodIdentity {
            span,
            namespace: it.name("namespace")?,
            service_account: it.name("service_account")?,
            role: it.name("role_arn")?,
        }),
        "aws_eks_node_group" => {
            // EKS makes the entry for a managed group's role.
            let kind = Name::new(AccessEntry::OF_GROUP, span);
            stack.access_entries.extend(it.name("node_role_arn").map(|role| AccessEntry { span, role, kind }));
            let mut group = node_group(it, "taint");
            group.labels.is_open |= it.get("launch_template").is_some();
            if it.get("launch_template").is_none() {
                group.membership = Membership::Primary;
            }
            stack.node_groups.push(group);
        }
        "aws_autoscaling_group" => stack.node_groups.push(unread_group(it)),
        "aws_eks_fargate_profile" => {
            stack.fargate_selectors.extend(it.members("selector").iter().map(fargate_selector))
        }
        "aws_eks_addon" => {
            let addon = it.name("addon_name")?;
            add_addon(addon, it, stack);
            stack.mentions.extend(
                it.members("pod_identity_association")
                    .iter()
                    .filter_map(|it| field(it, "role_arn"))
                    .map(|it| name(&it).text),
            );
        }
        "aws_sqs_queue" => {
            let queue = Name { span, ..name_of(it) };
            stack.queue_policies.extend(it.get("policy").map(|text| policy(Some(text), span)));
            let is_for_interruptions = [it.address.as_str(), &queue.text].into_iter().any(names::is_for_interruptions);
            if is_for_interruptions { stack.queues.push(queue) } else { stack.mentions.push(queue.text) }
        }
        "aws_sqs_queue_policy" => stack.queue_policies.push(policy(it.get("policy"), span)),
        // A target with a role needs no policy on its queue.
        "aws_cloudwatch_event_target" => stack.queue_policies.extend(it.get("role_arn").map(|_| Policy::unread(span))),
        "aws_kms_key" => {
            let ids = [it.generated("arn"), it.generated("id")];
            stack.keys.push(Key { span, ids, policy: it.get("policy").map(|text| policy(Some(text), span)) });
        }
        "aws_kms_key_policy" | "aws_kms_grant" => stack.mentions.push(it.name("key_id")?.text),
        _ => {}
    }
    Some(())
}

pub fn boundary(it: &Declared, argument: &str, role: &Name) -> Option<Grant> {
    Some(Grant { role: role.clone(), policy: Granted::Attached(it.name(argument)?) })
}

pub fn add_addon(addon: Name, settings: &Declared, stack: &mut Stack) {
    let has_role = || settings.first(&["service_account_role_arn", "pod_identity_association"]).is_some();
    stack.may_provide_cni |= addon.may_be("vpc-cni") && has_role();
    stack.addons.push(addon);
}

fn add_cluster(it: &Declared, defaults: &Defaults, stack: &mut Stack) {
    let nested = |block: &str, key: &str| it.members(block).first().and_then(|block| field(block, key));
    let compute = it.members("compute_config").into_iter().next();
    let id = it.generated("vpc_config.0.cluster_security_group_id");
    let mut group_ids = nested("vpc_config", "security_group_ids").as_ref().map(ids_in).unwrap_or_default();
    group_ids.push(id.clone());
    let is_private = nested("vpc_config", "endpoint_private_access").filter(|flag| flag.to_bool() == Some(true));
    let cluster = ManagedCluster {
        span: it.span,
        provider: Provider::Aws,
        name: name_of(it),
        version: it.name("version"),
        region: it.name("region").or(defaults.region.clone()),
        has_only_entries: nested("access_config", "authentication_mode")
            .map_or(Some(false), |mode| Some(mode.as_str()? == "API")),
        auto_mode: auto_mode(
            compute.as_ref(),
            compute.as_ref().and_then(|it| field(it, "node_role_arn")).as_ref().map(name),
        ),
        has_outside_subnets: are_from_outside(nested("vpc_config", "subnet_ids")),
        private_endpoint: is_private.map(|_| PrivateEndpoint { span: it.span, group_ids }),
    };
    open_to_itself(&id, stack);
    stack.security_groups.push(primary_group(&cluster, id));
    stack.clusters.push(cluster);
}

/// The rules that EKS gives the group that it makes.
pub fn open_to_itself(group: &Name, stack: &mut Stack) {
    let passages = [Passage::HttpsFrom(group.clone()), Passage::DnsFrom(group.clone()), Passage::Out];
    stack.openings.extend(passages.map(|passage| Opening { group: group.clone(), passage }));
}

/// The security group that EKS makes for a cluster.
pub fn primary_group(cluster: &ManagedCluster, id: Name) -> SecurityGroup {
    let (name, span) = (&cluster.name.text, cluster.span);
    let tags = Tags::default()
        .with("aws:eks:cluster-name", cluster.name.clone())
        .with(&format!("kubernetes.io/cluster/{name}"), Name::new("owned", span))
        .with("Name", Name::new(&format!("eks-cluster-sg-{name}-*"), span));
    SecurityGroup { span, id, tags, owns_tags: false }
}

/// The ids in a list, or what stands for the whole list.
pub fn ids_in(list: &Value) -> Vec<Name> {
    if list.is_unknown() { vec![name(list)] } else { list.members().map(name).collect() }
}

pub fn are_from_outside(subnets: Option<Value>) -> bool {
    let ids = subnets.as_ref().map(ids_in).unwrap_or_default();
    ids.is_empty() || ids.iter().any(|id| id.known().is_some() || cloud::is_from_outside(&id.text))
}

pub fn auto_mode(compute_config: Option<&Value>, role: Option<Name>) -> AutoMode {
    let Some(config) = compute_config else { return AutoMode::Off };
    let is_on = field(config, "enabled").map_or(Some(false), |enabled| enabled.to_bool());
    match is_on.filter(|_| !config.is_doubtful && !config.is_open()) {
        None => AutoMode::Unknown,
        Some(false) => AutoMode::Off,
        Some(true) => {
            let has_pools = field(config, "node_pools").is_some_and(|pools| !members(&pools).is_empty());
            AutoMode::On {
                span: config.span,
                built_in_role: has_pools.then(|| role.unwrap_or(Name::new("*", config.span))),
            }
        }
    }
}

pub fn node_group(it: &Declared, taints: &str) -> NodeGroup {
    let keeps_pods_off = |taint: &Value| {
        let effect = field(taint, "effect").filter(|_| !taint.is_doubtful)?;
        let key = field(taint, "key").filter(|_| ["NO_SCHEDULE", "NO_EXECUTE"].map(Some).contains(&effect.as_str()))?;
        Some(Spanned { value: key.as_str()?.into(), span: key.span })
    };
    let span = it.get("labels").map_or(it.span, |labels| labels.span);
    NodeGroup {
        span,
        labels: it.tags("labels"),
        taints: it.members(taints).iter().filter_map(keeps_pods_off).collect(),
        membership: Membership::Unknown,
    }
}

/// Nodes of which nothing is known.
pub fn unread_group(it: &Declared) -> NodeGroup {
    NodeGroup { span: it.span, labels: Tags::unknown(), taints: Vec::new(), membership: Membership::Unknown }
}

pub fn fargate_selector(selector: &Value) -> FargateSelector {
    let mut labels = field(selector, "labels").as_ref().map(declared::tags).unwrap_or_default();
    labels.is_open |= selector.is_doubtful;
    FargateSelector { namespace: name(&field(selector, "namespace").unwrap_or_else(|| selector.clone())), labels }
}
