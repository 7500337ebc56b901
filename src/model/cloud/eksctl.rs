//! What an eksctl config says of the cluster. Its roles, subnets and groups are made by CloudFormation, and are not modelled.

use super::stack::{AccessEntry, AutoMode, FargateSelector, ManagedCluster, Membership, NodeGroup, PodIdentity, Stack};
use crate::k8s::object::Object;
use crate::k8s::provider::Provider;
use crate::model::eks::{self, EksctlCluster};
use crate::model::field::Strings;
use crate::model::name::{Name, Tags};

impl Stack {
    pub fn of_eksctl(object: &Object, origin: String) -> Self {
        let config = EksctlCluster::of(object);
        let is_on = config.has_auto_mode();
        let auto_mode = match is_on.setting().or(false) {
            Some(true) => is_on
                .span()
                .map_or(AutoMode::Unknown, |span| AutoMode::On { span, built_in_role: Some(Name::new("*", span)) }),
            // It can be turned on later, and the config is seldom kept up.
            _ => AutoMode::Unknown,
        };
        let cluster = ManagedCluster {
            span: object.name_span(),
            provider: Provider::Aws,
            name: Name::new(&object.id.name, object.name_span()),
            version: config.version().written().map(Name::from),
            region: config.region().template().map(Name::from),
            has_only_entries: None,
            auto_mode,
            has_outside_subnets: true,
            private_endpoint: None,
        };
        let lists = [config.managed_node_groups(), config.node_groups()];
        let mut node_groups: Vec<_> = lists.iter().flat_map(|list| list.iter()).filter_map(node_group).collect();
        if lists.iter().any(|list| list.is_open()) {
            node_groups.push(NodeGroup {
                span: cluster.span,
                labels: Tags::unknown(),
                taints: Vec::new(),
                membership: Membership::Unknown,
            });
        }
        let selectors = config.fargate_profiles().iter().flat_map(|profile| profile.selectors().iter());
        let fargate_selectors = selectors
            .filter_map(|it| {
                Some(FargateSelector { namespace: it.namespace().template()?.into(), labels: tags(it.labels()) })
            })
            .collect();
        Self {
            origin,
            clusters: vec![cluster],
            node_groups,
            fargate_selectors,
            access_entries: config.access_entries().iter().filter_map(access_entry).collect(),
            pod_identities: config.pod_identities().iter().filter_map(pod_identity).collect(),
            is_open: true,
            is_partial: true,
            may_map_roles: true,
            ..Self::default()
        }
    }
}

fn node_group(group: eks::NodeGroup) -> Option<NodeGroup> {
    let keys = group.taints().iter().filter(|taint| taint.is_binding()).filter_map(|taint| taint.key().written());
    Some(NodeGroup {
        span: group.start()?,
        labels: tags(group.labels()),
        taints: keys.collect(),
        membership: Membership::Unknown,
    })
}

fn access_entry(entry: eks::Principal) -> Option<AccessEntry> {
    let span = entry.start()?;
    let kind = entry.entry_type().setting().or("STANDARD")?;
    Some(AccessEntry { span, role: entry.principal_arn().template()?.into(), kind: Name::new(kind, span) })
}

fn pod_identity(association: eks::PodIdentityAssociation) -> Option<PodIdentity> {
    let span = association.start()?;
    Some(PodIdentity {
        span,
        namespace: association.namespace().template()?.into(),
        service_account: association.service_account().template()?.into(),
        // Without an ARN eksctl makes the role.
        role: association.role_arn().template().map_or_else(|| Name::new("eksctl-*", span), Name::from),
    })
}

fn tags(labels: Strings) -> Tags {
    let entries = labels.iter().filter_map(|(key, value)| Some((key.value.into(), value.written()?.into())));
    Tags { entries: entries.collect(), is_open: labels.holds_unknown(), has_new_keys: false }
}
