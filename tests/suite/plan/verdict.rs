//! A plan is never wrongly quiet: what is deployed, what was not followed, the gates, and upgrades.

use serde_json::{Value, json};

use crate::support::{Folder, checkout, example, faults};

pub(super) fn nodes(parts: &str) -> String {
    example::manifest(&format!("# NodePool spec\nlimits: {{cpu: 64}}\n{parts}"))
}

fn plan(folder: &Folder, args: &[&str]) -> (i32, Value) {
    let run = folder.run(&[&["diff", "-o", "json"], args].concat());
    (run.code, run.json())
}

/// The exit code under a gate, and the plan.
pub(super) fn gated(folder: &Folder, gate: &str) -> (i32, Value) {
    plan(folder, &["--base", "HEAD", gate])
}

/// Each change to a pool, as `action name replaces`.
pub(super) fn pools(plan: &Value) -> Vec<String> {
    let pools = plan["changes"].as_array().unwrap().iter().filter(|change| change["kind"] == "NodePool");
    pools.map(|it| ["action", "name", "replaces"].map(|key| it[key].as_str().unwrap()).join(" ")).collect()
}

pub(super) fn edit(folder: &Folder, name: &str, from: &str, to: &str) {
    let text = folder.read(name);
    assert!(text.contains(from), "{name} has no {from}");
    folder.write(name, text.replace(from, to));
}

pub(super) fn flux(prunes: bool, reference: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: flux-system, namespace: flux}}\n\
         spec: {{url: 'https://git.example.invalid/infra.git', ref: {{{reference}}}}}\n---\n\
         apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: capacity, namespace: flux}}\n\
         spec: {{path: ./capacity, prune: {prunes}, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
    )
}

pub(super) fn controller(version: &str, settings: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: karpenter}}\nspec:\n  \
         chart: {{spec: {{chart: karpenter, version: {version}, sourceRef: {{kind: HelmRepository, name: karpenter}}}}}}\n  \
         values: {{settings: {{clusterName: demo, interruptionQueue: demo, {settings}}}}}\n"
    )
}

#[test]
fn a_pool_that_loses_its_deployer_is_deleted_by_that_deployers_rule() {
    for (prunes, expected) in [(true, "delete default all"), (false, "delete default unknown")] {
        let folder = Folder::committed(&[
            ("clusters/eu/sync.yaml", &flux(prunes, "branch: main")),
            ("capacity/nodes.yaml", &nodes("")),
        ]);
        folder.shell("rm clusters/eu/sync.yaml");
        let (code, plan) = gated(&folder, "--fail-on-loss");
        assert_eq!((code, pools(&plan)), (1, vec![expected.to_owned()]));
    }
}

#[test]
fn an_entry_of_resources_deletes_or_creates_a_pool() {
    let both = nodes("");
    let (pool, class) = both.split_once("---\n").unwrap();
    let folder = Folder::committed(&[
        ("kustomization.yaml", "resources: [c.yaml, p.yaml]\n"),
        ("p.yaml", pool),
        ("c.yaml", class),
    ]);
    folder.write("kustomization.yaml", "resources: [c.yaml]\n");
    assert_eq!(pools(&gated(&folder, "--fail-on-loss").1), ["delete default all"]);
    folder.commit();
    folder.write("kustomization.yaml", "resources: [c.yaml, p.yaml]\n");
    assert_eq!(pools(&gated(&folder, "--fail-on-loss").1), ["create default none"]);
}

