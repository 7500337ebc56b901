//! An eksctl config beside the manifests.

use crate::support::fixture::Fixture;

const REPO: &str = "
    # file: cluster.yaml
    apiVersion: eksctl.io/v1alpha5
    kind: ClusterConfig
    metadata: {name: blue, region: eu-west-1}
    accessConfig:
      accessEntries: [{principalARN: 'arn:aws:iam::111122223333:role/node', type: EC2_LINUX}]
    iam:
      podIdentityAssociations: [{namespace: kube-system, serviceAccountName: karpenter}]
    managedNodeGroups:
      - {name: base, desiredCapacity: 2, taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}
    fargateProfiles: [{name: jobs, selectors: [{namespace: jobs}]}]
    # file: karpenter.yaml
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: karpenter}
    spec:
      destination: {namespace: kube-system, server: 'https://kubernetes.default.svc'}
      source:
        repoURL: public.ecr.aws/karpenter
        chart: karpenter
        targetRevision: 1.8.2
        helm: {valuesObject: {settings: {clusterName: blue}}}
    # file: class.yaml
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: default}
    spec:
      role: node
      amiSelectorTerms: [{alias: al2023@v20251016}]
      subnetSelectorTerms: [{tags: {karpenter.sh/discovery: blue}}]
      securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: blue}}]
";

#[test]
fn its_entries_groups_and_identities_are_checked() {
    let faults = |repo: &str| Fixture::new(repo).faults(&[]).concat();
    assert!(!faults(REPO).contains("cloud/"));
    for (from, to, rule) in [
        (", type: EC2_LINUX", "", "cloud/no-access-entry"),
        ("CriticalAddonsOnly", "dedicated", "cloud/no-node-for-controller"),
        ("namespace: jobs", "namespace: kube-system", "cloud/no-credentials"),
    ] {
        assert!(faults(&REPO.replace(from, to)).contains(rule), "{rule}");
    }
}
