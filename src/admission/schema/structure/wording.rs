//! A schema violation as a finding: the value to edit, what is wrong with it, and what to write.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Violation;

use super::{INVALID_VALUE, MISSING_FIELD, WRONG_TYPE};
use crate::admission::api::moved;
use crate::admission::schema::pattern::{self, Pattern};
use crate::admission::subject::Subject;
use crate::base::source::Span;
use crate::base::{suggest, text};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, Stage};
use crate::facts::schema::{Field, FieldType};
use crate::yaml::{FieldPath, Node, Step, Style, Value};

/// The value that an error is about.
pub struct Site<'a> {
    pub path: FieldPath,
    node: &'a Node,
    field: &'a Field,
    /// Its key, or itself in a list.
    head: Span,
}

impl<'a> Site<'a> {
    /// `None` when the value is unknown, or inside one that is.
    pub fn find(root: &'a Node, schema: &'a Field, error: &ValidationError) -> Option<Self> {
        let head = root.entry("kind").map_or(root.span, |kind| kind.value.span);
        let mut site = Self { path: FieldPath::default(), node: root, field: schema, head };
        for segment in error.instance_path().as_str().split('/').skip(1) {
            let (step, node, field, head) = match segment.parse::<usize>() {
                Ok(index) if site.node.is_list() => {
                    let item = site.node.items().get(index)?;
                    (Step::Index(index), item, site.field.items.as_deref()?, item.span)
                }
                _ => {
                    let entry = site.node.entry(&segment.replace("~1", "/").replace("~0", "~"))?;
                    (Step::Key(entry.key.clone()), &entry.value, site.field.child(&entry.key)?, entry.key_span)
                }
            };
            site = Self { path: site.path.join(step), node, field, head };
        }
        (!site.node.is_unknown()).then_some(site)
    }

    /// The last key of the path, and any indices after it.
    fn name(&self) -> String {
        let start = self.path.0.iter().rposition(|step| matches!(step, Step::Key(_))).unwrap_or(0);
        match &self.path.0[start..] {
            [] => "the object".into(),
            [Step::Key(key)] => format!("`{key}`"),
            steps => format!("`{}`", FieldPath(steps.to_vec())),
        }
    }

