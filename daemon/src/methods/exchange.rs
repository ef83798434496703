//! Importing and exporting traces.

use debrief_proto::exchange::{Export, Import};

use crate::exchange::{self, Extent};
use crate::rpc::Methods;

const CONTEXT: u32 = 3;

pub(super) fn register(methods: &mut Methods) {
    methods.add(|call, request: Export| {
        let view = call.open(&request.workspace)?.view(request.trace.as_deref())?;
        let around = Extent::Around(request.context.unwrap_or(CONTEXT));
        exchange::export(&view, if request.whole_files { Extent::WholeFile } else { around })
    });
    methods.add(|call, request: Import| {
        let opened = call.open(&request.workspace)?;
        let (file, excluded) = (opened.folder.join(&request.file), call.daemon.config.excluded());
        exchange::import(&opened.workspace, &file, request.name, &excluded)
    });
}
