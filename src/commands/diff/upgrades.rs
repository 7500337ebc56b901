//! A new release of Karpenter or Kubernetes, with only the steps that apply to the cluster.

use serde::Serialize;

use super::controllers::{controller_of, install_of};
use super::surroundings::Pair;
use crate::base::source::{FileId, Sources, Span};
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::facts::provider;
use crate::facts::provider::upgrade::{Concerns, UpgradeStep};
use crate::k8s::provider::{Provider, Release};
use crate::load::Request;
use crate::load::project::Project;
use crate::model::{AmiFamily, Class, Cluster};

/// The releases that `--upgrade-karpenter` and `--upgrade-kubernetes` name.
#[derive(Clone, Default)]
pub struct Wanted {
    pub karpenter: Option<Version>,
    pub kubernetes: Option<Version>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Version {
    written: String,
    release: Release,
}

impl std::str::FromStr for Version {
    type Err = <Release as std::str::FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self { written: text.to_owned(), release: text.parse()? })
    }
}

impl From<Release> for Version {
    fn from(release: Release) -> Self {
        Self { written: release.to_string(), release }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Component {
    Karpenter,
    Kubernetes,
}

impl std::fmt::Display for Component {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Karpenter { "Karpenter" } else { "Kubernetes" })
    }
}

