//! `--fix`: tries the certain fixes on texts in memory, and writes those that make no new error.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::ensure;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Linted;
use crate::base::source::{Sources, Span};
use crate::check;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Finding, Skip};
use crate::diagnostic::rule::Severity;
use crate::edit::{self, Edit};
use crate::host::write;
use crate::load::Request;
use crate::load::project::Project;

/// One fix can uncover another, as a mended `kind` does the fields under it.
const MOST_PASSES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    /// Work out the edits, and leave the files alone.
    Preview,
}

/// A file before and after its fixes.
#[derive(Clone)]
pub struct FixedFile {
    pub name: String,
    pub before: String,
    pub after: String,
    pub fixes: usize,
}

/// A word that a fix writes, by its file's name and its line. No fix adds a line, so this holds across passes.
type Written = (String, usize, String);

fn written(sources: &Sources, span: Span, word: &str) -> Written {
    (sources.file(span.file).name.clone(), sources.position(span).line, word.to_owned())
}

struct Fixer<'a> {
    request: &'a Request,
    files: BTreeMap<PathBuf, FixedFile>,
    /// The edits that were tried, and made an error.
    refused: FxHashSet<Written>,
    /// The files that cannot be written. The others are mended all the same.
    failures: BTreeMap<PathBuf, Skip>,
}

/// What `lint` finds once the fixes are made.
pub(super) fn run(
    mode: Mode,
    request: &Request,
    lint: impl Fn(&Request) -> anyhow::Result<Linted>,
) -> anyhow::Result<Linted> {
    let mut fixer = Fixer { request, files: BTreeMap::new(), refused: FxHashSet::default(), failures: BTreeMap::new() };
    let mut linted = lint(request)?;
    for _ in 0..MOST_PASSES {
        let (files, made) = fixer.attempt(&linted);
        if made.is_empty() {
            break;
        }
        let fixed = lint(&with_files(request, &files))?;
        let harmful = harmful(made, &linted.project, &fixed.project);
        if harmful.is_empty() {
            fixer.files = files;
            linted = fixed;
        }
        fixer.refused.extend(harmful);
    }
    if mode == Mode::Write && !fixer.write() {
        linted = lint(request)?;
    }
    let sources = &linted.project.sources;
    for finding in &mut linted.found.findings {
        finding.fix.take_if(|fix| fix.edits.iter().any(|edit| fixer.is_refused(edit, sources)));
    }
    linted.found.skips.extend(fixer.failures.into_values());
    linted.edits = fixer.files.into_values().collect();
    linted.summary.fixed = linted.edits.iter().map(|file| file.fixes).sum();
    Ok(linted)
}

fn with_files(request: &Request, files: &BTreeMap<PathBuf, FixedFile>) -> Request {
    request.with_texts(files.iter().map(|(path, file)| (path.clone(), file.after.clone())).collect())
}

/// The edits that cost an object, or that break another field which takes the same value.
fn harmful(made: FxHashSet<Written>, before: &Project, after: &Project) -> FxHashSet<Written> {
    let errors_in_reading =
        |project: &Project| project.findings.findings.iter().filter(|it| it.severity == Severity::Error).count();
    if after.objects() < before.objects() && errors_in_reading(after) > errors_in_reading(before) {
        return made;
    }
    let fault = |finding: &Finding, sources: &Sources| {
        (sources.file(finding.span.file).name.clone(), sources.position(finding.span).line, finding.field_pattern())
    };
    let old: FxHashSet<_> = check::find(before).findings.iter().map(|it| fault(it, &before.sources)).collect();
    let (sources, mut new) = (&after.sources, check::find(after).findings);
    new.retain(|finding| finding.severity == Severity::Error && !old.contains(&fault(finding, sources)));
    let blamed = new.iter().map(|it| written(sources, it.span, sources.text(it.span).trim_matches(['"', '\''])));
    blamed.filter(|word| made.contains(word)).collect()
}

impl Fixer<'_> {
    fn is_refused(&self, edit: &Edit, sources: &Sources) -> bool {
        self.refused.contains(&written(sources, edit.span, &edit.to))
    }

    /// The files with one more pass of fixes, and what that pass writes.
    fn attempt(&mut self, linted: &Linted) -> (BTreeMap<PathBuf, FixedFile>, FxHashSet<Written>) {
        let sources = &linted.project.sources;
        let edits = linted.found.findings.iter().filter_map(Finding::certain_fix).flat_map(|fix| &fix.edits);
        let mut by_file = FxHashMap::<_, Vec<&Edit>>::default();
        for edit in edits.filter(|edit| !self.is_refused(edit, sources)) {
            by_file.entry(edit.span.file).or_default().push(edit);
        }
        let (mut files, mut made) = (self.files.clone(), FxHashSet::default());
        for (file, edits) in by_file {
            let file = sources.file(file);
            let Some(path) = &file.path else { continue };
            if !files.contains_key(path)
                && let Err(error) = self.check_writable(path, &file.text)
            {
                self.failures.insert(path.clone(), not_fixed(&file.name, &error));
                continue;
            }
            made.extend(edits.iter().map(|edit| written(sources, edit.span, &edit.to)));
            let unfixed =
                || FixedFile { name: file.name.clone(), before: file.text.clone(), after: String::new(), fixes: 0 };
            let (after, fixes) = edit::apply(&file.text, edits);
            let fixed = files.entry(path.clone()).or_insert_with(unfixed);
            fixed.after = after;
            fixed.fixes += fixes;
        }
        (files, made)
    }

    fn check_writable(&self, path: &std::path::Path, text: &str) -> anyhow::Result<()> {
        ensure!(!self.request.host.is_outside(path), "it is outside the repository");
        write::encode(path, text, text).map(drop)
    }

    /// False if a file could not be written.
    fn write(&mut self) -> bool {
        let count = self.files.len();
        self.files.retain(|path, file| {
            let bytes = write::encode(path, &file.before, &file.after);
            let Err(error) = bytes.and_then(|bytes| Ok(write::replace(path, &bytes)?)) else { return true };
            self.failures.insert(path.clone(), not_fixed(&file.name, &error));
            false
        });
        self.files.len() == count
    }
}

fn not_fixed(name: &str, error: &anyhow::Error) -> Skip {
    SkipKind::Unsupported.file(name, format!("it is not fixed: {error:#}"))
}
