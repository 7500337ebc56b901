//! What holds for any text that a parser is given. The property tests and the fuzz targets both call these.

use std::ops::Range;

use kubectl_karp::internals::cron::{Schedule, Window, leave_no_gap};
use kubectl_karp::internals::duration::Duration;
use kubectl_karp::internals::quantity::Quantity;
use kubectl_karp::internals::selector::Selector;
use kubectl_karp::internals::source::{Sources, Span};
use kubectl_karp::internals::userdata::format::Format;
use kubectl_karp::internals::userdata::{mime, toml};
use kubectl_karp::internals::yaml::{self, Document, Embedded, FieldPath, Node, Placeholders, Reader, placeholder};
use kubectl_karp::internals::{Edit, Question, apply};

#[track_caller]
fn assert_inside(text: &str, range: Range<usize>) {
    assert!(text.get(range.clone()).is_some(), "{range:?} is not a part of {text:?}");
}

fn visit<'a>(node: &'a Node, each: &mut impl FnMut(&'a Node)) {
    each(node);
    node.children().for_each(|child| visit(child, each));
}

fn assert_spans_inside(text: &str, document: &Document) {
    assert_inside(text, document.span.range());
    document.problems.iter().for_each(|problem| assert_inside(text, problem.span.range()));
    let Some(root) = &document.root else { return };
    visit(root, &mut |node| {
        assert_inside(text, node.span.range());
        node.all_entries().iter().for_each(|entry| assert_inside(text, entry.key_span.range()));
    });
}

/// Every span is a part of the file, also those of the YAML and TOML inside its strings.
pub fn yaml(text: &str) {
    let sources = Sources::default();
    let file = sources.add("a.yaml", None, text.into());
    for placeholders in [Placeholders::Unknown, Placeholders::Literal] {
        let mut reader = Reader::new(file, text, placeholders);
        for range in reader.split(0..text.len()) {
            let document = reader.document(range);
            assert_spans_inside(text, &document);
            let Some(root) = &document.root else { continue };
            assert!(root.same_value(root) || root.holds_unknown());
            for child in root.children().take(8) {
                assert!(FieldPath::of(root, child.span).is_some());
                assert!(sources.position(child.span).line <= text.len() + 1);
                let Some(embedded) = Embedded::new(child, &sources) else { continue };
                embedded.parse(0..embedded.text.len()).iter().for_each(|inner| assert_spans_inside(text, inner));
                if let toml::Parsed::Broken(span, _) = toml::parse(&embedded) {
                    assert_inside(text, span.range());
                }
            }
        }
    }
}

/// They come in order and do not overlap, and filling them in keeps the tree's span.
pub fn placeholders(text: &str) {
    let mut end = 0;
    for found in placeholder::find(text) {
        assert!(end <= found.range.start && found.range.start < found.range.end);
        end = found.range.end;
        assert_inside(text, found.range);
    }
    let file = Sources::default().add("a.yaml", None, String::new());
    for mut document in yaml::parse(file, text, Placeholders::Unknown) {
        let variables = [("A", "[1, b]"), ("B", "é")].map(|(name, value)| (name.into(), value.into())).into();
        document.root.iter_mut().for_each(|root| yaml::substitute(root, &variables));
        assert_spans_inside(text, &document);
    }
}

pub fn selector(text: &str) {
    match Selector::parse(text) {
        Ok(selector) => selector.terms.into_iter().for_each(|term| assert_inside(text, term.at)),
        Err(error) => assert_inside(text, error.at),
    }
}

/// What is printed reads back as it was.
pub fn quantity(text: &str) {
    let Ok(quantity) = text.parse::<Quantity>() else { return };
    assert_eq!(quantity.to_string().parse(), Ok(quantity));
}

/// What is printed reads back as it was.
pub fn duration(text: &str) {
    let Ok(duration) = Duration::parse(text) else { return };
    assert_eq!(Duration::parse(&duration.to_string()), Ok(duration));
}

/// Karpenter takes a schedule that never fires to be always active.
pub fn cron(text: &str) {
    let Ok(schedule) = Schedule::parse(text) else { return };
    let never_fires = schedule.never_fires();
    let covers_all = leave_no_gap(&[&Window { schedule, duration: Duration::from_seconds(3_600) }]);
    assert!(covers_all || !never_fires);
}

pub fn mime(text: &str) {
    assert!(!mime::is_archive(text) || Format::of(text) == Format::Mime);
    match mime::parse(text) {
        Ok(archive) => {
            archive.outside.into_iter().for_each(|range| assert_inside(text, range));
            for part in archive.parts {
                part.headers.iter().for_each(|header| assert_inside(text, header.at.clone()));
                [part.delimiter, part.body].into_iter().for_each(|range| assert_inside(text, range));
            }
        }
        Err(error) => assert_inside(text, error.at),
    }
}

/// The first line is what each string value of the YAML after it becomes. One fix changes that value and no other.
pub fn fixes(text: &str) {
    let Some((to, text)) = text.split_once('\n') else { return };
    let file = Sources::default().add("a.yaml", None, String::new());
    let scalars = |text: &str| {
        let mut scalars: Vec<(Span, serde_json::Value)> = Vec::new();
        for document in yaml::parse(file, text, Placeholders::Literal) {
            let root = document.root.filter(|_| document.problems.is_empty())?;
            visit(&root, &mut |node| {
                scalars.extend((!node.is_map() && !node.is_list()).then(|| (node.span, node.to_json())));
            });
        }
        Some(scalars)
    };
    let Some(before) = scalars(text) else { return };
    // An anchored value changes wherever it is used, and a fix is never offered for a bare document.
    for (index, (span, value)) in before.iter().enumerate().take(8).filter(|_| !text.contains('&') && before.len() > 1)
    {
        let Some(from) = value.as_str() else { continue };
        let fix = Edit { span: *span, from: Some(from.into()), to: to.into() };
        let (fixed, made) = apply(text, vec![&fix, &fix]);
        let mut expected: Vec<_> = before.iter().map(|(_, value)| value.clone()).collect();
        if made == 1 {
            expected[index] = to.into();
        }
        let after = scalars(&fixed).map(|after| after.into_iter().map(|(_, value)| value).collect());
        assert_eq!(after, Some(expected), "{text:?} became {fixed:?}");
    }
}

/// Wherever the cursor is, an offer replaces a part of the text around it.
pub fn completion(text: &str) {
    for offset in (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)).take(200) {
        let question = Question::new("a.yaml".as_ref(), text, offset);
        if let Some((word, _)) = question.answer(|_| None) {
            assert!(text.get(word.clone()).is_some() && (word.start..=word.end).contains(&offset), "{text:?} {offset}");
        }
    }
}
