//! An InstanceGroup. The view reads a group as it is written, or with instance-manager's defaults applied.

use super::field::{Field, List, Place, Strings, View, views};
use crate::base::source::Span;
use crate::yaml::Node;

/// The ConfigMap names fields by these paths.
pub const CONFIGURATION: &str = "spec.eks.configuration";
pub const IMAGE: &str = "spec.eks.configuration.image";

/// The name of the ConfigMap, and of the namespace in which the controller looks for it by default.
pub const CONFIG_NAME: &str = "instance-manager";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Boundaries,
    Defaults,
    Conditionals,
    RequiredConditionals,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Boundaries, Self::Defaults, Self::Conditionals, Self::RequiredConditionals];

    pub fn key(self) -> &'static str {
        match self {
            Self::Boundaries => "boundaries",
            Self::Defaults => "defaults",
            Self::Conditionals => "conditionals",
            Self::RequiredConditionals => "required-conditionals",
        }
    }
}

views! {
    Group {
        annotations: Strings<'a> = "metadata.annotations",
        provisioner: Field<'a, &'a str> = "spec.provisioner",
        strategy_type: Field<'a, &'a str> = "spec.strategy.type",
        crd_strategy: CrdStrategy<'a> = "spec.strategy.crd",
        eks: ScalingGroup<'a> = "spec.eks",
        eks_managed: ScalingGroup<'a> = "spec.eks-managed",
        eks_fargate: Place<'a> = "spec.eks-fargate",
        configuration: Configuration<'a> = CONFIGURATION,
    }

    CrdStrategy {
        spec: Place<'a> = "spec",
        crd_name: Place<'a> = "crdName",
        status_path: Place<'a> = "statusJSONPath",
        success: Place<'a> = "statusSuccessString",
        failure: Place<'a> = "statusFailureString",
    }

    ScalingGroup {
        min_size: Field<'a, i64> = "minSize",
        max_size: Field<'a, i64> = "maxSize",
        /// `LaunchTemplate` or `LaunchConfiguration`.
        launch_type: Field<'a, &'a str> = "type",
        warm_pool: Place<'a> = "warmPool",
    }

    Configuration {
        cluster_name: Place<'a> = "clusterName",
        subnets: Place<'a> = "subnets",
        security_groups: Place<'a> = "securityGroups",
        image: Field<'a, &'a str> = "image",
        instance_type: Field<'a, &'a str> = "instanceType",
        spot_price: Place<'a> = "spotPrice",
        mixed_instances: MixedInstances<'a> = "mixedInstancesPolicy",
        volumes: List<'a, GroupVolume<'a>> = "volumes",
        lifecycle_hooks: List<'a, LifecycleHook<'a>> = "lifecycleHooks",
        user_data: List<'a, UserDataStage<'a>> = "userData",
        licenses: List<'a, Field<'a, &'a str>> = "licenseSpecifications",
        placement: Placement<'a> = "placement",
        container_runtime: Field<'a, &'a str> = "bootstrapOptions.containerRuntime",
    }

    MixedInstances {
        strategy: Field<'a, &'a str> = "strategy",
        spot_ratio: Field<'a, &'a str> = "spotRatio",
        spot_pools: Place<'a> = "spotPools",
        instance_pool: Field<'a, &'a str> = "instancePool",
        instance_types: List<'a, MixedType<'a>> = "instanceTypes",
    }

    MixedType {
        name: Field<'a, &'a str> = "type",
    }

    GroupVolume {
        volume_type: Field<'a, &'a str> = "type",
        size: Field<'a, i64> = "size",
        iops: Field<'a, i64> = "iops",
        throughput: Field<'a, i64> = "throughput",
        snapshot: Place<'a> = "snapshotId",
        file_system: Field<'a, &'a str> = "mountOptions.fileSystem",
        mount: Field<'a, &'a str> = "mountOptions.mount",
    }

    LifecycleHook {
        name: Place<'a> = "name",
        lifecycle: Field<'a, &'a str> = "lifecycle",
        default_result: Field<'a, &'a str> = "defaultResult",
        notification_arn: Field<'a, &'a str> = "notificationArn",
        role_arn: Field<'a, &'a str> = "roleArn",
    }

    UserDataStage {
        stage: Field<'a, &'a str> = "stage",
    }

    Placement {
        tenancy: Field<'a, &'a str> = "tenancy",
        host_resource_group: Field<'a, &'a str> = "hostResourceGroupArn",
        availability_zone: Place<'a> = "availabilityZone",
    }
}

impl<'a> Group<'a> {
    /// Reads a whole object, or a set of defaults, which has the same shape.
    pub fn of(root: &'a Node) -> Self {
        Self::at(Place::of(root))
    }

    /// Whether it is an Auto Scaling group that instance-manager runs itself, from `spec.eks`.
    pub fn is_self_managed(self) -> bool {
        self.provisioner().is_word("eks")
    }

    /// The paths of the fields that instance-manager requires, and that are unset or blank.
    pub fn missing_fields(self) -> Vec<String> {
        let mut missing = Vec::new();
        let mut require = |parent: Place, fields: &[Place]| {
            if parent.is_unset() || fields.is_empty() && parent.is_blank() {
                return missing.push(parent.field_name().to_owned());
            }
            let blank = fields.iter().filter(|field| field.is_blank());
            missing.extend(blank.map(|field| format!("{}.{}", parent.field_name(), field.field_name())));
        };
        require(*self.provisioner(), &[]);
        if self.is_self_managed() {
            let configuration = self.configuration();
            require(
                *configuration,
                &[
                    configuration.cluster_name(),
                    configuration.subnets(),
                    configuration.security_groups(),
                    *configuration.image(),
                    *configuration.instance_type(),
                ],
            );
        } else if self.provisioner().is_word("eks-managed") {
            require(*self.eks_managed(), &[]);
        } else if self.provisioner().is_word("eks-fargate") {
            require(self.eks_fargate(), &[]);
            require(*self.strategy_type(), &[]);
        }
        if self.strategy_type().is_word("crd") {
            let crd = self.crd_strategy();
            require(*crd, &[crd.spec(), crd.crd_name(), crd.status_path(), crd.success(), crd.failure()]);
        }
        missing
    }

    /// What makes the controller bootstrap it as Amazon Linux 2023: a NodeConfig stage, or the annotation.
    pub fn al2023_marker(self) -> Option<Span> {
        let stages = self.configuration().user_data().iter().map(UserDataStage::stage);
        let annotation = self.annotations().get("instancemgr.keikoproj.io/os-family");
        let mut markers = stages.map(|stage| (stage, "NodeConfigYaml")).chain([(annotation, "amazonlinux2023")]);
        markers.find(|(field, word)| field.is_word(word))?.0.span()
    }

    pub fn has_launch_configuration(self) -> bool {
        self.eks().launch_type().is("LaunchConfiguration")
    }
}

impl<'a> Field<'a, &'a str> {
    /// Whether it is this word in any letter case, which is how instance-manager compares.
    pub fn is_word(self, word: &str) -> bool {
        self.value().is_some_and(|value| value.eq_ignore_ascii_case(word))
    }
}
