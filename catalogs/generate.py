#!/usr/bin/env python3
"""Writes aws.tsv or azure.tsv beside this script. docs/development.md says how to run it."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

NAME = "node.kubernetes.io/instance-type"
ABSENT, UNKNOWN = "-", "?"
# Types that EC2 still sells although the provider's reference leaves them out; the other extras are retired.
STILL_SOLD = ("u-", "i3.")


def imported(binary, listing):
    """The rows, by name, that `catalog import` makes of a listing."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(listing, file)
        file.flush()
        text = subprocess.check_output([binary, "catalog", "import", file.name], text=True)
    header, *lines = (line.split("\t") for line in text.splitlines() if not line.startswith("#"))
    return {line[0]: dict(zip(header, line)) for line in lines}


def described(binary, paths):
    """Rows from DescribeInstanceTypes dumps, also in moto's by-name layout. Earlier files win."""
    rows = {}
    for path in reversed(paths):
        data = json.loads(path.read_text())
        rows |= imported(binary, data if "InstanceTypes" in data else {"InstanceTypes": list(data.values())})
    return rows


def reference_rows(provider):
    """Labels and device counts from the provider's instance-type reference."""
    text = (provider / "website/content/en/preview/reference/instance-types.md").read_text()
    for section in text.split("\n### ")[1:]:
        labels, resources = (dict(re.findall(r"\|(\S+/\S+)\|(\S*)\|", part)) for part in section.split("#### Resources"))
        del labels["kubernetes.io/os"]  # The node class decides it.
        yield labels | {f"+{name}": amount for name, amount in resources.items()}


def network_limits(provider):
    text = (provider / "pkg/providers/instancetype/zz_generated.vpclimits.go").read_text()
    for name, body in re.findall(r'\n\t"([^"]+)": \{(.*?)\n\t\},', text, re.S):
        field = lambda key: re.search(rf"{key}:\s+(\w+)", body)[1]
        cards = re.findall(r"MaximumNetworkInterfaces:\s+(\d+)", body)
        yield name, {
            ":interfaces": cards[int(field("DefaultNetworkCardIndex"))],
            ":addresses": field("IPv4PerInterface"),
        }, field("BranchInterface") if field("IsTrunkingCompatible") == "true" else ABSENT


def numbers(path):
    return {name: f"{float(value):.10g}" for name, value in re.findall(r'"([\w.-]+)":\s+([\d.]+),', path.read_text())}


def aws(args):
    details = described(args.binary, args.described)
    limits = {name: (network, pod_eni) for name, network, pod_eni in network_limits(args.provider)}
    prices = numbers(args.provider / "pkg/providers/pricing/zz_generated.pricing_aws.go")
    bandwidths = numbers(args.provider / "pkg/providers/instancetype/zz_generated.bandwidth.go")

    rows = {row[NAME]: row for row in reference_rows(args.provider)}
    for name, row in rows.items():
        for fact in (":interfaces", ":addresses", ":instance-store", ":network-cards", ":nested-virtualization"):
            row[fact] = details.get(name, {}).get(fact, UNKNOWN)
        row |= limits.get(name, ({}, None))[0]
    for name, row in described(args.binary, args.retired).items():
        if name not in rows:
            del row["karpenter.sh/capacity-type"]
            row["karpenter.k8s.aws/instance-network-bandwidth"] = bandwidths.get(name, ABSENT)
            row["+vpc.amazonaws.com/pod-eni"] = limits.get(name, (None, ABSENT))[1]
            row[":status"] = ABSENT if name.startswith(STILL_SOLD) else "retired"
            rows[name] = row
    for name, row in rows.items():
        row[":price"] = prices.get(name, UNKNOWN)
    by_size = lambda row: (row["karpenter.k8s.aws/instance-family"], int(row["karpenter.k8s.aws/instance-cpu"]))
    return sorted(rows.values(), key=by_size)


def azure(args):
    names = re.findall(r"- name: (\S+)", (args.provider / "pkg/providers/instancetype/known_skus.yaml").read_text())
    makers = dict(re.findall(r"(\S+):\s+gpu: (\w+)", (args.provider / "pkg/utils/supported-gpus.yaml").read_text()))
    rows = imported(args.binary, [{"name": name, "resourceType": "virtualMachines"} for name in names])
    if unread := set(names) - set(rows):
        raise SystemExit(f"these names did not parse: {sorted(unread)}")
    table = (args.provider / "pkg/providers/pricing/zz_generated.pricing.go").read_text()
    in_region = table.split('initialOnDemandPrices["eastus"]')[1].split("}")[0]
    prices = {name: float(price) for name, price in re.findall(r'"(\S+)":\s+([\d.]+),', in_region)}
    for name, row in rows.items():
        row[":price"] = f"{prices[name]:.10g}" if prices.get(name) else UNKNOWN
        if row["karpenter.azure.com/sku-gpu-count"] != "0":
            maker = makers.get(name.lower().removesuffix("_promo"))
            row["karpenter.azure.com/sku-gpu-manufacturer"] = maker or UNKNOWN
            row["+nvidia.com/gpu"], row["+amd.com/gpu"] = (UNKNOWN if maker in (m, None) else ABSENT for m in ("nvidia", "amd"))
    return list(rows.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cloud", choices=["aws", "azure"])
    parser.add_argument("--provider", type=Path, required=True, help="a checkout of the cloud's Karpenter provider")
    parser.add_argument("--date", required=True, help="the day of that checkout, as YYYY-MM-DD")
    parser.add_argument("--described", type=Path, nargs="*", default=[], help="AWS: current DescribeInstanceTypes data")
    parser.add_argument("--retired", type=Path, nargs="*", default=[], help="AWS: old data, for types since withdrawn")
    parser.add_argument("--binary", default="kubectl-karp")
    args = parser.parse_args()

    rows = {"aws": aws, "azure": azure}[args.cloud](args)
    header = [NAME, *sorted({key for row in rows for key in row} - {NAME})]
    lines = ["# kubectl-karp catalog 1", f"# cloud: {args.cloud}", f"# date: {args.date}", "\t".join(header)]
    lines += ("\t".join(row.get(key, ABSENT) for key in header) for row in rows)
    Path(__file__).with_name(f"{args.cloud}.tsv").write_text("\n".join(lines) + "\n")


main()
