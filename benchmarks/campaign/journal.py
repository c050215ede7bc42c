"""What really happened, one JSON line at a time, in a file that the product never sees."""

import json
import os
from pathlib import Path
from typing import Any


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch()

    def note(self, kind: str, **fields: Any) -> None:
        # One appending write: whole among several processes, and the kernel's as soon as it returns.
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        try:
            os.write(descriptor, f"\n{json.dumps({'kind': kind, **fields})}\n".encode())
        finally:
            os.close(descriptor)

    def read(self, *kinds: str, start: int = 0) -> list[dict[str, Any]]:
        """The lines of these kinds, or all, from byte `start` on. A line that a kill cut short is none."""
        with self.path.open("rb") as file:
            file.seek(start)
            lines = [json.loads(line) for line in file if line.endswith(b"}\n")]
        return [line for line in lines if not kinds or line["kind"] in kinds]

    @property
    def end(self) -> int:
        return self.path.stat().st_size
