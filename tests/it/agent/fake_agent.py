"""A stand-in for Claude Code: its layout, its hooks, and the ways in which a stray key does harm.

The last line of a message picks the turn: `run FILE`, `write FILE`, `ask`, `hold FILE` (work until
FILE exists, then go on with the rest of the line), `stall FILE` (the same with no sign of work),
`sub FILE` (a subagent works until then), `tall WORD...` (a command for each word, whose top is off
the screen), `models` (a list that scrolls), `tick` (checkboxes), `name` (a text field), `odd` (an
unfamiliar screen), or anything else for a reply. What it was really told and what was chosen go to
the file that FAKE_LOG names.
"""

import json
import os
import select
import subprocess
import sys
import time
import tty
from collections.abc import Callable

PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
UP, DOWN = b"\x1b[A", b"\x1b[B"
HINTS = ["", " enter to confirm · esc to cancel"]


def log(**entry: str) -> None:
    with open(os.environ["FAKE_LOG"], "a", encoding="utf-8") as file:
        print(json.dumps(entry), file=file)


def hook(event: str, **payload: object) -> None:
    if "--settings" in sys.argv:
        settings = sys.argv[sys.argv.index("--settings") + 1]
    else:
        try:
            with open(os.path.expanduser("~/.claude/settings.json"), encoding="utf-8") as file:
                settings = file.read()
        except FileNotFoundError:
            return
    for group in json.loads(settings).get("hooks", {}).get(event, []):
        for each in group["hooks"]:
            text = json.dumps({"hook_event_name": event, **payload})
            subprocess.run(each["command"], shell=True, input=text.encode(), check=True)


