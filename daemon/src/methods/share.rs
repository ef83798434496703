//! Pinning, comparing and checking traces.

use debrief_proto::diff::{Diff, DiffRefs, DiffTrace};
use debrief_proto::share::{Check, Coverage, ListCandidates, Pin, Rebind, Unpin};

use crate::rpc::Methods;
use crate::{check, coverage, diff, pin, rebind};

pub(super) fn register(methods: &mut Methods) {
    methods.add(|call, request: Pin| {
        let opened = call.open(&request.workspace)?;
        let path = opened.view(request.trace.as_deref())?.path.clone();
        pin::pin(&opened.workspace, &path, request.commit.as_deref(), request.partial)
    });
    methods.add(|call, request: Unpin| {
        let opened = call.open(&request.workspace)?;
        pin::unpin(&opened.workspace, &opened.view(request.trace.as_deref())?.path)
    });
    methods.add(|call, request: Diff| {
        let (view, event) = call.open(&request.workspace)?.step(&request.trace, &request.step)?;
        diff::of_step(&view, &event)
    });
    methods.add(|call, request: DiffTrace| {
        diff::of_trace(&*call.open(&request.workspace)?.view(Some(&request.trace))?)
    });
    methods.add(|call, request: DiffRefs| {
        diff::between_refs(
            &call.open(&request.workspace)?,
            request.trace.as_deref(),
            &request.left,
            &request.right,
        )
    });
    methods.add(|call, request: ListCandidates| {
        let view = call.open(&request.workspace)?.view(Some(&request.trace))?;
        rebind::candidates(&view, request.step.as_deref(), &call.daemon.config.excluded())
    });
    methods.add(|call, request: Rebind| {
        let opened = call.open(&request.workspace)?;
        let (view, excluded) = (opened.view(Some(&request.trace))?, call.daemon.config.excluded());
        rebind::rebind(
            &opened.workspace,
            &view,
            request.step.as_deref(),
            &request.to,
            request.range,
            &excluded,
        )
    });
    methods.add(|call, request: Check| {
        check::check(&call.open(&request.workspace)?, &request.traces, request.fresh)
    });
    methods.add(|call, request: Coverage| {
        coverage::coverage(
            &*call.open(&request.workspace)?.view(Some(&request.trace))?,
            request.since.as_deref(),
        )
    });
}
