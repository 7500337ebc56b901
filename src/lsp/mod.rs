//! The Language Server Protocol, on standard input and output. What it says comes from `commands/editor`.
//!
//! One thread reads messages, and stops the renderers of a check that they outdate. The other does all the work.

mod answers;
mod diagnostics;
mod places;
mod server;
mod wire;

use std::io;

/// Serves until the editor says `exit`, or goes away. Tells whether it said `shutdown` first.
pub fn serve() -> io::Result<bool> {
    server::Server::new(wire::Inbox::open()).run()
}
