//! The server of `review --web`. The page is tested in browsers by `.ci/suites/html`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::recorded;
use crate::support::{DEADLINE, World, eventually, step};

struct Server {
    process: Child,
    port: u16,
    /// `/TOKEN/`.
    path: String,
}

struct Answer {
    status: u16,
    head: String,
    body: String,
}

impl Server {
    fn start(world: &World) -> Self {
        Self::of(&mut world.ctl_command(&["review", "--web", "--no-open", "--port=0", "--json"]))
    }

    fn of(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let line = first_line(process.stdout.as_mut().unwrap());
        let url = serde_json::from_str::<Value>(&line).unwrap()["url"].take();
        let rest = url.as_str().unwrap().strip_prefix("http://127.0.0.1:").unwrap();
        let (port, path) = rest.split_at(rest.find('/').unwrap());
        Self { port: port.parse().unwrap(), path: path.to_owned(), process }
    }

    fn send(&self, request: &str, headers: &str, body: &str) -> Answer {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        let length = body.len();
        let head = format!(
            "{request} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n"
        );
        stream.write_all((head + body).as_bytes()).unwrap();
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Answer {
            status: head[9..12].parse().unwrap(),
            head: head.to_owned(),
            body: body.to_owned(),
        }
    }

    fn get(&self, path: &str) -> Answer {
        self.send(&format!("GET {path}"), "Host: localhost\r\n", "")
    }

    fn post(&self, name: &str, headers: &str, body: &Value) -> Answer {
        let headers = format!("{headers}Content-Type: application/json\r\n");
        self.send(&format!("POST {}api/{name}", self.path), &headers, &body.to_string())
    }

