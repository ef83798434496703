//! The order of writes and syncs, which decides what a power cut leaves and which no kill shows.

use std::collections::HashSet;
use std::process::Stdio;

use super::*;

/// What a power cut could still undo, by the system calls so far.
#[derive(Default)]
struct Unsynced {
    contents: HashSet<String>,
    /// Names that were made, replaced or removed.
    names: HashSet<String>,
    /// Everything that was ever in either.
    touched: HashSet<String>,
}

/// Whether nothing could rebuild the file.
fn is_precious(path: &str) -> bool {
    let is_kept = ["/blobs/", "/manifests/", "/turns/", "/sessions/", "/forks/"]
        .iter()
        .any(|folder| path.contains(folder))
        || [".jsonl", ".pin.json", "/store.json"].iter().any(|ending| path.ends_with(ending));
    is_kept && !path.contains("draft") && !path.contains("/.assets/")
}

impl Unsynced {
    fn any(&self, part: &str) -> Option<&String> {
        self.contents
            .iter()
            .chain(&self.names)
            .find(|path| is_precious(path) && path.contains(part))
    }

    /// Follows one line of `strace -y`, which gives a descriptor's path in angle brackets.
    fn follow(&mut self, line: &str) {
        let Some((head, arguments)) = line.split_once('(') else { return };
        let descriptor = arguments.split(['<', '>']).nth(1).unwrap_or_default().to_owned();
        let named: Vec<_> = arguments.split('"').skip(1).step_by(2).map(str::to_owned).collect();
        match head.rsplit(' ').next().unwrap() {
            "write" | "sendto" if descriptor.starts_with("socket:") && line.contains("result") => {
                assert_eq!(self.any(""), None, "acknowledged too soon: {line}");
            }
            "write" => {
                if descriptor.contains("/manifests/") {
                    assert_eq!(self.any("/blobs/"), None, "named too soon: {line}");
                    if !self.touched.contains(&descriptor) {
                        self.names.insert(descriptor.clone());
                    }
                }
                self.contents.insert(descriptor);
            }
            "fsync" | "fdatasync" => {
                self.contents.remove(&descriptor);
                self.names.retain(|name| Path::new(name).parent() != Some(descriptor.as_ref()));
            }
            "rename" | "renameat" | "renameat2" => {
                // An exchange names the draft second.
                let turn = usize::from(line.contains("RENAME_EXCHANGE"));
                let (from, to) = (&named[turn], &named[1 - turn]);
                let is_torn = self.contents.remove(from) && is_precious(to);
                assert!(!is_torn, "renamed too soon: {line}");
                if to.contains("/turns/") || to.contains("/sessions/") {
                    assert_eq!(
                        self.any("/blobs/").or(self.any("/turns/")),
                        None,
                        "named too soon: {line}"
                    );
                }
                self.names.insert(to.clone());
            }
            // A text that comes back after a power cut does no harm.
            "unlink" | "unlinkat" if named[0].contains("/blobs/") => {
                assert_eq!(self.any("/manifests/"), None, "deleted too soon: {line}");
                self.touched.insert(format!("deleted {}", named[0]));
            }
            "unlink" | "unlinkat" if named[0].contains("/manifests/") => {
                self.names.insert(named[0].clone());
            }
            _ => {}
        }
        self.touched.extend(self.contents.iter().chain(&self.names).cloned());
    }
}

#[test]
#[ignore = "needs strace: .ci/run faults"]
fn nothing_is_named_renamed_or_acknowledged_before_it_is_synced() {
    let world = unwatched();
    let log = world.home().join("calls");
    let mut strace = world.command("strace");
    strace.args(["-f", "-y", "--successful-only", "-s", "64", "-o"]).arg(&log);
    strace.arg("--trace=write,sendto,fsync,fdatasync,/^rename,/^unlink");
    let mut daemon =
        strace.arg(env!("CARGO_BIN_EXE_debriefd")).stderr(Stdio::null()).spawn().unwrap();
    eventually("it listens", || (world.ctl(&["daemon", "status"]).code == 0).then_some(()));
    let mut socket = world.socket();
    let mut call = |method: &str, mut params: Value| {
        params["workspace"] = json!(world.dir);
        socket.call(method, params)
    };
    call("workspace.watch", json!({}));
    call("checkpoint", json!({}));
    world.write("c.rs", "in a turn\n");
    call("checkpoint", json!({}));
    world.write("b.rs", "only here\n");
    world.write_trace("t", &[line("e1", 2)]);
    world.write_trace("u", &[crate::support::step("e1", "b.rs", 1, 1)]);
    call("capture", json!({}));
    call("comment", json!({"trace": "t", "step": "e1", "text": "Why?"}));
    call("pin", json!({"trace": "t"}));
    world.remove(&World::trace_path("u"));
    call("capture", json!({}));
    call("gc", json!({"keepDays": 0}));
    call("config.set", json!({"key": "replay.enabled", "value": "true"}));
    world.write("chat", r#"{"model":"m","messages":[{"role":"user","content":"Hello"}]}"#);
    let fork = call("replay.open", json!({"file": "chat"}))["id"].take();
    call("replay.edit", json!({"fork": fork, "section": "1", "text": "Goodbye"}));
    world.stop();
    assert!(daemon.wait().unwrap().success());

    let mut unsynced = Unsynced::default();
    fs::read_to_string(log).unwrap().lines().for_each(|line| unsynced.follow(line));
    assert_eq!(unsynced.any(""), None);
    for part in
        ["/blobs/", "/manifests/", "/turns/", "/forks/", "t.jsonl", "t.pin.json", "deleted "]
    {
        let is_seen = unsynced.touched.iter().any(|path| is_precious(path) && path.contains(part));
        assert!(is_seen, "no call was seen for {part}");
    }
}
