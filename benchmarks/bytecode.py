"""An installed package has its bytecode. A checkout under PYTHONDONTWRITEBYTECODE never gets it."""

import compileall
from pathlib import Path


def compile_turnrail() -> None:
    compileall.compile_dir(Path(__file__).parents[1] / "turnrail", quiet=1)
