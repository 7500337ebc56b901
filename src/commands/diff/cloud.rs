//! The cloud resources that a cluster's nodes depend on, each as a tree that can be compared.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::controllers::controller_of;
use super::surroundings::{Pair, Subject, Surrounding};
use crate::base::source::Span;
use crate::model::Cluster;
use crate::model::cloud::policy::{Condition, Policy};
use crate::model::cloud::selection::{Selection, Tagged};
use crate::model::cloud::{Cloud, Granted, Name, Role};
use crate::model::controller::Controller;
use crate::simulate::drift::fields::compare_trees;
use crate::yaml::{Node, Style};

/// The key under which a subnet or a group has the names of the classes that select it.
pub(super) const SELECTED_BY: &str = "selectedBy";

/// The roles, subnets and groups that change.
pub(super) fn compare(pair: &Pair) -> Vec<Surrounding> {
    let [before, after] =
        [(&pair.old, &pair.new), (&pair.new, &pair.old)].map(|(side, other)| needs(side, controller_of(side), other));
    let mut changed = Vec::new();
    for key @ (kind, name) in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let [old, new] = [&before, &after].map(|side| side.get(key));
        // A class that takes another role is a change to the class.
        if *kind != Subject::Role || old.is_some() && new.is_some() {
            changed.push(Surrounding::new(pair.name, *kind, name, compare_trees(old, new)));
        }
    }
    changed.retain(|surrounding| !surrounding.fields.is_empty());
    changed
}

/// By kind and name, for the controller and for the classes that `other` has too.
fn needs(cluster: &Cluster, controller: Option<Controller>, other: &Cluster) -> BTreeMap<(Subject, String), Node> {
    let cloud = cluster.cloud;
    let mut needs = BTreeMap::<_, (Span, Json)>::new();
    let mut roles = Vec::from_iter(cloud.controller_role(controller));
    let lasting: BTreeSet<_> = other.classes.iter().map(|class| &class.object.id.name).collect();
    for class in cluster.classes.iter().filter(|class| lasting.contains(&class.object.id.name)) {
        let Some(spec) = class.as_aws() else { continue };
        roles.extend(cloud.role_of_nodes(spec));
        let subnets = Selection::of(spec.subnet_terms(), |stack| &stack.subnets, cloud).certain;
        let groups = Selection::of(spec.security_group_terms(), |stack| &stack.security_groups, cloud).certain;
        let subnets = subnets.into_iter().map(|subnet| (Subject::Subnet, subnet as &dyn Tagged));
        for (kind, resource) in
            subnets.chain(groups.into_iter().map(|group| (Subject::SecurityGroup, group as &dyn Tagged)))
        {
            let entry = needs.entry((kind, address(resource.id())));
            let (_, tree) = entry.or_insert_with(|| (resource.span(), rules_of(resource, cloud)));
            tree[SELECTED_BY][class.object.id.name.as_str()] = true.into();
        }
    }
    needs.extend(
        roles.into_iter().map(|role| ((Subject::Role, role.name.to_string()), (role.span, rights_of(role, cloud)))),
    );
    needs.into_iter().map(|(key, (span, tree))| (key, Node::from_json(&tree, span, Style::Plain))).collect()
}

fn address(id: &Name) -> String {
    let reference = id.text.trim_start_matches("${").trim_end_matches('}');
    reference.strip_suffix(".id").unwrap_or(reference).to_owned()
}

fn rules_of(resource: &dyn Tagged, cloud: &Cloud) -> Json {
    let rules = cloud.certain(|stack| &stack.group_rules).filter(|rules| resource.is_at(&rules.group));
    let tree = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Json::from(text));
    Json::Object(rules.map(|rules| (rules.label.clone(), tree(&rules.json.text))).collect())
}

fn rights_of(role: &Role, cloud: &Cloud) -> Json {
    let mut tree = json!({});
    for grant in cloud.certain(|stack| &stack.grants).filter(|grant| grant.role.last_part().text == role.name.text) {
        match &grant.policy {
            Granted::Inline(policy) => add_statements(&mut tree, policy),
            Granted::Attached(arn) => {
                let name = arn.last_part();
                tree["policies"][name.to_string()] = "attached".into();
                let made = cloud.certain(|stack| &stack.policies).filter(|(it, _)| it.last_part().text == name.text);
                made.for_each(|(_, policy)| add_statements(&mut tree, policy));
            }
        }
    }
    let mut entries = cloud.certain(|stack| &stack.access_entries);
    if let Some(entry) = entries.find(|entry| entry.role.last_part().text == role.name.text) {
        tree["accessEntry"] = entry.kind.to_string().into();
    }
    tree
}

/// Each action with its resources, so that moving one to another statement is no change.
fn add_statements(tree: &mut Json, policy: &Policy) {
    for statement in &policy.statements {
        let effect = if statement.denies { "deny" } else { "allow" };
        let effect = if statement.actions.is_negated { format!("{effect}AllBut") } else { effect.to_owned() };
        let conditions: BTreeSet<_> = statement.conditions.iter().map(in_words).collect();
        let when = if conditions.is_empty() {
            String::new()
        } else {
            format!(" if {}", Vec::from_iter(conditions).join(" and "))
        };
        let but = if statement.resources.is_negated { "all but " } else { "" };
        for action in &statement.actions.listed {
            let slot = &mut tree[&effect][action.to_string()];
            let mut resources = slot.as_array().cloned().unwrap_or_default();
            resources
                .extend(statement.resources.listed.iter().map(|resource| Json::from(format!("{but}{resource}{when}"))));
            *slot = resources.into();
        }
    }
}

fn in_words(condition: &Condition) -> String {
    let Some(key) = &condition.key else { return "a condition that is not known".to_owned() };
    let values: BTreeSet<_> = condition.values.iter().map(ToString::to_string).collect();
    format!("{} {} {}", key, condition.test, Vec::from_iter(values).join(" or "))
}