    fn call(&self, name: &str, body: &Value) -> Answer {
        self.post(name, "Host: localhost\r\n", body)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn first_line(output: impl Read) -> String {
    BufReader::new(output).lines().next().unwrap().unwrap()
}

fn changed() -> World {
    let world = recorded(&[]);
    world.write("b.txt", "new text\n");
    world
}

fn comments(world: &World) -> usize {
    world.json(&["comments"])["comments"].as_array().unwrap().len()
}

#[test]
fn every_request_needs_this_runs_token() {
    let world = changed();
    let (server, other) = (Server::start(&world), Server::start(&world));
    let own = &server.path;
    let (short, long) =
        (format!("{}/", &own[..own.len() - 2]), format!("{}0/", &own[..own.len() - 1]));
    for start in ["/", "//", "/open/", &other.path, &short, &long] {
        for part in ["", "page.css", "main.js", "changes"] {
            let answer = server.get(&format!("{start}{part}"));
            assert!(answer.status >= 403 && !answer.body.contains(own), "{start}{part}");
        }
        let headers = "Host: localhost\r\nContent-Type: application/json\r\n";
        let request = format!("POST {start}api/comment");
        assert!(server.send(&request, headers, r#"{"text": "a", "once": "a"}"#).status >= 403);
    }
    assert_eq!(comments(&world), 0);
    let page = server.get(own);
    assert_eq!(page.status, 200);
    assert!(
        page.head.contains("default-src 'none'") && page.head.contains("frame-ancestors 'none'")
    );
    assert!(
        !page.head.contains("unsafe") && !page.head.contains("access-control"),
        "{}",
        page.head
    );
}

#[test]
fn another_host_or_site_is_refused_and_a_forwarded_port_is_not() {
    let world = changed();
    let server = Server::start(&world);
    let comment = json!({"text": "Why?", "once": "1"});
    for headers in [
        "",
        "Host: example.com\r\n",
        "Host: localhost.example.com\r\n",
        "Host: example.com@localhost\r\n",
        "Host: localhost\r\nHost: example.com\r\n",
        "Host: localhost:8\r\nOrigin: http://example.com\r\n",
        "Host: localhost:8\r\nOrigin: http://localhost:9\r\n",
        "Host: localhost:8\r\nOrigin: null\r\n",
        "Host: localhost:8\r\nSec-Fetch-Site: cross-site\r\n",
    ] {
        assert_eq!(server.post("comment", headers, &comment).status, 403, "{headers}");
        assert_eq!(server.send(&format!("GET {}", server.path), headers, "").status, 403);
    }
    let as_form = "Host: localhost\r\nContent-Type: text/plain\r\n";
    let request = format!("POST {}api/comment", server.path);
    assert_eq!(server.send(&request, as_form, &comment.to_string()).status, 415);
    assert_eq!(comments(&world), 0);
    for host in ["localhost:8", "127.0.0.1:8", "[::1]:8"] {
        let headers = format!("Host: {host}\r\nOrigin: http://{host}\r\n");
        assert_eq!(server.post("comment", &headers, &comment).status, 200);
    }
    assert_eq!(comments(&world), 1);
}

#[test]
fn it_serves_nothing_but_this_review() {
    let world = changed();
    world.write("../other/.debrief/.keep", "");
    let other = world.at("../other");
    other.write("c.txt", "private\n");
    other.write_trace("theirs", &[step("e1", "c.txt", 1, 1)]);
    let server = Server::start(&world);
    for part in ["a.txt", "../a.txt", "%2e%2e/a.txt", ".git/config", "api/view", "scripts/main.js"]
    {
        assert_eq!(server.get(&format!("{}{part}", server.path)).status, 404, "{part}");
    }
    let trace = other.dir.join(World::trace_path("theirs"));
    let answer = server.call("view", &json!({"scope": {"trace": trace, "asTraced": true}}));
    assert_eq!(answer.status, 404, "{}", answer.body);
    let comment = json!({"text": "a", "once": "a", "trace": trace, "step": "e1"});
    server.call("comment", &comment);
    assert_eq!(comments(&other), 0);
    assert_eq!(server.call("resolve", &json!({})).status, 404);
    assert_eq!(server.call("card", &json!({"view": "x"})).status, 400);
    assert!(server.call("view", &json!({"workspace": other.dir})).body.contains("new text"));
}

#[test]
fn a_browser_is_given_an_address_that_works_once_and_is_not_the_token() {
    let world = changed();
    world.write("../browser", "#!/bin/sh\necho \"$1\" >../opening && mv ../opening ../opened\n");
    let browser = world.dir.join("../browser");
    std::fs::set_permissions(&browser, PermissionsExt::from_mode(0o755)).unwrap();
    let server =
        Server::of(world.ctl_command(&["review", "--web", "--json"]).env("BROWSER", browser));
    let opened =
        eventually("it is opened", || std::fs::read_to_string(world.dir.join("../opened")).ok());
    assert!(!opened.contains(&server.path), "{opened}");
    let ticket = opened.trim().strip_prefix(&format!("http://127.0.0.1:{}", server.port)).unwrap();
    assert!(server.get(ticket).head.contains(&format!("location: ..{}", server.path)));
    assert_eq!(server.get(ticket).status, 403);
}

#[test]
fn it_says_when_it_cannot_open_a_browser_or_have_the_port_or_the_change() {
    let world = changed();
    let mut server =
        Server::of(world.ctl_command(&["review", "--web", "--json"]).env("BROWSER", "false"));
    let said = first_line(server.process.stderr.as_mut().unwrap());
    assert!(said.contains(&format!("ssh -L {0}:127.0.0.1:{0}", server.port)), "{said}");

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let said = world.ctl(&["review", "--web", "--no-open", "--port", &port]).fails(1);
    assert!(said.contains(&format!("port {port} is in use")), "{said}");
    assert!(
        world
            .ctl(&["review", "--web", "--no-open", "--since", "nowhere"])
            .fails(1)
            .contains("nowhere")
    );
    assert!(world.ctl(&["review", "--no-open"]).fails(2).contains("--web"));
}

#[test]
fn it_outlasts_the_daemon_and_says_when_the_workspace_has_gone() {
    let world = changed();
    let mut server = Server::start(&world);
    world.ctl(&["daemon", "stop"]).ok();
    assert!(server.call("view", &json!({})).body.contains("new text"));
    std::fs::rename(&world.dir, world.dir.with_file_name("moved")).unwrap();
    assert!(server.call("view", &json!({})).body.contains("project is gone"));
    assert!(first_line(server.process.stderr.as_mut().unwrap()).contains("project is gone"));
}
