//! A pool against the class that it names.

use rustc_hash::FxHashMap;

use crate::base::source::Spanned;
use crate::base::{suggest, text};
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::provider;
use crate::k8s::object::{Kind, Object, PROVISIONING_KINDS};
use crate::k8s::provider::Release;
use crate::model::{ClassRef, Cluster, Pool};
use crate::yaml::placeholder;

rules! {
    /// A pool names a node class that is not among the inputs.
    ///
    /// The pool never turns ready. Where the inputs hold no class at all, the classes are taken to live elsewhere
    /// and this is a note. The `default` classes that a managed service creates need no manifest.
    MISSING_CLASS = "references/missing-class", Error, Runtime, nature: MissingClass,
    bad: "
        # NodePool spec.template.spec
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: defualt}",
    good: "
        # NodePool spec.template.spec
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}";

    /// A `nodeClassRef` has the wrong group or kind.
    ///
    /// Karpenter passes over a pool whose class is not of a kind that it manages, and reports nothing.
    /// Where the inputs hold no class this is a note, or a warning for one provider's kind in another's group.
    WRONG_KIND = "references/wrong-kind", Error, Runtime,
    bad: "
        # NodePool spec.template.spec
        nodeClassRef: {group: karpenter.sh, kind: EC2NodeClass, name: default}",
    good: "
        # NodePool spec.template.spec
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}";
}

/// The most classes that a misspelt name is compared with, so that many dangling pools stay cheap.
const MOST_CANDIDATES: usize = 200;

struct Classes<'a> {
    all: Vec<&'a Object>,
    by_name: FxHashMap<&'a str, Vec<&'a Object>>,
    any_templated: bool,
    live_elsewhere: bool,
}

pub fn check(cluster: &Cluster) -> Findings {
    let all: Vec<&Object> = cluster.classes.iter().map(|class| class.object).collect();
    let mut by_name = FxHashMap::<_, Vec<&Object>>::default();
    for class in &all {
        let named = by_name.entry(class.id.name.as_str()).or_default();
        if named.iter().all(|other| other.id.kind != class.id.kind) {
            named.push(class);
        }
    }
    let live_elsewhere = all.is_empty() && !cluster.is_live;
    let classes =
        Classes { live_elsewhere, any_templated: all.iter().any(|class| class.name().is_none()), all, by_name };
    Findings::of_each(&cluster.pools, |pool, out| {
        let Some(reference) = pool.class_ref else { return };
        let Some(name) = reference.name else { return out.add_all(pool.object, unmatchable(pool, &classes)) };
        let Some(mut finding) =
            wrong_kind(pool, reference, name.value, &classes).or_else(|| missing(pool, reference, name, &classes))
        else {
            return;
        };
        if classes.live_elsewhere {
            // A slip from a built-in name shows without any class.
            let is_slip = finding.evidence == Evidence::NearMiss || mixes_providers(reference);
            finding = finding.severity(if is_slip { Severity::Warning } else { Severity::Note });
        }
        out.add(pool.object, finding);
    })
}

/// Whether it names one provider's kind of class in the group of another.
fn mixes_providers(reference: ClassRef) -> bool {
    let Some((group, kind)) = reference.group.zip(reference.kind) else { return false };
    let classes = || PROVISIONING_KINDS.iter().filter(|known| known.2.is_class());
    classes().any(|known| known.0 == group.value)
        && classes().any(|known| known.1 == kind.value && known.2 != Kind::AutoNodeClass)
        && classes().all(|known| (known.0, known.1) != (group.value, kind.value))
}

/// The managed services make these themselves.
fn built_in_classes(reference: ClassRef) -> &'static [&'static str] {
    let kind = reference.group.zip(reference.kind).map(|(group, kind)| Kind::of(group.value, kind.value));
    kind.and_then(Kind::class_provider).map_or(&[], |owner| provider::of(owner).built_in_classes())
}

