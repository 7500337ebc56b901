//! The condition by which a module leaves Karpenter off.

use crate::load::eval::hcl::{Branch, Context};
use crate::load::guess::names;

/// The top of the module as it would be with the condition that leaves off most of Karpenter's blocks turned around.
pub fn turn_on<'a>(top: &Context<'a>) -> Option<Context<'a>> {
    let (module, sources) = (top.module(), top.run.sources());
    let blocks = module.blocks("resource").chain(module.blocks("module"));
    let off: Vec<_> = blocks
        .filter(|block| names::is_for_karpenter(sources.text(block.span)) && top.instances(block).is_empty())
        .collect();
    let is_switch = |branch: &Branch| {
        let gives_instance = sources.text(branch.body).trim() == "1";
        let is_in_block = off.iter().any(|block| block.span.contains(branch.condition));
        gives_instance && is_in_block && names::is_for_karpenter(sources.text(branch.condition))
    };
    let switches: Vec<_> = top.untaken_branches().filter(is_switch).collect();
    let uses = |switch: &&Branch| {
        switches.iter().filter(|other| sources.text(other.condition) == sources.text(switch.condition)).count()
    };
    Some(top.taking(*switches.iter().max_by_key(uses)?))
}
