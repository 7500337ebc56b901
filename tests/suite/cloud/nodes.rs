//! What keeps a node that has launched out of the cluster, in plain resources.

use super::rules_after;

/// A cluster whose nodes can join.
const REPO: &str = r#"
    # file: infra/main.tf
    resource "aws_eks_cluster" "blue" {
      name = "blue"
      vpc_config {
        subnet_ids              = [aws_subnet.nodes.id]
        endpoint_private_access = true
      }
    }
    resource "aws_subnet" "nodes" {
      cidr_block = "10.0.0.0/24"
      tags       = { "karpenter.sh/discovery" = "blue" }
    }
    resource "aws_security_group" "nodes" {
      tags = { "karpenter.sh/discovery" = "blue" }
      ingress {
        protocol = "-1"
        self     = true
      }
      egress {
        cidr_blocks = ["0.0.0.0/0"]
      }
    }
    resource "aws_security_group_rule" "api" {
      type                     = "ingress"
      security_group_id        = aws_eks_cluster.blue.vpc_config[0].cluster_security_group_id
      protocol                 = "tcp"
      from_port                = 443
      to_port                  = 443
      source_security_group_id = aws_security_group.nodes.id
    }
    resource "aws_iam_role" "node" {
      name = "blue-node"
      managed_policy_arns = [
        "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy",
        "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly",
        "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy",
      ]
    }
    resource "aws_iam_instance_profile" "node" {
      name = "blue-profile"
      role = aws_iam_role.node.name
    }
    resource "aws_eks_access_entry" "node" {
      principal_arn = aws_iam_role.node.arn
      type          = "EC2_LINUX"
    }
    # file: nodes/class.yaml
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: blue-node
      amiSelectorTerms: [{alias: al2023@v20251016}]
      subnetSelectorTerms: [{tags: {karpenter.sh/discovery: blue}}]
      securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: blue}}]
"#;

/// The rules that warn once the repo is edited, and has more Terraform.
fn rules(edits: &[(&str, &str)], more: &str) -> Vec<String> {
    rules_after(REPO, edits, more)
}

const NONE: [&str; 0] = [];

#[test]
fn the_private_endpoint_must_let_the_nodes_in() {
    assert_eq!(rules(&[], ""), NONE);
    let other_port = ("= 443", "= 8443");
    assert_eq!(rules(&[other_port], ""), ["api-server-blocked"]);
    assert_eq!(rules(&[other_port, ("private_access = true", "private_access = false")], ""), NONE);
    let shared = ("subnet_ids  ", "security_group_ids = [aws_security_group.nodes.id]\n        subnet_ids");
    assert_eq!(rules(&[other_port, shared], ""), NONE);
    let on_unknown_group = "resource \"aws_vpc_security_group_ingress_rule\" \"any\" {\n  security_group_id = data.aws_security_group.x.id\n}";
    assert_eq!(rules(&[other_port], on_unknown_group), NONE);
}

#[test]
fn a_group_must_let_something_out() {
    assert_eq!(rules(&[("egress {", "ingress {")], ""), ["api-server-blocked"]);
}

#[test]
fn a_subnet_is_public_by_its_route_table() {
    let routes = r#"
        resource "aws_route_table" "out" {}
        resource "aws_route" "out" {
          route_table_id         = aws_route_table.out.id
          destination_cidr_block = "0.0.0.0/0"
          gateway_id             = aws_internet_gateway.main.id
        }
        resource "aws_route_table_association" "nodes" {
          subnet_id      = aws_subnet.nodes.id
          route_table_id = aws_route_table.out.id
        }
    "#;
    assert_eq!(rules(&[], routes), ["no-public-address"]);
    assert_eq!(rules(&[("cidr_block = ", "map_public_ip_on_launch = true\n      cidr_block = ")], routes), NONE);
    assert_eq!(rules(&[], &routes.replace("gateway_id             = aws_internet", "nat_gateway_id = aws_nat")), NONE);
    let beside = |range: &str| {
        let tags = "tags = { \"karpenter.sh/discovery\" = \"blue\" }";
        rules(
            &[],
            &format!("{routes}\nresource \"aws_subnet\" \"private\" {{\n  cidr_block = \"{range}\"\n  {tags}\n}}"),
        )
    };
    assert_eq!(beside("10.0.1.0/24"), ["no-public-address"]);
    assert_eq!(beside("10.0.64.0/18"), NONE);
    assert_eq!(beside("${cidrsubnet(var.range, 4, 1)}"), NONE);
}

