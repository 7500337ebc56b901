//! What reading, admission and the rules find, each no graver than its evidence allows.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::admission::policy::{Policies, Request};
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Nature, Severity};
use crate::k8s::object::Kind;
use crate::load::project::Project;
use crate::load::{Rendering, Role, Scope, SourceKind};
use crate::model::Certainty;
use crate::rules;

/// Every finding of every scope, before ignores, levels and folding.
pub fn find(project: &Project) -> Findings {
    let scopes = (0..project.scopes.len()).into_par_iter().map(|position| check_scope(project, position));
    project.read_faults().merge(scopes.reduce(Findings::default, Findings::merge))
}

fn check_scope(project: &Project, position: usize) -> Findings {
    let admitted = &project.scopes[position];
    let scope = &admitted.scope;
    let Findings { mut findings, skips } =
        admitted.findings.clone().merge(rules::check(&project.cluster(admitted))).merge(check_policies(scope, project));
    let waiting = super::what_ifs::find(admitted, &findings, project);
    findings.extend(waiting);
    let renderings: FxHashMap<_, _> =
        scope.renderings.iter().flat_map(|rendering| rendering.objects.iter().map(move |id| (id, rendering))).collect();
    for finding in &mut findings {
        finding.occurrence.scope = Some(position);
        finding.severity = finding.severity.min(gravest_proven(finding, scope));
        let rendering = finding.object.as_ref().and_then(|id| renderings.get(id).copied());
        let is_by_hand =
            |chart: &Rendering| chart.kind == SourceKind::Helm && chart.deployer.is_none() && !chart.has_values;
        // Whoever installs a chart of pools alone names a class of their own.
        let names_class = |chart: &Rendering| {
            let has_class = chart.objects.iter().any(|id| Kind::of(id.group(), &id.kind).is_class());
            finding.rule.nature == Nature::MissingClass && finding.evidence == Evidence::WholeCluster && !has_class
        };
        let is_left_to_installer = |chart| finding.rule.nature == Nature::UnsetValue || names_class(chart);
        if rendering.is_some_and(|chart| is_by_hand(chart) && is_left_to_installer(chart)) {
            finding.severity = Severity::Note;
        }
        if scope.is_cluster {
            finding.scopes.push(scope.name.clone());
        } else if let Some(rendering) = rendering {
            finding.scopes.push(rendering.name.clone());
        }
        // What an edit to a value comes to is up to the templates that take it.
        let is_used_as = |role| project.roles.has(finding.span.file, role);
        let is_from_chart =
            rendering.is_some_and(|rendering| matches!(rendering.kind, SourceKind::Helm | SourceKind::RemoteChart));
        if is_used_as(Role::Values) || is_from_chart && !is_used_as(Role::Template) {
            finding.fix = None;
        }
    }
    // Findings are narrowed to the named files later, once a cause has gained the places of its effects.
    let mut found = Findings { findings: Vec::new(), skips };
    project.keep_in_focus(&mut found, Some(scope));
    Findings { findings, ..found }
}

/// Each object is judged as if it were being created.
fn check_policies(scope: &Scope, project: &Project) -> Findings {
    let ours = scope.objects.iter().filter(|object| object.kind.provisions_nodes() && !object.partial);
    let policies = Policies { given: &scope.given_policies, objects: &scope.objects, parameters: &scope.parameters };
    policies.check(&ours.map(Request::Create).collect::<Vec<_>>(), &project.sources)
}

/// The highest severity that what is known of the scope supports.
fn gravest_proven(finding: &Finding, scope: &Scope) -> Severity {
    let files = || finding.spans().map(|span| span.file);
    let is_in_one_file = !finding.related.is_empty() && files().all(|file| file == finding.span.file);
    let is_guess = scope.certainty == Certainty::Guessed || files().any(|file| scope.guessed_files.contains(&file));
    let gravest = match finding.evidence {
        Evidence::Object => Severity::Error,
        Evidence::SameCluster if is_in_one_file => Severity::Error,
        Evidence::WholeCluster if scope.incomplete => Severity::Note,
        Evidence::NearMiss if scope.incomplete && !scope.is_example => Severity::Warning,
        _ if !is_guess => Severity::Error,
        _ if scope.is_example => Severity::Note,
        _ => Severity::Warning,
    };
    if scope.unrendered.contains(&finding.span.file) { gravest.min(Severity::Warning) } else { gravest }
}
