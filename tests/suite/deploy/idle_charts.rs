//! Charts that nothing in the repo deploys, that wait for values, or that leave a part switched off.

use super::with_chart;

#[test]
fn a_pool_is_checked_although_another_template_waits_for_a_value() {
    with_chart(
        "
        # file: charts/pools/values.yaml
        weight: 500  # fault: schema/invalid-value error
        # file: charts/pools/templates/route.yaml
        kind: Ingress
        host: {{ required \"give a host\" .Values.host }}",
    )
    .check();
}

#[test]
fn the_values_of_a_pool_are_checked_around_those_that_it_waits_for() {
    with_chart(
        "
        # file: charts/pools/Chart.yaml
        apiVersion: v2  # skip: unrendered
        name: pools
        version: 1.0.0
        # file: charts/pools/values.yaml
        weight: 500  # fault: schema/invalid-value error
        # file: charts/pools/templates/nodes.yaml
        # NodePool spec
        weight: {{ .Values.weight }}
        limits:
          cpu: {{ required \"give a limit\" .Values.cpu }}
          memory: {{ .Values.quota.memory }}",
    )
    .check();
}

#[test]
fn each_branch_that_is_off_is_checked_without_the_others() {
    with_chart(
        "
        # file: charts/pools/templates/class.yaml
        {{- if and .Values.spare (eq .Values.cloud \"aws\") }}
        apiVersion: karpenter.k8s.aws/v1
        kind: EC2NodeClass
        metadata:
          name: spare
        spec:
          {{- if .Values.role }}
          role: nodes
          {{- end }}
          {{- if .Values.profile }}
          instanceProfile: nodes
          {{- end }}
          amiSelectorTerms: [{alias: al2023@v20250915}]
          subnetSelectorTerms: [{id: subnet-0123456789abcdef0}]
          securityGroupSelectorTerms: [{id: sg-0123456789abcdef0}]
          instanceStorePolicy: RAID1  # fault: schema/invalid-value warning
          {{- if .Values.watched }}
          detailedMonitoring: true
          {{- else }}
          detailedMonitorng: false  # fault: schema/unknown-field warning
          {{- end }}
        {{- end }}",
    )
    .check();
}

#[test]
fn a_value_that_no_template_reads_is_told_from_one_that_is_passed_on() {
    with_chart(
        "
        # file: charts/pools/values.yaml
        weight: 10
        notes: {weights: passed on}
        unrelated: 1
        # file: charts/pools/values-prod.yaml
        wieght: 20  # fault: references/unread-value warning",
    )
    .check();
}

#[test]
fn a_values_file_is_known_by_its_keys() {
    with_chart(
        "
        # file: charts/pools/sites/lisbon.yaml
        weight: 500  # fault: schema/invalid-value warning
        # file: charts/pools/sites/owners.yaml
        team: platform",
    )
    .check();
}

#[test]
fn a_pool_that_is_off_is_checked_although_a_part_of_it_cannot_be_forced_on() {
    with_chart(
        r#"
        # file: charts/pools/values.yaml
        weight: 10
        spare: 500  # fault: schema/invalid-value warning
        labels: {}
        # file: charts/pools/templates/spare.yaml
        {{- if and .Values.hasSpare (contains "${" .Values.hasSpare) }}
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata:
          name: spare
          {{- if .Values.labels }}
          labels:
            team: web
            {{- toYaml .Values.labels | nindent 4 }}
          {{- end }}
        spec:
          weight: {{ .Values.spare }}
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements: []
        {{- end }}"#,
    )
    .check();
}

#[test]
fn a_pool_is_checked_although_a_packed_dependency_waits_for_a_value() {
    let repo = with_chart(
        "
        # file: charts/pools/Chart.yaml
        apiVersion: v2  # skip: unrendered
        name: pools
        version: 1.0.0
        # file: charts/pools/values.yaml
        weight: 500  # fault: schema/invalid-value error
        # file: agent/Chart.yaml
        apiVersion: v2
        name: agent
        version: 1.0.0
        # file: agent/templates/settings.yaml
        kind: ConfigMap
        data: {cluster: {{ required \"give a cluster\" .Values.cluster }} }",
    );
    repo.shell("helm package agent --destination charts/pools/charts");
    repo.check();
}

#[test]
fn a_value_under_karpenters_name_is_read_if_the_parent_chart_reads_it() {
    with_chart(
        "
        # file: charts/pools/Chart.yaml
        apiVersion: v2
        name: pools
        version: 1.0.0
        dependencies: [{name: karpenter, version: 1.6.0, repository: 'oci://public.ecr.aws/karpenter'}]
        # file: charts/pools/values.yaml
        karpenter:
          settings:
            clusterName: prod
            poolWeight: 10
            poolColour: red  # fault: controller/unread-value warning
        # file: charts/pools/templates/nodes.yaml
        # NodePool spec
        weight: {{ .Values.karpenter.settings.poolWeight }}",
    )
    .check();
}

#[test]
fn the_values_of_a_charts_unit_tests_are_not_installed() {
    with_chart("# file: charts/pools/tests/values.yaml\nweight: 500").check();
}

#[test]
fn a_skip_that_each_release_of_a_chart_gives_is_told_once() {
    let repo = with_chart(
        "
        # file: charts/pools/templates/_live.tpl
        {{- define \"live\" }}{{ lookup \"v1\" \"Node\" \"\" \"\" }}{{ end }}
        # file: charts/pools/values-dev.yaml
        weight: 20
        # file: charts/pools/values-prod.yaml
        weight: 30",
    );
    assert_eq!(repo.lint(&[])["summary"]["skipped"], 1);
}

#[test]
fn the_default_class_of_a_chart_without_classes_is_left_to_whoever_installs_it() {
    with_chart(
        "
        # file: charts/spare/Chart.yaml
        apiVersion: v2
        name: spare
        version: 1.0.0
        # file: charts/spare/values.yaml
        class: yours
        # file: charts/spare/templates/pool.yaml
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: {name: spare}
        spec:
          template:
            spec:
              requirements: []
              nodeClassRef:
                group: karpenter.k8s.aws
                kind: EC2NodeClass
                name: {{ .Values.class }}",
    )
    .check();
}

#[test]
fn many_skips_with_one_cause_are_one_line() {
    let repo = with_chart("");
    for number in 0..7 {
        repo.write(&format!("pool{number}.jsonnet"), "{ apiVersion: 'karpenter.sh/v1', kind: 'NodePool' }");
    }
    let shown = repo.run(&["lint"]).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(shown.matches("is never run").count(), 1, "{shown}");
    assert!(shown.contains("lists 6 more with this cause"), "{shown}");
}
