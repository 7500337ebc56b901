//! Taints, and the tolerations that let a pod past them.

use super::field::{Field, views};

views! {
    Taint {
        key: Field<'a, &'a str> = "key",
        value: Field<'a, &'a str> = "value",
        effect: Field<'a, &'a str> = "effect",
    }

    Toleration {
        key: Field<'a, &'a str> = "key",
        operator: Field<'a, &'a str> = "operator",
        value: Field<'a, &'a str> = "value",
        effect: Field<'a, &'a str> = "effect",
    }
}

impl Taint<'_> {
    pub const EFFECTS: [&'static str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

    /// Whether it is known to keep pods off, and not merely to discourage them.
    pub fn is_binding(self) -> bool {
        self.key().value().is_some() && matches!(self.effect().value(), Some("NoSchedule" | "NoExecute"))
    }

    /// `key=value:effect`, as `kubectl taint` takes it.
    pub fn describe(self) -> String {
        let [key, effect] = [self.key(), self.effect()].map(|part| part.value().unwrap_or("…"));
        match self.value().value() {
            None | Some("") => format!("{key}:{effect}"),
            Some(value) => format!("{key}={value}:{effect}"),
        }
    }
}

impl Toleration<'_> {
    /// What is unknown may tolerate anything.
    pub fn tolerates(self, taint: Taint<'_>) -> bool {
        let covers = |tolerated: Field<&str>, theirs: Field<&str>| {
            let tolerated = tolerated.value().unwrap_or_default();
            tolerated.is_empty() || theirs.is(tolerated)
        };
        let compares_values = matches!(self.operator().value(), None | Some("" | "Equal"));
        let value = self.value().value().unwrap_or_default();
        let fits_value = !compares_values || taint.value().setting().or("").is_none_or(|theirs| theirs == value);
        self.holds_unknown() || covers(self.effect(), taint.effect()) && covers(self.key(), taint.key()) && fits_value
    }
}
