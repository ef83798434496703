//! Checking every part, and rebuilding what can be rebuilt.

mod store;

use debrief_model::error::{Error, Result};
use debrief_model::trace::layout::DEBRIEF;
use debrief_model::warning::Code;
use debrief_proto::upkeep::{DoctorCheck, DoctorFinding, DoctorReport};
use debrief_repo::{bundle, trace_files};

use super::{Maintenance, count};
use crate::commands::hook::last_run;
use crate::config::REPLAY_ENABLED;

const REPAIR: &str = "Run `debriefctl doctor --repair`.";

/// What was looked at, and what is wrong with it.
type Checked = Result<(String, Vec<DoctorFinding>)>;

impl Maintenance<'_> {
    pub(super) fn doctor(&self, repair: bool) -> DoctorReport {
        self.settle();
        // Damage to the store keeps traces from being captured, and bundles from being built.
        let store = self.check_store(repair);
        let bundles = self.check_bundles(repair);
        let checked = [
            ("daemon", self.check_daemon()),
            ("settings", self.check_settings()),
            ("watches", self.check_watches(repair)),
            ("store", store),
            ("bundles", bundles),
        ];
        let has_replay = self.daemon.config.is_on(&REPLAY_ENABLED);
        let forks = has_replay.then(|| ("forks", self.check_forks(repair)));
        let check = |(name, checked): (&str, Checked)| {
            let (summary, findings) =
                checked.unwrap_or_else(|error| ("not checked".to_owned(), vec![failed(&error)]));
            DoctorCheck { name: name.to_owned(), summary, findings, notes: Vec::new() }
        };
        DoctorReport {
            checks: checked.into_iter().chain(forks).map(check).collect(),
            hook_runs: last_run::list(&self.daemon.state_dir, &self.context.root),
        }
    }

    fn check_daemon(&self) -> Checked {
        let fix = format!("Make room in {}, or make it writable.", self.daemon.state_dir.display());
        let not_remembered = self.daemon.workspaces.warning().map(|it| open(it.message, fix));
        let summary =
            format!("debriefd {}, process {}", env!("CARGO_PKG_VERSION"), std::process::id());
        Ok((summary, not_remembered.into_iter().collect()))
    }

    fn check_settings(&self) -> Checked {
        let config = &self.daemon.config;
        let file = config.list().map_or_else(|_| "not all in force".to_owned(), |list| list.file);
        Ok((file, config.faults().iter().map(failed).collect()))
    }

    fn check_watches(&self, repair: bool) -> Checked {
        let (workspaces, root) = (&self.daemon.workspaces, &self.context.root);
        let mut findings = Vec::new();
        if workspaces.get(root).is_none() && root.join(DEBRIEF).is_dir() {
            let cause = "this workspace is not watched, so its new steps are not captured";
            findings.push(if repair {
                workspaces.finish(&workspaces.open(&root.to_string_lossy())?.workspace);
                repaired(cause, "It is watched now.")
            } else {
                open(cause, "Run `debriefctl watch`.")
            });
        }
        let (summary, warnings) = match workspaces.get(root) {
            Some(workspace) => {
                workspace.rescan();
                (
                    if workspace.is_polling() { "by polling" } else { "by file events" },
                    workspace.warnings(),
                )
            }
            None => ("this workspace is not watched", self.context.warnings()),
        };
        findings.extend(warnings.into_iter().filter_map(|warning| {
            let fix = match warning.code {
                Code::Polling => "On Linux, raise `fs.inotify.max_user_watches` and `max_user_instances`. On a network disk, accept it with `debriefctl config set watch.poll true`.",
                Code::NotDurable | Code::NoBundle => "Make room on that disk, or make the folder writable. Leave the daemon running: it keeps trying.",
                Code::NotCaptured => "Remove that cause. The trace is then read again.",
                Code::GitUnusable => "See what `git status` says of the repository.",
                Code::Symlink => "Replace the link with a folder.",
                // The one is the store's finding, and the other has been made good by a scan.
                Code::StoreUnusable | Code::EventsLost => return None,
                _ => "See `debriefctl daemon logs`.",
            };
            Some(open(warning.message, fix))
        }));
        for file in trace_files::passed_over(root) {
            findings.push(open(file.warning().message, "Change that, or take it out of .debrief."));
        }
        Ok((summary.to_owned(), findings))
    }

    fn check_forks(&self, repair: bool) -> Checked {
        let health = self.daemon.replay.check_forks(repair)?;
        let index = health.index_fault.map(|cause| {
            let cause = format!("the index of forks is wrong: {cause}");
            if health.repaired {
                repaired(cause, "Rebuilt from the forks.")
            } else {
                open(cause, REPAIR)
            }
        });
        Ok((
            count(health.forks, "fork"),
            health.unreadable.iter().map(failed).chain(index).collect(),
        ))
    }

    fn check_bundles(&self, repair: bool) -> Checked {
        let Some(workspace) = self.daemon.workspaces.get(&self.context.root) else {
            return Ok(("not checked, as this workspace is not watched".to_owned(), Vec::new()));
        };
        workspace.finish();
        let (traces, excluded) = (workspace.traces(), self.daemon.config.excluded());
        let (mut checked, mut findings) = (0, Vec::new());
        for (done, trace) in traces.iter().enumerate() {
            self.call.advance("Checking bundles", done, traces.len())?;
            // A trace that cannot be read is a finding of its own.
            let Ok(view) = workspace.view(trace) else { continue };
            let Some(faults) = bundle::verify(&view, &excluded) else { continue };
            checked += 1;
            for file in &faults.altered {
                findings.push(open(
                    format!("{file} is not the snapshot that Debrief put there"),
                    "Move it away or delete it, then run `debriefctl doctor --repair`.",
                ));
            }
            if faults.broken.is_empty() {
                continue;
            }
            let files = count(faults.broken.len(), "file");
            let cause = format!("the bundle of {trace} has {files} missing or damaged");
            let rebuild = || {
                faults.clear(&view)?;
                Ok(bundle::verify(&*workspace.capture(trace)?, &excluded))
            };
            findings.push(match repair.then(rebuild) {
                None => open(cause, REPAIR),
                Some(Err(error)) => failed(&error),
                Some(Ok(Some(left))) if !left.broken.is_empty() => {
                    open(cause, "It could not be written. Move what is in its way.")
                }
                Some(Ok(_)) => repaired(cause, "Rebuilt from the store."),
            });
        }
        Ok((count(checked, "bundle"), findings))
    }
}

fn open(cause: impl Into<String>, fix: impl Into<String>) -> DoctorFinding {
    DoctorFinding { cause: cause.into(), fix: fix.into(), repaired: false }
}

fn repaired(cause: impl Into<String>, done: impl Into<String>) -> DoctorFinding {
    DoctorFinding { repaired: true, ..open(cause, done) }
}

fn failed(error: &Error) -> DoctorFinding {
    open(&error.cause, error.hint.as_deref().unwrap_or("Remove that cause, and try again."))
}
