//! An ApplicationSet's generators, which give one set of parameters for each Application.

use std::path::{Path, PathBuf};

use crate::base::paths::{file_name, parent, relative};
use crate::base::source::Span;
use crate::diagnostic::SkipKind;
use crate::host::fixed_part;
use crate::k8s::selector::{self, Label};
use crate::load::deploy::context::DeployerContext;
use crate::load::deploy::locate::base_of;
use crate::load::deploy::registered::RegisteredCluster;
use crate::load::eval::Traces;
use crate::load::eval::go_template::{Filler, Syntax, flat, normalize};
use crate::load::render::helm::merge;
use crate::yaml::{self, Entry, Node, Placeholders, Value};

/// How many Applications one ApplicationSet may make.
pub const MAX_ROWS: usize = 5_000;

pub fn too_many() -> String {
    format!("its generators make more than the limit of {MAX_ROWS} Applications")
}

#[derive(Clone)]
pub struct Row {
    /// An open map where more parameters come from outside the repo.
    pub parameters: Node,
    pub reads: Vec<PathBuf>,
    /// The files of its cluster Secrets.
    pub consults: Vec<PathBuf>,
    /// The generator that gives those, and why it is not followed.
    pub unknown: Option<(Span, &'static str)>,
}

type Rows = Result<Vec<Row>, (SkipKind, String)>;

pub struct Generators<'a> {
    pub context: &'a DeployerContext<'a>,
    pub syntax: Syntax,
}

impl Row {
    fn new(parameters: Node) -> Self {
        Self { parameters, reads: Vec::new(), consults: Vec::new(), unknown: None }
    }

    /// One that stands for all that a generator gives.
    fn unknown(span: Span, why: &'static str) -> Self {
        let mut parameters = Node::empty_map(span);
        parameters.allow_omissions();
        Self { unknown: Some((span, why)), ..Self::new(parameters) }
    }

    /// With the other's parameters laid over its own.
    fn under(&self, other: &Self) -> Self {
        let mut row = self.clone();
        merge(&mut row.parameters, &other.parameters);
        row.reads.extend_from_slice(&other.reads);
        row.consults.extend_from_slice(&other.consults);
        row.unknown = row.unknown.or(other.unknown);
        row
    }
}

