//! What applying the manifests changes, what the server refuses, and which nodes are replaced.

mod against_cluster;
mod against_git;
mod change;
mod cloud;
mod controllers;
mod deployed;
mod elsewhere;
mod findings;
mod foreign;
mod forgotten;
mod groups;
mod loose;
mod nodes;
mod policies;
mod report;
mod side;
mod skipped;
mod standing;
mod surroundings;
mod switched_off;
mod terraform_blocks;
mod terraform_inputs;
mod uncompared;
mod unknown_inputs;
mod upgrades;
mod workloads;

use std::collections::BTreeSet;

use change::{Action, Change, conceal_fields};
pub use findings::RULES;
use loose::Loose;
pub use report::Format;
use rustc_hash::{FxHashMap, FxHashSet};
use surroundings::Subject;
pub use upgrades::{Version, Wanted};

use super::baseline::Baseline;
use crate::admission::policy::Policies;
use crate::admission::refused_changes;
use crate::base::secrets::Concealer;
use crate::base::text;
use crate::check::{self, Levels};
use crate::cluster::{Connection, Session, Sessions};
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Nature, Severity, Stage};
use crate::diagnostic::{Dependence, SkipKind};
use crate::k8s::object::{Kind, Object, ObjectId};
use crate::load::Request;
use crate::load::project::Project;
use crate::load::revision::{self, BothSides};
use crate::model::{Claim, Cluster};
use crate::report::Report;
use crate::simulate::drift::Replaces;
use crate::simulate::drift::fields::{self, FieldChange, Placeholder};
use crate::simulate::instance_manager::CONFIG_NAME;
use crate::simulate::pack::Coverage;
use crate::yaml::Text;

pub enum Against {
    Revision(String),
    /// The inputs as they are, against themselves with these releases.
    Upgrade(Wanted),
    /// With `prune`, an object that only the cluster has counts as deleted.
    Cluster {
        connection: Connection,
        prune: bool,
    },
}

/// What makes a plan fail, beside an error.
#[derive(Clone, Copy)]
pub struct Gate {
    /// Of the differences, only those that replace nodes or may.
    pub fail_on_replace: bool,
    /// Of the differences, only those that take capacity away or may.
    pub fail_on_loss: bool,
    pub fail_on_skip: bool,
}

#[derive(Default)]
pub struct Plan {
    changes: Vec<Change>,
    moves: Vec<workloads::Move>,
    capacity: Vec<workloads::Capacity>,
    coverage: Vec<Coverage>,
    /// Deletions that are not certain, since the objects may be in a part that could not be read.
    vanished: Vec<Change>,
    surroundings: Vec<surroundings::Surrounding>,
    upgrades: Vec<upgrades::Upgrade>,
    uncompared: Vec<uncompared::Uncompared>,
    /// What else it does once the pools that the repo leaves off are on.
    switched_on: Option<Box<Plan>>,
    /// The objects that Terraform no longer manages, and that stay in the cluster.
    forgotten: BTreeSet<String>,
    /// The objects that the API server refuses at the base, and no longer does.
    mended: BTreeSet<String>,
    /// The changed templates of pools and classes. Other values than the repo's may render them otherwise.
    templates: Vec<String>,
    standing: standing::Standing,
    /// The scopes were compared as one cluster, which has no name.
    is_one_cluster: bool,
    pub findings: Findings,
    /// What it was compared with, in words.
    against: String,
    /// A kind that the manifests hold could not be read, so the plan is not whole.
    is_partial: bool,
    /// The refusal that made it so.
    missing_right: Option<String>,
    /// A chart, an overlay or a file that may hold more changes could not be read.
    has_unread_inputs: bool,
    /// The cluster's pods or their budgets could not be read.
    are_blockers_unknown: bool,

    concealer: Concealer,
}

