"""A pool of one process for each core. Threads would queue for the GIL while preparing lines."""

import gc
import multiprocessing
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from operator import methodcaller
from typing import Any, Protocol

from heocr_base.errors import ToolError


class Worker(Protocol):
    """What a process of the pool holds. `WorkerPool.run` calls its other methods by name."""

    def prefetch(self) -> bool:
        """Do a little of the work that a later task will need. Return False if there is none."""


class WorkerPool:
    """Processes that each hold one worker, and all run every task."""

    def __init__(self, pipes: list[Connection]) -> None:
        self._pipes = pipes

    def run(self, method: str, *arguments: object) -> list[Any]:
        """Call a method on every worker, and return the results by rank or raise its error."""
        with _reporting_killed_workers():
            for pipe in self._pipes:
                pipe.send(methodcaller(method, *arguments))
            results = [pipe.recv() for pipe in self._pipes]
        for result in results:
            if isinstance(result, Exception):
                raise result
        return results


@contextmanager
def worker_pool(
    make_worker: Callable[[int], Worker], size: int, start_method: str
) -> Iterator[WorkerPool]:
    """Start `size` processes, each with `make_worker(rank)`, and stop them when the block ends."""
    context: Any = multiprocessing.get_context(start_method)
    pipes: list[Connection] = []
    # Spawning with a large argument never returns if the child dies first, so it is sent after.
    inherited = make_worker if start_method == "fork" else None
    with ExitStack() as stop:
        for rank in range(size):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(inherited, rank, theirs), daemon=True)
            with theirs:
                process.start()
            pipes.append(stop.enter_context(ours))
            stop.callback(process.join)
            stop.callback(process.kill)
        with _reporting_killed_workers():
            for pipe in [] if inherited else pipes:
                pipe.send(make_worker)
        yield WorkerPool(pipes)


@contextmanager
def _reporting_killed_workers() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError):
        raise ToolError(
            "A training process was killed, perhaps for lack of memory. "
            "Run the same command again to resume."
        ) from None


def _serve(make_worker: Callable[[int], Worker] | None, rank: int, pipe: Connection) -> None:
    """Run the tasks that come down the pipe, and prefetch between them, until the parent ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # Or the collector would touch, and so copy, every page that the parent shares.
    parent = multiprocessing.parent_process()
    assert parent
    with suppress(EOFError, ConnectionError):
        try:
            worker = (make_worker or pipe.recv())(rank)
            while True:
                while not pipe.poll() and worker.prefetch():
                    pass
                if parent.sentinel in wait([pipe, parent.sentinel]):
                    return
                task = pipe.recv()
                pipe.send(task(worker))
        except Exception as failure:
            failure.add_note(traceback.format_exc())
            pipe.send(failure)
            wait([parent.sentinel])
