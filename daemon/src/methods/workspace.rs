//! Watching workspaces, and reporting on them.

use std::path::PathBuf;

use debrief_proto::daemon::{
    ListWorkspaces, Status, StatusReport, Unwatch, Unwatched, Watch, WorkspaceList, WorkspaceStatus,
};
use debrief_proto::event::Subscribe;
use debrief_proto::{Done, Warning};

use crate::describe;
use crate::error::Result;
use crate::rpc::{Call, Methods};
use crate::trace::layout;
use crate::upkeep::Upkeep;
use crate::workspace::{Opened, find_root};

pub(super) fn register(methods: &mut Methods) {
    methods.add(|call, request: Watch| {
        let workspace = call.open(&request.workspace)?.workspace;
        call.daemon.workspaces.finish(&workspace);
        Ok(workspace.status())
    });
    methods.add(|call, request: Unwatch| {
        // A workspace that has been deleted can still be named.
        let given = PathBuf::from(&request.workspace);
        let root = if call.daemon.workspaces.get(&given).is_some() {
            given
        } else {
            find_root(&request.workspace)?
        };
        Ok(Unwatched {
            was_watched: call.daemon.workspaces.unwatch(&root),
            root: root.display().to_string(),
        })
    });
    methods.add(|call, _: ListWorkspaces| {
        Ok(WorkspaceList {
            workspaces: call
                .daemon
                .workspaces
                .all()
                .iter()
                .map(|workspace| workspace.status())
                .collect(),
        })
    });
    methods.add(status);
    methods.add(|call, request: Subscribe| {
        let opened = request.workspace.map(|folder| call.open(&folder)).transpose()?;
        opened.iter().for_each(|opened| opened.workspace.catch_up());
        call.daemon.hub.subscribe(&call.peer, opened.map(|opened| opened.workspace.label()));
        Ok(Done {})
    });
}

impl Call {
    /// The workspace that a request names, which is watched from now on.
    pub(crate) fn open(&self, folder: &str) -> Result<Opened> {
        self.daemon.workspaces.open(folder)
    }
}

fn status(call: &Call, request: Status) -> Result<StatusReport> {
    let (workspaces, root) = (&call.daemon.workspaces, find_root(&request.workspace)?);
    let ground = workspaces.ground(&root);
    let mut workspace = match workspaces.get(&root) {
        Some(workspace) => {
            workspace.catch_up();
            workspace.status()
        }
        None => WorkspaceStatus {
            root: root.display().to_string(),
            store: Some(&ground.store.folder.path)
                .filter(|store| store.exists())
                .map(|store| store.display().to_string()),
            warnings: describe::ground_warnings(&ground),
            ..WorkspaceStatus::default()
        },
    };
    workspace.warnings.extend(workspaces.warning());
    workspace.warnings.extend(call.daemon.config.faults().into_iter().map(|fault| {
        Warning::new("bad-setting", format!("{}. {}", fault.cause, fault.hint.unwrap_or_default()))
    }));
    // A store that cannot be used has its warning already.
    let (usage, damage) = Upkeep::new(&call.daemon, ground, &|_, _, _| {}).usage().ok().unzip();
    workspace.warnings.extend(damage.into_iter().flatten());
    Ok(StatusReport {
        daemon: super::daemon::greeting(&call.daemon),
        traces: layout::scan(&root, &layout::debrief_folder(), &mut |_| {}).len(),
        usage,
        others: workspaces
            .all()
            .iter()
            .filter(|other| other.root != root)
            .map(|other| other.status())
            .collect(),
        workspace,
    })
}
