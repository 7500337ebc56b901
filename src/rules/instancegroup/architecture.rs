//! A group has one launch template, so one image and one architecture.

use crate::base::source::Spanned;
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::catalog::header;
use crate::facts::provider::aws;
use crate::k8s::provider::{Provider, Release, Target};
use crate::rules::group_examples::group;
use crate::simulate::instance_manager::Effective;
use crate::simulate::instance_manager::architecture::{annotated, of_type};
use crate::simulate::launch::values::{self, Hint};
use crate::simulate::launch::{CatalogSource, ProviderCatalog};

rules! {
    /// EC2 has no such instance type, so the group launches nothing.
    UNKNOWN_TYPE = "instancegroup/unknown-instance-type", Warning, Runtime,
    bad: group!("", "instanceType: m6i.larg", "image: latest"),
    good: group!("", "instanceType: m6i.large", "image: latest");

    /// The `arch` annotation contradicts the instance type.
    ///
    /// Conditionals select on the annotation, so the group gets the defaults, and the image, of the other architecture.
    /// It is an error when a group of that architecture takes the same AMI.
    ARCH_ANNOTATION = "instancegroup/arch-annotation", Warning, Runtime, nature: Causes(WrongImage),
    bad: group!("instancemgr.keikoproj.io/arch: arm64", "instanceType: m6i.large", "image: latest"),
    good: group!("instancemgr.keikoproj.io/arch: arm64", "instanceType: m6g.large", "image: latest");

    /// A mixed instances policy holds types of two architectures.
    ///
    /// All of them launch from one image, even with `image: latest`, which is resolved for `instanceType` alone.
    MIXED_ARCHITECTURES = "instancegroup/mixed-architectures", Error, Runtime,
    bad: group!("", "instanceType: m6i.large", "image: latest", "mixedInstancesPolicy: {instanceTypes: [{type: m6g.large}]}"),
    good: group!("", "instanceType: m6i.large", "image: latest", "mixedInstancesPolicy: {instanceTypes: [{type: m6a.large}]}");
}

pub(super) fn check(group: &Effective) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !group.is_self_managed() {
        return findings;
    }
    let configuration = group.group().configuration();
    let main = of_type(configuration.instance_type());
    if let (Some(main), Some(said)) = (main, annotated(group))
        && main.value != said.value
    {
        let message = format!(
            "{} is annotated {} but its instance type is {}, so conditionals give it the wrong defaults",
            group.object, said.value, main.value
        );
        let help = format!("annotate it {}, or use an {} instance type", main.value, said.value);
        findings.push(
            ARCH_ANNOTATION.at(said.span, message).related(main.span, format!("this is {}", main.value)).help(help),
        );
    }
    let mixed = configuration.mixed_instances().instance_types().iter().map(|item| item.name());
    findings.extend(mixed.clone().chain([configuration.instance_type()]).filter_map(|name| unknown_type(name.get()?)));
    let mut types = main.into_iter().chain(mixed.filter_map(of_type));
    if !group.group().has_launch_configuration()
        && let Some(first) = types.next()
        && let Some(odd) = types.find(|other| other.value != first.value)
    {
        let message = format!(
            "{} mixes {} and {} instance types, and one image cannot boot both",
            group.object, first.value, odd.value
        );
        let finding = MIXED_ARCHITECTURES.at(odd.span, message).label(format!("this is {}", odd.value));
        findings.push(
            finding.related(first.span, format!("this is {}", first.value)).help("use one group for each architecture"),
        );
    }
    findings
}

fn unknown_type(name: Spanned<&str>) -> Option<Finding> {
    // Every release of Karpenter knows the instance-type label, so any will do to look a name up.
    let target = Target { provider: Provider::Aws, release: Release::new(1, 0), ..Target::default() };
    let provider_catalog = ProviderCatalog { catalog: aws::catalog(), target, origin: CatalogSource::BuiltIn };
    let verdict = values::judge(target, Some(provider_catalog), header::NAME, name.value);
    (verdict.is_impossible() && !name.value.is_empty()).then(|| {
        let finding = UNKNOWN_TYPE.at(
            name.span,
            format!("EC2 has no instance type `{}`, so the group cannot launch it", text::excerpt(name.value)),
        );
        finding.help(verdict.hint().map_or("correct the name".to_owned(), Hint::help)).offer_fix(None, verdict.meant())
    })
}
