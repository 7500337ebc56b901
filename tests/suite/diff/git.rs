//! `diff --base`.

use super::{GROUPS, MANIFESTS, edited, examples, outline};
use crate::support::{Folder, example, findings};

fn plan(folder: &Folder) -> String {
    outline(&folder.run(&["diff", "--base", "HEAD", "-o", "json"]).json())
}

#[test]
fn each_edit_replaces_what_karpenter_would() {
    let folder = Folder::committed(&[("karpenter/all.yaml", MANIFESTS)]);
    let pool = |replaces| format!("update NodePool/general {replaces}");
    let both = |replaces| format!("update EC2NodeClass/default {replaces}; {}", pool(replaces));
    let class_only = || "update EC2NodeClass/default none".to_owned();
    let added = |requirement| format!("requirements:\n        - {requirement}");
    for (from, to, expected) in [
        ("cpu: 1000", "cpu: 1k", String::new()),
        ("24h", "1440m", String::new()),
        ("[spot, on-demand]", "[on-demand, spot]", String::new()),
        ("cpu: 1000", "cpu: 10", pool("none")),
        ("team: a", "team: b", pool("none")),
        ("[m5, c5]", "[m5, c5, r5]", pool("none")),
        ("requirements:", &added("{key: kubernetes.io/arch, operator: In, values: [amd64]}"), pool("none")),
        ("requirements:", &added("{key: kubernetes.io/os, operator: In, values: [linux]}"), pool("none")),
        ("[m5, c5]", "[m5]", pool("some")),
        ("[spot, on-demand]", "[spot]", pool("some")),
        ("[m5, c5]", "[m6i]", pool("all")),
        ("requirements:", &added("{key: example.com/rack, operator: In, values: [a]}"), pool("all")),
        ("tier: web", "tier: api", pool("all")),
        ("      expireAfter: 24h\n", "", pool("all")),
        ("expireAfter: 24h", "expireAfter: 24h\n      startupTaints: []", pool("all")),
        ("role: node", "role: node\n  blockDeviceMappings: []", both("all")),
        ("echo one", "echo two", both("all")),
        ("v20250915", "v20251001", both("all")),
        ("v20250915", "latest", both("unknown")),
        ("sg-0a", "sg-0b", both("all")),
        ("tier: private", "tier: other", both("unknown")),
        ("{tier: private}}", "{tier: private}}, {id: subnet-0a}", class_only()),
        ("role: node", "role: node\n  amiFamily: AL2023", class_only()),
        ("role: node", "role: node\n  ipPrefixCount: 1", class_only()),
        ("name: general", "name: other", "delete NodePool/general all; create NodePool/other none".into()),
    ] {
        folder.write("karpenter/all.yaml", edited(MANIFESTS, from, to));
        assert_eq!(plan(&folder), expected, "{from} -> {to}");
    }
}

#[test]
fn a_bottlerocket_version_is_the_same_without_its_prefix() {
    let with_alias = |alias| edited(MANIFESTS.split("  userData").next().unwrap(), "al2023@v20250915", alias);
    let folder = Folder::committed(&[("all.yaml", &with_alias("bottlerocket@1.40.0"))]);
    folder.write("all.yaml", with_alias("bottlerocket@v1.40.0"));
    assert_eq!(plan(&folder), "update EC2NodeClass/default none");
}

#[test]
fn a_group_keeps_its_nodes_while_its_launch_template_stays() {
    let folder = Folder::committed(&[("groups.yaml", GROUPS)]);
    for (from, to, replaces) in [
        ("arch: arm64}", "arch: arm64, instancemgr.keikoproj.io/lock-upgrades: 'false'}", "none"),
        ("maxSize: 3", "maxSize: 5", "none"),
        ("keyPairName: k", "keyPairName: other", "all"),
    ] {
        folder.write("groups.yaml", edited(GROUPS, from, to));
        assert_eq!(plan(&folder), format!("update InstanceGroup/arm {replaces}"), "{to}");
    }
}

#[test]
fn the_gate_opens_for_changes_that_replace_nothing() {
    let folder = Folder::committed(&[("all.yaml", MANIFESTS)]);
    let codes =
        || [&[][..], &["--fail-on-replace"]].map(|gate| folder.run(&[&["diff", "--base", "HEAD"], gate].concat()).code);
    assert_eq!(codes(), [0, 0]);
    folder.write("all.yaml", edited(MANIFESTS, "cpu: 1000", "cpu: 500"));
    assert_eq!(codes(), [1, 0]);
    folder.write("all.yaml", edited(MANIFESTS, "24h", "12h"));
    assert_eq!(codes(), [1, 1]);
    let unknown = folder.run(&["diff", "--base", "nope"]);
    assert!(unknown.code == 2 && unknown.stderr.contains("`nope`"), "{unknown:?}");
}

