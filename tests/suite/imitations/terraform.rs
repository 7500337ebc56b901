use serde_json::Value as Json;

use super::{Grammar, compare, generate, our_answers};
use crate::support::Folder;

/// Those without a default are given to the real tool alone.
const VARIABLES: &str = r#"
variable "text" { type = string }
variable "number" { type = number }
variable "truth" { type = bool }
variable "list" { type = list(string) }
variable "map" { type = map(string) }
variable "mixed" {
  type    = map(any)
  default = { a = 1, b = "x", c = true }
}
variable "set" {
  type    = set(string)
  default = ["b", 10, 9, "b"]
}
variable "shape" {
  type    = object({ a = optional(number, "7"), b = optional(list(string)), c = string })
  default = { c = 1.50, d = 2 }
}
variable "rows" {
  type    = list(object({ a = any, b = optional(bool, false) }))
  default = [{ a = 1 }, { a = "z", b = "true" }]
}
"#;

const HIDDEN: &str =
    r#"TF_VAR_text=a,B TF_VAR_number=2 TF_VAR_truth=true TF_VAR_list='["q","a"]' TF_VAR_map='{a="h",z="i"}'"#;

#[rustfmt::skip]
const EXPRESSIONS: Grammar = &[
    ('a', &[], &["<s>", "<s>", "<n>", "<b>", "<l>", "<l>", "<m>"]),
    ('p', &[], &["<s>", "<s>", "<n>", "<b>"]),
    ('k', &[r#""a""#, r#""b""#, r#""z""#], &[]),
    ('i', &["0", "1", "2", "-1", "3"], &[]),
    ('s', &[r#""a""#, r#""""#, r#""B-c d""#, r#"" x/y.z ""#, r#""10""#, r#""a,b""#, r#""e/f/g""#, r#""two\nlines\n""#, "var.text", "var.shape.c"], &[
        "lower(<s>)", "upper(<s>)", "title(<s>)", "trimspace(<s>)", "chomp(<s>)", "trim(<s>, <s>)", "trimprefix(<s>, <k>)",
        "trimsuffix(<s>, <s>)", "substr(<s>, <i>, <i>)", "replace(<s>, <k>, <s>)", r#"replace(<s>, "/([a-z])(.)/", "$2")"#,
        "join(<s>, <l>)", "basename(<s>)", "dirname(<s>)", "indent(2, <s>)", "tostring(<p>)", "base64encode(<s>)",
        r#"format("%s-%v", <p>, <p>)"#, r#"format("%03d%%", <n>)"#, r#"format("%q", <s>)"#, r#""<${<p>}-${<p>}>""#,
        r#""%{ if <b> }y%{ else }n%{ endif }""#, r#""%{ for x in <l> }${x};%{ endfor }""#, "jsonencode(<a>)",
        "yamlencode(<a>)", "coalesce(<s>, <p>)", "(<b> ? <p> : <s>)", "element(<l>, <i>)", "lookup(<m>, <k>, <p>)",
        "try(<m>[<k>], <s>)", "try(<l>[<i>], <s>)", r#"regex("[a-z]+", <s>)"#, "basename(path.cwd)",
    ]),
    ('n', &["0", "1", "7", "100", "1.1", "0.1", "2.50", "0.29", "1e3", "var.number", "var.shape.a"], &[
        "(<n> + <n>)", "(<n> - <n>)", "(<n> * <n>)", "(<n> / 4)", "(<n> / 3)", "(<n> % 3)", "-<i>", "floor(<n> * 100)",
        "ceil(<n>)", "abs(<n>)", "min(<n>, <n>)", "max([<n>, <n>]...)", "length(<l>)", "length(<m>)", "length(<s>)",
        "tonumber(<n>)", "sum([<n>, <n>])", "(<b> ? <n> : <n>)",
    ]),
    ('b', &["true", "false", "var.truth"], &[
        "(<a> == <a>)", "(<l> == <l>)", "(<l> != [])", r#"(<s> != "")"#, "(<a> == null)", "(<n> < <n>)", "(<b> && <b>)",
        "(<b> || <b>)", "!<b>", "contains(<l>, <p>)", "startswith(<s>, <k>)", "strcontains(<s>, <s>)", "can(<m>.a)",
        "can(<l>[<i>])", "alltrue([<b>, <b>])", "anytrue([<b>, <b>])",
    ]),
    ('l', &[r#"["b", "a"]"#, "[]", "[10, 9]", r#"[1, "a", ""]"#, "var.list", "var.set", "var.rows[*].a"], &[
        "[<p>, <p>]", "concat(<l>, <l>)", "flatten([<l>, [<l>], <s>])", "compact(<l>)", "distinct(<l>)", "sort(<l>)",
        "reverse(<l>)", "tolist(<l>)", "toset(<l>)", "keys(<m>)", "values(<m>)", r#"split(",", <s>)"#, "slice(<l>, 0, 1)",
        "range(<i>)", "[for x in <l> : x if <b>]", r#"[for i, x in <l> : "${i}=${x}"]"#, "[for k, v in <m> : k]",
        "(<b> ? <l> : <l>)", "setunion(<l>, <l>)", "setsubtract(<l>, <l>)", "coalescelist(<l>, <l>)",
        r#"formatlist("%s:%s", <l>, <s>)"#, "flatten(setproduct(<l>, <l>))", "yamldecode(yamlencode(<l>))",
    ]),
    ('m', &["{}", r#"{ a = 1, b = "x" }"#, "{ z = true, a = 2, z = false }", "var.map", "var.mixed"], &[
        "{ a = <p>, (<k>) = <p> }", "merge(<m>, <m>)", "tomap(<m>)", "(<b> ? <m> : <m>)", "zipmap([<k>, <k>], [<p>, <p>])",
        "{ for k, v in <m> : upper(k) => v if <b> }", "{ for x in toset(<l>) : x => <p> }", "jsondecode(jsonencode(<m>))",
    ]),
];

const REFUSED: &str = "refused";

fn resource(number: usize, answer: &str) -> String {
    format!(
        r#"resource "kubernetes_manifest" "n{number}" {{
             manifest = {{ apiVersion = "karpenter.sh/v1", kind = "NodePool", metadata = {{ name = "n{number}" }}, spec = {{ answer = {answer} }} }}
           }}
        "#
    )
}

