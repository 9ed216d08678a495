"""Run a program so that neither it nor anything that it starts outlives the run."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from voxeval.model.units import Seconds

GRACE: Seconds = 3.0  # to clean up after being asked to stop

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")


class _Terminated(KeyboardInterrupt):
    """A signal other than Ctrl-C asked voxeval to end."""


def run_program(
    arguments: Sequence[str],
    folder: Path,
    stdout: IO[bytes],
    stderr: IO[bytes],
    timeout: Seconds | None,
) -> tuple[int, Seconds]:
    """Its exit status and its wall time.

    Raises:
        subprocess.TimeoutExpired: After it has been stopped.
        OSError: If it cannot be started.
    """
    with _first_signal_interrupts():
        began, by_ctrl_c = time.perf_counter(), False
        process = subprocess.Popen(
            [program_path(arguments[0], folder, sys.platform), *arguments[1:]],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        try:
            return _wait(process, timeout), round(time.perf_counter() - began, 3)
        except KeyboardInterrupt as interrupt:
            by_ctrl_c = not isinstance(interrupt, _Terminated)
            raise
        finally:
            _end_group(process, by_ctrl_c)


def program_path(program: str, folder: Path, platform: str) -> str:
    """Windows would look for a relative program in voxeval's folder, and not in the command's."""
    path = folder.absolute() / os.path.expanduser(program)  # noqa: PTH111
    is_beside = platform == "win32" and any(Path(f"{path}{end}").is_file() for end in ("", ".exe"))
    return str(path) if is_beside or Path(program).name != program else program


@contextmanager
def _first_signal_interrupts() -> Iterator[None]:
    """Later signals are dropped, because a closing terminal sends two and would cut the grace."""
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt if number == signal.SIGINT else _Terminated

    numbers = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    # A signal that is ignored (as under nohup), or that the calling program handles, stays so.
    earlier = {
        number: signal.signal(number, interrupt)
        for number in numbers
        if threading.current_thread() is threading.main_thread()
        and signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler)
    }
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


if sys.platform == "win32":

    def _wait(process: subprocess.Popen[bytes], timeout: Seconds | None) -> int:
        """In short steps, because Ctrl-C does not interrupt a wait here."""
        began = time.monotonic()
        while True:
            try:
                return process.wait(0.1)
            except subprocess.TimeoutExpired:
                if timeout is not None and time.monotonic() - began > timeout:
                    raise

    def _end_group(process: subprocess.Popen[bytes], by_ctrl_c: bool) -> None:
        try:
            with suppress(OSError, subprocess.TimeoutExpired):
                process.send_signal(signal.CTRL_BREAK_EVENT)
                process.wait(GRACE)
        finally:
            if process.poll() is None:
                tree = ["taskkill", "/T", "/F", "/PID", str(process.pid)]
                subprocess.run(tree, capture_output=True)
            process.wait()

else:

    def _wait(process: subprocess.Popen[bytes], timeout: Seconds | None) -> int:
        return process.wait(timeout)

    def _end_group(process: subprocess.Popen[bytes], by_ctrl_c: bool) -> None:
        # Ctrl-C is passed on as it is, since a Python program cleans up after it.
        requests = [signal.SIGINT, signal.SIGTERM] if by_ctrl_c else [signal.SIGTERM]
        is_alive = True
        try:
            for request in requests:
                deadline = time.monotonic() + GRACE
                is_alive = is_alive and _signal_group(process, request)
                while is_alive and time.monotonic() < deadline:
                    time.sleep(0.02)
                    is_alive = _signal_group(process, 0)
        finally:
            if is_alive:
                _signal_group(process, signal.SIGKILL)
            process.wait()

    def _signal_group(process: subprocess.Popen[bytes], number: int) -> bool:
        """Whether the group still had a member."""
        process.poll()  # an ended process counts as a member until it is collected
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)
            return True
        return False
