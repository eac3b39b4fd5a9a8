//! Calls that a client sends without waiting for replies type in the order in which they arrived.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

/// The envelopes of the next `count` results, by their ids.
fn replies(client: &mut Client, count: usize) -> BTreeMap<u64, Value> {
    let reply = |_| {
        let mut message = client.read();
        let envelope = message["result"]["structuredContent"].take();
        (message["id"].as_u64().unwrap(), envelope)
    };
    (0..count).map(reply).collect()
}

#[test]
fn sends_arrive_in_order_whichever_address_names_the_pane() {
    let s = Sandbox::with_shell("bash");
    let mut client = Client::new(&s, &["--toolsets", "all"]);
    let read = json!({"terminal": "t", "command": "read x; echo \"<$x>\""});
    assert_eq!(client.reply("run", read)["status"], "awaiting-input");
    let letters = "abcdefghijklmnopqrst";
    for (id, letter) in letters.chars().enumerate() {
        match id % 3 {
            0 => client.begin(id, "mux_send", json!({"pane": "%0", "text": letter})),
            _ => client.begin(id, "send", json!({"terminal": "t", "text": letter})),
        }
    }
    let enter = json!({"terminal": "t", "enter": true, "wait": true});
    client.begin(99, "send", enter);
    let replies = replies(&mut client, letters.len() + 1);
    let output = replies[&99]["output"].as_str().unwrap();
    assert!(output.ends_with(&format!("<{letters}>")), "{replies:#?}");
}

#[test]
fn a_send_follows_the_run_that_creates_its_terminal_without_awaiting_its_end() {
    let s = Sandbox::new();
    let mut client = Client::new(&s, &[]);
    // The gate is never opened, so the run ends only if the send interrupts it.
    let gate = s.gate();
    let run =
        json!({"terminal": "t", "command": gate.to_string(), "create": true, "timeout": "10m"});
    client.begin(1, "run", run);
    client.begin(2, "send", json!({"terminal": "t", "text": "x"}));
    let sent = client.read();
    assert_eq!(sent["id"], 2, "{sent}");
    assert_eq!(sent["result"]["structuredContent"]["status"], "sent");
    let wait = json!({"terminal": "t", "text": "y", "until": "never", "timeout": "10m"});
    client.begin(3, "send", wait);
    client.begin(4, "send", json!({"terminal": "t", "keys": ["C-c"]}));
    let replies = replies(&mut client, 3);
    assert_eq!(replies[&1]["exit_code"], 130, "{replies:#?}");
}

#[test]
fn a_send_follows_a_run_in_a_foreign_pane_without_awaiting_its_end() {
    let s = Sandbox::new();
    let mut client = Client::new(&s, &["--toolsets", "mux"]);
    client.reply("mux_new_session", json!({"name": "work", "cmd": "exec sh"}));
    let command = format!("{}; echo went on", s.gate());
    client.begin(
        1,
        "mux_run",
        json!({"pane": "%0", "command": command, "timeout": "10m"}),
    );
    client.begin(2, "mux_send", json!({"pane": "work", "key": ["C-c"]}));
    let replies = replies(&mut client, 2);
    assert_eq!(replies[&2]["status"], "sent", "{replies:#?}");
    assert_eq!(replies[&1]["status"], "done", "{replies:#?}");
}
