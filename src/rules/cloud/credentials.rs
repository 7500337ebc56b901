//! Whether the controller gets its role: by Pod Identity, or by an annotation on its service account.

use super::examples::{eks, karpenter, nodes};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::model::cloud::{AutoMode, Cloud, FargateSelector, Name, PodIdentity, Role};
use crate::model::controller::{Controller, ServiceAccount};
use crate::rules::surroundings::Surroundings;

rules! {
    /// The controller gets no AWS credentials, or not those of its role.
    ///
    /// Pod Identity needs an association for the chart's own namespace and service account, a role that trusts
    /// `pods.eks.amazonaws.com`, and the agent, which does not run on Fargate. An annotated role must trust the service
    /// account's exact name. Version 20 of the `karpenter` module makes no association unless it is told to.
    NO_CREDENTIALS = "cloud/no-credentials", Warning, Runtime,
    bad: concat!(nodes!("settings: {clusterName: demo}"), eks!([], karpenter!("21.3.1", "namespace = \"karpenter\""))),
    good: concat!(nodes!("settings: {clusterName: demo}"), eks!([], karpenter!("21.3.1")));
}

const AGENT: &str = "eks-pod-identity-agent";

pub(super) fn check(controller: Controller, around: &Surroundings) -> Option<Finding> {
    let (cloud, account) = (around.cluster.cloud, controller.service_account()?);
    // Pod Identity wins over the annotation.
    if let Some(annotated) = account.role.as_ref().filter(|_| !may_be_associated(&account, cloud)) {
        return match cloud.annotated_role(annotated) {
            Some(role) => distrusted(annotated, role, &account),
            None => not_made(annotated, cloud),
        };
    }
    let finding = |message: String| NO_CREDENTIALS.at(controller.install.span(), message);
    let Some(identity) = cloud.pod_identity_of(&account) else { return unassociated(&account, cloud, finding) };
    let trusts_pods = |role: &Role| {
        ["sts:AssumeRole", "sts:TagSession"].iter().all(|it| role.trust.may_grant(it, "pods.eks.amazonaws.com"))
    };
    if let Some(role) = cloud.role(&identity.role).filter(|role| !trusts_pods(role)) {
        let message =
            format!("Pod Identity may not assume the role `{}`, so the controller gets no credentials", role.name);
        let help = "let `pods.eks.amazonaws.com` take `sts:AssumeRole` and `sts:TagSession` in the role's trust policy";
        return Some(NO_CREDENTIALS.at(role.span, message).related(identity.span, "the association").help(help));
    }
    if let Some(selector) = cloud.certain(|stack| &stack.fargate_selectors).find(|selector| takes(selector, &account)) {
        let message = "the controller runs on Fargate, which has no Pod Identity, so it gets no credentials";
        let finding = NO_CREDENTIALS
            .at(selector.namespace.span, message)
            .related(identity.span, "this gives it its role by Pod Identity");
        return Some(finding.help("annotate its service account with a role that trusts the cluster's OIDC provider, or run it on a node group"));
    }
    no_agent(identity, around)
}

fn takes(selector: &FargateSelector, account: &ServiceAccount) -> bool {
    let is_on_controller = |(key, value): &(_, Name)| key == "app.kubernetes.io/name" && value.text == "karpenter";
    let has_namespace = selector.namespace.known().is_some() && selector.namespace.may_be(&account.namespace);
    has_namespace && !selector.labels.may_have_more() && selector.labels.entries.iter().all(is_on_controller)
}

fn may_be_associated(account: &ServiceAccount, cloud: &Cloud) -> bool {
    let mut identities = cloud.possible(|stack| &stack.pod_identities);
    identities.any(|it| it.namespace.may_be(&account.namespace) && it.service_account.may_be(&account.name))
}

