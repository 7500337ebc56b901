//! Picks the bundled schema for an object, or says why its API version has none.

use super::moved;
use crate::admission::subject::History;
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, Stage, rules};
use crate::facts::bundle::Publisher;
use crate::facts::schema::Section;
use crate::k8s::object::{Kind, Object};
use crate::k8s::provider::{Provider, Release};

rules! {
    /// The release does not serve this API version.
    ///
    /// The finding says what the kind became and where its fields go, so `lint --karpenter-version NEXT` is the
    /// check to run before an upgrade.
    NOT_SERVED = "api/not-served", Error, Apply,
    bad: "
        # args: --karpenter-version 1.8
        apiVersion: karpenter.sh/v1alpha5
        kind: Provisioner
        metadata: {name: default}
        spec: {providerRef: {name: default}}",
    good: "
        # args: --karpenter-version 1.8
        # NodePool spec
        weight: 10";

    /// An API version is gone from current releases.
    ///
    /// No release is pinned, so the object is checked against the last one that serves it.
    OUTDATED = "api/outdated", Note, Advice,
    bad: "
        apiVersion: karpenter.sh/v1alpha5
        kind: Provisioner
        metadata: {name: default}
        spec: {providerRef: {name: default}}",
    good: "
        # NodePool spec
        weight: 10";
}

/// A bundled schema, and whether it is the AWS provider's standing in for core Karpenter's.
#[derive(Clone, Copy)]
pub struct Choice {
    pub history: History,
    pub core_only: bool,
}

fn publisher(kind: Kind, provider: Provider) -> Option<Publisher> {
    match kind.class_provider() {
        _ if kind == Kind::InstanceGroup => Some(Publisher::InstanceManager),
        Some(provider) => Publisher::of(provider),
        // KWOK's copies of the core CRDs have no provider's additions.
        None if kind.provisions_nodes() => Publisher::of(provider).or(Some(Publisher::KWOK)),
        None => None,
    }
}

fn serving(publisher: Publisher, object: &Object, pinned: Option<Release>) -> Option<History> {
    let table = publisher.table();
    let section = *table.section(&object.id.api_version, &object.id.kind)?;
    let release = match pinned {
        Some(release) => Some(table.nearest(release)).filter(|&release| section.is_served_in(release)),
        None => table.releases.iter().copied().rfind(|&release| section.is_served_in(release)),
    };
    Some(History { publisher, section, release: release? })
}

/// `Ok(None)` when no schema of the kind is bundled.
pub fn choose(object: &Object, provider: Provider, pinned: Option<Release>) -> Result<Option<Choice>, Box<Finding>> {
    let Some(publisher) = publisher(object.kind, provider) else { return Ok(None) };
    let of_provider = serving(publisher, object, pinned).map(|history| Choice { history, core_only: false });
    if object.id.group() != "karpenter.sh" || publisher == Publisher::AWS {
        return of_provider.map(Some).ok_or_else(|| not_served(object, publisher, pinned).into());
    }
    // The AWS provider's releases follow core's, and all of them are bundled.
    let core = |pinned| serving(Publisher::AWS, object, pinned).map(|history| Choice { history, core_only: true });
    let choice = match pinned {
        Some(release) if publisher.table().releases.contains(&release) || release > publisher.table().newest() => {
            of_provider
        }
        Some(_) if publisher == Publisher::KWOK => core(pinned),
        Some(release) if publisher.table().releases.first().is_some_and(|&first| first < release) => of_provider,
        _ => of_provider.or_else(|| core(None)),
    };
    choice.map(Some).ok_or_else(|| {
        not_served(object, if publisher == Publisher::KWOK { Publisher::AWS } else { publisher }, pinned).into()
    })
}

fn not_served(object: &Object, publisher: Publisher, pinned: Option<Release>) -> Finding {
    let (id, table) = (&object.id, publisher.table());
    let release = table.nearest(pinned.unwrap_or(table.newest()));
    let is_offered = |section: &&Section| section.kind == id.kind && section.is_served_in(release);
    let offered = text::code_list(table.sections.iter().filter(is_offered).map(|section| section.api_version), "or");
    let serving = table.section(&id.api_version, &id.kind).map(|section| table.serving(section)).unwrap_or_default();
    let who = pinned.map_or(format!("no bundled release of {publisher} serves"), |release| {
        format!("{publisher} {release} does not serve")
    });
    let finding =
        NOT_SERVED.at(version_span(object), format!("{object} is rejected: {who} {} `{}`", id.kind, id.api_version));
    match (serving.first(), serving.last(), moved::successor(&id.kind, id.version())) {
        (Some(first), ..) if *first > release => {
            finding.label(format!("served from {first}")).help(format!("upgrade to {first} or later first"))
        }
        (_, Some(last), Some(advice)) => finding.label(format!("last served in {last}")).help(advice),
        (None, _, Some(advice)) if offered.is_empty() => finding.help(advice),
        (None, ..) if pinned.is_some_and(|release| release > table.newest()) => finding
            .severity(Severity::Warning)
            .help("the release is newer than the bundled ones: pass its CRDs with `--crds`"),
        _ if offered.is_empty() => finding.help("`kubectl karp schema list` shows what each release serves"),
        _ => finding.help(format!("use {offered}")),
    }
}

pub fn not_in_crd<'a>(object: &Object, served: impl Iterator<Item = &'a str>) -> Finding {
    let message = format!("{object} is rejected: its CRD does not serve `{}`", object.id.api_version);
    let offered = format!("use the version {}", text::code_list(served, "or"));
    NOT_SERVED
        .at(version_span(object), message)
        .help(moved::successor(&object.id.kind, object.id.version()).unwrap_or(offered))
}

pub fn outdated(object: &Object, history: History) -> Option<Finding> {
    let advice = moved::successor(&object.id.kind, object.id.version())?;
    let message = format!("{object} uses `{}`, which is not served after {}", object.id.api_version, history.release);
    Some(OUTDATED.at(version_span(object), message).stage(Stage::Advice).help(advice))
}

fn version_span(object: &Object) -> crate::base::source::Span {
    object.root.get("apiVersion").map_or(object.root.span, |version| version.span)
}
