//! The findings that a change brings, told from those that were there before it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::finding::Finding;
use crate::load::project::Project;

/// Drops each of `findings` that one of `earlier` matches, wherever its file has moved, and that is no graver.
/// One that has spread to further clusters stays, and names only those.
pub fn keep_new(findings: &mut Vec<Finding>, project: &Project, earlier: &[Finding], base: &Project) {
    let mut old = FxHashMap::<u64, Vec<&Finding>>::default();
    for finding in earlier {
        old.entry(finding.fingerprint(&base.sources, "")).or_default().push(finding);
    }
    let scopes = base.scopes.iter().map(|admitted| &admitted.scope);
    let clusters: FxHashSet<_> = scopes.filter(|scope| scope.is_cluster).map(|scope| &scope.name).collect();
    findings.retain_mut(|finding| {
        let Some(alike) = old.get_mut(&finding.fingerprint(&project.sources, "")) else { return true };
        let file = &project.sources.file(finding.span.file).name;
        let as_grave = alike.iter().enumerate().filter(|(_, old)| old.severity >= finding.severity);
        let nearest = as_grave.min_by_key(|(_, old)| base.sources.file(old.span.file).name != *file);
        let Some((position, _)) = nearest else { return true };
        let was = alike.swap_remove(position);
        finding.scopes.retain(|scope| clusters.contains(scope) && !was.scopes.contains(scope));
        !finding.scopes.is_empty() && !was.scopes.is_empty()
    });
}
