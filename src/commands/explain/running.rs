//! The nodes of a running cluster, and its overview: the pools, the pods that wait, and what keeps nodes that could go.

use std::collections::BTreeMap;

use serde::Serialize;

use super::workloads::WorkloadView;
use crate::base::text;
use crate::commands::wording;
use crate::facts::catalog::header;
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::model::running::{Amounts, POOL_LABEL, Part, Running};
use crate::report::Terminal;
use crate::simulate::running::{Host, Next, Outlook, Reason, State, Stays};
use crate::yaml::Text;

const MOST_ROWS: usize = 6;
const BAR_WIDTH: usize = 10;
const HOURS_A_MONTH: f64 = 730.0;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeView {
    pub name: Text,
    node_claim: Option<Text>,
    node_pool: Option<Text>,
    instance_type: Option<Text>,
    capacity_type: Option<Text>,
    usd_per_hour: Option<f64>,
    requested: BTreeMap<Text, String>,
    allocatable: BTreeMap<Text, String>,
    next: Next,
    stays: Vec<Reason<Stays>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    scope: String,
}

impl NodeView {
    pub fn new(state: &State, outlook: Outlook, scope: &str) -> Self {
        let host = &state.hosts[outlook.host];
        let label = |key| host.metadata.label(key).map(Text::from);
        let shown = |amounts: &Amounts| {
            let each = amounts.0.iter().filter(|(_, amount)| **amount > Quantity::ZERO);
            each.map(|(name, amount)| (name.clone(), Resource::named(name).show(*amount))).collect()
        };
        Self {
            name: host.node.map(|node| node.metadata.name.clone()).unwrap_or_default(),
            node_claim: host.claim.map(|claim| claim.metadata.name.clone()),
            node_pool: label(POOL_LABEL),
            instance_type: label(header::NAME),
            capacity_type: label(header::CAPACITY_TYPE),
            usd_per_hour: state.price_of(host),
            requested: shown(&host.requested),
            allocatable: shown(&host.allocatable),
            next: outlook.next,
            stays: outlook.stays,
            remark: outlook.remark,
            scope: scope.to_owned(),
        }
    }

    pub fn page(&self, terminal: Terminal) -> String {
        let facts =
            [&self.node_pool, &self.instance_type, &self.capacity_type].into_iter().flatten().map(Text::to_string);
        let facts: Vec<_> = facts.chain(self.usd_per_hour.map(|price| format!("{price:.3} USD an hour"))).collect();
        let share = |name: &str| {
            Some(format!(
                "{name} {} of {}",
                self.requested.get(name).map_or("0", String::as_str),
                self.allocatable.get(name)?
            ))
        };
        let shares: Vec<_> = ["cpu", "memory", "pods"].into_iter().filter_map(share).collect();
        let remark = self.remark.as_ref().map(|remark| format!(": {remark}")).unwrap_or_default();
        let mut lines = vec![
            ("Is", facts.join(", ")),
            ("Requested", shares.join(", ")),
            ("Next", format!("{}{remark}", id_of(&self.next))),
        ];
        lines.extend(self.stays.iter().map(|reason| ("Because", reason.message.clone())));
        let line = |(label, text): (&str, String)| {
            format!("  {}{}\n", terminal.dim(format!("{label:12}")), terminal.wrap(&text, 14, 14))
        };
        format!(
            "{}\n{}",
            terminal.bold(text::printable(&format!("Node/{}", self.name))),
            lines.into_iter().map(line).collect::<String>()
        )
    }
}

/// A kind as the JSON spells it.
pub fn id_of(kind: &impl Serialize) -> String {
    serde_json::to_value(kind).ok().and_then(|id| id.as_str().map(str::to_owned)).unwrap_or_default()
}

/// A row for each pool, under no headings.
pub fn pool_rows(state: &State, scope: &str) -> Vec<Vec<String>> {
    let mut hosts = vec![Vec::new(); state.usage.len()];
    for host in state.hosts.iter().filter(|host| host.node.is_some()) {
        if let Some(pool) = host.pool {
            hosts[pool].push(host);
        }
    }
    let row = |(position, hosts): (usize, &Vec<&Host>)| {
        let pool = state.pool(position);
        let bar = |name: &str| {
            let requested: f64 = hosts.iter().map(|host| host.requested.get(name).as_f64()).sum();
            let all: f64 = hosts.iter().map(|host| host.allocatable.get(name).as_f64()).sum();
            if all == 0.0 || state.running.unread.contains(&Part::Pods) { "-".to_owned() } else { bar(requested / all) }
        };
        let limits = pool.limits().iter().filter_map(|(name, limit)| {
            let resource = Resource::named(name.value);
            Some(format!(
                "{} {} of {}",
                name.value,
                resource.show(state.usage[position].get(name.value)),
                resource.show(limit.value()?)
            ))
        });
        let limits: Vec<_> = limits.collect();
        let price: Option<f64> = hosts.iter().map(|host| state.price_of(host)).sum();
        vec![
            if scope.is_empty() {
                pool.object.id.name.to_string()
            } else {
                format!("{} in {scope}", pool.object.id.name)
            },
            if state.unready(position).is_some() {
                "no"
            } else if state.is_ready(position) {
                "yes"
            } else {
                "?"
            }
            .to_owned(),
            if state.running.unread.contains(&Part::Nodes) { "?".to_owned() } else { hosts.len().to_string() },
            bar("cpu"),
            bar("memory"),
            wording::dollars(price.map(|price| price * HOURS_A_MONTH)),
            if limits.is_empty() { "none".to_owned() } else { limits.join(", ") },
        ]
    };
    let mut rows: Vec<_> = hosts.iter().enumerate().map(row).collect();
    rows.sort();
    rows
}

