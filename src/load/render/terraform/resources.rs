//! What the resources of a module, and of the modules that it calls, apply to a cluster.

use hcl_edit::structure::Block;

use super::eks_addons;
use crate::base::paths::normalize;
use crate::base::source::{Span, Spanned};
use crate::diagnostic::SkipKind;
use crate::load::eval::hcl::module::{In, attribute, label};
use crate::load::eval::hcl::value;
use crate::load::eval::hcl::{Context, Instance};
use crate::load::guess::sniff;
use crate::load::render::helm::{Chart, Install, Release, RemoteChart, RemoteRelease, Typing, Values};
use crate::load::render::{Built, Repo, nested};
use crate::yaml::{Node, Value};

pub const MODULE_ELSEWHERE: &str =
    "this module is not in the repo, so the pools that it makes are not checked; pipe them to `lint -`";

pub struct Resources<'a> {
    repo: &'a Repo<'a>,
    /// One for each instance of a resource.
    pub manifests: Vec<Built>,
    /// Releases of the repo's own charts, each with its resource's address.
    pub releases: Vec<(String, Release)>,
    /// The blocks and files that are accounted for, whether or not they have an instance.
    pub covered: Vec<Span>,
    /// The blocks that have no instance.
    pub unused: Vec<Span>,
}

/// Whether a module, by its folder, could lead to anything of ours.
pub type Relevance<'a> = &'a (dyn Fn(&std::path::Path) -> bool + Sync);

impl<'a> Resources<'a> {
    pub fn new(repo: &'a Repo<'a>) -> Self {
        Self { repo, manifests: Vec::new(), releases: Vec::new(), covered: Vec::new(), unused: Vec::new() }
    }

    pub fn add_module(&mut self, instance: &Instance, is_relevant: Relevance) {
        let (module, sources) = (&instance.module, instance.run.traces.sources);
        instance
            .run
            .reads
            .borrow_mut()
            .extend(module.files.iter().filter_map(|(id, _)| sources.file(*id).path.clone()));
        for block in module.blocks("resource") {
            let text = sources.text(instance.context(block.file).span(block.part));
            match label(block.part, 0) {
                "kubectl_manifest" => {
                    self.each(instance, &block, |all, context| all.add_text(block.part, "yaml_body", context))
                }
                "k8s_manifest" => {
                    self.each(instance, &block, |all, context| all.add_text(block.part, "content", context))
                }
                "kubernetes_manifest" => {
                    self.each(instance, &block, |all, context| all.add_object(block.part, context))
                }
                "helm_release" => self.each(instance, &block, |all, context| all.add_release(block.part, context)),
                "aws_eks_addon" => self.add_eks_addons(instance, &block),
                _ if sniff::defines_object(text) => self.add_unknown_block(instance, &block),
                _ => {}
            }
        }
        for block in module.blocks("module") {
            match module.called_by(block.part) {
                Some(folder) if is_relevant(&folder) => self.add_call(instance, &block, is_relevant),
                Some(_) => {}
                None => {
                    self.add_eks_addons(instance, &block);
                    self.add_unknown_block(instance, &block);
                }
            }
        }
    }

    /// Calls `add` for each instance of the block.
    fn each(&mut self, instance: &Instance, block: &In<Block>, mut add: impl FnMut(&mut Self, &Context)) {
        let (context, repeats) = (instance.context(block.file), instance.repeats(block));
        self.covered.push(context.span(block.part));
        if repeats.is_empty() {
            self.unused.push(context.span(block.part));
        }
        for repeat in repeats {
            add(self, &repeat.map_or(context.clone(), |(name, value)| context.with(name, value)));
        }
    }

    fn add_call(&mut self, instance: &Instance, block: &In<Block>, is_relevant: Relevance) {
        let mut is_called = false;
        self.each(instance, block, |all, context| {
            is_called = true;
            instance
                .run
                .nested(|| instance.call(block.part, context).map(|called| all.add_module(&called, is_relevant)));
        });
        if !is_called && let Some(folder) = instance.module.called_by(block.part) {
            let module = instance.run.module(&folder);
            self.covered.extend(module.files.iter().map(|(id, _)| instance.run.traces.sources.whole(*id)));
        }
    }

