//! Prices by offering, and savings. Three pods of three cores need three nodes of four.

use serde_json::{Value, json};

use super::deployment;
use crate::support::fixture::Fixture;

const POOL: &str = "
    # file: pool.yaml
    # NodePool spec.template.spec
    requirements:
      - key: karpenter.k8s.aws/instance-family
        operator: In
        values:
          - r6i  # for the cache
      - {key: karpenter.k8s.aws/instance-size, operator: In, values: [xlarge]}
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
    # end
";

fn repo(pool: &str) -> Fixture {
    let repo = Fixture::new(pool);
    repo.write("web.yaml", deployment("web", 3, "3", ""));
    repo
}

fn explain(repo: &Fixture, flags: &[&str]) -> Value {
    repo.run(&[&["explain", "-o", "json"], flags].concat()).json()
}

#[test]
fn a_spot_price_is_the_latest_in_the_zones_of_the_pool() {
    let zones =
        "values: [spot]}\n      - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b]}";
    let repo = repo(&POOL.replace("values: [on-demand]}", zones));
    assert!(repo.run(&["explain"]).stdout.contains("at most"));

    let entry = |zone: &str, price: &str, day: &str| {
        json!({"AvailabilityZone": format!("eu-west-1{zone}"), "InstanceType": "r6i.xlarge",
               "ProductDescription": "Linux/UNIX", "SpotPrice": price, "Timestamp": format!("2026-08-{day}T00:00:00Z")})
    };
    let history = [entry("a", "0.1", "02"), entry("a", "0.9", "01"), entry("b", "0.2", "01"), entry("c", "0.9", "01")];
    repo.write("spot.txt", json!({"SpotPriceHistory": history}).to_string());
    repo.run(&["catalog", "import", "spot.txt", "--out", "catalog.tsv"]).success();
    let forecast = &explain(&repo, &["--instance-types", "catalog.tsv"])["nodePools"][0]["forecast"];
    assert_eq!(*forecast, json!({"nodes": 3, "spotNodes": 3, "usdPerHour": 0.45, "pendingPods": 0}));
    assert!(!repo.run(&["explain", "--instance-types", "catalog.tsv"]).stdout.contains("at most"));
}

#[test]
fn the_heaviest_overlay_that_fits_sets_the_price() {
    let overlays = "
        # file: overlays.yaml
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: light}
        spec: {weight: 1, requirements: [], price: '9'}
        ---
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: heavy}
        spec: {weight: 2, requirements: [], priceAdjustment: '-50%'}
        ---
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: spot}
        spec: {weight: 3, requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}], price: '0'}
    ";
    assert_eq!(explain(&repo(POOL).with(overlays), &[])["nodePools"][0]["forecast"]["usdPerHour"], 0.378);
}

fn of_family(explained: &Value) -> Option<&Value> {
    explained["savings"].as_array().unwrap().iter().find(|saving| saving["edit"].as_str().unwrap().contains("family"))
}

#[test]
fn a_patch_saves_what_it_says() {
    let repo = repo(POOL);
    let explained = explain(&repo, &["--savings"]);
    let saving = of_family(&explained).unwrap();
    assert_eq!(saving["usdPerHour"]["before"], 0.756);
    assert!(saving["risk"].is_null(), "{saving:#}");
    repo.write("saving.diff", saving["patch"].as_str().unwrap());
    repo.shell("git apply saving.diff");
    assert!(repo.read("pool.yaml").contains("- r6i  # for the cache\n"));
    assert_eq!(explain(&repo, &[])["nodePools"][0]["forecast"]["usdPerHour"], saving["usdPerHour"]["after"]);

    let spot = explained["savings"].as_array().unwrap().last().unwrap();
    assert!(spot["usdPerHour"]["after"].is_null() && spot["risk"].is_string(), "{spot:#}");
}

#[test]
fn a_saving_that_a_policy_forbids_is_not_offered() {
    let policy = "
        # file: policy.yaml
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: one-family}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [karpenter.sh], apiVersions: [v1], operations: [CREATE], resources: [nodepools]}]
          validations: [{expression: 'size(object.spec.template.spec.requirements[0].values) == 1'}]
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: one-family}
        spec: {policyName: one-family, validationActions: [Deny]}
    ";
    assert_eq!(of_family(&explain(&repo(POOL).with(policy), &["--savings"])), None);
}

#[test]
fn smaller_gpu_nodes_and_less_reserved_memory_are_tried() {
    let pool = "
        # file: pool.yaml
        # NodePool spec.template.spec
        requirements:
          - key: karpenter.k8s.aws/instance-family
            operator: In
            values: [g5]
        # EC2NodeClass spec
        kubelet:
          systemReserved:
            cpu: 100m
            memory: 6Gi
        # end
    ";
    let with_pods = |replicas| {
        let repo = Fixture::new(pool);
        repo.write(
            "web.yaml",
            deployment("web", replicas, "1", "").replace("memory: 1Gi", "memory: 11Gi, nvidia.com/gpu: 1"),
        );
        repo
    };
    for (repo, edit) in [(with_pods(2), "gpu-count In [1]"), (with_pods(1), "systemReserved.memory")] {
        let explained = explain(&repo, &["--savings"]);
        let saving =
            explained["savings"].as_array().unwrap().iter().find(|it| it["edit"].as_str().unwrap().contains(edit));
        let saving = saving.unwrap_or_else(|| panic!("{edit}: {:#}", explained["savings"]));
        repo.write("saving.diff", saving["patch"].as_str().unwrap());
        repo.shell("git apply saving.diff");
        assert_eq!(explain(&repo, &[])["nodePools"][0]["forecast"]["usdPerHour"], saving["usdPerHour"]["after"]);
    }
}
