use serde_json::Value as Json;

use super::{Grammar, compare, generate, our_answers};
use crate::support::Folder;

#[rustfmt::skip]
const HEREDOCS: Grammar = &[
    ('h', &[], &["EOF\n<b>EOF", "'EOF'\n<b>EOF", "\"EOF\"\n<b>EOF", "\\EOF\n<b>EOF", "-EOF\n\t<b>\tEOF", " EOF\n<b>EOF"]),
    ('b', &[], &["apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: nNUMBER}\nspec:\n  answer: |\n    start\n    <w> <w>\n    <w>\n"]),
    ('w', &["a", "b: c", "EOF", "\\$5", "\\\\", "\\n", "\\`", "'q'", "\"q\"", "a\\\n    b", "5$", "$1", "`echo a`", "$(echo $(echo ')'))"], &[]),
];

#[test]
fn a_heredoc_reads_as_bash_reads_it() {
    let heredocs = generate(HEREDOCS, "kubectl apply -f - <<<h>\n", 200);
    let script: String =
        heredocs.iter().enumerate().map(|(number, it)| it.replace("NUMBER", &number.to_string())).collect();
    let repo = Folder::new(&[("apply.sh", &script)]);
    let applied = repo.shell("bash -c 'kubectl() { cat; echo ---; }; . ./apply.sh'");
    let answer = |document: &str| Some(serde_yaml::from_str::<Json>(document).ok()?["spec"]["answer"].clone());
    let theirs: Vec<_> = applied.split_terminator("---\n").map(answer).collect();
    compare("bash", &heredocs, &our_answers(&repo), &theirs, 65);
}
