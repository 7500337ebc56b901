//! How a file is read, by its name.

use std::path::Path;

use crate::base::paths::{file_name, parent};

pub const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// YAML or JSON, templated or not.
    Manifest,
    Kustomization,
    Helmfile,
    Terraform,
    /// Terraform's `.tfvars`.
    Variables,
    Shell,
    /// A language that would have to be run.
    Program,
}

impl Form {
    pub fn of(path: &Path) -> Option<Self> {
        let name = file_name(path);
        if KUSTOMIZATION_NAMES.contains(&name) {
            return Some(Self::Kustomization);
        }
        let Some(extension) = path.extension() else { return is_script(path).then_some(Self::Program) };
        let form = match extension.to_str()?.to_ascii_lowercase().as_str() {
            _ if name == crate::config::FILE_NAME => return None,
            "yaml" | "yml" | "gotmpl" if is_helmfile(path) => Self::Helmfile,
            "json" if name.ends_with(".tfvars.json") => Self::Variables,
            "yaml" | "yml" | "json" => Self::Manifest,
            "tf" | "hcl" | "tofu" => Self::Terraform,
            "tfvars" => Self::Variables,
            "sh" | "bash" | "zsh" => Self::Shell,
            "jsonnet" | "libsonnet" | "cue" | "k" | "pkl" | "dhall" | "nix" | "bicep" | "star" => Self::Program,
            "mk" | "ps1" | "groovy" => Self::Program,
            "ts" | "js" | "mjs" | "cjs" | "py" | "go" | "java" | "kt" | "kts" | "cs" | "fs" | "rb" | "rs" | "ex"
            | "exs" | "php" | "scala" | "clj" | "hs" | "lua" | "pl" | "ncl" | "bzl"
                if !is_test_or_build(name) =>
            {
                Self::Program
            }
            _ if is_template(path) => Self::Manifest,
            _ => return None,
        };
        Some(form)
    }
}

fn is_helmfile(path: &Path) -> bool {
    file_name(path).starts_with("helmfile") || path.parent().is_some_and(|folder| folder.ends_with("helmfile.d"))
}

/// Whether a file without an ending is one that people keep commands in.
fn is_script(path: &Path) -> bool {
    let is_known = ["makefile", "justfile", "jenkinsfile", "tiltfile"].contains(&&*file_name(path).to_lowercase());
    is_known || ["bin", "hack", "script", "scripts"].contains(&file_name(parent(path)))
}

/// Tests and a compiler's output repeat what the program's own source holds.
fn is_test_or_build(name: &str) -> bool {
    name.starts_with("test_") || ["_test.", ".test.", ".spec.", ".d.ts", ".min."].iter().any(|mark| name.contains(mark))
}

/// Caches and vendored code, which are not the repo's own manifests even where no `.gitignore` says so.
pub const CACHES: [&str; 5] = [".git", ".terraform", ".terragrunt-cache", "node_modules", ".venv"];

/// Whether the file's ending says that something fills it in first. After `.yaml` any does, but for that of a copy.
pub fn is_template(path: &Path) -> bool {
    const TEMPLATES: [&str; 10] =
        ["tpl", "tftpl", "tmpl", "gotmpl", "template", "j2", "jinja", "jinja2", "erb", "envsubst"];
    const COPIES: [&str; 16] = [
        "bak", "backup", "old", "orig", "rej", "swp", "disabled", "example", "sample", "md", "txt", "golden", "snap",
        "enc", "gpg", "gz",
    ];
    let Some((stem, ending)) = file_name(path).rsplit_once('.') else { return false };
    let is_one_of = |endings: &[&str]| endings.iter().any(|known| ending.eq_ignore_ascii_case(known));
    let follows_yaml = stem.ends_with(".yaml") || stem.ends_with(".yml");
    is_one_of(&TEMPLATES)
        || follows_yaml && ending.bytes().all(|byte| byte.is_ascii_alphabetic()) && !is_one_of(&COPIES)
}
