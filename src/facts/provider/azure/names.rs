//! What the name of a VM size says about it.

use crate::facts::provider::verdict::{digits, split_while};

/// The parts of an Azure size such as `Standard_NC24ads_A100_v4`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AzureSize<'a> {
    /// The family's letter and those of the subfamily: `NC`.
    letters: &'a str,
    number: u32,
    /// A size such as `E8-4s_v5` hides some of its cores.
    pub constrained: bool,
    features: &'a str,
    pub accelerator: Option<&'a str>,
    version: Option<u32>,
}

impl<'a> AzureSize<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let mut parts = name.strip_prefix("Standard_")?.split('_');
        let (letters, rest) = split_while(parts.next()?, |c| c.is_ascii_uppercase());
        let (number, rest) = digits(rest);
        let features = rest.strip_prefix('-').map_or(rest, |visible| digits(visible).1);
        if !(1..=3).contains(&letters.len()) || !features.chars().all(|c| c.is_ascii_lowercase()) {
            return None;
        }
        let (number, constrained) = (number.parse().ok()?, rest.starts_with('-'));
        let mut size = Self { letters, number, constrained, features, accelerator: None, version: None };
        for part in parts {
            let is_chip = part.starts_with(|c: char| c.is_ascii_uppercase())
                && part.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
                && part.contains(|c: char| c.is_ascii_digit());
            match part.strip_prefix('v').and_then(|version| version.parse().ok()) {
                Some(version) => size.version = Some(version),
                None if is_chip && size.version.is_none() && letters.starts_with('N') => size.accelerator = Some(part),
                None if matches!(part, "cc" | "xl" | "NDR" | "Promo") || part.parse::<u8>().is_ok() => {}
                None => return None,
            }
        }
        Some(size)
    }

    pub fn family(&self) -> &'a str {
        self.letters.get(..1).unwrap_or_default()
    }

    pub fn series(&self) -> String {
        let version = self.version.map(|version| format!("_v{version}")).unwrap_or_default();
        format!("{}{}{version}", self.letters, self.features)
    }

    pub fn version(&self) -> u32 {
        self.version.unwrap_or(1)
    }

    /// The oldest series number their sizes instead of counting their cores.
    pub fn vcpus(&self) -> Option<u32> {
        match (self.letters, self.version(), self.number) {
            ("D" | "DS", 1 | 2, rank @ 1..=5) => Some(1 << (rank - 1)),
            ("D" | "DS", 1 | 2, rank @ 11..=14) => Some(1 << (rank - 10)),
            ("D" | "DS", 1 | 2, 15) => Some(20),
            ("G" | "GS", 1, rank @ 1..=5) => Some(1 << rank),
            ("D" | "DS", 1 | 2, _) | ("A" | "G" | "GS", 1, _) => None,
            (_, _, cores) => Some(cores),
        }
    }

    /// For the series that have the same memory for each core. The largest sizes of some break that rule, and stay unknown.
    pub fn gibibytes(&self) -> Option<f64> {
        let (cores, has) = (self.vcpus()?, |feature| self.features.contains(feature));
        let (per_core, most_cores) = match (self.letters, self.version()) {
            ("A", 2) => (if has('m') { 8.0 } else { 2.0 }, 8),
            ("B", 1) if has('m') && cores > 1 => (4.0, 20),
            ("B", 1) if cores == 2 => (2.0, 2),
            ("B", 2) if has('t') => (0.5, 2),
            ("B", 2) | ("D", 3..) => (if has('l') { 2.0 } else { 4.0 }, 160),
            ("D" | "DS", 1 | 2) => (if self.number > 10 { 7.0 } else { 3.5 }, 20),
            ("E", 3) => (8.0, 48),
            ("E", 4) if has('a') => (8.0, 64),
            ("E", 4) => (8.0, 48),
            ("E", 5) if has('p') => (8.0, 20),
            ("E", 5..) => (8.0, 64),
            ("F", 1 | 2) => (2.0, 72),
            ("F", 6..) if has('l') => (2.0, 80),
            ("F", 6..) => (if has('m') { 8.0 } else { 4.0 }, 80),
            ("L", 1..) if !has('o') => (8.0, 96),
            _ => return None,
        };
        // Ampere's D64 has less.
        let is_exception = has('p') && self.version() == 5 && cores == 64 && !has('l');
        (cores <= most_cores && !is_exception).then_some(f64::from(cores) * per_core)
    }

    /// The name does not say which processor comes with an NVIDIA superchip.
    pub fn architecture(&self) -> Option<&'static str> {
        let superchip = self.accelerator.is_some_and(|chip| chip.starts_with("GB"));
        (!superchip).then_some(if self.features.contains('p') { "arm64" } else { "amd64" })
    }

    pub fn has_premium_storage(&self) -> bool {
        self.features.contains('s') || self.letters.ends_with('S')
    }

    pub fn has_gpu(&self) -> bool {
        self.letters.starts_with('N') && self.letters != "NP"
    }

    pub fn is_confidential(&self) -> bool {
        self.letters.starts_with("DC") || self.letters.starts_with("EC")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_memory_only_where_its_series_is_regular() {
        let memory = |size| AzureSize::parse(&format!("Standard_{size}")).unwrap().gibibytes();
        // As the provider's own test data lists them.
        let listed =
            [("B20ms", 80), ("D128ds_v6", 512), ("D16plds_v5", 32), ("DS2_v2", 7), ("E4d_v5", 32), ("F16s_v2", 32)];
        for (size, gibibytes) in listed {
            assert_eq!(memory(size), Some(f64::from(gibibytes)), "{size}");
        }
        for size in ["E64s_v3", "E96s_v5", "D64ps_v5", "M8-2ms", "NC6s_v3"] {
            assert_eq!(memory(size), None, "{size}");
        }
    }

    #[test]
    fn azure_names_give_series_and_cores() {
        let facts = |name| AzureSize::parse(name).map(|size| (size.series(), size.vcpus(), size.accelerator));
        assert_eq!(facts("Standard_NC24ads_A100_v4"), Some(("NCads_v4".into(), Some(24), Some("A100"))));
        assert_eq!(facts("Standard_DS3_v2"), Some(("DS_v2".into(), Some(4), None)));
        assert_eq!(facts("Standard_B2ms"), Some(("Bms".into(), Some(2), None)));
        assert_eq!(facts("Standard_D4s_V5"), None);
        assert_eq!(facts("D4s_v5"), None);
    }
}
