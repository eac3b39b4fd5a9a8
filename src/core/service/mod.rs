//! Servers that a call waits for: a port that accepts connections, or a page that loads.
//!
//! Only the network is asked. The listener need not be one of the pane's processes, and under
//! Docker it is not.

mod watch;

pub use watch::ServiceWatch;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs};
use std::time::Duration;

use derive_more::Display;

use crate::model::{Error, ErrorKind, Hint, HttpUrl, Result};
use crate::sys;

/// Some servers, such as Vite, listen on only one of these.
const LOOPBACK: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// The most that is read of a response. The rest is dropped, which a server may log as an error.
const MAX_RESPONSE: u64 = 4 << 20;

#[derive(Clone, Debug, Display)]
pub enum Service {
    #[display("port {_0}")]
    Port(u16),
    Url(HttpUrl),
}

/// Why a service is not ready.
#[derive(Debug, thiserror::Error)]
enum NotReady {
    #[error("cannot connect: {0}")]
    NoConnection(io::Error),
    #[error("it accepts connections, but has not answered")]
    Silent,
    #[error("it did not answer in HTTP")]
    NotHttp,
    #[error("it answered with status {0}")]
    Status(u16),
}

impl Service {
    /// The services that a pair of flags names.
    pub fn named(port: Option<u16>, url: Option<&HttpUrl>) -> Vec<Self> {
        let url = url.cloned().map(Self::Url);
        port.map(Self::Port).into_iter().chain(url).collect()
    }

    /// `wait` with the flag that waits for this service.
    pub fn add_flag(&self, wait: Hint) -> Hint {
        match self {
            Self::Port(port) => wait.args(["--port", &port.to_string()]),
            Self::Url(url) => wait.args(["--url", &url.to_string()]),
        }
    }

    /// Fails if something listens there now. It would pass for the server that is about to start.
    pub fn require_free(&self) -> Result<()> {
        let (host, port) = self.host_and_port();
        let is_taken = match self.connect() {
            Ok(_) => true,
            // On this machine, only a listener with a full queue leaves a connection unanswered.
            Err(error) => error.kind() == io::ErrorKind::TimedOut && is_localhost(host),
        };
        if !is_taken {
            return Ok(());
        }
        let message = format!("port {port} of {host} is in use already, so nothing was started");
        let holder = format!("lsof -nP -iTCP:{port} -sTCP:LISTEN");
        let hint =
            Hint::from(holder).after("choose another port, or find what listens and stop it");
        Err(Error::new(ErrorKind::Exists, message).with_hint(hint))
    }

    fn host_and_port(&self) -> (&str, u16) {
        match self {
            Self::Port(port) => ("localhost", *port),
            Self::Url(url) => (url.host(), url.port()),
        }
    }

    /// Connects to the first of the host's addresses that accepts.
    fn connect(&self) -> io::Result<TcpStream> {
        let (host, port) = self.host_and_port();
        let addresses = match is_localhost(host) {
            true => LOOPBACK.map(|ip| SocketAddr::new(ip, port)).into(),
            false => Vec::from_iter((host, port).to_socket_addrs()?),
        };
        let mut first_error = None;
        for address in addresses {
            match TcpStream::connect_timeout(&address, sys::within(CONNECT_TIMEOUT)) {
                // With no listener, the kernel may give our end that very port, and connect it to itself.
                Ok(stream) if stream.local_addr()? == address => {}
                Ok(stream) => return Ok(stream),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or(io::ErrorKind::ConnectionRefused.into()))
    }

    /// Asks once, and hands the verdict to `report` as soon as it is known.
    fn probe(&self, answer_timeout: Duration, report: impl FnOnce(Verdict)) {
        match (self.connect(), self) {
            (Err(error), _) => report(Err(NotReady::NoConnection(error))),
            (Ok(_), Self::Port(_)) => report(Ok(())),
            (Ok(stream), Self::Url(url)) => {
                let mut response = BufReader::new((&stream).take(MAX_RESPONSE));
                let sent = request(&stream, url, answer_timeout).map_err(|_| NotReady::NotHttp);
                let verdict = sent.and_then(|()| read_status(&mut response));
                report(verdict);
                let _ = io::copy(&mut response, &mut io::sink());
            }
        }
    }
}

type Verdict = std::result::Result<(), NotReady>;

/// These names mean this machine whatever the resolver says (RFC 6761).
fn is_localhost(host: &str) -> bool {
    let last_label = host.rsplit('.').next().unwrap_or_default();
    last_label.eq_ignore_ascii_case("localhost")
}

fn request(mut stream: &TcpStream, url: &HttpUrl, timeout: Duration) -> io::Result<()> {
    stream.set_read_timeout(Some(timeout))?;
    stream.set_write_timeout(Some(timeout))?;
    let (target, host) = (url.target(), url.authority());
    let request = format!(
        "GET {target} HTTP/1.1\r\nHost: {host}\r\nUser-Agent: pairmux\r\nAccept: */*\r\nConnection: close\r\n\r\n"
    );
    stream.write_all(request.as_bytes())
}

/// Reads up to the status line of the final response, past any interim ones.
fn read_status(response: &mut impl BufRead) -> Verdict {
    let mut lines = response.lines();
    loop {
        let line = match lines.next() {
            Some(Ok(line)) => line,
            Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {
                return Err(NotReady::Silent);
            }
            _ => return Err(NotReady::NotHttp),
        };
        let code = line.strip_prefix("HTTP/").and_then(|rest| {
            let code = rest.split(' ').nth(1)?;
            code.parse().ok()
        });
        match code.ok_or(NotReady::NotHttp)? {
            100..200 => _ = lines.find(|header| header.as_ref().map_or(true, String::is_empty)),
            200..400 => return Ok(()),
            code => return Err(NotReady::Status(code)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_success_or_a_redirection_is_ready() {
        let hints = "HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n";
        for (response, expected) in [
            ("HTTP/1.0 200 OK\r\n", "ready"),
            ("HTTP/1.1 308\r\n", "ready"),
            (&format!("{hints}HTTP/1.1 204 No Content\r\n"), "ready"),
            (&format!("{hints}HTTP/1.1 503 Busy\r\n"), "status 503"),
            ("HTTP/1.1 404 Not Found\r\n", "status 404"),
            (hints, "in HTTP"),
            ("220 mail 200 ready\r\n", "in HTTP"),
            ("", "in HTTP"),
        ] {
            let verdict = read_status(&mut response.as_bytes());
            let verdict = verdict.map_or_else(|why| why.to_string(), |()| "ready".into());
            assert!(verdict.ends_with(expected), "{response:?}: {verdict}");
        }
    }
}
