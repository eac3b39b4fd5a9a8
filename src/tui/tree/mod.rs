//! Builds one tree from the sources' listings: terminals, tasks, and each tmux server.

mod hosts;
mod servers;

use std::collections::{BTreeMap, BTreeSet};

use self::servers::sessions;
use super::sources::{ListedHost, ListedServer, ListedTerminal};
use crate::core::{Context, Finished, KILL_NOTE};
use crate::journal::Ended;
use crate::model::{Name, split_host};
use crate::status::PaneStatus;
use crate::task::{Card, Project, TaskStatus};
use crate::tui::{Item, ItemKind, ItemState};

/// The latest listing from each source.
#[derive(Default)]
pub struct Listings {
    pub terminals: Vec<ListedTerminal>,
    pub tasks: Vec<Card>,
    pub projects: Vec<Project>,
    pub servers: Vec<ListedServer>,
    pub hosts: BTreeMap<Name, ListedHost>,
    /// The tokens of the terminals of every task that has been listed.
    task_tokens: BTreeSet<String>,
    /// What the user has looked at, by the row's key. The listings take a moment to say so too.
    pub seen: BTreeMap<String, Finished>,
}

impl Listings {
    pub fn set_tasks(&mut self, tasks: Vec<Card>) {
        self.task_tokens
            .extend(tasks.iter().filter_map(|card| card.token.clone()));
        self.tasks = tasks;
    }

    /// Whether the terminal is all that is left of a task that was completed or aborted.
    fn is_remnant(&self, terminal: &ListedTerminal) -> bool {
        let token = terminal.token.as_ref();
        let was_task =
            terminal.has_task_ended || token.is_some_and(|it| self.task_tokens.contains(it));
        let has_card = self.tasks.iter().any(|card| card.token.as_ref() == token);
        terminal.row.status == PaneStatus::Dead && was_task && !has_card
    }

    /// Marks a row whose agent has finished, unless the user has looked at it.
    fn mark_finished(&self, item: &mut Item) {
        let Some(finished) = &item.attention.finished else {
            return;
        };
        item.attention.unseen &= self.seen.get(&item.key) != Some(finished);
        item.is_alert |= item.attention.unseen;
        item.state = match item.state {
            ItemState::Ready if finished.error.is_some() => ItemState::TurnFailed,
            ItemState::Ready if item.attention.unseen => ItemState::Finished,
            state => state,
        };
    }

    fn terminal_items(&self, terminals: &[ListedTerminal], root: &Context) -> Vec<Item> {
        let mut listed = Vec::from_iter(terminals.iter().filter(|each| !self.is_remnant(each)));
        listed.sort_by_cached_key(|each| {
            let path = split_host(&each.path).map_or(each.path.as_str(), |(path, _)| path);
            Vec::from_iter(path.split('/').map(by_number))
        });
        listed
            .into_iter()
            .map(|each| terminal(each, root))
            .collect()
    }

    /// Every row, each followed by those below it.
    pub fn items(&self, root: &Context) -> Vec<Item> {
        let mut terminals = self.terminal_items(&self.terminals, root);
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
        let hosts = self
            .hosts
            .values()
            .flat_map(|each| hosts::host(each, self.terminal_items(&each.terminals, root), root));
        let ours = [
            ("Terminals".into(), terminals),
            ("Tasks".into(), tasks),
            ("Hosts".into(), hosts.collect()),
        ];
        let sections = ours.into_iter().chain(servers);
        let mut items = Vec::new();
        for (name, members) in sections.filter(|(_, members)| !members.is_empty()) {
            items.push(Item::new(ItemKind::Heading, name.clone(), &name, root));
            items.extend(members);
        }
        items.iter_mut().for_each(|item| self.mark_finished(item));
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

fn terminal(listed: &ListedTerminal, root: &Context) -> Item {
    let ListedTerminal { row, path, .. } = listed;
    let agent = row.agent.name.clone();
    // A kill is no failure, whatever status it leaves.
    let was_killed = listed.notes.iter().any(|note| note == KILL_NOTE);
    let state = match row.status {
        _ if listed.is_own => ItemState::Idle,
        _ if row.ended == Some(Ended::Lost) => ItemState::Lost,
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
        attention: row.attention.clone(),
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
        ..Item::new(
            ItemKind::Terminal,
            key,
            &row.name,
            listed.layer.as_ref().unwrap_or(root),
        )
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
                TaskStatus::Lost => ItemState::Lost,
                _ if card.is_starting => ItemState::Running,
                _ => ended(card.exit_code),
            },
            is_alert: card.question.is_some(),
            question: card.question.clone(),
            attention: card.attention.clone(),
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
