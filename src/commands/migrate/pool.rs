//! A v1beta1 NodePool or a Provisioner, as a v1 NodePool.

use serde_json::{Value as Json, json};

use crate::edit::{Block, Content, Field, Obstacle};
use crate::facts::catalog::header::{ARCH, CAPACITY_TYPE, OS};
use crate::k8s::duration::Duration;
use crate::k8s::object::{Kind, Object};
use crate::k8s::provider::{Provider, canonical_key};
use crate::yaml::Node;

/// What a pool gives up to its class.
#[derive(Default)]
pub(super) struct Moved<'a> {
    pub kubelet: Option<Field<'a>>,
    /// A Provisioner's inline `provider`, which becomes a class of the same name.
    pub provider: Option<Field<'a>>,
}

/// `class` tells the group and kind of a reference that has none.
pub(super) fn convert<'a>(
    object: &Object,
    root: &mut Block<'a>,
    class: Option<&Object>,
) -> Result<Moved<'a>, Obstacle> {
    let class = class.filter(|class| class.kind != Kind::AwsNodeTemplate);
    let class = class.map_or(("karpenter.k8s.aws", "EC2NodeClass"), |class| (class.id.group(), &class.id.kind));
    let required: &[&str] = match object.kind {
        Kind::Provisioner => &["spec.providerRef", "spec.provider"],
        _ => &["spec.template.spec.nodeClassRef"],
    };
    if required.iter().all(|path| object.root.lacks(path)) {
        return Err(Obstacle::new(object.name_span(), "it names no node class, so it may be a patch"));
    }
    root.set("apiVersion", "karpenter.sh/v1");
    root.set("kind", "NodePool");
    root.remove("status");
    let spec = root.map("spec")?;
    let mut moved =
        if object.kind == Kind::Provisioner { from_provisioner(object, spec)? } else { from_beta(object, spec)? };

    let reference = spec.map("template.spec.nodeClassRef")?;
    let kind = reference.get("kind").map(|kind| kind.to_json()).filter(|kind| kind != "AWSNodeTemplate");
    let group = match reference.get("apiVersion").map(|version| version.to_json()) {
        Some(Json::String(version)) if version.contains('/') => {
            version.split('/').next().unwrap_or_default().to_owned()
        }
        _ => {
            let named =
                Kind::all().find(|(_, name, known)| known.is_class() && kind.as_ref().is_some_and(|kind| kind == name));
            named.map_or(class.0, |(group, ..)| group).to_owned()
        }
    };
    if kind.is_none() && reference.get("kind").is_none() {
        reference.fields.insert(0, Field::new("kind", class.1));
    } else if kind.is_none() {
        reference.set("kind", "EC2NodeClass");
    }
    if let Some(version) = reference.get("apiVersion") {
        version.rename("group");
    } else if reference.get("group").is_none() {
        reference.fields.insert(0, Field::new("group", ""));
    }
    reference.set("group", group);

    if let Some(kubelet) = &mut moved.kubelet {
        modernise_kubelet(kubelet)?;
    }
    Ok(moved)
}

fn from_beta<'a>(object: &Object, spec: &mut Block<'a>) -> Result<Moved<'a>, Obstacle> {
    let mut expiry = None;
    if !object.root.lacks("spec.disruption") {
        let disruption = spec.map("disruption")?;
        expiry = disruption.take("expireAfter");
        if let Some(policy) = disruption.get("consolidationPolicy") {
            known(policy)?;
            if policy.to_json() == "WhenUnderutilized" {
                policy.set("WhenEmptyOrUnderutilized");
            }
        }
        if disruption.get("consolidateAfter").is_none() {
            disruption.insert_after("consolidationPolicy", Field::new("consolidateAfter", "0s"));
        }
    }
    let node = spec.map("template.spec")?;
    node.remove("resources");
    if let Some(expiry) = expiry {
        node.insert_after("nodeClassRef", expiry);
    }
    Ok(Moved { kubelet: node.take("kubelet"), provider: None })
}

fn from_provisioner<'a>(object: &Object, spec: &mut Block<'a>) -> Result<Moved<'a>, Obstacle> {
    let moved = Moved {
        kubelet: spec.take("kubeletConfiguration").map(|field| field.renamed("kubelet")),
        provider: spec.take("provider"),
    };
    if object.root.has("spec.limits.resources") {
        let limits = spec.map("limits")?;
        let comments = limits.get("resources").map(|field| std::mem::take(&mut field.above)).unwrap_or_default();
        let mut resources = std::mem::take(limits.map("resources")?);
        resources.remark += &limits.remark;
        resources.tail.extend(comments.into_iter().chain(std::mem::take(&mut limits.tail)));
        *limits = resources;
    }
    let disruption = disruption(object, spec)?;
    spec.fields.push(Field::holding("disruption", Content::Map(disruption)));

    let metadata: Vec<_> = ["labels", "annotations"].iter().filter_map(|name| spec.take(name)).collect();
    if !metadata.is_empty() {
        spec.map("template.metadata")?.fields = metadata;
    }
    let reference = match spec.take("providerRef") {
        Some(reference) => reference.renamed("nodeClassRef"),
        None => Field::holding(
            "nodeClassRef",
            Content::Map(Block { fields: vec![Field::new("name", object.id.name.as_str())], ..Block::default() }),
        ),
    };
    // A Provisioner without a TTL keeps its nodes, where a NodePool would replace them after 30 days.
    let expiry = match spec.take("ttlSecondsUntilExpired") {
        Some(seconds) => as_duration(seconds)?.renamed("expireAfter"),
        None => Field::new("expireAfter", "Never"),
    };
    let mut node = vec![reference, expiry];
    node.extend(
        spec.fields.extract_if(.., |field| matches!(field.name.as_str(), "taints" | "startupTaints" | "requirements")),
    );
    let node_spec = spec.map("template.spec")?;
    node_spec.fields = node;

    let implied = implied_requirements(object)?;
    match node_spec.get("requirements") {
        Some(_) if implied.is_empty() => {}
        Some(written) => written.append(implied),
        None => node_spec.set("requirements", implied),
    }
    Ok(moved)
}

