//! What a template spells out in its branches, read without filling it in.

use std::ops::Range;

use super::what_if::{Premise, WhatIf};
use crate::base::source::{FileId, Sources, Span};
use crate::k8s::object::Object;
use crate::load::guess::sniff;
use crate::yaml::branches::{self, Branch};
use crate::yaml::{Placeholders, Reader};

/// Each is one more parse of its document.
const MAX_BRANCHES: usize = 200;

/// The pools and classes of a template, once for each branch inside them whose body passes `is_wanted`.
pub fn branches_of(file: FileId, sources: &Sources, is_wanted: impl Fn(Span) -> bool) -> Vec<WhatIf> {
    let text = &sources.file(file).text;
    if !["{{", "{%", "%{", "<%"].iter().any(|mark| text.contains(mark)) {
        return Vec::new();
    }
    let documents = Reader::new(file, text, Placeholders::Unknown).split(0..text.len()).into_iter();
    // Where the API version is a choice, other branches go with it, and may not be taken apart from it.
    let has_one_version = |document: &str| document.lines().filter(|line| line.starts_with("apiVersion:")).count() == 1;
    let is_ours = |document: &str| sniff::defines_object(document) && has_one_version(document);
    let ours = documents.filter(|document| is_ours(&text[document.clone()]));
    let all = ours.flat_map(|document| {
        branches::within(text, document.clone()).into_iter().map(move |branch| (document.clone(), branch))
    });
    let wanted = all.filter(|(_, it)| adds_to_object(it, text) && is_wanted(Span::new(file, it.body.clone())));
    wanted.take(MAX_BRANCHES).filter_map(|(document, branch)| what_if(file, text, document, branch)).collect()
}

fn what_if(file: FileId, template: &str, document: Range<usize>, branch: Branch) -> Option<WhatIf> {
    let taken = branch.taken_in(template);
    let root = Reader::new(file, &taken, Placeholders::Unknown).document(document).root?;
    let object = Object::new(root).ok().filter(|object| object.kind.provisions_nodes())?;
    Some(WhatIf {
        object: Object { partial: true, ..object },
        within: vec![Span::new(file, branch.body)],
        premise: Premise::Switch(Span::new(file, branch.switch)),
    })
}

/// A branch that says what the object is holds all of it, and is read with the template as it stands.
fn adds_to_object(branch: &Branch, template: &str) -> bool {
    let body = &template[branch.body.clone()];
    !body.lines().any(|line| line.starts_with("apiVersion:") || line.starts_with("kind:"))
}
