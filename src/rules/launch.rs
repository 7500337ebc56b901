//! Runs the rules of three categories that judge pools and overlays by instance types. Each runs only where the
//! ones before it found nothing that it would repeat.

use rayon::prelude::*;

use super::candidates::Candidates;
use super::nodeclass::room;
use super::nodepool::{advice, limits, swap};
use super::requirements::{min_values, no_types, overlays, regions, unreachable, values};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::Severity;
use crate::k8s::provider::Provider;
use crate::model::{Cluster, Pool};
use crate::simulate::launch::{CatalogSource, Launch, Overlay};

pub fn check(cluster: &Cluster) -> Findings {
    let overlays = Overlay::all(cluster);
    let launches: Vec<_> =
        cluster.pools.par_iter().with_min_len(16).map(|pool| (pool, Launch::of(cluster, pool))).collect();
    let mut out =
        Findings::of_each(&launches, |(pool, launch), out| check_pool(cluster, pool, launch.as_ref(), &overlays, out));
    let known: Vec<_> = launches.iter().filter_map(|(_, launch)| launch.as_ref()).collect();
    advice::check_overlaps(&known, &mut out);
    overlays::check(cluster, &overlays, &known, &mut out);
    if let Some((pool, _)) = launches.iter().find(|(_, launch)| launch.is_none()) {
        let cause = match pool.object.target.provider {
            Provider::Other => "its provider is unknown, or has no built-in catalog",
            _ => "the supplied catalog is broken, templated or one of several",
        };
        let reason = format!("{} was not checked against instance types: {cause}", pool.object);
        out.skip(SkipKind::Unsupported.at(cluster.sources, pool.object.name_span(), reason));
    }
    out
}

fn check_pool(cluster: &Cluster, pool: &Pool, launch: Option<&Launch>, overlays: &[Overlay], out: &mut Findings) {
    let provider_catalog = launch.map(|launch| launch.provider_catalog);
    let faults = values::check(pool.object, pool.object.target, provider_catalog, &pool.requirements, out);
    regions::check(pool, out);
    let limits = limits::check_entries(pool, launch, overlays, out);
    let Some(launch) = launch else { return };

    let candidates = Candidates::new(launch, &faults);
    // What the catalog does not know may satisfy everything.
    if faults.is_newer_than_catalog {
        return;
    }
    let mut found = Findings::default();
    if candidates.types.is_empty() {
        no_types::check(&candidates, &mut found);
    } else if !room::check(cluster, &candidates, &mut found) {
        limits::check_sizes(&candidates, &limits, &mut found);
        min_values::check(&candidates, &faults, &mut found);
        if found.findings.is_empty() && candidates.is_whole {
            unreachable::check(&candidates, &faults, &mut found);
            advice::check(launch, &mut found);
            found.add_all(pool.object, swap::check(cluster, launch));
        }
    }
    if launch.provider_catalog.origin == CatalogSource::Assumed {
        for finding in &mut found.findings {
            finding.severity = Severity::Note;
            finding.help =
                Some("this holds for KWOK's built-in types; give the cluster's file with `--instance-types`".into());
        }
    }
    out.append(found);
}
