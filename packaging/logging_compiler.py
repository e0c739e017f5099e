#!/usr/bin/env python3
"""A test's lanewise-compiler, which passes each request to $REAL_COMPILER and logs its hash in $REQUESTS."""

import hashlib
import os
import socket
import subprocess
from typing import BinaryIO


def receive(stream: BinaryIO) -> bytes:
    length = stream.read(4)
    return length + stream.read(int.from_bytes(length, "little"))


def main() -> None:
    runtime = socket.socket(fileno=0)
    compiler, theirs = socket.socketpair()
    subprocess.Popen([os.environ["REAL_COMPILER"]], stdin=theirs.fileno())
    requests, replies = runtime.makefile("rb"), compiler.makefile("rb")
    while request := receive(requests):
        with open(os.environ["REQUESTS"], "a") as log:
            log.write(hashlib.sha256(request).hexdigest() + "\n")
        compiler.sendall(request)
        runtime.sendall(receive(replies))


if __name__ == "__main__" and os.fork() == 0:
    main()
