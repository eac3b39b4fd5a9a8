//! What a terminal's marks add up to: where its shell is, and how its commands ended.
//!
//! This is a pure function of the raw log. The recorder keeps it in a checkpoint so that readers
//! need scan only the bytes after that.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::mark::{Mark, Stamp};
use crate::sys::Process;

/// Where the shell is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// It has printed no mark yet.
    #[default]
    Starting,
    Prompt,
    /// Someone has entered part of a command.
    Continuation,
    Command,
    /// A command has ended, and the next prompt is on its way.
    Finished,
}

/// The shell, as its last prompt described it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MarkedShell {
    pub pid: i32,
    /// Its line editor has our key.
    pub keyed: bool,
    /// It marks the start of commands that are typed at it.
    pub marks_starts: bool,
    /// Its line editor printed the mark, so no prompt hook was left to run.
    #[serde(default)]
    pub from_editor: bool,
    /// The process's image when it got its hooks, or 0. The recorder fills this in.
    pub image: u64,
}

impl MarkedShell {
    /// Whether the process with its pid has called exec since it got its hooks.
    pub fn is_replaced_by(&self, process: &Process) -> bool {
        self.image != 0 && self.image != process.image
    }
}

/// The end of a command, or of the pane's program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub code: i32,
    /// The offset of the mark.
    pub at: u64,
    /// When the mark was scanned, in milliseconds since the epoch.
    pub time: i64,
}

/// A command, as its marks show it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    /// 0 for one that was typed.
    pub id: u64,
    pub output_at: u64,
    /// No start was marked: the output begins with the echo, and may be just a bare Enter.
    pub presumed: bool,
    pub end: Option<Ending>,
}

/// What the program has asked of the terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modes {
    /// The offset at which it took the alternate screen.
    pub full_screen: Option<u64>,
    pub application_keys: bool,
    pub bracketed_paste: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// Everything before this offset is accounted for.
    pub scanned: u64,
    pub seq: u64,
    /// How far into the cycle `seq` the shell is. Only a later mark counts.
    rank: u8,
    pub phase: Phase,
    /// The offset after the mark that began this phase.
    pub phase_at: u64,
    pub shell: Option<MarkedShell>,
    /// The latest command, whoever gave it.
    pub latest: Option<Execution>,
    /// The latest that `run` gave to the terminal's own shell.
    pub delivered: Option<Execution>,
    /// The latest that `run` typed at a shell without hooks.
    pub typed: Option<Execution>,
    /// The id of the latest command for which such a shell said that it was ready.
    pub ready_for: u64,
    /// The offset after that mark.
    pub ready_at: u64,
    pub exit: Option<Ending>,
    /// Where output was last lost.
    pub gap: Option<u64>,
    /// The part of the log that was deleted after it had been recorded.
    pub lost: Option<Range<u64>>,
    /// Where a command last ended with output still on its way.
    pub late: Option<u64>,
    pub modes: Modes,
}

/// Something that a waiter may care about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    Started(Execution),
    Ended(Execution),
    Changed,
}

impl Progress {
    /// The marks of the command with this id, if it is among the latest.
    pub fn execution(&self, id: u64) -> Option<Execution> {
        self.delivered
            .into_iter()
            .chain(self.typed)
            .find(|each| each.id == id)
    }

    /// The highest id that a mark has carried.
    pub fn highest_id(&self) -> u64 {
        let ids = self
            .delivered
            .into_iter()
            .chain(self.typed)
            .map(|each| each.id);
        ids.fold(self.ready_for, u64::max)
    }

    /// Where a shell that gets its hooks anew starts to count: beyond any mark that it may have
    /// printed unrecorded.
    pub fn next_epoch(&self) -> u64 {
        if self.seq == 0 { 0 } else { self.seq + 10_000 }
    }

    pub(super) fn set_modes(&mut self, modes: &str, on: bool, at: u64) {
        for mode in modes.split(';') {
            match mode {
                "1" => self.modes.application_keys = on,
                "2004" => self.modes.bracketed_paste = on,
                "47" | "1047" | "1049" => {
                    self.modes.full_screen = self.modes.full_screen.or(Some(at)).filter(|_| on);
                }
                _ => {}
            }
        }
    }

    /// Moves on to a mark of the shell's, unless it is a repeat or a replay.
    fn advance(&mut self, stamp: Option<Stamp<'_>>, rank: u8) -> Option<()> {
        if let Some(stamp) = stamp {
            ((stamp.seq, rank) > (self.seq, self.rank)).then_some(())?;
            (self.seq, self.rank) = (stamp.seq, rank);
        }
        Some(())
    }

