"""The steps about what outlasts a call or a terminal: restoring, resumed events, and a journal's limit."""

import re
import time

from model_steps import await_idle, exit_code_of, lose_server, run, try_run
from model_world import LIMIT, World, require


def check_next_life(world: World, cut_off: tuple[int, int] | None) -> None:
    world.adopt_processes()
    if cut_off:
        result = world.call("wait", "t", "--cmd", str(cut_off[1]), timeout=10)
        require(result.get("exit_code") == -1, "a command that was cut off has a result")
    require(len(world.call("ls")["terminals"]) == 1, "not one terminal")
    world.until("one pane", lambda: len(world.rig.tmux("list-panes", "-a").splitlines()) == 1)
    await_idle(world)
    run(world, 0)


def restore(world: World, choice: int) -> None:
    """The server is lost. A restore may be killed, or have another beside it."""
    if world.state not in ("idle", "held"):
        require(world.state == "asking" or not world.call("restore")["restored"], "restored, though it was killed")
        return
    cut_off = world.current
    lose_server(world)
    other = world.start("restore") if choice % 3 else None
    if other and choice % 3 == 1:
        time.sleep(choice % 40 / 1000)
        other.kill()
        other.communicate()
    reply = world.call("restore")
    count = len(reply["restored"]) + (len(world.finish(other)["restored"]) if other and choice % 3 == 2 else 0)
    require(not reply["skipped"] and (count == 1 or (count, choice % 3) == (0, 1)), f"restored {count} times")
    check_next_life(world, cut_off)


def restart(world: World, _: int) -> None:
    if world.state in ("idle", "held"):
        cut_off = world.current
        require(world.call("restart", "t")["status"] == "restarted", "not restarted")
        check_next_life(world, cut_off)


def listen(world: World, choice: int) -> None:
    """Each result is told once and in order, or else a gap is."""
    has_gap, most = False, ["--max", str(choice % 5 + 1)] * (choice % 2)
    while True:
        reply = world.call("events", "--wait", "--since", world.cursor, *most, timeout=0)
        world.cursor = reply["cursor"]
        if not reply["events"]:
            break
        for event in reply["events"]:
            has_gap |= event["type"] == "gap"
            if "cmd_id" in event and (found := re.match(r"echo (\d+) ", event["terminal"]["last_cmd"])):
                number = int(found[1])
                require(number > world.last_told, f"the result of {number} was told again, or late")
                is_known = number in world.untold and not world.is_damaged
                require(event["exit_code"] in [exit_code_of(number), -1][: 2 - is_known], f"not the code of {number}")
                world.last_told = number
                world.untold.discard(number)
    require(has_gap or not world.untold, f"never told: {world.untold}")
    world.untold, world.is_damaged = set(), False


def flood(world: World, _: int) -> None:
    """A journal with a limit stays small and admits what it has dropped. Any other has it all."""
    if world.state != "idle":
        return
    number, reply = try_run(world, 10, "seq 40000; ")
    require(reply["status"] == "done", "a flood did not end")
    whole = world.call("log", "t", "--cmd", str(reply["cmd_id"]))
    lines, dropped = whole["output"].splitlines(), whole.get("truncated", {}).get("dropped_bytes", 0)
    require(lines == [*map(str, range(40002 - len(lines), 40001)), f"out{number}"], "not the end of the flood")
    require(bool(dropped) == world.has_limit == (lines[0] != "1"), "output is missing, or nothing was dropped")
    log = world.journal() / "raw.log"
    world.until("the space to be freed", lambda: not world.has_limit or log.stat().st_blocks * 512 < 2 * LIMIT)


LASTING_STEPS = {
    "restore": (0.8, restore),
    "restart": (0.5, restart),
    "listen": (6, listen),
    "flood": (0.7, flood),
}
