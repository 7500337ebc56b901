use serde_json::json;

use super::{Fixture, nodes, scope_names, too_heavy};
use crate::support::{Folder, example, findings};

/// Two clusters that Argo CD knows by their servers. Each has an overlay of one base.
fn fleet() -> Fixture {
    let base = "
        # file: base/kustomization.yaml
        resources: [nodes.yaml]
        # file: base/nodes.yaml
        # NodePool spec
        weight: 5";
    let site = "
        # file: sites/SITE/kustomization.yaml
        resources: [../../base]
        labels: [{pairs: {site: SITE}}]
        # file: apps/SITE.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools-SITE}
        spec:
          destination: {server: 'https://HOST.eks.example.com'}
          source:
            repoURL: https://example.com/us/fleet
            path: sites/SITE";
    let site = |name, host| site.replace("SITE", name).replace("HOST", host);
    Fixture::new(base).with(&site("north-1", "A1B2")).with(&site("south-1", "C3D4"))
}

#[test]
fn a_cluster_is_named_by_what_its_applications_and_paths_share() {
    let folder = fleet();
    assert_eq!(scope_names(&folder), ["north-1", "south-1"]);
    let listed = "north-1 (known, 2 objects, Karpenter AWS 1.14)\n  kustomize    sites/north-1, deployed by apps/north-1.yaml\n  \
         guess        it is called `north-1`, since its Applications, paths and server share that word\n";
    assert_eq!(folder.run(&["scopes", "--scope", "n*"]).stdout, listed);
    let refused = folder.run(&["lint", "--scope", "north-2"]);
    assert!(refused.code == 2 && refused.stderr.contains("north-1, south-1"), "{refused:?}");
}

#[test]
fn a_scope_of_the_config_takes_over_the_cluster_that_its_paths_belong_to() {
    let folder = fleet().with(
        "
        # file: base/nodes.yaml
        # NodePool spec
        weight: 500
        # file: .karp.yaml
        scopes:
          - {name: main, paths: [sites/north-1, base]}
          - {name: south-1, rules: {schema: 'off'}}",
    );
    assert_eq!(scope_names(&folder), ["main", "south-1"]);
    assert_eq!(findings(&folder.lint(&[]))[0]["scopes"], json!(["main"]));
}

#[test]
fn a_change_renders_only_the_clusters_that_it_reaches() {
    let folder = fleet();
    folder.commit();
    let builds = |folder: &Folder, command| {
        folder.run(&[command, "--base", "HEAD", "-v"]).stderr.matches("kustomize build").count()
    };
    folder.write("README.md", "Hello");
    assert_eq!(builds(&folder, "lint"), 0);
    let folder = folder.with(
        "
        # file: sites/south-1/kustomization.yaml
        resources: [../../base]
        patches: [{target: {kind: NodePool}, patch: '- {op: add, path: /spec/weight, value: 500}'}]",
    );
    assert_eq!(builds(&folder, "lint"), 1);
    assert_eq!(builds(&folder, "diff"), 2);
    assert_eq!(folder.faults(&["--base", "HEAD"]), too_heavy("sites/south-1/kustomization.yaml:2"));
    assert_eq!(folder.run(&["diff", "--base", "HEAD", "-o", "json"]).json()["changes"][0]["scope"], "south-1");
}

#[test]
fn a_cluster_that_is_no_longer_deployed_to_loses_its_pools() {
    let folder = fleet();
    folder.commit();
    std::fs::remove_file(folder.path().join("apps/south-1.yaml")).unwrap();
    std::fs::remove_dir_all(folder.path().join("sites/south-1")).unwrap();
    let plan = folder.run(&["diff", "--base", "HEAD", "-o", "json"]).json();
    let changes: Vec<_> =
        plan["changes"].as_array().unwrap().iter().map(|change| (&change["scope"], &change["action"])).collect();
    assert_eq!(changes, [(&json!("south-1"), &json!("delete")); 2]);
}

#[test]
fn equal_overlays_are_built_once() {
    let folder = fleet();
    for cluster in ["north-1", "south-1"] {
        folder.write(&format!("sites/{cluster}/kustomization.yaml"), "resources: [../../base]");
    }
    assert_eq!(folder.run(&["lint", "-v"]).stderr.matches("kustomize build").count(), 1);
}

#[test]
fn a_misspelt_class_is_a_warning_where_a_part_of_the_cluster_is_unread() {
    let folder = Fixture::new(
        "
        # file: argocd/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: pools
        # file: argocd/more.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: karpenter-more}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: elsewhere",
    );
    let severity_for = |class: &str| {
        let reference = format!("nodeClassRef: {{group: karpenter.k8s.aws, kind: EC2NodeClass, name: {class}}}");
        folder.write("pools/nodes.yaml", example::manifest(&format!("# NodePool spec.template.spec\n{reference}")));
        findings(&folder.lint(&[]))[0]["severity"].clone()
    };
    assert_eq!(severity_for("defualt"), "warning");
    assert_eq!(severity_for("made-elsewhere"), "note");
}

