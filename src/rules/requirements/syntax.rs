//! Values that are no label values, and values that the operator does not read.

use crate::base::{suggest, text};
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::k8s::names;
use crate::k8s::object::{Kind, Object};
use crate::k8s::requirement::{Operator, Requirement};

rules! {
    /// A requirement's value is not a valid label value.
    ///
    /// The API server does not check the items of `values`, so the object is admitted. Karpenter then marks it
    /// not ready and ignores it. The usual cause is several values in one string. A Provisioner's operator is held to
    /// this rule too, since its CRD takes any.
    INVALID_VALUE = "requirements/invalid-value", Error, Runtime,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-category, operator: In, values: ["c,m,r"]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
    "#;

    /// A requirement lists values under `Exists` or `DoesNotExist`, which do not read them.
    IGNORED_VALUES = "requirements/ignored-values", Warning, Runtime,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/arch, operator: Exists, values: [amd64]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/arch, operator: In, values: [amd64]}
    "#;
}

pub(super) fn check(object: &Object, requirement: &Requirement, out: &mut Findings) {
    let key = requirement.written_key.value;
    let mut invalid =
        requirement.values.iter().filter_map(|value| Some((value, names::label_value(value.value).err()?)));
    if let Some(finding) = unknown_operator(object, requirement) {
        out.add(object, finding);
    } else if let Some((operator, needed)) = requirement.operator.zip(requirement.missing_values()) {
        // Later API versions have the server refuse this.
        if object.kind == Kind::Provisioner {
            let message = format!("`{operator}` on `{key}` needs {needed}, so Karpenter refuses {object}");
            out.add(
                object,
                INVALID_VALUE.at(requirement.span, message).help("correct `values`, or use another operator"),
            );
        }
    } else if let Some((value, cause)) = invalid.next() {
        let written = text::excerpt(value.value);
        let message = format!("Karpenter ignores {object}: `{written}` is not a valid label value, because {cause}");
        let mut finding = INVALID_VALUE.at(value.span, message).help(way_out(requirement, value.value));
        for (other, cause) in invalid {
            finding = finding.related(other.span, format!("also invalid: {cause}"));
        }
        out.add(object, finding);
    } else if let Some(operator @ (Operator::Exists | Operator::DoesNotExist)) = requirement.operator
        && requirement.values.iter().any(|value| !value.value.is_empty())
    {
        let meant = if operator == Operator::Exists { Operator::In } else { Operator::NotIn };
        let finding = IGNORED_VALUES.at(
            requirement.span,
            format!("`{operator}` does not look at `values`, so Karpenter ignores those given for `{key}`"),
        );
        out.add(object, finding.help(format!("use `{meant}` to select by value, or remove `values`")));
    }
}

/// A Provisioner's CRD takes any text there, and leaves the check to Karpenter.
fn unknown_operator(object: &Object, requirement: &Requirement) -> Option<Finding> {
    let written = requirement.written_operator.filter(|_| object.kind == Kind::Provisioner)?;
    let known = [Operator::In, Operator::NotIn, Operator::Exists, Operator::DoesNotExist, Operator::Gt, Operator::Lt];
    let names = known.map(Operator::name);
    if names.contains(&written.value) {
        return None;
    }
    let message = format!("Karpenter refuses {object}: there is no operator `{}`", text::excerpt(written.value));
    let finding = INVALID_VALUE.at(written.span, message).help(format!("use one of {}", names.join(", ")));
    Some(finding.suggest(suggest::nearest(written.value, names)))
}

fn way_out(requirement: &Requirement, value: &str) -> String {
    let parts: Vec<_> =
        value.split([',', ' ', '|', ';', '[', ']', '"', '\'']).filter(|part| !part.is_empty()).collect();
    match parts[..] {
        _ if value.contains('*') => {
            "values are matched exactly; to select a whole family, require the family's label".to_owned()
        }
        [only] if names::label_value(only).is_ok() => format!("did you mean `{only}`?"),
        [_, _, ..] if !requirement.is_label && parts.iter().all(|part| names::label_value(part).is_ok()) => {
            format!("give each value as an item of its own: [{}]", text::excerpt(&parts.join(", ")))
        }
        _ => "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end".to_owned(),
    }
}
