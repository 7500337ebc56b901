//! An ApplicationSet's generators, which give one set of parameters for each Application.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::git;
use super::row::{Row, map};
use crate::base::source::Span;
use crate::diagnostic::SkipKind;
use crate::k8s::selector::{self, Label};
use crate::load::deploy::context::DeployerContext;
use crate::load::deploy::registered::{IN_CLUSTER, IN_CLUSTER_SERVER, RegisteredCluster};
use crate::load::eval::Traces;
use crate::load::eval::go_template::{Filler, Syntax, flat};
use crate::yaml::{Entry, Node, Placeholders, Value};

/// How many Applications one ApplicationSet may make.
pub const MAX_ROWS: usize = 5_000;

pub fn too_many() -> String {
    format!("its generators make more than the limit of {MAX_ROWS} Applications")
}

type Failure = (SkipKind, String);
type Rows = Result<Vec<Row>, Failure>;

fn refusal(why: impl std::fmt::Display) -> Failure {
    (SkipKind::Unrendered, format!("Argo CD refuses this generator ({why})"))
}

pub struct Generators<'a> {
    pub context: &'a DeployerContext<'a>,
    pub syntax: Syntax,
}

impl Generators<'_> {
    pub fn rows(&self, generator: &Node) -> Rows {
        self.rows_within(generator, None)
    }

    /// `outer` is the row of a matrix's first generator, which the second one's `values` may use.
    fn rows_within(&self, generator: &Node, outer: Option<&Row>) -> Rows {
        let Some(Entry { key, key_span, value: settings, .. }) =
            generator.entries().find(|entry| entry.key != "selector")
        else {
            return Ok(vec![Row::unknown(generator.span, "this generator is a template")]);
        };
        let mut rows = match key.as_str() {
            "list" => self.list(settings)?,
            "git" => git::rows(settings, self.context),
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
                for value in values.value.children_mut() {
                    *value = self.value_for(value, row, outer)?;
                }
                row.parameters.insert(values);
            }
        }
        if key == "clusters" && settings.get("flatList").and_then(Node::as_bool) == Some(true) {
            rows = vec![in_one_row(rows, *key_span)];
        }
        if let Some(selector) = generator.get("selector") {
            rows.retain(|row| row.parameters.is_open() || selects(selector, |key| flat(&row.parameters, key)));
        }
        Ok(rows)
    }

    /// One of a generator's `values`. What it gives when it uses both halves of a matrix depends on Argo CD's release.
    fn value_for(&self, template: &Node, row: &Row, outer: Option<&Row>) -> Result<Node, Failure> {
        let filled = |row: &Row| {
            let mut value = template.clone();
            self.fill(&mut value, row).map(|()| value)
        };
        let Some(outer) = outer else { return filled(row) };
        let with_both = filled(&row.under(outer))?;
        let suffices = |half: &Row| filled(half).is_ok_and(|value| value.written() == with_both.written());
        Ok(if suffices(row) || suffices(outer) { with_both } else { Node::unknown(template.span) })
    }

    fn fill(&self, tree: &mut Node, row: &Row) -> Result<(), Failure> {
        let traces = Traces::new(self.context.repo.files.sources());
        let filler = Filler { parameters: &row.parameters, syntax: self.syntax, traces: &traces };
        filler.fill_tree(tree).map_err(|why| (SkipKind::Unrendered, format!("a generator's template fails ({why})")))
    }

    fn list(&self, settings: &Node) -> Rows {
        let mut elements = settings.items_at("elements").to_vec();
        if self.syntax == Syntax::Flat
            && let Some(key) = elements.iter().find_map(key_of_other_type)
        {
            return Err(refusal(format!("without `goTemplate`, `{key}` must be a string")));
        }
        if let Some(text) = settings.get("elementsYaml") {
            let traces = Traces::new(self.context.repo.files.sources());
            let root = traces.documents(text, Placeholders::Unknown).pop().and_then(|document| document.root);
            elements.extend(root.filter(Node::is_list).map_or(vec![text.clone()], |list| list.items().to_vec()));
        }
        let row = |element: Node| {
            if element.is_map() { Row::new(element) } else { Row::unknown(element.span, "this list is a template") }
        };
        Ok(elements.into_iter().map(row).collect())
    }

    fn clusters(&self, settings: &Node, span: Span) -> Vec<Row> {
        let is_narrowing = |selector: &&Node| selector.children().any(|part| part.children().next().is_some());
        let selector = settings.get("selector").filter(is_narrowing);
        let registered = self.context.clusters;
        if registered.is_empty() || selector.is_some_and(Node::holds_unknown) {
            return vec![Row::unknown(span, "the clusters of this generator are not in the repo")];
        }
        let is_selected = |cluster: &&RegisteredCluster| {
            let labels = cluster.secret.root.at("metadata.labels");
            selector.is_none_or(|selector| selects(selector, |key| Some(&labels?.entry(key)?.value)))
        };
        let row = |RegisteredCluster { secret, parameters, .. }: &RegisteredCluster| {
            let mut parameters = parameters.clone();
            let given =
                ["labels", "annotations"].map(|key| Some((key, secret.root.get("metadata")?.get(key)?.clone())));
            parameters.insert(Entry::new("metadata", span, map(given.into_iter().flatten(), span)));
            let file = self.context.repo.files.path_of(secret.root.span).map(Path::to_owned);
            Row { consults: file.into_iter().collect(), ..Row::new(parameters) }
        };
        let mut rows: Vec<_> = registered.iter().filter(is_selected).map(row).collect();
        // Argo CD's own cluster needs no Secret, and so has no label to be selected by.
        if selector.is_none() && registered.iter().all(|cluster| cluster.server != IN_CLUSTER_SERVER) {
            let given =
                [("name", IN_CLUSTER), ("nameNormalized", IN_CLUSTER), ("server", IN_CLUSTER_SERVER), ("project", "")];
            rows.push(Row::new(map(given.map(|(key, text)| (key, Node::text(text, span))), span)));
        }
        rows
    }

    /// The second generator may use the parameters of the first.
    fn matrix(&self, settings: &Node) -> Rows {
        let [first, second] = settings.items_at("generators") else {
            return Err(refusal("a matrix takes exactly two generators"));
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
            for inner in self.rows_within(&second, Some(&outer))? {
                if self.syntax == Syntax::Flat
                    && let Some(key) = clash(&outer.parameters, &inner.parameters)
                {
                    return Err(refusal(format!("both halves of the matrix set `{key}`, to different values")));
                }
                all.push(inner.under(&outer));
            }
            if all.len() > MAX_ROWS {
                return Err((SkipKind::Limit, too_many()));
            }
        }
        Ok(all)
    }

    /// Later generators change the rows of the first that have the same keys.
    fn merge(&self, settings: &Node) -> Rows {
        let [first, others @ ..] = settings.items_at("generators") else { return Ok(Vec::new()) };
        if others.is_empty() {
            return Err(refusal("a merge takes two generators or more"));
        }
        let mut rows = self.rows(first)?;
        let positions = self.positions_by_keys(&rows, settings)?;
        for other in others {
            let overrides = self.rows(other)?;
            for (keys, position) in self.positions_by_keys(&overrides, settings)? {
                if let Some(&base) = positions.get(&keys) {
                    rows[base] = rows[base].under(&overrides[position]);
                }
            }
            // A row that is not known could change any value of any other.
            let doubt = overrides.iter().find_map(|row| row.unknown);
            for row in &mut rows {
                row.unknown = row.unknown.or(doubt);
            }
        }
        Ok(rows)
    }

    fn positions_by_keys(&self, rows: &[Row], settings: &Node) -> Result<FxHashMap<String, usize>, Failure> {
        let mut positions = FxHashMap::default();
        for (position, row) in rows.iter().enumerate().filter(|(_, row)| row.unknown.is_none()) {
            // With Go templates the parameters are not flattened, so a dotted key finds nothing.
            let value =
                |key| if self.syntax == Syntax::Flat { flat(&row.parameters, key) } else { row.parameters.get(key) };
            let names = settings.items_at("mergeKeys").iter().filter_map(Node::as_str);
            let keys: serde_json::Value = names.map(|name| value(name).map(Node::to_json)).collect();
            if positions.insert(keys.to_string(), position).is_some() {
                return Err(refusal("two of its rows have the same `mergeKeys`"));
            }
        }
        Ok(positions)
    }
}

