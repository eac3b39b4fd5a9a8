//! Waiting for a child process until a deadline, which the standard library cannot do.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

/// The shortest and the longest pause between two checks for a child's exit.
const EXIT_POLL: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(20));

/// Waits for the child to exit. Returns `None`, with the child still running, once the deadline has
/// passed or `keep_waiting` says no.
pub fn wait_for_exit(
    child: &mut Child,
    deadline: Instant,
    mut keep_waiting: impl FnMut() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let began = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || Instant::now() >= deadline || !keep_waiting() {
            return Ok(status);
        }
        std::thread::sleep((began.elapsed() / 8).clamp(EXIT_POLL.0, EXIT_POLL.1));
    }
}

/// Runs `command` with `input` on its standard input, and collects what it prints. If it has not
/// ended by the deadline, it is killed and the error is `TimedOut`.
pub fn output_by(command: &mut Command, input: &[u8], deadline: Instant) -> io::Result<Output> {
    let stdin = if input.is_empty() {
        Stdio::null()
    } else {
        Stdio::piped()
    };
    let mut child = command
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let outcome = exchange(&mut child, input, deadline).and_then(|[stdout, stderr]| {
        let status = wait_for_exit(&mut child, deadline, || true)?;
        let status = status.ok_or(io::ErrorKind::TimedOut)?;
        Ok(Output {
            status,
            stdout,
            stderr,
        })
    });
    if outcome.is_err() {
        let _ = child.kill();
        let _ = child.wait();
    }
    outcome
}

/// Writes the child's input and reads both of its outputs, until it has closed them.
fn exchange(child: &mut Child, mut input: &[u8], deadline: Instant) -> io::Result<[Vec<u8>; 2]> {
    let mut stdin = child.stdin.take();
    if let Some(pipe) = &stdin {
        rustix::io::ioctl_fionbio(pipe, true)?;
    }
    let outputs = [
        child.stdout.take().map(OwnedFd::from),
        child.stderr.take().map(OwnedFd::from),
    ];
    let mut outputs = outputs.map(|pipe| (pipe.map(File::from), Vec::new()));
    while outputs.iter().any(|(pipe, _)| pipe.is_some()) {
        let left = deadline.checked_duration_since(Instant::now());
        let open = outputs.iter().filter_map(|(pipe, _)| pipe.as_ref());
        let mut watched = Vec::from_iter(open.map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        watched.extend(
            stdin
                .iter()
                .map(|pipe| PollFd::from_borrowed_fd(pipe.as_fd(), PollFlags::OUT)),
        );
        let mut ready =
            super::poll(&mut watched, Some(left.ok_or(io::ErrorKind::TimedOut)?)).into_iter();
        for (pipe, collected) in &mut outputs {
            if let Some(open) = pipe.as_mut().filter(|_| ready.next() == Some(true)) {
                let mut buffer = [0; 16 << 10];
                let count = open.read(&mut buffer)?;
                collected.extend_from_slice(&buffer[..count]);
                pipe.take_if(|_| count == 0);
            }
        }
        if let Some(pipe) = stdin.as_mut().filter(|_| ready.next() == Some(true)) {
            // A child that has stopped reading says why on its standard error.
            input = &input[pipe.write(input).unwrap_or(input.len())..];
            stdin.take_if(|_| input.is_empty());
        }
    }
    Ok(outputs.map(|(_, collected)| collected))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_input_and_output_than_a_pipe_holds_passes_whole() {
        let (input, deadline) = (
            vec![b'x'; 1 << 20],
            Instant::now() + Duration::from_secs(60),
        );
        let output = output_by(&mut Command::new("cat"), &input, deadline).unwrap();
        assert!(output.status.success() && output.stdout == input);
    }

    #[test]
    fn a_child_that_outlasts_the_deadline_is_an_error() {
        let deadline = Instant::now() + Duration::from_millis(20);
        let error = output_by(Command::new("sleep").arg("600"), b"", deadline).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
    }
}
