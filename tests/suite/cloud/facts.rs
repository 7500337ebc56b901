//! Single facts about images, taints, charts and Auto Mode, each beside its nearest harmless neighbour.

use crate::support::fixture::Fixture;

#[test]
fn named_images_are_told_apart_only_by_architecture() {
    let class = "
        # file: class.yaml
        # EC2NodeClass spec
        amiFamily: AL2023
        amiSelectorTerms:
          - name: amazon-eks-node-al2023-x86_64-standard-1.33-v20250915
          - name: amazon-eks-node-al2023-SECOND
        # end
    ";
    let with = |second| Fixture::new(&class.replace("SECOND", second)).check();
    with("arm64-nvidia-1.33-v20250915");
    with("x86_64-nvidia-1.33-v20250915  # fault: nodeclass/ami-ambiguous warning");
    with("arm64-standard-1.3-v20250915  # fault: nodeclass/ami-version warning");
}

#[test]
fn only_the_effect_that_the_kubelet_adds_is_a_duplicate() {
    let pool = "
        # file: pool.yaml
        # NodePool spec.template.spec
        startupTaints:
          - {key: node.cloudprovider.kubernetes.io/uninitialized, effect: NoExecute}
          - {key: node.cloudprovider.kubernetes.io/uninitialized, effect: NoSchedule}  # fault: nodepool/invalid-taint warning
        # end
    ";
    Fixture::new(pool).check();
}

#[test]
fn a_class_of_auto_mode_is_held_against_the_user_guide() {
    let class = "
        # file: class.yaml
        apiVersion: eks.amazonaws.com/v1
        kind: NodeClass
        metadata: {name: private}
        spec:
          role: node
          subnetSelectorTerms:
            - tags: {tier: private}
              zone: a  # fault: nodeclass/auto-mode warning
          securityGroupSelectorTerms: [{name: nodes}]
          ephemeralStorage:
            iops: many  # fault: nodeclass/auto-mode warning
          advancedNetworking:
            somethingNew: true
            httpProxy: http://192.0.2.4:3128  # fault: nodeclass/auto-mode warning
          tags:
            cost-center: 4711  # fault: nodeclass/auto-mode warning
    ";
    Fixture::new(class).check();
}

#[test]
fn a_dependency_reads_only_the_values_under_its_alias() {
    let chart = "
        # file: Chart.yaml
        apiVersion: v2
        name: nodes
        version: 0.1.0
        dependencies: [{name: karpenter, alias: scaler, version: 1.8.2, repository: oci://public.ecr.aws/karpenter}]
        # file: templates/pool.yaml
        # NodePool spec
        weight: 1
        # end
        # file: values.yaml
        scaler:
          settings: {clusterName: blue, interruptionQueue: blue}
        settings:
          clusterName: blue
          batchMaxDuration: 30s  # fault: controller/unread-value warning
    ";
    Fixture::new(chart).check();
}
