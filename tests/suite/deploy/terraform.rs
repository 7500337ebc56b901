use super::{Fixture, nodes, scope_names, skips, with_chart};

/// These files beside a module that applies each document of a template.
fn with_module(files: &str) -> Fixture {
    let module = r#"
        # file: modules/nodes/main.tf
        resource "kubectl_manifest" "nodes" {
          for_each  = { for index, text in split("---", templatefile("${path.module}/nodes.tftpl", { pool = var.pool })) : index => text }
          yaml_body = each.value
        }
        # file: modules/nodes/variables.tf
        variable "pool" {
          type = object({ weight = number, on = optional(bool) })
        }
        # file: modules/nodes/nodes.tftpl
        # NodePool spec
        weight: ${pool.weight}"#;
    Fixture::new(module).with(files)
}

const ROOT: &str = r#"
        # file: root/main.tf
        module "nodes" {
          source = "../modules/nodes"
          pool   = { weight = 20260101 }
        }"#;

#[test]
fn each_root_is_a_scope_and_a_value_is_traced_through_a_module() {
    let repo = with_module(
        r#"
        # file: modules/nodes/variables.tf
        variable "pool" {
          type = object({
            weight = optional(number, 200)  # fault: schema/invalid-value error
          })
        }
        # file: east/main.tf
        module "nodes" {
          source = "../modules/nodes"
          pool   = { weight = 5 }
        }
        # file: west/main.tf
        module "nodes" {
          source = "../modules/nodes"
          pool   = {}
        }"#,
    );
    repo.check();
    assert_eq!(scope_names(&repo), ["east", "west"]);
}

#[test]
fn each_file_of_variables_is_applied_on_its_own() {
    with_module(
        r#"
        # file: root/main.tf
        variable "size" {}
        module "nodes" {
          source = "../modules/nodes"
          pool   = { weight = var.size }
        }
        # file: root/vars/north.tfvars
        size = 5
        # file: root/vars/south.tfvars
        size = "500"  # fault: schema/invalid-value error"#,
    )
    .check();
}

#[test]
fn what_only_an_apply_knows_is_unknown_and_the_rest_is_checked() {
    with_module(
        r#"
        # file: root/main.tf
        module "nodes" {
          source = "../modules/nodes"
          pool   = { weight = 5, on = data.aws_ssm_parameter.on.value }
        }
        # file: modules/nodes/nodes.tftpl
        # NodePool spec
        weight: 101  # fault: schema/invalid-value error
        %{~ if pool.on }
        disruption: {consolidateAfter: "${pool.on}"}
        %{~ endif }
        limits:
          ${indent(4, yamlencode(pool.on))}"#,
    )
    .check();
}

#[test]
fn a_module_that_is_off_is_checked_and_a_plan_leaves_it_out() {
    let repo = Fixture::new(
        r#"
        # file: main.tf
        variable "on" { default = false }
        resource "kubectl_manifest" "pool" {
          count     = var.on ? 1 : 0
          yaml_body = <<-YAML
            # NodePool spec
            weight: 101  # fault: schema/invalid-value error
            # end
          YAML
        }"#,
    );
    repo.check();
    repo.write("terraform.tfvars", "on = true");
    repo.commit();
    repo.write("terraform.tfvars", "on = false");
    repo.check();
    let plan = repo.run(&["diff", "--base", "HEAD", "-o", "json"]).json();
    assert_eq!(plan["changes"][0]["action"], "delete");
}

#[test]
fn a_release_takes_the_list_form_of_set() {
    with_chart(
        r#"
        # file: main.tf
        resource "helm_release" "pools" {
          chart  = "./charts/pools"
          values = [file("light.yaml")]
          set    = [{ name = "weight", value = 50 * 3 }]  # fault: schema/invalid-value error
        }
        # file: light.yaml
        weight: 5"#,
    )
    .check();
}

#[test]
fn a_value_that_explodes_is_refused() {
    let repo = Fixture::new(
        r#"
        # file: root/main.tf
        resource "kubernetes_manifest" "pool" {
          manifest = local.a39
        }"#,
    );
    let doublings: String = (1..40).map(|n| format!("a{n} = [local.a{0}, local.a{0}]\n", n - 1)).collect();
    repo.write("root/locals.tf", format!("locals {{\na0 = 1\n{doublings}}}\n"));
    assert_eq!(skips(&repo.lint(&[])), ["root limit"]);
}

