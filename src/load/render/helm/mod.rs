//! Renders the charts of the repo with the real helm, and points what they yield at templates and values.

mod actions;
mod chart;
mod contents;
mod install;
mod lenient;
mod origin;
mod pods;
mod pull;
mod reach;
mod refusal;
mod remote;
mod remote_chart;
mod run;
mod secrets;
mod stand_ins;
pub mod switched_off;
mod template;
mod unread;
mod values;
mod values_files;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use chart::Chart;
use chart::{Dependency, Found};
pub use install::Install;
use lenient::Lenient;
use origin::{Attribution, ValueIndex};
pub use remote::RemoteRelease;
pub use remote_chart::RemoteChart;
use run::Changes;
use template::Alignment;
use values::MAX_GAPS;
pub use values::{Typing, Values, merge};

use super::{Built, Repo, kustomize};
use crate::base::source::{FileId, Span};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::diagnostic::rule::Severity;
use crate::facts::addon::Addon;
use crate::host::RunError;
use crate::k8s::object::Object;
use crate::load::discover::settings;
use crate::load::guess::sniff;
use crate::model::ChartRelease;
use crate::yaml::{self, Entry, Node};

#[derive(Clone, Debug)]
pub enum ChartSource {
    Local(Arc<Chart>),
    Remote(RemoteChart),
}

/// A chart of the repo with one set of values.
#[derive(Clone, Debug)]
pub struct Release {
    pub chart: Arc<Chart>,
    pub install: Install,
    /// A deployer states the values, so none is left for a person to add.
    pub is_exact: bool,
    /// Nothing but their names says that the values are for this chart.
    pub is_guess: bool,
    /// Other values files that may be laid under or over its own.
    pub other_layers: Vec<PathBuf>,
}

impl Release {
    /// With the chart's defaults, which are meant to be completed.
    pub fn of(chart: Arc<Chart>) -> Self {
        let span = chart.description.entry("name").map_or(chart.description.span, |name| name.value.span);
        let values = Values { is_partial: true, ..Values::new(span) };
        Self {
            chart,
            install: Install::new(None, None, values, span),
            is_exact: false,
            is_guess: false,
            other_layers: Vec::new(),
        }
    }

    /// As a deployer asks for it.
    pub fn deployed(chart: Arc<Chart>, install: Install) -> Self {
        Self { chart, install, is_exact: true, is_guess: false, other_layers: Vec::new() }
    }

    /// Whether a template or a value passes `test`.
    pub fn uses(&self, repo: &Repo, test: &dyn Fn(&str) -> bool) -> bool {
        let describes = |chart: &Arc<Chart>| test(repo.files.text(chart.description.span.file));
        self.chart.uses(repo, test)
            || self.chart.with_subcharts(repo).iter().any(describes)
            || test(&self.install.values.tree.to_json().to_string())
    }

    /// The files that are known to go into it. Others in the charts' folders may too.
    pub fn files(&self, repo: &Repo) -> Vec<PathBuf> {
        let charts = self.chart.with_subcharts(repo);
        let ids = charts.iter().flat_map(|chart| chart.parts.iter().copied().chain([chart.description.span.file]));
        let parts = ids.filter_map(|id| repo.files.sources().file(id).path.clone());
        parts.chain(self.install.values.files.iter().cloned()).collect()
    }

    fn has_unknown_values(&self) -> bool {
        fn holds(node: &Node) -> bool {
            node.is_unknown() || node.as_str().is_some_and(yaml::placeholder::contains) || node.children().any(holds)
        }
        holds(&self.install.values.tree)
    }

