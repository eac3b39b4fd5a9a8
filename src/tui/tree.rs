//! From what the sources have reported to one tree: terminals, tasks, and each tmux server.

use std::collections::BTreeSet;

use super::item::{Item, Kind, State};
use super::sources::{Listed, Server};
use crate::core::topology::{PaneNode, SessionNode, WindowNode};
use crate::core::{Context, KILL_NOTE};
use crate::status::{PaneStatus, Prompt, PromptKind};
use crate::task::{Card, TaskStatus};
use crate::tmux::{SESSION, is_view};

/// The latest word of each source.
#[derive(Default)]
pub struct World {
    pub terminals: Vec<Listed>,
    pub tasks: Vec<Card>,
    pub servers: Vec<Server>,
}

impl World {
    /// Every row, each followed by those below it.
    pub fn items(&self, top: &Context) -> Vec<Item> {
        let mut listed = Vec::from_iter(&self.terminals);
        listed.sort_by_cached_key(|each| Vec::from_iter(each.path.split('/').map(by_number)));
        let mut terminals = Vec::from_iter(listed.into_iter().map(terminal));
        let mut tasks = Vec::new();
        for card in &self.tasks {
            let own = self
                .terminals
                .iter()
                .find(|t| t.token.is_some() && t.token == card.token);
            let at = own.and_then(|own| terminals.iter().position(|t| t.title == own.path));
            let family = at.map(|at| {
                let below = terminals[at + 1..].iter();
                let count = below.take_while(|t| t.depth > terminals[at].depth).count();
                Vec::from_iter(terminals.drain(at..=at + count))
            });
            tasks.extend(task(card, family.unwrap_or_default(), top));
        }
        let servers = self.servers.iter().map(|server| {
            let name = match server.layer.endpoint.socket().as_str() {
                "default" => "tmux".into(),
                socket => format!("tmux -L {socket}"),
            };
            (name, sessions(server))
        });
        let ours = [("Terminals".into(), terminals), ("Tasks".into(), tasks)];
        let sections = ours.into_iter().chain(servers);
        let mut items = Vec::new();
        for (name, members) in sections.filter(|(_, members)| !members.is_empty()) {
            items.push(Item::new(Kind::Heading, name.clone(), &name, top));
            items.extend(members);
        }
        items
    }
}

/// Puts `t2` before `t10`.
fn by_number(name: &str) -> (&str, usize, &str) {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem, name.len(), name)
}

fn ended(exit_code: Option<i32>) -> State {
    match exit_code {
        Some(0) => State::Done,
        Some(code) => State::Failed(code),
        None => State::Ended,
    }
}

fn terminal(listed: &Listed) -> Item {
    let Listed { row, path, .. } = listed;
    let agent = row.agent.name.clone();
    let state = match row.status {
        _ if listed.is_own => State::Idle,
        PaneStatus::AwaitingInput if row.agent.is_between_turns() => State::Ready,
        PaneStatus::AwaitingInput => State::Asking,
        PaneStatus::Running if agent.is_some() => State::Working,
        PaneStatus::Running => State::Running,
        PaneStatus::Idle => State::Idle,
        // A kill is no failure, whatever status it leaves.
        _ if listed.notes.iter().any(|note| note == KILL_NOTE) => State::Ended,
        _ => ended(row.exit_code),
    };
    let pane = listed
        .pane
        .clone()
        .filter(|_| row.status != PaneStatus::Dead);
    let command = row.current_cmd.as_ref().or(listed.program.as_ref());
    Item {
        depth: path.matches('/').count() + 1,
        title: path.clone(),
        state,
        calls: state == State::Asking,
        question: row.prompt.clone().filter(|_| state == State::Asking),
        command: command.cloned().unwrap_or_default(),
        agent,
        directory: listed.directory.clone(),
        branch: listed.branch.clone(),
        notes: listed
            .notes
            .iter()
            .filter(|note| *note != KILL_NOTE)
            .cloned()
            .collect(),
        is_own: listed.is_own,
        activity: row.last_activity.map(|time| time.as_second()),
        terminal: Some((path.clone(), listed.created_at)),
        id: pane.as_ref().map(ToString::to_string).unwrap_or_default(),
        pane,
        ..Item::new(
            Kind::Terminal,
            Item::terminal_key(path),
            &row.name,
            &listed.layer,
        )
    }
}

/// A task takes the place of its terminal, which leads `family` if it is still there.
fn task(card: &Card, mut family: Vec<Item>, top: &Context) -> Vec<Item> {
    if family.is_empty() {
        let key = format!("task {} {}", card.repository.display(), card.branch);
        family.push(Item {
            depth: 1,
            state: match card.status {
                _ if card.question.is_some() => State::Asking,
                TaskStatus::AwaitingInput => State::Ready,
                TaskStatus::Running => State::Running,
                _ if card.is_starting => State::Running,
                _ => ended(card.exit_code),
            },
            calls: card.question.is_some(),
            question: card.question.clone(),
            ..Item::new(Kind::Task, key, "", top)
        });
    }
    let lift = family[0].depth - 1;
    family.iter_mut().for_each(|item| item.depth -= lift);
    let head = &mut family[0];
    (head.name, head.title) = (card.branch.clone(), card.branch.clone());
    (head.kind, head.branch, head.task) = (Kind::Task, None, Some(card.clone()));
    family
}

