//! Converts pools and classes of the old API versions to v1, in their own text.
//!
//! A file is converted whole or not at all, and so are the files that must change with it.

mod class;
mod files;
mod keys;
mod leftovers;

mod outcome;
mod pass;
mod pool;
mod ties;

use std::collections::BTreeMap;

use files::{File, Found, Part};
use outcome::{Converted, Migration, Note};
use pass::{Document, Pass};

use crate::base::source::{FileId, Sources};
use crate::load::Request;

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
    let (role, drafts, notes) = (options.role.as_deref(), BTreeMap::new(), Vec::new());
    let mut pass = Pass {
        host: &*options.request.host,
        files: &files,
        parts: &parts,
        sources: &sources,
        documents: &documents,
        role,
        drafts,
        notes,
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
    let held = ties::hold_back(&mut pass, &with_leftovers);

    let mut converted = Vec::new();
    for (position, file) in files.iter().enumerate().filter(|(position, _)| !held.contains(position)) {
        let (mut after, mut manifests) = (file.text.clone(), Vec::new());
        for (number, part) in parts[position].iter().enumerate().rev() {
            let mut yaml = sources.file(ids[position][number]).text.clone();
            let rewritten = texts.iter().rev().map(|(&at, text)| (&documents[at], text));
            for (document, text) in
                rewritten.filter(|(document, _)| (document.file, document.part) == (position, number))
            {
                yaml.replace_range(document.range.clone(), text);
            }
            if yaml != part.yaml {
                after.replace_range(part.range.clone(), &part.embed(&yaml));
            }
            if (yaml != part.yaml || file.path.is_none()) && yaml.contains("apiVersion") {
                manifests.insert(0, yaml);
            }
        }
        if after != file.text || file.path.is_none() {
            converted.push(Converted {
                name: file.name.clone(),
                path: file.path.clone(),
                before: file.text.clone(),
                after,
                manifests,
            });
        }
    }
    let notes =
        pass.notes.into_iter().filter(|(file, note)| note.needs_decision || !held.contains(file)).map(|(_, note)| note);
    let mut notes: Vec<_> = notes.chain(unread).collect();
    notes.sort();
    notes.dedup();
    Ok(Migration { files: converted, notes })
}
