//! One attempt to convert all the files: each old object, then what links them, then the proof.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde_json::json;

use super::class::Conversion;
use super::document::Document;
use super::files::{File, Part};
use super::proof::Deployed;
use super::{Note, pool};
use crate::admission::{Expectation, Registry};

use crate::base::source::{Sources, Span};
use crate::diagnostic::rule::Severity;
use crate::edit::{Block, Content, Field, Obstacle};
use crate::host::Host;
use crate::k8s::object::{Kind, Object};
use crate::k8s::provider::{Provider, Release};
use crate::load::Form;
use crate::model::ClassRef;
use crate::yaml::{self, Node, Placeholders};

/// A document on its way to v1. Splitting a class, or an inline `provider`, makes further objects.
pub(super) struct Draft<'a> {
    objects: Vec<Block<'a>>,
    kubelet: Option<Field<'a>>,
}

pub(super) struct Pass<'a> {
    pub host: &'a dyn Host,
    pub files: &'a [File],
    pub parts: &'a [Vec<Part>],
    pub sources: &'a Sources,
    pub documents: &'a [Document],
    /// For each document that is a pool, the position of its class.
    pub classes: Vec<Option<usize>>,
    /// The names that classes have, those of new copies included.
    pub class_names: FxHashSet<String>,
    pub deployed: &'a Deployed,
    pub role: Option<&'a str>,
    pub drafts: BTreeMap<usize, Draft<'a>>,
    /// Each with the position of its file.
    pub notes: Vec<(usize, Note)>,
}

impl<'a> Pass<'a> {
    pub fn note(&mut self, position: usize, span: Option<Span>, text: String, needs_decision: bool) {
        let Document { file, part, object, .. } = &self.documents[position];
        let span = span.filter(|span| span.file == object.root.span.file).unwrap_or(object.name_span());
        let line = self.parts[*file][*part].lines_above + self.sources.position(span).line;
        self.notes.push((*file, Note { file: self.files[*file].name.clone(), line: Some(line), text, needs_decision }));
    }

    /// Asks for a decision on a whole file.
    pub fn hold(&mut self, file: usize, text: String) {
        self.notes.push((file, Note { file: self.files[file].name.clone(), line: None, text, needs_decision: true }));
    }

    fn block(&mut self, position: usize, obstacle: Obstacle) {
        self.drafts.remove(&position);
        let text = format!("{} is left alone: {}", self.documents[position].object, obstacle.reason);
        self.note(position, obstacle.span, text, true);
    }

    pub fn convert(&mut self) {
        for position in (0..self.documents.len()).filter(|&position| self.documents[position].is_old()) {
            match self.draft(position) {
                Ok(draft) => _ = self.drafts.insert(position, draft),
                Err(obstacle) => self.block(position, obstacle),
            }
        }
        let mut users = BTreeMap::<usize, Vec<usize>>::new();
        for (position, class) in self.classes.iter().enumerate() {
            if let Some(class) = class {
                users.entry(*class).or_default().push(position);
            }
        }
        for (&class, pools) in &users {
            if let Err(obstacle) = self.move_kubelets(class, pools) {
                self.block(class, obstacle);
            }
        }
        for position in self.drafts.keys().copied().collect::<Vec<_>>() {
            let is_class_old = self.classes[position].is_some_and(|class| self.documents[class].is_old());
            match &self.drafts[&position].kubelet {
                None => self.tell_consequences(position),
                // Its class has an obstacle of its own, which holds this file back too.
                Some(_) if is_class_old => {}
                Some(kubelet) => {
                    let reason = "its kubelet settings must move to its class, and the inputs hold no old class of that name, or several; move them by hand, or name the file of the class too";
                    self.block(position, Obstacle { span: kubelet.span(), reason: reason.into() });
                }
            }
        }
    }

