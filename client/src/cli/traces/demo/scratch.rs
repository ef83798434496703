//! A repository that the demo makes and throws away.

use std::path::PathBuf;
use std::{env, fs, io, process};

use debrief_proto::{Error, ErrorKind};

use crate::Result;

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
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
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
    move |cause| Error::new(ErrorKind::Io, format!("the demo cannot {action}: {cause}"))
}
