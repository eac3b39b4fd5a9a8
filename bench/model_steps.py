"""The steps of the model-based test. Each can be taken in any state, so any can be left out."""

import contextlib
import os
import re
import shutil
import signal
import time
from collections.abc import Callable

from model_world import LIMIT, World, code_of, is_running, require
from rig import Reply

# A question that the shell asks by itself, in the way that looks most like its prompt.
OWN_QUESTION = {
    "bash": ": >asking; read -e -p 'Ticket # ' x && echo \"$x\" >>heard",
    "zsh": ": >asking; x=; vared -p 'Ticket # ' x && echo $x >>heard",
    "fish": ": >asking; read -P 'Ticket # ' x; and echo $x >>heard",
    "dash": ": >asking; x=$(head -n 1) && echo \"$x\" >>heard",
}


def exit_code_of(number: int) -> int:
    return number % 7 if number % 7 > 4 else 0


def command(number: int, before: str = "") -> str:
    code = exit_code_of(number)
    return f"echo {number} >>ran; {before}echo out{number}" + (f"; sh -c 'exit {code}'" if code else "")


def require_own_result(world: World, reply: Reply, number: int) -> None:
    """It is whole, or else the reply says that it may not be."""
    world.certain.add(number)
    if number > world.last_told:
        world.untold.add(number)
    admits = any("missing" in hint for hint in reply.get("next", []))
    lines = [line for line in reply["output"].splitlines() if not re.match(r"Ticket #|\d*$|…", line)]
    require(reply.get("exit_code") == exit_code_of(number), f"not the exit code of {number}")
    others = [line for line in lines if line.startswith("out") and line != f"out{number}"]
    require(lines == [f"out{number}"] or (admits and not others), f"not the output of {number}")


def try_run(world: World, timeout: float, before: str = "") -> tuple[int, Reply]:
    """Any true reply will do."""
    number = world.number()
    reply = world.call("run", "t", command(number, before), timeout=timeout)
    if reply["status"] == "done":
        require_own_result(world, reply, number)
    elif reply["ok"]:
        world.possible.add(number)
    if reply["ok"]:
        world.told_of_question = reply["status"] == "awaiting-input"
    return number, reply


def recover(world: World) -> None:
    world.until("the terminal to take a command", lambda: try_run(world, 10)[1]["status"] == "done")
    world.state, world.current = "idle", None


def await_idle(world: World) -> None:
    world.until("a prompt", lambda: world.row()["status"] == "idle")
    world.state, world.current = "idle", None


def await_question(world: World) -> None:
    world.until("the question", (world.root / "asking").exists)
    (world.root / "asking").unlink()
    world.until("the question to be reported", lambda: world.row()["status"] == "awaiting-input")
    world.state = "asking"


def run(world: World, _: int) -> None:
    reply = try_run(world, 10 if world.state == "idle" else 0.1)[1]
    expected = {"idle": [""], "dead": ["E_DEAD", "E_NO_TERMINAL"]}.get(world.state, ["E_BUSY"])
    require(code_of(reply) in expected and reply["status"] in ("done", "error"), f"run while {world.state}")


def hold(world: World, _: int) -> None:
    if world.state == "idle":
        number, reply = try_run(world, 0, "cat gate; ")
        require(reply["status"] == "running", "a held command is not running")
        world.state, world.current = "held", (number, reply["cmd_id"])


def open_gate(world: World) -> bool:
    with contextlib.suppress(OSError):
        os.close(os.open(world.root / "gate", os.O_WRONLY | os.O_NONBLOCK))
        return True
    return False


def collect(world: World) -> None:
    if world.current:
        number, cmd_id = world.current
        require_own_result(world, world.call("wait", "t", "--cmd", str(cmd_id), timeout=10), number)
        world.told_of_question = False
    await_idle(world)


