//! The server's state, and when it checks.

use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notice, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{MessageType, PublishDiagnosticsParams, ShowMessageParams, Url};
use serde_json::{Value as Json, from_value, json};

use super::answers::{Buffer, FIX_ALL};
use super::diagnostics::{self, ByFile};
use super::places::path_of;
use super::wire::{self, Inbox, Incoming};
use crate::base::secrets::Concealer;
use crate::commands::editor::{View, Workspace};
use crate::load::project::Project;

/// Edits that are closer together than this are typing, and renderers wait for its end.
const PAUSE: Duration = Duration::from_millis(250);

pub struct Server {
    inbox: Inbox,
    client: Client,
    workspace: Workspace,
    /// Each open file's address as the editor spells it, and its version.
    opened: BTreeMap<PathBuf, (Url, i32)>,
    state: State,
    last_edit: Option<Instant>,
    is_typing: bool,
    views: Vec<View>,
    shown: ByFile,
    /// Why a check could not be made. Each is told once.
    failures: Vec<String>,
    /// Requests that need the check of the texts as they are now.
    waiting: Vec<Request>,
    is_shut_down: bool,
}

#[derive(Default)]
struct Client {
    watches_files: bool,
    takes_snippets: bool,
    refreshes_hints: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Checked,
    Changed,
    /// The check needs a renderer, which was held back or stopped.
    Unrendered,
}

impl Server {
    pub fn new(inbox: Inbox) -> Self {
        Self {
            inbox,
            client: Client::default(),
            workspace: Workspace::default(),
            opened: BTreeMap::new(),
            state: State::Checked,
            last_edit: None,
            is_typing: false,
            views: Vec::new(),
            shown: ByFile::new(),
            failures: Vec::new(),
            waiting: Vec::new(),
            is_shut_down: false,
        }
    }

    pub fn run(mut self) -> io::Result<bool> {
        loop {
            let wait = match self.state {
                _ if self.is_shut_down => Duration::MAX,
                State::Checked => Duration::MAX,
                State::Changed => Duration::ZERO,
                State::Unrendered => self.rest_of_pause(),
            };
            match self.inbox.next(wait) {
                Incoming::Message(Message::Notification(notice)) if notice.method == notice::Exit::METHOD => break,
                Incoming::Message(Message::Notification(notice)) => self.take(notice)?,
                Incoming::Message(Message::Request(request)) => self.respond(request)?,
                Incoming::Message(Message::Response(_)) => {}
                Incoming::Malformed => wire::refuse_malformed()?,
                Incoming::Nothing => self.check()?,
                Incoming::End => break,
            }
        }
        Ok(self.is_shut_down)
    }

    fn rest_of_pause(&self) -> Duration {
        self.last_edit.map_or(Duration::ZERO, |at| PAUSE.saturating_sub(at.elapsed()))
    }

    /// A notification has no answer, so one that is malformed is passed over.
    fn take(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        if method == notice::Initialized::METHOD && self.client.watches_files {
            // A chart, an overlay or a module can read a file of any name.
            let options = json!({"watchers": [{"globPattern": "**/*"}]});
            let method = notice::DidChangeWatchedFiles::METHOD;
            let params = json!({"registrations": [{"id": method, "method": method, "registerOptions": options}]});
            return wire::send(Request::new(0.into(), request::RegisterCapability::METHOD.into(), params));
        }
        if self.apply(&method, params).is_none() {
            return Ok(());
        }
        self.state = State::Changed;
        if method == notice::DidChangeTextDocument::METHOD {
            for request in std::mem::take(&mut self.waiting) {
                let code = ErrorCode::ContentModified as i32;
                wire::send(Response::new_err(request.id, code, "the text has changed".into()))?;
            }
        }
        Ok(())
    }

