//! The findings and skips that a repo had when it adopted the tool, so that only new ones fail.

mod skips;

use std::path::Path;

use anyhow::{Context, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::base::paths::{normalize, parent, relative};
use crate::base::source::Sources;
use crate::check::Levels;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Finding, Findings, Skip};
use crate::diagnostic::rule::Severity;
use crate::host::write;
use crate::load::project::Project;

use crate::load::Request;
use crate::report::write_json;

const VERSION: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    findings: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    skips: Vec<skips::Entry>,
}

/// Only the last two fields are matched. The others are for whoever reviews the file.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    file: String,
    rule: String,
    #[serde(default)]
    object: String,
    severity: Severity,
    fingerprint: String,
}

impl Entry {
    /// Files are named from the baseline's folder, so that the working folder does not matter.
    fn new(finding: &Finding, sources: &Sources, baseline: &Path) -> Self {
        let source = sources.file(finding.span.file);
        let file = source
            .path
            .as_ref()
            .map_or(source.name.clone(), |path| relative(parent(baseline), path).display().to_string());
        Self {
            rule: finding.rule.id.into(),
            object: finding.object.as_ref().map(|id| format!("{}/{}", id.kind, id.name)).unwrap_or_default(),
            severity: finding.severity,
            fingerprint: format!("{:016x}", finding.fingerprint(sources, &file)),
            file,
        }
    }
}

impl Baseline {
    /// Records today's findings at `path`, which is absolute. Entries for what this run did not look at are kept.
    pub fn update(
        path: &Path,
        found: &Findings,
        project: &Project,
        request: &Request,
        levels: &Levels,
    ) -> anyhow::Result<()> {
        ensure!(!request.host.is_outside(path), "the baseline {} is outside the repository", path.display());
        let mut findings: Vec<_> =
            found.findings.iter().map(|finding| Entry::new(finding, &project.sources, path)).collect();
        // A file that is missing, or in a merge conflict, is written anew.
        let is_intact =
            request.host.text(path).is_ok_and(|text| !text.trim().is_empty() && conflict_line(&text).is_none());
        let old = if is_intact { Self::read(path, request)? } else { Self::default() };

        let named: Vec<_> = request.paths.iter().map(|typed| normalize(&request.cwd, typed)).collect();
        let mut skipped: FxHashSet<_> =
            found.skips.iter().flat_map(Skip::unchecked_files).map(|name| normalize(&request.cwd, name)).collect();
        // A finding in a part that was not rendered can lie in any file that its cluster is deployed from.
        let incomplete = project.scopes.iter().map(|admitted| &admitted.scope).filter(|scope| scope.incomplete);
        let idle = incomplete.flat_map(|scope| &scope.renderings).filter(|rendering| rendering.objects.is_empty());
        skipped.extend(idle.flat_map(|rendering| rendering.reads.files.iter().cloned()));
        let is_blind = found.skips.iter().any(|skip| skip.is_blind);
        let mut recorded = FxHashMap::<String, usize>::default();
        for entry in &findings {
            *recorded.entry(entry.fingerprint.clone()).or_default() += 1;
        }
        for entry in old.findings {
            if let Some(count @ 1..) = recorded.get_mut(&entry.fingerprint) {
                *count -= 1;
                continue;
            }
            let file = normalize(parent(path), &entry.file);
            let was_read = named.iter().any(|folder| file.starts_with(folder))
                && !file.ancestors().any(|part| skipped.contains(part));
            // An entry does not say which clusters it is for, and a file can go to several.
            if !was_read || is_blind || !levels.selects(&entry.rule) || !request.scopes.is_empty() {
                findings.push(entry);
            }
        }
        findings.sort();

        // What a missing renderer leaves unchecked says nothing about the repo, and must go on failing.
        let lacks_renderer = found.skips.iter().any(|skip| skip.is_blind && skip.kind != SkipKind::Limit);
        let seen = if lacks_renderer { &[][..] } else { &found.skips };
        let mut skips = skips::entries(seen, skips::Folders { cwd: &request.cwd, baseline: parent(path) });
        let was_seen = |entry: &skips::Entry| {
            let file = normalize(parent(path), &entry.file);
            !lacks_renderer && request.scopes.is_empty() && named.iter().any(|folder| file.starts_with(folder))
        };
        let unseen: Vec<_> = old.skips.into_iter().filter(|entry| !was_seen(entry) && !skips.contains(entry)).collect();
        skips.extend(unseen);
        skips.sort();
        let mut bytes = Vec::new();
        write_json(&Self { version: VERSION, findings, skips }, &mut bytes)?;
        write::replace(path, &bytes).with_context(|| format!("cannot write {}", relative(&request.cwd, path).display()))
    }

    pub fn read(path: &Path, request: &Request) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let name = relative(&request.cwd, path).display().to_string();
        let text = request
            .host
            .text(path)
            .with_context(|| format!("cannot read the baseline {name}; `--update-baseline` writes it"))?;
        if let Some(line) = conflict_line(&text) {
            anyhow::bail!("{name}:{line}: a merge conflict is unresolved; `--update-baseline` writes the file anew");
        }
        let located = |error: serde_json::Error| {
            anyhow::anyhow!("{name}:{}:{}: this is not a baseline: {error}", error.line(), error.column())
        };
        let Header { version } = serde_json::from_str(&text).map_err(located)?;
        ensure!(
            version == VERSION,
            "{name} is a baseline of version {version}, and this release reads {VERSION}; upgrade kubectl-karp"
        );
        serde_json::from_str(&text).map_err(located)
    }

    /// Takes out the skips that it holds. Returns how many.
    pub fn accept(&self, skips: &mut Vec<Skip>, cwd: &Path, path: &Path) -> usize {
        skips::hide(&self.skips, skips, skips::Folders { cwd, baseline: parent(path) })
    }

    /// Takes out the findings that it holds, each entry once, unless one has grown more severe. Returns how many.
    pub fn hide(&self, findings: &mut Vec<Finding>, sources: &Sources, path: &Path) -> usize {
        let mut left = FxHashMap::<&str, Vec<Severity>>::default();
        for entry in &self.findings {
            left.entry(&entry.fingerprint).or_default().push(entry.severity);
        }
        let before = findings.len();
        let uses = sources.uses();
        findings.retain(|finding| {
            // An entry may have been recorded at the template line that takes the value.
            let mut places = std::iter::once(&finding.span).chain(uses.get(&finding.span).into_iter().flatten());
            !places.any(|&span| {
                let entry = Entry::new(&Finding { span, ..finding.clone() }, sources, path);
                let Some(accepted) = left.get_mut(entry.fingerprint.as_str()) else { return false };
                let position = accepted.iter().position(|&severity| severity >= finding.severity);
                position.map(|position| accepted.swap_remove(position)).is_some()
            })
        });
        before - findings.len()
    }
}

fn conflict_line(text: &str) -> Option<usize> {
    text.lines().position(|line| line.starts_with("<<<<<<< ")).map(|index| index + 1)
}
