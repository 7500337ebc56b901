//! `cargo bench --bench lint`: times `lint`, and the peers that it finds, on generated repos.
//!
//! `-- --quick` leaves out the runs at ten times the size, `-- --fleet` runs only the fleets and the rows on growth,
//! `-- --editor` only the language server, and `-- --keep DIR` writes the repos there and stops.
#![allow(clippy::disallowed_methods, reason = "it sets up files and runs the binary")]
#![allow(clippy::unwrap_used)]

mod editor;
mod fleet;
mod measure;
mod repos;
mod shapes;
#[path = "../../tests/suite/support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;

use measure::{Cost, command, measure};
use support::api_server::ApiServer;
use support::{BINARY, Folder};

/// The binary's allocator, for the run that only reads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Work = (&'static str, fn(usize) -> Folder, usize);

const WORK: [Work; 5] = [
    ("One pool and its class", repos::pools, 1),
    ("5,000 pools and classes in 2,500 files", repos::pools, 2_500),
    ("20,000 manifests, 1% relevant", repos::monorepo, 20_000),
    ("200 pools and 5,000 workloads", repos::workloads, 200),
    ("20,000 Deployments with node selectors, 1% pools", repos::selectors, 20_000),
];

/// What there is more of, how to make it, the smaller count, and the command.
type Growth = (&'static str, fn(usize) -> Folder, usize, &'static str);

const GROWTH: [Growth; 12] = [
    ("declared scopes", repos::scopes, 300, "lint"),
    ("groups with a conditional each", repos::groups, 500, "lint"),
    ("Argo CD Applications", shapes::applications, 300, "lint"),
    ("Flux Kustomizations", shapes::flux_kustomizations, 300, "lint"),
    ("helmfile releases", shapes::helmfile_releases, 300, "lint"),
    ("Terraform resources", shapes::terraform_resources, 300, "lint"),
    ("values of a Secret, and findings", shapes::secret_values, 400, "lint"),
    ("findings in one map", shapes::findings_in_one_map, 1_500, "lint"),
    ("old pools under `migrate`", shapes::old_pools, 200, "migrate"),
    ("workloads under `explain`", repos::selectors, 2_000, "explain"),
    ("nodes and pods of a dump", shapes::running_cluster, 500, "explain dump.json"),
    ("nodes and pods around one node", shapes::running_cluster, 500, "explain dump.json --name Node/node-7"),
];

fn is_on_path(program: &str) -> bool {
    std::env::split_paths(support::tools::search_path()).any(|folder| folder.join(program).is_file())
}

/// The bundled schemas as kubeconform takes them: each CRD's own, with nothing added.
fn peer_schemas() -> Folder {
    let folder = Folder::new(&[]);
    let crds = folder.run(&["schema", "crds", "aws", "1.14"]).success().stdout;
    for crd in crds.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok()) {
        let kind = crd["spec"]["names"]["kind"].as_str().unwrap().to_lowercase();
        folder.write(&format!("{kind}.json"), crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"].to_string());
    }
    folder
}

/// Reading alone: the pools' and workloads' documents are parsed, and no schema or rule is applied.
fn read_only(folder: &Path) {
    let request =
        kubectl_karp::internals::Request { cwd: folder.into(), paths: vec![".".into()], ..Default::default() };
    let sources = Default::default();
    let input = kubectl_karp::internals::load(&request, &[], &[], &sources).unwrap();
    // Like the binary, it does not free what it read.
    std::mem::forget((input, sources));
}

/// How the cost of a command grows with ten times the input.
fn growth((what, generate, size, verb): Growth) {
    let folders = [generate(size), generate(size * 10)];
    let args: Vec<_> = verb.split(' ').collect();
    let costs = measure(&mut folders.each_ref().map(|folder| (verb, command(folder, BINARY, &args))), 3);
    let (small, large) = (costs[0].cpu_milliseconds, costs[1].cpu_milliseconds);
    println!(
        "Ten times the {what}, from {size}\n  x{:.1} CPU: {small:.0} ms to {large:.0} ms, and {:.0} MB",
        large / small,
        costs[1].megabytes
    );
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let value_of = |flag| args.iter().skip_while(|arg| *arg != flag).nth(1);
    if value_of("--read").is_some() {
        return read_only(&std::env::current_dir().unwrap());
    }
    if let Some(target) = value_of("--keep") {
        let sized = WORK.into_iter().map(|(_, generate, size)| generate(size));
        let grown = GROWTH.into_iter().flat_map(|(_, generate, size, _)| [generate(size), generate(size * 10)]);
        for (index, folder) in sized.chain([12, 120].map(fleet::generate)).chain(grown).enumerate() {
            Command::new("cp")
                .arg("-R")
                .arg(folder.path())
                .arg(Path::new(target).join(index.to_string()))
                .status()
                .unwrap();
        }
        return;
    }
    let is_quick = args.contains(&"--quick".into());
    editor::compare(if is_quick { 1_000 } else { 10_000 });
    if args.contains(&"--editor".into()) {
        return;
    }
    for &clusters in if is_quick { &[12][..] } else { &[12, 120] } {
        fleet::compare_with_rendering(clusters);
    }
    if !args.contains(&"--fleet".into()) {
        compare_on_plain_files(is_quick);
    }
    // These come last. A child's peak memory starts from this process's, and making a large dump raises that.
    for row in GROWTH {
        growth(row);
    }
}

fn compare_on_plain_files(is_quick: bool) {
    let schemas = peer_schemas();
    let location = format!("{}/{{{{.ResourceKind}}}}.json", schemas.path().display());
    let row = |who: &str, cost: Cost, base: Cost| {
        let (time, memory) = (cost.milliseconds / base.milliseconds, cost.megabytes / base.megabytes);
        println!(
            "  {who:34} {:9.1} ms {:7.1} MB   x{time:.2} time, x{memory:.2} memory",
            cost.milliseconds, cost.megabytes
        );
    };
    for (index, (name, generate, size)) in WORK.into_iter().enumerate() {
        let (folder, larger) = (generate(size), (!is_quick).then(|| generate(size * 10)));
        folder.run(&["lint", "--quiet"]).success();
        let lint = |folder| command(folder, BINARY, &["lint", "."]);
        let mut commands = vec![("kubectl karp lint", lint(&folder))];
        commands.extend(larger.as_ref().map(|larger| ("the same, ten times the work", lint(larger))));
        if index == 0 {
            commands.push(("kubectl karp --version", command(&folder, BINARY, &["--version"])));
        }
        if index == 3 {
            commands.push(("reading alone", command(&folder, std::env::current_exe().unwrap(), &["--read", "."])));
        }
        if is_on_path("kubeconform") {
            let args = ["-ignore-missing-schemas", "-schema-location", &location, "."];
            commands.push(("kubeconform", command(&folder, "kubeconform", &args)));
        }
        let costs = measure(&mut commands, 9);
        println!("{name}");
        for ((who, _), cost) in commands.iter().zip(&costs) {
            row(who, *cost, costs[0]);
        }

        // The server would compete for the cores, so it runs only now.
        if index == 0 || index == 1 && !is_quick {
            let server = ApiServer::with_crds("aws", "1.14");
            let mut kubectl = command(&folder, "kubectl", &["apply", "--dry-run=server", "-f", "."]);
            kubectl.env("KUBECONFIG", server.kubeconfig()).env("KUBECACHEDIR", schemas.path());
            let who = "kubectl apply --dry-run=server";
            row(who, measure(&mut [(who, kubectl)], 3)[0], costs[0]);
        }
    }
}
