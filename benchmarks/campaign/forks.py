"""Workers as forks of this process, which has imported everything and so must never start a thread."""

import multiprocessing
import threading
import traceback
from collections.abc import Callable
from typing import Any, Self

FORK = multiprocessing.get_context("fork")
PATIENCE = 120
"""Seconds after which any wait counts as a hang."""


class Child:
    """Runs `work(pipe, *args)` in a fork, and sends back what it returns. Leaving the block kills it."""

    def __init__(self, work: Callable[..., Any], *args: Any) -> None:
        assert threading.active_count() == 1, "a fork would inherit other threads' locks"
        self.pipe, theirs = FORK.Pipe()
        self.process = FORK.Process(target=_run, args=(theirs, work, args), daemon=True)
        self.process.start()
        theirs.close()

    def send(self, *order: Any) -> None:
        self.pipe.send(order)

    def receive(self, patience: float = PATIENCE) -> Any:
        if not self.pipe.poll(patience):
            raise TimeoutError(f"Process {self.process.pid} said nothing for {patience} s.")
        message = self.pipe.recv()
        if isinstance(message, ChildProcessError):
            raise message
        return message

    def ask(self, *order: Any) -> Any:
        self.send(*order)
        return self.receive()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.join()
        self.process.close()
        self.pipe.close()


def _run(pipe: Any, work: Callable[..., Any], args: tuple[Any, ...]) -> None:
    try:
        pipe.send(work(pipe, *args))
    except Exception:
        pipe.send(ChildProcessError(traceback.format_exc()))


def apart(work: Callable[..., Any], *args: Any) -> Any:
    """What `work(*args)` returns in a fork."""
    with Child(lambda _: work(*args)) as child:
        return child.receive(10 * PATIENCE)
