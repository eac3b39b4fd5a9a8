//! What a call can wait for. `run`, `send --wait`, `new --until` and `wait` all choose from these.

use std::time::{Duration, Instant};

use regex::Regex;

use super::handoff::Handoff;
use super::service::{Service, ServiceWatch};
use crate::core::{
    Check, CommandSpan, Found, KILL_NOTE, Keyboard, Pane, Recording, ScreenWatch, Search, Subject,
    never,
};
use crate::journal::Activity;
use crate::model::Result;
use crate::status::{Observation, PaneStatus, PromptKind};
use crate::sys::Reading;
use crate::text::Echo;

/// A shell that has replaced itself prints no mark, so even a wait for a mark probes this often.
const HOOK_CHECK: Duration = Duration::from_secs(2);
/// An end mark that is on its way arrives sooner than this.
const MARK_TRANSIT: Duration = Duration::from_millis(200);
/// A working agent redraws all the time, and each probe of its screen starts a tmux client.
const AGENT_PROBE: Duration = Duration::from_millis(150);
/// A matching line is reported with this many lines before it.
const CONTEXT_LINES: usize = 2;

pub enum Condition {
    /// A new line of a terminal's output matches.
    Matches(Box<Search>),
    /// A line that is new on a foreign pane's screen matches.
    Shows(Regex),
    /// A text is on the screen, or is gone from it.
    Screen(ScreenWatch),
    /// A server is ready.
    Serves(ServiceWatch),
    /// A note is left after the index had this many bytes.
    Note(u64),
    /// The command ends. With `only_if_failed`, a success does not count.
    Ends {
        subject: Subject,
        only_if_failed: bool,
    },
    /// The command has ended without a mark, because its shell has been replaced or lost its hooks.
    EndsUnmarked {
        subject: Subject,
        probe_at: Instant,
        /// The length of the log when that was first seen.
        seen_at: Option<u64>,
    },
    /// The same, for a call that has typed anyway. It gives the shell its hooks back, and they say
    /// how the command ended.
    EndsOnRepair(Subject),
    /// A question has been answered by someone else.
    Answered(Handoff),
    /// The shell is idle, or a program asks.
    Settles(Settling),
    /// From this time on, a full-screen program takes keys. One that redraws without a pause is
    /// never seen to ask.
    TakesKeys(Instant),
}

/// How long a pane must have been silent for each verdict to end a wait. `None` is never.
#[derive(Clone, Copy)]
pub struct Settling {
    pub idle: Option<Duration>,
    /// For a program that reads single keys. It may only be between two redraws.
    pub raw_prompt: Option<Duration>,
    pub other_prompt: Option<Duration>,
    /// The caller awaits some output, so a program that only listens for keys is still at work.
    pub awaits_output: bool,
}

/// Why a wait ended.
pub enum Outcome {
    Matched(Found),
    Ready,
    Noted(String),
    Ended(CommandSpan),
    Answered(Observation),
    Settled(Observation),
    Died,
    /// With what the pane was doing then.
    TimedOut(Observation),
}

impl Condition {
    /// Matches output from the offset `from` on, or in a foreign pane since [`Pane::start_output`].
    pub fn pattern(pane: &Pane, pattern: Regex, from: u64, echo: Echo) -> Result<Self> {
        Ok(match pane.recording() {
            Some(recording) => Self::Matches(Search::new(recording, pattern, from, echo)?.into()),
            None => Self::Shows(pattern),
        })
    }

    pub fn service(service: Service) -> Self {
        Self::Serves(ServiceWatch::new(service))
    }

    pub fn end_of(subject: Subject, only_if_failed: bool) -> Self {
        Self::Ends {
            subject,
            only_if_failed,
        }
    }

    pub fn unmarked_end_of(subject: Subject) -> Self {
        Self::EndsUnmarked {
            subject,
            probe_at: Instant::now() + HOOK_CHECK / 4,
            seen_at: None,
        }
    }

