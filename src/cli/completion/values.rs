//! The candidates for an argument's value. If a lookup fails, there are simply none.

use clap::{Arg, ValueHint};

use crate::commands::ls::Ls;
use crate::commands::{Request, skill};
use crate::core::{Context, Row};
use crate::host::Host;
use crate::model::Name;
use crate::status::agent::Agent;
use crate::task;

/// A word and its description.
type Candidate = (String, String);

pub enum Offer {
    Words(Vec<Candidate>),
    Files,
    Directories,
}

const KEYS: &str =
    "Enter Escape Tab BTab Space BSpace Up Down Left Right Home End PPage NPage C-c C-d C-z";
const LAYOUTS: &str = "even-horizontal even-vertical main-horizontal main-vertical tiled";

/// The values of `arg` in the command at `path`, of which `prefix` has been typed.
pub fn of(path: &[&str], arg: &Arg, prefix: &str, socket: Option<&str>) -> Offer {
    let choices = arg.get_possible_values();
    let placeholder = arg.get_value_names().and_then(<[_]>::first);
    let placeholder = placeholder.map_or("", |name| name.as_str());
    let live = |lookup: &dyn Fn(&Context) -> Option<Vec<Candidate>>| {
        let context = Context::from_environment(socket).ok();
        context.as_ref().and_then(lookup).unwrap_or_default()
    };
    let named = || live(&|context| terminals(context, prefix));
    let objects = |sigils| live(&|context| objects(context, sigils));
    Offer::Words(match (path, arg.get_id().as_str(), placeholder) {
        _ if !choices.is_empty() => plain(choices.iter().map(|choice| choice.get_name())),
        (.., "DIR") => return Offer::Directories,
        (.., "PATH") => return Offer::Files,
        _ if arg.get_value_hint() != ValueHint::Unknown => return Offer::Files,
        (.., "KIND") => plain(Agent::all().map(|agent| agent.name)),
        (.., "KEY") => plain(KEYS.split(' ')),
        (_, "host", _) => plain(Host::names().iter().map(Name::as_str)),
        (_, "socket", _) => live(&sockets),
        (["skill", _], "target", _) => plain(skill::targets().chain(["all"])),
        (["task", _], "branch", _) if arg.is_positional() => live(&tasks),
        (["mux", "layout"], "layout", _) => plain(LAYOUTS.split(' ')),
        (_, "session", _) => objects("$"),
        (_, "window", _) => objects("@"),
        (_, "pane", _) | (.., "PANE") => objects("%"),
        (_, "target", _) => [objects("$@%"), named()].concat(),
        (.., "TARGET" | "WORKER") if prefix.starts_with('%') => objects("%"),
        (_, "terminal" | "terminals" | "more_terminals", _) | (.., "TARGET" | "WORKER") => named(),
        _ => Vec::new(),
    })
}

fn plain<'a>(words: impl Iterator<Item = &'a str>) -> Vec<Candidate> {
    words.map(|word| (word.into(), String::new())).collect()
}

/// The terminals' names. Deeper layers are listed only once a `/` has been typed.
fn terminals(context: &Context, prefix: &str) -> Option<Vec<Candidate>> {
    let tree = prefix.contains('/');
    let rows = Ls {
        tree,
        ..Ls::default()
    }
    .execute(context)
    .ok()?
    .body
    .terminals;
    let candidate = |row: &Row| (row.label().into(), row.status.to_string());
    Some(rows.iter().map(candidate).collect())
}

/// Sessions, windows and panes whose ids start with one of `sigils`, and sessions by name too.
fn objects(context: &Context, sigils: &str) -> Option<Vec<Candidate>> {
    let mut found = Vec::new();
    let snapshot = context.endpoint.tmux.snapshot(&[]).ok()?;
    for info in snapshot.distinct_panes(|_| true) {
        let window = format!("{}:{}", info.session_name, info.window_name);
        let pane = format!("{} in {window}", info.command);
        let named = [
            (info.session_id.clone(), info.session_name.clone()),
            (info.window_id.clone(), window),
            (info.pane.to_string(), pane),
        ];
        let is_wanted = |(id, _): &Candidate| id.starts_with(|c| sigils.contains(c));
        found.extend(named.into_iter().filter(is_wanted));
        if sigils.contains('$') {
            found.push((info.session_name.clone(), "session".into()));
        }
    }
    found.sort();
    found.dedup();
    Some(found)
}

fn sockets(context: &Context) -> Option<Vec<Candidate>> {
    let tmux = &context.endpoint.tmux;
    let files = tmux.socket_path().parent()?.read_dir().ok()?;
    let labels = files.filter_map(|file| file.ok()?.file_name().into_string().ok());
    let is_served = |label: &String| label.parse().is_ok_and(|s| tmux.sibling(s).is_listening());
    let served = labels.filter(is_served);
    Some(served.map(|label| (label, String::new())).collect())
}

fn tasks(context: &Context) -> Option<Vec<Candidate>> {
    let tasks = task::branches(context).ok()?;
    Some(plain(tasks.iter().map(String::as_str)))
}
