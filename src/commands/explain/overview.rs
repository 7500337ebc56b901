//! The tables that `explain` opens with. Clusters that are alike share a row.

use std::collections::{BTreeMap, BTreeSet};

use super::Explanation;
use crate::base::text;
use crate::commands::wording;
use crate::report::Terminal;
use crate::simulate::pack::{ASSUMPTIONS, Figures};

/// How many of the workloads that no pool can host are named.
const MOST_HOMELESS: usize = 10;

impl Explanation {
    pub(super) fn overview(&self, terminal: Terminal) -> String {
        let of_pools = self.node_pools.iter().map(|pool| pool.scope.as_str());
        let all: BTreeSet<_> = of_pools.chain(self.instance_groups.iter().map(|group| group.scope.as_str())).collect();
        let mut parts = vec![self.pool_table(&all), self.group_table(&all)];
        let mut sentences = Vec::new();
        if self.is_live {
            sentences.push(format!("Waiting for a node: {}.", text::count(self.workloads.len(), "pod")));
        } else {
            sentences.extend(self.homeless(&all));
            sentences.extend(self.total());
        }
        parts.push(sentences.iter().map(|sentence| terminal.wrap(sentence, 0, 2)).collect());
        parts.retain(|lines| !lines.is_empty());
        let parts: Vec<_> = parts.iter().map(|lines| lines.join("\n") + "\n").collect();
        parts.join("\n")
    }

    fn pool_table(&self, all: &BTreeSet<&str>) -> Vec<String> {
        let rows = self.node_pools.iter().map(|scoped| {
            let pool = &scoped.view;
            let types = if pool.catalog.is_some() { pool.instance_types.len().to_string() } else { "?".into() };
            let figure = |show: fn(Figures) -> String| pool.forecast.map_or("?".into(), show);
            let mut row = vec![pool.name.clone(), types];
            if !self.is_live {
                row.extend([
                    pool.workloads.to_string(),
                    figure(|figures| wording::nodes(&figures)),
                    figure(|figures| wording::dollars(figures.usd_per_month())),
                    figure(|figures| figures.pending_pods.to_string()),
                ]);
            }
            (row, scoped.scope.as_str())
        });
        let headings = ["Pool", "Types", "Workloads", "Nodes", "USD a month", "Pending"];
        shared_rows(&headings[..if self.is_live { 2 } else { headings.len() }], rows, all)
    }

    fn group_table(&self, all: &BTreeSet<&str>) -> Vec<String> {
        let rows = self.instance_groups.iter().map(|scoped| {
            let row = std::iter::once(&scoped.view.name).chain(&scoped.view.brief).cloned().collect();
            (row, scoped.scope.as_str())
        });
        shared_rows(&["InstanceGroup", "Type", "Image"], rows, all)
    }

    fn homeless(&self, all: &BTreeSet<&str>) -> Vec<String> {
        let mut clusters_of = BTreeMap::<_, BTreeSet<_>>::new();
        for scoped in self.workloads.iter().filter(|scoped| scoped.view.node_pools.is_empty()) {
            clusters_of.entry((&scoped.view.kind, &scoped.view.name)).or_default().insert(scoped.scope.as_str());
        }
        let mut sentences = Vec::new();
        for ((kind, name), clusters) in clusters_of.iter().take(MOST_HOMELESS) {
            let place = if all.len() > 1 { format!(" in {}", wording::clusters(clusters, all)) } else { String::new() };
            sentences.push(format!("No pool can host {kind}/{name}{place}."));
        }
        if clusters_of.len() > MOST_HOMELESS {
            sentences.push(format!(
                "Nor can any host {}.",
                text::count(clusters_of.len() - MOST_HOMELESS, "other workload")
            ));
        }
        sentences
    }

    fn total(&self) -> Option<String> {
        let known: Vec<_> = self.node_pools.iter().filter_map(|pool| pool.view.forecast).collect();
        let nodes: u64 = known.iter().map(|figures| figures.nodes).sum();
        let charts: usize = self.coverage.iter().map(|coverage| coverage.charts_not_rendered).sum();
        if charts > 0 {
            let seen = text::count(self.coverage.iter().map(|coverage| coverage.workloads).sum(), "workload");
            return Some(format!(
                "There is no total: the figures cover {seen}, and not {} from outside the repo. Add `--remote-charts`.",
                text::count(charts, "chart")
            ));
        }
        if nodes == 0 {
            return None;
        }
        let about = if known.iter().any(|figures| figures.is_upper_bound) { "at most" } else { "about" };
        let price = match known.iter().map(Figures::usd_per_month).sum() {
            None => ", not all of which have a known price".to_owned(),
            price => format!(", for {about} {} USD a month", wording::dollars(price)),
        };
        let among = if known.len() < self.node_pools.len() { "In the pools that have a forecast" } else { "In all" };
        Some(format!("{among}: {}{price}. The forecast assumes {ASSUMPTIONS}.", wording::count(nodes, "node")))
    }
}

/// A table of rows that each belong to a cluster.
fn shared_rows<'e>(
    headings: &[&str],
    rows: impl Iterator<Item = (Vec<String>, &'e str)>,
    all: &BTreeSet<&'e str>,
) -> Vec<String> {
    let mut clusters_of = BTreeMap::<_, BTreeSet<_>>::new();
    for (row, cluster) in rows {
        clusters_of.entry(row).or_default().insert(cluster);
    }
    if clusters_of.is_empty() {
        return Vec::new();
    }
    let is_fleet = all.len() > 1;
    let mut table =
        vec![headings.iter().chain(is_fleet.then_some(&"In each of")).map(|heading| heading.to_string()).collect()];
    for (mut row, clusters) in clusters_of {
        row.extend(is_fleet.then(|| wording::clusters(&clusters, all)));
        table.push(row);
    }
    wording::table(&table)
}
