//! Groups that boot an image made for another architecture or operating system, where no guard is declared.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::near_miss;
use crate::base::source::Spanned;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, rules};
use crate::k8s::selector::Test;
use crate::model::Group;
use crate::rules::group_examples::{conditional, group, image_config};
use crate::simulate::instance_manager::annotations::{self, ARCH, DEFAULT_OS_FAMILY, OS_FAMILIES, OS_FAMILY};
use crate::simulate::instance_manager::architecture::{annotated, of_type};
use crate::simulate::instance_manager::{Conditional, Config, Effective, IMAGE, Source, Sourced};

rules! {
    /// A group takes an AMI that serves another architecture or operating system, so its nodes do not boot or join.
    ///
    /// This is what a removed or misspelt conditional leaves behind. An AMI id says nothing of itself, so what it
    /// serves is read from the other groups that take it, the default instance type and the conditionals. One id on
    /// instance types of two architectures is an error. `latest` and `ssm://` images are resolved for each group.
    WRONG_IMAGE = "conditionals/wrong-image", Warning, Runtime, nature: Suffers(WrongImage),
    bad: concat!(image_config!(), group!("instancemgr.keikoproj.io/arch: arm64", "instanceType: m6g.large")),
    good: concat!(
        image_config!("conditionals": [conditional!("instancemgr.keikoproj.io/arch = arm64", "image: ami-0a4a64")]),
        group!("instancemgr.keikoproj.io/arch: arm64", "instanceType: m6g.large")
    );
}

/// A group, and what its image has to be.
struct ImageUser<'a> {
    group: &'a Effective<'a>,
    image: &'a Sourced<'a>,
    typed: Option<Spanned<&'static str>>,
    annotated: Option<Spanned<&'static str>>,
    os: Option<Spanned<&'static str>>,
    /// Whether another rule has said what is wrong with it.
    reported: bool,
}

impl ImageUser<'_> {
    fn architecture(&self) -> Option<Spanned<&'static str>> {
        self.typed.or(self.annotated)
    }
}

pub(super) fn check(groups: &[Effective], unguarded: &[&Effective], out: &mut Findings) {
    let unguarded: FxHashSet<_> = unguarded.iter().map(|group| group.object.root.span).collect();
    let mut by_ami: BTreeMap<&str, Vec<ImageUser>> = BTreeMap::new();
    for group in groups.iter().filter(|group| group.is_self_managed()) {
        let Some(image) = group.sourced.at(IMAGE) else { continue };
        let Some(id) = image.as_str().filter(|id| id.starts_with("ami-")) else { continue };
        let (typed, annotated) = (of_type(group.group().configuration().instance_type()), annotated(group));
        let reported = !unguarded.contains(&group.object.root.span);
        by_ami.entry(id).or_default().push(ImageUser {
            group,
            image,
            typed,
            annotated,
            os: os_family(group),
            reported,
        });
    }
    for (id, users) in &by_ami {
        let served = served_architecture(users);
        let witness = users.iter().find(|user| served.is_some() && user.typed.map(|arch| arch.value) == served);
        let usual_os = usual(users.iter().filter_map(|user| Some(user.os?.value)), DEFAULT_OS_FAMILY);
        let os_witness = users.iter().find(|user| user.os.map(|os| os.value) == usual_os);
        for user in users.iter().filter(|user| !user.reported) {
            let finding = wrong_architecture(id, user, served, witness).or_else(|| wrong_os(id, user, os_witness?));
            out.add_all(user.group.object, finding);
        }
    }
}

/// The family whose bootstrap data the controller writes. `None` if that is unknown.
fn os_family(group: &Effective) -> Option<Spanned<&'static str>> {
    if let Some(span) = group.group().al2023_marker() {
        return Some(Spanned { value: "amazonlinux2023", span });
    }
    let Some(node) = group.group().annotations().get(OS_FAMILY).node() else {
        return Some(Spanned { value: DEFAULT_OS_FAMILY, span: group.object.name_span() });
    };
    let written = node.as_str()?;
    Some(Spanned {
        value: OS_FAMILIES.into_iter().find(|family| family.eq_ignore_ascii_case(written))?,
        span: node.span,
    })
}

/// `preferred` if it is among the values, and otherwise the commonest.
fn usual(values: impl Iterator<Item = &'static str>, preferred: &'static str) -> Option<&'static str> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(value, count)| (value == preferred, count)).map(|(value, _)| value)
}

/// The one architecture that a conditional's selector asks for.
fn selected_architecture(conditional: &Conditional) -> Option<&'static str> {
    conditional.terms().filter(|(term, _)| term.key.ends_with(ARCH)).find_map(|(term, _)| {
        let Test::In(values) = &term.test else { return None };
        let first = annotations::architecture(values.first()?)?;
        values.iter().all(|value| annotations::architecture(value) == Some(first)).then_some(first)
    })
}

