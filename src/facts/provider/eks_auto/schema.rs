//! The shape of Auto Mode's NodeClass. AWS publishes no CRD, so this follows the EKS user guide.

pub type Fields = &'static [(&'static str, Shape)];

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Integer,
    Boolean,
    /// A map of texts, with any keys.
    Tags,
    List(&'static Shape),
    Map(Fields),
    /// A map to which AWS often adds, so that only a near miss of these fields is surely a mistake.
    GrowingMap(Fields),
    Anything,
}

use Shape::{Anything, Boolean, GrowingMap, Integer, List, Map, Tags, Text};

const SUBNETS: Shape = List(&Map(&[("id", Text), ("tags", Tags)]));
const GROUPS: Shape = List(&Map(&[("id", Text), ("name", Text), ("tags", Tags)]));

pub const SPEC: Shape = Map(&[
    ("role", Text),
    ("instanceProfile", Text),
    ("subnetSelectorTerms", SUBNETS),
    ("securityGroupSelectorTerms", GROUPS),
    ("podSubnetSelectorTerms", SUBNETS),
    ("podSecurityGroupSelectorTerms", GROUPS),
    (
        "capacityReservationSelectorTerms",
        List(&GrowingMap(&[("id", Text), ("tags", Tags), ("owner", Text), ("ownerID", Text)])),
    ),
    ("placementGroupSelector", GrowingMap(&[("id", Text), ("name", Text)])),
    ("snatPolicy", Text),
    ("networkPolicy", Text),
    ("networkPolicyEventLogs", Text),
    ("ephemeralStorage", Map(&[("size", Anything), ("iops", Integer), ("throughput", Integer), ("kmsKeyID", Text)])),
    ("advancedCompute", GrowingMap(&[("kubelet", Anything), ("kernel", Anything)])),
    (
        "advancedNetworking",
        GrowingMap(&[
            ("associatePublicIPAddress", Boolean),
            ("httpsProxy", Text),
            ("noProxy", List(&Text)),
            ("ipv4PrefixSize", Text),
            ("networkInterfaces", Anything),
        ]),
    ),
    ("advancedSecurity", GrowingMap(&[("fips", Boolean)])),
    ("certificateBundles", List(&Map(&[("name", Text), ("data", Text)]))),
    ("tags", Tags),
]);