    /// The id of the command whose end this waits for, if `run` gave that command.
    pub fn command_id(&self) -> Option<u64> {
        match self {
            Self::Ends {
                subject: Subject::Command(command),
                ..
            } => Some(command.id()),
            _ => None,
        }
    }

    pub fn answer(pane: &Pane) -> Self {
        Self::Answered(Handoff::new(pane))
    }

    /// `limit` is the offset at which the search for a pattern stops for now.
    fn check(
        &mut self,
        pane: &mut Pane,
        limit: u64,
        seen: &mut Option<Observation>,
    ) -> Result<Check<Outcome>> {
        let outcome = match self {
            Self::Matches(search) => {
                let found = search.advance(pane.require_recording()?, limit)?;
                pane.wake_on_output();
                found.map(Outcome::Matched)
            }
            Self::Shows(pattern) => {
                let status = observe_once(pane, seen)?.status;
                let lines = pane.new_lines(status);
                let found = lines.iter().position(|line| pattern.is_match(line));
                found.map(|at| {
                    Outcome::Matched(Found {
                        lines: lines[at.saturating_sub(CONTEXT_LINES)..=at].join("\n"),
                        end: at as u64 + 1,
                    })
                })
            }
            Self::Screen(watch) if pane.is_alive() => match watch.check(pane)? {
                Check::Holds(found) => Some(Outcome::Matched(found)),
                Check::Again(at) => return Ok(Check::Again(at)),
            },
            Self::Serves(watch) if pane.is_alive() => match watch.check()? {
                Check::Holds(()) => Some(Outcome::Ready),
                Check::Again(at) => return Ok(Check::Again(at)),
            },
            Self::Note(from) => new_note(pane, from)?.map(Outcome::Noted),
            Self::Ends {
                subject,
                only_if_failed,
            } => {
                let ended = pane.require_recording()?.completion(subject)?;
                // A background child of a command that succeeded may yet print what is awaited.
                let counts = |span: &CommandSpan| {
                    !*only_if_failed || span.end.is_some_and(|end| end.code != 0)
                };
                ended.filter(counts).map(Outcome::Ended)
            }
            Self::EndsUnmarked { probe_at, .. } if Instant::now() < *probe_at => {
                return Ok(Check::Again(*probe_at));
            }
            Self::EndsUnmarked {
                subject,
                probe_at,
                seen_at,
            } => {
                let unhooked = observe_once(pane, seen)?.unhooked;
                let recording = pane.require_recording()?;
                let ended = unhooked
                    .map(|(_, resume)| recording.unmarked_end(subject, resume))
                    .transpose()?
                    .flatten();
                let before = std::mem::replace(seen_at, ended.map(|_| recording.position()));
                if let Some(span) = ended.filter(|_| before == *seen_at) {
                    return Ok(Check::Holds(Outcome::Ended(span)));
                }
                *probe_at = Instant::now() + ended.map_or(HOOK_CHECK, |_| MARK_TRANSIT);
                return Ok(Check::Again(*probe_at));
            }
            Self::EndsOnRepair(subject) => {
                let Some((_, resume)) = observe_once(pane, seen)?.unhooked else {
                    return Ok(Check::on_change());
                };
                let before = pane.require_recording()?.unmarked_end(subject, resume)?;
                Keyboard::repair_hooks(pane)?;
                *seen = Some(Observation::default());
                let Some(mut span) = pane.require_recording()?.completion(subject)? else {
                    return Ok(Check::Again(Instant::now()));
                };
                // The line that loaded the hooks is no part of the output.
                if let Some((end, before)) = span.end.as_mut().zip(before.and_then(|span| span.end))
                {
                    end.at = end.at.min(before.at);
                }
                Some(Outcome::Ended(span))
            }
            Self::Answered(handoff) if pane.is_alive() => {
                let observed = observe_once(pane, seen)?;
                if !handoff.is_over(pane, &observed)? {
                    let next = next_probe(pane, &observed);
                    return Ok(Check::Again(
                        handoff.next_probe().map_or(next, |at| at.min(next)),
                    ));
                }
                Some(Outcome::Answered(observed))
            }
            Self::Settles(settling) if pane.is_alive() => {
                let observed = observe_once(pane, seen)?;
                let remaining = settling
                    .silence_for(&observed)
                    .map(|needed| needed.saturating_sub(pane.quiet()));
                if remaining != Some(Duration::ZERO) {
                    let next = next_probe(pane, &observed);
                    return Ok(Check::Again(
                        remaining.map_or(next, |left| next.min(Instant::now() + left)),
                    ));
                }
                Some(Outcome::Settled(observed))
            }
            Self::TakesKeys(from) if Instant::now() < *from => return Ok(Check::Again(*from)),
            Self::TakesKeys(from) => {
                let job = pane.probe();
                let is_reading = job.job.reading >= Reading::Polling && !job.unread_input;
                if job.full_screen && job.is_raw() && is_reading && !job.is_relayed() {
                    let observed = observe_once(pane, seen)?;
                    if observed.agent.is_none() && observed.status.is_busy() {
                        return Ok(Check::Holds(Outcome::Settled(observed)));
                    }
                }
                *from = Instant::now() + AGENT_PROBE;
                return Ok(Check::Again(*from));
            }
            Self::Screen(_) | Self::Serves(_) | Self::Answered(_) | Self::Settles(_) => None,
        };
        Ok(outcome.map_or_else(Check::on_change, Check::Holds))
    }
}

