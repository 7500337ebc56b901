//! Words that `diff` and `explain` share.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::text;
use crate::simulate::pack::Figures;

/// Some of `all` clusters, in few words. Those that share the first word of their names are given as `prod-*`.
pub fn clusters(some: &BTreeSet<&str>, all: &BTreeSet<&str>) -> String {
    const MOST_NAMED: usize = 3;
    let count = text::count(some.len(), "cluster");
    if some.len() <= MOST_NAMED {
        return text::list(some, "and");
    }
    if some.len() == all.len() {
        return count;
    }
    let mut by_prefix = BTreeMap::<_, Vec<_>>::new();
    for name in all {
        by_prefix.entry(name.split_inclusive(['-', '/']).next().unwrap_or_default()).or_default().push(*name);
    }
    let mut words = Vec::new();
    for (prefix, names) in by_prefix {
        if names.len() > 2 && names.iter().all(|name| some.contains(name)) {
            words.push(format!("{prefix}*"));
        } else {
            words.extend(names.into_iter().filter(|name| some.contains(name)).map(str::to_owned));
        }
    }
    format!("{count} ({})", text::list(words, "and"))
}

/// `4`, or `4 (3 spot)`.
pub fn nodes(figures: &Figures) -> String {
    match figures.spot_nodes {
        0 => figures.nodes.to_string(),
        spot => format!("{} ({spot} spot)", figures.nodes),
    }
}

/// A whole number of dollars, with commas, or `?`.
pub fn dollars(amount: Option<f64>) -> String {
    let Some(amount) = amount else { return "?".into() };
    let mut digits = format!("{:.0}", amount.abs());
    for position in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(position, ',');
    }
    digits
}

pub fn count(number: u64, noun: &str) -> String {
    text::count(number.try_into().unwrap_or(usize::MAX), noun)
}

/// Rows of cells as lines whose columns line up. The last column is not padded.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let mut widths = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = text::printable(cell).chars().count().max(*width);
        }
    }
    let line = |row: &Vec<String>| {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{:width$}", text::printable(cell))).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_and_money_are_brief() {
        let all = BTreeSet::from(["dev-a", "dev-b", "dev-c", "prod-a", "prod-b", "prod-c"]);
        assert_eq!(
            clusters(&BTreeSet::from(["dev-a", "dev-b", "dev-c", "prod-b"]), &all),
            "4 clusters (dev-* and prod-b)"
        );
        assert_eq!([999.4, 1_000.0, 1_234_567.8].map(|amount| dollars(Some(amount))), ["999", "1,000", "1,234,568"]);
    }
}