fn wrong_kind(pool: &Pool, reference: ClassRef, name: &str, classes: &Classes) -> Option<Finding> {
    // Older API versions find the class by its name alone.
    if pool.object.id.version() != "v1" {
        return None;
    }
    let (group, kind) = reference.group.zip(reference.kind)?;
    let named = classes.by_name.get(name).map_or(&[][..], Vec::as_slice);
    let is_it = |class: &&Object| (class.id.group(), class.id.kind.as_str()) == (group.value, kind.value);
    if named.iter().any(is_it) || built_in_classes(reference).contains(&name) {
        return None;
    }
    let known_kind = || {
        let mut kinds =
            PROVISIONING_KINDS.iter().filter(|known| known.2.is_class() && known.2 != Kind::AwsNodeTemplate);
        let by_kind = kinds.clone().find(|known| known.1 == kind.value && known.2 != Kind::AutoNodeClass);
        let meant = by_kind.or_else(|| kinds.find(|known| known.0 == group.value))?;
        ((meant.0, meant.1) != (group.value, kind.value)).then_some((meant.0, meant.1))
    };
    let class = named.first();
    let (right_group, right_kind) =
        class.map(|class| (class.id.group(), class.id.kind.as_str())).or_else(known_kind)?;
    let span = if group.value == right_group { kind.span } else { group.span };
    let message = format!(
        "{} refers to kind `{}` in group `{}`, but the class has kind `{right_kind}` in group `{right_group}`, so Karpenter ignores the pool",
        pool.object, kind.value, group.value
    );
    let mut finding = WRONG_KIND
        .at(span, message)
        .help(format!("write `group: {right_group}` and `kind: {right_kind}`"))
        .rests_on(Evidence::SameCluster);
    if let Some(class) = class {
        finding = finding.related(class.name_span(), format!("this has kind `{right_kind}`"));
    }
    // 1.0 still looks the class up by name.
    Some(if pool.object.target.release < Release::new(1, 1) { finding.severity(Severity::Warning) } else { finding })
}

/// A name with a placeholder in it, whose other parts no class's name has.
fn unmatchable(pool: &Pool, classes: &Classes) -> Option<Finding> {
    let name = pool.class_ref?.written_name?;
    let (mut pattern, mut from) = (String::new(), 0);
    for found in placeholder::find(name.value) {
        pattern.extend([&name.value[from..found.range.start], "*"]);
        from = found.range.end;
    }
    pattern += &name.value[from..];
    let names = || classes.all.iter().take(MOST_CANDIDATES).map(|class| class.id.name.as_str());
    let is_open = from == 0 || classes.all.is_empty() || classes.any_templated || classes.all.len() > MOST_CANDIDATES;
    if is_open || names().chain(["default"]).any(|name| text::matches_wildcards(&pattern, name)) {
        return None;
    }
    let message = format!("{} never launches a node: no class has a name of the form \"{pattern}\"", pool.object);
    let finding = MISSING_CLASS.at(name.span, message).label("no such class").severity(Severity::Warning);
    Some(
        finding
            .rests_on(Evidence::WholeCluster)
            .help(format!("add the class, or use {}", text::code_list(names(), "or"))),
    )
}

fn missing(pool: &Pool, reference: ClassRef, name: Spanned<&str>, classes: &Classes) -> Option<Finding> {
    if classes.by_name.contains_key(name.value) || built_in_classes(reference).contains(&name.value) {
        return None;
    }
    let names = || classes.all.iter().take(MOST_CANDIDATES).map(|class| class.id.name.as_str());
    let meant = suggest::nearest(name.value, names().chain(built_in_classes(reference).iter().copied()));
    if meant.is_none() && (classes.live_elsewhere || classes.any_templated) {
        let message = format!(
            "{} uses the class \"{}\", which was not found among the inputs and is not checked",
            pool.object, name.value
        );
        let finding = MISSING_CLASS.at(name.span, message).advice().rests_on(Evidence::WholeCluster);
        return Some(finding.help("lint the class with the pool, or add `--cluster`"));
    }
    let message = format!("{} never launches a node: there is no class named \"{}\"", pool.object, name.value);
    let evidence = if meant.is_some() { Evidence::NearMiss } else { Evidence::WholeCluster };
    // A class whose name is a placeholder may turn out to have this one.
    let severity = if classes.any_templated { Severity::Warning } else { Severity::Error };
    let finding = MISSING_CLASS.at(name.span, message).label("no such class").rests_on(evidence).severity(severity);
    let others = (!classes.all.is_empty()).then(|| format!(", or use {}", text::code_list(names(), "or")));
    Some(finding.help(format!("add the class{}", others.unwrap_or_default())).suggest(meant))
}
