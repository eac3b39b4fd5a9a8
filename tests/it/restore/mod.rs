//! What outlasts a terminal: its history, its next life, and a journal with a limit.

pub mod agents;
mod history;
mod limit;
mod terminals;

use serde_json::Value;

use crate::support::{Reply, Sandbox, until};

/// One member of each item of a reply's list.
fn each<'a>(reply: &'a Reply, list: &str, member: &str) -> Vec<&'a Value> {
    let items = reply[list].as_array().unwrap().iter();
    items.map(|item| &item[member]).collect()
}

impl Sandbox {
    /// The terminal's row in `ls`.
    fn row(&self, name: &str) -> Value {
        let listing = self.pm(&["ls"]);
        let mut rows = listing["terminals"].as_array().unwrap().iter();
        rows.find(|row| row["name"] == name).unwrap().clone()
    }

    /// Ends the default server, and waits until its terminals have noticed.
    pub fn lose_server(&self) {
        self.tmux(&["kill-server"]);
        until("the terminals to end", || {
            let listing = self.pm(&["ls"]);
            each(&listing, "terminals", "status")
                .iter()
                .all(|status| *status == "dead")
        });
    }

    /// The number of panes that hold terminals.
    fn pane_count(&self) -> usize {
        self.tmux(&["list-panes", "-a"]).lines().count()
    }
}
