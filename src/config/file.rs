//! Finds and reads `.karp.yaml`.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use serde_path_to_error::Segment;
use serde_yaml::Value as Yaml;

use super::keys::{FileKeys, Level, RuleLevels, Scalar, SettingsKeys, json_schema};
use super::{Config, DeclaredChart, DeclaredScope, Levels, Override, Patterns, Settings};
use crate::base::paths::{normalize, parent};
use crate::base::source::{Sources, Span};
use crate::base::suggest;
use crate::diagnostic::rule::Severity;
use crate::host::{Outside, SharedHost};
use crate::k8s::provider::Release;
use crate::yaml::{self, Node, Placeholders, Style, Value};

pub const FILE_NAME: &str = ".karp.yaml";

/// The nearest config at or above `start`, within its repository.
pub fn find(start: &Path, host: &SharedHost) -> Option<PathBuf> {
    for folder in start.ancestors() {
        if host.exists(&folder.join(FILE_NAME)) {
            return Some(folder.join(FILE_NAME));
        }
        if host.exists(&folder.join(".git")) {
            break;
        }
    }
    None
}

/// `path` is absolute, and `name` is how messages call it. `rule_names` are the rule ids and categories.
pub fn load(path: &Path, name: &str, rule_names: &[&str], host: &SharedHost) -> anyhow::Result<Config> {
    let sources = Sources::default();
    let file = sources.add(name, Some(path), host.text(path).with_context(|| format!("cannot read {name}"))?);
    let reader = Reader { host, sources: &sources, folder: parent(path), rule_names };
    // The manifests' reader resolves merge keys, holds the limits, and knows where each value is.
    let documents = yaml::parse(file, &sources.file(file).text, Placeholders::Literal);
    if let Some(problem) = documents.iter().flat_map(|document| &document.problems).next() {
        return Err(reader.error(problem.span, problem));
    }
    if let Some(second) = documents.get(1) {
        return Err(reader.error(second.span, "a config is one document"));
    }
    let Some(root) = documents.first().and_then(|document| document.root.as_ref()) else {
        return Ok(Config { folder: Some(reader.folder.into()), ..Config::default() });
    };
    let keys =
        serde_path_to_error::deserialize(reader.as_written(root)).map_err(|error| reader.locate(root, &error))?;
    reader.config(keys, root)
}

/// Turns the keys into a config. Each method takes the node that its keys came from, to point an error at.
struct Reader<'a> {
    host: &'a SharedHost,
    sources: &'a Sources,
    folder: &'a Path,
    rule_names: &'a [&'a str],
}

fn under<'a>(node: &'a Node, key: &str) -> &'a Node {
    node.get(key).unwrap_or(node)
}

