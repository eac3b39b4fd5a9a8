//! Who is calling, and which tmux server and state they mean.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use regex::Regex;

use crate::journal::Store;
use crate::model::{Error, Hints, Name, Result, Socket, compile_pattern, with_own_host};
use crate::recorder::Runtime;
use crate::sys::{self, Lock, Process};
use crate::tmux::{Tmux, Witness};

/// The variable that holds the user's own wording for secret prompts.
pub const SECRET_PATTERN: &str = "PAIRMUX_SECRET_PROMPT_RE";
/// The most that one call takes as a command, or as text to type.
pub const MAX_INPUT: usize = 1 << 20;

/// A tmux server with the journals and recorders of its terminals: one layer.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub tmux: Tmux,
    pub store: Store,
    pub runtime: Runtime,
}

impl Endpoint {
    pub fn new(tmux: Tmux, root: PathBuf) -> Self {
        let store = Store::new(root, &tmux.socket_path());
        let runtime = Runtime::new(tmux.base(), &store);
        Self {
            tmux: tmux.with_witness(Arc::new(store.clone())),
            store,
            runtime,
        }
    }

    pub fn socket(&self) -> &Socket {
        self.tmux.socket()
    }

    /// Another socket with the same state root.
    pub fn sibling(&self, socket: Socket) -> Self {
        Self::new(self.tmux.sibling(socket), self.store.root().into())
    }

    /// The layer that the terminal `name` drives.
    pub fn child(&self, name: &Name) -> Self {
        self.sibling(self.socket().child(name))
    }
}

/// A live terminal's first process is a child of its server.
impl Witness for Store {
    fn server(&self) -> Option<Process> {
        let leader = |name| self.fresh_journal(name).meta()?.live_leader();
        let names = self.names();
        let mut parents = names
            .iter()
            .filter_map(leader)
            .filter_map(|leader| sys::process(leader.parent));
        parents.find(|parent| parent.name.starts_with("tmux"))
    }
}

/// Ends a call's waiting when the other end of its pipe is dropped.
#[derive(Clone, Debug)]
pub struct Cancel(Arc<PipeReader>);

impl Cancel {
    /// Dropping the writer cancels.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        Ok((Self(Arc::new(reader)), writer))
    }
}

impl AsFd for Cancel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Called once a call has typed its input, before it waits for any effect.
#[derive(Clone)]
pub struct OnTyped(pub Arc<dyn Fn() + Send + Sync>);

impl<F: Fn() + Send + Sync + 'static> From<F> for OnTyped {
    fn from(hook: F) -> Self {
        Self(Arc::new(hook))
    }
}

impl std::fmt::Debug for OnTyped {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("OnTyped")
    }
}

/// Who is calling, and which layer the call is about.
#[derive(Clone, Debug)]
pub struct Context {
    pub endpoint: Arc<Endpoint>,
    pub hints: Hints,
    /// The way from the layer that the caller addressed to this one: empty, or such as `worker/`.
    pub path: String,
    /// Set for a call that shares its process with others, and so has no standard input of its own.
    pub cancel: Option<Cancel>,
    /// Where to look for the repository of tasks, if not in the current directory.
    pub repository: Option<PathBuf>,
    pub on_typed: Option<OnTyped>,
}

impl Context {
    /// `socket` is the value of `--socket`, if it was given.
    pub fn from_environment(socket: Option<&str>) -> Result<Self> {
        let parse = |label: &str| match label {
            "" => Ok(Socket::default()),
            _ => label.parse::<Socket>().map_err(Error::from),
        };
        let ambient = std::env::var_os("PAIRMUX_SOCKET").unwrap_or_default();
        let ambient = parse(&ambient.to_string_lossy());
        let (socket, hints) = match socket
            .filter(|label| !label.is_empty())
            .map(parse)
            .transpose()?
        {
            Some(named) if ambient.as_ref().ok() != Some(&named) => {
                (named.clone(), Hints::naming(named))
            }
            _ => (ambient?, Hints::default()),
        };
        Ok(Self::at(
            Endpoint::new(Tmux::new(socket), Store::default_root()?),
            hints,
        ))
    }

    pub fn at(endpoint: Endpoint, hints: Hints) -> Self {
        Self {
            endpoint: Arc::new(endpoint),
            hints,
            path: String::new(),
            cancel: None,
            repository: None,
            on_typed: None,
        }
    }

    /// The same caller, addressing another layer by its socket.
    pub fn moved_to(&self, endpoint: Endpoint) -> Self {
        Self {
            cancel: self.cancel.clone(),
            hints: Hints::naming(endpoint.socket().clone()),
            endpoint: Arc::new(endpoint),
            path: String::new(),
            repository: self.repository.clone(),
            on_typed: self.on_typed.clone(),
        }
    }

    /// Fails if the call has been cancelled.
    pub fn check_cancelled(&self) -> Result<()> {
        super::pause(&mut &*self, Instant::now())
    }

    /// Takes the lock at `path`, waiting up to `timeout` unless the call is cancelled.
    pub fn lock(&self, path: &Path, timeout: Duration) -> Result<Option<Lock>> {
        Lock::take(path, timeout, self.cancel.as_ref().map(AsFd::as_fd))
    }

    /// What the caller calls the terminal or the id `leaf` of this layer.
    pub fn label(&self, leaf: impl std::fmt::Display) -> String {
        with_own_host(format!("{}{leaf}", self.path))
    }

    /// Standard input, up to one byte more than [`MAX_INPUT`].
    pub fn read_input(&self) -> Result<Vec<u8>> {
        if self.cancel.is_some() {
            return Err(Error::bad_args("this call has no standard input")
                .with_hint("pass the text itself"));
        }
        let mut input = Vec::new();
        let read = io::stdin()
            .take(MAX_INPUT as u64 + 1)
            .read_to_end(&mut input);
        read.map_err(|error| Error::bad_args(format!("cannot read standard input: {error}")))?;
        Ok(input)
    }
}

/// The user's own wording for secret prompts. An invalid pattern is for `doctor` to report.
pub fn secret_pattern() -> Option<&'static Regex> {
    static PATTERN: OnceLock<Option<Regex>> = OnceLock::new();
    let source = || {
        std::env::var(SECRET_PATTERN)
            .ok()
            .filter(|source| !source.is_empty())
    };
    PATTERN
        .get_or_init(|| compile_pattern(&source()?).ok())
        .as_ref()
}