    /// `None` if nothing has changed.
    fn apply(&mut self, method: &str, params: Json) -> Option<()> {
        match method {
            notice::DidOpenTextDocument::METHOD => {
                let opened = from_value::<lsp_types::DidOpenTextDocumentParams>(params).ok()?.text_document;
                self.set_text(opened.uri, opened.version, opened.text)?;
            }
            notice::DidChangeTextDocument::METHOD => {
                let mut change = from_value::<lsp_types::DidChangeTextDocumentParams>(params).ok()?;
                let whole = change.content_changes.pop().filter(|last| last.range.is_none())?;
                self.set_text(change.text_document.uri, change.text_document.version, whole.text)?;
                self.is_typing = !self.rest_of_pause().is_zero();
                self.last_edit = Some(Instant::now());
            }
            notice::DidCloseTextDocument::METHOD => {
                let closed = from_value::<lsp_types::DidCloseTextDocumentParams>(params).ok()?.text_document;
                let path = path_of(&closed.uri)?;
                self.workspace.texts.remove(&path);
                self.opened.remove(&path);
            }
            notice::DidSaveTextDocument::METHOD => self.last_edit = None,
            notice::DidChangeWatchedFiles::METHOD => {
                let changes = from_value::<lsp_types::DidChangeWatchedFilesParams>(params).ok()?.changes;
                changes.iter().find(|change| !change.uri.path().contains("/.git/"))?;
            }
            notice::DidChangeWorkspaceFolders::METHOD => {
                let change = from_value::<lsp_types::DidChangeWorkspaceFoldersParams>(params).ok()?.event;
                let removed: Vec<_> = change.removed.iter().filter_map(|folder| path_of(&folder.uri)).collect();
                self.workspace.folders.retain(|folder| !removed.contains(folder));
                self.workspace.folders.extend(change.added.iter().filter_map(|folder| path_of(&folder.uri)));
            }
            _ => return None,
        }
        Some(())
    }

    fn set_text(&mut self, address: Url, version: i32, text: String) -> Option<()> {
        let path = path_of(&address)?;
        self.workspace.texts.insert(path.clone(), text);
        self.opened.insert(path, (address, version));
        Some(())
    }

