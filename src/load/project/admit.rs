//! Admits one scope's objects against the release and the CRDs that apply to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::providers;
use crate::admission::{Admitted, CheckedAgainst, Expectation, Registry, Validator};
use crate::base::source::{FileId, Sources, Span};
use crate::base::text;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Finding, Findings, Skip};
use crate::diagnostic::rule::{Nature, Severity};
use crate::facts::schema::{Crd, Field, FieldType};
use crate::k8s::object::{Kind, Object, ObjectId};
use crate::k8s::provider::Provider;
use crate::load::scope::{Pin, Scope};
use crate::yaml::{self, Node, Text, Value, placeholder};

pub struct AdmittedScope {
    pub scope: Scope,
    /// What the API server would refuse.
    pub findings: Findings,
    /// The same for each of the scope's what-ifs.
    pub what_if_findings: Vec<Findings>,
    /// What the objects were checked against, and the file that pins each.
    pub releases: BTreeMap<CheckedAgainst, Option<FileId>>,
    validators: FxHashMap<(Text, Text, Provider), Arc<Validator>>,
    /// The trees of the pools and classes that admission objects to, with every value as it is written.
    unjudged: FxHashMap<(ObjectId, Span), Node>,
}

struct Admission<'a> {
    scope: &'a Scope,
    /// The CRDs that a flag, the config or the cluster gives.
    given: &'a [Arc<Crd>],
    /// Those, and then the ones among the inputs.
    crds: Vec<Arc<Crd>>,
    usual: Option<Provider>,
    keeps_unjudged: bool,
    registry: &'a Registry,
    sources: &'a Sources,
}

impl AdmittedScope {
    /// `keeps_unjudged` is for [`Self::as_written`].
    pub(super) fn new(
        mut scope: Scope,
        given: &[Arc<Crd>],
        keeps_unjudged: bool,
        registry: &Registry,
        sources: &Sources,
    ) -> Self {
        let usual = providers::of_scope(&scope);
        let mut objects = std::mem::take(&mut scope.objects);
        let mut what_ifs = std::mem::take(&mut scope.what_ifs);
        let crds = given.iter().chain(&scope.crds).cloned().collect();
        let admission = Admission { scope: &scope, given, crds, usual, keeps_unjudged, registry, sources };
        let results: Vec<_> = objects.par_iter_mut().map(|object| admission.admit(object)).collect();

        let (mut findings, mut releases, mut validators) = (Findings::default(), BTreeMap::new(), FxHashMap::default());
        let mut unjudged = FxHashMap::default();
        for (object, (admitted, written)) in objects.iter().zip(results) {
            unjudged.extend(written.map(|root| ((object.id.clone(), object.root.span), root)));
            validators.extend(admitted.validator.map(|validator| (validator_key(object), validator)));
            // A borrowed object is reported where it lives.
            if !object.context {
                findings.append(admitted.findings);
                let pin = admission.pin_of(object.target.provider).map(|pin| pin.span.file);
                let pin = if object.target.pinned { pin } else { None };
                releases.extend(admitted.against.map(|against| (against, pin)));
            }
        }
        let what_if_findings =
            what_ifs.iter_mut().map(|what_if| admission.admit(&mut what_if.object).0.findings).collect();
        scope.objects = objects;
        scope.what_ifs = what_ifs;
        Self { scope, findings, what_if_findings, releases, validators, unjudged }
    }

    /// One of its objects with its defaults, and with the values that admission made unknown. An edit can be in those.
    pub fn as_written(&self, object: &Object) -> Object {
        let root = self.unjudged.get(&(object.id.clone(), object.root.span)).unwrap_or(&object.root);
        Object { root: root.clone(), id: object.id.clone(), ..*object }
    }

    /// The schema that an object of this scope was admitted by.
    pub fn validator_of(&self, object: &Object) -> Option<&Validator> {
        self.validators.get(&validator_key(object)).map(Arc::as_ref)
    }
}

fn validator_key(object: &Object) -> (Text, Text, Provider) {
    (object.id.api_version.clone(), object.id.kind.clone(), object.target.provider)
}

