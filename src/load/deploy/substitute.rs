//! Flux's `postBuild` substitution. It works on rendered text, so a value that loses its quotes can change its type.

use std::collections::BTreeMap;

use crate::base::source::Span;
use crate::base::text::excerpt;
use crate::diagnostic::finding::Finding;
use crate::k8s::object::Object;
use crate::load::eval::envsubst::{Environment, Fault, Filled, name_in};
use crate::load::eval::{reread, settle_key};
use crate::load::faults::render::RENDER_FAILURE;
use crate::load::faults::undefined_variable::UNDEFINED_VARIABLE;
use crate::load::render::{Built, Repo};
use crate::yaml::{self, Embedded, Node, Style, Value};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Clone, Debug)]
pub struct Variables {
    pub values: BTreeMap<String, Node>,
    /// Every ConfigMap and Secret that gives some was found, so one that is not here is not defined.
    pub is_whole: bool,
    /// `substituteStrategy: Always`, with which defaults are filled in though there is no variable.
    pub is_forced: bool,
    /// `postBuild`.
    pub span: Span,
}

impl Variables {
    pub fn apply(&self, built: &mut Built, repo: &Repo) {
        // With no variable at all, Flux leaves the text alone.
        if self.values.is_empty() && self.is_whole && !self.is_forced {
            return;
        }
        if built.content.has_provisioning() {
            built.content.findings.findings.extend(self.invalid_name());
        }
        let mut findings = Vec::new();
        for object in built.objects_mut() {
            let opt_out = |path| object.root.at(path)?.entry(OPT_OUT)?.value.as_str();
            if [opt_out("metadata.annotations"), opt_out("metadata.labels")].contains(&Some("disabled")) {
                take_literally(&mut object.root);
                continue;
            }
            let mut found = Vec::new();
            self.visit(&mut object.root, repo, &mut found);
            if let Ok(renamed) = Object::new(object.root.clone()) {
                object.id.name = renamed.id.name;
                // A deployer's own namespace, which an earlier step has set, stays.
                let is_open = object.id.namespace.as_deref().is_none_or(|namespace| namespace.contains('$'));
                if is_open && renamed.id.namespace.is_some() {
                    object.id.namespace = renamed.id.namespace;
                }
            }
            if object.kind.provisions_nodes() {
                take_bare_variables_literally(&mut object.root);
                findings
                    .extend(found.into_iter().map(|finding| Finding { object: Some(object.id.clone()), ..finding }));
            }
        }
        built.content.findings.findings.extend(findings);
    }

    /// Flux checks every name, also one that nothing uses.
    fn invalid_name(&self) -> Option<Finding> {
        let is_valid =
            |name: &str| name.is_ascii() && name_in(name) == name && !name.starts_with(|c: char| c.is_ascii_digit());
        let (name, value) = self.values.iter().find(|(name, _)| !is_valid(name))?;
        let message = format!("Flux refuses a variable called `{}`, and applies nothing", excerpt(name));
        let finding =
            RENDER_FAILURE.at(value.span, message).help("use only letters, digits and underscores in its name");
        Some(finding.related(self.span, "Flux reads its variables because of this"))
    }

    fn visit(&self, node: &mut Node, repo: &Repo, found: &mut Vec<Finding>) {
        if let Value::Map(entries) = &mut node.value {
            for entry in entries.iter_mut().filter(|entry| entry.key.contains("${")) {
                let filled = self.fill(&Node::text(&entry.key, entry.key_span), repo, found);
                settle_key(entry, &filled.text);
            }
        }
        for child in node.children_mut() {
            self.visit(child, repo, found);
        }
        let Some(written) = node.written().filter(|written| written.contains('$')) else { return };
        let filled = self.fill(node, repo, found);
        if filled.is_open || written.contains('\n') {
            node.value = Node::text(&filled.text, node.span).value;
            return;
        }
        let is_bare = serde_yaml::to_string(written).is_ok_and(|text| !text.starts_with(['"', '\'']));
        let longest = filled.insertions.iter().max_by_key(|(_, text)| text.len());
        let span = longest.filter(|(_, text)| 2 * text.len() >= filled.text.len()).map_or(node.span, |(span, _)| *span);
        repo.files.sources().note_use(span, node.span);
        *node = if is_bare { reread(&filled.text, span) } else { Node::text(&filled.text, span) };
    }

    /// Fills in a string, and reports what Flux cannot.
    fn fill(&self, node: &Node, repo: &Repo, found: &mut Vec<Finding>) -> Filled {
        let (written, sources) = (node.written().unwrap_or_default(), repo.files.sources());
        let filled = Environment { values: &self.values, is_whole: self.is_whole }.substitute(written);
        for (span, text) in filled.insertions.iter().filter(|(span, _)| sources.secrets.touches(*span)) {
            sources.secrets.mark(*span, text);
        }
        let given = || repo.files.request.config.all_settings().chain([&repo.files.request.flags]);
        let is_given =
            |expression: &str| given().any(|settings| settings.variables.contains_key(name_in(&expression[2..])));
        for (range, fault) in filled.faults.iter().filter(|(range, _)| !is_given(&written[range.clone()])) {
            let place = Embedded::new(node, sources).map_or(node.span, |text| text.span_of(range.clone()));
            found.push(self.report(fault, &written[range.clone()], place));
        }
        filled
    }

    fn report(&self, fault: &Fault, expression: &str, place: Span) -> Finding {
        let shown = excerpt(expression);
        let message = match fault {
            Fault::Undefined => format!(
                "Flux has no value for `{shown}`: it leaves a blank there, and from release 1.9 of its controller applies nothing"
            ),
            Fault::Unreadable => {
                format!("Flux takes `{shown}` for one of its variables, cannot read it, and applies nothing")
            }
        };
        let help = format!("define it under `postBuild`; if it is a script's own, write `${shown}`");
        let meant = crate::base::suggest::nearest(name_in(&expression[2..]), self.values.keys().map(String::as_str));
        UNDEFINED_VARIABLE
            .at(place, message)
            .help(help)
            .suggest(meant)
            .related(self.span, "Flux fills in every `${…}` because of this")
    }
}

/// Flux fills in only what is in braces, so `$NAME` reaches the API server as it is.
fn take_bare_variables_literally(node: &mut Node) {
    if let Value::Unknown(text) = &node.value {
        let is_bare = |part: &str| part.starts_with('$') && !part.starts_with("$(") && !part.contains('{');
        if text.contains('$') && yaml::placeholder::find(text).all(|found| is_bare(&text[found.range])) {
            node.value = Value::Str(text.clone());
        }
    }
    for child in node.children_mut() {
        take_bare_variables_literally(child);
    }
}

/// Nothing will fill these in, so the API server gets them as they are written.
fn take_literally(node: &mut Node) {
    if let Value::Unknown(text) = &node.value
        && text.contains("${")
    {
        *node = Node { value: Value::Str(text.clone()), span: node.span, style: Style::Quoted };
    }
    for child in node.children_mut() {
        take_literally(child);
    }
}
