//! Every socket method. Those about the server itself are answered here.

use debrief_model::error::Result;
use debrief_proto::Done;
use debrief_proto::daemon::{
    GetSetting, Greeting, Hello, ListSettings, PROTOCOL, SetSetting, Shutdown, Status,
};
use debrief_proto::event::Subscribe;

use super::dispatch::{Connection, Methods};
use crate::commands::{
    check, comment, coverage, diff, export, hook, import, maintenance, pin, rebind, record, remove,
    replay, resolve, review, show, status, thread, trace, turns,
};
use crate::config::REPLAY_ENABLED;

pub(super) fn all() -> Methods {
    let mut methods = Methods::default();
    methods.add_own(|connection, _, _: Hello| Ok(greeting(connection)));
    methods.add_own(|connection, call, request: Status| {
        status::status(call, &request, greeting(connection))
    });
    methods.add_own(|connection, _, request| subscribe(connection, request));
    methods.add_own(|connection, _, _: Shutdown| {
        connection.shared.stop.notify_one();
        Ok(Done {})
    });

    methods.add(|call, _: ListSettings| call.daemon.config.list());
    methods.add(|call, request: GetSetting| call.daemon.config.get(&request.key));
    methods.add(|call, request: SetSetting| call.daemon.config.set(&request.key, request.value));
    methods.add(status::watch);
    methods.add(status::unwatch);
    methods.add(status::list_workspaces);

    methods.add(trace::list);
    methods.add(trace::get);
    methods.add(show::show);
    methods.add(trace::mark_read);
    methods.add(trace::capture);
    methods.add(remove::remove);
    methods.add(resolve::resolve);

    methods.add(pin::pin);
    methods.add(pin::preview);
    methods.add(pin::unpin);
    methods.add(diff::diff);
    methods.add(diff::diff_trace);
    methods.add(diff::diff_refs);
    methods.add(rebind::candidates);
    methods.add(rebind::rebind);
    methods.add(check::check);
    methods.add(coverage::coverage);
    methods.add(export::export);
    methods.add(import::import);

    methods.add(turns::list);
    methods.add(turns::by_hand);

    methods.add(hook::hook);
    methods.add(record::start);
    methods.add(record::step);
    methods.add(record::remove);
    methods.add(record::end);
    methods.add(comment::save);
    methods.add(comment::list);
    methods.add(comment::reply);
    methods.add(thread::start);
    methods.add(thread::reply);
    methods.add(thread::handback::send);
    methods.add(thread::handback::round);
    methods.add_long(thread::handback::wait);
    methods.add(thread::handback::confirm);

    methods.add(review::review);
    methods.add(review::mark);
    methods.add(review::text);
    methods.add_long(review::status);

    methods.add(maintenance::list_vanished);
    methods.add(maintenance::restore);
    methods.add_long(maintenance::gc);
    methods.add_long(maintenance::purge);
    methods.add_long(maintenance::doctor);

    methods.add_long(replay::available);
    methods.add_long(replay::turns);
    methods.add_long(replay::open);
    methods.add_long(replay::show);
    methods.add_long(replay::list);
    methods.add_long(replay::edit);
    methods.add_long(replay::undo);
    methods.add_long(replay::diff);
    methods.add_long(replay::payload);
    methods.add_long(replay::remove);
    methods
}

fn greeting(connection: &Connection) -> Greeting {
    let shared = &connection.shared;
    let replay = shared.daemon.config.is_on(&REPLAY_ENABLED);
    let offered = shared.methods.names().filter(|name| replay || !name.starts_with("replay."));
    Greeting {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        protocol: PROTOCOL,
        capabilities: offered.map(str::to_owned).collect(),
        pid: std::process::id(),
        socket: shared.socket.display().to_string(),
    }
}

fn subscribe(Connection { shared, peer }: &Connection, request: Subscribe) -> Result<Done> {
    let opened =
        request.workspace.map(|folder| shared.daemon.workspaces.open(&folder)).transpose()?;
    opened.iter().for_each(|opened| opened.workspace.catch_up());
    shared.subscribers.subscribe(peer, opened.map(|opened| opened.workspace.label()));
    Ok(Done {})
}
