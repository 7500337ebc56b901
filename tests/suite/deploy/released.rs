//! What the releases of a repo are given, to hold against what the real deployer gives them.

use std::collections::BTreeMap;
use std::path::Path;

use kubectl_karp::internals::project::Project;
use kubectl_karp::internals::{Memory, Request, SharedHost};
use serde_json::{Map, Value};

/// The values of each release, by its name. `None` where the deployer fails.
pub type Answer = Option<BTreeMap<String, Value>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Equal,
    Unknown,
    Different,
}

/// The releases are of a chart called `karpenter`, which is not among the files, so that no renderer is needed.
pub fn compare(files: &[(String, String)], real: &Answer) -> (Agreement, String) {
    let root = Path::new("/repo");
    let host = SharedHost::new(Memory(files.iter().map(|(name, text)| (root.join(name), text.clone())).collect()));
    let project =
        Project::load(&Request { host, cwd: root.into(), paths: vec![".".into()], ..Request::default() }).unwrap();
    let releases: Vec<_> = project.scopes.iter().flat_map(|admitted| &admitted.scope.releases).collect();
    let ours: BTreeMap<_, _> =
        releases.iter().map(|release| (release.name.clone(), release.values.to_json())).collect();
    let has_doubt = !project.findings.skips.is_empty() || releases.iter().any(|release| !release.has_all_values);

    let agreement = match real {
        None if has_doubt => Agreement::Equal,
        None => Agreement::Different,
        Some(real) if *real == ours => Agreement::Equal,
        Some(real) => {
            let fits = |(name, values): (&String, &Value)| {
                real.get(name).is_some_and(|real| could_be(values, real, has_doubt))
            };
            let is_whole = has_doubt || real.len() == ours.len();
            if is_whole && ours.iter().all(fits) { Agreement::Unknown } else { Agreement::Different }
        }
    };
    (agreement, format!("ours: {ours:?}\nreal: {real:?}\nskips: {:?}", project.findings.skips))
}

/// Whether each value that we know is the real one.
fn could_be(ours: &Value, real: &Value, may_lack_keys: bool) -> bool {
    let fits = |ours: &Map<_, _>, real: &Map<_, _>| {
        ours.iter().all(|(key, value)| real.get(key).is_some_and(|real| could_be(value, real, may_lack_keys)))
    };
    match (ours, real) {
        (Value::String(text), _) if text.contains("${") || text.contains("{{") => true,
        (Value::Object(ours), Value::Object(real)) => fits(ours, real) && (may_lack_keys || ours.len() == real.len()),
        _ => ours == real,
    }
}

/// Fails on any answer that differs, and where so many are unknown that little was compared.
pub fn judge(tool: &str, results: &[(Agreement, String)]) {
    let count = |wanted| results.iter().filter(|(agreement, _)| *agreement == wanted).count();
    let (equal, unknown) = (count(Agreement::Equal), count(Agreement::Unknown));
    println!("{tool}: {equal} equal, {unknown} unknown, {} different", count(Agreement::Different));
    let different: Vec<_> = results.iter().filter(|it| it.0 == Agreement::Different).map(|it| it.1.as_str()).collect();
    assert!(different.is_empty(), "{}", different.join("\n\n"));
    assert!(equal > 3 * unknown);
}
