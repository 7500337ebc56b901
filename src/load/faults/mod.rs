//! The rules that loading reports: text that cannot be read, and what a renderer or a deployer refuses.

pub(super) mod documents;
pub mod lookalike;
pub(super) mod render;
pub(super) mod syntax;
pub(super) mod undefined_variable;
pub(super) mod unread_value;

use crate::diagnostic::rule::Rule;

pub static RULES: &[&[&Rule]] =
    &[lookalike::RULES, render::RULES, syntax::RULES, undefined_variable::RULES, unread_value::RULES];
