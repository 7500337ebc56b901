//! The keys and value types of a NodeConfig or of Bottlerocket's settings.

use super::{UserData, toml_syntax};
use crate::base::suggest;
use crate::base::text::decode_base64;
use crate::diagnostic::rule::{Severity, rules};
use crate::model::userdata::shape::{Fields, Shape, fields};
use crate::model::userdata::toml::{self, Parsed};
use crate::yaml::{Embedded, Entry, Node, Value};

rules! {
    /// A key in a NodeConfig or in Bottlerocket's settings is misspelt, misplaced or not passed on.
    ///
    /// nodeadm ignores keys that it does not know, and letter case counts. Karpenter keeps only Bottlerocket's
    /// `settings` table, and of `settings.kubernetes` only the keys that its release knows.
    UNKNOWN_SETTING = "userdata/unknown-setting", Warning, Runtime,
    bad: "# EC2NodeClass spec\nuserData: |\n  apiVersion: node.eks.aws/v1alpha1\n  kind: NodeConfig\n  spec: {kubelet: {registryBurst: 20}}\n",
    good: "# EC2NodeClass spec\nuserData: |\n  apiVersion: node.eks.aws/v1alpha1\n  kind: NodeConfig\n  spec: {kubelet: {config: {registryBurst: 20}}}\n";

    /// A setting in a NodeConfig or in Bottlerocket's TOML has a value of the wrong type.
    ///
    /// A sysctl is a string, and a key with dots needs quotes. Karpenter is stricter than Bottlerocket: it takes
    /// `cluster-dns-ip` and the image GC thresholds only as strings, and each taint only as a list.
    SETTING_TYPE = "userdata/setting-type", Error, Runtime, nature: KeepsNodesOut,
    bad: "# EC2NodeClass spec\namiSelectorTerms: [{alias: bottlerocket@v1.45.0}]\nuserData: |\n  [settings.kernel.sysctl]\n  \"vm.max_map_count\" = 262144\n",
    good: "# EC2NodeClass spec\namiSelectorTerms: [{alias: bottlerocket@v1.45.0}]\nuserData: |\n  [settings.kernel.sysctl]\n  \"vm.max_map_count\" = \"262144\"\n";
}

/// What becomes of a fault, by who reads the document.
pub(super) struct Reader {
    unknown_key: &'static str,
    wrong_type: &'static str,
    /// Whether it minds line breaks in base64, and the letter case of a choice.
    is_exact: bool,
}

pub(super) const NODEADM: Reader =
    Reader { unknown_key: "so it has no effect", wrong_type: "or the node never joins", is_exact: false };
pub(super) const BOTTLEROCKET: Reader = Reader {
    unknown_key: "so Karpenter drops it or Bottlerocket refuses it",
    wrong_type: "or no node comes up",
    is_exact: true,
};

pub(super) fn check(data: &mut UserData, root: &Node, document: Shape, reader: &Reader) {
    Walk { data, document, reader }.value(root, document, "");
}

/// A key for a message, unless it could be a stray secret.
fn shown(key: &str) -> &str {
    let is_word = |word: &str| word.len() <= 36 && word.bytes().filter(u8::is_ascii_digit).count() <= 2;
    if key.len() <= 80 && key.split(['.', '/', '-', '_']).all(is_word) && !key.contains(' ') { key } else { "…" }
}

struct Walk<'w, 'a> {
    data: &'w mut UserData<'a>,
    document: Shape,
    reader: &'w Reader,
}