class Agent:
    def __init__(self) -> None:
        self.unread = b""
        self.draft = ""
        self.pasted_at = 0.0
        self.width = os.get_terminal_size().columns
        self.rule = "─" * self.width

    def draw(self, rows: list[str]) -> None:
        sys.stdout.buffer.write(("\x1b[H\x1b[2J" + "\r\n".join(rows)).encode())
        sys.stdout.buffer.flush()

    def draw_box(self, footer: str) -> None:
        shown = self.draft or '\x1b[2mTry "something"\x1b[0m'
        if len(self.draft) > 60 or self.draft.count("\n") > 3:
            shown = "[Pasted text #1]"
        box = "❯\u00a0" + shown.replace("\n", "\r\n  ")
        self.draw([self.rule, box, self.rule, f"  {footer}"])

    def key(self, is_over: Callable[[], bool] | None = None) -> bytes:
        """One key or one whole paste; nothing once `is_over`."""
        while True:
            if self.unread.startswith(PASTE_START):
                end = self.unread.find(PASTE_END)
                size = 0 if end < 0 else end + len(PASTE_END)
            else:
                size = len(DOWN) if self.unread.startswith((UP, DOWN)) else min(1, len(self.unread))
            if size:
                key, self.unread = self.unread[:size], self.unread[size:]
                return key
            if is_over and is_over():
                return b""
            if select.select([0], [], [], 0.02 if is_over else None)[0]:
                self.unread += os.read(0, 65536) or sys.exit()

    def edit(self, key: bytes) -> None:
        if key.startswith(PASTE_START):
            self.draft += key[len(PASTE_START) : -len(PASTE_END)].decode()
            self.pasted_at = time.monotonic()
        elif key == b"\x15":
            self.draft = self.draft[: self.draft.rfind("\n") + 1]
        elif key == b"\x7f":
            self.draft = self.draft[:-1]
        elif key == b"\r":
            self.draft += "\n"
        elif key >= b" ":
            self.draft += key.decode(errors="replace")

    def choose(self, head: list[str], options: list[str], numbered: bool = True) -> str:
        """Four options are visible at most. With an empty `head[0]`, the top rule is not."""
        mark, typed = 0, ""
        while True:
            rows = [
                f" {'❯' if at == mark else ' '} {f'{at + 1}. ' * numbered}{label}"
                for at, label in enumerate(options)
            ]
            top = max(0, mark - 3)
            more = [" ↓ 1 more"] if top + 4 < len(rows) else []
            rule = [self.rule] if head[0] else []
            self.draw([*rule, *(f" {row}" for row in head), *rows[top : top + 4], *more, *HINTS])
            key, label = self.key(), options[mark]
            if key in (UP, DOWN):
                mark = (mark + (1 if key == DOWN else -1)) % len(options)
            elif key.startswith(PASTE_START) and label == "Type something else":
                typed = options[mark] = key[len(PASTE_START) : -len(PASTE_END)].decode()
            elif key == b"\x1b" or key == b"\r" or (numbered and key.isdigit() and not typed):
                chosen = "cancelled" if key == b"\x1b" else label if key == b"\r" else options[int(key) - 1]
                log(chosen=chosen)
                return chosen

    def tick(self, labels: list[str]) -> str:
        mark, ticked = 0, {1}
        while True:
            rows = [f"{at + 1}. [{'✔' if at in ticked else ' '}] {it}" for at, it in enumerate(labels)]
            rows = [f" {'❯' if at == mark else ' '} {row}" for at, row in enumerate([*rows, "   Submit"])]
            self.draw([self.rule, " Ask · Parts", "", " Which parts?", *rows, *HINTS])
            key = self.key()
            if key == DOWN:
                mark += 1
            elif key.isdigit():
                ticked ^= {int(key) - 1}
            elif key == b"\r" and mark == len(labels):
                return " ".join(labels[at] for at in sorted(ticked))

    def turn(self, line: str) -> str | None:
        """The reply, unless the turn is cut short, which no hook reports."""
        verb, _, rest = line.partition(" ")
        self.draw_box("-- INSERT --" if verb in ("stall", "sub") else "esc to interrupt")
        if verb == "sub":
            tasks = [{"type": "subagent", "status": "running"}]
            hook("Stop", last_assistant_message="started", background_tasks=tasks)
        if verb in ("hold", "stall", "sub"):
            gate, _, rest = rest.partition(" ")
            while key := self.key(lambda: os.path.exists(gate)):
                if key in (b"\x1b", b"\x03"):
                    return None
                self.edit(key)
            return self.turn(rest)
        if verb == "tall":
            for word in rest.split():
                self.draw(["Preparing another very tall command"])
                hook("PermissionRequest", tool_input={"command": f"touch {word}\necho last"})
                if self.choose(["", "echo last", "", "Do you want to proceed?"], ["Yes", "No"]) == "Yes":
                    open(word, "w").close()
                hook("PostToolUse")
            return "finished"
        if verb == "models":
            return self.choose(["Select model", ""], [f"model {n}" for n in range(1, 7)])
        if verb == "tick":
            return self.tick(["Auth", "Billing", "Search"])
        if verb == "name":
            return self.choose(["Ask · Name", "", "Which name?"], ["Ada", "Type something else"])
        if verb == "odd":
            self.draw(["Something new? Press a key"])
            return self.key().decode()
        if verb in ("run", "write"):
            hook("PermissionRequest")
            head = ["Bash command", f"touch {rest}", "", "Do you want to proceed?"]
            if verb == "write":
                head = ["Create file", "", f"Do you want to create {rest}?"]
            if self.choose(head, ["Yes", "No"]) != "Yes":
                return None
            open(rest, "w").close()
            hook("PostToolUse")
            return "finished"
        if verb == "ask":
            pages = {"Which colour?": ["Red", "Blue"], "Which size?": ["Small", "Large"]}
            return " ".join(self.choose(["Ask  Both", "", q], o) for q, o in pages.items())
        return f"reply to {line}"

    def run(self) -> None:
        tty.setraw(0)
        sys.stdout.write("\x1b[?2004h")
        if "FAKE_UNTRUSTED" in os.environ:
            options = ["No, exit", "Yes, I trust this folder"]
            if self.choose(["Trust this folder?", ""], options, numbered=False) == options[0]:
                return
        while True:
            self.draw_box("? for shortcuts")
            key = self.key()
            if key == b"\x03":
                return
            is_early = time.monotonic() < self.pasted_at + 0.15
            if key != b"\r" or is_early or "FAKE_DEAF" in os.environ:
                self.edit(key)
                continue
            message, self.draft = self.draft.strip(), ""
            log(told=message)
            if message == "/exit":
                self.draw([])
                return
            self.draw_box("esc to interrupt")
            hook("UserPromptSubmit", prompt=message)
            reply = self.turn(message.split("\n")[-1])
            if reply is not None:
                hook("Stop", last_assistant_message=reply)


Agent().run()
