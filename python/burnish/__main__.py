"""`python -m burnish` is the `burnish` command."""

import os
import subprocess
import sys

from burnish._command import find_command


def main() -> None:
    command = [str(find_command()), *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)
    with subprocess.Popen(command) as process:
        while process.returncode is None:
            try:
                process.wait()
            except KeyboardInterrupt:
                continue  # The command has had it too, and is cleaning up.
    sys.exit(process.returncode)


if __name__ == "__main__":
    main()