    pub fn build(&self, repo: &Repo) -> Built {
        super::mark_secrets_in(&self.install.values.tree, repo);
        let values = self.effective_values(repo);
        let mut built = Built::default();
        for dependency in &self.chart.dependencies {
            if dependency.is_on(&values) {
                built.append(self.outside_release(dependency, &values, repo).unwrap_or_default());
            } else if let (Found::Remote, Some(given)) = (&dependency.found, values.get(&dependency.alias)) {
                built.content.what_ifs.extend(settings::among_values(given));
            }
        }
        let is_ours = self.uses(repo, &sniff::defines_object);
        if is_ours && !self.install.values.faults.is_empty() {
            built.content.findings.findings.extend(self.install.values.faults.iter().cloned());
            built.content.incomplete = true;
            return built;
        }
        if is_ours && let Some(span) = self.install.values.past_limit {
            let reason = format!(
                "this release is not checked: its list indices leave more than the limit of {MAX_GAPS} items empty"
            );
            built.content.give_up(SkipKind::Limit.at(repo.files.sources(), span, reason));
            return built;
        }
        let has_templates = self.chart.with_subcharts(repo).iter().any(|chart| {
            repo.files.host().is_dir(&chart.folder.join("templates"))
                || chart.dependencies.iter().any(|it| matches!(it.found, Found::Packed(_)))
        });
        if !has_templates {
            return built;
        }
        match self.render(&values, &Changes::default(), repo) {
            Ok(rendered) => built.append(rendered),
            Err(error) => built.append(self.refused(&error, &values, is_ours, repo)),
        }
        if is_ours {
            let yielded: String =
                built.content.objects.iter().map(|object| object.root.to_json().to_string()).collect();
            built.content.findings.findings.extend(unread::findings(self, &values, &yielded, repo));
        }
        if self.is_guess {
            built.content.unrendered.extend(self.install.values.files.iter().filter_map(|path| repo.files.id_of(path)));
        }
        if self.is_exact && self.install.values.is_partial && built.content.has_provisioning() {
            let reason = "some values of this release are not in the repo, so the chart is checked without them";
            built.content.findings.skip(SkipKind::Placeholder.at(repo.files.sources(), self.install.span, reason));
        }
        if is_ours && self.chart.with_subcharts(repo).iter().any(|chart| chart.contents(repo).has_foreign_schema) {
            let reason =
                "its values.schema.json refers to another file or address, so the values are not checked against it";
            built.content.findings.skip(self.skip(SkipKind::Placeholder, reason.into(), repo));
        }
        if is_ours && self.chart.contents(repo).uses_lookup {
            let reason = "the chart calls `lookup`, which finds nothing offline; pipe the real rendering to `lint -`";
            built.content.give_up(self.skip(SkipKind::Cluster, reason.into(), repo));
        }
        built
    }

    fn render(&self, values: &Node, changes: &Changes, repo: &Repo) -> Result<Built, RunError> {
        let output = run::render(self, changes, repo)?;
        secrets::mark_derived(&self.install, &output, repo, |install| {
            let rendered = run::render(&Self { install, ..self.clone() }, changes, repo);
            rendered.map(|text| text.to_string()).unwrap_or_else(|_| {
                let texts = self.files(repo).into_iter().filter_map(|path| repo.files.id_of(&path));
                texts.flat_map(|id| [repo.files.text(id), "\n"]).collect()
            })
        });
        let (sources, index) = (repo.files.sources(), ValueIndex::new(values));
        let is_partial =
            self.install.values.is_partial || !changes.templates.is_empty() || self.chart.contents(repo).uses_lookup;
        let growing = match self.install.values.files.last() {
            Some(file) => values_files::maps_that_may_grow(values, file, &self.other_layers, repo),
            None => Vec::new(),
        };
        let mut all = Built::default();
        for (source, text) in run::parts_that_matter(&output, repo) {
            let (rendered, mut built) = Built::of_output(format!("{source} (rendered)"), text.into(), repo);
            let template = template_at(&self.chart, source, repo);
            let given = &self.install.values.tree;
            let is_partial = is_partial
                || match template.filter(|_| !source.contains("/charts/")) {
                    Some(template) => reach::meets_unknown(repo.files.text(template), given),
                    None => given.holds_unknown(),
                };
            let alignment = match template {
                Some(template) => Alignment::new(sources, template, rendered),
                None => Alignment::without_template(sources, self.packed_span(source), rendered),
            };
            let aliases: Vec<_> = source.split("/charts/").skip(1).filter_map(|rest| rest.split('/').next()).collect();
            let subchart_values = aliases.iter().try_fold(values, |values, alias| values.get(alias));
            for object in built.objects_mut() {
                let attribution = Attribution {
                    sources,
                    alignment: &alignment,
                    values: subchart_values,
                    index: &index,
                    name: object.id.name.clone(),
                    is_partial,
                    growing: &growing,
                };
                attribution.attribute(&mut object.root);
            }
            built.move_findings(rendered, sources, &|span| alignment.span(span));
            all.append(built);
        }
        post_render(&self.install, &self.chart.folder, &output, all, repo)
    }

