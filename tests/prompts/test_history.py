from hypothesis import given
from hypothesis import strategies as st

from tests.prompts.building import (
    PROMPTS,
    all_text,
    exchange_of,
    passage,
    prompt_for,
    round_of,
    session_of,
    setup_of,
    turn_of,
)
from turnrail import Agent
from turnrail.core.messages import ModelRequest
from turnrail.core.session import Summary
from turnrail.models.sizing import estimate_request
from turnrail.prompts.asking import Asker
from turnrail.prompts.history import MAX_EXCHANGES, history_messages, needs_summary, summarise
from turnrail.testing import ScriptedModel

SETUP = setup_of()


async def folded(session, turn, reply="They talked."):
    model = ScriptedModel(reply)
    asker = Asker(lambda prompt: model.complete(ModelRequest(prompt)), PROMPTS, "en")
    return await summarise(asker, PROMPTS, SETUP, session, turn), model.requests[0]


def test_two_hundred_exchanges_of_a_kilobyte_go_whole():
    session = session_of(*(exchange_of("q" * 100, "a" * 924, rounds=(round_of("ok"),)) for _ in range(200)))
    assert not needs_summary(PROMPTS, SETUP, session, turn_of())
    assert (prompt_for(turn_of(), session)).history == 200


def test_an_exchange_is_written_once():
    first = session_of(exchange_of())
    before = history_messages(PROMPTS, first, turn_of(), 1)
    after = history_messages(PROMPTS, first.extended(exchange_of("Next?")), turn_of(), 2)
    assert after[0] is before[0] and after[2].text == "Next?"


def test_a_call_with_no_result_is_left_out_and_live_data_is_kept():
    unfinished = round_of().but(envelopes=())
    exchange = exchange_of(answer=None, rounds=(unfinished,), evidence=(passage(1, "stock: 4", "data"),))
    question, ending = history_messages(PROMPTS, session_of(exchange), turn_of(), 1)
    assert "stock: 4" in question.text and not ending.calls and "changed nothing" in ending.text


async def test_a_long_session_of_short_exchanges_folds_rarely_and_stays_bounded():
    session, folds = session_of(), 0
    for _ in range(2_000):
        summary = None
        if needs_summary(PROMPTS, SETUP, session, turn := turn_of()):
            (summary, _), folds = await folded(session, turn), folds + 1
        session = session.extended(exchange_of(summary=summary))
        assert len(session.exchanges) <= MAX_EXCHANGES + 1
    assert session.length == 2_000 and folds == 11


@given(
    st.lists(st.integers(1, 6_000), min_size=2, max_size=60),
    st.integers(1_000, 16_000),
    st.sampled_from("a字"),
)
async def test_no_summary_and_no_request_for_one_exceeds_the_window(lengths, window, letter):
    exchanges = [exchange_of(letter * length, rounds=(round_of(letter * length),)) for length in lengths]
    session = session_of(*exchanges, summary=Summary(text=letter * 9_000, covers=4))
    summary, request = await folded(session, turn_of(model={"context_window": window}), letter * 50_000)
    assert estimate_request(request) <= 0.75 * window
    assert 4 < summary.covers <= session.length and len(summary.text) <= window * 0.4


async def test_a_summary_inherits_the_flags_and_is_written_without_private_data():
    private = exchange_of(rounds=(round_of({"email": "mei.lin@example.org"}, private=True),), private=True)
    earlier = Summary(text="They read a page.", covers=3, untrusted=True)
    summary, request = await folded(session_of(private, exchange_of(), summary=earlier), turn_of())
    assert (summary.covers, summary.untrusted, summary.private) == (4, True, True)
    text = all_text(request.prompt)
    assert (
        "They read a page." in text and 'called lookup {"order_id":"A-17"}' in text and "mei.lin" not in text
    )
    plain, _ = await folded(session_of(exchange_of(), private), turn_of())
    assert (plain.covers, plain.untrusted, plain.private) == (1, False, False)


def test_one_exchange_too_large_to_send_is_folded_unless_it_was_interrupted():
    turn, large = turn_of(model={"context_window": 1_000}), exchange_of("word " * 2_000)
    assert needs_summary(PROMPTS, SETUP, session_of(large), turn)
    assert not needs_summary(PROMPTS, SETUP, session_of(large.but(answer=None)), turn)


def test_through_real_turns_every_exchange_is_in_the_history_or_under_the_summary(tmp_path):
    def reply(request):
        return "Notes so far." if request.prompt.purpose == "history_summary" else "Fine. " * 60

    model = ScriptedModel(reply, repeat=True, context_window=2_000, chunk_size=1_000)
    with Agent(model, store=tmp_path / "a.db") as agent:
        outcomes = {agent.run(f"Message {n}.", session="s").outcome for n in range(40)}
    last = model.requests[-1]
    summarised = "".join(all_text(each.prompt) for each in model.requests if each.prompt.purpose != "answer")
    seen = summarised + all_text(last.prompt, last.history)
    assert outcomes == {"committed"} and "Notes so far." in last.prompt.system
    assert [seen.count(f"Message {n}.") for n in range(40)] == [1] * 40
    assert max(map(estimate_request, model.requests)) <= 1_500
