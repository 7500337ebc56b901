//! A secret that enters by any way, goes through any function and lands in any field appears in no output.

use super::all_output;
use crate::support::fixture::Fixture;
use crate::support::random::{Random, scaled};

/// A repo, in which `SECRET` is the secret and `NODES` the objects that use it, and what its language can make of it.
#[rustfmt::skip]
const WAYS: [(&str, &[&str]); 4] = [
    (
        r#"
# file: main.tf
variable "word" { sensitive = true }
locals {
  word  = sensitive("SECRET")
  inner = yamldecode(sensitive("a: SECRET"))
}
resource "kubectl_manifest" "nodes" {
  yaml_body = <<YAML
NODES
# end
YAML
}
# file: terraform.tfvars
word = "SECRET""#,
        &[
            "${var.word}", "${upper(local.word)}", "${local.inner.a}", "${base64encode(var.word)}", "${substr(var.word, 0, 12)}",
            r#"${split("-", local.word)[0]}"#, r#"${replace(var.word, "-", "x")}"#, r#"${upper("a${var.word}")}"#,
            r#"${join("", [for part in split("-", var.word) : title(part)])}"#, r#"${regex("[a-z]+", var.word)}"#,
        ],
    ),
    (
        "
# file: flux/sync.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: pools}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./pools
  postBuild: {substituteFrom: [{kind: Secret, name: site}]}
---
apiVersion: v1
kind: Secret
metadata: {name: site}
stringData:
  WORD: SECRET
# file: pools/nodes.yaml
NODES",
        &["${WORD}", "${WORD^^}", "${WORD%-*}", "${WORD/-/x}", "${WORD:0:12}"],
    ),
    (
        "
# file: flux/sync.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: pools}
spec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}
  valuesFrom: [{kind: Secret, name: site}]
---
apiVersion: v1
kind: Secret
metadata: {name: site}
stringData:
  values.yaml: |
    word: SECRET
# file: chart/Chart.yaml
{apiVersion: v2, name: pools, version: 1.0.0}
# file: chart/templates/nodes.yaml
NODES",
        HELM_FUNCTIONS,
    ),
    (
        r#"
# file: main.tf
resource "helm_release" "pools" {
  chart         = "./chart"
  set_sensitive = [{ name = "word", value = "SECRET" }]
}
# file: chart/Chart.yaml
{apiVersion: v2, name: pools, version: 1.0.0}
# file: chart/templates/nodes.yaml
NODES"#,
        HELM_FUNCTIONS,
    ),
];

const HELM_FUNCTIONS: &[&str] =
    &["{{ .Values.word }}", "{{ upper .Values.word }}", "{{ b64enc .Values.word }}", "{{ trunc 12 .Values.word }}"];

/// Each `VALUE` is made from the secret. Some are faults, and the others show in a plan.
const NODES: &str = "
# NodePool spec
weight: VALUE
# NodePool spec.template
metadata:
  labels:
    team: VALUE
# NodePool spec.template.spec
requirements:
  - key: kubernetes.io/arch
    operator: In
    values:
      - VALUE
# EC2NodeClass spec
role: node-VALUE
tags:
  site: VALUE
userData: |
  #!/bin/bash
  /opt/join VALUE";

#[test]
fn a_planted_secret_appears_in_no_output() {
    let mut random = Random::new();
    for (repo, functions) in WAYS.iter().cycle().take(scaled(2 * WAYS.len())) {
        let nodes: String =
            NODES.split_inclusive("VALUE").map(|part| part.replace("VALUE", random.pick::<&str>(functions))).collect();
        let with = |secret: &str| repo.replace("NODES", nodes.trim_start()).replace("SECRET", secret);
        let fixture = Fixture::new(&with("marmaladejar-old"));
        fixture.commit();
        let printed = all_output(&fixture.with(&with("marmaladejug-new")));
        // The second is how the first starts in Base64.
        let leaks = |line: &&str| line.to_lowercase().contains("marmalade") || line.contains("bWFybWFsYWRl");
        assert_eq!(printed.lines().find(leaks), None, "{}", with("SECRET"));
        assert!(printed.contains("schema/wrong-type") && printed.contains("<concealed"), "{printed}");
    }
}
