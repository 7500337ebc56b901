//! The `instance-manager` ConfigMap: YAML documents inside strings, read as the controller reads them.

use std::fmt;

use super::conditional::Conditional;
use super::index::SelectorIndex;
use crate::base::source::{Sources, Span};
use crate::k8s::object::Object;
use crate::k8s::selector::{Selector, SelectorError};
use crate::model::config_map_data;
use crate::model::group::Section;
use crate::yaml::{Embedded, Node, Problem, ProblemKind, Text};

#[derive(Debug)]
pub struct Config<'a> {
    pub object: &'a Object,
    /// In the order in which the controller applies them.
    pub boundaries: Vec<Boundary>,
    /// Whether a template may add boundaries to these.
    pub open: bool,
    pub defaults: Option<Node>,
    pub conditionals: Vec<Conditional>,
    pub index: SelectorIndex,
    /// The entries of `required-conditionals`, which the controller ignores.
    pub required: Vec<Conditional>,
    pub required_index: SelectorIndex,
    pub faults: Vec<Fault>,
}

#[derive(Debug)]
pub struct Boundary {
    pub path: Text,
    pub span: Span,
    pub sharing: Sharing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    Replace,
    Merge,
    MergeOverride,
    Restricted,
}

#[derive(Debug)]
pub struct Fault {
    pub section: Section,
    pub span: Span,
    pub kind: FaultKind,
}

#[derive(Debug)]
pub enum FaultKind {
    Yaml(Problem),
    WrongType { name: &'static str, wanted: &'static str, found: &'static str },
    UnknownKey { key: Text, known: &'static [&'static str] },
    Selector(SelectorError),
}

impl fmt::Display for Sharing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Replace => "shared.replace",
            Self::Merge => "shared.merge",
            Self::MergeOverride => "shared.mergeOverride",
            Self::Restricted => "restricted",
        })
    }
}

impl Fault {
    /// Whether the section cannot be read, rather than a part of it being ignored.
    pub fn is_fatal(&self) -> bool {
        match &self.kind {
            FaultKind::Yaml(problem) => !matches!(
                problem.kind,
                ProblemKind::DuplicateKey { .. } | ProblemKind::Ignored | ProblemKind::Lookalike { garbles: false, .. }
            ),
            FaultKind::WrongType { .. } | FaultKind::Selector(_) => true,
            FaultKind::UnknownKey { .. } => false,
        }
    }
}

impl<'a> Config<'a> {
    pub fn read(object: &'a Object, sources: &Sources) -> Self {
        let mut reader = Reader { object, sources, section: Section::Boundaries, faults: Vec::new(), open: false };
        let mut boundaries =
            reader.section(Section::Boundaries).map(|root| reader.boundaries(&root)).unwrap_or_default();
        boundaries.sort_by_key(|boundary| boundary.sharing);
        let open = reader.open;
        let defaults = reader.section(Section::Defaults).filter(|root| reader.is_map("defaults", root));
        let conditionals = reader.conditionals(Section::Conditionals);
        let required = reader.conditionals(Section::RequiredConditionals);
        let [index, required_index] = [&conditionals, &required].map(|entries| SelectorIndex::new(entries));
        Self {
            object,
            boundaries,
            open,
            defaults,
            conditionals,
            index,
            required,
            required_index,
            faults: reader.faults,
        }
    }

    /// Whether a ConfigMap looks like one for instance-manager, whatever its name.
    pub fn has_boundaries(object: &Object) -> bool {
        config_map_data(object).get(Section::Boundaries.key()).is_set()
    }

    /// Whether the effective spec of a group can be worked out from it.
    pub fn is_usable(&self) -> bool {
        !self.open
            && !self.faults.iter().any(|fault| fault.is_fatal() && fault.section != Section::RequiredConditionals)
    }

    /// The global default at a dotted path.
    pub fn default(&self, path: &str) -> Option<&Node> {
        self.defaults.as_ref()?.at(path)
    }

    /// The boundary that has the last word on `path`: its own, or one above it.
    pub fn boundary_over(&self, path: &str) -> Option<&Boundary> {
        self.boundaries.iter().rfind(|boundary| boundary.covers(path))
    }
}

