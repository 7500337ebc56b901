//! Finds what envsubst, Terraform, Helm, Jinja, SOPS or a person will replace before the text is applied.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placeholder {
    pub range: Range<usize>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It becomes text.
    Value,
    /// It opens a conditional or a loop.
    Open,
    /// It closes one.
    Close,
    /// It starts another branch of one.
    Else,
    /// A comment or an assignment: it yields nothing itself.
    Silent,
}

/// The longest placeholder. The bound keeps text full of unclosed ones linear to scan.
const MAX_LENGTH: usize = 2_000;

/// The placeholders of `text`, in order. `$NAME` and `${NAME}` count: a caller that reads a shell script decides.
pub fn find(text: &str) -> impl Iterator<Item = Placeholder> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let found = next_in(text, from..text.len())?;
        from = found.range.end;
        Some(found)
    })
}

pub fn contains(text: &str) -> bool {
    find(text).next().is_some()
}

/// The first placeholder that starts within `range`. It may end after it.
pub(super) fn next_in(text: &str, range: Range<usize>) -> Option<Placeholder> {
    let bytes = text.as_bytes();
    range
        .filter(|&at| matches!(bytes[at], b'$' | b'{' | b'%' | b'<' | b'_' | b'@' | b'#' | b'E' | b'R' | b'C' | b'X'))
        .find_map(|at| {
            let starts_word = at == 0 || !is_name_byte(bytes[at - 1]);
            let (length, role) = measure(&text[at..text.floor_char_boundary(at + MAX_LENGTH)], starts_word)?;
            Some(Placeholder { range: at..at + length, role })
        })
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn measure(text: &str, starts_word: bool) -> Option<(usize, Role)> {
    let until = |end: &str| text.get(2..)?.find(end).map(|at| at + 2 + end.len());
    let value = |length| Some((length, Role::Value));
    let statement = |length: usize, other| Some((length, role_of(text.get(2..length)?).unwrap_or(other)));
    match text.as_bytes() {
        [b'{', b'{', ..] if text[2..].trim_start_matches(['-', ' ']).starts_with("/*") => {
            let comment = until("*/")?;
            Some((comment + text[comment..].find("}}")? + 2, Role::Silent))
        }
        [b'{', b'{', ..] => statement(action(text).or_else(|| until("}}"))?, Role::Value),
        [b'{', b'%', ..] => statement(until("%}")?, Role::Value),
        [b'{', b'#', ..] => Some((until("#}")?, Role::Silent)),
        [b'%', b'{', ..] => statement(balanced(text)?, Role::Value),
        [b'<', b'%', b'=' | b'-', ..] => value(until("%>")?),
        [b'<', b'%', ..] => statement(until("%>")?, Role::Value),
        [b'$', b'{', ..] | [b'$', b'$', b'{', ..] => value(balanced(text)?),
        [b'$', b'(', ..] => value(until(")").filter(|&end| !text[..end].contains('\n'))?),
        [b'$', first, rest @ ..] if first.is_ascii_alphabetic() || *first == b'_' => {
            value(2 + rest.iter().take_while(|&&byte| is_name_byte(byte)).count())
        }
        [b'<', b'<', ..] => value(angled(&text[1..]).filter(|&end| text[end + 1..].starts_with('>'))? + 2),
        [b'<', ..] => value(angled(text).filter(|&length| length > "<a>".len())?),
        [b'#', b'{', ..] => value(fenced(text, "#{", "}#").or_else(|| fenced(text, "#{", "}"))?),
        [b'_', b'_', ..] if starts_word => value(fenced(text, "__", "__")?),
        [b'@', b'@', ..] => value(fenced(text, "@@", "@@")?),
        [b'%', b'%', ..] => value(fenced(text, "%%", "%%")?),
        [b'@', ..] => value(shouted(text, "@", "@")?),
        [b'%', ..] => value(shouted(text, "%", "%")?),
        [b'{', ..] => value(shouted(text, "{", "}")?),
        [b'X', b'X', b'X', b'X', b'X', ..] => value(text.bytes().take_while(|&byte| byte == b'X').count()),
        [b'E', ..] if text.starts_with("ENC[") => value(until("]")?),
        [b'R' | b'C', ..]
            if starts_word
                && ["REPLACE_", "REPLACEME", "CHANGE_ME", "CHANGEME"].iter().any(|word| text.starts_with(word)) =>
        {
            value(text.bytes().take_while(|&byte| is_name_byte(byte)).count())
        }
        _ => None,
    }
}

/// The length up to the brace that closes the first one.
fn balanced(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closing = text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b'}' && depth == 0
    });
    closing.map(|at| at + 1)
}

