//! Which AMIs a class selects, against its family and the cluster's Kubernetes version.

use std::collections::BTreeSet;

use crate::base::source::Spanned;
use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::provider::aws::images::{self, Image};
use crate::k8s::provider::Release;
use crate::model::class::Alias;
use crate::model::class::ec2::{Ec2Class, SelectorTerm};
use crate::model::{AmiFamily, Class, KubernetesVersion};
use crate::yaml::placeholder;

rules! {
    /// The class selects an AMI of one family and bootstraps it as another, so its nodes launch and never join.
    ///
    /// The family is read from the names and SSM paths that AWS gives its EKS images. A plain Amazon Linux image is
    /// reported too, unless the class has userData.
    AMI_FAMILY = "nodeclass/ami-family", Warning, Runtime,
    bad: "# EC2NodeClass spec\namiFamily: AL2023\namiSelectorTerms: [{name: amazon-eks-node-1.31-v20250123}]\n",
    good: "# EC2NodeClass spec\namiFamily: AL2023\namiSelectorTerms: [{name: amazon-eks-node-al2023-x86_64-standard-1.31-v20250123}]\n";

    /// An AMI name with wildcards matches EKS images of several families, variants or Kubernetes versions.
    ///
    /// Karpenter takes the newest match for each architecture, so which of them nodes boot changes with AWS's releases.
    /// The same holds for several names: only an `alias` gives GPU types one variant and other types another.
    AMI_AMBIGUOUS = "nodeclass/ami-ambiguous", Warning, Runtime,
    bad: "# EC2NodeClass spec\namiFamily: AL2023\namiSelectorTerms: [{name: amazon-eks-node-al2023-x86_64-standard-*}]\n",
    good: "# EC2NodeClass spec\namiFamily: AL2023\namiSelectorTerms: [{name: amazon-eks-node-al2023-x86_64-standard-1.33-*}]\n";

    /// An alias has a version in a form that its family does not use, so no AMI is found.
    ///
    /// Amazon Linux versions are dates such as `v20250915`, and Bottlerocket's are like `v1.45.0`. A name for
    /// Kubernetes `1.3` is reported too: that is what YAML makes of an unquoted `1.30`.
    AMI_VERSION = "nodeclass/ami-version", Warning, Runtime,
    bad: "# EC2NodeClass spec\namiSelectorTerms: [{alias: al2023@20250915}]\n",
    good: "# EC2NodeClass spec\namiSelectorTerms: [{alias: al2023@v20250915}]\n";

    /// A term looks for the name of an EKS image among an image's tags, so no AMI is found.
    ///
    /// An image shows only the tags that the account itself has put on it. It is a note for the tag `Name`, which a
    /// copy may have.
    AMI_NAME_AS_TAG = "nodeclass/ami-name-as-tag", Warning, Runtime,
    bad: "# EC2NodeClass spec\namiFamily: AL2023\namiSelectorTerms: [{tags: {name: amazon-eks-node-al2023-x86_64-standard-1.33-*}}]\n",
    good: "# EC2NodeClass spec\namiFamily: AL2023\namiSelectorTerms: [{name: amazon-eks-node-al2023-x86_64-standard-1.33-*}]\n";

    /// EKS publishes no AMI of this family for the cluster's Kubernetes version.
    ///
    /// Amazon Linux 2 ends with 1.32, and Windows Server 2025 starts with 1.35. Where the version is not known,
    /// Amazon Linux 2 gets a note. An alias that pins a build from before that Kubernetes version finds nothing either.
    AMI_UNAVAILABLE = "nodeclass/ami-unavailable", Error, Runtime,
    bad: "# EC2NodeClass spec\namiSelectorTerms: [{alias: al2@v20250915}]\n# file: .karp.yaml\nkubernetesVersion: \"1.33\"\n",
    good: "# EC2NodeClass spec\namiSelectorTerms: [{alias: al2023@v20250915}]\n# file: .karp.yaml\nkubernetesVersion: \"1.33\"\n";

    /// The class selects an EKS image for a Kubernetes version that the cluster does not support.
    ///
    /// A kubelet must not be newer than the API server, or more than three minor versions older. The cluster's version
    /// is `kubernetesVersion` in the config, or else that of its definition in Terraform or eksctl.
    AMI_SKEW = "nodeclass/ami-kubernetes-version", Warning, Runtime,
    bad: "# EC2NodeClass spec\namiFamily: AL2023\namiSelectorTerms: [{name: amazon-eks-node-al2023-x86_64-standard-1.34-*}]\n# file: .karp.yaml\nkubernetesVersion: \"1.33\"\n",
    good: "# EC2NodeClass spec\namiFamily: AL2023\namiSelectorTerms: [{name: amazon-eks-node-al2023-x86_64-standard-1.33-*}]\n# file: .karp.yaml\nkubernetesVersion: \"1.33\"\n";

    /// `instanceStorePolicy` needs a newer Bottlerocket than the alias pins, so nodes never join.
    ///
    /// From 1.1 Karpenter sets up the local disks with a command that Bottlerocket has from v1.22.0. It is a warning
    /// where the release of Karpenter is not known.
    AMI_TOO_OLD = "nodeclass/ami-too-old", Error, Runtime,
    bad: "# EC2NodeClass spec\namiSelectorTerms: [{alias: bottlerocket@v1.20.5}]\ninstanceStorePolicy: RAID0\n",
    good: "# EC2NodeClass spec\namiSelectorTerms: [{alias: bottlerocket@v1.45.0}]\ninstanceStorePolicy: RAID0\n";

    /// With `@latest`, every AMI that AWS releases replaces every node, untested.
    AMI_LATEST = "nodeclass/ami-latest", Note, Advice,
    bad: "# EC2NodeClass spec\namiSelectorTerms: [{alias: al2023@latest}]\n",
    good: "# EC2NodeClass spec\namiSelectorTerms: [{alias: al2023@v20250915}]\n";
}

