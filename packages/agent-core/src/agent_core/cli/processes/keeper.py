"""Runs one command, and ends it and its children once standard input closes.

That happens however `up` ends, even when it is killed. This file is run alone, so it imports only the standard library.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_SECONDS = 30


def signal_all(child: subprocess.Popen[bytes], *, force: bool) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL if force else signal.SIGTERM)


def main(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)

    def end_with_parent() -> None:
        os.read(0, 1)
        signal_all(child, force=False)
        threading.Event().wait(GRACE_SECONDS)
        signal_all(child, force=True)

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda _number, _frame: signal_all(child, force=False))
    threading.Thread(target=end_with_parent, daemon=True).start()
    status = child.wait()
    signal_all(child, force=True)
    return 128 - status if status < 0 else status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
