//! Comparing two versions that the user names.

use debrief_proto::diff::FileDiff;
use debrief_proto::resolve::Source;

use super::{Version, compare};
use crate::bind::Hand;
use crate::error::{Error, ErrorKind, Result};
use crate::path::RelPath;
use crate::resolve::Resolver;
use crate::source;
use crate::text::Flaw;
use crate::trace::{Reference, Target};
use crate::workspace::{Ground, Opened, View};

pub(crate) fn between_refs(
    opened: &Opened,
    trace: Option<&str>,
    left: &str,
    right: &str,
) -> Result<FileDiff> {
    let ground = opened.workspace.ground();
    let (old, new) =
        (version(opened, &ground, trace, left)?, version(opened, &ground, trace, right)?);
    if old.served.is_absent && new.served.is_absent {
        return Err(Error::new(
            ErrorKind::NotFound,
            format!("there is a file on neither side: `{left}`, `{right}`"),
        )
        .hint(format!("Paths start from the workspace's root, {}", ground.root.display())));
    }
    Ok(compare(&ground, old, new))
}

fn version(
    opened: &Opened,
    ground: &Ground,
    trace: Option<&str>,
    written: &str,
) -> Result<Version> {
    let reference = Reference::parse(written, &ground.root);
    if written.starts_with("git:") && !matches!(reference.target, Target::Revision(_)) {
        return Err(Error::new(ErrorKind::InvalidRequest, format!("`{written}` names no file"))
            .hint("Write it as git:<rev>:<path>."));
    }
    let refusal =
        |flaw: Flaw| Error::new(ErrorKind::Refused, format!("`{written}` {}", flaw.predicate()));
    let path = reference.path.as_ref().ok_or_else(|| refusal(Flaw::Outside))?;
    let version = match &reference.target {
        Target::Snapshot => return snapshot(opened, trace, path),
        Target::Workspace => {
            Version::plain(path.as_str(), Source::Workspace, source::text(&ground.root, path))
        }
        Target::Revision(revision) => {
            let git = ground.require_git()?;
            let commit = git.require(Some(revision))?;
            let mut version = Version::plain(path.as_str(), Source::Git, git.file(commit, path));
            version.served.commit = Some(commit.to_string());
            version
        }
    };
    match version.served.text {
        Err(flaw) if !version.served.is_absent => Err(refusal(flaw)),
        _ => Ok(version),
    }
}

/// The file as the trace showed it last. With no trace named, that is the newest that shows it.
fn snapshot(opened: &Opened, trace: Option<&str>, path: &RelPath) -> Result<Version> {
    let found = match trace {
        Some(trace) => last_shown(&*opened.view(Some(trace))?, path),
        None => opened
            .workspace
            .traces()
            .iter()
            .find_map(|trace| last_shown(&*opened.workspace.view(trace).ok()?, path)),
    };
    found.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("there is no snapshot of {path}")).hint(
            "Paths start from the workspace's root, and only a file that a step shows has a snapshot.",
        )
    })
}

fn last_shown(view: &View, path: &RelPath) -> Option<Version> {
    let resolver = Resolver::new(view);
    view.file.code_steps().rev().find_map(|event| {
        let shown = event.shows.as_ref().filter(|shown| shown.path.as_ref() == Some(path))?;
        let served = resolver.authored(event, Hand::Shown, shown);
        let is_snapshot =
            served.known_text().is_some() && !matches!(shown.target, Target::Revision(_));
        is_snapshot.then(|| Version { path: path.to_string(), served })
    })
}
