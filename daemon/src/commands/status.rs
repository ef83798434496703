//! `status`, and which workspaces are watched.

use std::path::PathBuf;

use debrief_model::error::Result;
use debrief_model::warning::{Code, Warning};
use debrief_proto::daemon::{
    Greeting, ListWorkspaces, Status, StatusReport, Unwatch, Unwatched, Watch, Watching,
    WorkspaceList, WorkspaceStatus,
};
use debrief_repo::root::find_root;
use debrief_repo::trace_files;

use super::Call;
use super::maintenance::Maintenance;
use crate::capture::Workspace;
use crate::wire::ToWire;

pub(crate) fn status(
    call: &Call<'_>,
    request: &Status,
    greeting: Greeting,
) -> Result<StatusReport> {
    let (workspaces, root) = (&call.daemon.workspaces, find_root(&request.workspace)?);
    let context = workspaces.context(&root);
    let mut workspace = match workspaces.get(&root) {
        Some(workspace) => {
            workspace.catch_up();
            describe(&workspace)
        }
        None => WorkspaceStatus {
            root: root.display().to_string(),
            store: Some(&context.store.folder.path)
                .filter(|store| store.exists())
                .map(|store| store.display().to_string()),
            warnings: context.warnings().to_wire(),
            ..WorkspaceStatus::default()
        },
    };
    let settings = call.daemon.config.faults().into_iter().map(|fault| {
        Warning::new(
            Code::BadSetting,
            format!("{}. {}", fault.cause, fault.hint.unwrap_or_default()),
        )
    });
    // A store that cannot be used has its warning already.
    let quiet = Call { progress: &|_, _, _| {}, ..*call };
    let (usage, damage) = Maintenance::new(&quiet, &root).usage().ok().unzip();
    let failures = [workspaces.warning(), call.daemon.turns.warning(&context)];
    let warnings =
        failures.into_iter().flatten().chain(settings).chain(damage.into_iter().flatten());
    let warnings =
        warnings.chain(trace_files::passed_over(&root).into_iter().map(|it| it.warning()));
    workspace.warnings.extend(warnings.map(ToWire::to_wire));
    let others = workspaces.all().into_iter().filter(|other| other.root != root);
    Ok(StatusReport {
        daemon: greeting,
        traces: trace_files::all(&root).len(),
        usage,
        others: others.map(|other| describe(&other)).collect(),
        workspace,
    })
}

pub(crate) fn watch(call: &Call<'_>, request: Watch) -> Result<WorkspaceStatus> {
    let workspace = call.open(&request.workspace)?.workspace;
    call.daemon.workspaces.finish(&workspace);
    Ok(describe(&workspace))
}

pub(crate) fn unwatch(call: &Call<'_>, request: Unwatch) -> Result<Unwatched> {
    // A workspace that has been deleted can still be named.
    let (workspaces, given) = (&call.daemon.workspaces, PathBuf::from(&request.workspace));
    let root =
        if workspaces.get(&given).is_some() { given } else { find_root(&request.workspace)? };
    Ok(Unwatched { was_watched: workspaces.unwatch(&root), root: root.display().to_string() })
}

pub(crate) fn list_workspaces(call: &Call<'_>, _: ListWorkspaces) -> Result<WorkspaceList> {
    let workspaces = call.daemon.workspaces.all();
    Ok(WorkspaceList { workspaces: workspaces.iter().map(|it| describe(it)).collect() })
}

fn describe(workspace: &Workspace) -> WorkspaceStatus {
    WorkspaceStatus {
        root: workspace.label(),
        watching: if workspace.is_polling() { Watching::Polling } else { Watching::Events },
        store: Some(workspace.context().store.folder.path.display().to_string()),
        warnings: workspace.warnings().to_wire(),
    }
}
