//! Opens the user's browser.

use std::env;
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use crate::platform;

/// Returns at once, since a browser may run for as long as its window is open.
pub(super) fn open(address: String, port: u16) {
    thread::spawn(move || {
        let run = |mut command: Command| {
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().ok()
        };
        if !command(&address).and_then(run).is_some_and(|status| status.success()) {
            // The address is on standard output already.
            let _ = writeln!(
                anstream::stderr(),
                "No browser could be opened here, so open that address yourself. \
                 From another machine, first run: ssh -L {port}:127.0.0.1:{port} HOST"
            );
        }
    });
}

/// `$BROWSER`, or else the desktop's own. No shell sees the address.
fn command(address: &str) -> Option<Command> {
    let chosen = env::var("BROWSER").ok().filter(|value| !value.trim().is_empty());
    let first = chosen.as_ref().and_then(|list| list.split(platform::LIST_SEPARATOR).next());
    let mut words = platform::split_command(first.or(platform::desktop_opener())?)?;
    if !words.iter().any(|word| word.contains("%s")) {
        words.push("%s".to_owned());
    }
    let mut command = Command::new(words.first()?);
    command.args(words[1..].iter().map(|word| word.replace("%s", address)));
    platform::keep_from_interrupts(&mut command);
    Some(command)
}
