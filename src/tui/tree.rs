//! Builds one tree from the sources' listings: terminals, tasks, and each tmux server.

use std::collections::BTreeSet;

use super::sources::{ListedServer, ListedTerminal};
use crate::core::topology::{PaneNode, SessionNode, WindowNode};
use crate::core::{Context, KILL_NOTE};
use crate::status::{PaneStatus, Prompt, PromptKind};
use crate::task::{Card, TaskStatus};
use crate::tmux::{SESSION, is_view};
use crate::tui::{Item, ItemKind, ItemState};

/// The latest listing from each source.
#[derive(Default)]
pub struct Listings {
    pub terminals: Vec<ListedTerminal>,
    pub tasks: Vec<Card>,
    pub servers: Vec<ListedServer>,
}

impl Listings {
    /// Every row, each followed by those below it.
    pub fn items(&self, root: &Context) -> Vec<Item> {
        let mut listed = Vec::from_iter(&self.terminals);
        listed.sort_by_cached_key(|each| Vec::from_iter(each.path.split('/').map(by_number)));
        let mut terminals = Vec::from_iter(listed.into_iter().map(terminal));
        let mut tasks = Vec::new();
        for card in &self.tasks {
            let mut with_token = self.terminals.iter().filter(|each| each.token.is_some());
            let own = with_token.find(|each| each.token == card.token);
            let at = own.and_then(|own| terminals.iter().position(|t| t.title == own.path));
            let family = at.map(|at| {
                let below = terminals[at + 1..].iter();
                let count = below.take_while(|t| t.depth > terminals[at].depth).count();
                Vec::from_iter(terminals.drain(at..=at + count))
            });
            tasks.extend(task(card, family.unwrap_or_default(), root));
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
            items.push(Item::new(ItemKind::Heading, name.clone(), &name, root));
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

fn ended(exit_code: Option<i32>) -> ItemState {
    match exit_code {
        Some(0) => ItemState::Done,
        Some(code) => ItemState::Failed(code),
        None => ItemState::Ended,
    }
}

/// `is_at_rest` says that a program which reads input is not blocked on a human.
fn state_of(status: PaneStatus, is_agent: bool, is_at_rest: bool) -> ItemState {
    match status {
        PaneStatus::AwaitingInput if is_at_rest => ItemState::Ready,
        PaneStatus::AwaitingInput => ItemState::Asking,
        PaneStatus::Running if is_agent => ItemState::Working,
        PaneStatus::Running => ItemState::Running,
        PaneStatus::Idle => ItemState::Idle,
        PaneStatus::Dead => ItemState::Ended,
    }
}

fn terminal(listed: &ListedTerminal) -> Item {
    let ListedTerminal { row, path, .. } = listed;
    let agent = row.agent.name.clone();
    // A kill is no failure, whatever status it leaves.
    let was_killed = listed.notes.iter().any(|note| note == KILL_NOTE);
    let state = match row.status {
        _ if listed.is_own => ItemState::Idle,
        PaneStatus::Dead if !was_killed => ended(row.exit_code),
        status => state_of(status, agent.is_some(), row.agent.is_between_turns()),
    };
    let is_alive = row.status != PaneStatus::Dead;
    let (key, pane) = (
        Item::terminal_key(path),
        listed.pane.clone().filter(|_| is_alive),
    );
    let notes = listed.notes.iter().filter(|note| *note != KILL_NOTE);
    let command = row.current_cmd.as_ref().or(listed.program.as_ref());
    Item {
        depth: path.matches('/').count() + 1,
        title: path.clone(),
        state,
        is_alert: state == ItemState::Asking,
        question: row.prompt.clone().filter(|_| state == ItemState::Asking),
        command: command.cloned().unwrap_or_default(),
        agent,
        directory: listed.directory.clone(),
        branch: listed.branch.clone(),
        notes: notes.cloned().collect(),
        is_own: listed.is_own,
        activity: row.last_activity.map(|time| time.as_second()),
        terminal: Some((path.clone(), listed.created_at)),
        id: pane.as_ref().map(ToString::to_string).unwrap_or_default(),
        pane,
        ..Item::new(ItemKind::Terminal, key, &row.name, &listed.layer)
    }
}

/// A task's rows. `family` is its terminal and that terminal's descendants, if it still has one.
fn task(card: &Card, mut family: Vec<Item>, root: &Context) -> Vec<Item> {
    if family.is_empty() {
        let key = format!("task {} {}", card.repository.display(), card.branch);
        family.push(Item {
            depth: 1,
            state: match card.status {
                _ if card.question.is_some() => ItemState::Asking,
                TaskStatus::AwaitingInput => ItemState::Ready,
                TaskStatus::Running => ItemState::Running,
                _ if card.is_starting => ItemState::Running,
                _ => ended(card.exit_code),
            },
            is_alert: card.question.is_some(),
            question: card.question.clone(),
            ..Item::new(ItemKind::Task, key, "", root)
        });
    }
    let lift = family[0].depth - 1;
    family.iter_mut().for_each(|item| item.depth -= lift);
    let head = &mut family[0];
    (head.name, head.title) = (card.branch.clone(), card.branch.clone());
    (head.kind, head.branch, head.task) = (ItemKind::Task, None, Some(card.clone()));
    family
}

fn sessions(server: &ListedServer) -> Vec<Item> {
    let (mut items, mut seen) = (Vec::new(), BTreeSet::new());
    let mut sessions = Vec::from_iter(&server.topology.sessions);
    // A view only shares another session's windows, so sorting it last leaves it without rows.
    sessions.sort_by_key(|session| is_view(&session.name));
    for session in sessions {
        // A window that several sessions share is shown in the first.
        let windows = session.windows.iter().filter(|each| seen.insert(&each.id));
        let windows = Vec::from_iter(windows.map(|each| (each, window(server, session, each))));
        let Some((_, front)) = windows.iter().max_by_key(|(window, _)| window.active) else {
            continue;
        };
        let states = windows.iter().map(|(_, rows)| rows[0].state);
        let key = Item::tmux_key(&server.layer, &session.id);
        let first = items.len();
        items.push(Item {
            depth: 1,
            state: states.max().unwrap_or(ItemState::Ended),
            command: if session.attached { "attached" } else { "" }.into(),
            directory: front[0].directory.clone(),
            is_own: front[0].is_own,
            id: session.id.clone(),
            generation: front[0].generation.clone(),
            pane: front[0].pane.clone(),
            window: front[0].window.clone(),
            ..Item::new(ItemKind::Session, key, &session.name, &server.layer)
        });
        items.extend(windows.into_iter().flat_map(|(_, rows)| rows));
        for item in &mut items[first..] {
            item.session.clone_from(&session.id);
        }
        // Most windows of our own session are listed as terminals, so the session gets no row:
        // killing it would end more than is shown under it.
        if server.is_layer && session.name == SESSION {
            items.remove(first);
            items[first..].iter_mut().for_each(|item| item.depth -= 1);
        }
    }
    items
}

/// A window with one pane is one row.
fn window(server: &ListedServer, session: &SessionNode, window: &WindowNode) -> Vec<Item> {
    let title = format!("{}:{}", session.name, window.name);
    let mut rows = Vec::from_iter(window.panes.iter().map(|each| pane(server, &title, each)));
    let active = window.panes.iter().position(|pane| pane.active);
    let Some(active) = rows.get(active.unwrap_or(0)).cloned() else {
        return rows;
    };
    let mut head = Item {
        key: Item::tmux_key(&server.layer, &window.id),
        kind: ItemKind::Window,
        depth: 2,
        name: window.name.clone(),
        title,
        id: window.id.clone(),
        ..active
    };
    if rows.len() == 1 {
        return vec![head];
    }
    let states = rows.iter().map(|row| row.state);
    head.state = states.fold(head.state, ItemState::max);
    head.command = format!("{} panes", rows.len());
    (head.is_alert, head.question, head.agent, head.is_own) = (false, None, None, false);
    head.window = Some(window.clone());
    rows.insert(0, head);
    rows
}

fn pane(server: &ListedServer, window: &str, pane: &PaneNode) -> Item {
    let is_raw = |prompt: &Prompt| prompt.kind == PromptKind::Raw;
    let is_at_rest = pane.is_between_turns || pane.prompt.as_ref().is_some_and(is_raw);
    let state = match pane.own {
        true => ItemState::Idle,
        false => state_of(pane.status, pane.agent.is_some(), is_at_rest),
    };
    let is_alert = state == ItemState::Asking && !(server.is_layer && pane.terminal.is_some());
    let (id, name) = (pane.id.as_str(), pane.terminal.as_deref());
    let key = Item::tmux_key(&server.layer, id);
    Item {
        depth: 3,
        title: format!("{window}.{}", pane.index),
        state,
        is_alert,
        question: pane.prompt.clone().filter(|_| state == ItemState::Asking),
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
        ..Item::new(ItemKind::Pane, key, name.unwrap_or(id), &server.layer)
    }
}