#[test]
fn a_pinned_cluster_changes_when_it_is_promoted_and_not_before() {
    let folder = Folder::committed(&[("capacity/nodes.yaml", &nodes(""))]);
    folder.write("clusters/eu/sync.yaml", flux(true, "tag: one"));
    folder.shell("git tag one && git add -A && git commit -qm pin");
    edit(&folder, "capacity/nodes.yaml", "role: node", "role: other");
    assert_eq!(gated(&folder, "--fail-on-replace").0, 0);
    folder.shell("git commit -qam role && git tag two");
    edit(&folder, "clusters/eu/sync.yaml", "tag: one", "tag: two");
    assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), ["update default all"]);
    edit(&folder, "clusters/eu/sync.yaml", "tag: two", "tag: unfetched");
    let (code, plan) = gated(&folder, "--fail-on-loss");
    assert_eq!((code, &plan["uncompared"][0]["file"]), (1, &json!("clusters/eu/sync.yaml")));
}

#[test]
fn a_program_counts_only_when_it_or_what_it_imports_changes() {
    let program =
        "local sizes = import 'sizes.libsonnet';\n{apiVersion: 'karpenter.sh/v1', kind: 'NodePool', spec: sizes}\n";
    let folder = Folder::committed(&[
        ("nodes.yaml", &nodes("")),
        ("pools.jsonnet", program),
        ("sizes.libsonnet", "{weight: 1}\n"),
    ]);
    edit(&folder, "nodes.yaml", "cpu: 64", "cpu: 96");
    edit(&folder, "pools.jsonnet", "local", "// A remark.\nlocal");
    assert_eq!(gated(&folder, "--fail-on-loss").0, 0);
    edit(&folder, "sizes.libsonnet", "1", "2");
    let (code, plan) = gated(&folder, "--fail-on-loss");
    assert_eq!((code, &plan["uncompared"][0]["file"]), (1, &json!("sizes.libsonnet")));
}

#[test]
fn an_unknown_value_may_change_when_what_it_is_made_from_does() {
    let code = "data \"aws_iam_role\" \"nodes\" { name = local.role }\nlocals {\n  role = \"blue\"\n  other = 1\n}\n\
                resource \"kubectl_manifest\" \"nodes\" {\n  \
                yaml_body = templatefile(\"${path.module}/nodes.tftpl\", { role = data.aws_iam_role.nodes.id })\n}\n";
    let class = nodes("# EC2NodeClass spec\nrole: ${role}").split_once("---\n").unwrap().1.to_owned();
    let folder = Folder::committed(&[("main.tf", code), ("nodes.tftpl", &class)]);
    edit(&folder, "main.tf", "other = 1", "other = 2");
    assert_eq!(gated(&folder, "--fail-on-replace").0, 0);
    edit(&folder, "main.tf", "blue", "green");
    assert_eq!(gated(&folder, "--fail-on-replace").0, 1);
}

#[test]
fn only_the_faults_that_a_change_brings_are_listed() {
    let folder = Folder::committed(&[("a/nodes.yaml", &nodes("stray: 1"))]);
    folder.shell("git mv a/nodes.yaml a/moved.yaml");
    edit(&folder, "a/moved.yaml", "cpu: 64", "cpu: 64, gpus: 1");
    let (code, plan) = gated(&folder, "--fail-on-loss");
    assert_eq!((code, faults(&plan)), (0, vec!["a/moved.yaml:6 warning nodepool/unknown-limit".to_owned()]));
    folder.write(".karp.yaml", "rules: {nodepool: 'off'}\n");
    assert_eq!(faults(&gated(&folder, "--fail-on-loss").1), [""; 0]);
}

