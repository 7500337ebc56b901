//! The controller's release, against the cluster's Kubernetes version and against its CRDs.

use crate::base::source::Spanned;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::addon::Addon;
use crate::k8s::provider::Release;
use crate::model::KubernetesVersion;
use crate::model::controller::Controller;
use crate::rules::examples::{pool, release};
use crate::rules::surroundings::Surroundings;

macro_rules! beta_class {
    () => {
        concat!(
            "apiVersion: karpenter.k8s.aws/v1beta1\nkind: EC2NodeClass\nmetadata: {name: default}\nspec:\n  amiFamily: AL2023\n",
            "  role: node\n  subnetSelectorTerms: [{id: subnet-0a1}]\n  securityGroupSelectorTerms: [{id: sg-0a1}]\n"
        )
    };
}

rules! {
    /// The controller's release is older than the first that supports the cluster's Kubernetes version.
    ///
    /// The version is `kubernetesVersion` in the config, or else that of its definition in Terraform or eksctl.
    KUBERNETES_VERSION = "controller/kubernetes-version", Warning, Runtime,
    bad: concat!(pool!(), release!("karpenter", "1.4.0", "settings: {clusterName: demo}"), "# file: .karp.yaml\nkubernetesVersion: \"1.33\"\n"),
    good: concat!(pool!(), release!("karpenter", "1.5.0", "settings: {clusterName: demo}"), "# file: .karp.yaml\nkubernetesVersion: \"1.33\"\n");

    /// The `karpenter-crd` chart is at an older minor release than the controller.
    ///
    /// The API server then drops or refuses the fields and labels that were added in between.
    CRDS_BEHIND = "controller/crds-behind", Warning, Runtime,
    bad: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo}"), release!("karpenter-crd", "1.5.0", "")),
    good: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo}"), release!("karpenter-crd", "1.8.2", ""));

    /// The `karpenter-crd` chart no longer serves the API version that the controller reads.
    ///
    /// A controller before 1.0 reads `v1beta1`, which the CRDs dropped in 1.1.
    CRDS_AHEAD = "controller/crds-ahead", Warning, Runtime,
    bad: concat!(beta_class!(), release!("karpenter", "0.37.7", "settings: {clusterName: demo}"), release!("karpenter-crd", "1.1.0", "")),
    good: concat!(beta_class!(), release!("karpenter", "0.37.7", "settings: {clusterName: demo}"), release!("karpenter-crd", "0.37.7", ""));

    /// The provider's upgrade guide advises against this version, because of a regression.
    WITHDRAWN = "controller/withdrawn-version", Warning, Runtime,
    bad: concat!(pool!(), release!("karpenter", "1.8.4", "settings: {clusterName: demo}")),
    good: concat!(pool!(), release!("karpenter", "1.8.5", "settings: {clusterName: demo}"));
}

pub(super) fn check(around: &Surroundings, controller: Controller) -> Vec<Finding> {
    let Some(release) = controller.release else { return Vec::new() };
    [kubernetes(around, controller, release), crds(around, release), withdrawn(controller)]
        .into_iter()
        .flatten()
        .collect()
}

fn withdrawn(controller: Controller) -> Option<Finding> {
    let written = controller.install.version()?;
    let is_written = |version: &str| written.value.trim_start_matches(['v', '=']) == version;
    let (version, fault, next) = controller.facts.withdrawn.iter().find(|(version, ..)| is_written(version))?;
    let message = format!("Karpenter {version} {fault}, and its maintainers advise against it");
    Some(WITHDRAWN.at(written.span, message).help(format!("use {next} or later")))
}

fn kubernetes(around: &Surroundings, controller: Controller, release: Spanned<Release>) -> Option<Finding> {
    let KubernetesVersion { release: version, defined_at } = around.cluster.kubernetes_version()?;
    let (_, needed) = controller.facts.kubernetes.iter().rfind(|(kubernetes, _)| *kubernetes <= version)?;
    if release.value >= *needed {
        return None;
    }
    let message = format!(
        "Karpenter {} does not support Kubernetes {version}, and may crash or launch nodes that fail",
        release.value
    );
    let finding = KUBERNETES_VERSION.at(release.span, message).related_all(defined_at, "the cluster's version");
    Some(finding.help(format!("upgrade Karpenter to {needed} or later")))
}

fn crds(around: &Surroundings, release: Spanned<Release>) -> Option<Finding> {
    let versions: Option<Vec<_>> = around.installs_of(Addon::KarpenterCrds).map(|chart| chart.release()).collect();
    let crds = versions?.into_iter().max_by_key(|version| version.value)?;
    let (rule, outcome) = if crds.value < release.value {
        (&CRDS_BEHIND, "the API server drops or refuses the fields that were added in between")
    } else if release.value < Release::new(1, 0) && crds.value > Release::new(1, 0) {
        (&CRDS_AHEAD, "the API server no longer serves `v1beta1`, which the controller needs")
    } else {
        return None;
    };
    let message =
        format!("the `karpenter-crd` chart is at {} and the controller at {}, so {outcome}", crds.value, release.value);
    let finding = rule.at(crds.span, message).related(release.span, "the controller's version");
    Some(finding.help("give both charts the same version").rests_on(Evidence::SameCluster))
}
