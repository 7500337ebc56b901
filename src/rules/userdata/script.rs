//! What a script in userData does that Karpenter, or its family, has a different plan for.

use std::ops::Range;

use super::{UserData, overrides};
use crate::diagnostic::rule::{Severity, rules};
use crate::model::AmiFamily;
use crate::model::userdata::text::{Line, code_lines};

rules! {
    /// A script on AL2023 uses a file that only AL2 has.
    ///
    /// `/etc/eks/bootstrap.sh` only prints an error there, and the kubelet does not read
    /// `/etc/kubernetes/kubelet/kubelet-config.json`. nodeadm joins the node, and takes kubelet settings from a NodeConfig.
    AL2_LEFTOVER = "userdata/al2-leftover", Error, Runtime, nature: KeepsNodesOut,
    bad: "# EC2NodeClass spec\nuserData: |\n  #!/bin/bash\n  /etc/eks/bootstrap.sh demo --kubelet-extra-args --v=4\n",
    good: "# EC2NodeClass spec\nuserData: |\n  apiVersion: node.eks.aws/v1alpha1\n  kind: NodeConfig\n  spec: {kubelet: {flags: [--v=4]}}\n";

    /// A script joins the node itself, ahead of the bootstrap call that Karpenter appends.
    ///
    /// The kubelet first starts without the pool's labels and taints, so pods land on a node that was not meant for
    /// them. To own the bootstrap, use the Custom family.
    SECOND_BOOTSTRAP = "userdata/second-bootstrap", Warning, Runtime, nature: KeepsNodesOut,
    bad: "# EC2NodeClass spec\namiSelectorTerms: [{alias: al2@v20250915}]\nuserData: |\n  #!/bin/bash\n  /etc/eks/bootstrap.sh demo\n",
    good: "# EC2NodeClass spec\namiSelectorTerms: [{alias: al2@v20250915}]\nuserData: |\n  #!/bin/bash\n  yum install -y htop\n";
}

const BOOTSTRAP: &str = "/etc/eks/bootstrap.sh";
const AL2_KUBELET_CONFIG: &str = "/etc/kubernetes/kubelet/kubelet-config.json";

/// Whether the line runs `program`, rather than editing or testing it.
fn calls(line: &Line, program: &str) -> bool {
    let is_prelude = |word: &&str| {
        ["sudo", "bash", "sh", "/bin/bash", "exec", "then", "-", "-x"].contains(word) || word.contains('=')
    };
    let command_of = |command: &str| {
        command
            .split_whitespace()
            .find(|word| !is_prelude(word))
            .is_some_and(|word| word.trim_matches(['"', '\'']).ends_with(program))
    };
    line.text.split([';', '&', '|']).any(command_of)
}

pub(super) fn check(data: &mut UserData, range: Range<usize>) {
    let lines: Vec<Line> = code_lines(data.text(), range).collect();
    let source = data.source;
    let mention = |needle: &str| lines.iter().find_map(|line| line.find(needle)).map(|at| source.span_of(at));
    let call = |program: &str| lines.iter().find(|line| calls(line, program)).map(|line| source.span_of(line.range()));
    let before = data.findings.len();
    match data.family.value {
        AmiFamily::Al2023 => {
            let branches = lines.iter().any(|line| {
                line.text.starts_with("if ") || line.text.starts_with("case ") || line.text.contains("] &&")
            });
            if let Some(at) = call(BOOTSTRAP).or_else(|| mention(BOOTSTRAP)) {
                let proven = call(BOOTSTRAP).is_some() && !branches;
                let finding =
                    AL2_LEFTOVER.at(at, format!("AL2023 has no working `{BOOTSTRAP}`, so this fails or does nothing"));
                let help = "remove it: Karpenter joins the node, and kubelet flags go in a NodeConfig";
                data.add_for_family(
                    finding.severity(if proven { Severity::Error } else { Severity::Warning }).help(help),
                );
            }
            if let Some(at) = mention(AL2_KUBELET_CONFIG) {
                let finding = AL2_LEFTOVER.at(at, "AL2023 has no `kubelet-config.json`, so this changes nothing");
                data.add_for_family(
                    finding
                        .severity(Severity::Warning)
                        .help("put the settings in `spec.kubelet.config` of a NodeConfig"),
                );
            }
        }
        AmiFamily::Custom => {}
        _ => {
            if let Some(at) = call(BOOTSTRAP)
                .or_else(|| mention("& $EKSBootstrapScriptFile"))
                .or_else(|| call("Start-EKSBootstrap.ps1"))
            {
                let message =
                    "this joins the node before Karpenter's own bootstrap call, without the pool's labels and taints";
                data.add_for_family(
                    SECOND_BOOTSTRAP
                        .at(at, message)
                        .help("remove the call and use the `kubelet` settings, or set `amiFamily: Custom`"),
                );
            }
        }
    }
    if data.findings.len() == before {
        overrides::check_script(data, &lines);
    }
}
