//! Which of a release's values a template can get at.

use super::actions;
use crate::yaml::Node;

/// Whether what the template renders may depend on a value that is not known.
pub fn meets_unknown(template: &str, values: &Node) -> bool {
    let calls_others = ["include", "template ", "tpl"].iter().any(|word| template.contains(word));
    let names_unknown = |(at, word): (usize, &str)| {
        let path = actions::leading_path(&template[at + word.len()..]);
        let mut node = values;
        for key in path.split('.').filter(|key| !key.is_empty()) {
            let Some(child) = node.get(key) else { return node.is_open() };
            node = child;
        }
        node.holds_unknown()
    };
    values.holds_unknown() && (calls_others || template.match_indices("Values").any(names_unknown))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_template_that_names_an_unknown_value_or_a_map_around_it_meets_it() {
        let values = crate::yaml::tree("class:\n  name: a\n  image: ${IMAGE}\ntaints: []");
        let meets = |action: &str| super::meets_unknown(action, &values);
        assert!(!meets("{{ .Values.class.name }} {{ with .Values.taints }} {{ .Values.absent.key }}"));
        for action in [".Values.class.image", "toYaml .Values.class", "index $.Values \"class\"", "include \"a\" ."] {
            assert!(meets(action), "{action}");
        }
    }
}
