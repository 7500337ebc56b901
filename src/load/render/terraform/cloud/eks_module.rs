//! What `terraform-aws-modules/eks/aws` makes.

use super::declared::{Declared, field, iam_arn, name, tags_of_kind};
use super::karpenter_module::{managed, trusting};
use super::resources::{self, Defaults};
use super::{aws_auth, eks_compute, network};
use crate::facts::provider::aws::modules::ModuleVersion;
use crate::k8s::provider::Provider;
use crate::load::eval::hcl::Value;
use crate::model::cloud::*;

/// Version 21 took `cluster_` off the start of many arguments.
fn renamed(it: &Declared, argument: &str) -> Option<Value> {
    it.first(&[argument, &format!("cluster_{argument}")])
}

fn cluster_name(it: &Declared) -> Name {
    renamed(it, "name").as_ref().map_or_else(|| it.generated("cluster_name"), name)
}

fn version(it: &Declared) -> Option<Name> {
    it.first(&["kubernetes_version", "cluster_version"]).as_ref().map(name)
}

/// The role of Auto Mode's nodes.
fn node_role(it: &Declared) -> Name {
    let start = it.name_or("node_iam_role_name", &format!("{}-eks-auto", cluster_name(it).text));
    it.prefixed(start, it.flag("node_iam_role_use_name_prefix", true), "node_iam_role_name")
}

pub fn output(output: &str, it: &Declared) -> Option<Name> {
    match output {
        "cluster_name" => Some(cluster_name(it)),
        "cluster_version" => version(it),
        "node_iam_role_name" => Some(node_role(it)),
        "node_iam_role_arn" => Some(iam_arn("role", it.name("node_iam_role_path"), &node_role(it))),
        _ => None,
    }
}

pub fn add_cluster(it: &Declared, module: ModuleVersion, defaults: &Defaults, stack: &mut Stack) {
    let compute = renamed(it, "compute_config");
    let makes_role = it.flag("create_node_iam_role", true) != Some(false);
    let role = if makes_role {
        Some(node_role(it))
    } else {
        compute.as_ref().and_then(|it| field(it, "node_role_arn")).as_ref().map(name)
    };
    let cluster = ManagedCluster {
        span: it.span,
        provider: Provider::Aws,
        name: cluster_name(it),
        version: version(it),
        region: it.name("region").or(defaults.region.clone()),
        has_only_entries: it.get("authentication_mode").map_or(Some(false), |mode| Some(mode.as_str()? == "API")),
        auto_mode: resources::auto_mode(compute.as_ref(), role),
        has_outside_subnets: resources::are_from_outside(it.get("subnet_ids")),
        private_endpoint: private_endpoint(it, module),
    };
    if makes_role
        && (!matches!(cluster.auto_mode, AutoMode::Off)
            || it.flag("create_auto_mode_iam_resources", false) != Some(false))
    {
        let role = node_role(it);
        stack.grants.push(managed(&role, "AmazonEC2ContainerRegistryPullOnly"));
        stack.roles.push(Role { span: it.span, name: role, trust: trusting("ec2.amazonaws.com", it.span) });
    }
    // Before version 18 it wrote the ConfigMap unasked.
    stack.may_map_roles |= module.0 < 18;
    aws_auth::add_arguments(it, stack);
    add_groups(it, &cluster, defaults, stack);
    add_openings(it, stack);
    eks_compute::add(it, stack);
    for entry in it.members("access_entries") {
        let entry = Declared::of_object(&entry, "", entry.span);
        let kind = entry.name_or("type", "STANDARD");
        stack.authorized.extend(entry.get("policy_associations").and(entry.name("principal_arn")));
        stack.access_entries.extend(entry.name("principal_arn").map(|role| AccessEntry {
            span: entry.span,
            role,
            kind,
        }));
    }
    let addons = renamed(it, "addons").and_then(|addons| addons.turns().ok()).unwrap_or_default();
    for addon in &addons {
        let settings = Declared::of_object(&addon.value, "", addon.key.span);
        resources::add_addon(settings.name("name").unwrap_or_else(|| name(&addon.key)), &settings, stack);
    }
    stack.clusters.push(cluster);
}