/// The spans of the plan's findings are in the project's sources.
pub fn run(request: Request, against: &Against) -> anyhow::Result<(Project, Plan)> {
    let request = Request { all_workloads: true, ..request };
    match against {
        Against::Revision(reference) => {
            let (sides, mut plan) = against_revision(&request, reference)?;
            if switched_off::is_reached(&sides) {
                let (_, on) = against_revision(&Request { switches_on: true, ..request }, reference)?;
                switched_off::add(&mut plan, on);
            }
            plan.add_unfollowed_edits(&sides);
            Ok((sides.now.project, plan))
        }
        Against::Upgrade(wanted) => {
            let (base, project) = (Project::load(&request)?, wanted.load(&request)?);
            let concealer = Concealer::of([&project.sources]);
            let mut plan = Plan { against: "the repo as it is".into(), concealer, ..Plan::default() };
            let objects = |side: &Project| side.scopes.iter().map(|admitted| admitted.scope.objects.clone()).collect();
            // What the new release refuses is a finding. It is no edit, so both sides have today's values.
            let mut upgraded: Vec<Vec<Object>> = objects(&project);
            for (object, today) in
                upgraded.iter_mut().flatten().zip(base.scopes.iter().flat_map(|it| &it.scope.objects))
            {
                if object.id == today.id && object.root.holds_unknown() {
                    let place = object.name_span();
                    object.root = today.root.clone();
                    object.root.map_spans(&|_| place);
                }
            }
            against_git::compare(&mut plan, [&base, &project], [objects(&base), upgraded]);
            plan.finish([&base, &project], &request, wanted)?;
            Ok((project, plan))
        }
        Against::Cluster { connection, prune } => {
            let sessions = Sessions::open(connection, &request)?;
            let project = sessions.load(&request, Session::schemas)?;
            let mut plan = against_cluster::against_clusters(&sessions, &project, *prune)?;
            plan.findings.findings = settled(std::mem::take(&mut plan.findings.findings), &project, &request);
            hide_baselined(&mut plan.findings.findings, &project, &request)?;
            // Not every rule has run, so a comment may be for one that has not.
            plan.findings.findings.retain(|finding| finding.rule.nature != Nature::UnusedIgnore);
            Ok((project, plan))
        }
    }
}

fn against_revision(request: &Request, reference: &str) -> anyhow::Result<(BothSides, Plan)> {
    let sides = revision::both_sides(request, reference, &check::rule_names())?;
    let mut plan = against_git::against_git(&sides, reference);
    plan.finish([&sides.base.project, &sides.now.project], request, &Wanted::default())?;
    Ok((sides, plan))
}

/// The errors and warnings that neither the config nor a comment hides.
fn settled(findings: Vec<Finding>, project: &Project, request: &Request) -> Vec<Finding> {
    let found = Findings { findings, skips: project.findings.skips.clone() };
    let mut findings = check::settle(found, project, &Levels::of(&request.config)).found.findings;
    findings.retain(|finding| finding.severity > Severity::Note);
    findings
}

fn hide_baselined(findings: &mut Vec<Finding>, project: &Project, request: &Request) -> anyhow::Result<()> {
    if let Some(path) = request.config.baseline.as_ref().filter(|path| request.host.exists(path)) {
        Baseline::read(path, request)?.hide(findings, &project.sources, path);
    }
    Ok(())
}

/// The kind, the namespace and the name.
type Identity = (Text, Option<Text>, Text);

/// Karpenter's kinds have no namespace, whatever Kustomize stamps on them.
fn identity(id: &ObjectId) -> Identity {
    let is_namespaced = matches!(id.kind.as_str(), "InstanceGroup" | "ConfigMap");
    let namespace = if is_namespaced { id.namespace.clone() } else { None };
    (id.kind.clone(), namespace, id.name.clone())
}

/// Whether `diff` reports on the object.
fn is_compared(object: &Object) -> bool {
    match object.kind {
        Kind::ConfigMap => object.id.name == CONFIG_NAME,
        kind => kind.provisions_nodes() && !matches!(kind, Kind::NodeClaim | Kind::Machine),
    }
}

enum Nodes {
    Listed(Vec<Claim>),
    Unreadable,
    NotAsked,
}

/// One cluster before and after. An object that is only context is on both sides, or on neither's list of changes.
struct Sides<'a> {
    old: &'a Cluster<'a>,
    new: &'a Cluster<'a>,
    scope: &'a str,
    placeholder: Placeholder,
    nodes: &'a Nodes,
    statuses: &'a FxHashMap<Identity, serde_json::Value>,
    are_defaults_unread: bool,
    /// All of the new side could be read.
    is_whole: bool,
    policies: Policies<'a>,
    /// The position of the new side's scope among the project's.
    position: Option<usize>,
    /// The objects of the old side that are written as `v1beta1`, and are compared as `v1`.
    converted: &'a FxHashSet<Identity>,
}

