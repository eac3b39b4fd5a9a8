//! Everything that a server holds, ours or not, read in one call.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Error, Result, Script, Tmux, unless_gone};
use crate::model::{Name, ObjectKind, PaneId, TmuxObject, hex};
use crate::sys;

/// What tells one life of a server from another.
const GENERATION: &str = "#{pid}-#{start_time}";
/// The name of no option, which tmux quotes when it is asked for it.
const STALE: &str = "pairmux-stale-generation";
/// With its heading, a capture takes some 80 of the 16,000 bytes that one call has room for.
const CAPTURES_PER_CALL: usize = 180;

/// The filter that lets all through.
const EVERY_PANE: &str = "1";

/// In the order in which [`PaneInfo::parse`] takes them.
const FIELDS: [&str; 27] = [
    "session_id",
    "session_name",
    "session_attached",
    "window_id",
    "window_index",
    "window_name",
    "window_active",
    "window_layout",
    "window_zoomed_flag",
    "window_activity",
    "pane_id",
    "pane_index",
    "pane_active",
    "pane_left",
    "pane_top",
    "pane_width",
    "pane_height",
    "pane_current_command",
    "pane_current_path",
    "pane_pid",
    "pane_tty",
    "pane_dead",
    "pane_pipe",
    "cursor_x",
    "alternate_on",
    "history_size",
    "@pairmux_name",
];

/// A pane in one of its infos. A window that several sessions share gives it several.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PaneInfo {
    pub session_id: String,
    pub session_name: String,
    pub attached: bool,
    pub window_id: String,
    pub window_index: u32,
    pub window_name: String,
    pub window_active: bool,
    pub layout: String,
    pub zoomed: bool,
    /// When any pane of the window last printed something, in seconds since the epoch.
    pub activity: i64,
    pub pane: PaneId,
    pub index: u32,
    pub active: bool,
    pub left: i32,
    pub top: i32,
    pub width: u16,
    pub height: u16,
    pub command: String,
    pub cwd: String,
    pub pid: i32,
    pub tty: PathBuf,
    pub dead: bool,
    pub piped: bool,
    /// The cursor is not at the start of its row.
    pub mid_line: bool,
    pub full_screen: bool,
    /// The rows of scrollback.
    pub history: usize,
    pub terminal: Option<Name>,
}

impl PaneInfo {
    fn parse<'a>(mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut next = || fields.next();
        let is_set = |field: &str| !matches!(field, "" | "0");
        Some(Self {
            session_id: next()?.into(),
            session_name: next()?.into(),
            attached: is_set(next()?),
            window_id: next()?.into(),
            window_index: next()?.parse().ok()?,
            window_name: next()?.into(),
            window_active: is_set(next()?),
            layout: next()?.into(),
            zoomed: is_set(next()?),
            activity: next()?.parse().unwrap_or(0),
            pane: next()?.parse().ok()?,
            index: next()?.parse().ok()?,
            active: is_set(next()?),
            left: next()?.parse().ok()?,
            top: next()?.parse().ok()?,
            width: next()?.parse().ok()?,
            height: next()?.parse().ok()?,
            command: next()?.into(),
            cwd: next()?.into(),
            pid: next()?.parse().unwrap_or(0),
            tty: next()?.into(),
            dead: is_set(next()?),
            piped: is_set(next()?),
            mid_line: is_set(next()?),
            full_screen: is_set(next()?),
            history: next()?.parse().unwrap_or(0),
            terminal: next()?.parse().ok(),
        })
    }
}

impl PaneInfo {
    /// Its session, its window or itself.
    pub fn object(&self, kind: ObjectKind) -> TmuxObject {
        let id = self.id_of(kind).into();
        TmuxObject { kind, id }
    }

    pub fn is_in(&self, object: &TmuxObject) -> bool {
        self.id_of(object.kind) == object.id
    }

    fn id_of(&self, kind: ObjectKind) -> &str {
        match kind {
            ObjectKind::Session => &self.session_id,
            ObjectKind::Window => &self.window_id,
            ObjectKind::Pane => self.pane.as_str(),
        }
    }
}

/// How much of a pane to read, and in what form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capture {
    /// Text with wrapped rows joined: the screen and this many rows above it.
    Lines(usize),
    /// The same, with colours.
    Styled(usize),
    /// The rows of the screen as they are, with colours.
    Screen,
    /// The same, without colours.
    PlainScreen,
}

impl Capture {
    /// More rows than any scrollback has.
    pub const ALL: usize = 1 << 30;

    pub(super) fn command(self, pane: &PaneId) -> Vec<String> {
        let (flags, rows) = match self {
            Self::Lines(rows) => ("-pJ", rows),
            Self::Styled(rows) => ("-peJ", rows),
            Self::Screen => ("-pe", 0),
            Self::PlainScreen => ("-p", 0),
        };
        let start = format!("-S-{}", rows.min(Self::ALL));
        vec![
            "capture-pane".into(),
            flags.into(),
            start,
            format!("-t{pane}"),
        ]
    }
}