/// `flatList` gives all clusters to one Application.
fn in_one_row(rows: Vec<Row>, span: Span) -> Row {
    if let Some(unknown) = rows.iter().find(|row| row.unknown.is_some()) {
        return unknown.clone();
    }
    let consults = rows.iter().flat_map(|row| row.consults.clone()).collect();
    let clusters = Node::new(Value::List(rows.into_iter().map(|row| row.parameters).collect()), span);
    Row { consults, ..Row::new(map([("clusters", clusters)], span)) }
}

/// The first key of a list's element whose value is no string. Only `values` may be a map of strings.
fn key_of_other_type(element: &Node) -> Option<&str> {
    let entries = element.entries().flat_map(|entry| match entry.key.as_str() {
        "values" if entry.value.is_map() => entry.value.all_entries(),
        _ => std::slice::from_ref(entry),
    });
    entries.filter(|entry| entry.value.written().is_none()).map(|entry| entry.key.as_str()).next()
}

/// A key to which the two give different values.
fn clash<'a>(a: &'a Node, b: &Node) -> Option<&'a str> {
    a.entries().find_map(|entry| {
        let other = &b.entry(&entry.key)?.value;
        match entry.value.scalar_text().zip(other.scalar_text()) {
            Some((ours, theirs)) => (ours != theirs).then_some(entry.key.as_str()),
            None => clash(&entry.value, other),
        }
    })
}

/// Where a placeholder decides, the row is kept, so that it is checked.
fn selects<'a>(selector: &Node, value_of: impl Fn(&str) -> Option<&'a Node>) -> bool {
    selector::selects(selector, |key| Label::of(value_of(key))) != Some(false)
}
