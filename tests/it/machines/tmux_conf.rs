//! The user's tmux.conf, with its hooks and plug-ins.

use crate::support::{Sandbox, until};

#[test]
fn hooks_borders_and_scrollbars_change_no_terminal() {
    for (socket, more) in [
        ("pairmux", "set-hook -g window-linked 'split-window -d'"),
        ("default", ""),
    ] {
        let mut s = Sandbox::new();
        s.set("PAIRMUX_SOCKET", socket);
        let settings = "set -g pane-border-status top\nset -gq pane-scrollbars on\n\
                        set-hook -g after-new-window 'rename-window x'\n\
                        set-hook -g after-new-session 'split-window; rename-window x'";
        s.write("home/.tmux.conf", format!("{settings}\n{more}\n"));
        for name in ["a", "b"] {
            s.pm(&["run", name, "stty size", "--create"])
                .done(0, "50 220");
        }
        s.pm(&["kill", "--all"]).expect("killed");
        assert_eq!(s.tmux(&["-L", socket, "list-panes", "-a"]), "");
    }
}

#[test]
fn a_pane_that_has_the_filter_on_its_path_can_start_another_server() {
    let s = Sandbox::new();
    let call = "pairmux --socket other run t 'echo hello' --create >part; mv part reply; sleep 600";
    s.pm(&["mux", "new-session", "s", "--cmd", call])
        .expect("created");
    until("the reply", || s.cwd.join("reply").exists());
    let reply = std::fs::read_to_string(s.cwd.join("reply")).unwrap();
    assert!(reply.starts_with("done"), "{reply}");
}

/// A plug-in that binds a key, and does all that tmux-continuum does, partly in the background.
fn with_plugin(flags: &str) -> Sandbox {
    let s = Sandbox::new();
    s.stub(
        "plugin",
        r#"tmux bind-key K run-shell 'tmux new-window -d -n by-key'
        tmux set -g @seen "$(tmux show -gv prefix)"
        tmux set -g status-right '#(save)'
        tmux set-hook -g client-attached 'new-window'
        tmux start-server \; new-session -d -s restored
        (until [ -e ~/go ]; do sleep 0.05; done; tmux new -d -s later; touch ~/done) >/dev/null 2>&1 &"#,
    );
    s.write(
        "home/.tmux.conf",
        format!("set -g prefix C-a\nrun-shell {flags} plugin\n"),
    );
    s
}

fn sessions_after_the_plugin(s: &Sandbox, socket: &str) -> String {
    s.write("home/go", "");
    until("the plug-in", || s.home.join("done").exists());
    s.tmux(&["-L", socket, "list-sessions", "-F", "#S"])
}

#[test]
fn a_plugin_binds_its_keys_and_does_nothing_else() {
    for (opening, flags) in [
        (&["new"][..], "-b"),
        (&["mux", "new-session", "pairmux"], ""),
    ] {
        let s = with_plugin(flags);
        s.pm(opening).expect("created");
        assert_eq!(sessions_after_the_plugin(&s, "pairmux"), "pairmux\n");
        assert_eq!(s.tmux(&["show", "-gv", "@seen"]), "C-a\n");
        assert!(s.tmux(&["list-keys"]).contains("by-key"));
        let settings = s.tmux(&["show", "-g", ";", "show-hooks", "-g"]);
        assert!(!settings.contains("#(save)") && !settings.contains("client-attached["));
        // As the key would.
        s.tmux(&["run-shell", "tmux new-window -d -n by-key"]);
        assert!(s.tmux(&["list-windows"]).contains("by-key"));
    }
}

#[test]
fn plugins_have_their_way_on_the_users_own_server() {
    let s = with_plugin("");
    s.pm(&["--socket", "default", "new"]).expect("created");
    let sessions = sessions_after_the_plugin(&s, "default");
    assert_eq!(sessions, "later\npairmux\nrestored\n");
}

#[test]
fn a_plugin_that_looks_for_other_servers_does_not_find_ours() {
    let s = Sandbox::with_shell("bash");
    let pid = s.tmux(&["display", "-p", "#{pid}"]);
    let listed = s.run(&format!("ps -o command= -p {}", pid.trim()));
    assert!(listed.output().starts_with('/'), "{listed}");
}
