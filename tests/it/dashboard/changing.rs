//! Making, renaming and ending things.

use super::{Dashboard, users_tmux};
use crate::support::Sandbox;

#[test]
fn a_terminal_is_made_killed_and_pruned_each_after_a_question() {
    let sandbox = Sandbox::new();
    let dashboard = Dashboard::open(&sandbox, "No terminals yet");
    dashboard.press("nBad Name\r", "Not done");
    dashboard.press("n", "Bad Name");
    dashboard.press("\x15web\r", "○ web");
    dashboard.press("ssleep 600\r", "1 running");
    dashboard.press("cy", "1 idle");
    dashboard.press("x", "Kill web?");
    // Enter is no consent.
    dashboard.press("\rn?", "Step in");
    sandbox.pm(&["peek", "web"]).expect("idle");
    dashboard.press("qxy", "killed web");
    sandbox.pm(&["peek", "web"]).expect("dead");
    dashboard.press("P", "would prune 1 of 1");
    dashboard.press("y", "No terminals yet");
}

#[test]
fn a_confirmation_is_not_for_a_later_terminal_of_that_name() {
    let sandbox = Sandbox::with_shell("bash");
    let dashboard = Dashboard::open(&sandbox, "1 idle");
    dashboard.press("x", "Kill t?");
    sandbox.pm(&["kill", "t"]).expect("killed");
    sandbox.pm(&["new", "--name", "t"]).expect("created");
    dashboard.press("y", "has ended since it was shown");
    sandbox.pm(&["peek", "t"]).expect("idle");
}

#[test]
fn the_users_tmux_is_arranged_by_keys_and_by_mouse() {
    let sandbox = Sandbox::new();
    let panes = || users_tmux(&sandbox, &["list-panes", "-a", "-F", "#S #W #{pane_left}"]);
    let dashboard = Dashboard::open(&sandbox, "No terminals yet");
    dashboard.click("start a tmux session");
    dashboard.press("work\r", "▌▾ ○ work");
    dashboard.press("wlogs\r", "─ work:logs ");
    dashboard.press("|", "─ work:logs.1 ");
    dashboard.type_keys(&dashboard.report(2, "logs  2 panes"));
    dashboard.click("Rename the window");
    dashboard.shows("Rename work:logs");
    dashboard.press("\x15#{pid};x\r", "#{pid};x  2 panes");
    assert!(
        panes().ends_with("work #{pid};x 0\nwork #{pid};x 101\n"),
        "{}",
        panes()
    );
    dashboard.click("%2 bash");
    dashboard.shows(";x.1 ");
    dashboard.press(":kill\r", "The pane will end");
    dashboard.click("Kill  y");
    dashboard.loses("2 panes");
    assert_eq!(panes().lines().count(), 2);
}

#[test]
fn a_pane_beside_a_terminal_of_any_layer_is_listed() {
    let sandbox = Sandbox::with_shell("bash");
    sandbox.pm(&["new", "--name", "t/inner"]).expect("created");
    let dashboard = Dashboard::open(&sandbox, "inner");
    dashboard.press("r", "keeps its name");
    dashboard.press("j-", "inner  2 panes");
}
