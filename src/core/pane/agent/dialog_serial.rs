//! Telling apart two dialogs that look the same, such as two tall commands with the same end.
//!
//! Each dialog of a pane gets the next serial number, and that goes into its fingerprint. A dialog
//! has closed if anyone has seen another screen since, if a hook has started another turn, or if
//! the recording shows that something else was drawn.

use crate::core::Pane;
use crate::journal::{AgentReport, DialogRecord};
use crate::status::agent::{Screen, State, showed_something_else};
use crate::sys;

/// How much of the output since a dialog was last seen is examined.
const MAX_EXAMINED: u64 = 1 << 20;

impl Pane {
    /// The length of a terminal's raw log at this moment.
    pub(super) fn raw_len(&self) -> u64 {
        let raw = self.terminal().and_then(|it| it.journal.raw().ok());
        raw.map_or(0, |raw| raw.len())
    }

    /// `printed` is the [`Pane::raw_len`] from just before the capture.
    pub(super) fn identify_dialog(
        &self,
        screen: &mut Screen,
        capture: &str,
        printed: u64,
        report: Option<&AgentReport>,
    ) {
        // It may be in the middle of a redraw.
        if screen.state == State::Unknown && screen.sign.is_none() {
            return;
        }
        let journal = self.report_journal();
        let last = journal.dialog_record();
        let page = screen.dialog.as_ref().map(|dialog| dialog.page);
        let turn_started = report.and_then(|report| report.started);
        let is_same = (last.page, last.turn_started) == (page, turn_started)
            && (page.is_none() || !self.drew_something_else(last.offset..printed, capture));
        let record = match page {
            None if last.page.is_none() => return,
            _ if is_same => DialogRecord {
                offset: last.offset.max(printed),
                ..last
            },
            _ => {
                // What came before this dialog must not count as coming after it.
                self.recorded().map(|recorded| recorded.is_caught_up());
                DialogRecord {
                    serial: last.serial.wrapping_add(last.page.is_some().into()),
                    page,
                    offset: self.raw_len(),
                    turn_started,
                }
            }
        };
        // A foreign pane has no directory until `tell` or `answer` is used on it. Its dialogs then
        // keep the serial 0.
        if record != last && journal.dir().exists() {
            let _ = journal.write_dialog_record(&record);
        }
        let job = self.leader().and_then(|it| sys::process(it.foreground));
        let job = job.map(|first| (first.pid, first.started));
        if let Some(dialog) = &mut screen.dialog {
            dialog.identify(&format!("{job:?} {}", record.serial));
        }
    }

    fn drew_something_else(&self, range: std::ops::Range<u64>, capture: &str) -> bool {
        let Some(terminal) = self.terminal().filter(|_| !range.is_empty()) else {
            return false;
        };
        let mut printed = Vec::new();
        let start = range.start.max(range.end.saturating_sub(MAX_EXAMINED));
        let read = terminal.journal.raw().and_then(|raw| {
            raw.read_all(start..range.end, |piece| printed.extend_from_slice(piece))
        });
        read.is_err() || showed_something_else(&printed, capture)
    }
}
