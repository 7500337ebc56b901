//! The nodes that may take another pod, kept so that a pod finds the first that suits it without trying them all.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use rustc_hash::FxHashMap;

use super::domains::Masks;
use super::topology::Barriers;

/// A node's place in the order in which Karpenter tries them: launched nodes first, then planned ones by their number of
/// pods. It sorts one list again and again, so a node that has just taken a pod is the first among its new equals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub pods: u32,
    pub among_equals: i64,
    pub node: usize,
}

/// What the nodes on one shelf share. A pod can rule them all out by it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Label {
    pub pool: usize,
    pub domains: Masks,
    pub barriers: Barriers,
}

#[derive(Default)]
pub(super) struct Shelves {
    nodes: Vec<BTreeSet<Rank>>,
    labels: Vec<Label>,
    by_label: FxHashMap<Label, usize>,
    /// The shelves that are not empty.
    in_use: BTreeSet<usize>,
}

/// How far one workload has got through each shelf. A node that has refused one of its pods refuses the next too.
#[derive(Default)]
pub(super) struct Search(FxHashMap<usize, Cursor>);

#[derive(Default)]
struct Cursor {
    refused_through: Option<Rank>,
    /// Nodes that have since come to stand before that.
    behind: BTreeSet<Rank>,
}

impl Search {
    pub fn note_arrival(&mut self, shelf: usize, rank: Rank) {
        if let Some(cursor) = self.0.get_mut(&shelf).filter(|cursor| cursor.refused_through >= Some(rank)) {
            cursor.behind.insert(rank);
        }
    }
}

impl Shelves {
    /// Gives the shelf.
    pub fn put(&mut self, label: Label, rank: Rank) -> usize {
        let shelf = *self.by_label.entry(label).or_insert_with_key(|label| {
            self.nodes.push(BTreeSet::new());
            self.labels.push(label.clone());
            self.labels.len() - 1
        });
        self.nodes[shelf].insert(rank);
        self.in_use.insert(shelf);
        shelf
    }

    pub fn take(&mut self, shelf: usize, rank: Rank) {
        self.nodes[shelf].remove(&rank);
        if self.nodes[shelf].is_empty() {
            self.in_use.remove(&shelf);
        }
    }

    /// The first node that `accepts`, of those whose label `suits`.
    pub fn first(
        &self,
        search: &mut Search,
        suits: impl Fn(&Label) -> bool,
        mut accepts: impl FnMut(usize) -> bool,
    ) -> Option<usize> {
        let mut best: Option<Rank> = None;
        for &shelf in self.in_use.iter().filter(|&&shelf| suits(&self.labels[shelf])) {
            let (nodes, cursor) = (&self.nodes[shelf], search.0.entry(shelf).or_default());
            loop {
                let ahead = || nodes.range((cursor.refused_through.map_or(Unbounded, Excluded), Unbounded)).next();
                let next = cursor.behind.first().or_else(ahead).copied();
                let Some(rank) = next.filter(|rank| best.is_none_or(|best| *rank < best)) else { break };
                if nodes.contains(&rank) && accepts(rank.node) {
                    best = Some(rank);
                } else if cursor.behind.pop_first().is_none() {
                    cursor.refused_through = Some(rank);
                }
            }
        }
        best.map(|rank| rank.node)
    }
}
