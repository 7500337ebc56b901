//! The `.tfvars` files of the repo: which root module each is for, and what they give it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Call;
use crate::base::paths::{file_name, parent, shared_depth};
use crate::load::eval::hcl::module::{self, Unparsed, code_in};
use crate::load::eval::hcl::terragrunt::FILE_NAME as TERRAGRUNT_FILE;
use crate::load::eval::hcl::{Context, Entries, Modules, Run, Value};
use crate::load::guess::{Form, names};
use crate::load::render::Repo;

/// A file that has to be named with `-var-file`.
struct Named {
    path: PathBuf,
    /// `None` if it does not parse.
    variables: Option<BTreeSet<String>>,
}

/// A root with files that must be named is applied once with each.
pub fn calls(roots: &[&Path], modules: &Modules, repo: &Repo) -> Vec<Call> {
    let mut named: BTreeMap<&Path, Vec<Named>> = roots.iter().map(|root| (*root, Vec::new())).collect();
    let folders =
        repo.files.roots.iter().map(PathBuf::as_path).filter(|_| !roots.is_empty()).chain(roots.iter().copied());
    let paths = folders.flat_map(|folder| repo.files.under(folder));
    for path in paths.filter(|path| Form::of(path) == Some(Form::Variables)).collect::<BTreeSet<_>>() {
        let variables = variables_in(&path, repo);
        for root in owners(&path, variables.as_ref(), roots, modules, repo) {
            named.entry(root).or_default().push(Named { path: path.clone(), variables: variables.clone() });
        }
    }
    named.into_iter().flat_map(|(root, named)| calls_of(root, &named, repo)).collect()
}

fn calls_of(root: &Path, named: &[Named], repo: &Repo) -> Vec<Call> {
    let sets_its_own = |file: &Named| {
        let mut others = named.iter().filter(|other| other.path != file.path).filter_map(|it| it.variables.as_ref());
        file.variables.as_ref().is_some_and(|variables| others.all(|other| other.is_disjoint(variables)))
    };
    let (layers, variants): (Vec<_>, Vec<_>) =
        named.iter().partition(|file| names::is_shared_layer(&file.path) && sets_its_own(file));
    let mut shared = automatic_in(root, repo);
    shared.extend(layers.iter().map(|layer| layer.path.clone()));
    let call = |variables: Option<PathBuf>| Call {
        root: root.to_owned(),
        variable_files: shared.iter().cloned().chain(variables.clone()).collect(),
        variables,
        inputs: None,
        reads: Vec::new(),
    };
    if variants.is_empty() { vec![call(None)] } else { variants.iter().map(|it| call(Some(it.path.clone()))).collect() }
}

/// The roots that a file must be named to: the module around it, or else the nearest that declare most of what it sets.
fn owners<'a>(
    path: &Path,
    variables: Option<&BTreeSet<String>>,
    roots: &[&'a Path],
    modules: &Modules,
    repo: &Repo,
) -> Vec<&'a Path> {
    let declared_by = |root: &Path| {
        let module = module::read_once(root, modules, repo.files);
        variables.into_iter().flatten().filter(|name| module.block(&["variable", name]).is_some()).count()
    };
    if repo.files.host().is_file(&path.with_file_name(TERRAGRUNT_FILE)) {
        return Vec::new();
    }
    let mut folders = path
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(&repo.files.request.cwd) || roots.contains(folder));
    if let Some(around) = folders.find(|folder| !code_in(folder, repo.files).is_empty()) {
        let is_automatic = around == parent(path) && is_automatic(path);
        let is_for_it = |root: &Path| root == around && !is_automatic && (variables.is_none() || declared_by(root) > 0);
        return roots.iter().copied().filter(|root| is_for_it(root)).collect();
    }
    let most = variables.map_or(0, BTreeSet::len) / 2;
    let mut owners: Vec<_> = roots.iter().copied().filter(|root| declared_by(root) > most).collect();
    let nearest = owners.iter().map(|root| shared_depth(root, path)).max();
    owners.retain(|root| Some(shared_depth(root, path)) == nearest);
    owners
}

fn variables_in(path: &Path, repo: &Repo) -> Option<BTreeSet<String>> {
    let id = repo.files.open(path)?;
    if is_json(path) {
        return Some(repo.trees(id).first()?.entries().map(|entry| entry.key.to_string()).collect());
    }
    Some(module::parse(id, repo.files).ok()?.attributes.into_iter().map(|attribute| attribute.name).collect())
}

fn is_json(path: &Path) -> bool {
    file_name(path).ends_with(".json")
}

/// Terraform reads these without being told to.
fn is_automatic(path: &Path) -> bool {
    let name = file_name(path).trim_end_matches(".json");
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

/// In the order in which Terraform reads them.
pub fn automatic_in(folder: &Path, repo: &Repo) -> Vec<PathBuf> {
    let mut paths = repo.files.under(folder);
    paths.retain(|path| parent(path) == folder && is_automatic(path));
    paths.sort_by_key(|path| !file_name(path).starts_with("terraform.tfvars"));
    paths
}

/// All that the module is given, as one object. `None` if the module has no file that parses.
pub fn given(call: &Call, run: &Run, broken: &mut Vec<Unparsed>, repo: &Repo) -> Option<Value> {
    let span = run.sources().whole(*run.module(run.root).files.first()?);
    let constants = Context::root(run, run.root, Entries::default().into_object(span));
    let mut given = Entries::default();
    // Terragrunt passes its inputs in the environment, so any file wins over them.
    if let Some(inputs) = &call.inputs {
        given.merge(inputs);
    }
    for (path, id) in call.variable_files.iter().filter_map(|path| Some((path, run.open(path)?))) {
        if is_json(path) {
            repo.trees(id).iter().for_each(|tree| given.merge(&Value::from_node(tree, &run.traces)));
            continue;
        }
        match module::parse(id, repo.files) {
            Ok(file) => {
                for variable in &file.attributes {
                    given.insert(&Value::string(&variable.name, variable.name_span), constants.attribute(variable));
                }
            }
            Err(unparsed) => {
                given.merge(&Value::unknown("variables", unparsed.span));
                broken.push(unparsed);
            }
        }
    }
    Some(given.into_object(span))
}