/// Parts of the names and SSM paths of the EKS images. The first that fits counts.
const MARKS: [(&str, AmiFamily); 14] = [
    ("amazon-eks-node-al2023", AmiFamily::Al2023),
    ("/amazon-linux-2023/", AmiFamily::Al2023),
    ("amazon-eks-node-1.", AmiFamily::Al2),
    ("amazon-eks-arm64-node-", AmiFamily::Al2),
    ("amazon-eks-gpu-node-", AmiFamily::Al2),
    ("/amazon-linux-2/", AmiFamily::Al2),
    ("/amazon-linux-2-", AmiFamily::Al2),
    ("bottlerocket-aws-k8s", AmiFamily::Bottlerocket),
    ("/bottlerocket/aws-k8s", AmiFamily::Bottlerocket),
    ("Windows_Server-2019", AmiFamily::Windows2019),
    ("Windows_Server-2022", AmiFamily::Windows2022),
    ("Windows_Server-2025", AmiFamily::Windows2025),
    ("ubuntu-eks", AmiFamily::Ubuntu),
    ("/canonical/ubuntu/eks", AmiFamily::Ubuntu),
];

pub(super) fn check(class: &Class, spec: Ec2Class, kubernetes: Option<KubernetesVersion>) -> Vec<Finding> {
    let mut findings: Vec<_> =
        spec.ami_names().filter_map(|name| other_family(name.get()?, class.ami_family()?)).collect();
    if findings.is_empty() {
        findings.extend(spec.ami_terms().iter().filter_map(ambiguous));
    }
    if findings.is_empty() {
        findings.extend(rival_variants(spec));
    }
    if let Some(alias) = spec.alias().and_then(|alias| alias.get()) {
        findings.extend(alias_version(alias).or_else(|| older_than_cluster(alias, kubernetes?)));
    }
    findings.extend(spec.alias().filter(|alias| alias.is_unknown()).and_then(|alias| no_family(alias.template()?)));
    for name in spec.ami_names().filter_map(|name| name.get()) {
        findings.extend(lost_zero(name).or_else(|| skewed(name, kubernetes?)));
    }
    findings.extend(spec.ami_terms().iter().filter_map(name_as_tag));
    findings.extend(not_for_eks(spec));
    findings.extend(too_old_for_local_disks(class, spec));
    findings.extend(class.published_family().and_then(|family| unavailable(family, kubernetes)));
    findings
}

