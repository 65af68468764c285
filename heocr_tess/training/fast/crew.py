"""A process to each core. Threads would queue for the interpreter while they prepare lines."""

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


class Member(Protocol):
    def get_ahead(self) -> bool:
        """Does a moment's work that will be needed later. False if there is none."""


@contextmanager
def crew(
    member: Callable[[int], Member], size: int, start_method: str
) -> Iterator[Callable[..., None]]:
    """Gives `order(method, *arguments)`, which returns once every member has carried it out."""
    context: Any = multiprocessing.get_context(start_method)
    pipes: list[Connection] = []

    def order(method: str, *arguments: object) -> None:
        with _noticing_deaths():
            for pipe in pipes:
                pipe.send(methodcaller(method, *arguments))
            failures = [pipe.recv() for pipe in pipes]
        for failure in filter(None, failures):
            raise failure

    # Spawning with a large argument never returns if the child dies first, so it is sent after.
    inherited = member if start_method == "fork" else None
    with ExitStack() as dismissal:
        for rank in range(size):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(inherited, rank, theirs), daemon=True)
            with theirs:
                process.start()
            pipes.append(dismissal.enter_context(ours))
            dismissal.callback(process.join)
            dismissal.callback(process.kill)
        with _noticing_deaths():
            for pipe in [] if inherited else pipes:
                pipe.send(member)
        yield order


@contextmanager
def _noticing_deaths() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError):
        raise ToolError(
            "A training process was killed, perhaps for lack of memory. "
            "Run the same command again to resume."
        ) from None


def _serve(make: Callable[[int], Member] | None, rank: int, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # Or the collector would touch, and so copy, every page that the parent shares.
    parent = multiprocessing.parent_process()
    assert parent
    with suppress(EOFError, ConnectionError):
        try:
            member = (make or pipe.recv())(rank)
            while True:
                while not pipe.poll() and member.get_ahead():
                    pass
                if parent.sentinel in wait([pipe, parent.sentinel]):
                    return
                pipe.recv()(member)
                pipe.send(None)
        except Exception as failure:
            failure.add_note(traceback.format_exc())
            pipe.send(failure)
            wait([parent.sentinel])
