//! One binding's verdict on one request.

use kube_cel::cel::{Context, Value as CelValue};
use serde_json::json;

use super::compile::{Policy, Validation};
use super::evaluate::{Evaluator, Failure, Inputs};
use super::expression::Expression;
use super::matching::{self, is_namespaced};
use super::{DENIED, MISSING_PARAMS, Policies, Request};
use crate::base::source::{Sources, Span};
use crate::base::{suggest, text};
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, Stage};
use crate::diagnostic::{Evidence, SkipKind};
use crate::k8s::object::{Kind, Object};
use crate::yaml::{FieldPath, Node, Step, Style, Value};

/// The longest list in which the offending item is looked for.
const MOST_ITEMS_TRIED: usize = 50;

pub(super) struct Judge<'j> {
    pub policies: Policies<'j>,
    pub policy: &'j Policy<'j>,
    pub binding: &'j Object,
    pub library: &'j Context<'static>,
    pub sources: &'j Sources,
    /// It is `SameCluster` unless the config or the cluster itself gives the binding.
    pub evidence: Evidence,
}

impl<'j> Judge<'j> {
    fn takes_action(&self, action: &str) -> bool {
        self.binding.root.items_at("spec.validationActions").iter().any(|listed| listed.as_str() == Some(action))
    }

    pub fn judge(&self, request: Request, out: &mut Findings) {
        let subject = request.subject();
        let is_its_namespace =
            |object: &&Object| object.kind == Kind::Namespace && subject.id.namespace.as_deref() == object.name();
        let namespace = self.policies.all().find(is_its_namespace);
        let criteria =
            [self.policy.object.root.at("spec.matchConstraints"), self.binding.root.at("spec.matchResources")];
        let verdicts = criteria.map(|criteria| matching::matches(criteria, request, namespace));
        if verdicts.contains(&Some(false)) {
            return;
        }
        if verdicts.contains(&None) || self.binding.root.holds_unknown() {
            return self.skip(
                request,
                self.binding.name_span(),
                SkipKind::Unsupported,
                "whether it applies depends on what is not known",
                out,
            );
        }
        if !self.takes_action("Deny") && !self.takes_action("Warn") {
            return;
        }
        let [object, old_object] = [request.object(), request.old_object()].map(|object| object.map(as_stored));
        let description = describe(request);
        let inputs = Inputs {
            object: object.as_ref(),
            old_object: old_object.as_ref(),
            request: &description,
            params: None,
            namespace: if is_namespaced(subject) {
                namespace.map(|object| Some(&object.root)).ok_or(())
            } else {
                Ok(None)
            },
        };
        for params in self.parameters(request, out) {
            self.validate(request, Inputs { params, ..inputs }, out);
        }
    }

    /// The policy is evaluated once for each.
    fn parameters(&self, request: Request, out: &mut Findings) -> Vec<Option<&'j Node>> {
        let kind = self.policy.object.root.str_at("spec.paramKind.kind");
        let Some((kind, reference)) = kind.zip(self.binding.root.entry_at("spec.paramRef")) else { return vec![None] };
        let (span, reference) = (reference.key_span, &reference.value);
        let subject = request.subject();
        let own_namespace = if is_namespaced(subject) { subject.id.namespace.as_deref() } else { None };
        let namespace = reference.str_at("namespace").map(|text| text.value).or(own_namespace);
        let name = reference.str_at("name");
        if kind.value == "ConfigMap" && !is_namespaced(subject) && reference.lacks("namespace") {
            // The API server finds the binding broken, and then goes by `failurePolicy` alone.
            let outcome = if self.policy.fails_closed { "denies every" } else { "checks no" };
            let message = format!(
                "{} names no namespace for its ConfigMap, and a {} has none, so the API server {outcome} {1} that it matches",
                self.binding, subject.id.kind
            );
            let severity = if self.policy.fails_closed { Severity::Error } else { Severity::Warning };
            out.add(
                self.binding,
                MISSING_PARAMS.at(span, message).severity(severity).help("add `namespace` to `paramRef`"),
            );
            return Vec::new();
        }

