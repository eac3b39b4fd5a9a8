//! Tab, pressed in real shells.

use crate::support::{Console, Sandbox};

/// Types each line, and checks the arguments that the completed line gives the program.
fn tab_completes(shell: &str, load: &str) {
    let s = Sandbox::new();
    s.pm(&["new", "--name", "builder"]).expect("created");
    s.pm(&["new", "--name", "builder/inner"]).expect("created");
    s.pm(&["--socket", "other", "new", "--name", "elsewhere"])
        .expect("created");
    s.pm(&["mux", "new-session", "my $(touch ran) 'x'"])
        .expect("created");
    s.write("cwd/folder/notes.ansi", "");
    // Only completion reaches the real program.
    let spy = format!(
        "case $1 in __complete|completions) exec {} \"$@\";; esac\nprintf '<%s>' \"$@\"; echo",
        crate::support::binary()
    );
    std::fs::remove_file(s.root.join("bin/pairmux")).unwrap();
    s.stub("pairmux", &spy);

    let console = Console::open(&s, shell);
    console.shows("$");
    console.type_keys(&format!("{load}; echo load''ed\r"));
    console.shows("loaded");
    for (typed, arguments) in [
        ("pee\tbui\t--scr\t", "<peek><builder><--screen>"),
        ("log builder/i\t", "<log><builder/inner>"),
        (
            "--socket ot\tkill el\t",
            "<--socket><other><kill><elsewhere>",
        ),
        (
            "--socket=other note el\t",
            "<--socket=other><note><elsewhere>",
        ),
        ("wait x,bu\t", "<wait><x,builder>"),
        ("events --on=att\t", "<events><--on=attention>"),
        ("mux kill my\t", "<mux><kill><my $(touch ran) 'x'>"),
        (
            "screen --file folder/no\t",
            "<screen><--file><folder/notes.ansi>",
        ),
        ("new --cwd fol\t", "<new><--cwd><folder"),
    ] {
        console.type_keys(&format!("pairmux {typed}\r"));
        console.shows(arguments);
    }
    assert!(!s.cwd.join("ran").exists());
}

#[test]
fn bash() {
    tab_completes("bash", r#"eval "$(pairmux completions bash)""#);
}

#[test]
fn zsh() {
    tab_completes(
        "zsh",
        r#"autoload compinit; compinit -u; eval "$(pairmux completions zsh)""#,
    );
}

#[test]
fn zsh_from_its_function_path() {
    let load = "pairmux completions zsh >~/_pairmux; fpath+=(~); autoload compinit; compinit -u";
    tab_completes("zsh", load);
}

#[test]
fn fish() {
    tab_completes("fish", "pairmux completions fish | source");
}

#[test]
fn looking_for_candidates_starts_no_server_and_says_nothing_of_faults() {
    let s = Sandbox::new();
    for words in [
        &["run", ""][..],
        &["mux", "kill", ""],
        &["task", "diff", ""],
        &["--socket", "../x", "peek", ""],
    ] {
        let output = s.pairmux(&["__complete"]).args(words).output().unwrap();
        assert!(
            output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
    assert_eq!(s.tmux(&["list-sessions"]), "");

    let s = s.with_repository();
    s.pm(&[
        "task", "start", "true", "--branch", "fix/it", "--cmd", "sh -c",
    ])
    .expect("created");
    assert_eq!(s.text(&["__complete", "task", "diff", "f"]), "fix/it\n");
}
