//! Parts of templates and modules that nothing in the repo reaches. Whoever does so gets what they hold.

use super::with_chart;
use crate::support::fixture::Fixture;

#[test]
fn what_a_chart_spells_out_under_with_range_and_default_is_checked() {
    with_chart(
        r#"
        # file: charts/pools/values.yaml
        weight: 10
        policy: WhenEmpty
        # file: charts/pools/templates/spare.yaml
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata:
          name: spare
        spec:
          disruption:
            consolidationPolicy: {{ .Values.policy | default "Always" }}  # fault: schema/invalid-value warning
            consolidateAfter: {{ default "1m" .Values.after | quote }}
            {{- with .Values.budgets }}
            budget:  # fault: schema/unknown-field warning
              {{- toYaml . | nindent 6 }}
            {{- end }}
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements:
                - {key: kubernetes.io/os, operator: In, values: [linux]}
                {{- range .Values.keys }}
                - key: {{ . }}
                  operator: Exist  # fault: schema/invalid-value warning
                {{- end }}"#,
    )
    .check();
}

#[test]
fn a_field_that_other_values_add_is_not_missing_although_blank_lines_set_it_off() {
    with_chart(
        "
        # file: charts/pools/templates/spare.yaml
        apiVersion: karpenter.k8s.aws/v1
        kind: EC2NodeClass
        metadata:
          name: spare
        spec:
          role: nodes
          amiSelectorTerms: [{alias: al2023@v20250915}]
          securityGroupSelectorTerms: [{id: sg-0123456789abcdef0}]

          # Where the nodes go.
          {{- with .Values.subnets }}
          subnetSelectorTerms: {{ toJson . }}
          {{- end }}",
    )
    .check();
}

#[test]
fn each_branch_of_a_template_that_nothing_fills_is_checked() {
    Fixture::new(
        "
        # file: pool.yaml.j2
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata:
          name: spare
        spec:
          {% if first %}
          weight: 100
          {% else %}
          weight: 500  # fault: schema/invalid-value warning
          {% endif %}
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements: []",
    )
    .check();
}

#[test]
fn a_manifest_among_values_that_nothing_deploys_is_checked_on_its_own() {
    Fixture::new(
        "
        # file: raw.yaml
        resources:
          - apiVersion: karpenter.sh/v1  # skip: unsupported
            kind: NodePool
            metadata: {name: spare}
            spec:
              weight: 500  # fault: schema/invalid-value warning
              template:
                spec:
                  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
                  requirements: []",
    )
    .check();
}

/// These files beside a module that applies one pool, with the variables `weight` and `requirements`.
fn with_module(files: &str) -> Fixture {
    let module = r#"
        # file: modules/pool/main.tf
        variable "weight" {}
        variable "requirements" { default = [] }
        resource "kubectl_manifest" "pool" {
          yaml_body = yamlencode({
            apiVersion = "karpenter.sh/v1"
            kind       = "NodePool"
            metadata   = { name = "spare" }
            spec = {
              weight = var.weight
              template = { spec = {
                nodeClassRef = { group = "karpenter.k8s.aws", kind = "EC2NodeClass", name = "default" }
                requirements = var.requirements
              } }
            }
          })
        }"#;
    Fixture::new(module).with(files)
}

#[test]
fn a_fallback_is_checked_where_the_value_before_it_is_not_known() {
    for call in ["coalesce(var.given, ", "try(var.given.weight, ", "lookup(var.given, \"weight\", "] {
        with_module(&format!(
            r#"
            # file: main.tf
            variable "given" {{ default = null }}
            locals {{
              usual = 500  # fault: schema/invalid-value warning
            }}
            module "pool" {{
              source = "./modules/pool"
              weight = {call}local.usual)
            }}"#
        ))
        .check();
    }
}

#[test]
fn a_loop_and_the_defaults_of_a_type_are_checked_in_a_module_that_is_off() {
    with_module(
        r#"
        # file: main.tf
        variable "enabled" { default = false }
        variable "keys" { type = list(string) }
        variable "pool" {
          type = object({
            name   = string
            weight = optional(number, 500)  # fault: schema/invalid-value warning
          })
        }
        module "pool" {
          count  = var.enabled ? 1 : 0
          source = "./modules/pool"
          weight = var.pool.weight
          requirements = [for key in var.keys : {
            key      = key
            operator = "Exist"  # fault: schema/invalid-value warning
          }]
        }"#,
    )
    .check();
}