#[test]
fn the_subnets_of_one_tier_may_get_different_tags() {
    let tagged = r#"
        module "vpc" {
          source          = "terraform-aws-modules/vpc/aws"
          private_subnets = ["10.0.1.0/24", "10.0.2.0/24"]
        }
        resource "aws_ec2_tag" "subnets" {
          count       = length(module.vpc.private_subnets)
          resource_id = module.vpc.private_subnets[count.index]
          key         = "karpenter.sh/discovery"
          value       = ["blue", "green"][count.index]
        }
    "#;
    let untagged = ("tags       = { \"karpenter.sh/discovery\" = \"blue\" }", "");
    assert_eq!(rules(&[untagged], tagged), ["tag-has-two-owners"]);
}

#[test]
fn a_tag_on_a_subnet_from_elsewhere_is_none_on_a_group() {
    let tag = |resource: &str| {
        format!(
            "resource \"aws_ec2_tag\" \"it\" {{\n  resource_id = {resource}\n  key = \"karpenter.sh/discovery\"\n  value = \"blue\"\n}}"
        )
    };
    let edits =
        [("tags = { \"karpenter.sh/discovery\" = \"blue\" }", ""), ("[aws_subnet.nodes.id]", "[data.aws_subnet.a.id]")];
    assert_eq!(rules(&edits, &tag("data.aws_subnet.a.id")), ["nothing-selected"]);
    assert_eq!(rules(&edits, &tag("data.aws_security_group.a.id")), NONE);
}

#[test]
fn the_cni_needs_the_nodes_role_unless_it_has_its_own() {
    let without = ("AmazonEKS_CNI_Policy", "AmazonSSMManagedInstanceCore");
    assert_eq!(rules(&[without], ""), ["node-policy"]);
    let addon =
        "resource \"aws_eks_addon\" \"cni\" {\n  addon_name = \"vpc-cni\"\n  service_account_role_arn = var.role\n}";
    assert_eq!(rules(&[without], addon), NONE);
}

#[test]
fn a_role_is_not_its_profile_nor_a_word_to_replace() {
    assert_eq!(rules(&[("role: blue-node", "role: blue-profile")], ""), ["unknown-role"]);
    assert_eq!(rules(&[("role: blue-node", "role: NODE_ROLE")], ""), NONE);
}

#[test]
fn a_comment_maps_no_role() {
    let no_entry =
        ("principal_arn = aws_iam_role.node.arn", "principal_arn = \"arn:aws:iam::111122223333:role/admin\"");
    assert_eq!(rules(&[no_entry], "# We left aws-auth behind."), ["no-access-entry"]);
    assert_eq!(rules(&[no_entry], "resource \"kubernetes_config_map_v1_data\" \"aws_auth\" {}"), NONE);
}

#[test]
fn a_cluster_is_found_without_its_whole_name() {
    let blocked = ("= 443", "= 8443");
    let in_part = ("name = \"blue\"", "name = \"b${var.rest}\"");
    assert_eq!(
        rules(&[blocked, in_part, ("role: blue-node", "role: ${ROLE}")], "variable \"rest\" {}"),
        ["api-server-blocked"]
    );
    // No class has a discovery tag, so only the role ties them.
    assert_eq!(rules(&[blocked, ("karpenter.sh/discovery", "nodes")], ""), ["api-server-blocked"]);
}

#[test]
fn on_fargate_a_profile_must_select_the_controller() {
    let on_fargate = r#"
        resource "aws_eks_fargate_profile" "system" {
          selector {
            namespace = "NAMESPACE"
          }
        }
        resource "helm_release" "karpenter" {
          name       = "karpenter"
          namespace  = "karpenter"
          repository = "oci://public.ecr.aws/karpenter"
          chart      = "karpenter"
          version    = "1.8.2"
          values     = [yamlencode({ settings = { clusterName = "blue" } })]
        }
    "#;
    assert_eq!(rules(&[], &on_fargate.replace("NAMESPACE", "kube-system")), ["no-node-for-controller"]);
    assert_eq!(rules(&[], &on_fargate.replace("NAMESPACE", "karp*")), NONE);
}

