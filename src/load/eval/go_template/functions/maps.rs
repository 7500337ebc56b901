//! The functions on maps. `set`, `unset` and the merges change their first argument.

use std::cell::RefCell;
use std::mem::discriminant;

use crate::base::source::Span;
use crate::load::eval::go_template::MAX_DEPTH;
use crate::load::eval::go_template::value::{Data, Map, Value};

/// `is_in_doubt` says that the call may not take place, so that what it would change becomes unknown.
pub fn call(name: &str, arguments: &[Value], span: Span, is_in_doubt: bool) -> Option<Value> {
    let changed = |value: Value| if is_in_doubt { Value::unknown(name, span) } else { value };
    Some(match (name, arguments) {
        ("dict", _) => {
            let mut map = Map::default();
            for pair in arguments.chunks(2) {
                let key = pair.first().filter(|key| key.is_exact())?.printed().text;
                map.entries.insert(key.into(), pair.get(1).cloned().unwrap_or_else(|| Value::string("", span)));
            }
            Value::map(map, span)
        }
        ("index", [collection, keys @ ..]) => {
            keys.iter().try_fold(collection.clone(), |value, key| index(&value, key))?
        }
        ("get", [map, key]) => map.as_map().and(map.get(key.as_str()?).or_else(|| Some(Value::string("", span))))?,
        ("hasKey", [map, key]) => {
            let map = map.as_map()?.borrow();
            let found = map.entries.get(key.as_str()?);
            // An unknown value may be that of a key that is set or taken away in doubt.
            if found.map_or(map.is_open, |value| value.is_unknown() && map.is_open) {
                return None;
            }
            Value { data: Data::Bool(found.is_some()), span }
        }
        ("dig", [keys @ .., default, map]) if !keys.is_empty() => {
            let mut value = map.clone();
            for key in keys {
                if value.as_map().is_none() && !value.is_unknown() {
                    return None;
                }
                let Some(inner) = value.get(key.as_str()?) else { return Some(default.clone()) };
                value = inner;
            }
            value
        }
        // Go gives the keys in no fixed order, and this is one of those that it may give.
        ("keys", [map]) => {
            let map = map.as_map().map(RefCell::borrow).filter(|map| !map.is_open)?;
            Value::list(map.entries.iter().map(|(key, value)| Value::string(key, value.span)), span)
        }
        ("pluck", [key, maps @ ..]) if maps.iter().all(|map| map.as_map().is_some()) => {
            let key = key.as_str()?;
            Value::list(maps.iter().filter_map(|map| map.get(key)), span)
        }
        ("pick" | "omit", [map, keys @ ..]) => {
            let keys = keys.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?;
            let mut kept = map.as_map()?.borrow().clone();
            kept.entries.retain(|key, _| keys.contains(&key.as_str()) == (name == "pick"));
            Value::map(kept, span)
        }
        ("deepCopy", [value]) if !value.is_nil() => copy(value),
        ("set" | "unset", [target, key, value @ ..]) if value.len() == usize::from(name == "set") => {
            let mut map = target.as_map()?.borrow_mut();
            map.is_open |= is_in_doubt;
            match (key.as_str(), value.first()) {
                (Some(key), Some(value)) => drop(map.entries.insert(key.into(), changed(value.clone()))),
                (Some(key), None) => drop(map.entries.remove(key)),
                (None, _) => forget(&mut map),
            }
            target.clone()
        }
        ("merge" | "mergeOverwrite", [target, sources @ ..]) => {
            for source in sources.iter().filter(|source| !source.is_nil()) {
                let source = if is_in_doubt { &Value::unknown(name, span) } else { source };
                merge(target.as_map()?, source, name == "mergeOverwrite", 0);
            }
            target.as_map().and(Some(target.clone()))?
        }
        ("setValueAtPath", [_, _, target]) => {
            forget(&mut target.as_map()?.borrow_mut());
            target.clone()
        }
        _ => return None,
    })
}

fn index(collection: &Value, key: &Value) -> Option<Value> {
    if let Some(position) = key.as_int() {
        return collection.settled_items()?.get(usize::try_from(position).ok()?).cloned();
    }
    collection.get(key.as_str()?).or_else(|| match collection.as_map()?.borrow().holds_strings {
        true => Some(Value::string("", key.span)),
        false => Some(Value { data: Data::Nil, span: key.span }),
    })
}

fn copy(value: &Value) -> Value {
    match &value.data {
        Data::List(items) => Value::list(items.iter().map(copy), value.span),
        Data::Map(map) => {
            let mut map = map.borrow().clone();
            for member in map.entries.values_mut() {
                *member = copy(member);
            }
            Value::map(map, value.span)
        }
        _ => value.clone(),
    }
}

/// Anything may have been set in it.
fn forget(map: &mut Map) {
    *map = Map { is_open: true, ..Map::default() };
}

/// Maps merge key by key. Otherwise the target's value stays, unless it is empty or `overwrites` is set.
fn merge(target: &RefCell<Map>, source: &Value, overwrites: bool, depth: usize) {
    // An earlier source may have put the target inside itself.
    if depth > MAX_DEPTH {
        return;
    }
    let source = source.as_map().map_or(Map { is_open: true, ..Map::default() }, |map| map.borrow().clone());
    if source.is_open {
        let unnamed: Vec<_> =
            target.borrow().entries.clone().into_iter().filter(|(key, _)| !source.entries.contains_key(key)).collect();
        for (key, value) in unnamed {
            let unknown = Value::unknown(&key, value.span);
            match value.as_map() {
                Some(inner) if !overwrites => merge(inner, &unknown, false, depth + 1),
                _ if overwrites || value.truth() != Some(true) => {
                    drop(target.borrow_mut().entries.insert(key, unknown))
                }
                _ => {}
            }
        }
    }
    let was_open = target.borrow().is_open;
    target.borrow_mut().is_open |= source.is_open;
    for (key, new) in source.entries {
        let old =
            target.borrow().entries.get(&key).cloned().or_else(|| was_open.then(|| Value::unknown(&key, new.span)));
        if let Some(inner) = old.as_ref().and_then(Value::as_map)
            && (new.as_map().is_some() || new.is_unknown() && !overwrites)
        {
            merge(inner, &new, overwrites, depth + 1);
            continue;
        }
        let is_collection = new.as_map().is_some() || new.items().is_some();
        let merged = match old {
            Some(old) if old.is_unknown() && (!overwrites || new.as_map().is_some()) => old,
            // What the library makes of a map or a list over another kind of value is not imitated.
            Some(old) if is_collection && !old.is_nil() && discriminant(&old.data) != discriminant(&new.data) => {
                Value::unknown(&key, new.span)
            }
            _ if overwrites => new,
            _ if new.is_nil() => continue,
            Some(old) if old.truth() != Some(false) => old,
            _ => new,
        };
        target.borrow_mut().entries.insert(key, merged);
    }
}
