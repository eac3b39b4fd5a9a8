"""Calls every tool through MCP's own Python client. The argument is the client's mode."""

import asyncio
import base64
import os
import sys

import jsonschema

from mcp import Client, StdioServerParameters


class Caller:
    def __init__(self, client, tools):
        self.client = client
        self.tools = {tool.name.removeprefix("pairmux_"): tool for tool in tools}
        self.uncalled = set(self.tools)
        self.progress = []

    async def hear(self, progress, total, message):
        self.progress.append(message)

    async def __call__(self, tool, expected, **arguments):
        jsonschema.validate(arguments, self.tools[tool].input_schema)
        self.result = await self.client.call_tool(f"pairmux_{tool}", arguments, progress_callback=self.hear)
        reply = self.result.structured_content
        assert reply and reply["status"] == expected, (tool, self.result)
        assert self.result.is_error == (expected == "error")
        schema = self.tools[tool].output_schema
        jsonschema.validate(reply, schema | {"additionalProperties": "properties" not in schema})
        self.uncalled.discard(tool)
        return reply


async def terminals(call):
    await call("doctor", "ok")
    await call("new", "created", name="t")
    await call("run", "awaiting-input", terminal="t", command='read x; echo "<$x>"')
    await call("peek", "awaiting-input", terminal="t")
    await call("events", "matched", on="needs-input")
    await call("send", "done", terminal="t", text="é;", enter=True, wait=True)
    assert (await call("log", "ok", terminal="t", command_id=1))["output"].endswith("<é;>")
    await call("note", "noted", terminal="t", text="hello")
    await call("wait", "note", terminal="t", note=True)
    await call("report", "error", text="this server runs in no terminal")
    assert (await call("ls", "ok"))["terminals"][0]["name"] == "t"
    await call("restart", "restarted", terminal="t")
    assert (await call("history", "ok", terminal="t"))["commands"][0]["exit_code"] == 0
    assert (await call("restore", "ok", terminals=["t"]))["skipped"]


async def agents(call):
    await call("new", "awaiting-input", name="a", agent="claude")
    await call("tell", "awaiting-input", terminal="a", text="run made", wait=True)
    dialog = (await call("screen", "ok", terminal="a"))["screen"]["dialog"]
    await call("answer", "answered", terminal="a", number=1, fingerprint=dialog["fingerprint"])
    assert (await call("wait", "awaiting-input", terminal="a"))["output"] == "finished"
    os.remove("made")
    await call("run", "awaiting-input", terminal="t", command="read x")
    assert (await call("supervise", "told", supervisor="a", worker=["t"]))["handoffs"]
    assert (await call("agent_ls", "ok"))["agents"][0]["installed"]
    await call("agent_check", "error", dir="missing")
    await call("agent_install", "installed", agent="claude")
    await call("agent_uninstall", "uninstalled", agent="claude")
    await call("skill_install", "installed", target="codex")
    await call("kill", "killed", all=True)


async def tasks(call):
    for branch in "kept", "dropped":
        await call("task_start", "created", prompt=f"echo work | tee {branch}", branch=branch, cmd="sh -c")
        await call("wait", "done", terminal=branch, done=True)
    assert (await call("task_resume", "ok", all=True))["restored"] == []
    assert len((await call("task_ls", "ok"))["tasks"]) == 2
    assert (await call("task_diff", "ok", branch="kept"))["files"][0]["path"] == "kept"
    assert "+work" in (await call("task_report", "ok", branch="kept"))["output"]
    await call("task_trust", "trusted", repo=".")
    await call("task_sync", "synced", branch="kept")
    assert "work" in (await call("task_log", "ok", branch="kept"))["output"]
    assert (await call("task_complete", "error", branch="kept", test="false"))["error"]["code"] == "E_TEST"

    # The test goes on until its first line has come back as progress.
    go = os.path.expanduser("~/go")
    test = f"echo testing; until [ -e {go} ]; do sleep 0.05; done"
    merging = asyncio.create_task(call("task_complete", "merged", branch="kept", test=test))
    while "testing" not in call.progress and not merging.done():
        await asyncio.sleep(0.05)
    os.mkdir(go)
    await merging
    assert os.path.exists("kept")
    assert (await call("task_abort", "aborted", branch="dropped"))["recovery_ref"]


async def panes(call):
    made = await call("mux_new_session", "created", name="s")
    session, first = made["id"], made["pane"]
    await call("mux_new_window", "created", session=session, name="other")
    second = (await call("mux_split", "created", pane=first, right=True))["id"]
    listed = (await call("mux_ls", "ok"))["topology"]
    window = next(each for each in listed["sessions"] if each["id"] == session)["windows"][0]["id"]
    await call("mux_rename", "ok", target=window, name="w", generation=listed["generation"])
    await call("mux_resize", "ok", target=second, width=40)
    await call("mux_layout", "ok", window="w", layout="even-vertical")
    await call("mux_select", "ok", target=second)
    assert (await call("mux_run", "done", pane=first, command="echo $((6 * 7))"))["output"] == "42"
    await call("mux_send", "pattern-found", pane=second, text="echo $((7 * 8))", key=["Enter"], until="^56")
    assert len((await call("mux_capture", "ok", target="w"))["panes"]) == 2
    assert (await call("mux_search", "ok", pattern="^56$"))["matches"][0]["pane"] == second
    width = (await call("screenshot", "ok", target="w", theme="light"))["screenshot"]["width"]
    image = call.result.content[1]
    png = base64.b64decode(image.data)
    assert image.mime_type == "image/png" and png[1:4] == b"PNG" and int.from_bytes(png[16:20], "big") == width
    await call("mux_adopt", "created", pane=first, name="adopted")
    await call("mux_kill", "killed", target=session)
    await call("prune", "pruned")


async def main():
    server = StdioServerParameters(command="pairmux", args=["mcp", "serve", "--toolsets", "all"], env=dict(os.environ))
    async with Client(server, mode=sys.argv[1], read_timeout_seconds=120) as client:
        assert (client.protocol_version >= "2026") == (sys.argv[1] == "auto"), client.protocol_version
        call = Caller(client, (await client.list_tools()).tools)
        for toolset in terminals, agents, tasks, panes:
            await toolset(call)
        assert not call.uncalled, call.uncalled


asyncio.run(main())
