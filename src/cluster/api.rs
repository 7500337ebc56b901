//! GET requests to the API server, each within a time limit.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::Context;
use indicatif::ProgressBar;
use kube::api::{GetParams, ListParams};
use kube::client::AuthError;
use kube::core::Status;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Connection, credentials};

const PAGE: u32 = 500;
const MOST_RETRIES: usize = 10;
const TICK: Duration = Duration::from_millis(200);

enum Query {
    Get(String),
    List(String, Box<ListParams>),
}

impl Query {
    /// The verb and the resource, as a role names them.
    fn right(&self) -> String {
        let (verb, path) = match self {
            Self::Get(path) => ("get", path),
            Self::List(path, _) => ("list", path),
        };
        let steps: Vec<_> = path.split('/').skip(1).collect();
        let (group, rest) = match steps[..] {
            ["apis", group, _, ref rest @ ..] => (format!(".{group}"), rest),
            ["api", _, ref rest @ ..] => (String::new(), rest),
            _ => (String::new(), &[][..]),
        };
        match rest {
            ["namespaces", namespace, resource, ..] => format!("{verb} {resource}{group} in the namespace {namespace}"),
            [resource, ..] => format!("{verb} {resource}{group}"),
            [] => format!("{verb} {path}"),
        }
    }
}

/// A refusal that leaves one thing unknown. Any other failure ends the run.
#[derive(Debug, thiserror::Error)]
pub enum Denied {
    #[error("it is not there")]
    NotFound,
    #[error("{0}")]
    Refused(String),
}

pub type Answer<T> = anyhow::Result<Result<T, Denied>>;

/// The client runs on a thread of its own, because a credential plugin that hangs cannot be cancelled otherwise.
pub struct Api {
    queries: Sender<Query>,
    answers: Receiver<anyhow::Result<Result<String, kube::Error>>>,
    pub server: String,
    pub namespace: String,
    limit: Option<Duration>,
    started: Instant,
}

#[derive(Deserialize)]
struct Page<T> {
    items: Vec<T>,
    #[serde(default)]
    metadata: PageMetadata,
}

#[derive(Default, Deserialize)]
struct PageMetadata {
    #[serde(rename = "continue")]
    next: Option<String>,
}

impl Api {
    pub fn connect(connection: &Connection) -> anyhow::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut config = connection.config()?;
        let (server, namespace) = (config.cluster_url.to_string(), config.default_namespace.clone());
        let ((queries, inbox), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            if let Err(error) = credentials::resolve(&mut config.auth_info) {
                let _ = outbox.send(Err(error.context(format!("cannot get credentials for {}", config.cluster_url))));
                return;
            }
            let client = match runtime.block_on(async { kube::Client::try_from(config) }) {
                Ok(client) => client,
                Err(error) => {
                    let _ = outbox.send(Ok(Err(error)));
                    return;
                }
            };
            for query in inbox {
                let _ = outbox.send(Ok(runtime.block_on(ask(&client, &query))));
            }
        });
        let server = server.trim_end_matches('/').to_owned();
        Ok(Self { queries, answers, server, namespace, limit: connection.timeout, started: Instant::now() })
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Answer<T> {
        self.send(Query::Get(path.to_owned()), path)
    }

    pub fn list<T: DeserializeOwned>(&self, path: &str, params: ListParams) -> Answer<Vec<T>> {
        let mut items = Vec::new();
        Ok(self.visit(path, params, |item| items.push(item))?.map(|()| items))
    }

    /// Hands over a list's items page by page, so that a long one is never in memory at once.
    pub fn visit<T: DeserializeOwned>(&self, path: &str, params: ListParams, mut see: impl FnMut(T)) -> Answer<()> {
        let (mut seen, mut params) = (0, params.limit(PAGE));
        loop {
            let doing = format!("{path} ({seen} so far)");
            let page: Page<T> = match self.send(Query::List(path.to_owned(), Box::new(params.clone())), &doing)? {
                Ok(page) => page,
                Err(denied) => return Ok(Err(denied)),
            };
            seen += page.items.len();
            for item in page.items {
                see(item);
            }
            match page.metadata.next.filter(|next| !next.is_empty()) {
                Some(next) if params.continue_token.as_ref() != Some(&next) => params.continue_token = Some(next),
                Some(_) => anyhow::bail!("{} gives the same page of {path} again and again", self.server),
                None => return Ok(Ok(())),
            }
        }
    }

    fn send<T: DeserializeOwned>(&self, query: Query, doing: &str) -> Answer<T> {
        // If the client could not start, its error is waiting among the answers.
        let right = query.right();
        tracing::info!("asking {} for {doing}", self.server);
        let _ = self.queries.send(query);
        let server = &self.server;
        match self.wait(doing)? {
            Ok(text) => Ok(Ok(serde_json::from_str(&text)
                .with_context(|| format!("{server} did not answer {doing} as Kubernetes does"))?)),
            Err(kube::Error::Api(status)) => match status.code {
                401 => {
                    anyhow::bail!("{server} does not accept your credentials; they may have expired, so log in again")
                }
                404 => Ok(Err(Denied::NotFound)),
                403 => Ok(Err(Denied::Refused(format!("you need the right to {right} ({})", status.message)))),
                code => anyhow::bail!("{server} answered {code} when asked to {right}: {}", status.message),
            },
            Err(kube::Error::Auth(AuthError::AuthExecRun { cmd, .. })) => {
                anyhow::bail!("cannot get credentials for {server}: {cmd} failed")
            }
            Err(kube::Error::Auth(error)) => anyhow::bail!("cannot get credentials for {server}: {error}"),
            Err(error) => {
                let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
                anyhow::bail!("cannot reach the cluster at {server}: {}", causes.last().unwrap_or(&error))
            }
        }
    }

    fn wait(&self, doing: &str) -> anyhow::Result<Result<String, kube::Error>> {
        let (asked, mut spinner) = (Instant::now(), None);
        let answer = loop {
            if self.started.elapsed() > Duration::from_secs(1) {
                let start = || {
                    ProgressBar::new_spinner().with_message(format!("Reading {}", crate::base::text::excerpt(doing)))
                };
                spinner.get_or_insert_with(start).tick();
            }
            match (self.answers.recv_timeout(TICK), self.limit) {
                (Ok(answer), _) => break answer,
                (Err(RecvTimeoutError::Timeout), Some(limit)) if asked.elapsed() >= limit => {
                    break Err(anyhow::anyhow!(
                        "timed out: the cluster at {}, or its credential plugin, did not answer within {limit:?} (--request-timeout)",
                        self.server
                    ));
                }
                (Err(RecvTimeoutError::Timeout), _) => {}
                (Err(RecvTimeoutError::Disconnected), _) => {
                    break Err(anyhow::anyhow!("the client for {} stopped", self.server));
                }
            }
        };
        if let Some(spinner) = spinner {
            spinner.finish_and_clear();
        }
        answer
    }
}

