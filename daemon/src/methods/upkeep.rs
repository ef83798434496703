//! Looking after a store.

use std::path::Path;

use debrief_proto::upkeep::{
    CollectGarbage, Doctor, ListVanished, Purge, Purged, RestoreTrace, VanishedList,
};

use crate::error::{Error, ErrorKind, Result};
use crate::path::RelPath;
use crate::rpc::{Call, Methods};
use crate::upkeep::Upkeep;
use crate::workspace::find_root;

pub(super) fn register(methods: &mut Methods) {
    methods.add_long(|call, request: CollectGarbage| {
        let root = in_use(call, &request.workspace)?;
        tend(call, &root, |upkeep| upkeep.collect(request.keep_days, request.dry_run))
    });
    methods.add(|call, request: ListVanished| {
        let root = &call.open(&request.workspace)?.workspace.root;
        Ok(VanishedList { traces: tend(call, root, |upkeep| upkeep.vanished())? })
    });
    methods.add(|call, request: RestoreTrace| {
        let opened = call.open(&request.workspace)?;
        tend(call, &opened.workspace.root, |upkeep| upkeep.restore(&opened, &request.trace))
    });
    methods.add_long(purge);
    methods.add_long(|call, request: Doctor| {
        Ok(tend(call, &find_root(&request.workspace)?, |upkeep| upkeep.examine(request.repair)))
    });
}

fn purge(call: &Call, request: Purge) -> Result<Purged> {
    let root = in_use(call, &request.workspace)?;
    let given = Path::new(&request.workspace).join(&request.path);
    let path = RelPath::parse_in(&root, &given.to_string_lossy()).ok_or_else(|| {
        let cause = format!("`{}` is not a file or folder inside {}", request.path, root.display());
        Error::new(ErrorKind::Refused, cause).hint("Name its own workspace with `-C DIR`.")
    })?;
    tend(call, &root, |upkeep| upkeep.purge(&path, request.exclude, request.dry_run))
}

/// The workspace's root. If it has a store it is watched, so that its traces are all accounted for.
fn in_use(call: &Call, folder: &str) -> Result<std::path::PathBuf> {
    let root = find_root(folder)?;
    if call.daemon.workspaces.ground(&root).store.folder.path.exists() {
        call.open(folder)?;
    }
    Ok(root)
}

fn tend<T>(call: &Call, root: &Path, work: impl FnOnce(&Upkeep<'_>) -> T) -> T {
    let report = |message: &str, done, total| call.progress(message, done, total);
    work(&Upkeep::new(&call.daemon, call.daemon.workspaces.ground(root), &report))
}
