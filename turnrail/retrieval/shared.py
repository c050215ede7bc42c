"""Knowledge that several workers share through a Chroma server.

The server is the authority. It holds the chunks, and a catalogue with one record for each document,
written after that document's chunks. A worker's own index is a copy for the lexical scores, refreshed
when the catalogue's revision changes.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import chromadb
import chromadb.config
import httpx
import numpy as np
import orjson
from pydantic import TypeAdapter

from turnrail.core.errors import StoreError
from turnrail.core.ids import new_id
from turnrail.core.record import Record
from turnrail.retrieval import chroma
from turnrail.retrieval.chunks import Chunk
from turnrail.retrieval.index import Index
from turnrail.retrieval.manifest import Document, Labels, Manifest, digest
from turnrail.retrieval.results import Progress
from turnrail.retrieval.revision import Revision
from turnrail.retrieval.searching import Search
from turnrail.retrieval.segment import Array, hashes
from turnrail.retrieval.settings import Settings
from turnrail.retrieval.snapshot import Snapshot
from turnrail.retrieval.vectors import Vectors, known_vectors

_HEAD = "head"
_CONNECT_SECONDS, _REPLY_SECONDS = 10, 120
_DOCUMENT = TypeAdapter(Document)


class Head(Record):
    """The catalogue's one record that is not a document."""

    revision: str = ""
    embedder: str | None = None
    rules: dict[str, Labels] = {}


class _Server(NamedTuple):
    client: Any
    chunks: Any
    catalogue: Any


