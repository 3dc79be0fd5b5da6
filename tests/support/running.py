"""Programs that a test signals while they run."""

import contextlib
import os
import signal
import subprocess
import time


@contextlib.contextmanager
def running(command, **options):
    """In its own process group, which is killed at the end: Popen alone would wait for ever."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
