//! What commands may do to the cloud, in a provisioner or a script. They are not run, so they only cause doubt.

use std::path::Path;

use crate::base::heredoc::Dialect;
use crate::base::source::Span;
use crate::load::discover::Files;
use crate::load::guess::cloud::{self, Change};
use crate::load::guess::{Form, names};
use crate::model::cloud::policy::Policy;
use crate::model::cloud::*;
use crate::yaml::UNKNOWN;

/// What the repo's scripts and CI workflows may do for Karpenter, and its guides tell the reader to do.
pub fn of_scripts(files: &Files) -> Stack {
    let is_guide = |path: &Path| path.extension().is_some_and(|ending| ending == "md");
    let tops = files.roots.iter().flat_map(|root| [root.clone(), root.join("docs")]);
    let guides = tops.flat_map(|folder| files.host().children(&folder)).filter(|path| is_guide(path));
    let mut stack = Stack::default();
    for path in files.listed().iter().filter(|path| may_run_commands(path)).cloned().chain(guides) {
        let is_for_karpenter = files.host().text(&path).is_ok_and(|text| names::is_for_karpenter(&text));
        let Some(id) = is_for_karpenter.then(|| files.open(&path)).flatten() else { continue };
        let code = without_comments(files.text(id));
        // Prose speaks of `aws-auth` also where nothing is in it.
        stack.may_map_roles |= !is_guide(&path) && cloud::may_map_roles(&code);
        add(&code, files.sources().whole(id), &mut stack);
    }
    stack
}

fn may_run_commands(path: &Path) -> bool {
    let is_workflow = path.parent().is_some_and(|folder| folder.ends_with(".github/workflows"));
    is_workflow || Form::of(path) == Some(Form::Shell) || path.extension().is_none_or(|ending| ending == "ps1")
}

pub fn without_comments(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !Dialect::Hcl.is_comment(line)).collect()
}

pub fn add(code: &str, span: Span, doubtful: &mut Stack) {
    let any = || Name::new(UNKNOWN, span);
    for command in code.replace("\\\n", " ").replace("`\n", " ").lines() {
        match cloud::change_by(command) {
            None => {}
            Some(Change::Tags) => {
                let key = command.split_once("Key=").and_then(|(_, rest)| rest.split(',').next());
                let key = key.filter(|_| command.matches("Key=").count() == 1);
                let key = key.map_or_else(any, |key| Name::new(key.trim_matches(['"', '\'', '\\']), span));
                doubtful.added_tags.push(AddedTag { span, resource: any(), kind: None, key, value: any() });
            }
            Some(Change::Policies) => {
                doubtful.grants.push(Grant { role: any(), policy: Granted::Inline(Policy::unread(span)) });
            }
            Some(Change::Role) => {
                doubtful.roles.push(Role { span, name: any(), trust: Policy::unread(span) });
                doubtful.profiles.push(Profile { name: any(), role: any() });
            }
            Some(Change::AccessEntry) => {
                doubtful.access_entries.push(AccessEntry { span, role: any(), kind: any() });
                doubtful.authorized.push(any());
            }
            Some(Change::PodIdentity) => {
                doubtful.pod_identities.push(PodIdentity {
                    span,
                    namespace: any(),
                    service_account: any(),
                    role: any(),
                });
            }
            Some(Change::GroupRules) => {
                let passages = [Passage::HttpsFromAnywhere, Passage::DnsFromAnywhere, Passage::Out];
                doubtful.openings.extend(passages.map(|passage| Opening { group: any(), passage }));
            }
        }
    }
}
