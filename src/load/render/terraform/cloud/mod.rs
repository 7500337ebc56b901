//! The cloud resources that the repo's root modules define: plain resources, and the well-known modules.

mod account_role;
mod aws_auth;
mod azure;
pub mod commands;
mod controller_policy;
mod declared;
mod eks_compute;
mod eks_module;
mod karpenter_module;
mod network;
mod resources;
mod switch;

use std::path::PathBuf;

use declared::{Declared, field};
use karpenter_module::KarpenterModule;
use rayon::prelude::*;
use resources::Defaults;

use super::survey::Survey;
use super::{Call, variables};
use crate::base::paths::parent;
use crate::base::source::Span;
use crate::facts::provider::aws::modules::{self, BLUEPRINTS_CHART, KnownModule, ModuleVersion};
use crate::load::eval::hcl::module::Block;
use crate::load::eval::hcl::terragrunt::{Config, FILE_NAME};
use crate::load::eval::hcl::{Context, Modules, Run, Value};
use crate::load::guess::{cloud, names, sniff};
use crate::load::render::Repo;
use crate::model::cloud::{Name, Stack};

/// What one root module defines with one set of variables.
pub struct Defined {
    pub root: PathBuf,
    /// The `.tfvars` file or the `terragrunt.hcl` that it is applied with.
    pub variables: Option<PathBuf>,
    pub certain: Stack,
    /// The resources of which it is not known whether they have an instance.
    pub doubtful: Stack,
    /// Its variables turn off something of Karpenter's.
    has_karpenter_off: bool,
    /// Each module is read as if its main switch for Karpenter were on.
    is_switched_on: bool,
}

pub fn define_all(repo: &Repo) -> Vec<Defined> {
    let (survey, modules) = (Survey::of(repo, sniff::defines_cloud), Modules::default());
    let (calls, _) = super::calls(&survey, &modules, repo);
    let mut all: Vec<_> = calls.into_par_iter().map(|call| define(call, &modules, repo)).collect();
    let units: Vec<_> = repo.files.kept.keys().filter(|path| path.ends_with(FILE_NAME)).collect();
    all.par_extend(units.into_par_iter().filter_map(|path| define_remote_unit(path, &modules, repo)));
    all
}

/// An attribute of a resource or a data source, or an output of a well-known module.
pub fn attribute(block: &Block, name: &str, context: &Context) -> Option<Value> {
    let it = Declared::of_block(block, context);
    if block.kind != "module" {
        let is_lookup = block.kind == "data" && block.label(0) != "aws_iam_policy_document";
        return resources::attribute(block.label(0), name, &it).filter(|_| !is_lookup || it.get("name").is_some());
    }
    match known_module(block)? {
        (KnownModule::Eks, _) if name == eks_compute::MANAGED_GROUPS => eks_compute::output(&it),
        (KnownModule::Eks, _) => eks_module::output(name, &it).as_ref().map(declared::value),
        (KnownModule::Vpc, _) => network::subnet_ids(name, &it),
        (KnownModule::AccountRole, _) => account_role::output(name, &it),
        (module, version) => KarpenterModule { it: &it, module, version }.output(name),
    }
}

fn known_module(block: &Block) -> Option<(KnownModule, ModuleVersion)> {
    let source = block.literal("source")?;
    Some((KnownModule::of(source)?, version_of_call(source, block)))
}

/// A call that pins no version was written for one that has its arguments.
fn version_of_call(source: &str, block: &Block) -> ModuleVersion {
    let has = |argument| block.attribute(argument).is_some();
    let is_karpenter = KnownModule::of(source) == Some(KnownModule::Karpenter);
    let newest = if is_karpenter && ["enable_irsa", "enable_pod_identity", "enable_v1_permissions"].into_iter().any(has)
    {
        ModuleVersion(20, u16::MAX, u16::MAX)
    } else if is_karpenter && has("irsa_oidc_provider_arn") {
        ModuleVersion(19, u16::MAX, u16::MAX)
    } else {
        ModuleVersion::NEWEST
    };
    Some(version_of(source, block.literal("version")))
        .filter(|pinned| *pinned != ModuleVersion::NEWEST)
        .unwrap_or(newest)
}