fn other_family(name: Spanned<&str>, family: Spanned<AmiFamily>) -> Option<Finding> {
    let (_, actual) = MARKS.into_iter().find(|(mark, _)| name.value.contains(mark))?;
    // Ubuntu's EKS images have AL2's bootstrap script, and all Windows versions share one.
    let fits = actual == family.value
        || family.value == AmiFamily::Custom
        || actual.is_windows() && family.value.is_windows()
        || (actual, family.value) == (AmiFamily::Ubuntu, AmiFamily::Al2);
    let (actual, declared) = (actual.name(), family.value.name());
    let finding = AMI_FAMILY.at(
        name.span,
        format!("this selects {actual} images but Karpenter writes userData for {declared}, so nodes never join"),
    );
    let severity = if name.value.starts_with("/aws/service/") { Severity::Error } else { Severity::Warning };
    (!fits).then(|| {
        finding
            .severity(severity)
            .related(family.span, "the family")
            .help(format!("select {declared} images, or change `amiFamily`"))
    })
}

fn not_for_eks(spec: Ec2Class) -> Option<Finding> {
    // A script can install the kubelet, and the Custom family without one has a finding of its own.
    if !spec.user_data().is_unset() || spec.ami_family().is(AmiFamily::Custom) {
        return None;
    }
    let name = spec.ami_names().filter_map(|name| name.get()).find(|name| images::lacks_kubelet(name.value))?;
    let message = "this selects a plain Amazon Linux image, which has no kubelet, so nodes never join";
    Some(AMI_FAMILY.at(name.span, message).help("select one of EKS's images, such as with `alias: al2023@VERSION`"))
}

fn ambiguous(term: SelectorTerm) -> Option<Finding> {
    // Tags, or another owner, narrow it to images of which nothing is known.
    if !term.tags().is_unset() || !matches!(term.owner().setting().or("amazon"), Some("amazon" | "602401143452" | "")) {
        return None;
    }
    let name = term.name().get()?;
    let images = images::matching(name.value);
    let distinct = |part: fn(&Image) -> &'static str| images.iter().map(part).collect::<BTreeSet<_>>();
    let (families, variants) = (distinct(|image| image.family), distinct(|image| image.variant));
    let (matched, risk, part) = if families.len() > 1 {
        (format!("{} images", text::list(families, "and")), "boot one that cannot read their userData", "family")
    } else if images.iter().any(|image| image.kubernetes != images[0].kubernetes) {
        (
            "the images of every Kubernetes version".to_owned(),
            "get a kubelet that the cluster does not support",
            "Kubernetes version",
        )
    } else if variants.len() > 1 {
        (format!("the {} variants", text::list(variants, "and")), "boot one with the wrong drivers", "variant")
    } else {
        return None;
    };
    let message = format!("this name matches {matched}, and Karpenter takes the newest, so nodes may {risk}");
    Some(AMI_AMBIGUOUS.at(name.span, message).help(format!("spell out the {part} in the name, or use an `alias`")))
}

