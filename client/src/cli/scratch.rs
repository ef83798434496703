//! A repository and a daemon that the demo or the self-test makes, and then throws away.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, fs, io, process};

use debrief_proto::{Error, ErrorKind};

use crate::{Client, Home, Result, platform};

/// Longer than a tick of the file clock: a source and a trace of one instant prove no order.
pub(super) const TICK: Duration = Duration::from_millis(25);
const REPLY_TIMEOUT: Duration = Duration::from_secs(20);

/// Gives `work` a new folder inside `parent`, and a home there for a daemon of its own. A signal
/// waits until that daemon and the folder are gone.
pub(super) fn in_folder<T>(
    parent: &Path,
    prefix: &str,
    work: impl FnOnce(&Home, &Path) -> Result<T>,
) -> Result<T> {
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in platform::END_SIGNALS {
        signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)
            .map_err(failed("catch signals"))?;
    }
    let scratch = tempfile::Builder::new().prefix(prefix).tempdir_in(parent);
    let scratch = scratch.map_err(failed("make a folder"))?;
    let root = dunce::canonicalize(scratch.path()).map_err(failed("make a folder"))?;
    let home = Home::at(&root.join("home"));
    let outcome = work(&home, &root);
    let stopped = Client::stop(&home);
    // Under a deep folder, the socket has a folder of its own elsewhere.
    if let Some(folder) = home.socket().parent().filter(|_| cfg!(unix)) {
        let _ = fs::remove_dir(folder);
    }
    platform::allow_deleting(&root);
    let removed = scratch.close().map_err(failed("remove its folder"));
    if let Ok(signal @ 1..) = caught.load(Ordering::SeqCst).try_into() {
        signal_hook::low_level::emulate_default_handler(signal).map_err(failed("stop"))?;
    }
    outcome.and_then(|outcome| stopped.and(removed).map(|()| outcome))
}

pub(super) fn start_daemon(home: &Home) -> Result<Client> {
    let mut client = Client::start(home)?;
    client.set_timeout(Some(REPLY_TIMEOUT)).map(|()| client)
}

pub(super) struct Repository(PathBuf);

impl Repository {
    /// With one commit, which has these files.
    pub(super) fn create(folder: PathBuf, files: &[(&str, &str)]) -> Result<Self> {
        let repository = Self(folder);
        files.iter().try_for_each(|(path, text)| repository.write(path, text))?;
        repository.git(&["init", "--quiet", "--template="])?;
        repository.git(&["add", "."])?;
        repository.git(&["commit", "--quiet", "--message=Start"])?;
        Ok(repository)
    }

    pub(super) fn workspace(&self) -> String {
        self.0.to_string_lossy().into_owned()
    }

    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.0.join(path)
    }

    pub(super) fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.0.join(path);
        let folder = path.parent().unwrap_or(&self.0);
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        written.map_err(failed("write its files"))
    }

    fn git(&self, arguments: &[&str]) -> Result<()> {
        let mut git = process::Command::new("git");
        git.args(["-c", "user.name=Demo", "-c", "user.email=demo@example.com"]);
        git.args(["-c", "maintenance.auto=false"]).args(arguments).current_dir(&self.0);
        // An inherited GIT_DIR would turn this on the caller's own repository.
        for (name, _) in
            env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
        {
            git.env_remove(name);
        }
        // The user's settings may sign commits, or run hooks.
        git.env("GIT_CONFIG_NOSYSTEM", "1").env_remove("XDG_CONFIG_HOME").env("HOME", &self.0);
        let output = git.output().map_err(failed("run git"))?;
        if output.status.success() {
            return Ok(());
        }
        Err(failed("run git")(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())))
    }
}

pub(super) fn failed(action: &'static str) -> impl Fn(io::Error) -> Error {
    move |cause| Error::new(ErrorKind::Io, format!("the trial cannot {action}: {cause}"))
}
