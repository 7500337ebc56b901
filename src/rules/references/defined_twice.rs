//! Manifests that claim one name.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::{Severity, rules};
use crate::k8s::object::{Kind, Object};
use crate::model::Cluster;
use crate::yaml::placeholder::{self, Role};

rules! {
    /// Two manifests define one object.
    ///
    /// kubectl applies both and the last wins, so the other has no effect. Kustomize and Flux refuse the pair.
    /// It is an error when both are in one file and differ.
    DEFINED_TWICE = "references/defined-twice", Warning, Runtime,
    bad: "
        # NodePool spec
        weight: 10
        ---
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: {name: default}
        spec:
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements: []",
    good: "
        # NodePool spec
        weight: 10";
}

pub fn check(cluster: &Cluster) -> Findings {
    let mut out = Findings::default();
    let mut seen = FxHashMap::<_, &Object>::default();
    let mut branching = FxHashMap::default();
    for object in cluster.objects.iter().filter(|object| object.kind.provisions_nodes()) {
        let Some(name) = object.name() else { continue };
        let namespace = if object.kind == Kind::InstanceGroup { object.id.namespace.as_deref() } else { None };
        let first = match seen.entry((object.id.group(), &object.id.kind, namespace, name)) {
            Entry::Occupied(first) => *first.get(),
            Entry::Vacant(slot) => {
                slot.insert(object);
                continue;
            }
        };
        // A template may choose between the two.
        let file = object.root.span.file;
        let has_branches = || placeholder::find(&cluster.sources.file(file).text).any(|found| found.role == Role::Open);
        if object.partial
            || first.partial
            || file == first.root.span.file && *branching.entry(file).or_insert_with(has_branches)
        {
            continue;
        }
        let same = first.root.same_value(&object.root);
        let consequence = match (same, first.root.span.file == file) {
            (true, _) => "which Kustomize and Flux refuse",
            (false, true) => "so one definition overwrites the other",
            (false, false) => "so one definition overwrites the other where both files are applied",
        };
        let is_proven = !same && first.root.span.file == object.root.span.file && !object.root.holds_unknown();
        let finding = DEFINED_TWICE
            .at(object.name_span(), format!("{object} is defined twice, {consequence}"))
            .severity(if is_proven { Severity::Error } else { Severity::Warning })
            .label("defined again here")
            .related(first.name_span(), "first defined here")
            .help("rename or delete one; if they are for different clusters, declare `scopes` in `.karp.yaml`");
        out.add(object, finding.rests_on(Evidence::SameCluster));
    }
    out
}