    pub fn explain(&self, violation: &Violation, subject: &Subject) -> Option<Finding> {
        let (node, name) = (self.node, self.name());
        let rejected = |why: String| format!("{} is rejected: {why}", subject.name);
        let span = if node.is_map() || node.is_list() { self.head } else { node.span };
        let value = node.scalar_text().unwrap_or_default();
        let shown = text::excerpt(if value.is_empty() { "\"\"" } else { &value });
        let invalid = |why: String, help: String| INVALID_VALUE.at(span, rejected(why)).help(help);
        let size = node.children().count();
        Some(match violation {
            Violation::Type { .. } => self.wrong_type(span, subject),
            Violation::Required { property } => {
                // An entry that a template may or may not give is still no other field than the one that it names.
                let is_other_field = |missing: &str, key: &str| key != missing && self.field.property(key).is_some();
                let names_others = |missing: &str| {
                    node.is_map() && node.all_entries().iter().all(|entry| is_other_field(missing, &entry.key))
                };
                let missing = property.as_str().filter(|missing| node.lacks(missing) || names_others(missing))?;
                let choices = self.field.property(missing).map(|field| text::code_list(field.choices(), "or"));
                let choices = choices.filter(|choices| !choices.is_empty()).map(|choices| format!(": {choices}"));
                let finding = MISSING_FIELD.at(self.head, rejected(format!("{name} needs `{missing}`")));
                finding
                    .label(format!("no `{missing}` here"))
                    .help(format!("add `{missing}`{}", choices.unwrap_or_default()))
            }
            Violation::Enum { options } => {
                let options = options
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|option| option.as_str().map_or(option.to_string(), str::to_owned));
                let finding =
                    invalid(format!("{name} cannot be `{shown}`"), format!("use {}", text::code_list(options, "or")));
                self.nearest_choice(finding, &value, subject)
            }
            Violation::Custom { message: source, .. } | Violation::Pattern { pattern: source } => {
                let hours = value
                    .strip_suffix('d')
                    .and_then(|days| days.parse::<u32>().ok())
                    .map(|days| format!("{}h", u64::from(days) * 24));
                let accepted =
                    |text: &String| Pattern::shared(source).regex().is_some_and(|regex| regex.is_match(text));
                let meant = hours.filter(accepted).or_else(|| respelled_unit(&value).filter(accepted));
                invalid(format!("`{shown}` is not valid for {name}"), format!("write {}", pattern::describe(source)))
                    .suggest(meant.as_deref())
            }
            Violation::Format { format } => {
                invalid(format!("`{shown}` is not valid for {name}"), format!("write it in the format `{format}`"))
            }
            // The server does not enforce `format: int32`, but the controller's decoder does.
            Violation::Minimum { .. } | Violation::Maximum { .. }
                if !self.field.facts.limits.contains_key(violation.keyword()) =>
            {
                let message = format!("the controller cannot read {}: {name} does not fit in 32 bits", subject.name);
                INVALID_VALUE.at(span, message).stage(Stage::Runtime).help(format!("use {} or less", i32::MAX))
            }
            Violation::Minimum { limit } => {
                invalid(format!("{name} is {shown}, below its minimum"), format!("use {limit} or more"))
            }
            Violation::Maximum { limit } => {
                invalid(format!("{name} is {shown}, above its maximum"), format!("use {limit} or less"))
            }
            Violation::ExclusiveMinimum { limit } => {
                invalid(format!("{name} is {shown}, which is too low"), format!("use more than {limit}"))
            }
            Violation::ExclusiveMaximum { limit } => {
                invalid(format!("{name} is {shown}, which is too high"), format!("use less than {limit}"))
            }
            Violation::MinLength { limit } => invalid(
                format!("{name} is too short"),
                format!("write at least {}", text::count(*limit as usize, "character")),
            ),
            Violation::MaxLength { limit } => {
                invalid(format!("{name} is too long"), format!("keep it to {limit} characters"))
            }
            _ if node.is_open() => return None,
            Violation::MinItems { limit } | Violation::MinProperties { limit } => invalid(
                format!("{name} has {}, which is too few", text::count(size, "item")),
                format!("give at least {limit}"),
            ),
            Violation::MaxItems { limit } | Violation::MaxProperties { limit } => invalid(
                format!("{name} has {}, which is too many", text::count(size, "item")),
                format!("keep it to {limit}"),
            ),
            _ if node.holds_unknown() => return None,
            other => invalid(
                format!("{name} does not meet its schema's `{}`", other.keyword()),
                "see the field in the CRD".into(),
            ),
        })
    }

    fn nearest_choice(&self, finding: Finding, value: &str, subject: &Subject) -> Finding {
        let mut choices = self.field.choices();
        let renamed = moved::renamed_value(value).filter(|renamed| choices.clone().any(|choice| choice == *renamed));
        if let Some(certain) = renamed.or_else(|| choices.find(|choice| choice.eq_ignore_ascii_case(value))) {
            return finding.suggest(Some(certain)).fix(value, certain);
        }
        if let Some(advice) = moved::withdrawn_value(self.name().trim_matches('`'), value) {
            return finding.help(advice);
        }
        let help = finding.help.clone().unwrap_or_default();
        let finding = match suggest::nearest(value, self.field.choices()) {
            Some(meant) => {
                finding.help(format!("did you mean `{meant}`? Otherwise {help}")).offer_fix(Some(value), Some(meant))
            }
            None => finding,
        };
        if subject.ahead { finding.severity(Severity::Warning) } else { finding }
    }

    fn wrong_type(&self, span: Span, subject: &Subject) -> Finding {
        let (node, kind) = (self.node, self.field.facts.kind);
        let wanted = match kind {
            Some(FieldType::Object) => "a map",
            Some(FieldType::Array) => "a list",
            Some(FieldType::Integer) => "a whole number",
            Some(FieldType::Number) => "a number",
            Some(FieldType::Boolean) => "`true` or `false`",
            Some(FieldType::IntOrString) => "a whole number or a string",
            Some(FieldType::String) | None => "a string",
        };
        let message =
            format!("{} is rejected: {} must be {wanted}, not {}", subject.name, self.name(), node.type_name());
        let finding = WRONG_TYPE.at(span, message).label(format!("read as {}", node.type_name()));
        let written = subject.sources.text(node.span);
        match (kind, &node.value) {
            (Some(FieldType::String | FieldType::IntOrString), Value::Bool(_) | Value::Int(_) | Value::Float(_)) => {
                if node.style == Style::Plain && crate::yaml::needs_quotes(written) && !written.is_empty() {
                    finding.help(format!("quote it: \"{written}\"")).fix(written, written)
                } else {
                    finding.help("quote it")
                }
            }
            (Some(FieldType::Integer | FieldType::Number | FieldType::Boolean), Value::Str(text))
                if crate::yaml::needs_quotes(text) =>
            {
                finding.help("remove the quotes")
            }
            (Some(FieldType::IntOrString), Value::Map(_)) if self.path.to_string() == "spec.limits.resources" => {
                finding.help("a NodePool lists its resources directly under `limits`")
            }
            (Some(FieldType::Array), _) => finding.help("start each item with `- `, or put the value in `[ ]`"),
            (Some(FieldType::Object), Value::List(_)) => finding.help("write `key: value` lines, without `- `"),
            _ => finding.help(format!("write {wanted}")),
        }
    }
}

/// `100Gi` for `100GB`, `100gi` or `100 GiB`.
fn respelled_unit(value: &str) -> Option<String> {
    let (number, unit) = value.split_at(value.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let unit = unit.trim().to_uppercase();
    let (prefix, rest) = unit.split_at_checked(1)?;
    ("KMGT".contains(prefix) && ["", "I", "B", "IB"].contains(&rest)).then(|| format!("{number}{prefix}i"))
}
