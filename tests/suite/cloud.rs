//! The cloud side of a cluster, and the workloads in charts that are not in the repo.

mod alone;
mod charts;
mod eksctl;
mod facts;
mod nodes;
mod permissions;
mod terraform;

use crate::support::fixture::Fixture;

/// The cloud rules that fire on a repo once it is edited, and has `more` as one more Terraform file.
fn rules_after(repo: &str, edits: &[(&str, &str)], more: &str) -> Vec<String> {
    let edit = |repo: String, (from, to): &(&str, &str)| {
        assert!(repo.contains(from), "{from}");
        repo.replace(from, to)
    };
    let repo =
        Fixture::new(&edits.iter().fold(repo.to_owned(), edit)).with(&format!("# file: infra/more.tf\n{more}\n"));
    let rule_in =
        |fault: &String| Some(fault.split_whitespace().find_map(|word| word.strip_prefix("cloud/"))?.to_owned());
    repo.faults(&[]).iter().filter_map(rule_in).collect()
}
