"""One module per framework, each with `open_agent(job)`: a context manager that gives a `Talk`.

A contender gets its framework's documented way to keep sessions on disk, and the cheaper way where
there are two. All run on asyncio's own loop, with async tools.
"""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

Talk = Callable[[str, str], AsyncIterator[str]]
"""From a session id and a message to the pieces of the answer, as they stream."""

MODEL = "gpt-4.1"
KEY = "not-a-key"


@dataclass(frozen=True)
class Job:
    url: str
    folder: Path
    handbook: bool = False
    """The agent answers from the 10,000 passages."""
