from contextlib import closing

import click
import pytest

from benchmarks.peers import workload
from benchmarks.peers.processes import Contender, Server
from benchmarks.peers.rows import check
from benchmarks.peers.server import Script

SCRIPT = Script(facts=workload.ORDER_FACTS, call_tool=True, gap=0.003)


def test_a_real_turn_passes_the_checks_and_each_shortcut_is_caught():
    with closing(Server()) as server, closing(Contender("turnrail+claims")) as contender:
        contender.open(server)
        for _ in range(2):
            server.follow(SCRIPT)
            report = contender.order("turns", sessions=["s"], text=workload.QUESTION)
        request, *claim_calls = server.follow(SCRIPT)
    turn = report["turns"][0] | {"first": 0.1, "seconds": 0.8}
    report["turns"] = [turn]
    check("turnrail+claims", SCRIPT, report, [request, *claim_calls], earlier=1)
    shortcuts = {
        "sent 1 requests": (report, request | {"answers": 0}),
        "ran the tool 0 times": (report | {"tool_runs": 0}, request),
        "whole answer": (report | {"turns": [turn | {"answer": turn["answer"][:-9]}]}, request),
        "held the answer back": (report | {"turns": [turn | {"first": 0.8}]}, request),
    }
    for message, (cheating, sent) in shortcuts.items():
        with pytest.raises(click.ClickException, match=message):
            check("it", SCRIPT, cheating, [sent], earlier=1)
