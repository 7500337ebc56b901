//! Admits objects against the schema that applies to each, compiling every schema at most once.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::api::near_miss;
use super::api::version::{self, Choice};
use super::schema::Validator;
use super::subject::Subject;
use crate::base::source::{Sources, Span};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Finding, Findings};
use crate::facts::bundle::Publisher;
use crate::facts::schema::{Constraint, Crd, Field};
use crate::k8s::object::{Kind, Object};
use crate::k8s::provider::{Provider, Release, Target};

/// What is known of the cluster that an object goes to.
#[derive(Clone, Copy, Default)]
pub struct Expectation<'a> {
    pub provider: Provider,
    pub release: Option<Release>,
    /// The first that defines the object's kind takes over from the bundled schema.
    pub crds: &'a [Arc<Crd>],
}

/// What an object was checked against, in words.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct CheckedAgainst {
    pub release: String,
    /// Which schemas stood in for that release's.
    caveat: Option<String>,
}

impl std::fmt::Display for CheckedAgainst {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.release)?;
        self.caveat.iter().try_for_each(|caveat| write!(f, " ({caveat})"))
    }
}

#[derive(Default)]
pub struct Admitted {
    pub findings: Findings,
    /// `None` when it has no schema.
    pub against: Option<CheckedAgainst>,
    pub validator: Option<Arc<Validator>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Bundled(Publisher, &'static str, &'static str, Release, bool),
    Supplied(Span, usize),
}

#[derive(Default)]
pub struct Registry(Mutex<FxHashMap<Key, Arc<OnceLock<Arc<Validator>>>>>);

impl Registry {
    fn validator(&self, key: Key, schema: impl FnOnce() -> Field) -> Arc<Validator> {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        slot.get_or_init(|| Arc::new(Validator::new(schema()))).clone()
    }

    /// Validates the object, sets its target, and leaves its tree as the controller would see it.
    pub fn admit(&self, object: &mut Object, expected: Expectation, sources: &Sources) -> Admitted {
        let provider = expected.provider;
        // `--karpenter-version` numbers the releases of a bundled provider, and no other project's.
        let has_releases = object.kind != Kind::InstanceGroup && Publisher::of(provider).is_some();
        let pinned = if has_releases { expected.release } else { None };
        let newest = Publisher::of(provider).unwrap_or(Publisher::KWOK).table().newest();
        let release = pinned.unwrap_or(newest);
        object.target = Target { provider, release, pinned: pinned.is_some(), ahead: release > newest };

        let crd = expected.crds.iter().find(|crd| crd.group == object.id.group() && crd.kind == object.id.kind);
        if crd.is_none()
            && let Some(meant) = near_miss::meant(&object.id)
        {
            let admitted = refuse(object, near_miss::report(&object.id, &object.root, meant));
            // As what it was meant to be, it still answers to references.
            object.id.api_version = format!("{}/{}", meant.0, object.id.version()).into();
            (object.id.kind, object.kind) = (meant.1.into(), Kind::of(meant.0, meant.1));
            return admitted;
        }
        let bundled = version::choose(object, provider, pinned);
        if let Ok(Some(choice)) = &bundled {
            object.target.release = pinned.unwrap_or(choice.history.release);
        }
        match (crd, bundled) {
            (Some(crd), _) => self.admit_by_crd(object, crd, sources),
            (None, Ok(Some(choice))) => self.admit_by_bundle(object, choice, sources),
            (None, Err(finding)) => refuse(object, *finding),
            // Its CRD is not public, so the rules judge its fields.
            (None, Ok(None)) if object.kind == Kind::AutoNodeClass => Admitted::default(),
            (None, Ok(None)) => {
                let mut admitted = Admitted::default();
                let reason = format!(
                    "{object} is not checked against a CRD, since none is bundled for its kind; pass one with `--crds`"
                );
                admitted.findings.skip(SkipKind::Unsupported.at(sources, object.name_span(), reason));
                admitted
            }
        }
    }

    fn admit_by_crd(&self, object: &mut Object, crd: &Crd, sources: &Sources) -> Admitted {
        object.has_crd = true;
        let Some(position) = crd.versions.iter().position(|(version, _)| version == object.id.version()) else {
            return refuse(
                object,
                version::not_in_crd(object, crd.versions.iter().map(|(version, _)| version.as_str())),
            );
        };
        let validator = self.validator(Key::Supplied(crd.span, position), || crd.versions[position].1.clone());
        let findings = validate(&validator, object, None, sources);
        let Target { provider, release, pinned, .. } = object.target;
        let release =
            if pinned { format!("the given CRDs and Karpenter {provider} {release}") } else { "the given CRDs".into() };
        Admitted { findings, against: Some(CheckedAgainst { release, caveat: None }), validator: Some(validator) }
    }

    fn admit_by_bundle(&self, object: &mut Object, choice: Choice, sources: &Sources) -> Admitted {
        let Choice { history, core_only } = choice;
        let key = Key::Bundled(
            history.publisher,
            history.section.api_version,
            history.section.kind,
            history.release,
            core_only,
        );
        let validator = self.validator(key, || {
            let mut schema = history.section.field(history.release);
            if core_only {
                drop_aws_keys(&mut schema);
            }
            schema
        });
        let mut findings = validate(&validator, object, Some(choice), sources);
        let target = object.target;
        if !target.pinned
            && let Some(note) = version::outdated(object, history)
        {
            findings.add(object, note);
        }
        let name = match history.publisher {
            Publisher::InstanceManager => history.publisher.to_string(),
            _ if target.provider == Provider::EksAuto => "EKS Auto Mode, as core Karpenter".into(),
            _ => format!("Karpenter {}", target.provider),
        };
        let caveat = match target.release {
            _ if target.ahead => Some(format!("newer than the bundled {}", history.release)),
            release if release != history.release => Some(format!("by the schemas of {}", history.release)),
            _ => None,
        };
        let against = CheckedAgainst { release: format!("{name} {}", target.release), caveat };
        Admitted { findings, against: Some(against), validator: Some(validator) }
    }
}

fn validate(validator: &Validator, object: &mut Object, bundled: Option<Choice>, sources: &Sources) -> Findings {
    let subject = Subject {
        name: &object.to_string(),
        kind: &object.id.kind,
        provider: object.target.provider,
        sources,
        history: bundled.map(|choice| choice.history),
        pinned: object.target.pinned,
        ahead: object.target.ahead && bundled.is_some(),
    };
    let Findings { findings, skips } = validator.admit(&mut object.root, &subject);
    let mut out = Findings { findings: Vec::new(), skips };
    for finding in findings {
        out.add(object, finding);
    }
    out
}

/// An object of no served kind has no schema, so nothing in its spec means anything.
fn refuse(object: &mut Object, finding: Finding) -> Admitted {
    let mut admitted = Admitted::default();
    admitted.findings.add(object, finding);
    if let Some(spec) = object.root.get_mut("spec") {
        spec.forget();
    }
    admitted
}

fn drop_aws_keys(field: &mut Field) {
    field.facts.checks.retain(
        |check| !matches!(check, Constraint::LabelDomain { domain, .. } if Provider::Aws.domain() == Some(domain)),
    );
    let named = field.properties.iter_mut().map(|(_, child)| child);
    for child in named.chain(field.items.as_deref_mut()) {
        drop_aws_keys(child);
    }
}
