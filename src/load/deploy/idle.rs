//! Accounts for what a chart's templates hold and none of its releases renders.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::deployment::Source;
use super::engine::Job;
use crate::diagnostic::SkipKind;
use crate::load::discover::WhatIf;
use crate::load::guess::sniff;
use crate::load::render::Repo;
use crate::load::render::helm::switched_off;

pub fn account_for_charts(jobs: &mut [Job], repo: &Repo) {
    let mut by_chart = BTreeMap::<_, Vec<&mut Job>>::new();
    for job in jobs.iter_mut().filter(|job| job.content.is_some()) {
        if let Source::Chart(release) = &job.deployment.source {
            by_chart.entry(release.chart.folder.clone()).or_default().push(job);
        }
    }
    by_chart.into_par_iter().for_each(|(_, mut jobs)| account_for(&mut jobs, repo));
}

/// `jobs` are the releases of one chart. What is found goes to the first.
fn account_for(jobs: &mut [&mut Job], repo: &Repo) {
    let Some(Source::Chart(release)) = jobs.first().map(|job| job.deployment.source.clone()) else { return };
    let contents = || jobs.iter().filter_map(|job| job.content.as_ref());
    // Helm refuses it, which has been said.
    let is_refused = contents().all(|content| content.incomplete && content.objects.iter().all(|it| it.partial));
    if is_refused || !release.chart.uses(repo, &sniff::defines_object) {
        return;
    }
    let rendered: Vec<_> = contents().flat_map(|content| &content.objects).collect();
    if repo.files.request.switches_on {
        let found = switched_off::switched_on(&release, &rendered, repo);
        let Some(content) = jobs.first_mut().and_then(|job| job.content.as_mut()) else { return };
        match found {
            Ok(objects) => content.objects.extend(objects),
            Err(skip) => content.give_up(*skip),
        }
        return;
    }
    let mut off = switched_off::of(&release, &rendered, repo);

    // No switch reaches the body of a loop over nothing. What it spells out can still be read.
    let forced = off.what_ifs.iter().map(|what_if| &what_if.object).filter(|object| !object.partial);
    let shown = rendered.iter().copied().chain(forced);
    let kinds_shown: Vec<_> = shown.filter_map(|object| object.root.get("kind")).map(|kind| kind.span).collect();
    let mut unrendered = release.unrendered(repo).content.objects;
    unrendered.retain(|object| !kinds_shown.iter().any(|kind| kind.file == object.root.span.file));
    let is_idle = !contents().any(|content| content.has_provisioning());
    let is_left_unrendered = is_idle && !unrendered.is_empty() && off.findings.findings.is_empty();
    off.what_ifs.extend(unrendered.into_iter().map(WhatIf::undeployed));

    let Some(content) = jobs.first_mut().and_then(|job| job.content.as_mut()) else { return };
    // Whoever installs it may turn more on.
    content.incomplete |= release.install.values.is_partial && off.what_ifs.iter().any(|it| it.within.is_empty());
    content.what_ifs.extend(off.what_ifs);
    content.findings.append(off.findings);
    if is_left_unrendered && release.install.values.is_partial {
        let reason =
            "with its default values it renders no pool or class; name a values file under `charts` in .karp.yaml";
        content.findings.skip(release.skip(SkipKind::Unrendered, reason.into(), repo));
    }
}
