//! The names that AWS gives its EKS images, to tell what a name with wildcards matches.

use std::sync::LazyLock;

use regex::Regex;

use crate::k8s::provider::Release;

pub struct Image {
    pub family: &'static str,
    pub variant: &'static str,
    /// The minor number of its Kubernetes version.
    pub kubernetes: u16,
}

/// Each family and variant, its name with `K` for the Kubernetes version and `B` for the build, and its last version.
const NAMES: [(&str, &str, &str, u16); 17] = [
    ("AL2", "standard", "amazon-eks-node-{K}-{B}", 32),
    ("AL2", "standard", "amazon-eks-arm64-node-{K}-{B}", 32),
    ("AL2", "GPU", "amazon-eks-gpu-node-{K}-{B}", 32),
    ("AL2023", "standard", "amazon-eks-node-al2023-x86_64-standard-{K}-{B}", NEWEST),
    ("AL2023", "standard", "amazon-eks-node-al2023-arm64-standard-{K}-{B}", NEWEST),
    ("AL2023", "NVIDIA", "amazon-eks-node-al2023-x86_64-nvidia-{K}-{B}", NEWEST),
    ("AL2023", "NVIDIA", "amazon-eks-node-al2023-arm64-nvidia-{K}-{B}", NEWEST),
    ("AL2023", "Neuron", "amazon-eks-node-al2023-x86_64-neuron-{K}-{B}", NEWEST),
    ("Bottlerocket", "standard", "bottlerocket-aws-k8s-{K}-x86_64-{B}", NEWEST),
    ("Bottlerocket", "standard", "bottlerocket-aws-k8s-{K}-aarch64-{B}", NEWEST),
    ("Bottlerocket", "NVIDIA", "bottlerocket-aws-k8s-{K}-nvidia-x86_64-{B}", NEWEST),
    ("Bottlerocket", "NVIDIA", "bottlerocket-aws-k8s-{K}-nvidia-aarch64-{B}", NEWEST),
    ("Bottlerocket", "FIPS", "bottlerocket-aws-k8s-{K}-fips-x86_64-{B}", NEWEST),
    ("Windows2019", "Core", "Windows_Server-2019-English-Core-EKS_Optimized-{K}-{B}", NEWEST),
    ("Windows2019", "Full", "Windows_Server-2019-English-Full-EKS_Optimized-{K}-{B}", NEWEST),
    ("Windows2022", "Core", "Windows_Server-2022-English-Core-EKS_Optimized-{K}-{B}", NEWEST),
    ("Windows2022", "Full", "Windows_Server-2022-English-Full-EKS_Optimized-{K}-{B}", NEWEST),
];
const OLDEST: u16 = 23;
const NEWEST: u16 = 36;

/// The kinds of image that a name with `*` or `?` matches. None for a naming scheme that is not AWS's.
pub fn matching(pattern: &str) -> Vec<Image> {
    static BUILD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"v\d{8}|v\d+\.\d+\.\d+(-[0-9a-f]+)?").expect("it is a valid pattern"));
    let Some((start, _)) = pattern.split_once(['*', '?']) else { return Vec::new() };
    if !["amazon-eks-", "bottlerocket-aws-k8s", "Windows_Server-"]
        .iter()
        .any(|prefix| start.starts_with(prefix) || prefix.starts_with(start))
    {
        return Vec::new();
    }
    let Ok(glob) = globset::Glob::new(pattern).map(|glob| glob.compile_matcher()) else { return Vec::new() };
    // Whichever build the pattern names is taken to exist.
    let builds = ["v20250915", "v1.45.0-0a1b2c3d", BUILD.find(pattern).map_or("v", |build| build.as_str())];
    let mut images = Vec::new();
    for (family, variant, name, last) in NAMES {
        for kubernetes in OLDEST..=last {
            let name = name.replace("{K}", &format!("1.{kubernetes}"));
            if builds.iter().any(|build| glob.is_match(name.replace("{B}", build))) {
                images.push(Image { family, variant, kubernetes });
            }
        }
    }
    images
}

/// Whether a name or an SSM path is that of an EKS image which has no NVIDIA driver.
pub fn lacks_gpu_driver(name: &str) -> bool {
    let is_standard_al2023 = name.starts_with("amazon-eks-node-al2023-") && name.contains("-standard-")
        || name.contains("/amazon-linux-2023/") && name.contains("/standard/");
    is_standard_al2023 || name.starts_with("amazon-eks-node-1.") || name.contains("/amazon-linux-2/")
}

/// The Kubernetes version that the name or the SSM path of an EKS image states.
pub fn kubernetes_of(name: &str) -> Option<Release> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:amazon-eks-[a-z0-9_-]+-|aws-k8s-|/eks/optimized-ami/|EKS_Optimized-)(1\.[0-9]{2})(?:[-/*]|$)")
            .expect("it is a valid pattern")
    });
    VERSION.captures(name)?[1].parse().ok()
}

/// Whether a name or an SSM path is that of a plain Amazon Linux image, which has no kubelet.
pub fn lacks_kubelet(name: &str) -> bool {
    ["al2023-ami-", "amzn2-ami-", "/aws/service/ami-amazon-linux-latest/", "/aws/service/ecs/"]
        .iter()
        .any(|start| name.starts_with(start))
}
