"""A network between hllcheck and a running server, which can fail in seeded ways."""

import contextlib
import random
import re
import socket
import threading
import time

from faulty_server import read_message, wire_of
from servers import free_port


class Link:
    """It cuts a connection with this chance for each kilobyte, and is down once for a while."""

    def __init__(self, path, seed=0, cut_chance=0.0, delay=0.0, outage_at=None, outage=1.0):
        self.path, self.random = str(path), random.Random(seed)
        self.cut_chance, self.delay = cut_chance, delay
        self.chunks_until_outage, self.outage, self.back_at = outage_at, outage, 0.0
        self.listener = socket.create_server(("127.0.0.1", free_port()))
        self.url = f"redis://127.0.0.1:{self.listener.getsockname()[1]}"
        self.cuts = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.socket(socket.AF_UNIX)
                near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                far.connect_ex(self.path)
                self.join(near, far)

    def join(self, near, far):
        for ends in ((near, far), (far, near)):
            threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def is_cut_at(self, chunk):
        if self.chunks_until_outage is not None:
            self.chunks_until_outage -= 1
            if self.chunks_until_outage == 0:
                self.back_at = time.monotonic() + self.outage
        by_chance = self.random.random() < self.cut_chance * max(1, len(chunk) // 1024)
        return by_chance or time.monotonic() < self.back_at

    def carry(self, source, sink):
        with contextlib.suppress(OSError):
            while chunk := source.recv(16384):
                if self.is_cut_at(chunk):
                    self.cuts += 1
                    break
                time.sleep(self.delay)
                sink.sendall(chunk)
        for end in (source, sink):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class CommandLink(Link):
    """It carries one command at a time, and gives each with its reply to `change`."""

    def __init__(self, path, change):
        self.change = change
        super().__init__(path)

    def join(self, near, far):
        threading.Thread(target=self.converse, args=(near, far), daemon=True).start()

    def converse(self, near, far):
        quietly = contextlib.suppress(EOFError, OSError)
        with quietly, near, far, near.makefile("rb") as commands, far.makefile("rb") as replies:
            while True:
                wire, command = read_message(commands)
                far.sendall(wire)
                near.sendall(self.change(command, read_message(replies)[0]))


def hiding_maxmemory(command, reply):
    """As some managed services do."""
    if command[0] != b"INFO":
        return reply
    text = re.sub(rb"maxmemory.*\n", b"", reply.split(b"\r\n", 1)[1][:-2])
    return wire_of([text]).removeprefix(b"*1\r\n")
