//! A label selector in its structured form, which picks pods.

use super::field::{Strings, views};
use super::requirements::Requirements;
use crate::k8s::selector::{Label, selects};

views! {
    LabelSelector {
        match_labels: Strings<'a> = "matchLabels",
        expressions: Requirements<'a> = "matchExpressions",
    }
}

impl LabelSelector<'_> {
    /// An empty selector matches everything, and an absent one nothing. `None` where a placeholder decides.
    pub fn matches(self, labels: Strings<'_>) -> Option<bool> {
        self.node().map_or(Some(false), |selector| selects(selector, |key| Label::among(labels.node(), key)))
    }
}
