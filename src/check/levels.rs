//! Which findings a team wants to hear of, and how loudly: the selection on the command line, and the config's levels.

use crate::config::{self, Config};
use crate::diagnostic::finding::Finding;
use crate::load::project::Project;

pub struct Levels<'a> {
    pub config: &'a Config,
    /// Rule ids or categories. With none, every rule is selected.
    pub select: &'a [String],
    pub ignore: &'a [String],
}

impl<'a> Levels<'a> {
    pub fn of(config: &'a Config) -> Self {
        Self { config, select: &[], ignore: &[] }
    }

    /// Gives the finding the level that the config sets. False when its rule is off or not selected.
    pub fn set_level(&self, finding: &mut Finding, project: &Project) -> bool {
        let rule = finding.rule;
        let level = self.levels_for(finding, project).into_iter().find_map(|levels| {
            [rule.id, rule.category()].iter().find_map(|name| levels.iter().find(|(listed, _)| listed == name))
        });
        match level {
            Some((_, None)) => return false,
            Some((_, Some(severity))) => finding.severity = *severity,
            None => {}
        }
        self.selects(rule.id)
    }

    /// A rule's id is more specific than its category, so `--select` of one wins over `--ignore` of the other.
    pub fn selects(&self, id: &str) -> bool {
        let has = |names: &[String], name: &str| names.iter().any(|listed| listed == name);
        let category = id.split('/').next().unwrap_or(id);
        if has(self.ignore, id) || has(self.select, id) {
            return !has(self.ignore, id);
        }
        !has(self.ignore, category) && (self.select.is_empty() || has(self.select, category))
    }

    /// The tables of levels that apply, the strongest first: the scope's, those for the path, and the top level's.
    fn levels_for(&self, finding: &Finding, project: &Project) -> Vec<&config::Levels> {
        let declared = finding.occurrence.scope.and_then(|position| project.scopes[position].scope.declared);
        let path = project.sources.file(finding.span.file).path.as_deref();
        let of_scope = declared.and_then(|position| self.config.scopes.get(position)).into_iter();
        let of_path = self.config.overrides.iter().rev().filter(|entry| match &entry.paths {
            Some(paths) => path.is_some_and(|path| paths.matches(path)),
            None => true,
        });
        of_scope.map(|declared| &declared.rules).chain(of_path.map(|entry| &entry.rules)).collect()
    }
}