#[test]
fn a_module_that_only_an_example_calls_is_checked_with_its_own_defaults() {
    with_module(
        r#"
        # file: main.tf
        variable "weight" {
          default = 500  # fault: schema/invalid-value error
        }
        module "pool" {
          source = "./modules/pool"
          weight = var.weight
        }
        # file: examples/light/main.tf
        module "light" {
          source = "../.."
          weight = 5
        }"#,
    )
    .check();
}

#[test]
fn a_chart_may_print_an_unknown_value_inside_brackets() {
    with_chart(
        r#"
        # file: charts/pools/templates/spare.yaml
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata:
          name: spare
        spec:
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements:
                - {key: karpenter.k8s.aws/instance-family, operator: In, values: [{{ .Values.family }}]}
        # file: main.tf
        variable "family" {}
        resource "helm_release" "pools" {
          name   = "pools"
          chart  = "./charts/pools"
          values = [yamlencode({
            family = var.family
            weight = 500  # fault: schema/invalid-value error
          })]
        }"#,
    )
    .check();
}

#[test]
fn a_cluster_with_two_releases_of_karpenter_is_not_held_to_either() {
    let release = |name: &str, version: &str| {
        format!(
            r#"resource "helm_release" "{name}" {{
              name       = "karpenter"
              namespace  = "{name}"
              repository = "oci://public.ecr.aws/karpenter"
              chart      = "karpenter"
              version    = "{version}"
              values     = [var.values]
            }}"#
        )
    };
    let pool = "module \"pool\" {\n  source = \"../modules/pool\"\n  weight = 5\n}";
    let (old, new) = (release("old", "0.29.0"), release("new", "1.0.6"));
    let faults = with_module(&format!(
        "# file: trial/main.tf\n{old}\nmodule \"new\" {{ source = \"../modules/new\" }}\n{pool}\n\
         # file: prod/main.tf\nmodule \"new\" {{ source = \"../modules/new\" }}\n{pool}\n\
         # file: modules/new/main.tf\n{new}"
    ))
    .faults(&[]);
    assert_eq!(
        faults,
        ["modules/pool/main.tf:5 warning api/not-served", "trial/main.tf:6 warning controller/wrong-version"]
    );
}

#[test]
fn the_words_among_the_settings_for_a_registrys_chart_are_checked() {
    let report = Fixture::new(
        r#"
        # file: main.tf
        resource "helm_release" "pools" {
          name       = "pools"
          repository = "https://charts.example.com"
          chart      = "pools"
          values     = [file("pools.yaml")]
        }
        # file: pools.yaml
        pools:
          web:
            requirements:
              - {key: kubernetes.io/arch, operator: Is, values: [amd64]}  # fault: schema/invalid-value warning  # skip: unrendered
              - {key: karpenter.k8s.aws/instance-cpu, operator: In, values: [4, 8]}
              - {key: instance-family, operator: In, values: "m5,m6i"}
            consolidationPolicy: WhenUnderutilized
            expireAfter: 30d  # fault: schema/invalid-value warning
            blockDeviceMappings:
              - ebs: {volumeSize: 100, volumeType: gp4, ownField: 1}  # fault: schema/invalid-value warning"#,
    )
    .check();
    let message = report["findings"][0]["message"].as_str().unwrap();
    assert!(message.ends_with("(if the setting is passed on as it stands)"), "{message}");
}

#[test]
fn a_template_whose_branches_are_not_yaml_together_is_checked_without_them() {
    Fixture::new(
        "
        # file: pool.yaml.j2
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata:
          name: spare
        spec:
          weight: 500  # fault: schema/invalid-value error
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements:
              {% if narrow %}
                - {key: kubernetes.io/os, operator: In, values: [linux]}
              {% else %}
                []
              {% endif %}",
    )
    .check();
}

