"""What has changed between some files and an index, and putting that in."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from turnrail.core.errors import InputError
from turnrail.retrieval import readers
from turnrail.retrieval.chunks import Chunk, well_formed
from turnrail.retrieval.files import File, Scan, is_under, labels_for, spellings
from turnrail.retrieval.manifest import Document, Labels, Manifest, digest
from turnrail.retrieval.results import IngestReport, Progress
from turnrail.retrieval.revision import Revision


class Changes(NamedTuple):
    stale: list[Document]
    """Files to look into, each with the name, stamp and labels that it should have."""
    gone: list[str]
    names: list[str]
    """Of all the files."""


def compare(
    manifest: Manifest, files: Sequence[File], roots: Sequence[str], rules: Mapping[str, Labels]
) -> Changes:
    """Opens no file."""
    by_path = {document.path: document for document in manifest.documents if document.path}
    taken = {document.name: document.path for document in manifest.documents}
    labelled = {document.name: document.labels for document in by_path.values()}
    changes = Changes([], [], [])
    for file in files:
        known = by_path.get(file.path)
        name = known.name if known else next(each for each in spellings(file) if _is_free(each, file, taken))
        taken[name] = file.path
        changes.names.append(name)
        # A file that no rule covers, as after a move, keeps the labels that it had.
        labels = labels_for(file.path, rules) or labelled.get(name, Labels())
        if not known or (known.stamp, known.labels) != (file.stamp, labels):
            changes.stale.append(Document(name, "", labels, file.path, file.stamp))
    present = set(changes.names)
    for other in (document for document in by_path.values() if document.name not in present):
        if is_under(other.path, roots):
            changes.gone.append(other.name)
        elif rules != manifest.rules and (ruled := labels_for(other.path, rules)) not in (None, other.labels):
            # A link from elsewhere into a path whose labels have just changed.
            changes.names.append(other.name)
            changes.stale.append(Document(other.name, "", ruled or other.labels, other.path, other.stamp))
    return changes


def apply(
    revision: Revision, changes: Changes, rules: Mapping[str, Labels], progress: Progress
) -> dict[str, Labels]:
    """Gives the rules that renamed files need to keep their labels under those of their new folder."""
    vanished = {each.digest: each.labels for each in map(revision.documents.pop, changes.gone)}
    inherited = {}
    for done, document in enumerate(changes.stale):
        progress("reading", done, len(changes.stale))
        try:
            data = readers.load(Path(document.path))
            document = document._replace(digest=digest(data))
            if document.name not in revision.documents and document.digest in vanished:
                labels = document.labels.over(vanished[document.digest])
                if labels != document.labels and labels_for(document.path, rules):
                    inherited[document.path] = labels
                document = document._replace(labels=labels)
            if not _kept(revision, document):
                revision.put(document, readers.read(document.name, data))
        except InputError as error:
            revision.put(document._replace(problem=well_formed(str(error))), [])
    progress("reading", len(changes.stale), len(changes.stale))
    return inherited


def add_texts(revision: Revision, texts: Mapping[str, str], labels: Labels) -> None:
    from turnrail.retrieval.readers.markup import markdown_chunks

    for name, text in texts.items():
        text = well_formed(text)
        document = Document(name, digest(text.encode()), labels)
        if (known := revision.documents.get(name)) and known.path:
            raise InputError(f"The index has a file named {name!r}; give the text another source name.")
        document = document._replace(labels=labels.over(known.labels if known else None))
        if not _kept(revision, document):
            chunks: list[Chunk] = list(markdown_chunks(text))
            revision.put(document, chunks)


def report(
    before: Mapping[str, Document], after: Mapping[str, Document], changes: Changes, found: Scan
) -> IngestReport:
    failed = {name: after[name].problem for name in changes.names if after[name].problem}
    read = [after[each.name] for each in changes.stale if each.name not in failed]
    added = [each.name for each in read if each.name not in before]
    updated = [
        each.name for each in read if each.name in before and before[each.name].version != each.version
    ]
    return IngestReport(
        added=tuple(added),
        updated=tuple(updated),
        removed=tuple(changes.gone),
        unchanged=len(changes.names) - len(added) - len(updated) - len(failed),
        failed=found.failed | failed,
        skipped=tuple(found.skipped),
        chunks=sum(document.size for document in after.values()),
    )


def _kept(revision: Revision, document: Document) -> bool:
    """Keep the chunks of a document that was only touched or moved."""
    known = revision.documents.get(document.name)
    if known is None or known.version != document.version:
        return False
    revision.documents[document.name] = known._replace(path=document.path, stamp=document.stamp)
    return True


def _is_free(name: str, file: File, taken: Mapping[str, str]) -> bool:
    """A name passes to a new path when its file has moved there, or is the same file by another way."""
    if name not in taken:
        return True
    holder = taken[name]
    return bool(holder) and (not os.path.exists(holder) or os.path.samefile(holder, file.path))
