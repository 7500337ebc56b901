//! Plans for what is refused, switched off, unknown or unreadable.

use serde_json::json;

use super::verdict::{controller, edit, gated, nodes, pools};
use crate::support::Folder;

/// The plan as a terminal shows it, on one line.
pub(super) fn told(folder: &Folder) -> String {
    folder.run(&["diff", "--base", "HEAD"]).stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn documents(manifests: &str) -> (&str, &str) {
    manifests.split_once("---\n").unwrap()
}

/// A `kubectl_manifest` with one more argument.
fn resource(name: &str, argument: &str, manifest: &str) -> String {
    format!("resource \"kubectl_manifest\" \"{name}\" {{\n{argument}\nyaml_body = <<YAML\n{manifest}YAML\n}}\n")
}

fn chart(template: &str, values: &str) -> Folder {
    Folder::committed(&[
        ("nodes/Chart.yaml", "apiVersion: v2\nname: nodes\nversion: 1.0.0\n"),
        ("nodes/values.yaml", values),
        ("nodes/templates/nodes.yaml", template),
    ])
}

#[test]
fn a_field_that_moves_to_where_the_server_takes_it_replaces_nodes() {
    let folder = Folder::committed(&[("nodes.yaml", &nodes("expireAfter: Never"))]);
    folder.write("nodes.yaml", nodes("# NodePool spec.template.spec\nexpireAfter: Never"));
    assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), ["update default all"]);
    assert!(told(&folder).contains("It mends the object NodePool/default"), "{}", told(&folder));
    folder.commit();
    folder.write("nodes.yaml", nodes("# NodePool spec.template.spec\nexpireAfter: Never\nlimits: {cpu: 1}"));
    assert_eq!(gated(&folder, "--fail-on-replace").1["changes"], json!([]));
}

#[test]
fn an_edit_shows_in_an_object_of_a_version_that_is_not_served() {
    let old = nodes("").replace("/v1\n", "/v1beta1\n");
    let folder = Folder::committed(&[("nodes.yaml", &old), (".karp.yaml", "karpenterVersion: '1.6'\n")]);
    edit(&folder, "nodes.yaml", "role: node", "role: other");
    assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), ["update default all"]);
}

#[test]
fn only_an_edited_requirement_that_is_unknown_is_in_doubt() {
    let requirements = "# NodePool spec.template.spec\nrequirements:\n\
                        - {key: '${DOMAIN}/size', operator: Exists}\n\
                        - {key: topology.kubernetes.io/zone, operator: In, values: ['${ZONE}']}\n\
                        - {key: kubernetes.io/arch, operator: In, values: [amd64]}";
    let folder = Folder::committed(&[("nodes.yaml", &nodes(requirements))]);
    edit(&folder, "nodes.yaml", "amd64", "amd64, arm64");
    assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), ["update default none"]);
    edit(&folder, "nodes.yaml", "ZONE", "OTHER_ZONE");
    assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), ["update default unknown"]);
}

#[test]
fn terraform_that_is_switched_off_is_planned_as_it_would_be_once_on() {
    let (manifests, switch) = (nodes(""), "count = var.on ? 1 : 0");
    let (pool, class) = documents(&manifests);
    let unused = resource("more", "for_each = var.more", &pool.replacen("name: default", "name: ${each.key}", 1));
    let code = [resource("pool", switch, pool), resource("class", switch, class), unused].concat();
    let folder = Folder::committed(&[
        ("main.tf", &format!("variable \"on\" {{}}\nvariable \"more\" {{}}\n{code}")),
        ("terraform.tfvars", "on = false\nmore = {}\n"),
    ]);
    edit(&folder, "main.tf", "role: node", "role: other");
    let (code, plan) = gated(&folder, "--fail-on-replace");
    assert_eq!((code, &plan["changes"], &plan["uncompared"]), (1, &json!([]), &json!([])));
    assert_eq!(pools(&plan["switchedOn"]), ["update default all"]);
    assert_eq!(gated(&folder, "--fail-on-loss").0, 0);
    assert!(told(&folder).starts_with("It changes only what the repo leaves switched off."), "{}", told(&folder));
    // No switch gives a loop over nothing an instance.
    edit(&folder, "main.tf", "${each.key}", "x-${each.key}");
    assert_eq!(gated(&folder, "--fail-on-loss").1["uncompared"][0]["file"], "main.tf");
}

