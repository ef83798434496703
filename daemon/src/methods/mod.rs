//! The socket methods: wire types in, the core's work, wire types out.

mod daemon;

use crate::rpc::Methods;

pub(crate) fn all() -> Methods {
    let mut methods = Methods::default();
    daemon::register(&mut methods);
    crate::chat::register(&mut methods);
    methods
}
