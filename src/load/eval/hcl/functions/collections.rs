//! Terraform's functions on lists, sets and maps.

use crate::base::source::Span;
use crate::load::eval::hcl::types::Type;
use crate::load::eval::hcl::value::{Data, Entries, Evaluated, Failed, Value};

/// The most items that `range` gives. It also bounds the functions that compare or combine each item with each.
const MAX_ITEMS: usize = 1_024;

/// `None` where the function is not one of these, or its result is not known.
pub fn call(name: &str, arguments: &[Value], span: Span) -> Option<Evaluated> {
    match (name, arguments) {
        ("lookup", [map, key, default @ ..]) if map.items().is_none() && !map.is_null() => {
            Some(map.index(key, span).or_else(|Failed| default.first().map(|it| as_member_of(map, it)).ok_or(Failed)))
        }
        ("coalesce", _) => {
            let common = Type::common(arguments.iter().map(Type::of).collect());
            let first = arguments.iter().find(|it| !it.is_null() && it.as_str() != Some(""));
            // Text that is not known in full may turn out to be empty.
            if first.is_some_and(|it| it.written().starts_with("${") && !it.is_exact()) {
                return None;
            }
            Some(first.map(|value| common.convert(value)).ok_or(Failed))
        }
        ("coalescelist", _) => {
            let first = arguments.iter().find(|it| !it.is_blank()).ok_or(Failed);
            first.as_ref().map_or(true, |it| it.members().any(|item| !item.is_doubtful)).then(|| first.cloned())
        }
        _ => with_unknown_parts(name, arguments, span).or_else(|| of_settled(name, arguments, span)).map(Ok),
    }
}

/// The default of `lookup` takes the type of a map's values.
fn as_member_of(map: &Value, default: &Value) -> Value {
    match (map.data(), map.members().next()) {
        (Data::Map(_), Some(member)) => Type::of(member).convert(default),
        // An empty map does not show its type.
        (Data::Map(_), None) => Type::Unknown.convert(default),
        _ => default.clone(),
    }
}

fn any() -> Box<Type> {
    Box::new(Type::Any)
}

/// The items of a list, or one that stands for those of an unknown list.
fn items_or_unknown(list: &Value) -> Option<Vec<Value>> {
    if list.is_unknown() { Some(vec![list.clone().doubted(true)]) } else { list.items().map(<[Value]>::to_vec) }
}

/// These carry an unknown part along, and keep the rest.
fn with_unknown_parts(name: &str, arguments: &[Value], span: Span) -> Option<Value> {
    if name == "merge" {
        return merge(arguments, span);
    }
    let first = arguments.first()?;
    let joined = || Some(arguments.iter().map(items_or_unknown).collect::<Option<Vec<_>>>()?.concat());
    Some(match name {
        "concat" if arguments.iter().all(|it| matches!(it.data(), Data::List(_))) => {
            Type::List(any()).convert(&Value::tuple(joined()?, span))
        }
        "concat" => Value::tuple(joined()?, span),
        "setunion" => Type::Set(any()).convert(&Value::tuple(joined()?, span)),
        "flatten" => Value::tuple(first.items()?.iter().flat_map(flattened), span),
        "compact" => {
            let kept = first.items()?.iter().filter(|item| !item.is_null() && item.as_str() != Some(""));
            let may_be_empty = |item: &Value| !item.is_exact() && item.written().starts_with("${");
            let kept = kept.map(|item| Type::Text.convert(item).doubted(item.is_doubtful || may_be_empty(item)));
            Value::list(kept, span)
        }
        "distinct" if first.items()?.len() <= MAX_ITEMS => distinct(Type::List(any()).convert(first).items()?, span),
        "reverse" if matches!(first.data(), Data::Tuple(_)) => Value::tuple(first.items()?.iter().rev().cloned(), span),
        "reverse" => Value::list(first.items()?.iter().rev().cloned(), span),
        "tolist" => Some(Type::List(any()).convert(first)).filter(Type::is_uniform)?,
        "toset" => Some(Type::Set(any()).convert(first)).filter(Type::is_uniform)?,
        "tomap" => Some(Type::Map(any()).convert(first)).filter(Type::is_uniform)?,
        "keys" | "values" => {
            let turns = first.entries().and(first.turns().ok())?.into_iter();
            let mut items: Vec<_> =
                turns.map(|it| if name == "keys" { it.key } else { it.value }.doubted(it.is_doubtful)).collect();
            // The keys that are not known could sort anywhere.
            items.sort_by_key(|item| !(item.is_doubtful && item.is_unknown()));
            if matches!(first.data(), Data::Map(_)) { Value::list(items, span) } else { Value::tuple(items, span) }
        }
        "contains" => {
            let found =
                |item: &Value| equals(item, arguments.get(1)?).filter(|is_equal| !is_equal || !item.is_doubtful);
            Value::boolean(any_true(first.items()?.iter().map(found))?, span)
        }
        "anytrue" => Value::boolean(any_true(first.items()?.iter().map(|it| truth_of(it, true)))?, span),
        "alltrue" => Value::boolean(!any_true(first.items()?.iter().map(|it| truth_of(it, false)))?, span),
        _ => return None,
    })
}

