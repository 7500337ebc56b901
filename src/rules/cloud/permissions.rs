//! What the controller's role allows, against what its release and the classes make it do.

use super::examples::{eks, karpenter, nodes, role};
use super::requests::Caller;
use crate::base::source::Span;
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::provider::aws::iam::{EKS_CLUSTER_TAG, Need, Occasion};
use crate::model::class::ec2::Ec2Class;
use crate::model::cloud::rights::{Refusal, Request, Resource};
use crate::model::cloud::{Cloud, Name, Role};

rules! {
    /// The controller's role does not allow an action that its release takes.
    ///
    /// What it needs follows from the release, the settings and the classes. Wildcards, resources, `Deny` and a
    /// permissions boundary are matched as IAM does. Conditions on tags are held against the tags that Karpenter sets,
    /// and most others are taken to hold. A role with a policy that the repo does not show lacks nothing.
    /// The well-known modules' policies are known by the module's version.
    MISSING_PERMISSION = "cloud/missing-permission", Warning, Runtime,
    bad: concat!(nodes!("settings: {clusterName: demo}"), eks!([], karpenter!("21.1.0"))),
    good: concat!(nodes!("settings: {clusterName: demo}"), eks!([], karpenter!("21.3.1")));

    /// The controller may not pass the role of a class to EC2, so no node of that class launches.
    CANNOT_PASS_ROLE = "cloud/cannot-pass-role", Warning, Runtime,
    bad: concat!("# EC2NodeClass spec\nrole: batch\n", eks!(["access_entries = { a = { principal_arn = aws_iam_role.batch.arn, type = \"EC2_LINUX\" } }"], karpenter!("21.3.1"), role!("batch", "ec2.amazonaws.com"))),
    good: concat!("# EC2NodeClass spec\nrole: node\n", eks!([], karpenter!("21.3.1")));
}

/// The requests that are refused for one cause.
struct Refused {
    refusal: Refusal,
    /// The gravest of them, and the need that it serves.
    request: Request<'static>,
    need: &'static Need,
    actions: Vec<&'static str>,
}

pub(super) fn missing(caller: &Caller, role: &Role, has_wrong_queue: bool, cloud: &Cloud) -> Vec<Finding> {
    let rights = cloud.rights_of(role);
    let mut all = Vec::<Refused>::new();
    for (need, request) in caller.requests() {
        let is_reported = has_wrong_queue && need.occasion == Occasion::ReadsQueue;
        let Some(refusal) = rights.refusal(&request).filter(|_| !is_reported) else { continue };
        match all.iter_mut().find(|other| other.refusal == refusal) {
            Some(other) if other.actions.contains(&request.action) => {}
            Some(other) => other.actions.push(request.action),
            None => all.push(Refused { refusal, actions: vec![request.action], request, need }),
        }
    }
    let first_policy = rights.policies.first().map_or(role.span, |policy| policy.span);
    all.iter().map(|refused| refused.finding(caller, &role.name, first_policy)).collect()
}

impl Refused {
    fn finding(&self, caller: &Caller, role: &Name, first_policy: Span) -> Finding {
        let (actions, harm) = (text::code_list(&self.actions, "and"), self.need.harm);
        let karpenter = caller.release().map_or("Karpenter".into(), |release| format!("Karpenter {release}"));
        let (span, message, help) = match &self.refusal {
            Refusal::NoAction => (
                first_policy,
                format!("the role `{role}` does not allow {actions}, which {karpenter} takes, so {harm}"),
                format!("allow {actions} in its policy, or take a newer version of the module that makes it"),
            ),
            Refusal::Denied(span) => (
                *span,
                format!("this denies Karpenter {actions}, so {harm}"),
                "narrow the `Deny`, or leave the controller's role out of it".into(),
            ),
            Refusal::Bounded(span) => (
                *span,
                format!("this is the permissions boundary of the role `{role}`, and leaves out {actions}, so {harm}"),
                format!("allow {actions} in the boundary too"),
            ),
            Refusal::OtherResource(span) => {
                let (resource, help) = match (&self.request.resource, self.request.resource.parts()) {
                    (Resource::PublicParameter(name), _) => {
                        (name.clone(), format!("add the resource `arn:aws:ssm:*::{name}`, which has no account"))
                    }
                    (_, Some((_, name))) => {
                        let name = Name::new(name, *span).to_string();
                        (name.clone(), format!("add a resource that ends in `{name}`"))
                    }
                    (_, None) => ("*".into(), "allow it on the resource `*`, since it takes no other".into()),
                };
                (
                    *span,
                    format!("{karpenter} takes {actions} on `{resource}`, which this does not cover, so {harm}"),
                    help,
                )
            }
            Refusal::Unmet { span, key } => (
                *span,
                format!("{karpenter} fails the condition on `{}` for {actions}, so {harm}", Name::new(key, *span)),
                help_with_condition(key),
            ),
        };
        let controller = caller.controller.map(|it| it.release.map_or(it.install.span(), |release| release.span));
        let finding = MISSING_PERMISSION.at(span, message).help(help).related_all(controller, "the controller");
        // It has prices of its own to fall back on.
        if self.need.occasion == Occasion::ReadsPrices { finding.severity(Severity::Note) } else { finding }
    }
}

fn help_with_condition(key: &str) -> String {
    match key.split_once('/') {
        Some((_, EKS_CLUSTER_TAG)) => "Karpenter sets that tag from 1.0, to its `clusterName`; take the policy for its release".into(),
        Some((_, tag)) if tag.starts_with("kubernetes.io/cluster/") => "that tag ends in the controller's `clusterName`, and has the value `owned`".into(),
        Some(_) => "give each class that tag and value under `tags`, or ask for one that Karpenter sets, such as `karpenter.sh/nodepool`; only `StringLike` takes wildcards".into(),
        None if key == "ec2:CreateAction" => "also allow it on instances with the cluster's tag, without that condition".into(),
        None => "make the condition fit the cluster".into(),
    }
}

pub(super) fn cannot_pass(spec: Ec2Class, controller: &Role, cloud: &Cloud) -> Option<Finding> {
    let written = super::role_or_profile(spec)?;
    let role = match cloud.role_of_nodes(spec) {
        Some(role) => role.name.clone(),
        // What makes the role may also let the controller pass it.
        None if cloud.is_open() => return None,
        None => Name::from(spec.role().get()?).last_part(),
    };
    let mut rights = cloud.rights_of(controller);
    // Two names that are known in part may overlap, and still be those of two roles.
    for statement in rights.policies.iter_mut().flat_map(|policy| &mut policy.statements).filter(|it| !it.denies) {
        let others = statement
            .resources
            .listed
            .iter_mut()
            .filter(|it| it.text.contains(":role/") && !cloud.may_mean(it, &role.text));
        others.for_each(|other| *other = Name::new("another role", other.span));
    }
    let request = Request {
        resource: Resource::Named("iam", format!("role/{}", role.text)),
        keys: vec![("iam:PassedToService", Some("ec2.amazonaws.com*".into()))],
        ..Request::to("iam:PassRole")
    };
    let refusal = rights.refusal(&request)?;
    let (span, note) = match refusal {
        Refusal::OtherResource(span) => (span, "it may pass only this"),
        Refusal::Denied(span) => (span, "this denies it"),
        Refusal::Unmet { span, .. } => (span, "it may pass it only to this service"),
        Refusal::Bounded(span) => (span, "its permissions boundary leaves it out"),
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
