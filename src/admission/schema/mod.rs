//! One kind's schema, compiled, and the order in which the server applies it.

mod constraints;
mod metadata;
mod pattern;
mod prune;
mod structure;
pub mod unknown_field;

pub use constraints::transition::refused_changes;
use rustc_hash::FxHashMap;

use super::cel::Program;
use super::subject::Subject;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::Rule;
use crate::facts::schema::{CelRule, Field};
use crate::yaml::{FieldPath, Node};

pub static FAMILY: &[&[&Rule]] = &[constraints::RULES, metadata::RULES, structure::RULES, unknown_field::RULES];

pub struct Validator {
    pub(super) schema: Field,
    structure: Result<jsonschema::Validator, String>,
    /// By the address of the rule in `schema`, since two fields may share a rule and not a type.
    programs: FxHashMap<usize, Program>,
}

impl Validator {
    pub fn new(mut schema: Field) -> Self {
        metadata::complete(&mut schema);
        let mut programs = FxHashMap::default();
        schema.walk(&mut Vec::new(), &mut |_, field| {
            programs.extend(field.cel.iter().map(|rule| (std::ptr::from_ref(rule).addr(), Program::new(rule, field))));
        });
        Self { structure: structure::compile(&schema), schema, programs }
    }

    pub fn schema(&self) -> &Field {
        &self.schema
    }

    pub(super) fn program(&self, rule: &CelRule) -> Option<&Program> {
        self.programs.get(&std::ptr::from_ref(rule).addr())
    }

    /// Fills in the defaults and refuses nothing. Unless `keeps_strays`, the fields that the schema lacks are dropped.
    pub fn complete(&self, root: &mut Node, keeps_strays: bool) {
        if !keeps_strays {
            prune::take_strays(root, &self.schema, &mut FieldPath::default(), &mut Vec::new());
        }
        prune::apply_defaults(root, &self.schema, root.span);
    }

    pub(super) fn admit(&self, root: &mut Node, subject: &Subject) -> Findings {
        let mut out = Findings { findings: report_strays(root, &self.schema, subject), skips: Vec::new() };
        root.remove("status");
        root.get_mut("metadata").and_then(|metadata| metadata.remove("managedFields"));
        prune::apply_defaults(root, &self.schema, root.span);
        match &self.structure {
            Ok(validator) => structure::check(validator, &self.schema, root, subject, &mut out.findings),
            Err(cause) => out.skip(SkipKind::Unsupported.at(
                subject.sources,
                root.span,
                format!("the structure of {} is not checked: its CRD is not a valid schema: {cause}", subject.name),
            )),
        }
        metadata::check(root, self.schema.facts.namespaced, subject, &mut out.findings);
        constraints::check(self, root, &self.schema, root.span, subject, &mut out);
        out
    }
}

fn report_strays(root: &mut Node, schema: &Field, subject: &Subject) -> Vec<Finding> {
    let mut strays = Vec::new();
    prune::take_strays(root, schema, &mut FieldPath::default(), &mut strays);
    strays.into_iter().map(|stray| unknown_field::report(stray, root, schema, subject)).collect()
}