#[test]
fn a_pool_takes_its_class_from_the_file_of_its_own_environment() {
    let both = nodes("5");
    let (pool, class) = both.split_once("---\n").unwrap();
    let folder = Folder::new(&[
        ("nodes/pool-dev.yaml", pool),
        ("nodes/class-dev.yaml", class),
        ("nodes/pool-prod.yaml", pool),
        ("nodes/class-prod.yaml", class),
    ]);
    let is_missing = |finding: &&serde_json::Value| finding["rule"] == "references/missing-class";
    assert_eq!(findings(&folder.lint(&[])).iter().find(is_missing), None);
    folder.write("nodes/pool-prod.yaml", pool.replace("EC2NodeClass, name: default", "EC2NodeClass, name: defualt"));
    assert_eq!(folder.faults(&[]), ["nodes/pool-prod.yaml:9 warning references/missing-class"]);
}

#[test]
fn a_class_is_found_in_a_named_folder_and_in_the_clusters_terraform() {
    let whole = example::manifest("# NodePool spec\nweight: 1");
    let (pool, class) = whole.split_once("---\n").unwrap();
    let with_another = format!("{pool}---\n{}", class.replace("name: default", "name: other"));
    let folder = Folder::new(&[("examples/pools/a.yaml", &with_another), ("examples/classes/a.yaml", class)]);
    assert_eq!(folder.faults(&["examples/pools", "examples/classes"]), [""; 0]);

    let module = format!("resource \"kubectl_manifest\" \"class\" {{\n  yaml_body = <<YAML\n{class}YAML\n}}\n");
    let folder = Folder::new(&[]);
    for cluster in ["dev", "prod"] {
        folder.write(&format!("k8s/{cluster}/pool.yaml"), pool);
        folder.write(&format!("terraform/{cluster}/main.tf"), &module);
    }
    assert_eq!(scope_names(&folder), ["dev", "prod"]);
}

#[test]
fn a_scope_is_not_named_after_a_tfvars_file() {
    let manifests = example::manifest("# NodePool spec\nweight: ${var.weight}");
    let pool = manifests.split("---\n").next().unwrap();
    let module = format!(
        "variable \"weight\" {{}}\nresource \"kubectl_manifest\" \"a\" {{\n  yaml_body = <<YAML\n{pool}YAML\n}}\n"
    );
    let folder =
        Folder::new(&[("infra/main.tf", &module), ("infra/a.tfvars", "weight = 1"), ("infra/b.tfvars", "weight = 2")]);
    assert_eq!(scope_names(&folder), ["infra/a", "infra/b"]);
    folder.write(".karp.yaml", "version: 1\nscopes: [{name: infra/a.tfvars, paths: [none]}]\n");
    assert_eq!(scope_names(&folder), ["infra/a.tfvars", "infra/b"]);
}

#[test]
fn an_object_is_checked_although_a_release_from_elsewhere_does_not_serve_it() {
    let chart = "apiVersion: v2\nname: old\nversion: 1.0.0\ndependencies: [{name: karpenter, version: v0.30.0, repository: 'oci://public.ecr.aws/karpenter'}]\n";
    let heavy = example::manifest("# NodePool spec\nweight: 500");
    let folder = Folder::new(&[
        ("archive/Chart.yaml", chart),
        ("examples/a/nodes.yaml", &heavy),
        ("examples/b/nodes.yaml", &heavy),
    ]);
    let faults = folder.faults(&[]);
    assert!(faults.contains(&"examples/a/nodes.yaml:6 error schema/invalid-value".into()), "{faults:?}");
    assert!(faults.iter().all(|fault| !fault.contains("not-served")), "{faults:?}");
}

#[test]
fn two_folders_that_install_the_same_release_are_two_clusters() {
    let site = "
        # file: sites/SITE/certificates.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: certificates}
        spec:
          destination: {server: 'https://kubernetes.default.svc', namespace: certificates}
          source: {repoURL: 'https://charts.example.com', chart: certificates, targetRevision: 1.0.0}";
    let repo = Fixture::new(
        "
        # file: sites/north/nodes.yaml
        # NodePool spec
        weight: 5
        # file: sites/south/web.yaml
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          template:
            spec:
              nodeSelector: {karpenter.sh/nodepool: southern}
              containers: [{name: web, image: web}]",
    );
    repo.with(&site.replace("SITE", "north")).with(&site.replace("SITE", "south")).check();
}
