//! `explain` of a dump: why each pod waits, and why each node stays.

use serde_json::{Value, json};

use crate::support::dump::{self, MADE_AT, conditions, machine, pod, pool};
use crate::support::{Folder, Run, checkout, example};

fn explain(objects: &[Value], args: &[&str]) -> Run {
    let folder = Folder::new(&[("dump.json", &dump::list(objects.to_vec()))]);
    folder.run(&[&["explain", "dump.json", "--now", MADE_AT], args].concat()).success()
}

/// The object with the value at a dotted path.
fn with(mut object: Value, path: &str, value: Value) -> Value {
    *path.split('.').fold(&mut object, |parent, key| &mut parent[key]) = value;
    object
}

fn starting_claim(states: &[(&str, &str)]) -> Value {
    let [claim, _] = machine("new", "general", 2);
    with(
        with(claim, "status.conditions", conditions(states)),
        "metadata.labels",
        json!({"karpenter.sh/nodepool": "general"}),
    )
}

fn budget(app: &str) -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": app, "namespace": "shop"},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": app}}},
        "status": {"disruptionsAllowed": 0, "expectedPods": 1},
    })
}

#[test]
fn a_pending_pod_has_one_cause() {
    let (general, web) = (|| pool("general"), || pod("web", "", "1"));
    let near_db = json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "db"}}}]);
    let refused = json!([{"type": "Launched", "status": "Unknown", "reason": "LaunchFailed", "message": "no quota"}]);
    let cases = [
        ("no-pool", vec![general(), pod("web", "", "200")]),
        ("limit", vec![with(general(), "spec.limits.cpu", json!(1)), web()]),
        ("pool-not-ready", vec![with(general(), "status.conditions", conditions(&[("Ready", "False")])), web()]),
        (
            "volume",
            vec![general(), with(web(), "spec.volumes", json!([{"persistentVolumeClaim": {"claimName": "data"}}]))],
        ),
        (
            "topology",
            vec![
                general(),
                with(web(), "spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution", near_db),
            ],
        ),
        ("gated", vec![general(), with(web(), "spec.schedulingGates", json!([{"name": "quota"}]))]),
        ("launch-failed", vec![general(), web(), with(starting_claim(&[]), "status.conditions", refused)]),
        ("not-joined", vec![general(), web(), starting_claim(&[("Launched", "True")])]),
        ("launching", vec![general(), web(), with(starting_claim(&[]), "metadata.creationTimestamp", json!(MADE_AT))]),
        ("unknown", vec![general(), with(web(), "spec.schedulerName", json!("volcano"))]),
    ];
    for (expected, objects) in cases {
        let cause = explain(&objects, &["-o", "json"]).json()["workloads"][0]["cause"].take();
        assert_eq!(cause["kind"], expected, "{cause}");
    }
}

#[test]
fn a_node_goes_or_has_its_reasons_to_stay() {
    let outlook = |pool: Value, vcpus, more: Vec<Value>| {
        let objects = [vec![pool], machine("a", "general", vcpus).to_vec(), more].concat();
        let node = explain(&objects, &["--name", "Node/a", "-o", "json"]).json()["nodes"][0].take();
        let reasons = node["stays"].as_array().unwrap().iter().map(|reason| &reason["kind"]);
        [&node["next"]].into_iter().chain(reasons).map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let (general, web) = (|| pool("general"), || pod("web", "a", "1"));
    let disruption = |key: &str, value| with(general(), &format!("spec.disruption.{key}"), value);
    let protected =
        with(pod("job", "a", "100m"), "metadata.annotations", json!({"karpenter.sh/do-not-disrupt": "true"}));
    let neighbour = [machine("b", "general", 8).to_vec(), vec![web(), pod("db", "b", "6")]].concat();
    assert_eq!(outlook(general(), 2, vec![]), "delete");
    assert_eq!(outlook(general(), 2, neighbour), "delete");
    assert_eq!(outlook(general(), 8, vec![web()]), "replace");
    assert_eq!(outlook(general(), 2, vec![web()]), "stay no-cheaper-type");
    assert_eq!(outlook(general(), 8, vec![web(), budget("web"), protected]), "stay do-not-disrupt pdb");
    assert_eq!(outlook(disruption("budgets", json!([{"nodes": "0"}])), 8, vec![web()]), "stay budget");
    assert_eq!(outlook(disruption("consolidationPolicy", json!("WhenEmpty")), 8, vec![web()]), "stay policy");
    assert_eq!(outlook(disruption("consolidateAfter", json!("4h")), 8, vec![web()]), "stay too-recent");
    assert_eq!(outlook(general(), 8, vec![with(web(), "spec.nodeSelector.team", json!("x"))]), "stay nowhere-to-go");
}

#[test]
fn the_manual_shows_the_overview_and_a_node() {
    let machines = [machine("ip-10-0-1-7", "general", 8), machine("ip-10-0-2-9", "general", 8)].concat();
    let pods = [pod("ledger", "ip-10-0-1-7", "1"), pod("db", "ip-10-0-2-9", "7500m"), pod("huge", "", "200")];
    let objects =
        [&[with(pool("general"), "spec.limits.cpu", json!(64)), budget("ledger")], &machines[..], &pods].concat();
    let manual = std::fs::read_to_string(checkout("docs/cluster.md")).unwrap();
    let overview = explain(&objects, &[]).stdout;
    let node = explain(&objects, &["--name", "Node/ip-10-0-1-7"]).stdout;
    for shown in [&overview, &node].map(|page| page.split("\nThe dump has no").next().unwrap()) {
        assert!(manual.contains(shown), "docs/cluster.md does not show:\n{overview}\n{node}");
    }
}

#[test]
fn the_repo_tells_why_a_node_has_not_joined() {
    let manifests = example::manifest("# EC2NodeClass spec\nuserData: |\n  #!/bin/bash\n  /etc/eks/bootstrap.sh demo");
    let manifests = manifests.replacen("name: default", "name: general", 1);
    let objects = [pool("general"), pod("web", "", "1"), starting_claim(&[("Launched", "True")])];
    let folder = Folder::new(&[("dump.json", &dump::list(objects)), ("repo/nodes.yaml", &manifests)]);
    let explained = folder.run(&["explain", "dump.json", "repo", "--now", MADE_AT, "-o", "json"]).success().json();
    let message = explained["workloads"][0]["cause"]["message"].as_str().unwrap();
    assert!(message.contains("repo/nodes.yaml:") && message.contains("[userdata/"), "{message}");
}

#[test]
fn savings_are_found_for_the_pods_that_run() {
    let only_large = "requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m7i.8xlarge]}]";
    let manifests = example::manifest(&format!("# NodePool spec.template.spec\n{only_large}"));
    let folder = Folder::new(&[("repo/nodes.yaml", &manifests.replacen("name: default", "name: general", 1))]);
    let pods = [pod("web", "node", "1"), pod("db", "another-kind-of-node", "100")];
    folder
        .write("dump.json", dump::list([pool("general")].into_iter().chain(machine("node", "general", 2)).chain(pods)));
    let savings = |paths: &[&str]| folder.run(&[&["explain", "--savings", "-o", "json"], paths].concat());
    assert_eq!(savings(&["repo"]).success().json()["savings"], json!([]));
    let first = savings(&["dump.json", "repo"]).success().json()["savings"][0].take();
    assert_eq!(
        (&first["file"], &first["usdPerHour"]["before"]),
        (&json!("repo/nodes.yaml"), &json!(1.6128)),
        "{first}"
    );
    assert!(savings(&["dump.json"]).stderr.contains("name its folder"));
}
