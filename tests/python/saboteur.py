"""A worker that is made to run bad code.

    python saboteur.py BAD_LIBRARY 3=crashes 6=hangs -- WORKER...

stands between a client and a real worker. In place of the third and the sixth check of all, it has
the worker run those modules of tests/device/fixtures/faulty.cpp. A blow such as 3=SIGKILL
is a signal that the saboteur itself gets at that moment.
"""

import signal
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from bench.pool import wire

FAULTY_INPUT_BYTES = 4 * 300_000


def allocate(blob, size):
    return {"allocate": {"blob": blob, "size_bytes": size, "is_named_by_content": False}}


def call_of_faulty(ask, library, module):
    """Uploads what the module needs, and gives the request that runs it."""
    code = Path(library).read_bytes()
    for blob, size in {"bad": len(code), "w": 4, "x": FAULTY_INPUT_BYTES}.items():
        ask(allocate(blob, size))
    ask({"write": {"blob": "bad", "offset_bytes": 0}}, code)
    call = {"library": "bad", "module": module, "weights": "w", "inputs": ["x"], "threads": 2}
    return {"run": {"call": call}}


def send(stream, message, payload):
    stream.write(wire.message(message, payload))
    stream.flush()


def sabotage(library, blows, command):
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(request, payload=b""):
        send(worker.stdin, request, payload)
        return wire.receive(worker.stdout)

    try:
        while True:
            request, payload = wire.receive(sys.stdin.buffer)
            if "check" in request:
                with open("checks", "a") as tally:  # It outlasts each worker.
                    tally.write(".")
                    blow = blows.get(str(tally.tell()))
                if blow in signal.Signals.__members__:
                    signal.raise_signal(signal.Signals[blow])
                elif blow:
                    request = call_of_faulty(ask, library, blow)
            send(sys.stdout.buffer, *ask(request, payload))
    except EOFError:
        worker.stdin.close()
        sys.exit(worker.wait())


if __name__ == "__main__":
    end = sys.argv.index("--")
    sabotage(sys.argv[1], dict(blow.split("=") for blow in sys.argv[2:end]), sys.argv[end + 1 :])
