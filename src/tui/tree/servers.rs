//! The rows of a tmux server: its sessions, windows and panes.

use std::collections::BTreeSet;

use super::state_of;
use crate::core::Attention;
use crate::core::topology::{PaneNode, SessionNode, WindowNode};
use crate::status::{Prompt, PromptKind};
use crate::tmux::{SESSION, is_view};
use crate::tui::sources::ListedServer;
use crate::tui::{Item, ItemKind, ItemState};

pub fn sessions(server: &ListedServer) -> Vec<Item> {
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
    (head.window, head.attention) = (Some(window.clone()), Default::default());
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
    let has_other_row = server.is_layer && pane.terminal.is_some();
    let (id, name) = (pane.id.as_str(), pane.terminal.as_deref());
    let key = Item::tmux_key(&server.layer, id);
    Item {
        depth: 3,
        title: format!("{window}.{}", pane.index),
        state,
        is_alert: state == ItemState::Asking && !has_other_row,
        attention: Attention {
            unseen: pane.attention.unseen && !has_other_row,
            ..pane.attention.clone()
        },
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
