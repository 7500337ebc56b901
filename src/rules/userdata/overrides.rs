//! Kubelet settings in userData that Karpenter overrides, or does not see when it sizes a node.

use super::UserData;
use super::taint::{TAINT, UNREGISTERED_TAINT};
use crate::base::source::Span;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::k8s::names;
use crate::k8s::provider::Release;
use crate::model::userdata::bottlerocket::Kubernetes;
use crate::model::userdata::node_config::NodeConfig;
use crate::model::userdata::text::Line;
use crate::model::{AmiFamily, Kubelet, Place};
use crate::yaml::Node;

macro_rules! node_config {
    ($kubelet:literal) => {
        concat!("# EC2NodeClass spec\nuserData: |\n  apiVersion: node.eks.aws/v1alpha1\n  kind: NodeConfig\n  spec: {kubelet: ", $kubelet, "}\n")
    };
}

rules! {
    /// Karpenter overwrites a setting in userData with its own.
    ///
    /// It always writes the cluster's name, endpoint and certificate, the taints, the pod limit and the DNS address,
    /// and then whatever the `kubelet` settings hold. It is a note for the cluster's own facts and its DNS address,
    /// which Karpenter finds out for itself.
    OVERRIDDEN = "userdata/overridden", Warning, Runtime,
    bad: node_config!("{config: {maxPods: 58}}"),
    good: "# EC2NodeClass spec\nkubelet: {maxPods: 58}\n";

    /// userData changes how much a node can hold, and Karpenter does not know.
    ///
    /// Karpenter sizes nodes from the `kubelet` settings alone. It launches a node for pods that then do not fit,
    /// or leaves room unused.
    UNSEEN = "userdata/unseen-by-sizing", Warning, Runtime,
    bad: node_config!("{config: {systemReserved: {memory: 1Gi}}}"),
    good: "# EC2NodeClass spec\nkubelet: {systemReserved: {memory: 1Gi}}\n";

    /// userData gives the kubelet a label that it may not set on itself, so it refuses to start.
    ///
    /// In the `kubernetes.io` and `k8s.io` domains it takes only the well-known keys and those under
    /// `node.kubernetes.io` and `kubelet.kubernetes.io`.
    KUBELET_LABEL = "userdata/kubelet-label", Error, Runtime, nature: KeepsNodesOut,
    bad: node_config!("{flags: [--node-labels=node-role.kubernetes.io/gpu=true]}"),
    good: node_config!("{flags: [--node-labels=example.com/role=gpu]}");
}

/// Each of the `kubelet` settings: its field, its Bottlerocket key, and its flag if it counts in sizing.
const SETTINGS: [(&str, &str, Option<&str>); 12] = [
    ("maxPods", "max-pods", Some("--max-pods")),
    ("podsPerCore", "", Some("--pods-per-core")),
    ("kubeReserved", "kube-reserved", Some("--kube-reserved")),
    ("systemReserved", "system-reserved", Some("--system-reserved")),
    ("evictionHard", "eviction-hard", Some("--eviction-hard")),
    ("clusterDNS", "cluster-dns-ip", None),
    ("evictionSoft", "eviction-soft", None),
    ("evictionSoftGracePeriod", "eviction-soft-grace-period", None),
    ("evictionMaxPodGracePeriod", "eviction-max-pod-grace-period", None),
    ("imageGCHighThresholdPercent", "image-gc-high-threshold-percent", None),
    ("imageGCLowThresholdPercent", "image-gc-low-threshold-percent", None),
    ("cpuCFSQuota", "cpu-cfs-quota-enforced", None),
];
/// The keys of the reservation and eviction maps that count in sizing.
const SIZED: [&str; 5] = ["cpu", "memory", "ephemeral-storage", "memory.available", "nodefs.available"];

/// Who wins where Karpenter and userData both have a setting.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Merge {
    KarpenterWhole,
    KarpenterByKey,
    UserData,
}

pub(super) fn check_bottlerocket(data: &mut UserData, root: &Node) {
    let table = Kubernetes::of(root);
    cluster_identity(data, &[table.cluster_name(), table.api_server(), table.certificate()]);
    taints(data, table.taints());
    for (field, key, flag) in SETTINGS {
        setting(data, field, table.setting(key), flag.is_some(), Merge::KarpenterWhole);
    }
    for (label, _) in table.labels().iter() {
        node_label(data, label.value, label.span);
    }
}