#[test]
fn a_module_that_calls_itself_is_refused() {
    let repo = with_module(ROOT).with(
        r#"
        # file: modules/nodes/again.tf
        module "again" {
          source = "../nodes"
        }"#,
    );
    assert!(skips(&repo.lint(&[])).contains(&"root limit".into()));
}

#[test]
fn a_new_input_replaces_nodes() {
    let repo = with_module(ROOT).with(
        r#"
        # file: modules/nodes/nodes.tftpl
        # EC2NodeClass spec
        amiSelectorTerms: [{alias: "al2023@v${pool.weight}"}]"#,
    );
    repo.commit();
    let repo = repo.with(&ROOT.replace("20260101", "20260202"));
    let plan = repo.run(&["diff", "--base", "HEAD", "--fail-on-replace", "-o", "json"]);
    assert_eq!((plan.code, &plan.json()["changes"][0]["replaces"]), (1, &"all".into()));
}

#[test]
fn a_script_is_read_where_it_feeds_kubectl_and_a_program_is_a_skip() {
    Fixture::new(
        r#"
        # file: up.sh
        kubectl apply \
          -f - <<-'END'
        	# NodePool spec
        	weight: 101  # fault: schema/invalid-value error
        	# end
        	END
        # file: down.sh
        kubectl delete -f - <<END
        # NodePool spec
        weight: 102
        # end
        END
        # file: main.go
        package main  # skip: unsupported
        import karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
        var pool = karpv1.NodePool{}"#,
    )
    .check();
}

#[test]
fn terragrunt_gives_a_module_its_inputs() {
    with_module(
        r#"
        # file: live/common.hcl
        locals {
          site = read_terragrunt_config(find_in_parent_folders("site.hcl"))
        }
        terraform {
          source = "${get_parent_terragrunt_dir()}/../modules//nodes"
        }
        inputs = { pool = { weight = local.site.locals.weight } }
        # file: live/north/site.hcl
        locals {
          weight = 300  # fault: schema/invalid-value error
        }
        # file: live/north/nodes/terragrunt.hcl
        include "common" {
          path = find_in_parent_folders("common.hcl")
        }
        # file: live/south/site.hcl
        locals {
          weight = 400
        }
        # file: live/south/nodes/terragrunt.hcl
        include "common" {
          path = find_in_parent_folders("common.hcl")
        }
        inputs = { pool = { weight = 4 } }"#,
    )
    .check();
}

#[test]
fn terragrunt_that_gives_pools_to_a_module_elsewhere_is_a_skip() {
    Fixture::new(
        r#"
        # file: nodes/terragrunt.hcl
        terraform {
          source = "git::https://example.com/karpenter.git"  # skip: unrendered
        }
        inputs = { node_pools = { web = { weight = 4 } } }"#,
    )
    .check();
}

#[test]
fn a_provisioners_command_is_read_as_a_script() {
    Fixture::new(
        r#"
        # file: main.tf
        resource "null_resource" "pools" {
          provisioner "local-exec" {
            command = <<END
        set -e
        kubectl apply -f - <<YAML
        # NodePool spec
        weight: 101  # fault: schema/invalid-value error
        # end
        YAML
        echo done: yes: really
        END
          }
        }"#,
    )
    .check();
}

#[test]
fn a_pool_in_a_makefile_or_a_script_without_an_ending_is_a_skip() {
    let repo = Fixture::new("# file: bin/down\nkubectl delete nodepool a");
    for name in ["Makefile", "bin/up"] {
        repo.write(name, format!("kubectl apply -f - <<END\n{}END\n", nodes("101")));
    }
    assert_eq!(skips(&repo.lint(&[])), ["Makefile unsupported", "bin/up unsupported"]);
}