#[test]
fn markdown_has_a_line_diff_and_no_secret_and_git_is_untouched() {
    let folder = Folder::committed(&[("all.yaml", MANIFESTS)]);
    folder.write("all.yaml", edited(MANIFESTS, "echo one", "echo ```"));
    let state = || (std::fs::read(folder.path().join(".git/index")).unwrap(), folder.read("all.yaml"));
    let before = state();
    let page = folder.run(&["diff", "--base", "HEAD", "-o", "markdown"]).stdout;
    assert!(page.contains("````diff\n") && page.contains("-     echo one\n+     echo ```\n"), "{page}");
    assert!(page.contains("API_TOKEN=<concealed 1>") && !page.contains("hunter2"), "{page}");
    assert_eq!(state(), before);
}

#[test]
fn clusters_are_compared_one_by_one_and_a_move_is_no_change() {
    let folder = Folder::committed(&[("clusters/dev/all.yaml", MANIFESTS), ("clusters/prod/all.yaml", MANIFESTS)]);
    folder.shell("git mv clusters/dev/all.yaml clusters/dev/karpenter.yaml");
    folder.write("clusters/prod/all.yaml", edited(MANIFESTS, "24h", "12h"));
    let json = folder.run(&["diff", "--base", "HEAD", "-o", "json"]).json();
    assert_eq!(outline(&json), "update NodePool/general all");
    assert!(json["changes"][0]["scope"].as_str().unwrap().contains("prod"));
}

#[test]
fn a_broken_file_deletes_nothing() {
    let folder = Folder::committed(&[("all.yaml", MANIFESTS)]);
    folder.write("all.yaml", edited(MANIFESTS, "{cpu: 1000}", "{cpu: [1000}"));
    let run = folder.run(&["diff", "--base", "HEAD", "-o", "json"]);
    assert!(run.code == 2 && run.json()["changes"][0].is_null(), "{run:?}");
}

#[test]
fn a_workload_that_loses_its_pool_and_the_lost_types_are_named() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: api}\nspec:\n  nodeSelector: {karpenter.k8s.aws/instance-family: c5}\n  containers: [{name: api, image: api}]\n";
    let folder = Folder::committed(&[("all.yaml", MANIFESTS), ("pod.yaml", pod)]);
    folder.write("all.yaml", edited(MANIFESTS, "[m5, c5]", "[m5]"));
    let json = folder.run(&["diff", "--base", "HEAD", "-o", "json"]).json();
    assert_eq!(outline(&json), "update NodePool/general some; workloads/loses-last-pool");
    let types = &json["changes"][0]["instanceTypes"];
    assert_eq!([&types["before"], &types["after"]], [18, 9]);
}

#[test]
fn a_group_is_compared_by_its_effective_spec() {
    let folder = Folder::committed(&[("groups.yaml", GROUPS)]);
    folder.write("groups.yaml", edited(GROUPS, "maxSize: 3", "maxSize: 9"));
    assert_eq!(plan(&folder), "update InstanceGroup/arm none");
    folder.write("groups.yaml", edited(GROUPS, "arch = arm64", "arch = other"));
    assert_eq!(
        plan(&folder),
        "update ConfigMap/instance-manager some; update InstanceGroup/arm all; conditionals/falls-back"
    );
}

#[test]
fn rule_examples_say_what_they_claim() {
    // That one needs a cluster.
    for rule in kubectl_karp::internals::DIFF_RULES.iter().filter(|rule| rule.id != "api/not-in-cluster") {
        let found = examples(rule.id).map(|change| {
            let (before, after) = change.split_once("# diff: after\n").unwrap();
            let folder = Folder::committed(&[("all.yaml", &example::manifest(before))]);
            folder.write("all.yaml", example::manifest(after));
            let plan = folder.run(&["diff", "--base", "HEAD", "-o", "json"]).json();
            let rules = findings(&plan).iter().map(|finding| finding["rule"].as_str().unwrap());
            rules.filter(|id| kubectl_karp::internals::DIFF_RULES.iter().any(|rule| rule.id == *id)).collect::<String>()
        });
        assert_eq!(found, [rule.id, ""]);
    }
}
