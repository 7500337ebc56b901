//! The Karpenter release that a repo installs.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::base::paths::shared_depth;
use crate::base::source::{Sources, Span};
use crate::facts::bundle::Publisher;
use crate::k8s::provider::{Provider, Release};
use crate::load::deploy::Unit;
use crate::load::discover::Deferred;
use crate::load::discover::Files;
use crate::load::guess::CONTROLLER_IMAGE;
use crate::load::guess::Form;
use crate::model::ChartRelease;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug)]
pub struct Pin {
    pub provider: Provider,
    pub release: Release,
    pub span: Span,
}

/// No release before this had the chart's present name, so a lower version is some wrapper chart's own.
const OLDEST: Release = Release::new(0, 16);

/// Every pin in the repo, with the file that it stands in.
pub struct Pins(Vec<(PathBuf, Pin)>);

impl Pins {
    pub fn of(files: &Files, units: &[Unit]) -> Self {
        let sources = files.sources();
        let in_files = files.kept.values().flat_map(|file| {
            let whole = (file.form == Form::Kustomization).then(|| Deferred::Text(sources.whole(file.id)));
            file.content.deployers.iter().cloned().chain(whole)
        });
        let in_charts =
            files.charts.iter().filter_map(|chart| Some(sources.whole(files.id_of(&chart.join("Chart.yaml"))?)));
        let written =
            in_files.chain(in_charts.map(Deferred::Text)).filter_map(|document| of_document(sources, &document));
        let deployed = units.iter().flat_map(|unit| &unit.content.releases).filter_map(of_release);
        Self(written.chain(deployed).filter_map(|pin| Some((files.path_of(pin.span)?.to_owned(), pin))).collect())
    }

    /// The pin that the units themselves deploy, unless they deploy several releases.
    pub fn within(&self, units: &[Unit], files: &Files) -> Option<Pin> {
        let sources = files.sources();
        let contents = || units.iter().map(|unit| &unit.content);
        let releases = || contents().flat_map(|content| &content.releases);
        if releases().any(is_karpenter) {
            return agreed(releases().filter(|release| is_karpenter(release)).filter_map(of_release));
        }
        let workloads = contents().flat_map(|content| &content.objects).filter(|object| object.kind.has_pods());
        let images = workloads.filter_map(|object| of_version(controller_image(&object.root)?, "", sources));
        let documents =
            contents().flat_map(|content| &content.deployers).filter_map(|document| of_document(sources, document));
        let is_read =
            |path: &PathBuf| units.iter().any(|unit| unit.reads.files.contains(path) && unit.deployer.is_none());
        let read = self.0.iter().filter(|(path, _)| is_read(path)).map(|(_, pin)| *pin);
        agreed(releases().filter_map(of_release).chain(images).chain(documents)).or_else(|| agreed(read))
    }

    /// Without those that these places set.
    pub fn without(&self, taken: &FxHashSet<Span>) -> Self {
        Self(self.0.iter().filter(|(_, pin)| !taken.contains(&pin.span)).cloned().collect())
    }

    /// The pin whose file is closest to the folder, unless two that are as close disagree.
    pub fn nearest(&self, folder: &Path) -> Option<Pin> {
        let depth = self.0.iter().map(|(path, _)| shared_depth(path, folder)).max()?;
        agreed(self.0.iter().filter(|(path, _)| shared_depth(path, folder) == depth).map(|(_, pin)| *pin))
    }

    pub fn all_agree(&self) -> bool {
        agreed(self.0.iter().map(|(_, pin)| *pin)).is_some()
    }

    pub fn has_one_under(&self, folder: &Path) -> bool {
        self.0.iter().any(|(path, _)| path.starts_with(folder))
    }
}

fn agreed(mut pins: impl Iterator<Item = Pin>) -> Option<Pin> {
    let first = pins.next()?;
    pins.all(|other| other.release == first.release).then_some(first)
}

