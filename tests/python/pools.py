"""A pool of real processes on loopback, all of which end with the test."""

import contextlib
import subprocess
from pathlib import Path

from harness import BURNISH
from logs import CONV, LOG

from bench.pool import wire
from bench.pool.daemons import Daemon, eventually, query
from bench.pool.stand_in import StandIn

KEY = "board"


class Pool(contextlib.ExitStack):
    tracker = None
    flags = ()  # For every program of it.

    def start(self, *command, **options):
        return self.enter_context(Daemon(command, **options))

    def start_tracker(self, *flags, port=0):
        self.tracker = self.start(BURNISH, "tracker", "--port", port, *self.flags, *flags)
        return self.tracker

    def direct_server(self, *flags, program=(BURNISH,), **options):
        return self.start(*program, "server", "--port", 0, *self.flags, *flags, **options)

    def server(self, *flags, key=KEY, waits=True, **options):
        tracker = self.tracker or self.start_tracker()
        server = self.direct_server("--tracker", tracker.address, "--key", key, *flags, **options)
        if waits:
            server.awaits("registered")
        return server

    def stand_in(self, seconds_a_call=0.002, **changes):
        """It says that it is this machine, but for the changes."""
        tracker = self.tracker or self.start_tracker()
        machine = self.session(self.direct_server(), "none").machine | changes
        device = StandIn(tracker.port, KEY, machine, seconds_a_call)
        return self.enter_context(contextlib.closing(device))

    def line(self, kind=wire.TrackerLine, daemon=None):
        return self.enter_context(contextlib.closing(kind((daemon or self.tracker).port)))

    def session(self, server, ticket=""):
        return self.enter_context(contextlib.closing(wire.SessionLine(server.port, ticket)))

    def remote(self, key=KEY):
        return "--rpc-tracker", self.tracker.address, "--rpc-key", key, *self.flags

    def query(self):
        return query(BURNISH, self.tracker, *self.flags)

    def awaits_queue(self, total, free, pending=0, seconds=120):
        wanted = {"total": total, "free": free, "pending": pending} if total or pending else None
        eventually(lambda: self.query()["queues"].get(KEY) == wanted, seconds)

    def tuning(self, *flags, log=LOG, key=KEY):
        """A run in the background. Its messages go to the log's name with .err added."""
        words = [BURNISH, "tune", CONV, "-o", log, *self.remote(key), *flags]
        with open(f"{log}.err", "w") as messages:
            run = self.enter_context(subprocess.Popen(map(str, words), stderr=messages))
        self.callback(run.kill)
        return run


def messages(log=LOG):
    return Path(f"{log}.err").read_text()


def count_lines(log=LOG):
    return Path(log).read_text().count("\n") if Path(log).exists() else 0