    pub(super) fn enter(&mut self, phase: Phase, at: u64) {
        (self.phase, self.phase_at) = (phase, at);
    }

    fn record(&mut self, execution: Execution) {
        self.latest = Some(execution);
        if execution.id > 0 {
            self.delivered = Some(execution);
        }
    }

    pub(super) fn apply(
        &mut self,
        mark: Mark<'_>,
        stamp: Option<Stamp<'_>>,
        span: Range<u64>,
        time: i64,
    ) -> Option<Notice> {
        let subject = stamp.unwrap_or_default().subject;
        let started = Execution {
            id: subject,
            output_at: span.end,
            ..Execution::default()
        };
        let ending = |code| {
            Some(Ending {
                code,
                at: span.start,
                time,
            })
        };
        match mark {
            Mark::Prompt(abilities) => {
                self.advance(stamp, 0)?;
                let same = self.shell.filter(|_| !abilities.contains('n'));
                self.shell = stamp.map(|_| MarkedShell {
                    pid: i32::try_from(subject).unwrap_or(0),
                    keyed: abilities.contains('k'),
                    marks_starts: abilities.contains('s'),
                    from_editor: abilities.contains('e'),
                    image: same.map_or(0, |shell| shell.image),
                });
                self.enter(Phase::Prompt, span.end);
            }
            Mark::Continuation => {
                self.advance(stamp, 1)?;
                self.phase = Phase::Continuation;
            }
            Mark::Start => {
                self.advance(stamp, 2)?;
                self.record(started);
                self.enter(Phase::Command, span.end);
                return Some(Notice::Started(started));
            }
            Mark::End(code) => {
                self.advance(stamp, 3)?;
                // Its own end was lost, if another command has run since.
                let overtaken = |open: &&mut Execution| open.end.is_none() && subject != open.id;
                let is_latest = self.latest == self.delivered;
                if let Some(open) = self
                    .delivered
                    .as_mut()
                    .filter(overtaken)
                    .filter(|_| !is_latest)
                {
                    open.end = ending(-1);
                }
                let ended = self.ending_execution(subject).map(|execution| Execution {
                    end: ending(code),
                    ..execution
                });
                self.enter(Phase::Finished, span.end);
                self.modes.full_screen = None;
                if let Some(ended) = ended {
                    self.record(ended);
                    return Some(Notice::Ended(ended));
                }
            }
            Mark::TypedEnd(code) if stamp.is_none() => {
                let ended = Execution {
                    output_at: self.phase_at,
                    presumed: true,
                    end: ending(code),
                    id: 0,
                };
                self.record(ended);
                self.enter(Phase::Finished, span.end);
                return Some(Notice::Ended(ended));
            }
            Mark::TypedReady => {
                (subject > self.ready_for).then_some(())?;
                (self.ready_for, self.ready_at) = (subject, span.end);
            }
            Mark::TypedStart => {
                (subject > self.typed.map_or(0, |typed| typed.id)).then_some(())?;
                self.typed = Some(started);
                return Some(Notice::Started(started));
            }
            Mark::TypedEnd(code) => {
                let typed = self
                    .typed
                    .as_mut()
                    .filter(|t| t.id == subject && t.end.is_none())?;
                typed.end = ending(code);
                return Some(Notice::Ended(*typed));
            }
            Mark::Exit(code) => self.exit = ending(code),
            Mark::Lost => {
                let from = self
                    .lost
                    .as_ref()
                    .map_or(subject, |lost| lost.start.min(subject));
                self.lost = Some(from..span.start);
            }
            Mark::Late => self.late = Some(span.start),
            Mark::Gap => self.gap = Some(span.end),
        }
        Some(Notice::Changed)
    }

    /// The command that an end mark for `id` ends, if any.
    fn ending_execution(&self, id: u64) -> Option<Execution> {
        let named = self.delivered.filter(|delivered| delivered.id == id);
        let open = named.or(self.latest).filter(|open| open.end.is_none());
        let unmarked = Execution {
            id,
            output_at: self.phase_at,
            presumed: id == 0,
            end: None,
        };
        match open {
            Some(open) if id == 0 || id == open.id => Some(open),
            // Its start was lost in a gap.
            _ if id > 0 => Some(unmarked),
            _ if self.shell.is_some_and(|shell| shell.marks_starts) => None,
            _ => matches!(self.phase, Phase::Prompt | Phase::Continuation).then_some(unmarked),
        }
    }
}
