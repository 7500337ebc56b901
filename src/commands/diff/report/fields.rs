//! A changed field as lines of a diff.

use serde_json::Value as Json;

use crate::simulate::drift::fields::FieldChange;

/// A line of a change's body, after its sign: `+`, `-`, `~`, or a space.
pub(super) type Line = (char, String);

/// A list of more items shows only those that go and come.
const LONGEST_LIST: usize = 6;

fn shown(value: &Json) -> String {
    match value {
        Json::String(text) if !text.is_empty() && text.trim() == text => text.clone(),
        Json::Array(items) => format!("[{}]", items.iter().map(shown).collect::<Vec<_>>().join(", ")),
        Json::Object(map) => format!(
            "{{{}}}",
            map.iter().map(|(key, value)| format!("{key}: {}", shown(value))).collect::<Vec<_>>().join(", ")
        ),
        other => other.to_string(),
    }
}

/// Among the items of one list, those that go come before those that come.
pub(super) fn lines_of(fields: &[FieldChange]) -> Vec<Line> {
    let mut lines = Vec::new();
    for of_one_list in fields.chunk_by(|a, b| a.keys().eq(b.keys())) {
        let (removed, others): (Vec<_>, Vec<_>) = of_one_list.iter().partition(|field| field.to.is_null());
        lines.extend(removed.into_iter().chain(others).flat_map(field_lines));
    }
    lines
}

fn differ_as_sets(a: &[Json], b: &[Json]) -> bool {
    a.iter().any(|item| !b.contains(item)) || b.iter().any(|item| !a.contains(item))
}

fn field_lines(field: &FieldChange) -> Vec<Line> {
    let path = format!("{}{}", field.path, field.item.as_ref().map(|item| format!(" ({item})")).unwrap_or_default());
    let [from, to] = [&field.from, &field.to].map(|value| value.as_str().unwrap_or_default());
    if from != to && !from.is_empty() && from.trim_end_matches('\n') == to.trim_end_matches('\n') {
        let verb = if to.len() > from.len() { "gains" } else { "loses" };
        return vec![('~', format!("{path}: {verb} a line break at its end, which counts as a change"))];
    }
    if from.contains('\n') || to.contains('\n') {
        // Without its line break, the last line would show as replaced by itself.
        let [from, to] = [from, to]
            .map(|text| if text.is_empty() { String::new() } else { format!("{}\n", text.trim_end_matches('\n')) });
        let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&from, &to);
        let mut lines = vec![('~', format!("{path}:"))];
        for (position, hunk) in diff.grouped_ops(2).iter().enumerate() {
            lines.extend((position > 0).then(|| (' ', "    …".to_owned())));
            lines.extend(hunk.iter().flat_map(|op| diff.iter_changes(op)).map(|line| {
                let sign = match line.tag() {
                    similar::ChangeTag::Equal => ' ',
                    similar::ChangeTag::Delete => '-',
                    similar::ChangeTag::Insert => '+',
                };
                (sign, format!("    {}", line.value().trim_end_matches('\n')))
            }));
        }
        return lines;
    }
    let default = if field.to_default { " (back to the default)" } else { "" };
    vec![match (&field.from, &field.to) {
        (Json::Null, to) => ('+', format!("{path}: {}{default}", shown(to))),
        (from, Json::Null) => ('-', format!("{path}: {} (removed)", shown(from))),
        (Json::Array(from), Json::Array(to)) if from.len().max(to.len()) > LONGEST_LIST && differ_as_sets(from, to) => {
            let only_in = |verb, side: &[Json], other: &[Json]| {
                let items: Vec<_> = side.iter().filter(|item| !other.contains(item)).map(shown).collect();
                (!items.is_empty()).then(|| format!("{verb} {}", items.join(", ")))
            };
            let parts: Vec<_> = only_in("gains", to, from).into_iter().chain(only_in("loses", from, to)).collect();
            ('~', format!("{path}: {}{default}", parts.join("; ")))
        }
        (from, to) if from == to => ('~', format!("{path}: {}, from other inputs", shown(to))),
        (from, to) => ('~', format!("{path}: {} -> {}{default}", shown(from), shown(to))),
    }]
}
