//! Whether a pod is meant for Karpenter's nodes, and the misspellings in its selector that hide that.

use super::pod::{HOSTNAME, Term};
use super::{POOL_KEYS, Pod, Scheduler};
use crate::base::source::Spanned;
use crate::base::suggest;
use crate::facts::provider::eks_auto::{BUILT_IN_POOLS, COMPUTE_TYPE};
use crate::facts::provider::{self, is_well_known, known_keys};
use crate::k8s::names;
use crate::k8s::provider::Provider;
use crate::k8s::requirement::{Operator, Requirement};
use crate::simulate::launch::ProviderCatalog;
use crate::simulate::launch::values::{self, Hint, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Targeting {
    /// It may be content with nodes that no pool here launches.
    Unclear,
    /// It asks for another value of a key that a pool defines, as a managed node group might carry.
    Perhaps,
    /// It asks for a label that only Karpenter's nodes have, or that a pool defines.
    Karpenter,
    /// It can run nowhere but on pools that are in the inputs.
    ThesePools,
}

/// A part of a selector that is close to what was surely meant.
pub enum Misspelling<'a> {
    Key {
        written: Spanned<&'a str>,
        meant: &'a str,
    },
    Value {
        key: &'a str,
        written: Spanned<&'a str>,
        hint: Option<Hint>,
    },
    /// No pool here has the name.
    Pool {
        written: Spanned<&'a str>,
        meant: Option<&'a str>,
    },
}

/// `team-1` and `team-2` are two names, not one misspelt.
fn misspelling<'a>(written: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let digits = |name: &'_ str| name.bytes().filter(u8::is_ascii_digit).collect::<Vec<_>>();
    let stem =
        |name: &'_ str| name.rsplit_once('-').filter(|(_, last)| last.len() == 1).map(|(stem, _)| stem.to_owned());
    let most = if written.len() <= 3 { 0 } else { 1 + usize::from(written.len() > 11) };
    let near = candidates.filter(|name| name.len().abs_diff(written.len()) <= most && digits(name) == digits(written));
    let mut near: Vec<_> = near.filter(|name| stem(name).is_none() || stem(name) != stem(written)).collect();
    near.sort_unstable();
    suggest::within(written, near, most)
}

fn is_karpenters(key: &str) -> bool {
    let domain = names::domain(key);
    (domain.starts_with("karpenter.") || domain == "eks.amazonaws.com")
        && (POOL_KEYS.contains(&key)
            || matches!(key, "karpenter.sh/registered" | "karpenter.sh/initialized")
            || Provider::BUNDLED.into_iter().any(|provider| {
                provider::of(provider).class_label() == Some(key) || known_keys(provider).any(|known| known.key == key)
            }))
}

impl<'a> Scheduler<'a> {
    fn is_well_known(&self, key: &str) -> bool {
        key.contains('/') && self.targets.iter().any(|target| is_well_known(*target, key))
    }

    pub fn has_auto_mode(&self) -> bool {
        self.targets.iter().any(|target| target.provider == Provider::EksAuto)
    }

    /// Whether some pool gives its nodes this label.
    pub fn defines(&self, key: &str) -> bool {
        self.labels.contains_key(key)
    }

    fn lists(&self, key: &str, value: &str) -> bool {
        self.labels.get(key).is_some_and(|values| values.contains_key(value))
    }

