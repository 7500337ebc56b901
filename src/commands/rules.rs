//! The list of rules, and finding one by its name.

use crate::base::suggest;
use crate::check::names_of;
use crate::diagnostic::rule::Rule;

/// The rule with this id, or the rules of this category.
pub fn rules_named(pattern: &str, among: &[&'static Rule]) -> anyhow::Result<Vec<&'static Rule>> {
    let named: Vec<_> = among.iter().copied().filter(|rule| rule.is_named_by(pattern)).collect();
    if !named.is_empty() {
        return Ok(named);
    }
    let same_name = names_of(among).into_iter().find(|id| id.rsplit('/').next() == pattern.rsplit('/').next());
    match suggest::nearest(pattern, names_of(among)).or(same_name) {
        Some(meant) => anyhow::bail!("unknown rule or category `{pattern}`; did you mean `{meant}`?"),
        None => anyhow::bail!("unknown rule or category `{pattern}`; run `kubectl karp rules` to list them"),
    }
}
