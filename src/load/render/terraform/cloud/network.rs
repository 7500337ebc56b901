//! Subnets, their routes and security groups: as plain resources, and from the VPC module.

use std::collections::BTreeSet;

use super::declared::{self, Declared, members, name};
use super::resources::Defaults;
use crate::base::sole;
use crate::facts::provider::aws::modules::{ModuleVersion, SUBNET_TIERS};
use crate::load::eval::hcl::Value;
use crate::load::guess::cloud;
use crate::model::cloud::*;

const HTTPS: i64 = 443;
const DNS: i64 = 53;

/// Adds a resource of a type that is modelled. `has_lifecycle` says that it ignores changes to something.
pub fn add(kind: &str, it: &Declared, has_lifecycle: bool, defaults: &Defaults, stack: &mut Stack) -> Option<()> {
    let (span, owns_tags) = (it.span, !has_lifecycle && !defaults.ignores_tags);
    let tags = || defaults.tags.clone().and(&it.tags("tags"));
    match kind {
        "aws_subnet" => {
            let lacks_address =
                it.flag("map_public_ip_on_launch", false) == Some(false) && it.get("ipv6_cidr_block").is_none();
            stack.subnets.push(Subnet {
                span,
                id: it.generated("id"),
                tags: tags(),
                gives_no_address: lacks_address.then_some(span),
                route: Route::Other,
                prefix_length: it.get("cidr_block").and_then(|range| prefix_length(&range, it)),
                owns_tags,
            });
        }
        "aws_route_table" => {
            let is_public = |route: &Value| !route.is_doubtful && leads_to_gateway(&nested(route), "cidr_block");
            stack.public_tables.extend(it.members("route").iter().any(is_public).then(|| it.generated("id")));
        }
        "aws_route" if leads_to_gateway(it, "destination_cidr_block") => {
            stack.public_tables.push(it.name("route_table_id")?)
        }
        "aws_route_table_association" => {
            stack.table_uses.push(TableUse { subnet: it.name("subnet_id")?, table: it.name("route_table_id")? });
        }
        "aws_security_group" => {
            let id = it.generated("id");
            for rule in it.members("ingress") {
                add_ingress(&nested(&rule), &id, stack);
            }
            stack
                .openings
                .extend(it.members("egress").first().map(|_| Opening { group: id.clone(), passage: Passage::Out }));
            stack.security_groups.push(SecurityGroup { span, id, tags: tags(), owns_tags });
            stack
                .group_rules
                .extend(["ingress", "egress"].into_iter().filter_map(|argument| rules_in(it, argument, "id")));
        }
        "aws_security_group_rule" | "aws_vpc_security_group_ingress_rule" | "aws_vpc_security_group_egress_rule" => {
            let (group, json) = (it.name("security_group_id")?, name(&it.all().to_json_text()));
            let direction = it.name_or("type", if kind.contains("egress") { "egress" } else { "ingress" });
            if direction.may_be("ingress") {
                add_ingress(it, &group, stack);
            }
            if direction.may_be("egress") {
                stack.openings.push(Opening { group: group.clone(), passage: Passage::Out });
            }
            stack.group_rules.push(GroupRules { group, label: it.address.clone(), json });
        }
        "aws_ec2_tag" => {
            let resource = it.name("resource_id")?;
            let kind = cloud::taggable(&resource.text).or_else(|| cloud::taggable(&it.address));
            stack.added_tags.push(AddedTag { span, resource, kind, key: it.name("key")?, value: it.name("value")? });
        }
        _ => {}
    }
    Some(())
}

/// One from `cidrsubnet` is only good for comparing with others, since the VPC's range is taken to be a /16.
fn prefix_length(range: &Value, it: &Declared) -> Option<u8> {
    if let Some(range) = range.as_str() {
        return range.split_once('/')?.1.parse().ok();
    }
    let new_bits = it.source_at(range.span)?.split_once("cidrsubnet(")?.1.split(',').nth(1)?;
    new_bits.trim().parse::<u8>().ok()?.checked_add(16)
}

fn nested(block: &Value) -> Declared<'_> {
    Declared::of_object(block, "", block.span)
}

fn leads_to_gateway(route: &Declared, destination: &str) -> bool {
    route.name(destination).is_some_and(|range| range.text == "0.0.0.0/0")
        && route.name("gateway_id").is_some_and(|id| id.text.contains("aws_internet_gateway."))
}