    /// Where a finding in a packed subchart points.
    fn packed_span(&self, source: &str) -> Span {
        let mut dependencies = self.chart.dependencies.iter();
        let packed = dependencies.find(|dependency| source.contains(&format!("/charts/{}/", dependency.alias)));
        packed.and_then(|dependency| dependency.declared.as_ref()).map_or(self.install.span, |declared| declared.span)
    }

    /// The release's values over the defaults of the chart and of each subchart.
    fn effective_values(&self, repo: &Repo) -> Node {
        /// It also ends a loop of dependencies.
        const MAX_DEPTH: usize = 5;
        fn defaults(chart: &Chart, replacement: Option<&Node>, depth: usize, repo: &Repo) -> Node {
            let mut values = Values::new(chart.description.span);
            for dependency in &chart.dependencies {
                if depth < MAX_DEPTH
                    && let Some(subchart) = dependency.chart(repo)
                {
                    let below = defaults(&subchart, None, depth + 1, repo);
                    values.tree.insert(Entry::new(dependency.alias.as_str(), below.span, below));
                }
            }
            match replacement {
                Some(replacement) => values.add(replacement),
                None => drop(values.add_file(&chart.folder.join("values.yaml"), repo)),
            }
            values.tree
        }
        let mut tree = defaults(&self.chart, self.install.defaults.as_ref(), 0, repo);
        merge(&mut tree, &self.install.values.tree);
        tree
    }

    /// A dependency that comes from a registry.
    fn outside_release(&self, dependency: &Dependency, values: &Node, repo: &Repo) -> Option<Built> {
        let (Found::Remote | Found::Packed(_), Some(declared)) = (&dependency.found, &dependency.declared) else {
            return None;
        };
        let repository = declared.str_at("repository").map(|repository| repository.value);
        let chart = RemoteChart::new(declared.str_at("name")?, repository, declared.get("version"), repo);
        let mut given = Values::new(declared.span);
        given.tree = values.get(&dependency.alias).cloned().unwrap_or(given.tree);
        given.is_partial = !self.is_exact || self.install.values.is_partial;
        let name = self.install.name.as_deref().unwrap_or(&dependency.alias);
        let install = Install::new(Some(name), self.install.namespace.as_deref(), given, declared.span);
        let release = RemoteRelease { chart, install };
        let mut built = Built::default();
        if matches!(dependency.found, Found::Remote) {
            built = release.build(repo);
        } else {
            // Helm renders an archive with its parent, so only its values are wanted here.
            built.content.releases.push(ChartRelease { is_rendered: true, ..release.described() });
        }
        if let Some(described) = built.content.releases.last_mut().filter(|_| release.chart.is(Addon::Karpenter)) {
            described.values_beside = Some(unread::at_the_top(self, values, repo));
            described.read_by_parent = unread::named_under(&dependency.alias, self, values, repo);
        }
        Some(built)
    }

