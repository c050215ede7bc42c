"""A copy of examples/production, started as docs/deployment.md says: Chroma and workers on Aegra."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import httpx
import psycopg
from langgraph_sdk import get_sync_client

from tests.desk import ROOT

AEGRA = ROOT / ".venv-aegra/bin/python"
POSTGRES, REDIS = os.environ.get("TURNRAIL_TEST_POSTGRES"), os.environ.get("TURNRAIL_TEST_REDIS")
# Aegra takes a dead worker's runs back after 30 to 45 seconds. These make it 7 or 8.
_IMPATIENT = {
    "LEASE_DURATION_SECONDS": "7",
    "HEARTBEAT_INTERVAL_SECONDS": "1",
    "REAPER_INTERVAL_SECONDS": "1",
}


def until(ready):
    deadline = time.monotonic() + 150
    while not (found := ready()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Service:
    """A process that listens on the port that `command` is given."""

    def __init__(self, deployment, command, health, **settings):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = str(probe.getsockname()[1])
        self.url, self._health = f"http://127.0.0.1:{port}", health
        self.log = deployment.folder / f"{port}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--host", "127.0.0.1", "--port", port],
                cwd=deployment.folder,
                env=deployment.environment | settings,
                stdout=log,
                stderr=log,
            )
        deployment.callback(self.kill)

    def is_up(self):
        assert self.process.poll() is None, self.log.read_text()[-2000:]
        try:
            return httpx.get(self.url + self._health, trust_env=False).is_success
        except httpx.TransportError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()


class Deployment(ExitStack):
    def __init__(self, folder, model):
        super().__init__()
        self.folder = Path(shutil.copytree(ROOT / "examples/production", folder / "production"))
        name = f"test_{uuid.uuid4().hex}"
        self.database = f"{POSTGRES}/{name}"
        self.environment = os.environ | _IMPATIENT
        self.environment.update(
            DATABASE_URL=self.database,
            REDIS_URL=REDIS,
            WORKER_QUEUE_KEY=name,
            MODEL_NAME="scripted",
            MODEL_URL=model.url,
            XDG_CACHE_HOME=str(folder / "cache"),
        )
        self._name = name

    def open(self):
        admin = self.enter_context(psycopg.connect(f"{POSTGRES}/postgres", autocommit=True))
        admin.execute(f"CREATE DATABASE {self._name}")
        self.callback(admin.execute, f"DROP DATABASE {self._name} WITH (FORCE)")
        self.sql = self.enter_context(psycopg.connect(self.database, autocommit=True)).execute
        self.sql((self.folder / "refunds.sql").read_text())
        command = [Path(sys.executable).with_name("chroma"), "run", "--path", "chroma"]
        chroma = Service(self, command, "/api/v2/heartbeat")
        self.environment["CHROMA_URL"] = self.chroma = chroma.url
        until(chroma.is_up)

    def worker(self, **settings):
        """Each has a cache of its own, as on another machine, and a model name that gives it away."""
        command = [AEGRA, "-m", "uvicorn", "aegra_api.main:app", "--env-file", "aegra.env"]
        name = uuid.uuid4().hex
        return Service(
            self, command, "/ready", MODEL_NAME=name, XDG_CACHE_HOME=str(self.folder / name), **settings
        )

    def python(self, *words, typed="", **settings):
        done = subprocess.run(
            [sys.executable, *words],
            cwd=self.folder,
            env=self.environment | settings,
            input=typed,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def turnrail(self, *words):
        return json.loads(self.python("-m", "turnrail", *words, "--json"))

    def refunds(self, order):
        return self.sql("SELECT cents, refunded_by FROM refunds WHERE order_id = %s", [order]).fetchall()


def client(worker, token):
    return get_sync_client(url=worker.url, api_key=None, headers={"Authorization": f"Bearer {token}"})
