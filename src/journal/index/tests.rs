use proptest::prelude::*;

use super::*;
use crate::journal::{Command, Event, Index, Kind};
use crate::sys::private_file;

fn scratch() -> (tempfile::TempDir, Index) {
    let dir = tempfile::tempdir().unwrap();
    let index = Journal::at(dir.path().into()).index();
    (dir, index)
}

fn about(kind: Kind, id: u64) -> Event {
    Event {
        cmd_id: id,
        ..Event::now(kind)
    }
}

fn write_raw(index: &Index, bytes: &[u8]) {
    let mut file = private_file().append(true).open(index.path()).unwrap();
    file.write_all(bytes).unwrap();
}

#[test]
fn a_torn_line_costs_only_itself() {
    let (_dir, index) = scratch();
    let torn = br#"{"ts":"2026-01-02T03:04:05Z","ty"#;
    write_raw(&index, torn);
    index
        .append(&Event::now(Kind::Note).with_text("ours"))
        .unwrap();
    write_raw(&index, torn);
    write_raw(
        &index,
        b"{\"ts\":\"2026-01-02T03:04:05Z\",\"type\":\"note\",\"text\":\"glued\"}\n",
    );
    write_raw(&index, b"{\"type\":\"from_the_future\",\"x\":[1]}\n");
    assert_eq!(index.tail().unwrap().unseen, ["ours", "glued"]);
}

#[test]
fn a_report_is_recorded_once() {
    let (_dir, index) = scratch();
    index.append(&about(Kind::CmdStart, 1)).unwrap();
    index.append_reported(1).unwrap();
    index.append_reported(1).unwrap();
    assert!(index.tail().unwrap().latest.unwrap().reported);
    assert_eq!(index.since(0).unwrap().0.len(), 2);
}

#[test]
fn the_outer_command_stays_pending_behind_nested_ones() {
    let (_dir, index) = scratch();
    index.append(&about(Kind::CmdStart, 1)).unwrap();
    for id in 2..5 {
        let mut start = about(Kind::CmdStart, id);
        start.within = Some(1);
        index.append(&start).unwrap();
        index.append(&about(Kind::CmdEnd, id)).unwrap();
    }
    let pending = || Vec::from_iter(index.tail().unwrap().pending().map(Command::id));
    assert_eq!(pending(), [1]);
    index.append(&about(Kind::CmdEnd, 1)).unwrap();
    assert!(pending().is_empty());
    assert!(index.command(1).unwrap().unwrap().end.is_some());
}

#[test]
fn a_restart_keeps_peoples_notes_and_forgets_the_kill() {
    let (_dir, index) = scratch();
    let note = |text| Event::now(Kind::Note).with_text(text);
    index.append(&about(Kind::CmdStart, 1)).unwrap();
    index.append(&note("look here")).unwrap();
    index.append_kill(7).unwrap();
    index.append_kill(9).unwrap();
    index.append(&note(crate::journal::KILL_NOTE)).unwrap();
    assert_eq!(index.tail().unwrap().killed_at, Some(7));
    let (mut end, mut restarted) = (about(Kind::CmdEnd, 1), Event::now(Kind::Restarted));
    (end.keeps_notes, end.unreported) = (true, true);
    restarted.ended = Some(crate::journal::Ended::Killed);
    index.append(&end).unwrap();
    index.append(&restarted).unwrap();
    let tail = index.tail().unwrap();
    assert_eq!((tail.killed_at, tail.unreported().count()), (None, 1));
    assert_eq!(tail.unseen, ["look here"]);
    index.append_reported(1).unwrap();
    assert_eq!(index.tail().unwrap().unreported().count(), 0);
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    /// Reading from the end, jumping and bisecting agree with keeping count from the start.
    #[test]
    fn shortcuts_agree_with_a_full_reading(
        steps in prop::collection::vec((0..5u8, 0..3000usize), 0..80),
    ) {
        let (_dir, index) = scratch();
        let (mut ended, mut unseen) = (Vec::<bool>::new(), Vec::new());
        for (step, len) in steps {
            let (text, id) = ("x".repeat(len), ended.len() as u64);
            match step {
                0 => {
                    index.append(&about(Kind::CmdStart, id + 1).with_text(text)).unwrap();
                    ended.push(false);
                }
                1 if ended.last() == Some(&false) => {
                    index.append(&about(Kind::CmdEnd, id)).unwrap();
                    ended[id as usize - 1] = true;
                    unseen.clear();
                }
                2 => {
                    index.append(&Event::now(Kind::Note).with_text(&text)).unwrap();
                    unseen.push(text);
                }
                3 => {
                    index.append_sent(Event::now(Kind::Sent), &index.tail().unwrap()).unwrap();
                    unseen.clear();
                }
                _ => write_raw(&index, text.as_bytes()),
            }
            let recent = index.tail().unwrap();
            prop_assert_eq!(recent.next_id(), ended.len() as u64 + 1);
            prop_assert_eq!(recent.pending().count(), usize::from(ended.last() == Some(&false)));
            prop_assert_eq!(&recent.unseen, &unseen);
        }
        for (id, ended) in (1..).zip(&ended) {
            let command = index.command(id).unwrap().unwrap();
            prop_assert_eq!((command.id(), command.end.is_some()), (id, *ended));
        }
        let latest = index.latest_commands(5).unwrap();
        let latest = Vec::from_iter(latest.iter().map(|command| command.end.is_some()));
        prop_assert_eq!(latest, &ended[ended.len().saturating_sub(5)..]);
        prop_assert_eq!(index.command(ended.len() as u64 + 1).unwrap(), None);
    }
}
