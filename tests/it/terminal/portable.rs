//! Verdicts that rest only on the facts that macOS has.

use serde_json::json;

use crate::support::Sandbox;

fn portable() -> Sandbox {
    let mut s = Sandbox::new();
    s.set("PAIRMUX_EVIDENCE", "portable");
    s.pm(&["new", "--name", "t"]).expect("created");
    s
}

#[test]
fn a_line_that_is_shaped_like_a_question_is_one() {
    let s = portable();
    for (command, kind) in [
        ("read -p 'Name: ' x", "open"),
        ("read -s -p 'Key> ' x", "secret"),
        ("sh -c 'sleep 9 & printf \"Go on? \"; read x'", "open"),
    ] {
        let prompt = &s.run(command).expect("awaiting-input")["prompt"];
        assert_eq!(
            json!([prompt["kind"], prompt["evidence"][0]]),
            json!([kind, "quiet"])
        );
        s.pm(&["send", "t", "--enter", "--wait"]).expect("done");
    }
}

#[test]
fn a_server_and_a_quiet_job_are_running() {
    let s = portable();
    let server = "server = socket.create_server(('127.0.0.1', 0))\n\
                  print('press h + enter for help')\n\
                  select.select([server, 0], [], [], 1.2)";
    for command in [
        &s.python(server),
        "printf 'Status: '; sleep 0.8",
        &s.python(
            "os.system('stty -echo'); print('downloading'); time.sleep(1); os.system('stty echo')",
        ),
    ] {
        assert_eq!(s.run(command).expect("done")["exit_code"], 0, "{command}");
    }
}