fn bar(share: f64) -> String {
    let filled = ((share * BAR_WIDTH as f64).round() as usize).min(BAR_WIDTH);
    format!("{}{} {:3.0}%", "█".repeat(filled), "░".repeat(BAR_WIDTH - filled), share * 100.0)
}

/// What a dump does not have, and so is taken to have no objects of.
pub fn absent_kinds(running: &Running) -> Option<String> {
    let kinds = [
        ("Node", running.nodes.is_empty()),
        ("NodeClaim", running.claims.is_empty()),
        ("Pod", running.pods.is_empty()),
        ("PodDisruptionBudget", running.budgets.is_empty()),
        ("PersistentVolumeClaim", running.volume_claims.is_empty()),
    ];
    let absent: Vec<_> = kinds.into_iter().filter(|(_, is_absent)| *is_absent).map(|(kind, _)| kind).collect();
    (!absent.is_empty())
        .then(|| format!("The dump has no {}, so the cluster is taken to have none.", text::list(absent, "or")))
}

pub fn overview<'v>(
    pools: &[Vec<String>],
    workloads: impl Iterator<Item = &'v WorkloadView>,
    nodes: &[NodeView],
    terminal: Terminal,
) -> String {
    let headings =
        ["Pool", "Ready", "Nodes", "CPU requested", "Memory requested", "USD a month", "Limits"].map(String::from);
    let mut page: String =
        wording::table(&[&[headings.to_vec()], pools].concat()).iter().map(|line| format!("{line}\n")).collect();
    let mut section = |title: String, lines: Vec<String>| {
        if !lines.is_empty() {
            page += &format!("\n{}\n", terminal.bold(title));
            let more = lines
                .len()
                .checked_sub(MOST_ROWS)
                .filter(|more| *more > 0)
                .map(|more| format!("and {more} more, which `-o json` lists"));
            page.extend(
                lines.into_iter().take(MOST_ROWS).chain(more).map(|line| format!("  {}\n", terminal.wrap(&line, 2, 4))),
            );
        }
    };
    let (count, lines) = waiting(workloads);
    section(format!("Pending: {}", text::count(count, "pod")), lines);
    let going = |next| nodes.iter().filter(|node| node.next == next).count();
    let fates = [
        (Next::Delete, "can be deleted"),
        (Next::Replace, "can be replaced"),
        (Next::Stay, "stay"),
        (Next::Unknown, "unknown"),
    ];
    let fates: Vec<_> = fates
        .into_iter()
        .filter(|(next, _)| going(*next) > 0)
        .map(|(next, words)| format!("{} {words}", going(next)))
        .collect();
    section(format!("Nodes: {}", nodes.len()), Vec::from_iter((!fates.is_empty()).then(|| fates.join(", "))));
    section("What keeps nodes that could go".into(), keepers(nodes));
    page
}

/// How many pods wait, and a line for those of each cause, the most first.
fn waiting<'v>(workloads: impl Iterator<Item = &'v WorkloadView>) -> (usize, Vec<String>) {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (workload, cause) in workloads.filter_map(|workload| Some((workload, workload.cause.as_ref()?))) {
        let shared =
            cause.object.as_ref().filter(|object| !["Pod", "Node", "NodeClaim"].contains(&object.kind.as_str()));
        groups.entry((cause.kind, shared)).or_default().push((workload, cause));
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let line = |group: &Vec<(&WorkloadView, &Reason<_>)>| {
        let (first, cause) = group[0];
        let others = if group.len() > 1 { format!(" and {} more", group.len() - 1) } else { String::new() };
        format!(
            "{}: {}/{}{others}: {}",
            id_of(&cause.kind),
            first.namespace.as_deref().unwrap_or_default(),
            first.name,
            cause.message
        )
    };
    (groups.iter().map(Vec::len).sum(), groups.iter().map(line).collect())
}

/// Each thing that holds nodes whose pods have somewhere cheaper to go, the dearest first.
fn keepers(nodes: &[NodeView]) -> Vec<String> {
    let is_needed = |reason: &Reason<Stays>| {
        matches!(reason.kind, Stays::NowhereToGo | Stays::NoCheaperType | Stays::NotInitialized)
    };
    let mut held = BTreeMap::<_, (Vec<Option<f64>>, &str)>::new();
    for node in nodes.iter().filter(|node| !node.stays.iter().any(is_needed)) {
        for reason in node.stays.iter().filter(|reason| reason.kind != Stays::TooRecent) {
            held.entry((reason.kind, &reason.object))
                .or_insert((Vec::new(), &reason.message))
                .0
                .push(node.usd_per_hour);
        }
    }
    let mut held: Vec<_> = held.into_values().collect();
    let known = |prices: &[Option<f64>]| prices.iter().flatten().sum::<f64>();
    held.sort_by(|a, b| known(&b.0).total_cmp(&known(&a.0)).then(b.0.len().cmp(&a.0.len())));
    let line = |(prices, message): (Vec<Option<f64>>, &str)| {
        let price = prices.iter().copied().sum::<Option<f64>>();
        let price = price.map(|price| format!(", {} USD a month", wording::dollars(Some(price * HOURS_A_MONTH))));
        format!("{}{}: {message}", text::count(prices.len(), "node"), price.unwrap_or_default())
    };
    held.into_iter().map(line).collect()
}
