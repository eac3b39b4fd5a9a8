//! Checks the invariants that hold for any tmux server at any moment.

use std::collections::{BTreeMap, BTreeSet};

use super::{Fault, Rule};
use crate::core::topology::{PaneNode, SessionNode, Topology, WindowNode};
use crate::model::ObjectKind;
use crate::tmux::layout::{Cell, Content};

/// Left, top, width and height.
type Rectangle = (i64, i64, i64, i64);

/// Where `pane-border-status` takes a row from the panes at the window's edge.
#[derive(Clone, Copy)]
enum Titles {
    Off,
    Top,
    Bottom,
}

/// What is wrong with the state that is at `at` in its file.
pub fn faults_in(state: &Topology, at: &str) -> Vec<Fault> {
    let mut checker = StateChecker::default();
    if state.generation.is_empty() && !state.sessions.is_empty() {
        let message = "there are sessions, but no generation";
        checker.add(Rule::Parents, at, message.into());
    }
    for (number, session) in state.sessions.iter().enumerate() {
        checker.session(session, &format!("{at}/sessions/{number}"));
    }
    checker.faults
}

#[derive(Default)]
struct StateChecker<'a> {
    faults: Vec<Fault>,
    ids: BTreeSet<&'a str>,
    windows: BTreeMap<&'a str, &'a WindowNode>,
}

impl<'a> StateChecker<'a> {
    fn add(&mut self, rule: Rule, at: &str, message: String) {
        self.faults.push(rule.broken(at, message));
    }

    fn claim(&mut self, id: &'a str, sigil: char, at: &str) {
        if !id.starts_with(sigil) || ObjectKind::of_id(id).is_none() {
            self.add(Rule::Ids, at, format!("{id:?} is not {sigil} and a number"));
        } else if !self.ids.insert(id) {
            self.add(Rule::Ids, at, format!("{id} is used twice"));
        }
    }

    /// `members` are the index of each window or pane of `owner`, and whether it is active.
    fn children(&mut self, owner: &str, kind: &str, members: &[(u32, bool)], at: &str) {
        let active = members.iter().filter(|(_, active)| *active).count();
        if members.is_empty() {
            self.add(Rule::Parents, at, format!("{owner} has no {kind}"));
        } else if active != 1 {
            let message = format!("{owner} has {active} active {kind}");
            self.add(Rule::Active, at, message);
        }
        if BTreeSet::from_iter(members.iter().map(|(index, _)| index)).len() < members.len() {
            let message = format!("two {kind} of {owner} have one index");
            self.add(Rule::Ids, at, message);
        }
    }

    fn session(&mut self, session: &'a SessionNode, at: &str) {
        self.claim(&session.id, '$', at);
        let members = Vec::from_iter(session.windows.iter().map(|w| (w.index, w.active)));
        self.children(&session.id, "windows", &members, at);
        for (number, window) in session.windows.iter().enumerate() {
            let at = format!("{at}/windows/{number}");
            let shown = |w: &'a WindowNode| {
                let panes = w.panes.iter().map(|p| (&p.id, p.active, rectangle(p)));
                (&w.name, &w.layout, w.zoomed, Vec::from_iter(panes))
            };
            match self.windows.insert(&window.id, window) {
                None => self.window(window, &at),
                // A linked window is listed wherever it is linked.
                Some(first) if shown(first) == shown(window) => {}
                Some(_) => self.add(Rule::Ids, &at, format!("{} is two windows", window.id)),
            }
        }
    }

    fn window(&mut self, window: &'a WindowNode, at: &str) {
        self.claim(&window.id, '@', at);
        let members = Vec::from_iter(window.panes.iter().map(|p| (p.index, p.active)));
        self.children(&window.id, "panes", &members, at);
        for (number, pane) in window.panes.iter().enumerate() {
            self.claim(pane.id.as_str(), '%', &format!("{at}/panes/{number}"));
        }
        if let Some(fault) = layout_mismatch(window).filter(|_| !window.panes.is_empty()) {
            self.add(Rule::Layout, &format!("{at}/layout"), fault);
        }
    }
}

/// Describes how a window's layout and its panes disagree, if they do.
fn layout_mismatch(window: &WindowNode) -> Option<String> {
    let root: Cell = match window.layout.parse() {
        Ok(root) => root,
        Err(invalid) => return Some(format!("this is no layout: {invalid}")),
    };
    let named = root.leaves().into_iter().map(|cell| match &cell.content {
        Content::Pane(Some(id)) => (id.as_str(), cell),
        _ => ("no pane", cell),
    });
    let mut cells = Vec::from_iter(named);
    let mut panes = Vec::from_iter(window.panes.iter().map(|pane| (pane.id.as_str(), pane)));
    cells.sort_by_key(|(id, _)| *id);
    panes.sort_by_key(|(id, _)| *id);
    let in_layout = Vec::from_iter(cells.iter().map(|(id, _)| *id)).join(", ");
    let in_window = Vec::from_iter(panes.iter().map(|(id, _)| *id)).join(", ");
    if in_layout != in_window {
        let id = &window.id;
        return Some(format!("it names {in_layout}, but {id} has {in_window}"));
    }
    let pairs = panes.iter().zip(&cells);
    let paired = pairs.map(|((_, pane), (_, cell))| (*pane, *cell));
    // A zoomed pane is checked apart: hidden panes keep their size even if the titles change.
    let (mut zoomed, tiled): (Vec<_>, _) =
        paired.partition(|(pane, _)| window.zoomed && pane.active);
    zoomed.iter_mut().for_each(|(_, cell)| *cell = &root);
    let (pane, room) = misplaced(&zoomed, &root).or_else(|| misplaced(&tiled, &root))?;
    let [has, should] = [rectangle(pane), room].map(|(x, y, w, h)| format!("{w}x{h} at {x},{y}"));
    let id = &pane.id;
    Some(format!("it makes {id} {should}, but the pane is {has}"))
}

/// A pane that does not match its cell, and the rectangle that it should have. The position of
/// titles is not recorded, so the one that fits the most panes is assumed.
fn misplaced<'a>(
    panes: &[(&'a PaneNode, &Cell)],
    root: &Cell,
) -> Option<(&'a PaneNode, Rectangle)> {
    let mismatches = [Titles::Off, Titles::Top, Titles::Bottom].map(|titles| {
        let expected = |(pane, cell): &(&'a PaneNode, &Cell)| (*pane, room(cell, root, titles));
        let rooms = panes.iter().map(expected);
        Vec::from_iter(rooms.filter(|(pane, room)| rectangle(pane) != *room))
    });
    mismatches
        .into_iter()
        .min_by_key(Vec::len)?
        .first()
        .copied()
}

fn rectangle(pane: &PaneNode) -> Rectangle {
    let (width, height) = (pane.width.into(), pane.height.into());
    (pane.left.into(), pane.top.into(), width, height)
}

/// The part of a cell that is left for its pane.
fn room(cell: &Cell, root: &Cell, titles: Titles) -> Rectangle {
    let (left, top) = (cell.left.into(), cell.top.into());
    let (width, height) = (cell.width.into(), i64::from(cell.height));
    match titles {
        _ if cell.floating => (left, top, width, height),
        Titles::Top if top == 0 => (left, 1, width, height - 1),
        Titles::Bottom if top + height == i64::from(root.height) => (left, top, width, height - 1),
        _ => (left, top, width, height),
    }
}
