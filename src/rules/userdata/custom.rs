//! The Custom family, to whose userData Karpenter adds nothing.

use super::taint::{TAINT, UNREGISTERED_TAINT};
use super::{UserData, custom_family, script, toml_syntax, wrong_format};
use crate::base::source::Spanned;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, rules};
use crate::k8s::provider::Release;
use crate::model::userdata::format::Format;
use crate::model::userdata::text::has_template_lines;
use crate::model::userdata::toml::{self, Parsed};
use crate::model::{AmiFamily, Class};

rules! {
    /// The Custom family has no userData, so nothing joins the node to the cluster unless the AMI does it alone.
    MISSING = "userdata/missing", Warning, Runtime, nature: KeepsNodesOut,
    bad: custom_family!(""),
    good: custom_family!("userData: |\n  #!/bin/bash\n  /opt/join --register-with-taints=karpenter.sh/unregistered:NoExecute\n");

}

pub(super) fn check_presence(class: &Class, family: Spanned<AmiFamily>, out: &mut Findings) {
    let text = class.ec2().unwrap_or_default().user_data().setting().or("");
    let is_blank = text.is_some_and(|text| text.trim().is_empty());
    if family.value == AmiFamily::Custom && is_blank {
        let message =
            format!("{} has the Custom family and no userData, so its nodes launch and never join", class.object);
        out.add(
            class.object,
            MISSING.at(family.span, message).help("add userData that joins the node, or name the AMI's own family"),
        );
    }
}

/// An alias says which image reads the userData, even though Karpenter leaves it alone.
fn unreadable_by_alias(data: &UserData, format: Format) -> Option<Finding> {
    let alias = data.class.alias_family()?;
    let unreadable = match format {
        Format::Mime | Format::Script | Format::CloudConfig => alias.value == AmiFamily::Bottlerocket,
        Format::NodeConfig => alias.value != AmiFamily::Al2023,
        Format::Toml => alias.value != AmiFamily::Bottlerocket,
        _ => false,
    };
    let name = alias.value.name();
    unreadable.then(|| {
        wrong_format::WRONG_FORMAT
            .at(
                data.first_line(data.whole()),
                format!("userData is {format}, which the alias's {name} image cannot read, so nodes never join"),
            )
            .related(data.key, "in this userData")
            .related(alias.span, "the image")
            .help(format!("write it for {name}, or select another image"))
    })
}

pub(super) fn check(data: &mut UserData, format: Format) {
    if let Some(finding) = unreadable_by_alias(data, format) {
        return data.add(finding);
    }
    match format {
        _ if data.text().trim().is_empty() => return,
        Format::Base64 => return wrong_format::already_encoded(data, data.whole(), Severity::Warning),
        Format::Toml => {
            if let Parsed::Broken(span, cause) = toml::parse(data.source) {
                data.add(toml_syntax::broken(span, "userData", "the node does not boot", &cause));
            }
        }
        _ => script::check(data, data.whole()),
    }
    let taints_are_templated = || {
        data.text()
            .lines()
            .any(|line| line.to_lowercase().contains("taint") && crate::yaml::placeholder::contains(line))
    };
    if data.release() >= Release::new(1, 0)
        && !data.text().contains(TAINT)
        && !has_template_lines(data.text())
        && !taints_are_templated()
    {
        let message = format!(
            "userData does not register the `{TAINT}` taint, so pods can land on a node before Karpenter has given it the pool's taints"
        );
        let help = format!("give the kubelet `--register-with-taints={TAINT}:NoExecute`");
        let finding = UNREGISTERED_TAINT
            .at(data.key, message)
            .related(data.family.span, "Karpenter adds nothing for this family")
            .help(help);
        data.add(if fetches_its_setup(data.text()) { finding.advice() } else { finding });
    }
}

/// It names an address and does not start the kubelet itself, so what it fetches may register the taint.
fn fetches_its_setup(user_data: &str) -> bool {
    const SETUPS: [&str; 5] = ["kubelet", "bootstrap", "nodeconfig", "kubeadm", "settings.kubernetes"];
    let text = user_data.to_lowercase();
    text.contains("://") && !SETUPS.iter().any(|word| text.contains(word))
}
