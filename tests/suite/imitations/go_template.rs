use serde_json::Value as Json;

use super::{Grammar, compare, generate, our_answers, pool};
use crate::support::{Folder, Run};

const VALUES: &str = r#"{name: prod-eu-1, blank: "", size: 3, big: 2000000, half: 0.5, "on": true, "off": false, list: [b, a, b],
  none: [], a: {x: 1, blank: "", m: {"y": 2}}, b: {x: 5, blank: z, m: {"y": 0, z: 3}, l: [1]}}"#;

#[rustfmt::skip]
const TEMPLATES: Grammar = &[
    ('t', &[], &[
        "{{ <s> }}", "{{ <s> }}", "{{ <n> }}", "{{ <b> }}", "{{ <l> | toJson }}", "{{ <m> | toJson }}", "{{ <l> }}{{ <m> }}",
        "a {{- if <a> }} y {{ else if <b> -}} z {{- else }}n{{ end }} ", "{{ with <a> }}{{ . }}{{ else }}-{{ end }}",
        "{{ range $i, $x := <l> }}{{ $i }}={{ $x }};{{ else }}none{{ end }}", "{{ range $k, $v := <m> }}{{ $k }}{{ end }}",
        "{{ range <l> }}{{ if <b> }}{{ break }}{{ end }}{{ . }}{{ end }}", "{{ $x := <s> }}{{ if <b> }}{{ $x = <s> }}{{ end }}{{ $x }}",
        "{{ $m := <m> }}{{ $_ := merge $m <m> }}{{ toJson $m }}", "{{ $m := <m> }}{{ $_ := set $m <k> <a> }}{{ toJson $m }}",
        "{{- /* a comment */ -}} {{ <m> | toYaml | fromYaml | toJson }}",
    ]),
    ('a', &[], &["<s>", "<n>", "<b>", "<l>", "<m>"]),
    ('k', &[r#""x""#, r#""m""#, r#""blank""#, r#""no""#], &[]),
    ('i', &["0", "1", "3", "-2"], &[]),
    ('s', &["$.Values.name", "$.Values.blank", r#""aab c.D""#, r#"" a/b/ ""#, r#""10""#, r#""x\ty\x41""#, "`a,b`", r#""true""#], &[
        "(upper <s>)", "(title <s>)", "(trim <s>)", r#"(trimAll "a " <s>)"#, r#"(trimPrefix "a" <s>)"#, "(trimSuffix <s> <s>)",
        "(trunc <i> <s>)", "(substr 0 <i> <s>)", "(repeat 2 <s>)", r#"(replace "a" <s> <s>)"#, "(nospace <s>)", "(base <s>)",
        "(dir <s>)", "(ext <s>)", "(quote <a>)", "(squote <s>)", "(cat <s> <n>)", "(toString <a>)", "(nindent 2 <s>)",
        r#"(join "," <l>)"#, r#"(printf "%s-%v" <s> <a>)"#, "(default <s> <s>)", "(coalesce <s> <s> `z`)", "(ternary <s> <s> <b>)",
        "(b64enc <s>)", r#"(regexReplaceAll "([a-z])-" <s> "${1}_")"#, r#"(regexFind "[0-9]+" <s>)"#, "(toJson <a>)",
        "(kindOf <a>)", "(or <s> <s>)", r#"(split "-" <s>)._0"#, "(sha1sum <s>)",
    ]),
    ('n', &["$.Values.size", "$.Values.big", "$.Values.half", "0", "7"], &[
        "(add <n> <n>)", "(sub <n> 1)", "(mul <n> <n>)", "(div <n> 2)", "(mod <n> 4)", "(max <n> <n>)", "(int <s>)", "(atoi <s>)",
        "(len <l>)", "(len <s>)", "(default 4 <n>)", r#"(dig "m" "y" 9 (pick <m> "m"))"#,
    ]),
    ('b', &["$.Values.on", "$.Values.off"], &[
        "(eq <s> <s>)", "(ne <s> <s>)", "(lt (int <n>) 5)", "(not <a>)", "(and <b> <b>)", "(empty <a>)", "(hasKey <m> <k>)",
        "(has <s> <l>)", "(contains `a` <s>)", "(hasPrefix <s> <s>)", "(regexMatch `^[a-z]+-` <s>)", "(kindIs `map` <a>)",
    ]),
    ('l', &["$.Values.list", "$.Values.none"], &[
        "(list <s> <n>)", "(append <l> <s>)", "(prepend <l> <n>)", "(concat <l> <l>)", "(uniq <l>)", "(compact <l>)", "(reverse <l>)",
        "(sortAlpha (deepCopy <l>))", "(without <l> `b`)", "(splitList `-` <s>)", "(keys <m> | sortAlpha)", "(until 3)", "(pluck <k> <m> <m>)",
    ]),
    ('m', &["(deepCopy $.Values.a)", "(deepCopy $.Values.b)", "(dict)"], &[
        "(dict <k> <s> `q` <n>)", "(merge <m> <m>)", "(mergeOverwrite <m> <m>)", "(omit <m> <k>)", "(pick <m> <k> <k>)", "(unset <m> <k>)",
    ]),
];

/// Only where the real tool has it.
const OF_HELMFILE: [&str; 6] = [
    r#"{{ .Values | get "a.m.y" }}"#,
    r#"{{ .Values | get "a.no" "else" }}"#,
    r#"{{ .Values | getOrNil "a.no" }}"#,
    r#"{{ tpl "{{ .Values.size }}" . }}"#,
    r#"{{ index .Values "no" | default 5 }}"#,
    r#"{{ dict "a" "5" "b" "true" "c" "x y" | toYaml }}"#,
];

fn quoted(text: &str) -> String {
    Json::from(text).to_string()
}

/// A ConfigMap with what each template writes.
fn config_map(templates: &[String]) -> String {
    let call = |(number, it): (usize, &String)| format!("  n{number}: {{{{ tpl {} $ | toJson }}}}\n", quoted(it));
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n{}",
        templates.iter().enumerate().map(call).collect::<String>()
    )
}

fn answers_in(config_map: &Json, count: usize) -> Vec<Option<Json>> {
    (0..count).map(|number| Some(config_map["data"][format!("n{number}")].clone())).collect()
}

fn printed(run: Run) -> Json {
    serde_yaml::from_str(&run.success().stdout).unwrap()
}

/// Helm has Sprig as Argo CD has, and its numbers are floats too.
#[test]
fn an_application_sets_templates_write_what_sprig_writes() {
    let templates = generate(TEMPLATES, "<t>", 500);
    let chart = Folder::new(&[
        ("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("values.yaml", VALUES),
        ("templates/a.yaml", &config_map(&templates)),
    ]);
    let theirs = answers_in(&printed(Run::of(chart.command("helm").args(["template", "."]), "")), templates.len());
    let set = |(number, template): (usize, &String)| {
        let source = format!(
            "{{repoURL: x, chart: raw, helm: {{valuesObject: {{pool: {}}}}}}}",
            pool(number, &quoted(template))
        );
        format!(
            "---\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: n{number}}}\nspec:\n  goTemplate: true\n  \
             generators: [{{list: {{elements: [{{Values: {} }}]}}}}]\n  template:\n    metadata: {{name: n{number}}}\n    spec: {{source: {source}}}\n",
            VALUES.replace("}}", "} }").replace('\n', "")
        )
    };
    let repo = Folder::new(&[("sets.yaml", &templates.iter().enumerate().map(set).collect::<String>())]);
    compare("helm", &templates, &our_answers(&repo), &theirs, 85);
}

#[test]
fn a_helmfiles_templates_write_what_helmfile_writes() {
    let mut templates = generate(TEMPLATES, "<t>", 300);
    templates.extend(OF_HELMFILE.map(String::from));
    let helmfile = "environments: {default: {values: [env.yaml]}}\n---\nreleases: [{name: a, chart: b/raw, values: [a.yaml.gotmpl]}]";
    let repo =
        Folder::new(&[("helmfile.yaml", helmfile), ("env.yaml", VALUES), ("a.yaml.gotmpl", &config_map(&templates))]);
    let build = Run::of(
        repo.command("helmfile").args(["build", "--embed-values"]).env("HELMFILE_UPGRADE_NOTICE_DISABLED", "1"),
        "",
    );
    let theirs = answers_in(&printed(build)["releases"][0]["values"][0], templates.len());

    let entry = |(number, it): (usize, &String)| {
        format!("p{number}: {}\n", pool(number, &format!("{{{{ tpl {} $ | toJson }}}} ", quoted(it))))
    };
    repo.write("a.yaml.gotmpl", templates.iter().enumerate().map(entry).collect::<String>());
    compare("helmfile", &templates, &our_answers(&repo), &theirs, 85);
}
