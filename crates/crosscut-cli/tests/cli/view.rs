//! `crosscut view`.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Stdio},
};

use crate::{
    profiler_cli::ProfilerCli,
    scripted::{holding, pipeline},
};

/// A running `crosscut view`, with the two addresses that it printed.
struct View {
    child: Child,
    profile: String,
    viewer: String,
}

impl View {
    fn start(options: &[&str]) -> Self {
        let sandbox = holding(&pipeline());
        let mut command =
            sandbox.crosscut(&["view", "--no-open", "--viewer", "http://viewer.invalid/"]);
        let mut child =
            command.args(options).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut address =
            || lines.next().unwrap().unwrap().split_whitespace().nth(1).unwrap().to_owned();
        Self { profile: address(), viewer: address(), child }
    }

    fn host_and_path(&self) -> (&str, &str) {
        let address = self.profile.strip_prefix("http://").unwrap();
        address.split_at(address.find('/').unwrap())
    }

    fn request(&self, method: &str, path: &str) -> String {
        let mut stream = TcpStream::connect(self.host_and_path().0).unwrap();
        write!(stream, "{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n")
            .unwrap();
        io::read_to_string(stream).unwrap()
    }
}

impl Drop for View {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
fn the_viewer_s_own_code_loads_the_served_profile() {
    let view = View::start(&[]);
    let encoded = view.viewer.strip_prefix("http://viewer.invalid/from-url/").unwrap();
    assert!(!encoded.contains(['/', ':']));
    assert_eq!(percent_encoding::percent_decode_str(encoded).decode_utf8().unwrap(), view.profile);
    let viewer = ProfilerCli::load(&view.profile);
    viewer.select("app");
    assert_eq!(viewer.total("decode"), 30.0);
}

#[test]
fn the_viewer_gets_only_the_part_that_was_asked_for() {
    // The second frame ends after 21.43 ms.
    let view = View::start(&["--to", "21.43ms"]);
    let viewer = ProfilerCli::load(&view.profile);
    viewer.select("app");
    assert_eq!(viewer.total("decode"), 6.0);
}

#[test]
fn only_the_path_with_this_run_s_token_is_served() {
    let (view, other) = (View::start(&[]), View::start(&[]));
    let (host, path) = view.host_and_path();
    assert!(host.starts_with("127.0.0.1:"));
    let _silent = TcpStream::connect(host).unwrap();
    let answer = view.request("GET", path);
    assert!(
        answer.starts_with("HTTP/1.1 200") && answer.contains("Access-Control-Allow-Origin: *")
    );
    assert!(
        answer.contains("sharpen") && view.request("OPTIONS", path).starts_with("HTTP/1.1 204")
    );
    assert!(view.request("DELETE", path).starts_with("HTTP/1.1 405"));
    let beside = path.replace("profile.json", "../run.crosscut");
    for wrong in ["/", "/profile.json", "/run.crosscut", &beside, other.host_and_path().1] {
        let answer = view.request("GET", wrong);
        assert!(
            answer.starts_with("HTTP/1.1 404") && answer.ends_with("\r\n\r\n"),
            "{wrong}: {answer}"
        );
    }
}

#[test]
fn a_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let message = holding(&pipeline()).error(&["view", "--no-open", "--port", &port]);
    assert!(message.contains(&format!("port {port}")), "{message}");
}
