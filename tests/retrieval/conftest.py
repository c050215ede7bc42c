import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """The user's cache folder."""
    folder = tmp_path / "cache"
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name, **_: folder / name)
    return folder


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "refunds.md").write_text("# Refunds\n\nRefunds take three days.\n")
    (folder / "warehouse.txt").write_text("The warehouse is in Suzhou.\n")
    return folder


@pytest.fixture
def elsewhere():
    """Runs Python in another process, with `Knowledge` imported."""

    def run(code, *args):
        program = f"import os, sys\nfrom turnrail import Knowledge\n{code}"
        return subprocess.run(
            [sys.executable, "-c", program, *map(str, args)], capture_output=True, text=True
        )

    return run
