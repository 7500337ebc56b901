//! The EKS add-ons that a module configures. Rules read each as a release of its chart.

use crate::base::source::Spanned;
use crate::load::eval::hcl::module::Block;
use crate::load::eval::hcl::{Context, Value};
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
    let argument = |name| context.argument(block, name);
    let mut built = Built::default();
    if let Some((name, configuration)) = argument("addon_name").zip(argument(CONFIGURATION)) {
        built
            .content
            .releases
            .extend(name.as_str().and_then(|value| release(Spanned { value, span: name.span }, &configuration)));
    }
    for addons in MODULE_ARGUMENTS.into_iter().filter_map(argument) {
        for (name, addon) in addons.entries().into_iter().flat_map(|entries| &entries.known) {
            let name = Spanned { value: name.as_str(), span: addon.key_span };
            built.content.releases.extend(addon.value.get(CONFIGURATION).and_then(|text| release(name, text)));
        }
    }
    built
}

fn release(name: Spanned<&str>, configuration: &Value) -> Option<ChartRelease> {
    let mut documents = configuration.as_traced()?.documents(configuration.span, Placeholders::Unknown);
    Some(ChartRelease::of_eks_addon(name, documents.pop()?.root.filter(Node::is_map)?))
}
