//! A wait for terminals on several machines. Each terminal gets a wait of its own, which leaves its
//! result unreported. So a result that comes second, or whose call is cancelled, is not lost.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::all::TerminalResult;
use super::{Wait, WaitReply};
use crate::commands::Request;
use crate::commands::route::{Invocation, Listener, Parts, Routed, route};
use crate::core::{Check, Context, follow, never};
use crate::events::notify;
use crate::host::in_parallel;
use crate::model::{Error, ErrorKind, Hint, Result};
use crate::reply::{AnyReply, Reply, Status};

/// `--notify` is left out if the wait is over within this time.
const NOTIFY_DELAY: Duration = Duration::from_millis(500);

type Answer = Result<Box<dyn AnyReply>>;

/// What is read from the reply for one terminal.
#[derive(Deserialize)]
struct Outline {
    status: Status,
    cmd_id: Option<u64>,
    #[serde(default)]
    results: Vec<TerminalResult>,
    #[serde(default)]
    notes: Vec<String>,
    #[serde(default)]
    next: Vec<Hint>,
}

struct MixedWait<'a> {
    wait: &'a Wait,
    context: &'a Context,
    names: Vec<&'a str>,
    /// The call for each of `names`.
    calls: Vec<Invocation>,
    warnings: Vec<Hint>,
}

pub fn gather(routed: &Routed, context: &Context) -> Answer {
    if routed.parts.len() == 1 {
        return Ok(Box::new(routed.forward(context, Listener::NONE)?));
    }
    let wait: Wait = routed.whole.request()?;
    let names = wait.names(context)?;
    let shared = routed.whole.clone().without("notify").without("fail_fast");
    let mut shared = shared.with("as_part", true).also_in_json();
    if wait.awaits_all() {
        shared = shared
            .with("all", true)
            .with("max_bytes", wait.limits().bytes / names.len() + 1);
    }
    let mut mixed = MixedWait {
        calls: names.iter().map(|name| shared.narrowed_to(name)).collect(),
        wait: &wait,
        context,
        names,
        warnings: Vec::new(),
    };
    let mut reply = match wait.awaits_all() {
        true => mixed.await_all()?,
        false => mixed.await_any()?,
    };
    mixed
        .warnings
        .into_iter()
        .rev()
        .for_each(|hint| reply.prepend_hint(hint));
    Ok(reply)
}

/// Runs a wait for one terminal, wherever that is.
fn ask(call: &Invocation, context: &Context) -> Answer {
    let reply: Box<dyn AnyReply> = match route(call, None)? {
        Some(routed) => Box::new(routed.forward(context, Listener::NONE)?),
        None => Box::new(call.request::<Wait>()?.execute(context)?),
    };
    reply.error().cloned().map_or(Ok(reply), Err)
}

fn read<T: DeserializeOwned>(reply: &dyn AnyReply) -> Result<T> {
    let read = reply.to_value().and_then(serde_json::from_value);
    read.map_err(|error| {
        Error::new(
            ErrorKind::Unreachable,
            format!("cannot read a host's reply: {error}"),
        )
    })
}

