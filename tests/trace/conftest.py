import pytest

from tests.trace.browser import chromium


@pytest.fixture
def store(tmp_path):
    """Traces read a recording, whichever store kept it."""
    return str(tmp_path / "agent.db")


@pytest.fixture(scope="session")
def browser():
    with chromium() as opened:
        yield opened