impl Boundary {
    pub fn covers(&self, path: &str) -> bool {
        path.strip_prefix(self.path.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

struct Reader<'a> {
    object: &'a Object,
    sources: &'a Sources,
    section: Section,
    faults: Vec<Fault>,
    open: bool,
}

impl Reader<'_> {
    fn fault(&mut self, span: Span, kind: FaultKind) {
        self.faults.push(Fault { section: self.section, span, kind });
    }

    fn section(&mut self, section: Section) -> Option<Node> {
        self.section = section;
        let node = config_map_data(self.object).get(section.key()).node()?;
        let Some(embedded) = Embedded::new(node, self.sources) else {
            self.expect(node.is_null(), section.key(), "a string that holds YAML", node);
            return node.is_unknown().then(|| node.clone());
        };
        let mut documents = embedded.parse(0..embedded.text.len()).into_iter();
        let first = documents.next()?;
        let later = documents.find_map(|document| document.root);
        let ignored = later.map(|root| Problem { kind: ProblemKind::Ignored, span: root.span, help: None });
        for problem in first.problems.into_iter().chain(ignored) {
            self.fault(problem.span, FaultKind::Yaml(problem));
        }
        first.root
    }

    /// Notes a fault unless the value `fits` or is unknown.
    fn expect(&mut self, fits: bool, name: &'static str, wanted: &'static str, node: &Node) -> bool {
        let fine = fits || node.is_unknown();
        if !fine {
            self.fault(node.span, FaultKind::WrongType { name, wanted, found: node.type_name() });
        }
        fine
    }

    fn is_map(&mut self, name: &'static str, node: &Node) -> bool {
        self.expect(node.is_map() || node.is_null(), name, "a map", node)
    }

    /// The values of a Go struct's fields, whose names match in any letter case.
    fn fields<'n, const N: usize>(
        &mut self,
        name: &'static str,
        node: &'n Node,
        known: &'static [&'static str; N],
    ) -> [Option<&'n Node>; N] {
        self.is_map(name, node);
        self.open |= node.is_open();
        for entry in node.entries().filter(|entry| !known.iter().any(|key| key.eq_ignore_ascii_case(&entry.key))) {
            self.fault(entry.key_span, FaultKind::UnknownKey { key: entry.key.clone(), known });
        }
        known.map(|key| {
            let written = node.entries().find(|entry| entry.key.eq_ignore_ascii_case(key));
            written.map(|entry| &entry.value).or_else(|| node.get(key)).filter(|value| !value.is_null())
        })
    }

    fn boundaries(&mut self, root: &Node) -> Vec<Boundary> {
        let [restricted, shared] = self.fields("boundaries", root, &["restricted", "shared"]);
        let [replace, merge, merge_override] =
            shared.map_or([None; 3], |shared| self.fields("shared", shared, &["replace", "merge", "mergeOverride"]));
        let mut boundaries = Vec::new();
        for (name, sharing, list) in [
            ("restricted", Sharing::Restricted, restricted),
            ("replace", Sharing::Replace, replace),
            ("merge", Sharing::Merge, merge),
            ("mergeOverride", Sharing::MergeOverride, merge_override),
        ] {
            let Some(list) = list else { continue };
            self.expect(list.is_list(), name, "a list of paths", list);
            self.open |= list.is_open();
            for item in list.items() {
                self.expect(!item.is_list() && !item.is_map(), "a boundary", "a dotted path", item);
                boundaries.extend(item.scalar_text().map(|path| Boundary { path, span: item.span, sharing }));
            }
        }
        boundaries
    }

    fn conditionals(&mut self, section: Section) -> Vec<Conditional> {
        let Some(root) = self.section(section) else { return Vec::new() };
        if root.is_unknown() {
            return vec![Conditional::unknown(&root)];
        }
        self.expect(root.is_list(), section.key(), "a list", &root);
        root.items().iter().map(|item| self.conditional(item)).collect()
    }

    fn conditional(&mut self, item: &Node) -> Conditional {
        let [selector, defaults, required] =
            self.fields("an entry", item, &["annotationSelector", "defaults", "required"]);
        let is_true = |node: &&Node| node.scalar_text().is_some_and(|text| text.eq_ignore_ascii_case("true"));
        let (parsed, term_spans) = match selector {
            Some(node) => self.selector(node).unzip(),
            None => (Some(Selector::default()), None),
        };
        Conditional {
            selector: parsed,
            span: selector.unwrap_or(item).span,
            term_spans: term_spans.unwrap_or_default(),
            defaults: defaults.filter(|node| self.is_map("defaults", node)).cloned(),
            required: required.filter(is_true).map(|node| node.span),
        }
    }

    fn selector(&mut self, node: &Node) -> Option<(Selector, Vec<Span>)> {
        self.expect(!node.is_list() && !node.is_map(), "annotationSelector", "a string such as `key = value`", node);
        let text = node.scalar_text().filter(|text| !crate::yaml::placeholder::contains(text))?;
        let embedded = Embedded::new(node, self.sources);
        let span_of = |range| embedded.as_ref().map_or(node.span, |embedded| embedded.span_of(range));
        match Selector::parse(&text) {
            Ok(selector) => {
                let spans = selector.terms.iter().map(|term| span_of(term.at.clone())).collect();
                Some((selector, spans))
            }
            Err(error) => {
                self.fault(span_of(error.at.clone()), FaultKind::Selector(error));
                None
            }
        }
    }
}
