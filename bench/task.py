#!/usr/bin/env python3
"""Times `task ls` over twenty live tasks, and one start, diff, complete and abort.

Usage: bench/task.py BINARY [--tasks N] [--files N] [--runs N]
Every task is behind its base and has uncommitted work that conflicts with it. `task ls` keeps the
conflicts that it finds, so it is also timed just after the base has moved.
Exits with 1 if either median misses its goal.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

GOAL_MS = 300
# One commit, one edit and one new file; then it waits, as an agent at a question does.
WORK = (
    'echo 1 >"$PAIRMUX_TASK"; git add .; git commit -qm work; '
    'echo 2 >>"$PAIRMUX_TASK"; echo 3 >new; printf "Done? "; read -r line'
)


class Scratch:
    """A repository with its own HOME and tmux server."""

    def __init__(self, binary: Path, root: Path, files: int) -> None:
        self.binary = binary
        self.repo = root / "repo"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root), "TMUX_TMPDIR": str(root)}
        (root / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
        for number in range(files):
            path = self.repo / f"dir{number // 25}" / f"file{number}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"line {number}\n" * 100)
        self.run("sh", "-ec", "git init -q; git add .; git commit -qm first")

    def run(self, *command: str) -> bytes:
        return subprocess.check_output(command, cwd=self.repo, env=self.env)

    def call(self, *arguments: str) -> tuple[float, Any]:
        """The milliseconds that a successful call took, and its reply."""
        began = time.perf_counter()
        reply = self.run(str(self.binary), "--json", *arguments)
        return (time.perf_counter() - began) * 1000, json.loads(reply)


def show(label: str, times: list[float]) -> None:
    median = statistics.median(times)
    print(f"{label:14} median {median:6.1f} ms   slowest {max(times):6.1f} ms   n={len(times)}")


def measure(scratch: Scratch, tasks: int, runs: int) -> float:
    """Prints every figure, and returns the greater median of `task ls`."""
    names = [f"task{number}" for number in range(tasks)]
    starts = [scratch.call("task", "start", WORK, "--cmd", "sh -c", "--branch", n) for n in names]
    for name in names:
        scratch.call("wait", name, "--timeout", "60s")
    after_move = []
    for _ in range(runs):
        scratch.run("sh", "-ec", "echo base >>new; git add new; git commit -qm later")
        after_move.append(scratch.call("task", "ls"))
    listings = [scratch.call("task", "ls") for _ in range(runs)]
    for _, reply in after_move + listings:
        rows = [(task["status"], task["ahead"], task["conflicts"]) for task in reply["tasks"]]
        if rows != [("awaiting-input", 1, ["new"])] * tasks:
            sys.exit(f"task ls gave a wrong answer: {rows}")
    show("task start", [took for took, _ in starts])
    show("task ls", [took for took, _ in listings])
    show("  base moved", [took for took, _ in after_move])
    scratch.run("sh", "-ec", "git rm -q new; git commit -qm agree")
    show("task diff", [scratch.call("task", "diff", name)[0] for name in names])
    for name in names[::2]:
        scratch.call("send", name, "--enter", "--wait")
    show("task complete", [scratch.call("task", "complete", name)[0] for name in names[::2]])
    show("task abort", [scratch.call("task", "abort", name)[0] for name in names[1::2]])
    return max(statistics.median(took for took, _ in each) for each in (listings, after_move))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--tasks", type=int, default=20)
    parser.add_argument("--files", type=int, default=500)
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    if options.tasks < 2 or options.files < 1 or options.runs < 1:
        parser.error("it takes at least two tasks, one file and one run")
    print(f"{options.tasks} tasks, {options.files} files, {os.cpu_count()} processors")
    # Directly under /tmp, because a socket's path has to be short.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as root:
        scratch = Scratch(options.binary.resolve(), Path(root), options.files)
        try:
            median = measure(scratch, options.tasks, options.runs)
        finally:
            scratch.call("kill", "--all")
    print(f"goal for task ls: under {GOAL_MS} ms: {'met' if median < GOAL_MS else 'MISSED'}")
    return int(median >= GOAL_MS)


if __name__ == "__main__":
    sys.exit(main())
