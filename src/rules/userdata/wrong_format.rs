//! userData, or a part of it, in a format that nothing on the node reads.

use std::ops::Range;

use super::UserData;
use crate::diagnostic::rule::{Severity, rules};
use crate::model::AmiFamily;
use crate::model::userdata::format::Format;

rules! {
    /// userData is in a format that its AMI family does not read.
    ///
    /// AL2023 takes a NodeConfig, a shell script or a MIME archive of them; AL2 a script or an archive; Bottlerocket
    /// TOML; Windows PowerShell without the `<powershell>` tags. Karpenter encodes userData itself, so base64 is wrong
    /// for all. On AL2023 anything that parses as a YAML map goes to nodeadm, even if it starts with `#!`.
    WRONG_FORMAT = "userdata/wrong-format", Error, Runtime, nature: KeepsNodesOut,
    bad: "# EC2NodeClass spec\nuserData: |\n  [settings.kubernetes]\n  kube-api-qps = 30\n",
    good: "# EC2NodeClass spec\namiSelectorTerms: [{alias: bottlerocket@v1.45.0}]\nuserData: |\n  [settings.kubernetes]\n  kube-api-qps = 30\n";
}

pub(super) fn report(data: &mut UserData, range: Range<usize>, format: Format) {
    let (outcome, wanted) = match data.family.value {
        AmiFamily::Bottlerocket => {
            ("Karpenter cannot parse it and launches no node", "TOML settings; a script goes in a bootstrap container")
        }
        family if family.is_windows() => ("it is run as PowerShell, ahead of the bootstrap", "PowerShell"),
        AmiFamily::Al2023 => ("it has no effect", "a NodeConfig or a shell script"),
        _ => ("it has no effect", "a shell script"),
    };
    let family = data.family.value.name();
    let finding = WRONG_FORMAT
        .at(data.first_line(range), format!("userData is {format} but the AMI family is {family}, so {outcome}"));
    data.add_for_family(finding.help(format!("{family} takes {wanted}")));
}

pub(super) fn already_encoded(data: &mut UserData, range: Range<usize>, severity: Severity) {
    let finding = WRONG_FORMAT
        .at(data.first_line(range), "userData is already base64, and Karpenter encodes it again, so it is not run");
    data.add(finding.severity(severity).related(data.key, "in this userData").help("write it as plain text").conceal());
}
