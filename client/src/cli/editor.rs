//! The user's text editor.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use debrief_proto::{Error, ErrorKind};

use crate::{Result, platform};

/// Opens `file`, an absolute path, in `$VISUAL`, `$EDITOR` or the system's own. No shell sees the path.
pub(super) fn command(file: &Path, line: Option<u32>) -> Result<Command> {
    let chosen = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| env::var(name).ok().filter(|value| !value.trim().is_empty()))
        .unwrap_or_else(|| platform::DEFAULT_EDITOR.to_owned());
    let words = platform::split_command(&chosen).unwrap_or_default();
    let Some((program, options)) = words.split_first() else {
        return Err(Error::new(ErrorKind::BadInput, format!("`{chosen}` is not a command"))
            .hint("Check the quotes in $VISUAL and $EDITOR."));
    };
    // On Windows, `code` is a script, which only a search finds.
    let mut command = Command::new(which::which(program).unwrap_or_else(|_| program.into()));
    command.args(options);
    let Some(line) = line else {
        command.arg(file);
        return Ok(command);
    };
    let mut place = OsString::from(file);
    place.push(format!(":{line}"));
    match Path::new(program).file_stem().and_then(|name| name.to_str()) {
        Some("code" | "code-insiders" | "codium" | "cursor") => command.arg("--goto").arg(place),
        Some("hx" | "subl" | "zed") => command.arg(place),
        Some("notepad") => command.arg(file),
        _ => command.arg(format!("+{line}")).arg(file),
    };
    Ok(command)
}
