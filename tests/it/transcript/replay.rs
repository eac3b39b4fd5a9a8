//! `transcript replay`, as text.

use super::*;

fn frame(reply: &Reply, number: usize) -> String {
    let mut frames = reply
        .output()
        .split("\n\n")
        .filter(|part| part.starts_with("frame "));
    let frame = frames.nth(number).unwrap();
    regex::Regex::new("[0-9]+ ms")
        .unwrap()
        .replace(frame, "N ms")
        .into()
}

#[test]
fn there_is_a_frame_before_the_first_call_and_one_after_each() {
    let reply = on(&Sandbox::new(), &example(), "replay", &[]).expect("ok");
    assert_eq!(reply["frames"], 7);
    insta::assert_snapshot!([0, 3, 5, 6].map(|n| frame(&reply, n)).join("\n"), @r#"
    frame 0/6: before the first call
      no sessions
    frame 3/6: pairmux_mux_ls · Read the layout
      ← ok
      tmux is unchanged
    frame 5/6: pairmux_mux_run · Count on the right
      → command: echo "$(grep -c . fruit) kinds in $PWD"
      → pane: %1
      ← done, %1, exit 0, N ms
        4 kinds in /sandbox/project
      $0 demo  @0* 0: sh
      ┌ %0* sh 60x32 ───────────────────────┬ %1 sh 59x32 ───────────────────────┐
      │ $ printf '%s\n' pear apple quince f…│ $ echo "$(grep -c . fruit) kinds i…│
      │ apple                               │ 4 kinds in /sandbox/project        │
      │ fig                                 │                                    │
      │ pear                                │                                    │
      │ quince                              │                                    │
      │                                     │                                    │
      │                                     │                                    │
      └─────────────────────────────────────┴────────────────────────────────────┘
    frame 6/6: pairmux_mux_kill · End the session
      → target: $0
      ← killed, $0
      no sessions
    "#);
}

#[test]
fn every_session_is_drawn_and_a_new_server_starts_with_empty_panes() {
    let s = machine();
    let mut steps = running("echo first life");
    steps.extend([
        step("mux_kill", json!({"target": "s"})),
        step("mux_new_session", json!({"name": "again"})),
        step(
            "run",
            json!({"terminal": "t", "command": "echo by name", "create": true}),
        ),
    ]);
    record(&s, &steps, &[]).expect("created");
    let reply = on_file(&s, "replay", &[]);
    assert!(frame(&reply, 2).contains("│ first life"));
    let last = frame(&reply, 5);
    for shown in [
        "$0 again",
        "┌ %0* sh",
        "$1 pairmux",
        "┌ %1* t: sh",
        "│ by name",
    ] {
        assert!(last.contains(shown), "{last}");
    }
    assert!(!last.contains("first life"), "{last}");
}

#[test]
fn a_state_that_cannot_be_true_is_not_drawn_but_its_call_is_shown() {
    let mut transcript = example();
    transcript["steps"][3]["tmux"]["sessions"][0]["windows"][0]["panes"][0]["width"] = json!(7);
    let reply = on(&Sandbox::new(), &transcript, "replay", &[]).fails("E_INVALID");
    let broken = frame(&reply, 4);
    assert!(
        broken.contains("→ pane: %0") && broken.contains("is not drawn"),
        "{broken}"
    );
    assert!(!broken.contains('┌') && frame(&reply, 5).contains('┌'));
}

#[test]
fn recorded_text_cannot_steer_the_terminal() {
    let text = "a\x1b]0;title\x07\x1b[31mred\u{9b}\x08\r\nb";
    let reply = on(&Sandbox::new(), &example_saying(text), "replay", &[]).expect("ok");
    assert!(
        !reply
            .output()
            .contains(|c: char| c.is_control() && c != '\n'),
        "{reply}"
    );
    assert!(frame(&reply, 4).contains("│ $ ared"), "{reply}");
}

#[test]
fn the_page_has_the_permissions_that_the_umask_allows() {
    use std::os::unix::fs::PermissionsExt;
    let s = Sandbox::new();
    let page = s.write("page.html", "");
    let script = r#"umask 027; exec pairmux transcript replay "$0" --html "$1""#;
    let mut replay = s.command("sh");
    let transcript = s.write("example.json", EXAMPLE);
    replay.args(["-c", script]).args([&transcript, &page]);
    assert!(replay.output().unwrap().status.success());
    let mode = std::fs::metadata(&page).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
}

#[test]
fn the_page_never_replaces_its_transcript() {
    let s = Sandbox::new();
    refused(
        on(&s, &example(), "replay", &["--html", "t.json"]),
        "E_BAD_ARGS",
        "being read",
    );
    assert_eq!(recorded(&s), example());
}
