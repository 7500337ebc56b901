//! A node class of any provider, or an AWSNodeTemplate.

pub mod aks;
mod ami;
pub mod auto_mode;
pub mod ec2;
mod volume;

pub use ami::{Alias, AmiFamily};
pub use volume::{BlockDeviceMapping, Volume};

use super::field::{Place, Strings, View};
use super::kubelet::Kubelet;
use crate::base::source::Spanned;
use crate::k8s::object::{Kind, Object};

#[derive(Debug)]
pub struct Class<'a> {
    pub object: &'a Object,
}

impl<'a> Class<'a> {
    pub fn spec(&self) -> Place<'a> {
        Place::of(&self.object.root).path("spec")
    }

    /// The spec as one provider's view, if the class is of one of these kinds.
    fn spec_of<V: View<'a>>(&self, kinds: &[Kind]) -> Option<V> {
        kinds.contains(&self.object.kind).then(|| V::at(self.spec()))
    }

    /// A field of the spec that a table of facts names.
    pub fn field(&self, path: &'a str) -> Place<'a> {
        self.spec().path(path)
    }

    pub fn tags(&self) -> Strings<'a> {
        self.spec().path("tags")
    }

    pub fn kubelet(&self) -> Kubelet<'a> {
        self.spec().path("kubelet")
    }

    /// The family of the AMI alias, which is known even where its version is a placeholder.
    pub fn alias_family(&self) -> Option<Spanned<AmiFamily>> {
        let alias = self.ec2()?.alias()?.template()?;
        Some(Spanned { value: Alias::parse(alias.value)?.family, span: alias.span })
    }

    /// The family that decides how userData is read. `None` when it is unknown, or the class is not for AWS.
    pub fn ami_family(&self) -> Option<Spanned<AmiFamily>> {
        let family = self.ec2()?.ami_family();
        if !family.is_unset() {
            return family.get();
        }
        if self.object.kind == Kind::AwsNodeTemplate {
            return Some(Spanned { value: AmiFamily::Al2, span: self.object.name_span() });
        }
        self.alias_family()
    }

    /// The family whose AMIs EKS publishes, if the class takes those rather than selecting its own.
    pub fn published_family(&self) -> Option<Spanned<AmiFamily>> {
        let spec = self.ec2()?;
        if spec.ami_terms().is_unset() && spec.ami_selector().is_unset() && spec.launch_template().is_unset() {
            return self.ami_family();
        }
        self.alias_family()
    }
}
