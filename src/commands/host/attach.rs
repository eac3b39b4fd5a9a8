//! `attach NAME@HOST`. The worker on the host has a terminal of its own, so this needs none from
//! the transport.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use rustix::stdio::{stdin, stdout};

use crate::commands::attach::is_inside_tmux;
use crate::commands::route::{FarReply, Invocation, Routed};
use crate::commands::{Call, Printed};
use crate::core::Context;
use crate::host::{Exchange, FarCall, Frame, Host, Message, Patience, Viewer};
use crate::model::{Error, Result};
use crate::sys::{self, RawMode};

/// The flag that gives the view a key of its own to leave by.
pub const NESTED: &str = "nested";
/// How long a viewer waits for a host that has gone silent, since no key can end the wait.
const GRACE: Duration = Duration::from_secs(15);
/// How often the window's size is read, which leaves SIGWINCH to the dashboard.
const RESIZE_POLL: Duration = Duration::from_millis(200);
/// Undoes what a tmux client sets: the other screen, a hidden cursor, the mouse and pastes.
const RESET: &[u8] =
    b"\x1b[0m\x1b[?1049l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?2004l";

pub fn from_shell(routed: &Routed, call: &Call<'_>) -> Result<Printed> {
    let (host, attach) = routed.only_part()?;
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        let message = "attach needs a terminal to draw on and to read keys from";
        let peek = call
            .context
            .hints
            .command(["peek"])
            .example("NAME@HOST --screen");
        return Err(Error::bad_args(message).with_hint(peek));
    }
    let nested = is_inside_tmux().then(|| attach.clone().with(NESTED, true));
    Ok(visit(host, nested.as_ref().unwrap_or(attach), call.context)?.into())
}

/// Lends the user's terminal to a call on `host`, until that ends.
pub fn visit(host: &Host, call: &Invocation, context: &Context) -> Result<FarReply> {
    let patience = Patience {
        grace: GRACE,
        ..call.patience()
    };
    let far_call = |spent| FarCall {
        viewer: Some(viewer()),
        ..call.far_call(host, patience, spent)
    };
    // Until the host answers, Ctrl-C still works.
    host.probe(context, patience.deadline)?;
    let mut exchange = Exchange::new(host, context, patience, &far_call)?;
    let _raw = RawMode::enter().context("cannot use the terminal")?;
    let reply = relay(&mut exchange, FarReply::new(call.form));
    if reply.is_err() {
        let _ = draw(RESET);
    }
    reply?.checked(host)
}

fn relay(exchange: &mut Exchange<'_>, mut reply: FarReply) -> Result<FarReply> {
    let (mut size, mut keys) = (window_size(), [0; 4096]);
    loop {
        match exchange.next_unless(Some(stdin()), Instant::now() + RESIZE_POLL)? {
            Some(Frame { head, body, .. }) => {
                if matches!(head, Message::Output) {
                    draw(&body).context("cannot draw")?;
                } else if reply.take(&head, body) {
                    return Ok(reply);
                }
            }
            None if sys::wait_readable(&[stdin()], Some(Duration::ZERO)) == [true] => {
                match rustix::io::read(stdin(), &mut keys) {
                    Ok(count @ 1..) => exchange.type_keys(&keys[..count]),
                    _ => return Err(Error::cancelled()),
                }
            }
            None => {}
        }
        if std::mem::replace(&mut size, window_size()) != size {
            exchange.resize(size.0, size.1);
        }
    }
}

fn draw(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush())
}

fn window_size() -> (u16, u16) {
    rustix::termios::tcgetwinsize(stdout()).map_or((0, 0), |size| (size.ws_col, size.ws_row))
}

fn viewer() -> Viewer {
    let (columns, rows) = window_size();
    Viewer {
        term: std::env::var("TERM").unwrap_or_default(),
        columns,
        rows,
    }
}
