//! The plan as its reviewer reads it, and the overview of `explain`.

mod blockers;
mod cost;
mod forecast;
mod surroundings;
mod unread;
mod verdict;

use serde_json::Value;

use crate::support::{Folder, checkout, example};

/// A Deployment with more lines of its pod's spec, which are separated by `; `.
fn deployment(name: &str, replicas: u32, cpu: &str, more: &str) -> String {
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}, namespace: shop}}\nspec:\n  \
         replicas: {replicas}\n  selector: {{matchLabels: {{app: {name}}}}}\n  template:\n    \
         metadata: {{labels: {{app: {name}}}}}\n    spec:\n      \
         containers: [{{name: app, image: app, resources: {{requests: {{cpu: '{cpu}', memory: 1Gi}}}}}}]\n      {}\n",
        more.replace("; ", "\n      ")
    )
}

/// The pool `default`, of one type, with more lines of its spec and its nodes' spec, and its class.
fn pool_of(instance_type: &str, spec: &str, node: &str) -> String {
    example::manifest(&format!(
        "# NodePool spec\n{spec}\n# NodePool spec.template.spec\n{node}\n\
         requirements: [{{key: node.kubernetes.io/instance-type, operator: In, values: [{instance_type}]}}]"
    ))
}

const CLUSTERS: [&str; 5] = ["dev-east", "dev-west", "prod-east", "prod-north", "prod-west"];

/// The example of the manual, deployed to five clusters by an ApplicationSet.
fn fleet() -> Folder {
    let read = |path| std::fs::read_to_string(checkout(path)).unwrap();
    let elements = CLUSTERS.map(|name| format!("- cluster: {name}")).join("\n          ");
    let set = read("examples/fleet/argocd/nodes.yaml").replace("- cluster: dev\n          - cluster: prod", &elements);
    let folder = Folder::new(&[
        ("argocd/nodes.yaml", &set),
        ("base/nodes.yaml", &read("examples/plan/nodes.yaml")),
        ("base/workloads.yaml", &read("examples/plan/workloads.yaml")),
        ("base/kustomization.yaml", "resources: [nodes.yaml, workloads.yaml]\n"),
    ]);
    for name in CLUSTERS {
        folder.write(&format!("clusters/{name}/kustomization.yaml"), "resources: [../../base]\n");
    }
    folder.commit();
    folder
}

/// The comment, and then what a terminal shows.
fn both_forms(folder: &Folder) -> String {
    let run = folder.run(&["diff", "--base", "HEAD", "--report", "markdown=.git/plan.md"]);
    format!(
        "{}\n=== In a terminal, with exit code {} ===\n{}{}",
        folder.read(".git/plan.md"),
        run.code,
        run.stdout,
        run.stderr
    )
}

#[test]
fn each_kind_of_change_reads_well() {
    let folder = fleet();
    let edit = |from: &str, to: &str| format!("sed 's/{from}/{to}/' base/nodes.yaml > new && mv new base/nodes.yaml");
    let cut = "echo 'patches: [{target: {name: general}, patch: \"- {op: add, path: /spec/limits/cpu, value: 8}\"}]' \
               >> clusters/prod-west/kustomization.yaml";
    for (name, script) in [
        ("new_image", edit("v20250915", "v20251001")),
        ("other_architecture", edit("amd64", "arm64")),
        ("budget_raised", edit("nodes: 10%", "nodes: 50%")),
        ("pool_renamed", edit("name: general", "name: main")),
        ("class_renamed", edit("^  name: default", "  name: al2023")),
        ("class_misspelt", edit("name: default}", "name: defualt}")),
        ("limit_cut_in_one_cluster", cut.into()),
        ("file_broken", edit("cpu: 200", "cpu: [200")),
        (
            "cluster_retired",
            "rm -r clusters/prod-west; grep -v prod-west argocd/nodes.yaml > new; mv new argocd/nodes.yaml".into(),
        ),
        ("overlay_broken", "echo 'resources: [../../bsae]' > clusters/prod-west/kustomization.yaml".into()),
        ("overlay_deleted", "rm -r clusters/prod-west".into()),
    ] {
        folder.shell(&format!("git checkout -q . && {script}"));
        insta::assert_snapshot!(name, both_forms(&folder));
    }
}