        let is_there = |object: &&Object| {
            object.id.kind == kind.value
                && namespace.zip(object.id.namespace.as_deref()).is_none_or(|(wanted, actual)| wanted == actual)
        };
        let is_meant = |object: &&Object| match name {
            Some(name) => object.id.name == name.value,
            None => matching::selects(reference.get("selector"), |key| matching::label(object, key)) == Some(true),
        };
        let mut found: Vec<_> = self.policies.all().filter(is_there).filter(is_meant).collect();
        found.sort_by_key(|object| &object.id.name);
        found.dedup_by_key(|object| &object.id.name);
        if !found.is_empty() {
            return found.into_iter().map(|object| Some(&object.root)).collect();
        }

        let denies = reference.str_at("parameterNotFoundAction").is_none_or(|action| action.value != "Allow");
        if !denies || !self.policy.fails_closed || kind.value != "ConfigMap" {
            self.skip(
                request,
                span,
                SkipKind::Unsupported,
                &format!("its parameters, a {}, are not in the inputs", kind.value),
                out,
            );
            return Vec::new();
        }
        let message = format!(
            "the ConfigMap that {} takes its parameters from is not in the inputs; without it, the API server denies every object that the binding matches",
            self.binding
        );
        let names = self.policies.all().filter(is_there).filter_map(Object::name);
        let finding = MISSING_PARAMS.at(name.map_or(span, |name| name.span), message).rests_on(Evidence::WholeCluster);
        let finding = finding.help("add the ConfigMap, unless something else creates it");
        out.add(self.binding, finding.suggest(name.and_then(|name| suggest::nearest(name.value, names))));
        Vec::new()
    }

    fn validate(&self, request: Request, inputs: Inputs, out: &mut Findings) {
        // One condition that is false settles it, whatever the others give.
        let plain = Evaluator::new(self.library, inputs, &[]);
        let conditions: Vec<_> =
            self.policy.conditions.iter().map(|condition| (condition, plain.holds(condition))).collect();
        if conditions.iter().any(|(_, verdict)| matches!(verdict, Ok(false))) {
            return;
        }
        let failures = conditions.into_iter().filter_map(|(condition, verdict)| Some((condition, verdict.err()?)));
        if let Some((condition, failure)) = failures.min_by_key(|(_, failure)| matches!(failure, Failure::Error(_))) {
            return self.fail(request, inputs, condition, failure, out);
        }

        let evaluator = Evaluator::new(self.library, inputs, &self.policy.variables);
        for validation in &self.policy.validations {
            match evaluator.holds(&validation.expression) {
                Ok(true) => {}
                Ok(false) => {
                    let finding =
                        self.finding(request, inputs, &validation.expression, &message(validation, &evaluator));
                    out.add(request.subject(), finding.help("change the object to meet the policy"));
                }
                Err(failure) => self.fail(request, inputs, &validation.expression, failure, out),
            }
        }
    }

    fn fail(&self, request: Request, inputs: Inputs, expression: &Expression, failure: Failure, out: &mut Findings) {
        match failure {
            Failure::Unknown(kind, reason) => self.skip(request, expression.span, kind, &reason, out),
            Failure::Error(cause) if self.policy.fails_closed => {
                let why = format!("its expression fails because {cause}, and `failurePolicy` is `Fail`");
                let help = "give the object what the expression needs, or guard the expression, as with `has()`";
                out.add(request.subject(), self.finding(request, inputs, expression, &why).help(help));
            }
            Failure::Error(_) => {}
        }
    }

    fn skip(&self, request: Request, span: Span, kind: SkipKind, reason: &str, out: &mut Findings) {
        let policy = self.policy.object;
        out.skip(match request.object() {
            Some(object) if kind == SkipKind::Placeholder => {
                kind.at(self.sources, object.name_span(), format!("{object} is not checked against {policy}: {reason}"))
            }
            _ => kind.at(self.sources, span, format!("a check of {policy} is not made: {reason}")),
        });
    }

    fn finding(&self, request: Request, inputs: Inputs, expression: &Expression, why: &str) -> Finding {
        let (subject, policy, denies) = (request.subject(), &self.policy.object.id.name, self.takes_action("Deny"));
        let what = if request.object().is_some() { subject.to_string() } else { format!("the deletion of {subject}") };
        let verb = if denies { "is denied by" } else { "gets a warning from" };
        let message = format!("{what} {verb} the policy \"{policy}\": {why}");
        let finding = match request.object() {
            Some(object) => {
                let span = self.culprit(inputs, expression).unwrap_or(object.name_span());
                DENIED.at(span, message).related(expression.span, "the policy's expression")
            }
            None => DENIED.at(expression.span, message),
        };
        let finding = finding.rests_on(self.evidence);
        if denies { finding } else { finding.severity(Severity::Warning).stage(Stage::Advice) }
    }

    /// The deepest written field that the expression reads, or the item of it that makes the difference.
    fn culprit(&self, inputs: Inputs, expression: &Expression) -> Option<Span> {
        let object = inputs.object?;
        let reads = expression.reads.iter().filter(|read| read.root == "object" && read.path.0.len() > 1);
        let written = |path: &FieldPath| path.resolve(object).filter(|node| node.style != Style::Defaulted);
        let path = reads
            .map(|read| &read.path)
            .filter(|path| written(path).is_some())
            .rev()
            .max_by_key(|path| path.0.len())?;
        let node = written(path)?;
        if !node.is_list() && !node.is_map() {
            return Some(node.span);
        }
        let passes_with = |items: &[Node]| {
            let mut trial = object.clone();
            path.resolve_mut(&mut trial)?.value = Value::List(items.to_vec());
            let evaluator =
                Evaluator::new(self.library, Inputs { object: Some(&trial), ..inputs }, &self.policy.variables);
            Some(evaluator.holds(expression).unwrap_or(false))
        };
        if node.is_list() && passes_with(&[]) == Some(true) {
            let mut items = node.items().chunks(1).take(MOST_ITEMS_TRIED);
            if let Some([item]) = items.find(|item| passes_with(item) == Some(false)) {
                return Some(item.entries().next().map_or(item.span, |entry| entry.key_span));
            }
        }
        let (Step::Key(key), parent) = path.0.split_last()? else { return Some(node.span) };
        Some(FieldPath(parent.to_vec()).resolve(object)?.entry(key)?.key_span)
    }
}

