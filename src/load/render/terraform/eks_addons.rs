//! The EKS add-ons that a module configures. Rules read each as a release of its chart.

use hcl_edit::structure::Block;

use crate::base::source::Spanned;
use crate::load::eval::hcl::Context;
use crate::load::eval::hcl::module::attribute;
use crate::load::render::Built;
use crate::model::ChartRelease;
use crate::yaml::{Node, Placeholders};

const CONFIGURATION: &str = "configuration_values";

/// The arguments in which the common registry modules take add-ons by name.
const MODULE_ARGUMENTS: [&str; 3] = ["addons", "cluster_addons", "eks_addons"];

/// Whether the text of a block could configure an add-on.
pub fn are_configured_in(text: &str) -> bool {
    text.contains(CONFIGURATION)
}

/// Reads an `aws_eks_addon`, or the call of a module from a registry.
pub fn build(block: &Block, context: &Context) -> Built {
    let argument = |name| attribute(block, name).map(|expression| context.value(expression));
    let mut built = Built::default();
    if let Some((name, configuration)) = argument("addon_name").zip(argument(CONFIGURATION)) {
        built.content.releases.extend(name.spanned_str().and_then(|name| release(name, &configuration, context)));
    }
    for addons in MODULE_ARGUMENTS.into_iter().filter_map(argument) {
        for addon in addons.entries() {
            let name = Spanned { value: addon.key.as_str(), span: addon.key_span };
            built.content.releases.extend(addon.value.get(CONFIGURATION).and_then(|text| release(name, text, context)));
        }
    }
    built
}

fn release(name: Spanned<&str>, configuration: &Node, context: &Context) -> Option<ChartRelease> {
    let mut documents = context.instance.run.traces.documents(configuration, Placeholders::Unknown);
    Some(ChartRelease::of_eks_addon(name, documents.pop()?.root.filter(Node::is_map)?))
}
