//! What a pod says about its neighbours, in the order in which Karpenter gives up what is only preferred.

use std::cmp::Reverse;

use crate::model::workload::{PodAffinityTerm, PodSpec, Spread, WeightedPodAffinityTerm};
use crate::model::{LabelSelector, List};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    Spread { max_skew: u32, min_domains: u32, honors_taints: bool },
    Near,
    Apart,
}

pub(super) struct Wish<'a> {
    pub rule: Rule,
    pub key: &'a str,
    pub selector: LabelSelector<'a>,
    /// The term may name other namespaces than the pod's.
    pub term: Option<PodAffinityTerm<'a>>,
    pub is_required: bool,
}

/// Those that are preferred come first: affinity, anti-affinity, and then spreads.
pub(super) fn of(pod: PodSpec<'_>) -> Vec<Wish<'_>> {
    let affinity = pod.affinity();
    let mut wishes = Vec::new();
    wishes.extend(heaviest_first(affinity.preferred_affinity()).filter_map(|term| of_term(term, Rule::Near, false)));
    wishes.extend(
        heaviest_first(affinity.preferred_anti_affinity()).filter_map(|term| of_term(term, Rule::Apart, false)),
    );
    // Karpenter puts the last spread in the place of the one that it gives up.
    let mut spreads: Vec<_> = pod.spreads().iter().collect();
    while let Some(position) = spreads.iter().position(|spread| !spread.is_binding()) {
        wishes.extend(of_spread(spreads.swap_remove(position)));
    }
    wishes.extend(spreads.into_iter().filter_map(of_spread));
    wishes.extend(affinity.pod_affinity().iter().filter_map(|term| of_term(term, Rule::Near, true)));
    wishes.extend(affinity.pod_anti_affinity().iter().filter_map(|term| of_term(term, Rule::Apart, true)));
    wishes
}

fn heaviest_first<'a>(terms: List<'a, WeightedPodAffinityTerm<'a>>) -> impl Iterator<Item = PodAffinityTerm<'a>> {
    let mut terms: Vec<_> = terms.iter().collect();
    terms.sort_by_key(|term| Reverse(term.weight().value()));
    terms.into_iter().map(|weighted| weighted.term())
}

fn of_term(term: PodAffinityTerm<'_>, rule: Rule, is_required: bool) -> Option<Wish<'_>> {
    Some(Wish { rule, key: term.topology_key().value()?, selector: term.selector(), term: Some(term), is_required })
}

fn of_spread(spread: Spread<'_>) -> Option<Wish<'_>> {
    let count = |value: Option<i64>| value.and_then(|value| u32::try_from(value).ok()).unwrap_or(1).max(1);
    let rule = Rule::Spread {
        max_skew: count(spread.max_skew().value()),
        min_domains: count(spread.min_domains().value()),
        honors_taints: spread.node_taints_policy().is("Honor"),
    };
    let (key, is_required) = (spread.topology_key().value()?, spread.is_binding());
    Some(Wish { rule, key, selector: spread.selector(), term: None, is_required })
}
