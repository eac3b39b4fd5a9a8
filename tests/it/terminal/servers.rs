//! Waiting for a server to be ready.

use std::net::TcpListener;

use crate::support::{Sandbox, free_port};

fn port_of(listener: &TcpListener) -> String {
    listener.local_addr().unwrap().port().to_string()
}

/// A command that serves 503 until the file `healthy` exists, and then a redirection.
fn server(s: &Sandbox, port: &str) -> String {
    s.python(&format!(
        "
listener = socket.create_server(('127.0.0.1', {port}))
while True:
    with listener.accept()[0] as client:
        if client.recv(4096):
            code = 302 if os.path.exists('healthy') else 503
            client.sendall(b'HTTP/1.1 %d x\\r\\n\\r\\n' % code)
"
    ))
}

#[test]
fn a_port_is_ready_when_it_accepts_and_a_url_when_it_answers_well() {
    let (s, port) = (Sandbox::with_shell("bash"), free_port());
    let url = format!("http://localhost:{port}/health");
    let ready = s.pm(&[
        "run",
        "t",
        &server(&s, &port),
        "--until-port",
        &port,
        "--check",
    ]);
    assert_eq!(ready.expect("ready").exit_status, 0);
    s.pm(&["wait", "t", "--port", &port]).expect("ready");
    let early = s.pm(&["wait", "t", "--url", &url, "--timeout", "500ms"]);
    assert!(early.expect("timeout").mentions("status 503"));
    let waiter = s.arm(&["t", "--url", &url]);
    s.write("cwd/healthy", "");
    waiter.reply().expect("ready");
}

#[test]
fn new_waits_for_its_program_to_serve_and_checks_its_end() {
    let (s, port) = (Sandbox::new(), free_port());
    s.write("cwd/healthy", "");
    let url = format!("http://127.0.0.1:{port}");
    let new = |command: &str| s.pm(&["new", "--cmd", command, "--until-url", &url, "--check"]);
    let failed = new("echo broken; exit 3").expect("dead");
    assert_eq!((failed.output(), failed.exit_status), ("broken", 3));
    assert_eq!(new("true").exit_status, 125);
    let ready = new(&server(&s, &port)).expect("ready");
    assert!(ready.exit_status == 0 && ready["created"] == true);
    assert_eq!(s.pm(&["new", "--cmd", "cat", "--check"]).exit_status, 0);
}

#[test]
fn a_port_that_is_taken_starts_nothing() {
    let s = Sandbox::new();
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = port_of(&other);
    let url = format!("http://127.0.0.1:{port}/");
    s.pm(&["run", "t", "true", "--create", "--until-port", &port])
        .fails("E_EXISTS");
    s.pm(&["new", "--name", "t", "--cmd", "true", "--until-url", &url])
        .fails("E_EXISTS");
    s.pm(&["peek", "t"]).fails("E_NO_TERMINAL");
}

#[test]
fn a_launcher_that_has_ended_does_not_look_like_a_slow_one() {
    let (s, port) = (Sandbox::with_shell("bash"), free_port());
    s.pm(&["run", "t", "echo no; false", "--until-port", &port])
        .done(1, "no");
    let quiet = s.pm(&["run", "t", "true", "--until-port", &port, "--check"]);
    assert_eq!(quiet.done(0, "").exit_status, 125);
    // Whatever listens after the command has failed is some other server.
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    s.pm(&["run", "t", "echo in use; false", "--detach"]);
    s.until_status("t", "idle");
    s.pm(&["wait", "t", "--port", &port_of(&other)])
        .done(1, "in use");
}

#[test]
fn a_server_that_never_answers_does_not_hide_its_commands_end() {
    let s = Sandbox::with_shell("bash");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let gate = s.hold("(exit 2)");
    let waiter = s.arm(&[
        "t",
        "--url",
        &format!("http://127.0.0.1:{}", port_of(&silent)),
    ]);
    let _request = silent.accept().unwrap();
    gate.open();
    assert!(waiter.reply().done(2, "").mentions("has not answered"));
}