#[test]
fn a_fallback_among_the_values_of_a_chart_is_rendered_with_it() {
    with_chart(
        r#"
        # file: main.tf
        variable "pool" {}
        resource "helm_release" "pools" {
          name   = "pools"
          chart  = "./charts/pools"
          values = [yamlencode({
            weight = try(var.pool.weight, 500)  # fault: schema/invalid-value warning
          })]
        }"#,
    )
    .check();
}

#[test]
fn a_branch_inside_one_that_is_not_taken_is_tried_with_it() {
    with_module(
        r#"
        # file: main.tf
        variable "size" {}
        variable "stage" { default = "dev" }
        locals {
          by_size = var.size == "small" ? 10 : var.size == "large" ? 500 : 50  # fault: schema/invalid-value warning
        }
        module "pool" {
          source = "./modules/pool"
          weight = var.stage == "dev" ? 5 : local.by_size
        }"#,
    )
    .check();
}

#[test]
fn a_manifest_for_a_dependency_that_is_off_is_checked() {
    Fixture::new(
        "
        # file: tools/Chart.yaml
        apiVersion: v2
        name: tools
        version: 1.0.0
        dependencies: [{name: raw, version: 1.0.0, repository: 'https://charts.example.com', condition: raw.enabled}]
        # file: tools/values.yaml
        raw:
          enabled: false
          resources:
            - apiVersion: karpenter.sh/v1
              kind: NodePool
              metadata: {name: spare-<cluster>}
              spec:
                weight: 500  # fault: schema/invalid-value warning
                template:
                  spec:
                    nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
                    requirements: []",
    )
    .check();
}

#[test]
fn settings_that_a_module_only_hands_on_are_a_skip_and_their_words_are_checked() {
    Fixture::new(
        r#"
        # file: main.tf
        variable "pools" {  # skip: unsupported
          type = list(object({
            requirements = optional(any, [
              { key = "karpenter.sh/capacity-type", operator = "Is", values = ["spot"] },  # fault: schema/invalid-value warning
            ])
          }))
        }
        output "values" { value = yamlencode({ pools = var.pools }) }"#,
    )
    .check();
}

#[test]
fn a_fallback_answers_only_for_what_it_brings_in() {
    Fixture::new(
        r#"
        # file: main.tf
        variable "role" {}
        variable "enabled" { default = false }
        resource "kubectl_manifest" "class" {
          yaml_body = !var.enabled ? "" : <<-YAML
            apiVersion: karpenter.k8s.aws/v1
            kind: EC2NodeClass
            metadata: {name: default}
            spec:
              amiSelectorTerms: [{alias: al2023@v20250915}]
              subnetSelectorTerms: [{id: subnet-0123456789abcdef0}]
              securityGroupSelectorTerms: [{id: sg-0123456789abcdef0}]
            %{ if coalesce(var.role, "none") != "none" }
              role: ${var.role}
            %{ endif }
              instanceStorePolicy: RAID1  # fault: schema/invalid-value warning
          YAML
        }"#,
    )
    .check();
}

#[test]
fn what_else_a_blocks_switch_turns_on_is_unknown_while_it_is_off() {
    Fixture::new(
        r#"
        # file: role/main.tf
        variable "enabled" {}
        output "name" { value = var.enabled ? "nodes" : null }
        # file: main.tf
        variable "enabled" { default = false }
        module "role" {
          source  = "./role"
          enabled = var.enabled
        }
        resource "kubectl_manifest" "class" {
          count = var.enabled ? 1 : 0
          yaml_body = yamlencode({
            apiVersion = "karpenter.k8s.aws/v1"
            kind       = "EC2NodeClass"
            metadata   = { name = "default" }
            spec = {
              role                       = module.role.name
              amiSelectorTerms           = [{ alias = "al2023@v20250915" }]
              subnetSelectorTerms        = [{ id = "subnet-0123456789abcdef0" }]
              securityGroupSelectorTerms = [{ id = "sg-0123456789abcdef0" }]
              instanceStorePolicy        = "RAID1"  # fault: schema/invalid-value error
            }
          })
        }"#,
    )
    .check();
}