    /// A pod that has a term which other nodes may fit is not meant for these pools.
    pub fn targeting(&self, pod: &Pod<'a>) -> Targeting {
        let of_term = |term: &Term<'a>| {
            let is_for_other_nodes = |(asked, allowed): (&Requirement, &crate::k8s::requirement::ValueSet)| {
                asked.key == HOSTNAME && !allowed.allows_absent()
                    || POOL_KEYS.contains(&asked.key)
                        && self.has_auto_mode()
                        && asked.operator == Some(Operator::In)
                        && BUILT_IN_POOLS.iter().any(|name| allowed.contains(name) && !self.lists(asked.key, name))
            };
            if term.needs().any(is_for_other_nodes) {
                return Targeting::Unclear;
            }
            let least = if self.cluster.settings.karpenter_only { Targeting::ThesePools } else { Targeting::Unclear };
            term.requirements.iter().map(|asked| self.targeting_of(asked)).fold(least, Targeting::max)
        };
        pod.terms.iter().map(of_term).min().unwrap_or(Targeting::Unclear)
    }

    /// Whether any of its terms, though perhaps not all, asks for Karpenter's nodes.
    pub fn has_term_for_pools(&self, pod: &Pod<'a>) -> bool {
        pod.requirements().any(|asked| self.targeting_of(asked) >= Targeting::Karpenter)
    }

    /// The requirement that keeps the pod on nodes with a label that only Karpenter sets, if each term has one.
    pub fn confinement<'p>(&self, pod: &'p Pod<'a>) -> Option<&'p Requirement<'a>> {
        let confines = |asked: &&Requirement| {
            asked.key.starts_with("karpenter.")
                && is_karpenters(asked.key)
                && matches!(asked.operator, Some(Operator::In | Operator::Exists))
        };
        let of_terms: Option<Vec<_>> = pod.terms.iter().map(|term| term.requirements.iter().find(confines)).collect();
        of_terms?.first().copied()
    }

    fn targeting_of(&self, asked: &Requirement<'a>) -> Targeting {
        let (key, mut values) = (asked.key, asked.values.iter().map(|value| value.value));
        let is_in = asked.operator == Some(Operator::In);
        if matches!(asked.operator, None | Some(Operator::NotIn | Operator::DoesNotExist)) {
            Targeting::Unclear
        } else if POOL_KEYS.contains(&key) && is_in && !asked.open && values.clone().all(|name| self.lists(key, name)) {
            Targeting::ThesePools
        } else if key == COMPUTE_TYPE {
            // Fargate and hybrid nodes have this label too, and Auto Mode has pools of its own.
            Targeting::Unclear
        } else if is_karpenters(key) {
            Targeting::Karpenter
        } else if self.is_well_known(key) || !self.labels.contains_key(key) {
            Targeting::Unclear
        } else if !is_in || values.any(|value| self.lists(key, value)) {
            Targeting::Karpenter
        } else if asked.open || POOL_KEYS.contains(&key) {
            Targeting::Unclear
        } else {
            Targeting::Perhaps
        }
    }

    /// The misspellings in a pod's selector and affinity. A key or value of Kubernetes' own counts only in a pod that is meant for them.
    pub fn misspellings(&self, pod: &Pod<'a>, targeting: Targeting) -> Vec<Misspelling<'a>> {
        let mut seen = Vec::new();
        let mut misspellings = Vec::new();
        for asked in pod
            .requirements()
            .filter(|asked| !self.cluster.settings.known_labels.iter().any(|known| known == asked.key))
        {
            if seen.contains(&asked.span) {
                continue;
            }
            seen.push(asked.span);
            let is_in = asked.operator == Some(Operator::In);
            let mut unlisted = asked.values.iter().filter(|value| !self.lists(asked.key, value.value));
            let listed = || self.labels.get(asked.key).into_iter().flat_map(|values| values.keys().copied());
            if POOL_KEYS.contains(&asked.key) && self.labels.contains_key(asked.key) {
                let is_built_in = |name: &str| self.has_auto_mode() && BUILT_IN_POOLS.contains(&name);
                let is_named_by_template =
                    || self.templates.iter().any(|template| template.pool.object.name().is_none());
                let is_sole = is_in && !asked.open && unlisted.clone().count() == asked.values.len();
                misspellings.extend(unlisted.filter(|name| !is_built_in(name.value)).find_map(|name| {
                    let meant = misspelling(name.value, listed());
                    (meant.is_some() || is_sole && targeting >= Targeting::Karpenter && !is_named_by_template())
                        .then_some(Misspelling::Pool { written: *name, meant })
                }));
            } else if self.is_well_known(asked.key) {
                let is_ours = targeting >= Targeting::Karpenter || is_karpenters(asked.key);
                if is_ours
                    && matches!(asked.operator, Some(Operator::In | Operator::NotIn))
                    && !asked.key.ends_with("compute-type")
                {
                    misspellings.extend(unlisted.find_map(|value| self.wrong_value(asked.key, *value)));
                }
            } else if self.labels.contains_key(asked.key) {
                let allows_any = || {
                    self.templates.iter().any(|template| {
                        template.label(asked.key).is_some_and(|label| label.allowed.members().is_none())
                    })
                };
                if is_in
                    && let Some((written, meant)) =
                        unlisted.find_map(|value| Some((*value, misspelling(value.value, listed())?)))
                    && !allows_any()
                {
                    misspellings.push(Misspelling::Value {
                        key: asked.key,
                        written,
                        hint: Some(Hint::Value(meant.to_owned())),
                    });
                }
            } else {
                misspellings.extend(
                    self.meant_key(asked, targeting)
                        .map(|meant| Misspelling::Key { written: asked.written_key, meant }),
                );
            }
        }
        misspellings
    }

    fn wrong_value(&self, key: &'a str, written: Spanned<&'a str>) -> Option<Misspelling<'a>> {
        let knowing = self.targets.iter().filter(|target| is_well_known(**target, key));
        let mut verdicts = knowing
            .map(|target| values::judge(*target, ProviderCatalog::of(self.cluster, *target), key, written.value));
        let Some(Verdict::Wrong(hint)) = verdicts.next() else { return None };
        verdicts.all(|verdict| verdict.is_impossible()).then_some(Misspelling::Value { key, written, hint })
    }

    /// For a key that no pool defines and no provider here knows.
    fn meant_key(&self, asked: &Requirement<'a>, targeting: Targeting) -> Option<&'a str> {
        let key = asked.key;
        if key == HOSTNAME
            || self.templates.iter().any(|template| template.pool.open)
            || self.cluster.supplied().knows_key(key)
        {
            return None;
        }
        if POOL_KEYS.contains(&key) {
            // Keeping off both kinds of pool is the usual way to guard against either.
            if targeting < Targeting::Karpenter {
                return None;
            }
            return POOL_KEYS.into_iter().find(|other| self.labels.contains_key(other));
        }
        let known = self
            .targets
            .iter()
            .flat_map(|target| known_keys(target.provider).filter(|known| known.releases.contains(target.release)));
        let known =
            known.map(|known| known.key).filter(|known| targeting >= Targeting::Karpenter || is_karpenters(known));
        let is_positive = !matches!(asked.operator, Some(Operator::NotIn | Operator::DoesNotExist));
        let is_meant_for_karpenter =
            is_positive && (is_karpenters(key) || key.starts_with("karpenter.")) && !key.ends_with("compute-type");
        let has_other_provider = self
            .targets
            .iter()
            .any(|target| matches!(target.provider, Provider::Other | Provider::Kwok) || target.ahead);
        // `eks.amazonaws.com/capacityType` is a real label of managed node groups.
        if !is_karpenters(key)
            && key != "eks.amazonaws.com/capacityType"
            && let Some(near) = suggest::within(key, known.clone(), 2)
        {
            return Some(near);
        }
        if is_meant_for_karpenter
            && !has_other_provider
            && let Some(same_name) =
                known.clone().find(|known| names::short(known) == names::short(key) && is_karpenters(known))
        {
            return Some(same_name);
        }
        let has_its_value = |defined: &&str| asked.values.iter().any(|value| self.lists(defined, value.value));
        misspelling(key, self.labels.keys().copied().filter(has_its_value))
    }
}
