//! The versions that a file gives a cluster or Karpenter, as far as the names of its keys tell.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{Form, word_in};

/// What stands between a key and its value: a sign, or the start of a Terraform variable up to its default.
const ASSIGNED: &str = r#"["']?\s*(?:[:=]|\{[^{}]*?default\s*=)\s*["']?v?"#;

/// Whether a version in the file may be one that is deployed, and not one that a check or a page names.
pub fn may_count_in(path: &Path) -> bool {
    let is_setting = Form::of(path).is_some() || path.extension().is_some_and(|ending| ending == "env");
    is_setting && word_in(&path.to_string_lossy(), &["github", "test", "tests", "docs", "updatecli"]).is_none()
}

/// The version that an edit takes a cluster from, and the one that it takes it to.
pub fn of_kubernetes(texts: &[String; 2]) -> Option<[String; 2]> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(&format!(r"(?i)(?:cluster|kubernetes|k8s|eks)[_-]?version{ASSIGNED}(1\.\d\d)\b")).ok()
    });
    edited(PATTERN.as_ref()?, texts)
}

/// The same for Karpenter, whose version may also stand under a key of its name.
pub fn of_karpenter(texts: &[String; 2]) -> Option<[String; 2]> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let key = r"karpenter(?:[_-]?(?:helm|chart|release|controller)[_-]?)*[_-]?(?:version|tag)";
        let nested = r"karpenter:[ ]*\n(?:[ ]+[\w-]+:[ ]+\S.*\n){0,3}?[ ]+(?:chart_?)?(?:version|targetRevision)";
        let by_helm = r#"karpenter/karpenter\s(?:[^\n]|\\\n)*?--version[ =]["']?v?"#;
        Regex::new(&format!(r"(?i)(?:(?:{key}|{nested}){ASSIGNED}|{by_helm})([01]\.\d+\.\d+)\b")).ok()
    });
    edited(PATTERN.as_ref()?, texts)
}

fn edited(pattern: &Regex, texts: &[String; 2]) -> Option<[String; 2]> {
    let [before, after] = texts.each_ref().map(|text| {
        let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with(['#', '/'])).collect();
        pattern.captures_iter(&code.join("\n")).map(|found| found[1].to_owned()).collect::<Vec<_>>()
    });
    // One of several clusters may go to a version that another already has.
    if before.len() == after.len() && BTreeSet::from_iter(&before).len() > 1 {
        return before.into_iter().zip(after).find(|(from, to)| from != to).map(Into::into);
    }
    let to = after.iter().find(|version| !before.contains(version))?;
    Some([before.first()?.clone(), to.clone()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_by_its_key() {
        let edit = |text: &str, from, to| [text.replace('@', from), text.replace('@', to)];
        for (name, text, is_found) in [
            ("eks/terragrunt.hcl", "inputs = { cluster_version = \"@\" }", true),
            ("variables.tf", "variable \"kubernetes_version\" {\n  type = string\n  default = \"@\"\n}", true),
            ("clusters.yaml", "a: {eksVersion: '1.33'}\nb: {eksVersion: '@'}", true),
            ("main.tf", "# cluster_version = \"@\"", false),
            ("main.tf", "chart_version = \"@\"", false),
            (".github/workflows/lint.yaml", "k8s-version: @", false),
        ] {
            let expected = is_found.then(|| ["1.32", "1.33"].map(String::from));
            let found = of_kubernetes(&edit(text, "1.32", "1.33")).filter(|_| may_count_in(Path::new(name)));
            assert_eq!(found, expected, "{text}");
        }
        for (text, is_found) in [
            ("KARPENTER_VERSION: @", true),
            ("helm install a oci://public.ecr.aws/karpenter/karpenter \\\n  --version @", true),
            ("helm show values oci://public.ecr.aws/karpenter/karpenter --debug\nhelm install b --version @", false),
            ("karpenter:\n  replicas: 2\n  version: '@'", true),
            ("karpenter:\n  replicas: 2\nkeda:\n  version: @", false),
        ] {
            assert_eq!(of_karpenter(&edit(text, "1.8.1", "1.9.0")).is_some(), is_found, "{text}");
        }
    }
}
