//! What each side deploys, where that is not what lies in its files.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Identity, identity};
use crate::k8s::object::Object;
use crate::load::project::Project;
use crate::load::revision::Pinned;
use crate::load::{Deployer, Rendering, Scope, SourceKind};

/// An object by the file that it is written in.
type Written<'p> = (&'p str, Identity);

/// Each of a scope's objects, with the rendering that yields it.
fn yielded(scope: &Scope) -> impl Iterator<Item = (&Object, Option<&Rendering>)> {
    let mut renderings = FxHashMap::default();
    for rendering in &scope.renderings {
        renderings.extend(rendering.objects.iter().map(|id| (identity(id), rendering)));
    }
    scope.objects.iter().map(move |object| (object, renderings.get(&identity(&object.id)).copied()))
}

fn written<'p>(object: &Object, project: &'p Project) -> Written<'p> {
    (&project.sources.file(object.root.span.file).name, identity(&object.id))
}

/// The renderings through which the other side of a comparison deploys each object.
pub(super) struct OtherSide<'p> {
    renderings: FxHashMap<Written<'p>, Vec<&'p Rendering>>,
    /// It is the earlier one, so a deployer that only it has was removed.
    is_base: bool,
}

impl<'p> OtherSide<'p> {
    pub fn of(project: &'p Project, is_base: bool) -> Self {
        let mut renderings = FxHashMap::<_, Vec<_>>::default();
        for (object, rendering) in project.scopes.iter().flat_map(|admitted| yielded(&admitted.scope)) {
            renderings.entry(written(object, project)).or_default().extend(rendering);
        }
        Self { renderings, is_base }
    }

    /// The objects that each scope of `project` deploys, and the deployers that have let go of others.
    ///
    /// An object only lies there if no deployer asks for it, and what yields it on the other side is a deployer that is
    /// gone or an overlay that leaves it out.
    pub fn deployed_in(&self, project: &Project) -> (Vec<Vec<Object>>, FxHashMap<Identity, &'p Deployer>) {
        let scopes = || project.scopes.iter().map(|admitted| &admitted.scope);
        let present: FxHashSet<_> = scopes().flat_map(|scope| &scope.renderings).map(|it| &it.name).collect();
        let has_let_go = |other: &&&Rendering| match &other.deployer {
            Some(_) => self.is_base || present.contains(&other.name),
            None => other.kind == SourceKind::Kustomize && present.contains(&other.name),
        };
        let (mut deployed, mut let_go) = (Vec::new(), FxHashMap::default());
        for admitted in &project.scopes {
            let mut objects = Vec::new();
            for (object, rendering) in yielded(&admitted.scope) {
                let others = self.renderings.get(&written(object, project)).map_or(&[][..], Vec::as_slice);
                let is_asked_for = rendering
                    .is_some_and(|it| it.deployer.is_some() || others.iter().any(|other| other.name == it.name));
                match others.iter().find(has_let_go).filter(|_| !is_asked_for && !object.context) {
                    Some(other) => let_go.extend(other.deployer.as_ref().map(|by| (identity(&object.id), by))),
                    None => objects.push(admitted.as_written(object)),
                }
            }
            deployed.push(objects);
        }
        (deployed, let_go)
    }
}

/// Puts what a pinned revision renders to in the place of what the files at hand do. It points at the deployer.
pub(super) fn follow_pins(objects: &mut Vec<Object>, scope: &Scope, pins: &[Pinned]) {
    for rendering in &scope.renderings {
        let Some(pin) = rendering.deployer.as_ref().and_then(|deployer| deployer.pin.as_ref()) else { continue };
        let Some(pinned) = pins.iter().find(|pinned| pinned.revision == pin.revision) else { continue };
        let Some(then) = pinned.scope_with(rendering) else { continue };
        let at_hand: FxHashSet<_> = rendering.objects.iter().map(identity).collect();
        objects.retain(|object| !at_hand.contains(&identity(&object.id)));
        for (object, _) in yielded(&then.scope).filter(|(_, by)| by.is_some_and(|by| by.name == rendering.name)) {
            let mut object = then.as_written(object);
            object.root.map_spans(&|_| pin.by);
            objects.push(object);
        }
    }
}
