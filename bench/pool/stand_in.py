"""A device that runs nothing, and takes a fixed time to say that it has."""

import contextlib
import itertools
import socket
import threading
import time
from typing import Any

from bench.pool import wire


class StandIn:
    """It claims to be `machine`, and serves until it is closed."""

    def __init__(self, tracker_port: int, key: str, machine: Any, seconds_a_call: float) -> None:
        self.key, self.machine, self.seconds_a_call = key, machine, seconds_a_call
        self.calls = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.5)
        self.port = self._listener.getsockname()[1]
        self._tracker = wire.TrackerLine(tracker_port)
        info = {"key": f"server:{key}", "addr": [None, self.port], "burnish": machine}
        self._tracker.ask(wire.UPDATE_INFO, info)
        self._client: socket.socket | None = None
        self._lock = threading.Lock()
        self._is_closed = threading.Event()
        self._threads = [threading.Thread(target=work) for work in (self._serve, self._beat)]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._is_closed.set()
        for thread in self._threads:
            thread.join()
        self._tracker.close()
        self._listener.close()

    def _beat(self) -> None:
        while not self._is_closed.wait(1):
            with self._lock, contextlib.suppress(OSError, EOFError):
                self._tracker.ask(wire.GET_PENDING_MATCHKEYS)
                if self._client:
                    self._client.sendall(wire.PULSE)

    def _serve(self) -> None:
        for number in itertools.count():
            with self._lock:
                self._tracker.ask(wire.PUT, self.key, [self.port, f"{self.port}:{number}"])
            if not (client := self._accept()):
                return
            with client, client.makefile("rb") as stream, contextlib.suppress(OSError, EOFError):
                self._hold_session(client, stream)
            self._client = None

    def _accept(self) -> socket.socket | None:
        while not self._is_closed.is_set():
            with contextlib.suppress(TimeoutError):
                return self._listener.accept()[0]
        return None

    def _hold_session(self, client: socket.socket, stream: Any) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        wire.read_number(stream)
        wire.read(stream, wire.read_number(stream))
        client.sendall(wire.numbers(wire.SERVER_MAGIC, 0) + wire.message({"machine": self.machine}))
        self._client = client
        while True:
            request, _ = wire.receive(stream)
            if request.keys() & {"run", "check", "time"}:
                time.sleep(self.seconds_a_call)
                self.calls += 1
            with self._lock:
                client.sendall(wire.message({"sample": {"ms": 1, "is_disturbed": False}}))
