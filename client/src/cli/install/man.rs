//! `debriefctl man`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::CommandFactory;
use clap_mangen::Man;
use debrief_proto::{Error, ErrorKind};
use serde_json::json;

use crate::Result;
use crate::cli::{Cli, Context, Outcome, style};

const SOURCE: &str = concat!("Debrief ", env!("CARGO_PKG_VERSION"));

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Where to put them, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub(super) fn run(context: &Context, arguments: &Arguments) -> Result<Outcome> {
    let folder = context.dir.join(&arguments.folder);
    let pages = write_all(&folder).map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot write in {}: {cause}", folder.display()))
    })?;
    let files: Vec<_> = pages.iter().map(|page| page.to_string_lossy()).collect();
    context.emit(&json!({"files": files}), |out| {
        let place = style::line(&folder.to_string_lossy());
        writeln!(out, "Wrote {} in {place}", style::count(files.len(), "page"))
    })
}

fn write_all(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::create_dir_all(folder)?;
    let daemon = folder.join("debriefd.1");
    fs::write(&daemon, include_str!("debriefd.1").replace("@SOURCE@", SOURCE))?;
    // Every command has a page, whichever of them this user has switched on.
    let mut definition = Cli::command().disable_help_subcommand(true);
    definition.build();
    let (mut pages, mut waiting) = (vec![daemon], vec![&definition]);
    while let Some(command) = waiting.pop() {
        waiting.extend(command.get_subcommands().filter(|inner| !inner.is_hide_set()));
        pages.push(Man::new(command.clone()).source(SOURCE).generate_to(folder)?);
    }
    pages.sort();
    Ok(pages)
}
