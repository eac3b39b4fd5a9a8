#!/usr/bin/env python3
"""Drive real shells with seeded calls, keys and faults, beside a model of what must happen (Linux).

usage: model.py BINARY [STEPS [FIRST_SEED [STEPS_PER_SEED]]]     (default: 100000 0 250)

Each seed gives one sequence, and picks its shell. A failure prints its seed and a shortened sequence.
"""

import random
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from model_lasting import LASTING_STEPS
from model_steps import TERMINAL_STEPS
from model_world import Violation, World
from rig import Rig

STEPS = {**TERMINAL_STEPS, **LASTING_STEPS}
SHELLS = ["bash", "zsh", "dash", "fish"]
# Most of a sequence's time is spent waiting.
WORKERS = 12
SHORTENING_SECONDS = 40

# A step's name, and a number from which it takes its choices.
Step = tuple[str, int]


def sequence(seed: int, length: int) -> list[Step]:
    dice = random.Random(seed)
    names = dice.choices(list(STEPS), [weight for weight, _ in STEPS.values()], k=length)
    return [(name, dice.randrange(1000)) for name in names]


def play(binary: str, shell: str, steps: list[Step]) -> tuple[int, str] | None:
    """Return how many steps it took to break a rule, and what happened."""
    with Rig(binary) as rig:
        world, count = World(rig, shell), 0
        try:
            for count, (name, choice) in enumerate([("new", len(shell)), *steps, ("release", 0), ("listen", 0)]):
                world.history.append(f"-- {name} {choice}")
                STEPS[name][1](world, choice)
                world.check_records()
        except Violation as violation:
            return count, "\n".join([str(violation), *world.history[-14:], world.screen()])
        finally:
            world.close()
    return None


def shortened(binary: str, shell: str, steps: list[Step]) -> list[Step]:
    """Leave out ever smaller runs of steps, as long as the rest still fails."""
    deadline, size = time.monotonic() + SHORTENING_SECONDS, len(steps)
    while size > 1 and time.monotonic() < deadline:
        size, start = (size + 1) // 2, 0
        while start < len(steps) and time.monotonic() < deadline:
            rest = steps[:start] + steps[start + size :]
            if play(binary, shell, rest):
                steps = rest
            else:
                start += size
    return steps


def try_seed(binary: str, seed: int, length: int) -> bool:
    shell, steps = SHELLS[seed % len(SHELLS)], sequence(seed, length)
    failure = play(binary, shell, steps)
    if failure:
        count, report = failure
        short = ", ".join(f"{name} {n}" for name, n in shortened(binary, shell, steps[:count]))
        print(f"\nseed {seed} ({shell}), step {count}: {report}\nshortened: {short}", flush=True)
    return not failure


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    numbers = [int(word) for word in sys.argv[2:]]
    total, first, length = numbers + [100_000, 0, 250][len(numbers) :]
    seeds, began = range(first, first + total // length), time.monotonic()
    with ProcessPoolExecutor(WORKERS) as pool:
        passed = list(pool.map(try_seed, [sys.argv[1]] * len(seeds), seeds, [length] * len(seeds)))
    kinds = Counter(name for seed in seeds for name, _ in sequence(seed, length))
    print(", ".join(f"{name} {count}" for name, count in kinds.most_common()))
    print(f"{kinds.total()} steps, {len(seeds)} seeds, {passed.count(False)} failed, {time.monotonic() - began:.0f} s")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
