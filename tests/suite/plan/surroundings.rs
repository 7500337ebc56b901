//! Plans for the controller, the cloud around it, and the versions of both.

use serde_json::{Value, json};

use super::unread::told;
use super::verdict::{controller, edit, flux, gated, nodes, pools};
use crate::support::Folder;

/// Each change to the surroundings, as `action kind name`.
fn around(plan: &Value) -> Vec<String> {
    let all = plan["surroundings"].as_array().unwrap().iter();
    all.map(|it| ["action", "kind", "name"].map(|key| it[key].as_str().unwrap()).join(" ")).collect()
}

fn kustomization(name: &str) -> String {
    flux(true, "").split_once("---\n").unwrap().1.replace("capacity", name)
}

const MODULE: &str = r#"
module "karpenter" {
  source       = "terraform-aws-modules/eks/aws//modules/karpenter"
  version      = "21.6.1"
  cluster_name = "demo"
  node_iam_role_name            = "node"
  node_iam_role_use_name_prefix = false
  node_iam_role_additional_policies = { images = aws_iam_policy.images.arn }
}
resource "aws_iam_policy" "images" {
  name = "images"
  policy = jsonencode({ Statement = [{
    Effect = "Allow", Action = "ecr:CreateRepository", Resource = "*"
    Condition = { StringEquals = { "aws:RequestedRegion" = "eu-west-1" } }
  }] })
}
resource "kubectl_manifest" "nodes" { yaml_body = file("nodes.yaml") }
"#;

#[test]
fn the_policies_that_the_module_gives_the_nodes_are_compared_with_their_conditions() {
    let folder = Folder::committed(&[("main.tf", MODULE), ("nodes.yaml", &nodes(""))]);
    edit(&folder, "main.tf", "eu-west-1", "eu-west-2");
    let plan = gated(&folder, "--fail-on-loss").1;
    assert_eq!(around(&plan), ["update IAMRole node"]);
    assert_eq!(plan["surroundings"][0]["fields"][0]["to"], json!(["* if aws:RequestedRegion StringEquals eu-west-2"]));
}

#[test]
fn a_block_that_is_named_for_karpenter_is_compared_as_written() {
    let folder = Folder::committed(&[("main.tf", MODULE), ("nodes.yaml", &nodes(""))]);
    edit(&folder, "main.tf", "  cluster_name =", "  # Ours.\n  cluster_name    =");
    assert_eq!(told(&folder), "No changes against HEAD.");
    edit(&folder, "main.tf", "21.6.1", "21.6.2");
    folder.write(
        "events.tf",
        "resource \"aws_cloudwatch_event_rule\" \"karpenter\" {}\nresource \"aws_s3_bucket\" \"logs\" {}\n",
    );
    let (code, plan) = gated(&folder, "--fail-on-replace");
    assert_eq!(
        around(&plan),
        ["create Terraform aws_cloudwatch_event_rule.karpenter", "update Terraform module.karpenter"]
    );
    assert_eq!(
        (code, &plan["surroundings"][1]["fields"]),
        (0, &json!([{"path": "version", "from": "21.6.1", "to": "21.6.2"}]))
    );
}

#[test]
fn a_controller_comes_goes_and_moves() {
    let folder = Folder::committed(&[("clusters/eu/nodes.yaml", &nodes(""))]);
    folder.write("clusters/us/release.yaml", controller("1.6.1", ""));
    assert_eq!(around(&gated(&folder, "--fail-on-loss").1), ["create Controller karpenter"]);
    folder.commit();
    folder.shell("rm -r clusters/us");
    folder.write("clusters/eu/release.yaml", controller("1.6.2", ""));
    let plan = gated(&folder, "--fail-on-loss").1;
    assert_eq!((around(&plan), &plan["upgrades"][0]["to"]), (vec![], &json!("1.6.2")));
    folder.commit();
    folder.shell("rm clusters/eu/release.yaml");
    let (code, plan) = gated(&folder, "--fail-on-loss");
    assert_eq!((code, around(&plan)), (1, vec!["delete Controller karpenter".to_owned()]));
}

#[test]
fn a_value_that_the_chart_does_not_read_is_no_setting_of_the_controller() {
    let folder = Folder::committed(&[("release.yaml", &controller("1.6.1", "")), ("nodes.yaml", &nodes(""))]);
    edit(&folder, "release.yaml", "values: {", "values: {team: web, replicas: 3, ");
    let plan = gated(&folder, "--fail-on-loss").1;
    assert_eq!(plan["surroundings"][0]["fields"], json!([{"path": "replicas", "from": null, "to": 3}]));
}