#[test]
fn a_template_that_is_switched_off_is_planned_as_it_would_be_once_on() {
    let manifests = nodes("").replace("role: node", "role: {{ if .Values.isOld }}old{{ else }}node{{ end }}");
    let folder =
        chart(&format!("{{{{ if .Values.enabled }}}}\n{manifests}{{{{ end }}}}\n"), "enabled: false\nisOld: false\n");
    edit(&folder, "nodes/templates/nodes.yaml", "}}old", "}}older");
    assert!(told(&folder).starts_with("No changes against HEAD with the repo's values."), "{}", told(&folder));
    edit(&folder, "nodes/templates/nodes.yaml", "}}node", "}}other");
    let (code, plan) = gated(&folder, "--fail-on-replace");
    assert_eq!((code, pools(&plan["switchedOn"])), (1, vec!["update default all".to_owned()]));
}

#[test]
fn a_part_that_cannot_be_read_is_no_news_until_the_change_touches_it() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: karpenter}\nspec:\n  \
                       source: {repoURL: 'https://git.example.invalid/other.git', path: chart, targetRevision: v1}\n  \
                       destination: {server: 'https://kubernetes.default.svc'}\n";
    let folder = Folder::committed(&[("nodes.yaml", &nodes("")), ("app.yaml", application)]);
    assert!(told(&folder).starts_with("No changes against HEAD. `lint` lists 1 part"), "{}", told(&folder));
    edit(&folder, "nodes.yaml", "cpu: 64", "cpu: 96");
    assert!(told(&folder).starts_with("It replaces no node. Against"), "{}", told(&folder));
    let (code, plan) = gated(&folder, "--fail-on-replace");
    assert_eq!((code, &plan["skipped"][0]["file"]), (0, &json!("app.yaml")));
    edit(&folder, "app.yaml", "v1}", "v2}");
    assert!(told(&folder).starts_with("It may replace nodes."), "{}", told(&folder));
}

#[test]
fn a_name_that_is_not_known_shows_no_marker_and_may_stay_the_same() {
    let manifests = nodes("");
    let pool = documents(&manifests).0.replacen("name: default", "name: ${lower(data.external.a.result.name)}", 1);
    let folder = Folder::committed(&[("main.tf", &resource("pool", "", &pool))]);
    edit(&folder, "main.tf", "external.a", "external.b");
    let plan = gated(&folder, "--fail-on-loss").1;
    let mut changes = pools(&plan);
    changes.sort();
    assert_eq!(changes, ["create (unknown) none", "delete (unknown) unknown"]);
    assert!(!told(&folder).contains("${"), "{}", told(&folder));
}

#[test]
fn what_terraform_forgets_is_not_deleted() {
    let manifests = nodes("");
    let (pool, class) = documents(&manifests);
    let folder = Folder::committed(&[("main.tf", &(resource("pool", "", pool) + &resource("class", "", class)))]);
    for (destroys, expected) in [(false, 0), (true, 1)] {
        let removed =
            format!("removed {{\n  from = kubectl_manifest.pool\n  lifecycle {{ destroy = {destroys} }}\n}}\n");
        folder.write("main.tf", removed + &resource("class", "", class));
        assert_eq!(gated(&folder, "--fail-on-loss").0, expected);
        assert_eq!(told(&folder).contains("Terraform lets go of NodePool/default"), !destroys);
    }
}

#[test]
fn a_module_that_moves_to_another_folder_is_no_change() {
    let class = documents(&nodes("")).1.replace("role: node", "role: ${var.role}");
    let code = format!("variable \"role\" {{}}\n{}", resource("class", "", &class));
    let folder = Folder::committed(&[("infra/main.tf", &code)]);
    folder.shell("mkdir aws && git mv infra aws/infra");
    assert_eq!(told(&folder), "No changes against HEAD.");
}

#[test]
fn a_line_break_at_the_end_of_user_data_is_named() {
    let class = "# EC2NodeClass spec\nuserData: \"#!/bin/bash\\necho a\"";
    let folder = Folder::committed(&[("nodes.yaml", &nodes(class))]);
    folder.write("nodes.yaml", nodes(&class.replace("echo a", "echo a\\n")));
    assert!(told(&folder).contains("spec.userData: gains a line break at its end"), "{}", told(&folder));
}

