"""The real service in a process of its own, and a proxy in front of it that fails on request."""

import contextlib
import socket
import socketserver
import subprocess
import sys
import threading
from collections import deque
from dataclasses import dataclass

COMMAND = [sys.executable, "-m", "spondeo"]


class Service:
    """`spondeo serve` on a store in a folder. After a restart it has the same port."""

    def __init__(self, folder, *options):
        self.folder, self.options, self.port = folder, options, 0
        self.start()

    def start(self):
        arguments = [*COMMAND, "serve", "--listen", f"127.0.0.1:{self.port}", *self.options]
        self.process = subprocess.Popen(arguments, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().removeprefix("listening on ").strip()
        self.port = int(self.url.rpartition(":")[2])

    def stop(self, *, kill=False):
        (self.process.kill if kill else self.process.terminate)()
        self.process.communicate()

    def run(self, *arguments):
        ran = subprocess.run([*COMMAND, *arguments], cwd=self.folder, capture_output=True, text=True, check=True)
        return ran.stdout.strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.stop(kill=True)


@dataclass
class Cut:
    """The request reaches the service, and the connection ends after this many bytes of the answer."""

    length: int


@dataclass
class Answer:
    """The proxy answers by itself."""

    status: int
    headers: str = ""
    body: str = ""


class Proxy(socketserver.ThreadingTCPServer):
    """Each new connection meets the next of `faults`, or is passed on whole if there is none."""

    daemon_threads = True

    def __init__(self, service, faults):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target, self.faults = ("127.0.0.1", service.port), deque(faults)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        fault = self.server.faults.popleft() if self.server.faults else Cut(sys.maxsize)
        with contextlib.suppress(OSError):
            if isinstance(fault, Answer):
                self.answer(fault)
            else:
                self.pass_on(fault.length)

    def answer(self, fault):
        self.request.recv(1 << 16)
        head = f"HTTP/1.1 {fault.status} \r\nConnection: close\r\nContent-Length: {len(fault.body)}\r\n{fault.headers}"
        self.request.sendall(f"{head}\r\n{fault.body}".encode())
        while self.request.recv(1 << 16):
            pass

    def pass_on(self, length):
        with socket.create_connection(self.server.target) as service:
            threading.Thread(target=self.forward, args=(service,), daemon=True).start()
            while chunk := service.recv(1 << 16):
                self.request.sendall(chunk[:length])
                length -= len(chunk)
                if length <= 0:
                    break
            self.request.shutdown(socket.SHUT_RDWR)

    def forward(self, service):
        with contextlib.suppress(OSError):
            while chunk := self.request.recv(1 << 16):
                service.sendall(chunk)
            service.shutdown(socket.SHUT_RDWR)
