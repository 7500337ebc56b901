//! The functions on lists.

use crate::base::source::Span;
use crate::load::eval::go_template::value::{Data, Value};

/// The longest list that `until` makes, or in which `uniq` compares each item with each.
const MAX_ITEMS: usize = 10_000;

pub fn call(name: &str, arguments: &[Value], span: Span) -> Option<Value> {
    let list = |items: &[Value]| Value::list(items.iter().cloned(), span);
    let whole = |number| Value { data: Data::Int(number), span };
    let or_nil = |item: Option<&Value>| item.cloned().unwrap_or(Value { data: Data::Nil, span });
    let are_exact = arguments.iter().all(Value::is_exact);
    Some(match (name, arguments) {
        ("list" | "tuple", _) => list(arguments),
        ("len", [value]) => {
            let length = match &value.data {
                Data::Map(map) => (!map.borrow().is_open).then(|| map.borrow().entries.len())?,
                Data::List(_) => value.settled_items()?.len(),
                _ => value.as_str()?.len(),
            };
            whole(i64::try_from(length).ok()?)
        }
        ("first", [items]) => or_nil(items.items()?.first()),
        ("last", [items]) => or_nil(items.items()?.last()),
        ("rest", [items]) => list(items.settled_items()?.split_first()?.1),
        ("initial", [items]) => list(items.settled_items()?.split_last()?.1),
        ("append" | "push", [items, item]) => list(&[items.items()?, std::slice::from_ref(item)].concat()),
        ("prepend", [items, item]) => list(&[std::slice::from_ref(item), items.items()?].concat()),
        // With no item at all, the result is Go's nil slice, which is written as `null`.
        ("concat", _) => {
            let items = arguments.iter().map(Value::items).collect::<Option<Vec<_>>>()?.concat();
            (!items.is_empty()).then(|| list(&items))?
        }
        ("reverse", [items]) => Value::list(items.items()?.iter().rev().cloned(), span),
        ("compact", [items]) => {
            Value::list(items.items()?.iter().filter(|it| it.truth() != Some(false)).cloned(), span)
        }
        ("has", [item, items]) if are_exact => {
            let items = if items.is_nil() { &[] } else { items.items()? };
            Value { data: Data::Bool(items.iter().any(|it| it.is_same(item))), span }
        }
        ("without", [items, omitted @ ..]) if are_exact => {
            Value::list(items.items()?.iter().filter(|item| !omitted.iter().any(|it| it.is_same(item))).cloned(), span)
        }
        ("uniq", [items]) if are_exact && items.items()?.len() <= MAX_ITEMS / 10 => {
            let items = items.items()?;
            let is_first = |(position, item): &(usize, &Value)| !items[..*position].iter().any(|it| it.is_same(item));
            Value::list(items.iter().enumerate().filter(is_first).map(|(_, item)| item.clone()), span)
        }
        ("sortAlpha" | "toStrings", [items]) if are_exact => {
            let strings = items.items()?.iter().filter(|item| !item.is_nil());
            let mut strings: Vec<_> = strings.map(|item| Value::traced(item.printed(), item.span)).collect();
            if name == "sortAlpha" {
                strings.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
            }
            list(&strings)
        }
        ("until", [count]) if usize::try_from(count.as_int()?).ok()? <= MAX_ITEMS => {
            Value::list((0..count.as_int()?).map(whole), span)
        }
        _ => return None,
    })
}
