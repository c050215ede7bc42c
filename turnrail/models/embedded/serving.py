"""The llama.cpp server, run as a child process that ends when its standard input closes.

In a process of its own, a crash in native code cannot take the agent down, its log stays out of the
user's terminal, and it cannot outlive its parent. Settings come as one line of JSON on standard input,
which keeps the key out of the process list. The address goes back as one line on standard output.
"""

import json
import os
import sys
import threading
from typing import Any


def _serve(settings: dict[str, Any]) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]
    params.cors_origins = ""
    params.cors_credentials = False
    params.ui = False
    params.endpoint_slots = False
    params.offline = True
    params.verbosity = 1  # errors
    params.warmup = False
    params.fit_params = False
    params.n_ctx = settings["window"]
    params.n_parallel = 1
    params.n_batch = params.n_ubatch = 256  # a cancelled request stops between batches
    params.n_threads_http = 8
    params.cache_ram_mib = 1024
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads = settings["threads"]
        cpu.poll = 0
    return xllamacpp.Server(params)


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    watch = threading.Thread(target=_exit_with_parent, daemon=True)
    watch.start()
    # llama.cpp logs to standard output too.
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)
        server = _serve(settings)
        print(server.listening_address, file=answer)
    watch.join()


if __name__ == "__main__":
    main()
