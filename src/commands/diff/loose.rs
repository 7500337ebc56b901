//! The changed files that are named for Karpenter or for pools, and that nothing which is followed reads.
//! A script or a pipeline most likely does.

use std::path::Path;

use super::surroundings::{Subject, Surrounding};
use super::terraform_inputs::code_of;
use super::uncompared::Uncompared;
use crate::base::paths::relative;
use crate::base::source::Sources;
use crate::load::revision::BothSides;
use crate::load::{Form, names, sniff, versions};
use crate::simulate::drift::fields::compare_trees;
use crate::yaml::{self, Node, Placeholders};

pub(super) enum Loose {
    /// Values for the controller's chart.
    Settings(Surrounding),
    Unknown(Uncompared),
}

pub(super) fn find(sides: &BothSides) -> Vec<Loose> {
    let mut found = Vec::new();
    for (position, path) in sides.changed.iter().enumerate() {
        if !versions::may_count_in(&relative(&sides.request.cwd, path)) {
            continue;
        }
        let file = sides.name_of(path);
        match Form::of(path) {
            Some(Form::Shell | Form::Program) => found.extend(of_script(path, file, sides)),
            Some(Form::Manifest) if names::about_nodes(&file).is_some() && !sides.is_read(position) => {
                found.extend(of_data(path, file, sides));
            }
            _ => {}
        }
    }
    found
}

fn unknown(file: String, reason: &str) -> Loose {
    Loose::Unknown(Uncompared { scope: String::new(), file, reason: reason.to_owned() })
}

fn of_script(path: &Path, file: String, sides: &BothSides) -> Option<Loose> {
    let texts = sides.texts(path);
    let [before, after] = texts.each_ref().map(|text| {
        let lines = code_of(text).filter(|line| sniff::gives_helm_values(line));
        lines.map(|line| line.trim_matches([' ', '\t', '\\'])).collect::<Vec<_>>()
    });
    let is_edited = texts.iter().all(|text| sniff::runs_helm_for_karpenter(text)) && before != after;
    is_edited.then(|| unknown(file, "it installs Karpenter's chart with other values, and is never run"))
}

fn of_data(path: &Path, file: String, sides: &BothSides) -> Option<Loose> {
    let texts = sides.texts(path);
    // An object says what it is, and whatever is new has no nodes yet.
    if texts[0].is_empty() || texts.iter().any(|text| sniff::holds_objects(text)) || sides.is_moved(path) {
        return None;
    }
    let sources = Sources::default();
    let [old, new] = texts.each_ref().map(|text| {
        let id = sources.add(file.clone(), None, text.clone());
        yaml::parse(id, text, Placeholders::Unknown).pop()?.root
    });
    let is_values = |root: &Node| ["settings", "controller"].iter().any(|key| root.get(key).is_some_and(Node::is_map));
    let names_pools =
        names::is_for_pools(&file) || texts.iter().any(|text| names::is_for_pools(&code_of(text).collect::<String>()));
    if !names_pools && [&old, &new].iter().all(|root| root.as_ref().is_some_and(is_values)) {
        let fields = compare_trees(old.as_ref(), new.as_ref());
        return (!fields.is_empty())
            .then(|| Loose::Settings(Surrounding::new("", Subject::Controller, "karpenter", fields)));
    }
    // Other kinds of cluster have node pools too.
    let is_ours = names::is_for_karpenter(&file) || !sides.now.project.findings.skips.is_empty();
    let may_decide = is_ours && texts.iter().any(|text| sniff::may_describe_nodes(text));
    (may_decide && !code_of(&texts[0]).eq(code_of(&texts[1])))
        .then(|| unknown(file, "it is named for Karpenter or for pools, and nothing that is followed reads it"))
}