impl Settling {
    fn silence_for(&self, observed: &Observation) -> Option<Duration> {
        match &observed.prompt {
            Some(prompt) if self.awaits_output && prompt.is_only_listening() => None,
            Some(prompt) if prompt.kind == PromptKind::Raw => self.raw_prompt,
            Some(_) => self.other_prompt,
            None => self.idle.filter(|_| observed.status == PaneStatus::Idle),
        }
    }
}

/// The first of the conditions that holds. The pane's death ends every wait.
pub fn first_outcome(
    conditions: &mut [Condition],
    pane: &mut Pane,
    limit: Option<u64>,
) -> Result<Check<Outcome>> {
    let limit = limit
        .or(pane.recording().map(Recording::position))
        .unwrap_or(0);
    let (mut seen, mut next) = (None, never());
    for condition in conditions {
        match condition.check(pane, limit, &mut seen)? {
            Check::Again(at) => next = next.min(at),
            holds => return Ok(holds),
        }
    }
    Ok(if pane.is_alive() {
        Check::Again(next)
    } else {
        Check::Holds(Outcome::Died)
    })
}

/// Has the reply say what was wrong with each awaited server when the wait gave up on it.
pub fn warn_of_unready(conditions: &[Condition], pane: &mut Pane) {
    for condition in conditions {
        if let Condition::Serves(watch) = condition
            && let Some(why) = watch.why_not_ready()
        {
            pane.warn(why);
        }
    }
}

/// All the conditions of one check share one observation.
fn observe_once(pane: &mut Pane, seen: &mut Option<Observation>) -> Result<Observation> {
    Ok(match seen {
        Some(observed) => observed.clone(),
        None => seen.insert(pane.observe()?).clone(),
    })
}

fn next_probe(pane: &Pane, observed: &Observation) -> Instant {
    match observed.agent_is(Activity::Working) {
        true => Instant::now() + AGENT_PROBE,
        false => pane.next_probe(),
    }
}

fn new_note(pane: &Pane, from: &mut u64) -> Result<Option<String>> {
    let recording = pane.require_recording()?;
    if recording.index.len <= *from {
        return Ok(None);
    }
    let notes;
    (notes, *from) = recording.notes_since(*from)?;
    // `kill` leaves a note of its own, once the terminal is dead.
    let is_from_kill = |note: &String| note == KILL_NOTE && pane.leader().is_none();
    Ok(notes.into_iter().find(|note| !is_from_kill(note)))
}
