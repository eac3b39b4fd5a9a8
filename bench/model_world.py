"""One terminal, what the model knows of it, and the rules that hold after every step.

Commands and readers write to two files what really happened: `ran` and `heard`.
"""

import contextlib
import json
import os
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from rig import Reply, Rig

# A call gets 3 s past its timeout to take back what it began. The rest is for a loaded machine.
SLACK = 7
# The longest that a call without a timeout may take, and that anything due may be awaited.
LONGEST = 20
# The limit of every other journal.
LIMIT = 64 << 10

# fish runs its prompt hooks without echo, so there the answer does not end the line.
ASK = """printf 'Ticket # '; : >asking; IFS= read -r answer && echo "$answer" >>heard; [ -z "$NO_ECHO" ] || echo\n"""
HOOK = "[ ! -e ask-at-prompt ] || { rm ask-at-prompt; sh ask </dev/tty >/dev/tty; }"
STARTUP = {
    ".bashrc": f"PS1='$ '\nPROMPT_COMMAND='{HOOK}'\n",
    ".zshrc": f"PS1='$ '\nasks() {{ {HOOK} }}\nprecmd_functions+=(asks)\n",
    ".shrc": f"PS1='$({HOOK})$ '\n",
    ".config/fish/config.fish": "set fish_greeting\nfunction fish_prompt; printf '$ '; end\n"
    "function asks --on-event fish_prompt; test -e ask-at-prompt; and rm ask-at-prompt; and NO_ECHO=1 sh ask; end\n",
}


class Violation(Exception):
    """A rule is broken."""


def require(holds: object, what: str) -> None:
    if not holds:
        raise Violation(what)


def code_of(reply: Reply) -> str:
    return str(reply.get("error", {}).get("code", ""))


def is_running(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    return False


class World:
    def __init__(self, rig: Rig, shell: str) -> None:
        self.rig, self.root, self.shell = rig, rig.root, shell
        for name, text in {**STARTUP, "ask": ASK, "ran": "", "heard": ""}.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        os.mkfifo(self.root / "gate")
        rig.env["ENV"] = str(self.root / ".shrc")
        self.history: list[str] = []
        # One of dead, idle, held and asking.
        self.state = "dead"
        self.serial = 0
        # The command that is held or asks, if `run` gave it: its number and its cmd_id.
        self.current: tuple[int, int] | None = None
        # The commands that have to have run by now, and those that may have.
        self.certain: set[int] = set()
        self.possible: set[int] = set()
        self.answers: list[str] = []
        # The last reply said that something asks.
        self.told_of_question = False
        self.leader = self.server = 0
        self.has_limit = False
        # The reader of events: its cursor, the last result that it was told, and those that it is owed.
        self.cursor: str = self.call("events", "--wait", timeout=0)["cursor"]
        self.last_told = 0
        self.untold: set[int] = set()
        # A file has been damaged since it last read, so a result that it is owed may have no exit code.
        self.is_damaged = False

    def adopt_processes(self) -> None:
        """Take note of a terminal that has just been started."""
        self.leader = json.loads((self.journal() / "meta.json").read_text())["leader"]["pid"]
        self.server = int(self.rig.tmux("display", "-p", "#{pid}"))
        self.state, self.current, self.told_of_question = "idle", None, False

    def number(self) -> int:
        self.serial += 1
        return self.serial

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        argv = [self.rig.binary, "--json", *arguments]
        return subprocess.Popen(argv, env=self.rig.env, cwd=self.root, stdout=subprocess.PIPE, text=True)

    def finish(self, call: subprocess.Popen[str], seconds: float = LONGEST) -> Reply:
        try:
            text = call.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            call.kill()
            raise Violation(f"no reply after {seconds} s: {call.args!r}") from None
        self.history.append(f"{call.args!r}".partition("'--json', ")[2][:160] + f"\n     {text.strip()[:420]}")
        require(text.startswith("{"), f"no reply, and the exit status is {call.returncode}")
        reply: Reply = {"output": "", **json.loads(text)}
        return reply

    def call(self, *arguments: str, timeout: float | None = None) -> Reply:
        if timeout is None:
            return self.finish(self.start(*arguments))
        return self.finish(self.start(*arguments, "--timeout", f"{timeout * 1000:.0f}ms"), timeout + SLACK)

    def until(self, what: str, holds: Callable[[], object]) -> None:
        began = time.monotonic()
        while not holds():
            waited = time.monotonic() - began
            require(waited < LONGEST, f"gave up waiting for {what}")
            time.sleep(0.002 + waited / 8)

    def row(self) -> Reply:
        """The terminal's row in `ls`, which does not count as a reply about its question."""
        rows: list[Reply] = self.call("ls").get("terminals", [])
        return rows[0] if rows else {"status": "dead"}

    def human(self, keys: str) -> None:
        self.rig.tmux("send-keys", "-t", "=pairmux:=t", "-l", keys)

    def screen(self) -> str:
        with contextlib.suppress(subprocess.CalledProcessError):
            self.signal(self.server, signal.SIGCONT)
            return "\n".join(self.rig.tmux("capture-pane", "-p", "-t", "=pairmux:=t").strip().splitlines()[-8:])
        return ""

    def journal(self) -> Path:
        return next(self.root.glob(".local/state/pairmux/.sockets/*/t"))

    def recorder(self) -> int:
        with contextlib.suppress(ValueError):
            return int(json.loads((self.journal() / "recorder.state").read_text().split("\n")[0][9:])["pid"])
        return 0

    def signal(self, pid: int, number: int) -> None:
        """Signal a process, if it is one of this rig's."""
        with contextlib.suppress(OSError):
            if f"HOME={self.root}".encode() in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                os.kill(pid, number)

    def lines(self, name: str) -> list[str]:
        return (self.root / name).read_text().splitlines()

    def check_records(self) -> None:
        ran = Counter(map(int, self.lines("ran")))
        require(max(ran.values(), default=1) == 1, f"a command ran twice: {ran.most_common(1)}")
        require(self.certain <= ran.keys(), f"reported, but never run: {self.certain - ran.keys()}")
        refused = ran.keys() - self.certain - self.possible
        require(not refused, f"refused, but run: {refused}")
        heard = self.lines("heard")
        require(heard == self.answers, f"the readers got {heard[-3:]}, and were sent {self.answers[-3:]}")

    def close(self) -> None:
        self.signal(self.server, signal.SIGCONT)
        self.signal(self.server, signal.SIGTERM)
