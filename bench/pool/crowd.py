"""Many servers and clients at one tracker, all from one thread."""

import asyncio
import json
import random
import time
from dataclasses import dataclass, field
from typing import Any

from bench.pool import wire

KEY = "crowd"


class Caller:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer, self.turn = reader, writer, asyncio.Lock()

    @staticmethod
    async def of(port: int) -> "Caller":
        caller = Caller(*await asyncio.open_connection("127.0.0.1", port))
        caller.writer.write(wire.numbers(wire.TRACKER_MAGIC))
        await caller.reader.readexactly(4)
        return caller

    async def ask(self, *request: object) -> Any:
        async with self.turn:
            self.writer.write(wire.tracker_message(request))
            length = int.from_bytes(await self.reader.readexactly(4), "little")
            return json.loads(await self.reader.readexactly(length))


@dataclass
class Crowd:
    """Each client takes a device, keeps it for about `hold_seconds`, and takes another."""

    port: int
    machine: Any
    hold_seconds: float
    grants_ms: list[float] = field(default_factory=list)
    granted_twice: int = 0
    _servers: list[Caller] = field(default_factory=list)
    _in_use: set[int] = field(default_factory=set)
    _tickets: set[str] = field(default_factory=set)

    async def run(self, servers: int, clients: int, seconds: float) -> None:
        end = time.monotonic() + seconds
        for number in range(servers):
            self._servers.append(await Caller.of(self.port))
            info = {"key": f"server:{KEY}", "addr": [None, number], "burnish": self.machine}
            await self._servers[number].ask(wire.UPDATE_INFO, info)
            await self._offer(number)
        await asyncio.gather(
            *(self._poll(server, end) for server in self._servers),
            *(self._use_devices(end) for _ in range(clients)),
        )
        for server in self._servers:
            server.writer.close()

    async def _offer(self, number: int) -> None:
        await self._servers[number].ask(wire.PUT, KEY, [number, f"{KEY}:{random.random()}"])

    @staticmethod
    async def _poll(server: Caller, end: float) -> None:
        while time.monotonic() < end:
            await asyncio.sleep(random.uniform(0.5, 1.5))
            await server.ask(wire.GET_PENDING_MATCHKEYS)

    async def _use_devices(self, end: float) -> None:
        client = await Caller.of(self.port)
        await asyncio.sleep(random.uniform(0, self.hold_seconds))
        while time.monotonic() < end:
            start = time.perf_counter()
            _, (_, number, ticket) = await client.ask(wire.REQUEST, KEY, "", 1)
            self.grants_ms.append(1000 * (time.perf_counter() - start))
            self.granted_twice += number in self._in_use or ticket in self._tickets
            self._in_use.add(number)
            self._tickets.add(ticket)
            await asyncio.sleep(random.uniform(0, 2 * self.hold_seconds))
            self._in_use.discard(number)
            await self._offer(number)
        client.writer.close()
