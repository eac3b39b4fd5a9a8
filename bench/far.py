"""Rigs as hosts of another rig: behind one sshd on loopback, and a proxy that can cut its connections."""

import os
import shlex
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from rig import Rig


class Proxy:
    """Passes TCP connections on to a port on loopback."""

    def __init__(self, target: int) -> None:
        self.target = target
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port: int = self.listener.getsockname()[1]
        self.open: list[socket.socket] = []
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            near = self.listener.accept()[0]
            far = socket.create_connection(("127.0.0.1", self.target))
            for source, sink in ((near, far), (far, near)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.open.append(source)
                threading.Thread(target=self.copy, args=(source, sink), daemon=True).start()

    @staticmethod
    def copy(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def cut(self) -> None:
        """End every connection, dropping whatever is on its way."""
        while self.open:
            with suppress(OSError):
                self.open.pop().shutdown(socket.SHUT_RDWR)


class Sshd:
    """Use it in a `with` block. Each key that logs in leads to a rig of its own."""

    def __init__(self, near: Rig, through_proxy: bool = False) -> None:
        self.near, self.dir = near, near.root / "ssh"
        self.dir.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        host_key = self.make_key("host")
        (self.dir / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {self.dir}/host\nAuthorizedKeysFile {self.dir}/authorized\n"
            f"StrictModes no\nUsePAM yes\nPidFile none\nMaxStartups 1000\nSetEnv HOME={self.dir}\n"
        )
        sshd = shutil.which("sshd") or "/usr/sbin/sshd"
        self.process = subprocess.Popen([sshd, "-D", "-E", self.dir / "log", "-f", self.dir / "sshd_config"])
        while not (self.dir / "log").exists() or "listening" not in (self.dir / "log").read_text():
            assert self.process.poll() is None, "sshd has ended"
            time.sleep(0.02)
        self.proxy = Proxy(port) if through_proxy else None
        port = self.proxy.port if self.proxy else port
        (self.dir / "known_hosts").write_text(f"[127.0.0.1]:{port} {host_key}")
        (self.dir / "ssh_config").write_text(
            f"HostName 127.0.0.1\nPort {port}\nIdentityFile {self.dir}/%n\nIdentitiesOnly yes\n"
            f"UserKnownHostsFile {self.dir}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
        )
        # ssh finds its configuration without HOME.
        (self.dir / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {self.dir}/ssh_config "$@"\n')
        (self.dir / "ssh").chmod(0o755)
        near.env["PATH"] = f"{self.dir}:{near.env['PATH']}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self.near.root.glob(".config/pairmux/hosts/*"):
            self.near.call("host", "remove", file.stem)
        self.process.terminate()
        self.process.wait()

    def make_key(self, name: str) -> str:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.dir / name], check=True)
        return (self.dir / f"{name}.pub").read_text()

    def add(self, name: str, far: Rig) -> None:
        """Make `far` the host `name`."""
        (far.root / "bin").mkdir()
        (far.root / "bin/pairmux").symlink_to(far.binary)
        env = {**far.env, "PATH": f"{far.root}/bin:{far.env['PATH']}"}
        variables = shlex.join(f"{key}={value}" for key, value in env.items())
        door = Path(far.root / "door")
        door.write_text(f'cd {far.root} && exec env -i {variables} sh -c "exec $SSH_ORIGINAL_COMMAND"\n')
        with (self.dir / "authorized").open("a") as authorized:
            authorized.write(f'command="exec sh {door}" {self.make_key(name)}')
        self.near.call("host", "add", name, "--ssh", name, status="created")
