"""What makes a command start sooner."""

import os
from importlib import import_module

_THREADS = "OPENBLAS_NUM_THREADS"


def import_numpy() -> None:
    """With no threads for matrix products: ours are small, and idle threads keep the cores busy.

    The variable is removed again, so that the commands which `batch --run` starts never see it.
    """
    if _THREADS not in os.environ:
        os.environ[_THREADS] = "1"
        try:
            import_module("numpy")
        finally:
            del os.environ[_THREADS]