    fn draft(&self, position: usize) -> Result<Draft<'a>, Obstacle> {
        let document = &self.documents[position];
        let object = &document.object;
        let text = &self.sources.file(object.root.span.file).text;
        // What such a template prints depends on the column at which it stands.
        if let Some(at) =
            ["nindent", "| indent", "indent("].iter().find_map(|word| text[document.range.clone()].find(word))
        {
            let at = document.range.start + at;
            return Err(Obstacle::new(
                Span::new(object.root.span.file, at..at),
                "a template writes whole lines of it, which cannot be moved safely; convert it by hand",
            ));
        }
        let mut root = Block { is_flow: false, ..Block::read(&object.root, text, document.range.clone())? };
        let is_on_1_0 = self.release_of(document).is_some_and(|release| release.major > 0);
        let class = |is_template| Conversion { span: object.name_span(), is_template, role: self.role, is_on_1_0 };
        if object.kind.is_class() {
            class(object.kind == Kind::AwsNodeTemplate).convert(&mut root)?;
            return Ok(Draft { objects: vec![root], kubelet: None });
        }

        let linked = self.classes[position].map(|class| &self.documents[class].object);
        let pool::Moved { mut kubelet, provider } = pool::convert(object, &mut root, linked)?;
        kubelet
            .take_if(|kubelet| kubelet.comments().is_empty() && [json!(null), json!({})].contains(&kubelet.to_json()));
        let Some(provider) = provider else {
            self.check_placeholders(position, kubelet.as_ref())?;
            return Ok(Draft { objects: vec![root], kubelet });
        };
        let mut inline_class =
            Block { fields: vec![Field::new("apiVersion", ""), Field::new("kind", "")], ..Block::default() };
        let name = root.map("metadata")?.get("name").cloned();
        inline_class
            .fields
            .push(Field::holding("metadata", Content::Map(Block { fields: Vec::from_iter(name), ..Block::default() })));
        inline_class.fields.push(provider.renamed("spec"));
        class(true).convert(&mut inline_class)?;
        inline_class.map("spec")?.fields.extend(kubelet);
        Ok(Draft { objects: vec![root, inline_class], kubelet: None })
    }

    /// A placeholder may mean something else in another file or heredoc, unless its value can be compared there.
    fn check_placeholders(&self, pool: usize, kubelet: Option<&Field>) -> Result<(), Obstacle> {
        let Some((kubelet, class)) = kubelet.zip(self.classes[pool]) else { return Ok(()) };
        let [pool, class] = [pool, class].map(|position| &self.documents[position]);
        let path = self.files[pool.file].path.as_deref();
        if (pool.file, pool.part) == (class.file, class.part)
            || !kubelet.node().is_some_and(Node::holds_unknown)
            || path.is_some_and(|path| self.deployed.knows_kubelets_in(path))
        {
            return Ok(());
        }
        let reason =
            "its kubelet settings have a placeholder, which may mean something else in its class; move them by hand";
        Err(Obstacle { span: kubelet.span(), reason: reason.into() })
    }

    /// Gives a class the kubelet settings of its pools, with a copy of it for each set that differs.
    fn move_kubelets(&mut self, class: usize, pools: &[usize]) -> Result<(), Obstacle> {
        let kubelet_of = |pool: &usize| self.drafts.get(pool).and_then(|draft| draft.kubelet.clone());
        let mut sets: Vec<(Option<Field<'a>>, Vec<usize>)> = Vec::new();
        for pool in pools {
            let kubelet = kubelet_of(pool);
            match sets
                .iter_mut()
                .find(|(shared, _)| shared.as_ref().map(Field::to_json) == kubelet.as_ref().map(Field::to_json))
            {
                Some((shared, members)) => {
                    if let Some((shared, other)) = shared.as_mut().zip(kubelet) {
                        let known = shared.comments();
                        shared.above.extend(
                            other
                                .comments()
                                .into_iter()
                                .filter(|line| known.iter().all(|shared| shared.text != line.text)),
                        );
                    }
                    members.push(*pool);
                }
                None => sets.push((kubelet, vec![*pool])),
            }
        }
        // The pools that set nothing keep the class as it is.
        sets.sort_by_key(|(kubelet, _)| kubelet.is_some());
        let Some(original) = self.drafts.get_mut(&class).and_then(|draft| draft.objects.pop()) else { return Ok(()) };
        let mut copies = Vec::new();
        for (kubelet, members) in sets {
            let mut copy = original.clone();
            copy.map("spec")?.fields.extend(kubelet);
            let name =
                format!("{}-{}", self.documents[class].object.id.name, self.documents[members[0]].object.id.name);
            let is_split = !copies.is_empty();
            if is_split {
                if !self.class_names.insert(name.clone()) {
                    return Err(Obstacle {
                        span: None,
                        reason: format!("its pools' kubelet settings need a second class, and `{name}` is taken"),
                    });
                }
                copy.map("metadata")?.set("name", name.as_str());
            }
            copies.push(copy);
            for pool in members {
                let Some(draft) = self.drafts.get_mut(&pool) else { continue };
                draft.kubelet = None;
                if is_split {
                    draft.objects[0].map("spec.template.spec.nodeClassRef")?.set("name", name.as_str());
                    let text = format!(
                        "this replaces the nodes of {}: its kubelet settings need a class of their own, `{name}`",
                        self.documents[pool].object
                    );
                    self.note(pool, None, text, false);
                }
            }
        }
        self.drafts.entry(class).and_modify(|draft| draft.objects = copies);
        Ok(())
    }

    /// The newest release that the repo pins for a cluster that the document's file goes to.
    fn release_of(&self, document: &Document) -> Option<Release> {
        self.deployed.release_of(self.files[document.file].path.as_deref())
    }

    fn tell_consequences(&mut self, position: usize) {
        let object = &self.documents[position].object;
        let text = match object.kind {
            Kind::Provisioner => format!(
                "this replaces the nodes of {object}: the NodePool is a new object, and they go when the Provisioner is deleted"
            ),
            Kind::Ec2NodeClass
                if object.root.str_at("spec.amiFamily").is_some_and(|family| family.value == "Ubuntu") =>
            {
                format!(
                    "{object} now bootstraps its Ubuntu images as AL2, which has the same userData; this may replace its nodes"
                )
            }
            Kind::Ec2NodeClass
                if object.root.lacks("spec.metadataOptions")
                    && self.release_of(&self.documents[position]).is_none() =>
            {
                format!(
                    "{object} gets the hop limit of 2 that it has up to Karpenter 0.37; on 1.0 it has 1, so give `--karpenter-version` there"
                )
            }
            _ => return,
        };
        self.note(position, None, text, false);
    }

    /// The text of each converted document, once it is shown to read back as meant and to be admitted.
    pub fn texts(&mut self) -> BTreeMap<usize, String> {
        let (mut texts, registry) = (BTreeMap::new(), Registry::default());
        for (position, draft) in std::mem::take(&mut self.drafts) {
            let document = &self.documents[position];
            if draft.objects.len() > 1 && self.files[document.file].form() == Form::Terraform {
                let reason = "it needs a further EC2NodeClass, for an inline `provider` or for kubelet settings that differ, and a Terraform resource holds one object; give that class a resource of its own".into();
                self.block(position, Obstacle { span: None, reason });
                continue;
            }
            let is_json = self.files[document.file].name.ends_with(".json");
            match draft.objects.iter().map(|root| prove(root, is_json, &registry)).collect::<Result<Vec<_>, _>>() {
                Ok(objects) => _ = texts.insert(position, objects.join(if is_json { "" } else { "---\n" })),
                Err(reason) => self.block(position, Obstacle { span: None, reason }),
            }
        }
        texts
    }
}

fn prove(root: &Block, is_json: bool, registry: &Registry) -> Result<String, String> {
    let meant = root.to_json();
    let text = if is_json { format!("{meant:#}\n") } else { root.to_text() };
    let sources = Sources::default();
    let mut documents = yaml::parse(sources.add("", None, text.clone()), &text, Placeholders::Unknown);
    let read = documents
        .pop()
        .filter(|document| document.problems.is_empty() && documents.is_empty())
        .and_then(|document| document.root);
    let Some(mut object) = read.filter(|read| read.to_json() == meant).and_then(|read| Object::new(read).ok()) else {
        return Err(
            "its text cannot be rewritten without changing what it says, as happens with anchors and templates".into(),
        );
    };
    let class = ClassRef::of(&object).and_then(|class| Some(Kind::of(class.group?.value, class.kind?.value)));
    let provider = class.unwrap_or(object.kind).class_provider().unwrap_or(Provider::Aws);
    let admitted = registry.admit(&mut object, Expectation { provider, ..Expectation::default() }, &sources);
    match admitted.findings.findings.into_iter().find(|finding| finding.severity == Severity::Error) {
        Some(refusal) => Err(format!("as v1, {}", refusal.message)),
        None => Ok(text),
    }
}