    fn refused(&self, error: &RunError, values: &Node, is_ours: bool, repo: &Repo) -> Built {
        let with = self.install.values.files.last().map(|last| format!(" with {}", repo.files.name(last)));
        let name = repo.files.name(&self.chart.folder) + &with.unwrap_or_default();
        let said = if let RunError::Refused(_, said) = error { Some(said) } else { None };
        let why = said.map_or(error.to_string(), |said| format!("helm says: {}", refusal::gist(said)));
        let installs_karpenter = self.chart.uses(repo, &|text| text.contains(sniff::CONTROLLER_IMAGE));
        if !is_ours && !installs_karpenter {
            tracing::info!("left {name:?}: {why:?}");
            return Built::default();
        }
        let mut built = Built::default();
        if is_ours && let Some(finding) = said.and_then(|said| refusal::fault(said, self, values, repo)) {
            let is_proven = finding.severity == Severity::Error;
            built.content.findings.push(finding);
            built.content.incomplete = true;
            if is_proven {
                return built;
            }
        }
        let may_mend = is_ours && said.is_some_and(|said| refusal::waits_for_input(said));
        let outcome = match may_mend.then(|| lenient::render(self, values, Changes::default(), repo)) {
            Some(Ok(Lenient { built: whole, is_approximate: false })) => {
                built.append(whole);
                return built;
            }
            Some(Ok(Lenient { built: approximate, .. })) if approximate.content.has_provisioning() => {
                built.append(approximate);
                built.content.unrendered.extend(self.pool_templates(repo));
                built.content.incomplete = true;
                "rendered only in part"
            }
            _ => {
                built.append(self.unrendered(repo));
                "not rendered"
            }
        };
        let kind = if matches!(error, RunError::TimedOut(..)) { SkipKind::Limit } else { SkipKind::Unrendered };
        let skip = self.skip(kind, format!("the chart {name} is {outcome}: {why}"), repo);
        built.content.findings.skip(skip.blind_if(is_ours && said.is_none()));
        built
    }

    pub fn skip(&self, kind: SkipKind, reason: String, repo: &Repo) -> Skip {
        let concerns = self.files(repo).iter().map(|path| repo.files.name(path)).collect();
        Skip { concerns, ..kind.file(repo.files.name(&self.chart.folder.join("Chart.yaml")), reason) }
    }

    /// The templates that spell out a pool or a class.
    fn pool_templates(&self, repo: &Repo) -> impl Iterator<Item = FileId> {
        let parts: Vec<_> = self.chart.with_subcharts(repo).iter().flat_map(|chart| chart.parts.clone()).collect();
        let defines = |text: &str| sniff::defines_object(text) && !text.contains("CustomResourceDefinition");
        parts.into_iter().filter(move |&id| defines(repo.files.text(id)))
    }

    /// What the templates spell out, with all that they compute left unknown.
    pub fn unrendered(&self, repo: &Repo) -> Built {
        let mut built = Built::default();
        for id in self.pool_templates(repo) {
            let ours = repo.files.sorter.read(id).objects.into_iter().filter(|object| object.kind.provisions_nodes());
            built.content.objects.extend(ours.map(|object| Object { partial: true, ..object }));
            built.content.unrendered.push(id);
            built.content.incomplete = true;
        }
        built
    }
}

/// Applies the deployer's patches to what helm has rendered.
fn post_render(install: &Install, folder: &Path, output: &str, built: Built, repo: &Repo) -> Result<Built, RunError> {
    if install.post_renderers.is_empty() {
        return Ok(built);
    }
    let mut additions = kustomize::Kustomization::made_up(folder, Node::empty_map(install.span), repo);
    for patches in &install.post_renderers {
        additions = additions.with(patches, repo);
    }
    kustomize::patch(output, built, &additions.root, repo)
}

impl Dependency {
    /// The first path of its `condition` that is set decides.
    fn is_on(&self, values: &Node) -> bool {
        let condition = self.declared.as_ref().and_then(|declared| declared.str_at("condition"));
        let mut paths = condition.into_iter().flat_map(|condition| condition.value.split(','));
        paths.find_map(|path| values.at(path.trim())?.as_bool()).unwrap_or(true)
    }
}

/// The file behind a path that Helm prints, such as `platform/charts/pools/templates/pool.yaml`.
fn template_at(chart: &Arc<Chart>, printed: &str, repo: &Repo) -> Option<FileId> {
    let (mut chart, mut rest) = (chart.clone(), printed.split_once('/')?.1);
    while let Some((alias, inside)) = rest.strip_prefix("charts/").and_then(|rest| rest.split_once('/')) {
        chart = chart.dependencies.iter().find(|dependency| dependency.alias == alias)?.chart(repo)?;
        rest = inside;
    }
    repo.files.open(&chart.folder.join(rest))
}
