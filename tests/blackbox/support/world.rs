//! One user's machine in a temporary folder.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::eventually;

/// A folder to work in, with a private `HOME` and `DEBRIEF_HOME`. Its daemon ends with it.
#[derive(Clone)]
pub(crate) struct World {
    pub(crate) dir: PathBuf,
    machine: Arc<Machine>,
}

struct Machine {
    root: PathBuf,
    _guard: TempDir,
}

/// What a command did.
#[derive(Debug)]
#[must_use]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl World {
    /// An empty folder outside git.
    pub(crate) fn plain() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(guard.path()).unwrap();
        for folder in ["home", "project"] {
            fs::create_dir(root.join(folder)).unwrap();
        }
        Self { dir: root.join("project"), machine: Arc::new(Machine { root, _guard: guard }) }
    }

    /// A repository with no commits, on the branch `main`.
    pub(crate) fn repo() -> Self {
        let world = Self::plain();
        world.git(&["init", "-q", "-b", "main"]);
        world
    }

    /// The same user in another folder, given relative to this one.
    pub(crate) fn at(&self, folder: impl AsRef<Path>) -> Self {
        Self {
            dir: dunce::canonicalize(self.dir.join(folder)).unwrap(),
            machine: self.machine.clone(),
        }
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.machine.root.join("home")
    }

    /// `DEBRIEF_HOME`.
    pub(crate) fn state(&self) -> PathBuf {
        self.machine.root.join("state")
    }

    /// Any program, in this folder, with nothing of the real environment but `PATH`.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.machine.command(program);
        command.current_dir(&self.dir);
        command
    }

    pub(crate) fn ctl_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_debriefctl"));
        command.args(arguments);
        command
    }

    pub(crate) fn ctl(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.ctl_command(arguments))
    }

    /// The `--json` output of a `debriefctl` command that must succeed.
    #[track_caller]
    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ctl(&[&["--json"], arguments].concat()).ok()).unwrap()
    }

    #[track_caller]
    pub(crate) fn resolve(&self, trace: &str, step: &str) -> Value {
        self.json(&["resolve", trace, step])
    }

    /// Has this folder watched, a clock tick clear of what follows.
    pub(crate) fn watch(&self) {
        self.ctl(&["watch"]).ok();
        self.tick();
    }

    /// A new connection, to a daemon that is started if need be.
    #[cfg(unix)]
    pub(crate) fn socket(&self) -> super::Socket {
        super::Socket::connect(self.json(&["daemon", "start"])["socket"].as_str().unwrap())
    }

    /// Signals this world's own daemon, and waits until a kill or a pause has taken hold.
    #[cfg(unix)]
    pub(crate) fn signal(&self, signal: Signal) {
        let pid = self.machine.daemon().expect("a daemon is running");
        kill_process(pid, signal).unwrap();
        if signal == Signal::STOP {
            let mut state = self.command("ps");
            state.args(["-o", "state=", "-p", &pid.to_string()]);
            eventually("the daemon pauses", || {
                Ran::of(&mut state).ok().starts_with('T').then_some(())
            });
        } else if signal != Signal::CONT {
            eventually("the daemon exits", || (self.machine.daemon() != Some(pid)).then_some(()));
        }
    }

    #[track_caller]
    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        Ran::of(self.command("git").args(arguments)).ok().trim_end().to_owned()
    }

    /// Commits everything, and gives the commit's id.
    pub(crate) fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    /// Where the trace of this name is, in the current layout.
    pub(crate) fn trace_path(name: &str) -> String {
        format!(".debrief/replay/{name}/{name}.jsonl")
    }

    /// Writes a trace, a clock tick clear of what came before.
    pub(crate) fn write_trace(&self, name: &str, steps: &[Value]) {
        self.tick();
        self.write(
            &Self::trace_path(name),
            steps.iter().map(|step| format!("{step}\n")).collect::<String>(),
        );
    }

    /// Appends a step in one write, a clock tick clear of what came before.
    pub(crate) fn append_step(&self, name: &str, step: &Value) {
        self.tick();
        let mut file =
            File::options().append(true).open(self.dir.join(Self::trace_path(name))).unwrap();
        file.write_all(format!("{step}\n").as_bytes()).unwrap();
    }

    /// Waits until the file clock has moved on.
    pub(crate) fn tick(&self) {
        let now = || {
            tempfile::tempfile_in(&self.machine.root)
                .unwrap()
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
        };
        let before = now();
        eventually("the file clock ticks", || (now() > before).then_some(()));
    }
}

impl Machine {
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().stdin(Stdio::null());
        let inherited =
            ["PATH", "DEBRIEF_IMITATE_FSEVENTS", "SYSTEMROOT", "PATHEXT", "TEMP", "TMP"];
        command
            .envs(inherited.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        if cfg!(windows) {
            command.env("USERPROFILE", self.root.join("home"));
        }
        command.env("HOME", self.root.join("home")).env("DEBRIEF_HOME", self.root.join("state"));
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    /// The process that holds this machine's daemon lock.
    #[cfg(unix)]
    fn daemon(&self) -> Option<Pid> {
        let lock = self.root.join("state/debriefd.lock");
        File::open(&lock).ok()?.try_lock_shared().err()?;
        Pid::from_raw(fs::read_to_string(lock).ok()?.trim().parse().ok()?)
    }
}

#[cfg(windows)]
impl Drop for Machine {
    fn drop(&mut self) {
        let _ = self.command(env!("CARGO_BIN_EXE_debriefctl")).args(["daemon", "stop"]).output();
    }
}

#[cfg(unix)]
impl Drop for Machine {
    fn drop(&mut self) {
        if let Some(pid) = self.daemon() {
            let _ = kill_process(pid, Signal::KILL);
            eventually("the daemon exits", || self.daemon().is_none().then_some(()));
        }
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().expect("the command was not killed"),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout
    }

    /// The standard error of a command that must exit with `code`.
    #[track_caller]
    pub(crate) fn fails(self, code: i32) -> String {
        assert_eq!(self.code, code, "{self:#?}");
        self.stderr
    }
}