pub(super) fn check_node_config(data: &mut UserData, root: &Node) {
    let config = NodeConfig::of(root);
    // Before 1.0 Karpenter's NodeConfig came first, and so lost.
    let merge = if data.release() >= Release::new(1, 0) { Merge::KarpenterByKey } else { Merge::UserData };
    if merge != Merge::UserData {
        cluster_identity(data, &[config.cluster_name(), config.api_server(), config.certificate(), config.cidr()]);
        taints(data, config.taints());
    }
    for (field, _, flag) in SETTINGS {
        setting(data, field, config.kubelet().named(field), flag.is_some(), merge);
    }
    if let Some(key) = config.max_pods_expression().key_span() {
        let message = "`maxPodsExpression` has no effect, because Karpenter always sets `maxPods`, which wins";
        data.add(OVERRIDDEN.at(key, message).help(move_help(data, "maxPods")));
    }
    for flag in config.flags().values() {
        flags(data, flag.value, flag.span);
        if flag.value.starts_with("--register-with-taints") && !flag.value.contains(TAINT) && merge != Merge::UserData {
            let message = format!(
                "this flag replaces the taints that Karpenter gives a new node, `{TAINT}` among them, so pods can land on it too early"
            );
            data.add(
                UNREGISTERED_TAINT
                    .at(flag.span, message)
                    .help("move the taints to the NodePool's `taints` or `startupTaints`"),
            );
        }
    }
}

pub(super) fn check_script(data: &mut UserData, lines: &[Line]) {
    let mut reported = Vec::new();
    for line in lines {
        let span = data.source.span_of(line.range());
        flags(data, line.text, span);
        for (field, key, _) in SETTINGS.into_iter().filter(|setting| setting.2.is_some()) {
            let edits = line.text.contains(&format!(".{field}")) && line.text.contains("jq") && line.text.contains('=');
            let states = line.text.starts_with(&format!("{field}:"))
                || !key.is_empty() && line.text.starts_with(&format!("{key} ="));
            if (edits || states)
                && !reported.contains(&field)
                && data.kubelets.iter().any(|kubelet| kubelet.named(field).is_unset())
            {
                reported.push(field);
                data.add(unseen(data, field, span));
            }
        }
    }
}

fn flags(data: &mut UserData, text: &str, span: Span) {
    let value_of = |flag: &str| {
        let value = text.split_once(flag)?.1.strip_prefix(['=', ' '])?.trim_start_matches(['"', '\'']);
        value.split([' ', '"', '\'']).next()
    };
    for (field, _, flag) in SETTINGS {
        let Some(value) = flag.and_then(value_of) else { continue };
        let differs = |kubelet: Kubelet| {
            let declared = kubelet.named(field).node().and_then(Node::as_int);
            declared.zip(value.parse::<i64>().ok()).is_some_and(|(declared, value)| declared != value)
        };
        if data.kubelets.iter().any(|kubelet| kubelet.named(field).is_unset() || differs(*kubelet)) {
            data.add(unseen(data, field, span));
        }
    }
    for label in value_of("--node-labels").into_iter().flat_map(|labels| labels.split(',')) {
        node_label(data, label.split('=').next().unwrap_or_default(), span);
    }
}

fn node_label(data: &mut UserData, key: &str, span: Span) {
    if names::qualified_name(key).is_ok() && !names::kubelet_may_set(key) {
        let message = format!("the kubelet may not give its own node the label `{key}`, so it refuses to start");
        data.add(
            KUBELET_LABEL
                .at(span, message)
                .help("use a domain of your own, or set it in the NodePool's template labels"),
        );
    }
}

fn cluster_identity(data: &mut UserData, fields: &[Place]) {
    let mut written = fields.iter().filter_map(|field| Some((field.field_name(), field.key_span()?)));
    let Some((name, span)) = written.next() else { return };
    let finding =
        OVERRIDDEN.at(span, format!("Karpenter overwrites `{name}` with the value of the cluster that it runs in"));
    let finding = finding.related_all(written.map(|(_, span)| span), "this is overwritten too");
    data.add(finding.advice().help("remove it; to join nodes yourself, use `amiFamily: Custom`"));
}

