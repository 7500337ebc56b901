//! Converts pools and classes of the old API versions to v1, in their own text.
//!
//! A file is converted whole or not at all, and so are the files that must change with it. The converted repo is loaded
//! in memory, and a file is left alone if any cluster would then receive more than the conversion.

mod class;
mod document;
mod files;
mod keys;
mod leftovers;
mod links;
mod meaning;
mod outcome;
mod pass;
mod pool;
mod proof;
mod ties;

use std::collections::{BTreeMap, BTreeSet};

use document::Document;
use files::{File, Found, Part};
pub use meaning::as_v1;
use outcome::{Converted, Migration, Note};
use pass::Pass;
use proof::Deployed;
use rustc_hash::FxHashMap;
use ties::Ties;

use crate::base::source::{FileId, Sources};
use crate::load::Request;
use crate::yaml::{Placeholders, Reader};

pub struct Options {
    pub request: Request,
    /// The nodes' IAM role, for a template that names no instance profile.
    pub role: Option<String>,
}

pub fn run(options: &Options) -> anyhow::Result<Migration> {
    let Found { files, unread } = files::find(&options.request)?;
    let parts: Vec<_> = files.iter().map(File::parts).collect();
    let sources = Sources::default();
    let add = |part: &Part| sources.add("", None, keys::rename(&part.yaml));
    let ids: Vec<Vec<FileId>> = parts.iter().map(|parts| parts.iter().map(add).collect()).collect();
    let mut documents = Vec::new();
    for (file, ids) in ids.iter().enumerate() {
        documents.extend(ids.iter().enumerate().flat_map(|(part, &id)| Document::all_in(&sources, id, file, part)));
    }
    let (repo, role) = (proof::whole_repo(&options.request), options.role.as_deref());
    let has_old = documents.iter().any(Document::is_old);
    let deployed = if has_old { Deployed::load(&repo, role)? } else { Deployed::default() };
    let classes = documents.iter().map(|document| &document.object).filter(|object| object.kind.is_class());
    let mut pass = Pass {
        host: &*options.request.host,
        files: &files,
        parts: &parts,
        sources: &sources,
        documents: &documents,
        classes: links::classes_of(&documents, &files),
        class_names: classes.map(|class| class.id.name.to_string()).collect(),
        deployed: &deployed,
        role,
        drafts: BTreeMap::new(),
        notes: Vec::new(),
    };
    pass.convert();
    let texts = pass.texts();
    let mut with_leftovers = Vec::new();
    for (file, ids) in ids.iter().enumerate() {
        let notes = leftovers::notes(&pass, file, ids);
        if !notes.is_empty() {
            with_leftovers.push(file);
        }
        pass.notes.extend(notes.into_iter().map(|note| (file, note)));
    }
    let mut converted = assemble(&pass, &ids, &texts);
    let ties = Ties::of(&pass, &with_leftovers);
    let held = loop {
        let held: BTreeSet<_> = ties.hold_back(&mut pass);
        converted.retain(|file, _| !held.contains(file));
        if !has_old || is_proven(&mut pass, &converted, &repo)? {
            break held;
        }
    };
    let notes =
        pass.notes.into_iter().filter(|(file, note)| note.needs_decision || !held.contains(file)).map(|(_, note)| note);
    let mut notes: Vec<_> = notes.chain(unread).collect();
    notes.sort();
    notes.dedup();
    Ok(Migration { files: converted.into_values().collect(), notes })
}

/// Asks for a decision on each file that would change what a cluster receives. False if there was one.
fn is_proven(pass: &mut Pass, converted: &BTreeMap<usize, Converted>, repo: &Request) -> anyhow::Result<bool> {
    let on_disk = || converted.iter().filter_map(|(&position, file)| Some((file.path.as_deref()?, position, file)));
    let positions: FxHashMap<_, _> = on_disk().map(|(path, position, _)| (path, position)).collect();
    if positions.is_empty() {
        return Ok(true);
    }
    let texts = on_disk().map(|(path, _, file)| (path.to_owned(), file.after.clone())).collect();
    let after = Deployed::load(&repo.with_texts(texts), pass.role)?;
    let mut held = BTreeSet::new();
    for objection in pass.deployed.objections(&after, &positions.keys().copied().collect(), &repo.cwd) {
        for position in objection.files.iter().map(|path| positions[path.as_path()]).filter(|&file| held.insert(file)) {
            pass.hold(position, format!("it is left alone: {}", objection.reason));
        }
    }
    Ok(held.is_empty())
}

/// Each file that changes, by its position. `texts` are the converted documents, by theirs.
fn assemble(pass: &Pass, ids: &[Vec<FileId>], texts: &BTreeMap<usize, String>) -> BTreeMap<usize, Converted> {
    let mut texts = texts.iter().map(|(&position, text)| (&pass.documents[position], text)).peekable();
    let mut converted = BTreeMap::new();
    for (position, file) in pass.files.iter().enumerate() {
        let (mut after, mut manifests, mut copied_to) = (String::new(), Vec::new(), 0);
        for (number, (part, &id)) in pass.parts[position].iter().zip(&ids[position]).enumerate() {
            let renamed = &pass.sources.file(id).text;
            let (mut yaml, mut read_to) = (String::new(), 0);
            while let Some((document, text)) = texts.next_if(|(next, _)| (next.file, next.part) == (position, number)) {
                yaml.extend([&renamed[read_to..document.range.start], text]);
                read_to = document.range.end;
            }
            yaml += &renamed[read_to..];
            if yaml != part.yaml {
                after.extend([&file.text[copied_to..part.range.start], &part.embed(&yaml)]);
                copied_to = part.range.end;
                manifests.extend(new_documents(id, &part.yaml, &yaml));
            }
        }
        after += &file.text[copied_to..];
        if after != file.text || file.path.is_none() {
            let (name, path, before) = (file.name.clone(), file.path.clone(), file.text.clone());
            converted.insert(position, Converted { name, path, before, after, manifests });
        }
    }
    converted
}

/// The manifests of `after` that `before` does not have.
fn new_documents(file: FileId, before: &str, after: &str) -> Vec<String> {
    let [before, after] = [before, after].map(|text| {
        let ranges = Reader::new(file, text, Placeholders::Unknown).split(0..text.len());
        ranges.into_iter().map(move |range| text[range].trim_start_matches('\n'))
    });
    let before: BTreeSet<_> = before.collect();
    after.filter(|document| !before.contains(document) && document.contains("apiVersion")).map(str::to_owned).collect()
}
