//! What a repo can say of an EKS cluster itself: eksctl's config, and the roles in `aws-auth`.

use super::field::{Field, List, Place, Strings, View, views};
use super::metadata::config_map_data;
use super::release::ChartRelease;
use super::taint::Taint;
use crate::base::source::{Sources, Spanned};
use crate::k8s::object::Object;
use crate::yaml::{Embedded, Node};

views! {
    EksctlCluster {
        version: Place<'a> = "metadata.version",
        region: Field<'a, &'a str> = "metadata.region",
        has_auto_mode: Field<'a, bool> = "autoModeConfig.enabled",
        authentication_mode: Field<'a, &'a str> = "accessConfig.authenticationMode",
        access_entries: List<'a, Principal<'a>> = "accessConfig.accessEntries",
        identity_mappings: List<'a, Principal<'a>> = "iamIdentityMappings",
        pod_identities: List<'a, PodIdentityAssociation<'a>> = "iam.podIdentityAssociations",
        /// With this eksctl installs Karpenter, and maps its node role.
        karpenter: Place<'a> = "karpenter",
        node_groups: List<'a, NodeGroup<'a>> = "nodeGroups",
        managed_node_groups: List<'a, NodeGroup<'a>> = "managedNodeGroups",
        fargate_profiles: List<'a, FargateProfile<'a>> = "fargateProfiles",
        auto_mode: Place<'a> = "autoModeConfig",
        addons: List<'a, EksAddon<'a>> = "addons",
    }

    EksAddon {
        name: Field<'a, &'a str> = "name",
        /// JSON or YAML in a string.
        configuration: Place<'a> = "configurationValues",
    }

    NodeGroup {
        desired_capacity: Field<'a, i64> = "desiredCapacity",
        labels: Strings<'a> = "labels",
        taints: List<'a, Taint<'a>> = "taints",
    }

    PodIdentityAssociation {
        namespace: Field<'a, &'a str> = "namespace",
        service_account: Field<'a, &'a str> = "serviceAccountName",
        role_arn: Field<'a, &'a str> = "roleARN",
    }

    FargateProfile {
        selectors: List<'a, FargateSelector<'a>> = "selectors",
    }

    FargateSelector {
        namespace: Field<'a, &'a str> = "namespace",
        labels: Strings<'a> = "labels",
    }

    /// The data of the ConfigMap `aws-auth`.
    AwsAuth {
        roles: Place<'a> = "mapRoles",
    }

    /// An access entry, or a mapping of eksctl's.
    Principal {
        principal_arn: Place<'a> = "principalARN",
        arn: Place<'a> = "arn",
        entry_type: Field<'a, &'a str> = "type",
    }

    /// An item of `mapRoles`.
    RoleMapping {
        arn: Place<'a> = "rolearn",
        username: Place<'a> = "username",
        groups: List<'a, Field<'a, &'a str>> = "groups",
    }
}

impl<'a> EksctlCluster<'a> {
    pub fn of(object: &'a Object) -> Self {
        Self(Place::of(&object.root))
    }

    /// How many nodes the cluster has without Karpenter. `None` where that is not known, or pods need no node.
    pub fn own_nodes(self) -> Option<Spanned<i64>> {
        let lists = [self.managed_node_groups(), self.node_groups()];
        if !self.fargate_profiles().is_unset()
            || !self.auto_mode().is_unset()
            || lists.iter().any(|list| list.is_open())
        {
            return None;
        }
        let sizes = lists.into_iter().flat_map(List::iter).map(|group| group.desired_capacity().get());
        let sizes: Vec<_> = sizes.collect::<Option<_>>()?;
        Some(Spanned {
            value: sizes.iter().fold(0, |sum, size| size.value.saturating_add(sum)),
            span: sizes.first()?.span,
        })
    }

    /// The EKS add-ons that it configures.
    pub(super) fn configured_addons(self, sources: &Sources) -> Vec<ChartRelease> {
        let release = |addon: EksAddon| {
            let text = Embedded::new(addon.configuration().node()?, sources)?;
            Some(ChartRelease::of_eks_addon(addon.name().get()?, text.parse(0..text.text.len()).pop()?.root?))
        };
        self.addons().iter().filter_map(release).collect()
    }

    /// Whether it may let nodes with this role join.
    pub fn may_admit(self, role: &str) -> bool {
        let lists = [self.access_entries(), self.identity_mappings()];
        let mut arns =
            lists.into_iter().flat_map(List::iter).flat_map(|principal| [principal.principal_arn(), principal.arn()]);
        !self.karpenter().is_unset() || lists.iter().any(|list| list.is_open()) || arns.any(|arn| may_name(arn, role))
    }
}

impl<'a> AwsAuth<'a> {
    pub const NAME: &'static str = "aws-auth";

    pub fn of(config_map: &'a Object) -> Self {
        Self(*config_map_data(config_map))
    }
}

/// Whether an ARN is that of the role, or a placeholder leaves that open.
pub fn may_name(arn: Place, role: &str) -> bool {
    let name = arn.template().and_then(|arn| arn.value.rsplit_once('/')).map(|(_, name)| name);
    name == Some(role) || arn.is_unknown() && name.is_none_or(crate::yaml::placeholder::contains)
}

impl<'a> RoleMapping<'a> {
    /// Reads the document that `mapRoles` holds.
    pub fn all(document: &'a Node) -> List<'a, Self> {
        List::at(Place::of(document))
    }
}
