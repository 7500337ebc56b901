//! Tests of the built binary. They are one program so that it is linked once.
#![allow(clippy::disallowed_methods, reason = "it sets up files and runs the binary")]
#![allow(clippy::unwrap_used)]

mod action;
mod admission;
mod admission_policies;
mod adoption;
mod boundary;
mod changes;
mod cloud;
mod cluster;
mod command_line;
mod conditionals;
mod deploy;
mod diff;
mod docs;
mod editor;
mod formats;
mod imitations;
mod kwok;
mod launch;
mod layout;
mod limits;
mod migrate;
mod node_classes;
mod plan;
mod policy;
mod properties;
mod quiet;
mod readers;
mod repos;
mod rule_examples;
mod running;
mod secrets;
mod support;
mod workloads;
mod writes;
