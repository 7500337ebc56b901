//! Evaluates the blocks that apply pools again, each time with one branch taken that the repo does not take.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::source::Span;
use crate::k8s::object::Object;
use crate::load::discover::WhatIf;
use crate::load::eval::hcl::module::Block;
use crate::load::eval::hcl::{Branch, Context};
use crate::yaml::Node;

/// How often the blocks of one module are evaluated again, and for how many instances each.
const MAX_TRIALS: usize = 256;
pub const MAX_INSTANCES: usize = 8;

/// A resource or a call of a module that applies pools or classes.
pub struct Subject<'a> {
    block: Arc<Block>,
    /// The top of its module, with the block switched on.
    top: Context<'a>,
    /// The keys and values of what it applies.
    known: FxHashSet<Span>,
}

impl<'a> Subject<'a> {
    pub fn new<'o>(block: &Arc<Block>, instance: &Context<'a>, pools: impl Iterator<Item = &'o Object>) -> Self {
        let known = pools.flat_map(|object| written_in(&object.root)).collect();
        Self { block: block.clone(), top: instance.top(), known }
    }
}

/// `apply` gives the pools and classes of a block at the top of a module.
pub fn run(subjects: &[Subject], apply: impl Fn(&Arc<Block>, &Context) -> Vec<Object>) -> Vec<(Branch, WhatIf)> {
    let mut found = Vec::new();
    for subject in subjects {
        let untaken = subject.top.branches().into_iter().filter(|(_, is_taken)| !is_taken).map(|(branch, _)| branch);
        let worth_trying = untaken.filter(|branch| may_add_text(subject.top.run.sources().text(branch.body)));
        for branch in worth_trying.take(MAX_TRIALS / subjects.len()) {
            for object in apply(&subject.block, &subject.top.taking(branch)) {
                // Only what the branch brings in can be at fault there.
                let mut within = written_in(&object.root);
                within.retain(|span| !subject.known.contains(span));
                if !within.is_empty() {
                    within.push(branch.body);
                    found.push((branch, WhatIf { object, within, switch: Some(branch.condition) }));
                }
            }
        }
    }
    found
}

fn may_add_text(body: &str) -> bool {
    !["", "\"\"", "null", "[]", "{}", "true", "false", "0", "1"].contains(&body.trim())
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