/// Pull requests against a fleet of twelve clusters.
#[test]
fn the_reference_fleets_plans_are_as_reviewed() {
    let patches = std::fs::read_dir(checkout("testdata/fleet/changes")).unwrap();
    let folder = Folder::new(&[]);
    folder.shell(&format!("cp -R '{}/.' . && chmod -R u+w .", checkout("testdata/fleet/repo").display()));
    folder.commit();
    folder.shell("git remote add origin https://git.example.invalid/platform/fleet.git");
    for patch in patches.map(|entry| entry.unwrap().path()) {
        folder.shell(&format!("git checkout -q . && git clean -fdq && git apply '{}'", patch.display()));
        let name = format!("reference_{}", patch.file_stem().unwrap().display());
        insta::assert_snapshot!(name, folder.run(&["diff", "--base", "HEAD", "-o", "markdown"]).stdout);
    }
}

#[test]
fn the_json_of_a_plan_and_the_forms_of_explain() {
    let folder = fleet();
    let printed = |args: &[&str]| folder.run(args).stdout;
    insta::assert_snapshot!("explain_overview", printed(&["explain"]));
    insta::assert_snapshot!("explain_pool", printed(&["explain", "--name", "NodePool/general"]));
    insta::assert_snapshot!(
        "explain_json",
        printed(&["explain", "--name", "web", "--scope", "dev-east", "-o", "json"])
    );
    insta::assert_snapshot!("scopes", printed(&["scopes", "--scope", "dev-*"]));
    insta::assert_snapshot!("scopes_json", printed(&["scopes", "--scope", "dev-east", "-o", "json"]));
    folder.write("base/nodes.yaml", folder.read("base/nodes.yaml").replace("amd64", "arm64"));
    insta::assert_snapshot!("diff_json", printed(&["diff", "--base", "HEAD", "--scope", "dev-east", "-o", "json"]));
}

#[test]
fn a_comment_fits_and_says_what_it_leaves_out() {
    let classes = |mark: &str| -> String {
        let class = |n| {
            let script = format!("\\necho {mark} step {n} of a script that is long").repeat(40);
            let both = example::manifest(&format!("# EC2NodeClass spec\nuserData: \"#!/bin/sh{script}\""));
            format!("---\n{}", both.split_once("---\n").unwrap().1.replace("name: default", &format!("name: c{n}")))
        };
        (0..40).map(class).collect()
    };
    let folder = Folder::committed(&[("classes.yaml", &classes("old"))]);
    folder.write("classes.yaml", classes("new"));
    let page = folder.run(&["diff", "--base", "HEAD", "-o", "markdown"]).stdout;
    assert!((50_000..65_000).contains(&page.len()), "{}", page.len());
    assert!(page.lines().last().unwrap().starts_with("Left out for length: "), "{page}");
    assert_eq!(page.matches("<details>").count(), page.matches("</details>").count());
    assert_eq!(page.lines().filter(|line| line.starts_with("```")).count() % 2, 0);
}

#[test]
fn names_stay_text_in_a_comment() {
    let name = "x|</details><b>@team #1 [a](https://example.com) *b*";
    let workloads = deployment("web", 1, "1", "").replacen("name: web", &format!("name: '{name}'"), 1);
    let folder = Folder::committed(&[("nodes.yaml", &pool_of("m5.large", "", "")), ("web.yaml", &workloads)]);
    folder.write("nodes.yaml", pool_of("m5.large", "", "").replacen("name: default", "name: other", 1));
    let run = folder.run(&["diff", "--base", "HEAD", "-o", "markdown", "--report", "json=plan.json"]);
    assert_eq!(serde_json::from_str::<Value>(&folder.read("plan.json")).unwrap()["workloads"][0]["name"], name);
    let line = run.stdout.lines().find(|line| line.contains("team")).unwrap();
    for markup in ["|", "<", "@", " #1", "[", "://", "*"] {
        assert!(!line.contains(markup), "{markup}: {line}");
    }
}
