//! Sorts the documents of a text into what rules need.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::deferred::Deferred;
use super::nested::{manifests_in, pool_settings_in};
use super::settings;
use super::what_if::WhatIf;
use crate::admission::NOT_AN_OBJECT;
use crate::admission::is_near_miss;
use crate::base::source::{FileId, Sources, Span};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Findings, Skip};
use crate::facts::schema::Crd;
use crate::k8s::object::{Kind, Object, ObjectId, PROVISIONING_KINDS};
use crate::load::faults::documents;
use crate::load::guess::sniff::{self, CONTROLLER_IMAGE, Wanted};
use crate::model::ChartRelease;
use crate::model::group::{CONFIG_NAME, Section};
use crate::yaml::{Node, Placeholders, Problem, Reader, Value};

#[derive(Clone, Debug, Default)]
pub struct Content {
    pub objects: Vec<Object>,
    pub what_ifs: Vec<WhatIf>,
    pub crds: Vec<Arc<Crd>>,
    /// Workloads, which are parsed only if their scope has pools.
    pub workloads: Vec<Span>,
    /// Flux and Argo CD objects, Argo CD's cluster Secrets, and the controller's own Deployment.
    pub deployers: Vec<Deferred>,
    /// ConfigMaps, Secrets and Namespaces, which are parsed only if a deployer or a policy looks them up.
    pub data: Vec<Deferred>,
    /// Those of them that have been parsed for a policy.
    pub parameters: Vec<Object>,
    /// Releases of charts that are not in the repo.
    pub releases: Vec<ChartRelease>,
    /// Templates that were read as they stand, and values that are only guessed to be a chart's.
    pub unrendered: Vec<FileId>,
    /// Objects whose scalars Terraform converts to the types that the CRD gives them.
    pub converted: Vec<Span>,
    /// A KWOK instance-types file.
    pub instance_types: Option<FileId>,
    pub findings: Findings,
    /// Some object that it holds could not be read.
    pub incomplete: bool,
}

#[derive(Clone, Copy)]
pub struct Sorter<'a> {
    pub sources: &'a Sources,
    pub wanted: Wanted<'a>,
}

impl Content {
    pub fn append(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.what_ifs.extend(other.what_ifs);
        self.crds.extend(other.crds);
        self.workloads.extend(other.workloads);
        self.deployers.extend(other.deployers);
        self.data.extend(other.data);
        self.parameters.extend(other.parameters);
        self.releases.extend(other.releases);
        self.unrendered.extend(other.unrendered);
        self.converted.extend(other.converted);
        self.instance_types = self.instance_types.or(other.instance_types);
        self.findings.append(other.findings);
        self.incomplete |= other.incomplete;
    }

    pub fn has_provisioning(&self) -> bool {
        self.objects.iter().any(is_subject)
    }

    /// Says that something which may hold more objects was not read.
    pub fn give_up(&mut self, skip: Skip) {
        self.findings.skip(skip);
        self.incomplete = true;
    }
}

/// Whether the object is checked for its own sake, and not only for what it means to the pools.
fn is_subject(object: &Object) -> bool {
    match object.kind {
        Kind::ConfigMap => !ADD_ON_MAPS.contains(&object.id.name.as_str()),
        Kind::Namespace | Kind::Other => true,
        kind => kind.provisions_nodes(),
    }
}

/// The ConfigMaps that decide whether nodes join, and how many pods they take.
const ADD_ON_MAPS: [&str; 4] = ["aws-auth", "amazon-vpc-cni", "karpenter-global-settings", "cilium-config"];

/// The kinds of Flux and Argo CD that deploy, or say where from.
const DEPLOYER_KINDS: [&str; 8] = [
    "HelmRelease",
    "HelmChart",
    "OCIRepository",
    "GitRepository",
    "HelmRepository",
    "Kustomization",
    "Application",
    "ApplicationSet",
];
const DATA_KINDS: [&str; 3] = ["ConfigMap", "Secret", "Namespace"];

