//! Reports the characters that pass for YAML's own, in a manifest or in a document inside one.

use rustc_hash::FxHashMap;

use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Nature, Severity, Stage, rules};
use crate::yaml::{Problem, ProblemKind};

rules! {
    /// A smart quote, a non-breaking space or an invisible character makes the YAML mean something else than it shows.
    ///
    /// They come with text that is pasted from a web page or a chat. It is an error where it changes the structure,
    /// the `apiVersion` or the `kind`. Where another rule objects to the value, that finding names the cause instead.
    LOOKALIKE = "yaml/lookalike", Warning, Runtime, nature: StrayCharacter,
    bad: "# NodePool spec.template\nmetadata: {annotations: {team: “platform”}}\n",
    good: "# NodePool spec.template\nmetadata: {annotations: {team: \"platform\"}}\n";
}

/// The finding for a problem of the kind [`ProblemKind::Lookalike`].
pub fn report(problem: &Problem) -> Finding {
    let finding = match problem.kind {
        ProblemKind::Lookalike { garbles: true, .. } => LOOKALIKE
            .at(problem.span, format!("{problem}, so this document does not mean what it shows"))
            .severity(Severity::Error)
            .stage(Stage::Apply),
        _ => LOOKALIKE.at(problem.span, format!("{problem}, and becomes part of the value")),
    };
    finding.label(problem.to_string()).help(problem.help.unwrap_or_default())
}

/// Moves each cause into the finding that another rule has for the same key or value.
pub fn fold(findings: &mut Vec<Finding>) {
    let is_cause = |finding: &Finding| finding.rule.nature == Nature::StrayCharacter;
    let place = |finding: &Finding| (finding.span.file, finding.span.start);
    let causes = findings.iter().filter(|finding| is_cause(finding));
    let mut causes: FxHashMap<_, _> = causes.map(|cause| (place(cause), (cause.clone(), false))).collect();
    if causes.is_empty() {
        return;
    }
    for finding in findings.iter_mut().filter(|finding| !is_cause(finding) && finding.severity > Severity::Note) {
        let Some((cause, folded)) = causes.get_mut(&place(finding)) else { continue };
        finding.message = format!("{} ({})", finding.message, cause.label.as_deref().unwrap_or_default());
        finding.help = cause.help.clone();
        finding.fix = None;
        *folded = true;
    }
    findings.retain(|finding| !is_cause(finding) || !causes[&place(finding)].1);
}
