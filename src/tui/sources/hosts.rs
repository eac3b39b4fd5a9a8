//! Lists the terminals of every host, each on a thread of its own, so that none holds up another.

use std::collections::BTreeMap;
use std::io::PipeWriter;
use std::time::Duration;

use super::{ListedTerminal, Outbox, Update};
use crate::core::{Cancel, Context};
use crate::host::Host;
use crate::model::{MAX_DEPTH, Name};
use crate::tui::far;

#[derive(Clone, Debug)]
pub struct ListedHost {
    pub host: Host,
    /// As they last were, if it cannot be reached.
    pub terminals: Vec<ListedTerminal>,
    /// Why it cannot be reached.
    pub fault: Option<String>,
}

pub fn follow(root: &Context, interval: Duration, outbox: &Outbox, _: &()) {
    // Dropping a host's pipe ends its thread.
    let mut watched: BTreeMap<Name, (Host, Option<PipeWriter>)> = BTreeMap::new();
    loop {
        let hosts = Vec::from_iter(
            Host::names()
                .iter()
                .filter_map(|name| Host::named(name).ok()),
        );
        for (name, _) in watched.extract_if(.., |_, (host, _)| !hosts.contains(host)) {
            outbox.send(Update::HostRemoved(name));
        }
        for host in hosts {
            let entry = watched.entry(host.name.clone());
            entry.or_insert_with(|| (host.clone(), start(host, root, interval, outbox).ok()));
        }
        std::thread::sleep(interval);
    }
}

fn start(
    host: Host,
    root: &Context,
    interval: Duration,
    outbox: &Outbox,
) -> std::io::Result<PipeWriter> {
    let ((cancel, trigger), outbox) = (Cancel::new()?, outbox.clone());
    let root = Context {
        cancel: Some(cancel),
        ..root.clone()
    };
    let mut listed = ListedHost {
        host: host.clone(),
        terminals: Vec::new(),
        fault: Some("connecting".into()),
    };
    outbox.send(Update::Host(listed.clone()));
    std::thread::Builder::new().spawn(move || {
        far::watch_terminals(&host, &root, interval, |heard| {
            listed.fault = heard.as_ref().err().map(ToString::to_string);
            if let Ok(terminals) = heard {
                listed.terminals = terminals
                    .into_iter()
                    .filter_map(|each| confined(each, &host))
                    .collect();
            }
            outbox.send(Update::Host(listed.clone()));
        });
    })?;
    Ok(trigger)
}

/// A host's row, such that it cannot pass for one of another machine.
fn confined(mut terminal: ListedTerminal, host: &Host) -> Option<ListedTerminal> {
    terminal.row.move_to(&host.name);
    (terminal.path, terminal.token, terminal.is_own) = (terminal.row.label().into(), None, false);
    (terminal.path.matches('/').count() <= MAX_DEPTH).then_some(terminal)
}
