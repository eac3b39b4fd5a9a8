//! Menus: their options in replies, and `choose`.

use serde_json::json;

use crate::support::{Client, Reply, Sandbox, tool};

/// A menu that shows four of its options at a time, and prints the one that Enter accepted.
/// `before_drawing` runs after each key.
fn menu_source(labels: &str, before_drawing: &str) -> String {
    format!(
        r#"tty.setcbreak(0)
labels, at, top = {labels}, 0, 0
while True:
    top = min(max(top, at - 3), at)
    rows = [("> " if n == at else "  ") + labels[n] for n in range(len(labels))][top:top + 4]
    print("\x1b[H\x1b[J? Which one", *rows, sep="\n")
    key = os.read(0, 3)
    if key == b"\n": break
    at = min(max(at + {{b"\x1b[B": 1, b"\x1b[A": -1}}[key], 0), len(labels) - 1)
    {before_drawing}
print("took", labels[at])"#
    )
}

fn scrolling_menu(labels: &str, before_drawing: &str) -> (Sandbox, Reply) {
    let s = sandbox();
    let reply = s
        .run(&s.python(&menu_source(labels, before_drawing)))
        .expect("awaiting-input");
    (s, reply)
}

fn sandbox() -> Sandbox {
    let s = Sandbox::new();
    s.pm(&["new", "--name", "t", "--size", "70x20"]);
    s
}

#[track_caller]
fn takes(s: &Sandbox, label: &str, printed: &str) {
    let reply = s.pm(&["choose", "t", label]).expect("done");
    assert!(reply.output().ends_with(printed), "{reply}");
}

#[track_caller]
fn asks(s: &Sandbox, command: &str, question: &str) {
    let reply = s.run(command).expect("awaiting-input");
    assert_eq!(reply["prompt"]["text"], question, "{reply}");
    assert!(reply.mentions("pairmux choose t"), "{reply}");
}

#[test]
fn a_reply_has_the_question_and_the_options() {
    let (s, reply) = scrolling_menu("['red', 'green']", "");
    let options = json!([
        {"label": "red", "selected": true},
        {"label": "green", "selected": false},
    ]);
    assert_eq!(reply["prompt"]["text"], "Which one");
    assert_eq!(reply["prompt"]["options"], options);
    assert_eq!(reply["next"], json!(["pairmux choose t LABEL"]));
    assert_eq!(s.pm(&["ls"])["terminals"][0]["prompt"]["options"], options);
    let view = &s.pm(&["peek", "t", "--screen"])["view"];
    assert_eq!(
        view["highlights"],
        json!([{"row": 2, "col": 3, "text": "red"}])
    );
    takes(&s, "green", "took green");
    // The menu is still on the screen, and the shell has the keyboard.
    s.pm(&["choose", "t", "green"]).fails("E_UNSAFE");
}

#[test]
fn an_exact_label_off_the_screen_beats_a_part_on_it() {
    let (s, _) = scrolling_menu("['a', 'green tea', 'b', 'c', 'd', 'tea']", "");
    takes(&s, "tea", "took tea");
}

#[test]
fn a_part_must_be_unique_in_the_whole_list() {
    let (s, _) = scrolling_menu("['a', 'green tea', 'b', 'c', 'd', 'black tea']", "");
    let refusal = s.pm(&["choose", "t", "tea"]).fails("E_UNSAFE");
    assert!(refusal.to_string().contains("black tea"), "{refusal}");
    let reply = s.pm(&["send", "t", "--enter", "--wait"]);
    assert!(reply.output().ends_with("took a"), "{reply}");
}

#[test]
fn nothing_is_confirmed_if_the_selection_skips_the_option() {
    let (s, _) = scrolling_menu("['a', 'b', 'c']", "at = 2 if key == b'\\x1b[B' else 0");
    s.pm(&["choose", "t", "b"]).fails("E_UNSAFE");
    takes(&s, "c", "took c");
}

#[test]
fn a_slow_menu_is_not_overrun() {
    let (s, _) = scrolling_menu("['a', 'b', 'c']", "time.sleep(0.4)");
    takes(&s, "c", "took c");
}

#[test]
fn a_menu_that_is_only_printed_takes_no_key() {
    let s = sandbox();
    s.run("printf '? Pick\\n> a\\n  b\\n'; read x")
        .expect("awaiting-input");
    s.pm(&["choose", "t", "a"]).fails("E_UNSAFE");
    s.pm(&["peek", "t"]).expect("awaiting-input");
}

