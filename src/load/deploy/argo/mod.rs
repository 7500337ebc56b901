//! What Argo CD deploys: Applications, and the ApplicationSets that make them.

mod application;
mod destination;
mod generators;
mod git;
mod helm;
mod row;

use rustc_hash::FxHashSet;

use super::context::DeployerContext;
use super::deployment::{Deployment, Expansion};
use crate::diagnostic::SkipKind;
use crate::k8s::object::Object;
use crate::load::eval::go_template::{Filler, Syntax};
use crate::load::eval::{Traces, has_unknown_part};
use crate::load::render::helm::merge;
use crate::load::render::kustomize::Overlay;
use crate::yaml::{Entry, Node, Placeholders};
use generators::Generators;
use row::Row;

pub fn application(context: &DeployerContext) -> Expansion {
    application::expand(context, &Traces::new(context.repo.files.sources()))
}

/// One of the Applications that a set generates.
struct Generated {
    application: Object,
    row: Row,
    expansion: Expansion,
}

pub fn application_set(context: &DeployerContext) -> Expansion {
    let Some(spec) = context.object.spec() else { return Expansion::default() };
    let is_strict = spec.items_at("goTemplateOptions").iter().any(|option| option.as_str() == Some("missingkey=error"));
    let syntax = match spec.get("goTemplate").and_then(Node::as_bool) {
        Some(true) if is_strict => Syntax::GoStrict,
        Some(true) => Syntax::Go,
        _ => Syntax::Flat,
    };
    let generators = Generators { context, syntax };
    let (mut all, mut generated) = (Expansion::default(), Vec::new());
    for generator in spec.items_at("generators") {
        let rows = match generators.rows(generator) {
            Ok(rows) if rows.len() + generated.len() <= generators::MAX_ROWS => rows,
            Ok(_) => return context.give_up(SkipKind::Limit, spec, generator.span, &generators::too_many()),
            Err((kind, why)) => return context.give_up(kind, spec, generator.span, &why),
        };
        for row in rows {
            let traces = Traces::new(context.repo.files.sources());
            match make(spec, generator, Filler { parameters: &row.parameters, syntax, traces: &traces }) {
                Ok(application) => {
                    let expansion = expand_row(&DeployerContext { object: &application, ..*context }, &row, &traces);
                    generated.push(Generated { application, row, expansion });
                }
                Err(why) => {
                    let why = format!("its template fails ({why})");
                    all.append(context.give_up(SkipKind::Unrendered, spec, context.object.name_span(), &why));
                }
            }
        }
    }
    expect_pools_of_broken(&mut generated, context);
    for one in generated {
        all.append(one.expansion);
    }
    all
}

/// A source that is gone or broken does not show what it held. Where the set gives other clusters pools, it held pools.
fn expect_pools_of_broken(generated: &mut [Generated], context: &DeployerContext) {
    let is_broken = |one: &Generated| {
        let deployments = &one.expansion.deployments;
        deployments.is_empty() || deployments.iter().flat_map(Deployment::overlays).any(Overlay::is_broken)
    };
    if !generated.iter().any(is_broken) {
        return;
    }
    let deployments = generated.iter().flat_map(|one| &one.expansion.deployments);
    let with_pools = deployments.filter(|deployment| deployment.yields_pools(context.repo));
    let served: FxHashSet<_> = with_pools.filter_map(|deployment| deployment.destination.clone()).collect();
    if served.is_empty() {
        return;
    }
    for one in generated.iter_mut().filter(|one| is_broken(one)) {
        let context = DeployerContext { object: &one.application, is_meant_for_pools: true, ..*context };
        if !served.contains(&destination::destination(&context)) {
            one.expansion = expand_row(&context, &one.row, &Traces::new(context.repo.files.sources()));
        }
    }
}

/// The Application for one set of parameters.
fn make(spec: &Node, generator: &Node, filler: Filler) -> Result<Object, String> {
    let mut root = spec.get("template").cloned().unwrap_or(Node::empty_map(spec.span));
    for template in generator.children().filter_map(|kind| kind.get("template")) {
        merge(&mut root, &without_blanks(template));
    }
    // Argo CD leaves the template as it is where a generator gives no parameter at all.
    if filler.parameters.children().next().is_some() {
        filler.fill_tree(&mut root).map_err(|error| error.to_string())?;
    }
    if let Some(patch) = spec.get("templatePatch") {
        for document in
            filler.fill(patch).map_err(|error| error.to_string())?.documents(patch.span, Placeholders::Unknown)
        {
            match document.root {
                Some(patch) => merge_patch(&mut root, &patch),
                None if filler.parameters.is_open() => {}
                None => return Err("`templatePatch` gives no YAML".into()),
            }
        }
    }
    for (key, text) in [("apiVersion", "argoproj.io/v1alpha1"), ("kind", "Application")] {
        root.insert(Entry::new(key, spec.span, Node::text(text, spec.span)));
    }
    Object::new(root).map_err(|_| "it is not a map".into())
}

/// In a patch, null takes a key away.
fn merge_patch(base: &mut Node, patch: &Node) {
    for entry in patch.all_entries() {
        match base.get_mut(&entry.key) {
            _ if entry.value.is_null() => drop(base.remove(&entry.key)),
            Some(existing) if existing.is_map() && entry.value.is_map() => merge_patch(existing, &entry.value),
            _ => base.insert(entry.clone()),
        }
    }
}

/// The CRD makes a generator's template spell out fields that it does not mean to set.
fn without_blanks(node: &Node) -> Node {
    let mut kept = Node::empty_map(node.span);
    for entry in node.entries().filter(|entry| {
        entry.value.as_str() != Some("")
            && !entry.value.is_null()
            && !(entry.value.is_list() && entry.value.items().is_empty())
    }) {
        let value = if entry.value.is_map() { without_blanks(&entry.value) } else { entry.value.clone() };
        kept.insert(Entry { value, ..entry.clone() });
    }
    kept
}

fn expand_row(context: &DeployerContext, row: &Row, traces: &Traces) -> Expansion {
    let mut expansion = application::expand(context, traces);
    for deployment in &mut expansion.deployments {
        deployment.also_reads.extend_from_slice(&row.reads);
        deployment.consults.extend_from_slice(&row.consults);
        // A function that reads the clock, or that is not imitated, gives an unknown too.
        let doubt = row.unknown.unwrap_or((context.object.name_span(), "its template has a part that is not known"));
        if is_templated(context.object, row.unknown.is_some()) {
            let (span, why) = doubt;
            let reason = format!("{why}, so the values that it gives are not checked; pipe the rendering to `lint -`");
            deployment.caveats.push(SkipKind::Unrendered.at(traces.sources, span, reason));
        }
    }
    expansion
}

/// Whether something that is not known could change what the Application renders. Where all parameters are known,
/// an action that is left is meant for Helm.
fn is_templated(application: &Object, lacks_parameters: bool) -> bool {
    fn holds(node: &Node, is_open: &impl Fn(&str) -> bool) -> bool {
        node.written().is_some_and(is_open) || node.children().any(|child| holds(child, is_open))
    }
    let is_open = |text: &str| has_unknown_part(text) || lacks_parameters && text.contains("{{");
    let sources = super::locate::argo_sources(application).iter();
    sources
        .flat_map(|source| ["path", "helm", "kustomize"].map(|key| source.get(key)))
        .flatten()
        .any(|part| holds(part, &is_open))
}
