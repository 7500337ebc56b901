//! Reads every listed file once, on all threads, and keeps those that matter.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Context;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::content::{Content, Sorter};
use super::plan::Plan;
use super::walk::{self, Entry};
use crate::base::paths::{self, parent};
use crate::base::progress;
use crate::base::source::{self, FileId, ReadError, Sources, Span};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Findings;
use crate::host::Host;
use crate::load::faults::documents;
use crate::load::guess::sniff::{self, Wanted};
use crate::load::guess::{Form, folders::Layout, is_template};
use crate::load::memo::Memo;
use crate::load::request::Request;
use crate::yaml::Node;

/// A larger program is a bundle or a binary, which nobody writes a pool in.
const MOST_PROGRAM_BYTES: u64 = 1 << 20;

pub struct File {
    pub id: FileId,
    pub form: Form,
    /// What a manifest holds as it stands. Other forms have readers of their own.
    pub content: Content,
}

pub struct Files<'a> {
    pub request: &'a Request,
    pub sorter: Sorter<'a>,
    /// The listed files that matter, but for the templates of charts.
    pub kept: BTreeMap<PathBuf, File>,
    pub stdin: Option<Content>,
    /// The folders that hold a `Chart.yaml`.
    pub charts: BTreeSet<PathBuf>,
    /// The folders that were walked whole.
    pub roots: Vec<PathBuf>,
    pub count: usize,
    pub findings: Findings,
    /// Every file that the walks listed, in the order of their bytes.
    listed: Vec<PathBuf>,
    /// Manifests that a deployment uses from outside the walked folders.
    outside: Memo<PathBuf, Option<Arc<Content>>>,
    /// Paths under these were typed absolute, and are named so.
    absolute: Vec<PathBuf>,
    opened: Mutex<FxHashMap<PathBuf, FileId>>,
}

enum Outcome {
    Kept(Box<File>),
    Left,
    LfsPointer,
    Unreadable(ReadError),
}

impl<'a> Files<'a> {
    pub fn read(request: &'a Request, plan: &Plan, wanted: Wanted<'a>, sources: &'a Sources) -> anyhow::Result<Self> {
        let absolute = request.paths.iter().filter(|path| path.is_absolute());
        let mut files = Self {
            request,
            sorter: Sorter { sources, wanted },
            kept: BTreeMap::new(),
            stdin: None,
            charts: BTreeSet::new(),
            roots: plan.walks.iter().filter(|(_, depth)| depth.is_none()).map(|(root, _)| root.clone()).collect(),
            count: 0,
            findings: Findings::default(),
            listed: Vec::new(),
            outside: Memo::default(),
            absolute: absolute.map(|path| paths::normalize(&request.cwd, path)).collect(),
            opened: Mutex::default(),
        };
        for (name, bytes) in plan.streams()? {
            let content = files.read_manifest(sources.add(name, None, source::decode(bytes).0));
            files.stdin.get_or_insert_default().append(content);
            files.count += 1;
        }

        let entries = files.list(plan);
        let descriptions = entries.iter().filter(|entry| entry.path.ends_with("Chart.yaml"));
        files.charts = descriptions.map(|entry| parent(&entry.path).to_owned()).collect();
        progress::begin("Reading files", entries.len());
        let scanned = entries.par_iter().with_min_len(8).map(|entry| files.scan(entry));
        let outcomes: Vec<_> = scanned.inspect(|_| progress::step()).collect();
        let mut kept = Vec::with_capacity(entries.len());
        for (Entry { path, form, .. }, outcome) in entries.into_iter().zip(outcomes) {
            let is_code = matches!(form, Form::Shell | Form::Program | Form::Variables);
            files.count += usize::from(plan.is_named(&path) && (!is_code || matches!(outcome, Outcome::Kept(_))));
            match outcome {
                Outcome::Kept(file) => {
                    tracing::info!("took {:?}", files.name(&path));
                    kept.push((path.clone(), *file));
                }
                Outcome::Left => {
                    tracing::info!("left {:?}: as written, it holds no manifest of ours", files.name(&path))
                }
                Outcome::LfsPointer => files.skip(&path, "it is only a Git LFS pointer; run `git lfs pull`".into()),
                Outcome::Unreadable(error) if plan.files.contains(&path) => {
                    return Err(error).context(format!("cannot read {}", files.name(&path)));
                }
                Outcome::Unreadable(error @ ReadError::TooLarge) => {
                    files.findings.skip(SkipKind::Limit.file(files.name(&path), format!("it cannot be read: {error}")));
                }
                Outcome::Unreadable(error) => files.skip(&path, format!("it cannot be read: {error}")),
            }
            files.listed.push(path);
        }
        files.kept = kept.into_iter().collect();
        Ok(files)
    }

