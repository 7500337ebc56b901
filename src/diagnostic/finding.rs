//! What rules report: findings, and what they could not check.

use rayon::prelude::*;

use crate::base::source::{Sources, Span};
use crate::base::{suggest, text};
use crate::diagnostic::rule::{Rule, Severity, Stage};
pub use crate::diagnostic::skip::Skip;
use crate::diagnostic::{Dependence, Evidence, Occurrence};
use crate::edit::{Confidence, Fix};
use crate::k8s::object::{Object, ObjectId};
use crate::yaml::{FieldPath, Value};

/// The most bytes of a value that tell one occurrence from another.
const LONGEST_VALUE: usize = 32 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub stage: Stage,
    /// The fault and its consequence.
    pub message: String,
    /// The place to edit.
    pub span: Span,
    /// A few words to show under `span`.
    pub label: Option<String>,
    /// The way out.
    pub help: Option<String>,
    pub related: Vec<Related>,
    pub object: Option<ObjectId>,
    pub field: Option<String>,
    pub fix: Option<Fix>,
    pub evidence: Evidence,
    pub depends_on: Dependence,
    pub occurrence: Occurrence,
    /// The source lines may hold a secret, so no excerpt is shown.
    pub concealed: bool,
    /// The clusters, or else the overlays or renderings, in which it arises.
    pub scopes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Related {
    pub span: Span,
    pub message: String,
}

impl Rule {
    pub fn at(&'static self, span: Span, message: impl Into<String>) -> Finding {
        Finding {
            rule: self,
            severity: self.severity,
            stage: self.stage,
            message: message.into(),
            span,
            label: None,
            help: None,
            related: Vec::new(),
            object: None,
            field: None,
            fix: None,
            evidence: Evidence::Object,
            depends_on: Dependence::Nothing,
            occurrence: Occurrence::default(),
            concealed: false,
            scopes: Vec::new(),
        }
    }
}

impl Finding {
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Asks whether `name` was meant, if there is one, in place of any other help.
    pub fn mention(self, name: Option<&str>) -> Self {
        match name {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// [`Self::mention`], where `name` would take the place of the very key or scalar that the finding points at.
    pub fn suggest(self, name: Option<&str>) -> Self {
        self.mention(name).offer_fix(None, name)
    }

    /// Offers to rewrite what the finding points at, unless it has a fix already.
    pub fn offer_fix(self, from: Option<&str>, to: Option<&str>) -> Self {
        let offered = to.map(|to| Fix::rewrite(self.span, from, to, Confidence::Offered));
        Self { fix: self.fix.or(offered), ..self }
    }

    /// Offers the choice that `written` was meant to be, or else all of them.
    pub fn offer(self, written: &str, choices: &[impl AsRef<str>]) -> Self {
        let choices = || choices.iter().map(AsRef::as_ref);
        let meant = suggest::nearest(written, choices());
        self.help(format!("use {}", text::code_list(choices(), "or"))).mention(meant).offer_fix(Some(written), meant)
    }

    /// Its own place, then the related ones.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        std::iter::once(self.span).chain(self.related.iter().map(|related| related.span))
    }

    pub fn related(mut self, span: Span, message: impl Into<String>) -> Self {
        self.related.push(Related { span, message: message.into() });
        self
    }

    /// Adds each of these places, of which there may be none, under the same words.
    pub fn related_all(mut self, spans: impl IntoIterator<Item = Span>, message: &str) -> Self {
        self.related.extend(spans.into_iter().map(|span| Related { span, message: message.to_owned() }));
        self
    }

    /// Makes it advice on a manifest that works.
    pub fn advice(self) -> Self {
        Self { severity: Severity::Note, stage: Stage::Advice, ..self }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn stage(self, stage: Stage) -> Self {
        Self { stage, ..self }
    }

    /// Lets `--fix` rewrite the key or scalar that the finding points at.
    pub fn fix(self, from: &str, to: &str) -> Self {
        Self { fix: Some(Fix::rewrite(self.span, Some(from), to, Confidence::Certain)), ..self }
    }

    /// The fix that `--fix` makes.
    pub fn certain_fix(&self) -> Option<&Fix> {
        self.fix.as_ref().filter(|fix| fix.confidence == Confidence::Certain)
    }

    /// Identifies the finding by what it is about and not by where: no line, list index or wording goes in.
    /// Baselines store this, so it must stay the same across releases.
    pub fn fingerprint(&self, sources: &Sources, file: &str) -> u64 {
        let (kind, name) = self.object.as_ref().map_or(("", ""), |id| (&id.kind, &id.name));
        let field = self.field_pattern();
        let written = if self.concealed { "" } else { sources.text(self.span).lines().next().unwrap_or_default() };
        let value: String = written.chars().filter(|c| c.is_alphanumeric()).collect();
        text::stable_hash(&[self.rule.id, &file.replace('\\', "/"), kind, name, &field, &value].join("\0"))
    }

    pub fn conceal(self) -> Self {
        Self { concealed: true, ..self }
    }

    pub fn rests_on(self, evidence: Evidence) -> Self {
        Self { evidence: self.evidence.max(evidence), ..self }
    }

    /// The field's path without list indices, which shift when an item is added.
    pub fn field_pattern(&self) -> String {
        let parts = self.field.as_deref().unwrap_or_default().split(['[', ']']);
        parts.filter(|part| part.parse::<usize>().is_err()).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub findings: Vec<Finding>,
    pub skips: Vec<Skip>,
}

impl Findings {
    /// Adds a finding about `object`, which names the object and the field.
    pub fn add(&mut self, object: &Object, mut finding: Finding) {
        finding.object = Some(object.id.clone());
        if let Some((path, node)) = FieldPath::with_value(&object.root, finding.span) {
            finding.occurrence.value = match &node.value {
                Value::Unknown(rejected) => Some(rejected.clone()),
                // Such a text is a document. A fault on one of its lines is one fault, whatever fills in the others.
                Value::Str(text) if text.len() > LONGEST_VALUE || text.contains('\n') => None,
                _ => node.scalar_text(),
            };
            finding.field.get_or_insert_with(|| path.to_string());
        }
        self.findings.push(finding);
    }

    pub fn add_all(&mut self, object: &Object, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.add(object, finding);
        }
    }

    /// Adds a finding that belongs to no object.
    pub fn push(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub fn skip(&mut self, skip: Skip) {
        self.skips.push(skip);
    }

    /// Says of each finding which other objects of its cluster can give rise to it.
    pub fn depending_on(mut self, dependence: Dependence) -> Self {
        for finding in &mut self.findings {
            finding.depends_on = dependence;
        }
        self
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.append(other);
        self
    }

    pub fn append(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.skips.extend(other.skips);
    }

    /// Runs `check` on every item, on all threads, and keeps the items' order.
    pub fn of_each<'a, T: Sync>(items: &'a [T], check: impl Fn(&'a T, &mut Self) + Sync) -> Self {
        let gather = |mut out, item| {
            check(item, &mut out);
            out
        };
        items.par_iter().with_min_len(16).fold(Self::default, gather).reduce(Self::default, Self::merge)
    }
}
