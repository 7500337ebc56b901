//! Whether the controller may use the key that a class encrypts its volumes with.

use super::examples::{eks, karpenter};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::model::class::ec2::Ec2Class;
use crate::model::cloud::rights::Request;
use crate::model::cloud::{Cloud, Name, Role};

macro_rules! encrypted {
    ($statements:literal) => {
        concat!(
            eks!([], karpenter!("21.3.1", $statements)),
            "resource \"aws_kms_key\" \"volumes\" {}\n",
            "resource \"kubectl_manifest\" \"class\" {\n  yaml_body = <<-YAML\n",
            "    apiVersion: karpenter.k8s.aws/v1\n    kind: EC2NodeClass\n    metadata: {name: default}\n    spec:\n      role: node\n",
            "      amiSelectorTerms: [{alias: al2023@v20250915}]\n      subnetSelectorTerms: [{id: subnet-0123456789abcdef0}]\n",
            "      securityGroupSelectorTerms: [{id: sg-0123456789abcdef0}]\n      blockDeviceMappings:\n        - deviceName: /dev/xvda\n",
            "          ebs: {volumeSize: 50Gi, volumeType: gp3, encrypted: true, kmsKeyID: \"${aws_kms_key.volumes.arn}\"}\n  YAML\n}\n"
        )
    };
}

rules! {
    /// A class encrypts a volume with a key that the controller may not use, so each instance ends as soon as it starts.
    ///
    /// EC2 uses the key in the name of whoever launches the instance. Either the key's policy allows that, or it leaves
    /// the decision to IAM and the controller's role does.
    KEY_NOT_GRANTED = "cloud/key-not-granted", Warning, Runtime, nature: KeepsNodesOut,
    bad: encrypted!("iam_policy_statements = []"),
    good: encrypted!("iam_policy_statements = [{ actions = [\"kms:*\"], resources = [aws_kms_key.volumes.arn] }]");
}

const ACTION: &str = "kms:CreateGrant";

pub(super) fn check(spec: Ec2Class, controller: &Role, cloud: &Cloud) -> Option<Finding> {
    let mut keys = spec.block_device_mappings().iter().filter_map(|mapping| mapping.ebs().kms_key().template());
    keys.find_map(|written| not_granted(&written.into(), controller, cloud))
}

fn not_granted(written: &Name, controller: &Role, cloud: &Cloud) -> Option<Finding> {
    let key = cloud.certain(|stack| &stack.keys).find(|key| key.ids.iter().any(|id| id.text == written.text))?;
    if cloud.is_open()
        || key.ids.iter().any(|id| cloud.mentions(&id.text))
        || key.policy.as_ref().is_some_and(|it| it.is_open)
    {
        return None;
    }
    let principals = key.policy.iter().flat_map(|policy| policy.granting(ACTION, "*")).flat_map(|it| &it.principals);
    let (accounts, others): (Vec<_>, Vec<_>) = principals.partition(|principal| principal.text.ends_with(":root"));
    if others.iter().any(|principal| cloud.may_mean(principal, &controller.name.text)) {
        return None;
    }
    if key.policy.is_none() || !accounts.is_empty() {
        cloud.rights_of(controller).refusal(&Request::to(ACTION))?;
    }
    let message =
        format!("the role `{}` may not use this key, so each instance ends as soon as it starts", controller.name);
    let help = "in the key's policy, allow it `kms:CreateGrant`, `kms:Decrypt`, `kms:DescribeKey`, `kms:GenerateDataKey*` and `kms:ReEncrypt*`";
    Some(KEY_NOT_GRANTED.at(written.span, message).related(key.span, "the key").help(help))
}
