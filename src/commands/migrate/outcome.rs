//! What a migration comes to, and the three ways to hand it over.

use std::fmt;
use std::path::PathBuf;

use anyhow::Context;

use crate::base::text;
use crate::host::write;

pub struct Migration {
    pub files: Vec<Converted>,
    pub notes: Vec<Note>,
}

pub struct Converted {
    pub name: String,
    pub(super) path: Option<PathBuf>,
    pub before: String,
    pub after: String,
    /// The documents that were converted.
    pub manifests: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    pub file: String,
    pub line: Option<usize>,
    pub text: String,
    pub needs_decision: bool,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}: {}", self.file, if self.needs_decision { "decide" } else { "note" }, self.text)
    }
}

impl Migration {
    fn changed(&self) -> impl Iterator<Item = &Converted> {
        self.files.iter().filter(|file| file.before != file.after)
    }

    pub fn decisions(&self) -> usize {
        self.notes.iter().filter(|note| note.needs_decision).count()
    }

    /// The converted documents as one stream. It is for applying, so nothing in it is concealed.
    pub fn manifests(&self) -> String {
        let mut stream = String::new();
        for manifests in self.files.iter().flat_map(|file| &file.manifests) {
            if !stream.is_empty() {
                stream += "---\n";
            }
            stream += manifests;
        }
        stream
    }

    pub fn preview(&self) -> String {
        self.changed().map(|file| crate::edit::preview(&file.name, &file.before, &file.after, 3)).collect()
    }

    pub fn summary(&self, is_written: bool) -> String {
        let done = match self.changed().count() {
            0 if self.decisions() == 0 => "Nothing to convert.".to_owned(),
            0 => "Nothing is converted.".to_owned(),
            files if is_written => format!("Converted {}.", text::count(files, "file")),
            files => format!("`--write` would convert {}.", text::count(files, "file")),
        };
        match self.decisions() {
            0 => done,
            places => format!("{done} Left for you to decide: {}.", text::count(places, "place")),
        }
    }

    /// Writes every file, or none.
    pub fn write(&self) -> anyhow::Result<()> {
        let mut rewrites = Vec::new();
        for Converted { name, path, before, after, .. } in &self.files {
            let path = path.as_ref().context("`--write` needs files, and cannot change standard input")?;
            rewrites.push(write::Rewrite { name, path, before, after });
        }
        write::rewrite_all(&rewrites)
    }
}
