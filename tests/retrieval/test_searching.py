import random
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rank_bm25 import BM25Plus

from turnrail import Knowledge
from turnrail.core.errors import ConfigError, InputError
from turnrail.retrieval import ranking, revision
from turnrail.retrieval.results import Mode
from turnrail.retrieval.terms import terms_of

LEXICAL = ["hash_lexical", "bm25", "hybrid"]
WORDS = [f"w{number}x" for number in range(300)]


def holding(texts, **options):
    knowledge = Knowledge(**options)
    knowledge.add_texts(texts)
    return knowledge


def sources(hits):
    return [hit.source for hit in hits]


def babble(rng, count):
    weights = [1 / (rank + 1) for rank in range(len(WORDS))]
    return " ".join(rng.choices(WORDS, weights, k=count))


def assert_scores_as_rank_bm25(knowledge, texts, query):
    stock = BM25Plus([terms_of(text) for text in texts.values()], k1=1.2, b=0.75, delta=0)
    expected = dict(zip(texts, stock.get_scores(terms_of(query)), strict=True))
    hits = knowledge.search(query, 10)
    best = sorted(filter(None, expected.values()), reverse=True)[:10]
    assert [hit.score for hit in hits] == pytest.approx(best, rel=1e-5)
    assert [hit.score for hit in hits] == pytest.approx([expected[hit.source] for hit in hits], rel=1e-5)


@pytest.mark.parametrize("mode", LEXICAL)
def test_no_shared_term_means_no_hit(mode):
    knowledge = holding({"refund": "退款需要三天", "depot": "仓库位于苏州"}, mode=mode)
    assert sources(knowledge.search("退款")) == ["refund"]
    assert knowledge.search("熊猫") == []
    assert knowledge.search("") == knowledge.search(" ?! ") == []


@pytest.mark.parametrize("mode", Mode)
def test_every_mode_finds_the_answer_and_explains_its_score(mode):
    knowledge = holding(
        {"a": "Refunds take three days.", "b": "仓库位于苏州。", "c": "Parcels ship daily."}, mode=mode
    )
    assert knowledge.search("仓库在哪里？")[0].source == "b"
    hit = knowledge.search("When am I refunded?")[0]
    assert (hit.source, hit.text) == ("a", "Refunds take three days.")
    assert hit.score == pytest.approx(sum(hit.parts.values())) and hit.score > 0


@pytest.mark.parametrize("mode", Mode)
def test_an_empty_index_is_created_and_gives_no_hits(mode, tmp_path):
    assert Knowledge(index=tmp_path / "new" / "index", mode=mode).search("refund") == []
    assert (tmp_path / "new" / "index").is_dir()


@pytest.mark.parametrize("mode", Mode)
def test_groups_filter_before_ranking(mode):
    knowledge = holding(
        {"public": "A long note on parking, lunch, holidays and, at last, salary."}, mode=mode
    )
    knowledge.add_texts({f"hr{n}": f"salary salary {n}" for n in range(120)}, groups=["hr", "board"])
    knowledge.add_texts({"it": "The salary system runs on Linux."}, groups=["it"], tags=["systems"])
    assert sources(knowledge.search("salary", 1)) == ["public"]
    assert sources(knowledge.search("salary", 9, groups=["h", "r"])) == ["public"]
    assert sorted(sources(knowledge.search("salary", 9, groups="it"))) == ["it", "public"]
    assert knowledge.search("salary", 1, groups=["board"])[0].source.startswith("hr")
    assert sources(knowledge.search("salary", groups=["hr", "it"], tags=["systems"])) == ["it"]
    assert knowledge.search("salary", tags=["systems"]) == []


def test_scores_are_rank_bm25s_across_segments_and_deletions(monkeypatch):
    monkeypatch.setattr(revision, "SEGMENT_BYTES", 60_000)
    rng = random.Random(1)
    texts = {f"d{n}": babble(rng, rng.randint(3, 40)) for n in range(2000)}
    knowledge = holding(texts, mode="bm25")
    changed = {f"d{n}": babble(rng, 9) for n in range(0, 2000, 40)}
    knowledge.add_texts(changed)
    assert knowledge.remove("d1", "d1999", "absent") == 2
    texts = {name: text for name, text in (texts | changed).items() if name not in ("d1", "d1999")}
    for _ in range(10):
        assert_scores_as_rank_bm25(knowledge, texts, babble(rng, 4))


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from("abcdef"), st.lists(st.sampled_from(WORDS[:4]), max_size=4)), max_size=8
    )
)
def test_any_series_of_edits_scores_like_a_fresh_index(edits):
    with tempfile.TemporaryDirectory() as folder:
        knowledge, texts = Knowledge(index=folder, mode="bm25"), {"first": WORDS[0]}
        knowledge.add_texts(texts)
        for name, words in edits:
            if words:
                texts[name] = " ".join(words)
                knowledge.add_texts({name: texts[name]})
            else:
                assert knowledge.remove(name) == (texts.pop(name, None) is not None)
        assert_scores_as_rank_bm25(Knowledge(index=folder, mode="bm25"), texts, " ".join(WORDS[:3]))


