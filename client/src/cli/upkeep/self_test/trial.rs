//! One run of a race: an agent's moves, and a note of what it saw at each step.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use debrief_proto::agent::{Hook, HookEvent, RecordStep, StartRecording};
use serde_json::json;

use crate::cli::scratch::{self, Repository, failed};
use crate::{Client, Home, Result, launch};

/// Longer than the tick of any disk's clock, or than the daemon keeps a file open.
const PATIENCE: Duration = Duration::from_secs(3);

/// It has a source and a trace of its own.
pub(super) struct Trial<'a> {
    repository: &'a Repository,
    home: &'a Home,
    client: &'a mut Client,
    name: &'a str,
    version: usize,
    /// For each step, the version of the source that it was written about.
    seen: Vec<usize>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        repository: &'a Repository,
        home: &'a Home,
        client: &'a mut Client,
        name: &'a str,
    ) -> Self {
        Self { repository, home, client, name, version: 0, seen: Vec::new() }
    }

    /// Each step's id, and the text that its author saw.
    pub(super) fn steps(self) -> Vec<(String, String)> {
        let step = |(number, version)| (format!("e{number}"), text(self.name, version));
        (1..).zip(self.seen.iter().copied()).map(step).collect()
    }

    fn source(&self) -> String {
        format!("{}/code/source.txt", self.name)
    }

    fn other_source(&self) -> String {
        format!("{}/other/source.txt", self.name)
    }

    fn trace(&self) -> String {
        format!(".debrief/replay/{0}/{0}.jsonl", self.name)
    }

    /// Notes a new step, and gives the lines of all steps from the one at `first`.
    fn lines_from(&mut self, first: usize) -> String {
        self.seen.push(self.version);
        let line = |number: usize| {
            let range = json!({"startLine": number, "startCol": 0, "endLine": number, "endCol": 0});
            let step = json!({
                "id": format!("e{number}"), "type": "highlightRange", "title": self.name,
                "narration": format!("Line {number}."), "filePath": self.source(), "range": range,
            });
            format!("{step}\n")
        };
        (first + 1..=self.seen.len()).map(line).collect()
    }

    fn done(&mut self, outcome: io::Result<()>) -> Result<&mut Self> {
        outcome.map(|()| self).map_err(failed("write its files"))
    }

    pub(super) fn wait(&mut self, time: Duration) -> &mut Self {
        thread::sleep(time);
        self
    }

    /// Waits no longer than it takes for the disk's clock to move on.
    pub(super) fn tick(&mut self) -> &mut Self {
        let clock = self.repository.path(".git/clock");
        let now = || fs::write(&clock, "tick").and_then(|()| clock.metadata()?.modified()).ok();
        let then = now();
        launch::wait(PATIENCE, || now() > then);
        self
    }

    pub(super) fn edit(&mut self) -> Result<&mut Self> {
        self.version += 1;
        self.repository.write(&self.source(), &text(self.name, self.version)).map(|()| self)
    }

    /// The source keeps its size and its time of last writing.
    pub(super) fn edit_unnoticed(&mut self) -> Result<&mut Self> {
        let path = self.repository.path(&self.source());
        let before = fs::metadata(&path).and_then(|facts| facts.modified());
        self.edit()?;
        self.done(
            before.and_then(|time| File::options().write(true).open(path)?.set_modified(time)),
        )
    }

    pub(super) fn prepare_other(&mut self) -> Result<&mut Self> {
        self.repository.write(&self.other_source(), &text(self.name, 0)).map(|()| self)
    }

    pub(super) fn swap_file(&mut self) -> Result<&mut Self> {
        let [from, to] = [self.other_source(), self.source()].map(|it| self.repository.path(&it));
        self.done(rename(&from, &to))
    }

    pub(super) fn swap_folder(&mut self) -> Result<&mut Self> {
        let [code, other, old] =
            ["code", "other", "old"].map(|it| self.repository.path(self.name).join(it));
        self.done(rename(&code, &old).and_then(|()| rename(&other, &code)))
    }

    pub(super) fn append(&mut self) -> Result<&mut Self> {
        let (path, line) = (self.repository.path(&self.trace()), self.lines_from(self.seen.len()));
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        let file = made.and_then(|()| File::options().append(true).create(true).open(&path));
        self.done(file.and_then(|mut file| file.write_all(line.as_bytes())))
    }

    pub(super) fn rewrite(&mut self) -> Result<&mut Self> {
        let lines = self.lines_from(0);
        self.repository.write(&self.trace(), &lines).map(|()| self)
    }

    pub(super) fn draft(&mut self) -> Result<&mut Self> {
        let lines = self.lines_from(0);
        self.repository.write(&format!("{}.new", self.trace()), &lines).map(|()| self)
    }

    pub(super) fn place_draft(&mut self) -> Result<&mut Self> {
        let path = self.repository.path(&self.trace());
        self.done(rename(&path.with_added_extension("new"), &path))
    }

    pub(super) fn record(&mut self) -> Result<&mut Self> {
        let (workspace, name) = (self.repository.workspace(), self.name.to_owned());
        if self.seen.is_empty() {
            let (workspace, name) = (workspace.clone(), name.clone());
            self.client.call(&StartRecording { workspace, name, ..Default::default() })?;
        }
        self.seen.push(self.version);
        let (path, quote) = (Some(self.source()), Some(format!("line {} ", self.seen.len())));
        let step = RecordStep { workspace, trace: name, path, quote, ..Default::default() };
        self.client.call(&RecordStep { title: "A line".to_owned(), ..step }).map(|_| self)
    }

    pub(super) fn hook(&mut self, event: HookEvent) -> Result<&mut Self> {
        let files = Vec::from_iter((event == HookEvent::AfterWrite).then(|| self.trace()));
        let (workspace, agent) = (self.repository.workspace(), "self-test".to_owned());
        self.client.call(&Hook { workspace, agent, event, files, ..Hook::default() }).map(|_| self)
    }

    pub(super) fn stop(&mut self) -> Result<&mut Self> {
        Client::stop(self.home).map(|_| self)
    }

    pub(super) fn start(&mut self) -> Result<&mut Self> {
        *self.client = scratch::start_daemon(self.home)?;
        Ok(self)
    }
}

/// Every version has the same length, and no line of another's.
fn text(name: &str, version: usize) -> String {
    (1..=3).map(|line| format!("line {line} of {name}, version {version}\n")).collect()
}

/// Windows refuses a rename for as long as the daemon is reading the file.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    launch::wait(PATIENCE, || fs::rename(from, to).is_ok())
        .then_some(())
        .map_or_else(|| fs::rename(from, to), Ok)
}