    fn check(&mut self) -> io::Result<()> {
        let gate = self.inbox.gate();
        if self.is_typing && !self.rest_of_pause().is_zero() {
            gate.close();
        }
        let crashed = |_| vec![Err(anyhow::anyhow!("the check crashed; `kubectl karp lint` may show why"))];
        let results = catch_unwind(AssertUnwindSafe(|| self.workspace.check(&gate))).unwrap_or_else(crashed);
        if gate.has_stopped_one() {
            self.state = State::Unrendered;
            return Ok(());
        }
        self.state = State::Checked;
        self.views.clear();
        let told = std::mem::take(&mut self.failures);
        for result in results {
            match result {
                Ok(view) => self.views.push(view),
                Err(error) => self.failures.push(Concealer::default().text(&format!("{error:#}"))),
            }
        }
        for failure in self.failures.iter().filter(|failure| !told.contains(failure)) {
            let message = format!("kubectl karp checks nothing until this is mended: {failure}");
            wire::notify::<notice::ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message })?;
        }
        self.publish()?;
        for request in std::mem::take(&mut self.waiting) {
            self.respond(request)?;
        }
        // An edit to a class changes the hints of the pools in other files.
        if self.client.refreshes_hints && self.opened.len() > 1 {
            wire::send(Request::new(1.into(), request::InlayHintRefreshRequest::METHOD.into(), Json::Null))?;
        }
        Ok(())
    }

    fn publish(&mut self) -> io::Result<()> {
        let fresh = diagnostics::of(&self.views);
        let cleared = self.shown.keys().filter(|path| !fresh.contains_key(*path)).map(|path| (path, &[][..]));
        // An editor moves the diagnostics of an open file as it is edited, so they are sent even if they are the same.
        let changed =
            fresh.iter().filter(|(path, now)| self.opened.contains_key(*path) || self.shown.get(*path) != Some(now));
        for (path, diagnostics) in changed.map(|(path, now)| (path, &now[..])).chain(cleared) {
            let (uri, version) = match (self.opened.get(path), Url::from_file_path(path)) {
                (Some((address, version)), _) => (address.clone(), Some(*version)),
                (None, Ok(address)) => (address, None),
                (None, Err(())) => continue,
            };
            wire::notify::<notice::PublishDiagnostics>(PublishDiagnosticsParams::new(
                uri,
                diagnostics.into(),
                version,
            ))?;
        }
        self.shown = fresh;
        Ok(())
    }

    fn respond(&mut self, request: Request) -> io::Result<()> {
        let needs_check = [
            request::HoverRequest::METHOD,
            request::InlayHintRequest::METHOD,
            request::GotoDefinition::METHOD,
            request::CodeActionRequest::METHOD,
        ];
        if self.state != State::Checked && !self.is_shut_down && needs_check.contains(&request.method.as_str()) {
            self.waiting.push(request);
            return Ok(());
        }
        let Request { id, method, params } = request;
        let refusal = |code: ErrorCode, message: String| Response::new_err(id.clone(), code as i32, message);
        if self.is_shut_down {
            return wire::send(refusal(ErrorCode::InvalidRequest, "the server is shut down".into()));
        }
        wire::send(match catch_unwind(AssertUnwindSafe(|| self.answer(&method, params))) {
            Ok(Ok(Some(answer))) => Response::new_ok(id, answer),
            Ok(Ok(None)) => refusal(ErrorCode::MethodNotFound, format!("there is no method `{method}`")),
            Ok(Err(error)) => refusal(ErrorCode::InvalidParams, error.to_string()),
            Err(_) => refusal(ErrorCode::InternalError, "the answer crashed".into()),
        })
    }

    /// `None` for a method that is not served.
    fn answer(&mut self, method: &str, params: Json) -> serde_json::Result<Option<Json>> {
        let answer = match method {
            request::Initialize::METHOD => self.initialize(&params),
            request::Shutdown::METHOD => {
                self.is_shut_down = true;
                Json::Null
            }
            request::Completion::METHOD => {
                let at: lsp_types::TextDocumentPositionParams = from_value(params)?;
                json!(self.complete(&at))
            }
            request::HoverRequest::METHOD => {
                let at: lsp_types::TextDocumentPositionParams = from_value(params)?;
                json!(self.with_project(&at.text_document.uri, |buffer, project| buffer.hover(at.position, project)))
            }
            request::InlayHintRequest::METHOD => {
                let lsp_types::InlayHintParams { text_document, range, .. } = from_value(params)?;
                json!(
                    self.with_project(&text_document.uri, |buffer, project| Some(buffer.inlay_hints(range, project?)))
                )
            }
            request::GotoDefinition::METHOD => {
                let at: lsp_types::TextDocumentPositionParams = from_value(params)?;
                let uri = &at.text_document.uri;
                json!(self.with_project(uri, |buffer, project| Some(buffer.definition(at.position, project?))))
            }
            request::CodeActionRequest::METHOD => {
                let lsp_types::CodeActionParams { text_document, range, context, .. } = from_value(params)?;
                let (buffer, only) = (self.buffer(&text_document.uri), context.only.as_deref());
                json!(buffer.and_then(|buffer| Some(buffer.actions(range, only, self.view_of(&buffer)?))))
            }
            _ => return Ok(None),
        };
        Ok(Some(answer))
    }

    fn initialize(&mut self, params: &Json) -> Json {
        let can = |ability: &str| params["capabilities"].pointer(ability) == Some(&Json::Bool(true));
        self.client = Client {
            watches_files: can("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            takes_snippets: can("/textDocument/completion/completionItem/snippetSupport"),
            refreshes_hints: can("/workspace/inlayHint/refreshSupport"),
        };
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let addresses = folders.chain([&params["rootUri"]]).filter_map(|address| address.as_str()?.parse().ok());
        self.workspace.folders = addresses.filter_map(|address| path_of(&address)).collect();
        json!({
            "serverInfo": {"name": "kubectl-karp", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": lsp_types::PositionEncodingKind::UTF16,
                "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true},
                "completionProvider": {"triggerCharacters": [" ", "[", "/", ".", "\"", "@"]},
                "hoverProvider": true,
                "inlayHintProvider": true,
                "definitionProvider": true,
                "codeActionProvider": {"codeActionKinds": [lsp_types::CodeActionKind::QUICKFIX, FIX_ALL]},
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        })
    }

    fn buffer(&self, address: &Url) -> Option<Buffer<'_>> {
        let (path, text) = self.workspace.texts.get_key_value(&path_of(address)?)?;
        Some(Buffer { path, text })
    }

    fn view_of(&self, buffer: &Buffer) -> Option<&View> {
        self.views.iter().find(|view| view.files.iter().any(|file| file == buffer.path))
    }

    fn complete(&self, at: &lsp_types::TextDocumentPositionParams) -> Option<Vec<lsp_types::CompletionItem>> {
        let (buffer, gate) = (self.buffer(&at.text_document.uri)?, self.inbox.gate());
        let load = |text| self.workspace.project_with(buffer.path, text, &gate);
        buffer.completion(at.position, self.client.takes_snippets, load)
    }

    /// `lint` leaves out a workload that asks for no particular node, so a file with workloads is loaded anew.
    fn with_project<T>(&self, address: &Url, answer: impl FnOnce(&Buffer, Option<&Project>) -> Option<T>) -> Option<T> {
        let buffer = self.buffer(address)?;
        if !self.workspace.has_workload_in(buffer.path) {
            return answer(&buffer, self.view_of(&buffer).map(|view| &view.project));
        }
        answer(&buffer, self.workspace.project_with(buffer.path, buffer.text.into(), &self.inbox.gate()).as_ref())
    }
}
