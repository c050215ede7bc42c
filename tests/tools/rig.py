"""What the tools' tests share: one call through the runner, a loopback site, and a look at processes."""

import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from turnrail.core.calls import Call
from turnrail.tools.arguments import schema_problem
from turnrail.tools.context import ToolContext
from turnrail.tools.running import run_tool

LOOPBACK = ["127.0.0.1/32"]


def problem(tool, /, **args):
    return schema_problem(tool.spec, args) or tool.check(args)


async def run(tool, context=None, /, **args):
    assert problem(tool, **args) is None
    return await run_tool(tool, Call(id="c1", tool=tool.spec.name, args=args), context or ToolContext())


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def alive(pid):
    """A zombie is dead: it only waits for a parent that may not be ours."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


class Site(ThreadingHTTPServer):
    """Serves what `on` was told, and keeps each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.requests, self.closing = {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def on(self, path, body="", status=200, **headers):
        """`body` is text, bytes, JSON, or a function that takes over the request."""
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content_Type": "application/json", **headers}
        self.routes[path] = body, status, {"Content_Type": "text/html; charset=utf-8", **headers}
        return self.url + path

    def hang(self, request):
        self.closing.wait()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.sent = sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query))
        self.server.requests.append(
            SimpleNamespace(path=url.path, query=query, headers=self.headers, body=sent)
        )
        body, status, headers = self.server.routes.get(url.path, ("", 404, {}))
        if callable(body):
            body(self)
            return
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