#[test]
fn a_coding_agents_dialog_is_left_to_answer() {
    let s = Sandbox::new();
    s.pm(&["new", "--name", "t", "--size", "90x28"]);
    let dialog = include_str!("../agent/screens/claude-command-90x28.ansi");
    s.write("cwd/dialog", dialog.trim_end());
    s.run(&s.python(
        "tty.setcbreak(0)\nprint('\\x1b[H\\x1b[J' + open('dialog').read(), end='')\nos.read(0, 1)",
    ))
    .expect("awaiting-input");
    let refusal = s.pm(&["choose", "t", "Yes"]).fails("E_UNSAFE");
    assert!(refusal.mentions("pairmux screen t"), "{refusal}");
}

#[test]
fn a_tool_chooses_through_send_and_in_any_pane() {
    let (s, _) = scrolling_menu("['red', 'green']", "");
    let mut client = Client::new(&s, &[]);
    let mixed = client.call(
        "send",
        json!({"terminal": "t", "choose": "red", "enter": true}),
    );
    assert_eq!(mixed["isError"], true);
    let reply = client.reply("send", json!({"terminal": "t", "choose": "GREEN"}));
    assert!(reply["output"].as_str().unwrap().ends_with("took green"));

    let command = s.python(&menu_source("['red', 'green']", "")) + "; cat";
    let pane = s.tmux(&["new-window", "-dP", "-F", "#{pane_id}", &command]);
    s.until_screen(pane.trim(), "green");
    s.pm(&["choose", pane.trim(), "green"]);
    s.until_screen(pane.trim(), "took green");
}

#[test]
fn installed_whiptail_and_dialog() {
    for program in ["whiptail", "dialog"] {
        let s = sandbox();
        let ask = |widget: &str, items: &str| {
            let command = format!("{program} {widget} {items} 2>out; r=$?; clear; echo $r $(<out)");
            asks(&s, &command, "Which");
        };
        let items = |state| format!("$(for n in $(seq 14); do echo t$n item$n {state}; done)");
        ask("--menu Which 12 40 4", &items(""));
        // With the focus on a button, Enter would not accept the option.
        s.pm(&["send", "t", "--key", "Tab", "--wait"]);
        takes(&s, "item12", "0 t12");

        ask("--separate-output --checklist Which 12 40 4", &items("off"));
        for label in ["t9", "item2"] {
            s.pm(&["choose", "t", label, "--toggle"])
                .expect("awaiting-input");
        }
        takes(&s, "ok", "0 t2 t9");

        ask("--radiolist Which 12 40 4", "a one on b two off");
        takes(&s, "two", "0 b");
        ask("--yesno Which 8 30", "");
        takes(&s, "no", "1");
    }
}

#[test]
fn installed_fzf() {
    let s = sandbox();
    asks(&s, "seq 300 | fzf --header Which", "Which");
    takes(&s, "256", "256");
    asks(&s, "seq 40 | fzf -m --height 9", ">");
    for label in ["30", "2"] {
        s.pm(&["choose", "t", label, "--toggle"])
            .expect("awaiting-input");
    }
    let reply = s.pm(&["send", "t", "--enter", "--wait"]).expect("done");
    assert!(reply.output().ends_with("30\n2"), "{reply}");
}

#[test]
#[ignore = "needs what tests/run gets from npm and PyPI"]
fn libraries_clack_in_create_vite() {
    let (s, create) = (sandbox(), tool("menus/node_modules/.bin/create-vite"));
    asks(
        &s,
        &format!("{} app", create.display()),
        "Select a framework:",
    );
    let reply = s.pm(&["choose", "t", "react"]);
    assert_eq!(reply["prompt"]["text"], "Select a variant:", "{reply}");
    let mut reply = s.pm(&["choose", "t", "JavaScript"]);
    // Some releases ask further questions, and the last is whether to install.
    while reply.status() == "awaiting-input" {
        let options = reply["prompt"]["options"].as_array().unwrap();
        reply = s.pm(&["choose", "t", options[1]["label"].as_str().unwrap()]);
    }
    assert!(s.cwd.join("app/src/App.jsx").exists(), "{reply}");
}

#[test]
#[ignore = "needs what tests/run gets from npm and PyPI"]
fn libraries_inquirer_and_questionary() {
    let s = sandbox();
    let inquirer = tool("menus/node_modules/@inquirer/prompts/dist/index.js");
    let script = format!(
        "import {{select}} from {inquirer:?};
        const choices = Array.from({{length: 25}}, (_, n) => `item ${{n}}`);
        console.log('took', await select({{message: 'Which', choices}}));"
    );
    s.write("cwd/menu.mjs", script);
    asks(&s, "node menu.mjs", "Which");
    takes(&s, "M 23", "took item 23");

    s.write(
        "cwd/menu.py",
        "import questionary\nprint(questionary.checkbox('Which token', [f'item {n}' for n in range(25)]).ask())",
    );
    let python = tool("menus/py/bin/python");
    asks(&s, &format!("{} menu.py", python.display()), "Which token");
    s.pm(&["choose", "t", "item 22", "--toggle"]);
    takes(&s, "item 22", "['item 22']");
}