/// The repo makes a role for the controller, and nothing ties the service account to it.
fn unassociated(account: &ServiceAccount, cloud: &Cloud, finding: impl Fn(String) -> Finding) -> Option<Finding> {
    if cloud.is_open() || may_be_associated(account, cloud) || cloud.mentions(&account.name) {
        return None;
    }
    let role = cloud.role_for_controller()?;
    let subject = format!("{}/{}", account.namespace, account.name);
    let finding = finding(format!(
        "nothing gives the service account `{subject}` the role `{}`, so the controller runs without it",
        role.name
    ));
    Some(
        match cloud
            .certain(|stack| &stack.pod_identities)
            .find(|it| cloud.role(&it.role).is_some_and(|it| it.span == role.span))
        {
            Some(other) => finding
                .related(
                    other.namespace.span,
                    format!("the association is for `{}/{}`", other.namespace, other.service_account),
                )
                .help("make the two name the same namespace and service account"),
            None => finding
                .related(role.span, "the role")
                .help("add a Pod Identity association, or annotate the service account with the role"),
        },
    )
}

/// The repo makes the cluster and a role for the controller, and the annotation names another.
fn not_made(annotated: &Name, cloud: &Cloud) -> Option<Finding> {
    let (name, made) = (annotated.last_part(), cloud.whole_cluster().and(cloud.role_for_controller())?);
    let text = name.known().filter(|_| annotated.text.contains(":role/") && !name.is_stand_in())?;
    if cloud.mentions(text) || cloud.possible(|stack| &stack.roles).any(|role| role.name.may_be(text)) {
        return None;
    }
    let message = format!("the repo makes no role `{text}`, so the controller gets no credentials");
    let finding =
        NO_CREDENTIALS.at(annotated.span, message).related(made.span, "the role that it makes for the controller");
    Some(finding.help(format!("write the ARN of `{}`", made.name)))
}

fn distrusted(annotated: &Name, role: &Role, account: &ServiceAccount) -> Option<Finding> {
    let subject = format!("system:serviceaccount:{}:{}", account.namespace, account.name);
    let statements: Vec<_> = role.trust.granting("sts:AssumeRoleWithWebIdentity", "arn:*").collect();
    let mut subjects = Vec::new();
    for statement in &statements {
        let is_on_subject = |key: &Option<String>| key.as_ref().is_some_and(|key| key.ends_with(":sub"));
        let condition = statement.conditions.iter().find(|it| is_on_subject(&it.key) && !it.test.contains("Not"))?;
        // `StringEquals` has no wildcards.
        let fits =
            |value: &Name| value.may_be(&subject) && (!condition.test.contains("Equals") || !value.text.contains('*'));
        if condition.values.iter().any(fits) {
            return None;
        }
        subjects.extend(&condition.values);
    }
    if role.trust.is_open {
        return None;
    }
    let help = match subjects.first() {
        Some(_) => format!("allow `{subject}` in the trust policy's condition"),
        None => {
            "let the role trust the cluster's OIDC provider; the `karpenter` module has `enable_irsa` before version 21"
                .into()
        }
    };
    let message = format!("the role `{}` does not trust `{subject}`, so the controller gets no credentials", role.name);
    let (span, note) =
        subjects.first().map_or((role.span, "the role".into()), |it| (it.span, format!("it trusts `{it}`")));
    Some(NO_CREDENTIALS.at(annotated.span, message).related(span, note).help(help))
}

fn no_agent(identity: &PodIdentity, around: &Surroundings) -> Option<Finding> {
    let cloud = around.cluster.cloud;
    let made = cloud.whole_cluster().filter(|made| matches!(made.auto_mode, AutoMode::Off))?;
    // A cluster that lists no add-on gets them in some other way.
    let listed = cloud.certain(|stack| &stack.addons).next()?;
    let is_deployed = around.cluster.releases.iter().any(|release| release.chart.value.contains("pod-identity"))
        || around.cluster.workloads().any(|workload| workload.object.id.name.contains("pod-identity"));
    if is_deployed || cloud.mentions(AGENT) || cloud.possible(|stack| &stack.addons).any(|addon| addon.may_be(AGENT)) {
        return None;
    }
    let message =
        format!("the cluster `{}` lacks the add-on `{AGENT}`, so the controller gets no credentials", made.name);
    Some(
        NO_CREDENTIALS
            .at(listed.span, message)
            .related(identity.span, "this gives it its role by Pod Identity")
            .help(format!("add `{AGENT}` to these add-ons")),
    )
}