#[test]
fn a_pool_that_an_expression_switches_off_is_checked() {
    Fixture::new(
        r#"
        # file: main.tf
        variable "stage" { default = "sandbox" }
        locals {
          weights = var.stage == "sandbox" ? {} : { web = 400 }  # fault: schema/invalid-value error
        }
        resource "kubectl_manifest" "nodes" {
          for_each  = local.weights
          yaml_body = <<-YAML
            # NodePool spec
            weight: ${each.value}
            # end
          YAML
        }"#,
    )
    .check();
}

#[test]
fn an_override_file_wins_whatever_its_place_in_the_alphabet() {
    with_module(
        r#"
        # file: root/a_override.tf
        module "nodes" {
          pool = { weight = 300 }  # fault: schema/invalid-value error
        }"#,
    )
    .with(ROOT)
    .check();
}

#[test]
fn a_file_of_variables_is_found_by_what_it_sets() {
    let repo = with_module(
        r#"
        # file: root/main.tf
        variable "size" { default = 999 }
        variable "owner" {}
        module "nodes" {
          source = "../modules/nodes"
          pool   = { weight = var.size }
        }
        # file: root/state.tfvars
        bucket = "states"
        # file: root/backend-api.tfvars
        size = 200  # fault: schema/invalid-value error
        # file: settings/common.tfvars
        owner = "platform"
        # file: settings/south/terraform.tfvars
        size = 300  # fault: schema/invalid-value error"#,
    );
    repo.check();
    assert_eq!(scope_names(&repo).len(), 2);
}

#[test]
fn set_is_read_as_helm_reads_it() {
    with_chart(
        r#"
        # file: a/main.tf
        resource "helm_release" "pools" {
          chart = "../charts/pools"
          set   = [{ name = "note", value = "x,weight=200" }]  # fault: schema/invalid-value error
        }
        # file: b/main.tf
        resource "helm_release" "pools" {
          chart = "../charts/pools"
          set {
            name  = "note"
            value = "x,y"  # fault: yaml/render-failure error
          }
        }
        # file: c/main.tf
        resource "helm_release" "pools" {
          chart = "../charts/pools"
          set   = [{ name = "note", value = "x\\,y" }]
        }"#,
    )
    .check();
}

#[test]
fn each_manifest_that_an_unknown_condition_chooses_between_is_checked() {
    Fixture::new(
        r#"
        # file: main.tf
        resource "kubectl_manifest" "nodes" {
          yaml_body = terraform.workspace == "a" ? file("a.yaml") : file("b.yaml")
        }
        resource "kubectl_manifest" "more" {
          yaml_body = provider::text::rewrite(file("c.yaml"))
        }
        # file: a.yaml
        # NodePool spec
        weight: 101  # fault: schema/invalid-value error
        # file: b.yaml
        # NodePool spec
        weight: 102  # fault: schema/invalid-value error
        # file: c.yaml
        # NodePool spec
        weight: 103  # fault: schema/invalid-value error"#,
    )
    .check();
}

#[test]
fn a_name_whose_known_part_fits_no_class_is_a_warning() {
    let repo = r#"
        # file: main.tf
        resource "kubectl_manifest" "nodes" {
          yaml_body = <<-YAML
            # NodePool spec.template.spec
            nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: "gpu-${terraform.workspace}"}  # fault: references/missing-class warning
            # end
          YAML
        }"#;
    Fixture::new(repo).check();
    assert!(Fixture::new(&repo.replace("gpu-", "def")).faults(&[]).is_empty());
}

#[test]
fn a_script_is_known_by_its_first_line() {
    Fixture::new(
        "
        # file: sites/bootstrap
        #!/usr/bin/env bash
        kubectl apply -f - <<END 2>/dev/null
        # NodePool spec
        weight: 101  # fault: schema/invalid-value error
        # end
        END",
    )
    .check();
}

#[test]
fn a_fault_in_a_branch_that_nothing_takes_is_a_warning() {
    with_module(ROOT)
        .with(
            r#"
            # file: modules/nodes/nodes.tftpl
            # NodePool spec
            %{~ if pool.on != null }
            weight: ${pool.on}
            limit: {cpu: 5}  # fault: schema/unknown-field warning
            %{~ endif }
            # NodePool spec.template.spec
            expireAfter: ${pool.weight > 0 ? "720h" : "30d"}  # fault: schema/invalid-value warning"#,
        )
        .check();
}