fn version_of(source: &str, constraint: Option<&str>) -> ModuleVersion {
    let in_source = ["ref=", "version="].iter().find_map(|key| source.split_once(key)?.1.split('&').next());
    constraint.or(in_source).and_then(ModuleVersion::allowed_by).unwrap_or(ModuleVersion::NEWEST)
}

/// The arguments of the `helm_release` through which the blueprints' add-ons install Karpenter, if this block is that
/// module and does so.
pub fn karpenter_release(block: &Block, context: &Context) -> Option<Value> {
    let (module, version) = known_module(block).filter(|(module, _)| *module == KnownModule::BlueprintsAddons)?;
    let it = Declared::of_block(block, context);
    if it.flag("enable_karpenter", false) != Some(true) || it.flag("create_kubernetes_resources", true) != Some(true) {
        return None;
    }
    let (addons, span) = (KarpenterModule { it: &it, module, version }, it.span);
    let settings = it.get("karpenter").unwrap_or_else(|| Value::object::<&str>([], span));
    let or = |key: &str, default: &str| field(&settings, key).unwrap_or_else(|| Value::string(default, span));
    let chart_version =
        field(&settings, "chart_version").or((version >= BLUEPRINTS_CHART.0).then(|| or("", BLUEPRINTS_CHART.1)));
    let given = [
        ("settings.clusterName", it.get("cluster_name")),
        ("settings.clusterEndpoint", it.get("cluster_endpoint")),
        ("settings.interruptionQueue", addons.queue().as_ref().map(declared::value)),
        ("serviceAccount.name", Some(or("service_account_name", "karpenter"))),
        (
            r"serviceAccount.annotations.eks\.amazonaws\.com/role-arn",
            Some(declared::value(&addons.controller_role_arn())),
        ),
    ];
    let assignment = |(name, value): (&str, Option<Value>)| {
        Some(Value::object([("name", Value::string(name, span)), ("value", value?)], span))
    };
    let set = given
        .into_iter()
        .filter_map(assignment)
        .chain(field(&settings, "set").as_ref().map(declared::members).unwrap_or_default());
    let fixed = [
        ("name", or("name", "karpenter")),
        ("namespace", or("namespace", "karpenter")),
        ("chart", or("chart", "karpenter")),
        ("repository", or("repository", "oci://public.ecr.aws/karpenter")),
        ("set", Value::tuple(set, span)),
    ];
    let optional = [
        ("version", chart_version),
        ("values", field(&settings, "values")),
        ("set_sensitive", field(&settings, "set_sensitive")),
    ];
    Some(Value::object(
        fixed.into_iter().chain(optional.into_iter().filter_map(|(key, value)| Some((key, value?)))),
        span,
    ))
}

impl Defined {
    fn new(root: PathBuf, variables: Option<PathBuf>, repo: &Repo) -> Self {
        let stack = Stack { origin: repo.files.name(variables.as_ref().unwrap_or(&root)), ..Stack::default() };
        Self {
            root,
            variables,
            certain: stack.clone(),
            doubtful: stack,
            has_karpenter_off: false,
            is_switched_on: false,
        }
    }

    fn finish(mut self) -> Self {
        let is_all_off = self.has_karpenter_off && !self.certain.has_controller_role();
        let stack = &mut self.certain;
        let subnets = || stack.subnets.iter().chain(&self.doubtful.subnets);
        // A network of its own says in its tags which cluster it is for.
        let keys = subnets().flat_map(|subnet| &subnet.tags.entries);
        let served: Vec<_> = keys
            .filter_map(|(key, value)| Some(Name::new(key.strip_prefix("kubernetes.io/cluster/")?, value.span)))
            .collect();
        stack.subnet_ids = subnets().map(|subnet| Name { span: subnet.span, ..subnet.id.clone() }).collect();
        stack.serves.extend(served);
        // With all of Karpenter off, the tags and entries that go with it are not what the repo shows either.
        stack.is_partial |= is_all_off;
        // The switch may also turn on tags and entries in other modules, by a variable of theirs.
        stack.is_open |= stack.is_partial || self.is_switched_on;
        self
    }

