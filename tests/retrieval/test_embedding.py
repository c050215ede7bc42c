import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import chromadb
import httpx
import pytest
from langchain_core.embeddings import Embeddings

from turnrail import Knowledge
from turnrail.core.errors import ConfigError, ModelUnavailable, StoreError
from turnrail.core.ids import new_id
from turnrail.retrieval.files import Source

TOPICS = [("refund", "money"), ("warehouse", "depot"), ("gift",)]


class Topics(Embeddings):
    """Knows a few synonyms, which no lexical mode does."""

    def __init__(self, model="topics", padding=0):
        self.model, self.padding, self.embedded = model, padding, []

    def embed_documents(self, texts):
        self.embedded += texts
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        about = [float(any(word in text.lower() for word in topic)) for topic in TOPICS]
        return [*about, 0.01 + len(text) / 1e4, *[0.0] * self.padding]


def best(knowledge, query, **options):
    return [hit.source for hit in knowledge.search(query, 1, **options)]


@pytest.mark.parametrize("mode", ["embedding", None])
async def test_meaning_is_found_with_no_shared_word_and_small_talk_is_not(mode, docs):
    knowledge = Knowledge(docs, embedder=Topics(), mode=mode)
    assert [each.source for each in (await knowledge.find(["my money"], groups=())).evidence] == [
        "refunds.md"
    ]
    assert (await knowledge.find(["hello"], groups=())).evidence == ()


def test_the_few_chunks_that_a_user_may_see_are_found_when_chroma_misses_them(monkeypatch):
    knowledge = Knowledge(embedder=Topics(), mode="embedding")
    knowledge.add_texts({"open": "refund"})
    knowledge.add_texts({"closed": "refund"}, groups=["hr"])
    monkeypatch.setattr("turnrail.retrieval.chroma.nearest", lambda *_: [])
    assert [hit.source for hit in knowledge.search("money")] == ["open"]


def test_an_index_never_mixes_embedders(docs, tmp_path):
    index = tmp_path / "index"
    Knowledge(docs, index=index, embedder=Topics()).ingest()
    for other in (Topics("other"), "ngram", None):
        with pytest.raises(ConfigError, match="built with the embedder Topics:topics"):
            Knowledge(index=index, mode="embedding", embedder=other).search("refund")
    wider = Knowledge(index=index, embedder=Topics(padding=1))
    with pytest.raises(ConfigError, match="4 dimensions"):
        wider.search("refund")
    with pytest.raises(ConfigError, match="4 dimensions"):
        wider.add_texts({"new": "gift"})
    assert best(Knowledge(index=index), "refund") == ["refunds.md"]


def test_only_new_text_is_embedded_even_when_a_lexical_mode_wrote_first(docs, tmp_path):
    embedder, index = Topics(), tmp_path / "index"
    Knowledge(docs, index=index).ingest()
    knowledge = Knowledge(docs, index=index, embedder=embedder)
    assert best(knowledge, "depot") == ["warehouse.txt"]
    embedder.embedded.clear()
    with open(docs / "refunds.md", "a") as file:
        file.write("# Cards\nGift cards never expire.")
    (docs / "warehouse.txt").unlink()
    knowledge.ingest()
    assert embedder.embedded == ["refunds\nCards\nGift cards never expire."]
    assert {hit.source for hit in knowledge.search("depot")} <= {"refunds.md"}


def test_a_failing_embedder_is_named_and_changes_nothing(tmp_path):
    embedder = Topics()
    knowledge = Knowledge(index=tmp_path / "index", embedder=embedder)
    knowledge.add_texts({"a": "refund"})
    embedder.embed_documents = lambda texts: [[float("nan")] * 4]
    with pytest.raises(ModelUnavailable, match="Topics:topics failed"):
        knowledge.add_texts({"a": "gift"})
    assert knowledge.search("money")[0].text == "refund"
    with pytest.raises(ModelUnavailable, match=r"onnx/model\.onnx"):
        Knowledge(embedder=f"local:{tmp_path}").add_texts({"a": "b"})


def test_one_chunk_past_chromas_batch_limit_twice_is_stored_once(tmp_path):
    with chromadb.PersistentClient(tmp_path / "probe") as client:
        count = client.get_max_batch_size() + 1
    (tmp_path / "rows.csv").write_text("id,what\n" + "".join(f"{n},{'x' * (n % 97)}\n" for n in range(count)))
    for _ in range(2):
        with Knowledge(tmp_path / "rows.csv", index=tmp_path / "index", embedder=Topics()) as knowledge:
            assert knowledge.ingest().chunks == count
    [folder] = (tmp_path / "index").rglob("chroma-*")
    with chromadb.PersistentClient(folder) as client:
        assert client.get_collection("chunks").count() == count