class SharedVectors(Vectors):
    def __init__(self, index: Index, settings: Settings) -> None:
        super().__init__(index, settings)
        self._url = urlsplit(settings.chroma or "")
        self._server: _Server | None = None
        self._connecting = threading.Lock()

    def is_behind(self, snapshot: Snapshot) -> bool:
        with self._connected() as server:
            return snapshot.manifest.revision != _head(server).revision or not self._has_vectors(snapshot)

    def catch_up(self, base: Snapshot, progress: Progress) -> Snapshot:
        if not self.is_behind(base):
            return base
        revision = Revision(self._index, base)
        with self._connected() as server:
            # The revision is read first, so a change that comes during the copy shows as a newer one.
            head, listed = _head(server), _catalogue(server)
            self._chosen(head.embedder)
            # On first contact, or after a lexical mode wrote here, what the server lacks is new to it.
            copied = base.manifest.revision.startswith(str(server.catalogue.id)) and self._has_vectors(base)
            for name in base.documents.keys() - listed.keys() if copied else ():
                del revision.documents[name]
            fetched = self._copy(server, revision, listed)
            draft = revision.draft(rules=base.manifest.rules | head.rules, revision=head.revision)
            manifest = self._embed(draft, chain(known_vectors(base), fetched), progress)
            self._send(server, draft, [each for each in manifest.documents if each.name not in listed], [])
        return self._index.commit(manifest)

    def publish(self, base: Snapshot, draft: Snapshot, progress: Progress) -> Manifest:
        manifest = self._embed(draft, known_vectors(base), progress)
        added = [each for version, each in draft.versions.items() if version not in base.versions]
        retired = [each for version, each in base.versions.items() if version not in draft.versions]
        with self._connected() as server:
            self._send(server, draft, added, retired)
        # It keeps the old revision: the next search then picks up what others sent in the meantime.
        return manifest

    def close(self) -> None:
        with self._connecting:
            server, self._server = self._server, None
        if server:
            server.client.close()

    def _nearest(self, search: Search, vector: Array, count: int) -> list[int]:
        with self._connected() as server:
            return chroma.nearest(server.chunks, search, vector, count)

    def _has_vectors(self, snapshot: Snapshot) -> bool:
        embedder = self._chosen(snapshot.manifest.embedder).name
        return all(segment.has_vectors(embedder) for segment in snapshot.segments.values())

    def _copy(
        self, server: _Server, revision: Revision, listed: dict[str, Document]
    ) -> list[tuple[int, Array]]:
        """Put the documents that differ into the revision, and give their vectors."""
        wanted = [each for each in listed.values() if each.version not in revision.base.versions]
        chunks: dict[str, Chunk] = {}
        vectors: list[Array] = []
        for ids in chroma.batches(chain.from_iterable(map(chroma.chunk_ids, wanted))):
            found = server.chunks.get(ids, include=["documents", "embeddings"])
            chunks.update(
                zip(found["ids"], (Chunk(*orjson.loads(text)) for text in found["documents"]), strict=True)
            )
            vectors.extend(np.asarray(found["embeddings"], np.float32))
        for document in wanted:
            ids = chroma.chunk_ids(document)
            if all(name in chunks for name in ids):  # Otherwise it is being replaced, and a revision follows.
                revision.put(document, [chunks[name] for name in ids])
        return list(zip(hashes(chunk.searchable for chunk in chunks.values()).tolist(), vectors, strict=True))

    def _send(
        self, server: _Server, draft: Snapshot, added: Sequence[Document], retired: Sequence[Document]
    ) -> None:
        if not (added or retired) and draft.manifest.rules == _head(server).rules:
            return
        # Asked again, because another worker may have been first while this one was embedding.
        embedder, remembered = self._chosen(None).name, _head(server).embedder
        self._chosen(remembered or embedder)
        chroma.store(server.chunks, draft, added, embedder, texts=True)
        for batch in chroma.batches(added):
            _record(
                server, {digest(each.name.encode()): _DOCUMENT.dump_json(each).decode() for each in batch}
            )
        for ids in chroma.batches(digest(d.name.encode()) for d in retired if d.name not in draft.documents):
            server.catalogue.delete(ids)
        head = Head(
            revision=f"{server.catalogue.id}:{new_id()}",
            embedder=embedder if draft.size else remembered,
            rules=draft.manifest.rules,
        )
        _record(server, {_HEAD: head.model_dump_json()})
        for ids in chroma.batches(chain.from_iterable(map(chroma.chunk_ids, retired))):
            server.chunks.delete(ids)

    @contextmanager
    def _connected(self) -> Iterator[_Server]:
        try:
            with chroma.explained(self._url.netloc, "check that the server runs and that chroma= names it"):
                with self._connecting:
                    server = self._server = self._server or self._connect()
                yield server
        except StoreError:
            self._server = None  # The server may come back with new collections.
            raise

    def _connect(self) -> _Server:
        url = self._url
        secure, name = url.scheme == "https", url.path.strip("/") or "turnrail"
        # Chroma's client has no timeout, so a silent server would hold a turn for ever.
        httpx.get(f"{url.scheme}://{url.netloc}/api/v2/heartbeat", timeout=_CONNECT_SECONDS)
        settings = chromadb.config.Settings(anonymized_telemetry=False)
        port = url.port or (443 if secure else 80)
        client: Any = chromadb.HttpClient(url.hostname or "", port, secure, settings=settings)
        client._server._session.timeout = _REPLY_SECONDS
        chunks = client.get_or_create_collection(name, configuration=chroma.COSINE, embedding_function=None)
        catalogue = client.get_or_create_collection(f"{name}-catalogue", embedding_function=None)
        return _Server(client, chunks, catalogue)


def _head(server: _Server) -> Head:
    found = server.catalogue.get([_HEAD], include=["documents"])["documents"]
    return Head.model_validate_json(found[0]) if found else Head(revision=str(server.catalogue.id))


def _catalogue(server: _Server) -> dict[str, Document]:
    # By id, because pages by offset would skip a record when another worker deletes one before it.
    names = (name for name in server.catalogue.get(include=[])["ids"] if name != _HEAD)
    pages = (server.catalogue.get(ids, include=["documents"])["documents"] for ids in chroma.batches(names))
    return {each.name: each for each in map(_DOCUMENT.validate_json, chain.from_iterable(pages))}


def _record(server: _Server, records: dict[str, str]) -> None:
    # Chroma wants a vector with every record. Distinct ones keep its graph healthy.
    points = [[float(key % 2**20), float(key >> 44)] for key in hashes(records).tolist()]
    server.catalogue.upsert(ids=list(records), documents=list(records.values()), embeddings=points)