def release(world: World, choice: int) -> None:
    """Lets whatever is held or asks go on."""
    if world.state == "held":
        world.until("the gate", lambda: open_gate(world))
        collect(world)
    elif world.state == "asking":
        answer = f"answer{world.number()}"
        if choice % 2:
            world.human(f"{answer}\n")
        else:
            require(world.call("send", "t", "--text", f"{answer}\n")["status"] == "sent", "the answer was refused")
            world.told_of_question = False
        world.answers.append(answer)
        world.until("the answer to be heard", lambda: len(world.lines("heard")) >= len(world.answers))
        (await_idle if choice % 3 else collect)(world)


def ask(world: World, choice: int) -> None:
    if world.state != "idle":
        return
    if choice % 3 == 0:
        number, reply = try_run(world, 10, "sh ask; ")
        require(reply["status"] == "awaiting-input", "a question was missed")
        world.current = (number, reply["cmd_id"])
    elif choice % 3 == 1:
        world.human(f"{OWN_QUESTION[world.shell]}\r")
    else:
        try_run(world, 10, ": >ask-at-prompt; ")
    await_question(world)
    # These must leave the question alone.
    read(world, choice // 3)
    run(world, choice)


def send(world: World, _: int) -> None:
    if world.state != "idle":
        return
    number = world.number()
    reply = world.call("send", "t", "--text", f"echo {number} >>ran", "--enter")
    require(code_of(reply) == ("E_STALE" if world.told_of_question else ""), "an answer and a command were confused")
    world.told_of_question = False
    if reply["ok"]:
        world.certain.add(number)
        world.until("the typed command", lambda: str(number) in world.lines("ran"))
        await_idle(world)


def read(world: World, choice: int) -> None:
    """Every status is true."""
    if choice % 4 == 0:
        status = world.row()["status"]
    else:
        reply = world.call("wait", "t", "--idle", "1", timeout=0.05) if choice % 4 == 1 else world.call("peek", "t")
        status = "dead" if code_of(reply) in ("E_DEAD", "E_NO_TERMINAL") else reply["status"]
        world.told_of_question = "prompt" in reply
    true = {"idle": ["idle", "running"], "held": ["running"], "asking": ["awaiting-input", "running"]}
    require(status in [*true.get(world.state, ["dead"]), "timeout"], f"{status} while {world.state}")


def draft(world: World, choice: int) -> None:
    """A human's half-typed line does not get into the command."""
    if world.state == "idle":
        # After a gap in the recording, nothing may prove that fish's line is a draft. Then `run` refuses.
        if world.shell == "fish":
            run(world, choice)
        await_idle(world)
        world.human("echo half")
        world.until("the draft", lambda: world.screen().endswith("echo half"))
        run(world, choice)
        await_idle(world)
        world.human("\x15")
        world.until("the draft to go", lambda: not world.screen().endswith("echo half"))


def kill(world: World, _: int) -> None:
    reply = world.call("kill", "t")
    require(reply["status"] == "killed" or (world.state == "dead" and code_of(reply) == "E_NO_TERMINAL"), "not killed")
    require(not is_running(world.leader) and not open_gate(world), "killed, and still running")
    world.state, world.current = "dead", None


def new(world: World, choice: int) -> None:
    limit = LIMIT * (choice % 2)
    reply = world.call("new", "--name", "t", "--shell", world.shell, "--journal-limit", str(limit))
    require(code_of(reply) == ("" if world.state == "dead" else "E_EXISTS"), f"new while {world.state}")
    if reply["ok"]:
        world.has_limit = limit > 0
        world.adopt_processes()


def prune(world: World, _: int) -> None:
    world.call("prune")
    exists = any(world.root.glob(".local/state/pairmux/.sockets/*/t"))
    require(exists == (world.state != "dead"), f"pruned wrongly while {world.state}")


def replace_shell(world: World, _: int) -> None:
    if world.state == "idle":
        require(world.call("run", "t", f"exec {world.shell}", timeout=10).get("exit_code") == 0, "exec did not end")
        world.told_of_question = False


def interrupt_client(world: World, choice: int) -> None:
    """A `run` is killed, or sleeps through the end of its terminal and the start of the next."""
    if world.state != "idle":
        return
    number = world.number()
    world.possible.add(number)
    client = world.start("run", "t", command(number), "--timeout", "5s")
    if choice % 3:
        time.sleep(choice % 40 / 5000)
        client.kill()
        client.communicate()
        recover(world)
        return
    world.until("the command", lambda: str(number) in world.lines("ran"))
    client.send_signal(signal.SIGSTOP)
    try:
        kill(world, 0)
        new(world, 0)
        run(world, 0)
    finally:
        client.send_signal(signal.SIGCONT)
    if (reply := world.finish(client))["status"] == "done":
        require_own_result(world, reply, number)


def kill_recorder(world: World, choice: int) -> None:
    if world.state != "dead" and (pid := world.recorder()):
        world.signal(pid, signal.SIGKILL)
        world.until("the recorder to end", lambda: not is_running(pid))
        release(world, choice | 1)


def stall(world: World, choice: int) -> None:
    """The recorder or the server is stopped, or a human has pressed Ctrl-S."""
    if world.state != "idle":
        return
    await_idle(world)
    # fish has no use for Ctrl-S as a stop key, and takes it for a search.
    pid = [world.recorder(), world.server, 0][choice % (2 if world.shell == "fish" else 3)]
    if pid:
        world.signal(pid, signal.SIGSTOP)
    else:
        world.human("\x13")
    try:
        try_run(world, 0.1)
    finally:
        world.signal(pid, signal.SIGCONT)
    if not pid:
        world.human("\x11")
    recover(world)


def lose_server(world: World) -> None:
    world.signal(world.server, signal.SIGKILL)
    world.until("the terminal to end", lambda: not is_running(world.leader) and world.row()["status"] == "dead")
    require(world.row()["ended"] == "lost", "not lost")
    world.until("its job to end", lambda: not open_gate(world))
    world.state, world.current = "dead", None


def kill_server(world: World, choice: int) -> None:
    if world.state != "dead":
        lose_server(world)
        new(world, choice)


def delete_sockets(world: World, choice: int) -> None:
    if world.state == "dead":
        return
    for folder in world.root.glob(["tmux-*", "pairmux-*", "*mux-*"][choice % 3]):
        shutil.rmtree(folder)
    [read, run, new, prune, kill][choice % 5](world, choice)
    # A human's tmux needs the socket back, which any call that asks tmux brings about.
    world.call("mux", "ls")


def damage(world: World, choice: int) -> None:
    if world.state != "idle":
        return
    await_idle(world)
    world.is_damaged = True
    path = world.journal() / ["raw.log", "index.jsonl", "recorder.state"][choice % 3]
    if choice % 2 and path.name != "recorder.state":
        path.unlink(missing_ok=True)
    elif path.exists():
        os.truncate(path, path.stat().st_size * (choice % 10) // 10)
    recover(world)


def reuse_name(world: World, choice: int) -> None:
    kill(world, choice)
    [read, run, prune][choice % 3](world, choice)
    new(world, choice)


# Each step, and how often it is taken.
TERMINAL_STEPS: dict[str, tuple[float, Callable[[World, int], None]]] = {
    "run": (40, run),
    "read": (16, read),
    "release": (24, release),
    "send": (4, send),
    "new": (3, new),
    "prune": (2, prune),
    "hold": (1.5, hold),
    "ask": (2, ask),
    "draft": (0.7, draft),
    "reuse_name": (1, reuse_name),
    "replace_shell": (0.5, replace_shell),
    "interrupt_client": (1.2, interrupt_client),
    "kill_recorder": (1, kill_recorder),
    "stall": (0.3, stall),
    "kill_server": (0.3, kill_server),
    "delete_sockets": (1, delete_sockets),
    "damage": (1.5, damage),
}