#[test]
fn the_gate_on_loss_passes_new_nodes_and_fails_for_pods_that_lose_theirs() {
    let pod = "{nodeSelector: {tier: data}, containers: [{name: a, image: a}]}";
    let workload = |kind: &str| {
        format!(
            "apiVersion: apps/v1\nkind: {kind}\nmetadata: {{name: store}}\n\
             spec: {{selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {pod}}}}}\n"
        )
    };
    let chart =
        controller("1.0.0", "").replace("karpenter", "store").replace("settings:", "nodeSelector: {tier: data}, x:");
    for user in [workload("StatefulSet"), workload("DaemonSet"), chart] {
        let pools = nodes("# NodePool spec.template\nmetadata: {labels: {tier: data}}");
        let folder = Folder::committed(&[("nodes.yaml", &pools), ("user.yaml", &user)]);
        edit(&folder, "nodes.yaml", "role: node", "role: other");
        assert_eq!(["--fail-on-loss", "--fail-on-replace"].map(|gate| gated(&folder, gate).0), [0, 1], "{user}");
        edit(&folder, "nodes.yaml", "tier: data", "tier: storage");
        let (code, plan) = gated(&folder, "--fail-on-loss");
        assert!(code == 1 && faults(&plan).len() == 1 && faults(&plan)[0].ends_with("loses-last-pool"), "{plan}");
    }
}

#[test]
fn a_conversion_to_v1_replaces_no_node() {
    let old = std::fs::read_to_string(checkout("examples/old/nodes.yaml")).unwrap();
    let old = old.replace("      kubelet:\n        maxPods: 58\n", "");
    let folder = Folder::committed(&[("nodes.yaml", &old), (".karp.yaml", "karpenterVersion: '1.0'\n")]);
    folder.run(&["migrate", "--write"]).success();
    let (code, plan) = gated(&folder, "--fail-on-replace");
    assert_eq!((code, pools(&plan)), (0, vec!["update general none".to_owned()]));
}