impl Admission<'_> {
    /// The repo's pin, unless the user has named a release.
    fn pin_of(&self, provider: Provider) -> Option<Pin> {
        self.scope.pin.filter(|pin| pin.provider == provider && self.scope.settings.karpenter_version.is_none())
    }

    /// Also gives the tree as it is written, where admission has changed more of it than its defaults.
    fn admit(&self, object: &mut Object) -> (Admitted, Option<Node>) {
        let (settings, sources) = (&self.scope.settings, self.sources);
        if !settings.variables.is_empty() {
            yaml::substitute(&mut object.root, &settings.variables);
            object.id.name = object.name().map_or(object.id.name.clone(), Text::from);
        }
        if !object.kind.provisions_nodes() && object.kind != Kind::Other {
            return (Admitted::default(), None);
        }
        let provider = providers::of_object(object, settings.provider, self.usual);
        let pin = self.pin_of(provider);
        let surely = Expectation { provider, release: settings.karpenter_version, crds: self.given };
        let expected =
            Expectation { release: surely.release.or(pin.map(|pin| pin.release)), crds: &self.crds, ..surely };

        if self.scope.converted.contains(&object.root.span)
            && let Some(validator) = self.registry.admit(&mut object.clone(), expected, sources).validator
        {
            convert(&mut object.root, validator.schema());
        }
        let unchecked = placeholders(object, sources);
        let written = (self.keeps_unjudged && object.kind.provisions_nodes()).then(|| object.root.clone());
        let copy = (!self.scope.is_release_known).then(|| object.clone());
        let mut admitted = self.registry.admit(object, expected, sources);
        if let Some(mut copy) = copy {
            object.target.pinned &= surely.release.is_some();
            if !admitted.findings.findings.is_empty() {
                let unpinned = self.registry.admit(&mut copy, surely, sources);
                lower_unless_also_in(&mut admitted.findings, &unpinned);
                // A release from elsewhere that does not even serve the object must not keep it from being checked.
                if admitted.validator.is_none() && unpinned.validator.is_some() {
                    let doubts = std::mem::replace(&mut admitted, unpinned).findings;
                    *object = copy;
                    if !self.scope.is_example {
                        admitted.findings.append(doubts);
                    }
                }
            }
        }
        admitted.findings.skips.extend(unchecked);
        self.mention_helm(object, &mut admitted.findings);
        let findings = &admitted.findings.findings;
        let mut written = written.filter(|_| findings.iter().any(|finding| finding.severity > Severity::Note));
        if let Some((root, validator)) = written.as_mut().zip(admitted.validator.as_ref()) {
            // A field that is not proven to be unknown may be one of a release that is not bundled.
            let may_exist = |it: &Finding| it.rule.nature == Nature::UnknownField && it.severity < Severity::Error;
            validator.complete(root, findings.iter().any(may_exist));
        }
        (admitted, written)
    }

    /// Helm 3 does not ask the API server to be strict, so there an unknown field does not stop the release.
    fn mention_helm(&self, object: &Object, findings: &mut Findings) {
        for finding in findings.findings.iter_mut().filter(|finding| finding.rule.nature == Nature::UnknownField) {
            let mut renderings = self.scope.renderings.iter();
            if renderings.any(|rendering| rendering.is_installed_by_helm && rendering.objects.contains(&object.id)) {
                finding.message += "; Helm 4 refuses the release, and Helm 3 drops the field with a warning";
            }
        }
    }
}

/// As Terraform's `kubernetes_manifest` does before it sends an object.
fn convert(node: &mut Node, field: &Field) {
    let converted = match (field.facts.kind, &node.value) {
        (Some(FieldType::String), _) => node.scalar_text().map(Value::Str),
        (Some(FieldType::Integer | FieldType::Number), Value::Str(text)) => text.parse().ok().map(Value::Int),
        (Some(FieldType::Boolean), Value::Str(text)) => text.parse().ok().map(Value::Bool),
        _ => None,
    };
    if let Some(value) = converted {
        node.value = value;
    }
    if let Value::Map(entries) = &mut node.value {
        for entry in entries {
            if let Some(field) = field.child(&entry.key) {
                convert(&mut entry.value, field);
            }
        }
    } else if let Some(items) = &field.items {
        for item in node.children_mut() {
            convert(item, items);
        }
    }
}

/// An error that rests on a release or a CRD from elsewhere in the repo is not proven for this cluster.
fn lower_unless_also_in(findings: &mut Findings, surely: &Admitted) {
    let is_judged = surely.against.is_some() || !surely.findings.findings.is_empty();
    if !is_judged {
        return;
    }
    for finding in &mut findings.findings {
        if !surely.findings.findings.iter().any(|other| other.span == finding.span && other.severity == Severity::Error)
        {
            finding.severity = finding.severity.min(Severity::Warning);
        }
    }
}

/// Says which values of an object a template will fill in.
fn placeholders(object: &Object, sources: &Sources) -> Option<Skip> {
    fn gather<'a>(node: &'a Node, found: &mut Vec<(&'a Node, &'a str)>) {
        if let Value::Unknown(text) = &node.value {
            found.push((node, text));
        }
        for entry in node
            .all_entries()
            .iter()
            .filter(|entry| !entry.key.is_empty() && entry.key != "status" && entry.key != "managedFields")
        {
            if entry.certain { gather(&entry.value, found) } else { found.push((&entry.value, &entry.key)) }
        }
        for item in node.items() {
            gather(item, found);
        }
    }
    let mut found = Vec::new();
    gather(&object.root, &mut found);
    let (first, text) = found.first()?;
    let example = if text.is_empty() || text.starts_with("ENC[") || placeholder::has_made_up(text) {
        String::new()
    } else {
        format!(", such as `{}`", text::excerpt(text))
    };
    let reason = format!("{object} has {} that cannot be known yet{example}", text::count(found.len(), "value"));
    Some(SkipKind::Placeholder.at(sources, first.span, reason))
}
