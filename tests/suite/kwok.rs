//! KWOK files, and the simulations that `kwok` writes.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::api_server::ApiServer;
use crate::support::{Folder, cases};

fn pool(name: &str, class: &str, requirements: &str) -> String {
    let (group, kind) =
        if class == "auto" { ("eks.amazonaws.com", "NodeClass") } else { ("karpenter.k8s.aws", "EC2NodeClass") };
    format!(
        "---\napiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: {name}}}\nspec:\n  limits: {{cpu: 100}}\n  template:\n    \
         metadata: {{labels: {{pool: {name}, enabled: 'on'}}}}\n    spec:\n      \
         nodeClassRef: {{group: {group}, kind: {kind}, name: {class}}}\n      requirements: [{requirements}]\n"
    )
}

fn class(name: &str, fields: &str) -> String {
    format!(
        "---\napiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: {name}}}\nspec: {{role: node, {fields}, \
         subnetSelectorTerms: [{{tags: {{a: b}}}}], securityGroupSelectorTerms: [{{tags: {{a: b}}}}]}}\n"
    )
}

/// Pools whose classes narrow the same requirements in different ways, simulated into `sim/`.
fn simulated() -> Folder {
    let small = "{key: karpenter.k8s.aws/instance-category, operator: In, values: [a, t]}, \
                 {key: karpenter.k8s.aws/instance-family, operator: Exists, minValues: 2}";
    let gpus = "{key: karpenter.k8s.aws/instance-gpu-count, operator: Gt, values: ['4']}, \
                {key: karpenter.k8s.aws/instance-tenancy, operator: In, values: [default]}, \
                {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1b]}";
    let auto = "{key: eks.amazonaws.com/instance-family, operator: In, values: [t3]}, \
                {key: topology.kubernetes.io/zone, operator: NotIn, values: [eu-west-1b]}";
    let manifests = [
        pool("al2023", "al2023", small),
        pool("bottlerocket", "bottlerocket", small),
        pool("windows", "windows", &format!("{small}, {{key: kubernetes.io/os, operator: In, values: [windows]}}")),
        pool("gpus", "al2023", gpus),
        pool("auto", "auto", auto),
        class("al2023", "amiSelectorTerms: [{alias: al2023@v20250915}]"),
        class("bottlerocket", "amiSelectorTerms: [{alias: bottlerocket@v1.40.0}]"),
        class("windows", "amiSelectorTerms: [{alias: windows2022@latest}]"),
    ];
    let folder = Folder::new(&[("aws/nodepools.yaml", &manifests.concat())]);
    let run = folder.run(&["kwok", "aws", "--out", "sim"]).success();
    assert!(run.stdout.contains("loses its minValues on karpenter.k8s.aws/instance-family"), "{run:?}");
    folder
}

#[test]
fn kwok_cases() {
    cases::check("kwok");
}

#[test]
fn a_simulation_lints_clean_and_keeps_each_pools_types() {
    let folder = simulated();
    let types = |args: &[&str]| -> Vec<Value> {
        let explained = folder.run(&[&["explain", "-o", "json"], args].concat()).success().json();
        explained["nodePools"].as_array().unwrap().iter().map(|pool| pool["instanceTypes"].clone()).collect()
    };
    let on_aws = types(&["aws"]);
    assert!(on_aws.len() == 5 && on_aws[0] != on_aws[1] && on_aws.iter().all(|types| types[0].is_string()));
    for args in [&["sim", "--instance-types", "sim/instance-types.json"][..], &["sim"]] {
        assert_eq!(folder.faults(args), [""; 0]);
        assert_eq!(types(args), on_aws);
    }
}

#[test]
fn reserved_capacity_is_left_out_and_that_is_said() {
    let capacity = "{key: karpenter.sh/capacity-type, operator: In, values: [reserved, spot]}, \
                    {key: karpenter.k8s.aws/instance-family, operator: In, values: [c7g]}";
    let reserving = "amiSelectorTerms: [{alias: al2023@v20250915}], capacityReservationSelectorTerms: [{tags: {a: b}}]";
    let folder = Folder::new(&[("aws/all.yaml", &(pool("web", "web", capacity) + &class("web", reserving)))]);
    let run = folder.run(&["kwok", "aws", "--out", "sim"]).success();
    let types = folder.read("sim/instance-types.json");
    assert!(run.stdout.contains("reserv") && types.contains("spot") && !types.contains("reserved"), "{run:?}");
}

