//! The candidates for an argument's value. Whatever cannot be looked up is no candidate.

use clap::{Arg, ValueHint};

use crate::commands::ls::Ls;
use crate::commands::{Request, skill};
use crate::core::Context;
use crate::status::agent::Agent;
use crate::task;

/// A word, and what it stands for.
type Candidate = (String, String);

pub enum Offer {
    Words(Vec<Candidate>),
    Files,
    Directories,
}

const KEYS: &str =
    "Enter Escape Tab BTab Space BSpace Up Down Left Right Home End PPage NPage C-c C-d C-z";
const LAYOUTS: &str = "even-horizontal even-vertical main-horizontal main-vertical tiled";

/// The values of `arg` in the command at `path`, of which `begun` has been typed.
pub fn of(path: &[&str], arg: &Arg, begun: &str, socket: Option<&str>) -> Offer {
    let choices = arg.get_possible_values();
    let placeholder = arg.get_value_names().and_then(<[_]>::first);
    let placeholder = placeholder.map_or("", |name| name.as_str());
    let live = |look: &dyn Fn(&Context) -> Option<Vec<Candidate>>| {
        let context = Context::from_environment(socket).ok();
        context.as_ref().and_then(look).unwrap_or_default()
    };
    let named = || live(&|context| terminals(context, begun));
    let places = |sigils| live(&|context| places(context, sigils));
    Offer::Words(match (path, arg.get_id().as_str(), placeholder) {
        _ if !choices.is_empty() => plain(choices.iter().map(|choice| choice.get_name())),
        (.., "DIR") => return Offer::Directories,
        (.., "PATH") => return Offer::Files,
        _ if arg.get_value_hint() != ValueHint::Unknown => return Offer::Files,
        (.., "KIND") => plain(Agent::all().map(|agent| agent.name)),
        (.., "KEY") => plain(KEYS.split(' ')),
        (_, "socket", _) => live(&sockets),
        (["skill", _], "target", _) => plain(skill::targets().chain(["all"])),
        (["task", _], "branch", _) if arg.is_positional() => live(&tasks),
        (["mux", "layout"], "layout", _) => plain(LAYOUTS.split(' ')),
        (_, "session", _) => places("$"),
        (_, "window", _) => places("@"),
        (_, "pane", _) | (.., "PANE") => places("%"),
        (_, "target", _) => [places("$@%"), named()].concat(),
        (.., "TARGET" | "WORKER") if begun.starts_with('%') => places("%"),
        (_, "terminal" | "more_terminals", _) | (.., "TARGET" | "WORKER") => named(),
        _ => Vec::new(),
    })
}

fn plain<'a>(words: impl Iterator<Item = &'a str>) -> Vec<Candidate> {
    words.map(|word| (word.into(), String::new())).collect()
}

/// The layers below are looked into once a path has been begun.
fn terminals(context: &Context, begun: &str) -> Option<Vec<Candidate>> {
    let tree = begun.contains('/');
    let rows = Ls { tree }.execute(context).ok()?.body.terminals;
    let rows = rows
        .iter()
        .map(|row| (row.label().into(), row.status.to_string()));
    Some(rows.collect())
}

/// Sessions, windows and panes whose ids start with one of `sigils`, and sessions by name too.
fn places(context: &Context, sigils: &str) -> Option<Vec<Candidate>> {
    let mut found = Vec::new();
    for place in context
        .endpoint
        .tmux
        .snapshot(&[])
        .ok()?
        .distinct_panes(|_| true)
    {
        let window = format!("{}:{}", place.session_name, place.window_name);
        let pane = format!("{} in {window}", place.command);
        let named = [
            (place.session_id.clone(), place.session_name.clone()),
            (place.window_id.clone(), window),
            (place.pane.to_string(), pane),
        ];
        found.extend(
            named
                .into_iter()
                .filter(|(id, _)| id.starts_with(|c| sigils.contains(c))),
        );
        if sigils.contains('$') {
            found.push((place.session_name.clone(), "session".into()));
        }
    }
    found.sort();
    found.dedup();
    Some(found)
}

fn sockets(context: &Context) -> Option<Vec<Candidate>> {
    let files = context
        .endpoint
        .tmux
        .socket_path()
        .parent()?
        .read_dir()
        .ok()?;
    let labels = files.filter_map(|file| file.ok()?.file_name().into_string().ok());
    let is_served = |label: &String| {
        let tmux = label
            .parse()
            .map(|socket| context.endpoint.tmux.sibling(socket));
        tmux.is_ok_and(|tmux| tmux.is_listening())
    };
    Some(
        labels
            .filter(is_served)
            .map(|label| (label, String::new()))
            .collect(),
    )
}

fn tasks(context: &Context) -> Option<Vec<Candidate>> {
    let tasks = task::branches(context).ok()?;
    Some(plain(tasks.iter().map(String::as_str)))
}
