//! Flux's `postBuild` substitution. It works on rendered text, so a value that loses its quotes can change its type.

use std::collections::BTreeMap;

use crate::base::source::Span;
use crate::base::text::{self, excerpt};
use crate::diagnostic::finding::Finding;
use crate::k8s::object::Object;
use crate::load::eval::envsubst::{Environment, Fault, name_in};
use crate::load::faults::undefined_variable::UNDEFINED_VARIABLE;
use crate::load::render::{Built, Repo};
use crate::yaml::{self, Embedded, Node, Placeholders, Style, Value};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Clone, Debug)]
pub struct Variables {
    pub values: BTreeMap<String, Node>,
    /// Every ConfigMap and Secret that gives some was found, so one that is not here is not defined.
    pub is_whole: bool,
    /// `postBuild`.
    pub span: Span,
}

impl Variables {
    pub fn apply(&self, built: &mut Built, repo: &Repo) {
        // With no variable at all, Flux leaves the text alone.
        if self.values.is_empty() && self.is_whole {
            return;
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
                findings
                    .extend(found.into_iter().map(|finding| Finding { object: Some(object.id.clone()), ..finding }));
            }
        }
        built.content.findings.findings.extend(findings);
    }

    fn visit(&self, node: &mut Node, repo: &Repo, found: &mut Vec<Finding>) {
        for child in node.children_mut() {
            self.visit(child, repo, found);
        }
        let Some(written) = node.written().filter(|written| written.contains('$')) else { return };
        let filled = Environment { values: &self.values, is_whole: self.is_whole }.substitute(written);
        let given = || repo.files.request.config.all_settings().chain([&repo.files.request.flags]);
        let is_given =
            |expression: &str| given().any(|settings| settings.variables.contains_key(name_in(&expression[2..])));
        for (range, fault) in filled.faults.iter().filter(|(range, _)| !is_given(&written[range.clone()])) {
            let place = Embedded::new(node, repo.files.sources()).map_or(node.span, |text| text.span_of(range.clone()));
            found.push(self.report(fault, &written[range.clone()], place));
        }
        if filled.is_open || written.contains('\n') {
            node.value = Node::text(&filled.text, node.span).value;
            return;
        }
        let is_bare = serde_yaml::to_string(written).is_ok_and(|text| !text.starts_with(['"', '\'']));
        let span =
            filled.longest.filter(|(length, _)| 2 * length >= filled.text.len()).map_or(node.span, |(_, span)| span);
        repo.files.sources().note_use(span, node.span);
        *node = if is_bare { reread(&filled.text, span) } else { Node::text(&filled.text, span) };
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

/// What YAML makes of text that stands without quotes.
fn reread(text: &str, span: Span) -> Node {
    if text.trim().is_empty() {
        return Node::new(Value::Null, span);
    }
    let document = yaml::parse(span.file, &format!("value: {text}"), Placeholders::Unknown).pop();
    let value = document.and_then(|document| document.root?.remove("value")).map(|entry| entry.value);
    let mut node = value.unwrap_or(Node::new(Value::Unknown(text::excerpt(text).as_ref().into()), span));
    node.map_spans(&|_| span);
    node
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
