//! The names that AWS gives its EKS images, to tell what a name with wildcards matches.

use std::sync::LazyLock;

use regex::Regex;

use crate::k8s::provider::Release;

pub struct Image {
    pub family: &'static str,
    pub variant: &'static str,
    /// The minor number of its Kubernetes version.
    pub kubernetes: u16,
    pub is_arm: bool,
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
pub const PREFIXES: [&str; 3] = ["amazon-eks-", "bottlerocket-aws-k8s", "Windows_Server-"];

/// No image for a Kubernetes version is older than this.
#[derive(Clone, Copy)]
pub struct FirstBuild {
    /// The day on which Kubernetes released the version, as Amazon Linux writes its builds.
    pub date: u32,
    pub bottlerocket: Release,
}

/// A version beyond the table gets the last row, which still bounds it.
pub fn first_build(kubernetes: Release) -> Option<FirstBuild> {
    const MINOR_DATE_BOTTLEROCKET: [(u16, u32, u16); 8] = [
        (28, 20230815, 15),
        (29, 20231213, 18),
        (30, 20240417, 20),
        (31, 20240813, 22),
        (32, 20241211, 30),
        (33, 20250423, 39),
        (34, 20250827, 47),
        (35, 20251217, 53),
    ];
    let (_, date, minor) = MINOR_DATE_BOTTLEROCKET.into_iter().rfind(|(minor, ..)| *minor <= kubernetes.minor)?;
    Some(FirstBuild { date, bottlerocket: Release::new(1, minor) })
}

/// The kinds of image that a name matches, which may hold `*` or `?`. None for a naming scheme that is not AWS's.
pub fn matching(pattern: &str) -> Vec<Image> {
    static BUILD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"v\d{8}|v\d+\.\d+\.\d+(-[0-9a-f]+)?").expect("it is a valid pattern"));
    let start = pattern.split(['*', '?']).next().unwrap_or_default();
    if !PREFIXES.iter().any(|prefix| start.starts_with(prefix) || prefix.starts_with(start)) {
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
                let is_arm = name.contains("arm64") || name.contains("aarch64");
                images.push(Image { family, variant, kubernetes, is_arm });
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
        Regex::new(r"(?:amazon-eks-[a-z0-9_-]+-|aws-k8s-|/eks/optimized-ami/|EKS_Optimized-)(1\.[0-9]{1,2})(?:[-/*]|$)")
            .expect("it is a valid pattern")
    });
    let found = VERSION.captures(name)?;
    // `1.3*` is the start of a version.
    let is_cut = found[1].len() == "1.3".len() && found[0].ends_with('*');
    found[1].parse().ok().filter(|_| !is_cut)
}

/// Whether a name or an SSM path is that of a plain Amazon Linux image, which has no kubelet.
pub fn lacks_kubelet(name: &str) -> bool {
    ["al2023-ami-", "amzn2-ami-", "/aws/service/ami-amazon-linux-latest/", "/aws/service/ecs/"]
        .iter()
        .any(|start| name.starts_with(start))
}
