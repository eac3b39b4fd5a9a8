#!/usr/bin/env python3
"""Measure a call to a host, `ls --all-hosts` and an idle `events --all-hosts`, over sshd on loopback (Linux).

usage: hosts.py BINARY [HOSTS [TERMINALS]]     (default: 50 hosts of 20 terminals)
"""

import json
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from far import Sshd
from rig import Rig, memory_kb

SAMPLES = 20
IDLE_SECONDS = 20


def processes(*roots: Path) -> dict[int, bytes]:
    """The processes whose HOME is one of `roots`, with their command lines."""
    homes, found = {f"HOME={root}".encode() for root in roots}, {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if homes & set((entry / "environ").read_bytes().split(b"\0")):
                found[int(entry.name)] = (entry / "cmdline").read_bytes()
        except OSError:
            continue
    return found


def busy_seconds(pids: list[int]) -> float:
    threads = [file for pid in pids for file in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(file.read_text().split()[0]) for file in threads) / 1e9


def main() -> None:
    hosts = int(sys.argv[2]) if len(sys.argv) > 2 else 50
    terminals = int(sys.argv[3]) if len(sys.argv) > 3 else 20
    with ExitStack() as stack:
        near, *fars = (stack.enter_context(Rig(sys.argv[1])) for _ in range(hosts + 1))
        near.env["PAIRMUX_LINK_IDLE"] = "1h"
        sshd = stack.enter_context(Sshd(near))
        for number, far in enumerate(fars):
            sshd.add(f"h{number}", far)
            for terminal in range(terminals):
                far.new(f"t{terminal}")

        for what, rig, name in (("on the host itself", fars[0], "t0"), ("through the link", near, "t0@h0")):
            times = [rig.call("run", name, "true", exit_code=0).ms for _ in range(10 * SAMPLES)]
            print(f"run, {what}: {statistics.median(times):.1f} ms")
        listings = [near.call("ls", "--all-hosts", unreachable=None) for _ in range(SAMPLES)]
        assert all(len(call.reply["terminals"]) == hosts * terminals for call in listings)
        wall, cpu = (statistics.median(getattr(call, figure) for call in listings) for figure in ("ms", "cpu_ms"))
        print(f"ls --all-hosts: {wall:.0f} ms, of which the call itself uses a core for {cpu:.0f} ms")

        stream = subprocess.Popen([near.binary, "events", "--all-hosts"], env=near.env, stdout=subprocess.PIPE)
        stack.callback(stream.terminate)
        assert stream.stdout
        snapshot = json.loads(stream.stdout.readline())
        assert len(snapshot["terminals"]) == hosts * terminals, snapshot.get("unreachable")
        time.sleep(2)
        on_hosts = processes(*(far.root for far in fars))
        groups = {
            "here (the call, the links and ssh)": list(processes(near.root)),
            "on the hosts": [pid for pid, line in on_hosts.items() if b"__serve" in line or b"__call" in line],
        }
        before = {where: busy_seconds(pids) for where, pids in groups.items()}
        time.sleep(IDLE_SECONDS)
        for where, pids in groups.items():
            share = 100 * (busy_seconds(pids) - before[where]) / IDLE_SECONDS
            megabytes = sum(memory_kb(pid, "Pss") for pid in pids) / 1000
            print(f"idle events --all-hosts, {where}: {share:.2f}% of a core, {megabytes:.0f} MB, {len(pids)} processes")


if __name__ == "__main__":
    main()
