//! Our verdicts beside a real API server's, on generated pools.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{guarded, policy, ready, validating};
use crate::support::api_server::ApiServer;
use crate::support::random::{Random, scaled};
use crate::support::{Folder, cases, checkout, example, findings};

/// `N` stands for the nodes' spec.
const EXPRESSIONS: &[&str] = &[
    "object.spec.weight <= 50",
    "!has(object.spec.weight) || object.spec.weight % 2 == 0",
    "object.spec.?weight.orValue(0) < 20",
    "object.spec.weight > 50 || has(object.spec.limits)",
    "has(object.spec.limits) && object.spec.weight > 5",
    "has(object.spec.limits.cpu)",
    "double(object.spec.weight) / 3.0 < 10.5",
    "object.spec.weight > 9.5",
    "100 / (object.spec.weight - 10) >= 0",
    "quantity(string(object.spec.limits.cpu)).isLessThan(quantity('500'))",
    "quantity(object.spec.limits.memory).add(quantity('1Gi')).compareTo(quantity('1Ti')) <= 0",
    "int(object.spec.limits.cpu) <= 100",
    "quantity(object.spec.limits.cpu).isLessThan(quantity('5000'))",
    "isQuantity(object.spec.limits.cpu)",
    "object.spec.?weight == optional.of(10)",
    "object.spec.?limits.?memory != optional.none()",
    "type(object.spec.limits.cpu) == string",
    "object.spec.limits.cpu == 100",
    "object.spec.?limits.?memory.hasValue()",
    "object.spec.?limits.optMap(all, size(all)).orValue(0) == 1",
    "object.spec.limits.all(name, name in ['cpu'])",
    "N.expireAfter == '720h'",
    "N.expireAfter != 'Never' && duration(N.expireAfter) <= duration('168h')",
    "duration(N.expireAfter).getHours() > 24",
    "object.spec.disruption.consolidationPolicy == 'WhenEmptyOrUnderutilized'",
    "object.spec.disruption.budgets.exists(budget, budget.nodes.endsWith('%'))",
    "object.spec.disruption.budgets[1].nodes == '0'",
    "N.requirements.exists(r, r.key == 'kubernetes.io/arch' && 'arm64' in r.values)",
    "N.requirements.exists(r, 'spot' in r.values)",
    "!N.requirements.all(r, 'amd64' in r.values)",
    "N.requirements.exists(r, r.values.exists(value, size(value) == 4))",
    "has(object.spec.weight) == (size('é') == 1)",
    "object.spec.?limits.optFlatMap(limits, limits.?cpu).hasValue()",
    "N.requirements.exists_one(r, r.operator == 'In')",
    "N.requirements.all(r, size(r.values) < 2)",
    "N.requirements.all(i, r, i == 0 || r.operator != 'Exists')",
    "N.requirements.map(r, r.key).isSorted()",
    "N.requirements.filter(r, has(r.values)).map(r, size(r.values)).sum() > 2",
    "N.requirements.map(r, size(r.key)).max() > 20",
    "N.requirements.transformList(i, r, r.key).indexOf('kubernetes.io/arch') == 0",
    "N.requirements.all(r, sets.contains(['spot', 'amd64', 'arm64'], r.?values.orValue([])))",
    "N.requirements.map(r, r.key).join(',').split('/').size() > 2",
    "N.requirements.all(r, r.key.matches('^k(arpenter|ubernetes)[.]'))",
    "N.requirements.exists(r, r.key.find('[a-z]+$').upperAscii() == 'ARCH')",
    "N.taints.all(taint, taint.effect == 'NoSchedule')",
    "N.?taints.orValue([]).size() == 0",
    "object.spec.template.metadata.labels['team'] in ['web', 'data']",
    "object.spec.template.metadata.labels.exists(key, value, value.startsWith('w'))",
    "object.spec.template.?metadata.labels.team.orValue('').lowerAscii().replace('e', 'a').substring(0, 1) == 'w'",
    "!format.dns1123Label().validate(object.spec.template.metadata.labels.team).hasValue()",
    "cidr('10.0.0.0/8').containsIP(object.metadata.annotations.address)",
    "isIP(object.metadata.annotations.address) && ip(object.metadata.annotations.address).family() == 4",
    "url('https://' + object.metadata.annotations.address + '/a').getHost() == 'wiki'",
    "semver(object.metadata.annotations.version).isGreaterThan(semver('1.2.0'))",
    "'%s-%d'.format([object.kind, object.spec.weight]) == 'NodePool-10'",
    "request.operation == 'CREATE' && request.name == object.metadata.name && has(object.spec.weight)",
    "oldObject.spec.weight == object.spec.weight",
    "oldObject == null && namespaceObject == null && has(object.spec.limits)",
];

