//! On generated overlays, what the real kustomize builds means the same before and after `migrate --write`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::documents;
use crate::support::Folder;
use crate::support::random::{Random, scaled};

const PATCHES: [&str; 7] = [
    "",
    "{target: {kind: NodePool}, patch: '- {op: add, path: /spec/weight, value: 7}'}",
    "{target: {kind: EC2NodeClass}, patch: '- {op: replace, path: /spec/role, value: every}'}",
    "{target: {kind: EC2NodeClass, name: shared}, patch: '- {op: replace, path: /spec/role, value: named}'}",
    "{target: {kind: EC2NodeClass}, patch: '- {op: add, path: /spec/amiFamily, value: Bottlerocket}'}",
    "{target: {name: first}, patch: '- {op: add, path: /spec/disruption, value: {expireAfter: 5h}}'}",
    "{target: {kind: EC2NodeClass}, patch: '- {op: add, path: /spec/metadataOptions, value: {httpTokens: optional}}'}",
];

fn pool(name: &str, random: &mut Random) -> String {
    let kubelet = random.pick(&["", "      kubelet: {maxPods: 20}\n", "      kubelet:\n        maxPods: 40\n"]);
    format!(
        "apiVersion: karpenter.sh/v1beta1\nkind: NodePool\nmetadata: {{name: {name}}}\nspec:\n  template:\n    spec:\n      \
         nodeClassRef: {{name: shared}}\n      requirements: []\n{kubelet}"
    )
}

fn class(role: &str) -> String {
    format!(
        "apiVersion: karpenter.k8s.aws/v1beta1\nkind: EC2NodeClass\nmetadata: {{name: shared}}\nspec:\n  amiFamily: AL2023\n  \
         role: {role}\n  subnetSelectorTerms: [{{id: subnet-1}}]\n  securityGroupSelectorTerms: [{{id: sg-1}}]\n"
    )
}

/// What the nodes of each pool get, in either API version.
fn nodes(folder: &Folder, overlay: &str) -> BTreeMap<String, Value> {
    let objects = documents(&folder.shell(&format!("kustomize build {overlay}")));
    let first =
        |values: &[&Value]| values.iter().find(|value| !value.is_null()).map_or(Value::Null, |&value| value.clone());
    let of_pool = |pool: &Value| {
        let node = &pool["spec"]["template"]["spec"];
        let is_named = |class: &&Value| class["metadata"]["name"] == node["nodeClassRef"]["name"];
        let class = objects.iter().find(is_named).unwrap();
        let (is_old, spec) =
            (|object: &Value| object["apiVersion"].as_str().unwrap().ends_with("beta1"), &class["spec"]);
        let image = match spec["amiSelectorTerms"][0]["alias"].as_str() {
            Some(alias) => alias.replace("@latest", ""),
            None => spec["amiFamily"].as_str().unwrap().to_lowercase(),
        };
        let hops =
            first(&[&spec["metadataOptions"]["httpPutResponseHopLimit"], &json!(if is_old(class) { 2 } else { 1 })]);
        let expiry = if is_old(pool) { &pool["spec"]["disruption"]["expireAfter"] } else { &node["expireAfter"] };
        let kubelet = if is_old(pool) { &node["kubelet"] } else { &spec["kubelet"] };
        (
            pool["metadata"]["name"].to_string(),
            json!([spec["role"], image, hops, expiry, kubelet, pool["spec"]["weight"]]),
        )
    };
    objects.iter().filter(|object| object["kind"] == "NodePool").map(of_pool).collect()
}

#[test]
fn no_cluster_receives_more_than_the_conversion() {
    let (mut random, mut outcomes) = (Random::new(), [0, 0]);
    for _ in 0..scaled(14) {
        let folder = Folder::new(&[
            ("pools/kustomization.yaml", "resources: [first.yaml, second.yaml]\n"),
            ("pools/first.yaml", &pool("first", &mut random)),
            ("pools/second.yaml", &pool("second", &mut random)),
            ("class/kustomization.yaml", "resources: [class.yaml]\n"),
            ("class/class.yaml", &class("common")),
        ]);
        let overlays = ["envs/east", "envs/west"];
        for overlay in overlays {
            let class_at = *random.pick(&["../../class", "../../class", "../../class", "class.yaml"]);
            if class_at == "class.yaml" {
                folder.write(&format!("{overlay}/class.yaml"), class("local"));
            }
            let choices = *random.pick(&[3, PATCHES.len()]);
            let patch = random.pick(&PATCHES[..choices]);
            let text = format!("resources: [../../pools, {class_at}]\npatches: [{patch}]\n");
            folder.write(&format!("{overlay}/kustomization.yaml"), text);
        }
        let before = overlays.map(|overlay| nodes(&folder, overlay));
        let run = folder.run(&["migrate", "--write"]);
        assert_eq!(overlays.map(|overlay| nodes(&folder, overlay)), before, "{run:?}");
        assert!(run.code == 1 || !folder.read("pools/first.yaml").contains("v1beta1"), "{run:?}");
        outcomes[run.code as usize] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 0), "{outcomes:?}");
}
