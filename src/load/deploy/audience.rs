//! Which clusters may receive something, as far as that shows before anything is rendered.

use std::path::Path;

use super::deployment::Destination;
use crate::base::paths::file_name;
use crate::load::discover::Files;
use crate::load::request::Audience;

pub fn of(destination: Option<&Destination>, source: &Path, files: &Files) -> Audience {
    let path = match destination {
        Some(Destination::Named(name) | Destination::Server(name)) => return Audience::Cluster(name.clone()),
        Some(Destination::Local(path) | Destination::Module { path, .. }) => path,
        None => source,
    };
    files.layout().cluster_folder(path).map_or(Audience::Shared, |folder| Audience::Cluster(file_name(folder).into()))
}
