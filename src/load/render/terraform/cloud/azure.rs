//! An AKS cluster.

use super::declared::Declared;
use crate::k8s::provider::Provider;
use crate::model::cloud::{AutoMode, ManagedCluster, Name, Stack};

pub fn add(kind: &str, it: &Declared, stack: &mut Stack) {
    if kind != "azurerm_kubernetes_cluster" {
        return;
    }
    // A location may be written for people, as `West Europe`.
    let region = |location: Name| Name::new(&location.text.to_lowercase().replace(' ', ""), location.span);
    stack.clusters.push(ManagedCluster {
        span: it.span,
        provider: Provider::Azure,
        name: it.name("name").unwrap_or_else(|| it.generated("name")),
        version: it.name("kubernetes_version"),
        region: it.name("location").map(region),
        has_only_entries: None,
        auto_mode: AutoMode::Unknown,
        has_outside_subnets: true,
        private_endpoint: None,
    });
}