#[test]
fn a_real_api_server_admits_the_simulation() {
    let (folder, server) = (simulated(), ApiServer::with_crds("kwok", "1.14"));
    for file in ["sim/kwoknodeclass.yaml", "sim/nodepools.yaml"] {
        server.kubectl(&["apply", "--validate=strict", "-f", "-"], &folder.read(file)).success();
    }
    let pools = server.kubectl(&["get", "nodepools", "-o", "json"], "").success().json();
    assert_eq!(pools["items"].as_array().unwrap().len(), 5);
    assert_eq!(pools["items"][0]["spec"]["template"]["metadata"]["labels"]["enabled"], "on");
}

#[test]
fn the_real_manifests_are_never_overwritten() {
    let folder = simulated();
    let before = folder.read("aws/nodepools.yaml");
    assert_eq!(folder.run(&["kwok", "aws", "--out", "aws"]).code, 2);
    assert_eq!(folder.read("aws/nodepools.yaml"), before);
}

fn offerings_for(manifests: &str) -> (Vec<Value>, String) {
    let folder = Folder::new(&[("nodes.yaml", manifests)]);
    let run = folder.run(&["kwok", "nodes.yaml", "--out", "sim"]).success();
    let types: Value = serde_json::from_str(&folder.read("sim/instance-types.json")).unwrap();
    let labels = |offering: &Value| {
        let requirements = offering["Requirements"].as_array().unwrap().iter();
        requirements.map(|it| (it["key"].as_str().unwrap().to_owned(), it["values"][0].clone())).collect()
    };
    (types[0]["offerings"].as_array().unwrap().iter().map(labels).collect(), run.stdout + &run.stderr)
}

const ONE_TYPE: &str = "{key: node.kubernetes.io/instance-type, operator: In, values: [m6i.large]}";

#[test]
fn each_offering_has_one_value_for_a_key_and_no_pool_takes_from_another() {
    let listed = |key: &str, values: &str| format!("{ONE_TYPE}, {{key: {key}, operator: In, values: [{values}]}}");
    let image = "amiSelectorTerms: [{alias: al2023@latest}]";
    let manifests = [
        class("plain", image) + &class("dense", &format!("{image}, kubelet: {{maxPods: 110}}")),
        pool("ids", "plain", &listed("topology.k8s.aws/zone-id", "use1-az1, use1-az2")),
        pool("owned", "plain", &listed("karpenter.k8s.aws/instance-tenancy", "dedicated")),
        pool("zoned", "dense", &listed("topology.kubernetes.io/zone", "us-east-1a")),
    ];
    let (offerings, notes) = offerings_for(&manifests.concat());
    let values = |key: &str| offerings.iter().map(|it| it[key].as_str().unwrap()).collect::<BTreeSet<_>>();
    assert_eq!(values("topology.k8s.aws/zone-id"), ["sim1-az3", "use1-az1", "use1-az2"].into());
    assert_eq!(values("karpenter.k8s.aws/instance-tenancy"), ["dedicated", "default"].into());
    assert_eq!(values("topology.ebs.csi.aws.com/zone"), ["us-east-1a", "us-east-1b", "us-east-1c"].into());
    assert!(notes.contains("maxPods"), "{notes}");
}

#[test]
fn a_pool_that_is_on_kwok_already_gets_the_types_for_its_keys() {
    let on_aws = pool("general", "default", "{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}");
    let (offerings, _) =
        offerings_for(&on_aws.replace("karpenter.k8s.aws, kind: EC2", "karpenter.kwok.sh, kind: KWOK"));
    assert_eq!(offerings[0]["karpenter.k8s.aws/instance-family"], "m6i");
}