def test_an_embeddings_server_that_takes_only_strings_needs_no_tokenizer(docs, monkeypatch):
    from langchain_openai import OpenAIEmbeddings

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
            vectors = Topics().embed_documents([texts] if isinstance(texts, str) else texts)
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(
                json.dumps({"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)]}).encode()
            )

    for loader in ("get_encoding", "encoding_for_model"):
        monkeypatch.setattr(f"tiktoken.{loader}", lambda name: pytest.fail("a tokenizer was wanted"))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        embedder = OpenAIEmbeddings(base_url=f"http://127.0.0.1:{server.server_port}", api_key="none")
        assert best(Knowledge(docs, embedder=embedder), "depot") == ["warehouse.txt"]
        server.shutdown()


@pytest.mark.real_model
async def test_minilm_adds_meaning_in_english_and_no_noise_in_chinese(tmp_path):
    texts = {
        "refund": "Refunds take three days.",
        "depot": "The warehouse is in Suzhou.",
        "zh": "仓库位于苏州。",
    }
    reopened = Knowledge(index=tmp_path / "index", mode="hybrid_embedding")
    assert reopened.search("refund") == []
    Knowledge(index=tmp_path / "index", embedder="local:Xenova/all-MiniLM-L6-v2").add_texts(texts)
    for query, expected in {
        "When do I get my money back?": ["refund"],
        "仓库": ["zh"],
        "你好": [],
        "Hi!": [],
    }.items():
        assert [each.source for each in (await reopened.find([query], groups=())).evidence] == expected


def comes_up(process, url):
    while process.poll() is None:
        with contextlib.suppress(httpx.TransportError):
            if httpx.get(f"{url}/api/v2/heartbeat").is_success:
                return True
        time.sleep(0.05)
    return False


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, chroma = tmp_path_factory.mktemp("chroma"), Path(sys.executable).with_name("chroma")
    for _ in range(5):  # Another process may take the port before Chroma binds it.
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [chroma, "run", "--path", folder, "--host", "127.0.0.1", "--port", str(port)]
        environment = os.environ | {"ANONYMIZED_TELEMETRY": "False"}
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
            try:
                if comes_up(process, url := f"http://127.0.0.1:{port}"):
                    yield url
                    return
            finally:
                process.kill()
    pytest.fail("The Chroma server did not start.")


@pytest.fixture
def worker(server, tmp_path):
    """Makes workers that share nothing but one collection on the server."""
    url = f"{server}/{new_id()}"

    def make(*paths, **options):
        return Knowledge(
            *paths, **{"index": tmp_path / new_id(), "chroma": url, "embedder": Topics()} | options
        )

    return make


def test_workers_share_additions_changes_and_deletions(worker, docs):
    embedder = Topics()
    reader, writer = worker(embedder=embedder), worker(docs)
    assert reader.search("refund") == []
    writer.ingest()
    [hit] = reader.search("Suzhou depot", 1)
    assert (hit.source, hit.parts["bm25"]) == ("warehouse.txt", 1)
    (docs / "warehouse.txt").unlink()
    (docs / "refunds.md").write_text("Refunds take seven days.")
    writer.ingest()
    assert [hit.text for hit in reader.search("money depot")] == ["Refunds take seven days."]
    assert embedder.embedded == []
    reader.add_texts({"note": "gift"})
    assert best(writer, "gift") == ["note"]


def test_a_second_worker_with_the_same_paths_embeds_nothing_and_lifts_no_group(worker, docs):
    worker(Source(docs, groups=["staff"])).ingest()
    embedder = Topics()
    second = worker(docs, embedder=embedder)
    assert (second.ingest().unchanged, embedder.embedded) == (2, [])
    assert (best(second, "money"), best(second, "money", groups=["staff"])) == ([], ["refunds.md"])


def test_the_labels_of_a_folder_that_is_still_empty_reach_other_workers(worker, tmp_path):
    (hr := tmp_path / "hr").mkdir()
    worker(Source(hr, groups=["hr"]), embedder=None).ingest()
    (hr / "gifts.md").write_text("gift")
    second = worker(hr)
    assert (best(second, "gift"), best(second, "gift", groups=["hr"])) == ([], ["gifts.md"])


def test_an_existing_index_is_sent_to_a_new_server(worker, tmp_path):
    Knowledge(index=tmp_path / "old").add_texts({"note": "gift"})
    assert best(worker(index=tmp_path / "old"), "gift") == best(worker(), "gift") == ["note"]


def test_a_server_refuses_a_second_embedder(worker):
    assert worker(embedder=None).search("gift") == []
    worker().add_texts({"a": "gift"})
    with pytest.raises(ConfigError, match="built with the embedder Topics:topics"):
        worker(embedder="ngram").search("gift")


def test_a_server_that_is_down_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(StoreError, match=r"Chroma at 127\.0\.0\.1.*check that the server runs"):
            Knowledge(chroma=f"http://127.0.0.1:{closed.getsockname()[1]}").search("gift")
