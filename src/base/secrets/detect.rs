//! The one judgement of what looks like a secret.

use std::ops::Range;

/// Any of these in userData makes it suspect. Findings' fingerprints depend on this list, so it cannot change.
const HINTS: [&str; 14] = [
    "auth",
    "bearer",
    "cert",
    "cred",
    "key",
    "licen",
    "login",
    "pass",
    "pwd",
    "secret",
    "token",
    "user-data",
    "@",
    "://",
];

/// How the name of a setting ends, once its letter case and separators are gone, when its value is a secret.
const SECRET_NAMES: [&str; 13] = [
    "password",
    "passwd",
    "passphrase",
    "pass",
    "secret",
    "token",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "licensekey",
];

/// The programs that take a password after a flag of one letter.
const SECRET_FLAGS: [(&str, char); 14] = [
    ("curl", 'u'),
    ("http", 'a'),
    ("ldapsearch", 'w'),
    ("login", 'p'),
    ("mariadb", 'p'),
    ("mongo", 'p'),
    ("mongosh", 'p'),
    ("mysql", 'p'),
    ("mysqladmin", 'p'),
    ("mysqldump", 'p'),
    ("redis-cli", 'a'),
    ("sqlcmd", 'P'),
    ("sshpass", 'p'),
    ("useradd", 'p'),
];

/// Whether free-form text, such as userData, may hold a secret. It errs on the side of yes.
pub fn may_hold_secret(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    HINTS.iter().any(|hint| lower.contains(hint)) || looks_random(text)
}

/// Whether a line of a script is kept out of the output.
pub fn is_suspect(text: &str) -> bool {
    may_hold_secret(text) || !secret_arguments(text).is_empty()
}

pub(super) fn looks_random(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| word.len() >= 16 && word.contains(|c: char| c.is_ascii_digit()))
}

pub(super) fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-./".contains(c)
}

fn squashed(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = squashed(name);
    // Kubernetes has fields such as `automountServiceAccountToken` and `imagePullSecret`, which hold none.
    let is_reference =
        name.ends_with("serviceaccounttoken") || name.ends_with("pullsecret") || name.ends_with("bypass");
    !is_reference && SECRET_NAMES.iter().any(|ending| name.ends_with(ending))
}

/// Whether a key is `userData`, or a slip or a chart's name for it.
pub(super) fn is_user_data(key: &str) -> bool {
    let key = squashed(key);
    key.contains("userdata") || key.len() < 12 && strsim::osa_distance(&key, "userdata") <= 2 && key.starts_with('u')
}

/// The parts of any text that say outright that they are secrets: `TOKEN=…`, `password: …`, a URL's login and
/// `curl -u …`.
pub(super) fn named_secrets(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.match_indices(['=', ':']) {
        let is_inside_last = found.last().is_some_and(|last| at < last.end);
        if !is_inside_last {
            found.extend(url_login(text, at).or_else(|| assigned_secret(text, at)));
        }
    }
    found.extend(secret_arguments(text));
    found
}

/// The arguments of commands that are secrets by the word before them, or by their flag.
fn secret_arguments(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::new(), 0);
    let (mut short_flag, mut follows_flag) = (None, false);
    for piece in text.split_inclusive([' ', '\t', '\n', '`']) {
        let word = piece.trim_end_matches([' ', '\t', '\n', '`']);
        let end = start + word.len();
        let bare = word.trim_matches(['"', '\'']);
        let is_variable = bare.starts_with(['$', '<', '{']);
        let flags = bare.strip_prefix('-').filter(|flags| !flags.starts_with('-'));
        if follows_flag && !word.is_empty() && !is_variable && !word.starts_with('-') {
            found.push(start..end);
        } else if let Some(joined) = flags.zip(short_flag).and_then(|(flags, flag)| flags.strip_prefix(flag))
            && joined.len() > 1
            && !joined.contains('$')
        {
            found.push(end - joined.len()..end);
        }
        if !word.is_empty() && word != "\\" {
            let is_short = flags.zip(short_flag).is_some_and(|(flags, flag)| flags.len() <= 5 && flags.ends_with(flag));
            let is_long = bare
                .strip_prefix("--")
                .is_some_and(|name| is_secret_name(name) || name == "user" && short_flag == Some('u'));
            follows_flag = is_short || is_long || ["Bearer", "Basic"].contains(&bare);
            let program = bare.rsplit(['/', '(', '.']).next().unwrap_or_default();
            let known = SECRET_FLAGS.iter().find(|(name, _)| *name == program).map(|(_, flag)| *flag);
            short_flag = known.or(short_flag.filter(|_| !["|", "&&", "||"].contains(&bare) && !bare.ends_with(';')));
        }
        follows_flag &= !piece.ends_with('`');
        short_flag = short_flag.filter(|_| !piece.ends_with('`') && (!piece.ends_with('\n') || word == "\\"));
        start += piece.len();
    }
    found
}

fn url_login(text: &str, colon: usize) -> Option<Range<usize>> {
    let rest = text[colon..].strip_prefix("://")?;
    let authority = rest.split(|c: char| c == '/' || c.is_whitespace()).next()?;
    let login = &authority[..authority.rfind('@')?];
    let start = colon + "://".len();
    (login.contains(':') || looks_random(login)).then_some(start..start + login.len())
}

fn assigned_secret(text: &str, separator: usize) -> Option<Range<usize>> {
    let before = text[..separator].trim_end_matches([' ', '"', '\'', '\\']);
    let name = &before[before.trim_end_matches(is_name_character).len()..];
    // `kind: Secret` and sentences such as "it is in a Secret: …" speak of the kind.
    if name == "Secret" || !is_secret_name(name) {
        return None;
    }
    let after = text[separator + 1..].trim_start_matches([' ', '\\']);
    let (value, length) = match after.chars().next()? {
        quote @ ('"' | '\'') => (&after[1..], after[1..].find([quote, '\n'])),
        _ => (after, after.find(|c: char| c.is_whitespace() || "`\"'".contains(c))),
    };
    let (start, length) = (text.len() - value.len(), length.unwrap_or(value.len()));
    let is_literal = length > 0 && !value.starts_with(['$', '{', '<', '|']);
    is_literal.then_some(start..start + length)
}