/// Two names that each stand for one variant, on one architecture.
fn rival_variants(spec: Ec2Class) -> Option<Finding> {
    let mut first_by_arch = [None, None];
    for name in spec.ami_terms().iter().filter_map(|term| term.name().get()) {
        for image in images::matching(name.value) {
            let (span, variant) = *first_by_arch[usize::from(image.is_arm)].get_or_insert((name.span, image.variant));
            if variant == image.variant || span == name.span {
                continue;
            }
            let message = format!(
                "Karpenter tells named images apart only by architecture, so every node gets whichever of the {variant} and {} images is newer",
                image.variant
            );
            let finding = AMI_AMBIGUOUS.at(name.span, message).related(span, "the other image");
            return Some(finding.help("use an `alias`, or give each variant a class of its own"));
        }
    }
    None
}

fn name_as_tag(term: SelectorTerm) -> Option<Finding> {
    let is_image_name = |text: &str| images::PREFIXES.iter().any(|prefix| text.starts_with(prefix));
    let mut tags = term.tags().iter().filter_map(|(key, value)| Some((key, value.get()?)));
    let (key, value) =
        tags.find(|(_, value)| is_image_name(value.value) && !images::matching(value.value).is_empty())?;
    let message = format!(
        "this is the name of an EKS image, and AWS does not put it in the tag `{}`, so Karpenter finds no AMI",
        text::excerpt(key.value)
    );
    let finding = AMI_NAME_AS_TAG.at(value.span, message).help("select it by `name` in place of `tags`");
    Some(if key.value == "Name" { finding.advice() } else { finding })
}

fn lost_zero(name: Spanned<&str>) -> Option<Finding> {
    let version = images::kubernetes_of(name.value).filter(|version| version.minor < 10)?;
    let message =
        format!("this selects images for Kubernetes {version}, and there are none, so the class is never ready");
    Some(
        AMI_VERSION
            .at(name.span, message)
            .help(format!("quote \"{version}0\" where it is set: as a number it loses its zero")),
    )
}

fn older_than_cluster(alias: Spanned<Alias>, cluster: KubernetesVersion) -> Option<Finding> {
    let (first, version) = (images::first_build(cluster.release)?, alias.value.version);
    let help = match alias.value.family {
        AmiFamily::Bottlerocket if version.parse::<Release>().ok()? < first.bottlerocket => {
            format!("pin `v{}.0` or later", first.bottlerocket)
        }
        // Amazon Linux 2 has a finding of its own from 1.33 on.
        AmiFamily::Al2 if cluster.release >= Release::new(1, 33) => return None,
        AmiFamily::Al2 | AmiFamily::Al2023 if version.strip_prefix('v')?.parse::<u32>().ok()? < first.date => {
            format!("pin a build that EKS has published for {}", cluster.release)
        }
        _ => return None,
    };
    let message = format!(
        "{} {version} is older than Kubernetes {}, so Karpenter finds no AMI and the class is never ready",
        alias.value.family, cluster.release
    );
    Some(citing(cluster, AMI_UNAVAILABLE.at(alias.span, message).help(help)))
}

/// The schema passes over an alias whose version is a placeholder, although its family is spelt out.
fn no_family(alias: Spanned<&str>) -> Option<Finding> {
    let (family, version) = alias.value.split_once('@')?;
    let is_word = !family.is_empty() && family.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !is_word
        || placeholder::contains(family)
        || !placeholder::contains(version)
        || AmiFamily::parse(family).is_some()
    {
        return None;
    }
    let message = format!("there is no AMI family `{family}`, so the class is rejected whatever the version");
    Some(AMI_VERSION.at(alias.span, message).help("use `al2023`, `bottlerocket`, `al2` or a Windows family"))
}