def test_hybrid_pruning_gives_what_scoring_every_chunk_gives(monkeypatch):
    rng = random.Random(2)
    knowledge = holding({f"d{n}": babble(rng, 20) for n in range(1500)})
    queries = [babble(rng, 3) for _ in range(20)]
    pruned = [[hit.score for hit in knowledge.search(query)] for query in queries]
    monkeypatch.setattr(ranking, "contenders", lambda scores, *_, **__: scores.nonzero()[0])
    for query, scores in zip(queries, pruned, strict=True):
        assert scores == pytest.approx([hit.score for hit in knowledge.search(query)])


@pytest.mark.parametrize(
    ("query", "text", "rival"),
    [
        ("cafe", "Our café opens early.", "Our cafeteria opens early."),
        ("order A-17", "Order A-17 left the depot late.", "Order B-17 left."),
        ("ＳＫＵ１２", "sku12 is sold out", "sku13 is sold out"),
        ("max_retries", "Set max_retries in the file.", "Retries: max 3."),
        ("IT desk", "The IT desk is upstairs.", "Front desk."),
        ("iPhone退货", "iphone可以退货", "电脑可以退货"),
        ("to be", "To be or not", "Refunds"),
    ],
)
def test_terms_follow_what_people_type(query, text, rival):
    assert holding({"rival": rival, "right": text}).search(query)[0].source == "right"


def test_variants_earn_their_score_and_a_rank_bonus():
    knowledge = holding({"both": "refund reimbursement", "one": "refund refund", "no": "other"}, mode="bm25")
    variants = ["refund", "reimbursement"]
    alone = [{hit.source: hit.score for hit in knowledge.search(query)} for query in variants]
    both, one = knowledge.search(variants)
    assert both.score == pytest.approx(alone[0]["both"] + 1 / 2 + alone[1]["both"] + 1)
    assert one.parts == pytest.approx({"bm25": alone[0]["one"], "rank": 1})


def test_one_source_gives_way_to_others_but_fills_an_empty_list():
    manual = "\n".join(f"# Part {n}\nrefund refund refund" for n in range(5))
    knowledge = holding({"manual": manual, "note": "A note, with a refund somewhere in it."}, per_source=2)
    assert sources(knowledge.search("refund", 3)) == ["manual", "manual", "note"]
    assert sources(knowledge.search("refund", 5)) == [*["manual"] * 4, "note"]


def test_a_reranker_orders_only_what_the_user_may_see():
    seen = []

    def longest(query, texts):
        seen.extend(texts)
        return [len(text) for text in texts]

    knowledge = holding({"short": "refund", "long": "a refund with many more words"}, reranker=longest)
    knowledge.add_texts({"secret": "refund of the board"}, groups=["board"])
    [hit] = knowledge.search("refund", 1)
    assert (hit.source, hit.parts) == ("long", {"reranker": 29})
    assert len(seen) == 2
    with pytest.raises(ConfigError, match="one finite score"):
        holding({"a": "refund"}, reranker=lambda query, texts: []).search("refund")


def test_the_question_after_a_long_paste_is_found():
    assert sources(holding({"a": "refund"}).search("log line \ud800 " * 100_000 + "refund?")) == ["a"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"mode": "vector"}, "hybrid_embedding"),
        ({"rewrite": True}, "'auto'"),
        ({"embedder": "minilm"}, "local:"),
        ({"limit": 0}, "at least 1"),
        ({"index": "http://localhost:8000"}, "chroma="),
        ({"index": 5}, "folder"),
        ({"chroma": "localhost:8000"}, "URL"),
        ({"chroma": "http://localhost:8000", "mode": "bm25"}, "no Chroma server"),
    ],
)
def test_a_wrong_setting_names_the_remedy(options, words):
    with pytest.raises(ConfigError, match=words):
        Knowledge(**options)


def test_wrong_texts_and_queries_are_refused():
    with pytest.raises(InputError, match="mapping"):
        Knowledge().add_texts(["text"])
    with pytest.raises(InputError, match="string"):
        Knowledge().search(None)


def test_constructing_is_light_and_lexical_search_never_imports_chroma(docs, tmp_path, elsewhere):
    done = elsewhere(
        "k = Knowledge(sys.argv[1], index=sys.argv[2])\n"
        "print('numpy' in sys.modules, os.path.exists(sys.argv[2]))\n"
        "print(len(k.search('refund')), 'chromadb' in sys.modules)",
        docs,
        tmp_path / "index",
    )
    assert done.stdout.split() == ["False", "False", "1", "False"], done.stderr
