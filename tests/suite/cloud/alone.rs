//! Terraform that makes the controller's role, where another repo has the pools and the release.

use super::rules_after;

const ROLE: &str = r#"
    # file: infra/main.tf
    variable "enable_karpenter" {
      default = true
    }
    resource "aws_iam_role" "karpenter" {
      count = var.enable_karpenter ? 1 : 0
      name  = "scaler"
      assume_role_policy = jsonencode({
        Statement = [{
          Effect    = "Allow"
          Action    = "sts:AssumeRoleWithWebIdentity"
          Condition = { StringEquals = { "oidc:sub" = "system:serviceaccount:kube-system:karpenter" } }
        }]
      })
    }
    resource "aws_iam_role_policy" "karpenter" {
      count  = var.enable_karpenter ? 1 : 0
      role   = aws_iam_role.karpenter[0].name
      policy = jsonencode({ Statement = [{ Effect = "Allow", Action = ["ec2:*"], Resource = "*" }] })
    }
"#;

fn rules(edits: &[(&str, &str)], more: &str) -> Vec<String> {
    rules_after(ROLE, edits, more)
}

const NONE: [&str; 0] = [];
const ONLY_READS: (&str, &str) = ("ec2:*", "ec2:Describe*");

#[test]
fn the_role_needs_what_every_release_takes() {
    assert_eq!(rules(&[], ""), NONE);
    assert_eq!(rules(&[ONLY_READS], ""), ["missing-permission"]);
    assert_eq!(rules(&[ONLY_READS, ("kube-system:karpenter", "kube-system:reporter")], ""), NONE);
}

#[test]
fn a_role_that_is_named_for_the_controller_and_trusts_any_account_is_its() {
    let edits = [ONLY_READS, ("scaler", "karpenter-controller"), ("Condition =", "# Condition =")];
    assert_eq!(rules(&edits, ""), ["missing-permission"]);
}

#[test]
fn a_policy_that_creates_profiles_needs_the_other_actions_on_them() {
    assert_eq!(rules(&[("ec2:*", "ec2:*\", \"iam:CreateInstanceProfile")], ""), ["missing-permission"]);
    assert_eq!(rules(&[("ec2:*", "ec2:*\", \"iam:CreateInstanceProfile\", \"iam:*Profile")], ""), NONE);
}

#[test]
fn a_role_that_is_switched_off_is_checked_as_if_on() {
    let off = ("default = true", "default = false");
    assert_eq!(rules(&[off], ""), NONE);
    assert_eq!(rules(&[off, ONLY_READS], ""), ["missing-permission"]);
}

#[test]
fn the_discovery_tag_must_have_one_owner() {
    let tag = r#"
        resource "aws_subnet" "nodes" {
          tags = { Name = "nodes" }
        }
        resource "aws_ec2_tag" "discovery" {
          resource_id = aws_subnet.nodes.id
          key         = "karpenter.sh/discovery"
          value       = "blue"
        }"#;
    assert_eq!(rules(&[], tag), ["tag-has-two-owners"]);
}
