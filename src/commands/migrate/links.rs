//! Which class each pool names, as far as the text and the folders tell.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::document::Document;
use super::files::File;
use crate::k8s::object::Kind;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Around<'a> {
    Part(usize, usize),
    File(usize),
    Folder(&'a Path),
    Anywhere,
}

/// From the nearest outwards.
fn surroundings<'a>(document: &Document, files: &'a [File]) -> impl Iterator<Item = Around<'a>> + use<'a> {
    let folders = files[document.file].path.iter().flat_map(|path| path.ancestors().skip(1)).map(Around::Folder);
    [Around::Part(document.file, document.part), Around::File(document.file)]
        .into_iter()
        .chain(folders)
        .chain([Around::Anywhere])
}

/// For each document that is a pool, the position of the nearest class of that name, unless several are as near.
pub(super) fn classes_of(documents: &[Document], files: &[File]) -> Vec<Option<usize>> {
    let mut index = FxHashMap::<_, Option<usize>>::default();
    for (position, class) in documents.iter().enumerate().filter(|(_, document)| document.object.kind.is_class()) {
        let (name, is_alpha) = (class.object.id.name.as_str(), class.object.kind == Kind::AwsNodeTemplate);
        for around in surroundings(class, files) {
            index.entry((name, is_alpha, around)).and_modify(|sole| *sole = None).or_insert(Some(position));
        }
    }
    let class_of = |pool: &Document| {
        let (name, is_alpha) = (pool.class_name()?, pool.object.kind == Kind::Provisioner);
        let name = name.as_str()?;
        surroundings(pool, files).find_map(|around| index.get(&(name, is_alpha, around)).copied())?
    };
    documents.iter().map(class_of).collect()
}