/// Reads a rule in any of the provider's three forms, or in that of the EKS module.
pub fn add_ingress(rule: &Declared, group: &Name, stack: &mut Stack) {
    let port = |argument| rule.get(argument).and_then(|port| port.to_int());
    let protocol = rule.first(&["protocol", "ip_protocol"]).and_then(|protocol| protocol.to_text());
    let has_ports = protocol.is_some_and(|protocol| protocol != "-1" && protocol != "all");
    let ports = port("from_port").zip(port("to_port")).filter(|_| has_ports);
    let may_open = |port: i64| ports.is_none_or(|(from, to)| (from..=to).contains(&port));
    let mut sources: Vec<_> = rule.members("security_groups").iter().map(name).collect();
    sources.extend(rule.first(&["source_security_group_id", "referenced_security_group_id"]).as_ref().map(name));
    sources.extend((rule.flag("self", false) != Some(false)).then(|| group.clone()));
    let has_ranges =
        ["cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids"].iter().any(|it| !rule.members(it).is_empty());
    let is_for_anyone = has_ranges || sources.is_empty();
    let mut passages = vec![Passage::OtherPortIn];
    if may_open(HTTPS) {
        passages.extend(is_for_anyone.then_some(Passage::HttpsFromAnywhere));
        passages.extend(sources.iter().cloned().map(Passage::HttpsFrom));
    }
    if may_open(DNS) {
        passages.extend(is_for_anyone.then_some(Passage::DnsFromAnywhere));
        passages.extend(sources.into_iter().map(Passage::DnsFrom));
    }
    stack.openings.extend(passages.into_iter().map(|passage| Opening { group: group.clone(), passage }));
}

/// Whether Terraform turns on the VPC CNI's custom networking, or its security groups for pods.
pub fn may_give_pods_groups(code: &str) -> bool {
    ["CUSTOM_NETWORK_CFG", "ENIConfig", "ENABLE_POD_ENI"].iter().any(|word| code.contains(word))
}

/// The rules that an argument gives to the group whose id is the attribute `id`.
pub fn rules_in(it: &Declared, argument: &str, id: &str) -> Option<GroupRules> {
    Some(GroupRules {
        group: it.generated(id),
        label: argument.to_owned(),
        json: name(&it.get(argument)?.to_json_text()),
    })
}

/// An output of the VPC module such as `private_subnets`, where it is known how many it has.
pub fn subnet_ids(output: &str, it: &Declared) -> Option<Value> {
    output.strip_suffix("_subnets").filter(|tier| SUBNET_TIERS.contains(tier))?;
    let ranges = it.get(output).filter(|ranges| !ranges.is_open() && it.flag("create_vpc", true) == Some(true))?;
    let id = |position| Value::unknown(&format!("{}.{output}.{position}", it.address), it.span);
    Some(Value::list((0..ranges.items()?.len()).map(id), it.span))
}

/// What `terraform-aws-modules/vpc/aws` makes.
pub fn add_module(it: &Declared, module: ModuleVersion, defaults: &Defaults, stack: &mut Stack) {
    for tier in SUBNET_TIERS {
        let Some(ranges) = it.get(&format!("{tier}_subnets")).filter(|ranges| !members(ranges).is_empty()) else {
            continue;
        };
        let tier_tags = it.get(&format!("{tier}_subnet_tags"));
        let mut tags = defaults.tags.clone().with("Name", Name::new("*", it.span)).and(&it.tags("tags"));
        tags = tags.and(&tier_tags.as_ref().map(declared::tags_of_kind).unwrap_or_default());
        tags.is_open |= it.get(&format!("{tier}_subnet_tags_per_az")).is_some();
        // Version 4 changed the default.
        let lacks_address = it.flag("map_public_ip_on_launch", module.0 < 4) == Some(false);
        let span = tier_tags.map_or(ranges.span, |tags| tags.span);
        stack.subnets.push(Subnet {
            span,
            id: it.generated(&format!("{tier}_subnets")),
            tags,
            gives_no_address: lacks_address.then(|| it.get("map_public_ip_on_launch").map_or(span, |flag| flag.span)),
            prefix_length: sole(members(&ranges).iter().map(|range| prefix_length(range, it)).collect::<BTreeSet<_>>())
                .flatten(),
            route: match (tier, it.get("enable_nat_gateway")) {
                ("public", _) => Route::Gateway,
                ("intra", _) => Route::Nowhere(ranges.span),
                ("private", Some(flag)) if flag.to_bool() == Some(false) => Route::Nowhere(flag.span),
                _ => Route::Other,
            },
            owns_tags: !defaults.ignores_tags,
        });
    }
}
