//! What a renderer refuses.

use crate::diagnostic::rule::rules;

rules! {
    /// Kustomize, Helm or Argo CD refuses an overlay or a chart that holds pools or classes, so none of it is deployed.
    ///
    /// This is reported only when the cause lies in the repo: a path that does not exist, a patch that fits nothing, a
    /// template that does not parse, or a value that the deployer does not give. A remote base, a missing program or a
    /// chart that waits for its values is a skip.
    RENDER_FAILURE = "yaml/render-failure", Error, Apply,
    bad: "
        {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}
        # file: kustomization.yaml
        resources: [example.yaml, pools.yaml]",
    good: "
        {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}
        # file: kustomization.yaml
        resources: [example.yaml]";
}
