use super::{Fixture, scope_names, with_chart};
use crate::support::findings;

#[test]
fn a_variable_comes_from_a_config_map_that_another_kustomization_generates() {
    let repo = Fixture::new(
        "
        # file: clusters/north/sync.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: flux-system}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: ./clusters/north
        # file: clusters/north/pools.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: pools}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: ./pools
          postBuild: {substituteFrom: [{kind: ConfigMap, name: sizes}]}
        # file: clusters/north/settings.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: settings}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: ./settings
        # file: settings/kustomization.yaml
        configMapGenerator: [{name: sizes, envs: [sizes.env], options: {disableNameSuffixHash: true}}]
        # file: settings/sizes.env
        OTHER=1
        WEIGHT=700  # fault: schema/invalid-value error
        # file: pools/nodes.yaml
        # NodePool spec
        weight: '${WEIGHT}'",
    );
    assert_eq!(findings(&repo.check())[0]["related"][0]["file"], "pools/nodes.yaml");
    assert_eq!(scope_names(&repo), ["north"]);
}

#[test]
fn deployers_and_their_data_are_found_in_lists_and_in_json() {
    Fixture::new(
        r#"
        # file: clusters/north/all.yaml
        apiVersion: v1
        kind: List
        items:
        - apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: pools}
          spec:
            sourceRef: {kind: GitRepository, name: flux-system}
            path: ./pools
            postBuild: {substituteFrom: [{kind: ConfigMap, name: sizes}]}
        # file: clusters/north/sizes.yaml
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "sizes"},
         "data": {"WEIGHT": "700"}}  # fault: schema/invalid-value error
        # file: pools/nodes.yaml
        # NodePool spec
        weight: ${WEIGHT}"#,
    )
    .check();
}

#[test]
fn a_variable_is_undefined_only_if_every_source_is_known() {
    let repo = Fixture::new(
        "
        # file: pools/nodes.yaml
        # NodePool spec
        weight: ${WIEGHT}  # fault: references/undefined-variable warning
        # file: flux/pools.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: pools}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: pools
          postBuild:
            substitute: {WEIGHT: '5'}",
    );
    repo.check();
    let elsewhere = "    substituteFrom: [{kind: Secret, name: made-by-hand}]";
    repo.write("flux/pools.yaml", repo.read("flux/pools.yaml") + elsewhere);
    assert!(repo.faults(&[]).is_empty());
}

#[test]
fn a_value_from_a_secret_is_checked_and_never_printed() {
    let repo = Fixture::new(
        "
        # file: flux/pools.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: pools}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: pools
          postBuild: {substituteFrom: [{kind: Secret, name: sizes}]}
        # file: flux/secret.yaml
        apiVersion: v1
        kind: Secret
        metadata: {name: sizes}
        data:
          WEIGHT: aHVudGVyMi1odW50ZXIy  # fault: schema/wrong-type error
        # file: pools/nodes.yaml
        # NodePool spec
        weight: ${WEIGHT}",
    );
    repo.check();
    let shown = repo.run(&["lint"]).stdout;
    assert!(!shown.contains("hunter2") && !shown.contains("aHVudGVy"), "{shown}");
}

#[test]
fn an_overlay_patches_the_values_of_a_release() {
    with_chart(
        "
        # file: apps/base/kustomization.yaml
        resources: [release.yaml]
        # file: apps/base/release.yaml
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: pools}
        spec:
          chart: {spec: {chart: charts/pools, sourceRef: {kind: GitRepository, name: flux-system}}}
          values: {weight: 0}
        # file: apps/north/kustomization.yaml
        resources: [../base]
        patches:
          - target: {kind: HelmRelease}
            patch: |
              - {op: replace, path: /spec/values/weight, value: 300}  # fault: schema/invalid-value error
        # file: clusters/north/apps.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: apps}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: ./apps/north",
    )
    .check();
}

