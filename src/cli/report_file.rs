//! `--report FORMAT=FILE`.

use std::io;
use std::path::PathBuf;

use clap::ValueEnum;

use crate::host::write;

#[derive(Clone)]
pub struct ReportFile<F> {
    format: F,
    path: PathBuf,
}

impl<F: ValueEnum + Copy> ReportFile<F> {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, path) = text.split_once('=').ok_or("expected FORMAT=FILE")?;
        let format = F::from_str(name, false).map_err(|_| format!("`{name}` is not a format that `--output` takes"))?;
        Ok(Self { format, path: path.into() })
    }

    pub fn write(&self, print: impl FnOnce(F, &mut Vec<u8>) -> io::Result<()>) -> anyhow::Result<()> {
        let mut bytes = Vec::new();
        print(self.format, &mut bytes)?;
        write::output(&self.path, bytes)
    }
}
