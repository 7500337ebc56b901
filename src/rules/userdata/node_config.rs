//! A NodeConfig, whether it is all of userData or one part.

use std::ops::Range;

use super::{UserData, fields, overrides};
use crate::diagnostic::rule::{Severity, rules};
use crate::model::userdata::node_config::{API_VERSION, DOCUMENT, KIND};
use crate::yaml::{Node, ProblemKind};

rules! {
    /// A NodeConfig is not YAML, or lacks its exact `apiVersion` and `kind`.
    ///
    /// nodeadm then fails and the node never joins. One that is all of userData and does not parse is taken for a
    /// shell script instead, so the node joins without its settings.
    NODE_CONFIG = "userdata/node-config", Error, Runtime, nature: KeepsNodesOut,
    bad: "# EC2NodeClass spec\nuserData: |\n  apiVersion: node.eks.aws/v1\n  kind: NodeConfig\n  spec: {kubelet: {config: {registryBurst: 20}}}\n",
    good: "# EC2NodeClass spec\nuserData: |\n  apiVersion: node.eks.aws/v1alpha1\n  kind: NodeConfig\n  spec: {kubelet: {config: {registryBurst: 20}}}\n";
}

pub(super) fn check(data: &mut UserData, range: Range<usize>) {
    let outcome = if range == data.whole() { "it has no effect" } else { "the node never joins" };
    let start = data.first_line(range.clone());
    let mut documents = data.source.parse(range.clone()).into_iter();
    let Some(first) = documents.next() else {
        data.unrendered = crate::model::userdata::text::has_template_lines(&data.text()[range]);
        if !data.unrendered {
            data.add(
                NODE_CONFIG.at(start, "the NodeConfig part is empty, so the node never joins").help("remove the part"),
            );
        }
        return;
    };
    for problem in &first.problems {
        let finding = match problem.kind {
            ProblemKind::Unrendered | ProblemKind::Past(_) => return data.unrendered = true,
            ProblemKind::Lookalike { .. } => {
                crate::load::faults::lookalike::report(problem).stage(crate::diagnostic::rule::Stage::Runtime)
            }
            ProblemKind::DuplicateKey { first, .. } => NODE_CONFIG
                .at(problem.span, "this key of the NodeConfig is set twice, and the first value is dropped")
                .severity(Severity::Warning)
                .related(first, "the first"),
            ProblemKind::Ignored => NODE_CONFIG
                .at(problem.span, "this comes after the end of the NodeConfig, so it is not read")
                .severity(Severity::Warning),
            _ => NODE_CONFIG
                .at(problem.span, format!("the NodeConfig is not YAML, so {outcome}: {problem}"))
                .related(data.key, "in this userData"),
        };
        data.add(finding.help(problem.help.unwrap_or("correct the indentation, or merge the two")));
    }
    if let Some(second) = documents.find_map(|document| document.root) {
        let at = second.entries().next().map_or(second.span, |entry| entry.key_span);
        let finding = NODE_CONFIG.at(at, "nodeadm reads only the first YAML document, so this one has no effect");
        data.add(finding.severity(Severity::Warning).help("merge them, or give each a MIME part of its own"));
    }
    let Some(mut root) = first.root else { return };
    if check_identity(data, &mut root, start) {
        fields::check(data, &root, DOCUMENT, &fields::NODEADM);
        overrides::check_node_config(data, &root);
    }
}

/// The two keys are read in any letter case, and their values exactly.
fn check_identity(data: &mut UserData, root: &mut Node, start: crate::base::source::Span) -> bool {
    for (key, wanted) in [("apiVersion", API_VERSION), ("kind", KIND)] {
        let written = root.entries().find(|entry| entry.key.eq_ignore_ascii_case(key)).map(|entry| entry.key.clone());
        let finding = match written.and_then(|written| root.remove(&written)).map(|entry| entry.value) {
            Some(value) if value.is_unknown() || value.as_str() == Some(wanted) => continue,
            None if root.is_open() => continue,
            Some(value) => {
                NODE_CONFIG.at(value.span, format!("nodeadm does not know this `{key}`, so the node never joins"))
            }
            None => NODE_CONFIG
                .at(start, format!("this goes to nodeadm as a NodeConfig but has no `{key}`, so the node never joins")),
        };
        data.add(finding.related(data.key, "in this userData").help(format!("write `{key}: {wanted}`")));
        return false;
    }
    true
}
