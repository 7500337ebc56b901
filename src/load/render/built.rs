//! What a folder, an overlay or a chart yields, with every document that matters parsed.

use std::path::Path;

use super::Repo;
use crate::base::source::{FileId, Sources, Span};
use crate::diagnostic::finding::Findings;
use crate::k8s::object::Object;
use crate::load::discover::{Content, Deferred, parse_workload};
use crate::load::eval::Traced;
use crate::load::guess::sniff;
use crate::yaml::Node;

#[derive(Clone, Debug, Default)]
pub struct Built {
    pub content: Content,
    /// Flux and Argo CD objects, which may deploy more.
    pub deployers: Vec<Object>,
    /// The ConfigMaps and Secrets that those may take values from.
    pub data: Vec<Object>,
}

impl Built {
    /// Parses what was set aside, since its spans or its values may be about to change.
    pub fn of(mut content: Content, repo: &Repo) -> Self {
        let sources = repo.files.sources();
        for span in std::mem::take(&mut content.workloads) {
            match parse_workload(sources, span) {
                Some(Ok(workload)) => content.objects.push(workload),
                Some(Err(skip)) => content.findings.skip(skip),
                None => {}
            }
        }
        let parse = |deferred: Deferred| deferred.object(sources);
        let deployers = std::mem::take(&mut content.deployers).into_iter().filter_map(parse);
        let data = std::mem::take(&mut content.data).into_iter().filter(|data| match data {
            Deferred::Text(span) => repo.is_wanted_data(sources.text(*span)),
            Deferred::Tree(_) => true,
        });
        Self {
            deployers: deployers.filter(|object| !object.kind.has_pods()).collect(),
            data: data.filter_map(parse).collect(),
            content,
        }
    }

    /// A plain manifest. What is wrong with its text is reported for the file, however often it is deployed.
    pub fn of_file(path: &Path, repo: &Repo) -> Self {
        let copy = |content: &Content| Content { findings: Findings::default(), ..content.clone() };
        Self::of(repo.files.content_of(path, copy).unwrap_or_default(), repo)
    }

    /// A renderer's output. Its spans are in the new file, until they are moved.
    pub fn of_output(name: String, output: String, repo: &Repo) -> (FileId, Self) {
        let id = repo.files.sources().add_generated(name, output);
        (id, Self::of(repo.files.sorter.read(id), repo))
    }

    /// The objects in a text that a template yields. `fallback` is the place of what the trace has none for.
    pub fn of_traced(traced: &Traced, fallback: Span, repo: &Repo) -> Self {
        let sources = repo.files.sources();
        let name = format!("{} (filled in)", sources.file(fallback.file).name);
        let (output, mut built) = Self::of_output(name, traced.text.clone(), repo);
        let origin = |span: Span| traced.source_of(span.range()).unwrap_or(fallback);
        for object in built.objects_mut() {
            object.root.map_spans(&origin);
            super::mark_secrets_in(&object.root, repo);
        }
        built.move_findings(output, sources, &origin);
        built
    }

    /// An object that was never text.
    pub fn of_tree(tree: Node, repo: &Repo) -> Self {
        let mut built = Self::default();
        let version = tree.str_at("apiVersion").map_or("", |version| version.value);
        if sniff::may_deliver(version) && tree.str_at("kind").is_some_and(|kind| kind.value != "Rollout") {
            built.deployers.extend(Object::new(tree));
        } else {
            repo.files.sorter.sort(tree, &mut built.content);
        }
        built
    }

    pub fn append(&mut self, other: Self) {
        self.content.append(other.content);
        self.deployers.extend(other.deployers);
        self.data.extend(other.data);
    }

    pub fn objects_mut(&mut self) -> impl Iterator<Item = &mut Object> {
        self.content.objects.iter_mut().chain(&mut self.deployers).chain(&mut self.data)
    }

    /// Moves the findings and skips that were made in `output` to where that text came from.
    pub fn move_findings(&mut self, output: FileId, sources: &Sources, origin: &impl Fn(Span) -> Span) {
        for finding in &mut self.content.findings.findings {
            finding.span = origin(finding.span);
            finding.fix = None;
            for related in &mut finding.related {
                related.span = origin(related.span);
            }
        }
        for skip in &mut self.content.findings.skips {
            let span = origin(Span::new(output, sources.file(output).line_range(skip.line.unwrap_or(1))));
            *skip = skip.kind.at(sources, span, std::mem::take(&mut skip.reason));
        }
    }
}