    fn skip(&mut self, path: &Path, reason: String) {
        self.findings.skip(SkipKind::Unreadable.file(self.name(path), reason));
    }

    /// The named files and those in the folders to walk, each once and in order.
    fn list(&mut self, plan: &Plan) -> Vec<Entry> {
        let mut entries = Vec::new();
        for path in &plan.files {
            if self.request.config.exclude.matches(path) {
                self.findings.skip(SkipKind::Unsupported.file(self.name(path), "the config excludes it"));
                continue;
            }
            entries.push(Entry {
                path: path.clone(),
                form: Form::of(path).unwrap_or(Form::Manifest),
                is_regular: true,
            });
        }
        for (root, depth) in &plan.walks {
            let listing = walk::list(root, *depth, self.request);
            entries.extend(listing.entries);
            for (path, reason) in listing.failures {
                self.skip(&path, reason);
            }
        }
        entries.par_sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        entries.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
        entries
    }

    fn scan(&self, entry: &Entry) -> Outcome {
        if !entry.is_regular {
            return Outcome::Unreadable(ReadError::NotRegular);
        }
        let most = if entry.form == Form::Program { MOST_PROGRAM_BYTES } else { u64::MAX };
        let text = match self.host().read(&entry.path, most) {
            Ok(bytes) => source::decode(bytes).0,
            Err(error) => return Outcome::Unreadable(error),
        };
        if text.starts_with("version https://git-lfs.github.com/spec/") {
            return Outcome::LfsPointer;
        }
        if !self.matters(&text, entry.form) {
            return Outcome::Left;
        }
        let id = self.register(&entry.path, text);
        if self.is_chart_template(&entry.path) {
            return Outcome::Left;
        }
        let content = if entry.form == Form::Manifest { self.read_manifest(id) } else { Content::default() };
        Outcome::Kept(Box::new(File { id, form: entry.form, content }))
    }

    fn matters(&self, text: &str, form: Form) -> bool {
        match form {
            Form::Kustomization | Form::Helmfile => true,
            Form::Variables => false,
            Form::Terraform => sniff::may_apply(text) || sniff::defines_object(text),
            Form::Shell => sniff::defines_object(text),
            Form::Program => !text.contains('\0') && sniff::builds_object(text),
            Form::Manifest if is_interleaved_with_nul(text) => sniff::defines_object(&text.replace('\0', "")),
            Form::Manifest => self.sorter.wanted.matters(text),
        }
    }

    fn read_manifest(&self, id: FileId) -> Content {
        if !is_interleaved_with_nul(self.text(id)) {
            let mut content = self.sorter.read(id);
            if self.sources().file(id).path.as_deref().is_some_and(is_template) {
                for object in &mut content.objects {
                    forget_names_in_braces(&mut object.root);
                }
            }
            return content;
        }
        let mut content = Content { incomplete: true, ..Content::default() };
        content.findings.push(documents::unmarked_utf16(Span::new(id, 0..0)));
        content
    }

    fn is_chart_template(&self, path: &Path) -> bool {
        !self.charts.is_empty()
            && path.ancestors().any(|folder| folder.ends_with("templates") && self.charts.contains(parent(folder)))
    }

    /// The path as the user would type it.
    pub fn name(&self, path: &Path) -> String {
        if self.absolute.iter().any(|root| path.starts_with(parent(root))) {
            return path.display().to_string();
        }
        match paths::inside(&self.request.cwd, path) {
            Some(inside) => inside.to_owned(),
            None => paths::relative(&self.request.cwd, path).display().to_string(),
        }
    }

