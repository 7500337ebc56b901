//! Small servers on loopback, in place of a forge, a proxy, or a cluster that misbehaves.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

pub struct Request {
    pub method: String,
    /// The path, with its query.
    pub target: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

/// It stops when the value is dropped.
pub struct StandIn {
    pub port: u16,
    connections: Arc<AtomicUsize>,
    is_stopped: Arc<AtomicBool>,
}

impl StandIn {
    fn start(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let server = Self { port, connections: Arc::default(), is_stopped: Arc::default() };
        let (serve, connections, is_stopped) = (Arc::new(serve), server.connections.clone(), server.is_stopped.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if is_stopped.load(SeqCst) {
                    return;
                }
                connections.fetch_add(1, SeqCst);
                let serve = serve.clone();
                std::thread::spawn(move || serve(stream));
            }
        });
        server
    }

    /// `answer` gives the status and the body.
    pub fn http(answer: impl FnMut(&Request) -> (u16, Vec<u8>) + Send + 'static) -> Self {
        let answer = Mutex::new(answer);
        Self::start(move |mut stream| {
            let request = read_request(&stream)?;
            let (status, body) = answer.lock().unwrap()(&request);
            write!(stream, "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())?;
            stream.write_all(&body)
        })
    }

    /// Sends each of these texts in turn, as it is, and hangs up.
    pub fn replying(replies: Vec<&'static str>) -> Self {
        let replies = Mutex::new(replies.into_iter());
        Self::start(move |mut stream| {
            read_request(&stream)?;
            stream.write_all(replies.lock().unwrap().next().unwrap_or_default().as_bytes())
        })
    }

    /// An HTTP proxy that leads to one port of loopback, whatever it is asked for.
    pub fn connect_proxy(port: u16) -> Self {
        Self::start(move |mut client| {
            assert_eq!(read_request(&client)?.method, "CONNECT");
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            relay(&client, port)
        })
    }

    /// The same for SOCKS5, to an IPv4 address and without a login.
    pub fn socks_proxy(port: u16) -> Self {
        Self::start(move |mut client| {
            let mut greeting = [0; 2];
            client.read_exact(&mut greeting)?;
            client.read_exact(&mut vec![0; greeting[1].into()])?;
            client.write_all(&[5, 0])?;
            client.read_exact(&mut [0; 10])?;
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
            relay(&client, port)
        })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// How many there have been since the last call.
    pub fn take_connections(&self) -> usize {
        self.connections.swap(0, SeqCst)
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.is_stopped.store(true, SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
    let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: BTreeMap<_, _> = lines.filter_map(header).collect();
    let mut body = String::new();
    reader.take(headers.get("content-length").map_or(0, |length| length.parse().unwrap())).read_to_string(&mut body)?;
    let words: Vec<_> = first.split(' ').collect();
    Ok(Request { method: words[0].into(), target: words[1].into(), headers, body })
}

fn relay(client: &TcpStream, port: u16) -> io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port))?;
    let pour = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Write)
    };
    std::thread::scope(|threads| {
        threads.spawn(|| pour(client, &server));
        pour(&server, client)
    })
}