impl Reader<'_> {
    fn error(&self, span: Span, fault: impl std::fmt::Display) -> anyhow::Error {
        let position = self.sources.position(span);
        anyhow!("{}:{}:{}: {fault}", self.sources.file(span.file).name, position.line, position.column)
    }

    /// Every scalar becomes the text that it is written as, so that `1.10` is not `1.1` and `off` is not `false`.
    fn as_written(&self, node: &Node) -> Yaml {
        match &node.value {
            Value::Null => Yaml::Null,
            Value::List(items) => items.iter().map(|item| self.as_written(item)).collect(),
            Value::Map(entries) => Yaml::Mapping(
                entries.iter().map(|entry| (entry.key.as_str().into(), self.as_written(&entry.value))).collect(),
            ),
            _ if node.style == Style::Plain && node.as_str().is_none() => self.sources.text(node.span).into(),
            _ => node.scalar_text().unwrap_or_default().as_str().into(),
        }
    }

    fn locate(&self, root: &Node, error: &serde_path_to_error::Error<serde_yaml::Error>) -> anyhow::Error {
        let whole = json_schema(&[]);
        let (mut node, mut schema) = (root, &whole);
        for segment in error.path() {
            match segment {
                Segment::Seq { index } => (node, schema) = (node.items().get(*index).unwrap_or(node), &schema["items"]),
                Segment::Map { key } => {
                    if let Some(known) = schema["properties"].as_object().filter(|known| !known.contains_key(key)) {
                        let known: Vec<_> = known.keys().map(String::as_str).collect();
                        return self.unknown_key(
                            node,
                            "key",
                            key,
                            &known,
                            &format!("the keys here are {}", known.join(", ")),
                        );
                    }
                    (node, schema) = (under(node, key), &schema["properties"][key]);
                }
                Segment::Enum { .. } | Segment::Unknown => {}
            }
        }
        self.error(node.span, error.inner())
    }

    fn unknown_key(&self, map: &Node, what: &str, key: &str, known: &[&str], otherwise: &str) -> anyhow::Error {
        let span = map.entry(key).map_or(map.span, |entry| entry.key_span);
        match suggest::nearest(key, known.iter().copied()) {
            Some(meant) => self.error(span, format!("there is no {what} `{key}`; did you mean `{meant}`?")),
            None => self.error(span, format!("there is no {what} `{key}`; {otherwise}")),
        }
    }

    fn existing(&self, written: &str, node: &Node) -> anyhow::Result<PathBuf> {
        let path = normalize(self.folder, written);
        if self.host.is_outside(&path) {
            return Err(self.error(node.span, format!("`{written}` is not read: {Outside}")));
        }
        if self.host.exists(&path) {
            Ok(path)
        } else {
            Err(self.error(node.span, format!("`{written}` does not exist")))
        }
    }

    fn all_existing(&self, paths: &[String], list: &Node) -> anyhow::Result<Vec<PathBuf>> {
        paths.iter().zip(list.items()).map(|(path, item)| self.existing(path, item)).collect()
    }

    fn patterns(&self, patterns: &[String], list: &Node) -> anyhow::Result<Patterns> {
        Patterns::new(self.host, self.folder, patterns.iter().map(String::as_str))
            .map_err(|error| self.error(list.span, error))
    }

    fn release(&self, written: Option<Scalar>, node: &Node) -> anyhow::Result<Option<Release>> {
        written.map(|Scalar(text)| text.parse().map_err(|error| self.error(node.span, error))).transpose()
    }

    fn settings(&self, keys: SettingsKeys, node: &Node) -> anyhow::Result<Settings> {
        Ok(Settings {
            provider: keys.provider,
            karpenter_version: self.release(keys.karpenter_version, under(node, "karpenterVersion"))?,
            kubernetes_version: self.release(keys.kubernetes_version, under(node, "kubernetesVersion"))?,
            crds: self.all_existing(&keys.crds, under(node, "crds"))?,
            instance_types: keys
                .instance_types
                .map(|path| self.existing(&path, under(node, "instanceTypes")))
                .transpose()?,
            known_labels: keys.known_labels,
            karpenter_only: keys.only_karpenter_nodes.is_some_and(|flag| flag.0),
            required_annotations: keys.instance_groups.required_annotations,
            matched_annotations: keys.instance_groups.matched_annotations,
            variables: keys.variables.into_iter().map(|(name, Scalar(value))| (name, value)).collect(),
            policies: self.all_existing(&keys.policies, under(node, "policies"))?,
        })
    }

    fn levels(&self, written: RuleLevels, parent: &Node) -> anyhow::Result<Levels> {
        let mut levels = Levels::new();
        for (name, level) in written {
            if !self.rule_names.contains(&name.as_str()) {
                let otherwise = "run `kubectl karp rules` to list them";
                return Err(self.unknown_key(
                    under(parent, "rules"),
                    "rule or category",
                    &name,
                    self.rule_names,
                    otherwise,
                ));
            }
            let severity = match level {
                Level::Off => None,
                Level::Note => Some(Severity::Note),
                Level::Warning => Some(Severity::Warning),
                Level::Error => Some(Severity::Error),
            };
            levels.push((name, severity));
        }
        Ok(levels)
    }

    fn config(&self, mut keys: FileKeys, root: &Node) -> anyhow::Result<Config> {
        let mut config = Config {
            folder: Some(self.folder.into()),
            settings: self.settings(keys.take_settings(), root)?,
            exclude: self.patterns(&keys.exclude, under(root, "exclude"))?,
            overrides: vec![Override { paths: None, rules: self.levels(keys.rules, root)? }],
            fail_on_skip: keys.fail_on_skip.is_some_and(|flag| flag.0),
            baseline: keys.baseline.map(|path| normalize(self.folder, path)),
            ..Config::default()
        };
        for (mut scope, node) in keys.scopes.into_iter().zip(root.items_at("scopes")) {
            config.scopes.push(DeclaredScope {
                settings: self.settings(scope.take_settings(), node)?,
                name: scope.name,
                paths: self.patterns(&scope.paths, under(node, "paths"))?,
                context: scope.context,
                rules: self.levels(scope.rules, node)?,
            });
        }
        for (chart, node) in keys.charts.into_iter().zip(root.items_at("charts")) {
            let path = self.existing(&chart.path, under(node, "path"))?;
            config
                .charts
                .push(DeclaredChart { path, values: self.all_existing(&chart.values, under(node, "values"))? });
        }
        for (entry, node) in keys.overrides.into_iter().zip(root.items_at("overrides")) {
            let paths = Some(self.patterns(&entry.paths, under(node, "paths"))?);
            config.overrides.push(Override { paths, rules: self.levels(entry.rules, node)? });
        }
        Ok(config)
    }
}
