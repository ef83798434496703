//! A set of keys in sled, which runs in a process of its own.
//!
//! Once sled has written anything, its pool of seven threads wakes every second until the process
//! ends, closed or not; and on a damaged file it panics. A child process confines both.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{env, thread};

use serde::{Deserialize, Serialize};

/// A child that is silent for this long is taken to be stuck.
const TIMEOUT: Duration = Duration::from_secs(20);

/// One line to the child, which answers with a list of keys.
#[derive(Serialize, Deserialize)]
pub(super) enum Ask {
    StartingWith(String),
    Change { insert: Vec<String>, remove: Vec<String> },
}

/// The daemon's end. Dropping it ends the child.
pub(super) struct Sled {
    child: Child,
    asks: Sender<Ask>,
    answers: Receiver<io::Result<Vec<String>>>,
}

impl Sled {
    pub(super) fn open(folder: &Path) -> io::Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("--fork-index").arg(folder);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (mut input, output) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((asks, asked), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        let sled = Self { child, asks, answers };
        let mut lines = BufReader::new(output).lines();
        let mut exchange = move |ask: Ask| {
            send(&mut input, &ask)?;
            let line = lines.next().ok_or_else(|| io::Error::other("sled has ended"))??;
            Ok(serde_json::from_str(&line)?)
        };
        thread::Builder::new()
            .spawn(move || asked.iter().try_for_each(|ask| answer.send(exchange(ask))))?;
        Ok(sled)
    }

    pub(super) fn ask(&self, ask: Ask) -> io::Result<Vec<String>> {
        self.asks.send(ask).map_err(|_| io::Error::other("sled has ended"))?;
        self.answers.recv_timeout(TIMEOUT).map_err(io::Error::other)?
    }
}

impl Drop for Sled {
    fn drop(&mut self) {
        // Each change was flushed before it was answered, and an error means that it has ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The child's end, which lasts until its input closes. For `debriefd` alone.
#[doc(hidden)]
pub fn serve_index(folder: &Path) -> io::Result<()> {
    // A panic on one of sled's threads would leave the others waiting for it.
    std::panic::set_hook(Box::new(|_| std::process::exit(1)));
    let keys = sled::Config::new().path(folder).flush_every_ms(None).open()?;
    for line in io::stdin().lines() {
        let mut found = Vec::new();
        match serde_json::from_str(&line?)? {
            Ask::StartingWith(prefix) => {
                for key in keys.scan_prefix(prefix).keys() {
                    found.push(String::from_utf8_lossy(&key?).into_owned());
                }
            }
            Ask::Change { insert, remove } => {
                remove.iter().try_for_each(|key| keys.remove(key).map(drop))?;
                insert.iter().try_for_each(|key| keys.insert(key, &[]).map(drop))?;
                keys.flush()?;
            }
        }
        send(&mut io::stdout(), &found)?;
    }
    // The daemon has gone, and the next one may already be using the folder.
    std::process::exit(0)
}

fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    out.write_all((serde_json::to_string(message)? + "\n").as_bytes())?;
    out.flush()
}
