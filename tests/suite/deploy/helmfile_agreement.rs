//! Generated helmfiles, read by the real helmfile and by us.

use rayon::prelude::*;

use super::released::{self, Answer};
use crate::support::random::{Random, scaled};
use crate::support::{Folder, Run, tools};

const CHART: [(&str, &str); 2] = [
    ("karpenter/Chart.yaml", "{apiVersion: v2, name: karpenter, version: 1.0.0}"),
    (
        "karpenter/templates/values.yaml",
        "kind: Values\napiVersion: v1\ngiven: {{ list .Release.Name .Values | toJson }}\n",
    ),
];

const FILES: [(&str, &str); 8] = [
    ("env/prod.yaml", "size: 3\nspot: {enabled: true}\nlabels: {ssd: yes}\n"),
    ("env/more.yaml.gotmpl", "size: {{ len .Environment.Name }}\n"),
    ("base.yaml", "templates:\n  based: {values: [{from: base}]}\n"),
    ("values/plain.yaml", "a: plain\nflag: yes\nnested: {x: 1}\n"),
    ("values/prod.yaml", "a: prod\nnested: {z: 2}\n"),
    ("values/size.yaml.gotmpl", "a: {{ .Release.Name }}-{{ .Values.size }}\n"),
    ("values/labels.yaml.gotmpl", "labels: {{- .Values | get \"labels\" dict | toYaml | nindent 2 }}\n"),
    ("values/variable.yaml.gotmpl", "a: {{ env \"NOT_SET_ANYWHERE\" | default \"unset\" }}\n"),
];

const ENVIRONMENTS: [&str; 8] = [
    "environments: {prod: {values: [env/prod.yaml]}}",
    "environments: {prod: {values: [env/prod.yaml, {size: 5, spot: {enabled: false}}]}}",
    "environments: {prod: {values: [env/prod.yaml, env/more.yaml.gotmpl]}}",
    "values: [{size: 1, spot: {}}]\nenvironments: {prod: {}}",
    "values: [{size: 1}]\nenvironments: {prod: {values: [env/prod.yaml]}}",
    "environments: {prod: {missingFileHandler: Warn, values: [env/prod.yaml, env/gone.yaml]}}",
    "environments: {prod: {values: [env/gone.yaml]}}",
    "environments:\n{{- range list \"prod\" }}\n  {{ . }}: {values: [env/{{ . }}.yaml]}\n{{- end }}",
];

const TEMPLATES: &str = "
bases: [base.yaml]
templates:
  first: {values: [{a: first, b: 1}], set: [{name: s, value: first}]}
  second: {inherit: [{template: first}], values: [values/plain.yaml], namespace: second}";

const SETTINGS: [&[&str]; 4] = [
    &[
        "inherit: [{template: first}]",
        "inherit: [{template: second}]",
        "inherit: [{template: second, except: [values]}, {template: based}]",
        "inherit: [{template: none}]",
        "namespace: own",
        "labels: {a: b}",
    ],
    &[
        "values: [values/plain.yaml, {a: inline, on: off}]",
        "values: ['values/{{ .Environment.Name }}.yaml', values/plain.yaml]",
        "values: [values/size.yaml.gotmpl]",
        "values: [values/labels.yaml.gotmpl]",
        "values: [values/variable.yaml.gotmpl]",
        "values: [{size: {{ .Values.size }} }]",
        "values: [values/gone.yaml]",
        "missingFileHandler: Warn\n  values: [values/gone.yaml, values/prod.yaml]",
        "valuesTemplate: [{a: '{{`{{ .Release.Name }}`}}', c: 1}]\n  values: [{c: 2}]",
    ],
    &[
        "set: [{name: s, value: 7}, {name: nested.y, value: true}]",
        "set: [{name: version, value: 1.10}, {name: blank, value: ''}]",
        "set: [{name: list, values: [a, 2]}, {name: comma, value: 'a,b'}]",
        "set: [{name: text, file: values/prod.yaml}]",
        "setString: [{name: s, value: 7}]",
        "setTemplate: [{name: s, value: '{{`{{ .Release.Name }}`}}'}]",
    ],
    &[
        "installed: true",
        "installed: false",
        "condition: spot.enabled",
        "installed: {{ eq .Environment.Name \"prod\" }}",
        "wait: true",
    ],
];

fn helmfile(random: &mut Random) -> String {
    let mut text =
        format!("{}\n---{TEMPLATES}\nreleases:\n- {{name: always, chart: ./karpenter}}\n", random.pick(&ENVIRONMENTS));
    text += "- name: varied\n  chart: ./karpenter\n";
    for choices in SETTINGS {
        text += &format!("  {}\n", random.pick(choices));
    }
    text
}

fn real_answer(files: &[(String, String)]) -> Answer {
    let folder = Folder::new(&CHART);
    for (name, text) in files {
        folder.write(name, text);
    }
    let mut command = folder.command(tools::program("helmfile"));
    command.args(["--environment", "prod", "template", "--skip-deps"]).env("HELMFILE_UPGRADE_NOTICE_DISABLED", "1");
    let run = Run::of(&mut command, "");
    let given = run.stdout.lines().filter_map(|line| line.strip_prefix("given: "));
    (run.code == 0)
        .then(|| given.map(|pair| serde_json::from_str::<(String, serde_json::Value)>(pair).unwrap()).collect())
}

#[test]
fn each_release_gets_the_values_that_helmfile_gives_it() {
    let mut random = Random::new();
    let helmfiles: Vec<_> = (0..scaled(48)).map(|_| helmfile(&mut random)).collect();
    let compare = |text: &String| {
        let mut files = FILES.map(|(name, text)| (name.to_owned(), text.to_owned())).to_vec();
        files.push(("helmfile.yaml.gotmpl".into(), text.clone()));
        let (agreement, details) = released::compare(&files, &real_answer(&files));
        (agreement, format!("{text}{details}"))
    };
    released::judge("helmfile", &helmfiles.par_iter().map(compare).collect::<Vec<_>>());
}
