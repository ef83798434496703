//! Hooks, live recording and comments.

use debrief_proto::agent::{
    Comment, EndRecording, Hook, ListComments, RecordStep, ReplyToComment, StartRecording,
};

use crate::agent::{comment, hook, record};
use crate::rpc::Methods;

pub(super) fn register(methods: &mut Methods) {
    methods.add(|call, request: Comment| comment::save(&call.open(&request.workspace)?, &request));
    methods.add(|call, request: ListComments| {
        comment::list(&call.open(&request.workspace)?, &request)
    });
    methods.add(|call, request: ReplyToComment| {
        comment::reply(&call.open(&request.workspace)?, &request)
    });
    methods.add(|call, request: StartRecording| {
        record::start(&call.open(&request.workspace)?, &request)
    });
    methods.add(|call, request: RecordStep| {
        record::step(&call.open(&request.workspace)?, &request, &call.daemon.config.excluded())
    });
    methods
        .add(|call, request: EndRecording| record::end(&call.open(&request.workspace)?, &request));
    methods.add(|call, request: Hook| hook::handle(&call.daemon, &request));
}
