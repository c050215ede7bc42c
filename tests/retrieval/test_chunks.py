from hypothesis import given
from hypothesis import strategies as st

from turnrail.core.tokens import estimate_tokens
from turnrail.retrieval.chunks import CHUNK_TOKENS, record, split
from turnrail.retrieval.readers.markup import markdown_chunks
from turnrail.retrieval.terms import parse_query, terms_of

PIECES = st.sampled_from(["word", " ", ". ", "\n", "\n\n", "退款", "。", "x" * 90, "é", "😀" * 30, "- "])


@given(st.lists(PIECES, max_size=200).map("".join), st.integers(8, 60))
def test_splitting_keeps_every_character_and_the_budget(text, budget):
    pieces = split(text, budget)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < estimate_tokens(piece) <= budget for piece in pieces)


@given(st.text())
def test_a_text_matches_its_own_query(text):
    query = parse_query(text)
    assert set(query.words) <= set(query.terms) <= set(terms_of(text))


def test_prose_is_cut_at_headings_and_sentences():
    body = "Refunds take three days. " * 100
    *long, code = markdown_chunks(
        f"---\ntitle: Policy\n---\n# Money\n## Refunds\n{body}\n\nSetup\n=====\n```\n# no\n```"
    )
    assert len(long) == 3 and {chunk.location for chunk in long} == {"Policy > Money > Refunds"}
    assert all(chunk.text.startswith("Refunds\nRefunds") and chunk.text.endswith("days.") for chunk in long)
    assert (code.location, code.text) == ("Policy > Setup", "Setup\n```\n# no\n```")


def test_a_question_stays_whole_with_its_answer():
    answer = "Yes, within a month. " * 80
    assert estimate_tokens(answer) > CHUNK_TOKENS
    texts = [
        c.text
        for c in markdown_chunks(
            f"Q: Swap?\nA: {answer}\n问：退货？\n答：可以。\n\n# Can I cancel?\n{answer}"
        )
    ]
    assert texts == [
        f"Q: Swap?\nA: {answer.strip()}",
        "问：退货？\n答：可以。",
        f"Can I cancel?\n{answer.strip()}",
    ]


def test_a_bare_heading_is_kept_and_a_comment_is_not():
    chunks = markdown_chunks(
        "# Closed on Sundays\n# Fees\n<!-- draft -->\n\n| Zone | Fee |\n|-|-|\n| EU | 5 |"
    )
    assert [chunk.text for chunk in chunks] == ["Closed on Sundays", "Fees\nZone: EU; Fee: 5"]


def test_each_piece_of_a_long_record_says_which_record_it_is():
    chunks = list(record([("id", "A-17"), ("notes", "Left at the door. " * 400)], "row 2"))
    assert len(chunks) > 1 and all(chunk.text.startswith("id: A-17\n") for chunk in chunks)
