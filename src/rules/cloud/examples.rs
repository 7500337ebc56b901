//! Builds the Terraform that the rules' examples lie beside.

/// The cluster `demo` from the EKS module, with more of its arguments, and more blocks after it.
macro_rules! eks {
    ([$($argument:literal),*] $(, $block:expr)*) => {
        concat!(
            "# file: infra/main.tf\nmodule \"eks\" {\n  source  = \"terraform-aws-modules/eks/aws\"\n  version = \"21.3.1\"\n  name    = \"demo\"\n",
            $("  ", $argument, "\n",)*
            "}\n",
            $($block,)*
        )
    };
}

/// The EKS module's `karpenter`, which calls the nodes' role `node`.
macro_rules! karpenter {
    ($version:literal $(, $argument:literal)*) => {
        concat!(
            "module \"karpenter\" {\n  source  = \"terraform-aws-modules/eks/aws//modules/karpenter\"\n  version = \"", $version, "\"\n",
            "  cluster_name                  = module.eks.cluster_name\n",
            "  node_iam_role_name            = \"node\"\n",
            "  node_iam_role_use_name_prefix = false\n",
            $("  ", $argument, "\n",)*
            "}\n"
        )
    };
}

/// The VPC module, with more of its arguments.
macro_rules! vpc {
    ($($argument:literal),*) => {
        concat!(
            "module \"vpc\" {\n  source  = \"terraform-aws-modules/vpc/aws\"\n  version = \"6.0.1\"\n",
            "  public_subnets  = [\"10.0.0.0/24\"]\n  private_subnets = [\"10.0.64.0/18\"]\n",
            $("  ", $argument, "\n",)*
            "}\n"
        )
    };
}

/// A role that one service may assume.
macro_rules! role {
    ($name:literal, $service:literal) => {
        concat!(
            "resource \"aws_iam_role\" \"",
            $name,
            "\" {\n  name = \"",
            $name,
            "\"\n  assume_role_policy = jsonencode({\n",
            "    Statement = [{ Effect = \"Allow\", Action = \"sts:AssumeRole\", Principal = { Service = \"",
            $service,
            "\" } }]\n  })\n}\n"
        )
    };
}

/// The queue `notices`.
macro_rules! queue {
    () => {
        "resource \"aws_sqs_queue\" \"karpenter\" {\n  name = \"notices\"\n}\n"
    };
}

/// The pool `default` and its class, beside Karpenter's chart with more of its values.
macro_rules! nodes {
    ($values:literal) => {
        concat!("# NodePool spec\n", crate::rules::examples::release!("karpenter", "1.8.2", $values))
    };
}

pub(super) use {eks, karpenter, nodes, queue, role, vpc};
