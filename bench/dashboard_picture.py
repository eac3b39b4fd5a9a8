#!/usr/bin/env python3
"""Make the README's picture: the real dashboard over a staged project, drawn by `screenshot`.

Usage: bench/dashboard_picture.py BINARY docs/images/dashboard.png

The agents are a stand-in that draws Claude Code's layout, and the build tools are one-line scripts.
"""

import subprocess
import sys
import time
from pathlib import Path

from rig import Rig

SIZE = "140x32"
AGENT = r"""
import json, os, subprocess, sys, tty
rule, dashes = ("\x1b[90m" + mark * os.get_terminal_size().columns + "\x1b[m" for mark in "─╌")
step = "\x1b[32m●\x1b[m \x1b[1m{}\x1b[m({})".format
box = [rule, "❯\u00a0", rule]
screens = {
    "asks": [
        "", step("Read", "src/payments.rs"), "",
        step("Update", "src/payments.rs"),
        "   41 \x1b[31m-    gateway.charge(&order)?;\x1b[m",
        "   41 \x1b[32m+    retry(Backoff::exponential(3), || {\x1b[m",
        "   42 \x1b[32m+        gateway.charge(&order)\x1b[m",
        "   43 \x1b[32m+    })?;\x1b[m", "",
        "● A retry needs an idempotency key, so the table gets a column.", "",
        rule, " \x1b[1;34mBash command\x1b[m", dashes, " sqlx migrate run", dashes, "",
        " Do you want to proceed?", " \x1b[34m❯ 1. Yes\x1b[m",
        "   2. Yes, and don't ask again for sqlx commands", "   3. No", "",
        " \x1b[90mesc to cancel\x1b[m",
    ],
    "works": [*box, "  esc to interrupt"],
    "rests": [*box, "  ? for shortcuts"],
}
tty.setraw(0)
print("\x1b[?2004h\x1b[?25l" + "\r\n".join(screens[sys.argv[1]]), end="", flush=True)
if sys.argv[2:3] == ["saying"]:
    report = [os.environ["BINARY"], "agent", "state", "idle", "--agent", "claude"]
    payload = {"hook_event_name": "Stop", "last_assistant_message": sys.argv[3]}
    subprocess.run(report, input=json.dumps(payload).encode())
while os.read(0, 1):
    pass
"""
TOOLS = {
    "cargo": "printf '\\033[1;32m   Compiling\\033[m shop v0.4.0\\n'; exec sleep 600",
    "npm": "echo 'listening on port 5173'; exec sleep 600",
    "deploy": "stty -echo; printf 'Enter passphrase for key deploy: '; read -r _",
}


def stage(rig: Rig) -> None:
    """A repository with terminals, a layer, tasks and a session of the user's own."""
    project, tools = rig.root / "shop", rig.root / "bin"
    project.mkdir()
    tools.mkdir()
    scripts = {name: f"#!/bin/sh\n{body}\n" for name, body in TOOLS.items()}
    for name, script in {**scripts, "claude": f"#!{sys.executable}\n{AGENT}"}.items():
        (tools / name).write_text(script, encoding="utf-8")
        (tools / name).chmod(0o755)
    rig.env["PATH"] = f"{tools}:{rig.env['PATH']}"
    rig.env["BINARY"] = str(rig.binary)
    for name in (".bashrc", ".bash_profile"):
        (rig.root / name).write_text(f"PS1='$ '\nPATH={rig.env['PATH']}\n")
    (rig.root / ".gitconfig").write_text("[user]\nname = pairmux\nemail = pairmux@example.com\n")

    def shell(script: str) -> None:
        subprocess.run(
            ["sh", "-ec", script, rig.binary], cwd=project, env=rig.env, check=True, stdout=subprocess.DEVNULL
        )

    shell("""
        git init -q -b main; echo shop >README; git add .; git commit -qm start
        "$0" new --name lead --cmd 'exec claude works'
        "$0" new --name lead/build; "$0" run lead/build 'cargo test' --timeout 0
        "$0" new --name lead/review --cmd 'exec claude rests'
        "$0" note lead/review 'The diff looks right.'
        "$0" new --name lint --cmd 'exit 1' || true
        "$0" new --name release; "$0" run release 'deploy staging'
        "$0" new --name web; "$0" run web 'npm run dev' --timeout 0
        save='echo $0 >>README; git commit -qam work;'
        "$0" task start 'Retry failed payments, with backoff' --branch retry-payments \\
            --cmd "$save $save echo >retry.rs; exec claude asks"
        "$0" task start 'Speed up search' --branch fast-search --cmd "$save exec claude works"
        "$0" task start 'Add a CSV export' --branch csv-export \\
            --cmd "echo >csv.rs; exec claude rests saying 'Reports now download as CSV.'"
        "$0" task start 'Add a health check' --branch health \\
            --cmd "echo health >routes.rs; exec claude rests saying 'GET /health answers ok.'"
        echo home >routes.rs; git add routes.rs; git commit -qm routes
        "$0" --socket default mux new-session shop
        "$0" --socket default mux rename @0 code
        "$0" --socket default mux new-window shop --name notes --cwd "$HOME"
    """)


def viewer(rig: Rig, *arguments: str) -> str:
    """Call tmux on the server that plays the person's terminal."""
    argv = ["tmux", "-u", "-L", "viewer", *arguments]
    return subprocess.run(argv, env=rig.env, capture_output=True, text=True, check=True).stdout


def await_text(rig: Rig, *texts: str) -> None:
    deadline = time.monotonic() + 30
    while not all(text in (screen := viewer(rig, "capture-pane", "-p")) for text in texts):
        if time.monotonic() > deadline:
            raise SystemExit(f"the dashboard never showed {texts}:\n{screen}")
        time.sleep(0.05)


def main(rig: Rig, output: Path) -> None:
    stage(rig)
    command = f"unset TMUX; COLORTERM=truecolor exec {rig.binary} tui"
    where = ("--cwd", str(rig.root / "shop"), "--size", SIZE)
    rig.call("--socket", "viewer", "mux", "new-session", "viewer", *where, "--cmd", command)
    await_text(rig, "4 need you", "2 finished", "↑2 ↓1 ±", "conflict")
    viewer(rig, "send-keys", "g", "Tab", "Tab")
    await_text(rig, "choose an option", "idempotency")
    rig.call("--socket", "viewer", "screenshot", "viewer", "--output", str(output.resolve()))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with Rig(sys.argv[1]) as own:
        main(own, Path(sys.argv[2]))