#[test]
fn a_release_finds_its_source_through_any_deployer_in_its_clusters_folder() {
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: karpenter}\n\
                  spec: {url: 'oci://public.ecr.aws/karpenter/karpenter', ref: {tag: 1.6.1}}\n";
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: karpenter}\n\
                   spec: {chartRef: {kind: OCIRepository, name: karpenter}}\n";
    let folder = Folder::committed(&[
        ("clusters/eu/flux/sources.yaml", &kustomization("sources")),
        ("clusters/eu/infra/capacity.yaml", &kustomization("capacity")),
        ("sources/karpenter.yaml", source),
        ("capacity/release.yaml", release),
        ("capacity/nodes.yaml", &nodes("")),
    ]);
    edit(&folder, "sources/karpenter.yaml", "1.6.1", "1.7.0");
    assert_eq!(gated(&folder, "--fail-on-loss").1["upgrades"][0]["to"], "1.7.0");
}

#[test]
fn what_a_pinned_kustomization_deploys_is_pinned_with_it() {
    let inner = kustomization("pools").replace("prune:", "postBuild: {substitute: {role: blue}}, prune:");
    let folder = Folder::committed(&[
        ("capacity/release.yaml", &controller("1.6.1", "")),
        ("capacity/pools.yaml", &inner),
        ("pools/nodes.yaml", &nodes("").replace("role: node", "role: ${role}")),
    ]);
    folder.write("clusters/eu/sync.yaml", flux(true, "tag: one"));
    folder.shell("git tag one && git add -A && git commit -qm pin");
    edit(&folder, "capacity/release.yaml", "1.6.1", "1.7.0");
    edit(&folder, "capacity/pools.yaml", "blue", "green");
    assert_eq!(told(&folder), "No changes against HEAD.");
    folder.shell("git commit -qam both && git tag two");
    edit(&folder, "clusters/eu/sync.yaml", "tag: one", "tag: two");
    let plan = gated(&folder, "--fail-on-replace").1;
    assert_eq!((pools(&plan), &plan["upgrades"][0]["to"]), (vec!["update default all".to_owned()], &json!("1.7.0")));
}

#[test]
fn a_version_for_a_cluster_that_is_not_told_may_be_that_of_any_pool() {
    let settings = "cluster_version = \"1.32\"\nkarpenter_version = \"1.6.1\"\n";
    let folder = Folder::committed(&[("clusters/eu/nodes.yaml", &nodes("")), ("infra/globals.hcl", settings)]);
    edit(&folder, "infra/globals.hcl", "1.32", "1.33");
    let (code, plan) = gated(&folder, "--fail-on-loss");
    assert_eq!((code, pools(&plan)), (0, vec!["update default unknown".to_owned()]));
    edit(&folder, "infra/globals.hcl", "1.6.1", "1.7.0");
    assert_eq!(gated(&folder, "--fail-on-loss").1["uncompared"][0]["file"], "infra/globals.hcl");
}

#[test]
fn an_upgrade_in_a_scope_without_pools_may_reach_those_without_a_controller() {
    let config = "scopes: [{name: infra, paths: [infra]}, {name: apps, paths: [apps]}]\n";
    let files =
        [("infra/release.yaml", &*controller("1.11.0", "")), ("apps/nodes.yaml", &nodes("")), (".karp.yaml", config)];
    let folder = Folder::committed(&files);
    edit(&folder, "infra/release.yaml", "1.11.0", "1.12.0");
    assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), ["update default unknown"]);
}

#[test]
fn a_tag_that_changes_what_a_class_selects_may_replace_nodes() {
    let class = "# EC2NodeClass spec\nsecurityGroupSelectorTerms: [{tags: {for: nodes}}]\nsubnetSelectorTerms: [{tags: {for: nodes}}]";
    let tagged = |kind: &str, name: &str, tag: &str| {
        format!("resource \"{kind}\" \"{name}\" {{ tags = {{ \"for\" = \"{tag}\" }} }}\n")
    };
    let start = "resource \"kubectl_manifest\" \"karpenter\" { yaml_body = file(\"nodes.yaml\") }\n".to_owned()
        + &tagged("aws_security_group", "first", "nodes")
        + &tagged("aws_subnet", "first", "nodes");
    for (kind, from, to, may_replace) in [
        ("aws_security_group", "mail", "nodes", true),
        ("aws_subnet", "nodes", "mail", true),
        ("aws_subnet", "mail", "nodes", false),
    ] {
        let code = |tag| start.clone() + &tagged(kind, "second", tag);
        let folder = Folder::committed(&[("nodes.yaml", &nodes(class)), ("main.tf", &code(from))]);
        folder.write("main.tf", code(to));
        let plan = gated(&folder, "--fail-on-replace").1;
        assert_eq!(pools(&plan), Vec::from_iter(may_replace.then_some("update default unknown")), "{kind} {to}");
    }
}