/// `None` also where the module does not make the control plane's group.
fn private_endpoint(it: &Declared, module: ModuleVersion) -> Option<PrivateEndpoint> {
    let is_on = renamed(it, "endpoint_private_access").map_or(Some(module.0 >= 19), |flag| flag.to_bool())?;
    let makes_group = it.first(&["create_security_group", "create_cluster_security_group"]).is_none();
    let mut group_ids =
        renamed(it, "additional_security_group_ids").as_ref().map(resources::ids_in).unwrap_or_default();
    group_ids.extend(["cluster_primary_security_group_id", "cluster_security_group_id"].map(|id| it.generated(id)));
    (is_on && makes_group).then_some(PrivateEndpoint { span: it.span, group_ids })
}

/// The control plane's group lets in the nodes' group, and lets nothing out. The nodes' group lets in its own DNS.
fn add_openings(it: &Declared, stack: &mut Stack) {
    let (of_cluster, of_nodes) = (it.generated("cluster_security_group_id"), it.generated("node_security_group_id"));
    resources::open_to_itself(&it.generated("cluster_primary_security_group_id"), stack);
    let mut passages = vec![Passage::HttpsFrom(of_nodes.clone())];
    if renamed(it, "security_group_additional_rules").is_some() {
        passages.extend([Passage::HttpsFromAnywhere, Passage::Out]);
    }
    stack.openings.extend(passages.into_iter().map(|passage| Opening { group: of_cluster.clone(), passage }));
    for rule in it.members("node_security_group_additional_rules") {
        let rule = Declared::of_object(&rule, "", rule.span);
        if rule.name_or("type", "ingress").may_be("ingress") {
            network::add_ingress(&rule, &of_nodes, stack);
        }
    }
    let passages = [Passage::DnsFrom(of_nodes.clone()), Passage::Out];
    stack.openings.extend(passages.map(|passage| Opening { group: of_nodes.clone(), passage }));
}

/// The module puts `tags` on all three of the cluster's security groups.
fn add_groups(it: &Declared, cluster: &ManagedCluster, defaults: &Defaults, stack: &mut Stack) {
    let (span, common) = (it.span, it.tags("tags"));
    let is_made = |new: &str, old: &str| it.first(&[new, old]).is_none_or(|flag| flag.to_bool() != Some(false));
    let group = |output: &str, tags: Tags| {
        let tags = defaults.tags.clone().and(&common).with("Name", Name::new("*", span)).and(&tags);
        SecurityGroup { span, id: it.generated(output), tags, owns_tags: !defaults.ignores_tags }
    };
    let mut primary = resources::primary_group(cluster, it.generated("cluster_primary_security_group_id"));
    if is_made("create_primary_security_group_tags", "create_cluster_primary_security_group_tags") {
        primary.tags = common.clone().and(&it.tags("cluster_tags")).and(&primary.tags);
    }
    stack.security_groups.push(primary);
    let of_nodes = ["node_security_group_additional_rules", "node_security_group_enable_recommended_rules"];
    stack
        .group_rules
        .extend(of_nodes.into_iter().filter_map(|argument| network::rules_in(it, argument, "node_security_group_id")));
    if is_made("create_security_group", "create_cluster_security_group") {
        let given = renamed(it, "security_group_tags").as_ref().map(tags_of_kind).unwrap_or_default();
        stack.security_groups.push(group("cluster_security_group_id", given));
    }
    if is_made("create_node_security_group", "create_node_security_group") {
        let key = format!("kubernetes.io/cluster/{}", cluster.name.text);
        let given = it.get("node_security_group_tags");
        // Setting the cluster's tag to null is the module's way to take it off.
        let keeps_tag = given.as_ref().is_none_or(|tags| tags.get(&key).is_none() && !tags.is_open());
        let owned = if keeps_tag { Tags::default().with(&key, Name::new("owned", span)) } else { Tags::default() };
        stack
            .security_groups
            .push(group("node_security_group_id", owned.and(&given.as_ref().map(tags_of_kind).unwrap_or_default())));
    }
}
