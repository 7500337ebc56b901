//! TOML that does not parse.

use crate::base::source::Span;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;

rules! {
    /// TOML in userData does not parse.
    ///
    /// For Bottlerocket, Karpenter parses it to add its own settings, and launches no node. The containerd `config`
    /// of a NodeConfig is TOML too.
    TOML = "userdata/toml", Error, Runtime, nature: KeepsNodesOut,
    bad: "# EC2NodeClass spec\namiSelectorTerms: [{alias: bottlerocket@v1.45.0}]\nuserData: |\n  [settings]\n  motd = hello\n",
    good: "# EC2NodeClass spec\namiSelectorTerms: [{alias: bottlerocket@v1.45.0}]\nuserData: |\n  [settings]\n  motd = \"hello\"\n";
}

pub(super) fn broken(span: Span, subject: &str, outcome: &str, cause: &str) -> Finding {
    TOML.at(span, format!("{subject} is not valid TOML, so {outcome}: {cause}"))
        .help("quote strings, define each table once, and keep one setting on a line (write `userData: |`, and not `userData: >`)")
}