#[test]
fn a_patch_that_fits_nothing_is_an_error_on_the_patch() {
    let repo = Fixture::new(
        "
        # file: flux/pools.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: pools}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: pools
          patches: [{target: {kind: NodePool}, patch: '- {op: remove, path: /spec/nothing}'}]
        # file: pools/nodes.yaml
        # NodePool spec",
    );
    assert_eq!(repo.faults(&[]), ["flux/pools.yaml:7 error yaml/render-failure"]);
}

#[test]
fn kustomizations_that_deploy_each_other_are_followed_once() {
    Fixture::new(
        "
        # file: a/b.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: b}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: ./b  # skip: limit
        # file: b/a.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: a}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: ./a
        # file: b/nodes.yaml
        # NodePool spec
        weight: 101  # fault: schema/invalid-value error",
    )
    .check();
}

#[test]
fn a_release_takes_its_chart_from_a_helm_chart_that_it_refers_to() {
    with_chart(
        "
        # file: clusters/north/chart.yaml
        apiVersion: source.toolkit.fluxcd.io/v1
        kind: HelmChart
        metadata: {name: pools}
        spec:
          chart: charts/pools
          sourceRef: {kind: GitRepository, name: flux-system}
        # file: clusters/north/release.yaml
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: pools}
        spec:
          chartRef: {kind: HelmChart, name: pools}
          values: {weight: 200}  # fault: schema/invalid-value error",
    )
    .check();
}

#[test]
fn common_metadata_reaches_the_pools() {
    Fixture::new(
        "
        # file: flux/pools.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: pools}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: pools
          commonMetadata: {labels: {team: 'two words'}}  # fault: schema/invalid-metadata error
        # file: pools/nodes.yaml
        # NodePool spec",
    )
    .check();
}

#[test]
fn values_from_outside_the_repo_are_said_to_be_unknown() {
    let report = with_chart(
        "
        # file: clusters/north/release.yaml
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: pools}
        spec:
          chart: {spec: {chart: charts/pools, sourceRef: {kind: GitRepository, name: flux-system}}}
          valuesFrom: [{kind: Secret, name: made-by-hand}]",
    )
    .check();
    let skip = &report["skipped"][0];
    assert_eq!((&skip["file"], &skip["kind"]), (&"clusters/north/release.yaml".into(), &"placeholder".into()));
}

#[test]
fn a_pool_that_shares_a_file_with_what_a_deployer_looks_up_is_checked() {
    let files = "
        # file: flux/more.yaml
        # NodePool spec
        weight: 300  # fault: schema/invalid-value error
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: sizes}
        data: {WEIGHT: '5', VALUES: 'weight: 5'}
        # file: pools/nodes.yaml
        # NodePool spec
        weight: ${WEIGHT}";
    let kustomization = "
        # file: flux/deployer.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: pools}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: ./pools
          postBuild: {substituteFrom: [{kind: ConfigMap, name: sizes}]}";
    let release = "
        # file: flux/deployer.yaml
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: pools}
        spec:
          chart: {spec: {chart: charts/pools, sourceRef: {kind: GitRepository, name: flux-system}}}
          valuesFrom: [{kind: ConfigMap, name: sizes, valuesKey: VALUES}]";
    for deployer in [kustomization, release] {
        let repo = with_chart(files).with(deployer);
        repo.write("flux/more.yaml", repo.read("flux/more.yaml").replace("name: default", "name: other"));
        repo.check();
    }
}

#[test]
fn substitution_reaches_keys_and_leaves_bare_variables() {
    let repo = Fixture::new(
        "
        # file: flux/pools.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: pools}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: pools
          postBuild:
            substitute:
              FIELD: weight
              AGE: 720h
              2ND: x  # fault: yaml/render-failure error
        # file: pools/nodes.yaml
        # NodePool spec
        ${FIELD}: 700  # fault: schema/invalid-value error
        # NodePool spec.template.spec
        expireAfter: $AGE  # fault: schema/invalid-value error
        # EC2NodeClass spec
        tags:
          team-${TEAM}: a  # fault: references/undefined-variable warning",
    );
    repo.check();
}