pub fn is_karpenter(release: &ChartRelease) -> bool {
    release.chart.value == "karpenter"
}

/// A range with no upper end installs the newest release. That may be newer than any that is known here.
pub fn of_open_range(release: &ChartRelease) -> Option<Pin> {
    let version =
        release.version.as_ref().filter(|version| is_karpenter(release) && version.value.contains(['>', '^', '*']))?;
    let provider = crate::facts::provider::publisher_in(release.repository.as_deref().unwrap_or_default());
    Some(Pin { provider, release: Publisher::of(provider)?.table().newest(), span: version.span })
}

fn of_release(release: &ChartRelease) -> Option<Pin> {
    if !is_chart(&release.chart.value) {
        return None;
    }
    let version = release.version.as_ref()?;
    pin(&version.value, version.span, release.repository.as_deref().unwrap_or_default())
}

fn of_document(sources: &Sources, document: &Deferred) -> Option<Pin> {
    let text = sources.text(document.span());
    if !text.contains("karpenter") {
        return None;
    }
    let root = document.tree(sources)?;
    of_version(version_in(&root)?, text, sources)
}

/// `version` may be an image with a tag. `about` is text in which the provider shows.
fn of_version(version: &Node, about: &str, sources: &Sources) -> Option<Pin> {
    let written = version.as_str().unwrap_or(sources.text(version.span));
    pin(written.split('@').next()?.rsplit(':').next()?, version.span, &format!("{about}{written}"))
}

fn pin(version: &str, span: Span, about: &str) -> Option<Pin> {
    let release = Release::installed_by(version).filter(|&release| release >= OLDEST)?;
    Some(Pin { provider: crate::facts::provider::publisher_in(about), release, span })
}

fn is_chart(name: &str) -> bool {
    name.rsplit('/').next().is_some_and(|name| ["karpenter", "karpenter-crd"].contains(&name))
}

/// The image of a workload that is Karpenter itself.
pub fn controller_image(workload: &Node) -> Option<&Node> {
    let mut images =
        workload.items_at("spec.template.spec.containers").iter().filter_map(|container| container.get("image"));
    images.find(|image| image.written().is_some_and(|image| image.contains(CONTROLLER_IMAGE)))
}

fn version_in<'a>(root: &'a Node) -> Option<&'a Node> {
    let holds = |node: &Node, path, test: fn(&str) -> bool| node.str_at(path).is_some_and(|text| test(text.value));
    let listed = |list| {
        let is_remote = |chart: &&Node| {
            holds(chart, "name", is_chart) && !holds(chart, "repository", |url| url.starts_with("file:"))
        };
        root.items_at(list).iter().find(is_remote)?.get("version")
    };
    let application = |spec: &'a Node| {
        let is_karpenter = |source: &&Node| {
            holds(source, "chart", is_chart) || holds(source, "repoURL", |url| url.ends_with("karpenter/karpenter"))
        };
        spec.get("source").into_iter().chain(spec.items_at("sources")).find(is_karpenter)?.get("targetRevision")
    };
    let image = || {
        root.items_at("images")
            .iter()
            .find(|image| holds(image, "name", |name| name.contains(CONTROLLER_IMAGE)))?
            .get("newTag")
    };
    match root.str_at("kind").map_or("", |kind| kind.value) {
        "HelmRelease" if holds(root, "spec.chart.spec.chart", is_chart) => root.at("spec.chart.spec.version"),
        // A range wins over a tag.
        "OCIRepository" if holds(root, "spec.url", is_chart) => root.at("spec.ref.semver").or(root.at("spec.ref.tag")),
        "Application" => application(root.get("spec")?),
        "ApplicationSet" => application(root.at("spec.template.spec")?),
        "Deployment" => controller_image(root),
        _ if holds(root, "name", is_chart) && holds(root, "home", |url| url.contains("karpenter.sh")) => {
            root.get("appVersion")
        }
        _ => listed("dependencies").or_else(|| listed("helmCharts")).or_else(image),
    }
}
