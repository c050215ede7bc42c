import asyncio
import hashlib
import json
import os
import pty
import re
import subprocess
import sys
import termios
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from tests.models.embedded.tiny import write_tiny_model
from turnrail import Agent, ModelUnavailable
from turnrail.models.embedded import EmbeddedModel
from turnrail.models.embedded.preparing import choose_gguf, prepare
from turnrail.models.embedded.weights import Weights


class HubPages(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        body, hub = self.answer(), self.server
        if self.path.endswith((".gguf", ".safetensors")):
            hub.fetched.append(self.path.rsplit("/", 1)[1])
            if hub.stall:
                self.wfile.write(body[:100])
                hub.stalled.set()
                self.rfile.read()
                return
        self.wfile.write(body)

    def answer(self):
        path, files = urlsplit(self.path).path, self.server.files
        if "acme/tiny/tree/" in path:
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": "0"} for name, data in files.items()
            ]
            body = json.dumps(listing).encode()
        else:
            body = files.get(path.rsplit("/", 1)[1], b"")
        self.send_response(200 if "acme/tiny/" in path and body else 404)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "c" * 40)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in on loopback with one repository, acme/tiny."""
    with ThreadingHTTPServer(("127.0.0.1", 0), HubPages) as server:
        server.files, server.fetched, server.stall, server.stalled = {}, [], False, threading.Event()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub" / "models"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_PROGRESS_BARS"):
            monkeypatch.delenv(name, raising=False)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_agent_downloads_converts_and_answers_with_progress_on_stderr(hub, tmp_path, capfd):
    hub.files = files_in(write_tiny_model(tmp_path / "source"))
    with Agent("local:acme/tiny", store=tmp_path / "a.db") as agent:
        assert agent.run("Hi").answer == "Hello."
    out, err = capfd.readouterr()
    assert out == "" and "Downloading acme/tiny" in err and "Converting" in err
    assert EmbeddedModel("acme/tiny").missing() is None


def test_a_terminal_of_80_columns_shows_the_file_a_bar_and_the_speed(hub, tmp_path):
    hub.files = files_in(write_tiny_model(tmp_path / "source"))
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [sys.executable, "-m", "turnrail.models.embedded.preparing", "acme/tiny"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal), open(screen, "rb", buffering=0) as output:
        os.close(terminal)
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := output.read(4096):
                shown += chunk
    assert re.search(r"\rmodel\.safetensors: 100%\|[█#]{10,}\|.*/s\]", shown.decode())


async def test_a_cancelled_download_counts_for_nothing_and_two_processes_then_fetch_it_once(hub):
    hub.files, hub.stall = {"tiny-Q8_0.gguf": b"8" * 999, "tiny-Q4_K_M.gguf": b"4" * 999}, True
    model = EmbeddedModel("acme/tiny")
    downloading = asyncio.create_task(model.download())
    await asyncio.to_thread(hub.stalled.wait, 120)
    downloading.cancel()
    await asyncio.gather(downloading, return_exceptions=True)
    assert model.missing() == "weights"
    hub.stall = False
    await asyncio.gather(model.download(), EmbeddedModel("acme/tiny").download())
    weights = Weights.named("acme/tiny")
    assert weights.file().read_bytes() == b"4" * 999 and hub.fetched == ["tiny-Q4_K_M.gguf"] * 2
    assert not list(weights.folder.rglob("*.incomplete"))


async def test_another_architecture_is_refused_before_its_weights_are_fetched(hub, tmp_path):
    hub.files = files_in(write_tiny_model(tmp_path / "source", model_type="qwen3"))
    with pytest.raises(ModelUnavailable, match="name a GGUF build of acme/tiny"):
        await EmbeddedModel("acme/tiny").download()
    assert hub.fetched == []


async def test_an_unknown_repository_is_one_line(hub):
    with pytest.raises(ModelUnavailable, match=r"Cannot prepare acme/absent .*404") as caught:
        await EmbeddedModel("acme/absent").download()
    assert "\n" not in str(caught.value)


def test_ctrl_c_and_the_parents_stop_together_end_in_one_line():
    program = """if True:
        import signal, sys
        from turnrail.models.embedded import preparing

        def interrupted(weights):
            try:
                signal.raise_signal(signal.SIGINT)
            finally:
                signal.raise_signal(signal.SIGTERM)
                print("Cleaned up.")

        preparing.prepare = interrupted
        sys.exit(preparing.main("acme/tiny"))
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout == "Cleaned up.\nPreparing acme/tiny was interrupted; run again to go on.\n"


def test_what_a_killed_conversion_left_is_replaced(tmp_path):
    weights = Weights.named(write_tiny_model(tmp_path / "source"))
    weights.folder.mkdir(parents=True)
    (weights.folder / "model.gguf.incomplete").write_bytes(b"half")
    assert weights.file() is None
    prepare(weights)
    assert weights.file().read_bytes().startswith(b"GGUF") and not list(weights.folder.glob("*.incomplete"))


SHARDS = ["F16/m-F16-00001-of-00002.gguf", "F16/m-F16-00002-of-00002.gguf"]
BUILDS = ["mmproj-Q4_K_M.gguf", "m-IQ4_0.gguf", "m.q8_0.gguf", *reversed(SHARDS)]


@pytest.mark.parametrize(
    ("choice", "files"),
    [("", ["m.q8_0.gguf"]), (":f16", SHARDS), (f":{SHARDS[0]}", SHARDS), (":m-IQ4_0.gguf", ["m-IQ4_0.gguf"])],
)
def test_a_build_is_chosen_by_quantisation_or_file(choice, files):
    assert choose_gguf(BUILDS, Weights.named(f"acme/tiny{choice}")) == files


def test_an_absent_build_is_refused_with_the_choices():
    with pytest.raises(ModelUnavailable, match=r"m\.q8_0\.gguf"):
        choose_gguf(BUILDS, Weights.named("acme/tiny:Q2_K"))
