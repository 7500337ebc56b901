//! What files are to the deployments that use them. One file can be one deployment's values and another's template.

use rustc_hash::FxHashSet;

use crate::base::source::FileId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Objects that are applied as they are written.
    Manifest,
    /// Part of an object, which Kustomize lays over a manifest.
    Patch,
    /// Input to a template. What an edit to it comes to is up to that template.
    Values,
    /// Text that a renderer fills in. What it spells out reaches the cluster as written.
    Template,
}

/// Worked out from the deployments once all are known, so it does not depend on the order in which they ran.
#[derive(Debug, Default)]
pub struct Roles(pub(super) FxHashSet<(FileId, Role)>);

impl Roles {
    pub fn has(&self, file: FileId, role: Role) -> bool {
        self.0.contains(&(file, role))
    }

    /// Whether something fills the file in, or takes values from it, and nothing applies it as it stands.
    pub(super) fn is_only_input(&self, file: FileId) -> bool {
        (self.has(file, Role::Template) || self.has(file, Role::Values)) && !self.has(file, Role::Manifest)
    }
}
