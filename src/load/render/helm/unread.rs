//! Values that no template reads, beside a name that the template of a pool does read.

use rustc_hash::FxHashSet;

use super::{Release, actions};
use crate::base::source::Span;
use crate::base::suggest;
use crate::diagnostic::finding::Finding;
use crate::load::faults::unread_value::UNREAD_VALUE;
use crate::load::render::Repo;
use crate::yaml::{Entry, Node};

/// Shorter names are a slip away from too much.
const SHORTEST_NAME: usize = 4;

/// A chain of fields in a template, such as `.Values.a.b` or `$pool.a.b`.
struct Read<'a> {
    /// After `.Values`, or after the dot or the variable of a loop.
    keys: Vec<&'a str>,
    is_from_root: bool,
    span: Span,
}

struct Search<'a> {
    reads: Vec<Read<'a>>,
    /// Every name in any template, in any value that is itself a template, and in what the release yields.
    words: FxHashSet<&'a str>,
    found: Vec<Finding>,
}

/// `yielded` is the text of the objects that the release renders to. A key that shows there was passed on.
pub fn findings(release: &Release, values: &Node, yielded: &str, repo: &Repo) -> Vec<Finding> {
    let templates = release.chart.templates(repo);
    let mut words: FxHashSet<_> =
        templates.iter().flat_map(|(_, text)| names_in(text)).chain(names_in(yielded)).collect();
    gather_template_words(values, &mut words);
    let mut search = Search { reads: reads_of(release, repo), words, found: Vec::new() };

    // What a dependency reads is not known here.
    let mut own_values = values.clone();
    for key in release.chart.dependencies.iter().map(|dependency| dependency.alias.as_str()).chain(["global"]) {
        own_values.remove(key);
    }
    search.visit(&own_values, &mut Vec::new());
    search.found
}

/// The values under the top-level keys that no template names.
pub fn at_the_top(release: &Release, values: &Node, repo: &Repo) -> Node {
    let templates = release.chart.templates(repo);
    let mut words: FxHashSet<_> = templates.iter().flat_map(|(_, text)| names_in(text)).collect();
    gather_template_words(values, &mut words);
    let mut unread = Node::empty_map(values.span);
    for entry in values.entries().filter(|entry| !words.contains(entry.key.as_str())) {
        unread.insert(entry.clone());
    }
    unread
}

/// The keys under a dependency's name that a template of the parent reads, or passes on the way to one.
pub fn named_under(alias: &str, release: &Release, values: &Node, repo: &Repo) -> Vec<Span> {
    let prefix = format!(".Values.{alias}.");
    let mut keys = Vec::new();
    for (_, template) in release.chart.templates(repo) {
        for rest in template.split(&prefix).skip(1) {
            let path = actions::leading_path(rest);
            let mut map = values.get(alias);
            for entry in path.split('.').map_while(|key| map?.entry(key).inspect(|entry| map = Some(&entry.value))) {
                keys.push(entry.key_span);
            }
        }
    }
    keys
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn gather_template_words<'a>(node: &'a Node, words: &mut FxHashSet<&'a str>) {
    words.extend(node.written().filter(|text| text.contains("{{")).into_iter().flat_map(names_in));
    for child in node.children() {
        gather_template_words(child, words);
    }
}

fn reads_of<'a>(release: &Release, repo: &Repo<'a>) -> Vec<Read<'a>> {
    let mut reads = Vec::new();
    for id in release.pool_templates(repo).filter(|id| release.chart.parts.contains(id)) {
        for action in actions::all(repo.files.text(id)) {
            let chains = action.code.split(|c: char| !c.is_alphanumeric() && !"._$".contains(c));
            for chain in chains.filter(|chain| chain.starts_with(['.', '$'])) {
                let mut keys: Vec<_> = chain.split('.').skip(1).collect();
                let is_from_root = keys.first() == Some(&"Values");
                if is_from_root {
                    keys.remove(0);
                }
                reads.push(Read { keys, is_from_root, span: Span::new(id, action.range.clone()) });
            }
        }
    }
    reads
}

impl Search<'_> {
    fn visit<'v>(&mut self, node: &'v Node, path: &mut Vec<&'v str>) {
        for entry in node.entries() {
            let is_unread = entry.key.len() >= SHORTEST_NAME && names_in(&entry.key).any(|it| !self.words.contains(it));
            if is_unread && let Some(finding) = self.near_miss(entry, node, path) {
                self.found.push(finding);
            }
            path.push(&entry.key);
            self.visit(&entry.value, path);
            path.pop();
        }
        for item in node.items() {
            path.push("");
            self.visit(item, path);
            path.pop();
        }
    }

    fn near_miss(&self, entry: &Entry, map: &Node, path: &[&str]) -> Option<Finding> {
        let in_loop = |read: &&Read| !read.is_from_root && !path.is_empty();
        // A loop's variable could stand for any map. It stands for this one if it reads another of its keys.
        let is_looped_over =
            self.reads.iter().filter(in_loop).any(|read| read.keys.first().is_some_and(|key| map.entry(key).is_some()));
        let name_read_here = |read: &Read<'_>| -> Option<String> {
            let key = match read.is_from_root {
                true => read.keys.strip_prefix(path)?.first()?,
                false if is_looped_over => read.keys.first()?,
                false => return None,
            };
            let is_set_beside = map.entry(key).is_some_and(|other| other.key_span.file == entry.key_span.file);
            (!is_set_beside).then(|| (*key).to_owned())
        };
        let names: Vec<_> = self.reads.iter().filter_map(|read| Some((name_read_here(read)?, read.span))).collect();
        let meant = suggest::nearest(&entry.key, names.iter().map(|(name, _)| name.as_str()))?;
        let (_, read_at) = names.iter().find(|(name, _)| name == meant)?;
        let message =
            format!("no template reads the value `{}`, so it has no effect: the chart reads `{meant}`", entry.key);
        let help = format!("call it `{meant}` here, or `{}` in the template", entry.key);
        Some(UNREAD_VALUE.at(entry.key_span, message).related(*read_at, "this reads the other name").help(help))
    }
}
