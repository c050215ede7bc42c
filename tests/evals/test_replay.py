import json
import subprocess
import sys
import zipfile

import pytest

from tests.desk import LOOKUP, REFUND, approve_all
from turnrail import InputError, Knowledge, NotFound, fork, replay
from turnrail.prompts.library import load_sources
from turnrail.store import sessions
from turnrail.testing import call
from turnrail.trace import bundle as bundles

pytestmark = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


@pytest.fixture
def turn(desk):
    agent = desk.agent("Hello.", LOOKUP, REFUND, "I refunded $12.50.", instructions="Be kind.")
    agent.run("Hi, I am mei.lin@example.com.", session="s")
    return approve_all(agent, agent.run("Refund A-17.", session="s"))


@pytest.fixture
def other_prompts(tmp_path):
    folder = tmp_path / "prompts"
    folder.mkdir()
    (folder / "system.prompt").write_text(load_sources().templates["system"] + "\nSpeak like a pirate.")
    return folder


def cli(folder, *words):
    command = [sys.executable, "-m", "turnrail", *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_turn_with_a_write_replays_elsewhere_with_no_effect(desk, turn, tmp_path, other_prompts):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert cli(elsewhere, "export", turn.id, "case.zip", "--store", desk.store).returncode == 0
    same = cli(elsewhere, "replay", "case.zip", "--json")
    assert (same.returncode, json.loads(same.stdout)["turn"]["path"]) == (0, turn.path)
    changed = cli(elsewhere, "replay", "case.zip", "--prompts", other_prompts)
    assert changed.returncode == 1
    assert "build_prompt" in changed.stdout
    assert "pirate" in changed.stdout
    assert (len(desk.effects), [file.name for file in elsewhere.iterdir()]) == (1, ["case.zip"])


def test_the_cli_lists_checkpoints_and_shows_one(desk, turn):
    listed = json.loads(cli(desk.folder, "checkpoints", turn.id, "--store", desk.store, "--json").stdout)
    assert [row["state"] for row in listed] == turn.path
    paused = listed[turn.path.index("await_approval")]
    assert (paused["actor"], paused["trigger"]) == ("langgraph", "calls_decided")
    shown = json.loads(
        cli(desk.folder, "checkpoints", turn.id, paused["checkpoint"], "--store", desk.store).stdout
    )
    assert (shown["at"], shown["approvals"][0]["decision"]) == ("await_approval", None)


def test_replay_starts_from_any_checkpoint_and_leaves_the_session_alone(desk, turn):
    for source in (turn, turn.bundle()):
        for step in range(len(turn.path)):
            assert replay(source, start=step).difference is None
        with pytest.raises(NotFound, match="checkpoints 0 to"):
            replay(source, start=99)
    assert (len(desk.effects), turn.store.read(sessions.get, "s").length) == (1, 2)


def test_a_paused_turn_replays_to_its_pause(desk):
    paused = desk.agent(REFUND).run("Go.")
    result = replay(paused.bundle())
    assert (result.matches, result.turn.pending) == (True, paused.pending)


def test_a_turn_whose_agent_changed_during_the_pause_replays(desk):
    paused = desk.agent(REFUND, instructions="Be kind.").run("Go.")
    assert replay(approve_all(desk.agent("Done.", instructions="Be brief."), paused).bundle()).matches


def test_a_decision_that_masking_changes_is_pinned_but_a_true_change_still_shows(turn, other_prompts):
    bundle = turn.bundle()
    assert "mei.lin" not in bundle.model_dump_json()
    assert bundle.pins
    assert replay(bundle).matches
    assert not replay(bundle.but(pins={})).matches
    assert not replay(bundle, prompts=other_prompts).matches


def test_a_turn_that_met_a_configured_secret_replays(desk, tmp_path):
    secret = "plain-words-that-no-pattern-knows"
    knowledge = Knowledge(index=tmp_path / "index")
    knowledge.add_texts({"door.md": f"The door opens with {secret}."})
    agent = desk.agent("I cannot say.", secrets=[secret], instructions=secret, knowledge=knowledge)
    turn = agent.run(f"Does the door open with {secret}?")
    assert "door.md" in str(desk.model.requests)
    assert secret not in str(desk.model.requests)
    assert (replay(turn).difference, replay(turn.bundle()).difference) == (None, None)


def test_a_providers_long_call_ids_replay_though_they_are_masked(desk):
    lookup = LOOKUP.but(id="call_" + "x9QvT4mZ7pLw2RkB8nYc3HdF6sJg5VtA")
    assert replay(desk.agent(lookup, lookup, "It has shipped.").run("Where?").bundle()).difference is None


def test_two_calls_that_mask_alike_replay_apart(desk):
    def sms(phone: int) -> None:
        """Send a text."""

    agent = desk.agent(call("sms", phone=13812345678), call("sms", phone=13912345678), "Sent.", tools=[sms])
    turn = agent.run("Text me.")
    turn = approve_all(agent, agent.resume(turn.id, {turn.pending[0].id: "reject"}))
    assert replay(turn.bundle()).difference is None


def test_a_changed_reply_changes_the_verdict(turn):
    tampered = bundles.Bundle.model_validate_json(turn.bundle().model_dump_json().replace("$12.50", "$99.00"))
    difference = replay(tampered).difference
    assert (difference.state, difference.what.split(".")[0]) == ("audit_answer", "verdict")


def test_a_fork_is_a_new_turn_that_asks_again(desk, turn):
    agent = desk.agent(REFUND, "Done.")
    after_the_approval = turn.path.index("await_approval") + 1
    forked = fork(agent, turn, start=after_the_approval)
    assert (forked.id != turn.id, len(forked.pending), len(desk.effects)) == (True, 1, 1)
    assert desk.model.requests[0].history
    assert replay(approve_all(agent, forked).bundle()).matches
    assert turn.store.read(sessions.get, "s").length == 2


def test_a_fork_asks_even_for_an_effect_that_needed_no_approval(desk, turn):
    assert fork(desk.agent(call("tag", order_id="A-17")), turn).pending
    assert "tag A-17" not in desk.effects


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{", "damaged"),
        (b"[]", "damaged"),
        (b"[" * 100_000, "damaged"),
        (b'{"schema_name": "turnrail.bundle.v1"}', "recording"),
        (b'{"schema_name": "turnrail.bundle.v2"}', "newer format"),
        (b" " * 2_000_000, "unpacks to"),
    ],
    ids=range(6),
)
def test_a_bad_bundle_is_refused(store, tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(bundles, "MAX_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "bad.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bundle.json", content)
    with pytest.raises(InputError, match=cause):
        replay(tmp_path / "bad.zip")


def test_a_cut_off_bundle_is_refused(turn, tmp_path):
    path = turn.export(tmp_path / "case.zip")
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        replay(path)