    fn add_module(&mut self, top: &Context, defaults: &Defaults, is_doubtful: bool) {
        let switched = self.is_switched_on.then(|| switch::turn_on(top)).flatten();
        let top = switched.as_ref().unwrap_or(top);
        let (module, run) = (top.module(), top.run);
        let defaults = &provider_defaults(top).unwrap_or_else(|| defaults.clone());
        self.certain.is_partial |= !module.broken.is_empty();
        let reads_aws_auth = aws_auth::add_module(top, &mut self.certain);
        for code in module.files.iter().map(|id| commands::without_comments(run.files.text(*id))) {
            self.certain.routes_events |= cloud::may_route_events(&code);
            self.certain.may_map_roles |= !reads_aws_auth && cloud::may_map_roles(&code);
            self.certain.may_provide_cni |= cloud::may_provide_cni(&code);
            self.certain.may_give_pods_groups |= network::may_give_pods_groups(&code);
            self.certain.may_route_privately |= cloud::may_route_privately(&code);
        }
        for block in module.blocks("resource").chain(module.blocks("module")) {
            let (text, is_resource) = (run.sources().text(block.span), block.kind == "resource");
            if is_resource && (text.contains("provisioner") || block.label(0).contains("cloudformation")) {
                let code = commands::without_comments(text);
                self.certain.is_partial |= cloud::may_make_stack(&code);
                commands::add(&code, block.name_span, &mut self.doubtful);
            }
            if is_resource && !cloud::is_cloud_resource(block.label(0)) {
                continue;
            }
            let instances = top.instances(block);
            // Pools are checked as if Karpenter were on, so what is turned off for it may be there too.
            if instances.is_empty() && names::is_for_karpenter(text) {
                self.has_karpenter_off = true;
                if is_resource {
                    self.add_block(block, &Declared::of_block(block, top), defaults, true);
                } else {
                    self.certain.is_partial = true;
                }
            }
            for instance in &instances {
                let is_doubtful = is_doubtful || instance.is_doubtful();
                match instance.call(block).filter(|_| block.kind == "module") {
                    Some(called) => drop(run.nested(|| self.add_module(&called, defaults, is_doubtful))),
                    None => self.add_block(block, &Declared::of_block(block, instance), defaults, is_doubtful),
                }
            }
        }
    }

    fn add_block(&mut self, block: &Block, it: &Declared, defaults: &Defaults, is_doubtful: bool) {
        // Another provider block may be for another region.
        let other = Defaults { region: None, ..defaults.clone() };
        let defaults =
            if block.attribute("provider").or(block.attribute("providers")).is_some() { &other } else { defaults };
        if block.kind == "module" {
            let source = block.literal("source").unwrap_or_default();
            return self.add_remote(source, version_of_call(source, block), it, defaults, is_doubtful);
        }
        let stack = if is_doubtful { &mut self.doubtful } else { &mut self.certain };
        let has_lifecycle = block.blocks.iter().any(|nested| nested.attribute("ignore_changes").is_some());
        resources::add(block.label(0), it, defaults, stack);
        network::add(block.label(0), it, has_lifecycle, defaults, stack);
        azure::add(block.label(0), it, stack);
    }