/// Lines of a policy's spec, and of its binding's, beyond one expression.
const STRUCTURES: &[(&str, &str)] = &[
    ("failurePolicy: Ignore\n  validations: [{expression: object.spec.weight < 50}]", ""),
    ("matchConditions: [{name: a, expression: object.spec.weight > 5}]\n  validations: [{expression: 'false'}]", ""),
    (
        "matchConditions: [{name: a, expression: object.spec.weight > 5}, {name: b, expression: has(object.spec.limits)}]\n  \
         validations: [{expression: 'true'}]",
        "",
    ),
    (
        "variables: [{name: w, expression: object.spec.weight}, {name: heavy, expression: variables.w > 20}]\n  \
         validations: [{expression: '!has(object.spec.limits) || variables.heavy'}]",
        "",
    ),
    (
        "paramKind: {apiVersion: v1, kind: ConfigMap}\n  validations: [{expression: object.spec.weight <= int(params.data.most)}]",
        "paramRef: {name: high, namespace: default, parameterNotFoundAction: Deny}",
    ),
    (
        "paramKind: {apiVersion: v1, kind: ConfigMap}\n  validations: [{expression: object.spec.weight <= int(params.data.most)}]",
        "paramRef: {selector: {matchLabels: {use: weights}}, namespace: default, parameterNotFoundAction: Deny}",
    ),
];

const PARAMETERS: &str = "---
{apiVersion: v1, kind: ConfigMap, metadata: {name: high, namespace: default, labels: {use: weights}}, data: {most: '60'}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: low, namespace: default, labels: {use: weights}}, data: {most: '9'}}
";

/// The server refuses a policy with one of these.
const INVALID: &[&str] = &[
    "object.spec.weight <",
    "object.spec.weight = 5",
    "'a' == 'a",
    "self.spec.weight < 5",
    "params.data.a == 'b'",
    "variables.a",
    "object.metadata.name.startswith('a')",
    "sise(object.metadata.name) > 1",
    "size(object.spec)",
    "'yes'",
    "object.spec.enabled",
    "object.metadata.labels['enabled']",
    "object.spec.?enabled.orValue(false)",
    "has(object.spec.enabled) ? object.spec.enabled : false",
];

/// Edits to a policy or its binding that the server refuses.
const SLIPS: &[(&str, &str)] = &[
    ("validations:", "validation:"),
    ("validationActions:", "validationAction:"),
    ("  validationActions: [Deny]\n", ""),
    ("[Deny]", "[deny]"),
    ("CREATE", "create"),
    ("{expression:", "{mesage: a, expression:"),
    ("{expression:", "{messageExpression: object.metadata.name, expression:"),
    (
        "validations: [",
        "variables: [{name: a, expression: object.spec.a}]\n  validations: [{expression: variables.a}, ",
    ),
];