    fn add_eks_addons(&mut self, instance: &Instance, block: &In<Block>) {
        let context = instance.context(block.file);
        if !eks_addons::are_configured_in(instance.run.traces.sources.text(context.span(block.part))) {
            return;
        }
        for repeat in instance.repeats(block) {
            let context = repeat.map_or(context.clone(), |(name, value)| context.with(name, value));
            self.manifests.push(eks_addons::build(block.part, &context));
        }
    }

    fn add_text(&mut self, block: &Block, name: &str, context: &Context) {
        let Some(text) = attribute(block, name).map(|expression| context.value(expression)) else { return };
        let run = context.instance.run;
        let traced = run.traces.of(&text);
        if !traced.text.contains("kind") {
            return self.add_unknown_manifest(block, context);
        }
        self.manifests.push(Built::of_traced(&traced, text.span, self.repo));
    }

    fn add_object(&mut self, block: &Block, context: &Context) {
        let Some(mut tree) = attribute(block, "manifest").map(|expression| context.value(expression)) else { return };
        if tree.str_at("kind").is_none() && tree.is_open() || tree.is_unknown() {
            return self.add_unknown_manifest(block, context);
        }
        drop_nulls(&mut tree);
        let mut built = Built::of_tree(tree, self.repo);
        built.content.converted.extend(built.content.objects.iter().map(|object| object.root.span));
        self.manifests.push(built);
    }

    /// Only an apply knows what it holds. That is worth saying if it may be one of ours.
    fn add_unknown_manifest(&mut self, block: &Block, context: &Context) {
        let (span, sources) = (context.span(block), context.instance.run.traces.sources);
        let text = sources.text(span).to_lowercase().replace(['_', '-'], "");
        if ["karpenter", "nodepool", "nodeclass"].iter().any(|word| text.contains(word)) && !text.contains("crd") {
            let reason = "only an apply can tell what this resource holds; pipe the manifest to `lint -`";
            self.give_up(SkipKind::Unrendered.at(sources, span, reason));
        }
    }

    fn give_up(&mut self, skip: crate::diagnostic::finding::Skip) {
        let mut built = Built::default();
        built.content.give_up(skip);
        self.manifests.push(built);
    }

    /// A module from a registry, or a resource of some other type: whole manifests in its arguments are checked.
    fn add_unknown_block(&mut self, instance: &Instance, block: &In<Block>) {
        let (run, span) = (instance.run, instance.context(block.file).span(block.part));
        let text = squeezed(run.traces.sources.text(span));
        if !text.contains("karpenter") && !names_pools(&text) {
            return;
        }
        for repeat in instance.repeats(block) {
            let context = instance.context(block.file);
            let context = repeat.map_or(context.clone(), |(name, value)| context.with(name, value));
            let arguments = block.part.body.attributes().map(|it| (it.key.as_str(), context.value(&it.value)));
            let arguments = value::map(arguments, span);
            let built = nested::build(&arguments, &run.traces, self.repo);
            let is_unread = built.content.objects.is_empty() && !built.content.incomplete;
            if is_unread && takes_pools(&arguments) && text.contains("karpenter") {
                return self.give_up(SkipKind::Unrendered.at(run.traces.sources, span, MODULE_ELSEWHERE));
            }
            self.manifests.push(built);
        }
    }