/// Whether an item is there and is `wanted`.
fn truth_of(item: &Value, wanted: bool) -> Option<bool> {
    item.to_bool().map(|truth| truth == wanted).filter(|is_wanted| !is_wanted || !item.is_doubtful)
}

fn any_true(truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let truths: Vec<_> = truths.collect();
    if truths.contains(&Some(true)) { Some(true) } else { (!truths.contains(&None)).then_some(false) }
}

fn merge(maps: &[Value], span: Span) -> Option<Value> {
    let mut merged = Entries::default();
    for map in maps.iter().filter(|map| !map.is_null()) {
        if map.entries().is_none() && !map.is_unknown() {
            return None;
        }
        merged.merge(map);
    }
    let are_maps = !maps.is_empty() && maps.iter().all(|map| matches!(map.data(), Data::Map(_)));
    Some(if are_maps { merged.into_map(span) } else { merged.into_object(span) })
}

fn flattened(item: &Value) -> Vec<Value> {
    let Some(inner) = item.items() else { return vec![item.clone().doubted(item.is_doubtful || item.is_unknown())] };
    let inner = inner.iter().flat_map(flattened);
    inner.map(|it| if item.is_doubtful { it.doubted(true) } else { it }).collect()
}

/// An item that could equal an earlier one may not be there.
fn distinct(items: &[Value], span: Span) -> Value {
    let mut kept: Vec<Value> = Vec::new();
    for item in items {
        let repeats = |earlier: &Value| equals(earlier, item).filter(|is_equal| !is_equal || !earlier.is_doubtful);
        match any_true(kept.iter().map(repeats)) {
            Some(true) => {}
            Some(false) => kept.push(item.clone()),
            None => kept.push(item.clone().doubted(true)),
        }
    }
    Value::list(kept, span)
}

