//! The pools and classes of EKS Auto Mode, against whether the cluster has it.

use super::examples::eks;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::k8s::object::Kind;
use crate::k8s::provider::Provider;
use crate::model::cloud::{AutoMode, Cloud};
use crate::model::{Class, Cluster, Pool};

macro_rules! built_in {
    ($($argument:literal),*) => {
        concat!(
            eks!([$($argument),*]),
            "resource \"kubectl_manifest\" \"pool\" {\n  yaml_body = <<-YAML\n    apiVersion: karpenter.sh/v1\n    kind: NodePool\n    metadata: {name: web}\n",
            "    spec:\n      template:\n        spec:\n          nodeClassRef: {group: eks.amazonaws.com, kind: NodeClass, name: default}\n",
            "          requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]\n  YAML\n}\n"
        )
    };
}

rules! {
    /// A pool or a class is for EKS Auto Mode, and the cluster that the repo makes does not have it on.
    ///
    /// EKS also makes the class `default` only while one of its built-in pools is on.
    AUTO_MODE_OFF = "cloud/auto-mode-off", Warning, Runtime,
    bad: built_in!("compute_config = { enabled = true }"),
    good: built_in!("compute_config = { enabled = true, node_pools = [\"system\"] }");
}

const HELP: &str = "turn it on with `compute_config`";

pub(super) fn off_for_class(class: &Class, cloud: &Cloud) -> Option<Finding> {
    let made = cloud
        .cluster()
        .filter(|made| class.object.kind == Kind::AutoNodeClass && matches!(made.auto_mode, AutoMode::Off))?;
    let message = format!(
        "{} is for Auto Mode, which the cluster `{}` does not have, so nothing serves it",
        class.object, made.name
    );
    Some(AUTO_MODE_OFF.at(class.object.name_span(), message).related(made.span, "the cluster").help(HELP))
}

/// A pool whose class is among the inputs is reported with that class.
pub(super) fn check_pool(pool: &Pool, cluster: &Cluster) -> Option<Finding> {
    if pool.object.target.provider != Provider::EksAuto || cluster.class_of(pool).is_some() {
        return None;
    }
    let (made, class) = (cluster.cloud.cluster()?, pool.class_ref?.name?);
    match made.auto_mode {
        AutoMode::Off => {
            let message = format!(
                "{} is for Auto Mode, which the cluster `{}` does not have, so nothing serves it",
                pool.object, made.name
            );
            Some(AUTO_MODE_OFF.at(class.span, message).related(made.span, "the cluster").help(HELP))
        }
        AutoMode::On { span, built_in_role: None } if class.value == "default" => {
            let message = format!(
                "{} never launches a node: EKS makes the class `default` only for its built-in pools, and none is on",
                pool.object
            );
            Some(
                AUTO_MODE_OFF
                    .at(class.span, message)
                    .related(span, "Auto Mode's settings")
                    .help("add a NodeClass of your own, or list a pool under `node_pools`"),
            )
        }
        _ => None,
    }
}
