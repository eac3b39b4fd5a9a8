//! `mcp serve`, spoken to as a client does.

mod calls;
mod clients;
mod order;
mod size;
mod toolsets;

use crate::support::tool;

fn the_official_client_calls_every_tool(protocol: &str) {
    let s = crate::agent::sandbox().with_repository();
    let script = s.write("every_tool.py", include_str!("every_tool.py"));
    let mut client = s.command(tool("sdk/bin/python"));
    let output = client.arg(script).arg(protocol).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
#[ignore = "needs MCP's Python SDK"]
fn sdk_with_a_handshake() {
    the_official_client_calls_every_tool("legacy");
}

#[test]
#[ignore = "needs MCP's Python SDK"]
fn sdk_without_a_handshake() {
    the_official_client_calls_every_tool("auto");
}