/// The architecture that an AMI was most likely built for.
fn served_architecture(users: &[ImageUser]) -> Option<&'static str> {
    let declared = users.iter().find_map(|user| match user.image.source {
        Source::Conditional(index) => selected_architecture(&user.group.config()?.conditionals[index]),
        _ => None,
    });
    let global = users.iter().find(|user| user.image.source == Source::Defaults).and_then(|user| user.group.config());
    let typed = usual(users.iter().filter_map(|user| Some(user.typed?.value)), "amd64");
    match (global, typed) {
        (Some(config), Some("arm64") | None) => served_globally(config, users).or(declared),
        (Some(config), _) if has_image_for(config, "amd64") && !has_image_for(config, "arm64") => users
            .iter()
            .find_map(|user| user.typed.filter(|arch| arch.value == "arm64"))
            .map(|arch| arch.value)
            .or(typed),
        (Some(config), _) => default_architecture(config).map(|arch| arch.value).or(typed),
        (None, _) => declared.or(typed),
    }
}

/// The architecture of the default instance type.
fn default_architecture(config: &Config) -> Option<Spanned<&'static str>> {
    of_type(Group::of(config.defaults.as_ref()?).configuration().instance_type())
}

fn has_image_for(config: &Config, architecture: &str) -> bool {
    config
        .conditionals
        .iter()
        .any(|entry| entry.value(IMAGE).is_some() && selected_architecture(entry) == Some(architecture))
}

/// What the global image serves when no x86 instance type takes it.
fn served_globally(config: &Config, users: &[ImageUser]) -> Option<&'static str> {
    if let Some(default) = default_architecture(config) {
        return Some(default.value);
    }
    // Only selectors read the annotation, so a fleet in which every group says `arm64` once had a conditional for it.
    let all_annotated = users.iter().all(|user| user.annotated.is_some());
    let arm_is_special = has_image_for(config, "arm64") || all_annotated && !has_image_for(config, "amd64");
    arm_is_special.then_some("amd64")
}

fn wrong_architecture(
    id: &str,
    user: &ImageUser,
    served: Option<&str>,
    witness: Option<&ImageUser>,
) -> Option<Finding> {
    let (needed, served) = (user.architecture()?, served?);
    // An annotation that contradicts the type has a finding of its own, which this one adds to only with proof.
    let contradicted = user.annotated.is_some_and(|annotated| annotated.value != needed.value);
    let proof = user.typed.and(witness);
    if needed.value == served || contradicted && proof.is_none() {
        return None;
    }
    let (object, source, arch) = (user.group.object, user.image.source, needed.value);
    let takes = format!("{object} is {arch} but takes `{id}` from {source}");
    let finding = match proof.and_then(|other| Some((other.group.object, other.typed?))) {
        Some((other, typed)) => WRONG_IMAGE
            .at(
                object.name_span(),
                format!("{takes}; {other} is {served} and takes the same AMI, so one of them cannot launch"),
            )
            .severity(Severity::Error)
            .related(typed.span, format!("the same AMI on {served}")),
        None => WRONG_IMAGE.at(
            object.name_span(),
            format!("{takes}, an AMI that appears to be for {served}, so its nodes would not launch"),
        ),
    };
    let mut finding = finding.related(needed.span, format!("this is {arch}"));
    // A group's own image does not follow from its annotation, so that is a second fault.
    if contradicted
        && source != Source::Group
        && let Some(annotation) = user.annotated
    {
        finding = finding.related(annotation.span, format!("but this annotation says {}", annotation.value));
    }
    Some(explain(finding, user, ARCH, arch))
}

fn wrong_os(id: &str, user: &ImageUser, witness: &ImageUser) -> Option<Finding> {
    let (needed, served) = (user.os?, witness.os?);
    let (object, source, other) = (user.group.object, user.image.source, witness.group.object);
    (needed.value != served.value).then(|| {
        let message = format!(
            "{object} is {} but takes `{id}` from {source}; {other} is {} and takes the same AMI, so one of them gets bootstrap data that it cannot read",
            needed.value, served.value
        );
        let finding = WRONG_IMAGE.at(object.name_span(), message).related(needed.span, format!("this makes it {}", needed.value));
        explain(finding.related(served.span, format!("the same AMI as {}", served.value)), user, OS_FAMILY, needed.value)
    })
}

fn explain(finding: Finding, user: &ImageUser, key: &str, value: &str) -> Finding {
    let finding = finding.related(user.image.span, "the image").rests_on(Evidence::SameCluster);
    if user.image.source == Source::Group {
        return finding.help(format!("use an AMI for {value}, or `image: latest`"));
    }
    let finding = finding.help(format!(
        "add a conditional that selects `{key} = {value}` and sets an image, and put it last; or use `image: latest`"
    ));
    near_miss::cite(finding, user.group, |conditional| {
        let names_value = |test: &Test| matches!(test, Test::In(values) if values.iter().any(|listed| listed == value));
        conditional
            .value(IMAGE)
            .map(|_| conditional.terms().filter(|(term, _)| term.key == key || names_value(&term.test)).count())
    })
}