/// The files that a plan could not follow.
fn unfollowed(folder: &Folder) -> Vec<String> {
    let plan = gated(folder, "--fail-on-loss").1;
    plan["uncompared"].as_array().unwrap().iter().map(|it| it["file"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_module_from_elsewhere_that_is_named_for_karpenter_may_make_pools() {
    let module = "module \"nodes\" {\n  source = \"git.example.invalid/karpenter?ref=1\"\n  size = var.size\n}\n";
    let roles = "module \"karpenter\" {\n  source = \"git.example.invalid/iam-role?ref=1\"\n}\n";
    let files = [("nodes.tf", module), ("roles.tf", roles), ("terraform.tfvars", "size = 1\nother = 1\n")];
    for (name, from, to, is_listed) in [
        ("nodes.tf", "ref=1", "ref=2", true),
        ("nodes.tf", module, "", true),
        ("nodes.tf", "  size", "  depends_on = [a.b]\n  size", false),
        ("roles.tf", "ref=1", "ref=2", false),
        ("terraform.tfvars", "size = 1", "size = 2", true),
        ("terraform.tfvars", "other = 1", "other = 2", false),
    ] {
        let folder = Folder::committed(&files);
        edit(&folder, name, from, to);
        assert_eq!(unfollowed(&folder), Vec::from_iter(is_listed.then_some(name)), "{from}");
    }
}

#[test]
fn a_chart_from_elsewhere_that_wraps_karpenter_may_make_pools() {
    let release = controller("3.0.0", "").replace("{settings: {", "{karpenter: {replicas: 1}, size: small, x: {");
    let folder = Folder::committed(&[("release.yaml", &release)]);
    edit(&folder, "release.yaml", "replicas: 1", "replicas: 2");
    let (code, plan) = gated(&folder, "--fail-on-replace");
    assert_eq!((code, &plan["surroundings"][0]["fields"][0]["path"]), (0, &json!("karpenter.replicas")));
    for (from, to) in [("small", "large"), ("3.0.0", "3.1.0")] {
        folder.write("release.yaml", release.replace(from, to));
        assert_eq!(unfollowed(&folder), ["release.yaml"]);
    }
}

#[test]
fn what_only_a_script_reads_is_not_passed_over() {
    let script =
        "helm upgrade karpenter oci://public.ecr.aws/karpenter/karpenter --values values.yaml --set replicas=1\n";
    let generator =
        "# deploy.sh runs this.\nprint({'apiVersion': 'karpenter.sh/v1', 'kind': 'NodePool'}, open('sizes.yaml'))\n";
    let files = [
        ("karpenter/deploy.sh", script),
        ("karpenter/values.yaml", "settings: {batchMaxDuration: 1s}\n"),
        ("karpenter/dashboard.json", "{\"panels\": [\"instances\", 1]}\n"),
        ("nodepools/large.yaml", "instance: m5.1\n"),
        ("build/generate.py", generator),
        ("build/deploy.sh", "echo 1\n"),
        ("build/sizes.yaml", "cpu: 1\n"),
        ("logging/deploy.sh", "echo 1\n"),
        ("tests/conftest.py", &format!("{generator}x = 1\n")),
    ];
    let folder = Folder::committed(&files);
    for (name, text) in files.iter().filter(|(name, _)| *name != "build/generate.py") {
        let at = text.rfind('1').unwrap();
        folder.write(name, format!("{}2{}", &text[..at], &text[at + 1..]));
    }
    assert_eq!(
        unfollowed(&folder),
        ["build/deploy.sh", "build/sizes.yaml", "karpenter/deploy.sh", "nodepools/large.yaml"]
    );
    assert!(told(&folder).contains("settings.batchMaxDuration: 1s -> 2s"), "{}", told(&folder));
}

#[test]
fn a_fault_that_several_pools_share_is_not_new_when_the_first_of_them_goes() {
    let manifests = nodes("stray: 1");
    let (pool, class) = documents(&manifests);
    let pool = pool.replacen("name: default", "name: {{ . }}", 1);
    let folder =
        chart(&format!("{{{{ range .Values.pools }}}}\n{pool}---\n{{{{ end }}}}\n{class}"), "pools: [a, b, c]\n");
    edit(&folder, "nodes/values.yaml", "a, ", "");
    assert_eq!(gated(&folder, "--fail-on-replace").1["findings"], json!([]));
}

#[test]
fn an_unknown_value_changes_only_with_what_it_is_made_from() {
    let root = "module \"nodes\" {\n  source = \"./nodes\"\n  team = \"web\"\n  size = 1\n}\nvariable \"site\" {}\n";
    let module = "variable \"team\" {}\nvariable \"size\" {}\ndata \"external\" \"owner\" {\n  query = { team = var.team }\n}\n\
                  module \"karpenter\" {\n  source = \"terraform-aws-modules/eks/aws//modules/karpenter\"\n  \
                  cluster_name = \"demo\"\n  node_iam_role_path = \"/a/\"\n  queue_name = \"queue\"\n}\n";
    let class = nodes(
        "# EC2NodeClass spec\nrole: ${module.karpenter.node_iam_role_name}\ntags: {owner: '${data.external.owner.id}'}",
    );
    let module = format!("{module}{}", resource("class", "", documents(&class).1));
    for (name, from, to, is_listed) in [
        ("main.tf", "web", "api", true),
        ("main.tf", "size = 1", "size = 2", false),
        ("nodes/main.tf", "team = var", "group = var", true),
        ("nodes/main.tf", "  query = { team =", "  #lint:ignore\n  query    = { team =", false),
        ("nodes/main.tf", "/a/", "/b/", true),
        ("nodes/main.tf", "\"queue\"", "\"other\"", false),
    ] {
        let folder = Folder::committed(&[("main.tf", root), ("nodes/main.tf", &module)]);
        edit(&folder, name, from, to);
        assert_eq!(unfollowed(&folder), Vec::from_iter(is_listed.then_some(name)), "{from}");
    }
}

#[test]
fn a_change_to_the_input_of_a_skipped_block_is_not_followed() {
    let block = "resource \"kubectl_manifest\" \"nodepool\" {\n  yaml_body = data.http.pool.response_body\n}\n";
    let folder = Folder::committed(&[
        ("main.tf", block),
        ("data.tf", "data \"http\" \"pool\" { url = \"a\" }\nlocals { b = 1 }\n"),
    ]);
    edit(&folder, "data.tf", "b = 1", "b = 2");
    assert_eq!(gated(&folder, "--fail-on-replace").0, 0);
    edit(&folder, "data.tf", "\"a\"", "\"b\"");
    assert_eq!(unfollowed(&folder), ["data.tf"]);
}

#[test]
fn a_patch_for_another_kind_leaves_the_pools_of_an_unknown_source_alone() {
    let deployer = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: backup}\nspec:\n  \
                    path: ./deploy\n  sourceRef: {kind: GitRepository, name: backup}\n  \
                    patches: [{target: {kind: Role}, patch: one}]\n";
    for (from, to, is_listed) in [
        ("one", "two", false),
        ("Role", "NodePool", true),
        ("kind: Role", "name: a", true),
        ("./deploy", "./all", true),
    ] {
        let folder = Folder::committed(&[("nodes.yaml", &nodes("")), ("backup.yaml", deployer)]);
        edit(&folder, "backup.yaml", from, to);
        assert_eq!(unfollowed(&folder), Vec::from_iter(is_listed.then_some("backup.yaml")), "{to}");
    }
}

#[test]
fn an_environment_that_helmfile_cannot_run_hides_no_change() {
    let helmfile =
        "environments:\n  prod: {}\n  old: {values: [old.yaml]}\n---\nreleases: [{name: nodes, chart: ./nodes}]\n";
    for (ignored, is_listed) in [("*.log", false), ("old.yaml", true)] {
        let folder = chart(&nodes(""), "{}");
        folder.write("helmfile.yaml", helmfile);
        folder.write(".gitignore", ignored);
        folder.commit();
        edit(&folder, "helmfile.yaml", "name: nodes,", "name: nodes, wait: true,");
        assert_eq!(unfollowed(&folder), Vec::from_iter(is_listed.then_some("helmfile.yaml")), "{ignored}");
    }
}

#[test]
fn the_end_of_a_branch_around_a_whole_object_adds_nothing_to_it() {
    let template = format!("{{{{ if .Values.enabled }}}}\n{}\n{{{{ end }}}}\n", nodes(""));
    let folder = chart(&template, "enabled: true\n");
    edit(&folder, "nodes/templates/nodes.yaml", "  role: node\n", "  role: node\n  detailedMonitoring: true\n");
    assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), ["update default all"]);
}

#[test]
fn an_edit_shows_in_either_definition_of_an_object_that_has_two() {
    let manifests = nodes("");
    let (pool, class) = documents(&manifests);
    let edited = class.replace("role: node", "role: other");
    for (first, second, expected) in [
        (class, &*edited, &["update default all"][..]),
        (&*edited, class, &["update default all"]),
        (class, class, &[]),
    ] {
        let folder = chart(&[pool, class, class].join("---\n"), "{}");
        folder.write("nodes/templates/nodes.yaml", [pool, first, second].join("---\n"));
        assert_eq!(pools(&gated(&folder, "--fail-on-replace").1), expected);
    }
}
