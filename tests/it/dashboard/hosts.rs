//! A host's terminals in the dashboard.

use super::Dashboard;
use crate::agent;
use crate::host::{Far, pair};
use crate::support::{Sandbox, until};

#[test]
fn a_hosts_terminal_is_shown_answered_visited_and_dimmed() {
    let (near, far) = pair();
    far.s
        .run("read -p 'Colour? ' x; echo \"[$x]\"")
        .expect("awaiting-input");
    let dashboard = Dashboard::open(&near, "1 needs you");
    dashboard.press("\ta", "Answer t@far");
    dashboard.press("blue\r", "[blue]");
    dashboard.press("\r", "Back");
    dashboard.press("echo $((6 * 7))!\r", "42!");
    dashboard.press("\x11", "Hosts");
    far.unplug();
    dashboard.shows("Its host cannot be reached");
    dashboard.press("s", "no send: its host cannot be reached");
    far.plug_in();
    dashboard.shows("42!");
}

#[test]
fn an_agents_dialog_is_answered_on_its_host() {
    let near = Sandbox::new();
    let far = Far::new(agent::sandbox()).added_to(&near, "far");
    agent::start(&far.s, "a", &[]);
    far.s
        .pm(&["tell", "a", "run made", "--wait"])
        .expect("awaiting-input");
    let dashboard = Dashboard::open(&near, "1 needs you");
    dashboard.press("\ta", "a@far asks");
    dashboard.type_keys("\r");
    until("the command to run", || far.s.cwd.join("made").exists());
}
