//! Compares two recordings of one scenario, ignoring what always varies: times, pids and cursors.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{Fault, Rule};
use crate::text::abridged;
use crate::tmux::layout::Cell;
use crate::transcript::format::Transcript;
use crate::transcript::json;

/// A member with one of these words in its name holds a duration, a process or a time.
const VOLATILE: [&str; 12] = [
    "activity",
    "created",
    "duration",
    "elapsed",
    "holder",
    "pid",
    "pids",
    "time",
    "timestamp",
    "ts",
    "tty",
    "uptime",
];

pub fn differences(stored: &Transcript, fresh: &Transcript) -> Vec<Fault> {
    // The versions of tmux and of the server are not compared, only their behaviour.
    let [stored, fresh] = [stored, fresh].map(|transcript| {
        json!({
            "server": {"name": transcript.server.name},
            "tmuxBefore": transcript.tmux_before,
            "steps": transcript.steps,
        })
    });
    let mut faults = Vec::new();
    compare(Some(&stored), Some(&fresh), "", &mut faults);
    // A result's text usually repeats its structured content, so report each difference once.
    let pointers = BTreeSet::from_iter(faults.iter().map(|fault| fault.at.clone()));
    faults.retain(|fault| {
        let at = &fault.at;
        let twin = at.replacen("/content/0/text/", "/structuredContent/", 1);
        twin == fault.at || !pointers.contains(&twin)
    });
    faults
}

fn compare(stored: Option<&Value>, fresh: Option<&Value>, at: &str, faults: &mut Vec<Fault>) {
    match (stored, fresh) {
        _ if stored == fresh => return,
        (Some(Value::Object(stored)), Some(Value::Object(fresh))) => {
            for name in BTreeSet::from_iter(stored.keys().chain(fresh.keys())) {
                let (stored, fresh) = (stored.get(name), fresh.get(name));
                let both = stored.zip(fresh);
                if !both.is_some_and(|both| is_volatile(name, both)) {
                    compare(stored, fresh, &json::below(at, name), faults);
                }
            }
            return;
        }
        (Some(Value::Array(stored)), Some(Value::Array(fresh))) => {
            for n in 0..stored.len().max(fresh.len()) {
                compare(stored.get(n), fresh.get(n), &format!("{at}/{n}"), faults);
            }
            return;
        }
        (Some(Value::String(stored)), Some(Value::String(fresh))) => {
            if without_volatile(stored) == without_volatile(fresh) || is_same_layout(stored, fresh)
            {
                return;
            }
            if let Some((stored, fresh)) = json::embedded(stored).zip(json::embedded(fresh)) {
                return compare(Some(&stored), Some(&fresh), at, faults);
            }
        }
        _ => {}
    }
    let [stored, fresh] = [stored, fresh].map(|v| v.map_or("nothing".into(), Value::to_string));
    // Of two long texts, show the part where they come to differ.
    let pairs = stored.chars().zip(fresh.chars());
    let skipped = pairs.take_while(|(a, b)| a == b).count().saturating_sub(40);
    let ellipsis = if skipped > 0 { "…" } else { "" };
    let [stored, fresh] = [stored, fresh].map(|text| {
        let rest = String::from_iter(text.chars().skip(skipped));
        format!("{ellipsis}{}", abridged(&rest, 120))
    });
    faults.push(Rule::Rerun.broken(at, format!("was {stored}, is now {fresh}")));
}

fn is_volatile(name: &str, (stored, fresh): (&Value, &Value)) -> bool {
    let words = json::words(name);
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let is_plain = |value: &Value| value.is_string() || value.is_number();
    match words[..] {
        // A string here is an offset in a pane's output. A number would be a screen position.
        [.., "cursor"] | ["since"] | ["capture", "id"] => stored.is_string() && fresh.is_string(),
        [_, .., "at"] => is_plain(stored) && is_plain(fresh),
        _ => json::mentions(name, &VOLATILE) && is_plain(stored) && is_plain(fresh),
    }
}

/// `text` without the times, durations, pids and cursors that it quotes.
fn without_volatile(text: &str) -> String {
    static VOLATILE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let time = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]{8,}(Z|[+-][0-9:]{4,5})?";
        let duration = r"[0-9][0-9.]* ?(ms|µs)|[0-9]+\.[0-9]+ ?s";
        let pid = r"(?i:pid)[ :=]+[0-9]+";
        let cursor = "--since [0-9a-f]{8}-[0-9a-f]+";
        Regex::new(&[time, duration, pid, cursor].join("|")).ok()
    });
    let replace = |pattern: &Regex| pattern.replace_all(text, "*").into_owned();
    VOLATILE.as_ref().map_or_else(|| text.into(), replace)
}

/// Whether both are layouts that say the same, in whichever of tmux's forms.
fn is_same_layout(stored: &str, fresh: &str) -> bool {
    let both = stored.parse::<Cell>().ok().zip(fresh.parse::<Cell>().ok());
    both.is_some_and(|(stored, fresh)| stored == fresh)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pointers(stored: Value, fresh: Value) -> Vec<String> {
        let mut faults = Vec::new();
        compare(Some(&stored), Some(&fresh), "", &mut faults);
        faults.into_iter().map(|fault| fault.at).collect()
    }

    #[test]
    fn durations_pids_times_and_the_form_of_a_layout_are_no_difference() {
        let stored = json!({
            "duration_ms": 1, "panePid": 2, "started_at": 3, "cursor": "a",
            "text": r#"{"elapsedSeconds":0.1}"#,
            "output": "pid 7 took 12ms at 2026-01-01T10:00:00Z",
            "layout": "b25d,80x24,0,0,0",
        });
        let fresh = json!({
            "duration_ms": 9, "panePid": 8, "started_at": 7, "cursor": "b",
            "text": r#"{"elapsedSeconds":0.2}"#,
            "output": "pid 81 took 9ms at 2026-02-02T11:00:00.5Z",
            "layout": r#"{"V":2,"L":{"t":"p","w":80,"h":24,"x":0,"y":0,"i":0,"I":"%0"}}"#,
        });
        assert_eq!(pointers(stored, fresh), [""; 0]);
    }

    #[test]
    fn everything_else_is() {
        let stored = json!({"cursor_x": 1, "timeout": "1s", "pid": 1, "text": "[1]", "z": [1]});
        let fresh = json!({"cursor_x": 2, "timeout": "2s", "text": "[2]", "z": [1, 2]});
        let expected = ["/cursor_x", "/pid", "/text/0", "/timeout", "/z/1"];
        assert_eq!(pointers(stored, fresh), expected);
    }
}
