//! The protocol, as any client meets it.

use std::io::{Read, Write};

use super::*;

fn resolving(world: &World) -> Value {
    json!({"workspace": world.dir, "trace": "t", "step": "e1"})
}

fn call(id: usize, method: &str, params: &Value) -> String {
    format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
}

#[test]
fn hello_gives_versions_and_capabilities() {
    let greeting = World::plain().socket().call("hello", json!({"unknown": "is ignored"}));
    assert_eq!(greeting["version"], env!("CARGO_PKG_VERSION"));
    assert!(greeting["protocol"].is_u64());
    assert_has(&greeting["capabilities"], "\"resolve\"");
}

#[test]
fn an_error_has_a_code_a_kind_a_cause_and_a_hint() {
    let world = captured();
    let mut socket = world.socket();
    let good = resolving(&world);
    let cases = [
        ("reslove", good.clone(), -32601, "unknownMethod"),
        ("resolve", json!({"trace": 7}), -32602, "invalidRequest"),
        ("resolve", with(good.clone(), "workspace", "relative"), -32602, "invalidRequest"),
        ("resolve", with(good.clone(), "trace", "nothing"), -32000, "notFound"),
        ("resolve", with(good.clone(), "step", "@0"), -32000, "notFound"),
        ("resolve", with(good, "step", "@2"), -32000, "notFound"),
    ];
    for (method, params, code, kind) in cases {
        let error = &socket.request(method, params)["error"];
        assert_eq!(
            (&error["code"], &error["data"]["kind"]),
            (&json!(code), &json!(kind)),
            "{error}"
        );
        assert!(error["data"]["cause"].is_string() && error["data"]["hint"].is_string(), "{error}");
    }
}

#[test]
fn rubbish_is_refused_and_the_connection_goes_on() {
    let world = captured();
    let mut socket = world.socket();
    for (rubbish, code) in [(&b"\xff\x00 {\n"[..], -32700), (b"{}\n", -32600), (b"[1]\n", -32600)] {
        socket.send(rubbish);
        let response = socket.receive();
        assert_eq!((&response["id"], &response["error"]["code"]), (&json!(null), &json!(code)));
    }
    assert_eq!(verdict(&socket.call("resolve", resolving(&world))), "exact: old 2");
}

#[test]
fn requests_are_answered_in_order_and_notifications_not_at_all() {
    let world = captured();
    let mut socket = world.socket();
    socket.send(b"\r\n{\"jsonrpc\": \"2.0\", \"method\": \"hello\"}\r\n");
    let calls: String = (0..50).map(|id| call(id, "resolve", &resolving(&world))).collect();
    calls.as_bytes().chunks(999).for_each(|piece| socket.send(piece));
    (0..50).for_each(|id| assert_eq!(socket.receive()["id"], id));
}

#[test]
fn a_request_past_the_limit_is_refused_by_name() {
    let world = World::plain();
    let mut socket = world.socket();
    let _ = socket.stream.get_mut().write_all(&vec![b' '; (64 << 20) + 1]);
    assert_has(&socket.receive()["error"]["message"], "64 MiB");
}

#[test]
fn clients_that_stall_or_vanish_hold_up_no_other() {
    let world = watched();
    world.write(A, numbered("big", 50_000));
    world.record("t", &[line("e1", 2)]);
    let requests = call(1, "resolve", &resolving(&world)).repeat(20);
    let [mut silent, mut halfway, mut deaf, mut vanishing] = [(); 4].map(|()| world.socket());
    halfway.send(&requests.as_bytes()[..30]);
    deaf.call("subscribe", json!({}));
    deaf.send(requests.as_bytes());
    vanishing.send(requests.as_bytes());
    vanishing.stream.read_exact(&mut [0; 10]).unwrap();
    drop(vanishing);

    world.noticed(2, || world.append_step("t", &line("e2", 3)));
    assert_eq!(world.verdict("t", "e2"), "exact: big 3");
    assert_eq!(verdict(&silent.call("resolve", resolving(&world))), "exact: big 2");
    world.stop();
}

#[test]
fn a_subscriber_hears_of_each_change_in_its_own_workspace() {
    let world = unwatched();
    let other = world.cloned(&[]);
    other.watch();
    let mut socket = world.socket();
    socket.call("subscribe", json!({"workspace": world.dir}));
    other.record("elsewhere", &[line("x1", 2)]);

    world.write_trace("t", &[line("e1", 2)]);
    let added = socket.change(|_| true);
    assert_eq!((&added["workspace"], &added["path"]), (&json!(world.dir), &json!(TRACE)));
    assert_eq!((&added["change"], &added["info"]["unread"]), (&json!("added"), &json!(true)));
    world.append_step("t", &line("e2", 3));
    assert_eq!(socket.change(|change| change["info"]["steps"] == 2)["change"], "changed");
    world.ctl(&["show", "t"]).ok();
    socket.change(|change| change["info"]["unread"] == false);
    world.remove(TRACE);
    assert_eq!(socket.change(|change| change["change"] == "removed")["name"], "t");
}
