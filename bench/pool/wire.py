"""The pool's protocols, spoken without Burnish. docs/pool.md describes them."""

import json
import socket
import struct
from typing import IO, Any

TRACKER_MAGIC, SESSION_MAGIC, SERVER_MAGIC = 0x2F271, 0xFF271, 0x4E525542
PUT, REQUEST, UPDATE_INFO, SUMMARY, GET_PENDING_MATCHKEYS = range(3, 8)
PULSE = bytes(8)

Stream = IO[bytes]


def numbers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def read(stream: Stream, count: int) -> bytes:
    if len(data := stream.read(count)) < count:
        raise EOFError
    return data


def read_number(stream: Stream) -> int:
    return int.from_bytes(read(stream, 4), "little")


def tracker_message(value: object) -> bytes:
    text = json.dumps(value).encode()
    return numbers(len(text)) + text


def message(value: object, payload: bytes = b"") -> bytes:
    """To or from a worker."""
    text = json.dumps(value).encode()
    return numbers(len(text), len(payload)) + text + payload


def receive(stream: Stream) -> tuple[Any, bytes]:
    while (head := read(stream, 8)) == PULSE:
        pass
    text_bytes, payload_bytes = struct.unpack("<II", head)
    return json.loads(read(stream, text_bytes)), read(stream, payload_bytes)


class Line:
    """A connection to a port of this machine."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream: Any = self.socket.makefile("rb")

    def close(self) -> None:
        self.stream.close()
        self.socket.close()


class TrackerLine(Line):
    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.socket.sendall(numbers(TRACKER_MAGIC))
        if read_number(self.stream) != TRACKER_MAGIC:
            raise ConnectionError("that is no tracker")

    def send(self, *request: object) -> None:
        self.socket.sendall(tracker_message(request))

    def answer(self) -> Any:
        return json.loads(read(self.stream, read_number(self.stream)))

    def ask(self, *request: object) -> Any:
        self.send(*request)
        return self.answer()


class SessionLine(Line):
    def __init__(self, port: int, ticket: str = "") -> None:
        super().__init__(port)
        key = f"burnish:{ticket}".encode()
        self.socket.sendall(numbers(SESSION_MAGIC, len(key)) + key)
        if read_number(self.stream) != SERVER_MAGIC:
            raise ConnectionError("that is no server")
        self.is_admitted = read_number(self.stream) == 0
        self.machine = receive(self.stream)[0]["machine"]

    def ask(self, request: object, payload: bytes = b"") -> Any:
        self.socket.sendall(message(request, payload))
        return receive(self.stream)[0]
