"""Running joblib's work on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.comm import resolve_address
from joblib import parallel_config
from joblib.parallel import AutoBatchingMixin, ParallelBackendBase

from livevc.errors import LivevcError


class Cluster(AutoBatchingMixin, ParallelBackendBase):
    """joblib's own Dask backend waits for ever once the scheduler gives a task up."""

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int) -> int:
        # With one, joblib would do the work in this process.
        return max(2, sum(self._client.nthreads().values()))

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None]) -> Future:
        future = self._client.submit(_call, func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future) -> Any:
        try:
            return out.result()
        except KilledWorker as error:
            raise BrokenExecutor from error
        except CancelledError as error:
            raise LivevcError(
                "The cluster's scheduler was lost; start it, and run again with --skip-existing."
            ) from error
        except (ImportError, RuntimeError) as error:
            raise LivevcError(
                f"A worker cannot load livevc ({error}); install it there."
            ) from error


def _call(work: Callable[[], Any]) -> Any:
    return work()


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Inside, `each_in_parallel` runs on the cluster whose scheduler is at `address`."""
    logging.getLogger("distributed.client").disabled = True  # its errors come back as exceptions
    try:
        resolve_address(address)  # a client that fails on a bad one takes a minute to close
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LivevcError(
            f"Cannot reach a Dask scheduler at {address} ({error}); "
            "give the address that `dask scheduler` prints."
        ) from error
    with client, parallel_config(Cluster(client)):
        yield
