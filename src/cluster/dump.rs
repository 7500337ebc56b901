//! A running cluster as `kubectl get -o yaml` or `-o json` wrote it down.

use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Context;
use regex::Regex;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::{Snapshot, Stored, release};
use crate::base::paths::normalize;
use crate::base::source::Sources;
use crate::base::text;
use crate::config::Settings;
use crate::k8s::names;
use crate::k8s::object::Kind;
use crate::load::Request;
use crate::load::project::LiveContext;
use crate::simulate::instance_manager::CONFIG_NAME;
use crate::yaml::{self, Placeholders};

/// Reads the paths that are files. `None` unless one has a node, a NodeClaim or a pod that a server has stored.
pub fn read_dump(request: &Request, settings: &Settings, sources: &Sources) -> anyhow::Result<Option<Snapshot>> {
    static STORED: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"\bkind"?: ?"?(Node|NodeClaim|NodePool|Pod)\b"#).ok());
    let paths = request.paths.iter().map(|typed| (typed, normalize(&request.cwd, typed)));
    let paths = paths
        .filter(|(_, path)| !request.host.is_dir(path))
        .map(|(typed, path)| Some((typed, request.host.text(&path).ok()?)));
    let Some(files) = paths.collect::<Option<Vec<_>>>() else { return Ok(None) };
    let is_dump = |text: &str| {
        text.contains("creationTimestamp")
            && text.contains("uid")
            && STORED.as_ref().is_some_and(|it| it.is_match(text))
    };
    if !files.iter().any(|(_, text)| is_dump(text)) {
        return Ok(None);
    }
    let (mut snapshot, mut stored, mut context) = (Snapshot::new(None, sources), Vec::new(), LiveContext::default());
    for (name, text) in &files {
        let take = |json: Json| {
            let [api_version, kind] =
                ["apiVersion", "kind"].map(|key| json[key].as_str().unwrap_or_default().to_owned());
            match Kind::of(names::domain(&api_version), &kind) {
                Kind::NodeClaim => {}
                known
                    if known.provisions_nodes()
                        || known == Kind::ConfigMap && json["metadata"]["name"] == CONFIG_NAME =>
                {
                    stored.extend(Stored::new(json, &api_version, &kind, sources));
                    return Ok(());
                }
                _ if kind == "Deployment" && json["metadata"]["labels"]["app.kubernetes.io/name"] == "karpenter" => {
                    context.release = release::of_deployment(&json, text.contains("EC2NodeClass"));
                }
                _ => {}
            }
            snapshot.add_state(&kind, json, sources)
        };
        each_object(text, take).with_context(|| format!("cannot read the dump {}", name.display()))?;
    }
    let running = &snapshot.running;
    if running.nodes.is_empty() && running.claims.is_empty() && running.pods.is_empty() {
        return Ok(None);
    }
    snapshot.finish(stored, &context, settings, sources);
    Ok(Some(snapshot))
}

/// One object at a time, since a whole cluster as one tree would take gigabytes.
fn each_object(text: &str, mut take: impl FnMut(Json) -> anyhow::Result<()>) -> anyhow::Result<()> {
    #[derive(serde::Deserialize)]
    struct List<'a> {
        #[serde(borrow)]
        items: Vec<&'a RawValue>,
    }
    if let Ok(List { items }) = serde_json::from_str(text) {
        return items.into_iter().try_for_each(|item| take(serde_json::from_str(item.get())?));
    }
    let file = Sources::default().add("", None, String::new());
    for piece in pieces(text) {
        for document in yaml::parse(file, &text[piece.clone()], Placeholders::Literal) {
            if let (None, Some(problem)) = (&document.root, document.problems.first()) {
                let line = text[..piece.start + problem.span.range().start].matches('\n').count() + 1;
                anyhow::bail!("line {line}: {problem}");
            }
            let Some(root) = &document.root else { continue };
            let listed = if root.is_list() { root.items() } else { root.items_at("items") };
            let objects = if listed.is_empty() { std::slice::from_ref(root) } else { listed };
            objects.iter().filter(|object| object.is_map()).try_for_each(|object| take(object.to_json()))?;
        }
    }
    Ok(())
}

/// The text, cut before each item of a List as kubectl writes it, and after the last.
fn pieces(text: &str) -> Vec<Range<usize>> {
    let (mut cuts, mut is_in_items) = (vec![0], false);
    for (start, line) in text::lines(text).filter(|(_, line)| !line.starts_with([' ', '#', '\n', '\r'])) {
        if is_in_items {
            cuts.push(start);
        }
        is_in_items = line.trim_end() == "items:" || is_in_items && line.starts_with("- ");
    }
    cuts.push(text.len());
    cuts.windows(2).map(|cut| cut[0]..cut[1]).collect()
}
