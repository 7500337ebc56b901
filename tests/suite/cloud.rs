//! The cloud side of a cluster, and the workloads in charts that are not in the repo.

mod alone;
mod charts;
mod eksctl;
mod facts;
mod nodes;
mod permissions;
mod terraform;
