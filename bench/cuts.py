#!/usr/bin/env python3
"""Run commands on a host while its TCP connection is cut at random moments, and check every result.

usage: cuts.py BINARY [RUNS [SEED]]
"""

import json
import os
import random
import sys
import time
from collections import Counter

from far import Sshd
from rig import Call, Reply, Rig


def outcome(call: Call) -> Reply:
    os.waitpid(call.pid, 0)
    with call.out:
        call.out.seek(0)
        reply: Reply = json.loads(call.out.read())
    return reply


def main() -> None:
    runs = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    dice = random.Random(int(sys.argv[3]) if len(sys.argv) > 3 else 1)
    with Rig(sys.argv[1]) as near, Rig(sys.argv[1]) as far, Sshd(near, through_proxy=True) as sshd:
        assert sshd.proxy
        sshd.add("far", far)
        near.new("t@far")
        tally: Counter[str] = Counter()
        expected = []
        for number in range(runs):
            # The cut is spread over the time that a call takes here, from before its start to after its end.
            usual = near.call("run", "t@far", "true", exit_code=0).ms / 1000
            pause, lines, code = dice.choice([0, 0, 0.02]), dice.choice([1, 1, 1, 3000]), number % 100
            command = f"echo {number} >>{far.root}/ran; sleep {pause}; seq -f {number}:%g {lines}; (exit {code})"
            call = near.start("run", "t@far", command, "--tail", "3000")
            time.sleep(dice.uniform(0, 1.5 * usual + pause))
            sshd.proxy.cut()
            # Now and then, the next connection is cut too.
            if dice.random() < 0.1:
                time.sleep(dice.uniform(0, 0.4))
                sshd.proxy.cut()
            reply = outcome(call)
            output = "\n".join(f"{number}:{line + 1}" for line in range(lines))
            if reply.get("delivery") == "unsent":
                tally["unsent"] += 1
            elif (reply["status"], reply.get("exit_code"), reply.get("output")) == ("done", code, output):
                tally["right"] += 1
                expected.append(str(number))
            else:
                raise SystemExit(f"run {number}: {reply!r:.600}")
        if (far.root / "ran").read_text().split() != expected:
            raise SystemExit("a command ran twice, or ran although it was unsent")
        # A claim is left behind only by a call that needed more than one attempt.
        resumed = len(list(far.root.glob("pairmux-*/call.*")))
        print(f"{runs} runs: {dict(tally)}; {resumed} were taken up again; none ran twice")


if __name__ == "__main__":
    main()
