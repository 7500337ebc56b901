//! Terraform beside the manifests. Each rule's own example is linted in `rule_examples.rs`.

use crate::support::fixture::Fixture;

/// The cluster `CLUSTER`, whose nodes have the role `CLUSTER-node`.
const STACK: &str = r#"
    # file: infra/CLUSTER/main.tf
    locals {
      name = "CLUSTER"
    }
    module "eks" {
      source             = "terraform-aws-modules/eks/aws"
      version            = "21.3.1"
      name               = local.name
      kubernetes_version = "1.34"
    }
    module "karpenter" {
      source                        = "terraform-aws-modules/eks/aws//modules/karpenter"
      version                       = "21.3.1"
      cluster_name                  = module.eks.cluster_name
      node_iam_role_name            = "${local.name}-node"
      node_iam_role_use_name_prefix = false
    }
"#;

const CLASS: &str = "
    # file: clusters/CLUSTER/class.yaml
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: ROLE
      amiSelectorTerms: [{alias: al2023@v20251016}]
      subnetSelectorTerms: [{tags: {karpenter.sh/discovery: CLUSTER}}]
      securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: CLUSTER}}]
";

fn class(cluster: &str, role: &str) -> String {
    CLASS.replace("ROLE", role).replace("CLUSTER", cluster)
}

fn two_clusters() -> Fixture {
    let stack = |name| STACK.replace("CLUSTER", name);
    Fixture::new(&stack("blue")).with(&stack("green")).with(&class("blue", "blue-node"))
}

#[test]
fn each_cluster_is_held_against_its_own_terraform() {
    two_clusters().with(&class("green", "green-node")).check();
    let repo = two_clusters().with(&class("green", "blue-node  # fault: cloud/unknown-role warning"));
    repo.check();
    let scopes = repo.run(&["scopes"]).success().stdout;
    assert!(scopes.contains("infra/green") && scopes.contains("it makes the cluster `green`"), "{scopes}");
}

#[test]
fn a_cluster_that_no_terraform_makes_is_left_alone() {
    two_clusters().with(&class("red", "anything")).check();
}

#[test]
fn a_module_that_is_not_known_may_make_the_role() {
    let unknown = r#"
        # file: infra/green/roles.tf
        module "roles" {
          source = "example.com/platform/roles/aws"
          name   = "batch-node"
        }
    "#;
    two_clusters().with(&class("green", "batch-node")).with(unknown).check();
}

#[test]
fn the_version_of_the_cluster_bounds_a_pinned_image() {
    let pinned = |alias: &str| class("green", "green-node").replace("al2023@v20251016}]", alias);
    let fault = "}]  # fault: nodeclass/ami-unavailable warning";
    two_clusters().with(&pinned(&format!("al2023@v20250801{fault}"))).check();
    two_clusters().with(&pinned(&format!("bottlerocket@v1.46.0{fault}"))).check();
    two_clusters().with(&pinned("bottlerocket@v1.47.0}]")).check();
}

