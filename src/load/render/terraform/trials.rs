//! Evaluates the blocks that apply pools again, each time with one branch taken that the repo does not take.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::source::Span;
use crate::k8s::object::Object;
use crate::load::discover::{Premise, WhatIf};
use crate::load::eval::hcl::module::Block;
use crate::load::eval::hcl::{Branch, Context};
use crate::load::render::Repo;
use crate::load::render::helm::Release;
use crate::yaml::Node;

/// How often the blocks of one module are evaluated again, and for how many instances each.
const MAX_TRIALS: usize = 256;
pub const MAX_INSTANCES: usize = 8;

/// How many releases one root module has rendered again. Each is a run of Helm.
const MAX_RENDERINGS: usize = 8;

/// What a block applies.
pub enum Outcome {
    /// A pool or a class.
    Object(Object),
    /// A release of one of the repo's charts of pools.
    Release(Box<Release>),
}

impl Outcome {
    fn tree(&self) -> &Node {
        match self {
            Self::Object(object) => &object.root,
            Self::Release(release) => &release.install.values.tree,
        }
    }
}

/// A resource or a call of a module that applies pools or classes.
pub struct Subject<'a> {
    block: Arc<Block>,
    /// The top of its module, with the block switched on.
    top: Context<'a>,
    /// The keys and values of what it applies, and then also those that a trial has brought in.
    known: FxHashSet<Span>,
}

impl<'a> Subject<'a> {
    pub fn new(block: &Arc<Block>, instance: &Context<'a>, outcomes: &[Outcome]) -> Self {
        let known = outcomes.iter().flat_map(|outcome| written_in(outcome.tree())).collect();
        Self { block: block.clone(), top: instance.top(), known }
    }

    /// `None` if the branch brings nothing in.
    fn trial(&mut self, branch: Branch, outcome: Outcome) -> Option<Trial> {
        let mut within = written_in(outcome.tree());
        within.retain(|span| self.known.insert(*span));
        if within.is_empty() {
            return None;
        }
        within.push(branch.body);
        Some(Trial { branch, outcome, within })
    }
}

pub struct Trial {
    pub branch: Branch,
    outcome: Outcome,
    /// What the branch brings in. Only that can be at fault there.
    within: Vec<Span>,
}

/// `apply` evaluates a block at the top of a module.
pub fn run(subjects: Vec<Subject>, apply: impl Fn(&Arc<Block>, &Context) -> Vec<Outcome>) -> Vec<Trial> {
    let mut trials = Vec::new();
    let most = MAX_TRIALS.checked_div(subjects.len()).unwrap_or(0);
    for mut subject in subjects {
        let mut tried = FxHashSet::default();
        let mut pending = VecDeque::from([subject.top.clone()]);
        // A trial may meet more branches, and those are tried with its own taken.
        while let Some(around) = pending.pop_front() {
            for branch in worth_trying(&around) {
                if tried.len() >= most || !tried.insert(branch) {
                    continue;
                }
                let top = around.taking(branch);
                let outcomes = apply(&subject.block, &top).into_iter();
                trials.extend(outcomes.filter_map(|outcome| subject.trial(branch, outcome)));
                pending.push_back(top);
            }
        }
    }
    trials
}

pub fn what_ifs(trials: impl Iterator<Item = Trial>, repo: &Repo) -> Vec<WhatIf> {
    let (mut what_ifs, mut renderings) = (Vec::new(), 0);
    for Trial { branch, outcome, within } in trials {
        let objects = match outcome {
            Outcome::Object(object) => vec![object],
            Outcome::Release(_) if renderings == MAX_RENDERINGS => continue,
            Outcome::Release(release) => {
                renderings += 1;
                release.build(repo).content.objects
            }
        };
        let premise = Premise::Switch(branch.condition);
        let pools = objects.into_iter().filter(|object| object.kind.provisions_nodes());
        what_ifs.extend(pools.map(|object| WhatIf { object, within: within.clone(), premise }));
    }
    what_ifs
}

/// The branches that were met and not taken, but for those that hold nothing.
fn worth_trying(top: &Context) -> impl Iterator<Item = Branch> {
    const BLANK: [&str; 9] = ["", "\"\"", "null", "[]", "{}", "true", "false", "0", "1"];
    top.untaken_branches().filter(|branch| !BLANK.contains(&top.run.sources().text(branch.body).trim()))
}

/// The keys that are surely there, and the scalars that are known and not blank.
fn written_in(root: &Node) -> Vec<Span> {
    let (mut spans, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        spans.extend(node.entries().map(|entry| entry.key_span));
        spans.extend(node.scalar_text().filter(|text| !text.is_empty()).map(|_| node.span));
        pending.extend(node.children());
    }
    spans
}
