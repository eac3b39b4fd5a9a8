//! Each consistency check, on the manual's example broken in just that way.

use serde_json::{Value, json};

const EXAMPLE: &str = include_str!("../../../docs/examples/split-and-run.transcript.json");

/// Short names for places in the state after step 4, on which no later step rests.
const PLACES: [(&str, &str); 3] = [
    ("WINDOW", "/steps/4/tmux/sessions/0/windows/0"),
    ("SESSION", "/steps/4/tmux/sessions/0"),
    ("OTHER", "/steps/4/tmux/sessions/1"),
];

/// A row is `EDITS => FAULTS`. An edit sets a place to some JSON, or to a copy of another place.
const CASES: &str = r#"
# The example is consistent.
 =>
# A session needs a server and a window, and a window needs a pane.
/steps/4/tmux/generation="" => parents /steps/4/tmux: there are sessions, but no generation
OTHER=SESSION & OTHER/id="$1" & OTHER/windows=[] => parents OTHER: $1 has no windows
OTHER=SESSION & OTHER/id="$1" & OTHER/windows/0/id="@1" & OTHER/windows/0/panes=[] => parents OTHER/windows/0: @1 has no panes
# Ids are unique, though a window may be linked.
OTHER=SESSION & OTHER/id="$1" =>
OTHER=SESSION => ids OTHER: $0 is used twice
OTHER=SESSION & OTHER/id="$1" & OTHER/windows/0/name="x" => ids OTHER/windows/0: @0 is two windows
OTHER=SESSION & OTHER/id="$1" & OTHER/windows/0/id="@1" => ids OTHER/windows/0/panes/0: %0 is used twice & ids OTHER/windows/0/panes/1: %1 is used twice
WINDOW/id="$7" => ids WINDOW: "$7" is not @ and a number
WINDOW/panes/1/index=0 => ids WINDOW: two panes of @0 have one index
# One window and one pane are active.
WINDOW/active=false => active SESSION: $0 has 0 active windows
WINDOW/panes/1/active=true => active WINDOW: @0 has 2 active panes
# A layout parses, names exactly its panes, and says where they are.
WINDOW/layout="0000,120x32,0,0,0" => layout WINDOW/layout: this is no layout: its checksum should be b0fd
WINDOW/layout="b0fd,120x32,0,0,0" => layout WINDOW/layout: it names %0, but @0 has %0, %1
WINDOW/panes/1/left=60 => layout WINDOW/layout: it makes %1 59x32 at 61,0, but the pane is 59x32 at 60,0
WINDOW/panes/0/width=120 => layout WINDOW/layout: it makes %0 60x32 at 0,0, but the pane is 120x32 at 0,0
WINDOW/panes/0/width=120 & WINDOW/zoomed=true =>
# A title row is taken from every pane at that edge, or from none.
WINDOW/panes/0/height=31 & WINDOW/panes/1/height=31 =>
WINDOW/panes/0/height=31 => layout WINDOW/layout: it makes %0 60x32 at 0,0, but the pane is 60x31 at 0,0
# Arguments use ids that exist, and that the caller was told.
/steps/3/arguments/pane="%9" => arguments /steps/3/arguments/pane: %9 does not exist before the call
/steps/0/content=[] & /steps/0/structuredContent={} => arguments /steps/1/arguments/pane: %0 is in no earlier result
# Results use ids that exist, unless they were killed.
/steps/1/structuredContent/id="%9" => results /steps/1/structuredContent/id: %9 does not exist after the call
/steps/5/tool="pairmux_mux_select" => results /steps/5/structuredContent/id: $0 does not exist after the call
/steps/5/structuredContent/id="$4" => results /steps/5/structuredContent/id: $4 does not exist after the call
# Text that only looks like an id is none.
/steps/3/arguments/command="$1" & /steps/3/arguments/session_name="%9" & /steps/1/structuredContent/output="@5" =>
# A read changes nothing, though programs go on.
/steps/2/tmux/sessions/0/name="x" => reads /steps/2/tmux: pairmux_mux_ls only reads, but the state changed
/steps/2/tmux/sessions/0/windows/0/name="make" & /steps/2/tmux/sessions/0/windows/0/panes/0/command="make" & /steps/2/tmux/sessions/0/windows/0/panes/0/status="running" =>
# Calls fail only as expected.
/steps/2/expect={"error":"E_BUSY"} => errors /steps/2/isError: pairmux_mux_ls should have failed
/steps/2/isError=true & /steps/2/structuredContent/error={"code":"E_BUSY","message":"later"} => errors /steps/2/isError: pairmux_mux_ls failed: E_BUSY: later
/steps/2/isError=true & /steps/2/structuredContent/error={"code":"E_BUSY","message":"later"} & /steps/2/expect={"error":"E_BUSY"} =>
/steps/2/isError=true & /steps/2/structuredContent/error={"code":"E_BUSY","message":"later"} & /steps/2/expect={"error":"E_STALE"} => errors /steps/2/isError: pairmux_mux_ls should have failed with "E_STALE", not E_BUSY: later
# The output is as expected, and the exit code is zero or as expected.
/steps/4/structuredContent/output="5 kinds" => output /steps/4: the output lacks "4 kinds in /sandbox/project": it is "5 kinds"
/steps/4/structuredContent/exit_code=3 => exit-code /steps/4: the exit code is 3, not 0; the output is "4 kinds in /sandbox/project"
/steps/4/structuredContent/exit_code=3 & /steps/4/expect/exitCode=3 =>
/steps/2/expect={"exitCode":0} => exit-code /steps/2: there is no exit code, and 0 is expected
"#;

#[test]
fn each_inconsistency_is_its_own_fault() {
    let expand = |rows: String, (name, place)| rows.replace::<&str>(name, place);
    let rows = PLACES.into_iter().fold(CASES.into(), expand);
    for row in rows.trim().lines().filter(|row| !row.starts_with('#')) {
        let (edits, expected) = row.split_once(" =>").unwrap();
        let mut example: Value = serde_json::from_str(EXAMPLE).unwrap();
        for edit in edits.split_terminator(" & ") {
            let (place, value) = edit.split_once('=').unwrap();
            let copy = example.pointer(value).cloned();
            let value = copy.unwrap_or_else(|| value.parse().unwrap());
            let (parent, member) = place.rsplit_once('/').unwrap();
            match example.pointer_mut(parent).unwrap() {
                Value::Array(items) => items.push(value),
                parent => parent[member] = value,
            }
        }
        let faults = super::findings(&serde_json::from_value(example).unwrap()).faults;
        let line =
            |fault: &super::Fault| format!("{} {fault}", json!(fault.check).as_str().unwrap());
        let found = Vec::from_iter(faults.iter().map(line)).join(" & ");
        assert_eq!(found, expected.trim(), "{edits}");
    }
}