/// These need to know which members there are.
fn of_settled(name: &str, arguments: &[Value], span: Span) -> Option<Value> {
    let position = |value: &Value| usize::try_from(value.to_int()?).ok();
    let are_exact = arguments.iter().all(Value::is_exact);
    if arguments.iter().any(Value::is_open) {
        return None;
    }
    Some(match (name, arguments) {
        ("length", [of]) => {
            let length = match (of.items(), of.entries()) {
                (Some(items), _) => items.len(),
                (_, Some(entries)) => entries.known.len(),
                _ => of.as_str().filter(|text| text.is_ascii() && !text.contains('\r'))?.len(),
            };
            Value::number(length, span)
        }
        ("element", [list, index]) => list.items()?.get(position(index)?.checked_rem(list.items()?.len())?)?.clone(),
        ("slice", [list, start, end]) => {
            let part = list.items()?.get(position(start)?..position(end)?)?.iter().cloned();
            if matches!(list.data(), Data::Tuple(_)) { Value::tuple(part, span) } else { Value::list(part, span) }
        }
        ("one", [list]) if list.items()?.len() <= 1 => list.members().next().cloned().unwrap_or(Value::null(span)),
        ("index", [list, item]) if are_exact => Value::number(list.members().position(|it| it.is_same(item))?, span),
        ("sort", [list]) if are_exact => {
            let mut items: Vec<_> = list.items()?.iter().map(|item| Type::Text.convert(item)).collect();
            items.sort_by(|a, b| a.written().cmp(b.written()));
            Value::list(items, list.span)
        }
        ("range", _) => range(&arguments.iter().map(Value::to_int).collect::<Option<Vec<_>>>()?, span)?,
        ("zipmap", [keys, values]) if keys.is_exact() && keys.items()?.len() == values.items()?.len() => {
            let mut entries = Entries::default();
            for (key, value) in keys.members().zip(values.members()) {
                entries.insert(key, value.clone());
            }
            if matches!(values.data(), Data::List(_)) { entries.into_map(span) } else { entries.into_object(span) }
        }
        ("setsubtract" | "setintersection", [_, _]) if are_exact => {
            let sets = Value::tuple(arguments.iter().map(|it| Type::Set(any()).convert(it)), span);
            let sets = Type::List(any()).convert(&sets);
            let [left, right] = sets.items()? else { return None };
            let right = right.items().filter(|items| items.len() <= MAX_ITEMS)?;
            let is_kept = |item: &&Value| right.iter().any(|it| it.is_same(item)) == (name == "setintersection");
            Value::set(left.members().filter(is_kept).cloned(), span)
        }
        ("setproduct", [_, _, ..]) => product(arguments, span)?,
        _ => return None,
    })
}

fn range(bounds: &[i64], span: Span) -> Option<Value> {
    let (start, end, step) = match *bounds {
        [end] => (0, end, if end < 0 { -1 } else { 1 }),
        [start, end] => (start, end, if end < start { -1 } else { 1 }),
        [start, end, step] if step != 0 && (end == start || (end > start) == (step > 0)) => (start, end, step),
        _ => return None,
    };
    let all = std::iter::successors(Some(start), |number| number.checked_add(step));
    let numbers: Vec<_> =
        all.take_while(|&it| if step > 0 { it < end } else { it > end }).take(MAX_ITEMS + 1).collect();
    (numbers.len() <= MAX_ITEMS).then(|| Value::list(numbers.into_iter().map(|it| Value::number(it, span)), span))
}

fn product(factors: &[Value], span: Span) -> Option<Value> {
    let mut rows = vec![Vec::new()];
    for factor in factors.iter().map(|factor| Type::List(any()).convert(factor)) {
        let items = factor.items().filter(|items| items.len().saturating_mul(rows.len()) <= MAX_ITEMS)?;
        rows =
            rows.iter().flat_map(|row| items.iter().map(move |it| [row, std::slice::from_ref(it)].concat())).collect();
    }
    let rows = rows.into_iter().map(|row| Value::tuple(row, span));
    let is_set = factors.iter().any(|factor| matches!(factor.data(), Data::Set(_)));
    Some(if is_set { Value::set(rows, span) } else { Value::list(rows, span) })
}

/// Terraform's `==`. `None` where it depends on what is not known.
pub fn equals(left: &Value, right: &Value) -> Option<bool> {
    if left.is_exact() && right.is_exact() {
        return Some(left.is_same(right));
    }
    // What is known in part is at least not null, and text with a known part is not empty.
    let differs = |partial: &Value, other: &Value| {
        let has_known_part = partial.as_traced().is_some() && !partial.written().starts_with("${");
        other.is_null() && !partial.is_unknown() || other.as_str() == Some("") && has_known_part
    };
    (differs(left, right) || differs(right, left)).then_some(false)
}
