use serde_json::json;

use super::{Fixture, scope_names, skips, with_chart};
use crate::support::{faults, findings};

#[test]
fn a_merge_generator_overrides_one_cluster() {
    let report = with_chart(
        "
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: pools}
        spec:
          goTemplate: true
          generators:
            - merge:
                mergeKeys: [name]
                generators:
                  - list: {elements: [{name: north, weight: '5'}, {name: south, weight: '6'}]}
                  - list: {elements: [{name: south, weight: '600'}]}  # fault: schema/invalid-value error
          template:
            metadata: {name: 'pools-{{.name}}'}
            spec:
              destination: {name: '{{.name}}'}
              source:
                repoURL: https://example.com/us/fleet
                path: charts/pools
                helm:
                  parameters: [{name: weight, value: '{{.weight}}'}]",
    )
    .check();
    assert_eq!(findings(&report)[0]["scopes"], json!(["south"]));
}

#[test]
fn functions_and_conditions_of_go_templates_are_followed() {
    let repo = with_chart(
        r#"
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: pools}
        spec:
          goTemplate: true
          generators:
            - git: {repoURL: 'https://example.com/us/fleet', files: [{path: 'fleet/**/*.json'}]}
          template:
            metadata: {name: 'pools-{{.name}}'}
            spec:
              destination: {name: '{{.name}}'}
              source:
                repoURL: https://example.com/us/fleet
                path: charts/pools
                helm:
                  values: |
                    {{- if hasPrefix "so" .name }}
                    weight: {{ dig "sizes" "weight" 1 . }}
                    {{- end }}
        # file: fleet/a/north.json
        {"name": "north", "sizes": {"weight": 900}}
        # file: fleet/a/b/south.json
        {"name": "south",
         "sizes": {"weight": 800}}  # fault: schema/invalid-value error"#,
    );
    repo.check();
    assert_eq!(scope_names(&repo), ["north", "south"]);
}

#[test]
fn a_generator_that_asks_a_service_is_a_skip_and_each_values_file_is_still_tried() {
    with_chart(
        "
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: pools}
        spec:
          goTemplate: true
          generators:
            - scmProvider: {github: {organization: us}}  # skip: unrendered
          template:
            metadata: {name: 'pools-{{.name}}'}
            spec:
              destination: {name: '{{.name}}'}
              source:
                repoURL: https://example.com/us/fleet
                path: charts/pools
                helm:
                  valueFiles: ['/values/{{.name}}.yaml']
        # file: values/north.yaml
        weight: 5
        # file: values/south.yaml
        weight: 500  # fault: schema/invalid-value error",
    )
    .check();
}

#[test]
fn generators_that_multiply_past_the_limit_are_refused() {
    let hundred = |key: &str| (0..100).map(|n| format!("{{{key}: n{n}}}")).collect::<Vec<_>>().join(",");
    let files = "
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: pools}
        spec:
          goTemplate: true
          generators:
            - matrix: {generators: [{list: {elements: [NAMES]}}, {list: {elements: [OTHERS]}}]}  # skip: limit
          template:
            metadata: {name: 'pools-{{.name}}'}
            spec:
              destination: {name: '{{.name}}'}
              source:
                repoURL: https://example.com/us/fleet
                path: charts/pools
                helm:
                  parameters: [{name: weight, value: '{{.weight}}'}]";
    with_chart(&files.replace("NAMES", &hundred("name")).replace("OTHERS", &hundred("other"))).check();
}

#[test]
fn a_chart_of_applications_is_followed() {
    with_chart(
        "
        # file: root.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: root}
        spec:
          destination: {name: in-cluster}
          source:
            repoURL: https://example.com/us/fleet
            path: apps
            helm: {valueFiles: [north.yaml]}
        # file: apps/Chart.yaml
        apiVersion: v2
        name: apps
        version: 1.0.0
        # file: apps/north.yaml
        poolWeight: 250  # fault: schema/invalid-value error
        # file: apps/templates/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: charts/pools
            helm: {valuesObject: {weight: {{ .Values.poolWeight }}}}",
    )
    .check();
}