fn sessions(server: &Server) -> Vec<Item> {
    let (mut items, mut seen) = (Vec::new(), BTreeSet::new());
    let mut sessions = Vec::from_iter(&server.topology.sessions);
    // A view has no window of its own, so by coming last it gets no row.
    sessions.sort_by_key(|session| is_view(&session.name));
    for session in sessions {
        // A window that several sessions share is shown in the first.
        let windows = session
            .windows
            .iter()
            .filter(|window| seen.insert(&window.id));
        let windows = Vec::from_iter(windows.map(|each| (each, window(server, session, each))));
        let Some((_, front)) = windows.iter().max_by_key(|(window, _)| window.active) else {
            continue;
        };
        let states = windows.iter().map(|(_, rows)| rows[0].state);
        let key = Item::tmux_key(&server.layer, &session.id);
        let first = items.len();
        items.push(Item {
            depth: 1,
            state: states.max().unwrap_or(State::Ended),
            command: if session.attached { "attached" } else { "" }.into(),
            directory: front[0].directory.clone(),
            is_own: front[0].is_own,
            id: session.id.clone(),
            generation: front[0].generation.clone(),
            pane: front[0].pane.clone(),
            window: front[0].window.clone(),
            ..Item::new(Kind::Session, key, &session.name, &server.layer)
        });
        items.extend(windows.into_iter().flat_map(|(_, rows)| rows));
        items[first..]
            .iter_mut()
            .for_each(|item| item.session.clone_from(&session.id));
        // Most of its windows are listed as terminals, so a row for it would stand for more than it shows.
        if server.is_layer && session.name == SESSION {
            items.remove(first);
            items[first..].iter_mut().for_each(|item| item.depth -= 1);
        }
    }
    items
}

/// A window with one pane is one row.
fn window(server: &Server, session: &SessionNode, window: &WindowNode) -> Vec<Item> {
    let title = format!("{}:{}", session.name, window.name);
    let mut rows = Vec::from_iter(window.panes.iter().map(|each| pane(server, &title, each)));
    let active = window.panes.iter().position(|pane| pane.active);
    let Some(active) = rows.get(active.unwrap_or(0)).cloned() else {
        return rows;
    };
    let mut head = Item {
        key: Item::tmux_key(&server.layer, &window.id),
        kind: Kind::Window,
        depth: 2,
        name: window.name.clone(),
        title,
        id: window.id.clone(),
        ..active
    };
    if rows.len() == 1 {
        return vec![head];
    }
    head.state = rows
        .iter()
        .map(|row| row.state)
        .fold(head.state, State::max);
    head.command = format!("{} panes", rows.len());
    (head.calls, head.question, head.agent, head.is_own) = (false, None, None, false);
    head.window = Some(window.clone());
    rows.insert(0, head);
    rows
}

fn pane(server: &Server, window: &str, pane: &PaneNode) -> Item {
    let is_raw = |prompt: &Prompt| prompt.kind == PromptKind::Raw;
    let state = match pane.status {
        _ if pane.own => State::Idle,
        PaneStatus::AwaitingInput if pane.is_between_turns => State::Ready,
        PaneStatus::AwaitingInput if pane.prompt.as_ref().is_some_and(is_raw) => State::Ready,
        PaneStatus::AwaitingInput => State::Asking,
        PaneStatus::Running if pane.agent.is_some() => State::Working,
        PaneStatus::Running => State::Running,
        PaneStatus::Idle => State::Idle,
        PaneStatus::Dead => State::Ended,
    };
    let calls = state == State::Asking && !(server.is_layer && pane.terminal.is_some());
    let (id, name) = (pane.id.as_str(), pane.terminal.as_deref());
    Item {
        depth: 3,
        title: format!("{window}.{}", pane.index),
        state,
        calls,
        question: pane.prompt.clone().filter(|_| state == State::Asking),
        command: match pane.own {
            true => "this dashboard".into(),
            false => pane.command.clone(),
        },
        agent: pane.agent.clone(),
        directory: pane.cwd.clone(),
        branch: pane.branch.clone(),
        activity: Some(pane.activity).filter(|_| !pane.own),
        is_own: pane.own,
        id: id.into(),
        generation: Some(server.topology.generation.clone()),
        pane: Some(pane.id.clone()),
        ..Item::new(
            Kind::Pane,
            Item::tmux_key(&server.layer, id),
            name.unwrap_or(id),
            &server.layer,
        )
    }
}
