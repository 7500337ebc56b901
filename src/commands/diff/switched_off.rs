//! What a change does to the pools that the repo leaves switched off. Whoever turns them on gets the change too.

use std::path::PathBuf;

use super::Plan;
use super::skipped::has_new_code;
use crate::base::paths::{normalize, parent};
use crate::load::Premise;
use crate::load::revision::BothSides;
use crate::load::{Form, Scope, SourceKind, folders, sniff};

/// Whether the change could reach a Terraform block or a template that is off.
pub(super) fn is_reached(sides: &BothSides) -> bool {
    // A template that fails once it is on leaves no other sign.
    let is_unrendered = |name: &String| {
        let mut objects = sides.now.project.scopes.iter().flat_map(|admitted| &admitted.scope.objects);
        objects.all(|object| sides.now.project.sources.file(object.root.span.file).name != *name)
    };
    let has_idle_template = edited_templates(sides).iter().any(is_unrendered);
    has_idle_template
        || sides.with_changed_paths().iter().any(|(project, changed)| {
            let mut blocks = project.findings.skips.iter().filter(|skip| skip.is_switched_off);
            let reaches_block = blocks.any(|skip| {
                let file = normalize(&sides.request.cwd, &skip.file);
                let is_input = |path| matches!(Form::of(path), Some(Form::Terraform | Form::Variables));
                sides.changed.iter().any(|path| is_input(path) || path.starts_with(parent(&file)))
            });
            let mut scopes = project.scopes.iter().map(|admitted| &admitted.scope);
            let is_idle = |scope: &Scope| {
                scope.what_ifs.iter().any(|it| it.within.is_empty() && matches!(it.premise, Premise::Switch(_)))
            };
            let reaches_chart = |scope: &Scope| {
                let mut charts = scope.renderings.iter().filter(|it| it.kind == SourceKind::Helm);
                is_idle(scope) && charts.any(|chart| changed.iter().any(|path| chart.reads.includes(path)))
            };
            reaches_block || scopes.any(reaches_chart)
        })
}

/// The templates of pools and classes that change, among those of the repo's charts.
pub(super) fn edited_templates(sides: &BothSides) -> Vec<String> {
    let is_template = |path: &&PathBuf| {
        folders::chart_around(path, &*sides.request.host).is_some()
            && sides.texts(path).iter().any(|text| text.contains("{{") && sniff::builds_object(text))
            && has_new_code(path, sides)
    };
    sides.changed.iter().filter(is_template).map(|path| sides.name_of(path)).collect()
}

/// `on` is the plan of the same change with everything switched on. What only it has is kept.
pub(super) fn add(plan: &mut Plan, mut on: Plan) {
    // With more to go on, it is the better judge of what could not be followed.
    plan.uncompared = std::mem::take(&mut on.uncompared);
    plan.has_unread_inputs = on.has_unread_inputs;
    plan.is_partial |= on.is_partial;
    plan.standing.is_all = on.standing.is_all;
    plan.vanished.append(&mut on.vanished);

    on.changes.retain(|change| plan.changes.iter().all(|told| told.key != change.key));
    let is_told = |kind, name: &str| plan.surroundings.iter().any(|it| it.kind == kind && it.name == name);
    on.surroundings.retain(|surrounding| !is_told(surrounding.kind, &surrounding.name));
    on.upgrades.retain(|it| !plan.upgrades.iter().any(|told| told.component == it.component && told.to == it.to));
    let Plan { changes, surroundings, upgrades, .. } = on;
    let rest = Plan { changes, surroundings, upgrades, ..Plan::default() };
    plan.switched_on = rest.differs().then(|| Box::new(rest));
}
