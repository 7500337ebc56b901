//! An editor's side of the Language Server Protocol.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, Response};
use lsp_types::Url;
use serde_json::{Value, json};

use super::{BINARY, Folder};

/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor {
    pub server: Child,
    /// What the server is told when it asks for its settings, by section.
    pub settings: Value,
    root: PathBuf,
    messages: Receiver<Message>,
    version: i32,
}

impl Editor {
    pub fn on(folder: &Folder) -> Self {
        Self::start(folder.command(BINARY).arg("lsp"), folder.path(), true)
    }

    pub fn start(command: &mut Command, root: &Path, has_workspace: bool) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, messages) = mpsc::channel();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        std::thread::spawn(move || {
            while Message::read(&mut output).ok().flatten().is_some_and(|message| sender.send(message).is_ok()) {}
        });
        let mut editor = Self { server, settings: Value::Null, root: root.into(), messages, version: 0 };
        let root = has_workspace.then(|| editor.address(""));
        let capabilities = json!({"workspace": {"configuration": true}});
        editor.ask("initialize", json!({"processId": null, "rootUri": root, "capabilities": capabilities}));
        editor.tell("initialized", json!({}));
        editor
    }

    pub fn address(&self, name: &str) -> Url {
        Url::from_file_path(self.root.join(name)).unwrap()
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn tell(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    /// Passes over the messages that `wanted` does not take.
    fn wait_for<T>(&mut self, wanted: impl Fn(Message) -> Option<T>) -> T {
        loop {
            match self.messages.recv_timeout(PATIENCE).unwrap() {
                Message::Request(Request { id, params, .. }) => {
                    let items = params["items"].as_array().into_iter().flatten();
                    let settings: Value =
                        items.map(|item| self.settings[item["section"].as_str().unwrap()].clone()).collect();
                    self.send(Response::new_ok(id, settings));
                }
                message => {
                    if let Some(found) = wanted(message) {
                        return found;
                    }
                }
            }
        }
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.into(), params));
        self.wait_for(|message| match message {
            Message::Response(response) => Some(response.response_result.unwrap()),
            _ => None,
        })
    }

    /// A request about the file, with more parameters.
    pub fn about(&mut self, method: &str, name: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.address(name)});
        self.ask(&format!("textDocument/{method}"), params)
    }

    pub fn open(&mut self, name: &str, text: &str) {
        let document = json!({"uri": self.address(name), "languageId": "yaml", "version": self.version, "text": text});
        self.tell("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn change(&mut self, name: &str, text: &str) {
        self.version += 1;
        let document = json!({"uri": self.address(name), "version": self.version});
        self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}));
    }

    /// The next that are published for the file.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let address = json!(self.address(name));
        self.wait_for(|message| match message {
            Message::Notification(Notification { params, .. }) if params["uri"] == address => {
                params["diagnostics"].as_array().cloned()
            }
            _ => None,
        })
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
