from contextlib import ExitStack

import pytest

from turnrail.models import attempts
from turnrail.testing import ScriptedServer


@pytest.fixture
def serve():
    """Starts scripted servers that last as long as the test."""
    with ExitStack() as servers:
        yield lambda *replies, **options: servers.enter_context(ScriptedServer(*replies, **options))


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(attempts, "FIRST_WAIT", 0.001)
