//! Calls that cover several machines.

use serde_json::{Value, json};

use super::{Far, pair};
use crate::support::Sandbox;

pub fn column(rows: &Value, member: &str) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[member].clone())
        .collect()
}

/// `t` here and on `far`, and a host `gone` that does not answer.
pub fn three() -> (Sandbox, Far) {
    let (near, far) = pair();
    near.pm(&["new", "--name", "t"]).expect("created");
    Far::new(Sandbox::new()).added_to(&near, "gone").unplug();
    (near, far)
}

#[test]
fn a_listing_names_the_hosts_that_do_not_answer() {
    let (near, _far) = three();
    let all = near.pm(&["ls", "--all-hosts"]).expect("ok");
    assert_eq!(column(&all["terminals"], "name"), json!(["t", "t@far"]));
    assert_eq!(column(&all["terminals"], "host"), json!([null, "far"]));
    assert_eq!(all["unreachable"], json!(["gone"]));
    near.pm(&["ls", "--all-hosts", "--host", "far"])
        .fails("E_BAD_ARGS");
}

#[test]
fn a_wait_gives_each_result_once() {
    let (near, far) = three();
    for (s, code) in [(&near, 1), (&far.s, 2)] {
        s.hold(&format!("(exit {code})")).open();
        s.until_status("t", "idle");
    }
    let wait = |timeout| near.pm(&["wait", "t,t@far", "--done", "--timeout", timeout]);
    let mut got = [wait("60s"), wait("60s")]
        .map(|reply| format!("{} {}", reply.text("terminal"), reply["exit_code"]));
    got.sort();
    assert_eq!(got, ["t 1", "t@far 2"]);
    assert!(
        wait("0")
            .expect("timeout")
            .mentions("pairmux wait t t@far --done")
    );
    near.pm(&["wait", "t,absent@far", "--done"])
        .fails("E_NO_TERMINAL");

    near.pm(&["wait", "t,x@gone", "--done", "--timeout", "0"])
        .fails("E_UNREACHABLE");
    far.s.hold("echo last").open();
    near.pm(&["wait", "x@gone", "t@far", "--done"])
        .done(0, "last");
}

#[test]
fn a_wait_for_all_has_one_verdict() {
    let (near, far) = three();
    let (here, there) = (near.hold("echo here"), far.s.hold("(exit 3)"));
    there.open();
    let fast = near.pm(&["wait", "t,t@far", "--done", "--fail-fast", "--check"]);
    assert_eq!((fast.exit_status, fast.text("terminal")), (3, "t@far"));
    assert_eq!(
        column(&fast["results"], "status"),
        json!(["running", "done"])
    );
    here.open();
    let all = near.pm(&["wait", "t@far,t", "--cmd", "last", "--all", "--check"]);
    assert_eq!(
        (all.exit_status, column(&all["results"], "output")),
        (3, json!([null, "here"]))
    );
    let part = near
        .pm(&["wait", "t,x@gone", "--cmd", "last", "--all"])
        .fails("E_UNREACHABLE");
    assert_eq!(column(&part["results"], "status"), json!(["done", "error"]));
}
