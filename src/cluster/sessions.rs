//! Which cluster each scope is compared with.

use std::path::Path;

use super::{Connection, Session};
use crate::base::source::Sources;
use crate::base::text;
use crate::diagnostic::SkipKind;
use crate::load::project::{LiveContext, Project};
use crate::load::{Request, Scope};

/// Each with the position of the config's scope that it is for. `None` is for all of the inputs.
pub struct Sessions(pub Vec<(Option<usize>, Session)>);

impl Sessions {
    /// One for each scope of the inputs that has a `context`, unless the command line names one for all.
    pub fn open(connection: &Connection, request: &Request) -> anyhow::Result<Self> {
        let declared = &request.config.scopes;
        let reads_stdin = request.paths.iter().any(|path| path == Path::new("-"));
        let mut sessions = Vec::new();
        if connection.context.is_none() && !reads_stdin && declared.iter().any(|scope| scope.context.is_some()) {
            let mut positions: Vec<_> =
                Project::load(request)?.scopes.iter().filter_map(|admitted| admitted.scope.declared).collect();
            positions.sort_unstable();
            positions.dedup();
            for position in positions.into_iter().filter(|&position| declared[position].context.is_some()) {
                let of_scope = Connection { context: declared[position].context.clone(), ..connection.clone() };
                let session = Session::open(&of_scope)
                    .map_err(|error| error.context(format!("for the scope {}", declared[position].name)))?;
                sessions.push((Some(position), session));
            }
        }
        if sessions.is_empty() {
            sessions.push((None, Session::open(connection)?));
        }
        Ok(Self(sessions))
    }

    /// Loads the inputs, each scope with what `read` takes from its cluster.
    pub fn load(
        &self,
        request: &Request,
        read: fn(&Session, &Sources) -> anyhow::Result<LiveContext>,
    ) -> anyhow::Result<Project> {
        let sources = Sources::default();
        let mut contexts = Vec::new();
        for (declared, session) in &self.0 {
            contexts.push(LiveContext { declared: *declared, ..read(session, &sources)? });
        }
        let mut project = Project::load_with(request, sources, &contexts)?;

        let has_own =
            |scope: &&Scope| scope.objects.iter().any(|object| object.kind.provisions_nodes() && !object.context);
        let scopes: Vec<_> = project.scopes.iter().map(|admitted| &admitted.scope).filter(has_own).collect();
        for (declared, _) in &self.0 {
            let is_served = |scope: &&&Scope| scope.is_cluster && (declared.is_none() || scope.declared == *declared);
            let clusters: Vec<_> = scopes.iter().filter(is_served).map(|scope| &scope.name).collect();
            anyhow::ensure!(
                clusters.len() <= 1,
                "the inputs are for {} ({}), which cannot be compared with one; choose one with `--scope`, or give each a `context` in the config",
                text::count(clusters.len(), "cluster"),
                text::list(&clusters, "and"),
            );
        }
        let is_served =
            |scope: &Scope| self.0.iter().any(|(declared, _)| declared.is_none() || scope.declared == *declared);
        for scope in scopes.into_iter().filter(|scope| !is_served(scope)) {
            let reason = "this scope is compared with no cluster, since the config gives it no `context`";
            project.findings.skips.push(SkipKind::Cluster.file(&scope.name, reason));
        }
        Ok(project)
    }
}
