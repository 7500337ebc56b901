//! What the controller's role allows, and how that role is found.

use crate::support::fixture::Fixture;

/// The role `controller`, which may do all that is needed but what `NOT` lists, and what `STATEMENTS` adds.
const STACK: &str = r#"
    # file: infra/main.tf
    provider "aws" {
      region = "eu-west-1"
    }
    resource "aws_eks_cluster" "blue" {
      name = "blue"
    }
    resource "aws_iam_role" "controller" {
      name = "controller"
      assume_role_policy = jsonencode({ Statement = [{
        Effect    = "Allow"
        Action    = "sts:AssumeRoleWithWebIdentity"
        Principal = { Federated = aws_iam_openid_connect_provider.blue.arn }
        Condition = { StringEquals = { "${aws_iam_openid_connect_provider.blue.url}:sub" = "system:serviceaccount:kube-system:karpenter" } }
      }] })
      BOUNDARY
    }
    resource "aws_iam_role_policy" "controller" {
      role = aws_iam_role.controller.name
      policy = jsonencode({ Statement = [
        { Effect = "Allow", NotAction = [NOT], Resource = "*" },
        STATEMENTS
      ] })
    }
"#;

const CLASS: &str = "
    # file: nodes/class.yaml
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: node
      tags: {team: web}
      amiSelectorTerms: [{alias: bottlerocket@v1.47.0}]
      subnetSelectorTerms: [{tags: {karpenter.sh/discovery: blue}}]
      securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: blue}}]
";

const RELEASE: &str = r#"
    # file: infra/controller.tf
    resource "helm_release" "karpenter" {
      name       = "karpenter"
      namespace  = "kube-system"
      repository = "oci://public.ecr.aws/karpenter"
      chart      = "karpenter"
      version    = "1.8.2"
      values = [yamlencode({
        settings       = { clusterName = "blue" }
        serviceAccount = { annotations = { "eks.amazonaws.com/role-arn" = aws_iam_role.controller.arn } }
      })]
    }
"#;

fn stack(left_out: &str, statements: &str) -> String {
    STACK.replace("NOT", &format!("{left_out:?}")).replace("STATEMENTS", statements).replace("BOUNDARY", "")
}

fn reports(rule: &str, files: &[&str]) -> bool {
    files.iter().fold(Fixture::new(CLASS), |repo, file| repo.with(file)).faults(&[]).concat().contains(rule)
}

fn is_refused(files: &[&str]) -> bool {
    reports("cloud/missing-permission", files)
}

