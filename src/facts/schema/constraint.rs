//! The constraints that upstream states in CEL, as data for checks of our own.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::base::text::stable_hash;
use crate::yaml::Text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "check", rename_all = "kebab-case")]
pub enum Constraint {
    // On a string or a list.
    NotEmpty,

    // On the fields of an object.
    ExactlyOneOf {
        fields: Vec<Text>,
    },
    AtLeastOneOf {
        fields: Vec<Text>,
    },
    AtMostOneOf {
        fields: Vec<Text>,
    },
    Needs {
        field: Text,
        other: Text,
    },
    Ordered {
        low: Text,
        high: Text,
        strict: bool,
    },
    KeysAlsoIn {
        field: Text,
        other: Text,
    },

    // On the items of a list.
    EachHasOneOf {
        fields: Vec<Text>,
    },
    EachBothOrNeither {
        fields: [Text; 2],
    },
    /// When `lenient`, the list is refused only if no term is free of the combination.
    TermExcludes {
        field: Text,
        others: Vec<Text>,
        lenient: bool,
    },

    // On the entries of a map.
    AllowedKeys {
        keys: Vec<Text>,
    },
    ForbiddenKeys {
        keys: Vec<Text>,
    },
    ForbiddenKeyPrefix {
        prefix: Text,
    },
    KeyCharacters {
        forbidden: Text,
    },
    KeyLength {
        max: usize,
    },
    ValueLength {
        max: usize,
    },
    NoBlankEntries,
    NoNegativeValues,

    // On a label key, or the keys of a map of labels.
    /// Keys whose domain ends in `domain` are refused, but for `keys` and those under `subdomains`.
    LabelDomain {
        domain: Text,
        subdomains: Vec<Text>,
        keys: Vec<Text>,
    },
    LabelForbidden {
        key: Text,
    },

    // On a pool.
    NeedsValues {
        operator: Text,
    },
    IntegerBound {
        operators: Vec<Text>,
    },
    MinValuesListed,
    StaticLimits,
    UnderutilizedHasNoDelay,
    EmptyNeedsDelay,

    // On an EC2NodeClass.
    AliasAlone,
    AliasFormat {
        blanks: bool,
    },
    AliasFamily {
        families: Vec<Text>,
    },
    AliasOnlyLatest {
        families: Vec<Text>,
    },
    AliasImpliesFamily {
        alias: Text,
        family: Text,
    },
    FamilyOrAlias,
    CustomNeedsAmi,
    OneRootVolume,
    PrimaryInterface,
    DistinctInterfaces,

    // On a class's image, ports and local DNS.
    FipsImage,
    SwapAllowed,
    PortWithin {
        field: Text,
        position: usize,
        min: i64,
        max: i64,
    },
    PortsAscend {
        field: Text,
    },
    DnsZones {
        zones: Vec<Text>,
    },
    DnsClusterZoneStaysInside,
    DnsRootZoneStaysOutside,
    DnsExternalZoneStaysOutside,
    DnsVerifyNeedsUdp,

    // On an update.
    Immutable,
    FieldImmutable {
        field: Text,
    },
    /// Each of the fields stays set, or stays unset.
    PresenceImmutable {
        fields: Vec<Text>,
    },

    /// An imported rule that has no check yet. It is reported as skipped.
    Unreviewed {
        fingerprint: Text,
    },
}

const BY_FINGERPRINT: &str = include_str!("../../../schemas/constraints.tsv");

impl Constraint {
    /// The fingerprint of a CEL rule, and the constraint that stands for it if there is one.
    ///
    /// The fingerprint leaves out white space and the members of string lists, so that a release that only allows
    /// another label key needs no new entry. An entry takes the rule's list where it says `"$list"`.
    pub fn for_cel(rule: &str) -> (u64, Option<Self>) {
        let compact: String =
            rule.chars().filter(|c| !c.is_whitespace()).map(|c| if c == '"' { '\'' } else { c }).collect();
        let (shape, lists) = without_lists(&compact);
        let fingerprint = stable_hash(&shape);
        let prefix = format!("{fingerprint:016x}\t");
        let constraint = BY_FINGERPRINT.lines().find_map(|line| line.strip_prefix(&prefix)).and_then(|entry| {
            let list = Json::from(lists.concat()).to_string();
            serde_json::from_str(&entry.replace("\"$list\"", &list)).ok()
        });
        (fingerprint, constraint)
    }
}

fn without_lists(rule: &str) -> (String, Vec<Vec<&str>>) {
    let (mut shape, mut lists, mut rest) = (String::new(), Vec::new(), rule);
    while let Some(open) = rest.find("['") {
        let (mut members, mut inside) = (Vec::new(), &rest[open + 1..]);
        while let Some((member, after)) = inside.strip_prefix('\'').and_then(|quoted| quoted.split_once('\'')) {
            members.push(member);
            inside = after.strip_prefix(',').unwrap_or(after);
        }
        shape += &rest[..=open];
        rest = if inside.starts_with(']') {
            lists.push(members);
            inside
        } else {
            &rest[open + 1..]
        };
    }
    (shape + rest, lists)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_a_constraint() {
        for (_, entry) in BY_FINGERPRINT.lines().filter_map(|line| line.split_once('\t')) {
            assert!(serde_json::from_str::<Constraint>(&entry.replace("\"$list\"", "[]")).is_ok(), "{entry}");
        }
    }

    #[test]
    fn a_fingerprint_ignores_layout_and_list_members() {
        let fingerprint = |rule| Constraint::for_cel(rule).0;
        assert_eq!(fingerprint("self.size in ['a', 'b']"), fingerprint("self.size  in [ \"c\", ]"));
        assert_ne!(fingerprint("self.size > 1"), fingerprint("self.size > 2"));
    }
}