    fn add_release(&mut self, block: &Block, context: &Context) {
        let (run, span) = (context.instance.run, context.span(block));
        let argument =
            |name| attribute(block, name).map(|expression| context.value(expression)).filter(|it| !it.is_null());
        let text = |name| argument(name).and_then(|value| value.as_str().map(str::to_owned));
        let Some(chart) = argument("chart") else { return };
        let mut install =
            Install::new(text("name").as_deref(), text("namespace").as_deref(), values_of(block, context), span);
        if argument("repository").is_none()
            && let Some(path) = chart.as_str()
            && let Some(local) = Chart::at(&normalize(run.root, path), self.repo)
        {
            self.releases.push((format!("helm_release.{}", label(block, 1)), Release::deployed(local, install)));
            return;
        }
        install.name.get_or_insert_with(|| label(block, 1).into());
        install.span = block.labels.get(1).map_or(span, |name| context.span(name));
        let name = Spanned { value: chart.written().unwrap_or_default(), span: chart.span };
        let repository = text("repository").or(chart.as_str().and_then(|path| Some(path.rsplit_once('/')?.0.into())));
        let chart = RemoteChart::new(name, repository.as_deref(), argument("version").as_ref(), self.repo);
        self.manifests.push(RemoteRelease { chart, install }.build(self.repo));
    }
}

fn squeezed(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}

fn names_pools(squeezed: &str) -> bool {
    squeezed.contains("nodepool") || squeezed.contains("nodeclass")
}

/// Whether a module's arguments seem to describe pools or classes.
pub fn takes_pools(arguments: &Node) -> bool {
    arguments.entries().any(|entry| names_pools(&squeezed(&entry.key)) && entry.value.children().any(Node::is_map))
}

/// The provider applies `values` in order, then `set`, `set_list` and `set_sensitive`.
fn values_of(block: &Block, context: &Context) -> Values {
    let mut values = Values::new(context.span(block));
    let texts = attribute(block, "values").map(|expression| context.value(expression));
    values.is_partial = texts.as_ref().is_some_and(Node::is_open) || block.body.has_blocks("postrender");
    for text in texts.iter().flat_map(Node::items).filter(|text| !text.is_unknown()) {
        values.add_text(|placeholders| context.instance.run.traces.documents(text, placeholders));
    }
    for kind in ["set", "set_list", "set_sensitive"] {
        for assignment in assignments(block, kind, context) {
            let (Some(name), Some(value)) = (assignment.str_at("name"), assignment.get("value")) else {
                values.is_partial = true;
                continue;
            };
            if kind == "set_sensitive" {
                context.instance.mark_secret(value);
            }
            let is_string = assignment.str_at("type").is_some_and(|given| given.value == "string");
            let text = value.scalar_text().map(|text| value::string(&text, value.span));
            values.set(
                name.value,
                text.as_ref().unwrap_or(value),
                if is_string { Typing::String } else { Typing::Guessed },
            );
        }
    }
    values
}

/// Blocks before version 3 of the provider, and a list since.
fn assignments(block: &Block, kind: &str, context: &Context) -> Vec<Node> {
    let as_map = |block: &Block, context: &Context| {
        value::map(block.body.attributes().map(|it| (it.key.as_str(), context.value(&it.value))), context.span(block))
    };
    let mut all = Vec::new();
    if let Some(listed) = attribute(block, kind).map(|expression| context.value(expression)) {
        all.extend(if listed.is_unknown() { vec![listed] } else { listed.items().to_vec() });
    }
    all.extend(block.body.get_blocks(kind).map(|block| as_map(block, context)));
    for dynamic in block.body.get_blocks("dynamic").filter(|dynamic| label(dynamic, 0) == kind) {
        let (Some(collection), Some(content)) =
            (attribute(dynamic, "for_each"), dynamic.body.get_blocks("content").next())
        else {
            continue;
        };
        let name =
            attribute(dynamic, "iterator").and_then(|name| name.as_variable()).map_or(kind, |name| name.as_str());
        let collection = context.value(collection);
        if collection.is_unknown() {
            all.push(collection);
            continue;
        }
        for (key, value) in value::turns(&collection).unwrap_or_default() {
            all.push(as_map(
                content,
                &context.with(name, value::map([("key", key), ("value", value)], collection.span)),
            ));
        }
    }
    all
}

/// The provider does not send an attribute that is null.
fn drop_nulls(node: &mut Node) {
    if let Value::Map(entries) = &mut node.value {
        entries.retain(|entry| !entry.value.is_null());
    }
    for child in node.children_mut() {
        drop_nulls(child);
    }
}