/// A server at one moment. Without a server it is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ServerSnapshot {
    pub generation: String,
    /// By session, window and pane.
    pub panes: Vec<PaneInfo>,
    pub screens: BTreeMap<(PaneId, Capture), String>,
}

impl ServerSnapshot {
    pub fn server_pid(&self) -> Option<i32> {
        self.generation.split('-').next()?.parse().ok()
    }

    pub fn pane(&self, pane: &PaneId) -> Option<&PaneInfo> {
        self.panes.iter().find(|info| info.pane == *pane)
    }

    /// Each pane that is `wanted`, once, though it may be linked into several sessions.
    pub fn distinct_panes(&self, wanted: impl Fn(&PaneInfo) -> bool) -> Vec<&PaneInfo> {
        let mut seen = std::collections::BTreeSet::new();
        let infos = self.panes.iter().filter(|info| wanted(info));
        infos.filter(|info| seen.insert(&info.pane)).collect()
    }

    pub fn screen(&self, pane: &PaneId, capture: Capture) -> Option<&str> {
        let screen = self.screens.get(&(pane.clone(), capture));
        screen.map(String::as_str)
    }
}

impl Tmux {
    /// Lists every pane, and in the same call reads those of `captures` that still exist.
    pub fn snapshot(&self, captures: &[(PaneId, Capture)]) -> Result<ServerSnapshot> {
        let mut captures = captures.to_vec();
        loop {
            match self.snapshot_exactly(&captures, EVERY_PANE) {
                // A pane that has gone drops the rest of the call.
                Err(error) if error.is_gone() && !captures.is_empty() => {
                    let left = unless_gone(self.snapshot_exactly(&[], EVERY_PANE))?;
                    let count = captures.len();
                    captures.retain(|(pane, _)| left.pane(pane).is_some());
                    if captures.len() == count {
                        return Err(error);
                    }
                }
                outcome => return unless_gone(outcome),
            }
        }
    }

    /// Lists only the windows that hold more than one of our terminals does. Among many terminals
    /// that is much less work for the server.
    pub fn snapshot_of_foreign_panes(&self) -> Result<ServerSnapshot> {
        let others = "#{||:#{==:#{@pairmux_name},},#{!=:#{window_panes},1}}";
        unless_gone(self.snapshot_exactly(&[], others))
    }

    fn snapshot_exactly(
        &self,
        captures: &[(PaneId, Capture)],
        filter: &str,
    ) -> Result<ServerSnapshot> {
        let mut snapshot = ServerSnapshot::default();
        if !self.reach()? {
            return Ok(snapshot);
        }
        // Names, paths and screens may hold any character, but not a word that nobody could guess.
        let nonce = hex(&sys::random::<6>()?);
        let [part, row, field] = ['P', 'R', 'F'].map(|kind| format!("<{kind}{nonce}>"));
        let variables = FIELDS.map(|name| format!("{field}#{{{name}}}")).concat();
        let format = format!("{row}{GENERATION}{variables}{field}");
        let mut listing = Some(Script::of([
            "list-panes",
            "-a",
            "-f",
            filter,
            "-F",
            &format,
        ]));
        let batches = captures.chunks(CAPTURES_PER_CALL);
        for batch in batches.chain(captures.is_empty().then_some(captures)) {
            let read = |script: Script, (pane, capture): &(PaneId, Capture)| {
                let headed = script.then(["display-message", "-p", &part]);
                headed.then(capture.command(pane))
            };
            let script = batch.iter().fold(listing.take().unwrap_or_default(), read);
            let printed = self.run(&script)?;
            let mut parts = printed
                .split(&format!("{part}\n"))
                .collect::<Vec<_>>()
                .into_iter();
            for line in parts.next().unwrap_or_default().split(&row).skip(1) {
                let mut fields = line.split(&field);
                snapshot.generation = fields.next().unwrap_or_default().into();
                snapshot
                    .panes
                    .push(PaneInfo::parse(fields).ok_or_else(|| Error::Failed {
                        command: script.summary(),
                        stderr: format!(
                            "its listing cannot be read: {}",
                            line.replace(&field, "|")
                        ),
                    })?);
            }
            snapshot
                .screens
                .extend(batch.iter().cloned().zip(parts.map(String::from)));
        }
        Ok(snapshot)
    }

    /// Runs `script` if the server is still the one of this generation; `None` if it is not. The
    /// test is part of the same call, so no restart can come between the two.
    pub fn run_in(&self, generation: &str, script: Script) -> Result<Option<String>> {
        let option = format!("#{{?#{{==:{GENERATION},{generation}}},escape-time,{STALE}}}");
        match self.run(&Script::of(["show-options", "-sv", &option]).followed_by(script)) {
            Ok(printed) => Ok(Some(printed.split_once('\n').unwrap_or_default().1.into())),
            Err(error) if error.says(&[STALE]) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