fn taints(data: &mut UserData, field: Place) {
    let Some(key) = field.key_span() else { return };
    let message =
        format!("Karpenter replaces `{}` with the pool's taints, so nodes do not get these", field.field_name());
    let first =
        field.node().and_then(|node| node.children().next()).map(|first| first.span).filter(|span| *span != key);
    data.add(
        OVERRIDDEN
            .at(key, message)
            .related_all(first, "dropped")
            .help("move them to the NodePool's `taints` or `startupTaints`"),
    );
}

fn move_help(data: &UserData, field: &str) -> String {
    match data.class.object.id.version() {
        "v1" => format!("set `spec.kubelet.{field}` of the class instead"),
        "v1beta1" => format!("set `spec.template.spec.kubelet.{field}` of the NodePool instead"),
        _ => format!("set `spec.kubeletConfiguration.{field}` of the Provisioner instead"),
    }
}

fn unseen(data: &UserData, field: &str, span: Span) -> Finding {
    let message = format!("Karpenter does not read `{field}` from userData, so it misjudges what fits on a node");
    let (finding, help) = (UNSEEN.at(span, message), move_help(data, field));
    finding.help(if data.family.value == AmiFamily::Custom {
        help.replace("instead", "to the same value")
    } else {
        help
    })
}

fn agrees(written: &Node, declared: &Node) -> bool {
    let first = declared.items().first().unwrap_or(declared);
    written.holds_unknown()
        || declared.holds_unknown()
        || written.same_value(declared)
        || written.scalar_text().is_some_and(|text| first.scalar_text() == Some(text))
}

/// EKS gives the cluster's DNS the tenth address of the Service range. Another address is a cache on the node.
fn is_usual_dns(written: &Node) -> bool {
    let address = written.items().first().unwrap_or(written).as_str();
    address.is_none_or(|address| address.ends_with(".0.10") && !address.starts_with("169.254."))
}

/// What becomes of a value in userData.
enum Fate {
    /// Holds the place of the value that wins, where the manifests have one.
    Overridden(Option<Span>),
    Unseen,
}

/// `affects_size` says whether the setting counts when Karpenter sizes a node.
fn setting(data: &mut UserData, field: &str, written: Place, affects_size: bool, merge: Merge) {
    let Some((key, value)) = written.key_span().zip(written.node()) else { return };
    if data.findings.iter().any(|finding| value.span.contains(finding.span)) {
        return;
    }
    let always_written = matches!(field, "maxPods" | "clusterDNS");
    let fate = |declared: Option<&Node>, written: &Node, affects_size: bool| match declared {
        Some(declared) if agrees(written, declared) => None,
        Some(declared) if merge != Merge::UserData => Some(Fate::Overridden(Some(declared.span))),
        None if always_written && merge != Merge::UserData => Some(Fate::Overridden(None)),
        _ => affects_size.then_some(Fate::Unseen),
    };
    // The fate under one use of the class, and the key inside the value that meets it.
    let judge = |kubelet: &Kubelet| {
        let declared = kubelet.named(field).node();
        if !value.is_map() || merge == Merge::KarpenterWhole && declared.is_some() {
            return Some((fate(declared, value, affects_size)?, value.entries().next()));
        }
        value.entries().find_map(|inner| {
            let declared = declared.and_then(|declared| declared.get(&inner.key));
            Some((fate(declared, &inner.value, affects_size && SIZED.contains(&inner.key.as_str()))?, Some(inner)))
        })
    };
    let Some((fate, inner)) = data.kubelets.iter().find_map(judge) else { return };
    let finding = match fate {
        Fate::Overridden(winner) => {
            let message = format!("Karpenter overwrites `{}`, so this value has no effect", written.field_name());
            let finding = OVERRIDDEN.at(key, message).related_all(winner, "this is used").help(move_help(data, field));
            if field == "clusterDNS" && winner.is_none() && is_usual_dns(value) { finding.advice() } else { finding }
        }
        Fate::Unseen => unseen(data, field, key),
    };
    data.add(finding.related_all(inner.map(|inner| inner.key_span), "set here"));
}