/// As on the server, a message expression that fails or gives no single line falls back to the message.
fn message(validation: &Validation, evaluator: &Evaluator) -> String {
    const LONGEST: usize = 5 << 10;
    if let Some(Ok(CelValue::String(text))) =
        validation.message_expression.as_ref().map(|expression| evaluator.evaluate(expression))
        && !text.trim().is_empty()
        && !text.trim().contains('\n')
        && text.len() <= LONGEST
    {
        return text.trim().to_owned();
    }
    validation
        .message
        .map_or(format!("`{}` is false", text::excerpt(&validation.expression.source)), |text| text.trim().to_owned())
}

/// The server clears the namespace of a kind that has none.
fn as_stored(object: &Object) -> Node {
    let mut root = object.root.clone();
    if !is_namespaced(object)
        && let Some(metadata) = root.get_mut("metadata")
    {
        metadata.remove("namespace");
    }
    root
}

/// The value of `request`, without its user.
fn describe(request: Request) -> Node {
    let subject = request.subject();
    let id = &subject.id;
    let kind = json!({"group": id.group(), "version": id.version(), "kind": id.kind});
    let resource = json!({"group": id.group(), "version": id.version(), "resource": matching::resource(&id.kind)});
    let mut fields = json!({
        "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource,
        "name": id.name, "operation": request.operation(), "dryRun": false, "options": {},
    });
    if is_namespaced(subject) {
        fields["namespace"] = id.namespace.as_deref().unwrap_or("default").into();
    }
    let mut node = Node::from_json(&fields, subject.root.span, Style::Defaulted);
    if subject.name().is_none()
        && let Some(name) = node.get_mut("name")
    {
        name.forget();
    }
    node
}
