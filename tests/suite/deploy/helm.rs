use super::{scope_names, too_heavy, with_chart};
use crate::support::{Folder, findings};

const APPLICATION: &str = "
        # file: app.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: charts/pools";

#[test]
fn a_finding_points_at_the_value_in_the_turn_of_the_loop_that_took_it() {
    with_chart(
        "
        # file: charts/pools/templates/pools.yaml
        {{- range $name, $pool := .Values.pools }}
        ---
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata:
          name: {{ $name }}
        spec:
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]
              taints: {{ toJson $pool.marks }}
        {{- end }}
        # file: charts/pools/values.yaml
        weight: 10
        pools:
          one:
            marks: [{key: a, effect: Never}]  # fault: schema/invalid-value error
          two:
            marks: [{key: a, effect: Never}]  # fault: schema/invalid-value error",
    )
    .check();
}

#[test]
fn a_block_that_a_value_fills_points_at_the_line_of_the_value() {
    with_chart(
        "
        # file: charts/pools/templates/nodes.yaml
        # EC2NodeClass spec
        amiSelectorTerms: [{alias: bottlerocket@v1.45.0}]
        userData: |
          {{- .Values.boot | nindent 4 }}
        # file: charts/pools/values.yaml
        boot: |
          [settings.kubernetes]
          max-pods = = 3  # fault: userdata/toml error",
    )
    .check();
}

#[test]
fn user_data_is_checked_or_skipped_where_other_values_may_set_the_family() {
    let template = "
        # file: charts/pools/templates/nodes.yaml
        # EC2NodeClass spec
        amiSelectorTerms: [{alias: bottlerocket@v1.45.0}]
        userData: 'max-pods = = 3'  # fault: userdata/toml warning
        {{- with .Values.family }}
        amiFamily: {{ . }}
        {{- end }}";
    with_chart(template).check();
    let report = with_chart(&template.replace("alias: bottlerocket@v1.45.0", "id: ami-0123456789abcdef0")).lint(&[]);
    assert!(report["skipped"].to_string().contains("userData is not checked"), "{report}");
}

#[test]
fn an_unknown_field_says_what_each_helm_does() {
    let repo = with_chart(
        "
        # file: charts/pools/templates/nodes.yaml
        # NodePool spec
        wieght: 5",
    );
    let message = |folder: &Folder| findings(&folder.lint(&[]))[0]["message"].as_str().unwrap().to_owned();
    assert!(message(&repo).contains("Helm 3 drops"));
    assert!(!message(&repo.with(APPLICATION)).contains("Helm"));
}

#[test]
fn a_required_value_is_a_skip_until_a_deployer_fails_to_give_it() {
    let repo = with_chart(
        r#"
        # file: charts/pools/Chart.yaml
        {apiVersion: v2, name: pools, version: 1.0.0}  # skip: unrendered
        # file: charts/pools/templates/nodes.yaml
        # NodePool spec
        weight: {{ required "give a size" .Values.size }}"#,
    );
    repo.check();
    assert_eq!(repo.with(APPLICATION).faults(&[]), ["charts/pools/templates/nodes.yaml:6 error yaml/render-failure"]);
}

#[test]
fn a_template_that_was_not_rendered_gives_no_error() {
    with_chart(
        r#"
        # file: charts/pools/Chart.yaml
        {apiVersion: v2, name: pools, version: 1.0.0}  # skip: unrendered
        # file: charts/pools/templates/nodes.yaml
        # NodePool spec
        weight: 900  # fault: schema/invalid-value warning
        limits: {cpu: {{ required "give a size" .Values.size }} }"#,
    )
    .check();
}

#[test]
fn an_aliased_dependency_takes_its_own_values_and_a_remote_one_is_left_out() {
    let report = with_chart(
        "
        # file: all/Chart.yaml
        apiVersion: v2
        name: all
        version: 1.0.0
        dependencies:
          - {name: pools, alias: batch, version: 1.0.0, repository: 'file://../charts/pools'}
          - {name: karpenter, version: '~1.6.0', repository: 'oci://public.ecr.aws/karpenter'}
        # file: all/values.yaml
        batch:
          weight: 333  # fault: schema/invalid-value error
        karpenter:
          settings: {clusterName: demo}",
    )
    .check();
    assert_eq!(report["summary"]["releases"][0], "Karpenter AWS 1.6 (pinned in all/Chart.yaml)");
}

#[test]
fn values_that_no_deployer_uses_are_a_skip() {
    with_chart(
        "
        # file: app.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: pools}
        spec:
          destination: {name: north}
          source:
            repoURL: https://example.com/us/fleet
            path: charts/pools
            helm: {valueFiles: [values-north.yaml]}
        # file: charts/pools/values-north.yaml
        weight: 5
        # file: charts/pools/values-south.yaml
        weight: 500  # skip: unrendered",
    )
    .check();
}

#[test]
fn a_helmfile_is_read_for_each_environment_and_runs_nothing() {
    let repo = with_chart(
        r#"
        # file: helmfile.yaml.gotmpl
        environments:
          north: {values: [{size: 5}]}
          south: {values: [envs/south.yaml]}
        ---
        releases:
          - name: pools
            chart: ./charts/pools
            values: ['values/{{`{{ .Release.Name }}`}}.yaml.gotmpl']
        # file: envs/south.yaml
        other: 1
        size: 505  # fault: schema/invalid-value error
        # file: values/pools.yaml.gotmpl
        weight: {{ .Values.size }}
        note: {{ exec "touch" (list "ran") }}"#,
    );
    repo.check();
    assert_eq!(scope_names(&repo), ["north", "south"]);
    assert!(!repo.path().join("ran").exists());
}

#[test]
fn helmfile_values_that_a_function_fetches_are_said_to_be_unknown() {
    let report = with_chart(
        r#"
        # file: helmfile.yaml
        releases:
          - {name: pools, chart: ./charts/pools, values: [all.yaml.gotmpl]}
        # file: all.yaml.gotmpl
        {{ exec "./values" (list) }}"#,
    )
    .check();
    let skip = &report["skipped"][0];
    assert_eq!((&skip["file"], &skip["kind"]), (&"helmfile.yaml".into(), &"placeholder".into()));
}

#[test]
fn a_kustomization_with_a_local_chart_is_built_and_the_chart_rendered() {
    with_chart(
        "
        # file: kustomization.yaml
        helmCharts:
          - name: pools
            valuesInline: {weight: 123}  # fault: schema/invalid-value error",
    )
    .check();
}

#[test]
fn a_baseline_that_names_the_template_line_still_matches() {
    let repo = with_chart(
        "
        # file: charts/pools/templates/nodes.yaml
        # NodePool spec
        weight: {{ add 0 .Values.weight 0 1 }}  # fault: schema/invalid-value error
        # file: charts/pools/values.yaml
        weight: 499",
    );
    repo.check();
    repo.run(&["lint", "--baseline", "known.json", "--update-baseline"]).success();
    // Now the same text renders to a value that can be traced.
    repo.write("charts/pools/values.yaml", "weight: 499\nadd: 500\n");
    assert_eq!(repo.faults(&[]), too_heavy("charts/pools/values.yaml:2"));
    assert!(repo.faults(&["--baseline", "known.json"]).is_empty());
}