/// Whether the action is refused where only a statement with these fields allows it.
fn is_refused_with(action: &str, fields: &str) -> bool {
    is_refused(&[&stack(action, &format!(r#"{{ Effect = "Allow", Action = "{action}", {fields} }}"#)), RELEASE])
}

#[test]
fn conditions_are_held_against_the_tags_that_karpenter_sets() {
    let fails = |test: &str, key: &str, value: &str| {
        let fields = format!(r#"Resource = "*", Condition = {{ {test} = {{ "{key}" = "{value}" }} }}"#);
        is_refused_with("ec2:TerminateInstances", &fields)
    };
    assert!(!fails("StringLike", "ec2:ResourceTag/karpenter.sh/nodepool", "*"));
    assert!(!fails("StringEquals", "aws:ResourceTag/kubernetes.io/cluster/blue", "owned"));
    assert!(!fails("StringEquals", "aws:ResourceTag/Team", "web"));
    assert!(!fails("StringEquals", "aws:ResourceTag/${var.key}", "web"));
    assert!(!fails("StringEqualsIfExists", "aws:ResourceTag/other", "web"));
    assert!(!fails("StringEquals", "aws:RequestedRegion", "eu-west-1"));
    assert!(fails("StringEquals", "aws:RequestedRegion", "us-east-1"));
    assert!(fails("StringEquals", "aws:ResourceTag/team", "data"));
    assert!(fails("StringEquals", "aws:ResourceTag/kubernetes.io/cluster/green", "owned"));
    assert!(fails("StringLike", "ec2:ResourceTag/karpenter.sh/provisioner-name", "*"));
    assert!(fails("StringEquals", "ec2:ResourceTag/karpenter.sh/nodepool", "*"));
}

#[test]
fn each_resource_of_a_request_must_be_covered() {
    for (action, resource, is_covered) in [
        ("ec2:RunInstances", "arn:aws:ec2:*:*:*", true),
        ("ec2:RunInstances", "arn:aws:ec2:*:*:instance/*", false),
        ("ec2:DescribeImages", "arn:aws:ec2:*::image/*", false),
        ("ssm:GetParameter", "arn:aws:ssm:*::parameter/aws/service/*", true),
        ("ssm:GetParameter", "arn:aws:ssm:*::parameter/aws/service/eks/optimized-ami/*", false),
        ("ssm:GetParameter", "arn:aws:ssm:*:111122223333:parameter/aws/service/*", false),
        ("iam:CreateInstanceProfile", "arn:aws:iam::*:instance-profile/karpenter/*", true),
        ("iam:CreateInstanceProfile", "arn:aws:iam::*:instance-profile/blue_*", false),
    ] {
        assert_eq!(!is_refused_with(action, &format!("Resource = {resource:?}")), is_covered, "{action} {resource}");
    }
}

#[test]
fn tagging_only_at_creation_leaves_a_joined_instance_out() {
    let at_creation = r#"Resource = "*", Condition = { StringEquals = { "ec2:CreateAction" = ["RunInstances", "CreateFleet", "CreateLaunchTemplate"] } }"#;
    assert!(is_refused_with("ec2:CreateTags", at_creation));
    assert!(!is_refused_with("ec2:CreateTags", r#"Resource = "*""#));
}

#[test]
fn a_boundary_limits_what_the_policies_allow() {
    let bounded = |actions: &str| {
        let boundary = format!(
            r#"
            # file: infra/boundary.tf
            resource "aws_iam_policy" "boundary" {{
              name   = "boundary"
              policy = jsonencode({{ Statement = [{{ Effect = "Allow", Action = {actions}, Resource = "*" }}] }})
            }}
            "#
        );
        let stack = STACK.replace("BOUNDARY", "permissions_boundary = aws_iam_policy.boundary.arn");
        is_refused(&[&stack.replace("NOT", "\"s3:*\"").replace("STATEMENTS", ""), RELEASE, &boundary])
    };
    assert!(bounded(r#"["ec2:*", "eks:*", "ssm:*", "pricing:*"]"#));
    assert!(!bounded(r#"["ec2:*", "eks:*", "ssm:*", "pricing:*", "iam:*"]"#));
}

#[test]
fn without_a_release_the_role_is_known_by_whom_it_trusts() {
    assert!(is_refused(&[&stack("iam:TagInstanceProfile", "")]));
    // Only some releases take it.
    assert!(!is_refused(&[&stack("iam:ListInstanceProfiles", "")]));
    assert!(!is_refused(&[&stack("iam:TagInstanceProfile", "").replace(":karpenter\"", ":velero\"")]));
}

#[test]
fn a_trust_condition_is_read_although_its_issuer_is_unknown() {
    let stack = stack("s3:*", "");
    assert!(!reports("cloud/no-credentials", &[&stack, RELEASE]));
    assert!(reports("cloud/no-credentials", &[&stack, &RELEASE.replace("\"kube-system\"", "\"karpenter\"")]));
}

#[test]
fn an_annotation_names_the_role_that_is_made() {
    let annotated = |role: &str| {
        RELEASE.replace("aws_iam_role.controller.arn", &format!("\"arn:aws:iam::111122223333:role/{role}\""))
    };
    let stack = stack("s3:*", "");
    assert!(reports("cloud/no-credentials", &[&stack, &annotated("controler")]));
    assert!(!reports("cloud/no-credentials", &[&stack, &annotated("controller")]));
    assert!(!reports("cloud/no-credentials", &[&stack, &annotated("CONTROLLER_ROLE")]));
}

#[test]
fn only_what_could_add_a_policy_hides_a_missing_one() {
    let stack = stack("ssm:GetParameter", "");
    let module = |argument: &str| {
        format!(
            "# file: infra/more.tf\nmodule \"more\" {{\n  source = \"example.com/platform/iam/aws\"\n  role = {argument}\n}}\n"
        )
    };
    assert!(is_refused(&[&stack, RELEASE, &module("\"ci\"")]));
    assert!(!is_refused(&[&stack, RELEASE, &module("aws_iam_role.controller.name")]));
    let script = |command: &str| format!("# file: setup.sh\necho karpenter\n{command}\n");
    assert!(!is_refused(&[
        &stack,
        RELEASE,
        &script("aws iam attach-role-policy \\\n  --role-name \"$KARPENTER_ROLE\"")
    ]));
    assert!(is_refused(&[&stack, RELEASE, &script("aws iam attach-role-policy --role-name deployer")]));
    assert!(is_refused(&[&stack, RELEASE, &script("aws iam create-service-linked-role --aws-service-name spot")]));
}

#[test]
fn the_iam_modules_policy_needs_its_switch_and_its_tag() {
    let stack = |arguments: &str| {
        format!(
            r#"
            # file: infra/main.tf
            resource "aws_eks_cluster" "blue" {{
              name = "blue"
            }}
            module "role" {{
              source                             = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
              version                            = "5.60.0"
              role_name                          = "controller"
              attach_karpenter_controller_policy = true
              oidc_providers = {{ main = {{ namespace_service_accounts = ["kube-system:karpenter"] }} }}
              {arguments}
            }}
            "#
        )
    };
    let arguments = [
        "enable_karpenter_instance_profile_creation = true",
        "karpenter_tag_key = \"team\"",
        "karpenter_controller_cluster_name = \"web\"",
    ];
    let with = |arguments: &[&str]| stack(&arguments.join("\n              "));
    assert!(!is_refused(&[&with(&arguments)]));
    assert!(is_refused(&[&with(&arguments[1..])]));
    assert!(is_refused(&[&with(&[arguments[0], arguments[2]])]));
}

#[test]
fn a_queue_needs_a_policy_for_eventbridge() {
    let queue = r#"
        # file: infra/queue.tf
        variable "name" {}
        resource "aws_sqs_queue" "notices" {
          name = "${var.name}-karpenter"
        }
        resource "aws_cloudwatch_event_target" "spot" {
          arn = aws_sqs_queue.notices.arn
        }
        resource "aws_sqs_queue_policy" "notices" {
          policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sqs:*", Principal = { Service = "SERVICE" } }] })
        }
    "#;
    let release = RELEASE.replace("\"blue\" }", "\"blue\", interruptionQueue = aws_sqs_queue.notices.name }");
    let is_silent =
        |service| reports("cloud/silent-queue", &[&stack("s3:*", ""), &release, &queue.replace("SERVICE", service)]);
    assert!(is_silent("sns.amazonaws.com"));
    assert!(!is_silent("events.amazonaws.com"));
}

#[test]
fn a_controller_of_another_scope_is_held_against_the_classes() {
    let config = "
        # file: .karp.yaml
        scopes:
          - {name: system, paths: [infra]}
          - {name: nodes, paths: [nodes]}
    ";
    let repo = Fixture::new(CLASS).with(config).with(RELEASE).with(&stack("iam:*InstanceProfile*", ""));
    let output = repo.run(&["lint", "-o", "json"]).stdout;
    assert_eq!(output.matches("cloud/missing-permission").count(), 1, "{output}");
    assert!(output.contains("iam:CreateInstanceProfile") && output.contains("Karpenter 1.8 takes"), "{output}");
}
