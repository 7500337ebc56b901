//! An explanation for a terminal.

use std::collections::BTreeSet;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::groups::GroupView;
use super::pools::{PoolView, Range, TypeView};
use super::running;
use super::workloads::WorkloadView;
use super::{Explanation, Scoped};
use crate::base::text;
use crate::commands::wording;
use crate::k8s::quantity::Quantity;
use crate::report::Terminal;
use crate::simulate::launch::Resource;
use crate::simulate::pack::Figures;

/// The width of a line where the output is not a terminal.
const WIDTH: usize = 100;
/// The column at which the values of labelled lines start.
const MARGIN: usize = 12;

/// So few objects fit a screen with their details.
const FEW_OBJECTS: usize = 6;

/// The details of one object.
struct Page {
    terminal: Terminal,
    out: Vec<u8>,
}

/// An object's title, file and body.
type Told<'e> = (String, &'e str, Vec<u8>);

/// An object that is the same in several clusters is told once.
#[derive(Default)]
struct Details<'e> {
    /// For each, its place in the order and its clusters.
    told: FxHashMap<Told<'e>, (usize, BTreeSet<&'e str>)>,
}

impl<'e> Details<'e> {
    fn add<T>(
        &mut self,
        title: String,
        of: &'e Scoped<T>,
        terminal: Terminal,
        body: fn(&mut Page, &T) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut page = Page { terminal, out: Vec::new() };
        body(&mut page, &of.view)?;
        let next = self.told.len();
        let (_, scopes) = self.told.entry((title, &of.file, page.out)).or_insert((next, BTreeSet::new()));
        scopes.insert(&of.scope);
        Ok(())
    }
}

impl Explanation {
    pub fn write_human(&self, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
        if self.is_empty() {
            let place = if self.is_live { "the cluster has" } else { "the inputs hold" };
            return writeln!(out, "Nothing to explain: {place} no pool or InstanceGroup.");
        }
        let terminal = Terminal { width: terminal.width.or(Some(WIDTH)), ..terminal };
        let mut parts = Vec::new();
        let nodes = self.nodes.as_deref().unwrap_or_default();
        let is_running = !self.pool_rows.is_empty();
        if self.selection.is_some() {
            parts.extend(nodes.iter().map(|node| node.page(terminal)));
        } else if is_running {
            parts.push(running::overview(&self.pool_rows, self.workloads.iter().map(|it| &it.view), nodes, terminal));
        }
        if self.selection.is_none() && (!is_running || !self.instance_groups.is_empty()) {
            parts.push(self.overview(terminal));
        }
        parts.extend(self.caveat.iter().map(|caveat| terminal.wrap(caveat, 0, 0) + "\n"));
        if let Some(savings) = &self.savings {
            parts.push(super::savings::human(savings, terminal));
        }
        let objects = self.node_pools.len() + self.instance_groups.len() + self.workloads.len();
        let shows_all = self.savings.is_none() && (self.selection.is_some() || objects <= FEW_OBJECTS && !is_running);
        let mut details = Details::default();
        if shows_all {
            for pool in &self.node_pools {
                details.add(format!("{}/{}", pool.view.kind, pool.view.name), pool, terminal, Page::pool)?;
            }
            for group in &self.instance_groups {
                details.add(format!("InstanceGroup/{}", group.view.name), group, terminal, Page::group)?;
            }
        }
        if shows_all {
            for workload in &self.workloads {
                details.add(
                    format!("{}/{}", workload.view.kind, workload.view.name),
                    workload,
                    terminal,
                    Page::workload,
                )?;
            }
        }
        let mut told = Vec::from_iter(details.told);
        told.sort_by_key(|(_, (position, _))| *position);
        for ((title, file, body), (_, scopes)) in told {
            let title = text::printable(&title);
            let place =
                if scopes.contains("") { file.to_owned() } else { format!("{file} in {}", text::list(scopes, "and")) };
            let place = terminal.wrap(&place, title.chars().count() + 2, 2);
            parts.push(format!(
                "{}  {}\n{}",
                terminal.bold(title),
                terminal.dim(place),
                String::from_utf8_lossy(&body)
            ));
        }
        if !shows_all && self.savings.is_none() {
            parts.push(terminal.wrap("For the details of one, add `--name KIND/NAME`.", 0, 0) + "\n");
        }
        let page = parts.join("\n");
        out.write_all(if self.concealer.knows_secrets() { self.concealer.text(&page) } else { page }.as_bytes())
    }
}

fn dollars(price: f64) -> String {
    format!("${price:.4}")
}

fn span<T: Copy + PartialEq>(range: Range<T>, show: impl Fn(T) -> String) -> String {
    if range.min == range.max { show(range.min) } else { format!("{} to {}", show(range.min), show(range.max)) }
}

