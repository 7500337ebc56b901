//! `--verbose`: the product's own events, on standard error.

use std::io;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::debug_fn;
use tracing_subscriber::layer::SubscriberExt;

use crate::base::secrets::Concealer;
use crate::base::text::printable;

pub fn start() {
    let fields = debug_fn(|line, field, value| {
        let text = Concealer::default().text(&format!("{value:?}"));
        match field.name() {
            "message" => write!(line, "{}", printable(&text)),
            name => write!(line, " {name}={}", printable(&text)),
        }
    });
    let lines = tracing_subscriber::fmt().fmt_fields(fields).without_time().with_level(false).with_target(false);
    // The libraries' events can hold request headers.
    let product_only = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    // This fails only if it has been done already.
    let _ = tracing::subscriber::set_global_default(lines.with_writer(io::stderr).finish().with(product_only));
}
