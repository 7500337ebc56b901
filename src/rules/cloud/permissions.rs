//! What the controller's role allows, against what its release and the classes make it do.

use super::examples::{eks, karpenter, nodes, queue, role};
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::provider::aws::iam::{CONTROLLER_NEEDS, Need, Occasion};
use crate::facts::provider::controller::{CLUSTER_ENDPOINT, CLUSTER_NAME, INTERRUPTION_QUEUE, ISOLATED_VPC, Variable};
use crate::model::class::ec2::Ec2Class;
use crate::model::cloud::policy::{self, Refusal};
use crate::model::cloud::{Cloud, Name, Role};
use crate::model::controller::{Controller, parse_bool};
use crate::model::{AmiFamily, Class, Cluster, Setting};

rules! {
    /// The controller's role does not allow an action that its release takes.
    ///
    /// What it needs follows from the release, the settings and the classes. Wildcards, resources and `Deny` are matched
    /// as IAM does, and conditions are taken to hold. A role with a policy that the repo does not show lacks nothing.
    /// The well-known modules' policies are known by the module's version.
    MISSING_PERMISSION = "cloud/missing-permission", Warning, Runtime,
    bad: concat!(nodes!("settings: {clusterName: demo}"), eks!([], karpenter!("21.1.0"))),
    good: concat!(nodes!("settings: {clusterName: demo}"), eks!([], karpenter!("21.3.1")));

    /// The controller may not pass the role of a class to EC2, so no node of that class launches.
    CANNOT_PASS_ROLE = "cloud/cannot-pass-role", Warning, Runtime,
    bad: concat!("# EC2NodeClass spec\nrole: batch\n", eks!(["access_entries = { a = { principal_arn = aws_iam_role.batch.arn, type = \"EC2_LINUX\" } }"], karpenter!("21.3.1"), role!("batch", "ec2.amazonaws.com"))),
    good: concat!("# EC2NodeClass spec\nrole: node\n", eks!([], karpenter!("21.3.1")));

    /// The controller is told another interruption queue than the one that the repo makes.
    ///
    /// It then does not start, or drains no node before EC2 takes it away.
    WRONG_QUEUE = "cloud/wrong-queue", Warning, Runtime,
    bad: concat!(nodes!("settings: {clusterName: demo, interruptionQueue: demo}"), eks!([], karpenter!("21.3.1"))),
    good: concat!(nodes!("settings: {clusterName: demo, interruptionQueue: Karpenter-demo}"), eks!([], karpenter!("21.3.1")));

    /// The repo makes the controller's interruption queue, and no EventBridge rule that sends notices to it.
    ///
    /// The queue stays empty, so no node is drained before EC2 takes it away.
    SILENT_QUEUE = "cloud/silent-queue", Warning, Runtime,
    bad: concat!(nodes!("settings: {clusterName: demo, interruptionQueue: notices}"), eks!([], queue!())),
    good: concat!(
        nodes!("settings: {clusterName: demo, interruptionQueue: notices}"),
        eks!([], queue!(), "resource \"aws_cloudwatch_event_target\" \"spot\" {\n  arn = aws_sqs_queue.karpenter.arn\n}\n")
    );
}

fn setting(controller: Controller, variable: Variable) -> Option<Name> {
    if let Setting::Set(text) = controller.setting(variable) { Some(text.into()) } else { None }
}

pub(super) fn silent_queue(controller: Controller, cloud: &Cloud) -> Option<Finding> {
    let told = setting(controller, INTERRUPTION_QUEUE)?;
    let made = cloud.certain(|stack| &stack.queues).find(|queue| queue.text == told.text)?;
    if cloud.may_route_events() || cloud.is_given(&made.text) {
        return None;
    }
    let message = format!("nothing sends EC2's notices to the queue `{made}`, so Karpenter handles no interruption");
    let help = "add EventBridge rules for spot interruptions, rebalance recommendations, state changes and health events, with the queue as their target";
    Some(SILENT_QUEUE.at(made.span, message).related(told.span, "the controller reads it").help(help))
}

pub(super) fn wrong_queue(controller: Controller, cloud: &Cloud) -> Option<Finding> {
    let (told, made) = (setting(controller, INTERRUPTION_QUEUE)?, cloud.certain(|stack| &stack.queues).next()?);
    if cloud.is_open()
        || cloud.possible(|stack| &stack.queues).any(|queue| queue.may_be(&told.text))
        || cloud.is_given(&told.text)
    {
        return None;
    }
    let message = format!("the repo makes no queue `{told}`, so Karpenter handles no interruption");
    Some(
        WRONG_QUEUE
            .at(told.span, message)
            .related(made.span, format!("this makes `{made}`"))
            .help(format!("write `{made}`")),
    )
}

/// Whether the controller certainly has the occasion.
fn has(occasion: Occasion, controller: Controller, cluster: &Cluster) -> bool {
    let any_class = |test: fn(Ec2Class) -> bool| cluster.classes.iter().filter_map(Class::ec2).any(test);
    let is_unset =
        |variable| controller.install.is_complete() && matches!(controller.setting(variable), Setting::Unset);
    match occasion {
        Occasion::Always => true,
        Occasion::MakesProfiles => any_class(|spec| spec.role().template().is_some()),
        Occasion::ReadsQueue => setting(controller, INTERRUPTION_QUEUE).is_some(),
        Occasion::ResolvesImages => {
            any_class(|spec| spec.ami_terms().iter().any(|it| it.alias().is_set() || it.ssm_parameter().is_set()))
        }
        Occasion::ReadsPrices => {
            is_unset(ISOLATED_VPC)
                || setting(controller, ISOLATED_VPC).is_some_and(|it| parse_bool(&it.text) == Some(false))
        }
        Occasion::FindsEndpoint => is_unset(CLUSTER_ENDPOINT),
        Occasion::BootsAl2023 => {
            let mut families = cluster.classes.iter().filter_map(Class::ami_family);
            !is_unset(CLUSTER_ENDPOINT) && families.any(|family| family.value == AmiFamily::Al2023)
        }
        Occasion::SelectsReservations => any_class(|spec| spec.reservation_terms().iter().len() > 0),
        Occasion::UsesPlacementGroups => any_class(|spec| spec.placement_group().is_set()),
    }
}

