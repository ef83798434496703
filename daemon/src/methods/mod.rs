//! The socket methods: wire types in, the core's work, wire types out.

mod agent;
mod daemon;
mod exchange;
mod share;
mod trace;
mod upkeep;
mod workspace;

use crate::rpc::Methods;

pub(crate) fn all() -> Methods {
    let mut methods = Methods::default();
    daemon::register(&mut methods);
    workspace::register(&mut methods);
    trace::register(&mut methods);
    agent::register(&mut methods);
    share::register(&mut methods);
    exchange::register(&mut methods);
    upkeep::register(&mut methods);
    crate::chat::register(&mut methods);
    methods
}
