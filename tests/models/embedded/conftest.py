import pytest

from tests.models.embedded.tiny import write_tiny_model
from turnrail.models.embedded.conversion import convert


@pytest.fixture(autouse=True)
def own_cache(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TURNRAIL_THREADS", "1")
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setenv("TURNRAIL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def tiny_gguf(tmp_path):
    def make(**options):
        convert(write_tiny_model(tmp_path / "source", **options), tmp_path / "tiny.gguf", "Q8_0")
        return tmp_path / "tiny.gguf"

    return make
