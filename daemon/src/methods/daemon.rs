//! The daemon itself, and its settings.

use debrief_proto::Done;
use debrief_proto::daemon::{
    GetSetting, Greeting, Hello, ListSettings, PROTOCOL, SetSetting, Shutdown,
};

use crate::config::REPLAY_ENABLED;
use crate::rpc::Methods;
use crate::service::Daemon;

pub(super) fn register(methods: &mut Methods) {
    methods.add(|call, _: Hello| Ok(greeting(&call.daemon)));
    methods.add(|call, _: Shutdown| {
        call.daemon.stop.notify_one();
        Ok(Done {})
    });
    methods.add(|call, _: ListSettings| call.daemon.config.list());
    methods.add(|call, request: GetSetting| call.daemon.config.get(&request.key));
    methods.add(|call, request: SetSetting| call.daemon.config.set(&request.key, request.value));
}

pub(super) fn greeting(daemon: &Daemon) -> Greeting {
    let replay = daemon.config.is_on(&REPLAY_ENABLED);
    let offered = daemon.methods.names().filter(|name| replay || !name.starts_with("replay."));
    Greeting {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        protocol: PROTOCOL,
        capabilities: offered.map(str::to_owned).collect(),
        pid: std::process::id(),
        socket: daemon.options.socket.display().to_string(),
    }
}
