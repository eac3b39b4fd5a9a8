#!/usr/bin/env python3
"""Measure restoring terminals, resuming events, and a journal with a limit (Linux).

usage: restore.py BINARY [TERMINALS [EVENTS [LIMIT_MB]]]     (default: 100 100000 16)

The events are made by real calls, which takes some minutes.
"""

import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from rig import Rig, memory_kb

WRITERS = 4
# A command gives two events and a note gives one.
EVENTS_PER_ROUND = 3
# The reader is cut off this many times, and goes on from the last cursor that it has.
CUTS = 20


def restore(binary: str, count: int) -> None:
    with Rig(binary) as rig:
        names = [f"t{number}" for number in range(count)]
        for name in names:
            (rig.root / name).mkdir()
            rig.call("run", name, f"cd {rig.root / name}", "--create", exit_code=0)
        times = []
        for _ in range(3):
            rig.tmux("kill-server")
            while any(row["status"] != "dead" for row in rig.call("ls").reply["terminals"]):
                time.sleep(0.05)
            call = rig.call("restore", status="restored", skipped=[])
            times.append(call.ms)
            for name in names:
                rig.call("run", name, "pwd", output=str(rig.root / name))
        print(f"restore of {count} shells, until each has prompted: {statistics.median(times):.0f} ms")


def write_events(rig: Rig, name: str, rounds: int) -> list[str]:
    """Return what a reader has to be told of the terminal."""
    expected = []
    for number in range(1, rounds + 1):
        code = number % 2
        rig.call("run", name, ["true", "false"][code], exit_code=code)
        rig.call("note", name, f"n{number}")
        expected += ["running", f"#{number}={code}", f"n{number}"]
    return expected


def events(binary: str, count: int) -> None:
    with Rig(binary) as rig:
        names = [rig.new(f"t{number}").reply["terminal"] for number in range(WRITERS)]
        cursor = rig.call("events", "--wait", "--timeout", "0").reply["cursor"]
        rounds = -(-count // (WRITERS * EVENTS_PER_ROUND))
        with ThreadPoolExecutor(WRITERS) as pool:
            expected = dict(zip(names, pool.map(lambda name: write_events(rig, name, rounds), names)))
        total, told, seconds = WRITERS * rounds * EVENTS_PER_ROUND, defaultdict(list), 0.0
        left = total
        while left:
            wanted, began = min(left, total // CUTS + 1), time.monotonic()
            argv = [rig.binary, "events", "--since", cursor, "--max", str(wanted), "--timeout", "60s"]
            printed = subprocess.run(argv, env=rig.env, capture_output=True, check=True).stdout
            seconds += time.monotonic() - began
            for event in map(json.loads, printed.splitlines()[:-1]):
                result = f"#{event['cmd_id']}={event['exit_code']}" if "cmd_id" in event else None
                told[event["path"]].append(result or event.get("notes", [event["terminal"]["status"]])[0])
                cursor = event["cursor"]
            left -= wanted
        rig.call("events", "--wait", "--since", cursor, "--timeout", "100ms", events=[])
        if told != expected:
            raise SystemExit("events were lost, doubled or out of order")
        print(f"{total} events resumed in {CUTS} calls, each once and in order: {seconds:.2f} s")


def limit(binary: str, megabytes: int) -> None:
    with Rig(binary) as rig:
        rig.call("new", "--name", "t", "--journal-limit", f"{megabytes}M")
        journal = next(rig.root.rglob("raw.log")).parent
        print(f"with a limit of {megabytes} MiB: disk MiB, helpers' private kB, and median ms of run, peek, log --grep")
        printed = 0
        for multiple in (1, 10):
            lines = ((multiple - printed) * megabytes << 20) // 200
            rig.call("run", "t", f"yes {'x' * 198} | head -n {lines}", "--timeout", "30m", exit_code=0)
            printed = multiple
            # Each reads the same text at both sizes.
            calls = [("run", "t", "true"), ("peek", "t"), ("log", "t", "--grep", "absent")]
            times = [statistics.median(rig.call(*call).ms for _ in range(101)) for call in calls]
            disk = sum(file.stat().st_blocks for file in journal.iterdir()) * 512 / (1 << 20)
            helpers = [pid for pid, name in rig.descendants().items() if name.startswith("pairmux")]
            memory = sum(memory_kb(pid, "Private_Dirty") for pid in helpers)
            print(f"{multiple:3} times printed {disk:7.2f} {memory:6.0f}", *(f"{each:7.2f}" for each in times))


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    numbers = [int(word) for word in sys.argv[2:]]
    sizes = numbers + [100, 100_000, 16][len(numbers) :]
    for measure, size in zip((restore, events, limit), sizes):
        if size:
            measure(sys.argv[1], size)


if __name__ == "__main__":
    main()
