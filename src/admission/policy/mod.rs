//! ValidatingAdmissionPolicies, evaluated on our objects as the API server evaluates them.

mod compile;
mod evaluate;
mod expression;
mod judge;
mod library;
mod matching;
mod rewrite;
mod shape;
mod syntax;
mod typing;

use compile::Policy;
use judge::Judge;
pub use matching::may_match_ours;

use super::cel::on_deep_stack;
use crate::base::source::Sources;
use crate::base::suggest;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Rule, rules};
use crate::diagnostic::{Evidence, SkipKind};
use crate::k8s::object::{Kind, Object};

pub static FAMILY: &[&[&Rule]] = &[RULES];

/// A pool of weight 10, a policy on pools with these lines in its spec, and a binding with these.
macro_rules! guarded {
    (policy: $policy:literal, binding: $binding:literal) => {
        concat!(
            "# NodePool spec\nweight: 10\n---\n",
            "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\nmetadata: {name: light-pools}\n",
            "spec:\n  matchConstraints:\n    resourceRules:\n",
            "      - {apiGroups: [karpenter.sh], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [nodepools]}\n",
            $policy,
            "\n---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicyBinding\n",
            "metadata: {name: light-pools}\nspec:\n  validationActions: [Deny]\n",
            $binding,
            "\n"
        )
    };
}

rules! {
    /// An object breaks one of the cluster's ValidatingAdmissionPolicies.
    ///
    /// It is an error where the binding's action is `Deny`, and a warning where it is `Warn`. An expression that
    /// fails, such as by reading a field that is not set, counts as false unless `failurePolicy` is `Ignore`.
    DENIED = "policy/denied", Error, Apply,
    bad: guarded!(policy: "  validations: [{expression: object.spec.weight < 5, message: keep weights low}]", binding: "  policyName: light-pools"),
    good: guarded!(policy: "  validations: [{expression: object.spec.weight < 50, message: keep weights low}]", binding: "  policyName: light-pools");

    /// The API server refuses a ValidatingAdmissionPolicy or its binding, so it guards nothing.
    ///
    /// An expression does not compile, or a field or a value is misspelt. Only policies about Karpenter's and
    /// instance-manager's kinds are looked at.
    INVALID = "policy/invalid", Error, Apply,
    bad: guarded!(policy: "  validations: [{expression: self.spec.weight < 50}]", binding: "  policyName: light-pools"),
    good: guarded!(policy: "  validations: [{expression: object.spec.weight < 50}]", binding: "  policyName: light-pools");

    /// The ConfigMap that a binding takes its parameters from is not in the inputs.
    ///
    /// With `parameterNotFoundAction: Deny`, the API server then denies every object that the binding matches.
    /// It is an error where `paramRef` names no namespace for a kind that has none, such as a NodePool.
    MISSING_PARAMS = "policy/missing-params", Warning, Apply,
    bad: guarded!(policy: "  paramKind: {apiVersion: v1, kind: ConfigMap}\n  validations: [{expression: object.spec.weight < int(params.data.most)}]",
        binding: "  policyName: light-pools\n  paramRef: {name: weights, namespace: default, parameterNotFoundAction: Deny}"),
    good: guarded!(policy: "  paramKind: {apiVersion: v1, kind: ConfigMap}\n  validations: [{expression: object.spec.weight < int(params.data.most)}]",
        binding: "  policyName: light-pools\n  paramRef: {name: weights, namespace: default, parameterNotFoundAction: Deny}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: weights, namespace: default}\ndata: {most: '50'}");

    /// A policy's rule names a kind where it must name a resource.
    ///
    /// The API server takes the policy, and never applies it. A resource is in lower case and plural: `nodepools`.
    UNKNOWN_RESOURCE = "policy/unknown-resource", Warning, Runtime,
    bad: guarded!(policy: "      - {apiGroups: [karpenter.k8s.aws], apiVersions: [v1], operations: [CREATE], resources: [EC2NodeClass]}\n  validations: [{expression: has(object.spec)}]",
        binding: "  policyName: light-pools"),
    good: guarded!(policy: "      - {apiGroups: [karpenter.k8s.aws], apiVersions: [v1], operations: [CREATE], resources: [ec2nodeclasses]}\n  validations: [{expression: has(object.spec)}]",
        binding: "  policyName: light-pools");

    /// A binding's `policyName` is a near miss of a policy's name.
    ///
    /// The API server takes the binding, and enforces nothing.
    UNKNOWN_POLICY = "policy/unknown-policy", Warning, Runtime,
    bad: guarded!(policy: "  validations: [{expression: object.spec.weight < 50}]", binding: "  policyName: light-pool"),
    good: guarded!(policy: "  validations: [{expression: object.spec.weight < 50}]", binding: "  policyName: light-pools");
}

