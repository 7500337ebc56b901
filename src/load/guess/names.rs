//! What the name of a file, a resource or a deployer suggests.

use std::path::Path;

use super::folders::{ALTERNATIVES, ENVIRONMENTS};
use super::{Clue, word_in};
use crate::base::paths::{file_name, parent};

const KARPENTER: &str = "karpenter";
const POOL_WORDS: [&str; 3] = ["nodepool", "nodeclass", "instancegroup"];

/// In lower case and without dashes, so that `NodePool`, `node_pool` and `node-pool` are one word.
pub fn squeezed(text: &str) -> String {
    text.to_lowercase().replace(['-', '_'], "")
}

/// The one answer to "is this about nodes?", for a name, a path or the whole text of something that cannot be read.
pub fn about_nodes(text: &str) -> Option<Clue> {
    let squeezed = squeezed(text);
    POOL_WORDS.into_iter().chain([KARPENTER]).find(|word| squeezed.contains(word)).map(Clue::Word)
}

/// Whether it is named for a pool, a class or a group, and not just for Karpenter.
pub fn is_for_pools(text: &str) -> bool {
    let squeezed = squeezed(text);
    POOL_WORDS.iter().any(|word| squeezed.contains(word))
}

pub fn is_for_karpenter(text: &str) -> bool {
    text.to_lowercase().contains(KARPENTER)
}

/// Whether a module is named as one that only makes roles, policies or queues.
pub fn is_for_access(source: &str) -> bool {
    word_in(source, &["iam", "irsa", "role", "identity", "policy", "sqs"]).is_some()
}

/// Whether a file is among a repo's tests.
pub fn is_among_tests(path: &str) -> bool {
    path.split('/').any(|folder| ["test", "tests", "e2e"].contains(&folder))
}

/// Whether a queue is named as one for interruption notices.
pub fn is_for_interruptions(name: &str) -> bool {
    is_for_karpenter(name) || name.to_lowercase().contains("interrupt")
}

/// Whether the source of a module suggests that it makes a cluster, its network or its roles.
pub fn may_be_for_cluster(source: &str) -> bool {
    const WORDS: [&str; 12] =
        ["eks", "k8s", "kubernetes", "cluster", "karpenter", "iam", "irsa", "role", "vpc", "network", "subnet", "node"];
    let source = source.to_lowercase();
    WORDS.iter().any(|word| source.contains(word))
}

/// Whether a `.tfvars` file is named as one that is given beside each of the others.
pub fn is_shared_layer(path: &Path) -> bool {
    word_in(
        file_name(path),
        &["base", "common", "default", "defaults", "global", "globals", "secret", "secrets", "shared"],
    )
    .is_some()
}

/// Karpenter's CRDs are named for it, and hold no pool.
pub fn is_for_crds(text: &str) -> bool {
    word_in(text, &["crd", "crds"]).is_some()
}

pub fn is_patch(path: &Path) -> bool {
    word_in(file_name(path), &["patch"]).or(word_in(file_name(parent(path)), &["patch", "patches"])).is_some()
}

/// Whether a file is named as values that someone installs the chart in `chart` with.
pub fn is_values_of(path: &Path, chart: &Path) -> bool {
    let Some((stem, "yaml" | "yml")) = file_name(path).rsplit_once('.') else { return false };
    let folder = parent(path);
    if folder == chart.join("ci") {
        return stem.ends_with("values");
    }
    let is_named = |mark: &&str| stem.starts_with(&format!("values{mark}")) || stem.ends_with(&format!("{mark}values"));
    folder == chart && ["-", ".", "_"].iter().any(is_named) || folder == chart.join("values")
}

/// Whether the file, or one of the two folders above it, is named after the chart.
pub fn is_named_after(path: &Path, chart: &Path) -> bool {
    let name = squeezed(file_name(chart));
    path.iter().rev().take(3).any(|part| squeezed(&part.to_string_lossy()).contains(&name))
}

/// Whether a values file only shows or tests the chart.
pub fn is_sample_values(path: &Path) -> bool {
    parent(path).ends_with("ci") || word_in(file_name(path), &["example", "sample", "test"]).is_some()
}

/// The environments that a file is named for, such as `dev` for `pool-dev.yaml`.
pub fn environments_of(file: &Path) -> Vec<&'static str> {
    ENVIRONMENTS.iter().filter_map(|word| word_in(file_name(file), &[word])).collect()
}

/// Whether a file is named as one of several from which a cluster takes one.
pub fn is_alternative(file: &Path) -> bool {
    [ENVIRONMENTS, ALTERNATIVES].iter().any(|words| word_in(file_name(file), words).is_some())
}

pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml")
}
