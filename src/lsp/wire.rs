//! Messages in and out. `lsp_server::Connection` is not used, since it ends at the first body that is not JSON.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lsp_server::{ErrorCode, Message};
use lsp_types::notification::{self, Notification};
use lsp_types::request::{self, Request};

use crate::host::Gate;

/// After these, nobody waits for the check that is running.
const INTERRUPTIONS: [&str; 4] = [
    notification::DidChangeTextDocument::METHOD,
    notification::Exit::METHOD,
    request::Completion::METHOD,
    request::Shutdown::METHOD,
];

pub enum Incoming {
    Message(Message),
    Malformed,
    /// The wait has run out.
    Nothing,
    /// The editor has gone.
    End,
}

pub struct Inbox {
    receiver: Receiver<Incoming>,
    work: Arc<Mutex<Work>>,
}

#[derive(Default)]
struct Work {
    gate: Arc<Gate>,
    /// How many interruptions are in the queue.
    interruptions: usize,
}

impl Incoming {
    fn interrupts(&self) -> bool {
        match self {
            Self::Message(Message::Request(request)) => INTERRUPTIONS.contains(&request.method.as_str()),
            Self::Message(Message::Notification(notice)) => INTERRUPTIONS.contains(&notice.method.as_str()),
            other => matches!(other, Self::End),
        }
    }
}

impl Inbox {
    pub fn open() -> Self {
        let (sender, receiver) = mpsc::channel();
        let work = Arc::<Mutex<Work>>::default();
        let shared = work.clone();
        std::thread::spawn(move || {
            let mut input = io::stdin().lock();
            loop {
                let incoming = match Message::read(&mut input) {
                    Ok(Some(message)) => Incoming::Message(message),
                    Err(error) if error.kind() == io::ErrorKind::InvalidData => Incoming::Malformed,
                    Ok(None) | Err(_) => Incoming::End,
                };
                let is_last = matches!(incoming, Incoming::End);
                if incoming.interrupts() {
                    let mut work = shared.lock().unwrap_or_else(PoisonError::into_inner);
                    work.interruptions += 1;
                    work.gate.close();
                }
                if sender.send(incoming).is_err() || is_last {
                    return;
                }
            }
        });
        Self { receiver, work }
    }

    pub fn next(&self, wait: Duration) -> Incoming {
        let incoming = match self.receiver.recv_timeout(wait) {
            Ok(incoming) => incoming,
            Err(RecvTimeoutError::Timeout) => return Incoming::Nothing,
            Err(RecvTimeoutError::Disconnected) => return Incoming::End,
        };
        if incoming.interrupts() {
            self.work.lock().unwrap_or_else(PoisonError::into_inner).interruptions -= 1;
        }
        incoming
    }

    /// For the next piece of work. It closes when a message comes that outdates that work.
    pub fn gate(&self) -> Arc<Gate> {
        let mut work = self.work.lock().unwrap_or_else(PoisonError::into_inner);
        work.gate = Arc::default();
        if work.interruptions > 0 {
            work.gate.close();
        }
        work.gate.clone()
    }
}

pub fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

pub fn notify<N: Notification>(params: N::Params) -> io::Result<()> {
    send(lsp_server::Notification::new(N::METHOD.into(), params))
}

/// Its id is null, which `lsp_server` has no way to say.
pub fn refuse_malformed() -> io::Result<()> {
    let error = serde_json::json!({"code": ErrorCode::ParseError as i32, "message": "this is not a JSON-RPC message"});
    let body = serde_json::json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
    let mut out = io::stdout().lock();
    write!(out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    out.flush()
}
