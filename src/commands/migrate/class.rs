//! A v1beta1 EC2NodeClass or an AWSNodeTemplate, as a v1 EC2NodeClass.

use serde_json::json;

use crate::base::source::Span;
use crate::edit::{Block, Content, Field, Obstacle};
use crate::yaml::Node;

/// The most terms that one selector's lists of values may multiply to. The CRD takes 30.
const MOST_TERMS: usize = 30;

pub(super) struct Conversion<'c> {
    /// The place to blame for what the class lacks.
    pub span: Span,
    /// It is an AWSNodeTemplate, or a Provisioner's inline `provider`.
    pub is_template: bool,
    /// For a template that names no instance profile.
    pub role: Option<&'c str>,
    /// It goes to Karpenter 1.0, where v1beta1 has v1's default for a class without `metadataOptions`.
    pub is_on_1_0: bool,
}

impl Conversion<'_> {
    pub fn convert(&self, root: &mut Block) -> Result<(), Obstacle> {
        root.set("apiVersion", "karpenter.k8s.aws/v1");
        root.set("kind", "EC2NodeClass");
        root.remove("status");
        let spec = root.map("spec")?;
        if let Some(field) = spec.get("launchTemplate") {
            let reason = "v1 takes no `launchTemplate`: move the template's settings into the class's own fields";
            return Err(Obstacle { span: field.span(), reason: reason.into() });
        }
        if spec.get("subnetSelector").is_none() && spec.get("subnetSelectorTerms").is_none() {
            return Err(Obstacle::new(self.span, "it selects no subnets, so it may be a patch"));
        }
        if self.is_template {
            self.modernise_template(spec)?;
        }
        self.select_image(spec)?;
        // The default fell to 1, which keeps pods from the instance metadata.
        let options = &spec.to_json()["metadataOptions"];
        let has_new_default = self.is_on_1_0 && !self.is_template && options.is_null();
        if options["httpPutResponseHopLimit"].is_null() && !has_new_default {
            spec.map("metadataOptions")?.set("httpPutResponseHopLimit", 2);
        }
        Ok(())
    }

    fn modernise_template(&self, spec: &mut Block) -> Result<(), Obstacle> {
        spec.remove("apiVersion");
        spec.remove("kind");
        if spec.get("instanceProfile").is_none() {
            let reason = "it takes the controller's default instance profile, which v1 does not have; give the nodes' IAM role with `--role`";
            let role = self.role.ok_or_else(|| Obstacle::new(self.span, reason))?;
            spec.fields.insert(0, Field::new("role", role));
        }
        for name in ["subnetSelector", "securityGroupSelector", "amiSelector"] {
            if let Some(selector) = spec.get(name) {
                *selector = terms(selector.clone())?;
            }
        }
        Ok(())
    }

    fn select_image(&self, spec: &mut Block) -> Result<(), Obstacle> {
        let written = spec.to_json();
        let has_terms = !written["amiSelectorTerms"].is_null() && written["amiSelectorTerms"] != json!([]);
        if spec.get("amiFamily").is_none() {
            spec.fields.insert(0, Field::new("amiFamily", "AL2"));
        }
        if !has_terms {
            spec.remove("amiSelectorTerms");
        }
        let Some(family) = spec.get("amiFamily") else { return Ok(()) };
        let blocked = |reason: &str| Err(Obstacle::new(family.span().unwrap_or(self.span), reason));
        match (family.to_json().as_str().unwrap_or_default(), has_terms) {
            ("Ubuntu", false) => {
                return blocked("v1 does not find Ubuntu images itself: add `amiSelectorTerms` that select yours");
            }
            // AL2 has the same userData, and other default volumes.
            ("Ubuntu", true) => {
                family.set("AL2");
                if written["blockDeviceMappings"].is_null() {
                    let ebs = json!({"encrypted": true, "volumeType": "gp3", "volumeSize": "20Gi"});
                    spec.set(
                        "blockDeviceMappings",
                        json!([{"deviceName": "/dev/sda1", "rootVolume": true, "ebs": ebs}]),
                    );
                }
            }
            (_, true) => {}
            (name @ ("AL2" | "AL2023" | "Bottlerocket" | "Windows2019" | "Windows2022"), false) => {
                family.set(json!([{"alias": format!("{}@latest", name.to_lowercase())}]));
                family.rename("amiSelectorTerms");
            }
            (_, false) => return blocked("v1 needs `amiSelectorTerms`, and this `amiFamily` does not say which"),
        }
        Ok(())
    }
}

/// A selector is a map in which any value may be a list with commas. Each combination of them becomes a term.
fn terms(mut selector: Field) -> Result<Field, Obstacle> {
    let name = format!("{}Terms", selector.name);
    let blocked = |field: &Field, reason: &str| Obstacle { span: field.span(), reason: reason.into() };
    let special = |key: &str| match key {
        "aws-ids" | "aws::ids" => Some("id"),
        "aws::name" => Some("name"),
        "aws::owners" => Some("owner"),
        _ => None,
    };
    let mut above = std::mem::take(&mut selector.above);
    let whole = selector.clone();
    let written = selector.open()?.clone();
    if written.fields.is_empty() {
        let mut empty = Field::new(&name, json!([]));
        empty.above = [above, whole.comments()].concat();
        return Ok(empty);
    }

    if written.fields.len() > 1 && written.fields.iter().any(|field| special(&field.name) == Some("id")) {
        return Err(blocked(&whole, "it selects by both ids and tags, which one term of v1 cannot; keep one of them"));
    }

    // Each term as its tags and its other fields.
    let mut terms = vec![(Block { is_flow: written.is_flow, ..Block::default() }, Block::default())];
    for field in &written.fields {
        let choices = choices(field, special(&field.name)).map_err(|reason| blocked(field, reason))?;
        if terms.len() * choices.len() > MOST_TERMS {
            return Err(blocked(&whole, "its lists of values make more terms than v1 takes"));
        }
        for earlier in std::mem::take(&mut terms) {
            for choice in &choices {
                let (mut tags, mut others) = earlier.clone();
                if special(&field.name).is_some() { &mut others } else { &mut tags }.fields.push(choice.clone());
                terms.push((tags, others));
            }
        }
    }
    let mut items = Vec::new();
    for (tags, mut term) in terms {
        if !tags.fields.is_empty() {
            term.fields.push(Field::holding("tags", Content::Map(tags)));
        }
        items.push(term);
    }
    let mut list = Field::holding(&name, Content::List(items));
    let kept: Vec<_> = list.comments().into_iter().map(|line| line.text).collect();
    above.extend(whole.comments().into_iter().filter(|comment| !kept.contains(&comment.text)));
    list.above = above;
    Ok(list)
}

/// A field for each of the values in a selector's entry.
fn choices<'a>(field: &Field<'a>, new_name: Option<&str>) -> Result<Vec<Field<'a>>, &'static str> {
    let value = field.to_json();
    if value.is_null() {
        return Err("this entry of its selector has no value");
    }
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    if field.node().is_some_and(Node::is_unknown) && (text.contains(',') || new_name == Some("id")) {
        return Err("this placeholder may stand for several values, and v1 needs a term for each");
    }
    let name = new_name.unwrap_or(&field.name);
    Ok(match new_name {
        _ if text.contains(',') || !value.is_string() => {
            text.split(',').map(|one| Field::new(name, one.trim())).collect()
        }
        Some(name) => vec![field.clone().renamed(name)],
        None => vec![field.clone()],
    })
}
