use serde_json::Value as Json;

use super::{Grammar, compare, generate, our_answers, pool};
use crate::support::{Folder, Run};

const KUSTOMIZATION: &str = "
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: pools, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./pools
  postBuild:
    substitute: {A: Prod-eu-1, N: '12', T: 'true', P: a/b.c.d, BLANK: ''}
";

#[rustfmt::skip]
const TEXTS: Grammar = &[
    ('t', &[], &["<e>", "<e>", "<e>", "x<e>", "<e>_<e>", "<e> <e>", "$A", "$$x<e>"]),
    ('v', &["A", "A", "N", "T", "P", "BLANK"], &[]),
    ('p', &["Prod", "*-", "-*", "*.", ".*", "?", "1", "*"], &[]),
    ('e', &["${<v>}", "${<v>^^}", "${<v>,}", "${#<v>}", "${<v>:1:2}", "${<v>:3}", "${<v>/-/_}", "${<v>//-/}", "${<v>/#P/x}", "${<v>/%1/x}"], &[
        "${<v>#<p>}", "${<v>##<p>}", "${<v>%<p>}", "${<v>%%<p>}", "${<v>:=5}", "${NONE:-<e>}", "${<v>=no}", "${NONE:=010}", "${<v>}",
    ]),
];

#[test]
fn variables_are_filled_in_as_flux_does() {
    let texts = generate(TEXTS, "<t>", 400);
    let pools = texts
        .iter()
        .enumerate()
        .map(|(number, text)| format!("---\n{}\n", pool(number, &Json::from(&**text).to_string())));
    // In block style, as people write them. Flux keeps a document's style, and flow style quotes a variable.
    let in_blocks = |pool: String| {
        format!("---\n{}", serde_yaml::to_string(&serde_yaml::from_str::<Json>(&pool).unwrap()).unwrap())
    };
    let repo = Folder::new(&[
        ("flux/sync.yaml", KUSTOMIZATION),
        ("pools/all.yaml", &pools.map(in_blocks).collect::<String>()),
    ]);
    let arguments = "build kustomization pools --path pools --kustomization-file flux/sync.yaml --dry-run";
    let built = Run::of(repo.command("flux").args(arguments.split(' ')), "").success().stdout;
    let mut theirs = vec![None; texts.len()];
    for document in built.split("---\n").filter(|document| !document.trim().is_empty()) {
        let object: Json = serde_yaml::from_str(document).unwrap();
        let number: usize = object["metadata"]["name"].as_str().unwrap()[1..].parse().unwrap();
        theirs[number] = Some(object["spec"]["answer"].clone());
    }
    compare("flux", &texts, &our_answers(&repo), &theirs, 80);
}