impl Plan {
    /// This plan, and then what the change does only once everything is switched on.
    fn with_switched_on(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.switched_on.as_deref())
    }

    /// An error where the plan is not whole enough to answer.
    pub fn fails(&self, gate: Gate, report: &Report) -> anyhow::Result<bool> {
        if self.is_partial || gate.fail_on_replace && self.has_unread_inputs || gate.fail_on_loss && report.is_blind() {
            let cause = self.missing_right.as_ref().or(report.skips.last().map(|skip| &skip.reason));
            let cause = cause.map_or("some inputs cannot be read", String::as_str);
            anyhow::bail!("the comparison is incomplete: {cause}");
        }
        let is_gated = gate.fail_on_replace || gate.fail_on_loss;
        let loses_workload = report.findings.iter().any(|finding| finding.rule.nature == Nature::Loss);
        // What is off here may be on where the variables or the values come from outside the repo.
        let is_caught = self.with_switched_on().any(|plan| {
            gate.fail_on_replace && plan.may_replace()
                || gate.fail_on_loss && (plan.has_loss() || loses_workload)
                || !is_gated && plan.differs()
        });
        let differs = is_caught || !self.uncompared.is_empty();
        Ok(differs || report.summary.errors > 0 || gate.fail_on_skip && report.summary.skipped > 0)
    }

    fn has_loss(&self) -> bool {
        self.changes.iter().any(Change::is_loss) || self.surroundings.iter().any(|surrounding| surrounding.is_loss)
    }

    /// Adds what lies around the objects: the findings that the change brings, the controller, and the releases.
    fn finish(&mut self, [base, project]: [&Project; 2], request: &Request, wanted: &Wanted) -> anyhow::Result<()> {
        let (mut now, before) = rayon::join(|| check::find(project).findings, || check::find(base).findings);
        self.mended = findings::mended(&before, &now, project);
        let of_change = std::mem::take(&mut self.findings.findings);
        // What the change is seen to cause needs no second finding for its effect.
        let told: FxHashSet<_> = of_change.iter().map(|finding| (finding.rule, finding.span)).collect();
        let harms = of_change.iter().filter(|finding| finding.stage == Stage::Runtime);
        let harmed: FxHashSet<_> = harms.filter_map(|finding| finding.object.as_ref()).collect();
        now.retain(|finding| {
            let is_symptom = matches!(finding.depends_on, Dependence::PoolsAndClasses | Dependence::Defaults)
                && finding.object.as_ref().is_some_and(|object| harmed.contains(object));
            !is_symptom && !told.contains(&(finding.rule, finding.span))
        });
        let mut findings = settled([now, of_change].concat(), project, request);
        hide_baselined(&mut findings, project, request)?;
        let earlier = findings::unfolded(settled(before.clone(), base, request), &before);
        check::keep_new(&mut findings, project, &earlier, base);
        self.add_surroundings([base, project], wanted, &findings)?;
        for finding in &mut findings {
            finding.message = fields::in_words(&finding.message);
        }
        self.findings.findings = findings;
        self.findings.skips.extend(project.read_faults().skips);
        Ok(())
    }

    fn add_surroundings(&mut self, sides: [&Project; 2], wanted: &Wanted, findings: &[Finding]) -> anyhow::Result<()> {
        let [base, project] = sides;
        let pairs = surroundings::pairs(base, project);
        let (mut around, moved) = controllers::compare(sides, &pairs);
        for pair in &pairs {
            let changed = cloud::compare(pair);
            elsewhere::of_selection(self, project, pair, &changed);
            around.extend(changed);
        }
        self.surround(around);
        for pair in pairs.iter().chain(&moved) {
            let is_moved = moved.iter().any(|it| std::ptr::eq(it, pair));
            for upgrade in upgrades::compare(pair, wanted, findings)? {
                if !is_moved || upgrade.component == upgrades::Component::Karpenter {
                    elsewhere::of_upgrade(self, project, pair, &upgrade);
                    self.upgrades.push(upgrade);
                }
            }
        }
        Ok(())
    }

    fn surround(&mut self, found: Vec<surroundings::Surrounding>) {
        for mut surrounding in found {
            conceal_fields(&mut surrounding.fields, &self.concealer);
            self.surroundings.push(surrounding);
        }
    }

    /// Adds what the text of the changed files shows, and the comparison of what is deployed has not.
    fn add_unfollowed_edits(&mut self, sides: &BothSides) {
        elsewhere::of_versions(self, sides);
        self.templates = switched_off::edited_templates(sides);
        let tells = |kind| {
            self.with_switched_on().any(|plan| plan.surroundings.iter().any(|surrounding| surrounding.kind == kind))
        };
        let (are_roles_told, are_settings_told) = (tells(Subject::Role), tells(Subject::Controller));
        for found in loose::find(sides) {
            match found {
                Loose::Settings(edit) if !are_settings_told => self.surround(vec![edit]),
                Loose::Unknown(entry) if self.uncompared.iter().all(|it| it.file != entry.file) => {
                    self.uncompared.push(entry)
                }
                _ => {}
            }
        }
        self.surround(terraform_blocks::compare(sides, are_roles_told));
    }

    fn differs(&self) -> bool {
        !self.changes.is_empty()
            || !self.surroundings.is_empty()
            || !self.upgrades.is_empty()
            || !self.forgotten.is_empty()
    }

    fn may_replace(&self) -> bool {
        self.changes.iter().any(Change::may_replace)
    }

    fn add(&mut self, project: &Project, sides: &Sides) {
        let mut before: FxHashMap<_, _> =
            sides.old.objects.iter().filter(|old| is_compared(old)).map(|old| (identity(&old.id), old)).collect();
        let (mut changes, first_finding) = (Vec::new(), self.findings.findings.len());
        for new in sides.new.objects.iter().filter(|new| is_compared(new)) {
            match before.remove(&identity(&new.id)) {
                _ if new.context => {}
                Some(old) => changes.extend(self.update(project, sides, old, new)),
                None => changes.push(Change::new(new, Action::Create, sides.scope)),
            }
        }
        for old in before.into_values().filter(|old| !old.context) {
            let mut change = Change::new(old, Action::Delete, sides.scope);
            if old.kind == Kind::InstanceGroup {
                change.add_reason(Replaces::All, "deleting a group deletes its nodes".into());
            }
            changes.push(change);
        }
        nodes::apply(sides, &mut changes);
        groups::apply(sides, &mut changes, &mut self.findings);
        // A pool that seems to be gone may only be in a part that could not be read.
        if sides.is_whole || changes.iter().all(|change| change.action != Action::Delete) {
            workloads::apply(sides, &mut changes, self);
        }
        policies::apply(sides, &changes, &mut self.findings);
        for finding in &mut self.findings.findings[first_finding..] {
            finding.occurrence.scope = sides.position;
            finding.scopes.extend((!sides.scope.is_empty()).then(|| sides.scope.to_owned()));
        }

        for change in &mut changes {
            change.conceal(&self.concealer);
        }
        changes.sort_by(|a, b| a.key.cmp(&b.key));
        self.changes.extend(changes);
    }

    fn update(&mut self, project: &Project, sides: &Sides, old: &Object, new: &Object) -> Option<Change> {
        let mut comparison = fields::compare(&old.root, &new.root, sides.placeholder);
        if let Some(&(_, span)) = comparison.uncompared.first() {
            let paths = text::list(comparison.uncompared.iter().map(|(path, _)| path), "and");
            self.findings.skip(SkipKind::Placeholder.at(
                &project.sources,
                span,
                format!("{new} is not compared in {paths}, whose value is not known"),
            ));
        }
        let is_converted = sides.converted.contains(&identity(&old.id));
        let old_version =
            if is_converted { format!("{}/v1beta1", old.id.group()).into() } else { old.id.api_version.clone() };
        if old_version != new.id.api_version {
            comparison.changes.insert(
                0,
                FieldChange::of_key("apiVersion", old_version.as_str().into(), new.id.api_version.as_str().into()),
            );
        }
        let validator = project.scopes.iter().find_map(|admitted| admitted.validator_of(new));
        let is_comparable = !comparison.changes.is_empty() && old_version == new.id.api_version;
        let refusals = match validator {
            Some(validator) if is_comparable => refused_changes(validator, &old.root, &new.root),
            _ => Vec::new(),
        };
        for refusal in refusals {
            let message =
                format!("the API server refuses this change to {} of {new}: {}", refusal.path, refusal.reason);
            self.findings.add(
                new,
                findings::IMMUTABLE
                    .at(refusal.span, message)
                    .help("create the object under a new name, then delete the old one"),
            );
        }
        (!comparison.changes.is_empty())
            .then(|| Change { fields: comparison.changes, ..Change::new(new, Action::Update, sides.scope) })
    }

    /// Adds what reading found, and what the server would refuse.
    fn add_refusals(&mut self, project: &Project) {
        let mut found = project.read_faults();
        for (position, admitted) in project.scopes.iter().enumerate() {
            for finding in &admitted.findings.findings {
                let mut finding = finding.clone();
                finding.occurrence.scope = Some(position);
                finding.scopes.extend(admitted.scope.is_cluster.then(|| admitted.scope.name.clone()));
                found.push(finding);
            }
        }
        found.findings.retain(|finding| finding.severity > Severity::Note);
        self.findings.append(found);
    }
}
