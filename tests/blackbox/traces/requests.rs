//! Every method, called with awkward values of the right types.

use super::*;

const TEXTS: [&str; 16] = [
    "",
    "t",
    "e1",
    "e2",
    "@0",
    "@99999999999999999999",
    "HEAD",
    "HEAD@{",
    "--help",
    "src/a.rs",
    "git:HEAD:",
    "snapshot:src/a.rs",
    "workspace:src",
    "é\u{1b}[2J\n",
    "\0",
    "old 2",
];
const NUMBERS: [u64; 5] = [0, 1, 3, u32::MAX as u64, u64::MAX];

/// A value of the shape that `shape` describes.
fn invent(schema: &Value, shape: &Value, random: &mut fastrand::Rng) -> Value {
    let pick = |list: &Value, random: &mut fastrand::Rng| random.choice(list.as_array()?).cloned();
    if let Some(pointer) = shape["$ref"].as_str() {
        return invent(schema, schema.pointer(&pointer[1..]).unwrap(), random);
    }
    if let Some(one) = ["allOf", "anyOf", "oneOf"].iter().find_map(|it| pick(&shape[it], random)) {
        return invent(schema, &one, random);
    }
    if let Some(value) = shape.get("const").cloned().or_else(|| pick(&shape["enum"], random)) {
        return value;
    }
    match pick(&shape["type"], random).as_ref().unwrap_or(&shape["type"]).as_str() {
        Some("string") => random.choice(TEXTS).into(),
        Some("integer" | "number") => random.choice(NUMBERS).into(),
        Some("boolean") => random.bool().into(),
        Some("array") => {
            (0..random.u8(..3)).map(|_| invent(schema, &shape["items"], random)).collect()
        }
        Some("object") => {
            let fields = shape["properties"].as_object().into_iter().flatten();
            fields.map(|(name, shape)| (name, invent(schema, shape, random))).collect()
        }
        _ => Value::Null,
    }
}

#[test]
fn no_request_meets_a_fault_in_the_daemon() {
    let schema: Value = include_str!("../../../proto/schema.json").parse().unwrap();
    let methods = schema["properties"]["methods"]["properties"].as_object().unwrap();
    let (world, mut random) = (captured(), fastrand::Rng::with_seed(1));
    world.ctl(&["config", "set", "replay.enabled", "true"]).ok();
    let (mut socket, mut answered) = (world.socket(), 0);
    for (method, call) in methods.iter().filter(|(method, _)| *method != "shutdown") {
        world.write_trace("t", &[line("e1", 2), diff_step("e2", "git:HEAD:src/a.rs", A)]);
        for _ in 0..40 {
            let mut params = invent(&schema, &call["properties"]["params"], &mut random);
            params["workspace"] = json!(world.dir);
            // Most calls must get past the names, or little would be tried.
            if random.u8(..4) > 0 {
                (params["trace"], params["step"]) =
                    ("t".into(), random.choice(["e1", "e2"]).into());
            }
            // With no round to give, a wait would last as long as it is told to.
            if method == "review.wait" {
                socket.call("review.send", json!({"workspace": world.dir}));
            }
            let reply = socket.request(method, params.clone());
            assert_ne!(reply["error"]["data"]["kind"], "internal", "{method} {params}");
            if let Some(receipt) = reply["result"]["receipt"].as_str() {
                socket.call("review.received", json!({"workspace": world.dir, "receipt": receipt}));
            }
            answered += usize::from(reply.get("result").is_some());
        }
    }
    assert!(answered > 10 * methods.len(), "only {answered} calls were answered");
    assert_lacks(fs::read_to_string(world.state().join("debriefd.log")).unwrap(), "panicked");
}
