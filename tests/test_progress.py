import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from livevc.progress import one_thread

BUSY_WORKERS = """
import time
from livevc.progress import each_in_parallel

def work(seconds):
    print("working", flush=True)
    time.sleep(seconds)

list(each_in_parallel(work, [600], jobs=2))
"""


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_limits_that_overlap_as_on_two_threads_give_blas_its_threads_back():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        if before != {2}:
            pytest.skip("needs a BLAS with threads")
        first = one_thread()
        first.__enter__()
        with one_thread():
            first.__exit__(None, None, None)
            assert 1 in blas_threads()
        assert blas_threads() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_busy_and_idle_workers_die_with_a_parent_that_is_killed():
    command = [sys.executable, "-c", BUSY_WORKERS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as parent:
        try:
            assert parent.stdout.readline() == b"working\n"
            parent.kill()
            # The workers share its output, which ends only when they have all gone.
            assert parent.communicate(timeout=60)[0] == b""
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)