fn alias_version(alias: Spanned<Alias>) -> Option<Finding> {
    let (name, version) = (alias.value.family.name().to_lowercase(), alias.value.version);
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (fits, example) = match alias.value.family {
        family if family.is_windows() && alias.value.is_latest() => return None,
        _ if alias.value.is_latest() => {
            let finding = AMI_LATEST.at(
                alias.span,
                "with `@latest`, Karpenter replaces all nodes of this class whenever AWS releases an AMI",
            );
            return Some(finding.help("pin a version, and raise it after a test"));
        }
        _ if version.contains('@') => {
            let finding =
                AMI_VERSION.at(alias.span, "the alias has a second `@`, which makes the Karpenter controller exit");
            return Some(finding.severity(Severity::Error).help("write `family@version`"));
        }
        AmiFamily::Bottlerocket => {
            let release = version.trim_start_matches('v').split('-').next().unwrap_or_default();
            (release.split('.').count() == 3 && release.split('.').all(is_number), "v1.45.0")
        }
        _ => (version.strip_prefix('v').is_some_and(|date| date.len() == 8 && is_number(date)), "v20250915"),
    };
    let message = format!(
        "`{}` is not a version of {name}, so Karpenter finds no AMI and the class is never ready",
        text::excerpt(version)
    );
    (!fits).then(|| AMI_VERSION.at(alias.span, message).help(format!("write it like `{name}@{example}`")))
}

fn too_old_for_local_disks(class: &Class, spec: Ec2Class) -> Option<Finding> {
    let (alias, policy) = (spec.alias()?.get()?, spec.instance_store_policy().span_if("RAID0")?);
    let is_set_up_by_karpenter =
        class.ami_family()?.value == AmiFamily::Bottlerocket && class.object.target.release >= Release::new(1, 1);
    if !is_set_up_by_karpenter || alias.value.version.parse::<Release>().ok()? >= Release::new(1, 22) {
        return None;
    }
    let message = format!(
        "Bottlerocket {} cannot set up local disks as `instanceStorePolicy` asks, so nodes never join",
        text::excerpt(alias.value.version)
    );
    let finding = AMI_TOO_OLD.at(alias.span, message).related(policy, "this needs v1.22.0");
    let severity = if class.object.target.pinned { Severity::Error } else { Severity::Warning };
    Some(finding.severity(severity).help("pin `bottlerocket@v1.22.0` or later"))
}

fn skewed(name: Spanned<&str>, cluster: KubernetesVersion) -> Option<Finding> {
    const MOST_BEHIND: u16 = 3;
    let (image, version) = (images::kubernetes_of(name.value)?, cluster.release);
    let oldest = Release::new(version.major, version.minor.saturating_sub(MOST_BEHIND));
    if (oldest..=version).contains(&image) {
        return None;
    }
    let message = format!(
        "this selects images for Kubernetes {image}, and a cluster at {version} supports only nodes from {oldest} to {version}"
    );
    Some(citing(
        cluster,
        AMI_SKEW.at(name.span, message).help(format!("select the images for {version}, or use an `alias`")),
    ))
}

/// The cluster's definition may be out of date, so what rests on it is no error.
fn citing(version: KubernetesVersion, finding: Finding) -> Finding {
    let Some(span) = version.defined_at else { return finding };
    finding.severity(Severity::Warning).related(span, "the cluster's version").rests_on(Evidence::SameCluster)
}

fn unavailable(family: Spanned<AmiFamily>, kubernetes: Option<KubernetesVersion>) -> Option<Finding> {
    let Some(version) = kubernetes else {
        let finding = AMI_UNAVAILABLE.at(family.span, "EKS has no AL2 AMI after Kubernetes 1.32").advice();
        let help =
            "move to AL2023 or Bottlerocket; set `kubernetesVersion` in the config to turn this note into a check";
        return (family.value == AmiFamily::Al2).then(|| finding.help(help));
    };
    let help = match family.value {
        AmiFamily::Al2 if version.release >= Release::new(1, 33) => "move to AL2023 or Bottlerocket",
        AmiFamily::Windows2025 if version.release < Release::new(1, 35) => {
            "use Windows2022 until the cluster is at 1.35"
        }
        _ => return None,
    };
    let message =
        format!("EKS has no {} AMI for Kubernetes {}, so the class is never ready", family.value, version.release);
    Some(citing(version, AMI_UNAVAILABLE.at(family.span, message).help(help)))
}
