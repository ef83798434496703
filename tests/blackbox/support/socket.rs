//! A client that knows only the documented protocol.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

pub(crate) struct Socket {
    pub(crate) stream: BufReader<UnixStream>,
    notifications: VecDeque<Value>,
}

impl Socket {
    pub(crate) fn connect(path: &str) -> Self {
        let stream = UnixStream::connect(path).unwrap();
        stream.set_read_timeout(Some(super::DEADLINE)).unwrap();
        Self { stream: BufReader::new(stream), notifications: VecDeque::new() }
    }

    pub(crate) fn send(&mut self, bytes: &[u8]) {
        self.stream.get_mut().write_all(bytes).unwrap();
    }

    pub(crate) fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.stream.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The whole response to a call.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.send(format!("{call}\n").as_bytes());
        loop {
            let message = self.receive();
            if message.get("method").is_none() {
                return message;
            }
            self.notifications.push_back(message);
        }
    }

    /// The result of a call that must succeed.
    #[track_caller]
    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(response.get("error").is_none(), "{method}: {response}");
        response["result"].take()
    }

    /// The parameters of the next `trace.changed` that is `wanted`.
    pub(crate) fn change(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut message = self.notifications.pop_front().unwrap_or_else(|| self.receive());
            if message["method"] == "trace.changed" && wanted(&message["params"]) {
                return message["params"].take();
            }
        }
    }
}