#[test]
fn a_variable_for_further_tags_has_its_default() {
    let more_tags =
        ("tags       = { \"karpenter.sh/discovery\" = \"blue\" }", "tags = merge(var.tags, { Name = \"a\" })");
    assert_eq!(rules(&[more_tags], "variable \"tags\" {\n  default = {}\n}"), ["nothing-selected"]);
    assert_eq!(rules(&[more_tags], "variable \"tags\" {}"), NONE);
}

#[test]
fn the_network_is_the_repos_unless_its_ids_come_from_outside() {
    let untagged = (
        "tags       = { \"karpenter.sh/discovery\" = \"blue\" }",
        "count = length(data.aws_availability_zones.all.names)",
    );
    let given = |ids| rules(&[untagged, ("[aws_subnet.nodes.id]", ids)], "variable \"subnets\" {}");
    assert_eq!(given("aws_subnet.nodes[*].id"), ["nothing-selected"]);
    assert_eq!(given("var.subnets"), NONE);
    assert_eq!(given("data.aws_subnets.private.ids"), NONE);
}

#[test]
fn a_network_in_another_root_belongs_to_the_cluster_that_its_tags_name() {
    let network = |cluster: &str| {
        let subnet = format!(
            "resource \"aws_subnet\" \"a\" {{\n  tags = {{ \"kubernetes.io/cluster/{cluster}\" = \"shared\" }}\n}}"
        );
        let edits = [
            ("resource \"aws_subnet\"", "data \"aws_subnet\""),
            ("[aws_subnet.nodes.id]", "data.terraform_remote_state.network.outputs.subnets"),
        ];
        rules(&edits, &format!("# file: network/main.tf\n{subnet}"))
    };
    assert_eq!(network("blue"), ["nothing-selected"]);
    assert_eq!(network("green"), NONE);
}

#[test]
fn a_guide_may_have_the_reader_add_a_tag() {
    let untagged = ("tags       = { \"karpenter.sh/discovery\" = \"blue\" }", "");
    let guide =
        |key: &str| format!("# file: docs/setup.md\nFor Karpenter:\naws ec2 create-tags --tags Key={key},Value=blue");
    assert_eq!(rules(&[untagged], &guide("karpenter.sh/discovery")), NONE);
    assert_eq!(rules(&[untagged], &guide("team")), ["nothing-selected"]);
}

#[test]
fn a_node_group_must_let_in_dns_from_the_nodes() {
    let group = "resource \"aws_eks_node_group\" \"base\" {\n  cluster_name = \"blue\"\n}";
    assert_eq!(rules(&[], group), ["dns-blocked"]);
    assert_eq!(rules(&[("\"tcp\"", "\"-1\"")], group), NONE);
    assert_eq!(rules(&[], &group.replace("\n}", "\n  launch_template {\n    id = \"lt-1\"\n  }\n}")), NONE);
    let both = ("GroupSelectorTerms: [", "GroupSelectorTerms: [{tags: {\"aws:eks:cluster-name\": blue}}, ");
    assert_eq!(rules(&[both], group), NONE);
}

#[test]
fn aws_auth_admits_only_the_roles_that_it_lists() {
    let no_entry = [("principal_arn = aws_iam_role.node.arn", "principal_arn = \"arn:aws:iam::1:role/other\"")];
    let config_map = |roles: &str| {
        let start = "resource \"kubernetes_config_map_v1_data\" \"auth\" {\n  metadata {\n    name = \"aws-auth\"\n  }";
        format!("variable \"more\" {{}}\n{start}\n  data = {{ mapRoles = yamlencode({roles}) }}\n}}")
    };
    let module = |roles: &str| {
        let start = "module \"auth\" {\n  source = \"terraform-aws-modules/eks/aws//modules/aws-auth\"";
        format!("variable \"more\" {{}}\n{start}\n  aws_auth_roles = {roles}\n}}")
    };
    let other = r#"[{ rolearn = "arn:aws:iam::1:role/admin", username = "system:node:{{EC2PrivateDNSName}}" }]"#;
    for write in [&config_map as &dyn Fn(&str) -> String, &module] {
        assert_eq!(rules(&no_entry, &write(other)), ["no-access-entry"]);
        assert_eq!(rules(&no_entry, &write("[{ rolearn = aws_iam_role.node.arn }]")), NONE);
        assert_eq!(rules(&no_entry, &write("[{ rolearn = var.more }]")), NONE);
        assert_eq!(rules(&no_entry, &write(&format!("concat({other}, var.more)"))), NONE);
    }
}