fn disruption<'a>(object: &Object, spec: &mut Block<'a>) -> Result<Block<'a>, Obstacle> {
    let switch = spec.take("consolidation");
    if let Some(switch) = &switch {
        known(switch)?;
    }
    let consolidates = object.root.at("spec.consolidation.enabled").and_then(Node::as_bool) == Some(true);
    let mut policy =
        Field::new("consolidationPolicy", if consolidates { "WhenEmptyOrUnderutilized" } else { "WhenEmpty" });
    policy.above = switch.map(|switch| switch.comments()).unwrap_or_default();
    let delay = match spec.take("ttlSecondsAfterEmpty") {
        Some(_) if consolidates => {
            return Err(Obstacle::new(
                object.name_span(),
                "it has both `consolidation.enabled` and `ttlSecondsAfterEmpty`; keep one",
            ));
        }
        Some(seconds) => as_duration(seconds)?.renamed("consolidateAfter"),
        None => Field::new("consolidateAfter", if consolidates { "0s" } else { "Never" }),
    };
    Ok(Block { fields: vec![policy, delay], ..Block::default() })
}

/// What the AWS provider's webhook added to a Provisioner that did not say otherwise.
fn implied_requirements(object: &Object) -> Result<Vec<Json>, Obstacle> {
    const CATEGORY: &str = "karpenter.k8s.aws/instance-category";
    const GENERATION: &str = "karpenter.k8s.aws/instance-generation";
    let mut keys = Vec::new();
    for requirement in object
        .root
        .at("spec.requirements")
        .filter(|list| list.is_unknown())
        .into_iter()
        .chain(object.root.items_at("spec.requirements"))
    {
        let key = requirement
            .str_at("key")
            .ok_or_else(|| Obstacle::new(requirement.span, "a placeholder decides which requirements it has"))?;
        keys.push(canonical_key(Provider::Aws, key.value));
    }
    let requirement =
        |key: &str, operator: &str, values: &[&str]| json!({"key": key, "operator": operator, "values": values});
    let mut implied = Vec::new();
    for (key, value) in [(OS, "linux"), (ARCH, "amd64"), (CAPACITY_TYPE, "on-demand")] {
        if !keys.contains(&key) {
            implied.push(requirement(key, "In", &[value]));
        }
    }
    let of_type = ["node.kubernetes.io/instance-type", "karpenter.k8s.aws/instance-family", CATEGORY, GENERATION];
    if !of_type.iter().any(|key| keys.contains(key)) {
        implied.extend([requirement(CATEGORY, "In", &["c", "m", "r"]), requirement(GENERATION, "Gt", &["2"])]);
    }
    Ok(implied)
}

fn known(field: &Field) -> Result<(), Obstacle> {
    match field.node().is_some_and(Node::holds_unknown) {
        true => Err(Obstacle {
            span: field.span(),
            reason: format!("`{}` has a placeholder, and its value must be rewritten", field.name),
        }),
        false => Ok(()),
    }
}

fn as_duration(mut field: Field) -> Result<Field, Obstacle> {
    known(&field)?;
    let Some(seconds) = field.to_json().as_i64().and_then(|seconds| i32::try_from(seconds).ok()) else {
        return Err(Obstacle {
            span: field.span(),
            reason: format!("`{}` is not a number of seconds that fits a duration", field.name),
        });
    };
    field.set(Duration::from_seconds(seconds).to_string());
    Ok(field)
}

/// v1 has one container runtime, and takes a reservation only as a string.
fn modernise_kubelet(kubelet: &mut Field) -> Result<(), Obstacle> {
    let written = kubelet.to_json();
    if !written["containerRuntime"].is_null() {
        kubelet.open()?.remove("containerRuntime");
    }
    for name in ["kubeReserved", "systemReserved"] {
        for (resource, amount) in
            written[name].as_object().into_iter().flatten().filter(|(_, amount)| amount.is_number())
        {
            kubelet.open()?.map(name)?.set(resource, amount.to_string());
        }
    }
    Ok(())
}