#[test]
fn an_upgrade_has_the_steps_that_apply_each_at_its_line() {
    let policy = "resource \"aws_iam_policy\" \"karpenter\" {\n  policy = jsonencode({ Statement = [{\n    \
                  Action = [\"ec2:CreateFleet\", \"iam:List*\"]\n  }] })\n}\n";
    let files = [("nodes.yaml", nodes("")), ("release.yaml", controller("1.6.5", "")), ("iam.tf", policy.to_owned())];
    let folder = Folder::committed(&files.each_ref().map(|(name, text)| (*name, text.as_str())));
    let places = |plan: &Value| -> Vec<String> {
        let steps = plan["upgrades"][0]["steps"].as_array().unwrap().iter().filter(|step| step["line"].is_number());
        steps.map(|step| format!("{} {} {}", step["release"], step["file"], step["line"])).collect()
    };
    let (_, asked) = plan(&folder, &["--upgrade-karpenter", "1.13.1"]);
    assert_eq!(places(&asked), [r#""1.12" "iam.tf" 3"#]);
    assert_eq!(pools(&asked), ["update default unknown"]);
    folder.write("release.yaml", controller("1.13.1", "batchMaxDuration: 20s"));
    let (code, edited) = gated(&folder, "--fail-on-loss");
    assert_eq!((code, &edited["upgrades"]), (0, &asked["upgrades"]));
    assert_eq!(
        edited["surroundings"][0]["fields"],
        json!([{"path": "settings.batchMaxDuration", "from": null, "to": "20s"}])
    );
    assert!(folder.run(&["diff", "--base", "HEAD", "-o", "markdown"]).stdout.contains("ec2:DescribeInstanceStatus"));
}

#[test]
fn a_new_kubernetes_replaces_the_nodes_whose_image_follows_it() {
    let by_id = "# EC2NodeClass spec\namiFamily: AL2023\namiSelectorTerms: [{id: ami-0123456789abcdef0}]";
    for (class, expected) in [("", &["update default all"][..]), (by_id, &[])] {
        let folder = Folder::committed(&[("nodes.yaml", &nodes(class)), (".karp.yaml", "kubernetesVersion: '1.32'\n")]);
        assert_eq!(pools(&plan(&folder, &["--upgrade-kubernetes", "1.33"]).1), expected);
        edit(&folder, ".karp.yaml", "1.32", "1.33");
        assert_eq!(pools(&gated(&folder, "--fail-on-loss").1), expected);
    }
    let unknown = Folder::new(&[("nodes.yaml", &nodes(""))]).run(&["diff", "--upgrade-kubernetes", "1.33"]);
    assert!(unknown.code == 2 && unknown.stderr.contains("--kubernetes-version"), "{unknown:?}");
}

#[test]
fn surroundings_are_the_role_and_the_groups_that_a_class_uses() {
    let class = "# EC2NodeClass spec\nrole: nodes\nsecurityGroupSelectorTerms: [{tags: {for: nodes}}]";
    let stack = r#"
resource "aws_iam_role" "nodes" { name = "nodes" }
resource "aws_iam_role_policy_attachment" "cni" {
  role       = aws_iam_role.nodes.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"
}
resource "aws_security_group" "nodes" { tags = { "for" = "nodes" } }
resource "aws_security_group" "mail" {
  ingress { cidr_blocks = ["10.0.0.0/8"] }
}
resource "aws_vpc_security_group_egress_rule" "out" {
  security_group_id = aws_security_group.nodes.id
  cidr_ipv4         = "10.0.0.0/8"
}
resource "kubectl_manifest" "karpenter" { yaml_body = file("nodes.yaml") }
"#;
    let folder = Folder::committed(&[("nodes.yaml", &nodes(class)), ("main.tf", stack)]);
    folder.write("main.tf", stack.replace("10.0.0.0/8", "10.1.0.0/16").replace("_CNI_", "_Other_"));
    let (code, plan) = gated(&folder, "--fail-on-loss");
    let names: Vec<_> =
        plan["surroundings"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect();
    assert_eq!((code, &names[..]), (0, &["nodes", "aws_security_group.nodes"][..]));
    assert_eq!(plan["surroundings"][1]["fields"][0]["to"], "10.1.0.0/16");
}

#[test]
fn a_class_without_pools_may_be_that_of_another_scopes() {
    let manifests = nodes("");
    let documents = |kind: &str| manifests.split("---\n").find(|it| it.contains(&format!("\nkind: {kind}\n"))).unwrap();
    let config = "scopes: [{name: infra, paths: [infra]}, {name: apps, paths: [apps]}]\n";
    let files = [
        ("infra/class.yaml", documents("EC2NodeClass")),
        ("apps/pool.yaml", documents("NodePool")),
        (".karp.yaml", config),
    ];
    let folder = Folder::committed(&files);
    edit(&folder, "infra/class.yaml", "role: node", "role: other");
    edit(&folder, "apps/pool.yaml", "cpu: 64", "cpu: 65");
    assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), ["update default unknown"]);
}

#[test]
fn a_file_that_git_tracks_and_ignores_is_on_both_sides() {
    let folder = Folder::committed(&[("nodes.yaml", &nodes(""))]);
    folder.write(".gitignore", "*.yaml\n");
    folder.shell("git add .gitignore && git -c user.name=test -c user.email=test@example.com commit -qm ignore");
    assert_eq!(plan(&folder, &["--base", "HEAD"]).1["changes"], json!([]));
}

#[test]
fn a_requirement_whose_key_is_unknown_may_replace_nodes() {
    let requirement =
        "# NodePool spec.template.spec\nrequirements: [{key: '${DOMAIN}/size', operator: In, values: [large]}]";
    let folder = Folder::committed(&[("nodes.yaml", &nodes(requirement))]);
    edit(&folder, "nodes.yaml", "large", "small");
    assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), ["update default unknown"]);
}

#[test]
fn a_controller_that_goes_with_its_module_is_a_change() {
    let release = r#"resource "helm_release" "karpenter" {
  repository = "oci://public.ecr.aws/karpenter"
  chart      = "karpenter"
  values     = [yamlencode({ settings = { clusterName = "demo" } })]
}"#;
    let folder = Folder::committed(&[("infra/main.tf", release), ("README.md", "")]);
    folder.shell("rm -r infra");
    assert_eq!(gated(&folder, "--fail-on-loss").1["surroundings"][0]["kind"], "Controller");
}