#[test]
fn passing_a_role_follows_wildcards_and_denials() {
    let stack = r#"
        # file: main.tf
        resource "aws_iam_role" "controller" {
          name = "controller"
          assume_role_policy = jsonencode({
            Statement = [{ Effect = "Allow", Action = "sts:*", Principal = { Service = "pods.eks.amazonaws.com" } }]
          })
        }
        resource "aws_eks_pod_identity_association" "controller" {
          cluster_name    = "blue"
          namespace       = "kube-system"
          service_account = "karpenter"
          role_arn        = aws_iam_role.controller.arn
        }
        resource "aws_iam_role_policy" "controller" {
          role = aws_iam_role.controller.name
          policy = jsonencode({ Statement = [
            { Effect = "Allow", Action = ["ec2:*", "eks:*", "ssm:*", "sqs:*", "pricing:*", "iam:*InstanceProfile*"], Resource = "*" },
            STATEMENTS
          ] })
        }
        resource "helm_release" "karpenter" {
          name       = "karpenter"
          namespace  = "kube-system"
          repository = "oci://public.ecr.aws/karpenter"
          chart      = "karpenter"
          version    = "1.8.2"
          values     = [yamlencode({ settings = { clusterName = "blue", interruptionQueue = "blue" } })]
        }
        resource "kubectl_manifest" "class" {
          yaml_body = file("${path.module}/clusters/blue/class.yaml")
        }
    "#;
    let statement = |effect, action, resource| {
        format!(r#"{{ Effect = "{effect}", Action = "{action}", Resource = "arn:aws:iam::*:role/{resource}" }},"#)
    };
    let may_pass = |statements: &[String]| {
        let repo = Fixture::new(&stack.replace("STATEMENTS", &statements.concat())).with(&class("blue", "blue-node"));
        !repo.faults(&[]).concat().contains("cloud/cannot-pass-role")
    };
    assert!(may_pass(&[statement("Allow", "iam:PassRole", "blue-node")]));
    assert!(may_pass(&[statement("Allow", "IAM:pass*", "blue-????")]));
    assert!(!may_pass(&[statement("Allow", "iam:PassRole", "green-*")]));
    assert!(!may_pass(&[statement("Allow", "iam:GetRole", "*")]));
    assert!(!may_pass(&[statement("Allow", "iam:PassRole", "*"), statement("Deny", "iam:Pass*", "blue-*")]));
    assert!(may_pass(&[statement("Allow", "iam:PassRole", "*"), statement("Deny", "iam:Pass*", "green-*")]));
}

#[test]
fn pod_identity_wins_over_an_annotation() {
    let release = r#"
        # file: infra/green/controller.tf
        resource "helm_release" "karpenter" {
          name       = "karpenter"
          namespace  = "NAMESPACE"
          repository = "oci://public.ecr.aws/karpenter"
          chart      = "karpenter"
          version    = "1.8.2"
          values = [yamlencode({
            settings       = { clusterName = "green", interruptionQueue = module.karpenter.queue_name }
            serviceAccount = { annotations = { "eks.amazonaws.com/role-arn" = module.karpenter.iam_role_arn } }
          })]
        }
        resource "kubectl_manifest" "class" {
          yaml_body = file("${path.module}/../../clusters/green/class.yaml")
        }
    "#;
    let has_credentials = |namespace| {
        let repo = two_clusters().with(&class("green", "green-node")).with(&release.replace("NAMESPACE", namespace));
        !repo.faults(&[]).concat().contains("cloud/no-credentials")
    };
    assert!(has_credentials("kube-system"));
    assert!(!has_credentials("karpenter"));
}

#[test]
fn an_entry_for_auto_mode_needs_its_policy() {
    let stack = r#"
        # file: main.tf
        module "eks" {
          source         = "terraform-aws-modules/eks/aws"
          version        = "21.3.1"
          name           = "blue"
          compute_config = { enabled = true }
        }
        resource "aws_eks_access_entry" "nodes" {
          cluster_name  = module.eks.cluster_name
          principal_arn = module.eks.node_iam_role_arn
          type          = "EC2"
        }
        resource "kubernetes_manifest" "class" {
          manifest = {
            apiVersion = "eks.amazonaws.com/v1"
            kind       = "NodeClass"
            metadata   = { name = "private" }
            spec       = { role = module.eks.node_iam_role_name }
          }
        }
    "#;
    let association = r#"
        # file: policy.tf
        resource "aws_eks_access_policy_association" "nodes" {
          principal_arn = aws_eks_access_entry.nodes.principal_arn
          policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy"
        }
    "#;
    Fixture::new(stack).with(association).check();
    assert!(Fixture::new(stack).faults(&[]).concat().contains("cloud/no-access-entry"));
}

#[test]
fn a_second_call_that_is_turned_off_hides_nothing() {
    let off = r#"
        # file: infra/green/off.tf
        module "off" {
          source = "terraform-aws-modules/eks/aws//modules/karpenter"
          create = false
        }
    "#;
    two_clusters().with(off).with(&class("green", "blue-node  # fault: cloud/unknown-role warning")).check();
}

#[test]
fn a_managed_groups_role_is_followed_through_the_modules_output() {
    let with_karpenter = |arguments: &str| {
        let stack = STACK
            .replace("kubernetes_version = \"1.34\"", "eks_managed_node_groups = { base = {} }")
            .replace("node_iam_role_use_name_prefix = false", arguments);
        let class = r#"
            # file: infra/CLUSTER/class.tf
            resource "kubectl_manifest" "class" {
              yaml_body = templatefile("${path.module}/../../clusters/CLUSTER/class.yaml", {
                role = module.eks.eks_managed_node_groups["base"].iam_role_name
              })
            }
        "#;
        let files =
            [stack.as_str(), class, &CLASS.replace("ROLE", "${role}")].map(|file| file.replace("CLUSTER", "blue"));
        Fixture::new(&files[0]).with(&files[1]).with(&files[2]).faults(&[]).concat()
    };
    assert!(with_karpenter("").contains("cloud/cannot-pass-role"));
    let shared =
        "create_node_iam_role = false\n      node_iam_role_arn = module.eks.eks_managed_node_groups.base.iam_role_arn";
    assert_eq!(with_karpenter(shared), "");
}

#[test]
fn a_cluster_with_only_managed_groups_leaves_karpenters_roles_to_others() {
    let (cluster, _) = STACK.split_once("    module \"karpenter\"").unwrap();
    let stack = cluster.replace("kubernetes_version = \"1.34\"", "eks_managed_node_groups = { base = {} }");
    Fixture::new(&stack.replace("CLUSTER", "blue")).with(&class("blue", "made-elsewhere")).check();
}
