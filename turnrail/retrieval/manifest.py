"""The one file that says what an index holds. Replacing it is what commits a change."""

import hashlib
from typing import Literal, NamedTuple

from turnrail.core.record import Record


class Labels(NamedTuple):
    tags: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    """Empty means that everybody may see it."""
    untrusted: bool = False

    def over(self, earlier: "Labels | None") -> "Labels":
        """These labels, with the earlier ones of each kind that they leave out. Adding one lifts no other."""
        earlier = earlier or Labels()
        return Labels(
            self.tags or earlier.tags, self.groups or earlier.groups, self.untrusted or earlier.untrusted
        )


class Document(NamedTuple):
    """A file or an added text. A tuple, because an index may list a million. New fields go last."""

    name: str
    digest: str
    labels: Labels
    path: str = ""
    """Empty for an added text."""
    stamp: str = ""
    """The file's size and times when it was last read."""
    problem: str = ""
    """Why it could not be read."""
    segment: str = ""
    first: int = 0
    size: int = 0
    """Its chunks are rows `first` to `first + size` of the segment."""
    held_for: str = ""
    """The path of a labelled file that has gone and that this one may be. While set, it is not read."""

    @property
    def version(self) -> str:
        """The same on every machine for the same name, content and labels."""
        return digest(repr((self.name, self.digest, tuple(self.labels))).encode())


class Manifest(Record):
    schema_name: Literal["turnrail.index.v1"] = "turnrail.index.v1"
    documents: tuple[Document, ...] = ()
    segments: dict[str, int] = {}
    """Rows in each segment, live or not, oldest first."""
    rules: dict[str, Labels] = {}
    """The labels that were given to paths. They hold for whoever ingests those paths later."""
    embedder: str | None = None
    dimensions: int | None = None
    revision: str = ""
    """The state of the Chroma server that this index last copied."""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
