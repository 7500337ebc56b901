//! The spec of an EC2NodeClass, or of the AWSNodeTemplate that came before it.

use super::Class;
use super::ami::{Alias, AmiFamily};
use super::volume::BlockDeviceMapping;
use crate::k8s::object::Kind;
use crate::model::field::{Field, List, Place, Strings, views};

views! {
    Ec2Class {
        role: Field<'a, &'a str> = "role",
        instance_profile: Field<'a, &'a str> = "instanceProfile",
        ami_family: Field<'a, AmiFamily> = "amiFamily",
        ami_terms: Terms<'a> = "amiSelectorTerms",
        subnet_terms: Terms<'a> = "subnetSelectorTerms",
        security_group_terms: Terms<'a> = "securityGroupSelectorTerms",
        reservation_terms: Terms<'a> = "capacityReservationSelectorTerms",
        user_data: Field<'a, &'a str> = "userData",
        block_device_mappings: List<'a, BlockDeviceMapping<'a>> = "blockDeviceMappings",
        instance_store_policy: Field<'a, &'a str> = "instanceStorePolicy",
        metadata_options: MetadataOptions<'a> = "metadataOptions",
        network_interfaces: List<'a, NetworkInterface<'a>> = "networkInterfaces",
        ip_prefix_count: Field<'a, i64> = "ipPrefixCount",
        public_address: Place<'a> = "associatePublicIPAddress",
        auto_mode_public_address: Place<'a> = "advancedNetworking.associatePublicIPAddress",
        placement_group: Place<'a> = "placementGroupSelector",
        connection_tracking: Place<'a> = "connectionTracking",
        nested_virtualization: Field<'a, &'a str> = "cpuOptions.nestedVirtualization",
        /// An AWSNodeTemplate has this and the next three in place of the terms.
        ami_selector: Strings<'a> = "amiSelector",
        subnet_selector: Strings<'a> = "subnetSelector",
        security_group_selector: Strings<'a> = "securityGroupSelector",
        launch_template: Place<'a> = "launchTemplate",
    }

    /// One way to select AMIs, subnets, security groups or reservations.
    SelectorTerm {
        id: Field<'a, &'a str> = "id",
        name: Field<'a, &'a str> = "name",
        alias: Field<'a, Alias<'a>> = "alias",
        owner: Field<'a, &'a str> = "owner",
        tags: Strings<'a> = "tags",
        ssm_parameter: Field<'a, &'a str> = "ssmParameter",
    }

    MetadataOptions {
        endpoint: Field<'a, &'a str> = "httpEndpoint",
        ipv6: Field<'a, &'a str> = "httpProtocolIPv6",
        tokens: Field<'a, &'a str> = "httpTokens",
        hop_limit: Field<'a, i64> = "httpPutResponseHopLimit",
    }

    NetworkInterface {
        card: Field<'a, i64> = "networkCardIndex",
        device: Field<'a, i64> = "deviceIndex",
        interface_type: Field<'a, &'a str> = "interfaceType",
    }
}

pub type Terms<'a> = List<'a, SelectorTerm<'a>>;

impl<'a> Class<'a> {
    pub fn ec2(&self) -> Option<Ec2Class<'a>> {
        self.spec_of(&[Kind::Ec2NodeClass, Kind::AwsNodeTemplate])
    }
}

impl<'a> Ec2Class<'a> {
    pub fn alias(self) -> Option<Field<'a, Alias<'a>>> {
        self.ami_terms().iter().map(SelectorTerm::alias).find(|alias| !alias.is_unset())
    }

    /// For each way in which it selects AMIs, the name or SSM path that it goes by, which may be unset.
    pub fn ami_names(self) -> impl Iterator<Item = Field<'a, &'a str>> {
        let of_term = |term: SelectorTerm<'a>| if term.name().is_set() { term.name() } else { term.ssm_parameter() };
        let selector = self.ami_selector();
        let mut by_filter = ["aws::name", "name", "Name"].into_iter().map(|key| selector.get(key));
        let of_selector = by_filter.find(|name| name.is_set()).unwrap_or_else(Field::unset);
        self.ami_terms().iter().map(of_term).chain((!selector.is_unset()).then_some(of_selector))
    }
}

impl NetworkInterface<'_> {
    /// Such an interface has no IP address, so it carries no pod.
    pub fn is_efa_only(self) -> bool {
        self.interface_type().is("efa-only")
    }
}
