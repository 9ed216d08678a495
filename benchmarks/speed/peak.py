"""Run the command given as arguments, and print its peak memory in bytes; 0 if unknown.

This is a process of its own, since a child's peak starts from the size of its parent.
"""

import re
import subprocess
import sys
import time
from pathlib import Path


def _family_bytes(pid: int) -> int:
    """A process and its workers, with the pages that they share counted once. Linux only."""
    folder = Path("/proc", str(pid))
    try:
        own = re.findall(rb"^Pss: +(\d+)", (folder / "smaps_rollup").read_bytes(), re.MULTILINE)
        children = b" ".join(path.read_bytes() for path in folder.glob("task/*/children")).split()
    except OSError:  # it has just ended, or this is another system
        return 0
    return 1024 * sum(map(int, own)) + sum(_family_bytes(int(child)) for child in children)


def _largest_child_bytes() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit


if __name__ == "__main__":
    peak = 0
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _family_bytes(process.pid))
            time.sleep(0.02)
    print(max(peak, _largest_child_bytes()))
    sys.exit(process.returncode)
