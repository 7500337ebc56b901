//! What the repo shows of why a pool's nodes do not join.

use std::collections::BTreeSet;

use super::workloads::WorkloadView;
use crate::base::secrets::Concealer;
use crate::check::{self, Levels};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::Nature;
use crate::load::Request;
use crate::load::project::Project;
use crate::simulate::running::Waits;

const MOST_SUSPECTS: usize = 3;

/// Adds the findings that would explain it to the cause of each pod whose node has not joined.
pub(super) fn add<'v>(workloads: impl Iterator<Item = &'v mut WorkloadView>, repo: &Request) -> anyhow::Result<()> {
    let causes = workloads.filter_map(|workload| Some((workload.cause.as_mut()?, &workload.node_pools)));
    let stuck: Vec<_> = causes.filter(|(cause, _)| cause.kind == Waits::NotJoined).collect();
    if stuck.is_empty() {
        return Ok(());
    }
    let project = Project::load(repo)?;
    let mut findings = check::settle(check::find(&project), &project, &Levels::of(&repo.config)).found.findings;
    findings.retain(|finding| finding.rule.nature == Nature::KeepsNodesOut);
    let (sources, concealer) = (&project.sources, Concealer::of([&project.sources]));
    let mut uses = BTreeSet::new();
    for cluster in project.scopes.iter().map(|admitted| project.cluster(admitted)) {
        let names = |pool| Some((cluster.class_of(pool)?.object.id.name.clone(), pool.object.id.name.clone()));
        uses.extend(cluster.pools.iter().filter_map(names));
    }
    for (cause, pools) in stuck {
        let concerns = |finding: &&Finding| {
            let class = finding.object.as_ref().filter(|object| object.kind.ends_with("NodeClass"));
            class.is_none_or(|class| pools.iter().any(|pool| uses.contains(&(class.name.clone(), pool.clone()))))
        };
        for finding in findings.iter().filter(concerns).take(MOST_SUSPECTS) {
            let (file, line) = (&sources.file(finding.span.file).name, sources.position(finding.span).line);
            cause.message +=
                &format!("; {file}:{line} may be why: {} [{}]", concealer.text(&finding.message), finding.rule.id);
        }
    }
    Ok(())
}
