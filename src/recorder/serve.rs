//! The recorder's loop.

use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;

use super::protocol::{Decoded, RecorderRequest, SENT, WAKE};
use super::spool::Spool;
use crate::sys;

/// Every page that a burst touches stays with an idle recorder, so the buffer is modest.
const BUFFER_LEN: usize = 32 << 10;
/// A read of this much is more than any keystroke or prompt brings.
const BURST: usize = 1024;
/// Short enough that the socket from tmux does not fill meanwhile.
const GATHER: Duration = Duration::from_millis(1);
/// How often a full disk is tried again.
const STALL_RETRY: Duration = Duration::from_millis(100);

struct Client {
    stream: UnixStream,
    /// The start of a request.
    inbox: Vec<u8>,
    wake_beyond: Option<u64>,
    gone: bool,
}

impl Client {
    /// If its buffer is full, it has wake-ups enough.
    fn tell(&mut self, reply: u8) {
        let _ = self.stream.write(&[reply]);
    }
}

struct Recorder {
    spool: Spool,
    /// The pane's first process.
    leader: i32,
    wake_all: bool,
    pane_gone: bool,
}

/// Records until the pane ends.
pub fn serve(spool: Spool, socket: &Path, leader: i32) -> anyhow::Result<()> {
    crate::sys::raise_descriptor_limit();
    let _ = fs::remove_file(socket);
    let listener = UnixListener::bind(socket)?;
    listener.set_nonblocking(true)?;
    let inode = || fs::symlink_metadata(socket).map(|file| file.ino()).ok();
    let ours = inode();
    let mut recorder = Recorder {
        spool,
        leader,
        wake_all: false,
        pane_gone: false,
    };
    let mut clients = Vec::new();
    sys::release_memory();
    recorder.run(&listener, &mut clients);
    if inode() == ours {
        let _ = fs::remove_file(socket);
    }
    // The lock goes first: a client that sees its link close must not find a recorder.
    drop(recorder);
    drop(clients);
    Ok(())
}

impl Recorder {
    fn run(&mut self, listener: &UnixListener, clients: &mut Vec<Client>) {
        let mut buffer = vec![0; BUFFER_LEN];
        let pane = rustix::stdio::stdin();
        let mut count = 0;
        while !self.pane_gone {
            // In a flood, letting output gather spares tmux a wake-up of ours for every write.
            let gathering = self.spool.is_flooded() && (BURST..BUFFER_LEN).contains(&count);
            let timeout = match gathering {
                true => Some(GATHER),
                false if self.spool.is_stalled() => Some(STALL_RETRY),
                false => self.spool.directory.time_left(),
            };
            let streams = clients.iter().map(|client| client.stream.as_fd());
            let sources = [pane, listener.as_fd()].into_iter().chain(streams);
            let sources: Vec<_> = sources.collect();
            if gathering {
                sys::wait_readable(&sources[1..], timeout);
            }
            let ready = sys::wait_readable(&sources, timeout);
            count = 0;
            if ready[0] {
                match rustix::io::read(pane, &mut buffer[..]) {
                    Ok(read @ 1..) => count = read,
                    Err(Errno::INTR | Errno::AGAIN) => {}
                    _ => self.pane_gone = true,
                }
            }
            let has_output = count > 0 || self.spool.is_stalled();
            if has_output {
                self.spool.append(&buffer[..count]);
            }
            if ready[1] {
                accept(listener, clients);
            }
            for (index, client) in clients.iter_mut().enumerate() {
                if ready.get(index + 2) != Some(&false) {
                    self.listen_to(client, &mut buffer);
                }
            }
            clients.retain(|client| !client.gone);
            self.wake(listener, clients);
            if has_output {
                self.spool.save();
                self.spool.drop_oldest();
            }
            if self.spool.directory.take_due() {
                self.spool.check_directory();
            }
        }
    }

    fn wake(&mut self, listener: &UnixListener, clients: &mut Vec<Client>) {
        let everyone = self.spool.take_eventful() | std::mem::take(&mut self.wake_all);
        if everyone {
            // One that connected since the poll may have read the log before this was in it.
            accept(listener, clients);
        }
        for client in clients {
            let due = client
                .wake_beyond
                .take_if(|offset| self.spool.len() > *offset);
            if everyone || due.is_some() {
                client.tell(WAKE);
            }
        }
    }

    fn listen_to(&mut self, client: &mut Client, buffer: &mut [u8]) {
        match client.stream.read(buffer) {
            Ok(count @ 1..) => client.inbox.extend_from_slice(&buffer[..count]),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
            _ => client.gone = true,
        }
        let (inbox, mut taken) = (std::mem::take(&mut client.inbox), 0);
        while !client.gone {
            match RecorderRequest::decode(&inbox[taken..]) {
                Decoded::Request(request, len) => {
                    self.obey(request, client);
                    taken += len;
                }
                Decoded::Invalid => client.gone = true,
                Decoded::Incomplete => break,
            }
        }
        client.inbox = if taken == 0 {
            inbox
        } else {
            inbox[taken..].to_vec()
        };
    }

    fn obey(&mut self, request: RecorderRequest<'_>, client: &mut Client) {
        match request {
            RecorderRequest::Type(bytes) => client.gone = !self.type_bytes(bytes),
            RecorderRequest::Send(bytes) if self.type_bytes(bytes) => client.tell(SENT),
            RecorderRequest::Send(_) => client.gone = true,
            RecorderRequest::WakeBeyond(offset) => client.wake_beyond = Some(offset),
            RecorderRequest::WakeAll => self.wake_all = true,
        }
    }

    fn type_bytes(&self, mut bytes: &[u8]) -> bool {
        // Should someone have turned `remain-on-exit` on, input to a dead pane would crash tmux.
        if self.spool.has_exited() || !sys::is_staying(self.leader) {
            return false;
        }
        while !bytes.is_empty() {
            match rustix::io::write(rustix::stdio::stdout(), bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(Errno::INTR) => {}
                Err(_) => return false,
            }
        }
        true
    }
}

fn accept(listener: &UnixListener, clients: &mut Vec<Client>) {
    while let Ok((stream, _)) = listener.accept() {
        if stream.set_nonblocking(true).is_ok() {
            clients.push(Client {
                stream,
                inbox: Vec::new(),
                wake_beyond: None,
                gone: false,
            });
        }
    }
}