impl Walk<'_, '_> {
    fn value(&mut self, node: &Node, shape: Shape, path: &str) {
        let below = |key: &str| if path.is_empty() { shown(key).to_owned() } else { format!("{path}.{}", shown(key)) };
        let is_exact = self.reader.is_exact;
        match (shape, &node.value) {
            (Shape::Base64, Value::Str(text)) if is_exact && text.contains('\n') => self.wrong_type(node, shape, path),
            (Shape::OneOf(words), Value::Str(text)) if is_exact && !words.contains(&text.as_str()) => {
                self.wrong_type(node, shape, path)
            }
            (Shape::Any, _) | (_, Value::Unknown(_) | Value::Null) => {}
            (Shape::Text, Value::Str(_)) | (Shape::Integer, Value::Int(_)) | (Shape::Boolean, Value::Bool(_)) => {}
            (Shape::Base64, Value::Str(text)) if decode_base64(&text.replace(['\n', '\r'], "")).is_some() => {}
            (Shape::OneOf(words), Value::Str(text)) if words.iter().any(|word| word.eq_ignore_ascii_case(text)) => {}
            (Shape::Toml, Value::Str(_)) => self.toml(node, path),
            (Shape::List(item), Value::List(items)) => {
                for each in items {
                    self.value(each, *item, &format!("{path}[]"));
                }
            }
            (Shape::Map(value), Value::Map(_)) => {
                for entry in node.entries() {
                    self.value(&entry.value, *value, &below(&entry.key));
                }
            }
            (Shape::Closed(known) | Shape::Open(known), Value::Map(_)) => {
                for entry in node.entries() {
                    match fields(known).find(|(name, _)| *name == entry.key) {
                        Some((_, shape)) => self.value(&entry.value, shape, &below(&entry.key)),
                        None => self.unknown(entry, known, matches!(shape, Shape::Open(_)), &below(&entry.key)),
                    }
                }
            }
            _ => self.wrong_type(node, shape, path),
        }
    }

    fn wrong_type(&mut self, node: &Node, shape: Shape, path: &str) {
        let help = match (shape, &node.value) {
            (Shape::Text, Value::Map(_)) => "quote the whole key: its dots make nested tables".into(),
            (Shape::Text, Value::Int(_) | Value::Float(_) | Value::Bool(_)) => "put the value in quotes".into(),
            (Shape::Integer | Shape::Boolean, Value::Str(_)) => {
                format!("write {}, without quotes", shape.description())
            }
            (Shape::Base64, Value::Str(_)) => "encode it without line breaks, as `base64 -w0` does".into(),
            _ => format!("write {}", shape.description()),
        };
        let message = format!("`{path}` must be {}, {}", shape.description(), self.reader.wrong_type);
        let mut finding = SETTING_TYPE.at(node.span, message).label(format!("this is {}", node.type_name())).help(help);
        if let Some(inner) = node.entries().next() {
            finding.span = inner.key_span;
        }
        self.data.add(finding);
    }

    fn unknown(&mut self, entry: &Entry, known: Fields, open: bool, path: &str) {
        let names = fields(known).map(|(name, _)| name);
        let meant = if open {
            suggest::within(&entry.key, names, 2.min(entry.key.len() / 4))
        } else {
            suggest::nearest(&entry.key, names)
        };
        let help = match (meant, self.document.path_to(&entry.key)) {
            (Some(name), _) => format!("did you mean `{name}`?"),
            (None, _) if open => return,
            (None, Some(place)) => format!("it belongs at `{place}`"),
            (None, None) => "remove it, or check it against the image's reference".into(),
        };
        let finding =
            UNKNOWN_SETTING.at(entry.key_span, format!("`{path}` is not a known setting, {}", self.reader.unknown_key));
        let may_be_new = meant.is_none() && self.data.class.object.target.ahead;
        self.data.add(finding.help(help).severity(if may_be_new { Severity::Note } else { Severity::Warning }));
    }

    fn toml(&mut self, node: &Node, path: &str) {
        let Some(source) = Embedded::new(node, self.data.sources) else { return };
        match toml::parse(&source) {
            Parsed::Tree(_) => {}
            Parsed::Broken(span, cause) => {
                self.data.add(toml_syntax::broken(span, &format!("`{path}`"), "the node never joins", &cause))
            }
            Parsed::Unrendered => self.data.unrendered = true,
        }
    }
}
