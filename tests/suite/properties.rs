//! What holds for any input. The generators are seeded, and `KARP_TEST_SCALE` multiplies the number of cases.

mod commands;
mod deployers;
mod invariants;
mod linting;

use crate::support::random::Random;

fn holds(invariant: fn(&str), pieces: &str) {
    Random::new().texts(&pieces.split('~').collect::<Vec<_>>(), 1_500, 12).iter().for_each(|text| invariant(text));
}

const YAML: &str = "a~é~1~a: ~b:\n  ~- ~? ~:~\n~\n  ~\r\n~ ~\t~[~]~{~}~, ~\"~'~\\~ #~|\n  ~>-\n  ~&x ~*x~<<: ~!!str ~!a,~\
                    ---\n~...\n~\u{a0}~“~\u{feff}~${A}~{{ a }}~{{ if a }}\n~{{ end }}\n~a = 1~[t]";

#[test]
fn yaml_spans_stay_inside_the_file() {
    holds(invariants::yaml, YAML);
}

#[test]
fn placeholders_are_in_order() {
    holds(invariants::placeholders, "a: ~\n~- ~ ~é~A~B~$~${~{{~}}~}~{%~%}~%{~<~<<~>~__~@@~#{~/*~*/~if ~end~ENC[~]~\"");
}

#[test]
fn completion_replaces_text_at_the_cursor() {
    holds(
        invariants::completion,
        "requirements:~nodeSelector: ~key: ~values: ~- ~\n~\n  ~[~]~{~}~, ~\"~'~é~ #~\u{1}~: ",
    );
}

#[test]
fn selector_spans_stay_inside_the_text() {
    holds(invariants::selector, "a~b/c~é~=~==~!=~!~ in ~ notin ~(~)~,~ ~<~>~1");
}

#[test]
fn quantities_are_ordered() {
    holds(invariants::quantity, "0~1~9~999999999~.~-~+~e~E~Ki~Ei~m~n~G");
}

#[test]
fn durations_print_and_read_back() {
    holds(invariants::duration, "0~1~9223372036~.~-~+~h~m~s~ms~µs~ns");
}

#[test]
fn schedules_are_judged_consistently() {
    let fields = ["* ", "0 ", "31 ", "2 ", "1-5 ", "*/0 ", "*/7 ", "? ", "mon ", "feb ", "9,", "@daily", "é"];
    Random::new().texts(&fields, 1_500, 6).iter().for_each(|text| invariants::cron(text));
}

#[test]
fn mime_parts_stay_inside_the_text() {
    holds(
        invariants::mime,
        "MIME-Version: 1.0\n~Content-Type: multipart/mixed; boundary=B\n\n~Content-Type: ~text/x-shellscript~;~\"~\
         --B\n~--B--~\n~\r\n~ ~é",
    );
}

#[test]
fn a_fix_changes_its_value_alone() {
    let mut random = Random::new();
    let values = random.texts(&["5", "on", "Gi", "a", ".", "/", "-", "é", "~"], 1_500, 2);
    let pieces =
        ["a: b\n", "c: 'd'\n", "e: \"f\" # g\n", "h: [i, 'j']\n", "k:\n- l\n", "m: {n: o}\r\n", "p: |\n q\n", "r: >\n"];
    for (to, text) in values.iter().zip(random.texts(&pieces, 1_500, 3)) {
        invariants::fixes(&format!("{to}\n{text}"));
    }
}

/// Some of the texts must leave the pool readable, or the reader under test was never reached.
fn is_read(read: fn(&str) -> usize, pieces: &str) {
    let texts = Random::new().texts(&pieces.split('~').collect::<Vec<_>>(), 150, 6);
    assert!(texts.iter().filter(|text| read(text) > 0).count() > 3);
}

#[test]
fn terraform_values_keep_their_spans() {
    is_read(
        deployers::terraform,
        "var.v~.a~[0]~[*]~1~\"é${var.v.a[1]}\"~ ? ~ : ~ + ~merge(~split(\"é\", ~)~[for k in ~]~{ a = ~ }~local.spec",
    );
    is_read(
        deployers::terraform_template,
        "a: ~é~${d}~${a[1]}~%{ for x in a ~}~%{ if b.c }~%{ endif }~%{ endfor }~\n  ~$${~${jsonencode(b)}",
    );
}

#[test]
fn substituted_values_keep_their_spans() {
    is_read(deployers::flux_variables, "$~${~A~B~é~}~${A}~:=~:1:~/~^^~#~%~\n~: ~[");
    is_read(
        deployers::go_template,
        "{{ ~ }}~{{ .a }}~.b~.c.d~ | toYaml~ | nindent 2~{{ range .b }}~{{ end }}~{{- ~é~\n~\"",
    );
    is_read(deployers::helm_parameter, "a~b~[0]~[~]~.~.spec.weight~\\~=~{~}~,~é~9999999");
}

#[test]
fn helmfiles_and_scripts_keep_their_spans() {
    is_read(
        deployers::helmfile,
        "---\n~environments:\n  a: {}\n~bases: [helmfile.yaml]\n~helmfiles: ['*']\n~  set: [{name: é, value: 1}]\n~# {{ .Values.a }}\n~{{~é",
    );
    is_read(deployers::shell, "\t~spec:~\n~ é~EOF~<<~$(a)~'~\\~ | ~---~\r");
}

#[test]
fn a_policy_of_any_expression_gets_a_verdict() {
    let pieces = "object.spec~.weight~.?limits~.template.spec.requirements~[0]~[~]~(~)~ == ~ && ~ ? ~ : ~has(~1~'é'~.all(k, v, ~\
                  .optMap(x, ~quantity(~variables.a~params~true";
    let texts = Random::new().texts(&pieces.split('~').collect::<Vec<_>>(), 100, 4);
    assert!(texts.iter().filter(|text| commands::policy(text) > 0).count() > 3);
}

#[test]
fn a_migration_settles_and_keeps_its_comments() {
    let lines = [
        "  # why\n",
        "# note\n",
        "\n",
        "  weight: 5 # é\r\n",
        "  ttlSecondsAfterEmpty: 30 # soon\n",
        "  ttlSecondsUntilExpired: ${TTL}\n",
        "  consolidation: {enabled: true} # on\n",
        "  limits:\n    # cap\n    resources: {cpu: 1}\n",
        "  labels: &labels {a: b}\n",
        "  kubeletConfiguration:\n      maxPods: 9 # few\n",
        "  requirements:\n  - {key: a, operator: Exists}\n",
        "  taints: [{key: a, # one\n    effect: NoSchedule}]\n",
        "---\n",
    ];
    let texts = Random::new().texts(&lines, 150, 5);
    assert!(texts.iter().filter(|text| commands::migrate(text) > 0).count() > 30);
}