/// As kubectl does, it asks again after a dropped connection, and when a busy server says how long to wait.
async fn ask(client: &kube::Client, query: &Query) -> Result<String, kube::Error> {
    let mut retries = 0;
    loop {
        let (answer, pause) = match ask_once(client, query).await {
            Ok(answered) => answered,
            Err(error) => {
                let pause = is_dropped(&error).then_some(Duration::from_secs(1));
                (Err(error), pause)
            }
        };
        match pause {
            Some(pause) if retries < MOST_RETRIES => tokio::time::sleep(pause).await,
            _ => return answer,
        }
        retries += 1;
    }
}

/// The server's answer, and after how long it wants to be asked again.
async fn ask_once(
    client: &kube::Client,
    query: &Query,
) -> Result<(Result<String, kube::Error>, Option<Duration>), kube::Error> {
    let request = match query {
        Query::List(path, params) => kube::core::Request::new(path).list(params),
        Query::Get(path) => {
            let (collection, name) = path.rsplit_once('/').unwrap_or(("", path));
            kube::core::Request::new(collection).get(name, &GetParams::default())
        }
    };
    let (head, body) = client.send(request.map_err(kube::Error::BuildRequest)?.map(Into::into)).await?.into_parts();
    let text = String::from_utf8_lossy(&body.collect_bytes().await?).into_owned();
    if head.status.is_success() {
        return Ok((Ok(text), None));
    }
    let is_busy = head.status == 429 || head.status.is_server_error();
    let seconds =
        head.headers.get("Retry-After").filter(|_| is_busy).and_then(|value| value.to_str().ok()?.parse().ok());
    let status =
        serde_json::from_str(&text).unwrap_or_else(|_| Status::failure(&crate::base::text::excerpt(&text), ""));
    let status = Status { code: head.status.as_u16(), ..status };
    Ok((Err(kube::Error::Api(Box::new(status))), seconds.map(Duration::from_secs)))
}

fn is_dropped(error: &kube::Error) -> bool {
    let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes.any(|cause| {
        let kind = cause.downcast_ref::<io::Error>().map(io::Error::kind);
        matches!(kind, Some(io::ErrorKind::ConnectionReset | io::ErrorKind::UnexpectedEof))
            || cause.downcast_ref::<hyper::Error>().is_some_and(hyper::Error::is_incomplete_message)
    })
}