fn forecast(figures: Figures) -> String {
    let mut line = wording::count(figures.nodes, "node");
    if figures.spot_nodes > 0 {
        line += &format!(" ({} spot)", figures.spot_nodes);
    }
    if let Some(price) = figures.usd_per_hour {
        let bound = if figures.is_upper_bound { "at most " } else { "" };
        line += &format!(", {bound}{} an hour, ${} a month", dollars(price), wording::dollars(figures.usd_per_month()));
    }
    if figures.pending_pods > 0 {
        line += &format!("; {} left Pending", wording::count(figures.pending_pods, "pod"));
    }
    line
}

/// `cpu 1930m, memory 6.9Gi, …`, without the network devices that few pods ask for.
fn allocatable(instance: &TypeView) -> String {
    let is_common = |resource: &Resource| !resource.name().starts_with("vpc.");
    let amounts = instance.allocatable.iter().filter(|(resource, _)| is_common(resource));
    amounts.map(|(resource, amount)| format!("{resource} {}", resource.show(*amount))).collect::<Vec<_>>().join(", ")
}

impl Page {
    fn line(&mut self, label: &str, value: &str) -> io::Result<()> {
        let label = self.terminal.dim(format!("{label:<0$}", MARGIN - 2));
        writeln!(self.out, "  {label}{}", self.terminal.wrap(value, MARGIN, MARGIN))
    }

    fn group(&mut self, group: &GroupView) -> io::Result<()> {
        for (text, remark) in group.lines() {
            let remark = if remark.is_empty() { remark } else { format!("  {}", self.terminal.dim(remark)) };
            writeln!(self.out, "  {text}{remark}")?;
        }
        Ok(())
    }

    fn pool(&mut self, pool: &PoolView) -> io::Result<()> {
        for step in &pool.funnel {
            writeln!(self.out, "  {:>8}  {}", step.left, self.terminal.wrap(&step.step, MARGIN, MARGIN))?;
        }
        if pool.catalog.is_some() {
            writeln!(self.out)?;
            match pool.instance_types.len() {
                0 => self.line("Types", "none; `kubectl karp lint` says why")?,
                1..=12 => self.line("Types", &pool.instance_types.join(", "))?,
                count => self.line("Types", &format!("{count}; `-o json` lists them"))?,
            }
        }
        let lines = [
            ("Families", Some(pool.families.join(", ")).filter(|families| !families.is_empty())),
            ("vCPUs", pool.vcpus.map(|range| span(range, |vcpus| vcpus.to_string()))),
            ("Memory", pool.memory_mib.map(|range| span(range, |mib| Quantity::mebibytes(mib).rounded_bytes()))),
            ("Pods", pool.pods.map(|range| span(range, |pods| pods.to_string()))),
            ("Price", pool.usd_per_hour.map(|range| span(range, dollars) + " an hour")),
            ("Forecast", pool.forecast.filter(|figures| *figures != Figures::EMPTY).map(forecast)),
        ];
        for (label, value) in lines {
            if let Some(value) = value {
                self.line(label, &value)?;
            }
        }
        self.cheapest(&pool.cheapest)?;
        for caveat in &pool.caveats {
            self.line("Note", caveat)?;
        }
        Ok(())
    }

    fn cheapest(&mut self, instances: &[TypeView]) -> io::Result<()> {
        let width = instances.iter().map(|instance| instance.name.len()).max().unwrap_or_default();
        for (position, instance) in instances.iter().enumerate() {
            let label = match (position, instance.usd_per_hour) {
                (0, Some(_)) => "Cheapest",
                (0, None) => "Smallest",
                _ => "",
            };
            let price = instance.usd_per_hour.map(|price| format!("  {}", dollars(price))).unwrap_or_default();
            self.line(label, &format!("{:width$}{price}  {}", instance.name, allocatable(instance)))?;
        }
        Ok(())
    }

    fn workload(&mut self, workload: &WorkloadView) -> io::Result<()> {
        let requests: Vec<_> =
            workload.requests.iter().map(|(resource, amount)| format!("{resource} {amount}")).collect();
        self.line("Requests", &if requests.is_empty() { "nothing".to_owned() } else { requests.join(", ") })?;
        if let Some(cause) = &workload.cause {
            self.line("Waits", &format!("{}: {}", running::id_of(&cause.kind), cause.message))?;
            cause.object.iter().try_for_each(|object| self.line("Look at", &object.to_string()))?;
        }
        match &workload.node_pools[..] {
            [] if workload.cause.is_some() => {}
            pools if workload.cause.is_some() => self.line("Suits", &text::list(pools, "and"))?,
            [] => self.line("Lands on", "no pool")?,
            [only] => self.line("Lands on", only)?,
            [first, others @ ..] => self.line("Lands on", &format!("{first}, else {}", text::list(others, "or")))?,
        }
        self.cheapest(workload.cheapest.as_slice())?;
        for (position, refused) in workload.refused_by.iter().enumerate() {
            self.line(if position == 0 { "Not on" } else { "" }, &format!("{} {}", refused.node_pool, refused.reason))?;
        }
        Ok(())
    }
}
