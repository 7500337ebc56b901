//! Variables that Flux cannot fill in.

use crate::diagnostic::rule::rules;

rules! {
    /// A pool or a class uses a `${NAME}` that its Flux Kustomization does not define, or that Flux cannot read.
    ///
    /// With `postBuild`, Flux fills in every `${…}`, in userData too. One without a value turns blank, and from
    /// kustomize-controller 1.9 it fails the build. Write `$${NAME}` for a variable of the script's own. Nothing is
    /// reported when a ConfigMap or a Secret of `substituteFrom` is not in the repo.
    UNDEFINED_VARIABLE = "references/undefined-variable", Warning, Runtime,
    bad: "
        # NodePool spec
        weight: ${WEIGHT}
        # file: flux/pools.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: pools}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          postBuild: {substitute: {CLUSTER: prod}}",
    good: "
        # NodePool spec
        weight: ${WEIGHT}
        # file: flux/pools.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: pools}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          postBuild: {substitute: {WEIGHT: '10'}}";
}