fn is_deployer(kind: &str, text: &str) -> bool {
    (DEPLOYER_KINDS.contains(&kind) || kind == "Secret" && text.contains("secret-type")) && sniff::may_deliver(text)
}

impl Sorter<'_> {
    pub fn read(self, file: FileId) -> Content {
        self.read_ranges(file, [self.sources.whole(file).range()])
    }

    /// Reads the documents within `ranges` of a file.
    pub fn read_ranges(self, file: FileId, ranges: impl IntoIterator<Item = Range<usize>>) -> Content {
        let text = &self.sources.file(file).text;
        if sniff::may_hold_instance_types(text) && crate::facts::provider::kwok::is_instance_types(text) {
            return Content { instance_types: Some(file), ..Content::default() };
        }
        let (mut reader, mut content) = (Reader::new(file, text, Placeholders::Unknown), Content::default());
        for stream in ranges {
            let (mut part, mut others) = (Content::default(), Vec::new());
            for span in reader.split(stream).into_iter().map(|range| Span::new(file, range)) {
                if !self.read_document(span, &mut reader, &mut part) {
                    others.push(span);
                }
            }
            // A broken document stops the whole file, unless a renderer has joined them.
            if part.has_provisioning() && !self.sources.file(file).is_generated {
                self.check_others(&others, &mut reader, &mut part);
            }
            content.append(part);
        }
        content
    }

    /// Reports those documents beside ours for which kubectl refuses the file.
    fn check_others(self, documents: &[Span], reader: &mut Reader, content: &mut Content) {
        let mut broken = FxHashSet::default();
        for &span in documents {
            let mut parsed = reader.document(span.range());
            parsed.problems.retain(Problem::stops_tools);
            documents::report_all(self.sources, &parsed.problems, None, &mut content.findings);
            match parsed.root {
                None if !parsed.problems.is_empty() => drop(broken.insert(span)),
                Some(root) if !content.findings.findings.iter().any(|finding| span.contains(finding.span)) => {
                    content.findings.findings.extend(documents::not_an_object(&root, self.sources.text(span)));
                }
                _ => {}
            }
        }
        content.workloads.retain(|span| !broken.contains(span));
    }

    /// Sorts one document, parsing it only if it could matter. True if it is ours, and its problems are reported.
    fn read_document(self, span: Span, reader: &mut Reader, content: &mut Content) -> bool {
        let document = self.sources.text(span);
        let is_flow = document.trim_start().starts_with(['{', '[']) && !document.trim_start().starts_with("{{");
        let kind = if is_flow { None } else { sniff::top_level(document, "kind") };
        match kind {
            Some(name) if Kind::all().any(|(_, known, kind)| kind.has_pods() && known == name) => {
                if self.wanted.may_be_scheduled(document) || self.wanted.is_mentioned_in(document) {
                    content.workloads.push(span);
                }
                if document.contains(CONTROLLER_IMAGE) {
                    content.deployers.push(Deferred::Text(span));
                }
                return false;
            }
            Some(kind) if is_deployer(kind, document) => {
                content.deployers.push(Deferred::Text(span));
                return false;
            }
            _ => {}
        }
        let may_be_any_kind = kind.is_none_or(|kind| kind.ends_with("List"));
        let is_wanted = self.wanted.is_mentioned_in(document)
            || sniff::may_support(document)
            || may_be_any_kind && document.contains("apiVersion") && self.wanted.matters(document);
        if !is_wanted {
            if kind.is_some_and(|kind| DATA_KINDS.contains(&kind)) {
                content.data.push(Deferred::Text(span));
            }
            return false;
        }
        let parsed = reader.document(span.range());
        let before = content.objects.len();
        let is_read = parsed.root.as_ref().is_some_and(|root| root.is_map() || root.is_list());
        if let Some(root) = parsed.root {
            self.sort(root, content);
        }
        let subject = content.objects[before..].iter().find(|object| is_subject(object));
        if subject.is_none() && (parsed.problems.is_empty() || !self.looks_like_ours(document, is_read)) {
            // Whether a broken one matters shows only once the whole repo is read.
            if !is_read && sniff::may_deliver(document) {
                content.deployers.push(Deferred::Text(span));
            } else if !is_read && sniff::may_hold_data(document) {
                content.data.push(Deferred::Text(span));
            }
            return false;
        }
        let first_skip = content.findings.skips.len();
        let has_lost = documents::report_all(self.sources, &parsed.problems, subject, &mut content.findings);
        for skip in &mut content.findings.skips[first_skip..] {
            skip.is_blind = skip.kind == SkipKind::Limit && sniff::defines_object(document);
        }
        content.incomplete |= !is_read || has_lost;
        true
    }

    /// Whether a document that gave no object of ours was meant to.
    fn looks_like_ours(self, document: &str, is_read: bool) -> bool {
        match (sniff::top_level(document, "apiVersion"), sniff::top_level(document, "kind")) {
            (_, Some("ConfigMap")) => !is_read && sniff::is_defaults_map(document),
            (Some(api_version), Some(kind))
                if !kind.ends_with("List") && kind.bytes().all(|byte| byte.is_ascii_alphanumeric()) =>
            {
                let id =
                    ObjectId { api_version: api_version.into(), kind: kind.into(), name: "".into(), namespace: None };
                self.is_ours(&id)
                    || !api_version.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./-".contains(&byte))
                        && sniff::defines_object(document)
            }
            _ => {
                !is_read
                    && sniff::defines_object(document)
                    && document.contains("apiVersion")
                    && document.contains("metadata")
            }
        }
    }

    fn is_ours(self, id: &ObjectId) -> bool {
        Kind::of(id.group(), &id.kind).provisions_nodes()
            || is_near_miss(id)
            || id.group().split('.').next() == Some("karpenter")
            || self.wanted.extra_kinds.contains(&id.kind.as_str())
    }

    fn skip(self, span: Span, reason: impl Into<String>, content: &mut Content) {
        content.give_up(SkipKind::Unsupported.at(self.sources, span, reason));
    }

    pub fn sort(self, mut root: Node, content: &mut Content) {
        let is_list = root.str_at("kind").is_some_and(|kind| kind.value.ends_with("List"));
        let is_bare = root.is_list();
        let list = if is_list { root.get_mut("items") } else { Some(&mut root) };
        if let Some(Node { value: Value::List(items), .. }) = list {
            // A bare list is as likely a playbook or a patch.
            let is_object = |item: &Node| !is_bare || item.has("apiVersion") && item.has("metadata");
            for item in std::mem::take(items) {
                if is_object(&item) { self.sort(item, content) } else { self.mention_manifest_in(&item, content) }
            }
            return;
        }
        // SOPS takes its own key out again when it decrypts.
        if root.has("sops.mac") {
            root.remove("sops");
        }
        let object = match Object::new(root) {
            Ok(object) => object,
            Err(root) => return self.sort_untyped(&root, content),
        };
        let text = || self.sources.text(object.root.span);
        if is_deployer(&object.id.kind, text()) {
            content.deployers.push(Deferred::Tree(Arc::new(object.root)));
            return;
        }
        if DATA_KINDS.contains(&object.id.kind.as_str()) {
            content.data.push(Deferred::Tree(Arc::new(object.root.clone())));
        }
        if object.kind.has_pods() && text().contains(CONTROLLER_IMAGE) {
            content.deployers.push(Deferred::Tree(Arc::new(object.root.clone())));
        }
        let is_kept = match object.kind {
            Kind::ConfigMap => {
                is_defaults_map(&object)
                    || ADD_ON_MAPS.contains(&object.id.name.as_str())
                    || object
                        .root
                        .children()
                        .flat_map(Node::children)
                        .filter_map(Node::as_str)
                        .any(crate::facts::provider::kwok::is_instance_types)
            }
            Kind::Namespace => text().contains("instancemgr"),
            Kind::Crd => return self.sort_crd(&object, content),
            Kind::Other => self.is_ours(&object.id),
            _ => true,
        };
        if is_kept {
            content.objects.push(object);
        } else {
            self.mention_nested(&object.root, content);
        }
    }

    fn sort_crd(self, object: &Object, content: &mut Content) {
        let text = |path| object.root.str_at(path).map_or("", |text| text.value);
        if Kind::of(text("spec.group"), text("spec.names.kind")).provisions_nodes() && object.root.has("spec.versions")
        {
            match Crd::from_node(&object.root) {
                Ok(crd) => content.crds.push(Arc::new(crd)),
                Err(error) => self.skip(error.span, format!("{error}, so it is not used"), content),
            }
        }
    }

    fn sort_untyped(self, root: &Node, content: &mut Content) {
        let (api_version, kind) = (root.str_at("apiVersion"), root.str_at("kind"));
        let is_our_kind = kind.is_some_and(|kind| {
            kind.value.ends_with("NodeClass") || kind.value == "NodePool" && root.has("spec.template")
        });
        let is_our_group = api_version.is_some_and(|version| {
            PROVISIONING_KINDS
                .iter()
                .any(|known| known.2 != Kind::AutoNodeClass && crate::k8s::names::domain(version.value) == known.0)
        });
        if !is_our_kind && !is_our_group || !root.has("metadata") {
            if api_version.is_none() && !is_chart_test(root) && !self.sources.file(root.span.file).is_generated {
                content.what_ifs.extend(settings::among_values(root));
            }
            return self.mention_nested(root, content);
        }
        let Some(present) = kind.or(api_version) else { return };
        let missing = if kind.is_some() { "apiVersion" } else { "kind" };
        if root.get(missing).is_some_and(Node::is_unknown) {
            return self.skip(
                present.span,
                format!("this object is not checked: its `{missing}` is a placeholder"),
                content,
            );
        }
        let misspelt = root.entries().find(|entry| crate::base::suggest::nearest(&entry.key, [missing]).is_some());
        let finding = NOT_AN_OBJECT.at(
            misspelt.map_or(present.span, |entry| entry.key_span),
            format!("kubectl rejects this object: it has no `{missing}`"),
        );
        content.incomplete = true;
        content.findings.push(finding.help(format!("add `{missing}`")).suggest(misspelt.map(|_| missing)));
    }

    fn mention_manifest_in(self, root: &Node, content: &mut Content) {
        let mut manifests = Vec::new();
        for child in root.children() {
            manifests_in(child, &mut manifests);
        }
        if let Some(first) = manifests.first() {
            let reason =
                "a manifest inside another document is not checked in full; pipe the rendered objects to `lint -`";
            self.skip(first.span, reason, content);
        }
    }

    /// An object inside a Composition, a policy or a chart's values is completed by something else.
    fn mention_nested(self, root: &Node, content: &mut Content) {
        if is_chart_test(root) {
            return;
        }
        let skips_before = content.findings.skips.len();
        self.mention_manifest_in(root, content);
        if content.findings.skips.len() == skips_before
            && let Some(span) = pool_settings_in(root)
        {
            let reason = "these look like settings for a pool or a class, and nothing in the repo turns them into \
                          one; pipe the rendered objects to `lint -`, or name the chart under `charts` in .karp.yaml";
            self.skip(span, reason, content);
        }
    }
}

/// A test of a chart is never deployed.
fn is_chart_test(root: &Node) -> bool {
    root.has("tests") && (root.has("suite") || root.has("templates"))
}

fn is_defaults_map(object: &Object) -> bool {
    let has = |key: &str| object.root.get("data").is_some_and(|data| data.entry(key).is_some());
    let is_named = object.id.name.contains(CONFIG_NAME);
    object.id.name == CONFIG_NAME
        || is_named && Section::ALL.map(Section::key).into_iter().any(has)
        || has("boundaries") && (has("defaults") || has("conditionals"))
}
