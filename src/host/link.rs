//! The link: the process on this machine that holds a host's transport, for all callers. The first
//! caller starts it. It ends with the transport, or when it has had no caller for a while.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Instant;

use jiff::Timestamp;

use super::connection::Connection;
use super::list::HostRecord;
use super::protocol::{Greeting, HEARTBEAT, Packet, SILENCE, WINDOW};
use super::switch::{Switch, Traffic};
use super::wire::Wire;
use crate::model::Span;
use crate::sys;

pub const COMMAND: &str = "__link";
/// The variable that says how long a link outlives its last caller.
const IDLE_VARIABLE: &str = "PAIRMUX_LINK_IDLE";
const DEFAULT_IDLE: Span = Span::seconds(60);
/// Only a host that ignores the window can get this far ahead of a caller.
const MAX_BACKLOG: usize = 32 * WINDOW;

/// `pairmux __link RECORD`, with the listening socket as standard input.
pub fn main(arguments: &[OsString]) -> u8 {
    let run = || -> Option<()> {
        let record: HostRecord = serde_json::from_str(arguments.first()?.to_str()?).ok()?;
        let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
        listener.set_nonblocking(true).ok()?;
        sys::raise_descriptor_limit();
        let failure = Connection::to_server(&record)
            .map(|(connection, wire, greeting)| {
                let _ = relay(&listener, connection, Switch::new(wire), greeting);
            })
            .err();
        // Nobody replaces a socket that still listens, so this one is ours.
        let _ = std::fs::remove_file(listener.local_addr().ok()?.as_pathname()?);
        let failed = Packet::Failed(failure?);
        callers(&listener).for_each(|mut caller| caller.send(0, &failed, &[]));
        None
    };
    run();
    0
}

fn callers(listener: &UnixListener) -> impl Iterator<Item = Wire> {
    let sockets = listener.incoming().map_while(io::Result::<UnixStream>::ok);
    sockets.filter_map(|socket| Wire::duplex(socket).ok())
}

/// Passes packets both ways, until the link has reason to end.
fn relay(
    listener: &UnixListener,
    mut connection: Connection,
    mut switch: Switch,
    greeting: Greeting,
) -> io::Result<()> {
    let idle = std::env::var(IDLE_VARIABLE).ok();
    let idle = idle
        .and_then(|text| text.parse().ok())
        .unwrap_or(DEFAULT_IDLE)
        .0;
    let mut skew = greeting.clock.duration_since(Timestamp::now());
    let (mut ping_at, mut idle_until) = (Instant::now() + HEARTBEAT, Instant::now() + idle);
    let mut last_channel = 0;
    loop {
        let mut until = ping_at.min(switch.heard_at + SILENCE);
        if switch.channels.is_empty() {
            until = until.min(idle_until);
        }
        let others = Vec::from_iter([listener.as_fd()].into_iter().chain(connection.errors()));
        for traffic in switch.next(&others, until)? {
            match traffic {
                Traffic::Readable(0) => {
                    for mut caller in callers(listener) {
                        let clock = Timestamp::now().checked_add(skew).unwrap_or_default();
                        caller.send(
                            0,
                            &Packet::Ready(Greeting {
                                clock,
                                ..greeting.clone()
                            }),
                            &[],
                        );
                        last_channel += 1;
                        switch.channels.insert(last_channel, caller);
                    }
                }
                Traffic::Readable(_) => connection.read_errors(),
                Traffic::FromChannel(frame) if frame.head == Packet::Quit => return Ok(()),
                Traffic::FromChannel(frame) => switch.send_to_trunk(&frame),
                Traffic::Ended(channel) => {
                    switch.trunk.send(channel, &Packet::Close, &[]);
                    idle_until = Instant::now() + idle;
                }
                Traffic::FromTrunk(frame) => {
                    if let Packet::Pong { clock } = frame.head {
                        skew = clock.duration_since(Timestamp::now());
                    }
                    let caller = switch.channels.get(&frame.channel);
                    let is_swamped = caller.is_some_and(|wire| wire.backlog() > MAX_BACKLOG);
                    if frame.head == Packet::Close || is_swamped {
                        switch.channels.remove(&frame.channel);
                        idle_until = Instant::now() + idle;
                    }
                    switch.send_to_channel(&frame);
                }
            }
        }
        let now = Instant::now();
        if now >= switch.heard_at + SILENCE || (switch.channels.is_empty() && now >= idle_until) {
            return Ok(());
        }
        if now >= ping_at {
            switch.trunk.send(0, &Packet::Ping, &[]);
            ping_at = now + HEARTBEAT;
        }
    }
}