    fn register(&self, path: &Path, mut text: String) -> FileId {
        let name = self.name(path);
        text.shrink_to_fit();
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        *opened.entry(path.to_owned()).or_insert_with(|| self.sorter.sources.add(name, Some(path), text))
    }

    pub fn id_of(&self, path: &Path) -> Option<FileId> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).get(path).copied()
    }

    /// Any file by its path, under the one id that it has throughout the run.
    pub fn open(&self, path: &Path) -> Option<FileId> {
        self.id_of(path).or_else(|| Some(self.register(path, self.host().text(path).ok()?)))
    }

    pub fn host(&self) -> &'a dyn Host {
        &*self.request.host
    }

    pub fn layout(&self) -> Layout<'_> {
        Layout { roots: &self.roots, host: self.host() }
    }

    pub fn sources(&self) -> &'a Sources {
        self.sorter.sources
    }

    pub fn text(&self, id: FileId) -> &'a str {
        &self.sorter.sources.file(id).text
    }

    pub fn path_of(&self, span: Span) -> Option<&'a Path> {
        self.sorter.sources.file(span.file).path.as_deref()
    }

    pub fn listed(&self) -> &[PathBuf] {
        &self.listed
    }

    pub fn is_listed(&self, path: &Path) -> bool {
        self.listed.binary_search_by(|listed| listed.as_os_str().cmp(path.as_os_str())).is_ok()
    }

    /// The text of a file that a deployment uses. `None` if the walk has found that it does not matter.
    pub fn text_that_matters(&self, path: &Path) -> Option<&'a str> {
        let id = if self.is_listed(path) { self.id_of(path) } else { self.open(path) };
        Some(self.text(id?))
    }

    /// What a manifest that a deployment uses holds, wherever it lies.
    pub fn content_of<T>(&self, path: &Path, take: impl FnOnce(&Content) -> T) -> Option<T> {
        if self.is_listed(path) {
            return self.kept.get(path).map(|file| take(&file.content));
        }
        let read = || self.open(path).map(|id| Arc::new(self.read_manifest(id)));
        self.outside.get_or_make(path.to_owned(), read).map(|content| take(&content))
    }

    /// What reading found in the manifests outside the walked folders.
    pub fn findings_outside(&self) -> Findings {
        let contents = self.outside.values().into_iter().flatten();
        contents.fold(Findings::default(), |all, content| all.merge(content.findings.clone()))
    }

    /// The files of a known form under a folder, in order.
    pub fn under(&self, folder: &Path) -> Vec<PathBuf> {
        let is_walked = self.roots.iter().any(|root| folder.starts_with(root));
        let prefix = folder.join("");
        let first = self.listed.partition_point(|path| path.as_os_str() < prefix.as_os_str());
        let listed: Vec<_> = self.listed[first..].iter().take_while(|path| path.starts_with(folder)).cloned().collect();
        // A link to a folder is listed under only one of its names.
        if is_walked && !listed.is_empty() {
            return listed;
        }
        let mut found: Vec<_> =
            walk::list(folder, None, self.request).entries.into_iter().map(|entry| entry.path).collect();
        found.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        found
    }
}

/// What UTF-16 without a byte order mark looks like to kubectl, and to us.
fn is_interleaved_with_nul(text: &str) -> bool {
    // UTF-32 has a mark that is read as UTF-16's, or as two bytes that are no text.
    text.chars().take(2).any(|c| c == '\0')
}

/// In a template `{cluster}` is a placeholder too, though elsewhere only one in capitals is taken for one.
fn forget_names_in_braces(node: &mut Node) {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let has_name =
        |text: &str| text.split('{').skip(1).any(|rest| rest.split_once('}').is_some_and(|(name, _)| is_name(name)));
    if node.as_str().is_some_and(|text| !text.contains('\n') && has_name(text)) {
        node.forget();
    }
    for child in node.children_mut() {
        forget_names_in_braces(child);
    }
}