/// What the outputs `n0`, `n1` and so on come to.
fn outputs(folder: &Folder, tool: &str, count: usize) -> Vec<Option<Json>> {
    let printed =
        folder.shell(&format!("cd nodes; export {HIDDEN}; {tool} apply -auto-approve >&2; {tool} output -json"));
    let all: Json = serde_json::from_str(&printed).unwrap();
    (0..count).map(|number| Some(all[format!("n{number}")]["value"].clone()).filter(|it| it != REFUSED)).collect()
}

/// Two repos that differ only in how they give each answer: one as a pool, and one as an output.
fn twins(files: &[(&str, &str)], expressions: &[String]) -> (Folder, Folder) {
    let (ours, theirs) = (Folder::new(files), Folder::new(files));
    let each = || expressions.iter().enumerate();
    // The parser takes only so many repeated keys in one file.
    for (number, expression) in each() {
        ours.write(&format!("nodes/n{number}.tf"), resource(number, &format!("[{expression}]")));
    }
    let output = |(number, it)| {
        format!("output \"n{number}\" {{ value = try(jsondecode(jsonencode([{it}])), \"{REFUSED}\") }}\n")
    };
    theirs.write("nodes/outputs.tf", each().map(output).collect::<String>());
    (ours, theirs)
}

#[test]
fn expressions_come_to_what_opentofu_makes_of_them() {
    let expressions = generate(EXPRESSIONS, "<a>", 600);
    let (ours, theirs) = twins(&[("nodes/variables.tf", VARIABLES)], &expressions);
    compare("OpenTofu", &expressions, &our_answers(&ours), &outputs(&theirs, "tofu", expressions.len()), 55);
}

#[test]
fn inputs_reach_a_module_as_terragrunt_gives_them() {
    const TYPES: Grammar = &[('t', &["", "", "type = any", "type = string"], &[])];
    const INPUTS: Grammar = &[(
        'a',
        &[
            "1",
            "1.5",
            "true",
            r#""a""#,
            r#""7""#,
            "local.own",
            "include.root.locals.shared",
            "path_relative_to_include()",
        ],
        &["[<a>, <a>]", "{ a = <a> }", "{ b = <a>, a = [<a>] }", "basename(get_terragrunt_dir())"],
    )];
    let (types, values) = (generate(TYPES, "<t>", 60), generate(INPUTS, "<a>", 120));
    let (below, above) = values.split_at(types.len());
    let below: String = below.iter().enumerate().map(|(n, it)| format!("v{n} = {it}\n")).collect();
    let below = below.replace("local.own", "2").replace("include.root.locals.shared", "local.shared");
    let above: String =
        above.iter().enumerate().filter(|(n, _)| n % 3 > 0).map(|(n, it)| format!("v{n} = {it}\n")).collect();
    // Terraform reads the text of an `any` as an expression, which a bare word is not.
    let variable = |(n, declared): (usize, &String)| {
        let is_scalar =
            |inputs: &str| inputs.lines().any(|it| it.starts_with(&format!("v{n} ")) && !it.contains(['[', '{']));
        let declared =
            if declared.ends_with("any") && (is_scalar(&below) || is_scalar(&above)) { "" } else { declared };
        format!("variable \"v{n}\" {{ {declared} }}\n")
    };
    let variables: String = types.iter().enumerate().map(variable).collect();
    let root = format!("locals {{ shared = \"s\" }}\ninputs = {{\n{below}}}\n");
    let unit = format!(
        "include \"root\" {{\npath = find_in_parent_folders(\"root.hcl\")\nexpose = true\n}}\nlocals {{ own = 3 }}\ninputs = {{\n{above}}}\n"
    );
    let expressions: Vec<_> = (0..types.len()).map(|n| format!("var.v{n}")).collect();
    let files = [("root.hcl", &*root), ("nodes/terragrunt.hcl", &unit), ("nodes/variables.tf", &variables)];
    let (ours, theirs) = twins(&files, &expressions);
    let answers = outputs(&theirs, "TG_TF_PATH=tofu TG_NON_INTERACTIVE=true terragrunt", expressions.len());
    compare("Terragrunt", &expressions, &our_answers(&ours), &answers, 95);
}
