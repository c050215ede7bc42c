import asyncio
import json
import signal
import subprocess
import sys
import threading

from turnrail import Agent
from turnrail.testing import call

REFUND = call("refund", order_id="17", cents=900)


def test_only_a_yes_approves_and_an_edit_is_checked(cli, refund_desk):
    refunds = refund_desk(REFUND, "Declined.", REFUND, "Paid.")
    lines = [
        "Refund me",
        "never mind",
        "",
        "n",
        "",
        "Please",
        "e",
        "cents=lots",
        "e",
        "cents=5",
        "/exit",
        "Unread",
    ]
    result = cli("chat", stdin="\n".join(lines))
    assert (result.exit_code, result.stdout, refunds()) == (0, "Declined.\nPaid.\n", ["17 5"])
    assert "The edit was refused" in result.stderr and "await_approval › execute_tools" in result.stderr


def test_leaving_keeps_the_call_waiting_and_the_next_chat_asks_again(cli, refund_desk):
    refunds = refund_desk(REFUND, "Paid.")
    left = cli("chat", "--session", "s", stdin="Refund me\n")
    assert (left.exit_code, refunds()) == (3, [])
    back = cli("chat", "--session", "s", stdin="y\n")
    assert (back.stdout, refunds()) == ("Paid.\n", ["17 900"])


def test_ctrl_c_stops_the_turn_and_the_chat_goes_on(cli, refund_desk):
    asked = threading.Event()

    async def hang(request):
        asked.set()
        await asyncio.sleep(600)

    refund_desk(call("nothing"), hang, "Still here.")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A test run in the background inherits an ignored SIGINT.
    start = (
        "import signal, turnrail.cli as c; signal.signal(signal.SIGINT, signal.default_int_handler); c.main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", start, "chat", "--session", "s"], text=True, **pipes
    ) as chat:
        print("Think hard", file=chat.stdin, flush=True)
        # A line of progress shows that the chat knows which turn to stop.
        assert any("nothing {}" in line for line in chat.stderr) and asked.wait(120)
        chat.send_signal(signal.SIGINT)
        answers, progress = chat.communicate("Hello?\n")
    assert (chat.returncode, answers) == (0, "Still here.\n") and "Stopped turn" in progress
    shown = json.loads(cli("sessions", "show", "s", "--json").stdout)
    assert (shown["length"], shown["other_turns"][0]["status"]) == (1, "stopped")


def test_ctrl_c_before_a_turns_first_event_does_not_end_the_chat(cli, refund_desk, monkeypatch):
    stream = Agent.stream

    def interrupted(agent, text, **options):
        if text == "Too soon":
            raise KeyboardInterrupt
        yield from stream(agent, text, **options)

    monkeypatch.setattr(Agent, "stream", interrupted)
    refund_desk("Still here.")
    result = cli("chat", stdin="Too soon\nHello?\n")
    assert (result.exit_code, result.stdout) == (0, "Still here.\n")
