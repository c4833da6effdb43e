"""A server behind a relay that saves what each client sends. Usage: SERVER SOCKET FOLDER"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress


def pump(source: socket.socket, sink: socket.socket, folder: str | None) -> None:
    copy = tempfile.mkstemp(dir=folder)[0] if folder else os.open(os.devnull, os.O_WRONLY)
    with suppress(OSError):
        while chunk := source.recv(1 << 20):
            os.write(copy, chunk)
            sink.sendall(chunk)


def main(server: str, path: str, folder: str) -> None:
    inner = subprocess.Popen([server, "--port", "0", "--unixsocket", path + "i", "--save", ""])
    threading.Thread(target=lambda: os._exit(abs(inner.wait()))).start()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen()
    while True:
        client, behind = listener.accept()[0], socket.socket(socket.AF_UNIX)
        while behind.connect_ex(path + "i") != 0:
            time.sleep(0.002)
        threading.Thread(target=pump, args=(client, behind, folder)).start()
        threading.Thread(target=pump, args=(behind, client, None)).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
