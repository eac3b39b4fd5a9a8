"""A stand-in for Claude Code that has conversations. It logs each start and each message.

`/clear` starts another conversation. One is saved at its first message, and only then can be resumed.
"""

import json
import os
import subprocess
import sys
import tty
import uuid
from pathlib import Path

HOME = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home())
RULE = "─" * os.get_terminal_size().columns


def log(**entry: object) -> None:
    with (Path.home() / "log").open("a") as file:
        print(json.dumps(entry), file=file)


def hook(state: str, conversation: str, **payload: str) -> None:
    payload |= {"session_id": conversation, "transcript_path": str(HOME / conversation)}
    if "--bare" not in sys.argv:
        command = ["pairmux", "agent", "state", state, "--agent", "claude"]
        subprocess.run(command, input=json.dumps(payload), text=True, check=True)


def main() -> None:
    arguments = sys.argv[1 : sys.argv.index("--settings")]
    log(started=arguments)
    conversation = arguments[1] if arguments[:1] == ["--resume"] else str(uuid.uuid4())
    if "--resume" in arguments and not (HOME / conversation).exists():
        sys.exit("No conversation found")
    hook("idle", conversation, hook_event_name="SessionStart")
    tty.setraw(0)
    draft = b""
    while True:
        rows = [RULE, "❯\u00a0" + draft.decode(), RULE, "  ? for shortcuts"]
        print("\x1b[?2004h\x1b[H\x1b[2J" + "\r\n".join(rows), end="", flush=True)
        keys = os.read(0, 4096) or sys.exit()
        draft += keys.replace(b"\x1b[200~", b"").replace(b"\x1b[201~", b"")
        if not draft.endswith(b"\r"):
            continue
        message, draft = draft.decode().strip(), b""
        if message == "/clear":
            ended, conversation = conversation, str(uuid.uuid4())
            hook("idle", conversation, hook_event_name="SessionStart")
            hook("gone", ended, hook_event_name="SessionEnd")
            log(cleared=True)
            continue
        (HOME / conversation).touch()
        log(told=message, conversation=conversation)
        hook("working", conversation, hook_event_name="UserPromptSubmit", prompt=message)
        hook("idle", conversation, hook_event_name="Stop", last_assistant_message=f"re: {message}")


main()