/// The resource that the controller takes the actions of a need on, where the repo tells: its service, and its name.
fn resource_of(action: &str, controller: Controller) -> Option<(&'static str, String)> {
    let cluster = || setting(controller, CLUSTER_NAME);
    match action.split_once(':')? {
        ("sqs", _) => Some(("sqs", setting(controller, INTERRUPTION_QUEUE)?.text.into())),
        ("eks", _) => Some(("eks", format!("cluster/{}", cluster()?.text))),
        ("iam", name) if !name.starts_with("List") => Some(("iam", format!("instance-profile/{}_*", cluster()?.text))),
        _ => None,
    }
}

pub(super) fn missing(
    controller: Controller,
    role: &Role,
    has_wrong_queue: bool,
    cluster: &Cluster,
) -> Option<Finding> {
    let policies = cluster.cloud.policies_of(role)?;
    let policies: Vec<_> = policies.iter().collect();
    let is_needed = |need: &&Need| {
        controller.is_in(need.releases)
            && has(need.occasion, controller, cluster)
            && !(has_wrong_queue && need.occasion == Occasion::ReadsQueue)
    };
    let mut refused = Vec::new();
    for need in CONTROLLER_NEEDS.iter().filter(is_needed) {
        for action in need.actions {
            let resource = resource_of(action, controller);
            let may_cover = |pattern: &Name| {
                resource.as_ref().is_none_or(|(service, name)| policy::may_cover(pattern, service, name))
            };
            refused.extend(
                policy::refusal(&policies, action, &may_cover).map(|refusal| (need, *action, refusal, resource)),
            );
        }
    }
    let (need, _, refusal, resource) = refused.first()?;
    let is_alike = |other: &Refusal| std::mem::discriminant(other) == std::mem::discriminant(refusal);
    let actions = text::code_list(refused.iter().filter(|it| is_alike(&it.2)).map(|it| it.1), "and");
    let (name, harm) = (&role.name, need.harm);
    let release = controller.release.map(|release| format!(" {}", release.value)).unwrap_or_default();
    let (span, message, help) = match (*refusal, resource) {
        (Refusal::Denied(span), _) => (
            span,
            format!("this denies Karpenter {actions}, so {harm}"),
            "narrow the `Deny`, or leave the controller's role out of it".into(),
        ),
        (Refusal::OtherResource(span), Some((_, resource))) => (
            span,
            format!("Karpenter takes {actions} on `{resource}`, which this does not cover, so {harm}"),
            format!("add a resource that ends in `{resource}`"),
        ),
        _ => {
            let message =
                format!("the role `{name}` does not allow {actions}, which Karpenter{release} takes, so {harm}");
            (
                policies.first()?.span,
                message,
                format!("allow {actions} in its policy, or take a newer version of the module that makes it"),
            )
        }
    };
    let finding = MISSING_PERMISSION.at(span, message).help(help);
    let finding =
        finding.related(controller.release.map_or(controller.install.span(), |release| release.span), "the controller");
    // It has prices of its own to fall back on.
    Some(if refused.iter().all(|it| it.0.occasion == Occasion::ReadsPrices) {
        finding.severity(Severity::Note)
    } else {
        finding
    })
}

pub(super) fn cannot_pass(spec: Ec2Class, controller: &Role, cloud: &Cloud) -> Option<Finding> {
    let written = Name::from(spec.role().template().or(spec.instance_profile().template())?);
    let role = match cloud.role_of_nodes(spec) {
        Some(role) => role.name.clone(),
        None => Name::from(spec.role().get()?).last_part(),
    };
    let policies = cloud.policies_of(controller)?;
    let may_cover = |pattern: &Name| {
        policy::may_cover(pattern, "iam", &format!("role/{}", role.text))
            && (!pattern.text.contains(":role/") || cloud.may_mean(pattern, &role.text))
    };
    let policies: Vec<_> = policies.iter().collect();
    let denial =
        role.known().and_then(|name| policy::denial(&policies, "iam:PassRole", "iam", &format!("role/{name}")));
    let refusal = denial.map(Refusal::Denied).or_else(|| policy::refusal(&policies, "iam:PassRole", &may_cover))?;
    let (span, note) = match refusal {
        Refusal::OtherResource(span) => (span, "it may pass only this"),
        Refusal::Denied(span) => (span, "this denies it"),
        Refusal::NoAction => (controller.span, "the controller's role has no `iam:PassRole`"),
    };
    let message = format!("Karpenter may not pass the role `{role}` to EC2, so no node of this class launches");
    let finding = CANNOT_PASS_ROLE.at(written.span, message).related(span, note);
    let finding = finding.help(format!("allow the controller `iam:PassRole` on the role `{role}`"));
    // Whoever makes the cluster and the role elsewhere may have added to what a module grants by default.
    let is_modules =
        cloud.certain(|stack| &stack.controller_roles).any(|made| made.last_part().text == controller.name.text);
    let is_piece = is_modules && cloud.cluster().is_none() && cloud.role_of_nodes(spec).is_none();
    Some(if is_piece { finding.advice() } else { finding })
}
