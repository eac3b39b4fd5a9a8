//! Learning which conversation an agent is in, so that it can be resumed. It is never guessed.

use std::path::Path;

use super::payload::HookPayload;
use crate::core::{Pane, program_of};
use crate::journal::{Activity, Conversation, Journal};
use crate::status::agent::Agent;
use crate::sys::{self, Process, ProcessId};

const MAX_ID: usize = 128;

/// Whether a word can be passed to an agent as a conversation's id, and never as a flag.
pub(super) fn is_id(word: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
    (1..=MAX_ID).contains(&word.len()) && !word.starts_with('-') && word.chars().all(is_plain)
}

/// Takes the conversation from a hook's report. `process` is the agent's, if it is known.
pub(super) fn learn_from_hook(
    journal: &Journal,
    agent: &str,
    process: Option<&Process>,
    state: Activity,
    payload: &HookPayload,
) -> Option<()> {
    // After `/clear`, the end of the old conversation may be reported after the start of the new.
    let id = payload
        .conversation_id()
        .filter(|_| state != Activity::Gone)?;
    let earlier = journal.conversation();
    let is_side_chat = payload.is_unsaved() && earlier.is_some();
    let now = Conversation {
        agent: agent.into(),
        id: id.into(),
        file: payload.transcript_path().map(Into::into),
        has_begun: !payload.starts_session()
            || earlier.is_some_and(|earlier| earlier.id == id && earlier.has_begun),
        process: process.map(Process::id),
    };
    (!is_side_chat).then(|| record(journal, now))
}

/// Takes the conversation from the files that the agent has open, after it has had a message.
/// Some agents name it to their hooks only at the end of a turn.
pub(super) fn learn_from_files(pane: &Pane, agent: Agent) -> Option<()> {
    let (before, after) = agent.conversation.open_file.as_ref()?.split_once("{id}")?;
    let id_in = |path: &Path| {
        let (_, id) = path.to_str()?.strip_suffix(after)?.rsplit_once(before)?;
        Some(id.to_owned())
    };
    let mut found = Vec::new();
    for process in sys::foreground_members(&pane.leader()?) {
        let files = sys::open_files(process.pid);
        found.extend(
            files
                .iter()
                .filter_map(|path| Some((id_in(path)?, process.id()))),
        );
    }
    // With several, there is no telling which is on the screen.
    let [(id, process)] = <[_; 1]>::try_from(found).ok()?;
    let conversation = Conversation {
        agent: agent.name.into(),
        id,
        file: None,
        has_begun: true,
        process: Some(process),
    };
    record(&pane.terminal()?.journal, conversation);
    Some(())
}

fn record(journal: &Journal, now: Conversation) {
    let earlier = journal.conversation();
    let owner = earlier.as_ref().and_then(|earlier| earlier.process);
    let starts_it = |owner: ProcessId| {
        let first = now.process.and_then(ProcessId::find);
        let line = std::iter::successors(first, |child| sys::process(child.parent));
        line.skip(1).any(|ancestor| ancestor.id() == owner)
    };
    // An agent that the terminal's own has started is in a conversation of its own.
    if is_id(&now.id) && earlier.as_ref() != Some(&now) && !owner.is_some_and(starts_it) {
        // If this fails, a later report tries again.
        let _ = journal.write_conversation(Some(&now));
    }
}

/// A process that has the conversation open: the one that had it, or one that names it.
pub fn holder_of(conversation: &Conversation) -> Option<Process> {
    let names_it = |process: &Process| {
        let is_it = |word: &String| word.rsplit('=').next() == Some(&conversation.id);
        sys::arguments(process.pid).iter().any(is_it) && program_of(process).agent().is_some()
    };
    let earlier = conversation.process.and_then(ProcessId::find);
    earlier.or_else(|| sys::processes().into_iter().find(names_it))
}