#[derive(Clone, Copy)]
pub enum Request<'a> {
    Create(&'a Object),
    Update { old: &'a Object, new: &'a Object },
    Delete(&'a Object),
}

impl<'a> Request<'a> {
    fn operation(self) -> &'static str {
        match self {
            Self::Create(_) => "CREATE",
            Self::Update { .. } => "UPDATE",
            Self::Delete(_) => "DELETE",
        }
    }

    fn subject(self) -> &'a Object {
        let (Self::Create(subject) | Self::Update { new: subject, .. } | Self::Delete(subject)) = self;
        subject
    }

    fn object(self) -> Option<&'a Object> {
        (!matches!(self, Self::Delete(_))).then(|| self.subject())
    }

    fn old_object(self) -> Option<&'a Object> {
        match self {
            Self::Create(_) => None,
            Self::Update { old, .. } | Self::Delete(old) => Some(old),
        }
    }
}

/// Where one cluster's policies, bindings and parameters are found.
#[derive(Clone, Copy)]
pub struct Policies<'a> {
    /// From the config or the cluster itself. These are sure to hold.
    pub given: &'a [Object],
    pub objects: &'a [Object],
    pub parameters: &'a [Object],
}

impl<'a> Policies<'a> {
    fn all(self) -> impl Iterator<Item = &'a Object> {
        self.given.iter().chain(self.parameters).chain(self.objects)
    }

    fn is_given(self, object: &Object) -> bool {
        self.given.as_ptr_range().contains(&std::ptr::from_ref(object))
    }

    /// Of two with one name, the first.
    fn of_kind(self, kind: Kind) -> Vec<&'a Object> {
        let mut found: Vec<_> = self.all().filter(|object| object.kind == kind && !object.partial).collect();
        found.sort_by_key(|object| &object.id.name);
        found.dedup_by_key(|object| &object.id.name);
        found
    }

    pub fn check(self, requests: &[Request], sources: &Sources) -> Findings {
        let policies: Vec<_> =
            self.of_kind(Kind::AdmissionPolicy).into_iter().filter(|policy| may_match_ours(policy)).collect();
        let Some(first) = policies.first() else { return Findings::default() };
        on_deep_stack(|| self.enforce(&policies, requests, sources)).unwrap_or_else(|| {
            let skip =
                SkipKind::Unsupported.at(sources, first.name_span(), "the admission policies could not be evaluated");
            Findings { findings: Vec::new(), skips: vec![skip] }
        })
    }

    fn enforce(self, policies: &[&Object], requests: &[Request], sources: &Sources) -> Findings {
        let (mut out, library, bindings) =
            (Findings::default(), library::library(), self.of_kind(Kind::AdmissionPolicyBinding));
        for object in policies {
            out.add_all(object, shape::misspelt_resources(object));
            let policy = match Policy::compile(object) {
                Ok(policy) => policy,
                Err(faults) => {
                    out.add_all(object, faults);
                    continue;
                }
            };
            let is_its_own = |binding: &&&Object| {
                let name =
                    binding.root.at("spec.policyName").and_then(|name| Some(name.to_json().as_str()?.to_owned()));
                name.is_some_and(|name| name == object.id.name)
            };
            if self.is_given(object) && !bindings.iter().any(|binding| is_its_own(&binding)) {
                let reason = format!("{object} is not applied, since no binding names it");
                out.skip(SkipKind::Unsupported.at(sources, object.name_span(), reason));
            }
            for &binding in bindings.iter().filter(is_its_own) {
                let refusals = shape::refusals(binding);
                if !refusals.is_empty() {
                    out.add_all(binding, refusals);
                    continue;
                }
                let evidence = if self.is_given(binding) { Evidence::Object } else { Evidence::SameCluster };
                let judge = Judge { policies: self, policy: &policy, binding, library: &library, sources, evidence };
                for &request in requests {
                    judge.judge(request, &mut out);
                }
            }
        }
        for binding in bindings {
            out.add_all(binding, self.misspelt_policy(binding, policies));
        }
        out
    }

    fn misspelt_policy(self, binding: &Object, policies: &[&Object]) -> Option<Finding> {
        let name = binding.root.str_at("spec.policyName")?;
        if self.all().any(|object| object.kind == Kind::AdmissionPolicy && object.id.name == name.value) {
            return None;
        }
        let meant = suggest::nearest(name.value, policies.iter().filter_map(|policy| policy.name()))?;
        let message = format!("{binding} enforces nothing: there is no policy `{}`", name.value);
        Some(UNKNOWN_POLICY.at(name.span, message).suggest(Some(meant)).rests_on(Evidence::WholeCluster))
    }
}
