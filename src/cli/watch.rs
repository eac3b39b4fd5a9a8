//! `watch`: redraws the list of terminals at an interval.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};

use jiff::Timestamp;
use nix::sys::signal::Signal;

use super::{Printed, print};
use crate::commands::Request;
use crate::commands::ls::Ls;
use crate::core::{Context, Row};
use crate::model::{Error, Result, Span};
use crate::status::PaneStatus;
use crate::sys::Signals;
use crate::text::{one_line, short_age, table};

/// Keep a list of the terminals on screen, marking those that wait for input
#[derive(clap::Args)]
pub struct Watch {
    /// Time between redraws
    #[arg(long, value_name = "DURATION", default_value = "2s")]
    interval: Span,
}

impl Watch {
    pub(super) fn run(self, context: &Context) -> Result<Printed> {
        if self.interval.0.is_zero() {
            return Err(Error::usage("--interval must be more than zero"));
        }
        if !std::io::stdout().is_terminal() {
            let message = "watch needs a terminal to draw on, and its output is redirected";
            return Err(Error::bad_args(message).with_hint(context.hints.command(["ls"])));
        }
        let signals =
            Signals::hold(&[Signal::SIGINT, Signal::SIGTERM]).map_err(anyhow::Error::from)?;
        let (sender, interrupted) = mpsc::channel();
        std::thread::spawn(move || sender.send(signals.next().ok()));
        loop {
            let rows = Ls::default().execute(context)?.body.terminals;
            let frame = frame(context.endpoint.socket().as_str(), &rows, Timestamp::now());
            let drawn = print(frame.as_bytes());
            if drawn.is_err()
                || interrupted.recv_timeout(self.interval.0) != Err(RecvTimeoutError::Timeout)
            {
                return Ok(Printed::Text("\n".into(), 0));
            }
        }
    }
}

fn frame(socket: &str, rows: &[Row], now: Timestamp) -> String {
    let header = ["   NAME", "STATUS", "MODE", "LOCK", "AGE", "CMD"].map(String::from);
    let cells = |row: &Row| {
        let flag = match row.status {
            PaneStatus::AwaitingInput => "!!",
            PaneStatus::Dead => "xx",
            _ => "  ",
        };
        let cells = [
            Some(format!("{flag} {}", row.name)),
            Some(row.status.to_string()),
            Some(row.mode.to_string()),
            row.lock_holder.map(|pid| pid.to_string()),
            row.last_activity
                .map(|time| short_age(now.as_second() - time.as_second())),
            row.current_cmd.as_deref().map(one_line),
        ];
        cells.map(|cell| {
            cell.filter(|text| !text.is_empty())
                .unwrap_or_else(|| "-".into())
        })
    };
    let lines = table(std::iter::once(header).chain(rows.iter().map(cells))).join("\n");
    format!("\x1b[2J\x1b[Hpairmux watch  {now:.0}  socket={socket}  (Ctrl-C to quit)\n\n{lines}\n")
}
