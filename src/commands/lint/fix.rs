//! `--fix`: makes the certain fixes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::base::source::Sources;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Finding, Findings, Skip};
use crate::edit::{self, Edit};
use crate::host::write;
use crate::load::Request;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    /// Work out the edits, and leave the files alone.
    Preview,
}

/// A file before and after its fixes.
pub struct FixedFile {
    pub name: String,
    pub before: String,
    pub after: String,
    pub fixes: usize,
}

/// Makes the fixes of one pass after another.
pub(super) struct Fixer {
    mode: Mode,
    edits: BTreeMap<PathBuf, FixedFile>,
    /// The files that could not be written. The others are mended all the same.
    failures: BTreeMap<PathBuf, Skip>,
}

impl Fixer {
    pub fn new(mode: Mode) -> Self {
        Self { mode, edits: BTreeMap::new(), failures: BTreeMap::new() }
    }

    /// False when there was no fix to make.
    pub fn mend(&mut self, findings: &[Finding], sources: &Sources, request: &mut Request) -> bool {
        let mut by_file = FxHashMap::<_, Vec<&Edit>>::default();
        for edit in findings.iter().filter_map(Finding::certain_fix).flat_map(|fix| &fix.edits) {
            by_file.entry(edit.span.file).or_default().push(edit);
        }
        let mut is_changed = false;
        for (file, fixes) in by_file {
            let file = sources.file(file);
            let Some(path) = &file.path else { continue };
            let (after, made) = edit::apply(&file.text, fixes);
            // Overlays are built from the files on disk, so a preview may be offered a fix that it has made.
            let is_made = self.edits.get(path).is_some_and(|edit| edit.after == after);
            if made == 0 || is_made || self.failures.contains_key(path) {
                continue;
            }
            if self.mode == Mode::Preview {
                *request = request.with_texts([(path.clone(), after.clone())].into());
            } else if let Err(error) =
                write::encode(path, &file.text, &after).and_then(|bytes| Ok(write::replace(path, &bytes)?))
            {
                self.failures.insert(
                    path.clone(),
                    SkipKind::Unsupported.file(&file.name, format!("it is not fixed: {error:#}")),
                );
                continue;
            }
            let unedited =
                || FixedFile { name: file.name.clone(), before: file.text.clone(), after: String::new(), fixes: 0 };
            let edit = self.edits.entry(path.clone()).or_insert_with(unedited);
            edit.after = after;
            edit.fixes += made;
            is_changed = true;
        }
        is_changed
    }

    pub fn finish(self, found: &mut Findings) -> Vec<FixedFile> {
        found.skips.extend(self.failures.into_values());
        self.edits.into_values().collect()
    }
}
