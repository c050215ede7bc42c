import pytest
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
from turnrail.core.errors import Fault
from turnrail.core.evidence import Fact
from turnrail.core.messages import ModelRequest
from turnrail.core.setup import Limits
from turnrail.models.sizing import estimate_request
from turnrail.prompts.assembly import MAX_COMPACTION
from turnrail.prompts.history import history_messages

ORDER = ("history", "memory", "web", "knowledge", "data")
texts = st.builds(
    lambda unit, count: unit * count, st.sampled_from(["word ", "退款", "é1 "]), st.integers(1, 700)
)
material = st.fixed_dictionaries({kind: st.lists(texts, max_size=3) for kind in ORDER})


def state_of(material, question, window, **fields):
    """Each text is tagged at both ends, which shows whether it went whole, cut or not at all."""
    tagged = {
        kind: [f"({kind}{n} {text} {kind}{n})" for n, text in enumerate(material[kind])] for kind in ORDER
    }
    found = [(kind, text) for kind in ("knowledge", "web", "memory") for text in tagged[kind]]
    evidence = tuple(passage(number, text, kind) for number, (kind, text) in enumerate(found, 1))
    rounds = tuple(round_of(text, id=f"c{n}") for n, text in enumerate(tagged["data"]))
    turn = turn_of(question, model={"context_window": window}, evidence=evidence, rounds=rounds, **fields)
    return turn, session_of(*(exchange_of(answer=text) for text in tagged["history"])), tagged


@given(material, texts, st.integers(2_200, 9_000), st.integers(5_000, 30_000))
def test_a_prompt_fits_both_budgets_and_gives_way_in_order(material, question, window, chars):
    turn, session, tagged = state_of(material, question, window)
    setup = setup_of(limits=Limits(prompt_chars=chars))
    prompt = prompt_for(turn, session, setup)
    history = history_messages(PROMPTS, session, turn, prompt.history)
    text = all_text(prompt, history)
    assert len(text) <= chars
    assert estimate_request(ModelRequest(prompt, history, setup.tools)) <= prompt.tokens < window
    assert question in prompt.messages[0].text
    for position, kind in enumerate(ORDER):
        if any(each not in text for each in tagged[kind]):
            assert not any(f"({earlier}" in text for earlier in ORDER[:position])
    assert [each.call_id for each in prompt.messages if each.call_id] == [r.calls[0].id for r in turn.rounds]
    assert prompt.shown == tuple(each.number for each in turn.evidence if each.text.split()[0] in text)


@given(material, st.integers(2_200, 128_000))
def test_each_rung_of_the_ladder_is_no_larger_and_the_same_on_replay(material, window):
    turn, session, _ = state_of(material, "Where is A-17?", window)
    rungs = [prompt_for(turn.but(compaction=rung), session) for rung in range(MAX_COMPACTION + 1)]
    sizes = [prompt.tokens for prompt in rungs]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] < 1_000 or sizes[1] < sizes[0]
    assert all("Where is A-17?" in prompt.messages[0].text for prompt in rungs)
    stored = type(turn).model_validate_json(turn.but(compaction=1).model_dump_json())
    assert prompt_for(stored, type(session).model_validate_json(session.model_dump_json())) == rungs[1]


def test_the_oldest_exchange_and_the_worst_passage_go_first():
    session = session_of(*(exchange_of(answer=f"{n} " + "word " * 300) for n in range(9)))
    turn = turn_of(model={"context_window": 2_000})
    prompt = prompt_for(turn, session)
    history = history_messages(PROMPTS, session, turn, prompt.history)
    assert [each.text[0] for each in history[1::2]] == ["6", "7", "8"]
    evidence = tuple(passage(n, "word " * 400) for n in range(1, 9))
    assert (prompt_for(turn.but(evidence=evidence))).shown == (1, 2, 3)


def test_a_long_result_is_cut_before_a_short_one_and_facts_outlast_the_ladder():
    long = round_of("row " * 9_000, facts=(Fact(name="total", value=1250),))
    turn = turn_of(rounds=(long, round_of("All fine.", id="c2")), compaction=MAX_COMPACTION)
    _, _, cut, _, whole = (prompt_for(turn)).messages
    assert cut.text.startswith("total: 1250\nrow") and cut.text.endswith(PROMPTS.mark("en"))
    assert len(cut.text) < 1_000 and whole.text == "All fine."


def test_a_corrected_estimate_leaves_less_room():
    session = session_of(*(exchange_of(answer="word " * 100) for _ in range(60)))
    plain, scaled = [
        prompt_for(turn_of(model={"context_window": 8_000, "token_scale": scale}), session)
        for scale in (1, 2)
    ]
    assert 2 * scaled.tokens <= 6_000 and plain.tokens > 5_800


def test_the_ladder_also_asks_for_less_room_for_the_reply():
    turn = turn_of(model={"max_output_tokens": 8_000})
    assert [(prompt_for(turn.but(compaction=rung))).max_tokens for rung in (0, 1, 9)] == [
        None,
        4_000,
        256,
    ]


def test_a_message_may_take_the_room_of_the_reply_but_is_never_cut():
    model = {"context_window": 2_000}
    assert (prompt_for(turn_of("字" * 1_600, model=model))).messages[0].text == "字" * 1_600
    with pytest.raises(Fault, match="window of 2,000") as caught:
        prompt_for(turn_of("字" * 2_000, model=model))
    assert caught.value.code == "message_too_long"
    with pytest.raises(Fault, match="prompt_chars"):
        prompt_for(turn_of("x" * 5_000), setup=setup_of(limits=Limits(prompt_chars=4_000)))


def test_instructions_that_fill_the_window_are_not_blamed_on_the_message():
    with pytest.raises(Fault) as caught:
        prompt_for(turn_of(model={"context_window": 2_000}), setup=setup_of(instructions="word " * 3_000))
    assert caught.value.code == "prompt_too_long"
