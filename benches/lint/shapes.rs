//! Repos that hold many of one thing, for the rows on growth.

use crate::repos::pool_and_class;
use crate::support::{Folder, dump};

/// Each `@@` in the name and the text is the copy's number. Copies with one name go into one file.
fn copies(folder: &Folder, count: usize, name: &str, start: &str, text: &str) {
    let numbered = |text: &str, number: usize| text.replace("@@", &number.to_string());
    if !name.contains("@@") {
        folder.write(name, (0..count).fold(start.to_owned(), |all, number| all + &numbered(text, number)));
        return;
    }
    for number in 0..count {
        folder.write(&numbered(name, number), format!("{start}{}", numbered(text, number)));
    }
}

const WORKLOAD: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: app-@@}
spec:
  template:
    spec:
      containers: [{name: app, image: app}]
";

const POOL: &str = "\
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: pool-@@}
spec:
  weight: 500
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
";

fn application(name: &str) -> String {
    format!(
        "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {name}}}
spec:
  destination: {{name: prod}}
  source: {{repoURL: 'https://example.com/us/fleet', path: apps/{name}}}
"
    )
}

fn kustomization(name: &str, data: &str) -> String {
    format!(
        "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}}}
spec:
  sourceRef: {{kind: GitRepository, name: flux-system}}
  path: ./apps/{name}
  postBuild: {{substituteFrom: [{{kind: Secret, name: {data}}}]}}
"
    )
}

fn with_apps(count: usize) -> Folder {
    let folder = Folder::new(&[("apps/nodes/nodes.yaml", &pool_and_class(0))]);
    copies(&folder, count, "apps/app-@@/app.yaml", "", WORKLOAD);
    folder
}

pub fn applications(count: usize) -> Folder {
    let folder = with_apps(count);
    folder.write("argocd/nodes.yaml", application("nodes"));
    copies(&folder, count, "argocd/app-@@.yaml", "", &application("app-@@"));
    folder
}

pub fn flux_kustomizations(count: usize) -> Folder {
    let folder = with_apps(count);
    folder.write("clusters/prod/nodes.yaml", kustomization("nodes", "nodes"));
    copies(&folder, count, "clusters/prod/app-@@.yaml", "", &kustomization("app-@@", "app-@@"));
    folder
}

/// With as many findings.
pub fn secret_values(count: usize) -> Folder {
    let folder = Folder::new(&[("clusters/prod/nodes.yaml", &kustomization("nodes", "vars"))]);
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: vars}\nstringData:\n";
    copies(&folder, count, "clusters/prod/vars.yaml", secret, "  NAME_@@: some-value-@@\n");
    copies(&folder, count, "apps/nodes/pool-@@.yaml", "", POOL);
    folder
}

pub fn findings_in_one_map(count: usize) -> Folder {
    let folder = Folder::new(&[]);
    copies(&folder, count, "pool.yaml", &POOL.replace("@@", "a"), "  unknown@@: 1\n");
    folder
}

pub fn helmfile_releases(count: usize) -> Folder {
    let folder = Folder::new(&[("nodes/nodes.yaml", &pool_and_class(0))]);
    let start = "releases:\n- {name: nodes, chart: ./nodes}\n";
    copies(&folder, count, "helmfile.yaml", start, "- {name: app-@@, chart: stable/app, values: [values/@@.yaml]}\n");
    copies(&folder, count, "values/@@.yaml", "", "replicas: @@\n");
    folder
}

pub fn terraform_resources(count: usize) -> Folder {
    let folder = Folder::new(&[]);
    let resource = format!("resource \"kubectl_manifest\" \"pool_@@\" {{\n  yaml_body = <<YAML\n{POOL}YAML\n}}\n");
    copies(&folder, count, "main.tf", "", &resource);
    folder
}

pub fn old_pools(count: usize) -> Folder {
    let folder = Folder::new(&[]);
    let pool_and_class = "\
apiVersion: karpenter.sh/v1beta1
kind: NodePool
metadata: {name: pool-@@}
spec:
  template:
    spec:
      nodeClassRef:
        name: class-@@
      kubelet:
        maxPods: 58
      requirements: []
---
apiVersion: karpenter.k8s.aws/v1beta1
kind: EC2NodeClass
metadata: {name: class-@@}
spec:
  amiFamily: AL2023
  role: nodes
  subnetSelectorTerms: [{id: subnet-0123456789abcdef0}]
  securityGroupSelectorTerms: [{id: sg-0123456789abcdef0}]
";
    copies(&folder, count, "pool-@@.yaml", "", pool_and_class);
    folder
}

/// A dump with 20 pods to a node, of ten replicas each. The nodes are half full, so most can be drained.
pub fn running_cluster(nodes: usize) -> Folder {
    let pools = (0..10).map(|pool| dump::pool(&format!("pool-{pool}")));
    let machines =
        (0..nodes).flat_map(|node| dump::machine(&format!("node-{node}"), &format!("pool-{}", node % 10), 8));
    let pod = |number: usize| {
        let (name, node) = (format!("app{}-{number}", number / 10), format!("node-{}", number % nodes));
        dump::pod(&name, if number % 500 == 499 { "" } else { &node }, &format!("{}m", 100 + number / 10 % 200))
    };
    Folder::new(&[("dump.json", &dump::list(pools.chain(machines).chain((0..nodes * 20).map(pod))))])
}
