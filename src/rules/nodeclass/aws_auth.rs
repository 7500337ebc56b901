//! A class's role, against the roles that the `aws-auth` ConfigMap lets join the cluster.

use crate::base::source::{Span, Spanned};
use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::model::eks::{AwsAuth, RoleMapping, may_name};
use crate::model::{Class, Cluster, List};
use crate::yaml::Embedded;

macro_rules! aws_auth {
    ($groups:literal) => {
        concat!(
            "# EC2NodeClass spec\nrole: node\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: aws-auth, namespace: kube-system}\n",
            "data:\n  mapRoles: |\n    - rolearn: arn:aws:iam::111122223333:role/node\n      groups: [", $groups, "]\n"
        )
    };
}

rules! {
    /// `aws-auth` does not let nodes with the class's role join, so they launch and never register.
    ///
    /// The role's entry lacks `system:nodes`, or for Windows `eks:kube-proxy-windows`, its `username` is not a
    /// node's, or its ARN has a path. A role without any entry is reported only where an eksctl config says that the
    /// cluster has no access entries.
    ROLE_NOT_MAPPED = "nodeclass/role-not-mapped", Warning, Runtime,
    bad: aws_auth!("system:bootstrappers"),
    good: aws_auth!("system:bootstrappers, system:nodes");
}

pub(super) fn check(cluster: &Cluster, out: &mut Findings) {
    let Some(map) = cluster.config_map(AwsAuth::NAME).filter(|map| !map.partial) else { return };
    let roles = AwsAuth::of(map).roles();
    let Some((key, source)) = roles.key_span().zip(roles.node().and_then(|node| Embedded::new(node, cluster.sources)))
    else {
        return;
    };
    let Some(document) = source.parse(0..source.text.len()).pop().and_then(|document| document.root) else { return };
    let mode = cluster.eksctl().and_then(|eksctl| eksctl.authentication_mode().value());
    for class in &cluster.classes {
        let Some(role) = class.ec2().and_then(|spec| spec.role().get()) else { continue };
        let role = Spanned { value: role.value.rsplit('/').next().unwrap_or_default(), ..role };
        if mode == Some("API") || cluster.eksctl().is_some_and(|eksctl| eksctl.may_admit(role.value)) {
            continue;
        }
        let finding = judge(class, role, RoleMapping::all(&document), key, mode == Some("CONFIG_MAP"));
        out.add_all(class.object, finding.map(|finding| finding.rests_on(Evidence::WholeCluster)));
    }
}

fn judge<'a>(
    class: &Class,
    role: Spanned<&str>,
    mappings: List<'a, RoleMapping<'a>>,
    key: Span,
    is_only_way_in: bool,
) -> Option<Finding> {
    let name = role.value;
    let of_role: Vec<_> = mappings.iter().filter(|mapping| may_name(mapping.arn(), name)).collect();
    let Some(mapping) = of_role.last() else {
        if !is_only_way_in || mappings.is_open() {
            return None;
        }
        let message = format!(
            "`aws-auth` does not list the role `{name}`, and the cluster has no access entries, so nodes launch and never join"
        );
        let help = "map the role to the groups `system:bootstrappers` and `system:nodes`";
        return Some(ROLE_NOT_MAPPED.at(role.span, message).related(key, "the roles that may join").help(help));
    };
    // An EKS node group or an access entry may admit a role that is mapped here for another purpose.
    let arn = mapping.arn().template()?;
    if of_role.len() > 1 || mapping.groups().is_open() || mapping.is_open() || !arn.value.ends_with(name) {
        return None;
    }
    let report = |message: String| ROLE_NOT_MAPPED.at(role.span, message).related(arn.span, "its entry in `aws-auth`");
    if arn.value.matches('/').count() > 1 {
        let message = format!(
            "`aws-auth` matches a role only by an ARN without a path, so nodes with the role `{name}` never join"
        );
        return Some(report(message).help(format!("end the ARN in `:role/{name}`")));
    }
    let is_a_node = |user: &str| user.strip_prefix("system:node:").is_some_and(|node| !node.is_empty());
    if mapping.username().written().is_some_and(|user| !is_a_node(&user.value)) {
        let message =
            format!("`aws-auth` does not give the role `{name}` a node's user name, so its nodes cannot register");
        return Some(report(message).help("write `username: system:node:{{EC2PrivateDNSName}}`"));
    }
    let is_windows = class.ami_family().is_some_and(|family| family.value.is_windows());
    let needed = ["system:nodes"].into_iter().chain(is_windows.then_some("eks:kube-proxy-windows"));
    let missing: Vec<_> =
        needed.filter(|group| mapping.groups().values().all(|listed| listed.value != *group)).collect();
    let outcome = if *missing.first()? == "system:nodes" {
        "its nodes may not register"
    } else {
        "its Windows pods cannot resolve names"
    };
    let missing = text::code_list(missing, "and");
    Some(
        report(format!("`aws-auth` does not put the role `{name}` in {missing}, so {outcome}"))
            .help(format!("add {missing} to the entry's `groups`")),
    )
}
