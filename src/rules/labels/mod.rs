//! Label keys that the CRD admits and the controller does not know.

use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Rule, Severity, rules};
use crate::facts::provider::{self, KeyHint};
use crate::k8s::names;
use crate::k8s::object::{Kind, Object};
use crate::k8s::provider::{Provider, Release, Releases};
use crate::k8s::requirement::Requirement;
use crate::model::{Cluster, Requirements};

pub static CATEGORY: &[&[&Rule]] = &[RULES];

rules! {
    /// A label key is admitted by the CRD and refused by the controller.
    ///
    /// The controller's list of well-known keys is shorter than the CRD's, and a Provisioner's CRD has none. The
    /// pool turns not ready. Keys under `knownLabels` in the config are left alone.
    REFUSED_KEY = "labels/refused-key", Error, Runtime,
    bad: "
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/ec2nodeclass, operator: In, values: [default]}",
    good: "
        # NodePool spec.template.spec
        requirements:
          - {key: example.com/class, operator: In, values: [default]}";

    /// A label key is not a valid Kubernetes name.
    ///
    /// The CRD does not check the keys of the template's labels, and the pool turns not ready.
    INVALID_KEY = "labels/invalid-key", Error, Runtime,
    bad: "
        # NodePool spec.template
        metadata: {labels: {cost center: web}}",
    good: "
        # NodePool spec.template
        metadata: {labels: {cost-center: web}}";

    /// A label key is a near miss of a well-known one.
    ///
    /// Karpenter takes any key that it does not know as a custom label: it stamps the label on each node and
    /// filters no instance type by it.
    MISSPELT_KEY = "labels/misspelt-key", Warning, Runtime,
    bad: "
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.io/instance-family, operator: In, values: [m5]}",
    good: "
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}";

    /// A requirement uses the key of another provider, of managed node groups or of another release.
    ///
    /// Here it is a custom label, so it is stamped on each node and constrains nothing: a pool that requires
    /// `eks.amazonaws.com/capacityType: SPOT` launches on-demand nodes that say they are spot.
    FOREIGN_KEY = "labels/foreign-key", Warning, Runtime,
    bad: "
        # NodePool spec.template.spec
        requirements:
          - {key: eks.amazonaws.com/instance-category, operator: In, values: [c]}",
    good: "
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c]}";

    /// A requirement uses a beta key, which is an alias of a stable one.
    ///
    /// Karpenter reads both alike, so the fix replaces no node.
    DEPRECATED_KEY = "labels/deprecated-key", Note, Advice,
    bad: "
        # NodePool spec.template.spec
        requirements:
          - {key: beta.kubernetes.io/arch, operator: In, values: [amd64]}",
    good: "
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/arch, operator: In, values: [amd64]}";
}

pub fn check(cluster: &Cluster) -> Findings {
    let mut out = Findings::of_each(&cluster.pools, |pool, out| {
        out.add_all(
            pool.object,
            pool.requirements.iter().filter_map(|requirement| judge(cluster, pool.object, requirement)),
        );
    });
    for overlay in cluster.of_kind(Kind::NodeOverlay) {
        let requirements = Requirements::of(overlay).read(overlay.target.provider);
        out.add_all(overlay, requirements.filter_map(|requirement| judge(cluster, overlay, &requirement)));
    }
    out
}

fn judge(cluster: &Cluster, object: &Object, requirement: &Requirement) -> Option<Finding> {
    let (target, key, written) = (object.target, requirement.key, requirement.written_key);
    if written.value.contains("beta.kubernetes.io/") && written.value != key && !requirement.is_label {
        let finding = DEPRECATED_KEY.at(written.span, format!("`{}` is a deprecated name for `{key}`", written.value));
        return Some(finding.help(format!("use `{key}`")).fix(written.value, key));
    }
    if let Err(error) = names::qualified_name(key) {
        let finding = INVALID_KEY.at(
            written.span,
            format!("{object} never becomes ready: `{key}` is not a valid label key, because {error}"),
        );
        return Some(finding.help("use up to 63 letters, digits, `-`, `_` and `.`, after an optional `domain/`"));
    }
    let is_declared = || cluster.settings.known_labels.iter().any(|known| known == key);
    let is_simulated = || target.provider == Provider::Kwok && cluster.supplied().knows_key(key);
    if provider::is_well_known(target, key) || is_declared() || is_simulated() {
        return None;
    }
    let hint = provider::hint_for_key(target.provider, key);
    if is_refused(object, key, hint) {
        let help = hint
            .map_or("use a well-known key, or a domain of your own for a custom label".into(), |hint| hint.to_string());
        let finding = REFUSED_KEY.at(
            written.span,
            format!("{object} never becomes ready, because Karpenter does not allow the label key `{key}`"),
        );
        let is_proven = !target.ahead && (target.pinned || !matches!(hint, Some(KeyHint::OtherRelease(_))));
        return Some(finding.label("restricted domain").help(help).severity(if is_proven {
            Severity::Error
        } else {
            Severity::Warning
        }));
    }

    let consequence = if requirement.is_label { "is only a custom label" } else { "filters no instance type" };
    let (rule, why) = match hint {
        // `node.kubernetes.io` is open to custom labels, which are often named after well-known ones.
        Some(KeyHint::Misspelt(meant))
            if requirement.is_label
                && names::domain(key) == "node.kubernetes.io"
                && names::domain(meant) != names::domain(key) =>
        {
            return None;
        }
        Some(KeyHint::Misspelt(_)) => (&MISSPELT_KEY, "Karpenter does not know this key".into()),
        // Pools carry such labels on purpose, so that workloads that select on them keep running.
        _ if requirement.is_label => return None,
        // An overlay can select on a custom label of any name.
        _ if object.kind == Kind::NodeOverlay => return None,
        // The `kwok` rules know what the simulation carries, and another provider's keys may be an unbundled one's own.
        Some(KeyHint::Foreign(..)) if matches!(target.provider, Provider::Kwok | Provider::Other) => return None,
        Some(KeyHint::OtherRelease(_)) => {
            (&FOREIGN_KEY, format!("Karpenter {} does not know this key", target.release))
        }
        Some(KeyHint::Foreign(..) | KeyHint::Replaced(_)) => {
            (&FOREIGN_KEY, format!("the {} provider does not know this key", target.provider))
        }
        None if names::domain(key) == "eks.amazonaws.com" && target.provider == Provider::Aws => {
            let finding = FOREIGN_KEY.at(
                written.span,
                format!("`{key}` in {object} {consequence}: only the nodes that EKS itself launches have this label"),
            );
            return Some(
                finding.help("delete it, or move it to `spec.template.metadata.labels` if workloads select on it"),
            );
        }
        None => return None,
    };
    Some(
        rule.at(written.span, format!("`{key}` in {object} {consequence}: {why}"))
            .label("taken as a custom label")
            .help(hint?.to_string())
            .offer_fix(Some(written.value), hint?.meant()),
    )
}

/// The CRD has had its say, and may be newer than the bundled keys, so only the known gaps between the two count.
fn is_refused(object: &Object, key: &str, hint: Option<KeyHint>) -> bool {
    let is_class_key = key.ends_with("nodeclass");
    let is_of_another_release = matches!(hint, Some(KeyHint::OtherRelease(known)) if known.releases != Releases::ALL);
    let crd_says_nothing = object.kind == Kind::Provisioner
        || names::domain(key) == "karpenter.kwok.sh"
        || object.target.release < Release::new(0, 32);
    object.kind.is_pool()
        && provider::is_restricted(object.target, key)
        && (is_class_key || is_of_another_release || crd_says_nothing)
}
