//! No command and no format prints a secret.

mod planted;

use crate::support::{Folder, example};

const SECRET: &str = "marmalade";

/// What every command prints, in every format.
fn all_output(folder: &Folder) -> String {
    let formats = ["human", "short", "json", "sarif", "github", "gitlab", "junit"];
    let reports = formats.map(|format| format!("--report {format}=.git/report-{format}")).join(" ");
    folder.shell(&format!(
        "exec 2>&1; set +e; kubectl-karp lint --verbose {reports}; kubectl-karp lint --fix --diff; kubectl-karp scopes
         kubectl-karp diff --base HEAD --verbose --report json=.git/report-a --report markdown=.git/report-b
         kubectl-karp explain; kubectl-karp explain -o json; kubectl-karp migrate --diff; cat .git/report-*"
    ))
}

/// `{n}` stands for the secret, and changes between the commit and the work tree. `shown` is near the secret, and
/// shows that the place was printed at all.
#[track_caller]
fn stays_hidden(files: &[(&str, &str)], shown: &str) {
    let folder = Folder::new(&[]);
    let write = |ending: &str| {
        for (name, text) in files {
            folder.write(name, text.replace("{n}", &format!("{SECRET}{ending}")));
        }
    };
    write("-old");
    folder.commit();
    write("-new");
    let printed = all_output(&folder);
    assert!(!printed.contains(SECRET) && printed.contains(shown), "{printed}");
}

#[test]
fn in_user_data_of_any_form() {
    let class = |lines: &str| example::manifest(&format!("# EC2NodeClass spec\n{lines}"));
    let script = "userData: |\n  #!/bin/bash\n  curl -H 'Authorization: Bearer {n}' example.com\n  git clone https://ci:{n}@example.com/a";
    stays_hidden(&[("a.yaml", &class(script))], "curl <concealed");
    // Each of these has a fault on the secret's own line.
    let toml =
        "amiSelectorTerms: [{alias: bottlerocket@v1.45.0}]\nuserData: |\n  [settings.registry]\n  password = \"{n}";
    stays_hidden(&[("a.yaml", &class(toml))], "userdata/");
    stays_hidden(&[("a.yaml", &class("userdata: 'echo {n} | docker login --password-stdin'"))], "schema/unknown-field");
    stays_hidden(&[("a.yaml", &class("userData: |\n  #!/bin/bash\n  mysql -h db -p{n} orders"))], "mysql <concealed");
    stays_hidden(
        &[("a.yaml", &class("userData: |\n  #!/bin/bash\nregister {n} --with-key x: y"))],
        "schema/unknown-field",
    );
    stays_hidden(&[("a.yaml", &class("tags: {size: 5, api-token: {n}}"))], "schema/wrong-type");
}

#[test]
fn beside_a_line_that_migrate_changes() {
    let class = "apiVersion: karpenter.k8s.aws/v1beta1\nkind: EC2NodeClass\nmetadata: {name: a}\nspec:\n  role: node\n  \
                 subnetSelectorTerms: [{id: subnet-0a}]\n  securityGroupSelectorTerms: [{id: sg-0a}]\n  \
                 userData: |\n    #!/bin/bash\n    export JOIN_KEY={n}\n  amiFamily: AL2\n";
    stays_hidden(&[("a.yaml", class)], "alias: al2@latest");
}

#[test]
fn in_instance_managers_defaults() {
    let objects = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: instance-manager, namespace: instance-manager}\ndata:\n  \
        boundaries: |\n    restricted: [spec.eks.configuration.userData]\n  defaults: |\n    \
        spec: {eks: {configuration: {imagee: a, userData: [{name: join, stage: PreBootstrap, data: 'agent --licence {n}'}]}}}\n---\n\
        apiVersion: instancemgr.keikoproj.io/v1alpha1\nkind: InstanceGroup\nmetadata: {name: a, namespace: team}\nspec:\n  \
        provisioner: eks\n  eks: {minSize: 1, maxSize: 2, configuration: {clusterName: demo, instanceType: m5.large, \
        image: ami-0123456789abcdef0, keyPairName: k, subnets: [subnet-1], securityGroups: [sg-1]}}\n";
    stays_hidden(&[("a.yaml", objects)], "agent <concealed");
}

#[test]
fn in_what_flux_takes_from_a_secret() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: site}\nstringData:\n  WORD: {n}\n";
    let nodes = |value: &str| {
        example::manifest(&format!(
            "# NodePool spec.template.spec\nrequirements: [{{key: kubernetes.io/arch, operator: In, values: [{value}]}}]\n\
             # EC2NodeClass spec\nrole: {value}"
        ))
    };
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let kustomization = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: pools}}\n\
         spec: {{{source}, path: ./pools, postBuild: {{substituteFrom: [{{kind: Secret, name: site}}]}}}}\n---\n{secret}"
    );
    stays_hidden(&[("flux/sync.yaml", &kustomization), ("pools/a.yaml", &nodes("'${WORD}'"))], "spec.role: <concealed");
    let named = nodes("amd64").replacen("name: default", "name: pool-${WORD}", 1);
    stays_hidden(&[("flux/sync.yaml", &kustomization), ("pools/a.yaml", &named)], "delete NodePool/pool-<concealed>");

    let release = format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: pools}}\nspec:\n  \
         chart: {{spec: {{chart: chart, {source}}}}}\n  \
         valuesFrom: [{{kind: Secret, name: site, valuesKey: WORD, targetPath: word}}]\n---\n{secret}"
    );
    let chart = ("chart/Chart.yaml", "apiVersion: v2\nname: pools\nversion: 1.0.0\n");
    let template = nodes("{{ .Values.word }}");
    stays_hidden(
        &[("flux/sync.yaml", &release), chart, ("chart/templates/a.yaml", &template)],
        "spec.role: <concealed",
    );
}