    fn add_remote(
        &mut self,
        source: &str,
        version: ModuleVersion,
        it: &Declared,
        defaults: &Defaults,
        is_doubtful: bool,
    ) {
        let Some(module) = KnownModule::of(source) else {
            self.certain.is_open |= modules::may_make_anything(source) && names::may_be_for_cluster(source);
            gather_strings(&it.all(), &mut self.certain);
            return;
        };
        let is_made = match module {
            KnownModule::BlueprintsAddons => it.flag("enable_karpenter", false),
            KnownModule::Vpc => it.flag("create_vpc", true),
            KnownModule::AccountRole => it.first(&["create_role", "create"]).map_or(Some(true), |flag| flag.to_bool()),
            KnownModule::Eks | KnownModule::Karpenter => it.flag("create", true),
        };
        if module == KnownModule::BlueprintsAddons {
            let addons = it.get("eks_addons").and_then(|addons| addons.turns().ok()).unwrap_or_default();
            self.certain.addons.extend(addons.iter().map(|addon| declared::name(&addon.key)));
        }
        let stack = if is_doubtful || is_made.is_none() { &mut self.doubtful } else { &mut self.certain };
        match module {
            _ if is_made == Some(false) => self.has_karpenter_off |= module == KnownModule::Karpenter,
            KnownModule::AccountRole => account_role::add(it, version, stack),
            KnownModule::Eks => eks_module::add_cluster(it, version, defaults, stack),
            KnownModule::Vpc => network::add_module(it, version, defaults, stack),
            _ => KarpenterModule { it, module, version }.add(stack),
        }
    }
}

fn define(call: Call, modules: &Modules, repo: &Repo) -> Defined {
    let as_given = evaluate(&call, false, modules, repo);
    if !as_given.has_karpenter_off || as_given.certain.has_controller_role() {
        return as_given;
    }
    let switched_on = evaluate(&call, true, modules, repo);
    if switched_on.certain.has_controller_role() { switched_on } else { as_given }
}

fn evaluate(call: &Call, is_switched_on: bool, modules: &Modules, repo: &Repo) -> Defined {
    let run = Run::new(&call.root, modules, super::external, repo.files);
    let mut defined = Defined { is_switched_on, ..Defined::new(call.root.clone(), call.variables.clone(), repo) };
    if let Some(given) = variables::given(call, &run, &mut Vec::new(), repo) {
        defined.add_module(&Context::root(&run, &call.root, given), &Defaults::default(), false);
    }
    defined.certain.is_partial |= run.is_past_limit();
    defined.finish()
}

/// A Terragrunt unit whose module is not in the repo.
fn define_remote_unit(path: &std::path::Path, modules: &Modules, repo: &Repo) -> Option<Defined> {
    let run = Run::new(parent(path), modules, |_, _, _| None, repo.files);
    let config = Config::read(path, &run).filter(|config| config.module(&run).is_none())?;
    let (source, span): (&str, Span) = config.source.as_ref().map(|source| (source.written(), source.span))?;
    let mut defined = Defined::new(run.root.to_owned(), Some(path.to_owned()), repo);
    let it = Declared::of_object(&config.inputs, &repo.files.name(run.root), span);
    defined.add_remote(source, version_of(source, None), &it, &Defaults::default(), false);
    Some(defined.finish())
}

/// Those of the module's own default provider block for AWS, if it has one.
fn provider_defaults(top: &Context) -> Option<Defaults> {
    let block =
        top.module().blocks("provider").find(|block| block.label(0) == "aws" && block.attribute("alias").is_none())?;
    let it = Declared::of_block(block, top);
    let tags = it.members("default_tags").first().and_then(|block| field(block, "tags"));
    Some(Defaults {
        region: it.name("region"),
        tags: tags.as_ref().map(declared::tags).unwrap_or_default(),
        ignores_tags: it.get("ignore_tags").is_some(),
    })
}

fn gather_strings(value: &Value, stack: &mut Stack) {
    stack.mentions.extend(Some(value.written()).filter(|text| !text.is_empty()).map(Into::into));
    stack.mentions.extend(value.entries().into_iter().flat_map(|entries| entries.known.keys().cloned()));
    for member in value.members() {
        gather_strings(member, stack);
    }
}