#[derive(Serialize)]
pub(super) struct Upgrade {
    pub scope: String,
    pub component: Component,
    pub from: String,
    pub to: String,
    pub steps: Vec<Step>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Step {
    pub release: String,
    pub text: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The plan's findings tell it too.
    #[serde(skip)]
    pub is_finding: bool,
}

impl Step {
    fn new(release: Release, text: &str, place: Option<Span>, sources: &Sources) -> Self {
        let file = place.map(|span| sources.file(span.file).name.clone());
        let line = place.map(|span| sources.position(span).line);
        Self { release: release.to_string(), text: text.to_owned(), file, line, is_finding: false }
    }
}

const CRD_CHART: &str = "karpenter-crd";

impl Wanted {
    /// The repo as it would be with these releases.
    pub(super) fn load(&self, request: &Request) -> anyhow::Result<Project> {
        let mut request = request.clone();
        let release = |wanted: &Option<Version>| wanted.as_ref().map(|version| version.release);
        request.flags.karpenter_version = release(&self.karpenter).or(request.flags.karpenter_version);
        request.flags.kubernetes_version = release(&self.kubernetes).or(request.flags.kubernetes_version);
        let mut project = Project::load(&request)?;
        let charts = project.scopes.iter_mut().flat_map(|admitted| &mut admitted.scope.releases);
        for chart in charts.filter(|chart| ["karpenter", CRD_CHART].contains(&chart.chart.value.as_str())) {
            if let Some((version, wanted)) = chart.version.as_mut().zip(self.karpenter.as_ref()) {
                version.value = wanted.written.trim_start_matches('v').to_owned();
            }
        }
        Ok(project)
    }
}

/// The installed controller's version, or else the release that the cluster's objects are known to be for.
fn karpenter_of(cluster: &Cluster, takes_pins: bool) -> Option<Version> {
    let installed = install_of(cluster).and_then(|install| {
        Some(Version { written: install.version()?.value.to_owned(), release: install.release()?.value })
    });
    let mut targets = cluster.pools.iter().map(|pool| pool.object.target);
    let pinned = targets.find(|target| target.pinned && takes_pins).map(|target| target.release);
    installed.or(cluster.settings.karpenter_version.or(pinned).map(Version::from))
}

/// `findings` are those that the plan brings. They are steps too when nothing but the releases differs.
pub(super) fn compare(pair: &Pair, wanted: &Wanted, findings: &[Finding]) -> anyhow::Result<Vec<Upgrade>> {
    let kubernetes = |cluster: &Cluster| cluster.kubernetes_version().map(|version| Version::from(version.release));
    let is_asked = wanted.karpenter.is_some();
    let versions = [
        (Component::Karpenter, karpenter_of(&pair.old, is_asked), &wanted.karpenter, karpenter_of(&pair.new, false)),
        (Component::Kubernetes, kubernetes(&pair.old), &wanted.kubernetes, kubernetes(&pair.new)),
    ];
    let mut upgrades = Vec::new();
    for (component, from, asked, written) in versions {
        anyhow::ensure!(
            from.is_some() || asked.is_none() || pair.old.pools.is_empty(),
            "the inputs do not say which {component} {} runs now; give `--{}-version`",
            if pair.name.is_empty() { "the cluster" } else { pair.name },
            component.to_string().to_lowercase()
        );
        let Some((from, to)) = from.zip(asked.clone().or(written)).filter(|(from, to)| from != to) else { continue };
        let mut steps = match component {
            Component::Karpenter => karpenter_steps(pair, from.release, to.release, is_asked),
            Component::Kubernetes => Vec::new(),
        };
        let is_here = |finding: &&Finding| {
            finding.occurrence.scope == Some(pair.position) || finding.scopes.iter().any(|scope| scope == pair.name)
        };
        if asked.is_some() && upgrades.is_empty() {
            let step = |it: &Finding| Step::new(to.release, &it.message, Some(it.span), pair.new.sources);
            steps.extend(findings.iter().filter(is_here).map(|finding| Step { is_finding: true, ..step(finding) }));
        }
        upgrades.push(Upgrade { scope: pair.name.to_owned(), component, from: from.written, to: to.written, steps });
    }
    Ok(upgrades)
}

fn karpenter_steps(pair: &Pair, from: Release, to: Release, is_asked: bool) -> Vec<Step> {
    let cluster = &pair.new;
    let of_pools = || cluster.pools.first().map(|pool| pool.object.target.provider);
    let owner =
        controller_of(cluster).map(|controller| controller.provider).or_else(of_pools).unwrap_or(Provider::Other);
    let crossed = provider::of(owner).upgrade_steps().iter().filter(|step| step.is_between(from, to));
    let mut steps: Vec<_> = crossed.filter_map(|step| applied(step, cluster)).collect();
    // A chart of CRDs that a change leaves behind is a finding.
    match cluster.releases.iter().find(|release| release.chart.value == CRD_CHART) {
        _ if from >= to => {}
        Some(chart) if is_asked => {
            let place = chart.version.as_ref().map_or(chart.span, |version| version.span);
            steps.push(Step::new(to, "Upgrade the chart of the CRDs first.", Some(place), cluster.sources));
        }
        Some(_) => {}
        None => {
            let text =
                "Apply this release's CRDs first, unless your deployer does: Helm never upgrades a chart's CRDs.";
            steps.push(Step::new(to, text, None, cluster.sources));
        }
    }
    steps
}

/// The step at the line that it concerns, unless it does not apply to the cluster.
fn applied(step: &UpgradeStep, cluster: &Cluster) -> Option<Step> {
    let is_bottlerocket = |class: &&Class| class.ami_family().is_some_and(|it| it.value == AmiFamily::Bottlerocket);
    let mut classes = cluster.classes.iter();
    let mut place = match step.concerns {
        Concerns::All => None,
        Concerns::BetaObjects => {
            let mut objects = cluster.objects.iter().filter(|object| object.kind.provisions_nodes());
            Some(objects.find(|object| object.id.version() == "v1beta1")?.name_span())
        }
        Concerns::ClassesWith(field) => Some(classes.find_map(|class| class.field(field).key_span())?),
        Concerns::NoClassWith(field) => classes.all(|class| class.field(field).is_unset()).then_some(None)?,
        Concerns::BottlerocketWith(field) => {
            Some(classes.filter(is_bottlerocket).find_map(|class| class.field(field).key_span())?)
        }
        Concerns::PoolsRequiring(key) => {
            let mut requirements = cluster.pools.iter().flat_map(|pool| &pool.requirements);
            Some(requirements.find(|requirement| requirement.key == key)?.written_key.span)
        }
    };
    if let Some((action, policy)) = step.needs_action.zip(controller_policy(cluster.sources)) {
        if allows(cluster.sources, policy.file, action) {
            return None;
        }
        place = Some(policy);
    }
    Some(Step::new(step.release, step.text, place, cluster.sources))
}

/// Each IAM action or pattern of actions that the code of a file spells, with its place.
fn actions(sources: &Sources, file: FileId) -> impl Iterator<Item = (Span, &str)> {
    let code = text::lines(&sources.file(file).text).filter(|(_, line)| !line.trim_start().starts_with(['#', '/']));
    code.flat_map(move |(start, line)| {
        let words = line.split(|c: char| !c.is_ascii_alphanumeric() && !":*".contains(c));
        let span = Span::new(file, start..start + line.trim_end().len());
        words.filter(|word| word.contains(':')).map(move |word| (span, word))
    })
}

/// The line that lets the controller launch fleets, if the inputs have one such policy.
fn controller_policy(sources: &Sources) -> Option<Span> {
    const MARK: &str = "ec2:CreateFleet";
    let files = sources.iter().filter(|(_, file)| file.path.is_some() && file.text.contains(MARK));
    crate::base::sole(files.filter_map(|(id, _)| Some(actions(sources, id).find(|(_, action)| *action == MARK)?.0)))
}

fn allows(sources: &Sources, policy: FileId, wanted: &str) -> bool {
    let wanted = wanted.to_lowercase();
    actions(sources, policy)
        .map(|(_, action)| action.to_lowercase())
        .any(|action| action.strip_suffix('*').map_or(action == wanted, |start| wanted.starts_with(start)))
}