impl Generators<'_> {
    pub fn rows(&self, generator: &Node) -> Rows {
        let Some(Entry { key, key_span, value: settings, .. }) =
            generator.entries().find(|entry| entry.key != "selector")
        else {
            return Ok(vec![Row::unknown(generator.span, "this generator is a template")]);
        };
        let mut rows = match key.as_str() {
            "list" => self.list(settings),
            "git" => self.git(settings),
            "clusters" => self.clusters(settings, *key_span),
            "matrix" => self.matrix(settings)?,
            "merge" => self.merge(settings)?,
            _ => vec![Row::unknown(*key_span, "this generator asks a service")],
        };
        if key != "list"
            && let Some(values) = settings.entry("values")
        {
            for row in &mut rows {
                let mut values = values.clone();
                self.fill(&mut values.value, row)?;
                row.parameters.insert(values);
            }
        }
        if let Some(selector) = generator.get("selector") {
            rows.retain(|row| row.parameters.is_open() || selects(selector, |key| flat(&row.parameters, key)));
        }
        Ok(rows)
    }

    fn fill(&self, tree: &mut Node, row: &Row) -> Result<(), (SkipKind, String)> {
        let traces = Traces::new(self.context.repo.files.sources());
        let filler = Filler { parameters: &row.parameters, syntax: self.syntax, traces: &traces };
        filler.fill_tree(tree).map_err(|why| (SkipKind::Unrendered, format!("a generator's template fails ({why})")))
    }

    fn list(&self, settings: &Node) -> Vec<Row> {
        let traces = Traces::new(self.context.repo.files.sources());
        let mut elements = settings.items_at("elements").to_vec();
        if let Some(text) = settings.get("elementsYaml") {
            let root = traces.documents(text, Placeholders::Unknown).pop().and_then(|document| document.root);
            elements.extend(root.filter(Node::is_list).map_or(vec![text.clone()], |list| list.items().to_vec()));
        }
        let row = |element: Node| {
            if element.is_map() { Row::new(element) } else { Row::unknown(element.span, "this list is a template") }
        };
        elements.into_iter().map(row).collect()
    }

    fn git(&self, settings: &Node) -> Vec<Row> {
        let url = settings.get("repoURL").and_then(Node::written).unwrap_or_default();
        let wants_files = !settings.items_at("files").is_empty();
        let items = settings.items_at(if wants_files { "files" } else { "directories" });
        if !self.context.urls.may_be_ours(url) {
            return vec![Row::unknown(settings.span, "this generator reads another repo")];
        }
        let (mut taken, mut excluded) = (Vec::new(), Vec::new());
        for item in items {
            let Some(pattern) = item.get("path").and_then(Node::written) else { continue };
            // A parameter that is not known could be any folder's name.
            let pattern = if pattern.contains("{{") {
                crate::load::deploy::locate::as_pattern(pattern)
            } else {
                pattern.to_owned()
            };
            let Some(base) = base_of(fixed_part(&pattern), self.context.object.root.span, self.context.repo.files)
            else {
                continue;
            };
            let paths = self
                .context
                .repo
                .files
                .host()
                .glob(base, &pattern)
                .into_iter()
                .filter(|path| self.context.repo.files.host().is_file(path) == wants_files);
            let is_excluded = item.get("exclude").and_then(Node::as_bool) == Some(true);
            let side = if is_excluded { &mut excluded } else { &mut taken };
            side.extend(paths.filter(|path| wants_files || !file_name(path).starts_with('.')).map(|path| (path, base)));
        }
        taken.sort();
        taken.dedup();
        taken.retain(|found| !excluded.contains(found));
        taken.iter().flat_map(|(path, base)| self.rows_of_path(path, base, settings, wants_files)).collect()
    }

    fn rows_of_path(&self, path: &Path, base: &Path, settings: &Node, is_file: bool) -> Vec<Row> {
        let (repo, span) = (self.context.repo, settings.span);
        let mut of_path = map([("path", path_parameters(&relative(base, path), is_file, span))], span);
        if let Some(prefix) = settings.str_at("pathParamPrefix").filter(|prefix| !prefix.value.is_empty()) {
            of_path = map([(prefix.value, of_path)], span);
        }
        if !is_file {
            return vec![Row::new(of_path)];
        }
        let Some(id) = repo.files.open(path) else { return vec![Row::new(of_path)] };
        let trees = repo.trees(id);
        if trees.is_empty()
            && let Some(broken) = yaml::parse(id, repo.files.text(id), Placeholders::Unknown).first()
        {
            let at = broken.problems.first().map_or(broken.span, |problem| problem.span);
            let mut row = Row::unknown(at, "this file of a generator does not parse");
            merge(&mut row.parameters, &of_path);
            return vec![Row { reads: vec![path.to_owned()], ..row }];
        }
        let contents = trees
            .first()
            .map_or(&[][..], |tree| if tree.is_list() { tree.items() } else { std::slice::from_ref(tree) });
        let empty = [Node::empty_map(span)];
        let row = |content: &Node| {
            let mut parameters = content.clone();
            for entry in of_path.entries() {
                parameters.insert(entry.clone());
            }
            Row { reads: vec![path.to_owned()], ..Row::new(parameters) }
        };
        if trees.is_empty() { &empty[..] } else { contents }.iter().map(row).collect()
    }

    fn clusters(&self, settings: &Node, span: Span) -> Vec<Row> {
        let selector = settings
            .get("selector")
            .filter(|selector| selector.children().any(|part| part.children().next().is_some()));
        if self.context.clusters.is_empty() || selector.is_some_and(Node::holds_unknown) || settings.has("flatList") {
            return vec![Row::unknown(span, "the clusters of this generator are not in the repo")];
        }
        let is_selected = |cluster: &&RegisteredCluster| {
            selector.is_none_or(|selector| {
                selects(selector, |key| Some(&cluster.secret.root.at("metadata.labels")?.entry(key)?.value))
            })
        };
        let row = |RegisteredCluster { secret, parameters, .. }: &RegisteredCluster| {
            let mut parameters = parameters.clone();
            parameters.insert(Entry::new(
                "metadata",
                span,
                secret.root.get("metadata").cloned().unwrap_or(Node::empty_map(span)),
            ));
            let file = self.context.repo.files.path_of(secret.root.span).map(Path::to_owned);
            Row { consults: file.into_iter().collect(), ..Row::new(parameters) }
        };
        self.context.clusters.iter().filter(is_selected).map(row).collect()
    }

    /// The second generator may use the parameters of the first.
    fn matrix(&self, settings: &Node) -> Rows {
        let [first, second] = settings.items_at("generators") else {
            return Err((SkipKind::Unrendered, "a matrix takes exactly two generators".into()));
        };
        let mut all = Vec::new();
        for outer in self.rows(first)? {
            let mut second = second.clone();
            // Its `values` are filled in later, with its own parameters too.
            let values: Vec<_> = second.children_mut().map(|settings| settings.remove("values")).collect();
            self.fill(&mut second, &outer)?;
            for (settings, values) in second.children_mut().zip(values) {
                if let Some(values) = values {
                    settings.insert(values);
                }
            }
            all.extend(self.rows(&second)?.iter().map(|inner| inner.under(&outer)));
            if all.len() > MAX_ROWS {
                return Err((SkipKind::Limit, too_many()));
            }
        }
        Ok(all)
    }

    /// Later generators change the rows of the first that have the same keys.
    fn merge(&self, settings: &Node) -> Rows {
        let Some((first, others)) = settings.items_at("generators").split_first() else { return Ok(Vec::new()) };
        let keys = |row: &Row| -> Vec<_> {
            let names = settings.items_at("mergeKeys").iter().filter_map(Node::as_str);
            names.map(|name| flat(&row.parameters, name).and_then(Node::scalar_text)).collect()
        };
        let mut rows = self.rows(first)?;
        for other in others {
            let overrides: rustc_hash::FxHashMap<_, _> =
                self.rows(other)?.into_iter().map(|row| (keys(&row), row)).collect();
            for row in rows.iter_mut().filter(|row| row.unknown.is_none()) {
                *row = overrides.get(&keys(row)).map_or(row.clone(), |over| row.under(over));
            }
        }
        Ok(rows)
    }
}

fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>, span: Span) -> Node {
    Node::new(Value::Map(entries.into_iter().map(|(key, value)| Entry::new(key, span, value)).collect()), span)
}

fn path_parameters(path: &Path, is_file: bool, span: Span) -> Node {
    let folder = if is_file { parent(path) } else { path };
    let (text, name) = (|text: &str| Node::text(text, span), folder.to_string_lossy());
    let entries = [
        ("path", text(if name.is_empty() { "." } else { &name })),
        ("basename", text(file_name(folder))),
        ("basenameNormalized", text(&normalize(file_name(folder)))),
        ("segments", Node::new(Value::List(name.split('/').map(text).collect()), span)),
        ("filename", text(file_name(path))),
        ("filenameNormalized", text(&normalize(file_name(path)))),
    ];
    map(entries, span)
}

/// Whether a label selector holds, or may. `value_of` gives a label's value.
fn selects<'a>(selector: &Node, value_of: impl Fn(&str) -> Option<&'a Node>) -> bool {
    selector::selects(selector, |key| Label::of(value_of(key))) != Some(false)
}
