//! Where one user's state, settings and socket are.

use std::env;
use std::path::{self, Path, PathBuf};

use debrief_proto::{Error, ErrorKind};

use crate::{Result, platform};

/// One user's folders.
///
/// They follow from `DEBRIEF_HOME` or the home folder alone. `XDG_*` and `TMPDIR` differ between
/// a desktop program, an SSH login and a hook, which must all find the same daemon.
#[derive(Debug, Clone)]
pub struct Home {
    state: PathBuf,
    config: PathBuf,
}

impl Home {
    /// `DEBRIEF_HOME` if it is set, else the platform's usual folders.
    pub fn from_env() -> Result<Self> {
        if let Some(folder) = env::var_os("DEBRIEF_HOME").filter(|value| !value.is_empty()) {
            let folder = path::absolute(folder).map_err(|cause| {
                Error::new(ErrorKind::Unavailable, format!("cannot use DEBRIEF_HOME: {cause}"))
            })?;
            return Ok(Self::at(&folder));
        }
        let home = env::home_dir().ok_or_else(|| {
            Error::new(ErrorKind::Unavailable, "this user has no home folder")
                .hint("Set HOME or DEBRIEF_HOME.")
        })?;
        Ok(Self {
            state: home.join(platform::STATE_FOLDER),
            config: home.join(platform::CONFIG_FOLDER),
        })
    }

    /// Everything in one folder, given as an absolute path.
    pub fn at(folder: &Path) -> Self {
        let folder: PathBuf = folder.components().collect();
        Self { state: folder.clone(), config: folder }
    }

    /// The folder of the log, the list of workspaces and the replay forks.
    pub fn state_dir(&self) -> &Path {
        &self.state
    }

    /// The settings file.
    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// The daemon's log.
    pub fn log_file(&self) -> PathBuf {
        self.state.join("debriefd.log")
    }

    /// The file that the daemon keeps locked for as long as it lives.
    pub fn lock_file(&self) -> PathBuf {
        self.state.join("debriefd.lock")
    }

    /// The daemon's socket. For a deep state folder, it is in a private folder under `/tmp`.
    /// On Windows it is a named pipe.
    pub fn socket(&self) -> PathBuf {
        platform::socket(&self.state)
    }
}