fn pool(name: &str, policy: &str, random: &mut Random) -> Value {
    let class = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"});
    let mut pool = json!({
        "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name, "labels": {"policy": policy}},
        "spec": {"template": {"spec": {"nodeClassRef": class, "requirements": []}}},
    });
    let arch = |values| json!({"key": "kubernetes.io/arch", "operator": "In", "values": values});
    let spot = json!({"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["spot"]});
    let rack = json!({"key": "example.com/rack", "operator": "Exists"});
    let requirements = json!([
        [arch(json!(["amd64", "arm64"])), spot],
        [spot, arch(json!(["amd64"]))],
        [rack, spot],
        [rack, arch(json!(["arm64"]))]
    ]);
    let budgets = json!([{"nodes": "2"}, {"nodes": "0"}]);
    for (parent, key, choices) in [
        ("/spec", "weight", json!([1, 10, 55, 100])),
        ("/spec", "limits", json!([{"cpu": 100}, {"cpu": "1k", "memory": "64Gi"}, {"cpu": "100"}, {"memory": "2Ti"}])),
        (
            "/spec",
            "disruption",
            json!([{"consolidateAfter": "1m", "consolidationPolicy": "WhenEmpty"}, {"consolidateAfter": "0s", "budgets": budgets}]),
        ),
        (
            "/spec/template",
            "metadata",
            json!([{"labels": {"team": "web"}}, {"labels": {"team": "ML_ops"}}, {"labels": {"tier": "a"}}]),
        ),
        ("/spec/template/spec", "expireAfter", json!(["24h", "100h30m", "Never"])),
        (
            "/spec/template/spec",
            "taints",
            json!([[{"key": "a", "effect": "NoSchedule"}], [{"key": "a", "effect": "NoExecute"}]]),
        ),
        ("/spec/template/spec", "requirements", requirements),
        (
            "/metadata",
            "annotations",
            json!([{"address": "10.1.2.3", "version": "1.10.0"}, {"address": "wiki", "version": "1.1.9"}]),
        ),
    ] {
        // One choice more than there are leaves the field out.
        let choices = choices.as_array().unwrap();
        if let Some(value) = choices.get(random.below(choices.len() + 1)) {
            pool.pointer_mut(parent).unwrap()[key] = value.clone();
        }
    }
    pool
}

/// Policies come into force a moment after they are created, and in order.
fn enforce(server: &ApiServer, policies: &str) {
    let last = "paramKind: {apiVersion: v1, kind: ConfigMap}\n  validations: [{expression: \"params.data.most == ''\", message: in force}]";
    let binding =
        format!("{}\n  paramRef: {{name: low, namespace: default, parameterNotFoundAction: Deny}}", only_for("last"));
    server
        .kubectl(&["create", "-f", "-"], &format!("{PARAMETERS}{policies}{}", policy("last", last, &binding)))
        .success();
    let probe = pool("probe", "last", &mut Random::new()).to_string();
    assert!(
        (0..200)
            .any(|_| server.kubectl(&["create", "--dry-run=server", "-f", "-"], &probe).stderr.contains("in force"))
    );
}

fn only_for(policy: &str) -> String {
    format!("matchResources: {{objectSelector: {{matchLabels: {{policy: {policy}}}}}}}")
}

#[test]
fn verdicts_match_the_api_servers() {
    let server = ApiServer::with_crds("aws", "1.14");
    let single = EXPRESSIONS.iter().map(|text| (validating(&text.replace("N.", "object.spec.template.spec.")), ""));
    let specs: Vec<_> = single.chain(STRUCTURES.iter().map(|(spec, binding)| (spec.to_string(), *binding))).collect();
    let (mut policies, mut pools, mut random) = (String::new(), Vec::new(), Random::new());
    for (number, (spec, binding)) in specs.iter().enumerate() {
        let name = format!("p{number}");
        policies += &policy(&name, spec, &format!("{}\n  {binding}", only_for(&name)));
        for sample in 0..scaled(8) {
            pools.push((spec, pool(&format!("{name}-{sample}"), &name, &mut random)));
        }
    }
    enforce(&server, &policies);
    let manifests: String = pools.iter().map(|(_, pool)| format!("---\n{pool}\n")).collect();
    let answer =
        server.kubectl(&["create", "--dry-run=server", "--validate=false", "-o", "name", "-f", "-"], &manifests);
    let admitted: BTreeSet<_> = answer.stdout.lines().filter_map(|line| line.split('/').nth(1)).collect();
    assert_eq!(admitted.len() + answer.stderr.matches("denied request").count(), pools.len(), "{}", answer.stderr);
    assert!(admitted.len() > pools.len() / 4 && admitted.len() < pools.len() * 3 / 4);

    let report =
        Folder::new(&[("all.yaml", &format!("{PARAMETERS}{policies}{manifests}"))]).lint(&["--select", "policy"]);
    let denied: BTreeSet<_> =
        findings(&report).iter().map(|finding| finding["object"]["name"].as_str().unwrap()).collect();
    let mut disagreements = BTreeMap::new();
    for (spec, pool) in &pools {
        let name = pool["metadata"]["name"].as_str().unwrap();
        if admitted.contains(name) == denied.contains(name) {
            let theirs = answer.stderr.lines().find(|line| line.contains(&format!("\"{name}\""))).unwrap_or("admitted");
            disagreements.insert(spec, format!("{spec}\n  {pool}\n  the server: {theirs}\n"));
        }
    }
    assert!(
        disagreements.is_empty(),
        "{}\nskipped: {:#}",
        String::from_iter(disagreements.into_values()),
        report["skipped"]
    );
    assert_eq!(report["skipped"], json!([]));

    invalid_policies_are_refused(&server);
    lint_takes_the_clusters_policies(&server);
}

fn invalid_policies_are_refused(server: &ApiServer) {
    let slips = SLIPS.iter().map(|(from, to)| policy("invalid", &validating("true"), "").replace(from, to));
    for text in INVALID.iter().map(|expression| policy("invalid", &validating(expression), "")).chain(slips) {
        assert_ne!(server.kubectl(&["create", "--dry-run=server", "-f", "-"], &text).code, 0, "{text}");
        let report = guarded(&text, "# NodePool spec\nweight: 5").lint(&["--select", "policy"]);
        assert!(matches!(findings(&report), [only] if only["rule"] == "policy/invalid"), "{text}\n{report}");
    }
    for path in cases::files(&checkout("examples/policies")) {
        server.kubectl(&["create", "--dry-run=server", "-f", path.to_str().unwrap()], "").success();
    }
}

fn lint_takes_the_clusters_policies(server: &ApiServer) {
    server.kubectl(&["create", "-f", "-"], &ready("owner-tag")).success();
    let with_parameters = format!("name: default\n  labels: {{policy: p{}}}", EXPRESSIONS.len() + 4);
    let nodes = example::manifest("# NodePool spec\nweight: 70").replacen("name: default", &with_parameters, 1);
    let (folder, config) = (Folder::new(&[("nodes.yaml", &nodes)]), server.kubeconfig());
    assert_eq!(
        folder.faults(&["--cluster", "--kubeconfig", config.to_str().unwrap()]),
        ["nodes.yaml:7 error policy/denied", "nodes.yaml:16 error policy/denied"]
    );
}
