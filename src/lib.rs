//! Lints Karpenter and instance-manager manifests. `docs/architecture.md` is the map.
//!
//! The command line and its output formats are the stable interface. Each folder below uses only those before it.
#![doc(hidden)]

mod base;

mod host;

mod yaml;

mod edit;

mod k8s;

mod diagnostic;

mod config;

mod facts;

mod admission;

mod model;

mod load;

mod simulate;

mod rules;

mod cluster;

mod check;

mod report;

mod commands;

mod lsp;

mod cli;

pub mod internals;

pub use cli::run;

/// Settings for a property test that gives the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
