//! The release of Karpenter that a cluster runs, from the controller's Deployment.

use serde_json::Value as Json;

use crate::k8s::provider::Release;

pub const SELECTOR: &str = "app.kubernetes.io/name=karpenter";

/// Only AWS's chart keeps its version label up to date: KWOK's says 0.35 at every release.
pub fn of_deployment(deployment: &Json, trust_label: bool) -> Option<Release> {
    let containers = deployment["spec"]["template"]["spec"]["containers"].as_array()?;
    let controller = containers.iter().find(|container| container["name"] == "controller").or(containers.first())?;
    let tag = controller["image"].as_str().and_then(|image| Some(image.split('@').next()?.rsplit_once(':')?.1));
    let label = if trust_label { deployment["metadata"]["labels"]["app.kubernetes.io/version"].as_str() } else { None };
    [tag, label].into_iter().flatten().find_map(|version| version.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_controllers_tag_comes_before_the_label() {
        for (image, trust_label, expected) in [
            ("registry:5000/controller:1.8.3@sha256:ab", true, Some(Release::new(1, 8))),
            ("registry:5000/controller@sha256:ab", true, Some(Release::new(0, 35))),
            ("controller:latest", false, None),
        ] {
            let containers = [("proxy", "proxy:2.1"), ("controller", image)]
                .map(|(name, image)| serde_json::json!({"name": name, "image": image}));
            let deployment = serde_json::json!({
                "metadata": {"labels": {"app.kubernetes.io/version": "0.35.0"}},
                "spec": {"template": {"spec": {"containers": containers}}},
            });
            assert_eq!(of_deployment(&deployment, trust_label), expected, "{image}");
        }
    }
}