#[test]
fn the_remote_tells_this_repo_from_another() {
    let repo = with_chart(
        "
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: nodepools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: charts/pools
            helm: {values: 'weight: 500'}  # fault: schema/invalid-value error",
    );
    repo.commit();
    repo.shell("git remote add origin git@example.com:us/fleet.git");
    repo.check();
    repo.shell("git remote set-url origin git@example.com:us/other.git");
    let report = repo.lint(&[]);
    assert_eq!((faults(&report), skips(&report)), (vec![], vec!["apps/pools.yaml unrendered".into()]));
}

#[test]
fn a_values_file_that_is_missing_stops_the_application() {
    let repo = with_chart(
        "
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: charts/pools
            helm: {valueFiles: [gone.yaml]}",
    );
    repo.commit();
    repo.shell("git remote add origin https://example.com/us/fleet");
    assert_eq!(repo.faults(&[]), ["apps/pools.yaml:9 error yaml/render-failure"]);
}

#[test]
fn manifests_in_a_remote_charts_values_are_checked() {
    Fixture::new(
        "
        # file: apps/extra.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: extra}
        spec:
          destination: {name: north}
          sources:
            - {repoURL: 'https://example.com/us/fleet', ref: own}
            - {repoURL: charts.example.com, chart: raw, helm: {valueFiles: [$own/values/extra.yaml]}}
        # file: values/extra.yaml
        extraObjects:
          - |
            # NodePool spec
            weight: 444  # fault: schema/invalid-value error",
    )
    .check();
}

#[test]
fn a_file_in_the_source_folder_overrides_the_application() {
    let repo = with_chart(
        "
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: charts/pools
            helm: {values: 'weight: 5'}
        # file: charts/pools/.argocd-source-other.yaml
        helm:
          values: 'weight: 300'",
    );
    repo.check();
    repo.with(
        "
        # file: charts/pools/.argocd-source-pools.yaml
        helm:
          parameters: [{name: weight, value: '400'}]  # fault: schema/invalid-value error",
    )
    .check();
}

#[test]
fn a_file_parameter_is_the_text_of_its_file() {
    let repo = with_chart(
        "
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: charts/pools
            helm: {fileParameters: [{name: weight, path: weight.txt}]}
        # file: charts/pools/weight.txt
        700  # fault: schema/invalid-value error",
    );
    repo.write("charts/pools/weight.txt", "700");
    repo.check();
}

#[test]
fn common_labels_reach_the_pools() {
    Fixture::new(
        "
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: pools
            kustomize: {commonLabels: {team: 'two words'}}  # fault: schema/invalid-metadata error
        # file: pools/kustomization.yaml
        resources: [nodes.yaml]
        # file: pools/nodes.yaml
        # NodePool spec",
    )
    .check();
}

#[test]
fn a_pool_that_shares_a_file_with_a_cluster_secret_is_checked() {
    with_chart(
        "
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: pools}
        spec:
          goTemplate: true
          generators:
            - clusters: {}
          template:
            metadata: {name: 'pools-{{.name}}'}
            spec:
              destination: {name: '{{.name}}'}
              source:
                repoURL: https://example.com/us/fleet
                path: charts/pools
                helm:
                  values: 'weight: 5'
        # file: setup/all.yaml
        # NodePool spec
        weight: 300  # fault: schema/invalid-value error
        ---
        apiVersion: v1
        kind: Secret
        metadata:
          name: north
          labels: {argocd.argoproj.io/secret-type: cluster}
        stringData: {name: north, server: 'https://north.example.com'}",
    )
    .check();
}

#[test]
fn a_chart_is_rendered_although_other_values_could_add_options_to_its_application() {
    with_chart(
        "
        # file: charts/pools/values.yaml
        weight: 500  # fault: schema/invalid-value error
        # file: root/Chart.yaml
        apiVersion: v2
        name: root
        version: 1.0.0
        # file: root/templates/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: charts/pools
            {{- if .Values.releaseName }}
            helm: {releaseName: {{ .Values.releaseName }} }
            {{- end }}",
    )
    .check();
}

#[test]
fn a_chart_that_is_applied_as_a_directory_is_still_checked() {
    with_chart(
        "
        # file: charts/pools/values.yaml
        weight: 500  # fault: schema/invalid-value error
        # file: apps/pools.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source: {repoURL: 'https://example.com/us/fleet', path: charts/pools, directory: {exclude: old.yaml}}",
    )
    .check();
}
