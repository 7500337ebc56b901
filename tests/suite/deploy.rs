//! What each cluster receives through Flux, Argo CD, Helm, helmfile, Terraform and scripts.

mod argo;
mod argo_agreement;
mod flux;
mod gate;
mod helm;
mod helmfile_agreement;
mod idle_charts;
mod released;
mod scopes;
mod terraform;
mod unfollowed;
mod unused_parts;

use crate::support::fixture::{Fixture, skips};
use crate::support::{Folder, example};

/// A pool and its class. The pool's `weight` is on line 6.
fn nodes(weight: &str) -> String {
    example::manifest(&format!("# NodePool spec\nweight: {weight}"))
}

/// These files beside the chart `charts/pools`, whose pool takes `.Values.weight`.
fn with_chart(files: &str) -> Fixture {
    let chart = "
        # file: charts/pools/Chart.yaml
        apiVersion: v2
        name: pools
        version: 1.0.0
        # file: charts/pools/values.yaml
        weight: 10
        # file: charts/pools/templates/nodes.yaml
        # NodePool spec
        weight: {{ .Values.weight }}";
    Fixture::new(chart).with(files)
}

/// What a weight above 100 at this place gives.
fn too_heavy(place: &str) -> [String; 1] {
    [format!("{place} error schema/invalid-value")]
}

fn scope_names(folder: &Folder) -> Vec<String> {
    let listing = folder.run(&["scopes", "-o", "json"]).json();
    listing["scopes"].as_array().unwrap().iter().map(|scope| scope["name"].as_str().unwrap().into()).collect()
}