impl MixedWait<'_> {
    /// The answers by their terminal's place, once each has come or one `decides` the wait. An error
    /// ends it at once, unless it is a host's being out of reach, which holds up no other.
    fn collect(&mut self, decides: impl Fn(&Answer) -> bool) -> Result<Vec<(usize, Answer)>> {
        let mut parts = Parts::new(self.context)?;
        for (place, call) in self.calls.iter().cloned().enumerate() {
            parts.start(move |context, out| _ = out.report((place, ask(&call, context))))?;
        }
        let (mut answers, mut notify_at) = (
            Vec::new(),
            self.wait.notify.then(|| Instant::now() + NOTIFY_DELAY),
        );
        follow(&mut parts, never(), |parts| {
            for (place, answer) in parts.take_all() {
                if let Some(error) = answer
                    .as_ref()
                    .err()
                    .filter(|error| error.kind != ErrorKind::Unreachable)
                {
                    return Err(error.clone());
                }
                let is_decided = decides(&answer);
                answers.push((place, answer));
                if is_decided || answers.len() == self.calls.len() {
                    return Ok(Check::Holds(()));
                }
            }
            if notify_at.take_if(|at| *at <= Instant::now()).is_some() {
                self.warnings
                    .extend(notify::call_human(self.context, &self.names, None::<&()>));
            }
            Ok(notify_at.map_or_else(Check::on_change, Check::Again))
        })?;
        Ok(answers)
    }

    fn await_any(&mut self) -> Answer {
        let outline = |answer: &Answer| read::<Outline>(answer.as_deref().ok()?).ok();
        let is_outcome =
            |answer: &Answer| outline(answer).is_some_and(|it| it.status != Status::Timeout);
        let mut answers = self.collect(is_outcome)?;
        let lost = answers
            .iter()
            .filter_map(|(_, answer)| answer.as_ref().err());
        let lost = Vec::from_iter(lost.cloned());
        let Some((place, winner)) = answers.pop_if(|(_, answer)| is_outcome(answer)) else {
            lost.into_iter().next().map_or(Ok(()), Err)?;
            self.warnings
                .push(self.wait.retry(self.context, &self.names));
            answers.sort_by_key(|(place, _)| *place);
            return answers.swap_remove(0).1;
        };
        self.warnings
            .extend(lost.into_iter().map(|error| error.message.into()));
        self.warnings.extend(
            self.wait
                .check
                .then(|| super::only_one_checked(self.names[place])),
        );
        if let Some(ended) = outline(&winner) {
            self.mark_reported(place, ended.status, ended.cmd_id);
        }
        winner
    }

    fn await_all(&mut self) -> Answer {
        let has_failed = |answer: &Answer| {
            answer
                .as_ref()
                .is_ok_and(|reply| reply.exit_status(true) != 0)
        };
        let fail_fast = self.wait.fail_fast;
        let mut answers =
            self.collect(|answer| fail_fast && (has_failed(answer) || answer.is_err()))?;
        let is_cut_short =
            fail_fast && answers.last().is_some_and(|(_, answer)| has_failed(answer));
        let rest =
            (0..self.calls.len()).filter(|place| answers.iter().all(|(done, _)| done != place));
        let rest = Vec::from_iter(rest);
        let as_it_is = in_parallel(&rest, |place| {
            let call = self.calls[*place].clone().with("fail_fast", true);
            ask(&call.with("timeout", "0s"), self.context)
        });
        answers.extend(rest.into_iter().zip(as_it_is));
        answers.sort_by_key(|(place, _)| *place);
        let (mut results, mut notes, mut next, mut lost) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        for (place, answer) in answers {
            match answer.and_then(|reply| Ok((read::<Outline>(&*reply)?, reply.exit_status(true))))
            {
                Ok((mut outline, exit_status)) if outline.results.len() == 1 => {
                    let result = outline.results.remove(0);
                    results.push(TerminalResult {
                        exit_status,
                        ..result
                    });
                    notes.extend(outline.notes);
                    next.extend(outline.next);
                }
                other => {
                    let garbled =
                        || Error::new(ErrorKind::Unreachable, "a host's reply has no result");
                    let error = other.err().unwrap_or_else(garbled);
                    results.push(TerminalResult::unknown(self.names[place]));
                    next.push(error.message.as_str().into());
                    lost.get_or_insert(error);
                }
            }
        }
        let ended = Vec::from_iter(results.iter().map(|it| (it.status, it.cmd_id)).enumerate());
        in_parallel(&ended, |&(place, (status, id))| {
            self.mark_reported(place, status, id);
            Ok(())
        });
        let mut reply: Reply<WaitReply> = self.wait.joined(self.context, results);
        reply.body.notes = notes;
        Ok(Box::new(
            match lost.filter(|_| !is_cut_short) {
                Some(error) => Reply::failed(error, reply.body).with_next(reply.next),
                None => reply,
            }
            .with_next(next),
        ))
    }

    /// Asking for a command's result counts as having had it. If that fails, a later `wait --done`
    /// only gives the result again.
    fn mark_reported(&self, place: usize, status: Status, command: Option<u64>) {
        if let (Status::Done, Some(id)) = (status, command) {
            let fields = serde_json::json!({"terminal": self.names[place], "command_id": id, "timeout": "0s", "max_bytes": 1});
            let _ = ask(&self.calls[place].as_tool(fields), self.context);
        }
    }
}
