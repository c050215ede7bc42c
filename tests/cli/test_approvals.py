import json
import shlex
import subprocess
import sys

import pytest

from turnrail.testing import call

REFUND = call("refund", order_id="17", cents=900)


def paused(cli, *words):
    result = cli("ask", "Refund me", "--json", *words)
    assert result.exit_code == 3
    turn = json.loads(result.stdout)
    return turn, turn["pending"][0]["id"]


def test_the_printed_command_approves_once_in_a_new_process(cli, refund_desk, folder):
    refunds = refund_desk(REFUND, "Done.")
    (folder / "turnrail.toml").unlink()
    asked = cli(
        "ask", "Refund me", "--agent", "refund_desk.py:agent", "--instructions", "Be $kind; it's fine"
    )
    assert (asked.exit_code, asked.stdout, refunds()) == (3, "", [])
    command = next(line for line in asked.stderr.splitlines() if " approve " in line)
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "Done.\n")
    words = shlex.split(command)
    again = cli(*words[words.index("approve") :])
    assert (again.exit_code, refunds()) == (5, ["17 900"])


def test_a_waiting_call_is_listed_and_its_decision_recorded(cli, refund_desk):
    refunds = refund_desk(REFUND, "Sorry.")
    _, approval = paused(cli)
    assert f'{approval}  refund {{"order_id": "17", "cents": 900}}' in cli("approvals").stdout
    turn = json.loads(cli("reject", approval, "--by", "kim", "--reason", "too much", "--json").stdout)
    decision = turn["approvals"][0]["decision"]
    assert (decision["choice"], decision["by"], decision["reason"]) == ("reject", "kim", "too much")
    assert (refunds(), json.loads(cli("approvals", "--json").stdout)) == ([], [])


@pytest.mark.parametrize(
    "edit", [("--set", "cents=5", "--set", "order_id=18"), ("--args", '{"order_id": "18", "cents": 5}')]
)
def test_a_refused_edit_keeps_the_call_waiting_and_a_good_one_runs(cli, refund_desk, edit):
    refunds = refund_desk(REFUND, "Done.")
    _, approval = paused(cli)
    for bad in (("--set", "cents=many"), ("--set", "cents"), ("--args", "[1]"), ("--args", "")):
        refused = cli("approve", approval, *bad)
        assert (refused.exit_code, refused.stderr.count("error: "), refunds()) == (2, 1, [])
    assert (cli("approve", approval, *edit).exit_code, refunds()) == (0, ["18 5"])


def test_a_turns_id_never_approves_a_second_call(cli, refund_desk):
    refunds = refund_desk(REFUND, call("refund", order_id="99", cents=1))
    turn, _ = paused(cli)
    assert [cli("approve", turn["id"]).exit_code for _ in range(2)] == [3, 2]
    assert refunds() == ["17 900"]


def test_another_agent_cannot_decide_and_starts_no_model(cli, refund_desk, folder):
    refund_desk(REFUND)
    _, approval = paused(cli)
    (folder / "turnrail.toml").unlink()
    result = cli("reject", approval, "--store", "desk.db")
    assert result.exit_code == 2 and "give the --agent" in result.stderr
    assert approval in cli("approvals", "--store", "desk.db").stdout


def test_a_message_during_a_pause_is_refused_and_cancel_frees_the_session(cli, refund_desk):
    refunds = refund_desk(REFUND, "Hello.")
    turn, approval = paused(cli, "--session", "s")
    busy = cli("ask", "yes", "--session", "s")
    assert busy.exit_code == 5 and approval in busy.stderr
    assert json.loads(cli("cancel", turn["id"], "--json").stdout)["outcome"] == "stopped"
    assert (cli("ask", "Hi", "--session", "s").stdout, refunds()) == ("Hello.\n", [])


def test_an_effect_that_died_in_flight_is_recovered_listed_and_settled(cli, refund_desk):
    refunds = refund_desk(call("refund", order_id="fatal", cents=1))
    turn, approval = paused(cli)
    assert (
        subprocess.run(
            [sys.executable, "-m", "turnrail", "approve", approval], capture_output=True
        ).returncode
        == 9
    )
    recovered = cli("recover")
    assert turn["id"] in recovered.stdout and "interrupted_committed" in recovered.stdout
    (effect,) = json.loads(cli("effects", "--json").stdout)
    assert effect["key"] in cli("effects").stdout
    assert cli("effects", effect["key"]).exit_code == 2
    settled = json.loads(cli("effects", effect["key"], "--happened", "--note", "seen", "--json").stdout)
    assert (settled["resolution"]["happened"], settled["resolution"]["note"]) == (True, "seen")
    assert (cli("effects").stdout, refunds()) == ("", ["fatal 1"])


def test_a_timed_out_effect_has_its_own_exit_code(cli, refund_desk, monkeypatch):
    monkeypatch.setenv("DESK_TIMEOUT", "0.05")
    refund_desk(call("refund", order_id="slow", cents=1))
    result = cli("approve", paused(cli)[1])
    sys.modules["refund_desk"].released.set()
    assert result.exit_code == 4 and "may have run; see: " in result.stderr


def test_an_approver_sees_invisible_characters_and_nothing_is_cut(cli, refund_desk):
    refund_desk(call("refund", order_id="订单" + "7" * 500 + "\u200b\u202e\n!", cents=1))
    shown = "订单" + "7" * 500 + r"\u200b\u202e\n!"
    assert shown in cli("ask", "Refund me").stderr and shown in cli("approvals").stdout


def test_an_approver_sees_whose_call_it_is(cli, refund_desk):
    refund_desk(REFUND)
    cli("ask", "--user", "mei", "Refund it")
    assert "for user mei" in cli("approvals").stdout


def test_an_approvals_id_in_place_of_its_turns_is_pointed_out(cli, refund_desk):
    refund_desk(REFUND)
    turn, approval = paused(cli)
    for command in ("cancel", "trace"):
        refused = cli(command, approval)
        assert refused.exit_code == 2 and f"its turn is {turn['id']}." in refused.stderr
