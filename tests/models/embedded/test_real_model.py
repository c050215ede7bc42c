import pytest

from turnrail import Agent, Auditor, Knowledge, replay


@pytest.mark.real_model
@pytest.mark.timeout(900)
def test_a_whole_turn_on_a_real_model_answers_from_a_document_and_replays(tmp_path):
    knowledge = Knowledge(rewrite="off")
    knowledge.add_texts({"shop.md": "The warehouse of the shop is in Leeds."})
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    with Agent(
        model, knowledge=knowledge, auditor=Auditor(claims="lexical"), store=tmp_path / "a.db"
    ) as agent:
        turn = agent.run("In which city is the warehouse of the shop?")
        turn.export(tmp_path / "turn.zip")
    assert turn.outcome == "committed" and "Leeds" in turn.answer
    assert [citation.source for citation in turn.citations] == ["shop.md"]
    assert turn.usage.output_tokens > 0 and replay(tmp_path / "turn.zip").matches