/// The same for `{{ … }}`, where a brace in a string does not count.
fn action(text: &str) -> Option<usize> {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    for (at, byte) in text.bytes().enumerate() {
        match (quote, byte) {
            (Some(b'"'), b'\n') => return balanced(text),
            // The action stands in a quoted scalar, whose escapes hide where its own strings end.
            (None, b'\\') => return balanced(text),
            (Some(open), _) if byte == open && !is_escaped => quote = None,
            (None, b'"' | b'`') => quote = Some(byte),
            (None, b'{') => depth += 1,
            (None, b'}') if depth == 1 => return Some(at + 1),
            (None, b'}') => depth -= 1,
            _ => {}
        }
        is_escaped = quote == Some(b'"') && byte == b'\\' && !is_escaped;
    }
    balanced(text)
}

/// The length of `<your-role>` or `<path:secret/data#key>`. The PowerShell tags of userData are not placeholders,
/// and nor is what a Go template prints for a missing key.
fn angled(text: &str) -> Option<usize> {
    let inner = text.get(1..)?;
    let name = &inner[..inner.find(|c: char| !c.is_alphanumeric() && !" _-.:/#|+".contains(c))?];
    let plausible = name.trim_start().starts_with(|c: char| c.is_alphabetic() || c == '+');
    (plausible
        && inner[name.len()..].starts_with('>')
        && !["powershell", "persist", "script", "no value"].contains(&name))
    .then_some(name.len() + 2)
}

/// The length of a name between two marks, as in `__CLUSTER_NAME__`.
fn fenced(text: &str, open: &str, close: &str) -> Option<usize> {
    let inner = text.strip_prefix(open)?;
    let name = &inner[..inner.find(close)?];
    let plausible = !name.is_empty() && name.bytes().all(|byte| is_name_byte(byte) || b".-".contains(&byte));
    plausible.then_some(open.len() + name.len() + close.len())
}

/// Single marks are common in ordinary text, so only a name in capitals counts, as in `@CLUSTER_NAME@`.
fn shouted(text: &str, open: &str, close: &str) -> Option<usize> {
    let inner = text.strip_prefix(open).filter(|inner| inner.starts_with(|c: char| c.is_ascii_uppercase()))?;
    let length = inner.bytes().take_while(|&byte| is_name_byte(byte) && !byte.is_ascii_lowercase()).count();
    (length > 2 && inner[length..].starts_with(close)).then_some(open.len() + length + close.len())
}

fn role_of(statement: &str) -> Option<Role> {
    let body = statement.trim_start_matches(|c: char| c.is_whitespace() || "-~+".contains(c));
    let word = &body[..body.bytes().take_while(|&byte| is_name_byte(byte)).count()];
    if body[word.len()..].starts_with('.') {
        return None;
    }
    match word {
        "if" | "unless" | "range" | "with" | "for" | "define" | "block" | "macro" => Some(Role::Open),
        "end" | "endif" | "endfor" | "endblock" | "endmacro" | "endwith" => Some(Role::Close),
        "else" | "elif" | "elsif" => Some(Role::Else),
        "set" | "raw" | "endraw" | "import" | "fail" => Some(Role::Silent),
        "" if body.starts_with('$') && matches!(body.split_whitespace().nth(1), Some(":=" | "=")) => Some(Role::Silent),
        _ => None,
    }
}

/// The variable that a placeholder names: `X` for `${X}`, `$X`, `${X:=1}`, `<<X>>`, `{{ X }}` or `${var.X}`.
pub(super) fn variable(placeholder: &str) -> Option<&str> {
    let inner = placeholder.trim_matches(|c: char| "${}<>()#@% ".contains(c));
    let inner = inner.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(inner);
    let name = inner.split_once(":=").or_else(|| inner.split_once(":-")).map_or(inner, |(name, _default)| name);
    let name = [".Values.", "var.", "local.", "."].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    (!name.is_empty() && name.bytes().all(|byte| is_name_byte(byte) || b".-".contains(&byte))).then_some(name)
}

static MADE_UP: std::sync::LazyLock<Option<regex::Regex>> = std::sync::LazyLock::new(|| {
    regex::Regex::new(r"\$\{(?:one_of\.([^}]*)|unknown\b[^}]*|[\w.]+-[0-9a-f]{4}\b[^}]*)\}").ok()
});

/// Whether the text has a placeholder that an evaluator made up, and that no user wrote.
pub fn has_made_up(text: &str) -> bool {
    MADE_UP.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

/// A text for people: the placeholders that the evaluators make up become words, and those that a user wrote stay.
pub fn in_words(text: &str) -> String {
    let words = |found: &regex::Captures| match found.get(1) {
        Some(choices) => format!("({})", choices.as_str().replace(".or.", " or ")),
        None => "(unknown)".to_owned(),
    };
    MADE_UP.as_ref().map_or(text.into(), |pattern| pattern.replace_all(text, words)).into_owned()
}
